//! The moves before each jump to a join.

use super::{BlockInfo, EdgeCopy, Scan};
use crate::{MachineBlock, PReg, PRegSet, Place, Shape};
use isle_ir::Span;

impl Scan {
    pub(super) fn resolve_edges(&mut self, shape: &Shape) {
        for (index, block) in shape.blocks.iter().enumerate() {
            if let &[target] = shape.successors(block)
                && shape.blocks[target.index()].is_join()
            {
                self.position = block.steps.end - 1;
                self.weight = self.blocks[index].weight;
                self.resolve_edge(shape, index, target.index());
            }
        }
    }

    /// The register of `value` in a snapshot.
    pub(super) fn register_at(&self, snapshot: Span, value: u32) -> Option<PReg> {
        let mut residents = self.residents[snapshot.range()].iter();
        residents
            .find(|resident| resident.value == value)
            .map(|resident| resident.register)
    }

    fn resolve_edge(&mut self, shape: &Shape, source: usize, target: usize) {
        let BlockInfo {
            at_exit, copies, ..
        } = self.blocks[source];
        let mut copied = PRegSet::empty();
        for at in copies.range() {
            let EdgeCopy { arg, param } = self.copies[at];
            let from = self
                .register_at(at_exit, arg)
                .map_or_else(|| self.memory_of(arg), Place::Register);
            let to = self.param_place(param);
            copied |= to.registers();
            self.add_move(from, to, param);
        }

        let (mut held, mut unstored) = (PRegSet::empty(), PRegSet::empty());
        for resident in &self.residents[at_exit.range()] {
            let mask = PRegSet(1 << resident.register.index());
            self.registers.occupants[resident.register.index()] = resident.value;
            held |= mask;
            unstored |= if resident.dirty {
                mask
            } else {
                PRegSet::empty()
            };
        }
        let mut busy = PRegSet::empty();
        for at in self.blocks[target].at_entry.range() {
            let wanted = self.residents[at];
            busy.add(wanted.register);
            if copied.contains(wanted.register) {
                continue;
            }
            // The value itself, or the argument that becomes it. No other of its variable is live.
            let variable = |value: u32| self.values[value as usize].variable;
            let has_it = |&register: &PReg| {
                let occupant = self.occupant(register);
                occupant == wanted.value || variable(occupant) == variable(wanted.value)
            };
            let in_place = Some(wanted.register)
                .filter(|register| held.contains(*register) && has_it(register));
            let from = in_place.or_else(|| held.into_iter().find(has_it));
            if let Some(from) = from.filter(|_| wanted.dirty) {
                unstored.remove(from);
            }
            if in_place.is_none() {
                let from = from.map_or_else(|| self.memory_of(wanted.value), Place::Register);
                self.add_move(from, Place::Register(wanted.register), wanted.value);
            }
        }
        for register in unstored {
            let value = self.occupant(register);
            if self.outlives_jump(shape, value, &shape.blocks[source], target) {
                self.store(value, register);
            }
        }
        self.flush_moves(shape, busy);
        for at in copies.range() {
            self.offer_store(self.copies[at].param);
        }
    }

    /// Whether the variable of `value` must still hold it after the jump that ends `source`.
    fn outlives_jump(
        &self,
        shape: &Shape,
        value: u32,
        source: &MachineBlock,
        target: usize,
    ) -> bool {
        let (info, block) = (&self.values[value as usize], &shape.blocks[target]);
        let args = shape.block_values[source.args.range()].iter();
        self.live.is_live_in(info, target, block.steps.start)
            || args
                .zip(&shape.block_values[block.params.range()])
                .any(|(arg, param)| {
                    arg.index() == value as usize
                        && self.values[param.index()].variable == info.variable
                })
    }

    /// Where the jump at the current position must put a parameter.
    fn param_place(&mut self, param: u32) -> Place {
        match self.values[param as usize].first {
            PReg::NONE => Place::Slot(self.slot_written_here(param)),
            register => Place::Register(register),
        }
    }
}
