//! Mnemonics, and the shorthands that stand for several instructions.

use super::Parser;
use super::scanner::Parsed;
use crate::{Format, MemFlags, Node, Opcode, Span, Type, Value};

/// How a mnemonic departs from its opcode's own format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shorthand {
    None,
    /// `iadd_imm v0, 1`
    Immediate,
    /// `irsub_imm v0, 1`
    ReversedImmediate,
    /// `band_not v0, v1`
    Inverted,
    /// `stack_load.i32 ss0+4`
    Stack,
    /// `global_value.i64 gv0`
    Global,
    /// `v1, v2 = isplit v0`
    Split,
    /// `nop`, which stands for no instruction.
    Nothing,
}

pub(super) fn mnemonic(word: &str) -> Option<(Opcode, Shorthand)> {
    use Opcode::*;
    if let Some(op) = Opcode::from_name(word) {
        return (!matches!(op, Param | Result)).then_some((op, Shorthand::None));
    }
    Some(match word {
        "global_value" => (SymbolValue, Shorthand::Global),
        "isplit" => (Ushr, Shorthand::Split),
        "nop" => (Fence, Shorthand::Nothing),
        "stack_load" => (Load, Shorthand::Stack),
        "stack_store" => (Store, Shorthand::Stack),
        "irsub_imm" => (Isub, Shorthand::ReversedImmediate),
        "band_not" => (Band, Shorthand::Inverted),
        "bor_not" => (Bor, Shorthand::Inverted),
        "bxor_not" => (Bxor, Shorthand::Inverted),
        _ => match Opcode::from_name(word.strip_suffix("_imm")?)? {
            op @ (Iadd | Imul | Udiv | Sdiv | Urem | Srem | Band | Bor | Bxor | Ishl | Ushr
            | Sshr | Rotl | Rotr | Icmp) => (op, Shorthand::Immediate),
            _ => return None,
        },
    })
}

/// What stands before an instruction's operands.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub op: Opcode,
    pub shorthand: Shorthand,
    pub suffix: Option<Type>,
    pub position: usize,
}

impl Parser<'_> {
    /// Makes the instructions that a shorthand leaves out.
    pub(super) fn implied_operand(&mut self, head: Head, first: Value) -> Parsed<Value> {
        use Opcode::*;
        let ty = self.control_type(head, Some(first))?;
        if head.shorthand == Shorthand::Inverted {
            let inverted = Node::new(Bnot, ty, &[self.value()?]);
            return Ok(self.function.push(inverted));
        }
        let held = if ty.is_basic() {
            ty.as_int()
        } else {
            Type::I64
        };
        // A count is taken modulo the width, so its high bits do not matter.
        let is_count = head.op.format() == Format::Shift;
        let bits = self
            .scanner
            .literal(if is_count { Type::I64 } else { held })?;
        let constant = self.function.push(Node::constant(held, bits as u64));
        let extension = match head.op {
            _ if ty != Type::I128 || is_count => return Ok(constant),
            Band | Bor | Bxor | Udiv | Urem => Uextend,
            _ => Sextend,
        };
        Ok(self.function.push(Node::new(extension, ty, &[constant])))
    }

    /// Reads the operand of `isplit`, and appends its two halves as the last two nodes.
    pub(super) fn split(&mut self, head: Head) -> Parsed<Span> {
        let whole = self.value()?;
        let ty = self.control_type(head, Some(whole))?;
        let half = Type::int(ty.bits() / 2)
            .filter(|_| ty.is_int())
            .ok_or_else(|| {
                self.scanner.error_at(
                    head.position,
                    format!("`isplit` is not defined for type {ty}"),
                )
            })?;
        let count = self
            .function
            .push(Node::constant(Type::I8, half.bits().into()));
        let high = self
            .function
            .push(Node::new(Opcode::Ushr, ty, &[whole, count]));
        let halves = [whole, high].map(|value| Node::new(Opcode::Ireduce, half, &[value]));
        Ok(Span::append(&mut self.function.nodes, halves))
    }

    pub(super) fn stack_access(&mut self, head: Head) -> Parsed<Node> {
        let stored = if head.op == Opcode::Store {
            Some(self.value()?)
        } else {
            None
        };
        if stored.is_some() {
            self.scanner.expect(",")?;
        }
        let position = self.scanner.position;
        let address = self.stack_address(Type::I64)?;
        let ty = self.control_type(head, stored)?;
        let size = self.function.slots[address.slot().index()].size;
        if !u32::try_from(address.offset()).is_ok_and(|offset| offset + ty.bytes() <= size) {
            let message = format!("this {ty} lies outside the slot's {size} bytes");
            return Err(self.scanner.error_at(position, message));
        }
        let address = self.function.push(address);
        let node = match stored {
            Some(stored) => Node::new(head.op, ty, &[stored, address]),
            None => Node::new(head.op, ty, &[address]),
        };
        Ok(node.with_flags(MemFlags::NOTRAP))
    }
}
