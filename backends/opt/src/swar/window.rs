//! Sees through shifts, masks and changes of width to the bits of one value.

use super::fuel::Fuel;
use super::kinds::shifted;
use isle_ir::{Function, Opcode, Value};

/// Stands for `(value << shift) & keep`, with `value` zero-extended and `shift` of either sign.
/// `keep` has no bit that the shifted value lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub value: Value,
    pub shift: i32,
    pub keep: u64,
}

impl Window {
    pub fn whole(body: &Function, value: Value) -> Self {
        Self {
            value,
            shift: 0,
            keep: body[value].ty.mask(),
        }
    }

    /// The bits of `value` that show.
    pub fn source_bits(self) -> u64 {
        shifted(self.keep, -self.shift)
    }

    /// The window onto `operand`, where this one's value is `operand << by`.
    pub fn onto(self, body: &Function, operand: Value, by: i32) -> Self {
        let shift = self.shift + by;
        Self {
            value: operand,
            shift,
            keep: self.keep & shifted(body[operand].ty.mask(), shift),
        }
    }

    pub fn masked(self, mask: u64) -> Self {
        Self {
            keep: self.keep & shifted(mask, self.shift),
            ..self
        }
    }

    /// The same bits, from as early a value as possible.
    pub fn traced(mut self, body: &Function, fuel: &mut Fuel) -> Option<Self> {
        while let Some(earlier) = self.step(body) {
            fuel.burn()?;
            self = earlier;
        }
        Some(self)
    }

    fn step(self, body: &Function) -> Option<Self> {
        let node = &body[self.value];
        let onto = |by| self.onto(body, node.operand(0), by);
        let constant = || constant(body, node.operand(1));
        let count = || constant().map(|count| (count as u32 & (node.ty.bits() - 1)) as i32);
        let is_complete = |earlier: &Self| earlier.keep == self.keep;
        match node.op {
            _ if self.keep == 0 => None,
            Opcode::Uextend | Opcode::Ireduce => Some(onto(0)),
            Opcode::Sextend => Some(onto(0)).filter(is_complete),
            Opcode::Band => Some(onto(0).masked(constant()?)),
            Opcode::Iadd if node.operand(0) == node.operand(1) => Some(onto(1)),
            Opcode::Ishl => Some(onto(count()?)),
            Opcode::Ushr => Some(onto(-count()?)),
            Opcode::Sshr => Some(onto(-count()?)).filter(is_complete),
            Opcode::Rotl => [count()?, count()? - node.ty.bits() as i32]
                .map(onto)
                .into_iter()
                .find(is_complete),
            _ => None,
        }
    }
}

pub fn constant(body: &Function, value: Value) -> Option<u64> {
    (body[value].op == Opcode::Iconst).then(|| body[value].bits())
}
