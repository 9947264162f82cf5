//! The values that a rule can write out: booleans, integers, floats and strings.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use isle_syntax::Integer;

/// A value that is written out in a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Literal {
    /// `true` or `false`.
    Bool(bool),
    /// Wrapped to its type where the width is known, so that `-1` as a `u8` is 255.
    Int(Integer),
    /// A floating-point number.
    Float(Float),
    /// A string, made by [`Literal::string`].
    Str(&'static str),
}

impl Literal {
    /// Each different text is kept until the process ends, which lets every pass copy, compare and
    /// print literals without a table to look them up in.
    pub fn string(text: &str) -> Literal {
        static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = texts
            .get(text)
            .copied()
            .unwrap_or_else(|| text.to_owned().leak());
        texts.insert(kept);
        Literal::Str(kept)
    }
}

/// As an ISLE expression.
impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Bool(value) => value.fmt(out),
            Literal::Int(value) => value.fmt(out),
            Literal::Float(value) => value.fmt(out),
            Literal::Str(text) => write!(out, "{text:?}"),
        }
    }
}

/// One of Rust's floating-point types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatType {
    /// `f32`
    F32,
    /// `f64`
    F64,
}

impl FloatType {
    /// Both types.
    pub const ALL: [FloatType; 2] = [FloatType::F32, FloatType::F64];

    /// The type with this name.
    pub fn named(name: &str) -> Option<FloatType> {
        FloatType::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// Its name in Rust and in ISLE.
    pub fn name(self) -> &'static str {
        match self {
            FloatType::F32 => "f32",
            FloatType::F64 => "f64",
        }
    }

    /// The unsigned integer type that holds its bits.
    pub fn bits_type(self) -> crate::IntType {
        let name = if self == FloatType::F32 { "u32" } else { "u64" };
        crate::IntType::named(name).expect("it is built in")
    }

    /// The nearest value of this type. Every NaN becomes the same one.
    pub fn round(self, value: f64) -> Float {
        let bits = match (self, value.is_nan()) {
            (FloatType::F32, true) => 0x7fc0_0000,
            (FloatType::F64, true) => 0x7ff8 << 48,
            (FloatType::F32, false) => (value as f32).to_bits().into(),
            (FloatType::F64, false) => value.to_bits(),
        };
        Float { ty: self, bits }
    }

    /// The value nearest to a decimal number.
    pub fn parse(self, text: &str) -> Option<Float> {
        let digits = text.replace('_', "");
        let bits = match self {
            FloatType::F32 => digits.parse::<f32>().ok()?.to_bits().into(),
            FloatType::F64 => digits.parse::<f64>().ok()?.to_bits(),
        };
        Some(Float { ty: self, bits })
    }
}

/// Floats are compared by their bits: `0.0` and `-0.0` differ, and a NaN equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Float {
    /// Its type.
    pub ty: FloatType,
    /// Its IEEE 754 encoding, zero-extended.
    pub bits: u64,
}

impl Float {
    /// The number, exactly.
    pub fn value(self) -> f64 {
        match self.ty {
            FloatType::F32 => f32::from_bits(self.bits as u32).into(),
            FloatType::F64 => f64::from_bits(self.bits),
        }
    }
}

/// The shortest text that reads back as the same bits. Infinities and NaNs have no literal.
impl fmt::Display for Float {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            _ if !self.value().is_finite() => {
                write!(out, "({}_from_bits {:#x})", self.ty.name(), self.bits)
            }
            FloatType::F32 => write!(out, "{:?}", self.value() as f32),
            FloatType::F64 => write!(out, "{:?}", self.value()),
        }
    }
}
