//! What the terms of `(use std)` compute.
//!
//! This is arithmetic on a sign and a magnitude, for any width. Generated code calls Rust's own
//! methods instead, so each side checks the other.

use isle_syntax::Integer;

use crate::stdlib::{StdFunction, StdOp, StdType};
use crate::{IntType, Literal};

/// A constructor's result for its arguments, or an extractor's one output for its input.
pub fn apply_std(function: StdFunction, args: &[Literal]) -> Option<Literal> {
    if function.has_floats() {
        return Some(super::floats::apply(function, args));
    }
    let operand = |index: usize| match args.get(index) {
        Some(Literal::Int(value)) => *value,
        Some(Literal::Bool(value)) => Integer::from(u128::from(*value)),
        _ => Integer::default(),
    };
    let (a, b) = (operand(0), operand(1));
    let ty = match function.ty {
        StdType::Int(int) => int,
        _ => IntType {
            name: "bool",
            signed: false,
            bits: 1,
        },
    };
    let result = compute(function.op, ty, a, b)?;
    let signature = function.signature();
    Some(match signature.result {
        StdType::Bool => Literal::Bool(result.magnitude != 0),
        _ => Literal::Int(result),
    })
}

fn compute(op: StdOp, ty: IntType, a: Integer, b: Integer) -> Option<Integer> {
    use StdOp::*;
    let (x, y) = (a.bits() & ty.mask(), b.bits() & ty.mask());
    let unused = 128 - ty.bits;
    let shift = (b.magnitude % u128::from(ty.bits)) as u32;
    let shift_fits = b.magnitude < u128::from(ty.bits);
    let rotate_left = |by: u32| ty.wrap(x << by | x >> ((ty.bits - by) % ty.bits));
    let count = |count: u32| Integer::from(u128::from(count));
    let truth = |truth: bool| Integer::from(u128::from(truth));
    let power_of_two = !a.negative && a.magnitude.is_power_of_two();
    let signs_differ = a.negative != b.negative;
    Some(match op {
        And => ty.wrap(x & y),
        Or => ty.wrap(x | y),
        Xor => ty.wrap(x ^ y),
        Not => ty.wrap(!x),
        Eq => truth(a == b),
        Ne => truth(a != b),
        Lt => truth(a < b),
        Le => truth(a <= b),
        Gt => truth(a > b),
        Ge => truth(a >= b),
        Min => a.min(b),
        Max => a.max(b),
        WrappingAdd => ty.wrap(x.wrapping_add(y)),
        WrappingSub => ty.wrap(x.wrapping_sub(y)),
        WrappingMul => ty.wrap(x.wrapping_mul(y)),
        WrappingNeg => ty.wrap(x.wrapping_neg()),
        CheckedShl | CheckedShr if !shift_fits => return None,
        WrappingShl | CheckedShl => ty.wrap(x << shift),
        WrappingShr | CheckedShr if a.negative => ty.wrap(!(!a.bits() >> shift)),
        WrappingShr | CheckedShr => ty.wrap(x >> shift),
        RotateLeft => rotate_left(shift),
        RotateRight => rotate_left((ty.bits - shift) % ty.bits),
        SwapBytes => ty.wrap(x.swap_bytes() >> unused),
        ReverseBits => ty.wrap(x.reverse_bits() >> unused),
        IsPowerOfTwo => truth(power_of_two),
        CountOnes => count(x.count_ones()),
        LeadingZeros => count(x.leading_zeros() - unused),
        TrailingZeros => count(x.trailing_zeros().min(ty.bits)),
        CheckedAdd => exact(ty, sum(a, b)?)?,
        CheckedSub => exact(ty, sum(a, negated(b))?)?,
        CheckedNeg => exact(ty, negated(a))?,
        CheckedMul => exact(
            ty,
            signed(signs_differ, a.magnitude.checked_mul(b.magnitude)?),
        )?,
        CheckedDiv => exact(
            ty,
            signed(signs_differ, a.magnitude.checked_div(b.magnitude)?),
        )?,
        // As in Rust, it fails whenever the division does: `MIN % -1` too.
        CheckedRem => {
            compute(CheckedDiv, ty, a, b)?;
            signed(a.negative, a.magnitude % b.magnitude)
        }
        CheckedIlog2 => count(a.magnitude.checked_ilog2().filter(|_| !a.negative)?),
        Range(low, high) => (low <= a && a <= high).then_some(a)?,
        Nonzero => (x != 0).then_some(a)?,
        PowerOfTwo => power_of_two.then(|| count(x.trailing_zeros()))?,
        As(to) => to.wrap(a.bits()),
        TryInto(to) | Fits(to) => exact(to, a)?,
        Add | Sub | Mul | Div | Neg | Abs | IsNan | IsFinite | ToBits | FromBits | AsFloat(_) => {
            unreachable!("these are operations on floats")
        }
    })
}

/// The number, if the type has it.
fn exact(ty: IntType, value: Integer) -> Option<Integer> {
    (ty.wrap(value.bits()) == value).then_some(value)
}

fn signed(negative: bool, magnitude: u128) -> Integer {
    Integer {
        negative: negative && magnitude != 0,
        magnitude,
    }
}

fn negated(value: Integer) -> Integer {
    signed(!value.negative, value.magnitude)
}

fn sum(a: Integer, b: Integer) -> Option<Integer> {
    if a.negative == b.negative {
        return Some(signed(a.negative, a.magnitude.checked_add(b.magnitude)?));
    }
    let larger = if a.magnitude >= b.magnitude { a } else { b };
    Some(signed(larger.negative, a.magnitude.abs_diff(b.magnitude)))
}
