//! The types of values. Each is a lane type and a number of lanes; a scalar has one lane.
//!
//! A vector of 256 or 512 bits is called *long*. It consists of *blocks* of 128 bits, and most
//! operations treat each block as a vector of its own.

use crate::immediates::spelled_enum;

macro_rules! types {
    ($($name:ident $text:literal: $lane:ident x $lanes:literal,)*) => {
        spelled_enum! {
            /// The type of a value. Addresses are `i64`.
            Type { $($name $text)* }
        }

        impl Type {
            /// The type of each lane. That of a scalar is the scalar itself.
            #[inline]
            pub const fn lane(self) -> Self {
                match self { $(Self::$name => Self::$lane),* }
            }

            /// How many lanes it has. A scalar has one.
            #[inline]
            pub const fn lanes(self) -> u32 {
                match self { $(Self::$name => $lanes),* }
            }

            /// The width of the whole value.
            #[inline]
            pub const fn bits(self) -> u32 {
                match self { $(Self::$name => const { Self::$lane.scalar_bits() * $lanes }),* }
            }

            /// The type with so many lanes of this scalar, if there is one.
            pub const fn vector(lane: Self, lanes: u32) -> Option<Self> {
                match (lane, lanes) {
                    $((Self::$lane, $lanes) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

types! {
    I8 "i8": I8 x 1,
    I16 "i16": I16 x 1,
    I32 "i32": I32 x 1,
    I64 "i64": I64 x 1,
    F32 "f32": F32 x 1,
    F64 "f64": F64 x 1,
    I128 "i128": I128 x 1,
    F16 "f16": F16 x 1,
    F128 "f128": F128 x 1,
    I8X2 "i8x2": I8 x 2,
    I8X4 "i8x4": I8 x 4,
    I8X8 "i8x8": I8 x 8,
    I8X16 "i8x16": I8 x 16,
    I16X2 "i16x2": I16 x 2,
    I16X4 "i16x4": I16 x 4,
    I16X8 "i16x8": I16 x 8,
    I32X2 "i32x2": I32 x 2,
    I32X4 "i32x4": I32 x 4,
    I64X2 "i64x2": I64 x 2,
    F32X2 "f32x2": F32 x 2,
    F32X4 "f32x4": F32 x 4,
    F64X2 "f64x2": F64 x 2,
    I8X32 "i8x32": I8 x 32,
    I16X16 "i16x16": I16 x 16,
    I32X8 "i32x8": I32 x 8,
    I64X4 "i64x4": I64 x 4,
    F32X8 "f32x8": F32 x 8,
    F64X4 "f64x4": F64 x 4,
    I8X64 "i8x64": I8 x 64,
    I16X32 "i16x32": I16 x 32,
    I32X16 "i32x16": I32 x 16,
    I64X8 "i64x8": I64 x 8,
    F32X16 "f32x16": F32 x 16,
    F64X8 "f64x8": F64 x 8,
}

impl Type {
    /// The scalars that fit one 64-bit register and have all their arithmetic.
    pub const BASIC: &'static [Self] = Self::ALL.split_at(Self::F64 as usize + 1).0;

    /// How many types there are.
    pub const COUNT: usize = Self::ALL.len();

    /// A position in tables, below [`Type::COUNT`].
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    const fn scalar_bits(self) -> u32 {
        match self {
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
            _ => 128,
        }
    }

    /// Its size in bytes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// Whether it is one of [`Type::BASIC`].
    #[inline]
    pub const fn is_basic(self) -> bool {
        self as u8 <= Self::F64 as u8
    }

    /// Whether it is a scalar integer. All other types live in vector registers.
    #[inline]
    pub const fn is_int(self) -> bool {
        use Type::*;
        matches!(self, I8 | I16 | I32 | I64 | I128)
    }

    /// Whether it is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F128)
    }

    /// Whether it has more than one lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// Whether it is a vector of more than 128 bits. Those come last, in order of length.
    #[inline]
    pub const fn is_long(self) -> bool {
        self as u8 >= Self::I8X32 as u8
    }

    /// How many `u128`s hold a value: 1, 2 or 4.
    #[inline]
    pub const fn blocks(self) -> usize {
        self.bits().div_ceil(128) as usize
    }

    /// The type of one block of a long vector. Any other type is its own block.
    #[inline]
    pub const fn block(self) -> Self {
        if !self.is_long() {
            return self;
        }
        Self::vector(self.lane(), 128 / self.lane().bits())
            .expect("every lane has a 128-bit vector")
    }

    /// The vector with half as many lanes, if there is one.
    pub const fn halved(self) -> Option<Self> {
        if self.lanes() > 2 {
            Self::vector(self.lane(), self.lanes() / 2)
        } else {
            None
        }
    }

    /// The vector with twice as many lanes, if there is one.
    pub const fn doubled(self) -> Option<Self> {
        Self::vector(self.lane(), self.lanes() * 2)
    }

    /// The type with as many lanes of another scalar, if there is one.
    pub const fn with_lane(self, lane: Self) -> Option<Self> {
        Self::vector(lane, self.lanes())
    }

    /// The integer scalar of this width, if there is one.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            128 => Some(Self::I128),
            _ => None,
        }
    }

    /// The type of the same shape whose lanes are integers.
    #[inline]
    pub const fn as_int(self) -> Self {
        match self {
            Self::F16 => Self::I16,
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            Self::F128 => Self::I128,
            Self::F32X2 => Self::I32X2,
            Self::F32X4 => Self::I32X4,
            Self::F64X2 => Self::I64X2,
            Self::F32X8 => Self::I32X8,
            Self::F64X4 => Self::I64X4,
            Self::F32X16 => Self::I32X16,
            Self::F64X8 => Self::I64X8,
            int => int,
        }
    }

    /// All the bits of one block of the type, set.
    #[inline]
    pub const fn wide_mask(self) -> u128 {
        u128::MAX >> 128u32.saturating_sub(self.bits())
    }

    /// The positive quiet NaN with no payload, of `f32` or else of `f64`.
    pub const fn canonical_nan(self) -> u64 {
        match self {
            Self::F32 => 0x7fc0_0000,
            _ => 0x7ff8 << 48,
        }
    }

    /// How many bits of a `u64` the type leaves unused. The three methods below see only the low
    /// 64 bits of a wider type.
    #[inline]
    const fn spare_bits(self) -> u32 {
        64u32.saturating_sub(self.bits())
    }

    /// All of the type's bits, set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> self.spare_bits()
    }

    /// The highest bit of a scalar of at most 64 bits.
    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << 63 >> self.spare_bits()
    }

    /// Reads the low bits of `bits` as a signed number of this width.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        (bits << self.spare_bits()) as i64 >> self.spare_bits()
    }
}
