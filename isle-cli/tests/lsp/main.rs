//! `islec lsp`, driven as an editor drives it.

#[path = "../support/client.rs"]
mod client;
mod clients;
mod data;
mod features;
mod imports;
mod links;
mod neovim;
mod project;
mod protocol;
mod sets;
#[path = "../support/x64.rs"]
mod x64;
