//! Runs all checks, in order.

use isle_syntax::{Code, Diagnostic, FileId, Sources, parallel};
use rustc_hash::FxHashSet;

use crate::clauses::{Clauses, lower_term};
use crate::{Index, Level, Program, RuleId, Table, TermId, analysis, checker, lints};

/// How to check.
#[derive(Clone, Debug, Default, Hash)]
pub struct Options {
    /// Levels by lint name; later entries win.
    pub lints: Vec<(String, Level)>,
    /// Whether every warning is an error.
    pub deny_warnings: bool,
    /// Whether to fill in [`Checked::index`].
    pub index: bool,
    /// A file that holds one expression instead of definitions. It becomes a nameless test.
    pub expression: Option<FileId>,
    /// The most combinations of `or`s that get a clause each, if not the usual number. It changes
    /// the generated code, but not its meaning.
    pub unroll_limit: Option<usize>,
    /// Whether patterns show where macros were expanded; see [`Program::macro_marks`].
    pub mark_macros: bool,
}

/// The rules of one term, ready to be matched.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    /// The ways in which its rules can match.
    pub clauses: Clauses,
    /// One for each of the term's `rules`. Of the rules that match, one with the lowest rank fires.
    /// In a `cheapest` term the ranks all differ, and decide only ties.
    pub ranks: Vec<u32>,
}

/// All that [`check`] finds out about a rule set.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// The typed program, without the definitions that had errors.
    pub program: Program,
    /// Empty for terms without rules. Complete only if there is no error.
    pub matchers: Table<TermId, Matcher>,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// What each name refers to. Empty unless [`Options::index`] is set.
    pub index: Index,
}

impl Checked {
    /// The rank of each rule among those of its term; see [`Matcher::ranks`].
    pub fn ranks(&self) -> Table<RuleId, u32> {
        let mut ranks = self.program.rules.map(|_| 0);
        for (term, matcher) in self.program.terms.values().zip(self.matchers.values()) {
            for (&rule, &rank) in term.rules.iter().zip(&matcher.ranks) {
                ranks[rule] = rank;
            }
        }
        ranks
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Resolves names and types, ranks the rules of each term, and runs the lints. It goes on after an
/// error.
pub fn check(sources: &Sources, options: &Options) -> Checked {
    parallel::with_deep_stack(|| {
        let (program, mut diagnostics, index) = checker::check_types(sources, options);
        let mut terms: Vec<TermId> = program
            .terms
            .ids()
            .filter(|&term| !program.terms[term].rules.is_empty())
            .collect();
        // The largest first, so that no core is left waiting for it at the end.
        terms.sort_by_key(|&term| std::cmp::Reverse(program.terms[term].rules.len()));
        let checks_priorities = lints::is_enabled(&program, options, Code::NeedlessPriority);
        let mut matchers = program.terms.map(|_| Matcher::default());
        for (&term, (matcher, found)) in terms.iter().zip(parallel::map(&terms, |&term| {
            check_term(&program, options, term, checks_priorities)
        })) {
            matchers[term] = matcher;
            diagnostics.extend(found);
        }
        analysis::check_cheapest_gaps(&program, &mut diagnostics);
        let mut checked = Checked {
            program,
            matchers,
            diagnostics: Vec::new(),
            index,
        };
        lints::whole_program(&checked, options, &mut diagnostics);
        lints::apply_levels(&checked.program, options, &mut diagnostics);
        checked.diagnostics = in_source_order(diagnostics);
        checked
    })
}

fn check_term(
    program: &Program,
    options: &Options,
    term: TermId,
    checks_priorities: bool,
) -> (Matcher, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let clauses = lower_term(program, term, options.unroll_limit, &mut diagnostics);
    let sound = diagnostics.is_empty() && !program.terms[term].incomplete;
    let ranks = if sound {
        if checks_priorities && !program.terms[term].flags.cheapest {
            analysis::check_priorities(program, term, &clauses, &mut diagnostics);
        }
        analysis::rank_rules(program, term, &clauses, &mut diagnostics)
    } else {
        Vec::new()
    };
    (Matcher { clauses, ranks }, diagnostics)
}

/// Sorts diagnostics, and drops the repeats that come of checking a macro at each use.
pub fn in_source_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(Diagnostic::span);
    let mut seen = FxHashSet::default();
    diagnostics.retain(|found| seen.insert((found.labels.clone(), found.message.clone())));
    diagnostics
}
