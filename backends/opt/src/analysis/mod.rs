//! Facts about a function that several passes, or lowering, need. None of these changes it.

pub mod cost;
pub mod flow;
pub mod induction;
pub mod memory;
pub mod params;
pub mod turn;
pub mod uses;

use isle_ir::{Block, Function, Value};

/// The block's body without its terminator.
pub fn instructions(function: &Function, block: Block) -> impl Iterator<Item = Value> + use<> {
    let body = function[block].body;
    (body.start..body.end - 1).map(Value)
}
