//! From definitions to the typed program.
//!
//! The checker goes on after an error. What was at fault gets [`TypeId::UNKNOWN`], which agrees
//! with everything, and a rule that touches it is left out; so one mistake gives one message.

mod costs;
mod exprs;
mod imports;
mod lending;
mod lists;
mod literals;
mod macros;
mod matches;
mod names;
mod patterns;
mod refinements;
mod rewrites;
mod rules;
mod scope;
mod terms;
mod tests_form;
mod trees;
mod types;

pub use names::closest_name;

use isle_syntax::ast::{DefinitionKind, Name};
use isle_syntax::{
    Code, Definitions, Diagnostic, Integer, Sexp, Sources, Span, parallel, read_definitions,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Index, LintSetting, Options, Program, RegionId, Symbol, TermId, TypeId};

/// The most parameters that a term, or fields that a variant, may have.
pub const MAX_PARAMS: usize = 256;
/// The most patterns in one rule, counting each step of each macro's expansion.
pub const MAX_PATTERNS_IN_RULE: usize = 4096;
/// The same, for all rules together.
pub const MAX_PATTERNS: usize = 8_000_000;
/// The most expressions in one rule.
pub const MAX_EXPRS_IN_RULE: usize = 16_384;

struct Macro<'a> {
    params: &'a [Name<'a>],
    pattern: Sexp<'a>,
    /// The positions of the parameters that the pattern never names.
    ignored: Vec<usize>,
    used: std::cell::Cell<bool>,
}

struct Checker<'a> {
    program: Program,
    diagnostics: Vec<Diagnostic>,
    index: Option<Index>,
    macros: &'a FxHashMap<TermId, Macro<'a>>,
    marks_macros: bool,
    region_names: FxHashMap<&'a str, RegionId>,
    rule_names: FxHashMap<&'a str, Span>,
    /// Names that an unreadable form may have been meant to define.
    doubtful_names: FxHashSet<&'a str>,
    /// Some form may have been meant as a rule for a term that now seems to have none.
    lost_rules: bool,
    std_span: Option<Span>,
    /// The terms that have been made for lists, by the type of the list.
    list_terms: FxHashMap<(TypeId, lists::Purpose), TermId>,
    /// The extractors that have been made for `range` patterns.
    ranges: FxHashMap<(TypeId, Integer, Integer), TermId>,
    patterns_left: usize,
    /// Each search for a similar name reads all names, so only the first few errors get one.
    suggestions_left: usize,
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn error(&mut self, code: Code, span: Span, message: String) {
        self.report(Diagnostic::error(code, message).at(span));
    }

    fn redefined(&mut self, what: String, span: Span, first: Span) {
        self.report(
            Diagnostic::error(Code::DuplicateDefinition, what)
                .at(span)
                .label(first, "the first is here"),
        );
    }

    fn mention(&mut self, span: Span, symbol: Symbol) {
        if let Some(index) = &mut self.index {
            index.mentions.push((span, symbol));
        }
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The atoms of a form that could be the name it defines, or the term it gives a rule.
fn defined_names(form: Sexp<'_>) -> impl Iterator<Item = &str> {
    form.items()
        .filter_map(|item| item.atom().or_else(|| item.items().next()?.atom()))
}

pub(crate) fn check_types(
    sources: &Sources,
    options: &Options,
) -> (Program, Vec<Diagnostic>, Index) {
    let ids: Vec<_> = sources
        .ids()
        .filter(|&id| Some(id) != options.expression)
        .collect();
    let files: Vec<Definitions<'_>> = parallel::map(&ids, |&id| read_definitions(sources, id));
    let definitions = || files.iter().flat_map(|file| &file.definitions);
    let imported = imports::import_types(sources, definitions());
    let (no_macros, macros);
    no_macros = FxHashMap::default();
    let mut checker = Checker {
        program: Program::default(),
        diagnostics: imported.errors.clone(),
        index: options.index.then(Index::default),
        macros: &no_macros,
        marks_macros: options.mark_macros,
        region_names: FxHashMap::default(),
        rule_names: FxHashMap::default(),
        doubtful_names: files
            .iter()
            .flat_map(|file| &file.unreadable)
            .flat_map(|&form| defined_names(form))
            .chain(imported.doubtful.iter().copied())
            .collect(),
        lost_rules: files.iter().any(|file| !file.errors.is_empty()),
        std_span: None,
        list_terms: FxHashMap::default(),
        ranges: FxHashMap::default(),
        patterns_left: MAX_PATTERNS,
        suggestions_left: 100,
    };

    checker.declare_types(imported.definitions.iter().chain(definitions()));
    for &name in &imported.found {
        checker.type_named(name);
    }
    macros = checker.declare_terms(definitions());
    checker.macros = &macros;
    checker.check_cheapest_terms();
    let damage: Vec<Span> = ids.iter().flat_map(|&id| sources.damage(id)).collect();
    let damaged = |span: Span| {
        damage[..damage
            .partition_point(|damaged| (damaged.file, damaged.start) <= (span.file, span.start))]
            .last()
            .is_some_and(|damaged| damaged.contains(span))
    };
    for definition in definitions() {
        match &definition.kind {
            DefinitionKind::Rule(rule) if !damaged(definition.span) => {
                checker.check_rule(rule, definition.span)
            }
            DefinitionKind::Test(test) => checker.check_test(test, definition.span),
            DefinitionKind::LintLevel { level, lints } => {
                checker
                    .program
                    .lint_settings
                    .extend(lints.iter().map(|lint| LintSetting {
                        file: lint.span.file,
                        level: *level,
                        lint: lint.text.to_owned(),
                        span: lint.span,
                    }))
            }
            _ => {}
        }
    }
    checker.check_rules_named_by_tests(definitions().filter_map(
        |definition| match &definition.kind {
            DefinitionKind::Test(test) => Some(test),
            _ => None,
        },
    ));
    if let Some(file) = options.expression {
        checker.check_lone_expression(sources, file);
    }
    checker.check_unused_macros();
    if !checker.lost_rules {
        checker.check_terms_are_defined();
    }

    let mut diagnostics: Vec<Diagnostic> = files
        .iter()
        .flat_map(|file| file.errors.iter().cloned())
        .collect();
    diagnostics.extend(
        checker
            .diagnostics
            .into_iter()
            .filter(|found| !found.span().is_some_and(damaged))
            .filter(|found| !imported.may_explain(sources, found)),
    );
    (
        checker.program,
        diagnostics,
        checker.index.unwrap_or_default(),
    )
}
