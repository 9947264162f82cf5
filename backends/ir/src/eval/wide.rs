//! Operations at any type of up to 128 bits, and the flags and atomic updates that go with them.

use super::{evaluate, integers, long, overflows, vector};
use crate::{AtomicOp, Constants, Node, Opcode, TrapCode, Type};

/// Reads the low bits of `bits` as a signed number as wide as `ty`.
pub fn signed(ty: Type, bits: u128) -> i128 {
    let spare = 128 - ty.bits();
    (bits << spare) as i128 >> spare
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

/// As [`evaluate`], for every arithmetic operation at every type of up to 128 bits.
///
/// # Panics
/// If the node uses memory or control flow, or is a parameter or a result node.
pub fn evaluate_wide(
    node: &Node,
    from: Type,
    operands: [u128; 3],
    constants: &Constants,
) -> Result<u128, TrapCode> {
    use Opcode::*;
    let [x, y, z] = operands;
    let bits = match node.op {
        Vconst | F128const => constants[node.constant_ref()],
        Shuffle => vector::shuffle(x, y, constants[node.constant_ref()]),
        Select | SelectSpectreGuard if x != 0 => y,
        Select | SelectSpectreGuard => z,
        Bitcast => x,
        op if op.crosses_blocks() => long::across_blocks(node, from, operands.map(|x| [x; 4]))[0],
        _ if node.ty.is_vector() || from.is_vector() => vector::evaluate(node, from, operands),
        op if op.is_basic() && node.ty.is_basic() && from.is_basic() => {
            evaluate(node, from, operands.map(|bits| bits as u64))?.into()
        }
        _ => integers::on_128_bits(node, from, operands)
            .unwrap_or_else(|| scalar(node, from, operands)),
    };
    Ok(bits & node.ty.wide_mask())
}

/// The scalar operations that have no counterpart at the basic types.
fn scalar(node: &Node, from: Type, [x, y, z]: [u128; 3]) -> u128 {
    use Opcode::*;
    let carry = u128::from(z != 0);
    match node.op {
        F16const => node.bits().into(),
        UaddOverflowCin | SaddOverflowCin => x.wrapping_add(y).wrapping_add(carry),
        UsubOverflowBin | SsubOverflowBin => x.wrapping_sub(y).wrapping_sub(carry),
        Iconcat => x | y << from.bits(),
        op => unreachable!("`{op}` is not arithmetic"),
    }
}

/// The second result of an overflow operation, with or without a carry in.
pub fn overflow_flag(op: Opcode, ty: Type, [x, y, carry]: [u128; 3]) -> bool {
    use Opcode::*;
    let carry = u128::from(op.arity() == 3 && carry != 0);
    let sum = x.wrapping_add(y).wrapping_add(carry);
    let difference = x.wrapping_sub(y).wrapping_sub(carry);
    // Each flag follows from the top bits of the operands and of the result.
    let top = match op {
        UaddOverflow | UaddOverflowCin => x & y | (x | y) & !sum,
        SaddOverflow | SaddOverflowCin => (x ^ sum) & (y ^ sum),
        UsubOverflow | UsubOverflowBin => !x & y | (!x | y) & difference,
        SsubOverflow | SsubOverflowBin => (x ^ y) & (x ^ difference),
        _ => return overflows(op, ty, x as u64, y as u64),
    };
    top & sign_bit(ty) != 0
}

/// What `atomic_rmw` leaves in memory that held `old`.
pub fn atomic_update(op: AtomicOp, ty: Type, old: u128, x: u128) -> u128 {
    let as_signed = |bits: &u128| signed(ty, *bits);
    let new = match op {
        AtomicOp::Add => old.wrapping_add(x),
        AtomicOp::Sub => old.wrapping_sub(x),
        AtomicOp::And => old & x,
        AtomicOp::Nand => !(old & x),
        AtomicOp::Or => old | x,
        AtomicOp::Xor => old ^ x,
        AtomicOp::Xchg => x,
        AtomicOp::Umin => old.min(x),
        AtomicOp::Umax => old.max(x),
        AtomicOp::Smin => std::cmp::min_by_key(old, x, as_signed),
        AtomicOp::Smax => std::cmp::max_by_key(old, x, as_signed),
    };
    new & ty.wide_mask()
}
