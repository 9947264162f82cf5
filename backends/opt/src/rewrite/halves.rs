//! Does an operation on long vectors as two operations on their halves.
//!
//! This is how every target compiles every length. A vector that no register holds exists only as
//! a `vconst` or as the `vconcat` of its halves, because the pass `split_wide` has made it so for
//! parameters and loads, and this module for all else. Its users take those halves, and it dies.

use super::Rewriter;
use isle_ir::{Node, Opcode, Type, Value};

fn halved(ty: Type) -> Type {
    ty.halved().expect("a long vector has at least four lanes")
}

impl Rewriter<'_> {
    /// The half that a `vlow` or a `vhigh` asks for, if the operand was put together from it.
    pub(super) fn known_half(&mut self, node: &Node) -> Option<Value> {
        let index = [Opcode::Vlow, Opcode::Vhigh]
            .iter()
            .position(|&op| op == node.op)?;
        let whole = *self.node(node.operand(0));
        match whole.op {
            Opcode::Vconcat => Some(whole.operand(index)),
            Opcode::Vconst => {
                let bits = self.constants()[whole.constant_ref()];
                let start = index as u32 * node.ty.bits() % 128;
                let half = self.draft.function.constant(node.ty, bits >> start);
                Some(self.make_leaf(&half))
            }
            _ => None,
        }
    }

    /// The value of a pure node that takes or gives a long vector, from operations on halves.
    pub(super) fn by_halves(&mut self, node: &Node) -> Option<Value> {
        use Opcode::*;
        let (x, ty) = (node.operand(0), node.ty);
        // How many lanes the first operand has in each half.
        let count = (self.node(x).ty.lanes() / 2) as u8;
        let halves = match node.op {
            Vconcat | Vlow | Vhigh => return None,
            Extractlane => {
                let within = node.with_lane(node.lane() % count);
                return Some(self.on_half(&within, (node.lane() / count).into()));
            }
            VanyTrue | VallTrue => {
                let answers = [0, 1].map(|index| self.on_half(node, index));
                let op = if node.op == VanyTrue { Bor } else { Band };
                return Some(self.make_node(&Node::new(op, ty, &answers)));
            }
            VhighBits if u32::from(count) >= ty.bits() => return Some(self.on_half(node, 0)),
            VhighBits => {
                let [low, high] = [0, 1].map(|index| self.on_half(node, index));
                let count = self.make_leaf(&Node::constant(Type::I8, count.into()));
                let high = self.make_node(&Node::new(Ishl, ty, &[high, count]));
                return Some(self.make_node(&Node::new(Bor, ty, &[low, high])));
            }
            Insertlane => [0, 1].map(|index| {
                if index == usize::from(node.lane() / count) {
                    self.on_half(&node.with_lane(node.lane() % count), index)
                } else {
                    self.half(x, index)
                }
            }),
            ScalarToVector => {
                let zero = self.draft.function.constant(halved(ty), 0);
                [self.on_half(node, 0), self.make_leaf(&zero)]
            }
            _ => [0, 1].map(|index| self.on_half(node, index)),
        };
        Some(self.make_node(&Node::new(Vconcat, ty, &halves)))
    }

    /// The node's operation on the low (0) or high (1) half of each vector operand.
    fn on_half(&mut self, node: &Node, index: usize) -> Value {
        let mut part = node.with_type(node.ty.halved().unwrap_or(node.ty));
        for operand in part.operands_mut() {
            if self.node(*operand).ty.is_vector() {
                *operand = self.half(*operand, index);
            }
        }
        self.make_node(&part)
    }

    fn half(&mut self, vector: Value, index: usize) -> Value {
        let (op, ty) = ([Opcode::Vlow, Opcode::Vhigh][index], self.node(vector).ty);
        self.make_node(&Node::new(op, halved(ty), &[vector]))
    }
}
