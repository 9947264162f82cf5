//! Stands a spec in for a call of its term.

use isle_sema::TermId;
use isle_syntax::Span;

use super::{Duty, Explorer, Path};
use crate::logic::{Sort, TRUE, Term};
use crate::spec::{Comparison, Evaluator, Expr, Gap, GapKind, Model, Scope, Spec, Value};

/// What a `(bv)` may be where no `instantiate` says.
const DEFAULT_WIDTHS: [u32; 4] = [8, 16, 32, 64];
const MAX_OPEN_WIDTHS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Constructor,
    Extractor,
}

pub struct Call<'c, 's> {
    pub term: TermId,
    pub spec: &'s Spec,
    pub role: Role,
    pub span: Span,
    pub inputs: &'c [Value<'s>],
}

/// An evaluated clause.
pub struct Condition<'s> {
    pub holds: Term,
    pub comparisons: Vec<Comparison<'s>>,
    /// It is met if it holds for some values of these variables.
    pub unknowns: Vec<Term>,
}

impl Condition<'_> {
    pub fn plain(holds: Term) -> Self {
        Condition {
            holds,
            comparisons: Vec::new(),
            unknowns: Vec::new(),
        }
    }
}

type OnGap<'f, 's> = &'f mut dyn FnMut(&mut Explorer<'s>, Path<'s>, Gap);

impl<'s> Explorer<'s> {
    /// Evaluates a clause, on a path for each variant of the enums that its widths depend on.
    pub(super) fn evaluate(
        &mut self,
        path: Path<'s>,
        clause: &'s Expr,
        scope: &Scope<'s>,
    ) -> Vec<(Path<'s>, Result<Condition<'s>, Gap>)> {
        let (mut pending, mut done) = (vec![path], Vec::new());
        while let Some(path) = pending.pop().filter(|_| self.proceed()) {
            let mut evaluator = Evaluator::new(
                self.program,
                self.specs,
                &mut self.terms,
                scope,
                &path.bindings,
            );
            let outcome = evaluator.condition(clause).map(|holds| Condition {
                holds,
                comparisons: evaluator.comparisons,
                unknowns: evaluator.unknowns,
            });
            if let Err(Gap {
                kind: GapKind::NeedsConstant(term),
                ..
            }) = outcome
                && let Some((variable, count)) = self.terms.finite_variable(term)
            {
                for value in (0..count).rev() {
                    let chosen = self.terms.is(variable, value.into());
                    pending.extend(path.clone().assume(chosen, &mut self.terms));
                }
            } else {
                done.push((path, outcome));
            }
        }
        done
    }

    pub(super) fn assume_all(
        &mut self,
        path: Path<'s>,
        clauses: impl Iterator<Item = &'s Expr>,
        scope: &Scope<'s>,
        on_gap: OnGap<'_, 's>,
    ) -> Vec<Path<'s>> {
        let mut paths = vec![path];
        for clause in clauses {
            for path in std::mem::take(&mut paths) {
                for (path, outcome) in self.evaluate(path, clause, scope) {
                    match outcome {
                        Ok(Condition { holds, .. }) => {
                            paths.extend(path.assume(holds, &mut self.terms))
                        }
                        Err(gap) => on_gap(self, path, gap),
                    }
                }
            }
        }
        paths
    }

    fn declared_models(&self, term: TermId) -> Vec<&'s Model> {
        let term = &self.program.terms[term];
        term.params
            .iter()
            .map(|param| param.ty)
            .chain([term.result])
            .map(|ty| &self.specs.models[ty])
            .collect()
    }

    pub(super) fn has_open_widths(&self, term: TermId) -> bool {
        self.declared_models(term)
            .iter()
            .any(|model| model.open_widths() > 0)
    }

    /// For each signature, the models of the parameters and then of the result.
    pub(super) fn signatures(&self, term: TermId) -> Vec<Vec<&'s Model>> {
        let declared = self.declared_models(term);
        let Some(signatures) = self.specs.signatures.get(&term) else {
            return vec![declared];
        };
        let wanted = signatures.iter().filter(|signature| {
            !signature
                .tags
                .iter()
                .any(|tag| self.subject.excluded_tags.contains(tag))
        });
        let filled = |(model, own): (&'s Model, &&'s Model)| {
            if matches!(model, Model::Auto) {
                *own
            } else {
                model
            }
        };
        wanted
            .map(|signature| signature.models.iter().zip(&declared).map(filled).collect())
            .collect()
    }

    /// Fresh values of the models, once for each choice of the widths that they leave open.
    pub(super) fn instances(
        &mut self,
        models: &[&'s Model],
        span: Span,
    ) -> Result<Vec<Vec<Value<'s>>>, Gap> {
        let open: usize = models.iter().map(|model| model.open_widths()).sum();
        if open > MAX_OPEN_WIDTHS {
            return Err(Gap::new(
                GapKind::Unsupported,
                span,
                "too many widths are open; list them with `instantiate`",
            ));
        }
        let instance = |mut choice: usize| {
            let mut widths = || {
                let width = DEFAULT_WIDTHS[choice % DEFAULT_WIDTHS.len()];
                choice /= DEFAULT_WIDTHS.len();
                width
            };
            models
                .iter()
                .map(|model| Value::fresh(model, &mut widths, &mut self.terms))
                .collect()
        };
        Ok((0..DEFAULT_WIDTHS.len().pow(open as u32))
            .map(instance)
            .collect())
    }

    /// The outputs of the call, on each path where it succeeds.
    pub(super) fn call(
        &mut self,
        call: &Call<'_, 's>,
        path: Path<'s>,
    ) -> Vec<(Path<'s>, Vec<Value<'s>>)> {
        let (spec, term) = (call.spec, &self.program.terms[call.term]);
        let names = || spec.params.iter().map(String::as_str).chain(["result"]);
        let (is_fallible, first_input) = match call.role {
            Role::Constructor => (term.flags.partial || term.flags.multi, 0),
            Role::Extractor => (!term.extractor_is_total(), spec.params.len()),
        };
        let inputs = names().skip(first_input).zip(call.inputs.iter().cloned());
        let scope = Scope::before(inputs, &path.states, self.is_timeless);
        if self.is_timeless && !spec.updates.is_empty() {
            let message = format!(
                "`{}` is pure or called by a pure term, so it cannot update a state",
                term.name
            );
            self.give_up(path, Gap::new(GapKind::Unsupported, call.span, message));
            return Vec::new();
        }
        if self.negation.is_none() {
            let demanded = spec
                .requires
                .iter()
                .zip(&spec.requires_params)
                .filter(|(_, on_params)| call.role == Role::Constructor || !**on_params);
            for (clause, _) in demanded {
                self.demand(
                    &path,
                    clause,
                    &scope,
                    Duty::Precondition {
                        term: call.term,
                        clause: clause.span,
                        call: call.span,
                    },
                );
            }
        }
        let paths = if is_fallible {
            self.succeeds(call, path, &scope)
        } else {
            vec![path]
        };
        let must_give = call.role == Role::Constructor && (!is_fallible || spec.matches.is_some());
        paths
            .into_iter()
            .flat_map(|path| self.outputs(call, path, &scope, must_give))
            .collect()
    }

    /// Assumes the `match` clause. In a negation, also notes the paths on which it does not hold.
    fn succeeds(
        &mut self,
        call: &Call<'_, 's>,
        path: Path<'s>,
        scope: &Scope<'s>,
    ) -> Vec<Path<'s>> {
        let term = &self.program.terms[call.term];
        let is_exact = self.negation.as_ref().is_none_or(|negation| {
            let (inputs, has_rules) = match call.role {
                Role::Constructor => (
                    term.params.iter().map(|param| param.ty).collect(),
                    !term.rules.is_empty(),
                ),
                Role::Extractor => (vec![term.result], false),
            };
            // Proofs of a term's own rules show that they succeed only if `match` holds, not always.
            negation.trusted
                || !has_rules && !inputs.iter().any(|ty| self.subject.lossy.contains(ty))
        });
        if self.negation.is_some() && (call.spec.matches.is_none() || !is_exact) {
            self.failures.push(path.clone());
        }
        let (mut paths, is_open) = (vec![path], self.has_open_widths(call.term));
        for clause in call.spec.matches.iter().flatten() {
            for path in std::mem::take(&mut paths) {
                for (path, outcome) in self.evaluate(path, clause, scope) {
                    match outcome {
                        Ok(Condition { holds, .. }) => paths.extend(self.test(path, holds, true)),
                        Err(gap) => self.inapplicable(path, gap, is_open),
                    }
                }
            }
        }
        paths
    }

    /// Goes on if the condition holds. If it is not `exact`, the test may fail even so.
    pub(super) fn test(&mut self, path: Path<'s>, holds: Term, exact: bool) -> Option<Path<'s>> {
        if let Some(negation) = &self.negation {
            let fails = if exact || negation.trusted {
                self.terms.not(holds)
            } else {
                TRUE
            };
            let failed = path.clone().assume(fails, &mut self.terms);
            self.failures.extend(failed);
        }
        path.assume(holds, &mut self.terms)
    }

    fn outputs(
        &mut self,
        call: &Call<'_, 's>,
        path: Path<'s>,
        scope: &Scope<'s>,
        must_give: bool,
    ) -> Vec<(Path<'s>, Vec<Value<'s>>)> {
        let (name, horizon) = (&self.program.terms[call.term].name, self.terms.horizon());
        let (is_open, params) = (self.has_open_widths(call.term), call.spec.params.len());
        let (mut found, mut viable, mut misfit) = (Vec::new(), 0, None);
        let mut on_gap = |this: &mut Self, path, gap: Gap| match gap.kind {
            GapKind::Mismatch if is_open => misfit = Some(gap),
            _ => this.give_up(path, gap),
        };
        let claims_before = self.claims.len();
        let has_rules =
            call.role == Role::Constructor && !self.program.terms[call.term].rules.is_empty();
        for signature in self.signatures(call.term) {
            let (inputs, outputs) = match (call.role, signature.split_at(params)) {
                (Role::Constructor, (params, result)) => (params, result),
                (Role::Extractor, (params, result)) => (result, params),
            };
            let fits = |allows: &dyn Fn(u32) -> bool| {
                let mut inputs = call.inputs.iter().zip(inputs);
                inputs.all(|(value, model)| value.fits_with(model, &self.terms, allows))
            };
            if !fits(&|_| true) {
                continue;
            }
            if has_rules && !fits(&|width| DEFAULT_WIDTHS.contains(&width)) {
                let message = format!(
                    "the rules of `{name}` are not proved at this width; add it with `instantiate`"
                );
                self.give_up(
                    path.clone(),
                    Gap::new(GapKind::Unsupported, call.span, message),
                );
                continue;
            }
            let instances = self
                .instances(outputs, call.spec.span)
                .unwrap_or_else(|gap| {
                    on_gap(self, path.clone(), gap);
                    Vec::new()
                });
            for outputs in instances {
                let paths = self.provide(call, path.clone(), scope.clone(), &outputs, &mut on_gap);
                viable += usize::from(!paths.is_empty());
                found.extend(paths.into_iter().map(|path| (path, outputs.clone())));
            }
        }
        let gave_up = self.claims.len() > claims_before || self.is_exhausted();
        let rules_out = || {
            Gap::new(
                GapKind::Mismatch,
                call.span,
                format!("the spec of `{name}` contradicts what is known of this call"),
            )
        };
        if found.is_empty() && !gave_up {
            let gap = misfit.unwrap_or_else(rules_out);
            if must_give {
                self.dead_end(path, gap)
            } else {
                self.inapplicable(path, gap, true)
            }
            return found;
        }
        if must_give && !gave_up && self.negation.is_none() {
            let admitted = self.inputs_admitted(&path, &found, horizon);
            if admitted != TRUE {
                self.claim(
                    Duty::Avoid(rules_out()),
                    &path,
                    Condition::plain(admitted),
                    scope,
                );
            }
        }
        for (after, outputs) in found.iter_mut().filter(|_| call.role == Role::Constructor) {
            if after.facts.len() == path.facts.len() {
                after.mark_blank(&outputs[0]);
            }
            after.guessed |= viable > 1;
            after.constrained |= must_give && (is_open || after.facts.len() > path.facts.len());
        }
        found
    }

    /// What a `provide` has said of the call's inputs alone. It may describe them, not choose them.
    fn inputs_admitted(
        &mut self,
        before: &Path<'s>,
        found: &[(Path<'s>, Vec<Value<'s>>)],
        horizon: Term,
    ) -> Term {
        let mut alternatives = Vec::new();
        for (after, _) in found {
            alternatives.push(after.learnt_since(
                before,
                |variable| variable < horizon,
                &mut self.terms,
            ));
        }
        self.terms.any(&alternatives)
    }

    fn provide(
        &mut self,
        call: &Call<'_, 's>,
        mut path: Path<'s>,
        mut scope: Scope<'s>,
        outputs: &[Value<'s>],
        on_gap: OnGap<'_, 's>,
    ) -> Vec<Path<'s>> {
        let spec = call.spec;
        match call.role {
            Role::Constructor => scope.locals.push(("result", outputs[0].clone())),
            Role::Extractor => scope.locals.extend(
                spec.params
                    .iter()
                    .map(String::as_str)
                    .zip(outputs.iter().cloned()),
            ),
        }
        for (state, name) in &spec.modifies {
            let condition = if name.is_some() {
                self.terms.fresh(Sort::Bool)
            } else {
                TRUE
            };
            scope
                .locals
                .extend(name.as_deref().map(|name| (name, Value::Scalar(condition))));
            path.modified.push((*state, condition));
        }
        for &state in &spec.updates {
            path.states[state] =
                Value::fresh(&self.specs.states[state].model, &mut || 64, &mut self.terms);
            scope.states[state][1] = path.states[state].clone();
        }
        // What a pattern finds was once built, so it met the constructor's requirements.
        let inherited = spec
            .requires
            .iter()
            .zip(&spec.requires_params)
            .filter(|(_, on_params)| call.role == Role::Extractor && **on_params);
        self.assume_all(
            path,
            inherited.map(|(clause, _)| clause).chain(&spec.provides),
            &scope,
            on_gap,
        )
    }
}
