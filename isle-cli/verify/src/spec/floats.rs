//! The floating-point operators of specifications. A float is a bit vector of 32 or 64 bits.

use std::ops::RangeInclusive;

use isle_syntax::Span;

use super::evaluate::{Env, Hint, Outcome};
use super::{Evaluator, Expr, Gap, GapKind};
use crate::logic::{FloatOp, Format, Rounding, Sort, Term, Terms};

#[derive(Clone, Copy, Debug)]
pub enum FloatOperator {
    /// On floats of one width, giving that width.
    Rounded(FloatOp, usize),
    Arithmetic(fn(&mut Terms, &[Term]) -> Term, usize),
    /// On floats of one width, giving a boolean.
    Test(fn(&mut Terms, &[Term]) -> Term, usize),
    /// The first operand of each of the rest is the result's width.
    Constant(fn(Format) -> u128),
    AnyNan,
    ToFloat(FloatOp),
    ToInteger {
        is_signed: bool,
    },
}

fn at_most(terms: &mut Terms, a: Term, b: Term) -> Term {
    let (less, equal) = (terms.float_less(a, b), terms.float_equal(a, b));
    terms.or(less, equal)
}

fn unequal(terms: &mut Terms, operands: &[Term]) -> Term {
    let equal = terms.float_equal(operands[0], operands[1]);
    terms.not(equal)
}

fn is_negative(terms: &mut Terms, operands: &[Term]) -> Term {
    let has_sign = terms.has_sign(operands[0]);
    terms.unless_nan(operands, has_sign)
}

fn is_positive(terms: &mut Terms, operands: &[Term]) -> Term {
    let negated = terms.float_negate(operands[0]);
    is_negative(terms, &[negated])
}

impl FloatOperator {
    pub fn named(name: &str) -> Option<FloatOperator> {
        use FloatOperator::*;
        Some(match name {
            "fp.add" => Rounded(FloatOp::Add, 2),
            "fp.mul" => Rounded(FloatOp::Mul, 2),
            "fp.div" => Rounded(FloatOp::Div, 2),
            "fp.fma" => Rounded(FloatOp::Fma, 3),
            "fp.sqrt" => Rounded(FloatOp::Sqrt, 1),
            "fp.ceil" => Arithmetic(|t, x| t.round_to_whole(Rounding::Up, x[0]), 1),
            "fp.floor" => Arithmetic(|t, x| t.round_to_whole(Rounding::Down, x[0]), 1),
            "fp.trunc" => Arithmetic(|t, x| t.round_to_whole(Rounding::TowardZero, x[0]), 1),
            "fp.nearest" => Arithmetic(|t, x| t.round_to_whole(Rounding::Nearest, x[0]), 1),
            "fp.sub" => Arithmetic(|t, x| t.float_subtract(x[0], x[1]), 2),
            "fp.min" => Arithmetic(|t, x| t.float_extreme(true, x[0], x[1]), 2),
            "fp.max" => Arithmetic(|t, x| t.float_extreme(false, x[0], x[1]), 2),
            "fp.neg" => Arithmetic(|t, x| t.float_negate(x[0]), 1),
            "fp.eq" => Test(|t, x| t.float_equal(x[0], x[1]), 2),
            "fp.ne" => Test(unequal, 2),
            "fp.lt" => Test(|t, x| t.float_less(x[0], x[1]), 2),
            "fp.gt" => Test(|t, x| t.float_less(x[1], x[0]), 2),
            "fp.le" => Test(|t, x| at_most(t, x[0], x[1]), 2),
            "fp.ge" => Test(|t, x| at_most(t, x[1], x[0]), 2),
            "fp.isZero" => Test(|t, x| t.is_float_zero(x[0]), 1),
            "fp.isInfinite" => Test(|t, x| t.is_infinite(x[0]), 1),
            "fp.isNaN" => Test(|t, x| t.is_nan(x[0]), 1),
            "fp.isNegative" => Test(is_negative, 1),
            "fp.isPositive" => Test(is_positive, 1),
            "fp.+zero" => Constant(|_| 0),
            "fp.-zero" => Constant(Format::sign_bit),
            "fp.+oo" => Constant(Format::infinity),
            "fp.-oo" => Constant(|format| format.sign_bit() | format.infinity()),
            "fp.NaN" => AnyNan,
            "to_fp" => ToFloat(FloatOp::FromSigned),
            "to_fp_unsigned" => ToFloat(FloatOp::FromUnsigned),
            "to_fp_from_fp" => ToFloat(FloatOp::FromFloat),
            "fp.to_sbv" => ToInteger { is_signed: true },
            "fp.to_ubv" => ToInteger { is_signed: false },
            _ => return None,
        })
    }

    pub fn arity(self) -> RangeInclusive<usize> {
        use FloatOperator::*;
        match self {
            Rounded(_, count) | Arithmetic(_, count) | Test(_, count) => count..=count,
            Constant(_) | AnyNan => 1..=1,
            ToFloat(_) | ToInteger { .. } => 2..=2,
        }
    }
}

fn format(width: u32, span: Span) -> Outcome<Format> {
    Format::new(width).ok_or_else(|| {
        let message = format!("a float must have 32 or 64 bits, not {width}");
        Gap::new(GapKind::Unsupported, span, message)
    })
}

impl<'s> Evaluator<'_, 's> {
    pub(super) fn float_operator(
        &mut self,
        operator: FloatOperator,
        args: &'s [Expr],
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Term> {
        use FloatOperator::*;
        Ok(match operator {
            Rounded(op, _) => {
                let operands = self.floats(args, env, hint)?;
                self.terms
                    .rounded(op, &operands, self.terms.width(operands[0]))
            }
            Arithmetic(apply, _) | Test(apply, _) => {
                let hint = hint.filter(|_| matches!(operator, Arithmetic(..)));
                let operands = self.floats(args, env, hint)?;
                apply(self.terms, &operands)
            }
            Constant(bits) => {
                let width = self.width(&args[0], env)?;
                self.terms.bits(width, bits(format(width, args[0].span)?))
            }
            AnyNan => {
                let width = self.float_width(&args[0], env)?;
                let unknown = self.terms.fresh(Sort::Bits(width));
                self.unknowns.push(unknown);
                self.terms.nan_from(unknown)
            }
            ToFloat(op) => {
                let width = self.float_width(&args[0], env)?;
                let operands = match op {
                    FloatOp::FromFloat => self.floats(&args[1..], env, None)?,
                    _ => vec![self.bits(&args[1], env, None)?],
                };
                self.terms.rounded(op, &operands, width)
            }
            ToInteger { is_signed } => {
                let width = self.width(&args[0], env)?;
                let operands = self.floats(&args[1..], env, None)?;
                self.terms.float_to_int(is_signed, operands[0], width)
            }
        })
    }

    fn floats(
        &mut self,
        args: &'s [Expr],
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Vec<Term>> {
        let (operands, _) = self.same_width(args, env, hint)?;
        format(self.terms.width(operands[0]), args[0].span)?;
        Ok(operands)
    }

    fn float_width(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<u32> {
        let width = self.width(expr, env)?;
        format(width, expr.span).map(|_| width)
    }
}
