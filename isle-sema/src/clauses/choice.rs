//! Keeps the `or`s of a rule from multiplying.
//!
//! A clause for each combination lets the trie share every test, but ten `or`s have a thousand
//! combinations. In such a rule each `or` becomes one step, a [`Choice`], that yields the bindings
//! of each alternative that matches. The rest of the rule follows it once.

use super::lower::Lowering;
use super::ways::ways;
use super::{Alternative, Choice, Condition, Place, PlaceId, Yield};
use crate::{Id, Pattern, PatternKind, Program, TypeId, VarId};

/// An `or` with more ways to match than this is not made into one step.
const MAX_WAYS: usize = 1024;

/// Whether a copy of a value would copy a string or a list. Only two levels of fields are seen.
fn is_costly_to_copy(program: &Program, ty: TypeId, depth: usize) -> bool {
    let ty = &program.types[ty];
    let mut fields = ty
        .variants()
        .iter()
        .flat_map(|&variant| &program.terms[variant].params);
    ty.is_sequence()
        || ty.region.is_none()
            && depth < 2
            && fields.any(|field| is_costly_to_copy(program, field.ty, depth + 1))
}

impl Lowering<'_> {
    /// A choice gives copies of its bindings, and one set of them for each alternative.
    pub(super) fn can_be_one_step(&self, or: &Pattern) -> bool {
        let mut plain = true;
        or.walk(&mut |pattern| {
            plain &= !self.program.types[pattern.ty].once;
            if let PatternKind::Bind(_) = pattern.kind {
                plain &= !is_costly_to_copy(self.program, pattern.ty, 0);
                // A `multi` call on the copy would not be shared with one on the original.
                plain &= !self.path.repeats_a_multi_call;
            }
            plain &= !matches!(pattern.kind, PatternKind::Extract(term, _) if self.program.terms[term].flags.multi);
        });
        // Inside a choice each order is written out, so there must be few.
        plain && ways(or, 2) <= MAX_WAYS.min(ways(or, 1).saturating_mul(4))
    }

    pub(super) fn choice(&mut self, or: &Pattern, place: PlaceId) {
        let instance = self.loop_instance();
        let (ways, inputs, conflict) = self.each_way(or, place);
        self.path.conflict = self.path.conflict.or(conflict);
        if ways.is_empty() {
            // The rest of the path is walked all the same, and reads the variables.
            or.walk(&mut |pattern| {
                if let PatternKind::Bind(var) = pattern.kind {
                    self.path.vars[var.index()] = Some(place);
                }
            });
            return self.path.impossible = true;
        }
        let is_bound = |&var: &usize| {
            self.path.vars[var].is_none() && ways.iter().all(|(_, vars)| vars[var].is_some())
        };
        let bound: Vec<VarId> = (0..self.path.vars.len())
            .filter(is_bound)
            .map(VarId::from_index)
            .collect();
        let alternatives: Vec<Alternative> = ways
            .into_iter()
            .map(|(steps, vars)| Alternative {
                steps,
                outputs: bound.iter().filter_map(|var| vars[var.index()]).collect(),
            })
            .collect();
        let choice = self.place(Place::Choice { inputs, instance }, or.ty, Yield::Many);
        self.require(choice, Condition::Yields, or.span);
        for (index, var) in bound.iter().enumerate() {
            let ty = self.places[alternatives[0].outputs[index]].ty;
            self.path.vars[var.index()] = Some(self.place(
                Place::Output {
                    of: choice,
                    index: index as u32,
                },
                ty,
                Yield::One,
            ));
        }
        self.choices.entry(choice).or_insert(Choice {
            alternatives,
            negated: false,
        });
    }

    pub(super) fn negation(&mut self, not: &Pattern, inner: &Pattern, place: PlaceId) {
        let instance = self.loop_instance();
        let (ways, inputs, _) = self.each_way(inner, place);
        if ways.iter().any(|(steps, _)| steps.is_empty()) {
            self.path.conflict = self.path.conflict.or(Some((inner.span, not.span)));
            self.path.impossible = true;
        } else if !ways.is_empty() {
            let choice = self.place(Place::Choice { inputs, instance }, not.ty, Yield::Many);
            self.require(choice, Condition::Yields, not.span);
            let alternative = |(steps, _)| Alternative {
                steps,
                outputs: Vec::new(),
            };
            let alternatives = ways.into_iter().map(alternative).collect();
            self.choices.entry(choice).or_insert(Choice {
                alternatives,
                negated: true,
            });
        }
    }
}
