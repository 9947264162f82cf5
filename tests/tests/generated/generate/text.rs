//! Program text that says things in two ways.
//!
//! `«sugar¦plain»` is one construct with and without a convenience: a macro and its expansion,
//! `comm` and an `or` of both orders. The interpreter and the code generator share the checker, so
//! it takes these two spellings to catch the checker expanding something wrongly.

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Sugar,
    Plain,
}

pub fn either(sugar: &str, plain: &str) -> String {
    format!("«{sugar}¦{plain}»")
}

pub fn spell(text: &str, spelling: Spelling) -> String {
    let mut open = Vec::new();
    let mut spelled = String::new();
    for letter in text.chars() {
        match letter {
            '«' => open.push(Spelling::Sugar),
            '¦' => *open.last_mut().unwrap() = Spelling::Plain,
            '»' => drop(open.pop()),
            _ if open.iter().all(|&side| side == spelling) => spelled.push(letter),
            _ => {}
        }
    }
    spelled
}

pub fn list(head: &str, items: &[String]) -> String {
    let spaced: String = items.iter().map(|item| format!(" {item}")).collect();
    format!("({head}{spaced})")
}

fn is_separator(letter: char) -> bool {
    " ()«¦»".contains(letter)
}

pub fn atoms(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|atom| !atom.is_empty())
}

pub fn replace_atoms(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let pieces = text.split_inclusive(is_separator).map(|piece| {
        let (atom, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        let replacement = (!atom.is_empty()).then(|| replace(atom)).flatten();
        replacement.unwrap_or_else(|| atom.into()) + separator
    });
    pieces.collect()
}
