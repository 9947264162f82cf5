//! Slots, stores, and the final list of edits.
//!
//! A value is first stored wherever it is evicted. If one store after its definition would run less
//! often than all of those, it replaces them.

use super::entry::weight;
use super::moves::Place;
use super::{NO_REGISTER, NONE, Number, Scan, physical};
use crate::shape::Shape;
use crate::{Move, PRegSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A slot before packing. It is needed during the steps `start..=end`.
#[derive(Clone, Copy)]
struct Slot {
    start: u32,
    end: u32,
    /// Where the last value that shares it ends.
    busy_until: u32,
    packed: u32,
}

#[derive(Clone, Copy)]
struct Pending {
    point: u32,
    from: Place,
    to: Place,
    /// The value that this stores, if the store may move to its definition.
    stored: u32,
    /// A store that has moved there, and goes before the other edits at its point.
    is_first: bool,
}

#[derive(Default)]
pub(super) struct Spills {
    slots: Vec<Slot>,
    scratch: [Option<u32>; 2],
    edits: Vec<Pending>,
    /// The value and the block's weight, for each store.
    stores: Vec<(u32, f32)>,
    hoisted: Vec<u32>,
    order: Vec<u32>,
    in_use: BinaryHeap<Reverse<(u32, u32)>>,
    free: BinaryHeap<Reverse<u32>>,
}

impl Spills {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.scratch = [None; 2];
        self.edits.clear();
        self.stores.clear();
    }

    fn new_slot(&mut self, start: u32, end: u32) -> u32 {
        self.slots.push(Slot {
            start,
            end,
            busy_until: end,
            packed: 0,
        });
        self.slots.len() as u32 - 1
    }

    /// Gives slots that are never needed together the same place, and gives the number of places.
    fn pack(&mut self) -> usize {
        self.order.clear();
        self.order.extend(0..self.slots.len() as u32);
        self.order
            .sort_unstable_by_key(|&slot| (self.slots[slot as usize].start, slot));
        self.in_use.clear();
        self.free.clear();
        for &slot in &self.order {
            let slot = &mut self.slots[slot as usize];
            while let Some(&Reverse((end, place))) = self.in_use.peek()
                && end < slot.start
            {
                self.in_use.pop();
                self.free.push(Reverse(place));
            }
            slot.packed = self
                .free
                .pop()
                .map_or(self.in_use.len() as u32, |place| place.0);
            self.in_use.push(Reverse((slot.end, slot.packed)));
        }
        self.in_use.len() + self.free.len()
    }
}

impl Scan {
    pub(super) fn slot_of(&mut self, value: u32) -> Place {
        if self.values[value as usize].slot == NONE {
            let info = self.values[value as usize];
            let slot = self
                .shared_slot(value)
                .unwrap_or_else(|| self.spills.new_slot(info.start, info.end));
            self.values[value as usize].slot = slot;
        }
        Place::Slot(self.values[value as usize].slot)
    }

    /// A value that will go round the current cycle into a parameter that lives in memory may use
    /// that parameter's slot, once its earlier users are dead. Then the jump has nothing to move.
    fn shared_slot(&mut self, value: u32) -> Option<u32> {
        let info = self.values[value as usize];
        let param = *self
            .values
            .get(info.group as usize)
            .filter(|_| !info.is_param)?;
        let cycle = self
            .cycles
            .iter()
            .rev()
            .take(3)
            .find(|cycle| cycle.steps.start == param.start)?;
        if param.first != NO_REGISTER || info.start < param.start || info.end >= cycle.steps.end {
            return None;
        }
        self.slot_of(info.group);
        let slot = self.values[info.group as usize].slot;
        let shared = &mut self.spills.slots[slot as usize];
        (shared.busy_until <= info.start).then(|| {
            shared.busy_until = info.end;
            shared.end = shared.end.max(info.end);
            slot
        })
    }

    #[inline]
    pub(super) fn place_of(&mut self, value: u32) -> Place {
        match self.values[value as usize].current {
            NO_REGISTER => self.slot_of(value),
            register => Place::Register(register),
        }
    }

    /// Where the jump at the current position must put a parameter.
    pub(super) fn param_place(&mut self, param: u32) -> Place {
        if self.values[param as usize].first != NO_REGISTER {
            return Place::Register(self.values[param as usize].first);
        }
        let place = self.slot_of(param);
        let slot = &mut self.spills.slots[self.values[param as usize].slot as usize];
        (slot.start, slot.end) = (slot.start.min(self.position), slot.end.max(self.position));
        place
    }

    pub(super) fn scratch_slot(&mut self, which: usize) -> Place {
        let slot = self.spills.scratch[which].unwrap_or_else(|| self.spills.new_slot(0, NONE));
        self.spills.scratch[which] = Some(slot);
        Place::Slot(slot)
    }

    #[inline]
    fn push_edit(&mut self, from: Place, to: Place, stored: u32) {
        let point = self.position;
        self.spills.edits.push(Pending {
            point,
            from,
            to,
            stored,
            is_first: false,
        });
    }

    /// Adds a move before the current step.
    #[inline]
    pub(super) fn emit_move(&mut self, from: Place, to: Place) {
        self.push_edit(from, to, NONE);
    }

    pub(super) fn store(&mut self, value: u32, register: Number) {
        let slot = self.slot_of(value);
        self.spills.stores.push((value, self.weight));
        self.push_edit(Place::Register(register), slot, value);
    }

    fn hoist_stores(&mut self, shape: &Shape) {
        let Spills {
            stores,
            hoisted,
            edits,
            ..
        } = &mut self.spills;
        stores.sort_unstable_by_key(|store| store.0);
        hoisted.clear();
        for same in stores.chunk_by(|a, b| a.0 == b.0) {
            let value = &self.values[same[0].0 as usize];
            let cost: f32 = same.iter().map(|store| store.1).sum();
            if weight(&shape.blocks[value.block as usize]) < cost && value.first != NO_REGISTER {
                hoisted.push(same[0].0);
            }
        }
        edits.retain(|edit| edit.stored == NONE || hoisted.binary_search(&edit.stored).is_err());
        edits.extend(hoisted.iter().map(|&value| {
            let value = &self.values[value as usize];
            Pending {
                point: value.start + u32::from(!value.is_param),
                from: Place::Register(value.first),
                to: Place::Slot(value.slot),
                stored: NONE,
                is_first: true,
            }
        }));
    }

    pub(super) fn finish_spills(&mut self, shape: &Shape) {
        self.output.spill_size = 0;
        let slot_size = self.widths[1].bytes();
        if !self.spills.slots.is_empty() {
            self.hoist_stores(shape);
            self.output.spill_size = slot_size * self.spills.pack() as u32;
        }
        let Spills { edits, slots, .. } = &mut self.spills;
        edits.sort_by_key(|edit| (edit.point, !edit.is_first));
        let place = |place| match place {
            Place::Register(register) => crate::Place::Register(physical(register)),
            Place::Slot(slot) => crate::Place::Slot(slot_size * slots[slot as usize].packed),
        };
        let output = &mut self.output;
        output.moves.clear();
        output.written = output.registers.iter().copied().collect::<PRegSet>();
        shape.clobbers.iter().for_each(|&set| output.written |= set);
        for edit in edits {
            let Place::Register(register) = edit.to.min(edit.from) else {
                unreachable!("one end is a register")
            };
            if let Place::Register(to) = edit.to {
                output.written.add(physical(to));
            }
            output.moves.push(Move {
                step: edit.point,
                from: place(edit.from),
                to: place(edit.to),
                width: self.widths[physical(register).class() as usize],
            });
        }
    }
}
