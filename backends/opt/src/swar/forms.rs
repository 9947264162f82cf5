//! Computes the matrix of a value over an input, on demand and once.

use super::fuel::Fuel;
use super::matrix::Matrix;
use super::{affine, sum};
use isle_ir::{Function, Value};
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

/// The first node that has no form over the input. No input below it can do better.
#[derive(Clone, Copy)]
pub struct Obstacle(pub Value);

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Constant(u64),
    Form(&'a Matrix),
}

#[derive(Default)]
pub struct Forms {
    matrices: Vec<Matrix>,
    /// For each matrix with unknown bits, the node at which they arose.
    doubts: Vec<Option<Value>>,
    known: FxHashMap<(Value, Value, Algebra), Result<MatrixId, Obstacle>>,
}

impl std::ops::Index<MatrixId> for Forms {
    type Output = Matrix;

    fn index(&self, id: MatrixId) -> &Matrix {
        &self.matrices[id.0 as usize]
    }
}

impl Forms {
    pub fn clear(&mut self) {
        self.matrices.clear();
        self.doubts.clear();
        self.known.clear();
    }

    /// Forgets everything, ids included, if there is much of it.
    pub fn limit_memory(&mut self) {
        if self.known.len() > MAX_KEPT {
            self.clear();
        }
    }

    /// Every path from `value` must lead to `input` or to a constant. No bit of the result is unknown.
    pub fn of(
        &mut self,
        body: &Function,
        value: Value,
        input: Value,
        algebra: Algebra,
        fuel: &mut Fuel,
    ) -> Result<MatrixId, Obstacle> {
        let id = Evaluation {
            forms: self,
            body,
            input,
            algebra,
            fuel,
        }
        .form(value, 0)?;
        self.doubts[id.0 as usize].map_or(Ok(id), |doubt| Err(Obstacle(doubt)))
    }
}

struct Evaluation<'a> {
    forms: &'a mut Forms,
    body: &'a Function,
    input: Value,
    algebra: Algebra,
    fuel: &'a mut Fuel,
}

impl Evaluation<'_> {
    fn form(&mut self, value: Value, depth: u32) -> Result<MatrixId, Obstacle> {
        let key = (value, self.input, self.algebra);
        if let Some(&known) = self.forms.known.get(&key) {
            return known;
        }
        if depth > MAX_DEPTH || self.fuel.burn().is_none() {
            return Err(Obstacle(value));
        }
        let form = if value == self.input {
            Ok(self.identity())
        } else {
            self.derive(value, depth)
        };
        self.forms.known.insert(key, form);
        form
    }

    fn derive(&mut self, value: Value, depth: u32) -> Result<MatrixId, Obstacle> {
        let mut ids = [None; 3];
        for (id, &operand) in ids.iter_mut().zip(self.body[value].operands()) {
            if !self.body[operand].op.is_constant() {
                *id = Some(self.form(operand, depth + 1)?);
            }
        }
        let doubts = ids
            .iter()
            .flatten()
            .filter_map(|id| self.forms.doubts[id.0 as usize]);
        let culprit = doubts.max().unwrap_or(value);
        let id = self.transfer(value, ids).ok_or(Obstacle(culprit))?;
        self.forms.doubts[id.0 as usize] = (self.forms[id].unknown != 0).then_some(culprit);
        Ok(id)
    }

    // This and `transfer` hold matrices, which must stay out of the recursion's frames.
    #[inline(never)]
    fn identity(&mut self) -> MatrixId {
        let ty = self.body[self.input].ty;
        self.keep(Matrix::input(ty, 0, ty.bits() as usize))
    }

    #[inline(never)]
    fn transfer(&mut self, value: Value, ids: [Option<MatrixId>; 3]) -> Option<MatrixId> {
        let node = &self.body[value];
        let mut operands = [Operand::Constant(0); 3];
        for ((operand, id), &source) in operands.iter_mut().zip(ids).zip(node.operands()) {
            *operand = id.map_or(Operand::Constant(self.body[source].bits()), |id| {
                Operand::Form(&self.forms[id])
            });
        }
        let from = self.body[*node.operands().first()?].ty;
        let matrix = match self.algebra {
            Algebra::Affine => affine::transfer(node, from, operands),
            Algebra::Sum => sum::transfer(node, from, operands),
        };
        Some(self.keep(matrix.filter(|matrix| matrix.unknown != node.ty.mask())?))
    }

    #[inline]
    fn keep(&mut self, matrix: Matrix) -> MatrixId {
        self.forms.matrices.push(matrix);
        self.forms.doubts.push(None);
        MatrixId(self.forms.matrices.len() as u32 - 1)
    }
}
