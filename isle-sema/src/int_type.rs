//! The built-in integer types.

use isle_syntax::Integer;

/// One of Rust's integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    /// Its name in Rust and in ISLE.
    pub name: &'static str,
    /// Whether it has negative values.
    pub signed: bool,
    /// `usize` and `isize` count as 64 bits wide.
    pub bits: u32,
}

const fn int(name: &'static str, signed: bool, bits: u32) -> IntType {
    IntType { name, signed, bits }
}

impl IntType {
    /// Every integer type.
    pub const ALL: [IntType; 12] = [
        int("u8", false, 8),
        int("u16", false, 16),
        int("u32", false, 32),
        int("u64", false, 64),
        int("u128", false, 128),
        int("usize", false, 64),
        int("i8", true, 8),
        int("i16", true, 16),
        int("i32", true, 32),
        int("i64", true, 64),
        int("i128", true, 128),
        int("isize", true, 64),
    ];

    /// The type with this name.
    pub fn named(name: &str) -> Option<IntType> {
        IntType::ALL.into_iter().find(|ty| ty.name == name)
    }

    /// A one in each of its bits.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The value of this type that has the given low bits.
    pub fn wrap(self, bits: u128) -> Integer {
        let unused = 128 - self.bits;
        if self.signed {
            Integer::from((bits << unused) as i128 >> unused)
        } else {
            Integer::from(bits & self.mask())
        }
    }

    /// Its minimum.
    pub fn least(self) -> Integer {
        self.wrap(if self.signed { 1 << (self.bits - 1) } else { 0 })
    }

    /// Its maximum.
    pub fn greatest(self) -> Integer {
        self.wrap(self.mask() >> u32::from(self.signed))
    }

    /// Whether a literal fits the width, as signed or as unsigned.
    pub fn admits(self, literal: Integer) -> bool {
        literal.magnitude
            <= if literal.negative {
                1 << (self.bits - 1)
            } else {
                self.mask()
            }
    }
}
