//! Makes room for an instruction that needs or destroys particular registers, such as a call.

use super::step::Claims;
use super::{NONE, Scan};
use crate::shape::is_call;
use crate::{
    Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, Place, Shape, Step,
};

#[inline]
fn fixed_register(operand: &Operand) -> Option<PReg> {
    match operand.constraint {
        OperandConstraint::FixedReg(fixed) => Some(fixed),
        _ => None,
    }
}

impl Scan {
    /// Moves the inputs with fixed registers into them, and everything that is still needed out of
    /// the registers that the instruction takes or destroys. All these moves happen at once.
    pub(super) fn clear_the_way(&mut self, shape: &Shape, step: &Step) -> Claims {
        let clobbers = shape.clobbers[step.clobbers as usize];
        let mut claims = Claims {
            early: PRegSet::empty(),
            late: clobbers,
        };
        // Registers whose values die here, are read without constraint, and are overwritten early.
        let [mut dying, mut still_read, mut read_late, mut overwritten] = [PRegSet::empty(); 4];
        for (at, operand) in step
            .operands
            .range()
            .zip(&shape.operands[step.operands.range()])
        {
            let current = self.values[operand.reg.index()].current;
            let is_input = operand.kind == OperandKind::Use;
            let is_early = operand.pos == OperandPos::Early;
            if is_input {
                self.values[operand.reg.index()].heat = self.futures[at].heat;
                if self.futures[at].dies {
                    dying.add(current);
                }
            }
            let Some(fixed) = fixed_register(operand) else {
                still_read.add(current);
                if !is_early {
                    read_late.add(current);
                }
                continue;
            };
            self.output.registers[at] = fixed;
            if is_input && current != fixed && !overwritten.contains(fixed) {
                let from = self.place_of(operand.value());
                self.add_move(from, Place::Register(fixed), operand.value());
            }
            if (is_input || is_early) && current != fixed {
                overwritten.add(fixed);
            }
            if is_input || is_early {
                claims.early.add(fixed);
            }
            if !(is_input && is_early) {
                claims.late.add(fixed);
            }
        }
        self.registers.ever_used |= claims.early;
        let busy = self.registers.occupied | claims.early;
        self.release_all(dying - still_read);
        let spared = dying - read_late;
        let mut displaced = self.registers.occupied & (overwritten | (claims.late - spared));
        while let Some(register) = self.hottest(displaced) {
            displaced.remove(register);
            let unsafe_registers = if spared.contains(register) {
                claims.early
            } else {
                claims.early | claims.late
            };
            let is_needed_now = still_read.contains(register);
            self.displace(
                register,
                unsafe_registers,
                is_call(clobbers) && !is_needed_now,
            );
        }
        if clobbers.is_empty() {
            self.follow_copies(shape, step, claims.late | still_read);
        }
        self.flush_moves(shape, busy | self.registers.occupied);
        self.calls.pop_if(|call| *call == self.position);
        claims
    }

    #[inline]
    fn hottest(&self, registers: PRegSet) -> Option<PReg> {
        let heat = |&register: &PReg| self.values[self.occupant(register) as usize].heat.to_bits();
        registers.into_iter().max_by_key(heat)
    }

    /// Moves the value in `register` to a register outside `unsafe_registers`, or else to memory.
    fn displace(&mut self, register: PReg, unsafe_registers: PRegSet, for_call: bool) {
        let value = self.occupant(register);
        let info = &self.values[value as usize];
        let mut refuges = self.allowed(info) - unsafe_registers;
        if for_call {
            refuges = refuges & (self.shelters(info) | (self.paid_for() - self.off_limits(info)));
        }
        if for_call && info.constant != NONE {
            refuges = PRegSet::empty();
        }
        let free = refuges - self.registers.occupied;
        if free.is_empty() {
            return self.evict(register);
        }
        let refuge = self.choose(info, free, PRegSet::empty());
        self.add_move(Place::Register(register), Place::Register(refuge), value);
        self.relocate(register, refuge);
    }

    /// An input that the very next instruction reads again moves into its fixed register for good, as
    /// a dividend does between `cdq` and `idiv`.
    fn follow_copies(&mut self, shape: &Shape, step: &Step, kept: PRegSet) {
        for (at, operand) in step.inputs().zip(&shape.operands[step.inputs()]) {
            let value = &self.values[operand.reg.index()];
            if let Some(fixed) = fixed_register(operand)
                && self.futures[at].next_use == self.position + 1
                && value.end == self.position + 2
                && value.current != PReg::NONE
                && !kept.contains(value.current)
                && !(kept | self.registers.occupied).contains(fixed)
            {
                self.relocate(value.current, fixed);
            }
        }
    }

    /// An argument or a call's result that will live across many calls moves to a callee-saved
    /// register at once. If it waited, each branch with a call would move it there and back.
    pub(super) fn shelter_results(&mut self, shape: &Shape, step: &Step) {
        for result in &shape.operands[step.results()] {
            let value = &self.values[result.reg.index()];
            let from = value.current;
            let free = self.free_for(value) & self.shelters(value);
            if value.is_far
                && value.call_weight().min(value.heat) > self.weight
                && self.caller_saved.contains(from)
                && !free.is_empty()
            {
                let (to, width) = (self.choose(value, free, PRegSet::empty()), value.width);
                self.position += 1;
                self.emit_move(Place::Register(from), Place::Register(to), width);
                self.position -= 1;
                self.relocate(from, to);
            }
        }
    }
}
