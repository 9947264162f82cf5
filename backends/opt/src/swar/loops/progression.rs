//! Parameters that each turn changes by one operation with a constant, such as `n += 2` or `x >>= 1`.

use super::{Drafts, PureLoop};
use crate::swar::bits::{Bits, is_word, transfer};
use crate::swar::window::constant;
use isle_ir::{Node, Opcode, Type, Value};

#[derive(Clone, Copy)]
pub struct Progression {
    pub initial: Value,
    pub ty: Type,
    op: Opcode,
    amount: u64,
}

impl PureLoop<'_> {
    pub(super) fn progression(&self, param: Value) -> Option<Progression> {
        use Opcode::*;
        let step = &self.function[self.next(param)?];
        let ty = step.ty;
        (is_word(ty) && step.operands().first() == Some(&param)).then_some(())?;
        let amount = || constant(self.function, step.operand(1));
        let (op, amount) = match step.op {
            Iadd if step.operand(1) == param => (Ishl, 1),
            Bnot => (Bxor, ty.mask()),
            Iadd | Bxor => (step.op, amount()?),
            Ishl | Ushr | Sshr => (step.op, amount()? % u64::from(ty.bits())),
            _ => return None,
        };
        Some(Progression {
            initial: self.initial(param),
            ty,
            op,
            amount,
        })
    }
}

impl Progression {
    /// What is known of the value after so many turns, given what is known of the initial one.
    pub fn bits_after(self, initial: Bits, turns: u32) -> Bits {
        let (ty, total) = (self.ty, self.amount.wrapping_mul(turns.into()));
        let operand = match self.op {
            Opcode::Iadd => total & ty.mask(),
            Opcode::Bxor => self.amount * u64::from(turns % 2),
            _ if total < ty.bits().into() => total,
            Opcode::Sshr => (ty.bits() - 1).into(),
            _ => return Bits::constant(0),
        };
        let operands = [initial, Bits::constant(operand), Bits::constant(0)];
        transfer(&Node::new(self.op, ty, &[]), ty, operands)
    }

    /// Makes the value after `turns` turns, which has the same type and is at most `limit`.
    pub fn after(self, turns: Value, limit: u32, drafts: &mut Drafts) -> Option<Value> {
        let ty = self.ty;
        let times = match self.op {
            Opcode::Iadd => turns,
            Opcode::Bxor => drafts.with_constant(Opcode::Band, ty, turns, 1),
            // One shift takes its count modulo the width, and several do not.
            _ if self.amount * u64::from(limit) < ty.bits().into() => turns,
            _ => return None,
        };
        let total = drafts.with_constant(Opcode::Imul, ty, times, self.amount);
        Some(drafts.make(Node::new(self.op, ty, &[self.initial, total])))
    }
}
