//! The externs of the rules in `isle/simplify/`.

use super::Rewriter;
use super::reciprocal::Reciprocal;
use isle_ir::Node;
use isle_ir::prelude::*;

pub(super) mod rules {
    include!(concat!(env!("OUT_DIR"), "/simplify.rs"));
}

impl rules::Context for Rewriter<'_> {
    isle_ir::prelude_externs!();

    fn supports(&mut self, op: &Opcode, ty: Type) -> bool {
        self.support.has(*op, ty)
    }

    fn make_constant(&mut self, ty: Type, bits: u64) -> Value {
        self.make_leaf(&Node::constant(ty, bits))
    }

    fn make_unary(&mut self, op: &Opcode, ty: Type, x: Value) -> Value {
        self.make_node(&Node::new(*op, ty, &[x]))
    }

    fn make_binary(&mut self, op: &Opcode, ty: Type, x: Value, y: Value) -> Value {
        self.make_node(&Node::new(*op, ty, &[x, y]))
    }

    fn make_ternary(&mut self, op: &Opcode, ty: Type, x: Value, y: Value, z: Value) -> Value {
        self.make_node(&Node::new(*op, ty, &[x, y, z]))
    }

    fn make_vconst(&mut self, ty: Type, bits: u128) -> Value {
        let node = self.draft.function.constant(ty, bits);
        self.make_leaf(&node)
    }

    fn make_extractlane(&mut self, ty: Type, x: Value, lane: u8) -> Value {
        self.make_node(&Node::new(Opcode::Extractlane, ty, &[x]).with_lane(lane))
    }

    fn make_insertlane(&mut self, ty: Type, x: Value, y: Value, lane: u8) -> Value {
        self.make_node(&Node::new(Opcode::Insertlane, ty, &[x, y]).with_lane(lane))
    }

    fn make_icmp(&mut self, ty: Type, cc: &IntCC, x: Value, y: Value) -> Value {
        self.make_node(&Node::icmp(*cc, x, y).with_type(ty))
    }

    fn make_fcmp(&mut self, ty: Type, cc: &FloatCC, x: Value, y: Value) -> Value {
        self.make_node(&Node::fcmp(*cc, x, y).with_type(ty))
    }

    fn unsigned_reciprocal(&mut self, ty: Type, divisor: u64) -> Reciprocal {
        Reciprocal::new(ty.bits(), ty.bits(), divisor)
    }

    fn signed_reciprocal(&mut self, ty: Type, divisor: u64) -> Reciprocal {
        Reciprocal::new(ty.bits(), ty.bits() - 1, divisor)
    }
}
