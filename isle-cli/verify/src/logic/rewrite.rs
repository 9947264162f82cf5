//! Identities that simplify a term as it is made. A commutative operation has its constant second.

use super::{FALSE, Node, Op, Sort, TRUE, Term, Terms, ones};

impl Terms {
    pub(super) fn rewrite(&mut self, node: &Node) -> Option<Term> {
        let [a, b, c] = node.args;
        match node.op {
            Op::Not | Op::BitNot => self.operands(a, node.op).map(|[inner, ..]| inner),
            Op::And | Op::Or => {
                let absorbing = if node.op == Op::And { FALSE } else { TRUE };
                let negates = |x, y| {
                    self.operands(x, Op::Not)
                        .is_some_and(|[inner, ..]| inner == y)
                };
                if b == absorbing || negates(a, b) || negates(b, a) {
                    return Some(absorbing);
                }
                (a == b || self.value(b).is_some()).then_some(a)
            }
            Op::Ite => self.rewrite_choice(a, b, c),
            Op::Eq => self.rewrite_equality(a, b),
            Op::IntLe if a == b => Some(TRUE),
            Op::IntLe => self.compare_as_bits(Op::IntLe, a, b),
            Op::Ult | Op::Slt if a == b => Some(FALSE),
            Op::Ult if self.value(b) == Some(0) => Some(FALSE),
            Op::IntToBits if self.value(a).is_some() => {
                let low = self.bits(128, self.value(a)?);
                Some(self.make(Op::SignExtend, node.sort, &[low]))
            }
            Op::IntToBits => {
                if let Some(bits) = self.convert_to_bits(a, node.sort) {
                    return Some(bits);
                }
                let [condition, yes, no] = self.operands(a, Op::Ite)?;
                let [yes, no] = [yes, no].map(|arm| self.make(Op::IntToBits, node.sort, &[arm]));
                Some(self.ite(condition, yes, no))
            }
            Op::BitAnd | Op::BitOr | Op::BitXor | Op::Add | Op::Sub | Op::Mul => {
                self.rewrite_arithmetic(node.op, a, b)
            }
            Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem => self.rewrite_division(node.op, a, b),
            Op::Shl | Op::Lshr | Op::Ashr => self.rewrite_shift(node.op, a, self.value(b)?),
            Op::Extract(low) => match node.sort {
                Sort::Bits(width) => self.rewrite_extract(a, low, width),
                _ => None,
            },
            Op::Concat => self.rewrite_concat(a, b),
            Op::SignExtend if self.sort(a) == node.sort => Some(a),
            Op::SignExtend => {
                let [inner, ..] = self.operands(a, Op::SignExtend)?;
                Some(self.make(Op::SignExtend, node.sort, &[inner]))
            }
            _ => None,
        }
    }

    fn operands(&self, term: Term, op: Op) -> Option<[Term; 3]> {
        let node = self.node(term);
        (node.op == op).then_some(node.args)
    }

    fn rewrite_choice(&mut self, condition: Term, yes: Term, no: Term) -> Option<Term> {
        if let Some([inner, ..]) = self.operands(condition, Op::Not) {
            return Some(self.ite(inner, no, yes));
        }
        Some(match (condition, yes, no) {
            (FALSE, ..) => no,
            _ if condition == TRUE || yes == no => yes,
            (_, TRUE, _) => self.or(condition, no),
            (_, _, FALSE) => self.and(condition, yes),
            (_, _, TRUE) => self.implies(condition, yes),
            (_, FALSE, _) => {
                let otherwise = self.not(condition);
                self.and(otherwise, no)
            }
            _ => return None,
        })
    }

    fn rewrite_equality(&mut self, a: Term, b: Term) -> Option<Term> {
        match b {
            _ if a == b => return Some(TRUE),
            TRUE => return Some(a),
            FALSE => return Some(self.not(a)),
            _ => {}
        }
        if let Some(equal) = self.compare_as_bits(Op::Eq, a, b) {
            return Some(equal);
        }
        if let Some([a, b]) = self.cancel(a, b) {
            return Some(self.equal(a, b));
        }
        for (joined, whole) in [(a, b), (b, a)] {
            let node = self.node(joined);
            let low = match node.op {
                Op::Concat => node.args[1],
                Op::SignExtend => node.args[0],
                _ => continue,
            };
            let (split, width) = (self.width(low), self.width(whole));
            if self.extract(whole, 0, split) == low {
                let [a, b] = [a, b].map(|side| self.extract(side, split, width - split));
                return Some(self.equal(a, b));
            }
        }
        let is_padded = |term| {
            self.operands(term, Op::Concat)
                .is_some_and(|[high, low, _]| self.value(high).is_some() && self.is_variable(low))
        };
        let (a, b) = if is_padded(b) { (b, a) } else { (a, b) };
        let splits = is_padded(a) && !self.is_unknown(b);
        let (node, constant) = (self.node(a), self.value(b).is_some());
        let [first, second, third] = node.args;
        match node.op {
            Op::Ite
                if constant && (self.value(second).is_some() || self.value(third).is_some()) =>
            {
                let (yes, no) = (self.equal(second, b), self.equal(third, b));
                Some(self.ite(first, yes, no))
            }
            Op::Concat
                if constant
                    || splits
                    || self
                        .operands(b, Op::Concat)
                        .is_some_and(|[_, low, _]| self.sort(low) == self.sort(second)) =>
            {
                let split = self.width(second);
                let (high, low) = (
                    self.extract(b, split, self.width(first)),
                    self.extract(b, 0, split),
                );
                let (high, low) = (self.equal(first, high), self.equal(second, low));
                Some(self.and(high, low))
            }
            Op::Shl
                if self.value(first) == Some(1)
                    && self.value(b).is_some_and(u128::is_power_of_two) =>
            {
                Some(self.is(second, self.value(b)?.ilog2().into()))
            }
            Op::SignExtend if constant => {
                let narrow = self.extract(b, 0, self.width(first));
                let fits = self.sign_extend(narrow, self.width(b)) == b;
                Some(if fits {
                    self.equal(first, narrow)
                } else {
                    FALSE
                })
            }
            _ => None,
        }
    }

    fn rewrite_arithmetic(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (width, right) = (self.width(a), self.value(b));
        let all_set = right == Some(ones(width));
        Some(match (op, right) {
            (Op::BitAnd | Op::BitOr, _) if a == b => a,
            (Op::BitXor | Op::Sub, _) if a == b => self.bits(width, 0),
            (Op::BitAnd | Op::Mul, Some(0)) => b,
            (_, Some(0)) | (Op::Mul, Some(1)) => a,
            (Op::BitAnd, _) if all_set => a,
            (Op::BitOr, _) if all_set => b,
            (Op::BitXor, _) if all_set => self.bit_not(a),
            (Op::BitAnd, Some(mask)) if mask & (mask + 1) == 0 => {
                let kept = self.extract(a, 0, mask.count_ones());
                self.zero_extend(kept, width)
            }
            (Op::Sub, _) => match self.operands(b, Op::Concat) {
                Some([high, low, _])
                    if self.value(a) == Some(0)
                        && self.value(high) == Some(0)
                        && self.width(low) == 1 =>
                {
                    self.sign_extend(low, width)
                }
                _ => return self.remainder(a, b),
            },
            (Op::Mul, _) => return self.product(a, b).or_else(|| self.product(b, a)),
            _ => return None,
        })
    }

    /// Lays bare a factor, so that equal products become one term.
    fn product(&mut self, factor: Term, other: Term) -> Option<Term> {
        // A quotient is often guarded against a divisor of 0, which then makes the product 0 anyway.
        if let Some([condition, _, otherwise]) = self.operands(factor, Op::Ite)
            && condition == self.is(other, 0)
        {
            return Some(self.binary(Op::Mul, otherwise, other));
        }
        // (x << n) * y = (x * y) << n
        let mut zeros = self.operands(factor, Op::Concat)?[1];
        while let Some([_, lower, _]) = self.operands(zeros, Op::Concat) {
            zeros = lower;
        }
        (self.value(zeros) == Some(0)).then(|| {
            let (count, rest) = (self.width(zeros), self.width(factor) - self.width(zeros));
            let (high, low) = (
                self.extract(factor, count, rest),
                self.extract(other, 0, rest),
            );
            let product = self.binary(Op::Mul, high, low);
            self.concat(product, zeros)
        })
    }

    /// a - a / d * d
    fn remainder(&mut self, a: Term, product: Term) -> Option<Term> {
        let [x, y, _] = self.operands(product, Op::Mul)?;
        for (quotient, divisor) in [(x, y), (y, x)] {
            for (divide, remainder) in [(Op::Udiv, Op::Urem), (Op::Sdiv, Op::Srem)] {
                if self
                    .operands(quotient, divide)
                    .is_some_and(|args| args[..2] == [a, divisor])
                {
                    return Some(self.binary(remainder, a, divisor));
                }
            }
        }
        None
    }

    /// Divides extended numbers at their own width, since solvers cannot compare two dividers.
    fn rewrite_division(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if let (Op::Urem, Some(power)) = (
            op,
            self.value(b).filter(|divisor| divisor.is_power_of_two()),
        ) {
            let mask = self.bits(width, power - 1);
            return Some(self.binary(Op::BitAnd, a, mask));
        }
        if let (Op::Udiv, Some(power)) = (
            op,
            self.value(b).filter(|divisor| divisor.is_power_of_two()),
        ) {
            return self.rewrite_shift(Op::Lshr, a, power.ilog2().into());
        }
        let is_positive_power =
            |divisor: &u128| divisor.is_power_of_two() && divisor.ilog2() < width - 1;
        if op == Op::Sdiv && self.value(b).filter(is_positive_power).is_some() {
            let (sign, negated) = (self.extract(a, width - 1, 1), self.negate(a));
            let [if_negative, otherwise] = [negated, a].map(|size| self.binary(Op::Udiv, size, b));
            let (is_negative, if_negative) = (self.is(sign, 1), self.negate(if_negative));
            return Some(self.ite(is_negative, if_negative, otherwise));
        }
        if let Some([condition, yes, no]) = self.operands(b, Op::Ite)
            && (self.value(yes).is_some() || self.value(no).is_some())
        {
            let (yes, no) = (self.binary(op, a, yes), self.binary(op, a, no));
            return Some(self.ite(condition, yes, no));
        }
        let signed = matches!(op, Op::Sdiv | Op::Srem);
        let own_width = |term| match self.node(term) {
            Node {
                op: Op::SignExtend,
                args: [inner, ..],
                ..
            } if signed => Some(self.width(inner)),
            Node {
                op: Op::Concat,
                args: [high, low, _],
                ..
            } if !signed && self.value(high) == Some(0) => Some(self.width(low)),
            _ => None,
        };
        // One bit cannot hold the 1 that a negative number over 0 gives.
        let narrow = own_width(a)
            .max(own_width(b))
            .filter(|narrow| (2..=128).contains(narrow))?;
        let extend = if signed {
            Terms::sign_extend
        } else {
            Terms::zero_extend
        };
        let [a, b] = [a, b].map(|wide| {
            let low = self.extract(wide, 0, narrow);
            (extend(self, low, width) == wide).then_some(low)
        });
        let (a, b) = (a?, b?);
        let result = self.binary(op, a, b);
        let (zero_extended, sign_extended) = (
            self.zero_extend(result, width),
            self.sign_extend(result, width),
        );
        Some(match op {
            Op::Urem => zero_extended,
            Op::Srem => sign_extended,
            Op::Udiv => {
                let by_zero = self.is(b, 0);
                self.ite(by_zero, sign_extended, zero_extended)
            }
            _ => {
                let (least, by_minus_one) =
                    (self.is(a, 1 << (narrow - 1)), self.is(b, ones(narrow)));
                let overflows = self.and(least, by_minus_one);
                self.ite(overflows, zero_extended, sign_extended)
            }
        })
    }

    fn rewrite_shift(&mut self, op: Op, a: Term, count: u128) -> Option<Term> {
        let width = self.width(a);
        let count = count.min(width.into()) as u32;
        Some(match op {
            _ if count == 0 => a,
            Op::Ashr => {
                let count = count.min(width - 1);
                let kept = self.extract(a, count, width - count);
                self.sign_extend(kept, width)
            }
            _ if count == width => self.bits(width, 0),
            Op::Lshr => {
                let kept = self.extract(a, count, width - count);
                self.zero_extend(kept, width)
            }
            _ => {
                let (kept, zeros) = (self.extract(a, 0, width - count), self.bits(count, 0));
                self.concat(kept, zeros)
            }
        })
    }

    fn rewrite_extract(&mut self, a: Term, low: u32, width: u32) -> Option<Term> {
        if width == self.width(a) {
            return Some(a);
        }
        let node = self.node(a);
        let [x, y, z] = node.args;
        // Carries only go up.
        let distributes = low == 0 && matches!(node.op, Op::Add | Op::Sub | Op::Mul)
            || matches!(node.op, Op::BitNot | Op::BitAnd | Op::BitOr | Op::BitXor);
        Some(match node.op {
            _ if distributes => {
                let args: Vec<Term> = node
                    .args()
                    .iter()
                    .map(|&arg| self.extract(arg, low, width))
                    .collect();
                self.make(node.op, Sort::Bits(width), &args)
            }
            // Not for single bits, or counting them would make an adder for each.
            Op::Add | Op::Sub | Op::Mul if width >= 8 && low + width < self.width(a) => {
                let needed = self.extract(a, 0, low + width);
                self.extract(needed, low, width)
            }
            Op::Ite => {
                let (yes, no) = (self.extract(y, low, width), self.extract(z, low, width));
                self.ite(x, yes, no)
            }
            Op::Extract(inner) => self.extract(x, inner + low, width),
            Op::SignExtend => {
                let low = low.min(self.width(x) - 1);
                let kept = self.extract(x, low, width.min(self.width(x) - low));
                self.sign_extend(kept, width)
            }
            Op::Concat => match self.width(y) {
                split if low >= split => self.extract(x, low - split, width),
                split if low + width <= split => self.extract(y, low, width),
                split => {
                    let (high, low) = (
                        self.extract(x, 0, low + width - split),
                        self.extract(y, low, split - low),
                    );
                    self.concat(high, low)
                }
            },
            _ => return None,
        })
    }

    fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        let (upper, lower, split) = (self.node(high), self.node(low), self.width(low));
        let width = self.width(high) + split;
        match (upper.op, lower.op) {
            (Op::Extract(from), Op::Extract(start))
                if upper.args[0] == lower.args[0] && from == start + split =>
            {
                Some(self.extract(lower.args[0], start, width))
            }
            (Op::Const(_), Op::Concat) if width <= 128 && self.value(lower.args[0]).is_some() => {
                let constant = self.concat(high, lower.args[0]);
                Some(self.concat(constant, lower.args[1]))
            }
            (Op::SignExtend, _)
                if self.width(upper.args[0]) == 1
                    && self.extract(low, split - 1, 1) == upper.args[0] =>
            {
                Some(self.sign_extend(low, width))
            }
            _ => None,
        }
    }
}
