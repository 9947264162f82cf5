//! Decides what stands in for a call, and checks what must hold before it.

use isle_sema::{Origin, TermId, TypeId};
use isle_syntax::Span;

use super::{Duty, Explorer, Path};
use crate::logic::TRUE;
use crate::spec::{Expr, Gap, GapKind, Model, Scope, Signature, Spec, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Constructor,
    Extractor,
}

/// Where a rule uses a term.
#[derive(Clone, Copy)]
pub struct Site {
    pub span: Span,
    /// The term that is written there: this one, or a macro that expands to it.
    pub written: TermId,
}

/// The outputs of a call, on each path where it succeeds.
pub type Outcomes<'s> = Vec<(Path<'s>, Vec<Value<'s>>)>;

/// A call of a term that has a spec.
pub struct Call<'c, 's> {
    pub id: TermId,
    pub spec: &'s Spec,
    pub role: Role,
    pub site: Site,
    pub inputs: &'c [Value<'s>],
    /// The outputs, for a variant whose model is its own shape.
    pub given: Option<Vec<Value<'s>>>,
    /// The signatures that the inputs fit.
    pub signatures: Vec<&'s Signature>,
}

impl<'s> Call<'_, 's> {
    /// Divides something that has an item for each parameter and then the result into that for the
    /// inputs and that for the outputs.
    pub fn divide<'t, T>(&self, all: &'t [T]) -> (&'t [T], &'t [T]) {
        let (params, result) = all.split_at(self.spec.params.len());
        match self.role {
            Role::Constructor => (params, result),
            Role::Extractor => (result, params),
        }
    }

    /// Whether the clause names an output.
    pub fn is_about_outputs(&self, clause: &Expr) -> bool {
        self.role == Role::Extractor && self.spec.params.iter().any(|param| clause.names(param))
    }

    /// The parts of a `require`. An `and` is taken apart as far as it names an output.
    fn parts(&self, clause: &'s Expr) -> Vec<&'s Expr> {
        let conjuncts = clause.conjuncts();
        if conjuncts.is_empty() || !self.is_about_outputs(clause) {
            return vec![clause];
        }
        conjuncts.iter().flat_map(|part| self.parts(part)).collect()
    }

    /// The parts of all `require`s that name an output, and those that must hold before the call.
    pub fn requires(&self) -> (Vec<&'s Expr>, Vec<&'s Expr>) {
        let clauses = self.spec.requires.iter();
        let parts = clauses.flat_map(|clause| self.parts(clause));
        parts.partition(|part| self.is_about_outputs(part))
    }
}

impl<'s> Explorer<'s> {
    /// A blank may be defined once. What follows a `multi` call runs for each result, and a `cheapest`
    /// term shares its result between calls, so no blank is passed into or out of either.
    pub(super) fn call(
        &mut self,
        id: TermId,
        role: Role,
        site: Site,
        inputs: &[Value<'s>],
        mut path: Path<'s>,
    ) -> Outcomes<'s> {
        let flags = self.program.terms[id].flags;
        if !flags.multi && !flags.cheapest {
            return self.outcomes(id, role, site, inputs, path);
        }
        path.freeze_all();
        let mut outcomes = self.outcomes(id, role, site, inputs, path);
        outcomes.iter_mut().for_each(|(path, _)| path.freeze_all());
        outcomes
    }

    fn outcomes(
        &mut self,
        id: TermId,
        role: Role,
        site: Site,
        inputs: &[Value<'s>],
        path: Path<'s>,
    ) -> Outcomes<'s> {
        let (specs, term) = (self.specs, &self.program.terms[id]);
        if !self.proceed() {
            return Vec::new();
        }
        if let Some(gap) = specs.faulty.get(&id) {
            self.stop(&path, gap.clone());
            return Vec::new();
        }
        if let Some(outcomes) = self.list_call(id, role, site.span, inputs, &path) {
            return outcomes;
        }
        if let Some(gap) = self.misuse_of_std(id, site) {
            self.stop(&path, gap);
            return Vec::new();
        }
        if role == Role::Constructor && self.subject.may_confuse_floats(id) {
            let message = format!(
                "`{}` reuses its result for equal arguments, and the host may take `0.0` to equal `-0.0`",
                term.name
            );
            self.stop(&path, Gap::new(GapKind::Unsupported, site.span, message));
            return Vec::new();
        }
        let (mut path, mut given) = (path, None);
        if term.variant().is_some() && !specs.remodelled.contains(&term.result) {
            let Some((passed, outputs)) = self.own_shape(id, role, site, inputs, path) else {
                return Vec::new();
            };
            (path, given) = (passed, Some(outputs));
        }
        let is_helper = role == Role::Constructor && specs.is_helper(self.program, id);
        match (specs.terms.get(&id), given) {
            (Some(spec), given) => {
                let signatures = Vec::new();
                let mut call = Call {
                    id,
                    spec,
                    role,
                    site,
                    inputs,
                    given,
                    signatures,
                };
                call.signatures = self.fitting_signatures(&call);
                self.specified_call(&call, is_helper, path)
            }
            (None, Some(outputs)) => vec![(path, outputs)],
            (None, None) if is_helper => self.expand(id, inputs, site.span, path),
            (None, None) => {
                self.stop(&path, self.unspecified(id, site));
                Vec::new()
            }
        }
    }

    /// The library's specs are right only at the real widths of its types, and no other can be checked.
    fn misuse_of_std(&self, id: TermId, site: Site) -> Option<Gap> {
        let term = &self.program.terms[id];
        if !matches!(term.origin, Origin::Std) {
            return None;
        }
        // A spec that the user wrote has a place of its own.
        let message = if self.specs.terms.get(&id)?.span != term.span {
            format!(
                "the library gives `{}` its spec, and another cannot be checked; remove it",
                term.name
            )
        } else {
            let params = term.params.iter().map(|param| param.ty);
            let remodelled = params
                .chain([term.result])
                .find(|&ty| !self.subject.has_own_model(ty))?;
            format!(
                "the spec of `{}` does not hold for the `model` that `{}` is given",
                term.name, self.program.types[remodelled].name
            )
        };
        Some(Gap::new(GapKind::Unsupported, site.span, message))
    }

    fn unspecified(&self, id: TermId, site: Site) -> Gap {
        let name = |term: TermId| &self.program.terms[term].name;
        let message = match site.written {
            used if self.specs.has(used) && used != id => {
                format!(
                    "`{}` has no spec, and that of `{}` cannot stand for this use of it",
                    name(id),
                    name(used)
                )
            }
            used => format!("`{}` has no spec", name(used)),
        };
        Gap::new(GapKind::Unspecified, site.span, message)
    }

    /// Builds or matches a variant, or a struct, of a type that needs no model.
    fn own_shape(
        &mut self,
        id: TermId,
        role: Role,
        site: Site,
        inputs: &[Value<'s>],
        path: Path<'s>,
    ) -> Option<(Path<'s>, Vec<Value<'s>>)> {
        let term = &self.program.terms[id];
        let index = term.variant().map_or(0, |variant| variant.index);
        let outputs = match (role, &self.specs.models[term.result], inputs) {
            (Role::Constructor, Model::Struct(fields), _) => {
                let names = fields.iter().map(|(name, _)| &name[..]);
                Some(vec![Value::Struct(
                    names.zip(inputs.iter().cloned()).collect(),
                )])
            }
            (Role::Constructor, Model::Enum(..), _) => Some(vec![Value::variant(
                self.program,
                term.result,
                index,
                inputs.to_vec(),
                &mut self.terms,
            )]),
            (Role::Extractor, Model::Struct(fields), [value]) => fields
                .iter()
                .map(|(name, _)| value.field(name).cloned())
                .collect(),
            (Role::Extractor, Model::Enum(..), [value @ Value::Enum(_, tag, _)]) => {
                let holds = self.terms.is(*tag, index.into());
                let path = self.test(path, holds, true, site.span)?;
                let fields = value.variant_fields(index);
                if fields.len() == term.params.len() {
                    return Some((path, fields.to_vec()));
                }
                let message = format!("nothing is known of the fields of this `{}`", term.name);
                self.stop(&path, Gap::new(GapKind::Unsupported, site.span, message));
                return None;
            }
            _ => None,
        };
        if outputs.is_none() {
            self.stop(&path, self.unspecified(id, site));
        }
        outputs.map(|outputs| (path, outputs))
    }

    fn specified_call(
        &mut self,
        call: &Call<'_, 's>,
        is_chained: bool,
        path: Path<'s>,
    ) -> Outcomes<'s> {
        let is_constructor = call.role == Role::Constructor;
        let has_rules = is_constructor && !self.program.terms[call.id].rules.is_empty();
        if call.signatures.is_empty() && !is_chained {
            if !is_constructor {
                self.unlisted_pattern(call, &path);
                return Vec::new();
            }
            if !has_rules || self.is_within_listed_widths(call, &[]) {
                self.misfit(call, &path, self.no_signature(call), &[]);
                return Vec::new();
            }
        }
        // A spec holds of a term's rules only where they are proved. That may depend on the width of
        // the result, which is not known when a `match` is tested.
        let has_open_result = self.specs.models[self.program.terms[call.id].result].is_open();
        let matches_too_soon = has_open_result && call.spec.matches.is_some();
        let follows_rules =
            is_chained || has_rules && (matches_too_soon || self.proved_results(call).is_empty());
        let (of_outputs, before) = call.requires();
        let is_mixed =
            |part: &&Expr| part.names("result") || !self.specs.states_named(vec![part]).is_empty();
        if let Some(part) = of_outputs.into_iter().find(is_mixed) {
            let message = "a pattern's `require` cannot join what it finds to its input or a state; make two clauses of it, or a `provide`";
            self.stop(&path, Gap::new(GapKind::Unsupported, part.span, message));
            return Vec::new();
        }
        let mut outcomes = Vec::new();
        for (path, scope) in self.scope_of(call, follows_rules, path) {
            if !self.require(call, &before, &path, &scope, follows_rules) {
                continue;
            }
            if follows_rules {
                outcomes.extend(self.expand(call.id, call.inputs, call.site.span, path));
                continue;
            }
            for path in self.succeeds(call, path, &scope) {
                outcomes.extend(self.outputs(call, path, &scope));
            }
        }
        outcomes
    }

    /// Ends a path on which the input of a pattern fits none of its signatures. Those say at which
    /// widths it can match, so that is a failure to match only if it can fail, and the width is the cause.
    fn unlisted_pattern(&mut self, call: &Call<'_, 's>, path: &Path<'s>) {
        let term = &self.program.terms[call.id];
        if !call.inputs[0].fits(&self.specs.models[term.result], &self.terms) {
            let message = format!(
                "the spec of `{}` cannot be used on this value, which has no model, as a tree's children have none",
                term.name
            );
            self.stop(
                path,
                Gap::new(GapKind::Unsupported, call.site.span, message),
            );
        } else if !self.is_fallible(call) {
            self.misfit(call, path, self.no_signature(call), &[]);
        } else if self.counts_failures() {
            self.may_fail(path, TRUE);
        }
    }

    /// Claims these of the callee's `require`s. False if the path has ended at one with no meaning.
    fn require(
        &mut self,
        call: &Call<'_, 's>,
        clauses: &[&'s Expr],
        path: &Path<'s>,
        scope: &Scope<'s>,
        follows_rules: bool,
    ) -> bool {
        for clause in clauses {
            let duty = Duty::Precondition {
                term: call.id,
                clause: clause.span,
                call: call.site.span,
            };
            let starts = self.with_defaults_so_far(call, path, scope);
            let mut has_meaning = starts.is_empty();
            for start in starts {
                let (gaps, is_meant) = self.demand(&start, clause, scope, &duty);
                has_meaning |= is_meant;
                for (path, gap) in gaps {
                    match gap.kind {
                        GapKind::Mismatch if !follows_rules => self.misfit(call, &path, gap, &[]),
                        _ => self.stop(&path, gap),
                    }
                }
            }
            if !has_meaning {
                return false;
            }
        }
        true
    }

    /// The types of the call's inputs, and of its outputs.
    pub(super) fn types_of(&self, call: &Call<'_, 's>) -> (Vec<TypeId>, Vec<TypeId>) {
        let term = &self.program.terms[call.id];
        let types: Vec<_> = term
            .params
            .iter()
            .map(|param| param.ty)
            .chain([term.result])
            .collect();
        let (inputs, outputs) = call.divide(&types);
        (inputs.to_vec(), outputs.to_vec())
    }

    pub(super) fn is_fallible(&self, call: &Call<'_, 's>) -> bool {
        let term = &self.program.terms[call.id];
        match call.role {
            _ if call.given.is_some() => false,
            Role::Constructor => term.flags.partial || term.flags.multi,
            Role::Extractor if term.variant().is_some() => !self.program.is_struct(call.id),
            Role::Extractor => !term.extractor_is_total(),
        }
    }

    /// Assumes the `match` clause, if the call can fail.
    fn succeeds(
        &mut self,
        call: &Call<'_, 's>,
        mut path: Path<'s>,
        scope: &Scope<'s>,
    ) -> Vec<Path<'s>> {
        if !self.is_fallible(call) {
            return vec![path];
        }
        // Whatever a call that may fail says of its inputs is a test of them, and defines nothing.
        for leaf in call.inputs.iter().flat_map(Value::leaves) {
            let leaf = path.resolve(leaf, &mut self.terms);
            path.freeze(leaf, &self.terms);
        }
        if self.counts_failures() {
            // Proofs of a term's own rules show that they succeed only if `match` holds, not always.
            let has_rules =
                call.role == Role::Constructor && !self.program.terms[call.id].rules.is_empty();
            let is_exact = !has_rules
                && !self
                    .types_of(call)
                    .0
                    .iter()
                    .any(|&ty| self.subject.is_lossy(ty));
            let is_trusted = self
                .negation
                .as_ref()
                .is_some_and(|negation| negation.is_trusted);
            if call.spec.matches.is_none() || !(is_exact || is_trusted) {
                self.may_fail(&path, TRUE);
            }
        }
        let mut paths = vec![path];
        for clause in call.spec.matches.iter().flatten() {
            for path in std::mem::take(&mut paths) {
                if call.is_about_outputs(clause) {
                    let message = "a `match` decides whether a pattern finds anything, so it cannot name what it finds";
                    self.stop(&path, Gap::new(GapKind::Unsupported, clause.span, message));
                    continue;
                }
                for (path, outcome) in self.evaluate(path, clause, scope) {
                    match outcome {
                        Ok(condition) => paths.extend(self.test(
                            path,
                            condition.holds,
                            true,
                            self.place_of(call, clause),
                        )),
                        Err(gap) if gap.kind == GapKind::Mismatch => {
                            self.misfit(call, &path, gap, &[])
                        }
                        Err(gap) => self.stop(&path, gap),
                    }
                }
            }
        }
        paths
    }

    /// Where to point at a clause. Those of `(use std)` are in no file.
    pub(super) fn place_of(&self, call: &Call<'_, 's>, clause: &Expr) -> Span {
        if clause.span == call.spec.span {
            call.site.span
        } else {
            clause.span
        }
    }
}
