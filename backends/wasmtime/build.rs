//! Hashes the backends' sources, for the key of Wasmtime's cache. The version number would not do:
//! a checkout changes without it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        return (sorted_entries(path)?.iter()).try_for_each(|entry| hash(entry, hasher));
    }
    fs::read(path).map(|bytes| bytes.hash(hasher))
}

/// All else in a package counts, so that a new kind of source cannot be forgotten.
const NOT_SOURCES: [&str; 7] = [
    "benches",
    "cranelift-isle",
    "examples",
    "README.md",
    "spec",
    "target",
    "tests",
];

fn main() -> io::Result<()> {
    let mut packages = sorted_entries(Path::new(".."))?;
    packages.retain(|package| package.join("Cargo.toml").exists());
    packages.extend(["syntax", "sema", "codegen"].map(|part| format!("../../isle-{part}").into()));
    let mut hasher = DefaultHasher::new();
    for package in packages {
        for source in sorted_entries(&package)? {
            if !NOT_SOURCES.iter().any(|name| source.ends_with(name)) {
                println!("cargo::rerun-if-changed={}", source.display());
                hash(&source, &mut hasher)?;
            }
        }
    }
    println!("cargo::rustc-env=FINGERPRINT=isle-{:016x}", hasher.finish());
    Ok(())
}
