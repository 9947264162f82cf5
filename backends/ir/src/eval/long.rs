//! Operations on vectors of any length.
//!
//! Most do their 128-bit work on each block of a long vector by itself, so they need no definition
//! here. Those that [cross blocks](Opcode::crosses_blocks) are defined here for every length.

use super::{evaluate_wide, from_lanes, lane};
use crate::{Constants, Node, Opcode, TrapCode, Type};

/// A value of any type, with its lowest block first. One of fewer than four blocks is repeated, so
/// that a scalar operand stands beside each block of a vector.
pub type Blocks = [u128; 4];

/// Lane `index` of a vector of any length, zero-extended.
pub fn lane_of_blocks(ty: Type, blocks: &[u128], index: u32) -> u64 {
    lane(ty, blocks[(index / ty.block().lanes()) as usize], index)
}

/// The vector of any length whose lanes are the low bits of `lane(0)`, `lane(1)` and so on.
pub fn blocks_from_lanes(ty: Type, mut lane: impl FnMut(u32) -> u64) -> Blocks {
    let mut blocks = [0; 4];
    for index in 0..4 {
        let first = index as u32 * ty.block().lanes();
        blocks[index] = match index.checked_sub(ty.blocks()) {
            None => from_lanes(ty, |within| lane(first + within)),
            Some(earlier) => blocks[earlier],
        };
    }
    blocks
}

/// As [`evaluate_wide`], for long vectors too.
pub fn evaluate_long(
    node: &Node,
    from: Type,
    operands: [Blocks; 3],
    constants: &Constants,
) -> Result<Blocks, TrapCode> {
    if node.op.crosses_blocks() {
        return Ok(across_blocks(node, from, operands));
    }
    let (part, mut result) = (node.with_type(node.ty.block()), [0; 4]);
    for index in 0..4_usize {
        let operands = operands.map(|blocks| blocks[index]);
        result[index] = match index.checked_sub(node.ty.blocks()) {
            None => evaluate_wide(&part, from.block(), operands, constants)?,
            Some(earlier) => result[earlier],
        };
    }
    Ok(result)
}

pub(super) fn across_blocks(node: &Node, from: Type, operands: [Blocks; 3]) -> Blocks {
    use Opcode::*;
    let count = from.lanes();
    // The lanes of the first operand, and then those of the second.
    let raw = |index: u32| lane_of_blocks(from, &operands[(index / count) as usize], index % count);
    let signed = |index: u32| from.lane().sign_extend(raw(index));
    blocks_from_lanes(node.ty, |index| match node.op {
        Vconcat | Vlow | Vuextend | Vireduce => raw(index),
        Vhigh => raw(count / 2 + index),
        Vsextend => signed(index) as u64,
        ScalarToVector if index == 0 => raw(0),
        ScalarToVector => 0,
        Insertlane if index == node.lane().into() => operands[1][0] as u64,
        Insertlane => raw(index),
        Extractlane => raw(node.lane().into()),
        VanyTrue => (0..count).any(|lane| raw(lane) != 0).into(),
        VallTrue => (0..count).all(|lane| raw(lane) != 0).into(),
        VhighBits => (0..count)
            .map(|lane| u64::from(signed(lane) < 0) << lane)
            .sum(),
        op => unreachable!("`{op}` stays within blocks"),
    })
}
