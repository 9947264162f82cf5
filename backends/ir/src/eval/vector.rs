//! Operations on vectors of up to 128 bits. Most apply the scalar operation of the same name to
//! each lane.

use super::{carryless_product, widen};
use crate::{Format, Node, Opcode, Type};

/// Lane `index` of a vector of type `ty`, zero-extended. A long vector repeats `bits`.
pub fn lane(ty: Type, bits: u128, index: u32) -> u64 {
    (bits >> (index * ty.lane().bits() % 128)) as u64 & ty.lane().mask()
}

/// The vector of type `ty` whose lanes are the low bits of `lane(0)`, `lane(1)` and so on.
/// Of a long vector, it gives the first block.
pub fn from_lanes(ty: Type, mut lane: impl FnMut(u32) -> u64) -> u128 {
    let placed = |index| u128::from(lane(index) & ty.lane().mask()) << (index * ty.lane().bits());
    (0..ty.block().lanes()).map(placed).sum()
}

pub(super) fn shuffle(x: u128, y: u128, mask: u128) -> u128 {
    let bytes = [x.to_le_bytes(), y.to_le_bytes()];
    let chosen = |index: u8| bytes.as_flattened()[usize::from(index)];
    u128::from_le_bytes(mask.to_le_bytes().map(chosen))
}

fn clamp_signed(ty: Type, exact: i128) -> u64 {
    let limit = i128::from(ty.lane().sign_bit());
    exact.clamp(-limit, limit - 1) as u64
}

fn clamp_unsigned(ty: Type, exact: i128) -> u64 {
    exact.clamp(0, ty.lane().mask().into()) as u64
}

pub(super) fn evaluate(node: &Node, from: Type, operands: [u128; 3]) -> u128 {
    use Opcode::*;
    let [x, y, _] = operands;
    let (ty, count) = (node.ty, from.lanes());
    // The lanes of `x`, and then those of `y`.
    let raw = |index: u32| lane(from, operands[(index / count) as usize], index % count);
    let signed = |index: u32| i128::from(from.lane().sign_extend(raw(index)));
    let convert = |op: Opcode, index: u32| {
        scalar(
            &Node::new(op, ty.lane(), &[]),
            from.lane(),
            [raw(index), 0, 0],
        )
    };
    match node.op {
        ClmulEven => return carryless_product(raw(0), raw(2)),
        ClmulOdd => return carryless_product(raw(1), raw(3)),
        _ => {}
    }
    from_lanes(ty, |index| match node.op {
        Splat => x as u64,
        Swizzle => match raw(count + index) {
            chosen @ 0..16 => raw(chosen as u32),
            _ => 0,
        },
        X86Pshufb => match raw(count + index) {
            chosen @ 0..128 => raw(chosen as u32 % 16),
            _ => 0,
        },
        Snarrow => clamp_signed(ty, signed(index)),
        Unarrow => clamp_unsigned(ty, signed(index)),
        Uunarrow => clamp_unsigned(ty, raw(index).into()),
        SwidenLow => signed(index) as u64,
        SwidenHigh => signed(count / 2 + index) as u64,
        UwidenLow => raw(index),
        UwidenHigh => raw(count / 2 + index),
        IaddPairwise => raw(2 * index).wrapping_add(raw(2 * index + 1)),
        X86Pmaddubsw => {
            let product = |index: u32| signed(index) * i128::from(raw(count + index));
            clamp_signed(ty, product(2 * index) + product(2 * index + 1))
        }
        Fvdemote if index >= count => 0,
        Fvdemote => convert(Fdemote, index),
        FvpromoteLow => convert(Fpromote, index),
        _ => {
            let mut lanes = operands.map(|bits| lane(from, bits, index));
            if node.op.format() == Format::Shift {
                lanes[1] = y as u64;
            }
            one_lane(&node.with_type(ty.lane()), from.lane(), lanes)
        }
    })
}

fn scalar(node: &Node, from: Type, operands: [u64; 3]) -> u64 {
    super::evaluate(node, from, operands).expect("no vector operation traps")
}

/// A lane of the result of an operation whose lanes are independent. `node` has the lane's type.
fn one_lane(node: &Node, from: Type, operands: [u64; 3]) -> u64 {
    use Opcode::*;
    let ty = node.ty;
    let [x, y, z] = operands;
    let [ux, uy, _] = operands.map(i128::from);
    let [sx, sy, _] = operands.map(|bits| i128::from(from.sign_extend(bits)));
    let rounded_product = || (sx * sy + (1 << (ty.bits() - 2))) >> (ty.bits() - 1);
    let is_nan = |bits: u64| widen(from, bits).is_nan();
    match node.op {
        Icmp | Fcmp => scalar(node, from, operands).wrapping_neg(),
        Vishl => scalar(&Node::new(Ishl, ty, &[]), from, operands),
        Vushr => scalar(&Node::new(Ushr, ty, &[]), from, operands),
        Vsshr => scalar(&Node::new(Sshr, ty, &[]), from, operands),
        AvgRound => ((ux + uy + 1) >> 1) as u64,
        UaddSat => clamp_unsigned(ty, ux + uy),
        UsubSat => clamp_unsigned(ty, ux - uy),
        SaddSat => clamp_signed(ty, sx + sy),
        SsubSat => clamp_signed(ty, sx - sy),
        SqmulRoundSat => clamp_signed(ty, rounded_product()),
        X86Pmulhrsw => rounded_product() as u64,
        X86Psadbw => {
            let pairs = x.to_le_bytes().into_iter().zip(y.to_le_bytes());
            pairs.map(|(x, y)| u64::from(x.abs_diff(y))).sum()
        }
        Blendv if sx < 0 => y,
        Blendv => z,
        X86Cvtt2dq => {
            let exact = Node::new(FcvtToSint, ty, &[]);
            super::evaluate(&exact, from, operands).unwrap_or(ty.sign_bit())
        }
        // Any quiet NaN is right. These are the ones that the usual SSE sequences give.
        Fmin if is_nan(x) || is_nan(y) => ty.canonical_nan() | ty.sign_bit(),
        Fmax if is_nan(x) || is_nan(y) => ty.canonical_nan() | (x | y) & ty.sign_bit(),
        _ => scalar(node, from, operands),
    }
}
