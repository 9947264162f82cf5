//! The fixed part of an instruction: its prefixes, its opcode and the digit that extends it.

use crate::context::rules::Size;

/// The mandatory prefixes, numbered as VEX and EVEX number them.
pub const PREFIXES: [u8; 4] = [0, 0x66, 0xf3, 0xf2];

/// Which fields name byte registers. Numbers 4 to 7 then need a REX prefix, or they would mean `ah`
/// to `bh`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteRegisters {
    None,
    Rm,
    Both,
}

/// When a vector instruction takes an EVEX prefix in the place of a VEX prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evex {
    At512,
    /// It has lanes of 64 bits, for which only the EVEX form sets the `W` bit.
    WideAt512,
    Always,
}

#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Opcode {
    /// A position in [`PREFIXES`].
    pub prefix: u8,
    /// 0 for no escape bytes, and 1, 2 and 3 for `0F`, `0F 38` and `0F 3A`.
    pub map: u8,
    pub byte: u8,
    /// What stands in the `reg` field, if no register does.
    pub digit: u8,
    /// The `W` bit of REX, VEX or EVEX.
    pub is_wide: bool,
    pub has_16_bits: bool,
    pub byte_registers: ByteRegisters,
    pub evex: Evex,
}

impl Opcode {
    /// Reads Intel's notation, such as `66 0F 38 00`, `F7 /3` or `66 0F 38 40 W EVEX`. Our own
    /// `Q` stands for [`Evex::WideAt512`].
    pub const fn new(text: &str) -> Self {
        let mut code = Self {
            prefix: 0,
            map: 0,
            byte: 0,
            digit: 0,
            is_wide: false,
            has_16_bits: false,
            byte_registers: ByteRegisters::None,
            evex: Evex::At512,
        };
        let (mut rest, mut bytes, mut count) = (text.as_bytes(), [0; 4], 0);
        loop {
            rest = match rest {
                [] => break,
                [b' ', rest @ ..] => rest,
                [b'E', b'V', b'E', b'X', rest @ ..] => {
                    code.evex = Evex::Always;
                    rest
                }
                [b'Q', rest @ ..] => {
                    code.evex = Evex::WideAt512;
                    rest
                }
                [b'W', rest @ ..] => {
                    code.is_wide = true;
                    rest
                }
                [b'/', digit @ b'0'..=b'7', rest @ ..] => {
                    code.digit = *digit - b'0';
                    rest
                }
                [high, low, rest @ ..] => {
                    bytes[count] = hex_digit(*high) << 4 | hex_digit(*low);
                    count += 1;
                    rest
                }
                [_] => panic!("a byte of an opcode has two digits"),
            };
        }
        let (prefix, escaped): (u8, &[u8]) = match bytes.split_at(count).0 {
            [0x66, rest @ ..] => (1, rest),
            [0xf3, rest @ ..] => (2, rest),
            [0xf2, rest @ ..] => (3, rest),
            all => (0, all),
        };
        code.prefix = prefix;
        (code.map, code.byte) = match *escaped {
            [byte] => (0, byte),
            [0x0f, byte] => (1, byte),
            [0x0f, 0x38, byte] => (2, byte),
            [0x0f, 0x3a, byte] => (3, byte),
            _ => panic!("an opcode is a prefix, an escape and one byte"),
        };
        code
    }

    /// The form for operands of this size. That for bytes has the lowest bit of its opcode clear.
    #[inline]
    pub fn sized(self, size: Size) -> Self {
        Self {
            byte: self.byte & !u8::from(size == Size::S8),
            is_wide: size == Size::S64,
            has_16_bits: size == Size::S16,
            byte_registers: if size == Size::S8 {
                ByteRegisters::Rm
            } else {
                ByteRegisters::None
            },
            ..self
        }
    }

    /// As `sized`, where the `reg` field holds an operand of that size too.
    #[inline]
    pub fn both_sized(self, size: Size) -> Self {
        Self {
            byte_registers: if size == Size::S8 {
                ByteRegisters::Both
            } else {
                ByteRegisters::None
            },
            ..self.sized(size)
        }
    }

    /// For an instruction on bytes that has no wider form.
    #[inline]
    pub fn on_bytes(self) -> Self {
        Self {
            byte_registers: ByteRegisters::Rm,
            ..self
        }
    }

    /// The form for one single or one double.
    #[inline]
    pub fn scalar(self, size: Size) -> Self {
        Self {
            prefix: if size == Size::S64 { 3 } else { 2 },
            ..self
        }
    }

    /// The form for several singles or doubles, whose prefixes `ucomis` has too.
    #[inline]
    pub fn packed(self, size: Size) -> Self {
        Self {
            prefix: (size == Size::S64).into(),
            evex: if size == Size::S64 {
                Evex::WideAt512
            } else {
                Evex::At512
            },
            ..self
        }
    }

    /// A neighbouring opcode, such as that for a condition or a register.
    #[inline]
    pub fn plus(self, distance: u8) -> Self {
        self.with_byte(self.byte + distance)
    }

    #[inline]
    pub fn with_byte(self, byte: u8) -> Self {
        Self { byte, ..self }
    }
}

const fn hex_digit(digit: u8) -> u8 {
    match digit {
        b'0'..=b'9' => digit - b'0',
        b'A'..=b'F' => digit - b'A' + 10,
        _ => panic!("an opcode is written in upper-case hexadecimal"),
    }
}
