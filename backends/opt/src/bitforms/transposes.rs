//! Plans that transpose each 64-bit lane, as eight rows of eight bits, with one GFNI instruction.
//!
//! `bytemap` multiplies each byte of its first operand by the matrix in its second. If the data are the
//! matrix, and the bytes are 1, 2, 4 and so on, then byte `j` of the result has bit `j` of every byte
//! of the data. What moved bits between bytes before that moves them within bytes after it.

use super::blocks::Map;
use super::bytes::by_blocks;
use super::program::{Draft, Machine, Program, Slot, cheapest, repeated};
use isle_ir::Opcode;
use isle_ir::Type::I64;
use isle_ir::eval::set_bits;

/// The bit of the input that the transposition puts at this place.
fn origin(place: u32) -> u32 {
    8 * (7 - place % 8) + place / 8
}

fn transpose(draft: &mut Draft<'_>, x: Slot) -> Slot {
    let units = draft.constant(repeated(I64, 0x8040_2010_0804_0201));
    draft.binary(Opcode::Bytemap, I64, units, x)
}

/// The cheapest way to compute a map of one input with a transposition before its blocks, after them,
/// or both.
pub fn plan(machine: Machine<'_>, columns: &[u64]) -> Option<Program> {
    machine.work(Opcode::Bytemap, I64)?;
    let proposal = |(before, after): (bool, bool)| {
        let column = |place: u32| {
            let column = columns[if before { origin(place) } else { place } as usize];
            match after {
                true => set_bits(column).map(|bit| 1 << origin(bit)).sum(),
                false => column,
            }
        };
        let between: Vec<u64> = (0..64).map(column).collect();
        let between = by_blocks(machine, &Map::new(I64, &[&between]))?;
        Program::write_one(machine, 1, |draft, inputs| {
            let x = if before {
                transpose(draft, inputs[0])
            } else {
                inputs[0]
            };
            let y = draft.include(&between, &[vec![x]])[0][0];
            if after { transpose(draft, y) } else { y }
        })
    };
    cheapest([(true, false), (false, true), (true, true)].map(proposal))
}
