//! The operands' bits in an instruction word, and the registers that they hold.

use crate::imm::{FloatImm, VectorImm};
use crate::rules::{
    Amode, ArithSource, Cond, Element, Exact, Extend, LogicSource, RegOrZero, Shift, Sign, Size,
};
use isle_backend::{Field, Reg, plain_fields};
use isle_ir::Type;

/// The flags that an instruction has just set. Only the rules need to know.
#[derive(Clone, Copy, Debug)]
pub struct Flags;

#[derive(Clone, Copy, Debug)]
pub struct Condition(pub Cond);

/// When a conditional branch is taken.
#[derive(Clone, Copy, Debug)]
pub enum Test {
    Flags(Condition),
    Register { t: Reg, size: Size, nonzero: bool },
    Bit { t: Reg, bit: u8, nonzero: bool },
}

impl Size {
    pub fn bits(self) -> u32 {
        32 << self as u32
    }

    /// The size of an integer instruction.
    pub fn sf(self) -> u32 {
        (self as u32) << 31
    }

    /// Bit-field instructions state their size twice.
    pub fn sf_and_n(self) -> u32 {
        self.sf() | (self as u32) << 22
    }

    /// The size of a float, or of the floats in a vector.
    pub fn ftype(self) -> u32 {
        (self as u32) << 22
    }
}

impl Sign {
    /// Sets this bit if unsigned.
    pub fn unsigned_at(self, bit: u32) -> u32 {
        u32::from(self == Sign::Unsigned) << bit
    }
}

/// The bit that makes a vector instruction work on all 128 bits, or on the upper half.
pub fn q(set: bool) -> u32 {
    u32::from(set) << 30
}

impl Element {
    /// That of a lane of a vector type.
    #[inline]
    pub fn of_lane(ty: Type) -> Option<Self> {
        ty.is_vector().then(|| match ty.lane().bits() {
            8 => Self::B,
            16 => Self::H,
            32 => Self::S,
            _ => Self::D,
        })
    }

    pub fn log2(self) -> u32 {
        self as u32
    }

    pub fn bits(self) -> u32 {
        8 << self.log2()
    }

    /// Of the integer register that holds it.
    pub fn size(self) -> Size {
        if self < Element::D {
            Size::S32
        } else {
            Size::S64
        }
    }

    /// The `size` field of a vector instruction.
    pub fn field(self) -> u32 {
        self.log2() << 22
    }

    pub fn has_lane(self, index: u32) -> bool {
        self != Element::Q && index < 16 >> self.log2()
    }

    /// The `imm5` field, which names one lane.
    pub fn index(self, index: u32) -> u32 {
        (2 * index + 1) << self.log2() << 16
    }

    /// The fields that name one lane in `ld1` and `st1`.
    pub fn in_memory(self, index: u32) -> u32 {
        let byte = index << self.log2();
        q(byte >= 8) | self.log2().min(2) << 14 | ((byte & 7) | u32::from(self == Element::D)) << 10
    }

    /// The fields `immh` and `immb`, which give both the lane and the amount.
    pub fn left_shift(self, amount: u32) -> u32 {
        (self.bits() + amount) << 16
    }

    pub fn right_shift(self, amount: u32) -> u32 {
        (2 * self.bits() - amount) << 16
    }

    /// The offset in units of this size, if the longer form of a load or store can hold it.
    pub fn scaled_offset(self, offset: i64) -> Option<u32> {
        let units = offset >> self.log2();
        ((0..4096).contains(&units) && units << self.log2() == offset).then_some(units as u32)
    }

    pub fn reaches(self, offset: i64) -> bool {
        self.scaled_offset(offset).is_some() || (-256..256).contains(&offset)
    }
}

impl Condition {
    pub fn opposite(self) -> Self {
        use Cond::*;
        Self([Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self.0 as usize])
    }

    pub fn field(self) -> u32 {
        (self.0 as u32) << 12
    }
}

impl Test {
    pub fn negated(mut self) -> Self {
        match &mut self {
            Test::Flags(condition) => *condition = condition.opposite(),
            Test::Register { nonzero, .. } | Test::Bit { nonzero, .. } => *nonzero ^= true,
        }
        self
    }

    /// The `b.cond`, `cbz` or `tbz`, whole but for its distance.
    pub fn word(self) -> u32 {
        let on = |t: Reg, nonzero: bool| u32::from(nonzero) << 24 | u32::from(t.hw());
        match self {
            Test::Flags(condition) => 0x5400_0000 | condition.0 as u32,
            Test::Register { t, size, nonzero } => 0x3400_0000 | size.sf() | on(t, nonzero),
            Test::Bit { t, bit, nonzero } => {
                0x3600_0000 | u32::from(bit >> 5) << 31 | u32::from(bit & 31) << 19 | on(t, nonzero)
            }
        }
    }
}

/// Where the register fields of an instruction start. Loads, stores and branches keep
/// their `Rt` in `RD`.
pub const RD: u32 = 0;
pub const RN: u32 = 5;
pub const RA: u32 = 10;
pub const RM: u32 = 16;

fn shifted(m: Reg, shift: Shift, amount: u32) -> u32 {
    (shift as u32) << 22 | u32::from(m.hw()) << RM | amount << 10
}

impl ArithSource {
    pub fn fits(self, size: Size) -> bool {
        match self {
            Self::Imm(_) => true,
            Self::Shifted(_, shift, amount) => shift != Shift::Ror && amount < size.bits(),
            Self::Extended(_, _, amount) => amount <= 4,
        }
    }

    /// The word of an `add` with this operand. For a negative immediate that is a `sub`.
    #[inline]
    pub fn code(self) -> u32 {
        match self {
            Self::Imm(imm) => 0x1100_0000 | imm.fields(),
            Self::Shifted(m, shift, amount) => 0x0b00_0000 | shifted(m, shift, amount),
            Self::Extended(m, extend, amount) => {
                0x0b20_0000 | (extend as u32) << 13 | shifted(m, Shift::Lsl, amount)
            }
        }
    }
}

impl LogicSource {
    pub fn is_register(self) -> bool {
        matches!(self, Self::Shifted(..))
    }

    pub fn fits(self, size: Size) -> bool {
        match self {
            Self::Mask(mask) => size == Size::S64 || !mask.n,
            Self::Shifted(_, _, amount) => amount < size.bits(),
        }
    }

    /// It is zero from this bit up.
    pub fn width(self) -> u32 {
        match self {
            Self::Mask(mask) => mask.width.into(),
            Self::Shifted(..) => 64,
        }
    }

    /// The word of an `and` with this operand.
    #[inline]
    pub fn code(self) -> u32 {
        match self {
            Self::Mask(mask) => 0x1200_0000 | mask.fields(),
            Self::Shifted(m, shift, amount) => 0x0a00_0000 | shifted(m, shift, amount),
        }
    }
}

impl Amode {
    pub fn fits(self, element: Element) -> bool {
        match self {
            Self::Offset(_, offset) => element.reaches(offset),
            Self::Indexed(_, _, extend, _) => {
                matches!(extend, Extend::Uxtw | Extend::Uxtx | Extend::Sxtw)
            }
            Self::Slot(..) => true,
        }
    }
}

plain_fields!(
    Size, Sign, Element, Shift, Flags, Condition, FloatImm, VectorImm
);

/// Implements `Field` for a type, given the pattern of each variant that holds registers.
macro_rules! holds_registers {
    ($($ty:ident: $($pattern:pat => [$($reg:ident),*]),*;)*) => {$(
        impl Field for $ty {
            #[inline(always)]
            fn each_reg(&mut self, mut visit: impl FnMut(&mut Reg)) {
                match self {
                    $($pattern => { $(visit($reg);)* })*
                }
            }
        }
    )*};
}

holds_registers! {
    Exact: Self(reg) => [reg];
    RegOrZero: Self(reg) => [reg];
    ArithSource: Self::Imm(_) => [], Self::Shifted(m, ..) | Self::Extended(m, ..) => [m];
    LogicSource: Self::Mask(_) => [], Self::Shifted(m, ..) => [m];
    Amode: Self::Slot(..) => [], Self::Offset(base, _) => [base],
        Self::Indexed(base, index, ..) => [base, index];
    Test: Self::Flags(_) => [], Self::Register { t, .. } | Self::Bit { t, .. } => [t];
}
