//! Computes a map with one operation on all bytes for each distinct block, and shuffles.
//!
//! A bit reversal has one block, which reverses a byte. Its code maps every byte by that block, with
//! GFNI or with a table for each nibble, and then shuffles the bytes into the opposite order.

use super::blocks::{Block, Map, Term};
use super::program::{Draft, Machine, NO_BYTE, Program, Slot, from_bytes, repeated};
use isle_ir::Opcode;
use isle_ir::Type::{self, I8, I16, I64};

/// For each byte of a lane, the byte of the source that goes there, if any.
type Sources = [Option<usize>; 8];

/// Works for any map.
pub fn by_blocks(machine: Machine<'_>, map: &Map) -> Option<Program> {
    // The terms that can share one shuffle have the same vectors and block, and different destinations.
    let mut shuffles: Vec<(usize, usize, Block, Sources)> = Vec::new();
    for &Term { to, from, block } in &map.terms {
        let has_room = |other: &(_, _, _, Sources)| {
            (other.0, other.1, other.2) == (to.vector, from.vector, block)
                && other.3[to.byte].is_none()
        };
        let position = shuffles.iter().position(has_room).unwrap_or_else(|| {
            shuffles.push((to.vector, from.vector, block, [None; 8]));
            shuffles.len() - 1
        });
        shuffles[position].3[to.byte] = Some(from.byte);
    }
    let has_gfni = machine.has(Opcode::Bytemap, I64);
    if has_gfni {
        shuffles.sort_by_key(|shuffle| (shuffle.0, shuffle.1, shuffle.2));
    }
    Program::write(machine, map.inputs, 1, |draft, inputs| {
        let mut outputs = vec![vec![Slot::ZERO]; map.outputs];
        for alike in shuffles.chunk_by(|x, y| has_gfni && (x.0, x.1, x.2) == (y.0, y.1, y.2)) {
            let (output, input, block, sources) = alike[0];
            let term = if alike.len() == 1 {
                let mapped = map_bytes(draft, inputs[input][0], block);
                move_bytes(draft, map.lane, mapped, sources)
            } else {
                let sources = alike.iter().map(|shuffle| shuffle.3);
                map_and_sum_bytes(draft, map.lane, inputs[input][0], block, sources)
            };
            outputs[output][0] = draft.xor(outputs[output][0], term);
        }
        outputs
    })
}

/// Gives each byte `block` of the xor of all its sources, as a prefix xor needs for the bytes below.
///
/// With the data as its matrix, `bytemap` multiplies them by a constant and transposes the product.
/// So the first one mixes the bits of each byte, and the second mixes the bytes.
fn map_and_sum_bytes(
    draft: &mut Draft<'_>,
    lane: Type,
    x: Slot,
    block: Block,
    sources: impl Iterator<Item = Sources>,
) -> Slot {
    let (width, mut summed) = (lane.bytes() as usize, [0; 8]);
    for sources in sources {
        for (place, bits) in summed.iter_mut().enumerate() {
            *bits |=
                sources[place % width].map_or(0, |byte| 0x80 >> (place - place % width + byte));
        }
    }
    let factors = [block.rows(), u64::from_le_bytes(summed)];
    factors.into_iter().fold(x, |data, factor| {
        let factor = draft.constant(repeated(I64, factor));
        draft.binary(Opcode::Bytemap, I64, factor, data)
    })
}

/// Works where each output byte has a field from an even input byte, and above it the same field
/// from the next byte, as when every second bit is gathered. Both then need only one block.
pub fn by_pairs(machine: Machine<'_>, map: &Map) -> Option<Program> {
    let ([first, second], _) = map.terms.split_first_chunk()?;
    let (low, high) = (first.block, second.block);
    let is_apart = low.written() & high.written() == 0;
    let is_shifted = |by: &u32| high.0.map(u32::from) == low.0.map(|bits| u32::from(bits) << by);
    // `pmaddubsw` cannot multiply by 128.
    let by = (1..7)
        .find(is_shifted)
        .filter(|_| is_apart && map.outputs == 1)?;
    let mut sources = [None; 8];
    for pair in map.terms.chunk_by(|x, y| x.to == y.to) {
        let [even, odd] = pair else { return None };
        let fits = (even.block, odd.block) == (low, high)
            && [even, odd].map(|term| term.from.vector) == [first.from.vector; 2]
            && (even.from.byte % 2, odd.from.byte) == (0, even.from.byte + 1);
        sources[even.to.byte] = Some(fits.then_some(even.from.byte)?);
    }
    Program::write_one(machine, map.inputs, |draft, inputs| {
        let fields = map_bytes(draft, inputs[first.from.vector], low);
        let joined = if machine.has(Opcode::X86Pmaddubsw, I16) {
            let weights = draft.constant(repeated(I16, 0x100 << by | 1));
            draft.binary(Opcode::X86Pmaddubsw, I16, weights, fields)
        } else {
            let lowered = draft.shift(I16, fields, by as i32 - 8);
            draft.xor(fields, lowered)
        };
        move_bytes(draft, map.lane, joined, sources)
    })
}

fn move_bytes(draft: &mut Draft<'_>, lane: Type, x: Slot, sources: Sources) -> Slot {
    let width = lane.bytes() as usize;
    let sources = &sources[..width];
    let is_shift = |by: &isize| {
        let source = |place: usize| place.checked_add_signed(-by).filter(|&byte| byte < width);
        (0..width).all(|place| sources[place] == source(place))
    };
    if let Some(by) = (1 - width as isize..width as isize).find(is_shift) {
        return draft.shift(lane, x, 8 * by as i32);
    }
    if (0..width).all(|place| sources[place].is_none_or(|byte| byte == place)) {
        let kept = sources.iter().flatten().map(|byte| 0xff << (8 * byte));
        return draft.mask(lane, x, kept.sum());
    }
    let source = |place: usize| sources[place % width].map(|byte| place - place % width + byte);
    let indices = draft.constant(from_bytes(|place| source(place).unwrap_or(NO_BYTE)));
    draft.look_up(x, indices)
}

fn map_bytes(draft: &mut Draft<'_>, x: Slot, block: Block) -> Slot {
    let read = block.read();
    let only = |bits: u8| Block(std::array::from_fn(|bit| block.0[bit] * (bits >> bit & 1)));
    let lowest = read.trailing_zeros();
    let by = block.0[lowest as usize].trailing_zeros() as i32 - lowest as i32;
    let is_shift = (0..8)
        .all(|bit| block.0[bit] == 0 || u32::from(block.0[bit]) << 8 == 1 << (bit as i32 + by + 8));
    let has_gfni = draft.machine.has(Opcode::Bytemap, I64);
    if is_shift && (by == 0 || !has_gfni) {
        let shifted = draft.shift(I16, x, by);
        draft.mask(I8, shifted, block.written().into())
    } else if block == Block::REVERSAL && draft.machine.has(Opcode::Bitrev, I8) {
        draft.binary(Opcode::Bitrev, I8, x, x)
    } else if has_gfni {
        let rows = draft.constant(repeated(I64, block.rows()));
        draft.binary(Opcode::Bytemap, I64, x, rows)
    } else if let Some(mapped) = by_window(draft, x, block).or_else(|| by_folding(draft, x, block))
    {
        mapped
    } else {
        let [low, high] = [0x0f, 0xf0].map(|nibble| by_window(draft, x, only(nibble)));
        draft.xor(low.unwrap_or(Slot::ZERO), high.unwrap_or(Slot::ZERO))
    }
}

/// One table, if the block reads only four adjacent bits.
fn by_window(draft: &mut Draft<'_>, x: Slot, block: Block) -> Option<Slot> {
    // The nibbles come first, since other blocks are likely to share them.
    let covers = |start: &i32| block.read() & !(0xf << start) == 0;
    let start = [0, 4, 1, 2, 3].into_iter().find(covers)?;
    let window = draft.shift(I16, x, -start);
    let entry = |index: usize| block.apply((index as u8) << start).into();
    Some(from_table(draft, window, from_bytes(entry)))
}

/// One table, if a shift can bring the high bits that the block reads between the low ones.
fn by_folding(draft: &mut Draft<'_>, x: Slot, block: Block) -> Option<Slot> {
    let read = block.read();
    if read.count_ones() > 4 {
        return None;
    }
    let table = |by: i32| {
        let mut table = [None; 16];
        for byte in (0..=read).filter(|byte| byte & !read == 0) {
            let entry = &mut table[usize::from((byte ^ byte >> by) & 0xf)];
            entry.replace(block.apply(byte)).is_none().then_some(())?;
        }
        Some((by, from_bytes(|index| table[index].unwrap_or(0).into())))
    };
    let (by, table) = (1..=4).find_map(table)?;
    let wanted = draft.mask(I8, x, read.into());
    let lowered = draft.shift(I16, wanted, -by);
    let folded = draft.xor(wanted, lowered);
    Some(from_table(draft, folded, table))
}

/// Looks up the low nibble of each byte.
fn from_table(draft: &mut Draft<'_>, x: Slot, table: u128) -> Slot {
    let (table, indices) = (draft.constant(table), draft.mask(I8, x, 0x0f));
    draft.look_up(table, indices)
}
