//! Decides what the registers hold at the start of a loop.
//!
//! The values that are live there are ranked by how often the loop uses them. Each in turn gets a
//! register if that saves more reloads than it causes. It causes them where the loop's own values
//! need the register, and at calls, unless the register is callee-saved.

use super::frequency::SIZE_WEIGHT;
use super::joins::Candidate;
use super::registers::{SAVE_WEIGHT, prefer};
use super::{NONE, OpenCycle, Pressure, Scan, Weight};
use crate::{PRegSet, RegClass, Shape};
use isle_ir::Span;

/// Loops nested deeper than this within a loop are left out of its profile, so that no block is
/// read more than a few times.
const PROFILED_DEPTH: usize = 3;

/// A value that is evicted anywhere in a round is reloaded once, and the estimates count a path
/// with several busy blocks several times. So the cost is capped at so many for each round.
const MAX_EVICTIONS: Weight = 1.2;

/// For each class and number of registers, the weight of the blocks that need just so many for
/// values of the loop's own.
struct Demand {
    weights: [[Weight; 33]; 2],
    peak: Pressure,
}

impl Demand {
    const NONE: Self = Self {
        weights: [[0.0; 33]; 2],
        peak: [0; 2],
    };

    #[inline]
    fn add(&mut self, pressure: Pressure, carried: Pressure, least: u32, weight: Weight) {
        for class in 0..2 {
            let own = pressure[class].saturating_sub(carried[class]) + least;
            self.peak[class] = self.peak[class].max(own.min(32));
            self.weights[class][own.min(32) as usize] += weight;
        }
    }

    /// The weight of the blocks that need more than `left` registers.
    fn beyond(&self, class: RegClass, left: u32) -> Weight {
        let counts = left + 1..self.peak[class as usize] + 1;
        counts
            .map(|count| self.weights[class as usize][count as usize])
            .sum()
    }
}

struct Profile {
    anywhere: Demand,
    at_calls: Demand,
    /// The weight of the blocks with calls.
    calls: Weight,
    is_tangle: bool,
}

impl Scan {
    /// `entries` is the weight of the edges into the loop.
    pub(super) fn enter_loop(&mut self, shape: &Shape, header: usize, entries: Weight) {
        if self.has_room_for_all(header, entries) {
            self.seat_candidates(entries);
        } else {
            self.rank_and_seat(shape, header, entries);
        }

        let last = self.blocks[header].cycle_end as usize;
        let at_entry = self.snapshot();
        self.blocks[header].at_entry = at_entry;
        self.pin_innermost(false);
        self.cycles.push(OpenCycle {
            steps: Span {
                start: self.position,
                end: shape.blocks[last].steps.end,
            },
            at_entry,
            reserved: self.registers.occupied,
            off_limits: if self.blocks[header].is_tangled {
                self.registers.occupied
            } else {
                PRegSet::empty()
            },
        });
        self.pin_innermost(true);
    }

    /// Whether every live value arrives in a register, and nothing in the loop will evict one.
    fn has_room_for_all(&self, header: usize, entries: Weight) -> bool {
        let info = &self.blocks[header];
        let fits = |class: RegClass| {
            let registers = (self.caller_saved | self.callee_saved) & PRegSet::of_class(class);
            info.cycle_pressure[class as usize] < (registers - self.half_saved).len()
        };
        !info.cycle_has_call
            && RegClass::ALL.into_iter().all(fits)
            && self.candidates.len() == info.pressure_at_start.iter().sum::<u32>() as usize
            && self.candidates.iter().all(|each| each.present >= entries)
    }

    fn rank_and_seat(&mut self, shape: &Shape, header: usize, entries: Weight) {
        let profile = self.profile_loop(shape, header, entries);
        let mut ranked = std::mem::take(&mut self.candidates);
        for candidate in &mut ranked {
            // A value that arrives in a register would have to leave it, and any other be loaded.
            candidate.heat += if candidate.present > 0.0 {
                candidate.present + 0.5 * (candidate.dirty - entries)
            } else {
                -1.5 * entries
            };
        }
        ranked.sort_unstable_by(|a, b| b.heat.total_cmp(&a.heat).then(a.value.cmp(&b.value)));
        self.seat_ranked(&ranked, &profile, entries);
        self.candidates = ranked;
    }

    /// Leaves the cycles that end before the current position.
    #[inline]
    pub(super) fn close_cycles(&mut self) {
        while self
            .cycles
            .last()
            .is_some_and(|cycle| cycle.steps.end <= self.position)
        {
            self.pin_innermost(false);
            self.cycles.pop();
            self.pin_innermost(true);
        }
    }

    fn pin_innermost(&mut self, is_pinned: bool) {
        let at_entry = self
            .cycles
            .last()
            .map_or(Span::default(), |cycle| cycle.at_entry);
        for resident in &self.residents[at_entry.range()] {
            let variable =
                &mut self.variables[self.values[resident.value as usize].variable as usize];
            (variable.home, variable.is_pinned) = (resident.register, is_pinned);
        }
    }

    /// Also gives the candidates their heat. An inner loop makes its own choice, so all that counts
    /// of it here is how often it is entered.
    fn profile_loop(&mut self, shape: &Shape, header: usize, entries: Weight) -> Profile {
        let mut profile = Profile {
            anywhere: Demand::NONE,
            at_calls: Demand::NONE,
            calls: 0.0,
            is_tangle: self.blocks[header].is_tangled,
        };
        let carried = self.blocks[header].pressure_at_start;
        // The last block of each open inner loop, and the most that its blocks count for.
        let mut inner = [(
            self.blocks[header].cycle_end as usize,
            self.weight.max(entries),
        ); PROFILED_DEPTH + 1];
        let (mut depth, mut index, mut stretch) = (0, header, 0);
        while index <= inner[0].0 {
            let (block, info) = (&shape.blocks[index], self.blocks[index]);
            while inner[depth].0 < index {
                depth -= 1;
            }
            if info.starts_loop && index != header {
                if depth == PROFILED_DEPTH {
                    index = info.cycle_end as usize + 1;
                    continue;
                }
                let entry = self.blocks[shape.predecessors(block)[0].index()].weight;
                inner[depth + 1] = (info.cycle_end as usize, inner[depth].1.min(entry));
                depth += 1;
            }
            if depth == 0 || inner[1].0 != stretch as usize {
                stretch = if depth == 0 {
                    index as u32
                } else {
                    inner[1].0 as u32
                };
            }
            index += 1;
            if block.cold || shape.only_jumps(block) && info.copies.is_empty() {
                continue;
            }
            let weight = info.weight.min(inner[depth].1) - 0.9 * SIZE_WEIGHT;
            profile.anywhere.add(info.pressure, carried, 1, weight);
            if block.has_call {
                profile
                    .at_calls
                    .add(info.pressure_at_calls, carried, 0, weight);
                profile.calls += weight;
            }
            for operand in shape.operands_of(block) {
                self.count_use(operand.value(), header, stretch, weight);
            }
            for at in info.copies.range() {
                let copy = self.copies[at];
                self.count_use(copy.arg, header, stretch, weight);
                self.count_use(copy.param, header, stretch, weight);
            }
        }
        profile
    }

    /// One reload serves all the uses in a stretch, so further ones count for little.
    #[inline(always)]
    fn count_use(&mut self, value: u32, header: usize, stretch: u32, weight: Weight) {
        if let Some(candidate) = self.candidate(value, header) {
            let is_first = std::mem::replace(&mut candidate.counted, stretch) != stretch;
            candidate.heat += if is_first { weight } else { 0.1 * weight };
        }
    }

    /// The registers out of which a candidate is worth one, if `taken` are spoken for, and whether
    /// it must expect to be evicted.
    fn worthy_registers(
        &self,
        candidate: &Candidate,
        profile: &Profile,
        entries: Weight,
        taken: [Pressure; 2],
    ) -> (PRegSet, bool) {
        let value = &self.values[candidate.value as usize];
        let (all, class) = (self.allowed(value), value.class);
        let [taken, taken_saved] = taken.map(|count| count[class as usize]);
        let most = MAX_EVICTIONS * self.weight;
        let Some(left) = all.len().checked_sub(taken + 1) else {
            return (PRegSet::empty(), false);
        };
        let crowding = profile.anywhere.beyond(class, left).min(most);
        let calls = profile.calls.min(self.weight);
        let is_crowded = crowding > entries;
        if candidate.heat <= crowding || left < 2 && crowding > 0.0 {
            return (PRegSet::empty(), false);
        }
        if calls == 0.0 {
            return (all, is_crowded);
        }
        let mut saved = all & self.callee_saved;
        if calls.min(candidate.heat) < SAVE_WEIGHT {
            saved = saved & self.registers.ever_used;
        }
        let is_worth_moving = calls > 0.5 * entries || saved.contains(candidate.register);
        if let Some(left) = saved.len().checked_sub(taken_saved + 1)
            && is_worth_moving
            && candidate.heat > profile.at_calls.beyond(class, left).min(most)
        {
            return (saved, is_crowded);
        }
        let is_used_in_time =
            !profile.is_tangle && (calls < 0.5 * self.weight || value.next_use <= self.next_call());
        if is_used_in_time && candidate.heat > (crowding + calls).min(most) {
            return (all & self.caller_saved, is_crowded || calls > entries);
        }
        (PRegSet::empty(), false)
    }

    /// Candidates that can stay in the registers in which they arrive are seated first.
    fn seat_ranked(&mut self, ranked: &[Candidate], profile: &Profile, entries: Weight) {
        let mut taken = [[0; 2]; 2];
        let mut moving = [(NONE, PRegSet::empty(), false); 64];
        let mut moving_count = 0;
        for candidate in ranked.iter().take_while(|candidate| candidate.heat > 0.0) {
            let (registers, is_evicted) = self.worthy_registers(candidate, profile, entries, taken);
            if registers.is_empty() {
                continue;
            }
            let value = &self.values[candidate.value as usize];
            taken[0][value.class as usize] += 1;
            taken[1][value.class as usize] += u32::from((registers - self.callee_saved).is_empty());
            // A value that the loop evicts but never changes is stored before the loop.
            let dirty = candidate.dirty > 0.0 && !is_evicted;
            if (registers - self.registers.occupied).contains(candidate.register) {
                self.seat(candidate.value, candidate.register, dirty);
            } else {
                moving[moving_count] = (candidate.value, registers, dirty);
                moving_count += 1;
            }
        }
        for &(value, registers, dirty) in &moving[..moving_count] {
            let info = &self.values[value as usize];
            let free = prefer(self.free_for(info), registers);
            if !free.is_empty() {
                let register = self.choose(info, free, PRegSet::empty());
                self.seat(value, register, dirty);
            }
        }
    }
}
