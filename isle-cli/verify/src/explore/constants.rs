//! The values of literals and constants.

use isle_sema::{ConstId, IntType, Literal, TypeId};
use isle_syntax::Span;

use super::Explorer;
use crate::logic::Sort;
use crate::spec::{Evaluator, Gap, GapKind, Model, Outcome, Value};

impl<'s> Explorer<'s> {
    /// `like` is the value that a pattern compares it with.
    pub(super) fn literal(
        &mut self,
        literal: Literal,
        ty: TypeId,
        like: Option<&Value<'s>>,
        span: Span,
    ) -> Outcome<Value<'s>> {
        let (model, ty) = (&self.specs.models[ty], &self.program.types[ty]);
        let shape = match model {
            Model::Bits(shape) => Some(*shape),
            Model::AnyBits(_) => like.and_then(|like| like.shape(&self.terms)),
            _ => None,
        };
        let (sort, value) = match (literal, model, shape) {
            (Literal::Str(_), Model::Opaque, _) => {
                return Ok(Value::Opaque(self.terms.string(literal)));
            }
            (Literal::Float(value), _, Some(shape)) if shape.width == value.ty.bits_type().bits => {
                (Sort::Bits(shape.width), value.bits.into())
            }
            (Literal::Bool(value), Model::Bool, _) => (Sort::Bool, value.into()),
            (Literal::Bool(value), _, Some(shape)) => (Sort::Bits(shape.width), value.into()),
            (Literal::Int(value), Model::Int, _) if value.magnitude <= i128::MAX as u128 => {
                (Sort::Int, value.bits())
            }
            (Literal::Int(value), _, Some(shape)) if shape.width <= 128 => {
                (Sort::Bits(shape.width), value.bits())
            }
            _ => {
                let message = format!("`{}` has no `model` that a literal can be given", ty.name);
                return Err(Gap::new(GapKind::Unspecified, span, message));
            }
        };
        if let (Literal::Int(number), Sort::Bits(bits @ ..128)) = (literal, sort) {
            let model = IntType {
                name: "",
                signed: false,
                bits,
            };
            let fits = match ty.int_type() {
                Some(IntType { signed, .. }) => IntType { signed, ..model }.wrap(value) == number,
                None => model.admits(number),
            };
            if !fits {
                let message = format!("{number} does not fit its model, a `(bv {bits})`");
                return Err(Gap::new(GapKind::Unsupported, span, message));
            }
        }
        let lanes = shape.map_or(1, |shape| shape.lanes);
        Ok(Value::vector(self.terms.constant(sort, value), lanes))
    }

    pub(super) fn constant(&mut self, id: ConstId, span: Span) -> Outcome<Value<'s>> {
        let constant = &self.program.constants[id];
        let Some(model) = self.specs.constants.get(&id) else {
            let message = format!("`{}` has no `model`", constant.name);
            return Err(Gap::new(GapKind::Unspecified, span, message));
        };
        let value = Evaluator::constant(self.program, self.specs, &mut self.terms, model)?;
        if !value.fits(&self.specs.models[constant.ty], &self.terms) {
            let message = format!("the `model` of `{}` does not fit its type", constant.name);
            return Err(Gap::new(GapKind::Faulty, model.span, message));
        }
        Ok(value)
    }
}
