//! Cranelift's x64 rules, in a folder where they may be changed.

use std::fs;
use std::path::{Path, PathBuf};

/// Copies the newest x64 set, writes an `isle.toml` for it, and gives the path of `lower.isle`.
pub fn copy_into(folder: &Path) -> PathBuf {
    let sets = isle_corpus::sets();
    let x64 = sets.iter().filter(|set| set.name == "x64");
    let set = x64.max_by_key(|set| &set.version).unwrap();
    for file in &set.files {
        fs::write(
            folder.join(file.file_name().unwrap()),
            fs::read(file).unwrap(),
        )
        .unwrap();
    }
    fs::write(folder.join("isle.toml"), "sets.x64.files = ['.']").unwrap();
    folder.canonicalize().unwrap().join("lower.isle")
}
