//! What the trips of a loop must compute.

use super::ranges::Ranges;
use super::reductions::Reduction;
use super::widths::Widths;
use crate::analysis::induction::{Access, Induction};
use crate::analysis::turn::Turn;
use crate::bitforms::Form;
use isle_ir::{Type, Value};

pub(super) struct Plan {
    pub turn: Turn,
    pub induction: Induction,
    /// How many elements of each array a turn takes. If several, all below is about the first.
    pub copies: i64,
    pub stores: Vec<Value>,
    pub reductions: Vec<Reduction>,
    pub delays: Vec<Delay>,
    /// Loads that a trip must make, because they may fault.
    pub needed_loads: Vec<Value>,
    /// Whether later lanes stand for later elements. If the arrays are walked downwards, they do not.
    pub is_forward: bool,
    /// The values that are computed in lanes, each after its operands.
    pub order: Vec<Value>,
    /// Special code for some of them.
    pub forms: Vec<Form>,
    /// What the loop spends on one element, apart from counting.
    pub scalar_work: u32,
    /// Whether the target has `x86_psadbw`.
    pub has_byte_distances: bool,
    pub ranges: Ranges,
    pub widths: Widths,
    /// A guess at the most turns that the loop takes.
    pub likely_turns: i64,
    /// The most turns that a trip may take.
    pub longest_trip: i64,
    /// How many checks must pass at run time.
    pub checks: usize,
    /// For each node that the turn had at first, whether it is the same in all turns.
    pub uniform: Vec<bool>,
}

/// A parameter that holds what `source` was one element earlier.
pub(super) struct Delay {
    pub param: Value,
    pub source: Value,
}

/// How a value of the turn gets into lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// It is the same in all.
    Uniform,
    /// It is so much greater in each turn.
    Counter(i64),
    Load,
    Operation,
    /// It is the root of the form at this position.
    Form(usize),
    /// It is the parameter of the delay at this position.
    Delay(usize),
}

impl Plan {
    pub fn turns(&self, shape: Shape) -> i64 {
        i64::from(shape.lanes) / self.copies
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.uniform
            .get(value.index())
            .copied()
            .unwrap_or_else(|| self.turn.code[value].op.is_constant())
    }

    pub fn source(&self, value: Value) -> Source {
        match self.induction.step(value) {
            _ if self.is_uniform(value) => Source::Uniform,
            Some(step) => Source::Counter(step),
            None if value.index() < self.turn.next.len() => {
                (self.delays.iter().position(|delay| delay.param == value))
                    .map_or(Source::Operation, Source::Delay)
            }
            None if self.turn.code[value].op.effects().reads() => Source::Load,
            None => (self.forms.iter().position(|form| form.root == value))
                .map_or(Source::Operation, Source::Form),
        }
    }

    /// The values from which this one's lanes are computed.
    pub fn inputs(&self, value: Value) -> &[Value] {
        match self.source(value) {
            Source::Operation => self.turn.code[value].operands(),
            Source::Form(index) => &self.forms[index].inputs,
            Source::Delay(index) => std::slice::from_ref(&self.delays[index].source),
            _ => &[],
        }
    }

    /// The value that this one repeats some elements later, or else itself.
    pub fn undelayed(&self, value: Value) -> Value {
        match self.source(value) {
            Source::Delay(index) => self.undelayed(self.delays[index].source),
            _ => value,
        }
    }

    pub fn access(&self, inst: Value) -> &Access {
        let mut accesses = self.induction.accesses.iter();
        (accesses.find(|access| access.inst == inst)).expect("every access is listed")
    }

    /// The values that are stored or accumulated, each with how many of its bits count.
    pub fn results(&self) -> impl Iterator<Item = (Value, u32)> {
        let code = &self.turn.code;
        let stored = (self.stores.iter()).map(|&store| {
            (
                code[store].operand(0),
                code.access_type(&code[store]).bits(),
            )
        });
        let terms = self.reductions.iter().flat_map(|sum| &sum.terms);
        stored.chain(terms.map(|term| (term.value, code[term.value].ty.bits())))
    }
}

/// The size of a trip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    /// The length of the registers.
    pub bits: u32,
    /// How many elements a trip takes.
    pub lanes: u32,
}

impl Shape {
    /// A register of integers of this width.
    pub fn ints(self, width: u32) -> Type {
        let lane = Type::int(width).and_then(|lane| Type::vector(lane, self.bits / width));
        lane.expect("every register has lanes of 8 to 64 bits")
    }
}
