//! The rule that is being proved: the widths of its inputs, and what it owes at its end.

use isle_sema::clauses::{Place, PlaceId};
use isle_sema::{Rule, RuleId, TermId};

use super::clause::{Frame, Run};
use super::{Duty, Explorer, Path};
use crate::spec::{Gap, GapKind, Model, Outcome, Scope, Shape, Signature, Spec, Value};

/// Arguments of one choice of widths, and any result of each width that the spec allows for them.
struct Instance<'s> {
    shapes: Vec<Shape>,
    args: Vec<Value<'s>>,
    results: Vec<Value<'s>>,
    /// The models that the signatures give the result.
    models: Vec<&'s Model>,
}

impl<'s> Explorer<'s> {
    pub(super) fn root(&mut self, id: RuleId) {
        let (rule, mut start) = (&self.program.rules[id], Path::default());
        if let Some(gap) = self.specs.faulty.get(&rule.term) {
            return self.stop(&start, gap.clone());
        }
        let spec = &self.specs.terms[&rule.term];
        let Some(mut frames) = self.frames(rule.term, false, &start, rule.pattern_span) else {
            return;
        };
        frames.retain(|frame| frame.clause.rule == id);
        start.states = self
            .specs
            .states
            .iter()
            .map(|state| Value::any(&state.model, &mut self.terms))
            .collect();
        let tests = spec.requires.iter().chain(spec.matches.iter().flatten());
        start.read = self.specs.states_named(tests.collect());
        for instance in self.instances(rule, spec, &frames) {
            let scope = Scope::before(
                spec.names().zip(instance.args.iter().cloned()),
                &start.states,
                false,
            );
            let start = Path {
                widths: instance.shapes.clone(),
                ..start.clone()
            };
            self.found.has_open_widths |= !instance.shapes.is_empty();
            let is_open = self.specs.models[self.program.terms[rule.term].result].is_open();
            for path in self.admitted(spec, &instance, start, &scope, is_open) {
                let start = Run::new(path, &instance.args);
                self.cost(id, &start);
                for &frame in &frames {
                    for run in self.fires(frame, start.clone()) {
                        self.fire(frame, run, spec, &instance, &scope);
                    }
                }
            }
        }
    }

    fn instances(
        &mut self,
        rule: &Rule,
        spec: &'s Spec,
        frames: &[Frame<'s>],
    ) -> Vec<Instance<'s>> {
        let (more, mut instances) = (self.widths_of_patterns(frames), Vec::<Instance<'s>>::new());
        let params = &self.program.terms[rule.term].params;
        for signature in &self.specs.signatures[&rule.term] {
            if self.is_excluded(signature) {
                continue;
            }
            if let Some(gap) = &signature.ill_typed {
                self.stop(&Path::default(), gap.clone());
                continue;
            }
            let (result, models) = signature.models.split_last().expect("it has a result");
            let Some(choices) = Model::instances(models, &more) else {
                let message = "too many widths are open; list them with `instantiate`";
                self.stop(
                    &Path::default(),
                    Gap::new(GapKind::Unsupported, spec.span, message),
                );
                continue;
            };
            for chosen in choices {
                if !self.proceed() {
                    break;
                }
                let args = Value::instance(models, &chosen, &mut self.terms);
                let results = match self.results_allowed(rule.term, spec, signature, &args) {
                    Ok(results) => results,
                    // The spec's own equations say which widths go together.
                    Err(gap) if gap.kind == GapKind::Mismatch => continue,
                    Err(gap) => {
                        self.stop(&Path::default(), gap);
                        continue;
                    }
                };
                let open = |(arg, param): (&Value<'s>, &isle_sema::Param)| {
                    arg.open_shapes(&self.specs.models[param.ty], &self.terms)
                };
                let shapes: Vec<Shape> = args.iter().zip(params).flat_map(open).collect();
                match instances.iter_mut().find(|known| known.shapes == shapes) {
                    Some(known) => {
                        known.results.extend(results);
                        known.models.push(result);
                    }
                    None => instances.push(Instance {
                        shapes,
                        args,
                        results,
                        models: vec![result],
                    }),
                }
            }
        }
        instances
    }

    /// The widths that `instantiate` lists for the extractors that are applied to the arguments.
    fn widths_of_patterns(&self, frames: &[Frame<'s>]) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for frame in frames {
            let place = |id: PlaceId| &frame.clauses.places[id].place;
            for step in &frame.clause.steps {
                if let &Place::Extract { term, input, .. } = place(step.place)
                    && let Place::Arg(_) = place(input)
                {
                    for signature in self.specs.signatures.get(&term).into_iter().flatten() {
                        match signature.models.last() {
                            Some(Model::Bits(shape))
                                if self.specs.models[self.program.terms[term].result].is_open()
                                    && !self.is_excluded(signature) =>
                            {
                                shapes.push(*shape)
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
        shapes
    }

    /// Any result of each width at which the spec has a meaning for these arguments.
    pub(super) fn results_allowed(
        &mut self,
        term: TermId,
        spec: &'s Spec,
        signature: &'s Signature,
        args: &[Value<'s>],
    ) -> Outcome<Vec<Value<'s>>> {
        let models = &signature.models[args.len()..];
        if !self.has_open_widths(term) {
            return Ok(Value::instance(models, &[], &mut self.terms));
        }
        let mut more = Value::UNUSUAL_SHAPES.to_vec();
        for (arg, param) in args.iter().zip(&self.program.terms[term].params) {
            more.extend(arg.open_shapes(&self.specs.models[param.ty], &self.terms));
        }
        let message = "too many widths are open; list them with `instantiate`";
        let (mut results, mut trouble) = (
            Vec::new(),
            Gap::new(GapKind::Unsupported, spec.span, message),
        );
        for shapes in Model::instances(models, &more).into_iter().flatten() {
            let result = Value::instance(models, &shapes, &mut self.terms);
            self.proceed();
            match self.specs.typing(
                self.program,
                spec,
                &[args, &result].concat(),
                &mut self.terms,
            ) {
                Ok(()) => results.extend(result),
                Err(gap) if gap.kind == GapKind::Mismatch => trouble = gap,
                Err(gap) => return Err(gap),
            }
        }
        if results.is_empty() {
            self.refuse_untried_results(term, models, spec.span, |this, result| {
                let values = [args, &result].concat();
                this.specs
                    .typing(this.program, spec, &values, &mut this.terms)
                    .is_ok()
            })?;
            Err(trouble)
        } else {
            Ok(results)
        }
    }

    /// Assumes the `require`. If the arguments name the result's width, as a type does, also assumes
    /// that they name one that is allowed.
    fn admitted(
        &mut self,
        spec: &'s Spec,
        instance: &Instance<'s>,
        start: Path<'s>,
        scope: &Scope<'s>,
        is_open: bool,
    ) -> Vec<Path<'s>> {
        let names_width = |clause: &&crate::spec::Expr| {
            let equation = clause.size_equation();
            equation.is_some_and(|equation| {
                equation.of.is_variable("result")
                    && !equation.value.names("result")
                    && self.specs.states_named(vec![equation.value]).is_empty()
            })
        };
        // Of a result with one width, such an equation is a claim like any other.
        let provides = if is_open { &spec.provides[..] } else { &[] };
        let equations: Vec<_> = provides.iter().filter(names_width).collect();
        let (mut paths, mut seen) = (Vec::new(), Vec::new());
        for result in &instance.results[..if equations.is_empty() {
            1
        } else {
            instance.results.len()
        }] {
            let (mut sized, mut start) = (scope.clone(), start.clone());
            let shape = result.shape(&self.terms);
            if seen.contains(&shape) {
                continue;
            }
            seen.push(shape);
            sized.locals.push(("result", result.clone()));
            if start.widths.is_empty() && !equations.is_empty() {
                start.widths.extend(shape);
                self.found.has_open_widths = true;
            }
            for path in self.assume_clauses(start, equations.iter().copied(), &sized) {
                paths.extend(self.assume_clauses(path, &spec.requires, scope));
            }
        }
        paths
    }

    fn fire(
        &mut self,
        frame: Frame<'s>,
        run: Run<'s>,
        spec: &'s Spec,
        instance: &Instance<'s>,
        scope: &Scope<'s>,
    ) {
        let rule = &self.program.rules[frame.clause.rule];
        let written = frame
            .clause
            .bindings
            .iter()
            .filter(|&&(var, _)| rule.vars[var].written);
        let variables = written.filter_map(|&(var, place)| {
            Some((&rule.vars[var].name[..], peek(frame, &run, place)?))
        });
        self.case = Some(self.found.cases.len());
        self.found.cases.push(variables.collect());
        for (path, result) in self.right_side(frame, run) {
            if instance
                .models
                .iter()
                .any(|model| result.fits(model, &self.terms))
            {
                self.finish(rule, spec, instance, path, scope, result);
            } else {
                let name = result.type_name(self.program, &self.terms);
                let message = format!("this is a `{name}`, which the signature does not allow");
                self.wrong_result(
                    rule,
                    &path,
                    Gap::new(GapKind::Mismatch, rule.body.span, message),
                    true,
                );
            }
        }
        self.case = None;
    }

    fn wrong_result(&mut self, rule: &Rule, path: &Path<'s>, gap: Gap, another_would_do: bool) {
        if another_would_do && self.specs.models[self.program.terms[rule.term].result].is_open() {
            self.ill_typed(path, gap);
        } else {
            self.stop(path, gap);
        }
    }

    fn finish(
        &mut self,
        rule: &'s Rule,
        spec: &'s Spec,
        instance: &Instance<'s>,
        path: Path<'s>,
        scope: &Scope<'s>,
        result: Value<'s>,
    ) {
        let (term, is_called) = (
            &self.program.terms[rule.term],
            self.subject.is_called(rule.term),
        );
        // A caller tests `match` before the call has changed any state.
        let mut at_start = scope.clone();
        at_start.locals.push(("result", result.clone()));
        let mut scope = scope.clone();
        for ([_, after], now) in scope.states.iter_mut().zip(&path.states) {
            *after = now.clone();
        }
        for (state, name) in &spec.modifies {
            let modified = Value::Scalar(self.is_modified(&path, *state));
            scope
                .locals
                .extend(name.as_deref().map(|name| (name, modified)));
        }
        let with_result = |result: &Value<'s>| {
            let mut scope = scope.clone();
            scope.locals.push(("result", result.clone()));
            scope
        };
        let others = instance
            .results
            .iter()
            .filter(|other| other.differs_in_shape(&result, &self.terms));
        let others: Vec<Scope<'s>> = others.map(with_result).collect();
        let scope = with_result(&result);
        // If only its pattern can fail, the `match` of a term is about that.
        let matches = spec
            .matches
            .iter()
            .flatten()
            .filter(|_| term.flags.partial || term.flags.multi || term.extractor.is_none());
        for path in self.with_defaults(path, &scope) {
            let mut has_meaning = true;
            let provides = spec.provides.iter().map(|clause| (clause, &scope));
            for (clause, scope) in matches
                .clone()
                .map(|clause| (clause, &at_start))
                .chain(provides)
            {
                let (gaps, is_meant) =
                    self.demand(&path, clause, scope, &Duty::Promise(clause.span));
                has_meaning &= is_meant;
                for (mut path, mut gap) in gaps {
                    if gap.kind != GapKind::Mismatch {
                        self.stop(&path, gap);
                        continue;
                    }
                    let another_would_do = others
                        .iter()
                        .any(|other| self.evaluate_here(&mut path, clause, other).is_ok());
                    if another_would_do {
                        let name = result.type_name(self.program, &self.terms);
                        gap.message = format!(
                            "this is a `{name}`, which the spec of `{}` does not allow",
                            term.name
                        );
                        gap.span = rule.body.span;
                    }
                    self.wrong_result(rule, &path, gap, another_would_do);
                }
            }
            self.keeps_other_states(&path, spec, is_called, &scope);
            // Callers try the widths of these results, and no others.
            let is_expected = |example| result.has_shapes_of(example, &self.terms);
            if is_called && has_meaning && !instance.results.iter().any(is_expected) {
                let message = format!(
                    "the callers of `{}` do not expect a result of this width; list it with `instantiate`",
                    term.name
                );
                self.stop(
                    &path,
                    Gap::new(GapKind::Unsupported, rule.body.span, message),
                );
            }
            if term.flags.multi && self.subject.may_be_disturbed(rule) {
                let message = "each result of a `multi` term starts from the state that the last one left, so its rules cannot change a state";
                self.stop(
                    &path,
                    Gap::new(GapKind::Unsupported, rule.pattern_span, message),
                );
            }
            self.found.ends.extend(has_meaning.then(|| path.summary()));
        }
    }
}

/// The value of a place, if no call is needed to find it.
fn peek<'s>(frame: Frame<'s>, run: &Run<'s>, place: PlaceId) -> Option<Value<'s>> {
    let (key, index) = match frame.clauses.places[place].place {
        Place::Output { of, index } => ((of, None), index),
        Place::Field { of, variant, index } => ((of, Some(variant)), index),
        _ => ((place, None), 0),
    };
    Some(run.places.get(&key)?[index as usize].clone())
}
