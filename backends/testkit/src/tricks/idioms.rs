//! Portable bit tricks, at any width.

use super::Word;
use isle_ir::eval::set_bits;
use isle_ir::{IntCC, Opcode, Type};

/// 1, 2, 4 and so on, below `limit`.
fn doublings(limit: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..limit.ilog2()).map(|power| 1 << power)
}

/// Fields of `width` ones with as many zeros between: 0x5555.., 0x3333.., 0x0f0f...
fn alternate(width: u32) -> u64 {
    u64::MAX / ((1 << width) + 1)
}

const fn each_byte(byte: u64) -> u64 {
    byte * 0x0101_0101_0101_0101
}

pub fn prefix_xor(x: Word<'_>) -> Word<'_> {
    match x.pick(4) {
        1 => xor_multiply_by(x, u64::MAX),
        _ => x
            .shuffled(doublings(x.bits()))
            .into_iter()
            .fold(x, |x, distance| x ^ x << distance),
    }
}

pub fn suffix_xor(x: Word<'_>) -> Word<'_> {
    x.shuffled(doublings(x.bits()))
        .into_iter()
        .fold(x, |x, distance| x ^ x >> distance)
}

pub fn xor_multiply_by(x: Word<'_>, factor: u64) -> Word<'_> {
    x.gather(
        set_bits(factor & x.ty().mask()).map(|shift| x << shift),
        |a, b| a ^ b,
    )
}

/// The low bits of the product, as many as `x` has.
pub fn xor_multiply<'a>(x: Word<'a>, y: Word<'a>) -> Word<'a> {
    let (bits, zero) = (0..y.bits(), x.constant(0));
    match x.pick(5) {
        1 => bits.rev().fold(zero, |sum, bit| y.xor_if(bit, sum << 1, x)),
        2 => {
            bits.fold((zero, x, y), |(sum, x, y), _| {
                (y.xor_if(0, sum, x), x << 1, y >> 1)
            })
            .0
        }
        3 => x.gather(bits.map(|bit| x * (y & 1 << bit).to(x.ty())), |a, b| a ^ b),
        4 => x
            .shuffled(bits)
            .into_iter()
            .fold(zero, |sum, bit| y.xor_if(bit, sum, x << bit)),
        _ => x.gather(bits.map(|bit| y.gate(bit, x << bit)), |a, b| a ^ b),
    }
}

pub fn xor_multiply_high<'a>(x: Word<'a>, y: Word<'a>) -> Word<'a> {
    x.gather(
        (1..y.bits()).map(|bit| y.gate(bit, x >> (x.bits() - bit))),
        |a, b| a ^ b,
    )
}

/// Where the low `count` bits are when groups of `size` have been moved to every `stride`th place.
fn spread_mask(count: u32, stride: u32, size: u32) -> u64 {
    (0..count)
        .map(|bit| 1 << ((bit - bit % size) * stride + bit % size))
        .sum()
}

/// Moves bit `i` to bit `i * stride`.
pub fn spread(x: Word<'_>, stride: u32) -> Word<'_> {
    let count = x.bits() / stride;
    if x.pick(4) == 1 {
        return x.gather(
            (0..count).map(|bit| (x & 1 << bit) << (bit * (stride - 1))),
            Word::join,
        );
    }
    let sizes = doublings(count.next_power_of_two()).rev();
    sizes.fold(x & ((1 << count) - 1), |x, size| {
        let moved = x << (size * (stride - 1));
        (if x.pick(2) == 0 { x | moved } else { x ^ moved }) & spread_mask(count, stride, size)
    })
}

/// Moves bit `i * stride` to bit `i`.
pub fn gather(x: Word<'_>, stride: u32) -> Word<'_> {
    let count = x.bits() / stride;
    if x.pick(4) == 1 {
        return x.gather((0..count).map(|bit| x.bit(bit * stride) << bit), Word::join);
    }
    doublings(count.next_power_of_two()).fold(x & spread_mask(count, stride, 1), |x, size| {
        x.join(x >> (size * (stride - 1))) & spread_mask(count, stride, 2 * size)
    })
}

/// The top bit of each of 8 bytes.
pub fn gather_top_bits(x: Word<'_>) -> Word<'_> {
    ((x & each_byte(0x80)) * 0x0002_0408_1020_4081) >> 56
}

pub fn right_crc(state: Word<'_>, polynomial: u64, steps: u32) -> Word<'_> {
    (0..steps).fold(state, |state, _| {
        state.xor_if(0, state >> 1, state.constant(polynomial))
    })
}

pub fn left_crc(state: Word<'_>, polynomial: u64, width: u32, steps: u32) -> Word<'_> {
    let register = u64::MAX >> (64 - width);
    (0..steps).fold(state & register, |state, _| {
        state.xor_if(width - 1, state << 1, state.constant(polynomial)) & register
    })
}

fn swap_fields(x: Word<'_>, width: u32) -> Word<'_> {
    let mask = alternate(width);
    if x.pick(3) == 1 {
        let changed = (x >> width ^ x) & mask;
        return x ^ changed ^ changed << width;
    }
    (x >> width & mask).join((x & mask) << width)
}

/// Reverses the order of the fields of `size` bits within each field of `within` bits.
pub fn reverse(x: Word<'_>, size: u32, within: u32) -> Word<'_> {
    if within == x.bits() && x.pick(3) == 1 {
        let field = |start: u32| ((x >> start) & ((1 << size) - 1)) << (within - size - start);
        return x.gather((0..within).step_by(size as usize).map(field), Word::join);
    }
    x.shuffled(doublings(within).filter(|&width| width >= size))
        .into_iter()
        .fold(x, swap_fields)
}

pub fn rotate(x: Word<'_>, count: u32) -> Word<'_> {
    (x << count).join(x >> (x.bits() - count))
}

/// Moves each field of `x` to another place, given as its start, its mask and its new start.
pub fn move_fields<'a>(x: Word<'a>, fields: [(u32, u64, u32); 4]) -> Word<'a> {
    x.gather(
        fields.map(|(from, mask, to)| (x >> from & mask) << to),
        Word::join,
    )
}

/// Mirrors a square of 8 by 8 bits in a diagonal, by swapping the bits of each mask with those at
/// its distance.
pub fn mirror(x: Word<'_>, swaps: [(u64, u32); 3]) -> Word<'_> {
    x.shuffled(swaps)
        .into_iter()
        .fold(x, |x, (mask, distance)| {
            let changed = (x >> distance ^ x) & mask;
            x ^ changed ^ changed << distance
        })
}

pub const TRANSPOSE: [(u64, u32); 3] = [
    (0x00aa_00aa_00aa_00aa, 7),
    (0x0000_cccc_0000_cccc, 14),
    (0x0000_0000_f0f0_f0f0, 28),
];

pub fn parity(x: Word<'_>) -> Word<'_> {
    match x.pick(3) {
        1 => prefix_xor(x) >> (x.bits() - 1),
        2 => x.gather((0..x.bits()).map(|bit| x.bit(bit)), |a, b| a ^ b),
        _ => suffix_xor(x) & 1,
    }
}

/// Multiplies each byte by 3 in the field of AES.
pub fn triple_bytes(x: Word<'_>) -> Word<'_> {
    x ^ (x & each_byte(0x7f)) << 1 ^ ((x >> 7 & each_byte(1)) * 0x1b)
}

pub fn popcount(x: Word<'_>) -> Word<'_> {
    fn add_fields(x: Word<'_>, width: u32) -> Word<'_> {
        (x & alternate(width)) + (x >> width & alternate(width))
    }
    let bytes = || {
        let nibbles = add_fields(x - (x >> 1 & alternate(1)), 2);
        (nibbles + (nibbles >> 4)) & alternate(4)
    };
    match x.pick(4) {
        1 => doublings(x.bits()).fold(x, add_fields),
        2 => x.gather((0..x.bits()).map(|bit| x.bit(bit)), |a, b| a + b),
        3 => {
            doublings(x.bits())
                .skip(3)
                .fold(bytes(), |x, width| x + (x >> width))
                & 0x7f
        }
        _ => (bytes() * each_byte(1)) >> (x.bits() - 8),
    }
}

pub fn broadcast_byte(x: Word<'_>) -> Word<'_> {
    doublings(x.bits())
        .skip(3)
        .fold(x & 0xff, |x, width| x.join(x << width))
}

/// `x & !y`
pub fn without<'a>(x: Word<'a>, y: Word<'a>) -> Word<'a> {
    match x.pick(6) {
        1 => x & (x ^ y),
        2 => x ^ (x & y),
        3 => (x | y) ^ y,
        4 => !(!x | y),
        5 => x - (x & y),
        _ => x & !y,
    }
}

pub fn isolate_lowest(x: Word<'_>) -> Word<'_> {
    match x.pick(4) {
        0 => x & -x,
        1 => x & (!x + 1),
        _ => without(x, x - 1),
    }
}

pub fn clear_lowest(x: Word<'_>) -> Word<'_> {
    if x.pick(3) == 0 {
        x & (x - 1)
    } else {
        without(x, -x)
    }
}

pub fn mask_lowest(x: Word<'_>) -> Word<'_> {
    match x.pick(3) {
        0 => x ^ (x - 1),
        1 => !(x ^ -x),
        _ => (x | (x - 1)) - (x & (x - 1)),
    }
}

fn carried(x: Word<'_>) -> Word<'_> {
    (x & each_byte(0x7f)) + each_byte(0x7f)
}

/// The top bit of each zero byte.
pub fn zero_bytes(x: Word<'_>) -> Word<'_> {
    !x.gather([carried(x), x, x.constant(each_byte(0x7f))], |a, b| a | b)
}

pub fn zero_bytes_by_mask(x: Word<'_>) -> Word<'_> {
    !(carried(x) | x) & each_byte(0x80)
}

/// Whether some byte of `x` equals `byte`, an `i8`.
pub fn has_byte<'a>(x: Word<'a>, byte: Word<'a>) -> Word<'a> {
    let tests = |cc| {
        (0..x.bits()).step_by(8).map(move |start| match x.pick(2) {
            0 => (x >> start).to(Type::I8).compare(cc, byte),
            _ => (x >> start & 0xff).compare(cc, byte.to(x.ty())),
        })
    };
    match x.pick(2) {
        0 => x.gather(tests(IntCC::Eq), |a, b| a | b),
        _ => x.gather(tests(IntCC::Ne), |a, b| a & b) ^ 1,
    }
}

pub fn first_zero_byte(x: Word<'_>) -> Word<'_> {
    zero_bytes(x).unary(Opcode::Ctz) >> 3
}
