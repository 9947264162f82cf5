//! `islec lsp`, driven as an editor drives it.

mod clients;
mod data;
mod features;
mod imports;
mod links;
mod neovim;
mod project;
mod protocol;
mod sets;
