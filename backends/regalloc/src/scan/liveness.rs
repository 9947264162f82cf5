//! Which values are live into each block.
//!
//! Only values that are used outside their block are in the sets, and those that can never be live
//! in the same block share a bit. The sets together may take only so much memory for each operand.
//! A value for which no bit is left is kept as one interval instead: it counts as live from its
//! definition to its last use, or to the end of the cycles around that use.

use super::{NONE, Scan, Value};
use crate::{OperandKind, Shape, VReg};

/// A set may have so many words, and one more for each operand of the average block.
const FREE_WORDS: usize = 4;

#[derive(Default)]
pub(super) struct Liveness {
    /// The width of a set.
    pub words: usize,
    /// A set for each block, and an empty one after the last.
    live_in: Vec<u64>,
    defined: Vec<u64>,
    /// The values that have had each bit form a stack: its top, and what lies under each value.
    pub owners: Vec<u32>,
    pub previous_owners: Vec<u32>,
    /// Each use of a value outside its block: the block, and the value.
    far_uses: Vec<(u32, u32)>,
    /// The cycles around the current block, by their first blocks.
    cycles: Vec<u32>,
    /// The bits that become free after each block form a list: its head, and each bit's successor.
    expiring: Vec<u32>,
    next_expiring: Vec<u32>,
    free_bits: Vec<u32>,
    pending: Vec<u32>,
}

impl Liveness {
    pub fn clear(&mut self) {
        self.words = 0;
    }

    #[inline]
    pub fn live_in(&self, block: usize, word: usize) -> u64 {
        self.live_in[block * self.words + word]
    }

    /// Whether `value` is live into `block`, whose first step is `start`.
    #[inline]
    pub fn is_live_in(&self, value: &Value, block: usize, start: u32) -> bool {
        // Outside its interval, the bit is another value's.
        let bit = value.live_bit as usize;
        value.start < start
            && start < value.end
            && (value.live_bit == NONE || self.live_in(block, bit / 64) >> (bit % 64) & 1 != 0)
    }

    /// Spreads one word of the sets from the uses back to the definitions. A block is visited again
    /// only when its word gains a bit, so no shape of graph can cost more than 64 passes.
    fn propagate(&mut self, shape: &Shape, word: usize) {
        for first in (0..shape.blocks.len() as u32).rev() {
            // Edges that lead backwards are followed last, when the others have done their part.
            self.spread(shape, word, first, first);
        }
        while let Some(block) = self.pending.pop() {
            self.spread(shape, word, block, 0);
        }
    }

    /// Blocks before `unvisited` will spread what they gain without being asked.
    #[inline(always)]
    fn spread(&mut self, shape: &Shape, word: usize, block: u32, unvisited: u32) {
        let live = self.live_in(block as usize, word);
        if live == 0 {
            return;
        }
        for source in shape.predecessors(&shape.blocks[block as usize]) {
            let at = source.index() * self.words + word;
            let gained = live & !self.defined[at] & !self.live_in[at];
            self.live_in[at] |= gained;
            if gained != 0 && source.0 >= unvisited {
                self.pending.push(source.0);
            }
        }
    }
}

impl Scan {
    pub(super) fn find_live_sets(&mut self, shape: &Shape) {
        self.find_far_uses(shape);
        let operands = shape.operands.len() + shape.block_values.len();
        let budget = 64 * (FREE_WORDS + operands / shape.blocks.len());
        self.assign_bits(shape, self.max_live_bits.unwrap_or(budget));
        let live = &mut self.live;
        live.words = live.owners.len().div_ceil(64);
        for sets in [&mut live.live_in, &mut live.defined] {
            sets.clear();
            sets.resize(live.words * (shape.blocks.len() + 1), 0);
        }
        for &(block, value) in &live.far_uses {
            let value = &self.values[value as usize];
            if value.live_bit != NONE {
                let (word, mask) = (value.live_bit as usize / 64, 1 << (value.live_bit % 64));
                live.live_in[block as usize * live.words + word] |= mask;
                live.defined[value.block as usize * live.words + word] |= mask;
            }
        }
        (0..live.words).for_each(|word| live.propagate(shape, word));
    }

    /// Also gives each parameter and argument a lifetime, for the survey to fill in.
    fn find_far_uses(&mut self, shape: &Shape) {
        self.live.far_uses.clear();
        self.live.far_uses.reserve(shape.operands.len());
        self.live.cycles.clear();
        for (index, block) in (0u32..).zip(&shape.blocks) {
            let has_ended = |start: &mut u32| self.blocks[*start as usize].cycle_end < index;
            while self.live.cycles.pop_if(has_ended).is_some() {}
            if self.blocks[index as usize].cycle_end != 0 {
                self.live.cycles.push(index);
            }
            for param in &shape.block_values[block.params.range()] {
                let param = &mut self.values[param.index()];
                (param.block, param.variable) = (index, self.lifetimes.add());
            }
            for operand in shape.operands_of(block) {
                match operand.kind {
                    OperandKind::Def => self.values[operand.reg.index()].block = index,
                    OperandKind::Use => self.note_use(shape, operand.reg, index),
                }
            }
            for &arg in &shape.block_values[block.args.range()] {
                let value = &mut self.values[arg.index()];
                if value.constant == NONE {
                    if value.variable == NONE {
                        value.variable = self.lifetimes.add();
                    }
                    self.note_use(shape, arg, index);
                }
            }
        }
    }

    /// Until `assign_bits`, `live_bit` holds the last block in which the value may be live.
    #[inline(always)]
    fn note_use(&mut self, shape: &Shape, reg: VReg, block: u32) {
        let value = &mut self.values[reg.index()];
        if value.block == block {
            return;
        }
        self.live.far_uses.push((block, reg.index() as u32));
        if value.is_far && value.live_bit >= block {
            return;
        }
        (value.is_far, value.live_bit, value.class) = (true, block, reg.class());
        let cycles = &self.live.cycles;
        if cycles.last().is_some_and(|&start| start > value.block) {
            let entered = cycles[cycles.partition_point(|&start| start <= value.block)];
            value.live_bit = self.blocks[entered as usize].cycle_end;
            value.end = shape.blocks[value.live_bit as usize].steps.end;
        }
    }

    /// Values are numbered in the order of their definitions.
    fn assign_bits(&mut self, shape: &Shape, limit: usize) {
        let live = &mut self.live;
        for per_bit in [&mut live.owners, &mut live.next_expiring] {
            per_bit.clear();
            per_bit.reserve(64);
        }
        live.free_bits.clear();
        live.previous_owners.resize(self.values.len(), NONE);
        live.expiring.clear();
        live.expiring.resize(shape.blocks.len(), NONE);
        let mut expired = 0;
        for (index, value) in (0..).zip(&mut self.values).filter(|pair| pair.1.is_far) {
            // Bits are recycled only once the first word is full.
            while live.owners.len() >= 64 && expired < value.block {
                let mut bit = live.expiring[expired as usize];
                while bit != NONE {
                    live.free_bits.push(bit);
                    bit = live.next_expiring[bit as usize];
                }
                expired += 1;
            }
            let bit = match live.free_bits.pop() {
                Some(bit) => bit,
                None if live.owners.len() == limit => NONE,
                None => {
                    live.owners.push(NONE);
                    live.next_expiring.push(NONE);
                    live.owners.len() as u32 - 1
                }
            };
            let last_block = std::mem::replace(&mut value.live_bit, bit);
            if bit != NONE {
                live.next_expiring[bit as usize] =
                    std::mem::replace(&mut live.expiring[last_block as usize], bit);
                live.previous_owners[index as usize] =
                    std::mem::replace(&mut live.owners[bit as usize], index);
            }
        }
    }
}
