//! Gives one instruction its registers.

use super::moves::Place;
use super::{Mask, NO_REGISTER, Number, Scan, bit, members, number, physical};
use crate::shape::{Shape, Step};
use crate::{Operand, OperandConstraint, OperandKind, OperandPos, PReg};

/// The registers that an instruction has spoken for.
#[derive(Clone, Copy, Default)]
struct Claims {
    /// Read or written early, so no other input may be loaded there.
    early: Mask,
    /// Written, clobbered or read late, so no other result may go there.
    late: Mask,
}

#[inline]
fn value_of(operand: &Operand) -> u32 {
    operand.reg.index() as u32
}

#[inline]
fn fixed_register(operand: &Operand) -> Option<Number> {
    match operand.constraint {
        OperandConstraint::FixedReg(fixed) => Some(number(fixed)),
        _ => None,
    }
}

impl Scan {
    #[inline]
    fn assign(&mut self, at: usize, register: Number) {
        self.output.registers[at] = physical(register);
    }

    #[inline]
    fn assigned(&self, at: usize) -> Number {
        self.output.registers[at].0
    }

    #[inline]
    pub(super) fn step(&mut self, shape: &Shape, step: &Step) {
        let first = step.operands.start as usize;
        let operands = &shape.operands[step.operands.range()];
        let mut claims = Claims::default();
        if step.clobbers != 0 || step.has_fixed {
            self.calls.pop_if(|call| *call == self.position);
            claims = self.clear_the_way(step, operands);
        }
        let destroyed = claims.late;
        let dying = self.place_inputs(step, operands, &mut claims);

        let results = step.results().zip(&shape.operands[step.results()]);
        let mut late_results = false;
        for (at, operand) in results.clone() {
            let register = match (operand.constraint, operand.pos) {
                (OperandConstraint::Reuse(input), _) => {
                    self.place_reusing(value_of(operand), first + usize::from(input), dying, claims)
                }
                (OperandConstraint::FixedReg(fixed), _) => number(fixed),
                (_, OperandPos::Early) => {
                    self.obtain(value_of(operand), claims.early | claims.late, 0)
                }
                (_, OperandPos::Late) => {
                    late_results = true;
                    self.output.registers[at] = PReg::NONE;
                    continue;
                }
            };
            self.assign(at, register);
            claims.early |= bit(register);
            claims.late |= bit(register);
        }
        self.release_all(dying | destroyed);
        for (at, operand) in results {
            if late_results && self.output.registers[at] == PReg::NONE {
                let register = self.obtain(value_of(operand), claims.late, dying);
                self.assign(at, register);
                claims.late |= bit(register);
            }
            if !self.futures[at].dies {
                self.define(self.assigned(at), value_of(operand));
            }
        }
    }

    /// Brings the unconstrained inputs into registers. Gives the registers whose values die here.
    #[inline]
    fn place_inputs(&mut self, step: &Step, operands: &[Operand], claims: &mut Claims) -> Mask {
        let inputs = step.inputs().zip(operands);
        for (_, operand) in inputs.clone() {
            claims.early |= bit(self.values[value_of(operand) as usize].current);
        }
        let mut dying = 0;
        for (at, operand) in inputs {
            let value = value_of(operand);
            let mut register = self.values[value as usize].current;
            if !step.has_fixed || fixed_register(operand).is_none() {
                if register == NO_REGISTER {
                    register = self.reload(value, operands, *claims);
                    claims.early |= bit(register);
                }
                self.assign(at, register);
                claims.late |= if operand.pos == OperandPos::Late {
                    bit(register)
                } else {
                    0
                };
            }
            let (future, info) = (self.futures[at], &mut self.values[value as usize]);
            // Of two uses in one instruction, the first knows what comes after it.
            if future.next_use != self.position {
                info.next_use = future.next_use;
            }
            info.previous_use = self.position;
            dying |= if future.dies { bit(register) } else { 0 };
        }
        dying
    }

    fn reload(&mut self, value: u32, operands: &[Operand], claims: Claims) -> Number {
        let is_late_input =
            |operand: &Operand| value_of(operand) == value && operand.pos == OperandPos::Late;
        let forbidden = claims.early
            | if operands.iter().any(is_late_input) {
                claims.late
            } else {
                0
            };
        let register = self.obtain(value, forbidden, 0);
        let slot = self.slot_of(value);
        self.emit_move(slot, Place::Register(register));
        self.occupy(register, value, false);
        register
    }

    /// The register of a result that overwrites the input at `input`.
    #[inline]
    fn place_reusing(&mut self, result: u32, input: usize, dying: Mask, claims: Claims) -> Number {
        let source = self.assigned(input);
        if dying & !claims.late & bit(source) != 0 {
            return source;
        }
        // The input is still needed, so one of the two moves out, or the input stays in memory.
        let survivor = self.occupant(source);
        let forbidden = claims.early | claims.late;
        let info = &self.values[result as usize];
        let (home, hint) = self.wishes(info);
        let free = self.free_registers(info.class) & !forbidden;
        let may_take = claims.late & bit(source) == 0;
        if may_take
            && free == 0
            && self.furthest(self.allocatable(info.class) & !forbidden | bit(source))
                == Some(source)
        {
            self.evict(source);
            return source;
        }
        let is_wanted_here =
            if home == 0 { hint } else { home } == bit(source) && !self.faces_call(info);
        let input_moves =
            may_take && is_wanted_here && self.values[survivor as usize].hint != source;
        let copy = self.obtain(if input_moves { survivor } else { result }, forbidden, 0);
        self.emit_move(Place::Register(source), Place::Register(copy));
        if input_moves {
            let dirty = self.release(survivor);
            self.occupy(copy, survivor, dirty);
            return source;
        }
        self.assign(input, copy);
        copy
    }

    /// Moves the inputs with fixed registers into them, and everything that is still needed out of
    /// the registers that the instruction takes or destroys. All these moves happen at once.
    fn clear_the_way(&mut self, step: &Step, operands: &[Operand]) -> Claims {
        let mut claims = Claims {
            early: 0,
            late: self.clobbers[step.clobbers as usize],
        };
        // Registers whose values die here, are read without constraint, and are overwritten early.
        let (mut dying, mut still_read, mut read_late, mut overwritten) = (0, 0, 0, 0);
        let mut filled = 0;
        for (at, operand) in step.operands.range().zip(operands) {
            let value = value_of(operand);
            let current = self.values[value as usize].current;
            let is_input = operand.kind == OperandKind::Use;
            dying |= if is_input && self.futures[at].dies {
                bit(current)
            } else {
                0
            };
            let Some(fixed) = fixed_register(operand) else {
                still_read |= bit(current);
                read_late |= if operand.pos == OperandPos::Late {
                    bit(current)
                } else {
                    0
                };
                continue;
            };
            self.assign(at, fixed);
            if operand.pos == OperandPos::Early {
                claims.early |= bit(fixed);
                overwritten |= if current == fixed { 0 } else { bit(fixed) };
            }
            claims.late |= if is_input && operand.pos == OperandPos::Early {
                0
            } else {
                bit(fixed)
            };
            if is_input && current != fixed && filled & bit(fixed) == 0 {
                let from = self.place_of(value);
                self.moves.add(
                    from,
                    Place::Register(fixed),
                    self.values[value as usize].class,
                );
                filled |= bit(fixed);
            }
        }
        let busy = self.registers.occupied | claims.early;
        self.release_all(dying & !still_read);
        let spared = dying & !read_late;
        let mut displaced = self.registers.occupied & (overwritten | claims.late & !spared);
        while let Some(register) =
            members(displaced).min_by_key(|&register| self.distance(self.occupant(register)))
        {
            let value = self.occupant(register);
            let class = self.values[value as usize].class;
            let unsafe_registers = claims.early
                | if spared & bit(register) != 0 {
                    0
                } else {
                    claims.late
                };
            displaced &= !bit(register);
            match self.free_registers(class) & !unsafe_registers {
                0 => self.evict(register),
                free => {
                    let refuge = self.choose(value, free, 0);
                    self.moves
                        .add(Place::Register(register), Place::Register(refuge), class);
                    let dirty = self.release(value);
                    self.occupy(refuge, value, dirty);
                }
            }
        }
        self.follow_copies(step, operands, claims.late | still_read);
        self.flush_moves(busy | self.registers.occupied);
        claims
    }

    /// An input that the very next instruction reads again moves into its fixed register for good, as
    /// a dividend does between `cdq` and `idiv`.
    fn follow_copies(&mut self, step: &Step, operands: &[Operand], kept: Mask) {
        for (at, operand) in step.inputs().zip(operands) {
            let value = value_of(operand);
            let info = &self.values[value as usize];
            let Some(fixed) = fixed_register(operand) else {
                continue;
            };
            let is_possible = info.current != NO_REGISTER
                && (bit(fixed) | bit(info.current)) & kept == 0
                && self.registers.occupied & bit(fixed) == 0;
            if is_possible
                && self.futures[at].next_use == self.position + 1
                && info.end == self.position + 1
            {
                let dirty = self.release(value);
                self.occupy(fixed, value, dirty);
            }
        }
    }
}
