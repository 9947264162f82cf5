//! Types, condition codes, trap codes and memory flags.

use std::fmt;

/// Declares a fieldless enum whose variants have a spelling in the text format.
macro_rules! spelled_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(crate) use spelled_enum;

spelled_enum! {
    /// The type of a value. Addresses are `i64`.
    Type { I8 "i8" I16 "i16" I32 "i32" I64 "i64" F32 "f32" F64 "f64" }
}

impl Type {
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same width.
    #[inline]
    pub const fn as_int(self) -> Self {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            int => int,
        }
    }

    /// All of the type's bits, set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Reads the low bits of `bits` as a signed number of this width.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }
}

spelled_enum! {
    /// An integer comparison.
    IntCC {
        Eq "eq" Ne "ne" Slt "slt" Sle "sle" Sgt "sgt" Sge "sge"
        Ult "ult" Ule "ule" Ugt "ugt" Uge "uge"
    }
}

impl IntCC {
    /// The comparison that holds exactly when this one does not.
    pub fn inverted(self) -> Self {
        use IntCC::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntCC::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }
}

spelled_enum! {
    /// A floating-point comparison. `Ne`, `Uno` and the other `U` codes hold on a NaN.
    FloatCC {
        Ord "ord" Uno "uno" Eq "eq" Ne "ne" One "one" Ueq "ueq"
        Lt "lt" Le "le" Gt "gt" Ge "ge" Ult "ult" Ule "ule" Ugt "ugt" Uge "uge"
    }
}

impl FloatCC {
    /// The comparison that holds exactly when this one does not.
    pub fn inverted(self) -> Self {
        use FloatCC::*;
        [
            Uno, Ord, Ne, Eq, Ueq, One, Uge, Ugt, Ule, Ult, Ge, Gt, Le, Lt,
        ][self as usize]
    }

    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> Self {
        use FloatCC::*;
        [
            Ord, Uno, Eq, Ne, One, Ueq, Gt, Ge, Lt, Le, Ugt, Uge, Ult, Ule,
        ][self as usize]
    }
}

/// Why execution stopped: one of the named reasons, or `user1` to `user250`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub(crate) u8);

impl TrapCode {
    pub const STK_OVF: Self = Self(251);
    pub const INT_OVF: Self = Self(252);
    pub const HEAP_OOB: Self = Self(253);
    pub const INT_DIVZ: Self = Self(254);
    pub const BAD_TOINT: Self = Self(255);

    const NAMED: [(Self, &'static str); 5] = [
        (Self::STK_OVF, "stk_ovf"),
        (Self::INT_OVF, "int_ovf"),
        (Self::HEAP_OOB, "heap_oob"),
        (Self::INT_DIVZ, "int_divz"),
        (Self::BAD_TOINT, "bad_toint"),
    ];

    pub fn user(code: u8) -> Option<Self> {
        (1..Self::STK_OVF.0).contains(&code).then_some(Self(code))
    }

    pub fn from_name(name: &str) -> Option<Self> {
        match name.strip_prefix("user") {
            Some(number) => Self::user(number.parse().ok()?),
            None => Some(Self::NAMED.iter().find(|named| named.1 == name)?.0),
        }
    }
}

impl fmt::Display for TrapCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMED.iter().find(|named| named.0 == *self) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "user{}", self.0),
        }
    }
}

/// Promises about a memory access. The default promises nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemFlags(pub(crate) u8);

impl MemFlags {
    pub const NONE: Self = Self(0);
    /// The access cannot fault, so an unused load may be removed.
    pub const NOTRAP: Self = Self(1);
    pub const ALIGNED: Self = Self(2);
    /// The memory does not change while the function runs.
    pub const READONLY: Self = Self(4);

    const NAMED: [(Self, &'static str); 3] = [
        (Self::NOTRAP, "notrap"),
        (Self::ALIGNED, "aligned"),
        (Self::READONLY, "readonly"),
    ];

    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// Flags that only permit optimisations which we do not make read as no flag.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "little" | "can_move" | "heap" | "table" | "vmctx" => Some(Self::NONE),
            _ => match Self::NAMED.iter().find(|named| named.1 == name) {
                Some(named) => Some(named.0),
                None => TrapCode::from_name(name).map(|_| Self::NONE),
            },
        }
    }
}

impl std::ops::BitOr for MemFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Prints each flag after a space.
impl fmt::Display for MemFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut present = Self::NAMED.iter().filter(|named| self.contains(named.0));
        present.try_for_each(|(_, name)| write!(f, " {name}"))
    }
}
