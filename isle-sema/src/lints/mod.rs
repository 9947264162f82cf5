//! Named warnings, which a file or the caller may allow or deny.
//!
//! Passes report every lint as a warning whose code is its name. [`apply_levels`] then drops it,
//! keeps it or makes it an error.

mod levels;
#[cfg(feature = "interpreter")]
mod loops;
mod recursion;
mod steps;
mod unused;

use isle_syntax::Diagnostic;

pub use self::levels::apply_levels;
pub(crate) use self::levels::is_enabled;
use crate::{Checked, Level, Options};

#[derive(Clone, Copy, Debug)]
pub struct Lint {
    pub name: &'static str,
    pub default: Level,
    pub summary: &'static str,
}

const fn lint(name: &'static str, default: Level, summary: &'static str) -> Lint {
    Lint {
        name,
        default,
        summary,
    }
}

#[rustfmt::skip]
pub const LINTS: [Lint; 18] = [
    lint("misleading-variable", Level::Warn, "a variable that reads like a test, or a test like a variable"),
    lint("hidden-rule", Level::Warn, "a rule that can never fire"),
    lint("never-cheapest", Level::Warn, "a rule of a `cheapest` term that other rules always undercut"),
    lint("gap", Level::Warn, "an input that no rule of a total term matches"),
    lint("missing-rec", Level::Warn, "a recursive term that is not declared `rec`"),
    lint("infallible-guard", Level::Warn, "a guard that cannot fail"),
    lint("duplicate-rule", Level::Warn, "a rule of a `multi` term that repeats another"),
    lint("duplicate-rule-name", Level::Warn, "two rules with one name"),
    lint("ignored-argument", Level::Warn, "a pattern that a macro never tests"),
    lint("idle-comm", Level::Warn, "a `comm` around nothing commutative"),
    lint("rule-loop", Level::Warn, "rules that rewrite or call each other for ever"),
    lint("hidden-children", Level::Warn, "a field that may hold trees which rewriting cannot see"),
    lint("analysis-budget", Level::Warn, "a search for hidden rules or gaps that gave up"),
    lint("bad-spec", Level::Warn, "a specification that is malformed or ill-typed"),
    lint("unused-spec", Level::Warn, "a specification of something that is not there"),
    lint("unused-term", Level::Allow, "a term that nothing calls or matches"),
    lint("unused-variable", Level::Allow, "a variable that is never used"),
    lint("needless-priority", Level::Allow, "a priority that changes nothing"),
];

impl Lint {
    pub fn named(name: &str) -> Option<&'static Lint> {
        LINTS.iter().find(|lint| lint.name == name)
    }
}

/// The lints that look beyond the left sides of one term.
pub(crate) fn whole_program(
    checked: &Checked,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let program = &checked.program;
    #[cfg_attr(not(feature = "interpreter"), allow(unused_variables))]
    let recursive = recursion::check(program, diagnostics);
    let rewrites = steps::rewrites(program);
    steps::check_hidden_children(program, &rewrites, diagnostics);
    #[cfg(feature = "interpreter")]
    if !diagnostics.iter().any(Diagnostic::is_error) && is_enabled(program, options, "rule-loop") {
        loops::check(checked, &rewrites, &recursive, diagnostics);
    }
    // A rule that had an error is missing, and with it perhaps the only use of a term.
    let is_complete = program.terms.values().all(|term| !term.incomplete);
    if is_complete && is_enabled(program, options, "unused-term") {
        unused::terms(program, diagnostics);
    }
    if is_enabled(program, options, "unused-variable") {
        unused::variables(program, diagnostics);
    }
}
