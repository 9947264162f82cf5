//! What the optimiser knows of the target.

use crate::Cost;
use isle_ir::{Function, Node, Opcode, Type};

/// Which operations the target has rules for, and what they cost.
pub struct Support {
    table: Box<[[bool; Type::ALL.len()]; Opcode::ALL.len()]>,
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
    pub fn new(supports: impl Fn(Opcode, Type) -> bool, cost: fn(Opcode) -> Cost) -> Self {
        // Rules never see an `i128`, and are asked about a summary at its operand's type.
        let has = |op, ty: Type| {
            ty != Type::I128 && (ty.is_vector() || !is_summary(op)) && supports(op, ty)
        };
        let row = |op: usize| std::array::from_fn(|ty| has(Opcode::ALL[op], Type::ALL[ty]));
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
