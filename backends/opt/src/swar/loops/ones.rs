//! Loops that clear the lowest one of a mask in each turn, until none is left.
//!
//! ```text
//! while m != 0 { n += 1; m &= m - 1 }     becomes     n += popcnt(m)
//! ```
//!
//! A parameter that gathers bits is checked by induction. Turn `k` sees the mask's lowest one at some
//! place `p >= k`. If for every such pair it copies bit `k` of a word to bit `p`, it is a `pdep`; if
//! it copies bit `p` to bit `k`, a `pext`.

use super::{Drafts, Exit, LastUsers, PureLoop, Solution, Way};
use crate::Support;
use crate::swar::bits::{Bits, Evaluator, is_word};
use crate::swar::scan::{End, resized};
use crate::swar::window::constant;
use isle_ir::{IntCC, Node, Opcode, Type, Value};

/// A loop over the ones of `mask`, a parameter.
struct Ones<'a> {
    pure_loop: &'a PureLoop<'a>,
    exit: Exit,
    mask: Value,
    ty: Type,
    /// Whether a turn clears its bit first and tests the rest, as `do ... while` does.
    tests_last: bool,
    /// Whether it may do that with no ones at all.
    may_run_empty: bool,
}

impl PureLoop<'_> {
    /// A value of the loop that is zero exactly when the exit is taken.
    fn zero_at(&self, exit: Exit) -> Option<Value> {
        let (function, test) = (self.function, &self.function[exit.condition]);
        let (x, y) = match ((test.op == Opcode::Icmp).then(|| test.int_cc()), exit.when) {
            (None, false) => return Some(exit.condition),
            (Some(IntCC::Eq), true) | (Some(IntCC::Ne), false) => {
                (test.operand(0), test.operand(1))
            }
            _ => return None,
        };
        if constant(function, y) == Some(0) {
            return Some(x);
        }
        // The simplifier turns a test of `x ^ y` or `x - y` into a comparison of the two.
        self.extent.values().find(|&value| {
            let node = &function[value];
            matches!(node.op, Opcode::Bxor | Opcode::Isub)
                && (node.operands() == [x, y] || node.operands() == [y, x])
        })
    }

    pub(super) fn solve_over_ones(
        &self,
        evaluator: &mut Evaluator<'_>,
        support: &Support,
        users: &LastUsers,
    ) -> Option<Solution> {
        let ones = Ones::of(self, evaluator)?;
        let mut drafts = Drafts::new(self.function);
        let passed = self.arguments(ones.exit.edge);
        let mut results: Vec<(Value, Value)> = Vec::new();
        for &value in self.escaping(users).iter().chain(passed) {
            if self.holds(value) && results.iter().all(|result| result.0 != value) {
                let result = ones.last_value(value, evaluator, support, &mut drafts)?;
                results.push((value, result));
            }
        }
        let solved = |value: &Value| results.iter().find(|result| result.0 == *value);
        let arguments = passed
            .iter()
            .map(|v| solved(v).map_or(*v, |result| result.1));
        let target = self.function.edges[ones.exit.edge].block;
        Some(Solution {
            way: Way::To(target, arguments.collect()),
            drafts,
            results,
            if_zero: None,
        })
    }
}

impl<'a> Ones<'a> {
    fn of(pure_loop: &'a PureLoop<'a>, evaluator: &mut Evaluator<'_>) -> Option<Self> {
        let (function, exit) = (pure_loop.function, pure_loop.only_exit()?);
        let tested = pure_loop.zero_at(exit)?;
        let (mask, tests_last) = pure_loop.as_state(tested)?;
        let (ty, next) = (function[mask].ty, pure_loop.next(mask)?);
        let initial = pure_loop.initial(mask);
        (is_word(ty) && !function[initial].op.is_constant()).then_some(())?;
        let clears_lowest = End::Low.classes(ty, Bits::any(ty)).all(|(_, class)| {
            evaluator.reset();
            evaluator.assume(mask, class.tracked());
            evaluator.get(next) == class.tracked().and(Bits::constant(!class.min()))
        });
        clears_lowest.then_some(())?;
        evaluator.reset();
        evaluator.assume(initial, Bits::constant(0));
        Some(Self {
            pure_loop,
            exit,
            mask,
            ty,
            tests_last,
            may_run_empty: tests_last && pure_loop.may_be_entered(evaluator, initial),
        })
    }

    /// What `value`, a node of the loop, is when the loop ends.
    fn last_value(
        &self,
        value: Value,
        evaluator: &mut Evaluator<'_>,
        support: &Support,
        drafts: &mut Drafts,
    ) -> Option<Value> {
        let (pure_loop, ty) = (self.pure_loop, self.ty);
        let (param, is_next) = pure_loop.as_state(value)?;
        let mask = pure_loop.initial(self.mask);
        if let Some(progression) = pure_loop.progression(param) {
            support.has(Opcode::Popcnt, Type::I64).then_some(())?;
            let count = drafts.make(Node::new(Opcode::Popcnt, ty, &[mask]));
            let mut turns = resized(count, ty, progression.ty, &mut |node| drafts.make(node));
            if self.may_run_empty {
                turns = drafts.with_constant(Opcode::Umax, progression.ty, turns, 1);
            }
            let more = u64::from(is_next).wrapping_sub(self.tests_last.into());
            let turns = drafts.with_constant(Opcode::Iadd, progression.ty, turns, more);
            return progression.after(turns, ty.bits() + 1, drafts);
        }

        // The value must have seen each one of the mask, and nothing else.
        (is_next == self.tests_last && pure_loop.function[param].ty == ty).then_some(())?;
        if param == self.mask {
            return Some(drafts.make(Node::constant(ty, 0)));
        }
        (!self.may_run_empty).then_some(())?;
        if support.has(Opcode::Clmul, ty)
            && let Some(factor) = self.factor(param, evaluator)
        {
            let product = drafts.make(Node::new(Opcode::Clmul, ty, &[factor, mask]));
            let initial = pure_loop.initial(param);
            return Some(drafts.make(Node::new(Opcode::Bxor, ty, &[initial, product])));
        }
        (constant(pure_loop.function, pure_loop.initial(param)) == Some(0)).then_some(())?;
        let words = pure_loop.inputs().into_iter();
        let (op, word) = (words.filter(|&word| pure_loop.function[word].ty == ty))
            .flat_map(|word| [(Opcode::Pdep, word), (Opcode::Pext, word)])
            .find(|&(op, word)| support.has(op, ty) && self.copies(op, word, param, evaluator))?;
        Some(drafts.make(Node::new(op, ty, &[word, mask])))
    }

    /// Whether each turn copies into `gathered` the bit of `word` that `op` would.
    fn copies(
        &self,
        op: Opcode,
        word: Value,
        gathered: Value,
        evaluator: &mut Evaluator<'_>,
    ) -> bool {
        let (pure_loop, ty) = (self.pure_loop, self.ty);
        let params = pure_loop.params().values();
        let progressions: Vec<_> = params
            .filter_map(|param| Some((param, pure_loop.progression(param)?)))
            .collect();
        let mut holds = |turn: u32, place: u32, bit: u64| {
            let (from, to) = match op {
                Opcode::Pdep => (turn, place),
                _ => (place, turn),
            };
            let so_far = Bits::between(0, (1 << to) - 1).tracked();
            evaluator.reset();
            let possible = ty.mask() & !(1 << from) | bit << from;
            evaluator.assume(word, Bits::between(bit << from, possible));
            for &(param, progression) in &progressions {
                let initial = evaluator.get(progression.initial);
                evaluator.assume(param, progression.bits_after(initial, turn));
            }
            // Both can be tracked, since their open bits are on either side of `place`.
            evaluator.assume(self.mask, End::Low.class(ty, place).tracked());
            evaluator.assume(gathered, so_far);
            pure_loop.run_turn(evaluator, Some(self.exit))?;
            let next = evaluator.get(pure_loop.next(gathered)?);
            (next == so_far.or(Bits::constant(bit << to))).then_some(())
        };
        (0..ty.bits()).all(|place| {
            (0..=place).all(|turn| (0..2).all(|bit| holds(turn, place, bit).is_some()))
        })
    }

    /// `x`, if each turn xors `x << p` into `sum`, where `p` is the place of the mask's lowest one.
    fn factor(&self, sum: Value, evaluator: &mut Evaluator<'_>) -> Option<Value> {
        let (pure_loop, function) = (self.pure_loop, self.pure_loop.function);
        let next = &function[pure_loop.next(sum)?];
        let term = match (next.op, next.operands()) {
            (Opcode::Bxor, &[old, term] | &[term, old]) if old == sum => &function[term],
            _ => return None,
        };
        let (x, by) = match (term.op, term.operands()) {
            (Opcode::Ishl, &[x, by]) | (Opcode::Imul, &[x, by] | &[by, x])
                if !pure_loop.holds(x) =>
            {
                (x, by)
            }
            _ => return None,
        };
        let shifts_by_place = (0..self.ty.bits()).all(|place| {
            evaluator.reset();
            evaluator.assume(self.mask, End::Low.class(self.ty, place).tracked());
            let expected = match term.op {
                Opcode::Ishl => place.into(),
                _ => 1 << place,
            };
            evaluator.get(by).as_constant() == Some(expected)
        });
        shifts_by_place.then_some(x)
    }
}
