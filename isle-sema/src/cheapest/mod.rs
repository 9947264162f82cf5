//! `cheapest` terms, which choose among their rules by cost.
//!
//! A call of such a term on the right side of such a term's rule is an *operand* of the rule. The
//! cost of a rule on an input is its own cost plus the least cost of each operand. The checker finds
//! the operands, [`costs`] finds the least costs, and [`lower`] turns the terms into ordinary ones
//! for the code generator. The interpreter runs the rules as they are written.

pub mod costs;
mod lower;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::vec::Vec;

use isle_syntax::Span;

pub use lower::{Helper, Lowered, lower};

use crate::{Expr, Program, RuleId, Table, TermId};

/// The text of [`costs`], for generated code.
pub const COSTS_SOURCE: &str = include_str!("costs.rs");

/// What a rule of a `cheapest` term costs. Its expressions are pure, and use only the variables of
/// the left side.
#[derive(Clone, Debug)]
pub struct Costing {
    /// The rule's own cost, a `u32`.
    pub own: Expr,
    /// In the order in which the right side calls them.
    pub operands: Vec<Operand>,
    /// The rule's words, without layout or comments. The last tie-break compares them.
    pub spelling: String,
}

/// A call of a `cheapest` term on a right side, whose cost is part of the rule's.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The term that is called.
    pub term: TermId,
    /// Its arguments.
    pub args: Vec<Expr>,
    /// It is `(map term list)`: the one argument is a list, and each item is an operand.
    pub is_list: bool,
    /// The right side has no effect before it but those of other operands.
    pub is_leading: bool,
    /// Where the call is written.
    pub span: Span,
}

/// The rules of all `cheapest` terms. Of two rules of one term, the earlier wins a tie. The order
/// does not depend on that of the definitions.
pub fn rules_in_order(program: &Program, ranks: &Table<RuleId, u32>) -> Vec<RuleId> {
    let rules = program
        .rules
        .iter()
        .filter(|(_, rule)| rule.costing.is_some());
    let mut rules: Vec<RuleId> = rules.map(|(id, _)| id).collect();
    rules.sort_by_key(|&id| (&program.terms[program.rules[id].term].name, ranks[id]));
    rules
}
