//! The optimiser: passes over the IR, the analyses that they share, and the bit tricks.
//!
//! `passes/mod.rs` lists the passes. Each takes a valid function and leaves a valid one.

mod analysis;
mod bitforms;
mod body;
mod checksum;
mod data;
mod edit;
mod job;
mod passes;
mod pipeline;
mod prefix;
mod rewrite;
mod support;
mod swar;

pub use analysis::cost::Cost;
pub use analysis::flow::Flow;
pub use pipeline::{Optimized, Optimizer, Options, PassSet};
pub use support::Support;
