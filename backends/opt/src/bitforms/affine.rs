//! Finds the bit matrix of each value in some straight code, over the nearest values that have none.

use crate::swar::affine::{meaning, transfer};
use crate::swar::matrix::Matrix;
use crate::swar::matrix::Operand;
use isle_ir::{Format, Function, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// Each input has this many columns, whatever its type.
const STRIDE: usize = 64;

#[derive(Clone)]
pub struct Affine {
    pub inputs: Vec<Value>,
    pub matrix: Matrix,
}

fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.is_basic()
}

impl Affine {
    /// A value as its own input, of which only these bits can be set.
    pub fn input(value: Value, possible: u64) -> Self {
        Self {
            inputs: vec![value],
            matrix: Matrix::new((0..STRIDE).map(|bit| possible & 1 << bit).collect()),
        }
    }

    /// A value of which nothing is known but what its own node says.
    pub fn opaque(body: &Function, value: Value) -> Self {
        let possible = match body[value].op {
            Opcode::Uload8 => Type::I8,
            Opcode::Uload16 => Type::I16,
            Opcode::Uload32 => Type::I32,
            _ => body[value].ty,
        };
        Self::input(value, possible.mask())
    }

    /// The form of `value`, given those of its operands.
    pub fn of_node(body: &Function, value: Value, form: impl Fn(Value) -> Self) -> Option<Self> {
        use Format::*;
        let node = &body[value];
        let is_arithmetic = matches!(
            node.op.format(),
            Unary | Binary | Ternary | Shift | Checksum | IntCompare | Select | Convert(..)
        );
        let on_words = is_word(node.ty) && node.operands().iter().all(|&x| is_word(body[x].ty));
        if !is_arithmetic || !node.op.is_basic() || !on_words {
            return None;
        }
        let variable = |&operand: &Value| (!body[operand].op.is_constant()).then(|| form(operand));
        let forms: Vec<Option<Self>> = node.operands().iter().map(variable).collect();
        let mut inputs: Vec<Value> = forms
            .iter()
            .flatten()
            .flat_map(|form| &form.inputs)
            .copied()
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        let over_all = |form: &Option<Self>| form.as_ref().map(|form| form.over(&inputs));
        let matrices: Vec<Option<Matrix>> = forms.iter().map(over_all).collect();

        let mut operands = [Operand::Constant(0); 3];
        for (operand, &source) in operands.iter_mut().zip(node.operands()) {
            // A value that is used twice has one matrix, by which `transfer` knows `x + x`.
            let first = node.operands().iter().position(|&other| other == source)?;
            *operand = match &matrices[first] {
                Some(matrix) => Operand::Form(matrix),
                None => Operand::Constant(body[source].bits()),
            };
        }
        let from = body[node.operand(0)].ty;
        let matrix = match (node.op, operands[0]) {
            // In a carry-less square the cross terms cancel.
            (Opcode::Clmul | Opcode::Clmulhi, Operand::Form(x))
                if node.operand(0) == node.operand(1) && x.unknown == 0 =>
            {
                let mut square = x.clone();
                square.apply(|x| meaning(node, from, [x, x, 0]));
                square
            }
            _ => transfer(node, from, operands)?,
        };
        Some(Self { inputs, matrix })
    }

    /// The matrix over a longer list of inputs.
    fn over(&self, inputs: &[Value]) -> Matrix {
        let mut matrix = Matrix::new(vec![0; STRIDE * inputs.len()]);
        (matrix.constant, matrix.unknown) = (self.matrix.constant, self.matrix.unknown);
        for (columns, input) in matrix.columns_mut().chunks_mut(STRIDE).zip(inputs) {
            if let Some((_, own)) = self.parts().find(|part| part.0 == *input) {
                columns.copy_from_slice(own);
            }
        }
        matrix
    }

    /// Each input that matters, with its columns.
    pub fn parts(&self) -> impl Iterator<Item = (Value, &[u64])> {
        let parts = self
            .inputs
            .iter()
            .copied()
            .zip(self.matrix.columns().chunks(STRIDE));
        parts.filter(|(_, columns)| columns.iter().any(|&column| column != 0))
    }

    /// Whether the matrix describes any bit that varies.
    pub fn says_something(&self) -> bool {
        self.matrix.varying_bits() != self.matrix.unknown
    }
}

/// The forms of some values.
pub struct Affines<'a> {
    body: &'a Function,
    forms: FxHashMap<Value, Affine>,
}

impl<'a> Affines<'a> {
    /// Each value comes after its operands. One that depends on too many inputs becomes an input itself.
    pub fn new(body: &'a Function, values: &[Value], max_inputs: usize) -> Self {
        let mut all = Self {
            body,
            forms: FxHashMap::default(),
        };
        for &value in values {
            if let Some(mut form) = Affine::of_node(body, value, |operand| all.of(operand)) {
                if !form.says_something() || form.inputs.len() > max_inputs {
                    form = Affine::input(value, form.matrix.possible_bits());
                }
                all.forms.insert(value, form);
            }
        }
        all
    }

    pub fn of(&self, value: Value) -> Affine {
        (self.forms.get(&value).cloned()).unwrap_or_else(|| Affine::opaque(self.body, value))
    }

    /// The form of a value that is not its own input. Some of its bits may be unknown.
    pub fn derived(&self, value: Value) -> Option<&Affine> {
        (self.forms.get(&value)).filter(|form| form.inputs != [value])
    }
}
