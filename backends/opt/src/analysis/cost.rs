//! What operations cost on the target.

use crate::Support;
use isle_ir::{Function, Opcode, Value};

/// The price of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// Its share of the CPU's throughput. A plain ALU instruction is 2.
    pub work: u32,
    /// Cycles from the last input to the result.
    pub latency: u32,
    /// How many of those cycles move data to a vector register and back. They are paid once for a
    /// run of such operations.
    pub crossing: u32,
}

impl Cost {
    /// The cost of an operation that stays in one kind of register.
    pub const fn new(work: u32, latency: u32) -> Self {
        Self {
            work,
            latency,
            crossing: 0,
        }
    }

    /// Adds the cycles that move its data to a vector register and back.
    pub const fn with_crossing(self, crossing: u32) -> Self {
        Self {
            latency: self.latency + crossing,
            crossing,
            ..self
        }
    }

    /// What most CPUs take over an ordinary operation.
    pub fn typical(op: Opcode) -> Self {
        use Opcode::*;
        match op {
            Param | Iconst | Ireduce | Jump | Return => Self::new(0, 0),
            Uextend => Self::new(1, 0),
            Imul => Self::new(4, 3),
            Select | Icmp | Bmask => Self::new(4, 2),
            _ => Self::new(2, 1),
        }
    }
}

/// The share of the CPU's throughput that these nodes take together.
pub fn work(function: &Function, support: &Support, values: impl Iterator<Item = Value>) -> u32 {
    let costs = values.map(|value| (support.cost)(function[value].op));
    costs.map(|cost| cost.work).sum()
}

/// How many nodes compute something: that is, take any time.
pub fn operations(function: &Function) -> usize {
    let costs = function.nodes.iter().map(|node| Cost::typical(node.op));
    costs.filter(|cost| cost.latency > 0).count()
}
