//! Finds a test of every byte of a word for one value, written byte by byte.

use super::fuel::Fuel;
use super::kinds::shifted;
use super::window::{Window, constant};
use isle_ir::{Function, IntCC, Opcode, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Byte {
    Constant(u8),
    /// The low byte of this.
    Of(Value),
}

/// A flag that says whether some byte of `word` is `byte`, or with `Eq`, whether none is.
pub struct ByteSearch {
    pub word: Value,
    pub byte: Byte,
    pub cc: IntCC,
}

pub fn byte_search(body: &Function, root: Value, fuel: &mut Fuel) -> Option<ByteSearch> {
    let join = body[root].op;
    let test = match join {
        Opcode::Bor => IntCC::Eq,
        Opcode::Band => IntCC::Ne,
        _ => return None,
    };
    let (mut pending, mut sought, mut covered) = (vec![root], None, 0);
    while let Some(value) = pending.pop() {
        fuel.burn()?;
        let node = &body[value];
        match (node.op, node.operands()) {
            (op, operands) if op == join || op == Opcode::Uextend => pending.extend(operands),
            (Opcode::Icmp, &[x, y]) if node.int_cc() == test => {
                let mut readings = [(x, y), (y, x)]
                    .into_iter()
                    .filter_map(|(x, y)| comparison(body, x, y, fuel));
                let (part, byte) = readings.find(|&(part, byte)| {
                    let is_word = body[part.value].ty.bits() >= 16;
                    is_word && sought.is_none_or(|sought| sought == (part.value, byte))
                })?;
                sought = Some((part.value, byte));
                covered |= part.source_bits();
            }
            _ => return None,
        }
    }
    let (word, byte) = sought?;
    (covered == body[word].ty.mask()).then_some(ByteSearch {
        word,
        byte,
        cc: test.inverted(),
    })
}

/// Reads `x == y` as a comparison of a whole byte of some word.
fn comparison(body: &Function, x: Value, y: Value, fuel: &mut Fuel) -> Option<(Window, Byte)> {
    let part = Window::whole(body, x).traced(body, fuel)?;
    if !(0..8).any(|index| part.source_bits() == 0xff << (8 * index)) {
        return None;
    }
    let byte = match constant(body, y) {
        Some(k) if k & !part.keep == 0 => {
            Byte::Constant(shifted(k, -(part.keep.trailing_zeros() as i32)) as u8)
        }
        Some(_) => return None,
        None => {
            let other = Window::whole(body, y).traced(body, fuel)?;
            (other.keep == part.keep && other.source_bits() == 0xff)
                .then_some(Byte::Of(other.value))?
        }
    };
    Some((part, byte))
}
