//! The commands for rule authors, run as they run them.

mod completions;
mod fmt;
mod folder;
