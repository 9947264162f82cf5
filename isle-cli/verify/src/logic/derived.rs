//! Short ways to make terms, and the operations that are built from simpler ones.

use super::{FALSE, Op, Sort, TRUE, Term, Terms};

impl Terms {
    pub fn not(&mut self, a: Term) -> Term {
        self.make(Op::Not, Sort::Bool, &[a])
    }

    pub fn test(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.make(op, Sort::Bool, &[a, b])
    }

    /// An operation whose result has the sort of its operands.
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.make(op, self.sort(a), &[a, b])
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.test(Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.test(Op::Or, a, b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    pub fn all(&mut self, terms: &[Term]) -> Term {
        terms.iter().fold(TRUE, |all, &term| self.and(all, term))
    }

    pub fn any(&mut self, terms: &[Term]) -> Term {
        terms.iter().fold(FALSE, |any, &term| self.or(any, term))
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.test(Op::Eq, a, b)
    }

    pub fn is(&mut self, a: Term, value: u128) -> Term {
        let constant = self.constant(self.sort(a), value);
        self.equal(a, constant)
    }

    pub fn ite(&mut self, condition: Term, yes: Term, no: Term) -> Term {
        self.make(Op::Ite, self.sort(yes), &[condition, yes, no])
    }

    pub fn bit_not(&mut self, a: Term) -> Term {
        self.make(Op::BitNot, self.sort(a), &[a])
    }

    pub fn negate(&mut self, a: Term) -> Term {
        let zero = self.constant(self.sort(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    pub fn extract(&mut self, a: Term, low: u32, width: u32) -> Term {
        self.make(Op::Extract(low), Sort::Bits(width), &[a])
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        self.make(
            Op::Concat,
            Sort::Bits(self.width(high) + self.width(low)),
            &[high, low],
        )
    }

    pub fn zero_extend(&mut self, a: Term, width: u32) -> Term {
        match width - self.width(a) {
            0 => a,
            added => {
                let zeros = self.bits(added, 0);
                self.concat(zeros, a)
            }
        }
    }

    pub fn sign_extend(&mut self, a: Term, width: u32) -> Term {
        self.make(Op::SignExtend, Sort::Bits(width), &[a])
    }

    fn halves(&mut self, a: Term) -> Option<(Term, Term)> {
        let (width, low) = (self.width(a), self.width(a) / 2);
        (low > 0).then(|| (self.extract(a, low, width - low), self.extract(a, 0, low)))
    }

    pub fn reverse(&mut self, a: Term) -> Term {
        let Some((high, low)) = self.halves(a) else {
            return a;
        };
        let (high, low) = (self.reverse(high), self.reverse(low));
        self.concat(low, high)
    }

    /// A tree of the narrowest adders, which solvers find easiest.
    pub fn count_ones(&mut self, a: Term) -> Term {
        let count = self.narrow_count(a);
        self.zero_extend(count, self.width(a))
    }

    fn narrow_count(&mut self, a: Term) -> Term {
        let Some((high, low)) = self.halves(a) else {
            return a;
        };
        let [high, low] = [high, low].map(|half| {
            let count = self.narrow_count(half);
            self.zero_extend(count, self.width(a).ilog2() + 1)
        });
        self.binary(Op::Add, high, low)
    }

    pub fn leading_zeros(&mut self, a: Term) -> Term {
        let width = self.width(a);
        let narrow = width.ilog2() + 1;
        let mut count = self.bits(narrow, width.into());
        for position in 0..width {
            let bit = self.extract(a, position, 1);
            let (set, above) = (
                self.is(bit, 1),
                self.bits(narrow, (width - 1 - position).into()),
            );
            count = self.ite(set, above, count);
        }
        self.zero_extend(count, width)
    }

    /// How many bits after the top one equal it.
    pub fn leading_signs(&mut self, a: Term) -> Term {
        let width = self.width(a);
        if width == 1 {
            return self.bits(1, 0);
        }
        let (upper, lower) = (self.extract(a, 1, width - 1), self.extract(a, 0, width - 1));
        let changes = self.binary(Op::BitXor, upper, lower);
        let count = self.leading_zeros(changes);
        self.zero_extend(count, width)
    }

    /// `toward` is `Shl` or `Lshr`. The count is taken modulo the width.
    pub fn rotate(&mut self, toward: Op, a: Term, count: Term) -> Term {
        let width = self.constant(self.sort(a), self.width(a).into());
        let count = self.binary(Op::Urem, count, width);
        let rest = self.binary(Op::Sub, width, count);
        let away = if toward == Op::Shl { Op::Lshr } else { Op::Shl };
        let (moved, wrapped) = (self.binary(toward, a, count), self.binary(away, a, rest));
        self.binary(Op::BitOr, moved, wrapped)
    }

    /// The low half of the carry-less product.
    pub fn carryless_product(&mut self, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let mut product = self.bits(width, 0);
        for position in 0..width {
            let (bit, count) = (
                self.extract(b, position, 1),
                self.bits(width, position.into()),
            );
            let (mask, shifted) = (self.sign_extend(bit, width), self.binary(Op::Shl, a, count));
            let row = self.binary(Op::BitAnd, mask, shifted);
            product = self.binary(Op::BitXor, product, row);
        }
        product
    }

    /// The term with unknown functions for its products, quotients and float arithmetic. What holds
    /// of that holds of the term, and a solver can show it without building a multiplier.
    pub fn without_products(&mut self, term: Term) -> Term {
        let mut replaced = super::Bindings::default();
        let parts = self.parts(&[term]);
        let has_signs = parts.iter().any(|&part| self.node(part).op == Op::Srem);
        for part in parts {
            let node = self.node(part);
            let args: Vec<Term> = node.args().iter().map(|arg| replaced[arg]).collect();
            let after = match (node.op, &args[..]) {
                (_, []) => part,
                (Op::Mul, &[a, b]) if !has_signs && self.value(b).is_none() => {
                    self.unknown_product(a, b)
                }
                (Op::Mul | Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem, &[a, b])
                    if self.value(b).is_none() =>
                {
                    self.vaguely(node.op, a, b)
                }
                (Op::Float(op), _) => self.vague_float(op, &args, node.sort),
                _ => self.make(node.op, node.sort, &args),
            };
            replaced.insert(part, after);
        }
        replaced[&term]
    }

    /// Both, the lesser first.
    pub(super) fn in_order(&mut self, a: Term, b: Term) -> Term {
        let (in_order, written, swapped) = (
            self.test(Op::Ult, a, b),
            self.concat(a, b),
            self.concat(b, a),
        );
        self.ite(in_order, written, swapped)
    }

    fn unknown_product(&mut self, a: Term, b: Term) -> Term {
        let operands = self.in_order(a, b);
        self.apply(" product", operands, self.width(a))
    }

    /// Keeps the laws of order and sign, and what a remainder is.
    fn vaguely(&mut self, op: Op, a: Term, b: Term) -> Term {
        let width = self.width(a);
        match op {
            Op::Udiv => {
                let operands = self.concat(a, b);
                self.apply(" quotient", operands, width)
            }
            Op::Urem | Op::Srem => {
                let quotient = self.vaguely(if op == Op::Urem { Op::Udiv } else { Op::Sdiv }, a, b);
                let product = self.vaguely(Op::Mul, quotient, b);
                self.binary(Op::Sub, a, product)
            }
            _ => {
                let factors = [(a, b), (b, a)];
                let [(a_negative, a), (b_negative, b)] = [a, b].map(|term| {
                    let (zero, negated) = (self.bits(width, 0), self.negate(term));
                    let is_negative = self.test(Op::Slt, term, zero);
                    (is_negative, self.ite(is_negative, negated, term))
                });
                let magnitude = if op == Op::Sdiv {
                    self.vaguely(Op::Udiv, a, b)
                } else {
                    self.unknown_product(a, b)
                };
                let (is_positive, negated) =
                    (self.equal(a_negative, b_negative), self.negate(magnitude));
                let mut result = self.ite(is_positive, magnitude, negated);
                // 0 and the least number are their own negations, so signs say nothing of them.
                for (factor, other) in factors.into_iter().filter(|_| op == Op::Mul) {
                    let (one, parity) = (self.bits(width, 1), self.extract(other, 0, 1));
                    let (doubled, if_odd) = (
                        self.binary(Op::Shl, factor, one),
                        self.sign_extend(parity, width),
                    );
                    let (is_own, exact) =
                        (self.is(doubled, 0), self.binary(Op::BitAnd, factor, if_odd));
                    result = self.ite(is_own, exact, result);
                }
                result
            }
        }
    }

    pub fn signed_sum_overflows(&mut self, a: Term, b: Term) -> Term {
        let width = self.width(a) + 1;
        let sum = self.binary(Op::Add, a, b);
        let [a, b, sum] = [a, b, sum].map(|term| self.sign_extend(term, width));
        let exact = self.binary(Op::Add, a, b);
        let fits = self.equal(exact, sum);
        self.not(fits)
    }
}
