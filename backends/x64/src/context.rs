//! The generated rules, and the few externs that are x86-64's own.

use crate::instructions::{MInst, instruction_externs};
use crate::operands::{Flags, VectorBytes};
use crate::{Feature, X64, masks};
use isle_backend::Lower;
use isle_backend::prelude::*;
use rules::{Size::*, VecLen::*, *};

pub mod rules {
    include!(concat!(env!("OUT_DIR"), "/lower.rs"));
}

/// The condition that holds after `cmp x, y` if `x cc y`.
fn after_compare(cc: IntCC) -> CC {
    match cc {
        IntCC::Eq => CC::E,
        IntCC::Ne => CC::Ne,
        IntCC::Slt => CC::L,
        IntCC::Sle => CC::Le,
        IntCC::Sgt => CC::G,
        IntCC::Sge => CC::Ge,
        IntCC::Ult => CC::B,
        IntCC::Ule => CC::Be,
        IntCC::Ugt => CC::A,
        IntCC::Uge => CC::Ae,
    }
}

impl rules::Context for Lower<'_, X64> {
    isle_backend::lowering_externs!();
    instruction_externs!();

    fn selection(&mut self) -> &mut Selection {
        self.selection.get_or_insert_default()
    }

    isle_backend::externs! { self;
        has_avx() -> bool = self.target.has(Feature::Avx);
        length_in(reg: Reg) -> VecLen = VecLen::of(reg);
        low_part(length: &VecLen, reg: Reg) -> Reg = Lower::low_part(self, reg, (*length).into());
        is_hoisted(constant: Value) -> bool = Lower::is_hoisted(self, constant);
        vector_bytes(bits: u128) -> VectorBytes = bits.to_le_bytes();
        interleaving(mask: u128) -> Option<Packed> = masks::interleaving(mask);
        doubling(mask: u128) -> Option<Packed> = masks::doubling(mask);
        mixture(mask: u128) -> Option<(PackedImm, u8)> = masks::mixture(mask);
        permutation(mask: u128) -> Option<(Permute, u8)> = masks::permutation(mask);
        companion(op: &Opcode, x: Value, y: Value) -> Option<Value> = self.companion_of_root(*op, [x, y]);
        unread_result(node: Value) -> Option<Reg> = (!self.is_wanted(node)).then(|| self.new_int_reg());
        flags_left_by(_result: Reg) -> Flags = Flags;
        size_bits(size: &Size) -> u32 = size.bits();
        int_cc(cc: &IntCC) -> CC = after_compare(*cc);
        invert_cc(cc: &CC) -> CC = cc.inverted();
    }
}
