//! Turns tokens into text, one item at a time. Nothing changes the text afterwards.

use std::fmt::Write;

use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};
use quote::quote;

use crate::Options;

/// An item of the generated module.
pub(super) struct Item {
    pub tokens: TokenStream,
    /// The name by which the host uses it, if it is public.
    pub export: Option<Ident>,
}

impl Item {
    pub fn public(name: &Ident, tokens: TokenStream) -> Item {
        let export = Some(name.clone());
        Item { tokens, export }
    }

    /// An `impl`, or an item that only generated code uses.
    pub fn private(tokens: TokenStream) -> Item {
        let export = None;
        Item { tokens, export }
    }

    /// This definition of a type, followed by its `impl`s.
    pub fn with_impls(self, impls: Vec<TokenStream>) -> Vec<Item> {
        let impls = impls.into_iter().map(Item::private);
        [self].into_iter().chain(impls).collect()
    }
}

/// A comment on the statement that follows. Tokens cannot hold a comment, so it is the attribute
/// that prettyplease prints as one. The text must have been through `comment_text`.
pub(super) fn comment(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[comment = #text])
}

/// The text of an item. Compact text is one line, without its end.
pub(super) fn print(item: TokenStream, options: &Options) -> String {
    match options.compact {
        #[cfg(feature = "readable")]
        false => prettyplease::unparse(&syn::parse2(item).expect("generated items are Rust")),
        _ => {
            let mut line = String::new();
            write_tokens(item, &mut line);
            line
        }
    }
}

/// As `Display` does for tokens, except that a [`comment`] is written as one.
fn write_tokens(tokens: TokenStream, line: &mut String) {
    let (mut tokens, mut gap) = (tokens.into_iter().peekable(), "");
    while let Some(token) = tokens.next() {
        line.push_str(gap);
        gap = " ";
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{ ", " }"),
                    Delimiter::None => ("", ""),
                };
                let inside = group.stream();
                // Tokens that have no other owner are moved out, and not copied.
                drop(group);
                line.push_str(open);
                write_tokens(inside, line);
                line.push_str(close);
            }
            TokenTree::Punct(punct) => {
                if punct.as_char() == '#'
                    && let Some(text) = tokens.peek().and_then(text_of_comment)
                {
                    line.extend(["/*", &text, " */"]);
                    tokens.next();
                    continue;
                }
                line.push(punct.as_char());
                if punct.spacing() == Spacing::Joint {
                    gap = "";
                }
            }
            word => write!(line, "{word}").expect("a string takes any text"),
        }
    }
}

/// The text in the brackets of an attribute, if it is a [`comment`].
fn text_of_comment(brackets: &TokenTree) -> Option<String> {
    let TokenTree::Group(brackets) = brackets else {
        return None;
    };
    match Vec::from_iter(brackets.stream()).as_slice() {
        [TokenTree::Ident(name), _, TokenTree::Literal(text)] if name == "comment" => {
            match syn::Lit::new(text.clone()) {
                syn::Lit::Str(text) => Some(text.value()),
                _ => None,
            }
        }
        _ => None,
    }
}
