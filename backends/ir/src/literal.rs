//! Numbers as CLIF writes them: `-0x80`, `0x1.8p3`, `-Inf`, `+sNaN:0x1`, `[1 2 3 4]`.

use crate::Type;
use crate::eval::{lane, signed};
use std::fmt;

/// A bit pattern with its type. It prints in a form that reads back exactly. A long vector
/// has these bits in each block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal(pub Type, pub u128);

fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        Type::F64 => 52,
        _ => 112,
    }
}

fn exponent_bias(ty: Type) -> i64 {
    (1 << (ty.bits() - fraction_bits(ty) - 2)) - 1
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

fn infinity(ty: Type) -> u128 {
    sign_bit(ty) - (1 << fraction_bits(ty))
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn parse_magnitude(text: &str) -> Option<u128> {
    let (radix, digits) = text.strip_prefix("0x").map_or((10, text), |hex| (16, hex));
    // Most numbers are short, and have no underscore.
    if let (Ok(small), false) = (u64::from_str_radix(digits, radix), digits.starts_with('+')) {
        return Some(small.into());
    }
    let mut magnitude: Option<u128> = None;
    for digit in digits.bytes().filter(|&byte| byte != b'_') {
        let digit = char::from(digit).to_digit(radix)?;
        magnitude = Some(
            magnitude
                .unwrap_or(0)
                .checked_mul(radix.into())?
                .checked_add(digit.into())?,
        );
    }
    magnitude
}

/// An integer whose magnitude fits 64 bits.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let (negative, text) = split_sign(text);
    let magnitude = i128::from(u64::try_from(parse_magnitude(text)?).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// A vector as one hexadecimal number. Its lowest block comes first in the result.
pub(crate) fn parse_blocks(ty: Type, text: &str) -> Result<Vec<u128>, String> {
    let bits = ty.bits();
    let wrong = || format!("expected lanes in brackets, or at most {bits} bits in hexadecimal");
    let digits = text.strip_prefix("0x").ok_or_else(wrong)?.replace('_', "");
    let mut blocks = vec![0; ty.blocks()];
    for (digit, start) in digits.chars().rev().zip((0..).step_by(4)) {
        match digit.to_digit(16).ok_or_else(wrong)? {
            0 => {}
            _ if start >= bits => return Err(wrong()),
            digit => blocks[start as usize / 128] |= u128::from(digit) << (start % 128),
        }
    }
    (!digits.is_empty()).then_some(blocks).ok_or_else(wrong)
}

impl Literal {
    /// Reads a number of type `ty`. An integer must fit as signed or as unsigned, and a float
    /// must be exact. A vector is all its bits, in hexadecimal.
    pub fn parse(ty: Type, text: &str) -> Result<Self, String> {
        let bits = if ty.is_float() {
            let (negative, magnitude) = split_sign(text);
            let bits = parse_float(ty, magnitude).ok_or_else(|| {
                format!(
                    "expected an exact {ty} in hexadecimal, such as 0x1.8p3, or 0.0, Inf or NaN"
                )
            })?;
            if negative { bits | sign_bit(ty) } else { bits }
        } else if ty.is_vector() {
            parse_blocks(ty.block(), text)?[0]
        } else if ty == Type::I128 {
            let (negative, digits) = split_sign(text);
            let magnitude =
                parse_magnitude(digits).ok_or("expected an integer of at most 128 bits")?;
            if negative {
                magnitude.wrapping_neg()
            } else {
                magnitude
            }
        } else {
            let value = parse_integer(text).ok_or("expected an integer of at most 64 bits")?;
            // CLIF also writes negative numbers as their 64-bit pattern, and negates unsigned ones.
            let sign_extended = ty.sign_extend(value as u64) == value as i64;
            if value.unsigned_abs() > ty.mask().into() && !sign_extended {
                return Err(format!("{text} does not fit {ty}"));
            }
            value as u128 & ty.wide_mask()
        };
        Ok(Self(ty, bits))
    }
}

fn parse_float(ty: Type, text: &str) -> Option<u128> {
    let quiet = 1 << (fraction_bits(ty) - 1);
    let payload = |hex: &str| {
        u128::from_str_radix(hex, 16)
            .ok()
            .filter(|&payload| payload < quiet)
    };
    if let Some(hex) = text.strip_prefix("NaN:0x") {
        return Some(infinity(ty) | quiet | payload(hex)?);
    }
    if let Some(hex) = text.strip_prefix("sNaN:0x") {
        return Some(infinity(ty) | payload(hex).filter(|&payload| payload != 0)?);
    }
    match text {
        "0.0" => Some(0),
        "Inf" => Some(infinity(ty)),
        "NaN" => Some(infinity(ty) | quiet),
        _ => parse_hex_float(ty, text.strip_prefix("0x")?),
    }
}

fn parse_hex_float(ty: Type, text: &str) -> Option<u128> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut significand: u128 = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        significand = significand.checked_mul(16)? | u128::from(digit.to_digit(16)?);
    }
    // The value is `significand * 2^scale`.
    let scale = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    if significand == 0 {
        return (whole.len() + fraction.len() > 0).then_some(0);
    }
    let bias = exponent_bias(ty);
    let exponent = (scale + i64::from(significand.ilog2())).max(1 - bias);
    let zeros = significand.trailing_zeros();
    let shift = scale + i64::from(zeros) - (exponent - i64::from(fraction_bits(ty)));
    // A normal number's leading one carries into the exponent field.
    (shift >= 0 && exponent <= bias).then(|| {
        (((exponent + bias - 1) as u128) << fraction_bits(ty)) + (significand >> zeros << shift)
    })
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(ty, bits) = *self;
        if ty.is_vector() {
            for index in 0..ty.lanes() {
                let lane = Self(ty.lane(), lane(ty, bits, index).into());
                write!(f, "{}{lane}", if index == 0 { '[' } else { ' ' })?;
            }
            return f.write_str("]");
        }
        if ty.is_int() {
            return match signed(ty, bits) {
                small @ -9999..=9999 => write!(f, "{small}"),
                _ => write!(f, "{bits:#x}"),
            };
        }
        let negative = bits & sign_bit(ty) != 0;
        let magnitude = bits & !sign_bit(ty);
        let width = fraction_bits(ty);
        let (field, fraction) = (magnitude >> width, magnitude % (1 << width));
        let quiet = 1 << (width - 1);
        if magnitude >= infinity(ty) {
            f.write_str(if negative { "-" } else { "+" })?;
            return match fraction {
                0 => f.write_str("Inf"),
                _ if fraction == quiet => f.write_str("NaN"),
                _ if fraction > quiet => write!(f, "NaN:{:#x}", fraction - quiet),
                _ => write!(f, "sNaN:{fraction:#x}"),
            };
        }
        f.write_str(if negative { "-" } else { "" })?;
        if magnitude == 0 {
            return f.write_str("0.0");
        }
        let digits = width.div_ceil(4) as usize;
        let fraction = fraction << (4 * digits as u32 - width);
        let exponent = field.max(1) as i64 - exponent_bias(ty);
        write!(f, "0x{}.{fraction:0digits$x}p{exponent}", field.min(1))
    }
}
