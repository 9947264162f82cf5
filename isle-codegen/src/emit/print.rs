//! Turns tokens into text, one item at a time.

use proc_macro2::TokenStream;
use quote::quote;

use crate::Options;

/// Tokens cannot hold a comment, so this statement keeps its place. No name in ISLE has an `@`,
/// and quotes in strings are escaped, so nothing else prints like it.
pub(super) fn note_marker() -> TokenStream {
    quote!('@';)
}

pub(super) struct Item {
    pub tokens: TokenStream,
    /// The text of each marked comment, in order.
    pub notes: Vec<String>,
}

impl Item {
    pub fn plain(tokens: TokenStream) -> Item {
        Item {
            tokens,
            notes: Vec::new(),
        }
    }

    /// Compact text is one line, without its end; other text has a blank line after it.
    pub fn print(self, options: &Options) -> String {
        let text = match options.compact {
            #[cfg(feature = "readable")]
            false => {
                prettyplease::unparse(&syn::parse2(self.tokens).expect("generated items are Rust"))
            }
            _ => self.tokens.to_string(),
        };
        let mut printed = String::with_capacity(text.len() + 32 * self.notes.len());
        let (mut rest, mut notes) = (text.as_str(), self.notes.iter().peekable());
        while notes.peek().is_some()
            && let Some((before, after)) = rest.split_once('@')
        {
            let marked = before.strip_suffix('\'').zip(
                after
                    .strip_prefix("';")
                    .or_else(|| after.strip_prefix("' ;")),
            );
            let Some(((before, after), note)) =
                marked.and_then(|around| Some((around, notes.next()?)))
            else {
                printed.extend([before, "@"]);
                rest = after;
                continue;
            };
            printed.extend(if options.compact {
                [before, "/* ", note, " */"]
            } else {
                [before, "// ", note, ""]
            });
            rest = after;
        }
        printed + rest
    }
}

/// Prints `impl`s one to a line.
pub(super) fn print_plumbing(impls: Vec<TokenStream>, options: &Options) -> String {
    let mut text = String::new();
    for tokens in impls {
        let printed = Item::plain(tokens).print(options);
        text.extend([
            &printed.split_whitespace().collect::<Vec<_>>().join(" "),
            "\n",
        ]);
    }
    text
}
