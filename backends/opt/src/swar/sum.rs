//! What each operation does to weighted sums of an input's bits, which is how a population count
//! is recognised: in the end every weight is 1.
//!
//! At 2 bits, `x` has the weights 1 and 2, and `x >> 1` has 0 and 1, so `x - (x >> 1)` has 1 and 1.

use super::affine::{MAX_INDEX_BITS, meaning, tests_sign};
use super::matrix::Matrix;
use super::matrix::Operand::{self, Constant, Form};
use isle_ir::eval::set_bits;
use isle_ir::{Node, Opcode, Type};

/// The weights of `node`, modulo its width. Its first operand has type `from`.
pub fn transfer(node: &Node, from: Type, operands: [Operand<'_>; 3]) -> Option<Matrix> {
    use Opcode::*;
    let ty = node.ty;
    let is_doubtful = |operand: &Operand<'_>| matches!(operand, Form(x) if x.unknown != 0);
    if operands.iter().any(is_doubtful) && node.op != Band {
        return None;
    }
    match (node.op, operands) {
        (Select, [Form(condition), x, y]) => select(ty, condition, from, x, y),
        (Iadd, [Form(x), Form(y), _]) => Some(added(ty, x, y)),
        (Isub, [Form(x), Form(y), _]) => Some(added(ty, x, &mapped(ty, y, u64::wrapping_neg))),
        (Isub, [Constant(k), Form(y), _]) => Some(offset(ty, mapped(ty, y, u64::wrapping_neg), k)),
        // A constant that is shifted by an index is a table, of which a mask will keep one entry.
        (Ushr, [Constant(k), Form(y), _]) => {
            tabulated(y, ty, ty, |count| Some(meaning(node, from, [k, count, 0])))
        }
        (_, [Form(x), Constant(k), Constant(z)]) => with_constant(node, from, x, k).or_else(|| {
            is_one_bit(x).then_some(())?;
            tabulated(x, from, ty, |x| Some(meaning(node, from, [x, k, z])))
        }),
        _ => None,
    }
}

/// An operation on `x` alone, or on `x` and `k`.
fn with_constant(node: &Node, from: Type, x: &Matrix, k: u64) -> Option<Matrix> {
    use Opcode::*;
    let (ty, mask) = (node.ty, node.ty.mask());
    let count = k as u32 & (ty.bits() - 1);
    let top = 1 << from.bits();
    // A sum may be cut at the places that no carry enters.
    let splits_at = |places: u128| carries(x) & places == 0;
    Some(match node.op {
        Iadd => offset(ty, x.clone(), k),
        Ineg => mapped(ty, x, u64::wrapping_neg),
        Bnot => offset(ty, mapped(ty, x, u64::wrapping_neg), mask),
        Imul => mapped(ty, x, |x| x.wrapping_mul(k)),
        Ishl => mapped(ty, x, |x| x << count),
        Ushr if splits_at(top | 1 << count) => mapped(ty, x, |x| x >> count),
        Sshr if splits_at(top | 1 << count) && !is_one_bit(x) => {
            let mut result = mapped(ty, x, |x| x >> count);
            if !splits_at(top >> 1) || x.possible_bits() & from.sign_bit() != 0 {
                result.unknown = mask & !(mask >> count);
            }
            result
        }
        Rotl if splits_at(top | top >> count) => mapped(ty, x, |x| meaning(node, from, [x, k, 0])),
        Band if splits_at(((k ^ k << 1) & mask).into()) => {
            let mut result = mapped(ty, x, |x| x & k);
            result.unknown &= k;
            result
        }
        Icmp if tests_sign(node.int_cc(), from, k) && splits_at(top >> 1) => {
            let sign = mapped(from, x, |x| x & from.sign_bit());
            tabulated(&sign, from, ty, |x| Some(meaning(node, from, [x, k, 0])))?
        }
        Uextend if splits_at(top) => x.clone(),
        Ireduce => mapped(ty, x, |x| x),
        _ => return None,
    })
}

fn is_one_bit(x: &Matrix) -> bool {
    x.unknown == 0 && x.used_columns().count() == 1
}

/// Applies `function` to each weight and to the constant.
fn mapped(ty: Type, x: &Matrix, function: impl Fn(u64) -> u64) -> Matrix {
    let mut result = x.clone();
    result.map_columns(|weight| function(weight) & ty.mask());
    result.constant = function(x.constant) & ty.mask();
    result
}

fn offset(ty: Type, mut x: Matrix, k: u64) -> Matrix {
    x.constant = x.constant.wrapping_add(k) & ty.mask();
    x
}

fn added(ty: Type, x: &Matrix, y: &Matrix) -> Matrix {
    let mut result = offset(ty, x.clone(), y.constant);
    result.zip_columns(y, |x, y| x.wrapping_add(y) & ty.mask());
    result
}

/// A choice, on one bit, between sums that differ by a constant: `if (bit) n++`.
fn select(
    ty: Type,
    condition: &Matrix,
    from: Type,
    x: Operand<'_>,
    y: Operand<'_>,
) -> Option<Matrix> {
    let (shared, if_set, if_clear) = match (x, y) {
        (Constant(x), Constant(y)) => (None, x, y),
        (Form(x), Form(y)) if x.columns() == y.columns() => (Some(x), x.constant, y.constant),
        _ => return None,
    };
    is_one_bit(condition).then_some(())?;
    let chosen = |condition| Some(if condition != 0 { if_set } else { if_clear });
    let mut result = tabulated(condition, from, ty, chosen)?;
    if let Some(shared) = shared {
        result.zip_columns(shared, |x, y| x.wrapping_add(y) & ty.mask());
    }
    Some(result)
}

/// The weights of `entry(index)`, found by reading the entry for every value that the index can
/// take. The index has type `from`, and the entries `ty`. Where only the low bits of the entries are
/// a sum, the others become unknown.
pub fn tabulated(
    index: &Matrix,
    from: Type,
    ty: Type,
    entry: impl Fn(u64) -> Option<u64>,
) -> Option<Matrix> {
    let used: Vec<(u32, u64)> = index.used_columns().take(MAX_INDEX_BITS + 1).collect();
    (used.len() <= MAX_INDEX_BITS && index.unknown == 0).then_some(())?;
    let total = |sum: &Matrix, chosen: u64| {
        let weights = set_bits(chosen).map(|bit| sum.columns()[used[bit as usize].0 as usize]);
        weights.fold(sum.constant, u64::wrapping_add)
    };
    let entry_for = |chosen: u64| entry(total(index, chosen) & from.mask());
    let mut result = index.clone();
    result.constant = entry_for(0)?;
    for (bit, &(column, _)) in used.iter().enumerate() {
        let weight = entry_for(1 << bit)?.wrapping_sub(result.constant);
        result.columns_mut()[column as usize] = weight & ty.mask();
    }
    let mut wrong = 0;
    for chosen in 0..1 << used.len() {
        wrong |= total(&result, chosen) ^ entry_for(chosen)?;
    }
    let unknown = (wrong | wrong.wrapping_neg()) & ty.mask();
    let mut result = mapped(ty, &result, |weight| weight & !unknown);
    result.unknown = unknown;
    Some(result)
}

/// The places that a carry enters when all the weights are added. No fewer weights carry further.
fn carries(x: &Matrix) -> u128 {
    let (mut total, mut carries) = (u128::from(x.constant), 0);
    for weight in x.columns().iter().map(|&weight| u128::from(weight)) {
        carries |= (total + weight) ^ total ^ weight;
        total += weight;
    }
    carries
}

/// The bits that the sum counts and the weight that they all have, if there are several.
pub fn counted_bits(x: &Matrix) -> Option<(u64, u64)> {
    Some((x.read_bits(), x.only_column()?)).filter(|(bits, _)| !bits.is_power_of_two())
}
