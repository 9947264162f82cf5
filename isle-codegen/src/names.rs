//! How the names of a program are spelled in Rust.

use isle_sema::{Program, RegionId, TermId, TypeId, TypeKind};

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// Words that cannot be names even with `r#`.
const UNUSABLE: &[&str] = &["_", "Self", "crate", "self", "super"];

/// The variables of generated code that no rule names, and whose names do not start with `isle_`.
/// `f`, `other` and `state` are also those of Rust's own derives.
pub(crate) const VARIABLES: &[&str] = &[
    "ctx", "data", "f", "fuel", "map", "node", "other", "out", "result", "returns", "root", "seen",
    "state", "step",
];

/// The traits that every output defines.
pub(crate) const TRAITS: &[&str] = &["Context", "ContextIter", "IntoContextIter", "Length"];

pub fn is_keyword(name: &str) -> bool {
    // Most names are longer than any keyword, and a build script searches slowly.
    name.len() <= "abstract".len()
        && (KEYWORDS.binary_search(&name).is_ok() || UNUSABLE.contains(&name))
}

/// Whether Rust takes this as a name, with `r#` if need be.
pub fn is_identifier(name: &str) -> bool {
    if !name.is_ascii() {
        return !name.contains('#')
            && syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name);
    }
    let bytes = name.as_bytes();
    bytes.first().is_some_and(|first| !first.is_ascii_digit())
        && bytes
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !UNUSABLE.contains(&name)
}

/// A type, variant, field, extern function or constant: as written, with `r#` before a keyword.
pub fn escaped(name: &str) -> String {
    if KEYWORDS.binary_search(&name).is_ok() {
        format!("r#{name}")
    } else {
        name.to_owned()
    }
}

pub fn constructor(program: &Program, term: TermId) -> String {
    format!("constructor_{}", program.terms[term].name)
}

/// The method that `--trace` adds to `Context`. It yields its name to an extern or a region.
pub fn trace_method(program: &Program) -> String {
    let externs = program.terms.values().flat_map(|term| {
        let functions = term.extern_constructor().into_iter();
        functions.chain(term.extern_extractor())
    });
    let regions = program.regions.values().map(|region| &region.name);
    let methods: Vec<_> = externs
        .map(|function| &function.name)
        .chain(regions)
        .collect();
    let mut name = "rule_fired".to_owned();
    while methods.contains(&&name) {
        name.insert_str(0, "isle_");
    }
    name
}

/// The identifiers in the text of a Rust type or path.
pub(crate) fn words(rust: &str) -> impl Iterator<Item = &str> {
    rust.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The Rust type, without its lifetimes.
pub fn type_name(program: &Program, ty: TypeId) -> String {
    match &program.types[ty].kind {
        TypeKind::Primitive(rust) => escaped(rust),
        _ => escaped(&program.types[ty].name),
    }
}

/// The enum or struct that has a type's variants and fields. In a region, values point to one.
pub fn data_name(program: &Program, ty: TypeId) -> String {
    match program.types[ty].region {
        Some(_) => format!("{}Data", program.types[ty].name),
        None => type_name(program, ty),
    }
}

/// `ast` gives `AstArena`.
pub fn arena(program: &Program, region: RegionId) -> String {
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    program.regions[region]
        .name
        .split('_')
        .map(capitalised)
        .chain(["Arena".to_owned()])
        .collect()
}

/// A lower-case ASCII identifier that recalls `hint`.
pub(crate) fn snake_case(hint: &str) -> String {
    let mut name = String::with_capacity(hint.len() + 2);
    let mut after_lower = false;
    for byte in hint.bytes().take(40) {
        let breaks = !byte.is_ascii_alphanumeric() || byte.is_ascii_uppercase() && after_lower;
        if breaks && !name.is_empty() && !name.ends_with('_') {
            name.push('_');
        }
        if byte.is_ascii_alphanumeric() {
            name.push(byte.to_ascii_lowercase().into());
        }
        after_lower = byte.is_ascii_lowercase();
    }
    name.truncate(name.trim_end_matches('_').len());
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        name.insert(0, 'v');
    }
    name
}
