//! Physical and virtual registers.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegClass {
    /// Integers and addresses.
    Int,
    /// Floats and vectors.
    Float,
}

impl RegClass {
    /// Both classes.
    pub const ALL: [Self; 2] = [Self::Int, Self::Float];

    #[inline]
    const fn from_bit(bit: u32) -> Self {
        if bit & 1 == 0 { Self::Int } else { Self::Float }
    }
}

/// How much of a register holds a value, and so must be copied or spilled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// The low 8 bytes.
    #[default]
    Bytes8,
    /// The low 16 bytes.
    Bytes16,
    /// A vector of 256 bits.
    Bytes32,
    /// A vector of 512 bits.
    Bytes64,
}

impl Width {
    /// In order of size.
    pub const ALL: [Self; 4] = [Self::Bytes8, Self::Bytes16, Self::Bytes32, Self::Bytes64];

    /// The width in bytes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        8 << self as u32
    }

    /// The least width that holds so many bytes.
    #[inline]
    pub const fn holding(bytes: u32) -> Self {
        match bytes {
            0..=8 => Self::Bytes8,
            9..=16 => Self::Bytes16,
            17..=32 => Self::Bytes32,
            _ => Self::Bytes64,
        }
    }
}

/// A physical register. Each class has at most 32.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PReg(pub(crate) u8);

impl PReg {
    /// Stands for no register. It is in no set.
    pub(crate) const NONE: Self = Self(u8::MAX);

    /// The register of a class with this number in the machine's encoding, which is below 32.
    #[inline]
    pub const fn new(hw_enc: usize, class: RegClass) -> Self {
        assert!(hw_enc < 32);
        Self(32 * class as u8 + hw_enc as u8)
    }

    /// The hardware's number for it.
    #[inline]
    pub const fn hw_enc(self) -> usize {
        self.0 as usize % 32
    }

    /// Which kind of register it is.
    #[inline]
    pub const fn class(self) -> RegClass {
        RegClass::from_bit(self.0 as u32 / 32)
    }

    /// Its number among both classes, which is below 64.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % 64
    }
}

impl fmt::Debug for PReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p{}{}", self.hw_enc(), ["i", "f"][self.class() as usize])
    }
}

/// A set of physical registers. It iterates over the integer ones first, by rising number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PRegSet(pub(crate) u64);

impl PRegSet {
    /// No register.
    #[inline]
    pub const fn empty() -> Self {
        Self(0)
    }

    /// The registers whose numbers are set in these masks.
    #[inline]
    pub const fn from_masks(ints: u32, floats: u32) -> Self {
        Self(ints as u64 | (floats as u64) << 32)
    }

    /// Every register of a class.
    #[inline]
    pub const fn of_class(class: RegClass) -> Self {
        Self((u32::MAX as u64) << (32 * class as u32))
    }

    /// Just this register.
    #[inline]
    pub const fn only(reg: PReg) -> Self {
        Self(if reg.0 < 64 { 1 << reg.0 } else { 0 })
    }

    /// The set with one more register.
    #[inline]
    pub const fn with(self, reg: PReg) -> Self {
        Self(self.0 | Self::only(reg).0)
    }

    /// The set without a register.
    #[inline]
    pub const fn without(self, reg: PReg) -> Self {
        Self(self.0 & !Self::only(reg).0)
    }

    /// Puts a register in the set.
    #[inline]
    pub const fn add(&mut self, reg: PReg) {
        *self = self.with(reg);
    }

    /// Takes a register out of the set.
    #[inline]
    pub const fn remove(&mut self, reg: PReg) {
        *self = self.without(reg);
    }

    /// Whether the register is in the set.
    #[inline]
    pub const fn contains(self, reg: PReg) -> bool {
        self.0 & Self::only(reg).0 != 0
    }

    /// How many registers there are.
    #[inline]
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether there are none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The register with the lowest number.
    #[inline]
    pub fn first(self) -> Option<PReg> {
        (!self.is_empty()).then(|| PReg(self.0.trailing_zeros() as u8))
    }
}

impl BitOr for PRegSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for PRegSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for PRegSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for PRegSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Clone)]
pub struct PRegSetIter(PRegSet);

impl Iterator for PRegSetIter {
    type Item = PReg;

    #[inline]
    fn next(&mut self) -> Option<PReg> {
        let first = self.0.first()?;
        self.0.0 &= self.0.0 - 1;
        Some(first)
    }
}

impl IntoIterator for PRegSet {
    type Item = PReg;
    type IntoIter = PRegSetIter;

    #[inline]
    fn into_iter(self) -> PRegSetIter {
        PRegSetIter(self)
    }
}

impl FromIterator<PReg> for PRegSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = PReg>>(regs: I) -> Self {
        regs.into_iter().fold(Self::empty(), Self::with)
    }
}

impl fmt::Debug for PRegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}

/// A virtual register, which is written once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VReg(u32);

impl VReg {
    /// The virtual register with this number.
    #[inline]
    pub const fn new(index: usize, class: RegClass, width: Width) -> Self {
        Self((index as u32) << 3 | (width as u32) << 1 | class as u32)
    }

    /// Its number, which is unique in the function.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 >> 3) as usize
    }

    /// Which kind of register it needs.
    #[inline]
    pub const fn class(self) -> RegClass {
        RegClass::from_bit(self.0)
    }

    /// How much of that register it uses.
    #[inline]
    pub const fn width(self) -> Width {
        Width::ALL[(self.0 as usize >> 1) % Width::ALL.len()]
    }
}

impl fmt::Debug for VReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}{}", self.index(), ["i", "f"][self.class() as usize])
    }
}

/// The registers that one function may use.
#[derive(Clone, Copy, Debug)]
pub struct Allocatable {
    /// Those that a call may overwrite.
    pub caller_saved: PRegSet,
    /// Those that a call keeps, and that the function must therefore save to use.
    pub callee_saved: PRegSet,
    /// Callee-saved registers of which a call keeps only the low 8 bytes. No wider value gets one.
    pub half_saved: PRegSet,
}
