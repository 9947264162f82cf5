//! Finds the cycles, and guesses how often each block runs.
//!
//! A block shares its frequency among its successors, so each case of a large switch counts for
//! little beside the loop's header. A loop multiplies the frequency.

use super::{Scan, Weight};
use crate::{MachineBlock, Shape};

/// How many times a loop is taken to go round.
const ROUNDS: Weight = 8.0;
const MAX_FREQUENCY: Weight = 1e9;
const MIN_FREQUENCY: Weight = 1e-9;

/// The chances of a branch going to a cold block, or to one that calls or returns, where that of
/// an ordinary block is 1.
const COLD_ODDS: Weight = 0.002;
const CALL_ODDS: Weight = 0.35;

/// What an instruction costs by its size alone. It is part of every block's weight.
pub(super) const SIZE_WEIGHT: Weight = 0.12;

#[derive(Clone, Copy)]
struct Loop {
    header: u32,
    last: u32,
    is_tangle: bool,
    /// How often it is entered, and how often its header runs.
    entries: Weight,
    frequency: Weight,
}

#[derive(Default)]
pub(super) struct Estimate {
    enclosing: Vec<Loop>,
    /// For each successor of a block: its odds, and whether it leaves the loop.
    branches: Vec<(Weight, bool)>,
}

impl Scan {
    /// A cycle runs from the target of a backward edge to its source. Cycles that overlap without
    /// nesting, as irreducible ones can, are stretched until they nest.
    fn find_cycles(&mut self, shape: &Shape) {
        for (index, block) in shape.blocks.iter().enumerate().rev() {
            let last_source = shape
                .predecessors(block)
                .last()
                .map(|source| source.index());
            let Some(mut end) = last_source.filter(|&last| last >= index) else {
                continue;
            };
            // Inner cycles are known already, and are stepped over.
            let (mut inner, mut is_tangled, mut has_call) = (index + 1, false, block.has_call);
            while inner <= end {
                let info = &self.blocks[inner];
                is_tangled |=
                    info.is_tangled || shape.predecessors(&shape.blocks[inner])[0].index() < index;
                has_call |= info.cycle_has_call || shape.blocks[inner].has_call;
                inner = inner.max(info.cycle_end as usize);
                end = end.max(inner);
                inner += 1;
            }
            let info = &mut self.blocks[index];
            (info.cycle_end, info.is_tangled, info.cycle_has_call) =
                (end as u32, is_tangled, has_call);
        }
    }

    pub(super) fn estimate_frequencies(&mut self, shape: &Shape) {
        self.find_cycles(shape);
        self.estimate.enclosing.clear();
        let mut inner = Loop {
            header: 0,
            last: u32::MAX,
            is_tangle: false,
            entries: 1.0,
            frequency: 1.0,
        };
        self.blocks[0].weight = 1.0;
        for (index, block) in (0..).zip(&shape.blocks) {
            while inner.last < index {
                inner = self
                    .estimate
                    .enclosing
                    .pop()
                    .expect("the function holds every block");
            }
            let info = &mut self.blocks[index as usize];
            let mut frequency = info.weight.max(MIN_FREQUENCY).min(inner.frequency);
            info.starts_loop = info.cycle_end != 0
                && !(inner.is_tangle && (info.is_tangled || info.cycle_has_call));
            if info.starts_loop {
                // However many tests guard a loop, it may be where the time goes.
                let least = if block.cold { 0.0 } else { inner.frequency };
                self.estimate.enclosing.push(inner);
                inner = Loop {
                    header: index,
                    last: info.cycle_end,
                    is_tangle: info.is_tangled,
                    entries: frequency,
                    frequency: (frequency * ROUNDS).max(least).min(MAX_FREQUENCY),
                };
                frequency = inner.frequency;
            }
            if inner.is_tangle && !block.is_edge && !block.cold {
                // What flows along its backward edges is not known, so all its blocks count alike.
                frequency = inner.entries;
            }
            (info.weight, info.is_tangled) = (frequency + SIZE_WEIGHT, inner.is_tangle);
            match shape.successors(block) {
                [] => {}
                [only] if only.0 > index => self.blocks[only.index()].weight += frequency,
                [_] => {}
                _ => self.share_frequency(shape, block, frequency, &inner),
            }
        }
    }

    fn share_frequency(
        &mut self,
        shape: &Shape,
        block: &MachineBlock,
        frequency: Weight,
        inner: &Loop,
    ) {
        let branches = &mut self.estimate.branches;
        branches.clear();
        let mut total = 0.0;
        for &(mut next) in shape.successors(block) {
            if shape.blocks[next.index()].is_edge {
                next = shape.successors(&shape.blocks[next.index()])[0];
            }
            let target = &shape.blocks[next.index()];
            let leaves = !(inner.header..=inner.last).contains(&next.0);
            let odds = if target.cold {
                COLD_ODDS
            } else if leaves {
                1.0 / (ROUNDS - 1.0)
            } else if target.has_call || target.successors.is_empty() {
                CALL_ODDS
            } else {
                1.0
            };
            total += odds;
            branches.push((odds, leaves));
        }
        for (next, &(odds, leaves)) in shape.successors(block).iter().zip(&*branches) {
            let share = frequency * odds / total;
            self.blocks[next.index()].weight = if leaves {
                share.min(inner.entries)
            } else {
                share
            };
        }
    }
}
