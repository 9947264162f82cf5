//! Changes to files that can all be taken back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use isle_codegen::write_if_changed;

use crate::Result;
use crate::files::{entries, unless_absent};

#[derive(Default)]
pub struct Changes {
    /// What each file held before its first change, if it existed.
    before: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

/// Gives a file this content, or removes it along with the folders that are then empty.
fn put(path: &Path, content: Option<&[u8]>) -> Result<()> {
    let outcome = match content {
        Some(content) => fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| write_if_changed(path, content)),
        None if !path.exists() => Ok(()),
        None => fs::remove_file(path).map(|()| {
            path.ancestors()
                .skip(1)
                .find(|folder| fs::remove_dir(folder).is_err());
        }),
    };
    outcome.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

impl Changes {
    /// Notes a file's content, before it is changed here or by cargo.
    pub fn remember(&mut self, path: &Path) -> Result<()> {
        if !self.before.contains_key(path) {
            self.before
                .insert(path.to_owned(), unless_absent(fs::read(path), path)?);
        }
        Ok(())
    }

    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        self.remember(path)?;
        put(path, Some(text.as_bytes()))
    }

    /// Makes a folder hold these files and no others.
    pub fn fill(&mut self, folder: &Path, files: &BTreeMap<PathBuf, String>) -> Result<()> {
        if folder.is_symlink() {
            return Err(format!(
                "{} is a link, and what it leads to would be replaced",
                folder.display()
            ));
        }
        for (name, text) in files {
            self.write(&folder.join(name), text)?;
        }
        let mut pending = entries(folder)?;
        while let Some(path) = pending.pop() {
            if path.is_dir() && !path.is_symlink() {
                pending.extend(entries(&path)?);
            } else if !path
                .strip_prefix(folder)
                .is_ok_and(|name| files.contains_key(name))
            {
                self.remember(&path)?;
                put(&path, None)?;
            }
        }
        Ok(())
    }

    pub fn undo(self) -> Result<()> {
        let outcomes = self
            .before
            .iter()
            .map(|(path, content)| put(path, content.as_deref()));
        outcomes.fold(Ok(()), Result::and)
    }

    /// The files that differ from before, by their paths from `root`. Changes inside the folder
    /// `whole` are reported as that folder.
    pub fn changed_below(&self, root: &Path, whole: &str) -> Vec<String> {
        let changed = self
            .before
            .iter()
            .filter(|(path, content)| fs::read(path).ok() != **content);
        let names = changed.map(|(path, _)| match path.strip_prefix(root).unwrap_or(path) {
            name if name.starts_with(whole) => whole.to_owned(),
            name => name.display().to_string(),
        });
        Vec::from_iter(BTreeSet::from_iter(names))
    }
}
