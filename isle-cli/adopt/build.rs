//! Embeds the sources of the generator's crates, which `islec adopt` copies into projects.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Cargo also reruns this script whenever one of those crates is rebuilt.
    println!("cargo::rerun-if-changed=build.rs");
    let mut table = String::from("&[");
    for &(name, folder) in isle_codegen::PACKAGE_FOLDERS {
        let folder = Path::new(folder);
        let manifest = folder.join("Cargo.toml");
        table +=
            &format!("Crate {{ name: {name:?}, manifest: include_str!({manifest:?}), files: &[");
        let mut files = Vec::new();
        add_files(&folder.join("src"), &mut files)?;
        files.extend(["LICENSE-APACHE", "LICENSE-MIT"].map(|licence| folder.join(licence)));
        files.sort();
        for file in files {
            let inside = file.strip_prefix(folder).map_err(io::Error::other)?;
            table += &format!("({inside:?}, include_str!({file:?})),");
        }
        table += "] },";
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("generator.rs"), table + "]")
}

fn add_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            add_files(&path, files)?;
        } else if path
            .extension()
            .is_some_and(|kind| kind == "rs" || kind == "pest")
        {
            files.push(path);
        }
    }
    Ok(())
}
