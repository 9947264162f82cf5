//! Which bits of each value anything reads.
//!
//! A compiler that keeps a 16-bit CRC in 32 bits lets the upper half fill with leftovers, and masks
//! them off once, after the loop. A replacement need not reproduce them.

use super::bits::{Bits, is_word};
use super::window::constant;
use isle_ir::{Function, Opcode, Value};

/// If the answer has not settled after so many sweeps, every bit counts as read.
const MAX_SWEEPS: usize = 10;

/// For each value, a mask that has every bit on which the function's behaviour can depend.
pub fn demanded_bits(function: &Function) -> Vec<u64> {
    let mut demanded = vec![0; function.nodes.len()];
    if !(0..MAX_SWEEPS).any(|_| sweep(function, &mut demanded)) {
        demanded.fill(u64::MAX);
    }
    demanded
}

/// Passes demands from users to operands, last node first. Gives whether nothing changed.
fn sweep(function: &Function, demanded: &mut [u64]) -> bool {
    use Opcode::*;
    let mut is_settled = true;
    let mut demand = |demanded: &mut [u64], value: Value, bits: u64| {
        is_settled &= bits & !demanded[value.index()] == 0;
        demanded[value.index()] |= bits;
    };
    for (user, node) in function.nodes.iter().enumerate().rev() {
        let (own, ty) = (demanded[user], node.ty);
        let k = || constant(function, node.operand(1));
        let count = || k().map(|count| count as u32 & (ty.bits() - 1));
        for (position, &operand) in node.operands().iter().enumerate() {
            let bits = match (node.op, position) {
                (Istore8 | Istore16 | Istore32, 0) => function.access_type(node).mask(),
                _ if !is_word(ty) || !is_word(function[operand].ty) => u64::MAX,
                (Band, 0) => own & k().unwrap_or(u64::MAX),
                (Band | Bor | Bxor | Bnot | Uextend | Ireduce, _) | (Select, 1 | 2) => {
                    own & ty.mask()
                }
                (Ishl, 0) => count().map_or(u64::MAX, |count| (own & ty.mask()) >> count),
                (Ushr, 0) => count().map_or(u64::MAX, |count| own << count),
                (Sshr, 0) => count().map_or(u64::MAX, |count| {
                    let reads_copies = own & ty.mask() & !(ty.mask() >> count) != 0;
                    own << count | if reads_copies { ty.sign_bit() } else { 0 }
                }),
                (Rotl, 0) => count().map_or(u64::MAX, |count| {
                    (own & ty.mask()) >> count | own << ((ty.bits() - count) % ty.bits())
                }),
                _ => u64::MAX,
            };
            let all = Bits::any(function[operand].ty).max();
            demand(demanded, operand, bits & all);
        }
        for &value in function.list(node.list()) {
            demand(demanded, value, u64::MAX);
        }
        for edge in &function.edges[node.edges().range()] {
            let params = function[edge.block].params.values();
            for (param, &argument) in params.zip(function.list(edge.args)) {
                let bits = low_bytes_over(demanded[param.index()]);
                demand(demanded, argument, bits);
            }
        }
    }
    is_settled
}

/// The mask of the narrowest type that holds `bits`. Rounding up makes loops settle in a few sweeps.
pub fn low_bytes_over(bits: u64) -> u64 {
    let masks = [0, 0xff, 0xffff, 0xffff_ffff];
    (masks.into_iter().find(|&mask| bits <= mask)).unwrap_or(u64::MAX)
}
