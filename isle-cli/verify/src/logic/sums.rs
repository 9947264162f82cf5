//! Equations between sums. A solver that works on bits cannot even reorder a wide sum.

use std::collections::BTreeMap;

use super::{Node, Op, Term, Terms, ones};

/// Beyond this many additions, what is left counts as one summand.
const MAX_STEPS: usize = 64;

/// Summands with their coefficients, none of them 0. The constant is the coefficient of 1.
type Sum = BTreeMap<Term, u128>;

impl Terms {
    /// Whether it is a variable, or some bits of one.
    pub fn is_unknown(&self, term: Term) -> bool {
        match self.node(term) {
            Node {
                op: Op::Extract(_),
                args: [whole, ..],
                ..
            } => self.is_variable(whole),
            _ => self.is_variable(term),
        }
    }

    /// `a - b`, if either is a sum.
    fn difference(&mut self, a: Term, b: Term) -> Option<Sum> {
        let is_sum = |term| matches!(self.node(term).op, Op::Add | Op::Sub);
        if !(is_sum(a) || is_sum(b)) || self.width(a) > 128 {
            return None;
        }
        let (one, mask) = (self.bits(self.width(a), 1), ones(self.width(a)));
        let (mut sum, mut pending, mut steps) = (Sum::new(), vec![(a, 1u128), (b, u128::MAX)], 0);
        while let Some((term, times)) = pending.pop() {
            let node = self.node(term);
            let [x, y, _] = node.args;
            steps += 1;
            let (summand, times) = match node.op {
                _ if steps > MAX_STEPS => return None,
                Op::Add | Op::Sub => {
                    pending.extend([
                        (x, times),
                        (
                            y,
                            if node.op == Op::Add {
                                times
                            } else {
                                times.wrapping_neg()
                            },
                        ),
                    ]);
                    continue;
                }
                Op::Const(value) => (one, times.wrapping_mul(value)),
                _ => (term, times),
            };
            let coefficient = sum.entry(summand).or_default();
            *coefficient = coefficient.wrapping_add(times) & mask;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Some(sum)
    }

    fn total(&mut self, width: u32, summands: impl Iterator<Item = (Term, u128)>) -> Term {
        let zero = self.bits(width, 0);
        summands.fold(zero, |total, (summand, times)| {
            let (op, times) = if times == ones(width) {
                (Op::Sub, 1)
            } else {
                (Op::Add, times)
            };
            let times = self.bits(width, times);
            let part = self.binary(Op::Mul, summand, times);
            self.binary(op, total, part)
        })
    }

    /// The sides of `a = b` without what they have in common, and each in one order. An
    /// equation that defines a variable is left as it is.
    pub(super) fn cancel(&mut self, a: Term, b: Term) -> Option<[Term; 2]> {
        if self.is_unknown(a) || self.is_unknown(b) {
            return None;
        }
        let (sum, width) = (self.difference(a, b)?, self.width(a));
        let negated = |times: u128| times.wrapping_neg() & ones(width);
        // A coefficient that is its own negation has no side that it belongs on.
        if sum.values().any(|&times| times == negated(times)) {
            return None;
        }
        let left = self.total(
            width,
            sum.iter()
                .map(|(&summand, &times)| (summand, times))
                .filter(|&(_, times)| times < negated(times)),
        );
        let right = self.total(
            width,
            sum.iter()
                .map(|(&summand, &times)| (summand, negated(times)))
                .filter(|&(_, times)| times < negated(times)),
        );
        ([left, right] != [a, b] && [left, right] != [b, a]).then_some([left, right])
    }

    /// Each way to write `a = b` with one summand alone on the left.
    pub fn isolate(&mut self, a: Term, b: Term) -> Vec<(Term, Term)> {
        let Some(sum) = self.difference(a, b) else {
            return vec![(a, b), (b, a)];
        };
        let (width, mut ways) = (self.width(a), Vec::new());
        for (&alone, &own) in sum
            .iter()
            .filter(|&(_, &times)| times == 1 || times == ones(width))
        {
            let others = sum.iter().filter(|&(&summand, _)| summand != alone);
            let moved = others.map(|(&summand, &times)| {
                (
                    summand,
                    times.wrapping_mul(own).wrapping_neg() & ones(width),
                )
            });
            ways.push((alone, self.total(width, moved)));
        }
        ways
    }
}
