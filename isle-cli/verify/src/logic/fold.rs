//! The value of an operation on constants.

use super::{Node, Op, Sort, Terms, ones};

impl Terms {
    /// The caller drops the bits above the width.
    pub(super) fn fold(&self, node: &Node) -> Option<u128> {
        let mut values = [0; 3];
        for (value, &arg) in values.iter_mut().zip(node.args()) {
            *value = self.value(arg)?;
        }
        self.compute(node, values)
    }

    /// The value of an operation of at most 128 bits on these operands, with any bits above its width.
    pub(super) fn compute(&self, node: &Node, [a, b, c]: [u128; 3]) -> Option<u128> {
        let &first = node.args().first()?;
        let width = match (self.sort(first), node.sort) {
            (_, Sort::Bits(129..)) => return None,
            (Sort::Bits(width), _) => width,
            _ => 128,
        };
        let signed = |value: u128| (value << (128 - width)) as i128 >> (128 - width);
        let count = u32::try_from(b).ok().filter(|&count| count < width);
        Some(match node.op {
            Op::Const(_) | Op::Var(_) | Op::Apply(_) => return None,
            Op::Not => a ^ 1,
            Op::And | Op::BitAnd => a & b,
            Op::Or | Op::BitOr => a | b,
            Op::Ite => {
                if a == 1 {
                    b
                } else {
                    c
                }
            }
            Op::Eq => (a == b).into(),
            Op::IntAdd => signed(a).checked_add(signed(b))? as u128,
            Op::IntSub => signed(a).checked_sub(signed(b))? as u128,
            Op::IntMul => signed(a).checked_mul(signed(b))? as u128,
            Op::IntLe => (signed(a) <= signed(b)).into(),
            Op::IntToBits => a,
            Op::BitsToInt => i128::try_from(a).ok()? as u128,
            Op::BitNot => !a,
            Op::BitXor => a ^ b,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Udiv => a.checked_div(b).unwrap_or(ones(width)),
            Op::Urem => a.checked_rem(b).unwrap_or(a),
            Op::Sdiv if b == 0 => {
                if signed(a) < 0 {
                    1
                } else {
                    ones(width)
                }
            }
            Op::Sdiv => signed(a).wrapping_div(signed(b)) as u128,
            Op::Srem if b == 0 => a,
            Op::Srem => signed(a).wrapping_rem(signed(b)) as u128,
            Op::Shl => count.map_or(0, |count| a << count),
            Op::Lshr => count.map_or(0, |count| a >> count),
            Op::Ashr => (signed(a) >> count.unwrap_or(127)) as u128,
            Op::Ult => (a < b).into(),
            Op::Slt => (signed(a) < signed(b)).into(),
            Op::Extract(low) => a >> low,
            Op::Concat => a << self.width(node.args[1]) | b,
            Op::SignExtend => signed(a) as u128,
            Op::Float(op) => match node.sort {
                Sort::Bits(to) => op.evaluate(width, to, [a, b, c]),
                _ => return None,
            },
        })
    }
}
