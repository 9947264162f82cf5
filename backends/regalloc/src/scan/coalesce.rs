//! Gathers each block parameter and its arguments into one variable, as far as their lifetimes do
//! not overlap. A jump then moves nothing for an argument that is in memory.
//!
//! ```text
//! block1(b):                  a, b and c become one variable. If b were used after c is made,
//!     c = iadd b, 1           c would stay apart, and the jump would copy it.
//!     jump block1(c)          (block0 ends with `jump block1(a)`)
//! ```
//!
//! A lifetime is a sorted list of ranges. Two are merged by fitting the shorter into the gaps of
//! the longer, starting from where that one last grew.

use super::{EdgeCopy, NONE, Scan, Variable};
use crate::Shape;
use isle_ir::{Block, Span};

/// The list steps that each attempt to merge adds to a common budget. An attempt that would
/// overdraw it fails, which costs a copy and keeps the work linear.
const STEPS_PER_MERGE: u32 = 64;

#[derive(Clone, Copy)]
struct Range {
    start: u32,
    end: u32,
    previous: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct Lifetime {
    /// The lifetime that it has been merged into, or itself.
    parent: u32,
    first: u32,
    /// The range from which a search starts.
    cursor: u32,
    ranges: u32,
    /// The last lifetime that it was found to overlap.
    rival: u32,
    /// The last parameter for which it was counted as an argument, and how often.
    counted: (u32, u32),
    variable: u32,
}

#[derive(Default)]
pub(super) struct Lifetimes {
    lifetimes: Vec<Lifetime>,
    ranges: Vec<Range>,
    budget: u32,
    /// Ranges to be moved, each with the range that it is to follow.
    insertions: Vec<(u32, u32)>,
}

impl Lifetimes {
    pub fn reset(&mut self, block_values: usize) {
        self.lifetimes.clear();
        self.lifetimes.reserve(block_values);
        self.ranges.clear();
        self.ranges.reserve(2 * block_values);
        self.budget = 0;
    }

    #[inline]
    pub fn add(&mut self) -> u32 {
        let parent = self.lifetimes.len() as u32;
        self.lifetimes.push(Lifetime {
            parent,
            first: NONE,
            cursor: NONE,
            ranges: 0,
            rival: NONE,
            counted: (NONE, 0),
            variable: NONE,
        });
        parent
    }

    /// Adds a range before all the others. `start_range` completes it.
    #[inline]
    pub fn end_range(&mut self, lifetime: u32, end: u32) {
        let lifetime = &mut self.lifetimes[lifetime as usize];
        let added = self.ranges.len() as u32;
        if let Some(next) = self.ranges.get_mut(lifetime.first as usize) {
            next.previous = added;
        }
        self.ranges.push(Range {
            start: 0,
            end,
            previous: NONE,
            next: lifetime.first,
        });
        (lifetime.first, lifetime.cursor) = (added, added);
        lifetime.ranges += 1;
    }

    #[inline]
    pub fn start_range(&mut self, lifetime: u32, start: u32) {
        self.ranges[self.lifetimes[lifetime as usize].first as usize].start = start;
    }

    #[inline]
    fn find(&mut self, mut lifetime: u32) -> u32 {
        loop {
            let parent = self.lifetimes[lifetime as usize].parent;
            if parent == lifetime {
                return parent;
            }
            let above = self.lifetimes[parent as usize].parent;
            self.lifetimes[lifetime as usize].parent = above;
            lifetime = above;
        }
    }

    /// Counts one more argument of `param`, and gives how many so far share its lifetime.
    fn count(&mut self, lifetime: u32, param: u32) -> u32 {
        let root = self.find(lifetime);
        let counted = &mut self.lifetimes[root as usize].counted;
        *counted = (param, if counted.0 == param { counted.1 + 1 } else { 1 });
        counted.1
    }

    fn merge_if_disjoint(&mut self, a: u32, b: u32) {
        let (mut short, mut long) = (self.find(a), self.find(b));
        if short == long {
            return;
        }
        if self.lifetimes[short as usize].ranges > self.lifetimes[long as usize].ranges {
            std::mem::swap(&mut short, &mut long);
        }
        let Lifetime {
            first,
            rival,
            ranges,
            ..
        } = self.lifetimes[short as usize];
        if rival != NONE && self.find(rival) == long {
            return;
        }
        self.budget = self.budget.saturating_add(STEPS_PER_MERGE);
        if self.find_gaps(first, long).is_none() {
            self.lifetimes[short as usize].rival = long;
            return;
        }
        self.lifetimes[short as usize].parent = long;
        let long = &mut self.lifetimes[long as usize];
        long.ranges += ranges;
        long.cursor = self.insertions.last().map_or(long.cursor, |last| last.0);
        // Going backwards keeps the ranges that share a gap in order.
        for &(moved, previous) in self.insertions.iter().rev() {
            let link = match self.ranges.get_mut(previous as usize) {
                Some(previous) => &mut previous.next,
                None => &mut long.first,
            };
            let next = std::mem::replace(link, moved);
            if let Some(next) = self.ranges.get_mut(next as usize) {
                next.previous = moved;
            }
            let moved = &mut self.ranges[moved as usize];
            (moved.previous, moved.next) = (previous, next);
        }
    }

    /// Fills `insertions`, if each range from `moved` on fits into a gap of `long`.
    fn find_gaps(&mut self, mut moved: u32, long: u32) -> Option<()> {
        let Lifetime { first, cursor, .. } = self.lifetimes[long as usize];
        let range = |index: u32| self.ranges.get(index as usize);
        let mut before = cursor;
        self.insertions.clear();
        while let Some(&Range {
            start, end, next, ..
        }) = range(moved)
        {
            while let Some(later) = range(before).filter(|range| range.start > start) {
                self.budget = self.budget.checked_sub(1)?;
                before = later.previous;
            }
            let mut after = range(before).map_or(first, |range| range.next);
            while let Some(earlier) = range(after).filter(|range| range.start <= start) {
                self.budget = self.budget.checked_sub(1)?;
                (before, after) = (after, earlier.next);
            }
            if range(before).is_some_and(|range| range.end > start)
                || range(after).is_some_and(|range| range.start < end)
            {
                return None;
            }
            self.budget = self.budget.checked_sub(1)?;
            self.insertions.push((moved, before));
            moved = next;
        }
        Some(())
    }
}

impl Scan {
    /// Until now, `Value::variable` has been a position in `Lifetimes`.
    pub(super) fn coalesce(&mut self, shape: &Shape) {
        for (index, block) in shape.blocks.iter().enumerate() {
            if !block.params.is_empty() {
                let sources = shape.predecessors(block);
                let forward = &sources[..sources.partition_point(|source| source.index() < index)];
                if forward.len() > 2 {
                    self.merge_commonest_arguments(shape, forward, index);
                }
                for source in forward {
                    self.merge_arguments(shape, source.index(), index);
                }
            }
            if !block.args.is_empty() && shape.successors(block)[0].index() <= index {
                self.merge_arguments(shape, index, shape.successors(block)[0].index());
            }
        }
        for value in &mut self.values {
            let mut own = NONE;
            let variable = match value.variable {
                NONE if !value.is_far => continue,
                NONE => &mut own,
                lifetime => {
                    let root = self.lifetimes.find(lifetime);
                    &mut self.lifetimes.lifetimes[root as usize].variable
                }
            };
            if *variable == NONE {
                *variable = self.variables.len() as u32;
                self.variables.push(Variable::NEW);
            }
            value.variable = *variable;
        }
        self.list_copies(shape);
    }

    /// A path that swaps two values must not decide for all the paths that leave them alone.
    fn merge_commonest_arguments(&mut self, shape: &Shape, sources: &[Block], target: usize) {
        for (nth, param_at) in shape.blocks[target].params.range().enumerate() {
            let (mut commonest, mut most) = (0, 0);
            for source in sources {
                let arg_at = shape.blocks[source.index()].args.start as usize + nth;
                if self.block_value_futures[arg_at].dies {
                    let lifetime = self.values[shape.block_values[arg_at].index()].variable;
                    let count = self.lifetimes.count(lifetime, param_at as u32);
                    if count > most {
                        (commonest, most) = (arg_at, count);
                    }
                }
            }
            if most > 1 {
                self.merge_argument(shape, commonest, param_at);
            }
        }
    }

    fn merge_arguments(&mut self, shape: &Shape, source: usize, target: usize) {
        let params = shape.blocks[target].params.range();
        for (arg_at, param_at) in shape.blocks[source].args.range().zip(params) {
            self.merge_argument(shape, arg_at, param_at);
        }
    }

    /// Takes positions among the shape's block values.
    #[inline]
    fn merge_argument(&mut self, shape: &Shape, arg_at: usize, param_at: usize) {
        if self.block_value_futures[arg_at].dies && !self.block_value_futures[param_at].dies {
            let [arg, param] =
                [arg_at, param_at].map(|at| &self.values[shape.block_values[at].index()]);
            if arg.width == param.width {
                self.lifetimes
                    .merge_if_disjoint(arg.variable, param.variable);
            }
        }
    }

    fn list_copies(&mut self, shape: &Shape) {
        self.copies.clear();
        for (index, block) in shape
            .blocks
            .iter()
            .enumerate()
            .filter(|pair| !pair.1.args.is_empty())
        {
            let start = self.copies.len();
            let params = shape.blocks[shape.successors(block)[0].index()].params;
            for (arg, at) in shape.block_values[block.args.range()]
                .iter()
                .zip(params.range())
            {
                let (arg, param) = (arg.index(), shape.block_values[at].index());
                if self.values[arg].variable != self.values[param].variable
                    && !self.block_value_futures[at].dies
                {
                    self.values[param].is_copied = true;
                    self.copies.push(EdgeCopy {
                        arg: arg as u32,
                        param: param as u32,
                    });
                }
            }
            self.blocks[index].copies = Span::new(start, self.copies.len());
        }
    }
}
