//! Writes a trip: its stores, and its steps of the reductions.
//!
//! A reduction has one vector of partial totals, which starts at the operation's identity. After the
//! last trip its lanes are combined with what the loop had before.

use super::delays;
use super::lanes::Lanes;
use super::plan::{Plan, Shape, Source};
use super::ranges::Range;
use super::reductions::{Reduction, identity};
use crate::prefix::Scalars;
use isle_ir::{Node, Opcode, Type, Value};

/// The types of what one trip carries over to the next: the totals, and then a vector for each delay.
pub(super) fn carried_types(plan: &Plan, shape: Shape) -> Vec<Type> {
    let totals = plan
        .reductions
        .iter()
        .map(|sum| shape.ints(plan.total(sum).width));
    totals
        .chain(
            plan.delays
                .iter()
                .map(|delay| delays::carried_type(plan, delay, shape)),
        )
        .collect()
}

/// What the first trip starts with.
pub(super) fn start(code: &mut Scalars<'_>, plan: &Plan, shape: Shape) -> Vec<Value> {
    let mut carried = Vec::new();
    for Total { op, width, .. } in plan.reductions.iter().map(|sum| plan.total(sum)) {
        let ty = shape.ints(width);
        carried.push(code.repeated(
            ty,
            identity(op, ty.lane()).expect("a reduction has an identity"),
        ));
    }
    carried.extend(
        plan.delays
            .iter()
            .map(|delay| delays::start(code, plan, delay, shape)),
    );
    carried
}

/// Brings the loop's parameters up to date after the last trip.
pub(super) fn finish(code: &mut Scalars<'_>, plan: &Plan, carried: &[Value]) {
    let (totals, earlier) = carried.split_at(plan.reductions.len());
    for (reduction, &total) in plan.reductions.iter().zip(totals) {
        finish_total(code, plan, reduction, total);
    }
    for (delay, &earlier) in plan.delays.iter().zip(earlier) {
        delays::finish(code, plan, delay, earlier);
    }
}

/// Gives what is carried over to the next trip, or None if some operation has no form on vectors.
pub(super) fn write(
    code: &mut Scalars<'_>,
    plan: &Plan,
    shape: Shape,
    carried: &[Value],
    active: Option<Value>,
) -> Option<Vec<Value>> {
    let (totals, earlier) = carried.split_at(plan.reductions.len());
    let (mut lanes, turn) = (
        Lanes::new(code, plan, shape, earlier, active),
        &plan.turn.code,
    );
    let mut carried = Vec::new();
    for (reduction, &total) in plan.reductions.iter().zip(totals) {
        carried.push(lanes.accumulate(reduction, total)?);
    }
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
    for delay in &plan.delays {
        carried.push(lanes.carried_over(delay)?);
    }
    for (store, part, stored) in stores {
        let (node, _) = lanes.access(store, lanes.code.type_of(stored), part, Some(stored));
        lanes.push_access(node, part);
    }
    let mut needed = plan.needed_loads.iter();
    needed
        .all(|load| lanes.loads.contains(load))
        .then_some(carried)
}

/// How a reduction is done in lanes, which may be narrower than its type.
struct Total {
    op: Opcode,
    width: u32,
    extension: Opcode,
}

fn finish_total(code: &mut Scalars<'_>, plan: &Plan, reduction: &Reduction, mut total: Value) {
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
        if let Some(sides) = plan.byte_distance(value).filter(|_| wanted > 8) {
            return (0..self.parts(8)?)
                .map(|part| self.distances(sides, wanted, part))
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

    fn distances(
        &mut self,
        (x, y): (Value, Option<Value>),
        width: u32,
        part: u32,
    ) -> Option<Value> {
        let (x, words) = (self.bits(x, 8, part)?, self.shape.ints(64));
        let y = match y {
            Some(y) => self.bits(y, 8, part)?,
            None => self.code.repeated(words, 0),
        };
        let sums = self.code.vector(Opcode::X86Psadbw, words, &[x, y]);
        Some(self.code.cast(sums, self.shape.ints(width)))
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

    /// Unsigned bytes `x` and `y` such that the value is `abs(x - y)`, where the target can add up those.
    /// A byte by itself is its distance from zero.
    fn byte_distance(&self, value: Value) -> Option<(Value, Option<Value>)> {
        let is_byte = |value: Value| {
            self.ranges[value].is_within(Range::unsigned(8))
                && self.widths.width(value) == 8
                && !self.widths.is_flag(value)
        };
        let operation = |value: Value| {
            Some(&self.turn.code[value]).filter(|_| self.source(value) == Source::Operation)
        };
        self.has_byte_distances.then_some(())?;
        if is_byte(value) {
            return Some((value, None));
        }
        let node = operation(value)?;
        match node.op {
            Opcode::Uextend | Opcode::Sextend => self.byte_distance(node.operand(0)),
            Opcode::Iabs => {
                let difference =
                    operation(node.operand(0)).filter(|node| node.op == Opcode::Isub)?;
                let [x, y] = [0, 1].map(|index| difference.operand(index));
                (is_byte(x) && is_byte(y)).then_some((x, Some(y)))
            }
            _ => None,
        }
    }

    /// The narrowest lanes in which a trip is best written.
    pub fn narrowest(&self) -> u32 {
        let for_term = |reduction: &Reduction, term: Value| match reduction.op {
            Opcode::Iadd if self.byte_distance(term).is_some() => 8,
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
