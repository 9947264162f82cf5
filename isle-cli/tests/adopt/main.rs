//! `islec adopt`, on projects that cargo resolves and builds.

mod builds;
#[path = "../compiler/cargo.rs"]
mod cargo;
mod cranelift;
#[path = "../tools/folder.rs"]
mod folder;
mod set_up;

use cargo::{cargo, target, try_cargo};
use folder::Folder;

/// Adds a package with an empty `main`.
fn package(folder: &Folder, path: &str, name: &str, sections: &str) {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2021'\n{sections}");
    folder.write(&format!("{path}/Cargo.toml"), &manifest);
    folder.write(&format!("{path}/src/main.rs"), "fn main() {}");
}
