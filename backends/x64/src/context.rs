//! The generated rules, and the few externs that are x86-64's own.

use crate::instructions::{MInst, instruction_externs};
use crate::operands::Flags;
use crate::{Feature, X64};
use isle_backend::Lower;
use isle_backend::prelude::*;
use rules::{Size::*, *};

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

    isle_backend::externs! { self;
        flags_left_by(_result: Reg) -> Flags = Flags;
        size_bits(size: &Size) -> u32 = size.bits();
        int_cc(cc: &IntCC) -> CC = after_compare(*cc);
        invert_cc(cc: &CC) -> CC = cc.inverted();
    }
}
