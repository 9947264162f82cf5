//! The backward walk: next uses, deaths, register pressure, the lifetimes of parameters and
//! arguments, and the hints that avoid moves.
//!
//! Lifetimes are measured in points. A step reads at twice its position, and writes at the next
//! point.

use super::{Future, NONE, Pressure, Scan, Value, Weight};
use crate::shape::is_call;
use crate::{MachineBlock, Operand, OperandConstraint, PReg, PRegSet, Shape, Step, VReg};

/// The weights of calls are summed as whole numbers, so that differences of sums are exact.
const CALL_UNIT: Weight = 1.0 / 256.0;
const MAX_CALL_WEIGHT: Weight = 4096.0;

impl Value {
    /// The weight of the calls that it lives across.
    #[inline]
    pub(super) fn call_weight(&self) -> Weight {
        self.calls_crossed as Weight * CALL_UNIT
    }
}

struct Walk {
    live_count: Pressure,
    pressure: Pressure,
    pressure_at_calls: Pressure,
    /// The weight of all later calls, in units of `CALL_UNIT`.
    calls: u32,
    /// The nearest later position at which each register is claimed, for those in `claimed`.
    claims: [u32; 64],
    claimed: PRegSet,
    nearest_claim: u32,
    is_cold: bool,
}

impl Walk {
    #[inline]
    fn claim(&mut self, register: PReg, position: u32) {
        self.claims[register.index()] = position;
        self.claimed.add(register);
        self.nearest_claim = position;
    }
}

#[inline]
fn max(a: Pressure, b: Pressure) -> Pressure {
    [a[0].max(b[0]), a[1].max(b[1])]
}

impl Scan {
    pub(super) fn survey(&mut self, shape: &Shape) {
        let mut walk = Walk {
            live_count: [0; 2],
            pressure: [0; 2],
            pressure_at_calls: [0; 2],
            calls: 0,
            claims: [NONE; 64],
            claimed: PRegSet::empty(),
            nearest_claim: NONE,
            is_cold: false,
        };
        for (index, block) in shape.blocks.iter().enumerate().rev() {
            self.weight = self.blocks[index].weight;
            walk.is_cold = block.cold;
            self.survey_exit(shape, index, &mut walk);
            if !block.args.is_empty() {
                self.survey_jump(shape, block, &mut walk);
            }
            (walk.pressure, walk.pressure_at_calls) = (walk.live_count, [0; 2]);
            for position in (block.steps.start..block.steps.end).rev() {
                self.survey_step(shape, position, &shape.steps[position as usize], &mut walk);
            }
            let info = &mut self.blocks[index];
            info.pressure_at_start = walk.live_count;
            (info.pressure, info.pressure_at_calls) = (walk.pressure, walk.pressure_at_calls);
            self.find_cycle_pressure(index);
            for at in block.params.range() {
                let param = shape.block_values[at];
                self.values[param.index()].is_param = true;
                self.block_value_futures[at] =
                    self.survey_definition(param, 2 * block.steps.start, &mut walk);
            }
        }
    }

    /// Inner cycles are known already, and are stepped over.
    #[inline]
    fn find_cycle_pressure(&mut self, start: usize) {
        let (mut most, mut inner) = (self.blocks[start].pressure, start + 1);
        while inner <= self.blocks[start].cycle_end as usize {
            most = max(most, self.blocks[inner].cycle_pressure);
            inner = inner.max(self.blocks[inner].cycle_end as usize) + 1;
        }
        self.blocks[start].cycle_pressure = most;
    }

    /// The walk meets the end of a stretch in which `value` is live.
    #[inline(always)]
    fn open(&mut self, value: usize, point: u32, walk: &mut Walk) {
        let value = &mut self.values[value];
        value.is_live = true;
        value.calls_crossed = value.calls_crossed.wrapping_sub(walk.calls);
        let class = value.class as usize;
        walk.live_count[class] += 1;
        walk.pressure[class] = walk.pressure[class].max(walk.live_count[class]);
        if value.variable != NONE {
            self.lifetimes.end_range(value.variable, point);
        }
    }

    /// The walk meets the start of that stretch.
    #[inline(always)]
    fn close(&mut self, value: usize, point: u32, walk: &mut Walk) {
        let value = &mut self.values[value];
        value.is_live = false;
        value.calls_crossed = value.calls_crossed.wrapping_add(walk.calls);
        walk.live_count[value.class as usize] -= 1;
        if value.variable != NONE {
            self.lifetimes.start_range(value.variable, point);
        }
    }

    /// Goes from what is live into the next block in order to what is live out of this one.
    #[inline]
    fn survey_exit(&mut self, shape: &Shape, index: usize, walk: &mut Walk) {
        let block = &shape.blocks[index];
        for word in 0..self.live.words {
            let successors = shape.successors(block).iter();
            let live = successors.fold(0, |all, next| all | self.live.live_in(next.index(), word));
            let mut changed = live ^ self.live.live_in(index + 1, word);
            while changed != 0 {
                let bit = changed.trailing_zeros() as usize;
                changed &= changed - 1;
                let value = self.live.owners[64 * word + bit] as usize;
                if live >> bit & 1 != 0 {
                    self.open(value, 2 * block.steps.end, walk);
                } else {
                    self.close(value, 2 * block.steps.end, walk);
                }
            }
        }
    }

    /// Passing an argument forwards is no use of it: its future is its parameter's.
    fn survey_jump(&mut self, shape: &Shape, block: &MachineBlock, walk: &mut Walk) {
        let target = &shape.blocks[shape.successors(block)[0].index()];
        let is_forward = target.steps.start > block.steps.start;
        let params = &shape.block_values[target.params.range()];
        for (at, param) in block.args.range().zip(params).rev() {
            let arg = shape.block_values[at];
            let value = &self.values[arg.index()];
            if value.constant != NONE {
                let (next_use, heat) = (value.next_use, value.heat);
                self.block_value_futures[at] = Future {
                    next_use,
                    heat,
                    dies: false,
                };
                continue;
            }
            let future = self.survey_use(arg, block.steps.end - 1, walk);
            self.block_value_futures[at] = future;
            if !future.dies {
                continue;
            }
            if is_forward {
                let Value { next_use, heat, .. } = self.values[param.index()];
                let value = &mut self.values[arg.index()];
                (value.next_use, value.heat) =
                    (next_use.min(future.next_use), heat.max(future.heat));
                self.inherit_wishes(arg.index(), param.index());
            }
            self.values[arg.index()].heir = param.index() as u32;
        }
    }

    /// `value` dies where `heir` is born, and both would best have one register.
    #[inline]
    fn inherit_wishes(&mut self, value: usize, heir: usize) {
        let Value {
            hint,
            avoid,
            calls_crossed,
            heir,
            ..
        } = self.values[heir];
        let value = &mut self.values[value];
        if hint != PReg::NONE {
            value.hint = hint;
        }
        value.avoid |= avoid;
        if value.heir == NONE {
            value.heir = heir;
            value.calls_crossed = value.calls_crossed.wrapping_add(calls_crossed);
        }
    }

    #[inline(always)]
    fn survey_use(&mut self, reg: VReg, position: u32, walk: &mut Walk) -> Future {
        let value = &mut self.values[reg.index()];
        let mut future = Future {
            next_use: std::mem::replace(&mut value.next_use, position),
            heat: value.heat,
            dies: false,
        };
        value.heat += self.weight;
        if !value.is_live {
            value.class = reg.class();
            value.end = value.end.max(position + 1);
            future.dies = value.live_bit != NONE || value.end == position + 1;
            let point = if future.dies {
                2 * position + 1
            } else {
                2 * value.end
            };
            self.open(reg.index(), point, walk);
        }
        future
    }

    #[inline(always)]
    fn survey_definition(&mut self, reg: VReg, point: u32, walk: &mut Walk) -> Future {
        let dies = !self.values[reg.index()].is_live;
        if !dies {
            self.close(reg.index(), point, walk);
        }
        if reg.width() > self.widest {
            self.widest = reg.width();
        }
        let value = &mut self.values[reg.index()];
        (value.class, value.width, value.start) = (reg.class(), reg.width(), point / 2);
        if value.live_bit != NONE {
            self.live.owners[value.live_bit as usize] = self.live.previous_owners[reg.index()];
        }
        if walk.nearest_claim < value.end.saturating_sub(1) {
            let claimed = walk.claimed.into_iter();
            value.avoid |= claimed
                .filter(|register| walk.claims[register.index()] < value.end - 1)
                .collect();
        }
        if value.hint != PReg::NONE {
            walk.claim(value.hint, value.start);
        }
        Future {
            next_use: value.next_use,
            heat: value.heat,
            dies,
        }
    }

    #[inline(always)]
    fn survey_step(&mut self, shape: &Shape, position: u32, step: &Step, walk: &mut Walk) {
        let (first, mut at) = (step.operands.start as usize, step.operands.end as usize);
        let mut reuse = None;
        while at > step.first_result as usize {
            at -= 1;
            let Operand {
                reg, constraint, ..
            } = shape.operands[at];
            self.futures[at] = self.survey_definition(reg, 2 * position + 1, walk);
            match constraint {
                OperandConstraint::Reuse(input) => reuse = Some((first + usize::from(input), reg)),
                OperandConstraint::FixedReg(fixed) if step.clobbers == 0 => {
                    walk.claim(fixed, position)
                }
                _ => {}
            }
        }
        if step.clobbers != 0 {
            self.survey_clobbers(shape.clobbers[step.clobbers as usize], position, walk);
        }
        // Of two uses in one step, the last learns what comes after the step.
        while at > first {
            at -= 1;
            let Operand {
                reg, constraint, ..
            } = shape.operands[at];
            self.futures[at] = self.survey_use(reg, position, walk);
            if let OperandConstraint::FixedReg(fixed) = constraint {
                self.values[reg.index()].hint = fixed;
                if step.clobbers == 0 {
                    walk.claim(fixed, position.saturating_sub(1));
                }
            }
        }
        if let Some((input, result)) = reuse.filter(|reuse| self.futures[reuse.0].dies) {
            self.inherit_wishes(shape.operands[input].reg.index(), result.index());
        }
    }

    /// A call in a cold block is no reason to keep values out of the registers that it destroys.
    fn survey_clobbers(&mut self, clobbers: PRegSet, position: u32, walk: &mut Walk) {
        if !is_call(clobbers) {
            clobbers
                .into_iter()
                .for_each(|register| walk.claim(register, position));
        } else if !walk.is_cold {
            self.calls.push(position);
            let units = self.weight.min(MAX_CALL_WEIGHT) / CALL_UNIT;
            walk.calls = walk.calls.wrapping_add(units as u32);
            walk.pressure_at_calls = max(walk.pressure_at_calls, walk.live_count);
        }
    }
}
