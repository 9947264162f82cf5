//! The commands for rule authors, run as they run them.

mod completions;
mod cover;
mod editors;
mod fmt;
mod imports;
mod manifest;
#[cfg(unix)]
mod output;
mod trie;
