//! Finds the truth table of an expression that combines `x` and one other value, place by place.

use super::window::constant;
use isle_ir::{Function, Opcode, Value};

/// Tables have a bit for each case. These are the tables of the two values themselves.
const X: u8 = 0b1010;
const PARTNER: u8 = 0b1100;
const TRUE: u8 = 0b1111;

const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Partner {
    /// `x - 1`, which is also `!-x`.
    Decrement,
    Other(Value),
}

pub fn truth_table(body: &Function, root: Value, x: Value) -> Option<(Partner, u8)> {
    let mut partner = None;
    let table = table(body, root, x, &mut partner, 0)?;
    partner
        .filter(|&partner| partner != Partner::Other(root) && body[x].ty == body[root].ty)
        .zip(Some(table))
}

fn table(
    body: &Function,
    value: Value,
    x: Value,
    partner: &mut Option<Partner>,
    depth: u32,
) -> Option<u8> {
    let node = &body[value];
    let mut leaf = |found, table| (*partner.get_or_insert(found) == found).then_some(table);
    let is_variable = |operand| constant(body, operand).is_none();
    match (node.op, node.operands()) {
        _ if value == x => Some(X),
        _ if depth > MAX_DEPTH => None,
        (Opcode::Ineg, &[operand]) if operand == x => leaf(Partner::Decrement, PARTNER ^ TRUE),
        (Opcode::Iadd, &[operand, k])
            if operand == x && constant(body, k) == Some(node.ty.mask()) =>
        {
            leaf(Partner::Decrement, PARTNER)
        }
        (Opcode::Bnot, &[operand]) => Some(table(body, operand, x, partner, depth + 1)? ^ TRUE),
        (Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Iadd | Opcode::Isub, &[a, b])
            if a != b && is_variable(a) && is_variable(b) =>
        {
            let (a, b) = (
                table(body, a, x, partner, depth + 1)?,
                table(body, b, x, partner, depth + 1)?,
            );
            match node.op {
                Opcode::Band => Some(a & b),
                Opcode::Bor => Some(a | b),
                Opcode::Iadd if a & b != 0 => None,
                Opcode::Isub if b & !a != 0 => None,
                _ => Some(a ^ b),
            }
        }
        _ => leaf(Partner::Other(value), PARTNER),
    }
}
