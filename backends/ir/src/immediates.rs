//! Condition codes, the operations of `atomic_rmw`, and trap codes.

use std::fmt;

/// Declares a fieldless enum whose variants have a spelling in the text format.
macro_rules! spelled_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $(#[doc = concat!("`", $text, "`")] $variant),* }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its spelling in the text format.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            /// The variant with this spelling.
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

    /// Whether it orders its operands as signed numbers.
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

spelled_enum! {
    /// How `atomic_rmw` combines memory with its operand.
    AtomicOp {
        Add "add" Sub "sub" And "and" Nand "nand" Or "or" Xor "xor" Xchg "xchg"
        Umin "umin" Umax "umax" Smin "smin" Smax "smax"
    }
}

/// Why execution stopped: one of the named reasons, or `user1` to `user250`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub(crate) u8);

impl TrapCode {
    /// The stack has overflowed.
    pub const STK_OVF: Self = Self(251);
    /// An integer operation has overflowed.
    pub const INT_OVF: Self = Self(252);
    /// An access was out of bounds.
    pub const HEAP_OOB: Self = Self(253);
    /// An integer was divided by zero.
    pub const INT_DIVZ: Self = Self(254);
    /// A NaN was converted to an integer.
    pub const BAD_TOINT: Self = Self(255);

    const NAMED: [(Self, &'static str); 5] = [
        (Self::STK_OVF, "stk_ovf"),
        (Self::INT_OVF, "int_ovf"),
        (Self::HEAP_OOB, "heap_oob"),
        (Self::INT_DIVZ, "int_divz"),
        (Self::BAD_TOINT, "bad_toint"),
    ];

    /// The code with this number, which is also Cranelift's. Zero is none.
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Self> {
        (byte != 0).then_some(Self(byte))
    }

    /// Its number, which is the same as in Cranelift.
    #[inline]
    pub fn byte(self) -> u8 {
        self.0
    }

    /// The code `userN`, if N is not zero or the number of a named code.
    pub fn user(code: u8) -> Option<Self> {
        (1..Self::STK_OVF.0).contains(&code).then_some(Self(code))
    }

    /// The code with this spelling in the text format.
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
