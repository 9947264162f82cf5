//! NaN canonicalisation, which makes float arithmetic give the same bits on every machine.

use crate::{FloatCC, Function, Node, Opcode, Value};

impl Opcode {
    /// Whether the machine chooses the sign and payload of a NaN that it gives.
    pub fn has_arbitrary_nan(self) -> bool {
        use Opcode::*;
        matches!(self, Fadd | Fsub | Fmul | Fdiv | Fma | Sqrt | Fmin | Fmax)
            || matches!(self, Ceil | Floor | Trunc | Nearest)
            || matches!(self, Fpromote | Fdemote | FvpromoteLow | Fvdemote)
    }
}

impl Function {
    /// Appends nodes that give `value`, with the positive quiet NaN in the place of any other.
    pub fn push_canonical_nan(&mut self, value: Value) -> Value {
        let ty = self[value].ty;
        let nan = crate::eval::from_lanes(ty, |_| ty.lane().canonical_nan());
        let nan = self.constant(ty, nan);
        let nan = self.push(nan);
        let is_nan = Node::fcmp(FloatCC::Uno, value, value);
        if ty.is_vector() {
            let lanes = self.push(is_nan.with_type(ty.as_int()));
            let mask = self.push(Node::new(Opcode::Bitcast, ty, &[lanes]));
            self.push(Node::new(Opcode::Bitselect, ty, &[mask, nan, value]))
        } else {
            let is_nan = self.push(is_nan);
            self.push(Node::new(Opcode::Select, ty, &[is_nan, nan, value]))
        }
    }
}
