//! Which values are live into each block.
//!
//! Values that can never be live in the same block share a bit, so a set's width follows the
//! register pressure and not the size of the function. Even bits are integers; odd ones, floats.

use super::{NONE, Scan, members};
use crate::shape::Shape;
use crate::{OperandKind, VReg};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Default)]
struct Word {
    live_in: u64,
    defined: u64,
}

#[derive(Default)]
pub(super) struct Liveness {
    /// The width of a set.
    pub words: usize,
    live_in: Vec<u64>,
    /// For each block, the word that is being worked out.
    column: Vec<Word>,
    /// The set that a walk is working on.
    pub current: Vec<u64>,
    /// The value that has each bit, as of the forward walk's position.
    pub owners: Vec<u32>,
    /// Bits that have been live across a call, since the backward walk met their value.
    pub crossing: Vec<u64>,
    /// Each use of a value outside its block: the block, and the value.
    far_uses: Vec<(u32, u32)>,
    cycles: Vec<u32>,
    taken_bits: BinaryHeap<Reverse<(u32, u32)>>,
    free_bits: [Vec<u32>; 2],
    pending: Vec<u32>,
}

#[inline]
pub(super) fn contains(set: &[u64], bit: u32) -> bool {
    set.get(bit as usize / 64)
        .is_some_and(|word| word >> (bit % 64) & 1 != 0)
}

/// Sets or clears a bit, and gives what it was.
#[inline]
pub(super) fn replace(set: &mut [u64], bit: u32, present: bool) -> bool {
    let word = &mut set[bit as usize / 64];
    let was = *word >> (bit % 64) & 1 != 0;
    *word ^= u64::from(was != present) << (bit % 64);
    was
}

/// How many members of each class a set has.
pub(super) fn count_by_class(set: &[u64]) -> [u32; 2] {
    [0, 1].map(|class| {
        set.iter()
            .map(|word| (word >> class & 0x5555_5555_5555_5555).count_ones())
            .sum()
    })
}

impl Liveness {
    pub fn clear(&mut self) {
        self.words = 0;
        self.current.clear();
        self.crossing.clear();
    }

    #[inline]
    pub fn live_in(&self, block: usize) -> &[u64] {
        &self.live_in[block * self.words..][..self.words]
    }

    pub fn live_in_values(&self, block: usize) -> impl Iterator<Item = u32> {
        let words = self.live_in(block).iter().enumerate();
        words.flat_map(move |(index, &word)| {
            members(word).map(move |bit| self.owners[64 * index + usize::from(bit)])
        })
    }

    /// Sets `current` to what is live at the end of `block`, its jump's arguments aside.
    #[inline]
    pub fn start_at_exit(&mut self, shape: &Shape, block: usize) {
        for (index, word) in self.current.iter_mut().enumerate() {
            let successors = shape.successors(&shape.blocks[block]).iter();
            *word = successors.fold(0, |all, next| {
                all | self.live_in[next.index() * self.words + index]
            });
        }
    }

    /// Spreads one word of the sets from the uses back to the definitions. A block is visited again
    /// only when its word gains a bit, so no shape of graph can cost more than 64 passes.
    fn propagate(&mut self, shape: &Shape) {
        for first in (0..shape.blocks.len() as u32).rev() {
            // Edges that lead backwards are followed last, when the others have done their part.
            self.spread(shape, first, first);
        }
        while let Some(block) = self.pending.pop() {
            self.spread(shape, block, 0);
        }
    }

    /// Blocks before `unvisited` will spread what they gain without being asked.
    #[inline]
    fn spread(&mut self, shape: &Shape, block: u32, unvisited: u32) {
        let live = self.column[block as usize].live_in;
        for source in shape.predecessors(&shape.blocks[block as usize]) {
            let word = &mut self.column[source.index()];
            let gained = live & !word.defined & !word.live_in;
            word.live_in |= gained;
            if gained != 0 && source.0 >= unvisited {
                self.pending.push(source.0);
            }
        }
    }
}

impl Scan {
    pub(super) fn find_live_sets(&mut self, shape: &Shape) {
        self.find_cycles(shape);
        self.find_far_uses(shape);
        self.assign_bits();
        let live = &mut self.live;
        live.live_in.resize(live.words * shape.blocks.len(), 0);
        live.current.resize(live.words, 0);
        live.crossing.resize(live.words, 0);
        live.owners.resize(64 * live.words, 0);
        let word_of = |&(_, value): &(u32, u32)| self.values[value as usize].live_bit as usize / 64;
        let mut far_uses = std::mem::take(&mut live.far_uses);
        if live.words > 1 {
            far_uses.sort_unstable_by_key(word_of);
        }
        // Bits are given out from the lowest, so every word has some use.
        for uses in far_uses.chunk_by(|a, b| word_of(a) == word_of(b)) {
            live.column.clear();
            live.column.resize(shape.blocks.len(), Word::default());
            for &(block, value) in uses {
                let value = &self.values[value as usize];
                live.column[block as usize].live_in |= 1 << (value.live_bit % 64);
                live.column[value.block as usize].defined |= 1 << (value.live_bit % 64);
            }
            live.propagate(shape);
            let places = live.live_in[word_of(&uses[0])..]
                .iter_mut()
                .step_by(live.words);
            places
                .zip(&live.column)
                .for_each(|(place, word)| *place = word.live_in);
        }
        live.far_uses = far_uses;
    }

    /// A cycle runs from the target of a backward edge to its source. Cycles that overlap without
    /// nesting, as irreducible ones can, are stretched until they nest.
    fn find_cycles(&mut self, shape: &Shape) {
        let later = &mut self.live.cycles;
        later.clear();
        for (index, block) in shape.blocks.iter().enumerate().rev() {
            let sources = shape.predecessors(block).iter().map(|source| source.0);
            let Some(mut end) = sources.max().filter(|&last| last as usize >= index) else {
                continue;
            };
            while let Some(inner) = later.pop_if(|inner| *inner <= end) {
                end = end.max(self.blocks[inner as usize].cycle_end);
            }
            self.blocks[index].cycle_end = end;
            later.push(index as u32);
        }
        later.clear();
    }

    fn find_far_uses(&mut self, shape: &Shape) {
        self.live.far_uses.clear();
        for (index, block) in (0u32..).zip(&shape.blocks) {
            while self
                .live
                .cycles
                .pop_if(|start| self.blocks[*start as usize].cycle_end < index)
                .is_some()
            {}
            if self.blocks[index as usize].cycle_end != 0 {
                self.live.cycles.push(index);
            }
            for param in &shape.block_values[block.params.range()] {
                self.values[param.index()].block = index;
            }
            let steps = &shape.steps[block.steps.range()];
            let operands =
                steps[0].operands.start as usize..steps[steps.len() - 1].operands.end as usize;
            for operand in &shape.operands[operands] {
                match operand.kind {
                    OperandKind::Def => self.values[operand.reg.index()].block = index,
                    OperandKind::Use => self.note_use(shape, operand.reg, index),
                }
            }
            for &arg in &shape.block_values[block.args.range()] {
                self.note_use(shape, arg, index);
            }
        }
        self.live.cycles.clear();
    }

    /// Until `assign_bits`, `live_bit` holds the last block in which the value may be live.
    #[inline]
    fn note_use(&mut self, shape: &Shape, reg: VReg, block: u32) {
        let value = &mut self.values[reg.index()];
        if value.block == block {
            return;
        }
        self.live.far_uses.push((block, reg.index() as u32));
        let cycles = &self.live.cycles;
        let mut last = block;
        if let Some(&entered) = cycles.get(cycles.partition_point(|&start| start <= value.block)) {
            last = self.blocks[entered as usize].cycle_end;
            value.end = value.end.max(shape.blocks[last as usize].steps.end - 1);
        }
        value.class = reg.class() as u8;
        value.live_bit = if value.live_bit == NONE {
            last
        } else {
            value.live_bit.max(last)
        };
    }

    /// Values are numbered in the order of their definitions.
    fn assign_bits(&mut self) {
        let live = &mut self.live;
        live.taken_bits.clear();
        live.free_bits.iter_mut().for_each(Vec::clear);
        let mut unused = [0, 1];
        for value in self
            .values
            .iter_mut()
            .filter(|value| value.live_bit != NONE)
        {
            let class = usize::from(value.class);
            // Bits are recycled only once the first word is full.
            while unused[class] >= 64
                && let Some(&Reverse((last_block, bit))) = live.taken_bits.peek()
                && last_block < value.block
            {
                live.taken_bits.pop();
                live.free_bits[bit as usize % 2].push(bit);
            }
            let bit = live.free_bits[class].pop().unwrap_or_else(|| {
                unused[class] += 2;
                unused[class] - 2
            });
            live.taken_bits.push(Reverse((value.live_bit, bit)));
            value.live_bit = bit;
            live.words = live.words.max(bit as usize / 64 + 1);
        }
    }
}
