//! Rewrites operations of the turn into those that vectors do best. It spells out counts of zeros and
//! conversions that change width, and finds wide arithmetic that narrow lanes can do:
//!
//! | With `x` and `y` of 8 or 16 bits | Becomes |
//! |---|---|
//! | `(x + y + 1) >> 1` | `avg_round` |
//! | `x + y` or `x - y`, clamped to their range | `uadd_sat`, `usub_sat`, `sadd_sat`, `ssub_sat` |
//! | `(x * y) >> 16`, and so a division by a constant; also at 32 bits | `umulhi`, `smulhi` |
//!
//! The nodes that this makes have scalar types, like the rest of the turn, though only their vector
//! forms exist.

use super::plan::{Plan, Source};
use super::ranges::{Range, shift_count};
use isle_ir::Opcode::{self, *};
use isle_ir::{IntCC, Node, Type, Value};

/// Whether anything has changed.
pub(super) fn replace(plan: &mut Plan) -> bool {
    let before = plan.turn.code.nodes.len();
    narrow(plan);
    for value in plan.order.clone() {
        if plan.source(value) == Source::Operation
            && let Some(node) = spelled_out(plan, value)
        {
            plan.turn.code.nodes[value.index()] = node;
        }
    }
    plan.turn.code.nodes.len() > before
}

/// LLVM writes `abs(x)` as `(x ^ sign) - sign`, whose range cannot be told from its parts.
pub(super) fn find_absolute_values(plan: &mut Plan) {
    for value in plan.turn.values() {
        let absolute = || {
            let [flipped, sign] = operands_of(plan, Isub, value)?;
            let ([x, _], sides) = (
                operands_of(plan, Sshr, sign)?,
                operands_of(plan, Bxor, flipped)?,
            );
            let code = &plan.turn.code;
            let is_sign = shift_count(code, &code[sign])? == code[x].ty.bits() - 1;
            (is_sign && (sides == [x, sign] || sides == [sign, x]))
                .then(|| Node::new(Iabs, code[x].ty, &[x]))
        };
        if let Some(node) = absolute() {
            plan.turn.code.nodes[value.index()] = node;
        }
    }
}

/// An operation that vectors lack, in terms of others.
fn spelled_out(plan: &mut Plan, value: Value) -> Option<Node> {
    let (node, origin) = (plan.turn.code[value], plan.turn.origin(value));
    matches!(node.op, Ctz | Clz | FcvtFromSint | FcvtFromUint).then_some(())?;
    let (x, ty) = (node.operand(0), node.ty.as_int());
    let (from, range) = (plan.turn.code[x].ty, plan.ranges[x]);
    let mut push = |node: Node| plan.turn.push(node, origin);
    match node.op {
        Ctz => {
            let minus_one = push(Node::constant(ty, u64::MAX));
            let sides = [
                Node::new(Iadd, ty, &[x, minus_one]),
                Node::new(Bnot, ty, &[x]),
            ]
            .map(&mut push);
            Some(Node::new(Popcnt, ty, &[push(Node::new(Band, ty, &sides))]))
        }
        Clz => {
            let smeared = (0..ty.bits().ilog2()).fold(x, |x, step| {
                let count = push(Node::constant(ty, 1 << step));
                let shifted = push(Node::new(Ushr, ty, &[x, count]));
                push(Node::new(Bor, ty, &[x, shifted]))
            });
            Some(Node::new(
                Popcnt,
                ty,
                &[push(Node::new(Bnot, ty, &[smeared]))],
            ))
        }
        _ => {
            let is_signed = node.op == FcvtFromSint;
            let is_narrow = from.bits() < ty.bits();
            let is_small =
                is_narrow || range.is_within(Range::signed(52)) && (is_signed || range.low >= 0);
            let wide = is_narrow.then(|| {
                push(Node::new(
                    if is_signed { Sextend } else { Uextend },
                    ty,
                    &[x],
                ))
            });
            if node.ty == Type::F32 || !is_small {
                return Some(Node::new(FcvtFromSint, node.ty, &[wide?]));
            }
            // Around 1.5 * 2^52, the bits of an `f64` count in ones.
            const BIAS: u64 = 0x4338 << 48;
            let biases = [ty, node.ty].map(|ty| push(Node::constant(ty, BIAS)));
            let biased = push(Node::new(Iadd, ty, &[wide.unwrap_or(x), biases[0]]));
            let biased = push(Node::new(Bitcast, node.ty, &[biased]));
            Some(Node::new(Fsub, node.ty, &[biased, biases[1]]))
        }
    }
}

fn narrow(plan: &mut Plan) {
    let find = |&value: &Value| {
        let node = &plan.turn.code[value];
        (plan.source(value) == Source::Operation && node.ty.is_int()).then_some(())?;
        let narrower = [Type::I8, Type::I16, Type::I32].into_iter();
        let idiom = narrower
            .filter(|ty| ty.bits() < node.ty.bits())
            .find_map(|ty| {
                high_product(plan, node, ty)
                    .or_else(|| average(plan, node, ty))
                    .or_else(|| saturation(plan, node, ty))
                    .or_else(|| difference_or_zero(plan, node, ty))
            });
        Some((value, idiom?))
    };
    let found: Vec<(Value, Idiom)> = plan.order.iter().filter_map(find).collect();
    for (value, idiom) in found {
        let (Idiom { op, ty, .. }, origin) = (idiom, plan.turn.origin(value));
        let mut push = |node: Node| plan.turn.push(node, origin);
        let mut operands = idiom
            .operands
            .map(|operand| push(Node::new(Ireduce, ty, &[operand])));
        if let Some(factor) = idiom.factor {
            operands[1] = push(Node::constant(ty, factor));
        }
        let (extend, shift) = if is_signed(op) {
            (Sextend, Sshr)
        } else {
            (Uextend, Ushr)
        };
        let mut narrow = push(Node::new(op, ty, &operands));
        if idiom.shift > 0 {
            let count = push(Node::constant(ty, idiom.shift.into()));
            narrow = push(Node::new(shift, ty, &[narrow, count]));
        }
        let node = &mut plan.turn.code.nodes[value.index()];
        *node = Node::new(extend, node.ty, &[narrow]);
    }
}

/// An operation on the low bits of two values, whose result is shifted right and extended.
#[derive(Clone, Copy)]
struct Idiom {
    op: Opcode,
    ty: Type,
    operands: [Value; 2],
    /// A constant that takes the place of the second.
    factor: Option<u64>,
    shift: u32,
}

fn is_signed(op: Opcode) -> bool {
    matches!(op, SaddSat | SsubSat | Smulhi)
}

fn range_of(op: Opcode, ty: Type) -> Range {
    match is_signed(op) {
        true => Range::signed(ty.bits()),
        false => Range::unsigned(ty.bits()),
    }
}

/// The idiom, if its operands fit `ty`.
fn fitting(plan: &Plan, op: Opcode, ty: Type, operands: [Value; 2]) -> Option<Idiom> {
    let fits = |&operand: &Value| plan.ranges[operand].is_within(range_of(op, ty));
    operands.iter().all(fits).then_some(Idiom {
        op,
        ty,
        operands,
        factor: None,
        shift: 0,
    })
}

fn operands_of(plan: &Plan, op: Opcode, value: Value) -> Option<[Value; 2]> {
    let node = &plan.turn.code[value];
    (node.op == op).then(|| [node.operand(0), node.operand(1)])
}

fn right_shift(plan: &Plan, node: &Node) -> Option<u32> {
    matches!(node.op, Ushr | Sshr).then(|| shift_count(&plan.turn.code, node))?
}

fn average(plan: &Plan, node: &Node, ty: Type) -> Option<Idiom> {
    (right_shift(plan, node)? == 1 && ty != Type::I32).then_some(())?;
    let [x, y] = operands_of(plan, Iadd, node.operand(0))?;
    [(x, y), (y, x)].into_iter().find_map(|(sum, last)| {
        let [first, second] = operands_of(plan, Iadd, sum)?;
        let is_one = |value: Value| plan.turn.code[value].as_constant() == Some(1);
        match (is_one(second), is_one(last)) {
            (true, _) => fitting(plan, AvgRound, ty, [first, last]),
            (_, true) => fitting(plan, AvgRound, ty, [first, second]),
            _ => None,
        }
    })
}

fn high_product(plan: &Plan, node: &Node, ty: Type) -> Option<Idiom> {
    let count = right_shift(plan, node).filter(|_| ty != Type::I8)?;
    let operands = operands_of(plan, Imul, node.operand(0))?;
    let shift = count
        .checked_sub(ty.bits())
        .filter(|&shift| shift < ty.bits());
    // A signed product that is shifted as an unsigned one is no `smulhi`.
    let op = if node.op == Sshr { Smulhi } else { Umulhi };
    let exact = shift.and_then(|shift| {
        Some(Idiom {
            shift,
            ..fitting(plan, op, ty, operands)?
        })
    });
    exact.or_else(|| short_division(plan, operands, count).filter(|_| ty == Type::I16))
}

/// The simplifier has made `x / d` into `(x * factor) >> count`, which is right for 32 bits. If `x`
/// has only 16, a factor of 16 bits may do.
fn short_division(plan: &Plan, operands: [Value; 2], count: u32) -> Option<Idiom> {
    let factor = u128::from(plan.turn.code[operands[1]].as_constant()?);
    let (range, ty) = (plan.ranges[operands[0]], plan.turn.code[operands[0]].ty);
    let most = range
        .is_within(Range::unsigned(16))
        .then_some(range.high as u128)?;
    let divisor = (1u128 << count).div_ceil(factor.max(1));
    // Whether the excess of `factor / 2^count` over `1 / divisor` is too small ever to show.
    let divides = |factor: u128, count: u32| {
        (factor * divisor)
            .checked_sub(1 << count)
            .is_some_and(|excess| excess * most < 1 << count)
    };
    let shift = divisor.ilog2();
    (shift < 16 && most * factor < ty.sign_bit().into() && divides(factor, count)).then_some(())?;
    let short = (1u128 << (16 + shift)).div_ceil(divisor);
    (short < 1 << 16 && divides(short, 16 + shift)).then_some(Idiom {
        op: Umulhi,
        ty: Type::I16,
        operands,
        factor: Some(short as u64),
        shift,
    })
}

fn saturation(plan: &Plan, node: &Node, ty: Type) -> Option<Idiom> {
    // Peels off at most a lower and an upper bound.
    let (mut inner, mut low, mut high, mut value) = (node, None, None, None);
    while matches!(inner.op, Smin | Umin | Smax) {
        let bound = inner
            .ty
            .sign_extend(plan.turn.code[inner.operand(1)].as_constant()?);
        let side = if inner.op == Smax {
            &mut low
        } else {
            &mut high
        };
        let keeps_order = inner.op != Umin || plan.ranges[inner.operand(0)].low >= 0;
        (side.replace(i128::from(bound)).is_none() && keeps_order).then_some(())?;
        value = Some(inner.operand(0));
        inner = &plan.turn.code[inner.operand(0)];
    }
    let exact = plan.ranges[value.filter(|_| ty != Type::I32)?];
    let choices = match inner.op {
        Iadd => [UaddSat, SaddSat],
        Isub => [UsubSat, SsubSat],
        _ => return None,
    };
    choices.into_iter().find_map(|op| {
        let limits = range_of(op, ty);
        let clamps = low.map_or(exact.low >= limits.low, |low| low == limits.low)
            && high.map_or(exact.high <= limits.high, |high| high == limits.high);
        fitting(plan, op, ty, [inner.operand(0), inner.operand(1)]).filter(|_| clamps)
    })
}

/// `x > y ? x - y : 0`, where LLVM tests `x - y > x` instead.
fn difference_or_zero(plan: &Plan, node: &Node, ty: Type) -> Option<Idiom> {
    use IntCC::*;
    let code = &plan.turn.code;
    (node.op == Select && ty != Type::I32).then_some(())?;
    let (test, arms) = (&code[node.operand(0)], [node.operand(1), node.operand(2)]);
    let compared = operands_of(plan, Icmp, node.operand(0))?;
    let (difference, cc) = match arms.map(|arm| code[arm].as_constant()) {
        [_, Some(0)] => (arms[0], test.int_cc()),
        [Some(0), _] => (arms[1], test.int_cc().inverted()),
        _ => return None,
    };
    let [x, y] = operands_of(plan, Isub, difference)?;
    let is_positive = compared == [x, y] && matches!(cc, Ugt | Uge | Sgt | Sge)
        || compared == [y, x] && matches!(cc, Ult | Ule | Slt | Sle)
        || compared == [difference, x] && cc == Ule;
    fitting(plan, UsubSat, ty, [x, y]).filter(|_| is_positive)
}
