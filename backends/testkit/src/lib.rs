//! Material for the backends' tests and benchmarks.

pub mod cranelift;
pub mod generate;
pub mod large;
pub mod operations;
pub mod tricks;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

/// The items, with commas between them.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The `.clif` files of a directory, in order.
pub fn clif_files(directory: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(directory).unwrap_or_else(|error| panic!("{}: {error}", directory.display()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "clif")
    });
    paths.sort();
    paths
}

/// The Cranelift authors' execution tests, which are kept beside the repository.
pub fn cranelift_suite() -> Option<Vec<PathBuf>> {
    shared_files("clif/cranelift")
}

/// Their tests of `i128`, vectors, atomic operations and tail calls.
pub fn wide_suite() -> Option<Vec<PathBuf>> {
    shared_files("runtests")
}

fn shared_files(folder: &str) -> Option<Vec<PathBuf>> {
    Some(clif_files(&isle_test_kit::shared()?.join(folder)))
}
