//! The bits that a turn's matrices have columns for.

use super::reads::Reads;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use isle_ir::{Function, Opcode, Value};
use std::ops::Range;

/// The most bytes that a turn may take if its polynomial is a variable. Each bit needs an entry.
const MAX_BYTES_WITH_VARIABLE: i64 = 8;

/// The columns are, in order: the state, the data, each entry that a turn loads from an unknown
/// table, and the variable.
pub struct Inputs {
    /// The turn's parameters that are not counters, each with its first column.
    pub state: Vec<(Value, usize)>,
    pub state_bits: usize,
    /// The bits of the state that are taken to be zero.
    pub zeros: u64,
    /// A value of the function that is taken for the polynomial. Each step that may or may not xor
    /// it in is then a lookup, by one bit, in a table of zero and that value.
    pub variable: Option<Value>,
    /// Where each entry's columns start, and then where the variable's do.
    starts: Vec<usize>,
    pub count: usize,
}

impl Inputs {
    pub fn of(turn: &Turn, induction: &Induction, reads: &Reads) -> Option<Self> {
        let (mut state, mut state_bits) = (Vec::new(), 0);
        for param in turn.values().take(turn.next.len()) {
            if induction.step(param).is_none() {
                turn.code[param].ty.is_int().then_some(())?;
                state.push((param, state_bits));
                state_bits += turn.code[param].ty.bits() as usize;
            }
        }
        let count = state_bits + 8 * reads.bytes as usize;
        let mut inputs = Self {
            state,
            state_bits,
            zeros: 0,
            variable: None,
            starts: vec![count],
            count,
        };
        for lookup in reads.lookups.iter().filter(|_| reads.heap.is_some()) {
            inputs.add_entry(turn.code.access_type(&turn.code[lookup.load]).bits());
        }
        (1..=64).contains(&state_bits).then_some(inputs)
    }

    fn add_entry(&mut self, bits: u32) {
        self.count += bits as usize;
        self.starts.push(self.count);
    }

    pub fn entry(&self, position: usize) -> Option<Range<usize>> {
        Some(self.starts[position]..*self.starts.get(position + 1)?)
    }

    pub fn variable_columns(&self) -> Range<usize> {
        self.starts[self.starts.len() - 1]..self.count
    }

    /// Looks for a variable from outside the loop that could be its polynomial. Gives whether it has
    /// found one.
    pub fn assume_variable(&mut self, function: &Function, turn: &Turn, reads: &Reads) -> bool {
        use Opcode::*;
        if !reads.lookups.is_empty() || reads.bytes > MAX_BYTES_WITH_VARIABLE {
            return false;
        }
        let users = function.nodes[turn.extent.range()].iter();
        let users = users.filter(|node| matches!(node.op, Band | Bxor | Imul | Select));
        self.variable = users
            .flat_map(|node| node.operands())
            .copied()
            .find(|&value| {
                value.0 < turn.extent.start
                    && function[value].ty.is_int()
                    && !function[value].op.is_constant()
            });
        let Some(bits) = self.variable.map(|value| function[value].ty.bits()) else {
            return false;
        };
        (0..8 * reads.bytes).for_each(|_| self.add_entry(bits));
        self.count += bits as usize;
        true
    }

    /// Takes the state to have no other bits than these, which are all that any turn can leave.
    /// Gives whether that rules any out.
    pub fn assume_only(&mut self, possible: u64) -> bool {
        self.zeros = !possible & u64::MAX >> (64 - self.state_bits);
        self.zeros != 0
    }
}
