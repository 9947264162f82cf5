//! The backward walk: next uses, deaths, register pressure, and the hints that avoid moves.

use super::liveness::{count_by_class, replace};
use super::{Future, Mask, NO_REGISTER, NONE, Pressure, Scan, bit, members, number};
use crate::shape::{Shape, Step};
use crate::{OperandConstraint, VReg};

/// An instruction that destroys so many registers counts as a call.
const CALL_CLOBBERS: u32 = 6;

struct Walk {
    live_count: [u32; 2],
    pressure: Pressure,
    /// The nearest later position at which each register is claimed, for those in `claimed`.
    claims: [u32; 64],
    claimed: Mask,
    nearest_claim: u32,
    is_cold: bool,
}

impl Walk {
    #[inline]
    fn claim(&mut self, register: u8, position: u32) {
        self.claims[usize::from(register) % 64] = position;
        self.claimed |= bit(register);
        self.nearest_claim = position;
    }
}

impl Pressure {
    fn include(&mut self, other: &Self) {
        for class in 0..2 {
            self.anywhere[class] = self.anywhere[class].max(other.anywhere[class]);
            self.across_calls[class] = self.across_calls[class].max(other.across_calls[class]);
        }
        self.has_call |= other.has_call;
    }
}

impl Scan {
    pub(super) fn survey(&mut self, shape: &Shape) {
        let mut walk = Walk {
            live_count: [0; 2],
            pressure: Pressure::default(),
            claims: [NONE; 64],
            claimed: 0,
            nearest_claim: NONE,
            is_cold: false,
        };
        for (index, block) in shape.blocks.iter().enumerate().rev() {
            self.live.start_at_exit(shape, index);
            walk.live_count = count_by_class(&self.live.current);
            walk.pressure = Pressure {
                anywhere: walk.live_count,
                ..Pressure::default()
            };
            walk.is_cold = block.cold;
            self.survey_jump(shape, index, &mut walk);
            for position in (block.steps.start..block.steps.end).rev() {
                self.survey_step(shape, position, &shape.steps[position as usize], &mut walk);
            }
            for at in block.params.range() {
                let param = shape.block_values[at];
                self.block_value_futures[at] =
                    self.survey_definition(param, block.steps.start, true, &mut walk);
            }
            self.blocks[index].pressure = if block.cold {
                Pressure::default()
            } else {
                walk.pressure
            };
            self.sum_cycle_pressure(index);
        }
    }

    /// Inner cycles have been summed already, and are stepped over.
    fn sum_cycle_pressure(&mut self, start: usize) {
        let mut inner = start + 1;
        while inner <= self.blocks[start].cycle_end as usize {
            let block = self.blocks[inner];
            self.blocks[start].pressure.include(&block.pressure);
            inner = inner.max(block.cycle_end as usize) + 1;
        }
    }

    fn survey_jump(&mut self, shape: &Shape, index: usize, walk: &mut Walk) {
        let block = &shape.blocks[index];
        let Some(target) = shape.successors(block).first() else {
            return;
        };
        for (at, param) in block
            .args
            .range()
            .zip(&shape.block_values[shape.blocks[target.index()].params.range()])
        {
            let arg = shape.block_values[at];
            let future = self.survey_use(arg, block.steps.end - 1, walk);
            self.block_value_futures[at] = future;
            if future.dies {
                let is_forward = target.index() > index;
                self.join_group(arg.index(), param.index(), is_forward);
                if self.values[arg.index()].group == NONE || !is_forward {
                    self.values[arg.index()].group = param.index() as u32;
                }
            }
        }
    }

    /// `value` dies where `heir` is born, and both would best have one register.
    #[inline]
    fn join_group(&mut self, value: usize, heir: usize, heir_is_surveyed: bool) {
        if heir_is_surveyed {
            let heir = self.values[heir];
            let value = &mut self.values[value];
            value.group = if value.group == NONE {
                heir.group
            } else {
                value.group
            };
            value.hint = if heir.hint == NO_REGISTER {
                value.hint
            } else {
                heir.hint
            };
            value.avoid |= heir.avoid;
            value.crosses_call |= heir.crosses_call;
        }
    }

    #[inline]
    fn survey_use(&mut self, reg: VReg, position: u32, walk: &mut Walk) -> Future {
        let value = &mut self.values[reg.index()];
        let next_use = std::mem::replace(&mut value.next_use, position);
        let was_live = match value.live_bit {
            NONE => next_use != NONE,
            live_bit => replace(&mut self.live.current, live_bit, true),
        };
        value.end = value.end.max(position);
        let class = reg.class() as usize % 2;
        walk.live_count[class] += u32::from(!was_live);
        walk.pressure.anywhere[class] = walk.pressure.anywhere[class].max(walk.live_count[class]);
        Future {
            next_use,
            dies: !was_live,
        }
    }

    #[inline(always)]
    fn survey_definition(
        &mut self,
        reg: VReg,
        position: u32,
        is_param: bool,
        walk: &mut Walk,
    ) -> Future {
        let value = &mut self.values[reg.index()];
        let is_live = value.next_use != NONE;
        value.class = reg.class() as u8;
        value.is_param = is_param;
        value.start = position;
        value.end = value.end.max(position);
        value.crosses_call |= match value.live_bit {
            NONE => self.calls.last().is_some_and(|&call| call < value.end),
            live_bit => {
                replace(&mut self.live.current, live_bit, false);
                replace(&mut self.live.crossing, live_bit, false)
            }
        };
        if walk.nearest_claim < value.end {
            let contested = members(walk.claimed)
                .filter(|&register| walk.claims[usize::from(register)] < value.end);
            value.avoid |= contested.fold(0, |mask, register| mask | bit(register));
        }
        if value.hint != NO_REGISTER {
            walk.claim(value.hint, position);
        }
        if is_param && value.group == NONE {
            value.group = reg.index() as u32;
        }
        walk.live_count[usize::from(value.class) % 2] -= u32::from(is_live);
        Future {
            next_use: value.next_use,
            dies: !is_live,
        }
    }

    #[inline]
    fn survey_step(&mut self, shape: &Shape, position: u32, step: &Step, walk: &mut Walk) {
        let first = step.operands.start as usize;
        let inputs = &shape.operands[step.inputs()];
        let mut reuse = None;
        for (at, operand) in step.results().zip(&shape.operands[step.results()]) {
            self.futures[at] = self.survey_definition(operand.reg, position, false, walk);
            match operand.constraint {
                OperandConstraint::Reuse(input) => reuse = Some((usize::from(input), operand.reg)),
                OperandConstraint::FixedReg(fixed) if step.clobbers == 0 => {
                    walk.claim(number(fixed), position)
                }
                _ => {}
            }
        }
        if step.clobbers != 0 {
            self.survey_clobbers(self.clobbers[step.clobbers as usize], position, walk);
        }
        for (at, operand) in (first..).zip(inputs) {
            self.futures[at] = self.survey_use(operand.reg, position, walk);
            if step.has_fixed
                && let OperandConstraint::FixedReg(fixed) = operand.constraint
            {
                self.values[operand.reg.index()].hint = number(fixed);
                if step.clobbers == 0 {
                    walk.claim(number(fixed), position.saturating_sub(1));
                }
            }
        }
        if let Some((input, result)) = reuse.filter(|reuse| self.futures[first + reuse.0].dies) {
            self.join_group(inputs[input].reg.index(), result.index(), true);
        }
    }

    /// A call in a cold block is no reason to keep values out of the registers that it destroys.
    fn survey_clobbers(&mut self, clobbers: Mask, position: u32, walk: &mut Walk) {
        if clobbers.count_ones() < CALL_CLOBBERS {
            members(clobbers).for_each(|register| walk.claim(register, position));
        } else if !walk.is_cold {
            self.calls.push(position);
            self.live
                .crossing
                .iter_mut()
                .zip(&self.live.current)
                .for_each(|(crossing, live)| *crossing |= live);
            walk.pressure.include(&Pressure {
                across_calls: walk.live_count,
                has_call: true,
                ..walk.pressure
            });
        }
    }
}
