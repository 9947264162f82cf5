//! Renaming. It refuses whatever could change what the rules mean, or miss a use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use isle_sema::Symbol;
use isle_sema::stdlib::StdFunction;
use isle_syntax::forms::{Form, Place};
use isle_syntax::{FileId, Sexp, Sources, Span};
use lsp_types::{Range, TextEdit};
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::analysis::{Analysis, Extent, Point};
use crate::edit::workspace_edit;
use crate::navigate::{Uses, key};
use crate::workspace::Workspace;

/// Words that no name can be.
const NOT_NAMES: [&str; 6] = ["_", "true", "false", "#t", "#f", "=>"];

pub fn prepare(at: &Point, workspace: &mut Workspace) -> Result<Option<Range>, String> {
    let Some(snapshot) = workspace.current(&at.document.path) else {
        return Ok(None);
    };
    let analysis = snapshot.analysis();
    let Some((span, symbol)) = analysis.mention_at(at) else {
        return Ok(None);
    };
    declaration(analysis, symbol)?;
    Ok(Some(at.document.range(span.range())))
}

pub fn rename(at: &Point, workspace: &mut Workspace, name: &str) -> Result<Value, String> {
    let uses = Uses::of(at, workspace);
    if uses.symbols.is_empty() {
        return Err("there is no name here to rename".into());
    }
    // A `model` names a constant without its `$`.
    let mut without_sign = BTreeSet::new();
    for (snapshot, symbol) in &uses.symbols {
        let analysis = snapshot.analysis();
        if matches!(symbol, Symbol::Const(_)) {
            let places = analysis.places_of(*symbol).into_iter();
            let bare = places.filter(|&place| !analysis.sources.text(place).starts_with('$'));
            without_sign.extend(bare.map(|place| key(analysis, place)));
        }
        let declared = declaration(analysis, *symbol)?;
        if analysis.sources.text(declared) != name {
            check_spelling(*symbol, name)?;
            check_clash(analysis, *symbol, name)?;
            check_nothing_missed(analysis, *symbol, declared)?;
        }
    }
    let mut changes: BTreeMap<&Path, Vec<TextEdit>> = BTreeMap::new();
    for (key @ (path, _), place) in &uses.places {
        if workspace.is_generated(path) {
            return Err(format!(
                "the name is used in {}, which the build writes; rename it in its generator",
                path.display()
            ));
        }
        let edits = changes.entry(path).or_default();
        let text = &name[usize::from(without_sign.contains(key))..];
        edits.push(TextEdit::new(place.range, text.into()));
    }
    let client = workspace.client;
    let changes = changes
        .into_iter()
        .filter_map(|(path, edits)| Some((workspace.document(path)?, edits)));
    Ok(workspace_edit(client, changes))
}

fn declaration(analysis: &Analysis, symbol: Symbol) -> Result<Span, String> {
    let built_in = || "this name is built in, and cannot be renamed".to_string();
    let span = analysis.declaration(symbol).ok_or_else(built_in)?;
    let file = analysis.sources.file(span.file);
    match file.host_items() {
        Some(_) => Err(format!(
            "this name is imported; rename it in {}",
            file.name()
        )),
        None => Ok(span),
    }
}

fn check_spelling(symbol: Symbol, name: &str) -> Result<(), String> {
    let read = Sources::parse(&[("", name)]);
    let first = read.forms(FileId(0)).next();
    let is_name = first.is_some_and(|first| first.atom() == Some(name) && !first.is_number());
    if !is_name || read.syntax_errors(FileId(0)).next().is_some() {
        return Err(format!("`{name}` is not a name"));
    }
    if NOT_NAMES.contains(&name)
        || matches!(symbol, Symbol::Term(_) | Symbol::Type(_) if competes_with_terms(name))
    {
        return Err(format!("`{name}` is a word of the language"));
    }
    match (symbol, name.starts_with('$')) {
        (Symbol::Const(_), false) => Err(format!("a constant's name starts with `$`: `${name}`")),
        (Symbol::Const(_), true) | (_, false) => Ok(()),
        (_, true) => Err("only a constant's name starts with `$`".into()),
    }
}

/// Whether a word starts a form where a call could stand too. A term of that name would change
/// what the form means, or the form what a call means.
fn competes_with_terms(word: &str) -> bool {
    let places = [
        Place::RuleHead,
        Place::Guard,
        Place::Pattern,
        Place::Expression,
        Place::Test,
    ];
    places
        .iter()
        .any(|&place| Form::named(place, word).is_some())
}

fn check_clash(analysis: &Analysis, symbol: Symbol, name: &str) -> Result<(), String> {
    let program = &analysis.program;
    let is_term = |name: &str| {
        program.term_names.contains_key(name)
            || (program.uses_std && StdFunction::named(name).is_some())
    };
    let taken = match symbol {
        Symbol::Term(term) if program.terms[term].variant().is_some() => {
            let ty = analysis.type_name(program.terms[term].result);
            is_term(&format!("{ty}.{name}"))
        }
        Symbol::Term(_) => is_term(name),
        Symbol::Type(ty) => {
            let old_name = &program.types[ty].name;
            let mut terms = program.types[ty].variants().iter();
            program.type_names.contains_key(name)
                || terms.any(|&term| is_term(&program.terms[term].name.replacen(old_name, name, 1)))
        }
        Symbol::Const(_) => program.constant_names.contains_key(name),
        Symbol::Region(_) => program.regions.values().any(|region| region.name == name),
        // A second variable of one name would be an equality test, or would shadow the first.
        Symbol::Var { binder, .. } => {
            let mentions = &analysis.index.mentions;
            let is_global = |atom: Span| {
                let mut mentions = mentions.iter();
                mentions.any(|&(span, other)| span == atom && !matches!(other, Symbol::Var { .. }))
            };
            atoms(analysis.form(binder)).any(|atom| atom.text() == name && !is_global(atom.span()))
        }
    };
    match taken {
        true => Err(format!("`{name}` is already taken")),
        false => Ok(()),
    }
}

/// A form with an error may use the name where the checker never looked.
fn check_nothing_missed(analysis: &Analysis, symbol: Symbol, declared: Span) -> Result<(), String> {
    if analysis.extent == Extent::Unbuilt && !matches!(symbol, Symbol::Var { .. }) {
        return Err(
            "files that a build generates may use the name; build the project first".into(),
        );
    }
    let (old_name, places) = (analysis.sources.text(declared), analysis.places_of(symbol));
    let mentioned: FxHashSet<Span> = analysis
        .index
        .mentions
        .iter()
        .map(|&(span, _)| span)
        .collect();
    let resolved = |atom: Span| {
        let next =
            places.partition_point(|place| (place.file, place.start) < (atom.file, atom.start));
        mentioned.contains(&atom) || places.get(next).is_some_and(|&place| atom.contains(place))
    };
    let errors = analysis.diagnostics.iter().filter(|found| found.is_error());
    let errors: BTreeSet<Span> = errors.filter_map(|error| error.span()).collect();
    let is_faulty = |form: Span| {
        let mut later = errors.range(
            Span {
                end: form.start,
                ..form
            }..,
        );
        later.next().is_some_and(|&error| form.contains(error))
    };
    let faulty_forms = (analysis.sources.ids())
        .flat_map(|file| analysis.sources.forms(file))
        .filter(|form| is_faulty(form.span()))
        .filter(|form| !matches!(symbol, Symbol::Var { .. }) || form.span().contains(declared));
    let names_it = |atom: &str| atom == old_name || atom.split('.').any(|part| part == old_name);
    match atoms(faulty_forms).find(|atom| names_it(atom.text()) && !resolved(atom.span())) {
        Some(atom) => {
            let place = analysis.sources.describe(atom.span());
            Err(format!(
                "an error hides what `{old_name}` means at {place}; fix it first"
            ))
        }
        None => Ok(()),
    }
}

fn atoms<'a>(forms: impl IntoIterator<Item = Sexp<'a>>) -> impl Iterator<Item = Sexp<'a>> {
    let mut pending = Vec::from_iter(forms);
    let all = std::iter::from_fn(move || {
        let sexp = pending.pop()?;
        pending.extend(sexp.items());
        Some(sexp)
    });
    all.filter(|sexp| sexp.atom().is_some())
}
