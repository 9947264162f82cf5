//! Decides what the registers hold where paths meet. This is only a decree: `edges` later makes
//! each predecessor meet it.
//!
//! The earlier predecessors vote, each with its weight. A value stays in a register if reloading it
//! on the paths that lack it costs less than reloading it after the join.

use super::{NONE, Scan, Weight};
use crate::{PReg, PRegSet, Shape};

/// The chance that a value in a register is used before it is evicted, if no call comes before its
/// next use. After a call, it is taken to be none.
const CHANCE_OF_USE: Weight = 0.65;

/// A value that might be in a register at the start of a join.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub value: u32,
    /// The weight of the predecessors that need no reload for it, and of those that have not stored it.
    pub present: Weight,
    pub dirty: Weight,
    /// The register that leads the vote, and by how much.
    pub register: PReg,
    margin: Weight,
    /// At the start of a loop, the weight of its uses there, and the last block counted.
    pub heat: Weight,
    pub counted: u32,
}

impl Candidate {
    /// A running vote that finds the majority, if there is one.
    #[inline]
    fn vote(&mut self, register: PReg, weight: Weight) {
        if register == self.register {
            self.margin += weight;
        } else if weight >= self.margin {
            (self.register, self.margin) = (register, weight - self.margin);
        } else {
            self.margin -= weight;
        }
    }
}

impl Scan {
    pub(super) fn enter_join(&mut self, shape: &Shape, index: usize) {
        self.release_all(self.registers.occupied);
        for at in shape.blocks[index].params.range() {
            if !self.block_value_futures[at].dies {
                self.nominate(shape.block_values[at].index() as u32);
            }
        }
        let total = self.count_votes(shape, index);
        if self.blocks[index].starts_loop {
            self.enter_loop(shape, index, total);
        } else {
            if self.blocks[index].is_tangled {
                self.seat_at_home(total, self.blocks[index].cycle_end != 0);
            }
            self.seat_candidates(total);
            self.blocks[index].at_entry = self.snapshot();
        }
        for candidate in self.candidates.drain(..) {
            let variable = self.values[candidate.value as usize].variable;
            self.variables[variable as usize].candidate = NONE;
        }
    }

    #[inline]
    pub(super) fn nominate(&mut self, value: u32) -> usize {
        let variable = self.values[value as usize].variable;
        self.variables[variable as usize].candidate = self.candidates.len() as u32;
        self.candidates.push(Candidate {
            value,
            present: 0.0,
            dirty: 0.0,
            register: PReg::NONE,
            margin: 0.0,
            heat: 0.0,
            counted: NONE,
        });
        self.candidates.len() - 1
    }

    /// The candidate of the variable of `value`, which is made one if it is live into `block`.
    #[inline(always)]
    pub(super) fn candidate(&mut self, value: u32, block: usize) -> Option<&mut Candidate> {
        let variable = self
            .variables
            .get(self.values[value as usize].variable as usize)?;
        let index = match variable.candidate {
            NONE if self.is_live_in(value, block) => self.nominate(value),
            NONE => return None,
            index => index as usize,
        };
        Some(&mut self.candidates[index])
    }

    /// Gives the weight of all the voters.
    fn count_votes(&mut self, shape: &Shape, index: usize) -> Weight {
        let mut total = 0.0;
        let sources = shape.predecessors(&shape.blocks[index]).iter();
        for source in sources.take_while(|source| source.index() < index) {
            let (block, info) = (&shape.blocks[source.index()], self.blocks[source.index()]);
            let weight = info.weight;
            // An edge's own block vanishes if it needs no moves, and a jump with it.
            let say = if block.is_edge && info.copies.is_empty() {
                2.0 * weight
            } else {
                weight
            };
            total += weight;
            for at in info.at_exit.range() {
                let resident = self.residents[at];
                if let Some(candidate) = self.candidate(resident.value, index) {
                    candidate.present += weight;
                    candidate.dirty += if resident.dirty { weight } else { 0.0 };
                    candidate.vote(resident.register, say);
                }
            }
            for at in info.copies.range() {
                let copy = self.copies[at];
                let arg = &self.values[copy.arg as usize];
                // An argument that dies here leaves its register to the parameter.
                let handed_over =
                    (arg.heir == copy.param).then(|| self.register_at(info.at_exit, copy.arg));
                if let Some(candidate) = self.candidate(copy.param, index) {
                    candidate.present += weight;
                    candidate.dirty += weight;
                    if let Some(Some(register)) = handed_over {
                        candidate.vote(register, say);
                    }
                }
            }
        }
        total
    }

    fn is_worth_a_register(&self, candidate: &Candidate, total: Weight) -> bool {
        if candidate.present >= total || candidate.present == 0.0 {
            return candidate.present > 0.0;
        }
        let value = &self.values[candidate.value as usize];
        (value.next_use <= self.next_call() || self.is_pinned(value))
            && total - candidate.present < CHANCE_OF_USE * (self.weight + candidate.dirty)
    }

    /// In a tangle any block may jump to any other, so all joins agree with the tangle's start. A
    /// value that it left out may stay only if every predecessor has it.
    fn seat_at_home(&mut self, total: Weight, has_later_sources: bool) {
        let reserved = self
            .cycles
            .last()
            .map_or(PRegSet::empty(), |cycle| cycle.reserved);
        for index in 0..self.candidates.len() {
            let Candidate {
                value,
                register,
                present,
                dirty,
                ..
            } = self.candidates[index];
            let info = &self.values[value as usize];
            if self.is_pinned(info) {
                self.seat(value, self.home(info), dirty > 0.0);
            } else if !reserved.contains(register) && present >= total && !has_later_sources {
                continue;
            }
            self.candidates[index].present = 0.0;
        }
    }

    /// Candidates with a majority get their registers first.
    pub(super) fn seat_candidates(&mut self, total: Weight) {
        let mut is_anyone_waiting = false;
        for index in 0..self.candidates.len() {
            let candidate = self.candidates[index];
            if !self.is_worth_a_register(&candidate, total) {
                self.candidates[index].present = 0.0;
            } else if 2.0 * candidate.present >= total
                && self
                    .free_for(&self.values[candidate.value as usize])
                    .contains(candidate.register)
            {
                self.seat(candidate.value, candidate.register, candidate.dirty > 0.0);
            } else {
                is_anyone_waiting = true;
            }
        }
        if !is_anyone_waiting {
            return;
        }
        for index in 0..self.candidates.len() {
            let candidate = self.candidates[index];
            let value = &self.values[candidate.value as usize];
            if candidate.present == 0.0 || value.current != PReg::NONE {
                continue;
            }
            let free = self.free_for(value);
            let register = if free.contains(candidate.register) {
                candidate.register
            } else if !free.is_empty() {
                self.choose(value, free, PRegSet::empty())
            } else if let Some(victim) = self.furthest(self.allowed(value))
                && self.distance(self.occupant(victim)) > self.distance(candidate.value)
            {
                self.unseat(victim);
                victim
            } else {
                continue;
            };
            self.seat(candidate.value, register, candidate.dirty > 0.0);
        }
    }

    #[inline]
    fn is_new_param(&self, value: u32) -> bool {
        let value = &self.values[value as usize];
        value.is_param && value.start == self.position
    }

    /// A parameter's slot is not valid if a copy, which writes one place only, may bring it. Nor is
    /// it promised for one that comes round a cycle.
    #[inline]
    pub(super) fn seat(&mut self, value: u32, register: PReg, mut dirty: bool) {
        if self.is_new_param(value) {
            let param = &mut self.values[value as usize];
            param.first = register;
            dirty |= param.is_copied || self.blocks[param.block as usize].cycle_end != 0;
        }
        self.settle(register, value, dirty);
    }

    fn unseat(&mut self, register: PReg) {
        let value = self.occupant(register);
        self.release(register);
        if self.is_new_param(value) {
            self.values[value as usize].first = PReg::NONE;
        }
    }
}
