//! The moves before each jump to a join.

use super::entry::weight;
use super::moves::Place;
use super::registers::Resident;
use super::{Mask, Scan, bit, members};
use crate::shape::Shape;

impl Scan {
    pub(super) fn resolve_edges(&mut self, shape: &Shape) {
        for (index, block) in shape.blocks.iter().enumerate() {
            if let &[target] = shape.successors(block)
                && shape.blocks[target.index()].is_join()
            {
                self.position = block.steps.end - 1;
                self.weight = weight(block);
                self.resolve_edge(shape, index, target.index());
            }
        }
    }

    fn resolve_edge(&mut self, shape: &Shape, source: usize, target: usize) {
        self.release_all(Mask::MAX);
        for at in self.blocks[source].at_exit.range() {
            let Resident {
                value,
                register,
                dirty,
            } = self.residents[at];
            self.occupy(register, value, dirty);
        }
        let target_start = shape.blocks[target].steps.start;
        let mut busy = self.registers.occupied;
        let mut unstored = self.registers.occupied & self.registers.dirty;
        for at in self.blocks[target].at_entry.range() {
            let Resident {
                value,
                register,
                dirty,
            } = self.residents[at];
            let info = self.values[value as usize];
            busy |= bit(register);
            if !(info.is_param && info.start == target_start) {
                unstored &= if dirty { !bit(info.current) } else { Mask::MAX };
                let from = self.place_of(value);
                self.moves.add(from, Place::Register(register), info.class);
            }
        }
        for register in members(unstored) {
            if self.is_live_in(self.occupant(register), target) {
                self.store(self.occupant(register), register);
            }
        }
        let args = &shape.block_values[shape.blocks[source].args.range()];
        for (at, arg) in shape.blocks[target].params.range().zip(args) {
            if !self.block_value_futures[at].dies {
                let from = self.place_of(arg.index() as u32);
                let to = self.param_place(shape.block_values[at].index() as u32);
                self.moves.add(from, to, arg.class() as u8);
            }
        }
        self.flush_moves(busy);
    }
}
