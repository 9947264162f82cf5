//! The rules of `simplify` as a Rust programmer would write them, on the same arena.

use simplifier::ExprData::*;
use simplifier::{AstArena, Expr};

pub fn simplify<'ast>(arena: &mut &'ast AstArena<'ast>, e: Expr<'ast>) -> Option<Expr<'ast>> {
    let int = |value| arena.intern(Const { value });
    Some(match *e.data() {
        Const { .. } | Var { .. } => return None,
        Neg { a } => match *a.data() {
            Const { value } => int(value.wrapping_neg()),
            Neg { a } => a,
            Sub { a, b } => arena.intern(Sub { a: b, b: a }),
            _ => return None,
        },
        Shl { a, by } => match *a.data() {
            Const { value } => int(value.wrapping_shl(by)),
            _ if by == 0 => a,
            Shl { a, by: inner } => {
                let by = inner.checked_add(by).filter(|&by| by < 64)?;
                arena.intern(Shl { a, by })
            }
            _ => return None,
        },
        Add { a, b } => match (a.data(), b.data()) {
            (Const { value: a }, Const { value: b }) => int(a.wrapping_add(*b)),
            (_, Const { value: 0 }) => a,
            (Const { value: 0 }, _) => b,
            (&Add { a, b }, Const { value }) | (Const { value }, &Add { a, b }) => {
                let (a, inner) = with_constant(a, b)?;
                let b = int(inner.wrapping_add(*value));
                arena.intern(Add { a, b })
            }
            (_, &Neg { a: b }) => arena.intern(Sub { a, b }),
            (&Neg { a }, _) => arena.intern(Sub { a: b, b: a }),
            _ => return None,
        },
        Sub { a, b } => match (a.data(), b.data()) {
            (Const { value: a }, Const { value: b }) => int(a.wrapping_sub(*b)),
            (_, Const { value: 0 }) => a,
            _ if a == b => int(0),
            (&Add { a: x, b: y }, _) if y == b => x,
            (&Add { a: y, b: x }, _) if y == b => x,
            (_, Const { value }) => {
                let b = int(value.wrapping_neg());
                arena.intern(Add { a, b })
            }
            _ => return None,
        },
        Mul { a, b } => match (a.data(), b.data()) {
            (Const { value: a }, Const { value: b }) => int(a.wrapping_mul(*b)),
            _ => match with_constant(a, b)? {
                (x, 1) => x,
                (_, 0) => int(0),
                (x, value) => {
                    if let Mul { a, b } = *x.data()
                        && let Some((a, inner)) = with_constant(a, b)
                    {
                        let b = int(inner.wrapping_mul(value));
                        arena.intern(Mul { a, b })
                    } else if value.is_power_of_two() {
                        let by = value.trailing_zeros();
                        arena.intern(Shl { a: x, by })
                    } else {
                        return None;
                    }
                }
            },
        },
        And { a, b } => match (a.data(), b.data()) {
            (Const { value: a }, Const { value: b }) => int(a & b),
            (_, Const { value: u64::MAX }) => a,
            (Const { value: u64::MAX }, _) => b,
            (_, Const { value: 0 }) | (Const { value: 0 }, _) => int(0),
            _ if a == b => a,
            _ => return None,
        },
        Xor { a, b } => match (a.data(), b.data()) {
            (Const { value: a }, Const { value: b }) => int(a ^ b),
            (_, Const { value: 0 }) => a,
            (Const { value: 0 }, _) => b,
            _ if a == b => int(0),
            (&Xor { a: x, b: y }, _) if y == b => x,
            (&Xor { a: y, b: x }, _) if y == b => x,
            (_, &Xor { a: x, b: y }) if y == a => x,
            (_, &Xor { a: y, b: x }) if y == a => x,
            _ => return None,
        },
    })
}

/// The other operand, and the value of the one that is a constant.
fn with_constant<'ast>(a: Expr<'ast>, b: Expr<'ast>) -> Option<(Expr<'ast>, u64)> {
    match (a.data(), b.data()) {
        (_, &Const { value }) => Some((a, value)),
        (&Const { value }, _) => Some((b, value)),
        _ => None,
    }
}
