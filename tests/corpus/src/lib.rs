//! The outside material that islec is tested on. None of it is kept in this repository.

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

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate is two levels down")
}

/// The folder `shared` beside the repository. Without it a test skips, unless
/// `ISLEC_REQUIRE_SHARED` is set.
pub fn shared() -> Option<PathBuf> {
    let folder = repository().join("../shared");
    if folder.is_dir() {
        return Some(folder);
    }
    assert!(
        std::env::var_os("ISLEC_REQUIRE_SHARED").is_none(),
        "../shared is absent"
    );
    eprintln!("skipped: ../shared is absent");
    None
}
