//! The meaning of ISLE: names, types and effects, which rule fires, and a reference interpreter.
//!
//! This crate does no I/O and knows nothing of Rust. Start at [`check`].

#![cfg_attr(not(feature = "interpreter"), allow(dead_code))]

mod analysis;
pub mod cheapest;
mod check;
mod checker;
pub mod clauses;
mod ids;
mod index;
mod int_type;
#[cfg(feature = "interpreter")]
pub mod interpret;
pub mod lints;
mod list;
mod literal;
mod program;
mod rewrite;
pub mod stdlib;

pub use check::{Checked, Matcher, Options, check, in_source_order};
pub use checker::{
    MAX_EXPRS_IN_RULE, MAX_PARAMS, MAX_PATTERNS, MAX_PATTERNS_IN_RULE, closest_name,
};
pub use ids::{Id, Table};
pub use index::{Expectation, Index, Symbol};
pub use int_type::IntType;
pub use isle_syntax::ast::Level;
pub use list::{Cut, List, ListFunction};
pub use literal::{Float, FloatType, Literal};
pub use program::*;
pub use rewrite::{MAX_NESTED_CHANGES, Rewrite};

#[doc(hidden)]
pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
