//! What each operation does to affine forms over GF(2).
//!
//! At 4 bits, `x` has the columns 0001, 0010, 0100, 1000. Those of `x << 1` are 0010, 0100, 1000,
//! 0000, and those of `x ^ x << 1` are 0011, 0110, 1100, 1000.

use super::matrix::Matrix;
use super::matrix::Operand::{self, Constant, Form};
use isle_ir::eval::{carryless_product, evaluate, set_bits};
use isle_ir::{IntCC, Node, Opcode, Type};

/// A table is indexed by at most this many independent bits.
pub const MAX_INDEX_BITS: usize = 8;

/// The form of `node`, if it is affine. It is a pure operation on basic integers, and its first
/// operand has type `from`. Unused operands are `Constant(0)`.
#[inline]
pub fn transfer(node: &Node, from: Type, operands: [Operand<'_>; 3]) -> Option<Matrix> {
    let mask = node.ty.mask();
    match (node.op, operands) {
        (Opcode::Select, [Form(condition), x, y]) => select(condition, x, y),
        (Opcode::Iadd, [Form(x), Form(y), _]) if std::ptr::eq(x, y) => {
            Some(applied(x, |x| x << 1 & mask))
        }
        (Opcode::Crc32 | Opcode::Crc32c, [Form(x), Form(y), _]) => (x.unknown | y.unknown == 0)
            .then(|| zipped(x, y, |x, y| meaning(node, from, [x, y, 0]))),
        (Opcode::Crc32 | Opcode::Crc32c | Opcode::Bytemap, [Constant(k), Form(y), _]) => {
            (y.unknown == 0).then(|| applied(y, |y| meaning(node, from, [k, y, 0])))
        }
        // A constant that is shifted by an index is a table.
        (Opcode::Ushr | Opcode::Sshr | Opcode::Ishl, [Constant(k), Form(y), _]) => {
            let count = applied(y, |y| y & u64::from(node.ty.bits() - 1));
            tabulated(&count, |count| Some(meaning(node, from, [k, count, 0])))
        }
        (Opcode::Icmp, [Form(x), Form(y), _]) if matches!(node.int_cc(), IntCC::Eq | IntCC::Ne) => {
            let difference = zipped(x, y, |x, y| x ^ y);
            two_valued(&difference, |bits| meaning(node, from, [bits, 0, 0]))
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
        Clmul | Clmulhi | Pdep | Pext | Bytemap | Crc32 | Crc32c if x.unknown == 0 => {
            applied(x, |x| meaning(node, from, [x, k, 0]))
        }
        // The lowest bit of a count is the parity.
        Popcnt if x.unknown == 0 => {
            let mut parity = applied(x, |x| u64::from(x.count_ones() & 1));
            parity.unknown = u64::from(2 * bits - 2);
            parity
        }
        // A comparison with a power of two reads only the bits from there up.
        Icmp if !tests_sign(node.int_cc(), from, k) => {
            let bound = match node.int_cc() {
                IntCC::Ult | IntCC::Uge => k,
                IntCC::Ule | IntCC::Ugt => k.wrapping_add(1),
                _ => return None,
            };
            bound.is_power_of_two().then_some(())?;
            let upper = applied(x, |x| x & bound.wrapping_neg());
            two_valued(&upper, |x| meaning(node, from, [x, k, 0]))?
        }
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

/// The form of `entry(index)`, found by reading the entry for every value that the index can take.
/// The output bits in which the table is not affine become unknown.
pub fn tabulated(index: &Matrix, entry: impl Fn(u64) -> Option<u64>) -> Option<Matrix> {
    if index.unknown != 0 {
        return None;
    }
    let mut result = index.clone();
    result.constant = entry(index.constant)?;
    let first = result.constant;
    // Independent changes of the index, each with the change that it makes to the entry.
    let mut basis: Vec<(u64, u64)> = Vec::new();
    for column in result.columns_mut() {
        let mut rest = std::mem::take(column);
        for &(step, change) in &basis {
            if rest ^ step < rest {
                (rest, *column) = (rest ^ step, *column ^ change);
            }
        }
        if rest != 0 {
            (basis.len() < MAX_INDEX_BITS).then_some(())?;
            let change = entry(index.constant ^ rest)? ^ first;
            basis.push((rest, change));
            *column ^= change;
        }
    }
    // A Gray code reaches every index with one change at a time.
    let (mut position, mut expected) = (index.constant, first);
    for turn in 1..1u32 << basis.len() {
        let (step, change) = basis[turn.trailing_zeros() as usize];
        (position, expected) = (position ^ step, expected ^ change);
        result.unknown |= entry(position)? ^ expected;
    }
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
