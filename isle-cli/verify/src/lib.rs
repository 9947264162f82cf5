//! Reads specs, and proves rules against them.
//!
//! ```text
//! spec forms --spec--> Specs --+
//!                              +--> Subject --explore--> claims --prove--> verdicts
//! rules --isle_sema--> clauses-+                                   `--> query: samples, solver, cache
//! ```
//!
//! Formulas live in `logic`, which knows nothing of ISLE. Start at [`Specs::read`] and [`verify`].

pub mod cache;
mod costs;
mod counterexample;
mod explore;
mod logic;
mod macros;
mod prove;
mod query;
mod run;
mod select;
pub mod solver;
mod spec;
mod subject;
mod verdict;

pub use run::{Outcome, Settings, verify};
pub use select::Selection;
pub use spec::Specs;
pub use subject::Subject;
pub use verdict::{Reason, Verdict};
