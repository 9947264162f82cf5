//! Symbols and inlay hints.

use std::collections::BTreeSet;
use std::sync::Arc;

use isle_sema::Symbol;
use isle_syntax::ast::{Definition, DefinitionKind, Name, TypeBody};
use isle_syntax::{FileId, Sexp, Sources, Span, read_definitions};
use lsp_types::{Location, Range, SymbolKind};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::capabilities::Client;
use crate::complete::resembles;
use crate::document::Document;
use crate::workspace::Workspace;

const MAX_WORKSPACE_SYMBOLS: usize = 500;

/// An unnamed rule is known by this many characters of its pattern.
const MAX_RULE_LABEL: usize = 80;

struct Entry {
    name: String,
    kind: SymbolKind,
    /// False for an unnamed rule.
    named: bool,
    whole: Span,
    focus: Span,
    variants: Vec<Entry>,
}

fn entry(definition: &Definition<'_>) -> Option<Entry> {
    let named = |name: Name<'_>, kind, whole| Entry {
        name: name.text.into(),
        kind,
        named: true,
        whole,
        focus: name.span,
        variants: Vec::new(),
    };
    let whole = definition.span;
    Some(match &definition.kind {
        DefinitionKind::Type(ty) => match &ty.body {
            TypeBody::Enum(variants) => Entry {
                variants: variants
                    .iter()
                    .map(|variant| named(variant.name, SymbolKind::ENUM_MEMBER, variant.name.span))
                    .collect(),
                ..named(ty.name, SymbolKind::ENUM, whole)
            },
            TypeBody::Struct(_) => named(ty.name, SymbolKind::STRUCT, whole),
            TypeBody::Primitive(_) => named(ty.name, SymbolKind::CLASS, whole),
        },
        DefinitionKind::Decl(decl) => named(decl.name, SymbolKind::FUNCTION, whole),
        DefinitionKind::ExternConst { name, .. } => named(*name, SymbolKind::CONSTANT, whole),
        DefinitionKind::Region { name, .. } => named(*name, SymbolKind::NAMESPACE, whole),
        DefinitionKind::Test(test) => named(test.name, SymbolKind::EVENT, whole),
        DefinitionKind::Rule(rule) => match rule.name {
            Some(name) => named(name, SymbolKind::METHOD, whole),
            None => Entry {
                name: rule
                    .pattern
                    .to_string()
                    .chars()
                    .take(MAX_RULE_LABEL)
                    .collect(),
                kind: SymbolKind::METHOD,
                named: false,
                whole,
                focus: rule.pattern.span(),
                variants: Vec::new(),
            },
        },
        _ => return None,
    })
}

fn entries(document: &Document) -> Vec<Entry> {
    let sources = Sources::from_iter([document.parsed().clone()]);
    let definitions = read_definitions(&sources, FileId(0)).definitions;
    definitions.iter().filter_map(entry).collect()
}

/// A kind that even the first version of the protocol has, unless the client knows `all`.
fn known_kind(kind: SymbolKind, all: bool) -> SymbolKind {
    match kind {
        SymbolKind::ENUM_MEMBER if !all => SymbolKind::CONSTANT,
        SymbolKind::STRUCT if !all => SymbolKind::CLASS,
        SymbolKind::EVENT if !all => SymbolKind::FUNCTION,
        _ => kind,
    }
}

pub fn document_symbols(document: &Document, client: Client) -> Vec<Value> {
    let kind = |entry: &Entry| known_kind(entry.kind, client.all_document_symbol_kinds);
    let nested = |entry: &Entry| {
        json!({
            "name": entry.name,
            "kind": kind(entry),
            "range": document.range(entry.whole.range()),
            "selectionRange": document.range(entry.focus.range()),
        })
    };
    let flat = |entry: &Entry| {
        let location = Location::new(document.uri.clone(), document.range(entry.whole.range()));
        json!({ "name": entry.name, "kind": kind(entry), "location": location })
    };
    let mut symbols = Vec::new();
    for entry in entries(document) {
        if client.nested_symbols {
            let mut symbol = nested(&entry);
            symbol["children"] = entry.variants.iter().map(nested).collect();
            symbols.push(symbol);
        } else {
            symbols.push(flat(&entry));
            symbols.extend(entry.variants.iter().map(|variant| {
                let mut symbol = flat(variant);
                symbol["containerName"] = json!(entry.name);
                symbol
            }));
        }
    }
    symbols
}

pub fn workspace_symbols(workspace: &mut Workspace, query: &str) -> Vec<Value> {
    let mut seen = BTreeSet::new();
    let mut found: Vec<(String, SymbolKind, Span, Arc<Document>)> = Vec::new();
    for snapshot in workspace.sets_with(|_| true) {
        let documents = snapshot.documents.iter();
        for document in documents.filter(|document| seen.insert(document.path.clone())) {
            for entry in entries(document).iter().filter(|entry| entry.named) {
                let variants = entry.variants.iter();
                let variants = variants.map(|part| (format!("{}.{}", entry.name, part.name), part));
                for (name, part) in variants.chain([(entry.name.clone(), entry)]) {
                    if resembles(&name, query) {
                        found.push((name, part.kind, part.focus, document.clone()));
                    }
                }
            }
        }
    }
    found.sort_by_cached_key(|(name, ..)| (!name.contains(query), name.len()));
    let best = found.into_iter().take(MAX_WORKSPACE_SYMBOLS);
    best.map(|(name, kind, span, document)| {
        let location = Location::new(document.uri.clone(), document.range(span.range()));
        let kind = known_kind(kind, workspace.client.all_workspace_symbol_kinds);
        json!({ "name": name, "kind": kind, "location": location })
    })
    .collect()
}

/// Whether a variable is bound as in `(let ((x Type E)) ...)`.
fn states_its_type(analysis: &Analysis, binder: Span) -> bool {
    let before = &analysis.sources.file(binder.file).text()[..binder.range().start];
    let is_around = |item: &Sexp<'_>| item.span().contains(binder) && item.span() != binder;
    before.trim_end().ends_with('(')
        && std::iter::successors(analysis.form(binder), |list| list.items().find(is_around))
            .last()
            .is_some_and(|binding| binding.items().count() == 3)
}

/// `x: Value` where a pattern or a `let` binds `x`, and `‹put_in_reg›x` where `x` is converted.
pub fn inlay_hints(
    workspace: &mut Workspace,
    document: &Document,
    range: Range,
) -> Option<Vec<Value>> {
    let snapshot = workspace.current(&document.path)?;
    let analysis = snapshot.analysis();
    let (file, offsets) = (analysis.file(document)?, document.offsets(range));
    let shown = |span: Span| span.file == file && offsets.contains(&span.range().start);

    let mut hints = BTreeSet::new();
    for &(span, symbol) in &analysis.index.mentions {
        if let Symbol::Var { binder, ty } = symbol
            && span == binder
            && shown(span)
            && ty != isle_sema::TypeId::UNKNOWN
            && !states_its_type(analysis, span)
        {
            hints.insert((span.end, true, format!(": {}", analysis.type_name(ty))));
        }
    }
    for &(span, converter) in analysis
        .index
        .conversions
        .iter()
        .filter(|found| shown(found.0))
    {
        let name = &analysis.program.terms[converter].name;
        hints.insert((span.start, false, format!("‹{name}›")));
    }
    let hints = hints.into_iter().map(|(offset, is_type, label)| {
        let mut hint = json!({ "position": document.position(offset as usize), "label": label });
        if is_type {
            hint["kind"] = json!(lsp_types::InlayHintKind::TYPE);
        }
        hint
    });
    Some(hints.collect())
}
