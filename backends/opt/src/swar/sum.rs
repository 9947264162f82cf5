//! What each operation does to weighted sums of an input's bits, which is how a population count
//! is recognised: in the end every weight is 1.
//!
//! At 2 bits, `x` has the weights 1 and 2, and `x >> 1` has 0 and 1, so `x - (x >> 1)` has 1 and 1.

use super::affine::meaning;
use super::forms::Operand::{self, Constant, Form};
use super::matrix::Matrix;
use isle_ir::{Node, Opcode, Type};

/// The weights of `node`, modulo its width. Its first operand has type `from`.
pub fn transfer(node: &Node, from: Type, operands: [Operand<'_>; 3]) -> Option<Matrix> {
    use Opcode::*;
    let [Form(x), y, _] = operands else {
        return None;
    };
    let mask = node.ty.mask();
    let count = |k: u64| k as u32 & (node.ty.bits() - 1);
    let top = 1 << from.bits();
    // A sum may be cut at the places that no carry enters.
    let splits_at = |places: u128| carries(x) & places == 0;
    let mut result = x.clone();
    match (node.op, y) {
        (op, _) if x.unknown != 0 && op != Band => return None,
        (_, Form(y)) if y.unknown != 0 => return None,
        (Iadd, Form(y)) => result.zip_columns(y, |x, y| x.wrapping_add(y) & mask),
        (Isub, Form(y)) => result.zip_columns(y, |x, y| x.wrapping_sub(y) & mask),
        (Imul, Constant(k)) => result.map_columns(|x| x.wrapping_mul(k) & mask),
        (Ishl, Constant(k)) => result.map_columns(|x| x << count(k) & mask),
        (Ushr, Constant(k)) if splits_at(top | 1 << count(k)) => {
            result.map_columns(|x| x >> count(k))
        }
        (Sshr, Constant(k)) if splits_at(top | 1 << count(k)) => {
            let may_be_negative = !splits_at(top >> 1) || x.varying_bits() & from.sign_bit() != 0;
            result.map_columns(|x| x >> count(k));
            result.unknown = if may_be_negative {
                mask & !(mask >> count(k))
            } else {
                0
            };
        }
        (Rotl, Constant(k)) if splits_at(top | top >> count(k)) => {
            result.map_columns(|x| meaning(node, from, [x, k, 0]));
        }
        (Band, Constant(k)) if splits_at(((k ^ k << 1) & mask).into()) => {
            result.map_columns(|x| x & k);
            result.unknown &= k;
        }
        (Uextend, _) if splits_at(top) => {}
        (Ireduce, _) => result.map_columns(|x| x & mask),
        _ => return None,
    }
    Some(result)
}

/// The places that a carry enters when all the weights are added. No fewer weights carry further.
fn carries(x: &Matrix) -> u128 {
    let (mut total, mut carries) = (0u128, 0);
    for weight in x.columns().iter().map(|&weight| u128::from(weight)) {
        carries |= (total + weight) ^ total ^ weight;
        total += weight;
    }
    carries
}

/// The bits that the sum counts, if that is all that it does.
pub fn counted_bits(x: &Matrix) -> Option<u64> {
    (x.only_column()? == 1).then(|| x.read_bits())
}
