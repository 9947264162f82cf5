//! Atomic updates for CPUs without LSE: loops that repeat until an exclusive store succeeds.

use super::Branch;
use crate::encode::{Assembler, IP0, IP1, ZR};
use crate::operands::{Condition, Test};
use crate::rules::*;
use isle_backend::{Label, Reg};
use isle_ir::AtomicOp;

impl Assembler<'_> {
    /// An access of the program's whose only address is a register.
    pub fn ordered_access<const N: usize>(&mut self, code: u32, element: Element, regs: [Reg; N]) {
        self.out.mark_access();
        self.inst(code | element.log2() << 30, regs);
    }

    pub fn exclusive_update(
        &mut self,
        op: AtomicOp,
        element: Element,
        old: Reg,
        address: Reg,
        operand: Reg,
    ) {
        let again = self.load_exclusive(element, old, address);
        let size = element.size();
        let arith = |asm: &mut Self, op| {
            asm.arith(
                IP0,
                op,
                size,
                old,
                ArithSource::Shifted(operand, Shift::Lsl, 0),
            )
        };
        let logic = |asm: &mut Self, op, n, m| {
            asm.logic(
                IP0,
                op,
                size,
                RegOrZero(n),
                LogicSource::Shifted(m, Shift::Lsl, 0),
            )
        };
        let keep_if = |asm: &mut Self, sign, cond| {
            asm.compare_loaded(sign, element, old, operand);
            let (kept, other) = (RegOrZero(old), RegOrZero(operand));
            asm.cond_select(IP0, SelectOp::Csel, size, Condition(cond), kept, other);
        };
        match op {
            AtomicOp::Xchg => return self.store_exclusive(element, operand, address, again),
            AtomicOp::Add => arith(self, ArithOp::Add),
            AtomicOp::Sub => arith(self, ArithOp::Sub),
            AtomicOp::And => logic(self, LogicOp::And, old, operand),
            AtomicOp::Or => logic(self, LogicOp::Orr, old, operand),
            AtomicOp::Xor => logic(self, LogicOp::Eor, old, operand),
            AtomicOp::Nand => {
                logic(self, LogicOp::And, old, operand);
                logic(self, LogicOp::Orn, ZR, IP0);
            }
            AtomicOp::Umin => keep_if(self, Sign::Unsigned, Cond::Lo),
            AtomicOp::Umax => keep_if(self, Sign::Unsigned, Cond::Hi),
            AtomicOp::Smin => keep_if(self, Sign::Signed, Cond::Lt),
            AtomicOp::Smax => keep_if(self, Sign::Signed, Cond::Gt),
        }
        self.store_exclusive(element, IP0, address, again);
    }

    pub fn exclusive_swap(
        &mut self,
        element: Element,
        old: Reg,
        address: Reg,
        expected: Reg,
        new: Reg,
    ) {
        let again = self.load_exclusive(element, old, address);
        let done = self.out.new_label();
        self.compare_loaded(Sign::Unsigned, element, old, expected);
        let differs = Test::Flags(Condition(Cond::Ne));
        self.out.branch(Branch::Conditional(differs.word()), done);
        self.store_exclusive(element, new, address, again);
        self.out.bind(done);
    }

    /// Gives the label of the loop that it starts.
    fn load_exclusive(&mut self, element: Element, t: Reg, address: Reg) -> Label {
        let again = self.out.new_label();
        self.out.bind(again);
        self.ldaxr(element, t, address);
        again
    }

    fn store_exclusive(&mut self, element: Element, t: Reg, address: Reg, again: Label) {
        self.stlxr(element, IP1, t, address);
        let failed = Test::Register {
            t: IP1,
            size: Size::S32,
            nonzero: true,
        };
        self.out.branch(Branch::Conditional(failed.word()), again);
    }

    /// `loaded` is zero-extended, and the bits above `other` are unknown. May change `IP0`.
    fn compare_loaded(&mut self, sign: Sign, element: Element, mut loaded: Reg, other: Reg) {
        let other = match (element, sign) {
            (Element::B, Sign::Unsigned) => ArithSource::Extended(other, Extend::Uxtb, 0),
            (Element::H, Sign::Unsigned) => ArithSource::Extended(other, Extend::Uxth, 0),
            (Element::B, Sign::Signed) => ArithSource::Extended(other, Extend::Sxtb, 0),
            (Element::H, Sign::Signed) => ArithSource::Extended(other, Extend::Sxth, 0),
            _ => ArithSource::Shifted(other, Shift::Lsl, 0),
        };
        if sign == Sign::Signed && element < Element::S {
            self.field_move(IP0, sign, Size::S32, loaded, 0, element.bits() - 1);
            loaded = IP0;
        }
        self.compare(ArithOp::Sub, element.size(), Exact(loaded), other);
    }
}
