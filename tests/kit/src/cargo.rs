//! Runs Cargo in a test's folder.

use std::path::{Path, PathBuf};

use crate::{Folder, Outcome, islec_path, run};

/// These tests share a target folder, so that the libraries from the registry are compiled once.
pub fn target() -> PathBuf {
    let profile = Path::new(&islec_path()).with_file_name("");
    profile.with_file_name("tmp").join("installed")
}

pub fn try_cargo(folder: &Folder, args: &[&str]) -> Outcome {
    run(folder
        .command(env!("CARGO"), args)
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0"))
}

/// As `try_cargo`, for a run that must succeed.
pub fn cargo(folder: &Folder, args: &[&str]) -> Outcome {
    let outcome = try_cargo(folder, args);
    assert_eq!(outcome.code, 0, "{args:?}: {}", outcome.stderr);
    outcome
}
