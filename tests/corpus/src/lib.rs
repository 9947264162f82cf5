//! The outside material that islec is tested on. None of it is kept in this repository.

use std::fs;
use std::path::{Path, PathBuf};

/// The release of Cranelift that islec stands in for.
pub const CURRENT: &str = "0.135.12";

/// The files of one compilation of cranelift-codegen's build script.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub version: &'static str,
    /// `opt`, `x64`, `aarch64`, `s390x`, `riscv64` or `pulley`.
    pub name: &'static str,
    pub files: Vec<PathBuf>,
}

/// The six sets of [`CURRENT`], then the five of 0.111.13.
pub fn sets() -> Vec<RuleSet> {
    const SETS: &[(&str, &str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/sets.rs"));
    SETS.iter()
        .map(|&(version, name, files)| RuleSet {
            version,
            name,
            files: files.iter().map(PathBuf::from).collect(),
        })
        .collect()
}

/// The source of the `cranelift-isle` crate, which holds `isle_examples`.
pub fn peer_source() -> &'static Path {
    Path::new(env!("PEER_SOURCE"))
}

/// The source of the `cranelift-codegen` crate, at [`CURRENT`].
pub fn codegen_source() -> &'static Path {
    Path::new(env!("CODEGEN_SOURCE"))
}

/// Copies the newest x64 set, writes an `isle.toml` for it, and gives the path of `lower.isle`.
pub fn copy_x64_into(folder: &Path) -> PathBuf {
    let sets = sets();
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
