//! Takes integers that came from bit vectors back to bit vectors, which solvers find much easier.

use super::{FALSE, Op, Sort, TRUE, Term, Terms, ones};

impl Terms {
    /// The bit vector of which this is the unsigned value.
    pub fn bits_of_integer(&self, term: Term) -> Option<Term> {
        let node = self.node(term);
        (node.op == Op::BitsToInt).then_some(node.args[0])
    }

    /// The low bits of an integer, without integer arithmetic.
    pub(super) fn convert_to_bits(&mut self, integer: Term, sort: Sort) -> Option<Term> {
        let (node, Sort::Bits(width)) = (self.node(integer), sort) else {
            return None;
        };
        let op = match node.op {
            Op::BitsToInt => {
                let low = self.extract(node.args[0], 0, width.min(self.width(node.args[0])));
                return Some(self.zero_extend(low, width));
            }
            Op::IntAdd => Op::Add,
            Op::IntSub => Op::Sub,
            Op::IntMul => Op::Mul,
            _ => return None,
        };
        let [a, b] = [0, 1].map(|side| self.make(Op::IntToBits, sort, &[node.args[side]]));
        Some(self.binary(op, a, b))
    }

    /// `op` is `Eq` or `IntLe`.
    pub(super) fn compare_as_bits(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let sides = [a, b].map(|side| self.bits_of_integer(side));
        let width = sides.iter().flatten().map(|&bits| self.width(bits)).max()?;
        let mut operands = [a, b];
        for (side, operand) in operands.iter_mut().enumerate() {
            *operand = match sides[side] {
                Some(bits) => self.zero_extend(bits, width),
                None => {
                    let value = self.value(*operand)?;
                    let is_below = (value as i128) < 0;
                    if is_below || value > ones(width) {
                        let holds = op == Op::IntLe && is_below == (side == 0);
                        return Some(if holds { TRUE } else { FALSE });
                    }
                    self.constant(Sort::Bits(width), value)
                }
            };
        }
        let [a, b] = operands;
        Some(if op == Op::Eq {
            self.equal(a, b)
        } else {
            let is_greater = self.test(Op::Ult, b, a);
            self.not(is_greater)
        })
    }
}
