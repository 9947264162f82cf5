//! The paths by which the client knows files.
//!
//! The server knows a file by its real path. If the client reached the workspace through a link,
//! an answer with the real path would make it open the file a second time, outside the workspace.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::sets::canonical;

/// Real folders, each with the client's path to it. The first that holds a file is used.
#[derive(Default)]
pub struct Spellings(Vec<(PathBuf, PathBuf)>);

impl Spellings {
    /// Learns from the roots first, and then from all the folders above them and the open files.
    pub fn of(roots: &[PathBuf], open_files: &[PathBuf]) -> Spellings {
        let paths = roots.iter().chain(open_files);
        let above = paths.flat_map(|path| path.ancestors().skip(1));
        let folders = roots.iter().map(PathBuf::as_path).chain(above);
        let mut folders: Vec<(PathBuf, PathBuf)> = folders
            .filter(|folder| folder.is_absolute())
            .map(|folder| (canonical(folder), folder.into()))
            .collect();
        folders.sort_by_cached_key(|(real, spelt)| {
            Reverse((roots.contains(spelt), real.components().count()))
        });
        Spellings(folders)
    }

    pub fn of_file(&self, real: &Path) -> PathBuf {
        let mut folders = self.0.iter();
        let spelt =
            folders.find_map(|(folder, spelt)| Some(spelt.join(real.strip_prefix(folder).ok()?)));
        spelt.unwrap_or_else(|| real.into())
    }
}
