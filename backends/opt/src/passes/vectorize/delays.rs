//! Parameters that hold what some value was one element earlier.
//!
//! ```text
//! loop(previous): x = a[i]; out[i] = x - previous; continue with x
//! ```
//!
//! Compilers make these of `a[i] - a[i - 1]`. The lanes of `previous` are those of `x` moved up by
//! one, and its first lane is the last one that `x` had before. So a trip carries its last vector of
//! `x` over to the next.

use super::lanes::Lanes;
use super::plan::{Delay, Plan, Shape};
use crate::prefix::Scalars;
use isle_ir::{Node, Opcode, Type, Value};

/// The vector that is carried over.
pub(super) fn carried_type(plan: &Plan, delay: &Delay, shape: Shape) -> Type {
    shape.ints(plan.widths.width(delay.param))
}

pub(super) fn start(code: &mut Scalars<'_>, plan: &Plan, delay: &Delay, shape: Shape) -> Value {
    let (scalar, ty) = (code.at(delay.param, 0), carried_type(plan, delay, shape));
    let lanes = code.splat(scalar, ty);
    code.cast(lanes, ty)
}

/// Gives the parameter the last lane of the last trip.
pub(super) fn finish(code: &mut Scalars<'_>, plan: &Plan, delay: &Delay, carried: Value) {
    let (ints, ty) = (code.type_of(carried), plan.turn.code[delay.param].ty);
    let lane = Node::new(Opcode::Extractlane, ints.lane(), &[carried]);
    let mut last = code.push(lane.with_lane(ints.lanes() as u8 - 1));
    if ints.lane().bits() < ty.bits() {
        let is_signed = plan.ranges[plan.undelayed(delay.param)].low < 0;
        let extend = if is_signed {
            Opcode::Sextend
        } else {
            Opcode::Uextend
        };
        last = code.push(Node::new(extend, ty, &[last]));
    }
    let last = code.cast(last, ty);
    code.set_state(delay.param.index(), last);
}

impl Lanes<'_, '_> {
    /// A part of the parameter of the delay at this position.
    pub fn delayed(&mut self, index: usize, ty: Type, part: u32) -> Option<Value> {
        let (source, size) = (self.plan.delays[index].source, ty.lane().bytes());
        let before = match part {
            0 => self.carried[index],
            _ => self.bits(source, 8 * size, part - 1)?,
        };
        let current = self.bits(source, 8 * size, part)?;
        let [before, current] = [before, current].map(|lanes| self.code.cast(lanes, ty));
        // Each block takes a lane from the block below it.
        let blocks = [before, current]
            .map(|lanes| self.code.blocks(lanes))
            .concat();
        let below = self.code.joined(&blocks[ty.blocks() - 1..][..ty.blocks()]);
        Some(
            self.code
                .shuffled_pair([below, current], |byte| byte + 16 - size),
        )
    }

    pub fn carried_over(&mut self, delay: &Delay) -> Option<Value> {
        let ty = carried_type(self.plan, delay, self.shape);
        let width = ty.lane().bits();
        let last = self.bits(delay.source, width, self.parts(width)? - 1)?;
        Some(self.code.cast(last, ty))
    }
}
