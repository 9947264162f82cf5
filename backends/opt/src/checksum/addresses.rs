//! Writes the addresses and the loads of a prefix.

use crate::prefix::Scalars;
use isle_ir::{MemFlags, Node, Opcode, Type, Value};

/// Memory whose addresses are `base + uextend(cursor)`, or else the cursors themselves.
///
/// A 32-bit index stays one. Even while a mispredicted check is being undone, an address then lies
/// where the loop's own could, as WebAssembly's sandbox requires.
#[derive(Clone, Copy)]
pub struct Memory {
    pub base: Option<Value>,
    pub flags: MemFlags,
    /// One of the turn's loads of it.
    pub like: Value,
}

impl Memory {
    pub fn load(self, code: &mut Scalars<'_>, ty: Type, cursor: Value, offset: i64) -> Value {
        code.locate_at(self.like);
        let index = code.resize(cursor, Type::I64);
        let address = self
            .base
            .map_or(index, |base| code.binary(Opcode::Iadd, base, index));
        let load = Node::new(Opcode::Load, ty, &[address]).with_flags(self.flags);
        code.push(load.with_offset(offset as i32))
    }
}

/// A constant plus multiples of some of the turn's values, as they are now.
pub fn sum_of(code: &mut Scalars<'_>, ty: Type, terms: &[(Value, i64)], constant: i64) -> Value {
    let mut sum = code.constant(ty, 0);
    for &(value, factor) in terms {
        let value = code.at(value, 0);
        let value = code.resize(value, ty);
        let term = code.with_constant(Opcode::Imul, value, factor);
        sum = code.binary(Opcode::Iadd, sum, term);
    }
    code.add(sum, constant)
}
