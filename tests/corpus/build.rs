//! Downloads Cranelift's crates without compiling them, and generates the `.isle` files that their
//! build scripts would.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const WANTED: &str = r#"
[package]
name = "wanted"
edition = "2021"
[lib]
path = "Cargo.toml"
[workspace]
[dependencies]
old = { package = "cranelift-codegen", version = "=0.111.13", default-features = false }
new = { package = "cranelift-codegen", version = "=0.135.12", default-features = false }
"#;

fn packages(out: &Path) -> serde_json::Value {
    let manifest = out.join("Cargo.toml");
    fs::write(&manifest, WANTED).unwrap();
    let mut cargo = Command::new(env::var("CARGO").unwrap());
    let output = cargo
        .args(["metadata", "--format-version=1", "--manifest-path"])
        .arg(manifest)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

fn isle_files(inputs: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let expand = |path: PathBuf| match fs::read_dir(&path) {
        Ok(entries) => {
            let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
            files.retain(|file| {
                file.extension()
                    .is_some_and(|extension| extension == "isle")
            });
            files.sort();
            files
        }
        Err(_) => vec![path],
    };
    inputs.into_iter().flat_map(expand).collect()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let metadata = packages(&out);
    let source_of = |name: &str, version: &str| {
        let mut packages = metadata["packages"].as_array().unwrap().iter();
        let package = packages
            .find(|package| package["name"] == name && package["version"] == version)
            .unwrap();
        Path::new(package["manifest_path"].as_str().unwrap())
            .parent()
            .unwrap()
            .to_owned()
    };
    let mut sets = String::new();
    macro_rules! add_sets {
        ($meta:ident, $version:literal, $inputs:ident) => {
            let generated = out.join($version);
            fs::create_dir_all(&generated).unwrap();
            $meta::generate($meta::isa::Isa::all(), &generated, &generated).unwrap();
            for set in $meta::isle::get_isle_compilations(
                &source_of("cranelift-codegen", $version),
                &generated,
            )
            .items
            {
                let stem = set.output.file_stem().unwrap().to_str().unwrap();
                let name = stem.trim_start_matches("isle_").trim_end_matches("_shared");
                let files = isle_files(set.$inputs.into_iter().chain(set.untracked_inputs));
                writeln!(sets, "({:?}, {name:?}, &{files:?}),", $version).unwrap();
            }
        };
    }
    add_sets!(meta_2026, "0.135.12", tracked_inputs);
    add_sets!(meta_2024, "0.111.13", inputs);
    fs::write(out.join("sets.rs"), format!("&[{sets}]")).unwrap();
    println!(
        "cargo::rustc-env=PEER_SOURCE={}",
        source_of("cranelift-isle", "0.135.12").display()
    );
    println!(
        "cargo::rustc-env=CODEGEN_SOURCE={}",
        source_of("cranelift-codegen", "0.135.12").display()
    );
}
