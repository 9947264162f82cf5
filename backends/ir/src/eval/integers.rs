//! The operations that need nothing but a machine's integer arithmetic, at any scalar width.
//!
//! They are written once and compiled twice, so that the constant folder does not pay for 128 bits.

use super::holds;
use crate::{Node, Opcode, Type};

macro_rules! integer_arithmetic {
    ($name:ident, $unsigned:ty, $signed:ty) => {
        /// The value of `node`, whose first operand has type `from`, if it is one of those operations.
        /// Operands are zero-extended, and the result has arbitrary bits above its type.
        #[inline(always)]
        pub(super) fn $name(
            node: &Node,
            from: Type,
            [x, y, z]: [$unsigned; 3],
        ) -> Option<$unsigned> {
            use Opcode::*;
            const ROOM: u32 = <$unsigned>::BITS;
            let (bits, spare) = (node.ty.bits(), ROOM - from.bits());
            let [sx, sy] = [x, y].map(|bits| (bits << spare) as $signed >> spare);
            let (sign, count): ($unsigned, _) = (1 << (bits - 1), y as u32 & (bits - 1));
            let rotate_left = |by: u32| x << by | x >> ((bits - by) % bits);
            Some(match node.op {
                Iadd | UaddOverflow | SaddOverflow => x.wrapping_add(y),
                Isub | UsubOverflow | SsubOverflow => x.wrapping_sub(y),
                Imul | UmulOverflow | SmulOverflow => x.wrapping_mul(y),
                Ineg => x.wrapping_neg(),
                Iabs => sx.unsigned_abs(),
                Umin => x.min(y),
                Umax => x.max(y),
                Smin => sx.min(sy) as $unsigned,
                Smax => sx.max(sy) as $unsigned,
                Band => x & y,
                Bor => x | y,
                Bxor => x ^ y,
                Bnot => !x,
                Bitselect => x & y | !x & z,
                Bmask => <$unsigned>::from(x != 0).wrapping_neg(),
                Ishl => x << count,
                Ushr => x >> count,
                Sshr => (sx >> count) as $unsigned,
                Rotl => rotate_left(count),
                Rotr => rotate_left((bits - count) % bits),
                Clz => (x.leading_zeros() - spare).into(),
                Cls => ((sx ^ sx >> (ROOM - 1)).leading_zeros() - spare - 1).into(),
                Ctz => x.trailing_zeros().min(bits).into(),
                Popcnt => x.count_ones().into(),
                Bswap => x.swap_bytes() >> spare,
                Bitrev => x.reverse_bits() >> spare,
                Icmp if node.int_cc().is_signed() => holds(node.int_cc(), sx.cmp(&sy)).into(),
                Icmp => holds(node.int_cc(), x.cmp(&y)).into(),
                Select if x != 0 => y,
                Select => z,
                Uextend | Ireduce | Bitcast => x,
                Sextend => sx as $unsigned,
                Fneg => x ^ sign,
                Fabs => x & !sign,
                Fcopysign => x & !sign | y & sign,
                _ => return None,
            })
        }
    };
}

integer_arithmetic!(on_64_bits, u64, i64);
integer_arithmetic!(on_128_bits, u128, i128);
