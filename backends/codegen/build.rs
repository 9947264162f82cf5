//! Gives the build scripts of dependent packages our `isle` folder, as `DEP_ISLE_BACKEND_RULES`.

fn main() {
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("cargo names the package's folder");
    println!("cargo::metadata=rules={package}/isle");
    // An absolute path, so that this runs again if the package moves.
    println!("cargo::rerun-if-changed={package}/isle");
}
