//! `islec adopt`, on projects that cargo resolves and builds.

mod builds;
mod cranelift;
#[path = "../tools/folder.rs"]
mod folder;
mod set_up;

use std::path::Path;

use folder::{Folder, Outcome, run};

/// Runs cargo, which must succeed. The tests share a target folder, so that the libraries from the
/// registry are compiled once.
fn cargo(folder: &Folder, args: &[&str]) -> Outcome {
    let outcome = try_cargo(folder, args);
    assert_eq!(outcome.code, 0, "{args:?}: {}", outcome.stderr);
    outcome
}

fn try_cargo(folder: &Folder, args: &[&str]) -> Outcome {
    run(folder
        .command(env!("CARGO"), args)
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0"))
}

fn target() -> std::path::PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed")
}

/// Adds a package with an empty `main`.
fn package(folder: &Folder, path: &str, name: &str, sections: &str) {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2021'\n{sections}");
    folder.write(&format!("{path}/Cargo.toml"), &manifest);
    folder.write(&format!("{path}/src/main.rs"), "fn main() {}");
}
