//! What the registers hold, which one a value should get, and which value should leave.

use super::{NONE, Scan, Value, Weight};
use crate::{PReg, PRegSet, Width};
use isle_ir::Span;

/// A value must live across calls of this weight to be worth saving one more register in the
/// prologue.
pub(super) const SAVE_WEIGHT: Weight = 0.45;

/// A value in a register at a block's boundary.
#[derive(Clone, Copy)]
pub(super) struct Resident {
    pub value: u32,
    pub register: PReg,
    /// Its slot may not hold it.
    pub dirty: bool,
}

pub(super) struct Registers {
    pub occupants: [u32; 64],
    pub occupied: PRegSet,
    pub dirty: PRegSet,
    /// A callee-saved register costs a save and a restore the first time only.
    pub ever_used: PRegSet,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            occupants: [NONE; 64],
            occupied: PRegSet::empty(),
            dirty: PRegSet::empty(),
            ever_used: PRegSet::empty(),
        }
    }
}

/// Narrows `choices` to those in `wish`, if any are.
#[inline]
pub(super) fn prefer(choices: PRegSet, wish: PRegSet) -> PRegSet {
    if (choices & wish).is_empty() {
        choices
    } else {
        choices & wish
    }
}

#[inline]
fn avoid(choices: PRegSet, unwanted: PRegSet) -> PRegSet {
    prefer(choices, choices - unwanted)
}

impl Scan {
    #[inline]
    pub(super) fn occupant(&self, register: PReg) -> u32 {
        self.registers.occupants[register.index()]
    }

    /// The registers that can hold `value`.
    #[inline]
    pub(super) fn allowed(&self, value: &Value) -> PRegSet {
        let all = (self.caller_saved | self.callee_saved) & PRegSet::of_class(value.class);
        if value.width == Width::Bytes8 {
            all
        } else {
            all - self.half_saved
        }
    }

    #[inline]
    pub(super) fn free_for(&self, value: &Value) -> PRegSet {
        self.allowed(value) - self.registers.occupied
    }

    /// The registers whose use adds nothing to the prologue.
    #[inline]
    pub(super) fn paid_for(&self) -> PRegSet {
        self.caller_saved | self.registers.ever_used
    }

    #[inline]
    pub(super) fn occupy(&mut self, register: PReg, value: u32, dirty: bool) {
        let registers = &mut self.registers;
        let mask = PRegSet(1 << register.index());
        registers.occupants[register.index()] = value;
        registers.occupied |= mask;
        registers.ever_used |= mask;
        registers.dirty = if dirty {
            registers.dirty | mask
        } else {
            registers.dirty - mask
        };
        self.values[value as usize].current = register;
    }

    /// Like `occupy`, and the value's variable will try for this register from now on.
    #[inline]
    pub(super) fn settle(&mut self, register: PReg, value: u32, dirty: bool) {
        self.occupy(register, value, dirty);
        let variable = self.values[value as usize].variable;
        if let Some(variable) = self
            .variables
            .get_mut(variable as usize)
            .filter(|variable| !variable.is_pinned)
        {
            variable.home = register;
        }
    }

    /// Puts a new value in `register`.
    #[inline]
    pub(super) fn define(&mut self, register: PReg, value: u32) {
        let info = &mut self.values[value as usize];
        info.first = register;
        let dirty = info.constant == NONE;
        self.settle(register, value, dirty);
    }

    /// Empties `register`, and gives whether its value was dirty there.
    #[inline]
    pub(super) fn release(&mut self, register: PReg) -> bool {
        let value = self.occupant(register);
        self.values[value as usize].current = PReg::NONE;
        self.registers.occupied = self.registers.occupied - PRegSet(1 << register.index());
        self.registers.dirty.contains(register)
    }

    #[inline]
    pub(super) fn release_all(&mut self, registers: PRegSet) {
        for register in registers & self.registers.occupied {
            let value = self.occupant(register);
            self.values[value as usize].current = PReg::NONE;
        }
        self.registers.occupied = self.registers.occupied - registers;
    }

    /// Notes that the value in `from` is now in `to`.
    #[inline]
    pub(super) fn relocate(&mut self, from: PReg, to: PReg) {
        let dirty = self.release(from);
        self.settle(to, self.occupant(from), dirty);
    }

    pub(super) fn snapshot(&mut self) -> Span {
        let start = self.residents.len();
        let registers = &self.registers;
        for register in registers.occupied {
            self.residents.push(Resident {
                value: registers.occupants[register.index()],
                register,
                dirty: registers.dirty.contains(register),
            });
        }
        Span::new(start, self.residents.len())
    }

    /// Whether `value` is live into `block`, which starts at the current position.
    #[inline]
    pub(super) fn is_live_in(&self, value: u32, block: usize) -> bool {
        self.live
            .is_live_in(&self.values[value as usize], block, self.position)
    }

    pub(super) fn release_dead(&mut self, block: usize) {
        for register in self.registers.occupied {
            if !self.is_live_in(self.occupant(register), block) {
                self.release(register);
            }
        }
    }

    /// Starts `block` with what is live of a snapshot.
    pub(super) fn restore(&mut self, snapshot: Span, block: usize) {
        self.release_all(self.registers.occupied);
        for at in snapshot.range() {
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

    #[inline]
    pub(super) fn next_call(&self) -> u32 {
        self.calls.last().copied().unwrap_or(NONE)
    }

    /// The callee-saved registers that are worth giving to `value`, for the calls ahead of it.
    #[inline]
    pub(super) fn shelters(&self, value: &Value) -> PRegSet {
        if value.calls_crossed == 0
            || value.constant != NONE
            || self.next_call() >= value.end && value.heir == NONE
        {
            return PRegSet::empty();
        }
        let affordable = if value.call_weight() >= SAVE_WEIGHT {
            self.callee_saved
        } else {
            self.callee_saved & self.registers.ever_used
        };
        affordable - self.off_limits(value)
    }

    #[inline]
    pub(super) fn off_limits(&self, value: &Value) -> PRegSet {
        match self.cycles.last() {
            Some(cycle) if !cycle.off_limits.is_empty() => {
                cycle.off_limits.without(self.home(value))
            }
            _ => PRegSet::empty(),
        }
    }

    /// The register in which `value` would save a move at a join.
    #[inline]
    pub(super) fn home(&self, value: &Value) -> PReg {
        let own = self.variables.get(value.variable as usize);
        match self.values.get(value.heir as usize) {
            Some(heir) if !own.is_some_and(|own| own.is_pinned) => {
                self.variables[heir.variable as usize].home
            }
            _ => own.map_or(PReg::NONE, |own| own.home),
        }
    }

    #[inline]
    pub(super) fn is_pinned(&self, value: &Value) -> bool {
        self.variables
            .get(value.variable as usize)
            .is_some_and(|variable| variable.is_pinned)
    }

    /// The best of the non-empty `choices` for `value`. `handy` ones give a shorter encoding.
    #[inline]
    pub(super) fn choose(&self, value: &Value, choices: PRegSet, handy: PRegSet) -> PReg {
        let choices = prefer(choices, self.shelters(value));
        let home = self.home(value);
        if choices.contains(home) {
            return home;
        }
        if choices.contains(value.hint) {
            return value.hint;
        }
        let reserved = self
            .cycles
            .last()
            .map_or(PRegSet::empty(), |cycle| cycle.reserved);
        let quiet = avoid(
            avoid(prefer(choices, self.paid_for()), value.avoid),
            reserved,
        );
        PReg(
            prefer(prefer(quiet, handy), self.caller_saved)
                .0
                .trailing_zeros() as u8,
        )
    }

    /// How far off the next use is. Uses in the current cycle, even by way of its back edge, come
    /// before any after it.
    pub(super) fn distance(&self, value: u32) -> u64 {
        let value = &self.values[value as usize];
        let mut penalty = 0;
        for cycle in self.cycles.iter().rev().take(3) {
            let Span { start, end } = cycle.steps;
            if value.next_use < end {
                break;
            }
            if value.start < start && value.previous_use >= start {
                return penalty
                    + u64::from(end - self.position)
                    + u64::from(value.previous_use - start);
            }
            penalty += 1 << 33;
        }
        penalty + u64::from(value.next_use.saturating_sub(self.position))
    }

    /// The register whose value is best evicted. One that needs no store counts as further off.
    pub(super) fn furthest(&self, registers: PRegSet) -> Option<PReg> {
        (registers & self.registers.occupied)
            .into_iter()
            .max_by_key(|&register| {
                self.distance(self.occupant(register))
                    << u32::from(!self.registers.dirty.contains(register))
            })
    }

    /// Takes the occupant out of `register`, storing it first if need be.
    pub(super) fn evict(&mut self, register: PReg) {
        if self.release(register) {
            self.store(self.occupant(register), register);
        }
    }

    /// A free register for `value` outside `forbidden`, made free if there is none.
    #[inline(always)]
    pub(super) fn obtain(&mut self, value: u32, forbidden: PRegSet, handy: PRegSet) -> PReg {
        let value = &self.values[value as usize];
        let allowed = self.allowed(value) - forbidden;
        let free = allowed - self.registers.occupied;
        if !free.is_empty() {
            return self.choose(value, free, handy);
        }
        let victim = self
            .furthest(allowed)
            .expect("an instruction needs fewer registers than there are");
        self.evict(victim);
        victim
    }
}
