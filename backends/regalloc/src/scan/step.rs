//! Gives one instruction its registers.

use super::Scan;
use crate::{Operand, OperandConstraint, OperandPos, PReg, PRegSet, Place, Shape, Step};

/// The registers that an instruction has spoken for.
#[derive(Clone, Copy, Default)]
pub(super) struct Claims {
    /// Read or written early, so no other input may be loaded there.
    pub early: PRegSet,
    /// Written, clobbered or read late, so no other result may go there.
    pub late: PRegSet,
}

impl Operand {
    #[inline]
    pub(super) fn value(&self) -> u32 {
        self.reg.index() as u32
    }
}

impl Scan {
    #[inline(always)]
    pub(super) fn step(&mut self, shape: &Shape, step: &Step) {
        let mut claims = Claims::default();
        let is_constrained = step.clobbers != 0 || step.has_fixed;
        if is_constrained {
            claims = self.clear_the_way(shape, step);
        }
        let destroyed = claims.late;
        let dying = self.place_inputs(shape, step, &mut claims);
        match &shape.operands[step.results()] {
            [] => self.release_all(dying | destroyed),
            [result]
                if result.constraint == OperandConstraint::Reg
                    && result.pos == OperandPos::Late =>
            {
                self.release_all(dying | destroyed);
                let register = self.obtain(result.value(), claims.late, dying);
                self.write(step.first_result as usize, result, register);
            }
            _ => self.place_results(shape, step, claims, dying, destroyed),
        }
        if is_constrained {
            self.shelter_results(shape, step);
        }
    }

    #[inline(always)]
    fn write(&mut self, at: usize, result: &Operand, register: PReg) {
        self.output.registers[at] = register;
        if self.futures[at].dies {
            self.registers.ever_used.add(register);
        } else {
            self.define(register, result.value());
        }
    }

    /// Results that cannot take the register of a dying input are placed first.
    fn place_results(
        &mut self,
        shape: &Shape,
        step: &Step,
        mut claims: Claims,
        dying: PRegSet,
        destroyed: PRegSet,
    ) {
        let results = step.results().zip(&shape.operands[step.results()]);
        for (at, result) in results.clone() {
            let register = match (result.constraint, result.pos) {
                (OperandConstraint::Reuse(input), _) => {
                    let input = step.operands.start as usize + usize::from(input);
                    self.place_reusing(result.value(), input, dying, claims)
                }
                (OperandConstraint::FixedReg(fixed), _) => fixed,
                (_, OperandPos::Early) => {
                    self.obtain(result.value(), claims.early | claims.late, PRegSet::empty())
                }
                (_, OperandPos::Late) => PReg::NONE,
            };
            self.output.registers[at] = register;
            claims.early.add(register);
            claims.late.add(register);
        }
        self.release_all(dying | destroyed);
        for (at, result) in results {
            let mut register = self.output.registers[at];
            if register == PReg::NONE {
                register = self.obtain(result.value(), claims.late, dying);
                claims.late.add(register);
            }
            self.write(at, result, register);
        }
    }

    /// Brings the unconstrained inputs into registers. Gives the registers whose values die here.
    #[inline(always)]
    fn place_inputs(&mut self, shape: &Shape, step: &Step, claims: &mut Claims) -> PRegSet {
        let mut dying = PRegSet::empty();
        for at in step.inputs() {
            let (input, future) = (&shape.operands[at], self.futures[at]);
            let value = &mut self.values[input.reg.index()];
            (value.next_use, value.heat, value.previous_use) =
                (future.next_use, future.heat, self.position);
            let mut register = value.current;
            if input.constraint == OperandConstraint::Reg {
                if register == PReg::NONE {
                    register = self.reload(input.value(), &shape.operands[step.inputs()], *claims);
                }
                self.output.registers[at] = register;
                if input.pos == OperandPos::Late {
                    claims.late.add(register);
                }
            }
            let register = PRegSet::only(register);
            claims.early |= register;
            dying |= if future.dies {
                register
            } else {
                PRegSet::empty()
            };
        }
        dying
    }

    #[inline(never)]
    fn reload(&mut self, value: u32, inputs: &[Operand], claims: Claims) -> PReg {
        let mut forbidden = claims.early;
        for input in inputs {
            forbidden.add(self.values[input.reg.index()].current);
            if input.value() == value && input.pos == OperandPos::Late {
                forbidden |= claims.late;
            }
        }
        let register = self.obtain(value, forbidden, PRegSet::empty());
        let from = self.memory_of(value);
        self.emit_move(
            from,
            Place::Register(register),
            self.values[value as usize].width,
        );
        self.settle(register, value, false);
        register
    }

    /// The register of a result that overwrites the input at `input`.
    #[inline]
    fn place_reusing(&mut self, result: u32, input: usize, dying: PRegSet, claims: Claims) -> PReg {
        let source = self.output.registers[input];
        let heir = &self.values[result as usize];
        let may_take = (self.allowed(heir) - claims.late).contains(source);
        if may_take && dying.contains(source) {
            return source;
        }
        // The input is still needed, so one of the two moves out, or the input stays in memory.
        let survivor = self.occupant(source);
        let old = &self.values[survivor as usize];
        let forbidden = claims.early | claims.late;
        let is_doomed = (self.caller_saved - self.registers.dirty).contains(source)
            && self.next_call() < old.next_use.min(self.block_end);
        let is_crowded = (self.free_for(heir) - forbidden).is_empty()
            && self.furthest((self.allowed(heir) - forbidden).with(source)) == Some(source);
        if may_take && (is_doomed || is_crowded) {
            self.evict(source);
            return source;
        }
        let home = self.home(heir);
        let wish = if home == PReg::NONE { heir.hint } else { home };
        let is_wanted_here = wish == source
            && (self.shelters(heir).is_empty() || self.callee_saved.contains(source));
        let input_moves = may_take && is_wanted_here && old.hint != source;
        let width = old.width;
        let copy = self.obtain(
            if input_moves { survivor } else { result },
            forbidden,
            PRegSet::empty(),
        );
        self.emit_move(Place::Register(source), Place::Register(copy), width);
        if input_moves {
            self.relocate(source, copy);
            return source;
        }
        self.output.registers[input] = copy;
        copy
    }
}
