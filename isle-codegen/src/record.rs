//! What a build compiled, left in its `OUT_DIR` for editors and the `islec` command.
//!
//! Only a build script knows where its generated ISLE files are, and Cranelift's lists its sets
//! nowhere else.

use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use crate::fingerprint::Fingerprint;
use crate::write_if_changed;

const HEADER: &str = "islec rule set 1";

/// A file of a build, or text that the build script has made.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    Path(PathBuf),
    Text { name: String, text: String },
}

/// The files that are compiled together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleSet {
    /// Its name in `isle.toml`, or `PACKAGE/NAME` if a build recorded it.
    pub name: String,
    /// Its rule files, in the order in which they are read.
    pub files: Vec<PathBuf>,
    /// Those of the files that a build script writes.
    pub generated: Vec<PathBuf>,
    /// The cargo package whose build script writes more files of the set, if the manifest names one.
    pub generated_by: Option<String>,
    /// The folders that files were taken from; a new file there joins the set.
    pub folders: Vec<PathBuf>,
}

/// One rule set, as one package's build script last compiled it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildRecord {
    /// The package's folder.
    pub package: PathBuf,
    /// Its paths are absolute.
    pub set: RuleSet,
}

impl BuildRecord {
    /// The extension of a record's file.
    pub const EXTENSION: &str = "isle-set";

    /// A line for each fact: a word, a space, and the rest of the line.
    pub fn to_text(&self) -> String {
        let (package, name) = (self.package.display(), &self.set.name);
        let mut text = format!("{HEADER}\npackage {package}\nname {name}\n");
        for file in &self.set.files {
            let generated = self.set.generated.contains(file);
            let word = if generated { "generated" } else { "file" };
            text += &format!("{word} {}\n", file.display());
        }
        text
    }

    /// None if the file is gone, or is from another version of islec.
    pub fn load(path: &Path) -> Option<BuildRecord> {
        let text = fs::read_to_string(path).ok()?;
        let (mut package, mut set) = (None, RuleSet::default());
        for line in text.strip_prefix(HEADER)?.strip_prefix('\n')?.lines() {
            match line.split_once(' ')? {
                ("package", folder) => package = Some(folder.into()),
                ("name", name) => set.name = name.into(),
                ("file", file) => set.files.push(file.into()),
                ("generated", file) => {
                    set.files.push(file.into());
                    set.generated.push(file.into());
                }
                _ => return None,
            }
        }
        Some(BuildRecord {
            package: package?,
            set,
        })
    }
}

/// Leaves the record of a set in a build script's `OUT_DIR`. A failure here does not fail the build.
pub(crate) fn leave(folder: &Path, name: Option<&str>, inputs: &[Input]) -> Option<()> {
    let (package, package_name) = (
        env::var_os("CARGO_MANIFEST_DIR")?,
        env::var("CARGO_PKG_NAME").ok()?,
    );
    let folder = path::absolute(folder).ok()?;
    let mut set = RuleSet::default();
    for input in inputs {
        set.files.push(match input {
            Input::Path(path) => path::absolute(path).ok()?,
            Input::Text { name: source, text } => {
                let stem = Path::new(source).file_stem()?.to_string_lossy();
                let owner = Fingerprint::default()
                    .text(name.unwrap_or_default())
                    .text(source)
                    .short();
                let path = folder.join(format!("{stem}-{owner}.isle"));
                write_if_changed(&path, text.as_bytes()).ok()?;
                path
            }
        });
    }
    let generated = set.files.iter().filter(|file| file.starts_with(&folder));
    set.generated = generated.cloned().collect();
    let name = name.map_or_else(|| guess_name(&set), str::to_owned);
    set.name = format!("{package_name}/{name}");
    let file_name = format!(
        "{}.{}",
        name.replace(['/', '\\'], "-"),
        BuildRecord::EXTENSION
    );
    let record = BuildRecord {
        package: package.into(),
        set,
    };
    // Written even if it is the same, since its time tells which build was the last.
    fs::write(folder.join(file_name), record.to_text()).ok()
}

/// cranelift-isle's interface gives a set no name. It gets that of the folder of its last file, which
/// in Cranelift is the backend's, and a number if this build has used the name for other files.
///
/// That interface is a free function, so only a static can carry the names from one call to the
/// next. The records on disk cannot: they may be left from an earlier run, with other files.
fn guess_name(set: &RuleSet) -> String {
    static NAMED: Mutex<Vec<(String, Vec<PathBuf>)>> = Mutex::new(Vec::new());
    let last = set.files.iter().rfind(|file| !set.generated.contains(file));
    let folder = last.and_then(|file| file.parent()?.file_name()?.to_str());
    let entry = (folder.unwrap_or("rules").to_owned(), set.files.clone());
    let mut named = NAMED.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = named.iter().take_while(|other| **other != entry);
    let name = match earlier.filter(|other| other.0 == entry.0).count() {
        0 => entry.0.clone(),
        earlier => format!("{}-{}", entry.0, earlier + 1),
    };
    if !named.contains(&entry) {
        named.push(entry);
    }
    name
}
