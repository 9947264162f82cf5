//! Assumes what a call provides, and claims that this can be met.
//!
//! An assumption that cannot hold proves anything. So a `provide` may choose the call's outputs and
//! the path's [blanks](Path::blanks), and nothing else: for all other values that reach the call,
//! some choice must meet it.

use isle_sema::Origin;
use rustc_hash::FxHashSet;

use super::call::{Call, Outcomes, Role};
use super::path::Freedom;
use super::widths::Split;
use super::{Condition, Duty, Explorer, Fact, Path};
use crate::logic::{Bindings, FALSE, Op, TRUE, Term};
use crate::spec::{Expr, Gap, GapKind, MAX_WIDTH, Model, Outcome, Scope, Shape, Size, Value};

/// The `provide` clauses, assumed for one choice of the outputs' widths.
struct Attempt<'s> {
    outputs: Vec<Value<'s>>,
    scope: Scope<'s>,
    paths: Vec<Path<'s>>,
    /// The paths on which a clause had no meaning.
    gaps: Vec<(Path<'s>, Gap)>,
    /// Why the outputs cannot have these widths.
    misfit: Option<Gap>,
}

impl<'s> Explorer<'s> {
    /// The outputs of a call that has succeeded.
    pub(super) fn outputs(
        &mut self,
        call: &Call<'_, 's>,
        path: Path<'s>,
        scope: &Scope<'s>,
    ) -> Outcomes<'s> {
        let (mut pending, mut outcomes) = (vec![path], Vec::new());
        while let Some(mut path) = pending.pop().filter(|_| self.proceed()) {
            let horizon = self.terms.horizon();
            let freedom = Freedom {
                outputs: Some(horizon),
                blanks: self.may_write(call),
            };
            let attempts = self
                .sizes(call, &path, scope)
                .and_then(|sizes| Ok((self.attempts(call, &path, scope, &sizes, freedom)?, sizes)));
            match attempts.map_err(|gap| self.unless_split_is_futile(&path, gap, horizon)) {
                Ok((attempts, sizes)) => {
                    if let Some(attempt) = attempts.iter().flat_map(|attempt| &attempt.paths).next()
                    {
                        path.widths.clone_from(&attempt.widths);
                    }
                    outcomes.extend(self.conclude(call, &path, attempts, &sizes, freedom));
                }
                // All widths of the outputs are tried again for each value of the input in question.
                Err(gap) if matches!(gap.kind, GapKind::NeedsConstant(_)) => {
                    pending.extend(self.split(path, gap))
                }
                Err(gap) => self.stop(&path, gap),
            }
        }
        outcomes
    }

    /// Whether the call may fill in blanks, and leave them. A pure function can do neither, but a
    /// variant may stand for an instruction.
    fn may_write(&self, call: &Call<'_, 's>) -> bool {
        let term = &self.program.terms[call.id];
        call.role == Role::Constructor && (!term.flags.pure || term.variant().is_some())
    }

    /// The widths that the inputs ask for, as a type does.
    fn sizes(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        scope: &Scope<'s>,
    ) -> Outcome<Vec<Shape>> {
        let (mut widths, mut lanes) = (Vec::new(), Vec::new());
        let equations = call.spec.provides.iter().map_while(Expr::size_equation);
        let is_unlisted = self.has_unlisted_outputs(call);
        for equation in equations.filter(|equation| match call.role {
            Role::Constructor => !equation.value.names("result"),
            Role::Extractor => {
                is_unlisted
                    && call.is_about_outputs(equation.of)
                    && !call.is_about_outputs(equation.value)
            }
        }) {
            let size = self.evaluator(path, scope).size(equation.value)?;
            let size = size.clamp(1, MAX_WIDTH.into()) as u32;
            match equation.size {
                Size::Width => widths.push(size),
                Size::Lanes => lanes.push(size),
            }
        }
        let lanes = lanes.into_iter().chain(std::iter::repeat(1));
        Ok(widths
            .into_iter()
            .zip(lanes)
            .map(|(width, lanes)| Shape { width, lanes })
            .collect())
    }

    fn attempts(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        scope: &Scope<'s>,
        sizes: &[Shape],
        freedom: Freedom,
    ) -> Outcome<Vec<Attempt<'s>>> {
        if let Some(outputs) = &call.given {
            return Ok(vec![self.attempt(
                call,
                path,
                scope,
                outputs.clone(),
                freedom,
            )?]);
        }
        let mut more = self.widths_from_inputs(call, path, scope)?;
        more.extend(self.input_shapes(call));
        // A term's rules are not proved for a result of just any width.
        more.extend(
            sizes
                .iter()
                .filter(|shape| shape.width % shape.lanes == 0 && self.is_extern(call)),
        );
        if call.role == Role::Constructor {
            more.extend(Value::UNUSUAL_SHAPES);
        }
        let (mut attempts, mut seen) = (Vec::new(), FxHashSet::default());
        for signature in &call.signatures {
            if let Some(gap) = &signature.ill_typed {
                return Err(Gap {
                    kind: GapKind::Faulty,
                    ..gap.clone()
                });
            }
            let models = call.divide(&signature.models).1;
            let too_many = || {
                let message = "too many widths are open; list them with `instantiate`";
                Gap::new(GapKind::Unsupported, call.spec.span, message)
            };
            for shapes in Model::instances(models, &more).ok_or_else(too_many)? {
                let outputs = Value::instance(models, &shapes, &mut self.terms);
                if !self.proceed() || !seen.insert(self.output_shapes(call, &outputs)) {
                    continue;
                }
                attempts.push(self.attempt(call, path, scope, outputs, freedom)?);
            }
        }
        if call.role == Role::Constructor && attempts.iter().all(|attempt| attempt.misfit.is_some())
        {
            for signature in &call.signatures {
                let models = call.divide(&signature.models).1;
                self.refuse_untried_results(call.id, models, call.spec.span, |this, outputs| {
                    let attempt = this.attempt(call, path, scope, outputs, freedom);
                    !attempt.is_ok_and(|attempt| attempt.misfit.is_some())
                })?;
            }
        }
        Ok(attempts)
    }

    fn attempt(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        scope: &Scope<'s>,
        outputs: Vec<Value<'s>>,
        freedom: Freedom,
    ) -> Outcome<Attempt<'s>> {
        let (spec, mut scope, mut path) = (call.spec, scope.clone(), path.clone());
        let names: Vec<&str> = spec.names().collect();
        scope.locals.extend(
            call.divide(&names)
                .1
                .iter()
                .copied()
                .zip(outputs.iter().cloned()),
        );
        self.change_states(call, &mut path, &mut scope);
        let is_open = self.has_open_widths(call.id);
        let mut attempt = Attempt {
            outputs,
            scope,
            paths: vec![path],
            gaps: Vec::new(),
            misfit: None,
        };
        // What a pattern finds was once built, so it met the constructor's requirements.
        let (inherited, _) = call.requires();
        let sized = spec
            .provides
            .iter()
            .take_while(|clause| clause.size_equation().is_some())
            .count();
        let clauses = spec.provides[..sized]
            .iter()
            .chain(inherited)
            .chain(&spec.provides[sized..]);
        for (position, clause) in clauses.enumerate() {
            let mut pending = std::mem::take(&mut attempt.paths);
            while let Some(mut path) = pending.pop().filter(|_| self.proceed()) {
                let gap = match self.evaluate_here(&mut path, clause, &attempt.scope) {
                    Ok(Condition { holds: FALSE, .. }) if position < sized => {
                        let name = &self.program.terms[call.id].name;
                        let message =
                            format!("the widths of this `{name}` do not agree with its type");
                        Gap::new(GapKind::Mismatch, call.site.span, message)
                    }
                    Ok(condition) => {
                        let fact = Fact::new(condition.holds, self.place_of(call, clause));
                        attempt.paths.extend(self.assume_fact(path, fact, freedom));
                        continue;
                    }
                    Err(gap) => gap,
                };
                match (gap.kind, self.way_to_split(&path, &gap)) {
                    (_, Some(Split { on, .. }))
                        if !self
                            .terms
                            .variables_of(on)
                            .iter()
                            .any(|&variable| freedom.covers(variable, &[])) =>
                    {
                        return Err(Gap {
                            kind: GapKind::NeedsConstant(on),
                            ..gap
                        });
                    }
                    (_, Some(split)) => {
                        let (cases, rest) = self.cases(path, &split, gap.span, freedom);
                        pending.extend(cases);
                        attempt.gaps.extend(rest.map(|rest| (rest, gap)));
                    }
                    // Widths that are well typed for some variants are not ruled out by one branch.
                    (GapKind::Mismatch, _)
                        if gap.is_guarded
                            && is_open
                            && self.is_admitted(call, &attempt.outputs) =>
                    {
                        attempt.gaps.push((
                            path,
                            Gap {
                                kind: GapKind::Unsupported,
                                ..gap
                            },
                        ))
                    }
                    (GapKind::Mismatch, _) if is_open => attempt.misfit = Some(gap),
                    _ => attempt.gaps.push((path, gap)),
                }
            }
        }
        let fits_in_part = !attempt.paths.is_empty() || !attempt.gaps.is_empty();
        if let Some(gap) = attempt.misfit.take_if(|_| fits_in_part)
            && self.has_unlisted_outputs(call)
        {
            // The values that do not fit this width may fit only one that is not tried.
            return Err(self.unlisted_widths(call.id, gap.span));
        }
        Ok(attempt)
    }

    /// Whether the spec is well typed for outputs of these widths, with nothing known of the inputs' values.
    fn is_admitted(&mut self, call: &Call<'_, 's>, outputs: &[Value<'s>]) -> bool {
        let (types, mut inputs) = (self.types_of(call).0, Vec::new());
        for (input, ty) in call.inputs.iter().zip(types) {
            let model = &self.specs.models[ty];
            let shapes = input.open_shapes(model, &self.terms);
            // A value of one variant does not show the widths of the others.
            if shapes.len() != model.open_widths() {
                return true;
            }
            inputs.extend(Value::instance(
                std::slice::from_ref(model),
                &shapes,
                &mut self.terms,
            ));
        }
        let values = match call.role {
            Role::Constructor => [&inputs, outputs].concat(),
            Role::Extractor => [outputs, &inputs].concat(),
        };
        let typing = self
            .specs
            .typing(self.program, call.spec, &values, &mut self.terms);
        typing.is_ok()
    }

    fn conclude(
        &mut self,
        call: &Call<'_, 's>,
        before: &Path<'s>,
        mut attempts: Vec<Attempt<'s>>,
        sizes: &[Shape],
        freedom: Freedom,
    ) -> Outcomes<'s> {
        if call.role == Role::Constructor && !self.is_extern(call) {
            // Only a size equation can rule out a width that the term's rules may give.
            let proved = self.proved_results(call);
            let is_lost = |attempt: &Attempt<'s>| {
                attempt
                    .misfit
                    .as_ref()
                    .is_some_and(|gap| gap.span != call.site.span)
                    && proved.contains(&self.output_shapes(call, &attempt.outputs))
            };
            if attempts.iter().any(|attempt| attempt.misfit.is_none())
                && attempts.iter().any(is_lost)
            {
                return self.expand(call.id, call.inputs, call.site.span, before.clone());
            }
        }
        let misfits: Vec<Gap> = attempts
            .extract_if(.., |attempt| attempt.misfit.is_some())
            .filter_map(|attempt| attempt.misfit)
            .collect();
        let is_constructor = call.role == Role::Constructor;
        if attempts.is_empty() {
            // A pattern's size equation is one of its tests, so a width that passes it comes first.
            let is_equation = |gap: &Gap| gap.span == call.site.span;
            let is_test = |gap: &Gap| !is_constructor && is_equation(gap);
            match misfits
                .iter()
                .find(|gap| is_equation(gap) == is_constructor)
                .or(misfits.first())
            {
                Some(gap)
                    if is_test(gap) && self.is_fallible(call) && call.spec.matches.is_none() => {}
                Some(gap) => self.misfit(call, before, gap.clone(), sizes),
                None => {}
            }
            return Vec::new();
        }
        let (input_types, output_types) = self.types_of(call);
        let is_extern = is_constructor && self.is_extern(call);
        // A call may fail where no result meets its spec. But it does not fail because its width
        // was not tried, or because another call has said something else of a state.
        let is_contested =
            |&(state, _): &(usize, _)| before.modified.iter().any(|&(other, _)| other == state);
        let may_fail_instead = self.is_fallible(call)
            && call.spec.matches.is_none()
            && !(is_extern && (attempts.len() > 1 || self.has_unlisted_outputs(call)))
            && !(is_constructor && call.spec.modifies.iter().any(is_contested));
        // An extractor on a modelled type may describe its input, since not every model is a value.
        let must_be_met = !matches!(self.program.terms[call.id].origin, Origin::Std)
            && !may_fail_instead
            && (is_constructor
                || call.given.is_some()
                || self.subject.is_transparent(input_types[0]));
        let has_open_outputs = output_types
            .iter()
            .any(|&ty| self.specs.models[ty].is_open());
        if has_open_outputs && !is_constructor || !call.spec.modifies.is_empty() {
            // The real outputs may have widths that were not tried.
            self.may_fail(before, TRUE);
        }
        if attempts
            .iter()
            .any(|attempt| !attempt.paths.is_empty() || !attempt.gaps.is_empty())
        {
            attempts.retain(|attempt| !attempt.paths.is_empty() || !attempt.gaps.is_empty());
        }
        let has_several_widths = is_constructor && attempts.len() > 1;
        if is_constructor && !is_extern {
            let shapes = self.output_shapes(call, &attempts[0].outputs);
            // The term's rules decide the width, and its spec holds only at those that are proved.
            if has_several_widths || !self.proved_results(call).contains(&shapes) {
                return self.expand(call.id, call.inputs, call.site.span, before.clone());
            }
        }
        let choice = has_several_widths.then(|| {
            self.choices.push(attempts.len());
            self.choices.len() as u32 - 1
        });
        if must_be_met && choice.is_none() {
            self.claim_can_be_met(call, before, &attempts, freedom);
        }
        let leaves_blanks = freedom.blanks
            && call.given.is_none()
            && is_extern
            && self.subject.is_hosts_own(output_types[0]);
        let mut outcomes = Vec::new();
        for (index, attempt) in attempts.into_iter().enumerate() {
            let choice = choice.map(|choice| (choice, index));
            if must_be_met && choice.is_some() {
                let mut before = before.clone();
                before.choices.extend(choice);
                self.claim_can_be_met(call, &before, std::slice::from_ref(&attempt), freedom);
            }
            for (mut path, gap) in attempt.gaps {
                path.choices.extend(choice);
                self.stop(&path, gap);
            }
            let unsaid = self.note_origins(call, &attempt.outputs);
            for mut path in attempt.paths {
                path.choices.extend(choice);
                path.unsaid.extend(&unsaid);
                if leaves_blanks {
                    let is_blank = |leaf: &Term| {
                        self.terms.is_variable(*leaf) && !path.known.bindings.contains_key(leaf)
                    };
                    let blanks: Vec<Term> = attempt.outputs[0]
                        .leaves()
                        .into_iter()
                        .filter(is_blank)
                        .collect();
                    path.blanks.extend(blanks);
                }
                if freedom.blanks {
                    let facts: Vec<Term> = path.facts.iter().map(|fact| fact.term).collect();
                    let is_new =
                        |&part: &Term| self.terms.is_variable(part) && freedom.covers(part, &[]);
                    path.dependants
                        .extend(self.terms.parts(&facts).into_iter().filter(is_new));
                }
                self.freeze_what_is_read(call, &attempt.outputs, &mut path);
                if has_open_outputs && call.inputs.is_empty() && choice.is_none() {
                    path.dictated
                        .extend(attempt.outputs[0].term().zip(Some(call.id)));
                }
                outcomes.push((path, attempt.outputs.clone()));
            }
        }
        outcomes
    }

    /// A register can be passed on before it is written. Once a call has computed something from it,
    /// it is too late to say what it holds.
    fn freeze_what_is_read(
        &mut self,
        call: &Call<'_, 's>,
        outputs: &[Value<'s>],
        path: &mut Path<'s>,
    ) {
        if path.blanks.is_empty() && path.dependants.is_empty() {
            return;
        }
        // A variant only describes an instruction, which runs later.
        let is_built =
            call.role == Role::Constructor && self.program.terms[call.id].variant().is_some();
        let outputs = outputs
            .iter()
            .zip(self.types_of(call).1)
            .filter(|_| !is_built);
        let outputs = outputs.map(|(output, ty)| (output.leaves(), self.subject.is_hosts_own(ty)));
        let states = call
            .spec
            .updates
            .iter()
            .map(|&state| (path.states[state].leaves(), false));
        let made = Vec::from_iter(outputs.chain(states));
        let given = call.inputs.iter().flat_map(Value::leaves);
        let given = Vec::from_iter(given.map(|leaf| path.resolve(leaf, &mut self.terms)));
        for (leaves, may_pass_on) in made {
            for leaf in leaves {
                let value = path.resolve(leaf, &mut self.terms);
                let is_computed = !self.terms.is_variable(value) && !given.contains(&value);
                if is_computed || !may_pass_on {
                    path.freeze(value, &self.terms);
                }
            }
        }
    }

    /// Notes where the sizes in the outputs came from. Gives those that a pattern's spec never names.
    fn note_origins(&mut self, call: &Call<'_, 's>, outputs: &[Value<'s>]) -> Vec<Term> {
        let (names, mut unsaid): (Vec<&str>, _) = (call.spec.names().collect(), Vec::new());
        for (&name, output) in call.divide(&names).1.iter().zip(outputs) {
            for variable in output
                .leaves()
                .into_iter()
                .filter_map(|leaf| self.terms.bits_of_integer(leaf))
            {
                self.origins.entry(variable).or_insert((call.id, name));
                if call.role == Role::Extractor
                    && !call.spec.clauses().any(|clause| clause.names(name))
                {
                    unsaid.push(variable);
                }
            }
        }
        unsaid
    }

    fn claim_can_be_met(
        &mut self,
        call: &Call<'_, 's>,
        before: &Path<'s>,
        attempts: &[Attempt<'s>],
        freedom: Freedom,
    ) {
        let ways = attempts.iter().flat_map(|attempt| {
            attempt
                .paths
                .iter()
                .chain(attempt.gaps.iter().map(|(path, _)| path))
        });
        let ways: Vec<&[Term]> = ways
            .map(|path| &path.history[before.history.len()..])
            .collect();
        // An earlier rule's call may never be made. If no rule of the callee would match, then what
        // its spec says of an unknown function need not be so.
        let is_trusted = self.is_extern(call) && call.given.is_none();
        if self.negation.is_some() && !is_trusted {
            let parts = self.terms.parts(&ways.concat());
            let is_apply = |&part: &Term| matches!(self.terms.node(part).op, Op::Apply(_));
            if parts.iter().any(is_apply) {
                self.may_fail(before, TRUE);
            }
        }
        let blanks = self.blanks_for(call, before);
        let condition = self.can_be_met(before, &ways, freedom, &blanks, call.given.is_none());
        // The proof of an earlier rule makes this claim too, with a solver to search for the unknowns.
        let is_deferred = self.negation.is_some() && !condition.unknowns.is_empty() && is_trusted;
        if condition.holds != TRUE && !is_deferred {
            let name = &self.program.terms[call.id].name;
            let message = format!(
                "the spec of `{name}` contradicts what this call may be given: no result meets it"
            );
            let names: Vec<&str> = call.spec.names().collect();
            let locals: Vec<_> = call
                .divide(&names)
                .0
                .iter()
                .copied()
                .zip(call.inputs.iter().cloned())
                .collect();
            let gap = Gap::new(GapKind::Unsupported, call.site.span, message);
            self.claim(Duty::Avoid(gap), before, condition, &locals);
        }
    }

    /// When some choice of the free variables meets all the formulas of one of the ways. What earlier
    /// calls have said of a blank must still hold once it is chosen.
    pub(super) fn can_be_met(
        &mut self,
        path: &Path<'s>,
        ways: &[&[Term]],
        freedom: Freedom,
        blanks: &[Term],
        may_describe_functions: bool,
    ) -> Condition<'s> {
        let is_output = |variable| freedom.covers(variable, &[]);
        let ways: Vec<Vec<Term>> = ways
            .iter()
            .map(|way| self.terms.eliminate(way, &is_output))
            .collect();
        let named = FxHashSet::from_iter(self.terms.parts(&ways.concat()));
        let dependants = path
            .dependants
            .iter()
            .filter(|variable| !named.contains(variable));
        let blanks: Vec<Term> = blanks.iter().chain(dependants).copied().collect();
        let is_free = |variable| freedom.covers(variable, &blanks);
        let is_touched = freedom.blanks && blanks.iter().any(|blank| named.contains(blank));
        let pending = if is_touched {
            self.facts_linked_by(path, &blanks, named)
        } else {
            Vec::new()
        };
        let mut holds = FALSE;
        for way in ways {
            let formulas = [way, pending.clone()].concat();
            let rest = self.terms.eliminate(&formulas, &is_free);
            let rest = self.terms.all(&rest);
            // A spec may say what an unknown function gives on its result, as memory does at a constant's address.
            let rest = match may_describe_functions {
                true => self.terms.without_calls_on(rest, &is_free),
                false => rest,
            };
            holds = self.terms.or(holds, rest);
        }
        // The path's facts speak of the blanks too, so the unknowns must be other variables.
        let mut renamed = Bindings::default();
        for variable in self
            .terms
            .variables_of(holds)
            .into_iter()
            .filter(|&variable| is_free(variable))
        {
            renamed.insert(variable, self.terms.fresh(self.terms.sort(variable)));
        }
        let holds = self
            .terms
            .substitute(holds, &renamed, &mut Bindings::default());
        let mut unknowns: Vec<Term> = renamed.into_values().collect();
        unknowns.sort_unstable();
        Condition {
            unknowns,
            ..Condition::plain(holds)
        }
    }

    /// The facts that share one of these variables with the terms `reached`, or with another such fact.
    fn facts_linked_by(
        &self,
        path: &Path<'s>,
        variables: &[Term],
        mut reached: FxHashSet<Term>,
    ) -> Vec<Term> {
        let links = |fact: &Fact| {
            let mut own = self.terms.variables_of(fact.term);
            own.retain(|variable| variables.contains(variable));
            (fact.term, own)
        };
        let (mut others, mut linked): (Vec<_>, Vec<_>) =
            (path.facts.iter().map(links).collect(), Vec::new());
        while let Some(position) = others
            .iter()
            .position(|(_, own)| own.iter().any(|variable| reached.contains(variable)))
        {
            let (fact, own) = others.remove(position);
            linked.push(fact);
            reached.extend(own);
        }
        linked
    }
}
