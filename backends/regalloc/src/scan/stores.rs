//! Where values are stored, and the final list of moves.
//!
//! The scan stores a value wherever it is evicted. Two other plans replace those stores where they
//! cost less: one store after the value's definition, and a store after every definition of its
//! variable, which spares the variable's parameters any store of their own.

use super::{NONE, Scan, Weight};
use crate::{Move, PReg, Place, Width};

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Always,
    /// The store of an evicted value, which another plan may replace.
    UnlessStoredEarlier(u32),
    /// The store of a parameter that a jump has copied into a register.
    IfEager(u32),
}

#[derive(Default)]
pub(super) struct Edits {
    /// Slots are named by their positions in `Slots` until the end.
    pending: Vec<(Move, Condition)>,
    /// The value and the weight of each store at an eviction.
    evictions: Vec<(u32, Weight)>,
    /// For each value, the weight of all those stores.
    eviction_costs: Vec<Weight>,
    /// The parameter and the weight of each copy into a register.
    copies: Vec<(u32, Weight)>,
}

impl Edits {
    pub fn reset(&mut self, steps: usize) {
        self.pending.clear();
        self.pending.reserve(steps);
        self.evictions.clear();
        self.copies.clear();
    }
}

impl Scan {
    #[inline]
    fn push_edit(&mut self, from: Place, to: Place, width: Width, condition: Condition) {
        let step = self.position;
        self.edits.pending.push((
            Move {
                step,
                from,
                to,
                width,
            },
            condition,
        ));
    }

    /// Adds a move before the current step.
    #[inline]
    pub(super) fn emit_move(&mut self, from: Place, to: Place, width: Width) {
        self.push_edit(from, to, width, Condition::Always);
    }

    pub(super) fn store(&mut self, value: u32, register: PReg) {
        let (slot, width) = (self.memory_of(value), self.values[value as usize].width);
        self.edits.evictions.push((value, self.weight));
        self.push_edit(
            Place::Register(register),
            slot,
            width,
            Condition::UnlessStoredEarlier(value),
        );
    }

    /// The jump at the current position has just copied `param`.
    pub(super) fn offer_store(&mut self, param: u32) {
        let value = &self.values[param as usize];
        if value.first != PReg::NONE {
            let (from, width) = (Place::Register(value.first), value.width);
            self.edits.copies.push((param, self.weight));
            self.push_edit(from, Place::Slot(NONE), width, Condition::IfEager(param));
        }
    }

    /// The position in `Slots` of the slot of `value`, or `NONE`.
    #[inline]
    fn slot_index(&self, value: usize) -> u32 {
        let variable = self.variables.get(self.values[value].variable as usize);
        variable.map_or(NONE, |variable| variable.slot)
    }

    /// Prices the plans for each slot, and finds the steps during which the slot is needed.
    fn price_plans(&mut self) {
        let Edits {
            evictions,
            eviction_costs,
            ..
        } = &mut self.edits;
        eviction_costs.clear();
        eviction_costs.resize(self.values.len(), 0.0);
        for &(value, weight) in &*evictions {
            eviction_costs[value as usize] += weight;
        }
        for index in 0..self.values.len() {
            let Some(slot) = self.slots.get_mut(self.slot_index(index)) else {
                continue;
            };
            let value = &self.values[index];
            slot.cover(value.start, value.end);
            let at_definition = self.blocks[value.block as usize].weight;
            slot.lazy_cost += self.edits.eviction_costs[index].min(at_definition);
            slot.eager_cost += if value.is_param { 0.0 } else { at_definition };
        }
        for index in 0..self.edits.copies.len() {
            let (param, weight) = self.edits.copies[index];
            if let Some(slot) = self.slots.get_mut(self.slot_index(param as usize)) {
                slot.eager_cost += weight;
            }
        }
    }

    /// Starts the output with the stores after definitions, and zeroes the eviction costs of the
    /// values that need no others.
    fn store_at_definitions(&mut self) {
        for (index, value) in self.values.iter().enumerate() {
            let slot = self.slot_index(index);
            if slot == NONE {
                continue;
            }
            let is_eager = self.slots.is_eager(slot);
            let cost = &mut self.edits.eviction_costs[index];
            let is_hoisted = self.blocks[value.block as usize].weight < *cost;
            if is_eager || is_hoisted {
                *cost = 0.0;
            }
            if value.first != PReg::NONE
                && if is_eager {
                    !value.is_param
                } else {
                    is_hoisted
                }
            {
                self.output.moves.push(Move {
                    step: value.start + u32::from(!value.is_param),
                    from: Place::Register(value.first),
                    to: Place::Slot(slot),
                    width: value.width,
                });
            }
        }
    }

    pub(super) fn finish_moves(&mut self) {
        self.output.moves.clear();
        if !self.slots.is_empty() {
            self.price_plans();
            self.store_at_definitions();
        }
        self.output.moves.reserve(self.edits.pending.len());
        for index in 0..self.edits.pending.len() {
            let (mut edit, condition) = self.edits.pending[index];
            match condition {
                Condition::Always => {}
                Condition::UnlessStoredEarlier(value)
                    if self.edits.eviction_costs[value as usize] > 0.0 => {}
                Condition::IfEager(param)
                    if self.slots.is_eager(self.slot_index(param as usize)) =>
                {
                    let slot = self.slot_index(param as usize);
                    self.slots
                        .get_mut(slot)
                        .expect("it is eager")
                        .cover(edit.step, edit.step + 1);
                    edit.to = Place::Slot(slot);
                }
                _ => continue,
            }
            self.output.moves.push(edit);
        }
        // Before one step, the stores of new values come first and the moves of an edge last.
        self.output.moves.sort_by_key(|edit| edit.step);
        self.output.spill_size = self.slots.lay_out(&mut self.output.moves);
    }
}
