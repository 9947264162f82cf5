//! Source files and places in them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::reader::{self, Tree};
use crate::{Code, Diagnostic, Items, MAX_FILE_SIZE, host, parallel};

/// A file's position in its [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The bytes, as a range to index the file's text with.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether `other` lies wholly inside it.
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// A named text and its S-expressions. Several rule sets can share one.
#[derive(Debug)]
pub struct File {
    name: String,
    text: String,
    pub(crate) tree: Tree,
    host_items: Option<Result<Vec<host::Item>, host::Fault>>,
    line_starts: OnceLock<Vec<usize>>,
}

impl File {
    /// Reads the S-expressions of a text. Diagnostics call the file `name`.
    pub fn parse(name: impl Into<String>, text: impl Into<String>) -> File {
        let text = text.into();
        let tree = reader::read(&text);
        File {
            name: name.into(),
            text,
            tree,
            host_items: None,
            line_starts: OnceLock::new(),
        }
    }

    /// Like `parse`, but quick if the text differs from this file's in one place.
    pub fn edited(&self, text: impl Into<String>) -> File {
        let text = text.into();
        let tree = crate::splice::splice(&self.tree, &self.text, &text);
        File {
            name: self.name.clone(),
            tree: tree.unwrap_or_else(|| reader::read(&text)),
            text,
            host_items: None,
            line_starts: OnceLock::new(),
        }
    }

    /// A Rust file that rules import types from. It has no S-expressions.
    pub fn of_host(
        name: String,
        text: String,
        items: Result<Vec<host::Item>, host::Fault>,
    ) -> File {
        File {
            name,
            text,
            tree: Tree::default(),
            host_items: Some(items),
            line_starts: OnceLock::new(),
        }
    }

    /// The types of a Rust file; none for a file of rules.
    pub fn host_items(&self) -> Option<Result<&[host::Item], &host::Fault>> {
        self.host_items.as_ref().map(Result::as_deref)
    }

    /// Reads a file's text. The error names the file, and the line if the encoding is at fault.
    pub fn read_text(path: &Path) -> Result<String, Box<Diagnostic>> {
        use std::io::Read;
        let fail = |reason: String| {
            Box::new(Diagnostic::error(
                Code::UnreadableFile,
                format!("cannot read {}{reason}", path.display()),
            ))
        };
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| fail(format!(": {error}")))?;
        if bytes.len() > MAX_FILE_SIZE {
            return Err(fail(format!(
                ": it is over the limit of {} MiB",
                MAX_FILE_SIZE >> 20
            )));
        }
        String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            fail(format!(
                ":{line}: the text is not UTF-8; save the file as UTF-8"
            ))
        })
    }

    /// What diagnostics call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The byte offset of each line.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The line that holds a byte, from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts()
            .partition_point(|&start| start <= offset as usize)
    }

    /// The line and column of a byte.
    pub fn location(&self, offset: u32) -> Location {
        let line = self.line(offset);
        let before = &self.text[self.line_starts()[line - 1]..offset as usize];
        Location {
            line,
            column: before.trim_start_matches('\u{feff}').chars().count() + 1,
        }
    }
}

/// The files of one rule set, and the Rust files that it imports.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<File>>,
    /// The file that the path of each `import` leads to.
    imports: BTreeMap<Span, FileId>,
}

impl Sources {
    /// Parses `(name, text)` pairs, in parallel.
    pub fn parse<N: AsRef<str> + Sync, T: AsRef<str> + Sync>(texts: &[(N, T)]) -> Sources {
        parallel::map(texts, |(name, text)| {
            Arc::new(File::parse(name.as_ref(), text.as_ref()))
        })
        .into_iter()
        .collect()
    }

    /// Reads and parses files, in parallel. The error lists all that could not be read.
    pub fn load<P: AsRef<Path> + Sync>(paths: &[P]) -> Result<Sources, Vec<Diagnostic>> {
        let loaded = parallel::map(paths, |path| {
            let path = path.as_ref();
            File::read_text(path)
                .map(|text| Arc::new(File::parse(path.display().to_string(), text)))
        });
        let errors: Vec<_> = loaded
            .iter()
            .filter_map(|file| file.as_ref().err().map(|error| (**error).clone()))
            .collect();
        if errors.is_empty() {
            Ok(loaded.into_iter().flatten().collect())
        } else {
            Err(errors)
        }
    }

    /// Adds a file, and gives its id.
    pub fn push(&mut self, file: Arc<File>) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    /// Notes which file the path of an `import` leads to.
    pub fn link_import(&mut self, path: Span, file: FileId) {
        self.imports.insert(path, file);
    }

    /// The path of the first `import` that leads to a file.
    pub fn importer_of(&self, file: FileId) -> Option<Span> {
        let mut imports = self.imports.iter();
        imports.find_map(|(&path, &found)| (found == file).then_some(path))
    }

    /// The Rust file that an `(import ...)` names, by where its path is written.
    pub fn import_at(&self, path: Span) -> Option<FileId> {
        self.imports.get(&path).copied()
    }

    /// The file with this id.
    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    /// Every file, in order.
    pub fn files(&self) -> &[Arc<File>] {
        &self.files
    }

    /// The id of each file, in order.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// The text at a span.
    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    /// The top-level S-expressions of a file.
    pub fn forms(&self, id: FileId) -> Items<'_> {
        Items::of_file(self.file(id), id)
    }

    /// The comments of a file, in order.
    pub fn comments(&self, id: FileId) -> impl Iterator<Item = Span> {
        self.file(id)
            .tree
            .comments
            .iter()
            .map(move |&span| Span { file: id, ..span })
    }

    /// The faults of a file as S-expressions: unbalanced parentheses, stray characters.
    pub fn syntax_errors(&self, id: FileId) -> impl Iterator<Item = Diagnostic> {
        self.file(id)
            .tree
            .errors
            .iter()
            .cloned()
            .map(move |mut error| {
                error
                    .labels
                    .iter_mut()
                    .for_each(|label| label.span.file = id);
                error
            })
    }

    /// The stretches of a file whose structure is a guess, because of a syntax error.
    pub fn damage(&self, id: FileId) -> impl Iterator<Item = Span> {
        self.file(id)
            .tree
            .damage
            .iter()
            .map(move |&span| Span { file: id, ..span })
    }

    /// `name:line:column`.
    pub fn describe(&self, span: Span) -> String {
        let file = self.file(span.file);
        let Location { line, column } = file.location(span.start);
        format!("{}:{line}:{column}", file.name)
    }
}

impl FromIterator<Arc<File>> for Sources {
    fn from_iter<I: IntoIterator<Item = Arc<File>>>(files: I) -> Sources {
        Sources {
            files: files.into_iter().collect(),
            imports: BTreeMap::new(),
        }
    }
}
