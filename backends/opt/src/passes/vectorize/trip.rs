//! Writes a trip: its stores, and its steps of the reductions.
//!
//! A reduction has one vector of partial totals, which starts at the operation's identity. After the
//! last trip its lanes are combined with what the loop had before.

use super::lanes::Lanes;
use super::plan::{Plan, Shape, Source};
use super::ranges::Range;
use super::reductions::{Reduction, identity};
use crate::prefix::Scalars;
use isle_ir::{Node, Opcode, Type, Value};

/// Gives the new totals, or None if some operation has no form on vectors.
pub(super) fn write(
    code: &mut Scalars<'_>,
    plan: &Plan,
    shape: Shape,
    totals: &[Value],
) -> Option<Vec<Value>> {
    let (mut lanes, turn) = (Lanes::new(code, plan, shape), &plan.turn.code);
    let steps = plan.reductions.iter().zip(totals);
    let totals = steps.map(|(reduction, &total)| lanes.accumulate(reduction, total));
    let totals = totals.collect::<Option<_>>()?;
    let mut stores = Vec::new();
    for &store in &plan.stores {
        let width = turn.access_type(&turn[store]).bits();
        for part in 0..lanes.parts(width)? {
            stores.push((
                store,
                part,
                lanes.bits(turn[store].operand(0), width, part)?,
            ));
        }
    }
    for (store, part, stored) in stores {
        let (node, _) = lanes.access(store, lanes.code.type_of(stored), part, Some(stored));
        lanes.code.push(node);
    }
    let mut needed = plan.needed_loads.iter();
    needed
        .all(|load| lanes.loads.contains(load))
        .then_some(totals)
}

/// How a reduction is done in lanes, which may be narrower than its type.
struct Total {
    op: Opcode,
    width: u32,
    extension: Opcode,
}

pub(super) fn total_type(plan: &Plan, reduction: &Reduction, shape: Shape) -> Type {
    shape.ints(plan.total(reduction).width)
}

pub(super) fn start_total(
    code: &mut Scalars<'_>,
    plan: &Plan,
    reduction: &Reduction,
    shape: Shape,
) -> Value {
    let ty = total_type(plan, reduction, shape);
    let identity = identity(plan.total(reduction).op, ty.lane());
    code.repeated(ty, identity.expect("a reduction has an identity"))
}

pub(super) fn finish_total(
    code: &mut Scalars<'_>,
    plan: &Plan,
    reduction: &Reduction,
    mut total: Value,
) {
    let (Total { op, extension, .. }, lane) = (plan.total(reduction), code.type_of(total).lane());
    while code.type_of(total).is_long() {
        let [low, high] = [false, true].map(|is_high| code.half(total, is_high));
        total = code.binary(op, low, high);
    }
    for distance in [8, 4, 2, 1]
        .into_iter()
        .filter(|&bytes| bytes >= lane.bytes())
    {
        let swapped = code.shuffled(total, |byte| byte ^ distance);
        total = code.binary(op, total, swapped);
    }
    total = code.push(Node::new(Opcode::Extractlane, lane, &[total]));
    let before = code.at(reduction.start, 0);
    let ty = code.type_of(before);
    if lane != ty {
        total = code.push(Node::new(extension, ty, &[total]));
    }
    let after = match reduction.outcome {
        Some(outcome) => Node::new(Opcode::Select, ty, &[total, code.at(outcome, 0), before]),
        None => Node::new(reduction.op, ty, &[before, total]),
    };
    let after = code.push(after);
    code.set_state(reduction.param, after);
}

impl Lanes<'_, '_> {
    fn accumulate(&mut self, reduction: &Reduction, mut total: Value) -> Option<Value> {
        let Total { op, width, .. } = self.plan.total(reduction);
        for term in &reduction.terms {
            // A mask is its flag negated, so subtracting it counts the flag.
            let is_count = op == Opcode::Iadd && self.plan.widths.is_flag(term.value);
            let mut parts = match op {
                Opcode::Iadd => self.partial_sums(term.value, width)?,
                _ => self.all_parts(term.value, width)?,
            };
            while parts.len() > 1 {
                parts = self.combine_pairs(op, &parts);
            }
            let op = if term.is_negated != is_count {
                Opcode::Isub
            } else {
                op
            };
            total = self.code.binary(op, total, parts[0]);
        }
        Some(total)
    }

    fn all_parts(&mut self, value: Value, width: u32) -> Option<Vec<Value>> {
        (0..self.parts(width)?)
            .map(|part| self.bits(value, width, part))
            .collect()
    }

    fn combine_pairs(&mut self, op: Opcode, parts: &[Value]) -> Vec<Value> {
        let combine = |pair: &[Value]| match *pair {
            [x, y] => self.code.binary(op, x, y),
            _ => pair[0],
        };
        parts.chunks(2).map(combine).collect()
    }

    /// Vectors with lanes of width `wanted`, all of whose lanes add up to the sum of the value over
    /// the trip, or of its mask if it is a flag. Narrow lanes are added for as long as they cannot
    /// overflow, and widen by pairs.
    fn partial_sums(&mut self, value: Value, wanted: u32) -> Option<Vec<Value>> {
        let plan = self.plan;
        if let Some(factors) = plan.paired_product(value).filter(|_| wanted == 32) {
            return (0..self.parts(16)?)
                .map(|part| self.products_by_pairs(factors, part))
                .collect();
        }
        let (mut width, mut range) = (plan.widths.width(value).min(wanted), plan.ranges[value]);
        if plan.source(value) == Source::Uniform || self.parts(width).is_none() {
            width = wanted;
        }
        let mut parts = if plan.widths.is_flag(value) {
            range = Range::new(-1, 0);
            (0..self.parts(width)?)
                .map(|part| self.mask(value, width, part))
                .collect::<Option<_>>()?
        } else {
            self.all_parts(value, width)?
        };
        while width < wanted {
            while parts.len() > 1 && range.plus(range).width() <= width {
                (parts, range) = (self.combine_pairs(Opcode::Iadd, &parts), range.plus(range));
            }
            parts = parts
                .iter()
                .map(|&part| self.widen_by_pairs(part, range))
                .collect();
            (width, range) = (2 * width, range.plus(range));
        }
        Some(parts)
    }

    fn widened(&mut self, x: Value, is_signed: bool) -> [Value; 2] {
        use Opcode::*;
        let ty = self.shape.ints(2 * self.code.type_of(x).lane().bits());
        let halves = if is_signed {
            [SwidenLow, SwidenHigh]
        } else {
            [UwidenLow, UwidenHigh]
        };
        halves.map(|op| self.code.push(Node::new(op, ty, &[x])))
    }

    /// Targets have one instruction for the pairwise sum of the two halves, up to 32 bits.
    fn widen_by_pairs(&mut self, x: Value, range: Range) -> Value {
        let [low, high] = self.widened(x, range.low < 0);
        let is_widest = self.code.type_of(low).lane() == Type::I64;
        (self.code).binary(
            if is_widest {
                Opcode::Iadd
            } else {
                Opcode::IaddPairwise
            },
            low,
            high,
        )
    }

    fn products_by_pairs(&mut self, factors: [Value; 2], part: u32) -> Option<Value> {
        let (x, y) = (
            self.bits(factors[0], 16, part)?,
            self.bits(factors[1], 16, part)?,
        );
        let (x, y) = (self.widened(x, true), self.widened(y, true));
        let [low, high] = [0, 1].map(|half| self.code.binary(Opcode::Imul, x[half], y[half]));
        Some(self.code.binary(Opcode::IaddPairwise, low, high))
    }
}

impl Plan {
    /// The factors of a 32-bit product of signed 16-bit numbers, whose sum is a dot product.
    pub fn paired_product(&self, value: Value) -> Option<[Value; 2]> {
        let node = &self.turn.code[value];
        let factors = [node.operand(0), node.operand(1)];
        let is_short = |&factor: &Value| {
            self.ranges[factor].is_within(Range::signed(16)) && self.widths.width(factor) <= 16
        };
        let is_product = self.source(value) == Source::Operation && node.op == Opcode::Imul;
        (is_product && node.ty == Type::I32 && factors.iter().all(is_short)).then_some(factors)
    }

    /// The narrowest lanes in which a trip is best written.
    pub fn narrowest(&self) -> u32 {
        let for_term = |reduction: &Reduction, term: Value| match reduction.op {
            Opcode::Iadd if self.paired_product(term).is_some() => 16,
            Opcode::Iadd if self.source(term) != Source::Uniform => self.widths.width(term),
            _ => self.total(reduction).width,
        };
        let widths = (self.reductions.iter())
            .flat_map(|sum| sum.terms.iter().map(move |term| for_term(sum, term.value)));
        widths.fold(self.widths.narrowest, u32::min)
    }

    fn total(&self, reduction: &Reduction) -> Total {
        use Opcode::*;
        let terms = || reduction.terms.iter().map(|term| term.value);
        let range = terms()
            .map(|term| self.ranges[term])
            .reduce(Range::union)
            .expect("it has a term");
        let bits = self.turn.code[reduction.start].ty.bits();
        let least = if reduction.keeps_range() {
            range.width()
        } else {
            bits
        };
        let width = terms()
            .map(|term| self.widths.width(term))
            .fold(least, u32::max)
            .min(bits);
        let is_unsigned = width < bits && range.low >= 0;
        Total {
            op: match reduction.op {
                Smin if is_unsigned => Umin,
                Smax if is_unsigned => Umax,
                op => op,
            },
            width,
            extension: if is_unsigned { Uextend } else { Sextend },
        }
    }
}
