//! Finds the instruction that performs a shuffle. `isle/shuffles.isle` explains the masks.

use crate::rules::{Element, LaneOf, MirrorOp, Mirroring, Permutation, PermuteOp};
use std::array::from_fn;

const LANES: [Element; 4] = [Element::D, Element::S, Element::H, Element::B];
/// Set in a byte of a mask that may come from anywhere.
const BLANK: u8 = 0x80;

/// Whether the mask takes each lane from the lane that `source` gives for it. Only the `index_bits`
/// of each byte count.
fn agrees(mask: u128, index_bits: u8, lane: Element, source: impl Fn(u32) -> u32) -> bool {
    let (log2, within) = (lane.log2(), lane.bits() / 8 - 1);
    (0..).zip(mask.to_le_bytes()).all(|(byte, wanted)| {
        let given = source(byte >> log2) << log2 | byte & within;
        wanted & BLANK != 0 || (wanted ^ given as u8) & index_bits == 0
    })
}

/// The position and the value of the first byte that is not blank.
fn first_wanted(mask: u128) -> Option<(u32, u32)> {
    let mut bytes = (0..).zip(mask.to_le_bytes());
    let (position, wanted) = bytes.find(|(_, wanted)| wanted & BLANK == 0)?;
    Some((position, wanted.into()))
}

pub fn as_permutation(mask: u128, index_bits: u8) -> Option<Permutation> {
    use PermuteOp::*;
    LANES.into_iter().find_map(|lane| {
        let count = 128 / lane.bits();
        let source = |op, index: u32| match op {
            Zip1 => index % 2 * count + index / 2,
            Zip2 => index % 2 * count + index / 2 + count / 2,
            Uzp1 => 2 * index,
            Uzp2 => 2 * index + 1,
            Trn1 => index % 2 * count + (index & !1),
            Trn2 => index % 2 * count + (index | 1),
        };
        let mut ops = [Zip1, Zip2, Uzp1, Uzp2, Trn1, Trn2].into_iter();
        let op = ops.find(|&op| agrees(mask, index_bits, lane, |index| source(op, index)))?;
        Some(Permutation(op, lane))
    })
}

/// The byte, below 16, at which the mask starts a run of consecutive ones.
pub fn as_window(mask: u128, index_bits: u8) -> Option<u32> {
    let (position, wanted) = first_wanted(mask).unwrap_or_default();
    let start = wanted.wrapping_sub(position) % 16;
    agrees(mask, index_bits, Element::B, |index| start + index).then_some(start)
}

pub fn as_mirroring(mask: u128) -> Option<Mirroring> {
    let groups = [
        (MirrorOp::Rev16, 16),
        (MirrorOp::Rev32, 32),
        (MirrorOp::Rev64, 64),
    ];
    groups.into_iter().find_map(|(op, group)| {
        let mut lanes = LANES.into_iter().filter(|lane| lane.bits() < group);
        let lane = lanes
            .find(|&lane| agrees(mask, 15, lane, |index| index ^ (group / lane.bits() - 1)))?;
        Some(Mirroring(op, lane))
    })
}

pub fn as_broadcast(mask: u128) -> Option<LaneOf> {
    let (_, wanted) = first_wanted(mask)?;
    let lanes = LANES.map(|lane| LaneOf(lane, (wanted % 16) >> lane.log2()));
    lanes
        .into_iter()
        .find(|&LaneOf(lane, index)| agrees(mask, 15, lane, |_| index))
}

/// The lane of the two operands that the mask wants whole in lane `index`.
pub fn source_of_lane(mask: u128, lane: Element, index: u32) -> Option<u32> {
    let (length, bytes) = (lane.bits() as usize / 8, mask.to_le_bytes());
    let wanted = &bytes[length * index as usize..][..length];
    let run: [u8; 8] = from_fn(|offset| wanted[0] & 31 & !(length as u8 - 1) | offset as u8);
    (*wanted == run[..length]).then(|| u32::from(run[0]) >> lane.log2())
}
