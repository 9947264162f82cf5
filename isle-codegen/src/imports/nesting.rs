//! Refuses Rust on which syn would overflow the stack.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// How many brackets and operators may be unfinished at one place.
pub(super) const MAX_NESTING: usize = 1024;

/// What is unfinished inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Operators, and keywords that take an operand, since the last separator.
    operators: usize,
    /// A `<` or a closure opens a list of its own, whose commas end nothing around it.
    lists: usize,
}

/// syn recurses on brackets, and on operators as in `!!!x` or `Vec<Vec<T>>`. This bounds that
/// depth from above, without parsing.
pub(super) fn is_too_deep(tokens: TokenStream) -> bool {
    let mut open = vec![(tokens.into_iter(), Level::default(), 0)];
    let mut previous: Option<char> = None;
    while let Some((tokens, level, outside)) = open.last_mut() {
        let depth = *outside + level.operators + level.lists;
        if depth > MAX_NESTING {
            return true;
        }
        let token = tokens.next();
        let mark = match &token {
            Some(TokenTree::Punct(mark)) => Some(mark.as_char()),
            _ => None,
        };
        match token {
            None => drop(open.pop()),
            Some(TokenTree::Group(group)) => {
                match group.delimiter() {
                    Delimiter::Brace => *level = Level::default(),
                    // The `#` of an attribute, and so of each line of documentation, ends here.
                    Delimiter::Bracket => level.operators = level.operators.saturating_sub(1),
                    _ => level.operators += 1,
                }
                let inner = group.stream();
                // Otherwise the tokens would be shared, and so copied at each level.
                drop(group);
                open.push((inner.into_iter(), Level::default(), depth + 1));
            }
            Some(TokenTree::Punct(mark)) => match mark.as_char() {
                ';' => *level = Level::default(),
                '>' if previous == Some('=') => *level = Level::default(),
                ',' => level.operators = 0,
                '<' => level.lists += 1,
                '|' if previous.is_some() => level.lists += 1,
                '>' if level.lists > 0 => level.lists -= 1,
                // Patterns with thousands of alternatives are read in a loop.
                '|' | ':' => {}
                _ => level.operators += 1,
            },
            Some(TokenTree::Ident(word)) => {
                let takes_operand = [
                    "return", "break", "yield", "if", "match", "while", "for", "fn",
                ];
                level.operators += usize::from(takes_operand.iter().any(|keyword| word == keyword));
            }
            Some(TokenTree::Literal(_)) => {}
        }
        previous = mark;
    }
    false
}
