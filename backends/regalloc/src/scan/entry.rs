//! Decides what the registers hold where a block starts. At a join this is only a decree: `edges`
//! later makes each predecessor meet it.

use super::liveness::contains;
use super::registers::Resident;
use super::{Mask, NO_REGISTER, NONE, Number, OpenCycle, Scan, bit, class_mask, members};
use crate::shape::{MachineBlock, Shape};
use isle_ir::Span;

/// A guess at how often a block runs.
pub(super) fn weight(block: &MachineBlock) -> f32 {
    (1u32 << (3 * block.depth.min(8))) as f32 * if block.cold { 1.0 / 64.0 } else { 1.0 }
}

impl Scan {
    pub(super) fn enter_block(&mut self, shape: &Shape, index: usize) {
        let block = &shape.blocks[index];
        self.position = block.steps.start;
        self.weight = weight(block);
        while self
            .cycles
            .pop_if(|cycle| cycle.steps.end <= block.steps.start)
            .is_some()
        {}
        match shape.predecessors(block) {
            [] => {}
            [only] if !block.is_join() => self.inherit(only.index(), index),
            _ => self.enter_join(shape, index),
        }
    }

    pub(super) fn leave_block(&mut self, shape: &Shape, index: usize) {
        let block = &shape.blocks[index];
        for at in block.args.range() {
            let (future, arg) = (
                self.block_value_futures[at],
                &mut self.values[shape.block_values[at].index()],
            );
            if future.next_use != self.position {
                arg.next_use = future.next_use;
            }
        }
        if !block.successors.is_empty() {
            self.blocks[index].at_exit = self.snapshot();
        }
    }

    #[inline]
    pub(super) fn is_live_in(&self, value: u32, block: usize) -> bool {
        contains(
            self.live.live_in(block),
            self.values[value as usize].live_bit,
        )
    }

    /// Starts `block` with the registers that `source` ended with.
    fn inherit(&mut self, source: usize, block: usize) {
        if source + 1 == block {
            for register in members(self.registers.occupied) {
                if !self.is_live_in(self.occupant(register), block) {
                    self.release(self.occupant(register));
                }
            }
            return;
        }
        self.release_all(Mask::MAX);
        for at in self.blocks[source].at_exit.range() {
            let Resident {
                value,
                register,
                dirty,
            } = self.residents[at];
            if self.is_live_in(value, block) {
                self.occupy(register, value, dirty);
            }
        }
    }

    fn enter_join(&mut self, shape: &Shape, index: usize) {
        let block = &shape.blocks[index];
        let sources = shape
            .predecessors(block)
            .iter()
            .map(|source| source.index())
            .filter(|&source| source < index);
        // An edge's own block vanishes if it needs no moves, and a jump with it.
        let rank = |&source: &usize| {
            let source = &shape.blocks[source];
            (
                !source.cold,
                source.depth,
                source.is_edge && source.steps.len() == 1,
            )
        };
        let model = sources
            .clone()
            .max_by_key(rank)
            .expect("a block comes after one of its predecessors");
        self.inherit(model, index);
        for other in sources.filter(|&other| other != model) {
            self.agree_with(other, shape.blocks[other].cold && !block.cold);
        }
        let cycle_end = self.blocks[index].cycle_end as usize;
        if cycle_end == 0 {
            self.place_params(shape, index, model);
        } else {
            let steps = Span {
                start: block.steps.start,
                end: shape.blocks[cycle_end].steps.end,
            };
            self.shed_idle_values(index, steps);
            let reserved = self.place_params(shape, index, model);
            self.settle_invariants(index, steps);
            self.cycles.push(OpenCycle { steps, reserved });
        }
        self.blocks[index].at_entry = self.snapshot();
    }

    /// A value that `source` has in memory is left there, unless `source` rarely runs.
    fn agree_with(&mut self, source: usize, is_rare: bool) {
        let mut shared = 0;
        for resident in &self.residents[self.blocks[source].at_exit.range()] {
            let here = bit(self.values[resident.value as usize].current);
            shared |= here;
            self.registers.dirty |= if resident.dirty { here } else { 0 };
        }
        if !is_rare {
            self.release_all(!shared);
        }
    }

    /// Parameters stay where `model` has their arguments if they can. Gives their registers.
    fn place_params(&mut self, shape: &Shape, index: usize, model: usize) -> Mask {
        let params = shape.blocks[index].params.range();
        let before = self.registers.occupied;
        for (at, arg) in params
            .clone()
            .zip(&shape.block_values[shape.blocks[model].args.range()])
        {
            let param = shape.block_values[at].index() as u32;
            let residents = &self.residents[self.blocks[model].at_exit.range()];
            let held = residents
                .iter()
                .find(|resident| resident.value as usize == arg.index());
            let info = &self.values[param as usize];
            let free = self.free_registers(info.class);
            let needs_saving = self.faces_call(info) && free & self.callee_saved != 0;
            let suitable = if needs_saving {
                free & self.callee_saved
            } else {
                free
            };
            // The register of the parameter that this one flows into saves a move further on.
            let home = if info.group == param {
                0
            } else {
                self.wishes(info).0
            };
            let wishes = [home, held.map_or(0, |held| bit(held.register))];
            if let Some(wish) = wishes.into_iter().find(|wish| wish & suitable != 0)
                && !self.block_value_futures[at].dies
            {
                self.define(wish.trailing_zeros() as Number, param);
            }
        }
        for at in params {
            let param = shape.block_values[at].index() as u32;
            if !self.block_value_futures[at].dies
                && self.values[param as usize].current == NO_REGISTER
            {
                self.place_param(param);
            }
            let info = &mut self.values[param as usize];
            if info.live_bit != NONE {
                self.live.owners[info.live_bit as usize] = param;
            }
            // The values that come round a cycle aim for the parameter itself.
            if self.blocks[index].cycle_end != 0 {
                info.home = info.current;
            }
        }
        self.registers.occupied & !before
    }

    /// With no register free, the parameter takes one whose value is needed later, or none.
    fn place_param(&mut self, param: u32) {
        let class = self.values[param as usize].class;
        if self.free_registers(class) == 0 {
            let victim = self
                .furthest(class_mask(class))
                .map(|register| self.occupant(register));
            let Some(victim) =
                victim.filter(|&victim| self.distance(victim) > self.distance(param))
            else {
                return;
            };
            self.release(victim);
            let victim = &mut self.values[victim as usize];
            if victim.is_param && victim.start == self.position {
                victim.first = NO_REGISTER;
            }
        }
        self.define(self.choose(param, self.free_registers(class), 0), param);
    }

    /// Where a cycle is short of registers, values that it never uses leave before it starts.
    fn shed_idle_values(&mut self, index: usize, steps: Span) {
        let pressure = self.blocks[index].pressure;
        let is_idle = |scan: &Self, value: u32| scan.values[value as usize].next_use >= steps.end;
        for class in 0..2 {
            let all = self.allocatable(class);
            let excess = |count: [u32; 2], room: Mask| {
                count[usize::from(class)].saturating_sub(room.count_ones())
            };
            // One more, for a result that cannot share a register with any input.
            let anywhere = pressure.anywhere.map(|count| count + 1);
            let excess =
                excess(anywhere, all).max(excess(pressure.across_calls, all & self.callee_saved));
            if excess == 0 {
                continue;
            }
            let in_memory = |&value: &u32| {
                let info = &self.values[value as usize];
                info.class == class && info.current == NO_REGISTER && is_idle(self, value)
            };
            for _ in self.live.live_in_values(index).filter(in_memory).count()..excess as usize {
                let idle = members(all & self.registers.occupied)
                    .filter(|&register| is_idle(self, self.occupant(register)));
                let Some(victim) =
                    self.furthest(idle.fold(0, |mask, register| mask | bit(register)))
                else {
                    break;
                };
                self.release_all(bit(victim));
            }
        }
    }

    /// Gives the values that a cycle uses but does not define registers that last through it.
    fn settle_invariants(&mut self, index: usize, steps: Span) {
        let lasting = if self.blocks[index].pressure.has_call {
            self.callee_saved
        } else {
            Mask::MAX
        };
        for register in members(self.registers.occupied & !lasting) {
            let value = self.occupant(register);
            if self.values[value as usize].start < steps.start {
                let dirty = self.release(value);
                self.settle(value, lasting, dirty);
            }
        }
        let mut absent = std::mem::take(&mut self.absent);
        absent.extend(self.live.live_in_values(index).filter(|&value| {
            let info = &self.values[value as usize];
            info.current == NO_REGISTER && info.next_use < steps.end
        }));
        for value in absent.drain(..) {
            self.settle(value, lasting, false);
        }
        self.absent = absent;
    }

    fn settle(&mut self, value: u32, allowed: Mask, dirty: bool) {
        let free = self.free_registers(self.values[value as usize].class) & allowed;
        if free != 0 {
            self.occupy(self.choose(value, free, 0), value, dirty);
        }
    }
}
