//! Reads the enums, structs and aliases of a Rust file.

use isle_syntax::host::{Body, Fault, Field, Item, Shape, Type, Variant, Word};
use quote::ToTokens;
use syn::{GenericArgument, PathArguments};

use super::nesting::{MAX_NESTING, is_too_deep};
use super::words::Words;

const MAX_RUST_SIZE: usize = 4 << 20;

/// The owners of a slice or of a `str`.
const POINTERS: [&str; 3] = ["Box", "Rc", "Arc"];

pub(super) fn items(text: &str) -> Result<Vec<Item>, Fault> {
    if text.len() > MAX_RUST_SIZE {
        let message = format!(
            "the Rust file is over the limit of {} MiB",
            MAX_RUST_SIZE >> 20
        );
        return Err(Fault {
            message,
            place: None,
        });
    }
    let file = parse(text).map_err(|reason| locate_fault(text, reason))?;
    let mut reader = Reader {
        words: Words::of(text),
        own_name: String::new(),
        found: Vec::new(),
    };
    reader.module(file.items, 0);
    // Of two items with one name, the checker takes the first.
    reader.found.sort_by_key(|(depth, _)| *depth);
    Ok(reader.found.into_iter().map(|(_, item)| item).collect())
}

fn parse(text: &str) -> Result<syn::File, String> {
    let tokens = text.trim_start_matches('\u{feff}').parse();
    let tokens: proc_macro2::TokenStream = tokens
        .map_err(|_| "a bracket, string or comment is not closed, or a character is stray")?;
    if is_too_deep(tokens.clone()) {
        return Err(format!("it nests deeper than the limit of {MAX_NESTING}"));
    }
    syn::parse2(tokens).map_err(|error| error.to_string())
}

/// syn does not say where it failed. So the text is cut after each unindented line that ends an
/// item, and the first piece that does not parse is blamed.
fn locate_fault(text: &str, whole_reason: String) -> Fault {
    let (mut start, mut end) = (0, 0);
    let mut reason = whole_reason;
    for line in text.split_inclusive('\n') {
        end += line.len();
        if !line.starts_with([' ', '\t', '/']) && line.trim_end().ends_with(['}', ';']) {
            match parse(&text[start..end]) {
                Ok(_) => start = end,
                Err(own_reason) => {
                    reason = own_reason;
                    break;
                }
            }
        }
    }
    let mut lines = text[start..].lines().map(str::trim);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with(['/', '#']));
    let place = line.map(|line| {
        let start = (line.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let (text, end) = (line.to_owned(), start + line.len() as u32);
        Word { text, start, end }
    });
    let message = format!("the Rust file does not parse: {reason}");
    Fault { message, place }
}

struct Reader<'a> {
    words: Words<'a>,
    /// What `Self` means.
    own_name: String,
    /// Each with the number of modules around it.
    found: Vec<(usize, Item)>,
}

fn plain(name: &syn::Ident) -> String {
    name.to_string().trim_start_matches("r#").to_owned()
}

impl Reader<'_> {
    fn module(&mut self, items: Vec<syn::Item>, depth: usize) {
        for item in items {
            let (keyword, name, generics) = match &item {
                syn::Item::Enum(item) => ("enum", &item.ident, &item.generics),
                syn::Item::Struct(item) => ("struct", &item.ident, &item.generics),
                syn::Item::Type(item) => ("type", &item.ident, &item.generics),
                _ => {
                    if let syn::Item::Mod(syn::ItemMod {
                        content: Some((_, inner)),
                        ..
                    }) = item
                    {
                        self.module(inner, depth + 1);
                    }
                    continue;
                }
            };
            self.own_name = plain(name);
            let name = self.words.next(&[keyword, &self.own_name]);
            let body = match item {
                _ if !generics.params.is_empty() => Body::Generic,
                syn::Item::Enum(item) => {
                    let variants = item.variants.into_iter().map(|variant| Variant {
                        name: self.words.next(&[&plain(&variant.ident)]),
                        fields: self.fields(variant.fields),
                    });
                    Body::Enum(variants.collect())
                }
                syn::Item::Struct(item) => Body::Struct {
                    has_private_fields: (item.fields.iter())
                        .any(|field| matches!(field.vis, syn::Visibility::Inherited)),
                    fields: self.fields(item.fields),
                },
                syn::Item::Type(item) => Body::Alias(self.ty(*item.ty)),
                _ => unreachable!("other items were passed over"),
            };
            self.found.push((depth, Item { name, body }));
        }
    }

    fn fields(&mut self, fields: syn::Fields) -> Vec<Field> {
        let fields = fields.into_iter().map(|field| Field {
            name: field.ident.map(|name| self.words.next(&[&plain(&name)])),
            ty: self.ty(field.ty),
        });
        fields.collect()
    }

    fn ty(&mut self, ty: syn::Type) -> Type {
        let spelling = replace_self(&spell(&ty), &self.own_name);
        let shape = self.shape(ty);
        let spelling = self.words.here(spelling);
        Type { spelling, shape }
    }

    fn shape(&mut self, ty: syn::Type) -> Shape {
        let path = match ty {
            syn::Type::Path(syn::TypePath {
                qself: None, path, ..
            }) => path,
            syn::Type::Reference(borrowed) if is_str(&borrowed.elem) => return Shape::Text,
            _ => return Shape::Opaque,
        };
        let Some(last) = path.segments.into_iter().next_back() else {
            return Shape::Opaque;
        };
        let mut name = self.words.next(&[&plain(&last.ident)]).text;
        if name == "Self" {
            name.clone_from(&self.own_name);
        }
        let first_argument = match last.arguments {
            PathArguments::None if name == "String" => return Shape::Text,
            PathArguments::None => return Shape::Named(name),
            PathArguments::AngleBracketed(list) => list.args.into_iter().next(),
            PathArguments::Parenthesized(_) => None,
        };
        let Some(GenericArgument::Type(argument)) = first_argument else {
            return Shape::Opaque;
        };
        let is_pointer = POINTERS.contains(&name.as_str());
        let item = match (name.as_str(), argument) {
            (_, argument) if is_pointer && is_str(&argument) => return Shape::Text,
            (_, syn::Type::Slice(slice)) if is_pointer => *slice.elem,
            ("SmallVec", syn::Type::Array(array)) => *array.elem,
            ("Vec" | "SmallVec", item) => item,
            _ => return Shape::Opaque,
        };
        let mut item = self.ty(item);
        // Generated code takes the strings and lists inside a list to be `String`s and `Vec`s.
        let outermost = item.spelling.text.split('<').next().unwrap_or_default();
        let is_usual = matches!(outermost.rsplit(':').next(), Some("String" | "Vec"));
        if matches!(item.shape, Shape::Text | Shape::List(_)) && !is_usual {
            item.shape = Shape::Opaque;
        }
        Shape::List(Box::new(item))
    }
}

fn is_str(ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(ty) if ty.path.is_ident("str"))
}

/// The type as Rust, with a space only between words and after a separator.
fn spell(ty: &syn::Type) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut text = String::new();
    for token in ty.to_token_stream().to_string().split_whitespace() {
        if text.ends_with([',', ';']) || (text.ends_with(is_word) && token.starts_with(is_word)) {
            text.push(' ');
        }
        text.push_str(token);
    }
    text
}

fn replace_self(spelling: &str, own_name: &str) -> String {
    let pieces = spelling.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let pieces = pieces.map(|piece| match piece.strip_prefix("Self") {
        Some(rest) if !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_') => {
            format!("{own_name}{rest}")
        }
        _ => piece.to_owned(),
    });
    pieces.collect()
}
