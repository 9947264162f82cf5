//! The types that an instruction's operands can have.

use crate::{JumpTable, Label, Reg, SextReg, ZextReg};
use isle_ir::{AtomicOp, FuncRef, IntCC, StackSlot, TrapCode};

/// An operand of an instruction's row. A type that holds registers must show them all, so that the
/// allocator sees them.
pub trait Field: Copy {
    /// Visits each register that the field holds.
    #[inline(always)]
    fn each_reg(&mut self, _visit: impl FnMut(&mut Reg)) {}
}

impl Field for Reg {
    #[inline(always)]
    fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
        visit(self);
    }
}

impl Field for ZextReg {
    #[inline(always)]
    fn each_reg(&mut self, visit: impl FnMut(&mut Reg)) {
        self.0.each_reg(visit);
    }
}

impl Field for SextReg {
    #[inline(always)]
    fn each_reg(&mut self, visit: impl FnMut(&mut Reg)) {
        self.0.each_reg(visit);
    }
}

/// Implements [`Field`] for types that hold no register.
#[macro_export]
macro_rules! plain_fields {
    ($($ty:ty),*) => { $(impl $crate::Field for $ty {})* };
}

plain_fields!(bool, u8, u16, u32, u64, u128, i32, i64);
plain_fields!(
    Label, JumpTable, FuncRef, StackSlot, TrapCode, AtomicOp, IntCC
);
