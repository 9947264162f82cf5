//! The meaning of ISLE: names, types and effects, which rule fires, and a reference interpreter.
//!
//! This crate does no I/O and knows nothing of Rust.

mod ids;
mod index;
mod int_type;
mod program;
pub mod stdlib;

pub use ids::{Id, Table};
pub use index::{Expectation, Index, Symbol};
pub use int_type::IntType;
pub use program::*;
pub mod clauses;
pub mod interpret;
