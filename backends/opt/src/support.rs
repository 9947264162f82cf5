//! What the optimiser knows of the target.

use crate::Cost;
use isle_ir::{Opcode, Type};

/// Which operations the target has rules for, and what they cost.
pub struct Support {
    /// A set of types for each opcode.
    types: [u64; Opcode::ALL.len()],
    pub cost: fn(Opcode) -> Cost,
}

impl Support {
    pub fn new(supports: impl Fn(Opcode, Type) -> bool, cost: fn(Opcode) -> Cost) -> Self {
        let types = std::array::from_fn(|index| {
            let types = Type::ALL
                .iter()
                .filter(|&&ty| supports(Opcode::ALL[index], ty));
            types.map(|&ty| 1 << ty as u8).sum()
        });
        Self { types, cost }
    }

    #[inline]
    pub fn has(&self, op: Opcode, ty: Type) -> bool {
        self.types[op as usize] >> ty as u8 & 1 != 0
    }
}
