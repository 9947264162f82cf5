//! The spill area. Slots that are never needed together share a place, and the places that are
//! named most often come first, where their offsets are shortest.

use super::{NONE, Scan, Weight};
use crate::{Move, PReg, Place, Width};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The memory of one variable.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// It is needed from before step `start` until before step `end`.
    start: u32,
    end: u32,
    width: Width,
    /// The weight of its stores: if each value is stored only as it needs, and if all always are.
    pub lazy_cost: Weight,
    pub eager_cost: Weight,
    is_read: bool,
    place: u32,
}

impl Slot {
    #[inline]
    pub fn cover(&mut self, start: u32, end: u32) {
        (self.start, self.end) = (self.start.min(start), self.end.max(end));
    }
}

/// A part of the spill area.
#[derive(Clone, Copy)]
struct Cell {
    width: Width,
    accesses: u32,
    offset: u32,
}

#[derive(Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    scratch: [Option<u32>; 2],
    cells: Vec<Cell>,
    order: Vec<u32>,
    /// The cells in use, each with the step at which it becomes free; the free ones of each width.
    in_use: BinaryHeap<Reverse<(u32, u32)>>,
    free: [Vec<u32>; Width::ALL.len()],
}

impl Slots {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.scratch = [None; 2];
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub fn get_mut(&mut self, slot: u32) -> Option<&mut Slot> {
        self.slots.get_mut(slot as usize)
    }

    /// Whether every definition of the slot's variable is to be stored.
    #[inline]
    pub fn is_eager(&self, slot: u32) -> bool {
        self.slots
            .get(slot as usize)
            .is_some_and(|slot| slot.eager_cost < slot.lazy_cost)
    }

    fn add(&mut self, width: Width) -> u32 {
        self.slots.push(Slot {
            start: NONE,
            end: 0,
            width,
            lazy_cost: 0.0,
            eager_cost: 0.0,
            is_read: false,
            place: 0,
        });
        self.slots.len() as u32 - 1
    }

    fn assign_cells(&mut self) {
        self.order.clear();
        let all = 0..self.slots.len() as u32;
        self.order
            .extend(all.filter(|&slot| self.slots[slot as usize].is_read));
        self.order
            .sort_unstable_by_key(|&slot| (self.slots[slot as usize].start, slot));
        self.cells.clear();
        self.in_use.clear();
        self.free.iter_mut().for_each(Vec::clear);
        for &slot in &self.order {
            let slot = &mut self.slots[slot as usize];
            while let Some(&Reverse((end, cell))) = self.in_use.peek()
                && end <= slot.start
            {
                self.in_use.pop();
                self.free[self.cells[cell as usize].width as usize].push(cell);
            }
            slot.place = self.free[slot.width as usize].pop().unwrap_or_else(|| {
                self.cells.push(Cell {
                    width: slot.width,
                    accesses: 0,
                    offset: 0,
                });
                self.cells.len() as u32 - 1
            });
            self.in_use.push(Reverse((slot.end, slot.place)));
        }
    }

    /// Drops the stores that nothing reads, replaces the slots in `moves` by their offsets, and gives
    /// the size of the spill area.
    pub fn lay_out(&mut self, moves: &mut Vec<Move>) -> u32 {
        if self.slots.is_empty() {
            return 0;
        }
        for each in &*moves {
            if let Place::Slot(slot) = each.from {
                self.slots[slot as usize].is_read = true;
            }
        }
        moves.retain(
            |each| !matches!(each.to, Place::Slot(slot) if !self.slots[slot as usize].is_read),
        );
        self.assign_cells();
        for_each_slot(moves, |slot| {
            *slot = self.slots[*slot as usize].place;
            self.cells[*slot as usize].accesses += 1;
        });
        self.order.clear();
        self.order.extend(0..self.cells.len() as u32);
        self.order.sort_unstable_by_key(|&index| {
            let cell = &self.cells[index as usize];
            (cell.width, Reverse(cell.accesses), index)
        });
        let mut size = 0u32;
        for &cell in &self.order {
            let cell = &mut self.cells[cell as usize];
            cell.offset = size.next_multiple_of(cell.width.bytes());
            size = cell.offset + cell.width.bytes();
        }
        for_each_slot(moves, |cell| *cell = self.cells[*cell as usize].offset);
        size
    }
}

#[inline]
fn for_each_slot(moves: &mut [Move], mut visit: impl FnMut(&mut u32)) {
    for each in moves {
        if let (Place::Slot(slot), _) | (_, Place::Slot(slot)) = (&mut each.from, &mut each.to) {
            visit(slot);
        }
    }
}

impl Scan {
    fn slot_of(&mut self, value: u32) -> u32 {
        let variable = self.variable_of(value);
        let slot = &mut self.variables[variable].slot;
        if *slot == NONE {
            *slot = self.slots.add(self.values[value as usize].width);
        }
        *slot
    }

    /// The slot of a parameter, which the jump at the current position writes.
    pub(super) fn slot_written_here(&mut self, param: u32) -> u32 {
        let slot = self.slot_of(param);
        self.slots.slots[slot as usize].cover(self.position, self.position + 1);
        slot
    }

    /// Where `value` is when it is in no register.
    #[inline]
    pub(super) fn memory_of(&mut self, value: u32) -> Place {
        match self.values[value as usize].constant {
            NONE => Place::Slot(self.slot_of(value)),
            constant => Place::Constant(constant),
        }
    }

    #[inline]
    pub(super) fn place_of(&mut self, value: u32) -> Place {
        match self.values[value as usize].current {
            PReg::NONE => self.memory_of(value),
            register => Place::Register(register),
        }
    }

    /// One of two slots that hold a value for the length of one set of moves.
    pub(super) fn scratch_slot(&mut self, which: usize) -> Place {
        let slots = &mut self.slots;
        let slot = slots.scratch[which].unwrap_or_else(|| slots.add(self.widest));
        slots.scratch[which] = Some(slot);
        slots.slots[slot as usize].cover(self.position, self.position + 1);
        Place::Slot(slot)
    }
}
