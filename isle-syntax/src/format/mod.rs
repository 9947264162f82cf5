//! The formatter. It changes only the white space between tokens.
//!
//! A list is *flat*, *aligned* or *hanging*:
//!
//! ```text
//! (f a b)     (f a        (f
//!                b)         a
//!                           b)
//! ```
//!
//! A list that the author broke stays broken, and one that they hung stays hung. Every other
//! choice depends only on the tokens and the column. So formatting the output makes the same
//! choices again.

mod print;
mod shape;
#[cfg(test)]
mod tests;
mod tree;

use crate::{Diagnostic, FileId, Sources, read_definitions};

/// The formatted text of a file, or its syntax errors.
pub fn format(sources: &Sources, file: FileId) -> Result<String, Vec<Diagnostic>> {
    let errors = read_definitions(sources, file).errors;
    if !errors.is_empty() {
        return Err(errors);
    }
    let text = sources.file(file).text();
    let mut out = String::with_capacity(text.len());
    if text.starts_with('\u{feff}') {
        out.push('\u{feff}');
    }
    let items = tree::read(sources, file);
    Ok(print::file(&items, line_ending(text), out))
}

/// That of the first line.
fn line_ending(text: &str) -> &'static str {
    match text.find(['\n', '\r']).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Splits at LF, CRLF and CR, each of which ends a line comment.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
        rest = end.map(|end| text[end..].strip_prefix("\r\n").unwrap_or(&text[end + 1..]));
        Some(&text[..end.unwrap_or(text.len())])
    })
}
