//! Proves rules against their specs.
//!
//! ```text
//! spec forms --spec--> specs --explore--> claims --prove--> verdicts
//!                                 `--- logic: formulas ---' `--> solver, cache
//! ```

pub mod cache;
mod counterexample;
pub mod explore;
mod logic;
pub mod prove;
pub mod select;
pub mod solver;
pub mod spec;

use isle_sema::{Program, RuleId};

/// How a message names a rule.
pub fn title(program: &Program, id: RuleId) -> String {
    let rule = &program.rules[id];
    match &rule.name {
        Some((name, _)) => format!("rule `{name}`"),
        None => format!("this rule of `{}`", program.terms[rule.term].name),
    }
}
