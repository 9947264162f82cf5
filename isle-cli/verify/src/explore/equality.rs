//! What a pattern learns by comparing two values, as a repeated variable or a constant does.
//!
//! Values that compare equal have equal models, except where the host's `==` comes to a float: it takes
//! `0.0` for `-0.0`, and a NaN differs from itself.

use isle_sema::{TypeId, TypeKind};
use isle_syntax::Span;

use super::{Explorer, Path};
use crate::logic::{FALSE, TRUE, Term};
use crate::spec::{Gap, GapKind, Model, Value};

impl<'s> Explorer<'s> {
    /// Goes on if the values compare equal. If the test is not exact, it may fail even so.
    pub(super) fn test_equal(
        &mut self,
        path: Path<'s>,
        [a, b]: [&Value<'s>; 2],
        ty: TypeId,
        is_exact: bool,
        span: Span,
    ) -> Option<Path<'s>> {
        // A value has one width, unless that was ours to choose.
        let holds = match a.differs_in_shape(b, &self.terms) {
            true => (self.specs.models[ty].is_open() && path.choices.is_empty()).then_some(FALSE),
            false => self.if_equal([a, b], ty, false),
        };
        let Some(holds) = holds else {
            let message = "this compares values whose models differ in type";
            self.stop(&path, Gap::new(GapKind::Mismatch, span, message));
            return None;
        };
        // Not even `(veri priority)` makes such a test exact.
        if self.subject.compares_floats_by_value(ty, false) && self.counts_failures() {
            self.may_fail(&path, TRUE);
        }
        self.test(path, holds, is_exact, span)
    }

    /// What holds of two values that compare equal. None if their models differ in type.
    fn if_equal(
        &mut self,
        [a, b]: [&Value<'s>; 2],
        ty: TypeId,
        is_in_extern: bool,
    ) -> Option<Term> {
        if !self.subject.compares_floats_by_value(ty, is_in_extern) {
            return a.equal(b, &mut self.terms);
        }
        let (own, is_remodelled) = (&self.program.types[ty], self.specs.remodelled.contains(&ty));
        // A declared model need not be the float's bits.
        let is_float = matches!(own.kind, TypeKind::Float(_)) && self.subject.has_own_model(ty);
        match (a, b) {
            (&Value::Scalar(x), &Value::Scalar(y)) if is_float => {
                let same_bits = a.equal(b, &mut self.terms)?;
                let same_number = self.terms.float_equal(x, y);
                Some(self.terms.or(same_bits, same_number))
            }
            _ if !own.is_data() || is_remodelled => Some(TRUE),
            (Value::Struct(_), Value::Struct(_)) => {
                // A spec may write the fields in any order, and the model has the declared one.
                let Model::Struct(fields) = &self.specs.models[ty] else {
                    return None;
                };
                let pairs = fields
                    .iter()
                    .map(|(name, _)| Some([a.field(name)?, b.field(name)?]));
                self.if_fields_equal(pairs.collect::<Option<_>>()?, ty, 0)
            }
            (&Value::Enum(_, tag, _), &Value::Enum(_, other_tag, _)) => {
                let mut all = self.terms.equal(tag, other_tag);
                for index in 0..own.variants().len() as u32 {
                    let pairs = a.variant_fields(index).iter().zip(b.variant_fields(index));
                    let fields =
                        self.if_fields_equal(pairs.map(<[_; 2]>::from).collect(), ty, index)?;
                    let is_chosen = self.terms.is(tag, index.into());
                    let holds = self.terms.implies(is_chosen, fields);
                    all = self.terms.and(all, holds);
                }
                Some(all)
            }
            _ => Some(TRUE),
        }
    }

    fn if_fields_equal(
        &mut self,
        pairs: Vec<[&Value<'s>; 2]>,
        ty: TypeId,
        index: u32,
    ) -> Option<Term> {
        let ty = &self.program.types[ty];
        let fields = &self.program.terms[ty.variants()[index as usize]].params;
        pairs
            .into_iter()
            .zip(fields)
            .try_fold(TRUE, |all, (pair, field)| {
                let equal = self.if_equal(pair, field.ty, ty.external)?;
                Some(self.terms.and(all, equal))
            })
    }
}
