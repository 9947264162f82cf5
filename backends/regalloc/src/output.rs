//! What allocation decides.

use crate::{PReg, PRegSet, Width};

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In this register.
    Register(PReg),
    /// An offset into the spill area, and a multiple of the value's width.
    Slot(u32),
    /// Nowhere, since it can be made again: a position in `Shape::constants`.
    Constant(u32),
}

impl Place {
    /// The register that it is, if it is one.
    #[inline]
    pub(crate) fn registers(self) -> PRegSet {
        match self {
            Self::Register(register) => PRegSet(1 << register.index()),
            _ => PRegSet::empty(),
        }
    }

    #[inline]
    pub(crate) fn is_register(self) -> bool {
        matches!(self, Self::Register(_))
    }
}

/// A copy, spill, reload or remade constant. At least one of its ends is a register.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// The step that it comes before.
    pub step: u32,
    /// Where the value is.
    pub from: Place,
    /// Where it goes.
    pub to: Place,
    /// How much of it must be moved.
    pub width: Width,
}

/// The result of register allocation.
#[derive(Debug, Default)]
pub struct Allocation {
    /// The register of each of `Shape::operands`.
    pub registers: Vec<PReg>,
    /// In program order.
    pub moves: Vec<Move>,
    /// The bytes of the spill area.
    pub spill_size: u32,
    /// Holds every callee-saved register that an instruction or a move may change.
    pub written: PRegSet,
}
