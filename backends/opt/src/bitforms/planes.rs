//! Searches for the cheapest way to compute a map from its blocks.
//!
//! A block is applied to all bytes of a vector, and is wasted on those that it is not meant for. So
//! it can pay to *unzip* two vectors first, into one with the low halves of their lanes and one with
//! the high halves, or into even and odd bytes. What remains is a map on narrower lanes, with twice
//! as many inputs and outputs, which are zipped together again. An input that is not read, or an
//! output that is zero, costs nothing.
//!
//! Spreading 32 bits over 64 unzips once: the low halves of two vectors fill one, its low nibbles
//! give the even bytes of both results, and its high nibbles the odd bytes. A dense matrix unzips
//! three times, into *planes* that each hold one byte of the lanes of eight vectors.

use super::blocks::{Block, Map, Term};
use super::bytes::{by_blocks, by_pairs};
use super::program::{Machine, Program, cheapest};
use isle_ir::{Opcode, Type};

pub fn plan(machine: Machine<'_>, map: &Map) -> Option<Program> {
    if let Some(twins) = map.twin_inputs() {
        return with_twins_merged(machine, map, twins);
    }
    let direct = cheapest([by_blocks(machine, map), by_pairs(machine, map)]);
    // A target that cannot look up bytes has only slow shuffles.
    let can_unzip = map.bytes() > 1 && machine.has(Opcode::Swizzle, Type::I8);
    if !can_unzip || map.terms.is_empty() {
        return direct;
    }
    let mut sizes = vec![map.bytes() / 2, 1];
    sizes.dedup();
    let choices = sizes
        .iter()
        .flat_map(|&from| sizes.iter().map(move |&to| [from, to]));
    let unzipped = choices.map(|sizes| unzipped(machine, map, sizes));
    cheapest(
        [direct, with_moves_apart(machine, map)]
            .into_iter()
            .chain(unzipped),
    )
}

fn with_twins_merged(machine: Machine<'_>, map: &Map, [kept, twin]: [usize; 2]) -> Option<Program> {
    let rest = plan(machine, &map.only(|term| term.from.vector != twin))?;
    Program::write(machine, map.inputs, rest.group, |draft, inputs| {
        let mut inputs = inputs.to_vec();
        for n in 0..rest.group {
            inputs[kept][n] = draft.xor(inputs[kept][n], inputs[twin][n]);
        }
        draft.include(&rest, &inputs)
    })
}

/// Bytes that only move need no planes. In a step of a CRC those are all but one.
fn with_moves_apart(machine: Machine<'_>, map: &Map) -> Option<Program> {
    let is_move = |term: &Term| term.block == Block::IDENTITY;
    let (moves, rest) = (map.only(is_move), map.only(|term| !is_move(term)));
    if moves.terms.is_empty() || rest.terms.is_empty() {
        return None;
    }
    let (moves, rest) = (by_blocks(machine, &moves)?, plan(machine, &rest)?);
    Program::write(machine, map.inputs, rest.group, |draft, inputs| {
        let (mut outputs, moved) = (draft.include(&rest, inputs), draft.include(&moves, inputs));
        for (output, &moved) in outputs.iter_mut().flatten().zip(moved.iter().flatten()) {
            *output = draft.xor(*output, moved);
        }
        outputs
    })
}

/// The sizes are those of the pieces into which the inputs and the outputs are cut.
fn unzipped(machine: Machine<'_>, map: &Map, [from, to]: [usize; 2]) -> Option<Program> {
    let halves = plan(machine, &map.halved(from, to))?;
    Program::write(machine, map.inputs, 2 * halves.group, |draft, inputs| {
        let mut parts = Vec::new();
        for (input, parity) in inputs.iter().flat_map(|input| [(input, 0), (input, 1)]) {
            let unzip = |pair: &[_]| draft.unzip(pair[0], pair[1], from, parity);
            parts.push(input.chunks(2).map(unzip).collect());
        }
        let parts = draft.include(&halves, &parts);
        let zip = |parts: &[Vec<_>]| {
            let vectors = 0..2 * halves.group;
            (vectors.map(|n| draft.zip(parts[0][n / 2], parts[1][n / 2], to, n % 2))).collect()
        };
        parts.chunks(2).map(zip).collect()
    })
}
