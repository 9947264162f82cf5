//! `islec adopt`, on projects that cargo resolves and builds.

mod builds;
mod cranelift;
mod set_up;

use isle_test_kit::Folder;
use isle_test_kit::cargo::{cargo, target, try_cargo};

/// Adds a package with an empty `main`.
fn package(folder: &Folder, path: &str, name: &str, sections: &str) {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2021'\n{sections}");
    folder.write(&format!("{path}/Cargo.toml"), &manifest);
    folder.write(&format!("{path}/src/main.rs"), "fn main() {}");
}
