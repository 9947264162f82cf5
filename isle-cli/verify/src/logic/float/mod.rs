//! IEEE 754 floats of 32 and 64 bits, held as their bits.
//!
//! Only arithmetic and conversions to floats are [`FloatOp`]s, which reach the solver's theory of
//! floats. Signs, classes, comparisons and whole numbers are built from bit-vector operations.
//!
//! A `FloatOp` is a function of its operands' bits: where IEEE 754 allows any NaN, it gives one fixed
//! NaN. Specs never see that NaN. [`Terms::rounded`] puts an unknown function of the operands in its
//! place, so no proof can depend on a payload that hardware is free to choose.

mod evaluate;
pub(super) mod smt;
#[cfg(test)]
mod tests;
mod whole;

pub use whole::Rounding;

use super::{FALSE, Op, Sort, Term, Terms};

/// Each rounds to the nearest float, with ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    /// The first operand times the second, plus the third, rounded once.
    Fma,
    Sqrt,
    /// These three give a float of another width, or the same.
    FromFloat,
    FromSigned,
    FromUnsigned,
}

/// Where the fields of a float are.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    width: u32,
    fraction_bits: u32,
}

impl Format {
    pub fn new(width: u32) -> Option<Format> {
        let fraction_bits = match width {
            32 => 23,
            64 => 52,
            _ => return None,
        };
        Some(Format {
            width,
            fraction_bits,
        })
    }

    fn of(width: u32) -> Format {
        Format::new(width).expect("the caller has checked the width")
    }

    fn exponent_bits(self) -> u32 {
        self.width - 1 - self.fraction_bits
    }

    fn bias(self) -> u32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> u128 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    /// The bits that every quiet NaN has, and the NaN that a `FloatOp` gives.
    fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }
}

impl Terms {
    fn format(&self, a: Term) -> Format {
        Format::of(self.width(a))
    }

    fn sign(&mut self, a: Term) -> Term {
        self.extract(a, self.width(a) - 1, 1)
    }

    /// All but the sign. Read as an unsigned number, it orders floats by size.
    fn magnitude(&mut self, a: Term) -> Term {
        self.extract(a, 0, self.width(a) - 1)
    }

    pub fn has_sign(&mut self, a: Term) -> Term {
        let sign = self.sign(a);
        self.is(sign, 1)
    }

    pub fn float_negate(&mut self, a: Term) -> Term {
        let sign_bit = self.bits(self.width(a), self.format(a).sign_bit());
        self.binary(Op::BitXor, a, sign_bit)
    }

    pub fn is_float_zero(&mut self, a: Term) -> Term {
        let magnitude = self.magnitude(a);
        self.is(magnitude, 0)
    }

    pub fn is_infinite(&mut self, a: Term) -> Term {
        let magnitude = self.magnitude(a);
        self.is(magnitude, self.format(a).infinity())
    }

    pub fn is_nan(&mut self, a: Term) -> Term {
        let infinity = self.bits(self.width(a) - 1, self.format(a).infinity());
        let magnitude = self.magnitude(a);
        self.test(Op::Ult, infinity, magnitude)
    }

    /// Whether the condition holds, and none of the floats is a NaN.
    pub fn unless_nan(&mut self, floats: &[Term], condition: Term) -> Term {
        floats.iter().fold(condition, |all, &float| {
            let is_nan = self.is_nan(float);
            let is_number = self.not(is_nan);
            self.and(all, is_number)
        })
    }

    fn are_both_zero(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = [a, b].map(|float| self.is_float_zero(float));
        self.and(a, b)
    }

    pub fn float_equal(&mut self, a: Term, b: Term) -> Term {
        let (same_bits, zeros) = (self.equal(a, b), self.are_both_zero(a, b));
        let same = self.or(same_bits, zeros);
        self.unless_nan(&[a, b], same)
    }

    pub fn float_less(&mut self, a: Term, b: Term) -> Term {
        let [first, second] = [a, b].map(|float| self.magnitude(float));
        let [smaller, larger] =
            [(first, second), (second, first)].map(|(x, y)| self.test(Op::Ult, x, y));
        let [a_negative, b_negative] = [a, b].map(|float| self.has_sign(float));
        let zeros = self.are_both_zero(a, b);
        let apart = self.not(zeros);
        let if_negative = self.ite(b_negative, larger, apart);
        let if_positive = self.ite(b_negative, FALSE, smaller);
        let less = self.ite(a_negative, if_negative, if_positive);
        self.unless_nan(&[a, b], less)
    }

    fn joined(&mut self, operands: &[Term]) -> Term {
        let rest = operands[1..].iter();
        rest.fold(operands[0], |all, &next| self.concat(all, next))
    }

    /// A value that the standard leaves open. All that is known is that `name` decides it from the
    /// operands.
    fn left_open(&mut self, name: &str, operands: &[Term], width: u32) -> Term {
        let argument = self.joined(operands);
        self.apply(&format!(" open {name}"), argument, width)
    }

    /// The result, or some quiet NaN if it is a NaN.
    fn with_open_nan(&mut self, result: Term, name: &str, operands: &[Term]) -> Term {
        let width = self.width(result);
        let payload = self.left_open(name, operands, width);
        let quiet = self.bits(width, Format::of(width).quiet_nan());
        let (is_nan, nan) = (self.is_nan(result), self.binary(Op::BitOr, payload, quiet));
        self.ite(is_nan, nan, result)
    }

    /// The operation as a spec means it, giving a float of this width.
    pub fn rounded(&mut self, op: FloatOp, operands: &[Term], width: u32) -> Term {
        let result = self.make(Op::Float(op), Sort::Bits(width), operands);
        match op {
            FloatOp::FromSigned | FloatOp::FromUnsigned => result,
            _ => self.with_open_nan(result, &format!("{op:?}"), operands),
        }
    }

    /// `a + -b`, except that its NaN need not be that sum's.
    pub fn float_subtract(&mut self, a: Term, b: Term) -> Term {
        let negated = self.float_negate(b);
        let result = self.binary(Op::Float(FloatOp::Add), a, negated);
        self.with_open_nan(result, "Sub", &[a, b])
    }

    /// SMT-LIB's minimum or maximum. A NaN loses to a number, and either of two zeros may win.
    pub fn float_extreme(&mut self, is_minimum: bool, a: Term, b: Term) -> Term {
        let name = if is_minimum { "Min" } else { "Max" };
        let (low, high) = if is_minimum { (a, b) } else { (b, a) };
        let (beats, ties) = (self.float_less(low, high), self.float_equal(a, b));
        let choice = self.left_open(name, &[a, b], 1);
        let (is_chosen, is_alone) = (self.is(choice, 1), self.is_nan(b));
        let wins_tie = self.and(ties, is_chosen);
        let wins = self.any(&[beats, wins_tie, is_alone]);
        let result = self.ite(wins, a, b);
        self.with_open_nan(result, name, &[a, b])
    }

    /// The NaN with these bits, or the usual NaN if they are a number's.
    pub fn nan_from(&mut self, bits: Term) -> Term {
        let usual = self.bits(self.width(bits), self.format(bits).quiet_nan());
        let is_nan = self.is_nan(bits);
        self.ite(is_nan, bits, usual)
    }

    /// An unknown function for an operation that solvers find hard. It keeps the laws of order and
    /// sign, which are all that most lowering rules need.
    pub(super) fn vague_float(&mut self, op: FloatOp, args: &[Term], sort: Sort) -> Term {
        let (name, width) = (format!(" vague {op:?}"), self.width(args[0]));
        let argument = match (op, args) {
            (FloatOp::Sqrt, &[a]) => a,
            (FloatOp::Add, &[a, b]) => self.in_order(a, b),
            (FloatOp::Mul | FloatOp::Div | FloatOp::Fma, &[a, b, ..]) => {
                let [first, second] = [a, b].map(|factor| self.magnitude(factor));
                let sizes = match op {
                    FloatOp::Div => self.concat(first, second),
                    _ => self.in_order(first, second),
                };
                let [first, second] = [a, b].map(|factor| self.sign(factor));
                let sign = self.binary(Op::BitXor, first, second);
                if let [_, _, addend] = *args {
                    self.joined(&[sign, sizes, addend])
                } else {
                    let size = self.apply(&name, sizes, width - 1);
                    let signed = self.concat(sign, size);
                    let usual = self.bits(width, Format::of(width).quiet_nan());
                    let is_nan = self.is_nan(signed);
                    return self.ite(is_nan, usual, signed);
                }
            }
            _ => return self.make(Op::Float(op), sort, args),
        };
        self.apply(&name, argument, width)
    }
}
