//! `isle.toml`, which says what files make up each rule set.
//!
//! ```toml
//! [sets.x64]
//! files = ["prelude.isle", "x64"]
//! ```

use std::io;
use std::path::{Path, PathBuf};

use isle_syntax::{Code, Diagnostic, File, FileId, Sources, Span};
use toml_span::Value;
use toml_span::value::Table;

use crate::RuleSet;

/// The contents of an `isle.toml`.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The file that it was read from.
    pub path: PathBuf,
    /// By name.
    pub sets: Vec<RuleSet>,
}

/// A fault in or around an `isle.toml`, with the text that it points into.
#[derive(Debug)]
pub struct ManifestError {
    /// The manifest's text, if it could be read.
    pub sources: Sources,
    /// What is wrong.
    pub diagnostic: Box<Diagnostic>,
}

impl From<Box<Diagnostic>> for ManifestError {
    fn from(diagnostic: Box<Diagnostic>) -> ManifestError {
        let sources = Sources::default();
        ManifestError {
            sources,
            diagnostic,
        }
    }
}

type Fault = Box<Diagnostic>;

const GENERATED_BY: &str = "generated-by";

/// The TOML library recurses on nesting, which no valid manifest has.
const MAX_MANIFEST_SIZE: usize = 64 << 10;

impl Manifest {
    /// The name of a manifest.
    pub const FILE_NAME: &str = "isle.toml";

    /// The nearest `isle.toml` in or above a folder.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let mut candidates = folder.ancestors().map(|above| above.join(Self::FILE_NAME));
        candidates.find(|path| path.is_file())
    }

    /// Reads a manifest, and lists the files of each of its sets.
    pub fn load(path: &Path) -> Result<Manifest, ManifestError> {
        let text = File::read_text(path)?;
        let text = text.trim_start_matches('\u{feff}');
        let folder = path.parent().unwrap_or(Path::new(""));
        match isle_syntax::parallel::with_deep_stack(|| read_sets(text, folder)) {
            Ok(sets) => Ok(Manifest {
                path: path.into(),
                sets,
            }),
            Err(diagnostic) => Err(ManifestError {
                sources: Sources::parse(&[(path.display().to_string(), text)]),
                diagnostic,
            }),
        }
    }

    /// The set with this name. The error lists the sets that there are.
    pub fn set(&self, name: &str) -> Result<&RuleSet, ManifestError> {
        self.sets
            .iter()
            .find(|set| set.name == name)
            .ok_or_else(|| {
                let names: Vec<&str> = self.sets.iter().map(|set| set.name.as_str()).collect();
                let message = format!("{} has no set `{name}`", self.path.display());
                let note = format!("its sets are: {}", names.join(", "));
                Box::new(Diagnostic::error(Code::Manifest, message).note(note)).into()
            })
    }
}

fn fault(text: &str, span: toml_span::Span, message: impl Into<String>) -> Fault {
    let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0) as u32;
    Box::new(Diagnostic::error(Code::Manifest, message).at(Span {
        file: FileId(0),
        start: boundary(span.start.min(span.end)),
        end: boundary(span.end),
    }))
}

fn read_sets(text: &str, folder: &Path) -> Result<Vec<RuleSet>, Fault> {
    if text.len() > MAX_MANIFEST_SIZE {
        let message = format!(
            "the file is over the limit of {} KiB",
            MAX_MANIFEST_SIZE >> 10
        );
        return Err(fault(text, toml_span::Span::default(), message));
    }
    let root =
        toml_span::parse(text).map_err(|error| fault(text, error.span, error.to_string()))?;
    let sets = required_key(text, &root, "sets", &[])?;
    if table(text, sets)?.is_empty() {
        return Err(fault(
            text,
            sets.span,
            "expected a set, such as `[sets.NAME]`",
        ));
    }
    table(text, sets)?
        .iter()
        .map(|(name, set)| {
            let files = required_key(text, set, "files", &[GENERATED_BY])?;
            let generated_by = table(text, set)?.get(GENERATED_BY).map(|package| {
                let name = package.as_str().map(str::to_owned);
                name.ok_or_else(|| fault(text, package.span, "expected a package's name in quotes"))
            });
            let entries = files.as_array().filter(|entries| !entries.is_empty());
            let entries =
                entries.ok_or_else(|| fault(text, files.span, "expected a list of paths"))?;
            let mut set = RuleSet {
                name: name.name.to_string(),
                generated_by: generated_by.transpose()?,
                ..RuleSet::default()
            };
            for entry in entries {
                let written = entry.as_str();
                let written =
                    written.ok_or_else(|| fault(text, entry.span, "expected a path in quotes"))?;
                set.add(folder.join(written)).map_err(|error| {
                    fault(
                        text,
                        entry.span,
                        format!("cannot read `{written}`: {error}"),
                    )
                })?;
            }
            Ok(set)
        })
        .collect()
}

fn table<'a>(text: &str, value: &'a Value<'a>) -> Result<&'a Table<'a>, Fault> {
    let table = value.as_table();
    table.ok_or_else(|| fault(text, value.span, "expected a table, such as `[sets.NAME]`"))
}

/// The value of `key`, in a table that has no other keys but the `optional` ones.
fn required_key<'a>(
    text: &str,
    value: &'a Value<'a>,
    key: &str,
    optional: &[&str],
) -> Result<&'a Value<'a>, Fault> {
    let table = table(text, value)?;
    let is_known = |name: &str| name == key || optional.contains(&name);
    if let Some(other) = table.keys().find(|found| !is_known(&found.name)) {
        let message = format!("expected `{key}`, found `{}`", other.name);
        return Err(fault(text, other.span, message));
    }
    let found = table.get(key);
    found.ok_or_else(|| fault(text, value.span, format!("`{key}` is missing")))
}

impl RuleSet {
    /// Adds a file, or the `.isle` files right inside a folder, but none twice.
    fn add(&mut self, path: PathBuf) -> io::Result<()> {
        let mut files = vec![path.clone()];
        if path.metadata()?.is_dir() {
            let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
            files = entries.collect::<io::Result<_>>()?;
            files.retain(|file| is_isle_file(file));
            files.sort();
            self.folders.push(path);
        }
        files.retain(|file| !self.files.contains(file));
        self.files.extend(files);
        Ok(())
    }
}

/// Whether a path found in a folder is a source file. Editors keep their locks in hidden files.
fn is_isle_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".isle") && !name.starts_with('.') && path.is_file()
}
