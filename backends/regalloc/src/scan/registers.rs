//! What the registers hold, which one a value should get, and which value should leave.

use super::{Mask, NO_REGISTER, NONE, Number, Scan, ValueInfo, bit, class_mask, members};
use isle_ir::Span;

/// A value in a register at a block's boundary.
#[derive(Clone, Copy)]
pub(super) struct Resident {
    pub value: u32,
    pub register: Number,
    /// Its slot may not hold it.
    pub dirty: bool,
}

pub(super) struct Registers {
    pub occupants: [u32; 64],
    pub occupied: Mask,
    pub dirty: Mask,
    /// A callee-saved register costs a save and a restore the first time only.
    pub ever_used: Mask,
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            occupants: [NONE; 64],
            occupied: 0,
            dirty: 0,
            ever_used: 0,
        }
    }
}

/// Narrows `choices` to those in `wish`, if any are.
#[inline]
fn prefer(choices: Mask, wish: Mask) -> Mask {
    if choices & wish != 0 {
        choices & wish
    } else {
        choices
    }
}

impl Scan {
    #[inline]
    pub(super) fn occupant(&self, register: Number) -> u32 {
        self.registers.occupants[usize::from(register) % 64]
    }

    #[inline]
    pub(super) fn allocatable(&self, class: u8) -> Mask {
        (self.caller_saved | self.callee_saved) & class_mask(class)
    }

    #[inline]
    pub(super) fn free_registers(&self, class: u8) -> Mask {
        self.allocatable(class) & !self.registers.occupied
    }

    #[inline]
    pub(super) fn occupy(&mut self, register: Number, value: u32, dirty: bool) {
        let mask = 1 << (register % 64);
        self.registers.occupants[usize::from(register) % 64] = value;
        self.registers.occupied |= mask;
        self.registers.ever_used |= mask;
        self.registers.dirty = self.registers.dirty & !mask | if dirty { mask } else { 0 };
        self.values[value as usize].current = register;
    }

    /// Forgets that `value` is in a register, and gives whether it was dirty there.
    #[inline]
    pub(super) fn release(&mut self, value: u32) -> bool {
        let mask = bit(std::mem::replace(
            &mut self.values[value as usize].current,
            NO_REGISTER,
        ));
        self.registers.occupied &= !mask;
        self.registers.dirty & mask != 0
    }

    pub(super) fn release_all(&mut self, registers: Mask) {
        for register in members(registers & self.registers.occupied) {
            self.release(self.occupant(register));
        }
    }

    /// Puts a new value in `register`.
    #[inline]
    pub(super) fn define(&mut self, register: Number, value: u32) {
        self.occupy(register, value, true);
        let info = &mut self.values[value as usize];
        info.first = register;
        if info.live_bit != NONE {
            self.live.owners[info.live_bit as usize] = value;
        }
        let group = info.group as usize;
        if let Some(group) = self
            .values
            .get_mut(group)
            .filter(|group| group.home == NO_REGISTER)
        {
            group.home = register;
        }
    }

    pub(super) fn snapshot(&mut self) -> Span {
        let registers = &self.registers;
        let residents = members(registers.occupied).map(|register| Resident {
            value: registers.occupants[usize::from(register)],
            register,
            dirty: registers.dirty & bit(register) != 0,
        });
        Span::append(&mut self.residents, residents)
    }

    #[inline]
    pub(super) fn faces_call(&self, value: &ValueInfo) -> bool {
        value.crosses_call
            && self
                .calls
                .last()
                .is_some_and(|&call| call < value.end || value.group != NONE)
    }

    /// The registers in which `value` would save a move.
    #[inline]
    pub(super) fn wishes(&self, value: &ValueInfo) -> (Mask, Mask) {
        let home = self
            .values
            .get(value.group as usize)
            .map_or(0, |group| bit(group.home));
        (home, bit(value.hint))
    }

    /// The best of the non-empty `choices` for `value`. `handy` ones give a shorter encoding.
    #[inline]
    pub(super) fn choose(&self, value: u32, mut choices: Mask, handy: Mask) -> Number {
        let value = &self.values[value as usize];
        let faces_call = self.faces_call(value);
        if faces_call {
            choices = prefer(choices, self.callee_saved);
        }
        let (home, hint) = self.wishes(value);
        let wished = [home, hint, bit(value.first)]
            .into_iter()
            .find(|wish| wish & choices != 0);
        let best = wished.unwrap_or_else(|| {
            let reserved = self.cycles.last().map_or(0, |cycle| cycle.reserved);
            let paid_for = prefer(choices, self.caller_saved | self.registers.ever_used);
            let quiet = prefer(prefer(paid_for, !value.avoid), !reserved);
            prefer(prefer(quiet, handy), self.caller_saved)
        });
        best.trailing_zeros() as Number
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
                return penalty + u64::from(end) + u64::from(value.previous_use - start);
            }
            penalty += 1 << 33;
        }
        penalty + u64::from(value.next_use)
    }

    pub(super) fn furthest(&self, registers: Mask) -> Option<Number> {
        members(registers & self.registers.occupied)
            .max_by_key(|&register| self.distance(self.occupant(register)))
    }

    /// Takes the occupant out of `register`, storing it first if need be.
    pub(super) fn evict(&mut self, register: Number) {
        let value = self.occupant(register);
        if self.release(value) {
            self.store(value, register);
        }
    }

    /// A free register for `value` outside `forbidden`, made free if there is none.
    #[inline]
    pub(super) fn obtain(&mut self, value: u32, forbidden: Mask, handy: Mask) -> Number {
        let allowed = self.allocatable(self.values[value as usize].class) & !forbidden;
        match allowed & !self.registers.occupied {
            0 => {
                let victim = self
                    .furthest(allowed)
                    .expect("an instruction needs fewer registers than there are");
                self.evict(victim);
                victim
            }
            free => self.choose(value, free, handy),
        }
    }
}
