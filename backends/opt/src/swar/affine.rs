//! What each operation does to affine forms over GF(2).
//!
//! At 4 bits, `x` has the columns 0001, 0010, 0100, 1000. Those of `x << 1` are 0010, 0100, 1000,
//! 0000, and those of `x ^ x << 1` are 0011, 0110, 1100, 1000.

use super::forms::Operand::{self, Constant, Form};
use super::matrix::Matrix;
use isle_ir::eval::{carryless_product, evaluate, set_bits};
use isle_ir::{IntCC, Node, Opcode, Type};

/// The form of `node`, whose first operand has type `from`, if it is affine.
#[inline]
pub fn transfer(node: &Node, from: Type, operands: [Operand<'_>; 3]) -> Option<Matrix> {
    let mask = node.ty.mask();
    match (node.op, operands) {
        (Opcode::Select, [Form(condition), x, y]) => select(condition, x, y),
        (Opcode::Iadd, [Form(x), Form(y), _]) if std::ptr::eq(x, y) => {
            Some(applied(x, |x| x << 1 & mask))
        }
        (op, [Form(x), Form(y), Constant(_)]) if op.arity() == 2 => merge(op, node.ty, x, y),
        (Opcode::Bitselect, [Constant(chosen), Form(x), Form(y)]) => {
            Some(zipped(x, y, |x, y| x & chosen | y & !chosen))
        }
        (_, [Form(x), Constant(k), Constant(z)]) => with_constant(node, from, x, k)
            .or_else(|| two_valued(x, |x| meaning(node, from, [x, k, z]))),
        (Opcode::Isub, [Constant(k), Form(y), _]) if y.possible_bits() & !k == 0 => {
            Some(applied(y, |y| k ^ y))
        }
        (_, [Constant(k), Form(y), Constant(z)]) => {
            two_valued(y, |y| meaning(node, from, [k, y, z]))
        }
        _ => None,
    }
}

pub fn meaning(node: &Node, from: Type, operands: [u64; 3]) -> u64 {
    evaluate(node, from, operands).expect("the operation is pure")
}

#[inline]
fn applied(x: &Matrix, function: impl Fn(u64) -> u64) -> Matrix {
    let mut result = x.clone();
    result.apply(function);
    result
}

/// `combine` must be linear in the two together, and work place by place.
#[inline]
fn zipped(x: &Matrix, y: &Matrix, combine: impl Fn(u64, u64) -> u64) -> Matrix {
    let mut result = x.clone();
    result.zip_columns(y, &combine);
    result.constant = combine(x.constant, y.constant);
    result.unknown = combine(x.unknown, 0) | combine(0, y.unknown);
    result
}

/// Whether an addition of values with these bits has no carry that stays in the type.
fn adds_without_carry(ty: Type, x: u64, y: u64) -> bool {
    x & y & !ty.sign_bit() == 0
}

fn merge(op: Opcode, ty: Type, x: &Matrix, y: &Matrix) -> Option<Matrix> {
    match op {
        Opcode::Bxor => Some(zipped(x, y, |x, y| x ^ y)),
        Opcode::Iadd => adds_without_carry(ty, x.possible_bits(), y.possible_bits())
            .then(|| zipped(x, y, |x, y| x ^ y)),
        // Where one of the two is constant, it passes the other or hides it.
        Opcode::Band | Opcode::Bor => {
            let (constant, passes_x, passes_y) = match op {
                Opcode::Band => (x.constant & y.constant, y.constant, x.constant),
                _ => (x.constant | y.constant, !y.constant, !x.constant),
            };
            let mut result = zipped(x, y, |x, y| x & passes_x | y & passes_y);
            result.constant = constant;
            result.unknown |= x.varying_bits() & y.varying_bits();
            Some(result)
        }
        _ => None,
    }
}

/// An operation on `x` alone, or on `x` and `k`.
#[inline]
fn with_constant(node: &Node, from: Type, x: &Matrix, k: u64) -> Option<Matrix> {
    use Opcode::*;
    let (mask, bits) = (node.ty.mask(), node.ty.bits());
    let count = k as u32 & (bits - 1);
    Some(match node.op {
        Ishl => applied(x, |x| x << count & mask),
        Ushr => applied(x, |x| x >> count),
        Rotl => applied(x, |x| (x << count | x >> ((bits - count) % bits)) & mask),
        Band => applied(x, |x| x & k),
        Bor => applied(x, |x| x | k),
        Bxor => applied(x, |x| x ^ k),
        Bnot => applied(x, |x| x ^ mask),
        Uextend | Ireduce => applied(x, |x| x & mask),
        Iadd if adds_without_carry(node.ty, x.possible_bits(), k) => applied(x, |x| x ^ k),
        Imul if x.unknown == 0 && multiplies_without_carry(node.ty, x.possible_bits(), k) => {
            applied(x, |x| carryless_product(k, x) as u64 & mask)
        }
        Icmp if !tests_sign(node.int_cc(), from, k) => return None,
        Icmp | Sshr | Rotr | Sextend | Bswap | Bitrev => {
            applied(x, |x| meaning(node, from, [x, k, 0]))
        }
        _ => return None,
    })
}

fn multiplies_without_carry(ty: Type, possible: u64, factor: u64) -> bool {
    let mut copies = set_bits(factor).map(|shift| possible << shift & ty.mask());
    copies
        .try_fold(0, |seen, copy| {
            adds_without_carry(ty, seen, copy).then_some(seen | copy)
        })
        .is_some()
}

/// Whether a comparison with `k` depends on the top bit alone.
pub fn tests_sign(cc: IntCC, ty: Type, k: u64) -> bool {
    match cc {
        IntCC::Slt | IntCC::Sge => k == 0,
        IntCC::Sle | IntCC::Sgt => k == ty.mask(),
        IntCC::Ult | IntCC::Uge => k == ty.sign_bit(),
        IntCC::Ule | IntCC::Ugt => k == ty.sign_bit() - 1,
        IntCC::Eq | IntCC::Ne => false,
    }
}

/// Any function of a form that takes only two values is affine: `-(x & 1)`, `(x & 4) != 0`.
fn two_valued(x: &Matrix, function: impl Fn(u64) -> u64) -> Option<Matrix> {
    let other = x.constant ^ x.only_column()?;
    let mut result = x.clone();
    result.constant = function(x.constant);
    let change = result.constant ^ function(other);
    result.map_columns(|column| if column == 0 { 0 } else { change });
    Some(result)
}

/// A choice, on a condition with two values, between forms that differ by a constant.
fn select(condition: &Matrix, x: Operand<'_>, y: Operand<'_>) -> Option<Matrix> {
    let (shared, if_set, if_clear) = match (x, y) {
        (Constant(x), Constant(y)) => (None, x, y),
        (Form(x), Form(y)) if x.columns() == y.columns() && x.unknown | y.unknown == 0 => {
            (Some(x), x.constant, y.constant)
        }
        _ => return None,
    };
    let mut result = two_valued(
        condition,
        |condition| if condition != 0 { if_set } else { if_clear },
    )?;
    if let Some(shared) = shared {
        result.zip_columns(shared, |x, y| x ^ y);
    }
    Some(result)
}
