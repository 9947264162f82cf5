//! Finds the instruction that does what a shuffle's mask says.
//!
//! Each search reads a candidate off a few bytes of the mask, and then checks that the candidate's
//! own mask is the whole of it.

use crate::context::rules::{Packed, PackedImm, Permute};

/// The mask that takes lane `source(i)` to place `i`, where a lane has `width` bytes.
fn mask_of(width: u8, source: impl Fn(u8) -> u8) -> u128 {
    let byte = |place: usize| source(place as u8 / width) * width + place as u8 % width;
    u128::from_le_bytes(std::array::from_fn(byte))
}

/// The lane that goes to a place, if the mask moves whole lanes of `width` bytes.
fn source(mask: u128, width: u8, place: u8) -> u8 {
    mask.to_le_bytes()[usize::from(place * width)] / width
}

/// An immediate with two bits for each of four places.
fn order(lane: impl Fn(u8) -> u8) -> u8 {
    (0..4).map(|place| (lane(place) & 3) << (2 * place)).sum()
}

fn chosen(order: u8, place: u8) -> u8 {
    order >> (2 * (place & 3)) & 3
}

/// `second` is the index of the second operand's first byte.
fn unpacking(mask: u128, second: u8) -> Option<Packed> {
    use Packed::*;
    let by_width = [
        (1, [Punpcklbw, Punpckhbw]),
        (2, [Punpcklwd, Punpckhwd]),
        (4, [Punpckldq, Punpckhdq]),
        (8, [Punpcklqdq, Punpckhqdq]),
    ];
    let half = mask as u8 / 8 % 2;
    by_width.into_iter().find_map(|(width, ops)| {
        let lane = |place| (8 * half + place % 2 * second) / width + place / 2;
        (mask == mask_of(width, lane)).then_some(ops[usize::from(half)])
    })
}

pub fn interleaving(mask: u128) -> Option<Packed> {
    unpacking(mask, 16)
}

pub fn doubling(mask: u128) -> Option<Packed> {
    unpacking(mask, 0)
}

pub fn mixture(mask: u128) -> Option<(PackedImm, u8)> {
    let dwords = order(|place| source(mask, 4, place));
    let words: u8 = (0..8)
        .map(|place| (source(mask, 2, place) / 8) << place)
        .sum();
    // `palignr` has its second operand below its first.
    let start = mask as u8 % 16;
    let candidates = [
        (
            PackedImm::Shufps,
            dwords,
            mask_of(4, |place| place / 2 * 4 + chosen(dwords, place)),
        ),
        (
            PackedImm::Pblendw,
            words,
            mask_of(2, |place| place + 8 * (words >> place & 1)),
        ),
        (
            PackedImm::Palignr,
            start,
            mask_of(1, |place| (start + place) ^ 16),
        ),
    ];
    let found = candidates.into_iter().find(|candidate| candidate.2 == mask);
    found.map(|(op, imm, _)| (op, imm))
}

pub fn permutation(mask: u128) -> Option<(Permute, u8)> {
    let dwords = order(|place| source(mask, 4, place));
    let [low, high] = [0, 4].map(|first| order(|place| source(mask, 2, first + place)));
    let in_half = |first: u8, order: u8| {
        mask_of(2, |place| {
            if place & 4 == first {
                first + chosen(order, place)
            } else {
                place
            }
        })
    };
    let candidates = [
        (
            Permute::Pshufd,
            dwords,
            mask_of(4, |place| chosen(dwords, place)),
        ),
        (Permute::Pshuflw, low, in_half(0, low)),
        (Permute::Pshufhw, high, in_half(4, high)),
    ];
    let found = candidates.into_iter().find(|candidate| candidate.2 == mask);
    found.map(|(op, order, _)| (op, order))
}
