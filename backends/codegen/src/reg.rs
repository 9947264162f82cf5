//! Registers, and how an instruction says what it does with them.

use isle_ir::Type;
use isle_regalloc::{OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, Width};
use std::fmt;

/// A virtual register before allocation, and a physical one after.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(u32);

const FLOAT: u32 = 1;
const PHYSICAL: u32 = 2;
/// Above those two flags comes the width, and then the number.
const WIDTH_SHIFT: u32 = 2;
const FLAG_BITS: u32 = 4;

impl Reg {
    #[inline]
    const fn new(number: u32, class: RegClass, flags: u32) -> Self {
        Self(
            number << FLAG_BITS
                | flags
                | if matches!(class, RegClass::Int) {
                    0
                } else {
                    FLOAT
                },
        )
    }

    /// A physical register. Before allocation, only for those that are never allocated.
    #[inline]
    pub const fn physical(reg: PReg) -> Self {
        Self::new(reg.hw_enc() as u32, reg.class(), PHYSICAL)
    }

    #[inline]
    pub(crate) const fn numbered(number: usize, class: RegClass, width: Width) -> Self {
        Self::new(number as u32, class, (width as u32) << WIDTH_SHIFT)
    }

    /// How much of a virtual register spills and copies keep.
    #[inline]
    pub const fn width(self) -> Width {
        Width::ALL[(self.0 >> WIDTH_SHIFT) as usize % Width::ALL.len()]
    }

    /// Whether it is a register of the machine, and not a virtual one.
    #[inline]
    pub const fn is_physical(self) -> bool {
        self.0 & PHYSICAL != 0
    }

    /// Which kind of register it is.
    #[inline]
    pub const fn class(self) -> RegClass {
        if self.0 & FLOAT == 0 {
            RegClass::Int
        } else {
            RegClass::Float
        }
    }

    /// The hardware's number for a physical register.
    #[inline]
    pub const fn hw(self) -> u8 {
        debug_assert!(self.is_physical());
        self.index() as u8
    }

    #[inline]
    pub(crate) const fn index(self) -> usize {
        (self.0 >> FLAG_BITS) as usize
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_physical() { 'p' } else { 'r' };
        write!(
            f,
            "{kind}{}{}",
            self.index(),
            if self.0 & FLOAT == 0 { 'i' } else { 'f' }
        )
    }
}

#[inline]
pub(crate) fn class_of(ty: Type) -> RegClass {
    if !ty.is_int() {
        RegClass::Float
    } else {
        RegClass::Int
    }
}

#[inline]
pub(crate) fn width_of(ty: Type) -> Width {
    Width::holding(ty.bits() / 8)
}

/// A register whose value is zero-extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZextReg(pub Reg);

/// A register whose value is sign-extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SextReg(pub Reg);

/// Is shown an instruction's inputs and then its results, in the same order before and after allocation.
/// An instruction reads early and writes late, unless it says otherwise.
pub trait OperandVisitor {
    /// Called for virtual registers only.
    fn virtual_operand(
        &mut self,
        reg: &mut Reg,
        constraint: OperandConstraint,
        kind: OperandKind,
        position: OperandPos,
    );

    /// The instruction destroys these registers, which must not include its fixed results.
    fn clobber(&mut self, _regs: PRegSet) {}

    /// Visits one operand. Physical registers are skipped.
    #[inline(always)]
    fn operand(
        &mut self,
        reg: &mut Reg,
        constraint: OperandConstraint,
        kind: OperandKind,
        position: OperandPos,
    ) {
        if !reg.is_physical() {
            self.virtual_operand(reg, constraint, kind, position);
        }
    }

    /// An input, in any register.
    #[inline(always)]
    fn read(&mut self, reg: &mut Reg) {
        self.operand(
            reg,
            OperandConstraint::Reg,
            OperandKind::Use,
            OperandPos::Early,
        );
    }

    /// Read after results may have been written, so it shares a register with none.
    #[inline(always)]
    fn read_late(&mut self, reg: &mut Reg) {
        self.operand(
            reg,
            OperandConstraint::Reg,
            OperandKind::Use,
            OperandPos::Late,
        );
    }

    /// An input that must be in `fixed`.
    #[inline(always)]
    fn read_fixed(&mut self, reg: &mut Reg, fixed: PReg) {
        self.operand(
            reg,
            OperandConstraint::FixedReg(fixed),
            OperandKind::Use,
            OperandPos::Early,
        );
    }

    /// A result, in any register.
    #[inline(always)]
    fn write(&mut self, reg: &mut Reg) {
        self.operand(
            reg,
            OperandConstraint::Reg,
            OperandKind::Def,
            OperandPos::Late,
        );
    }

    /// Written before the inputs are done with, so it shares a register with none.
    #[inline(always)]
    fn write_early(&mut self, reg: &mut Reg) {
        self.operand(
            reg,
            OperandConstraint::Reg,
            OperandKind::Def,
            OperandPos::Early,
        );
    }

    /// Written over the input at position `input` among the virtual operands.
    #[inline(always)]
    fn write_reusing(&mut self, reg: &mut Reg, input: usize) {
        self.operand(
            reg,
            OperandConstraint::Reuse(input as u8),
            OperandKind::Def,
            OperandPos::Late,
        );
    }

    /// A result that appears in `fixed`.
    #[inline(always)]
    fn write_fixed(&mut self, reg: &mut Reg, fixed: PReg) {
        self.operand(
            reg,
            OperandConstraint::FixedReg(fixed),
            OperandKind::Def,
            OperandPos::Late,
        );
    }
}

/// The index of the register that stands for `reg`, at the end of its chain of aliases.
#[inline(always)]
pub(crate) fn resolve(aliases: &mut [Reg], reg: Reg) -> usize {
    let mut index = reg.index();
    while aliases[index].index() != index {
        aliases[index] = aliases[aliases[index].index()];
        index = aliases[index].index();
    }
    index
}
