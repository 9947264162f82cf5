//! Named warnings, which a file or the caller may allow or deny.
//!
//! Passes report every lint as a warning whose code names it. [`apply_levels`] then drops it,
//! keeps it or makes it an error.

mod levels;
#[cfg(feature = "interpreter")]
mod loops;
mod recursion;
mod steps;
mod unused;

use isle_syntax::{Code, Diagnostic};

pub use self::levels::apply_levels;
pub(crate) use self::levels::is_enabled;
use crate::{Checked, Options};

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
    if !diagnostics.iter().any(Diagnostic::is_error) && is_enabled(program, options, Code::RuleLoop)
    {
        loops::check(checked, &rewrites, &recursive, diagnostics);
    }
    // A rule that had an error is missing, and with it perhaps the only use of a term.
    let is_complete = program.terms.values().all(|term| !term.incomplete);
    if is_complete && is_enabled(program, options, Code::UnusedTerm) {
        unused::terms(program, diagnostics);
    }
    if is_enabled(program, options, Code::UnusedVariable) {
        unused::variables(program, diagnostics);
    }
}
