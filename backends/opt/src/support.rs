//! What the optimiser knows of the target.

use crate::Cost;
use isle_ir::{Function, Node, Opcode, Type};

/// Which operations the target has rules for, and what they cost.
pub struct Support {
    table: Box<[[bool; Type::ALL.len()]; Opcode::ALL.len()]>,
    vector_work: Box<[[u8; Type::ALL.len()]; Opcode::ALL.len()]>,
    vector_bits: u32,
    /// What an operation that the target has costs there.
    pub cost: fn(Opcode) -> Cost,
    /// Whether the target can join comparisons in its flags, and so needs only one branch for them.
    pub chains_comparisons: bool,
}

/// Whether the operation makes a scalar from a vector.
fn is_summary(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, Extractlane | VanyTrue | VallTrue | VhighBits)
}

impl Support {
    /// Asks `supports` about each operation at each type, once.
    pub fn new(supports: impl Fn(Opcode, Type) -> bool, cost: fn(Opcode) -> Cost) -> Self {
        let lengths = [Type::I8X64, Type::I8X32].into_iter();
        let longest = lengths
            .filter(|&ty| supports(Opcode::Load, ty))
            .map(Type::bits)
            .max();
        let vector_bits = longest.unwrap_or(128);
        // Rules never see what no register holds, and are asked about a summary at its operand's type.
        let has = |op, ty: Type| {
            ty != Type::I128
                && ty.bits() <= vector_bits
                && (ty.is_vector() || !is_summary(op))
                && supports(op, ty)
        };
        let row = |op: usize| std::array::from_fn(|ty| has(Opcode::ALL[op], Type::ALL[ty]));
        Self {
            table: Box::new(std::array::from_fn(row)),
            vector_work: Box::new([[2; Type::ALL.len()]; Opcode::ALL.len()]),
            vector_bits,
            cost,
            chains_comparisons: false,
        }
    }

    /// Until this is called, every operation on vectors counts as one plain instruction.
    pub fn set_vector_work(&mut self, work: impl Fn(Opcode, Type) -> u32) {
        for &ty in Type::ALL.iter().filter(|ty| ty.is_vector()) {
            for &op in Opcode::ALL {
                self.vector_work[op as usize][ty as usize] = work(op, ty).min(255) as u8;
            }
        }
    }

    /// The work of an operation that the target has at this vector type, in the unit of
    /// [`Cost::work`].
    #[inline]
    pub fn vector_work(&self, op: Opcode, ty: Type) -> u32 {
        self.vector_work[op as usize][ty as usize].into()
    }

    /// The length of the target's longest vectors: 128, 256 or 512. Longer ones are split in halves.
    #[inline]
    pub fn vector_bits(&self) -> u32 {
        self.vector_bits
    }

    /// Whether the target has rules for the operation at this type.
    #[inline]
    pub fn has(&self, op: Opcode, ty: Type) -> bool {
        self.table[op as usize][ty as usize]
    }

    #[inline]
    pub(crate) fn covers(&self, function: &Function, node: &Node) -> bool {
        self.has(node.op, node.ty)
            || is_summary(node.op) && self.has(node.op, function[node.operand(0)].ty)
    }

    /// A node for which the target has no rules.
    pub fn first_lacking<'a>(&self, function: &'a Function) -> Option<&'a Node> {
        function
            .nodes
            .iter()
            .find(|node| !self.covers(function, node))
    }
}
