//! Integer literals.

use std::num::IntErrorKind;

/// A sign and 128 bits, which holds every `i128` and every `u128`. Zero is never negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Integer {
    /// Whether it is less than zero.
    pub negative: bool,
    /// Its absolute value.
    pub magnitude: u128,
}

impl Integer {
    /// Reads `-`, then `0x`, `0o` or `0b`, then digits and `_`. The error says what is wrong.
    pub fn parse(text: &str) -> Result<Integer, &'static str> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (radix, digits) = match unsigned.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
            [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
            [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
            _ => (10, unsigned),
        };
        match u128::from_str_radix(&digits.replace('_', ""), radix) {
            Ok(magnitude) if !digits.contains('+') => Ok(Integer {
                negative: magnitude != 0 && unsigned.len() < text.len(),
                magnitude,
            }),
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => {
                Err("does not fit in 128 bits")
            }
            _ => Err("is not a valid integer"),
        }
    }

    /// The low 128 bits, in two's complement.
    pub fn bits(self) -> u128 {
        if self.negative {
            self.magnitude.wrapping_neg()
        } else {
            self.magnitude
        }
    }
}

impl From<u128> for Integer {
    fn from(magnitude: u128) -> Integer {
        Integer {
            negative: false,
            magnitude,
        }
    }
}

impl From<i128> for Integer {
    fn from(value: i128) -> Integer {
        Integer {
            negative: value < 0,
            magnitude: value.unsigned_abs(),
        }
    }
}

impl Ord for Integer {
    fn cmp(&self, other: &Integer) -> std::cmp::Ordering {
        let by_size = self.magnitude.cmp(&other.magnitude);
        other.negative.cmp(&self.negative).then(if self.negative {
            by_size.reverse()
        } else {
            by_size
        })
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Integer) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Display for Integer {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{}{}",
            if self.negative { "-" } else { "" },
            self.magnitude
        )
    }
}
