//! Rounds floats to whole numbers. Solvers find these circuits far easier than their own.

use super::{FALSE, Op, Term, Terms};
use crate::logic::{TRUE, ones};

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    Up,
    Down,
    TowardZero,
    /// With ties to even.
    Nearest,
}

impl Terms {
    /// A float of the same width and sign, with no fraction.
    pub fn round_to_whole(&mut self, rounding: Rounding, a: Term) -> Term {
        let (format, magnitude) = (self.format(a), self.magnitude(a));
        let (width, is_negative) = (self.width(magnitude), self.has_sign(a));
        let one = u128::from(format.bias()) << format.fraction_bits;
        let [zero, unit, half, one, all_fraction] = [
            0,
            1,
            one - (1 << format.fraction_bits),
            one,
            ones(format.fraction_bits),
        ]
        .map(|value| self.bits(width, value));

        // From 1 up, `fraction` marks the bits below the units. A carry out of them gives the next
        // whole number, even if it reaches the exponent.
        let field = self.extract(a, format.fraction_bits, format.exponent_bits());
        let bias = self.bits(format.exponent_bits(), format.bias().into());
        let exponent = self.binary(Op::Sub, field, bias);
        let exponent = self.zero_extend(exponent, width);
        let fraction = self.binary(Op::Lshr, all_fraction, exponent);
        let away = match rounding {
            Rounding::Up => self.not(is_negative),
            Rounding::Down => is_negative,
            Rounding::TowardZero => FALSE,
            Rounding::Nearest => TRUE,
        };
        let (mut addend, mut threshold) = (self.ite(away, fraction, zero), zero);
        if let Rounding::Nearest = rounding {
            let units = self.binary(Op::Add, fraction, unit);
            let parity = self.binary(Op::BitAnd, magnitude, units);
            let (is_even, below_half) = (self.is(parity, 0), self.binary(Op::Lshr, fraction, unit));
            let exactly_half = self.binary(Op::BitXor, fraction, below_half);
            (addend, threshold) = (self.ite(is_even, below_half, exactly_half), half);
        }
        let (sum, whole_bits) = (
            self.binary(Op::Add, magnitude, addend),
            self.bit_not(fraction),
        );
        let from_one_up = self.binary(Op::BitAnd, sum, whole_bits);

        let is_past = self.test(Op::Ult, threshold, magnitude);
        let reaches_one = self.and(away, is_past);
        let below_one = self.ite(reaches_one, one, zero);
        let is_small = self.test(Op::Ult, magnitude, one);
        let (sign, size) = (self.sign(a), self.ite(is_small, below_one, from_one_up));
        let result = self.concat(sign, size);
        self.with_open_nan(result, &format!("{rounding:?}"), &[a])
    }

    /// Rounds toward zero. The result is left open if it does not fit.
    pub fn float_to_int(&mut self, is_signed: bool, a: Term, width: u32) -> Term {
        let (size, is_small) = self.whole_magnitude(a, width);
        let (is_negative, negated) = (self.has_sign(a), self.negate(size));
        let whole = self.ite(is_negative, negated, size);
        // Unless it is zero, the integer must show the float's sign.
        let shows_sign = if is_signed {
            let has_sign = self.has_sign(whole);
            self.equal(has_sign, is_negative)
        } else {
            self.not(is_negative)
        };
        let is_zero = self.is(size, 0);
        let keeps_sign = self.or(is_zero, shows_sign);
        let fits = self.and(is_small, keeps_sign);
        let name = if is_signed { "ToSigned" } else { "ToUnsigned" };
        let open = self.left_open(name, &[a], width);
        self.ite(fits, whole, open)
    }

    /// The low bits of the whole part of a float's magnitude, and whether they are all of it.
    fn whole_magnitude(&mut self, a: Term, width: u32) -> (Term, Term) {
        let format = self.format(a);
        // Some bits spare, so that the exponent of the widest integer fits too.
        let field = self.extract(a, format.fraction_bits, format.exponent_bits());
        let exponent = self.zero_extend(field, 16);
        let too_large = (format.bias() + width).min(2 * format.bias() + 1);
        let too_large = self.bits(16, too_large.into());

        // The significand starts at the top, and moves down until its units are at the bottom. A
        // subnormal has no leading one, but all its bits are shifted out anyway.
        let wide = width.max(format.width);
        let (one, fraction) = (self.bits(1, 1), self.extract(a, 0, format.fraction_bits));
        let zeros = self.bits(wide - 1 - format.fraction_bits, 0);
        let at_top = self.joined(&[one, fraction, zeros]);
        let top_exponent = self.bits(16, (format.bias() + wide - 1).into());
        let count = self.binary(Op::Sub, top_exponent, exponent);
        let count = self.zero_extend(count, wide);
        let whole = self.binary(Op::Lshr, at_top, count);
        (
            self.extract(whole, 0, width),
            self.test(Op::Ult, exponent, too_large),
        )
    }
}
