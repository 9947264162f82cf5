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

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let generator = ["syntax", "sema", "codegen"].map(|part| format!("../../isle-{part}").into());
    for package in sorted_entries(Path::new(".."))?
        .into_iter()
        .chain(generator)
    {
        let sources = ["src", "isle", "rows", "build.rs"].map(|name| package.join(name));
        for source in sources.iter().filter(|source| source.exists()) {
            println!("cargo::rerun-if-changed={}", source.display());
            hash(source, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=FINGERPRINT=isle-{:016x}", hasher.finish());
    Ok(())
}
