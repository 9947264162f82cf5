//! The generated rules, and the few externs that are x86-64's own.

use crate::{Feature, X64};
use isle_backend::Lower;
use isle_backend::prelude::*;
use rules::{CC, Size};

pub mod rules {
    include!(concat!(env!("OUT_DIR"), "/lower.rs"));
}

impl Size {
    #[inline]
    pub fn bits(self) -> u32 {
        8 << self as u32
    }
}

impl CC {
    /// Opposite conditions differ in the lowest bit of their encoding.
    #[inline]
    pub fn inverted(self) -> Self {
        use CC::*;
        [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G][self as usize ^ 1]
    }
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

    isle_backend::externs! { self;
        has(feature: &Feature) -> bool = self.target.features.has(*feature);
        size_bits(size: &Size) -> u32 = size.bits();
        int_cc(cc: &IntCC) -> CC = after_compare(*cc);
        invert_cc(cc: &CC) -> CC = cc.inverted();
    }
}
