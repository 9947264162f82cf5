//! What a build compiled, left in its `OUT_DIR` for editors and the `islec` command.
//!
//! Only a build script knows where its generated ISLE files are, and Cranelift's lists its sets
//! nowhere else.

use std::path::{Path, PathBuf};

use crate::RuleSet;

const HEADER: &str = "islec rule set 1";

/// One rule set, as one package's build script last compiled it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildRecord {
    /// The package's folder.
    pub package: PathBuf,
    /// Its paths are absolute.
    pub set: RuleSet,
}

impl BuildRecord {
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
        let text = std::fs::read_to_string(path).ok()?;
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
        Some(BuildRecord { package: package?, set })
    }
}
