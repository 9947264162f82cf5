//! What the optimiser knows of the target.

use crate::Cost;
use isle_ir::{Opcode, Type};

/// Which operations the target has rules for, and what they cost.
pub struct Support {
    table: Box<[[bool; Type::ALL.len()]; Opcode::ALL.len()]>,
    pub cost: fn(Opcode) -> Cost,
    /// Whether the target can join comparisons in its flags, and so needs only one branch for them.
    pub chains_comparisons: bool,
}

impl Support {
    pub fn new(supports: impl Fn(Opcode, Type) -> bool, cost: fn(Opcode) -> Cost) -> Self {
        let row = |op: usize| std::array::from_fn(|ty| supports(Opcode::ALL[op], Type::ALL[ty]));
        Self {
            table: Box::new(std::array::from_fn(row)),
            cost,
            chains_comparisons: false,
        }
    }

    #[inline]
    pub fn has(&self, op: Opcode, ty: Type) -> bool {
        self.table[op as usize][ty as usize]
    }
}
