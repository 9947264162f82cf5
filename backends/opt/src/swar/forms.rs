//! Computes the matrix of a value over its inputs, on demand and once.

use super::bits::is_word_operation;
use super::fuel::Fuel;
use super::matrix::{Matrix, Operand};
use super::survey::is_narrow_load;
use super::tables::{Code, extended};
use super::{affine, sum};
use isle_ir::Value;
use rustc_hash::FxHashMap;

/// Deep enough for 64 steps of a CRC.
const MAX_DEPTH: u32 = 512;

/// About two megabytes.
const MAX_KEPT: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Algebra {
    /// Columns combine by xor.
    Affine,
    /// Columns combine by addition.
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixId(u32);

/// Where a form could not be made. No input that is earlier than this node can do better.
#[derive(Clone, Copy)]
pub struct Obstacle(pub Value);

#[derive(Default)]
pub struct Forms {
    matrices: Vec<Matrix>,
    /// For each matrix with unknown bits, the node at which they arose.
    doubts: Vec<Option<Value>>,
    /// By the value and its input.
    known: FxHashMap<(Value, Value, Algebra), Result<MatrixId, Obstacle>>,
}

impl std::ops::Index<MatrixId> for Forms {
    type Output = Matrix;

    fn index(&self, id: MatrixId) -> &Matrix {
        &self.matrices[id.0 as usize]
    }
}

/// The form of `value` over all of `inputs`, whose columns follow one another in that order. They
/// must be distinct words. No bit of the result is unknown.
pub fn joint_form(
    code: Code<'_>,
    value: Value,
    inputs: &[Value],
    algebra: Algebra,
    fuel: &mut Fuel,
) -> Option<Matrix> {
    let mut forms = Forms::default();
    let id = forms.over(code, value, inputs, algebra, fuel).ok()?;
    Some(forms.matrices.swap_remove(id.0 as usize))
}

impl Forms {
    pub fn clear(&mut self) {
        self.matrices.clear();
        self.doubts.clear();
        self.known.clear();
    }

    /// Forgets everything, ids included, if there is much of it.
    pub fn limit_memory(&mut self) {
        if self.known.len().max(self.matrices.len()) > MAX_KEPT {
            self.clear();
        }
    }

    /// The form of `value` over `input`. No bit of it is unknown.
    pub fn of(
        &mut self,
        code: Code<'_>,
        value: Value,
        input: Value,
        algebra: Algebra,
        fuel: &mut Fuel,
    ) -> Result<MatrixId, Obstacle> {
        self.over(code, value, &[input], algebra, fuel)
    }

    /// What [`Self::of`] has given already, if that was a form.
    pub fn known(&self, value: Value, input: Value, algebra: Algebra) -> Option<MatrixId> {
        let id = self.known.get(&(value, input, algebra))?.ok()?;
        (self[id].unknown == 0).then_some(id)
    }

    /// Results are remembered by the first input alone, so several inputs need a fresh `Forms`.
    fn over(
        &mut self,
        code: Code<'_>,
        value: Value,
        inputs: &[Value],
        algebra: Algebra,
        fuel: &mut Fuel,
    ) -> Result<MatrixId, Obstacle> {
        let id = Evaluation {
            forms: self,
            code,
            inputs,
            algebra,
            fuel,
        }
        .form(value, 0)?;
        self.doubts[id.0 as usize].map_or(Ok(id), |doubt| Err(Obstacle(doubt)))
    }

    #[inline]
    pub fn keep(&mut self, matrix: Matrix) -> MatrixId {
        self.matrices.push(matrix);
        self.doubts.push(None);
        MatrixId(self.matrices.len() as u32 - 1)
    }
}

struct Evaluation<'a> {
    forms: &'a mut Forms,
    code: Code<'a>,
    inputs: &'a [Value],
    algebra: Algebra,
    fuel: &'a mut Fuel,
}

impl Evaluation<'_> {
    fn form(&mut self, value: Value, depth: u32) -> Result<MatrixId, Obstacle> {
        let key = (value, self.inputs[0], self.algebra);
        if let Some(&known) = self.forms.known.get(&key) {
            return known;
        }
        if depth > MAX_DEPTH || self.fuel.burn().is_none() {
            return Err(Obstacle(value));
        }
        let form = match self.inputs.iter().position(|&input| input == value) {
            Some(position) => Ok(self.input(position)),
            None => self.derive(value, depth),
        };
        self.forms.known.insert(key, form);
        form
    }

    fn derive(&mut self, value: Value, depth: u32) -> Result<MatrixId, Obstacle> {
        let Code { body, tables } = self.code;
        let operands = match tables.lookup(value) {
            Some(lookup) => std::slice::from_ref(&lookup.index),
            None if is_word_operation(body, &body[value]) => body[value].operands(),
            None => return Err(Obstacle(value)),
        };
        let mut ids = [None; 3];
        for (id, &operand) in ids.iter_mut().zip(operands) {
            if !body[operand].op.is_constant() {
                *id = Some(self.form(operand, depth + 1)?);
            }
        }
        self.conclude(value, operands[0], ids)
    }

    /// Keeps the form of `value`, given those of its operands. It is out of line, so that the frames of
    /// the recursion stay small.
    #[inline(never)]
    fn conclude(
        &mut self,
        value: Value,
        first_operand: Value,
        ids: [Option<MatrixId>; 3],
    ) -> Result<MatrixId, Obstacle> {
        let body = self.code.body;
        let doubts = ids
            .iter()
            .flatten()
            .filter_map(|id| self.forms.doubts[id.0 as usize]);
        let culprit = doubts.max().unwrap_or(value);
        let matrix = self.transfer(value, ids);
        let matrix = matrix.filter(|matrix| matrix.unknown != body[value].ty.mask());
        // A sum that cannot be cut into fields may still serve as the input, as `x + 1` does in the
        // population count of `x + 1`.
        let floor = match self.algebra {
            Algebra::Affine => culprit,
            Algebra::Sum => first_operand,
        };
        let id = self.forms.keep(matrix.ok_or(Obstacle(floor))?);
        self.forms.doubts[id.0 as usize] = (self.forms[id].unknown != 0).then_some(culprit);
        Ok(id)
    }

    fn input(&mut self, position: usize) -> MatrixId {
        let ty = |&input: &Value| self.code.body[input].ty;
        let bits = |inputs: &[Value]| inputs.iter().map(|input| ty(input).bits() as usize).sum();
        let (first, total) = (bits(&self.inputs[..position]), bits(self.inputs));
        let node = &self.code.body[self.inputs[position]];
        let mut matrix = Matrix::input(node.ty, first, total);
        // The upper bits of a narrow load are no inputs of their own.
        if self.inputs.len() > 1 && is_narrow_load(node) {
            let stored = self.code.body.access_type(node);
            matrix.apply(|bits| extended(node, stored, bits & stored.mask()));
        }
        self.forms.keep(matrix)
    }

    fn transfer(&self, value: Value, ids: [Option<MatrixId>; 3]) -> Option<Matrix> {
        let Code { body, tables } = self.code;
        let node = &body[value];
        if let Some(lookup) = tables.lookup(value) {
            let (index, entry) = (&self.forms[ids[0]?], |index| lookup.entry(index));
            return match self.algebra {
                Algebra::Affine => affine::tabulated(index, entry),
                Algebra::Sum => sum::tabulated(index, body[lookup.index].ty, node.ty, entry),
            };
        }
        let mut operands = [Operand::Constant(0); 3];
        for ((operand, id), &source) in operands.iter_mut().zip(ids).zip(node.operands()) {
            *operand = id.map_or(Operand::Constant(body[source].bits()), |id| {
                Operand::Form(&self.forms[id])
            });
        }
        let from = body[node.operand(0)].ty;
        match self.algebra {
            Algebra::Affine => affine::transfer(node, from, operands),
            Algebra::Sum => sum::transfer(node, from, operands),
        }
    }
}
