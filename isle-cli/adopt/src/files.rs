//! Reads the files of a project.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::DocumentMut;

use crate::Result;

/// The text of a file that need not exist.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    unless_absent(fs::read_to_string(path), path)
}

pub fn unless_absent<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    Ok(unless_absent(listed, folder)?.unwrap_or_default())
}

pub fn parse(text: &str, path: &Path) -> Result<DocumentMut> {
    text.parse()
        .map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// The way from one folder to another, as cargo reads it on every system.
pub fn relative(path: &Path, from: &Path) -> String {
    let way = pathdiff::diff_paths(path, from).unwrap_or_else(|| path.to_owned());
    way.display()
        .to_string()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Every `Cargo.toml` in a folder and below it, except behind links and in what git or cargo keeps.
pub fn manifests_below(root: &Path) -> Vec<PathBuf> {
    let (mut manifests, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let is_own = !path.ends_with(".git") && !path.join("CACHEDIR.TAG").exists();
        if path.ends_with("Cargo.toml") {
            manifests.push(path);
        } else if path.is_dir() && !path.is_symlink() && is_own {
            pending.extend(entries(&path).unwrap_or_default());
        }
    }
    manifests
}
