//! The value of an operation on bit vectors of more than 128 bits.

use num_bigint::{BigInt, BigUint};

use super::{Node, Op, Sort, Terms};

impl Terms {
    /// None for an operation that has no such form, or an integer that needs more than 128 bits.
    pub(super) fn compute_wide(&self, node: &Node, [a, b, c]: [BigUint; 3]) -> Option<BigUint> {
        let width = match self.sort(node.args[0]) {
            Sort::Bits(width) => width,
            _ => 128,
        };
        let signed = |value: &BigUint| {
            let sign = BigInt::from(value.bit(u64::from(width) - 1)) << width;
            BigInt::from(value.clone()) - sign
        };
        let count = u32::try_from(&b).map_or(width, |count| count.min(width));
        let (is_negative, by_zero) = (a.bit(u64::from(width) - 1), b == BigUint::ZERO);
        let value: BigInt = match node.op {
            Op::Ite if a == BigUint::ZERO => c.into(),
            Op::Ite => b.into(),
            Op::Eq => (a == b).into(),
            Op::Ult => (a < b).into(),
            Op::Slt => (signed(&a) < signed(&b)).into(),
            Op::BitsToInt => i128::try_from(a).ok()?.into(),
            Op::IntToBits | Op::SignExtend => signed(&a),
            Op::BitNot => !BigInt::from(a),
            Op::BitAnd => (a & b).into(),
            Op::BitOr => (a | b).into(),
            Op::BitXor => (a ^ b).into(),
            Op::Add => (a + b).into(),
            Op::Sub => signed(&a) - signed(&b),
            Op::Mul => (a * b).into(),
            Op::Sdiv if by_zero && is_negative => 1.into(),
            Op::Udiv | Op::Sdiv if by_zero => (-1).into(),
            Op::Urem | Op::Srem if by_zero => a.into(),
            Op::Udiv => (a / b).into(),
            Op::Urem => (a % b).into(),
            Op::Sdiv => signed(&a) / signed(&b),
            Op::Srem => signed(&a) % signed(&b),
            Op::Shl => (a << count).into(),
            Op::Lshr => (a >> count).into(),
            Op::Ashr => signed(&a) >> count,
            Op::Extract(low) => (a >> low).into(),
            Op::Concat => (a << self.width(node.args[1]) | b).into(),
            _ => return None,
        };
        let kept = match node.sort {
            Sort::Bits(width) => width,
            _ => 128,
        };
        (value & ((BigInt::from(1) << kept) - 1u8)).to_biguint()
    }
}
