//! Lists in rules. Matching and building at the front are exact, if an item is one bit vector or has
//! no model. So is a `map` that changes no item's model. Anything else is unsupported.

use isle_sema::{Constructor, List, ListFunction, Origin, TermId};
use isle_syntax::Span;

use super::call::{Outcomes, Role};
use super::{Explorer, Path};
use crate::logic::{TRUE, Term};
use crate::spec::{Gap, GapKind, Model, Value};

pub(super) fn unsupported(span: Span) -> Gap {
    let message = "the verifier follows a list only from its front, and only if its items are bit vectors or have no model";
    Gap::new(GapKind::Unsupported, span, message)
}

impl<'s> Explorer<'s> {
    /// None if the term is no operation on lists.
    pub(super) fn list_call(
        &mut self,
        id: TermId,
        role: Role,
        span: Span,
        inputs: &[Value<'s>],
        path: &Path<'s>,
    ) -> Option<Outcomes<'s>> {
        let term = &self.program.terms[id];
        if term.maps.is_some_and(|mapped| self.keeps_model(mapped)) {
            if term.flags.partial && self.counts_failures() {
                self.may_fail(path, TRUE);
            }
            return Some(vec![(path.clone(), inputs.to_vec())]);
        }
        // Every item is costed, even after one that has no cover, so the map's rules do not show all calls.
        if let Some((operand, true)) = self.program.as_operand(id) {
            let name = &self.program.terms[operand].name;
            let message = format!(
                "`{name}` is `cheapest`, so it can be mapped only if its spec is just `(= result x)`"
            );
            self.stop(path, Gap::new(GapKind::Unsupported, span, message));
            return Some(Vec::new());
        }
        let outcomes = match (&term.constructor, self.program.list_of(id)) {
            (_, Some(list)) if role == Role::Extractor && term.variant().is_some() => {
                self.match_list(list, id, &inputs[0], path.clone(), span)
            }
            (Some(Constructor::List(ListFunction::Build(spliced))), Some(list)) => {
                self.build_list(list, spliced, inputs, path.clone(), span)
            }
            (Some(Constructor::List(_)), _) => None,
            _ if term.cut().is_some() => None,
            _ => return None,
        };
        if outcomes.is_none() {
            self.stop(path, unsupported(span));
        }
        Some(outcomes.unwrap_or_default())
    }

    /// Whether all that a term's spec says is that its result has the value of its argument.
    fn keeps_model(&self, id: TermId) -> bool {
        let (term, models) = (&self.program.terms[id], &self.specs.models);
        let is_alike = matches!((&models[term.params[0].ty], &models[term.result]), (Model::Bits(a), Model::Bits(b)) if a == b);
        let is_everywhere = self
            .specs
            .signatures
            .get(&id)
            .is_some_and(|all| all.iter().all(|signature| signature.listed.is_none()));
        is_alike
            && !matches!(term.origin, Origin::Std)
            && is_everywhere
            && !self.subject.may_confuse_floats(id)
            && !(0..self.specs.states.len())
                .any(|state| self.subject.is_modified(state) && self.subject.may_read(id, state))
            && !self.specs.faulty.contains_key(&id)
            && self
                .specs
                .terms
                .get(&id)
                .is_some_and(|spec| spec.is_identity())
    }

    fn first_item(&mut self, ty: List, list: Term) -> Option<(Term, Value<'s>)> {
        match self.specs.models[ty.element] {
            Model::Bits(shape) => {
                let item = self.terms.first_item(list, shape.width);
                Some((item, Value::vector(item, shape.lanes)))
            }
            Model::Opaque => {
                let item = self.terms.first_opaque_item(list);
                Some((item, Value::Opaque(item)))
            }
            _ => None,
        }
    }

    fn match_list(
        &mut self,
        ty: List,
        variant: TermId,
        value: &Value<'s>,
        path: Path<'s>,
        span: Span,
    ) -> Option<Outcomes<'s>> {
        let &Value::Opaque(list) = value else {
            return None;
        };
        let is_empty = self.terms.is_empty_list(list);
        if variant == ty.empty() {
            return Some(Vec::from_iter(
                self.test(path, is_empty, true, span)
                    .map(|path| (path, Vec::new())),
            ));
        }
        let ((item, first), rest) = (self.first_item(ty, list)?, self.terms.other_items(list));
        let rebuilt = self.terms.prepend(item, first.is_opaque(), rest);
        let (has_items, is_whole) = (self.terms.not(is_empty), self.terms.equal(rebuilt, list));
        let passed = self
            .test(path, has_items, true, span)
            .and_then(|path| self.assume(path, is_whole, span));
        Some(Vec::from_iter(
            passed.map(|path| (path, vec![first, Value::Opaque(rest)])),
        ))
    }

    fn build_list(
        &mut self,
        ty: List,
        spliced: &[bool],
        parts: &[Value<'s>],
        path: Path<'s>,
        span: Span,
    ) -> Option<Outcomes<'s>> {
        let (mut list, mut facts) = (self.terms.empty_list(), TRUE);
        for (from_end, (part, &is_spliced)) in parts.iter().zip(spliced).rev().enumerate() {
            let [own] = part.leaves()[..] else {
                return None;
            };
            if is_spliced {
                (from_end == 0 && part.is_opaque()).then_some(())?;
                list = own;
                continue;
            }
            part.shape(&self.terms)
                .map(drop)
                .or(part.is_opaque().then_some(()))?;
            let longer = self.terms.prepend(own, part.is_opaque(), list);
            let ((_, first), rest) = (self.first_item(ty, longer)?, self.terms.other_items(longer));
            let is_empty = self.terms.is_empty_list(longer);
            for fact in [
                self.terms.not(is_empty),
                first.equal(part, &mut self.terms)?,
                self.terms.equal(rest, list),
            ] {
                facts = self.terms.and(facts, fact);
            }
            list = longer;
        }
        Some(Vec::from_iter(
            self.assume(path, facts, span)
                .map(|path| (path, vec![Value::Opaque(list)])),
        ))
    }
}
