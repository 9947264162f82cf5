//! Views of a checked rule set for people: the decision trie of a term, and which rules have fired.

pub mod coverage;
pub mod trie;

use isle_syntax::{FileId, Sources, Span};

/// The start of a pattern or expression, on one line and without comments.
fn abridged(sources: &Sources, span: Span, most: usize) -> String {
    let piece = Sources::from_iter([isle_syntax::File::parse("", sources.text(span)).into()]);
    let whole: String = piece
        .forms(FileId(0))
        .map(|form| form.to_string())
        .collect();
    match whole.chars().count() > most {
        true => whole.chars().take(most - 1).chain(['…']).collect(),
        false => whole,
    }
}
