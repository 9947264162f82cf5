//! The reference interpreter: the meaning of a program, with no cleverness in choosing a rule.
//!
//! It tries the rules of a term one at a time, best first, and knows nothing of clauses or tries.
//! That makes it the check on generated code, and the engine of `islec eval` and `islec test`.
//!
//! - Patterns match left to right, then the guards. A failure goes back to the latest choice: an
//!   `or`, a commutative term or a `multi` call.
//! - On a right side, impure calls run as written. Pure ones run once, when first needed.
//! - A tail call takes the place of its caller.

mod attempt;
mod costing;
mod endless;
mod explain;
mod explain_costs;
mod fault;
mod floats;
mod frame;
mod library;
mod lists;
mod machine;
mod rewriter;
mod selection;
mod stubs;
mod testing;
mod trace;
mod value;

use std::cmp::Reverse;

use isle_syntax::Span;
use rustc_hash::FxHashMap;

use crate::{Checked, ConstId, Program, RuleId, Table, TermId};

pub(crate) use endless::{NoHost, Unfinished};
pub use fault::{Fault, FaultKind};
pub use library::apply_std;
pub use machine::Machine;
pub use testing::{Evaluation, Settings};
pub use value::{Data, DataId, Heap, Value};

/// How many rules and alternatives one run may try, unless told otherwise.
pub const DEFAULT_FUEL: u64 = 20_000_000;

/// How deep calls may nest. Tail calls do not count.
pub const MAX_CALL_DEPTH: usize = 200_000;

/// How many different variants and structs one run may build.
pub const MAX_VALUES: usize = 5_000_000;

/// How many results one call of a `multi` term may give.
pub const MAX_RESULTS: usize = 1_000_000;

/// The externs of a program. A call has one result, none if it fails, or any number if it is
/// `multi`. `None` means that the host cannot say, which ends the run.
pub trait Host {
    /// Calls an extern constructor.
    fn construct(&mut self, heap: &mut Heap, term: TermId, args: &[Value]) -> Option<Vec<Value>>;

    /// Each result holds one value for each of the term's parameters.
    fn extract(&mut self, heap: &mut Heap, term: TermId, input: Value) -> Option<Vec<Vec<Value>>>;

    /// The value of a constant. By default it is unknown, and equal only to itself.
    fn constant(&mut self, _heap: &mut Heap, constant: ConstId) -> Value {
        Value::Const(constant)
    }
}

/// A call, and where it is written.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is called.
    pub term: TermId,
    /// The arguments.
    pub args: Vec<Value>,
    /// Where the call is written.
    pub span: Span,
}

/// The test that kept a left side from matching.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Where the test is written.
    pub span: Span,
    /// How it failed.
    pub failure: Failure,
    /// How many tests had passed.
    pub progress: usize,
}

/// How a test of a left side failed.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The pattern does not match this value.
    Pattern(Value),
    /// The pattern is of another variant than this value.
    Variant(Value),
    /// A repeated variable has the first value, and meets the second.
    Unequal(Value, Value),
    /// A guard's call gave no result.
    Call(Call),
}

/// A program that has no errors, ready to run.
pub struct Interpreter<'p> {
    program: &'p Program,
    ranks: Table<RuleId, u32>,
    /// Each term's rules, in the order they are tried.
    order: Table<TermId, Vec<RuleId>>,
    /// The rules of `cheapest` terms by the numbers that break their ties, and the other way round.
    costed: Vec<RuleId>,
    cost_numbers: FxHashMap<RuleId, u32>,
}

impl<'p> Interpreter<'p> {
    /// Prepares a checked program to run.
    pub fn new(checked: &'p Checked) -> Interpreter<'p> {
        Interpreter::with_ranks(&checked.program, checked.ranks())
    }

    /// The rank of each rule among those of its term.
    pub fn ranks(&self) -> &Table<RuleId, u32> {
        &self.ranks
    }

    /// Among rules of one priority, that of lower rank is tried first.
    pub fn with_ranks(program: &'p Program, ranks: Table<RuleId, u32>) -> Interpreter<'p> {
        let order = program.terms.map(|term| {
            let mut rules = term.rules.clone();
            rules.sort_by_key(|&rule| (Reverse(program.rules[rule].priority), ranks[rule]));
            rules
        });
        let costed = crate::cheapest::rules_in_order(program, &ranks);
        Interpreter {
            cost_numbers: costed.iter().copied().zip(0..).collect(),
            costed,
            program,
            ranks,
            order,
        }
    }
}
