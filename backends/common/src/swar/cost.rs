//! The units of the cost model.

use isle_ir::Opcode;

/// The price of an operation, or of an expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Its share of the CPU's throughput. A plain ALU instruction is 2.
    pub work: u32,
    /// Cycles from the last input to the result.
    pub latency: u32,
}

impl Cost {
    pub const fn new(work: u32, latency: u32) -> Self {
        Self { work, latency }
    }

    /// What most CPUs take over an ordinary operation.
    pub fn typical(op: Opcode) -> Self {
        use Opcode::*;
        match op {
            Iconst | Ireduce => Self::new(0, 0),
            Uextend => Self::new(1, 0),
            Imul => Self::new(4, 3),
            Select | Icmp | Bmask => Self::new(4, 2),
            _ => Self::new(2, 1),
        }
    }
}
