//! The value of a float operation on constants, by this machine's own arithmetic.

use super::{FloatOp, Format};

/// The result's bits, or `None` for a NaN. `from` is the width of the operands.
macro_rules! evaluate_as {
    ($name:ident, $float:ty) => {
        fn $name(op: FloatOp, from: u32, operands: [u128; 3]) -> Option<u128> {
            let [a, b, c] = operands.map(|bits| <$float>::from_bits(bits as _));
            let [raw, ..] = operands;
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Mul => a * b,
                FloatOp::Div => a / b,
                FloatOp::Fma => a.mul_add(b, c),
                FloatOp::Sqrt => a.sqrt(),
                FloatOp::FromFloat if from == 32 => f32::from_bits(raw as u32) as $float,
                FloatOp::FromFloat => f64::from_bits(raw as u64) as $float,
                FloatOp::FromSigned => ((raw << (128 - from)) as i128 >> (128 - from)) as $float,
                FloatOp::FromUnsigned => raw as $float,
            };
            (!result.is_nan()).then(|| result.to_bits().into())
        }
    };
}

evaluate_as!(single, f32);
evaluate_as!(double, f64);

impl FloatOp {
    /// The operands have `from` bits, and the result `to`.
    pub fn evaluate(self, from: u32, to: u32, operands: [u128; 3]) -> u128 {
        let evaluate = if to == 32 { single } else { double };
        evaluate(self, from, operands).unwrap_or(Format::of(to).quiet_nan())
    }
}
