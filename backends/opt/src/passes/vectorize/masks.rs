//! A masked trip takes the last turns of a loop, which are too few to fill its vectors.
//!
//! Its accesses touch only the *active* lanes, which stand for those turns. The other lanes compute on
//! zeros in the place of what they would load, and are never stored.

use super::lanes::Lanes;
use super::plan::{Plan, Shape, Source};
use super::reductions::identity;
use crate::Support;
use crate::analysis::induction::address_operand;
use crate::prefix::Scalars;
use crate::rewrite::fold;
use isle_ir::{Function, Node, Opcode, Type, Value};

/// Whether a trip of this shape can be masked.
pub(super) fn can_mask(plan: &Plan, shape: Shape, support: &Support) -> bool {
    let mut addresses = plan
        .induction
        .accesses
        .iter()
        .flat_map(|access| &access.address);
    support.has(Opcode::MaskedLoad, shape.ints(8))
        && shape.lanes <= u64::BITS
        && plan.turns(shape) > 1
        && plan.delays.is_empty()
        && addresses.all(|address| address.step >= 0)
        && (plan.reductions.is_empty() || zeros_add_nothing(plan))
}

/// Whether a turn that loads only zeros leaves every total as it was.
fn zeros_add_nothing(plan: &Plan) -> bool {
    let mut code = Function::default();
    code.nodes.clone_from(&plan.turn.code.nodes);
    for value in plan.turn.values() {
        let node = code[value];
        let known = match plan.source(value) {
            Source::Load => Some(Node::constant(node.ty, 0)),
            _ if node.op.effects().is_pure() && node.op.arity() > 0 => fold(&code, &node),
            _ => None,
        };
        code.nodes[value.index()] = known.unwrap_or(node);
    }
    plan.reductions.iter().all(|reduction| {
        let mut terms = reduction.terms.iter().map(|term| code[term.value]);
        terms.all(|term| term.as_constant() == identity(reduction.op, term.ty))
    })
}

/// An `i64` with a bit for each element of so many turns.
pub(super) fn active_lanes(code: &mut Scalars<'_>, plan: &Plan, turns: Value) -> Value {
    let count = code.with_constant(Opcode::Imul, turns, plan.copies);
    let one = code.constant(Type::I64, 1);
    let next = code.binary(Opcode::Ishl, one, count);
    code.add(next, -1)
}

impl Lanes<'_, '_> {
    /// Makes the load or store of one part, under the trip's mask if it has one.
    pub fn push_access(&mut self, access: Node, part: u32) -> Value {
        let (code, ty) = (&mut *self.code, access.ty);
        let Some(active) = self.active else {
            return code.push(access);
        };
        let address = code.add(address_operand(&access), access.offset().into());
        let mut mask = code.with_constant(Opcode::Ushr, active, (part * ty.lanes()).into());
        if access.op == Opcode::Store {
            let store = Node::new(Opcode::MaskedStore, ty, &[access.operand(0), address, mask]);
            return code.push(store.with_flags(access.flags()));
        }
        // Lanes that are about to be widened may not fill a register.
        let mut whole = ty;
        if ty.bits() < 128 {
            whole = Type::vector(ty.lane(), 128 / ty.lane().bits()).expect("a block has any lanes");
            mask = code.with_constant(Opcode::Band, mask, (1 << ty.lanes()) - 1);
        }
        let load = Node::new(Opcode::MaskedLoad, whole, &[address, mask]);
        let mut lanes = code.push(load.with_flags(access.flags()));
        while code.type_of(lanes) != ty {
            lanes = code.half(lanes, false);
        }
        lanes
    }
}
