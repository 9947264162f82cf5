//! Reads and checks the specification forms of a rule set, and gives their expressions a meaning.
//!
//! `islec check`, the language server and the verifier all use [`Specs::read`]. Each fault is a
//! warning, and costs only the proofs that need the faulty form.

mod check;
mod evaluate;
mod expr;
mod floats;
mod lanes;
mod library;
mod lists;
mod model;
mod operators;
mod read;
mod sources;
mod value;

pub use evaluate::{Comparison, Evaluator, Gap, GapKind, Known, Outcome, Scope};
pub use expr::Expr;
pub use model::{Model, Shape, Size};
pub use sources::Source;
pub use value::Value;

use isle_sema::{ConstId, Options, Program, Symbol, Table, TermId, TypeId};
use isle_syntax::{Code, Diagnostic, Items, Sexp, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// The widest bit vector.
pub const MAX_WIDTH: u32 = 1024;

type Read<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Debug)]
pub struct Spec {
    pub span: Span,
    pub params: Vec<String>,
    pub requires: Vec<Expr>,
    /// The clauses for which [`Expr::size_equation`] holds come first.
    pub provides: Vec<Expr>,
    /// None if the spec does not say when the term fails.
    pub matches: Option<Vec<Expr>>,
    /// States by index, each with the name of the condition under which it is modified.
    pub modifies: Vec<(usize, Option<String>)>,
    pub updates: Vec<usize>,
    /// The states that its clauses name, through macros too.
    pub states: Vec<usize>,
    /// The states that it names or modifies, other than as flags that it only raises.
    pub observed: Vec<usize>,
    /// Why it has a meaning at no width at all, if so.
    pub ill_typed: Option<Gap>,
}

impl Spec {
    pub fn clauses(&self) -> impl Iterator<Item = &Expr> {
        let matches = self.matches.iter().flatten();
        self.requires.iter().chain(matches).chain(&self.provides)
    }

    /// The names of the parameters, then `result`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(String::as_str).chain(["result"])
    }

    /// Whether it says only that the result is the one argument.
    pub fn is_identity(&self) -> bool {
        let ([param], [provide]) = (&self.params[..], &self.provides[..]) else {
            return false;
        };
        let is_equation = matches!(&provide.kind, expr::Kind::Call(operators::Operator::Equal, sides)
            if [&param[..], "result"].iter().all(|name| sides.iter().any(|side| side.is_variable(name))));
        is_equation
            && self.clauses().count() == 1
            && self.modifies.is_empty()
            && self.updates.is_empty()
    }

    pub fn is_modifier_of(&self, state: usize) -> bool {
        self.modifies.iter().any(|(own, _)| *own == state)
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// The arguments, then the result.
    pub models: Vec<Model>,
    pub tags: Vec<String>,
    /// Where an `instantiate` gives it. None if it is only what the term's declaration implies.
    pub listed: Option<Span>,
    /// Why the spec has no meaning at this signature, if so.
    pub ill_typed: Option<Gap>,
}

pub struct State {
    pub name: String,
    pub model: Model,
    /// None too if it is `true`.
    pub default: Option<Expr>,
    /// Some spec `updates` it, so it has a value before and after each call.
    pub sequential: bool,
}

#[derive(Default)]
pub struct Attributes {
    pub chain: bool,
    pub priority: bool,
    pub tags: Vec<String>,
    /// Why it may go unproved.
    pub excuse: Option<String>,
}

/// The specifications and models of a program.
#[derive(Default)]
pub struct Specs {
    pub(crate) terms: FxHashMap<TermId, Spec>,
    /// Terms whose spec or signatures could not be read. They must not pass for helpers.
    pub(crate) faulty: FxHashMap<TermId, Gap>,
    pub(crate) models: Table<TypeId, Model>,
    /// The types that have a `model` form.
    pub(crate) declared: FxHashSet<TypeId>,
    /// Enums and structs whose model is not their own shape.
    pub(crate) remodelled: FxHashSet<TypeId>,
    pub(crate) constants: FxHashMap<ConstId, Expr>,
    /// At least one for each term that has a spec.
    pub(crate) signatures: FxHashMap<TermId, Vec<Signature>>,
    pub(crate) states: Vec<State>,
    pub(crate) term_attributes: FxHashMap<TermId, Attributes>,
    pub(crate) rule_attributes: FxHashMap<String, Attributes>,
    /// What [`Specs::speaks_of_lanes`] says.
    pub(crate) has_lanes: bool,
    macros: FxHashMap<String, (Vec<String>, Expr)>,
    /// By their names without the type.
    variants: FxHashMap<String, Vec<TermId>>,
    /// The faults, in source order and at the levels that were asked for.
    pub diagnostics: Vec<Diagnostic>,
    /// Each place that names a term, type or constant, in no order.
    pub mentions: Vec<(Span, Symbol)>,
}

impl Specs {
    /// Reads and type-checks the specifications among the sources. Faults go in its diagnostics.
    pub fn read(sources: &Sources, program: &Program, options: &Options) -> Specs {
        let mut specs = read::read(sources, program);
        specs.has_lanes = specs.speaks_of_lanes();
        check::check(&mut specs, program);
        let mut diagnostics = std::mem::take(&mut specs.diagnostics);
        isle_sema::lints::apply_levels(program, options, &mut diagnostics);
        // The checker has reported those already.
        diagnostics.retain(|diagnostic| diagnostic.code != Code::UnknownLint);
        specs.diagnostics = isle_sema::in_source_order(diagnostics);
        specs
    }

    fn macro_body(&self, name: &str, args: usize, span: Span) -> Outcome<&(Vec<String>, Expr)> {
        let found = self.macros.get(name);
        found
            .filter(|(params, _)| params.len() == args)
            .ok_or_else(|| {
                let message = match found {
                    Some((params, _)) => format!(
                        "the macro `{name}` has {} parameters, not {args}",
                        params.len()
                    ),
                    None => format!("there is no macro `{name}`"),
                };
                Gap::new(GapKind::Unsupported, span, message)
            })
    }

    /// Whether a `spec` was written for the term, even one that could not be read.
    pub(crate) fn has(&self, term: TermId) -> bool {
        self.terms.contains_key(&term) || self.faulty.contains_key(&term)
    }

    /// Whether callers follow the term's rules, rather than its spec.
    pub(crate) fn is_helper(&self, program: &Program, term: TermId) -> bool {
        let attributes = self.term_attributes.get(&term);
        !program.terms[term].rules.is_empty()
            && (!self.has(term) || attributes.is_some_and(|attributes| attributes.chain))
    }
}

fn malformed(form: Sexp<'_>, expected: &str) -> Box<Diagnostic> {
    fault(form.span(), format!("expected {expected}"))
}

fn fault(span: Span, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::warning(Code::BadSpec, message).at(span))
}

fn name(form: Sexp<'_>) -> Read<String> {
    form.atom()
        .map(str::to_owned)
        .ok_or_else(|| malformed(form, "a name"))
}

/// Refuses a name that is given twice, since one would hide the other. `_` names nothing.
fn distinct<'a>(names: impl IntoIterator<Item = Sexp<'a>>) -> Read<()> {
    let mut seen = FxHashSet::default();
    let mut names = names.into_iter().filter(|name| name.text() != "_");
    match names.find(|name| !seen.insert(name.text())) {
        Some(name) => Err(fault(name.span(), format!("`{name}` is named twice"))),
        None => Ok(()),
    }
}

/// The first item of each list.
fn keys<'a>(lists: impl Iterator<Item = Sexp<'a>>) -> impl Iterator<Item = Sexp<'a>> {
    lists.filter_map(|list| list.items().next())
}

fn exactly<'a, const N: usize>(
    form: Sexp<'a>,
    items: Items<'a>,
    expected: &str,
) -> Read<[Sexp<'a>; N]> {
    items.exactly().ok_or_else(|| malformed(form, expected))
}

fn pairs<'a, T>(
    items: impl Iterator<Item = Sexp<'a>>,
    expected: &str,
    mut read: impl FnMut(Sexp<'a>, Sexp<'a>) -> Read<T>,
) -> Read<Vec<T>> {
    items
        .map(|item| exactly(item, item.items(), expected).and_then(|[key, value]| read(key, value)))
        .collect()
}
