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
    // A target that cannot look up bytes has only slow shuffles.
    let can_unzip = machine.may_group && map.bytes() > 1 && machine.has(Opcode::Swizzle, Type::I8);
    if !can_unzip || map.terms.is_empty() {
        return directly(machine, map);
    }
    // Only the cut that looks best by itself is followed further, which keeps the search short.
    let mut sizes = vec![map.bytes() / 2, 1];
    sizes.dedup();
    let cuts = sizes
        .iter()
        .flat_map(|&from| sizes.iter().map(move |&to| [from, to]));
    let priced = cuts.filter_map(|cut| Some((unzipped(machine, map, cut, directly)?.price(), cut)));
    let cut = priced.min_by_key(|&(price, _)| price).map(|(_, cut)| cut);
    cheapest([
        directly(machine, map),
        with_moves_apart(machine, map),
        cut.and_then(|cut| unzipped(machine, map, cut, plan)),
    ])
}

type Planner = fn(Machine<'_>, &Map) -> Option<Program>;

fn directly(machine: Machine<'_>, map: &Map) -> Option<Program> {
    cheapest([by_blocks(machine, map), by_pairs(machine, map)])
}

/// About the least work that a plan can take for one vector. Each block that is no plain move needs
/// an operation and an xor, which serve all the bytes of a lane at best.
pub fn least_work(map: &Map) -> u32 {
    let blocks = map
        .terms
        .iter()
        .filter(|term| term.block != Block::IDENTITY);
    (4 * blocks.count() / map.bytes()) as u32
}

fn with_twins_merged(machine: Machine<'_>, map: &Map, [kept, twin]: [usize; 2]) -> Option<Program> {
    let rest = plan(machine, &map.only(|term| term.from.vector != twin))?;
    Program::write(machine, map.inputs, rest.group, |draft, inputs| {
        let mut inputs = inputs.to_vec();
        let pairs = inputs[kept].iter().zip(&inputs[twin]);
        inputs[kept] = pairs.map(|(&x, &y)| draft.xor(x, y)).collect();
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
fn unzipped(
    machine: Machine<'_>,
    map: &Map,
    [from, to]: [usize; 2],
    planner: Planner,
) -> Option<Program> {
    let halves = planner(machine, &map.halved(from, to))?;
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
