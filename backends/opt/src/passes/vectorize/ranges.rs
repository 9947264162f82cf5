//! The least and the greatest value that each integer of a turn can have, read as a signed number.

use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use isle_ir::{Format, Function, Node, Opcode, Type, Value};
use std::ops::Index;

/// How many operations before the loop are looked at.
const OUTSIDE_DEPTH: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn signed(bits: u32) -> Self {
        Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    pub fn unsigned(bits: u32) -> Self {
        Self::new(0, (1 << bits) - 1)
    }

    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub fn is_within(self, other: Self) -> bool {
        self.union(other) == other
    }

    /// The narrowest lane from which zero-extension or sign-extension gives the value back.
    pub fn width(self) -> u32 {
        let fits = |&bits: &u32| {
            self.is_within(Self::unsigned(bits)) || self.is_within(Self::signed(bits))
        };
        [8, 16, 32].into_iter().find(fits).unwrap_or(64)
    }

    /// The narrowest lane from which sign-extension does.
    pub fn signed_width(self) -> u32 {
        let fits = |&bits: &u32| self.is_within(Self::signed(bits));
        [8, 16, 32].into_iter().find(fits).unwrap_or(64)
    }

    fn times(self, other: Self) -> Self {
        let [x, y] = [self.low, self.high]
            .map(|x| Self::point(x * other.low).union(Self::point(x * other.high)));
        x.union(y)
    }

    fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The same values of so many bits, read as unsigned numbers.
    fn as_unsigned(self, bits: u32) -> Self {
        if self.low >= 0 {
            self
        } else {
            Self::unsigned(bits)
        }
    }
}

#[derive(Default)]
pub(super) struct Ranges(Vec<Range>);

impl Index<Value> for Ranges {
    type Output = Range;

    fn index(&self, value: Value) -> &Range {
        &self.0[value.index()]
    }
}

impl Ranges {
    /// Adds those of the nodes that are new.
    pub fn update(&mut self, function: &Function, turn: &Turn, induction: &Induction) {
        for value in turn.values().skip(self.0.len()) {
            self.0.push(match turn.is_from_outside(value) {
                true => outside(function, turn.origin(value), OUTSIDE_DEPTH),
                // In an unrolled loop, a counter's lanes also stand for the later copies.
                false if induction.step(value).is_some_and(|step| step != 0) => {
                    whole(turn.code[value].ty)
                }
                false => range(&turn.code, &turn.code[value], |operand| self[operand]),
            });
        }
    }
}

fn outside(function: &Function, value: Value, depth: u32) -> Range {
    let node = &function[value];
    match depth {
        0 if !node.op.is_constant() => whole(node.ty),
        _ => range(function, node, |operand| {
            outside(function, operand, depth - 1)
        }),
    }
}

fn whole(ty: Type) -> Range {
    Range::signed(ty.bits().min(64))
}

/// The count of a shift, if it is a constant.
pub(super) fn shift_count(code: &Function, shift: &Node) -> Option<u32> {
    Some((code[shift.operand(1)].as_constant()? % u64::from(shift.ty.bits())) as u32)
}

fn range(code: &Function, node: &Node, of: impl Fn(Value) -> Range) -> Range {
    let is_word = |ty: Type| ty.is_int() && ty.is_basic();
    let has_words = is_word(node.ty) && node.operands().iter().all(|&x| code[x].ty.is_basic());
    let exact = has_words
        .then(|| without_overflow(code, node, of))
        .flatten();
    (exact.filter(|exact| exact.is_within(whole(node.ty)))).unwrap_or(whole(node.ty))
}

fn without_overflow(code: &Function, node: &Node, of: impl Fn(Value) -> Range) -> Option<Range> {
    use Opcode::*;
    let (x, y) = (|| of(node.operand(0)), || of(node.operand(1)));
    let natural = |range: Range| Some(range).filter(|range| range.low >= 0);
    let shifted = |x: Range, count: u32| Range::new(x.low >> count, x.high >> count);
    let bits = node.ty.bits();
    Some(match node.op {
        Iconst => Range::point(node.ty.sign_extend(node.bits()).into()),
        Uload8 | Uload16 | Uload32 => Range::unsigned(code.access_type(node).bits()),
        _ if matches!(node.op.format(), Format::Load(_)) => whole(code.access_type(node)),
        Icmp | Fcmp => Range::new(0, 1),
        Bmask => Range::new(-1, 0),
        Popcnt | Clz | Ctz => Range::new(0, bits.into()),
        Uextend => x().as_unsigned(code[node.operand(0)].ty.bits()),
        Sextend | Ireduce => x(),
        Iadd => x().plus(y()),
        Isub => x().plus(y().times(Range::point(-1))),
        Ineg => x().times(Range::point(-1)),
        Bnot => Range::new(!x().high, !x().low),
        Iabs => Range::new(0, x().high.max(-x().low)),
        Imul => x().times(y()),
        Ishl => x().times(Range::point(1 << shift_count(code, node)?)),
        Ushr => shifted(x().as_unsigned(bits), shift_count(code, node)?),
        Sshr => shifted(x(), shift_count(code, node)?),
        Band | Umin => {
            let bounds = [x(), y()].into_iter().filter_map(natural);
            Range::new(0, bounds.map(|range| range.high).min()?)
        }
        Bor | Bxor => Range::unsigned(128 - natural(x().union(y()))?.high.leading_zeros()),
        Smin => Range::new(x().low.min(y().low), x().high.min(y().high)),
        Smax => Range::new(x().low.max(y().low), x().high.max(y().high)),
        Umax => x().union(y()),
        Select => y().union(of(node.operand(2))),
        _ => return None,
    })
}
