//! The operand types of `isle/machine.isle`: their registers, and conversions between them.

use crate::context::rules::{
    Amode, Base, CC, Index, RegImm, RegMem, RegMemImm, Rounding, Size, VecLen,
};
use isle_backend::{Field, PReg, Reg, Width};

/// The flags that an instruction has just set.
#[derive(Debug)]
pub struct Flags;

pub type VectorBytes = [u8; 16];

/// Memory that belongs to the frame or the calling convention, so that an access cannot trap.
#[derive(Clone, Copy, Debug)]
pub struct FrameAddress {
    pub base: PReg,
    pub offset: i32,
}

isle_backend::plain_fields!(Size, VecLen, CC, Rounding, FrameAddress);

impl Size {
    #[inline]
    pub fn bits(self) -> u32 {
        8 << self as u32
    }

    #[inline]
    pub fn is_word(self) -> bool {
        matches!(self, Self::S32 | Self::S64)
    }

    /// The size, or 32 bits if it is less.
    #[inline]
    pub fn word(self) -> Self {
        if self == Self::S64 { self } else { Self::S32 }
    }

    /// A result of this size is zero from this bit up. Writing 32 bits clears the other 32, and
    /// writing fewer keeps the rest.
    #[inline]
    pub fn cleared_from(self) -> u32 {
        if self == Self::S32 { 32 } else { 64 }
    }
}

impl VecLen {
    /// That of a virtual register.
    #[inline]
    pub fn of(reg: Reg) -> Self {
        reg.width().into()
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        16 << self as u32
    }

    /// How many bytes hold as many `narrow` lanes as this length has `wide` ones.
    #[inline]
    pub fn narrowed_bytes(self, narrow: Size, wide: Size) -> u32 {
        self.bytes() * narrow.bits() / wide.bits()
    }

    /// The least that holds so many bytes.
    #[inline]
    pub fn holding(bytes: u32) -> Self {
        Width::holding(bytes).into()
    }
}

impl From<Width> for VecLen {
    #[inline]
    fn from(width: Width) -> Self {
        match width {
            Width::Bytes8 | Width::Bytes16 => Self::Xmm,
            Width::Bytes32 => Self::Ymm,
            Width::Bytes64 => Self::Zmm,
        }
    }
}

impl From<VecLen> for Width {
    #[inline]
    fn from(length: VecLen) -> Self {
        Self::holding(length.bytes())
    }
}

impl CC {
    pub const ALL: [Self; 16] = {
        use CC::*;
        [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G]
    };

    /// Opposite conditions differ in the lowest bit of their encoding.
    #[inline]
    pub fn inverted(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

impl Field for Amode {
    #[inline(always)]
    fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
        if let Self::Sum { base, index, .. } = self {
            if let Base::Reg { reg } = base {
                visit(reg);
            }
            if let Index::Scaled { reg, .. } = index {
                visit(reg);
            }
        }
    }
}

impl Field for RegMem {
    #[inline(always)]
    fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
        match self {
            Self::Reg { reg } => visit(reg),
            Self::Mem { address } => address.each_reg(visit),
        }
    }
}

impl Field for RegMemImm {
    #[inline(always)]
    fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
        match self {
            Self::Reg { reg } => visit(reg),
            Self::Mem { address } => address.each_reg(visit),
            Self::Imm { .. } => {}
        }
    }
}

impl Field for RegImm {
    #[inline(always)]
    fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
        if let Self::Reg { reg } = self {
            visit(reg);
        }
    }
}

impl RegMem {
    /// Whether SSE can take it as an operand of 16 bytes.
    pub fn is_aligned(self) -> bool {
        matches!(
            self,
            Self::Reg { .. }
                | Self::Mem {
                    address: Amode::VectorPool { .. }
                }
        )
    }

    #[inline]
    pub fn register(self) -> Option<Reg> {
        match self {
            Self::Reg { reg } => Some(reg),
            Self::Mem { .. } => None,
        }
    }
}

impl From<Reg> for RegMem {
    fn from(reg: Reg) -> Self {
        Self::Reg { reg }
    }
}

impl From<Amode> for RegMem {
    fn from(address: Amode) -> Self {
        Self::Mem { address }
    }
}

impl From<Reg> for RegImm {
    fn from(reg: Reg) -> Self {
        Self::Reg { reg }
    }
}

impl From<Reg> for RegMemImm {
    fn from(reg: Reg) -> Self {
        Self::Reg { reg }
    }
}

impl From<RegImm> for RegMemImm {
    fn from(operand: RegImm) -> Self {
        match operand {
            RegImm::Reg { reg } => Self::Reg { reg },
            RegImm::Imm { imm } => Self::Imm { imm },
        }
    }
}
