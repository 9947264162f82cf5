//! One version of one file, and the protocol's positions in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use isle_syntax::{File, Sources};
use lsp_types::{Position, TextDocumentContentChangeEvent, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The unit in which the client counts columns.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn width(self, text: &str) -> u32 {
        match self {
            Encoding::Utf8 => text.len() as u32,
            Encoding::Utf16 => text.encode_utf16().count() as u32,
        }
    }
}

/// A letter that has more bytes than columns.
struct WideLetter {
    offset: usize,
    /// How many more, for it and all the letters before it.
    excess: usize,
}

pub struct Document {
    pub path: PathBuf,
    pub uri: Uri,
    /// None for a file that is not open in the editor.
    pub version: Option<i32>,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceLock<Vec<usize>>,
    wide_letters: OnceLock<Vec<WideLetter>>,
    parsed: OnceLock<Arc<File>>,
    imports: OnceLock<Vec<PathBuf>>,
    /// The latest earlier version that was parsed; most of its tree still holds.
    earlier: Option<Arc<File>>,
}

impl Document {
    pub fn new(
        path: PathBuf,
        uri: Uri,
        version: Option<i32>,
        text: String,
        encoding: Encoding,
    ) -> Document {
        Document {
            path,
            uri,
            version,
            text,
            encoding,
            line_starts: OnceLock::new(),
            wide_letters: OnceLock::new(),
            parsed: OnceLock::new(),
            imports: OnceLock::new(),
            earlier: None,
        }
    }

    /// A Rust file that rules import from.
    pub fn of_host(path: PathBuf, uri: Uri, file: Arc<File>, encoding: Encoding) -> Document {
        let document = Document::new(path, uri, None, file.text().into(), encoding);
        Document {
            parsed: file.into(),
            ..document
        }
    }

    /// The real paths of the Rust files that it imports from.
    pub fn imports(&self) -> &[PathBuf] {
        self.imports.get_or_init(|| {
            // Other files are left for the checking thread to parse.
            if !isle_codegen::may_import(&self.text) {
                return Vec::new();
            }
            let paths = isle_codegen::imported_paths(&Sources::from_iter([self.parsed().clone()]));
            paths
                .iter()
                .map(|(_, path)| crate::sets::canonical(path))
                .collect()
        })
    }

    pub fn parsed(&self) -> &Arc<File> {
        self.parsed.get_or_init(|| {
            Arc::new(match &self.earlier {
                Some(earlier) => earlier.edited(&*self.text),
                None => File::parse(self.path.display().to_string(), &*self.text),
            })
        })
    }

    pub fn is_parsed(&self) -> bool {
        self.parsed.get().is_some()
    }

    pub fn edited(&self, version: i32, change: &TextDocumentContentChangeEvent) -> Document {
        let range = change
            .range
            .map_or(0..self.text.len(), |range| self.offsets(range));
        let text = [
            &self.text[..range.start],
            &change.text,
            &self.text[range.end..],
        ]
        .concat();
        let (path, uri) = (self.path.clone(), self.uri.clone());
        Document {
            earlier: self.parsed.get().or(self.earlier.as_ref()).cloned(),
            ..Document::new(path, uri, Some(version), text, self.encoding)
        }
    }

    /// Unlike the compiler, the protocol also ends a line at a lone CR.
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }

    pub fn position(&self, offset: usize) -> Position {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset) - 1;
        let column = self.width_before(offset) - self.width_before(starts[line]);
        Position::new(line as u32, column as u32)
    }

    /// The columns of all the text before a byte. It is looked up, since counting along a long
    /// line for each of its many symbols would take quadratic time.
    fn width_before(&self, offset: usize) -> usize {
        let letters = self.wide_letters.get_or_init(|| {
            if self.encoding == Encoding::Utf8 || self.text.is_ascii() {
                return Vec::new();
            }
            let mut excess = 0;
            let wide = self
                .text
                .char_indices()
                .filter(|(_, letter)| !letter.is_ascii());
            wide.map(|(offset, letter)| {
                excess += letter.len_utf8() - letter.len_utf16();
                WideLetter { offset, excess }
            })
            .collect()
        });
        let before = &letters[..letters.partition_point(|letter| letter.offset < offset)];
        offset - before.last().map_or(0, |letter| letter.excess)
    }

    pub fn range(&self, offsets: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(offsets.start), self.position(offsets.end))
    }

    /// A position past the end of a line or file means that end, and one inside a character its
    /// start.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts().get(position.line as usize) else {
            return self.text.len();
        };
        let mut column = 0;
        let found = self.text[start..].char_indices().find(|&(_, letter)| {
            column += self.encoding.width(letter.encode_utf8(&mut [0; 4]));
            matches!(letter, '\n' | '\r') || column > position.character
        });
        found.map_or(self.text.len(), |(at, _)| start + at)
    }

    pub fn offsets(&self, range: lsp_types::Range) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }
}

/// The one path by which the server knows a file.
pub fn path_of(uri: &Uri) -> PathBuf {
    match client_path(uri) {
        path if path.is_absolute() => crate::sets::canonical(&path),
        other => other,
    }
}

/// The path as the client spells it, links and all. A buffer that is no file keeps its URI.
pub fn client_path(uri: &Uri) -> PathBuf {
    if !uri.as_str().starts_with("file:") {
        return uri.as_str().into();
    }
    let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    let path = match cfg!(windows) {
        true => path.trim_start_matches('/'),
        false => &path,
    };
    path.into()
}

pub fn uri_of(path: &Path) -> Uri {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~');
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let escaped = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
    format!("file:///{escaped}")
        .parse()
        .expect("all that a URI forbids was escaped")
}
