//! Counts the turns that a prefix may take. A count that is too low only leaves more to the old loop.

use super::Prefix;
use crate::analysis::induction::Limit;
use isle_ir::{IntCC, Node, Opcode, Type, Value};

/// So that the bytes that the turns cover can be computed without overflow.
const MAX_TURNS: i64 = 1 << 44;

impl Prefix<'_> {
    /// Sets `left`, and requires it to be at least `least`.
    pub(super) fn count_turns(&mut self, least: i64) {
        let limits = &self.code.induction.limits;
        let counts: Vec<Value> = limits.iter().map(|limit| self.passes(limit)).collect();
        let fewer = |x, y| self.code.binary(Opcode::Umin, x, y);
        let passes = counts.into_iter().reduce(fewer).expect("there is a limit");
        self.left = self.code.add(passes, self.results.is_some().into());
        let is_wide = |limit: &Limit| self.code.turn.code[limit.tested].ty == Type::I64;
        self.may_be_huge = limits.iter().all(is_wide);
        self.is_count_exact = matches!(
            limits[..],
            [Limit {
                step: -1 | 1,
                cc: IntCC::Ne,
                ..
            }]
        );
        // This test comes alone, because it is all that a short loop pays for.
        let is_enough = self.code.compare(IntCC::Uge, self.left, least);
        self.require(is_enough);
    }

    /// Comes before anything that multiplies `left`.
    pub(super) fn require_countable(&mut self) {
        if std::mem::take(&mut self.may_be_huge) {
            let is_countable = self.code.compare(IntCC::Ult, self.left, MAX_TURNS);
            self.require(is_countable);
        }
    }

    /// How many turns in a row pass the test, at least.
    fn passes(&mut self, limit: &Limit) -> Value {
        use IntCC::*;
        let &Limit { step, cc, .. } = limit;
        let start = self.code.at(limit.tested, 0);
        let ty = self.code.type_of(start);
        let mut end = match limit.limit {
            Some(limit) => self.code.at(limit, 0),
            None => self.code.constant(ty, 0),
        };
        if cc != Ne {
            let passes_once = self.code.push(Node::icmp(cc, start, end));
            self.require(passes_once);
            if matches!(cc, Ult | Ule | Slt | Sle) != (step > 0) {
                // It moves away from the limit, so it passes until it wraps.
                let least = if cc.is_signed() { ty.sign_bit() } else { 0 };
                end = (self.code).constant(ty, (least as i64).wrapping_sub((step > 0).into()));
            }
        }
        let (low, high) = if step > 0 { (start, end) } else { (end, start) };
        let distance = self.code.binary(Opcode::Isub, high, low);
        let distance = self.code.resize(distance, Type::I64);
        // A sum that overflows gives a count that is too low.
        let rounding = match cc {
            Ne => 0,
            Ult | Slt | Ugt | Sgt => step.abs() - 1,
            _ => step.abs(),
        };
        let distance = self.code.add(distance, rounding);
        self.code.with_constant(Opcode::Udiv, distance, step.abs())
    }
}
