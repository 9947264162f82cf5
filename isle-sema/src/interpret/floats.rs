//! What the floating-point terms of `(use std)` compute.
//!
//! An `f32` operation is done in `f64` and rounded again. For the four basic operations that gives
//! the same result, since `f64` has more than twice the precision.

use isle_syntax::Integer;

use crate::stdlib::{StdFunction, StdOp, StdType};
use crate::{Float, FloatType, IntType, Literal};

pub(super) fn apply(function: StdFunction, args: &[Literal]) -> Literal {
    use StdOp::*;
    let (a, b) = match (args[0], args[args.len() - 1], function.ty, function.op) {
        (Literal::Float(a), Literal::Float(b), ..) => (a, b),
        (Literal::Int(value), _, _, AsFloat(to)) => return Literal::Float(nearest(to, value)),
        (Literal::Int(bits), _, StdType::Float(ty), _) => {
            return Literal::Float(Float {
                ty,
                bits: bits.magnitude as u64,
            });
        }
        _ => unreachable!("the checker has seen the types"),
    };
    let (x, y, sign) = (a.value(), b.value(), 1 << (a.ty.bits_type().bits - 1));
    let rounded = |value: f64| Literal::Float(a.ty.round(value));
    match function.op {
        Add => rounded(x + y),
        Sub => rounded(x - y),
        Mul => rounded(x * y),
        Div => rounded(x / y),
        Neg => Literal::Float(Float {
            bits: a.bits ^ sign,
            ..a
        }),
        Abs => Literal::Float(Float {
            bits: a.bits & !sign,
            ..a
        }),
        Eq => Literal::Bool(x == y),
        Ne => Literal::Bool(x != y),
        Lt => Literal::Bool(x < y),
        Le => Literal::Bool(x <= y),
        Gt => Literal::Bool(x > y),
        Ge => Literal::Bool(x >= y),
        IsNan => Literal::Bool(x.is_nan()),
        IsFinite => Literal::Bool(x.is_finite()),
        ToBits => Literal::Int(u128::from(a.bits).into()),
        As(to) => Literal::Int(saturated(to, x)),
        AsFloat(to) => Literal::Float(to.round(x)),
        _ => unreachable!("floats have no other operation"),
    }
}

/// Reading the decimal rounds just once, whatever the width.
fn nearest(ty: FloatType, value: Integer) -> Float {
    ty.parse(&value.to_string())
        .expect("an integer is a decimal")
}

fn saturated(ty: IntType, value: f64) -> Integer {
    let magnitude = value.abs() as u128;
    Integer {
        negative: value < 0.0 && magnitude > 0,
        magnitude,
    }
    .clamp(ty.least(), ty.greatest())
}
