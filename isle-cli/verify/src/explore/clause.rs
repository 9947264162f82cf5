//! Runs clauses: the steps of a left side, and the scheduled calls of a right side.

use std::collections::BTreeSet;
use std::rc::Rc;

use isle_sema::clauses::{Case, Choice, Clause, Clauses, Condition, Place, PlaceId, Step};
use isle_sema::{ExprKind, Flags, Id, Pattern, PatternKind, Program, RuleId, TermId};
use isle_syntax::Span;
use rustc_hash::FxHashMap;

use super::call::{Role, Site};
use super::{Duty, Explorer, Path};
use crate::logic::TRUE;
use crate::macros::marked;
use crate::spec::{Gap, GapKind, Value};

/// How often a helper may be inside itself, where more than one of its rules can fire.
const MAX_RECURSION: usize = 3;
const MAX_HELPER_DEPTH: usize = 500;
const MAX_CALLS_ON_A_PATH: u32 = 5000;

/// A clause, among those of its term.
#[derive(Clone, Copy)]
pub struct Frame<'s> {
    pub clauses: &'s Clauses,
    pub clause: &'s Clause,
}

/// A path that is part way through a clause.
#[derive(Clone)]
pub struct Run<'s> {
    pub path: Path<'s>,
    /// The value or outputs of each place that has been computed. With a variant: the fields of a
    /// place that is known to be that variant.
    pub places: FxHashMap<(PlaceId, Option<TermId>), Rc<[Value<'s>]>>,
}

impl<'s> Run<'s> {
    pub fn new(path: Path<'s>, args: &[Value<'s>]) -> Run<'s> {
        let place = |(position, arg): (usize, &Value<'s>)| {
            (
                (PlaceId::from_index(position), None),
                Rc::from([arg.clone()]),
            )
        };
        Run {
            path,
            places: args.iter().enumerate().map(place).collect(),
        }
    }

    pub fn value(&self, place: PlaceId) -> &Value<'s> {
        &self.places[&(place, None)][0]
    }

    /// A run for each outcome, in which `key` has that outcome's values.
    fn fork(
        places: FxHashMap<(PlaceId, Option<TermId>), Rc<[Value<'s>]>>,
        key: (PlaceId, Option<TermId>),
        outcomes: Vec<(Path<'s>, Vec<Value<'s>>)>,
    ) -> Vec<Run<'s>> {
        let copies = std::iter::repeat_n(places, outcomes.len());
        let run = |((path, values), mut places): ((Path<'s>, Vec<Value<'s>>), FxHashMap<_, _>)| {
            places.insert(key, values.into());
            Run { path, places }
        };
        outcomes.into_iter().zip(copies).map(run).collect()
    }

    /// The calls that have yet to be made for these places to have values.
    fn missing_calls(
        &self,
        frame: Frame<'s>,
        places: impl Iterator<Item = PlaceId>,
    ) -> BTreeSet<PlaceId> {
        let (mut pending, mut missing) = (Vec::from_iter(places), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if !self.places.contains_key(&(id, None)) && missing.insert(id) {
                pending.extend(frame.clauses.places[id].place.inputs());
            }
        }
        missing.retain(|&id| {
            matches!(
                frame.clauses.places[id].place,
                Place::Call { .. } | Place::Extract { .. }
            )
        });
        missing
    }

    pub fn with(mut self, place: PlaceId, values: Vec<Value<'s>>) -> Run<'s> {
        self.places.insert((place, None), values.into());
        self
    }
}

impl<'s> Explorer<'s> {
    fn each(
        &mut self,
        runs: Vec<Run<'s>>,
        mut next: impl FnMut(&mut Self, Run<'s>) -> Vec<Run<'s>>,
    ) -> Vec<Run<'s>> {
        runs.into_iter().flat_map(|run| next(self, run)).collect()
    }

    fn compute_all(
        &mut self,
        frame: Frame<'s>,
        run: Run<'s>,
        places: impl IntoIterator<Item = PlaceId>,
    ) -> Vec<Run<'s>> {
        places.into_iter().fold(vec![run], |runs, place| {
            self.each(runs, |this, run| this.compute(frame, run, place))
        })
    }

    /// The runs in which the place has a value, so that any call in it has succeeded.
    pub(super) fn compute(&mut self, frame: Frame<'s>, run: Run<'s>, id: PlaceId) -> Vec<Run<'s>> {
        if run.places.contains_key(&(id, None)) {
            return vec![run];
        }
        let runs = self.compute_all(frame, run, frame.clauses.places[id].place.inputs());
        self.each(runs, |this, run| this.operation(frame, run, id))
    }

    /// Computes a place whose inputs have been computed.
    fn operation(&mut self, frame: Frame<'s>, mut run: Run<'s>, id: PlaceId) -> Vec<Run<'s>> {
        let (rule, info) = (frame.clause.rule, &frame.clauses.places[id]);
        let span = self.program.rules[rule].span;
        let value = match &info.place {
            Place::Cuts { .. } => Err(super::lists::unsupported(span)),
            Place::Arg(_) => unreachable!("a run starts with its arguments"),
            &Place::Literal(ty, literal) => self.literal(literal, ty, None, span),
            &Place::Const(constant) => self.constant(constant, span),
            &Place::Output { of, index } => Ok(run.places[&(of, None)][index as usize].clone()),
            &Place::Field { of, variant, index } => {
                let with_field = |run: Run<'s>| {
                    let field = run.places[&(of, Some(variant))][index as usize].clone();
                    run.with(id, vec![field])
                };
                return self
                    .as_variant(frame, run, of, variant)
                    .into_iter()
                    .map(with_field)
                    .collect();
            }
            &Place::Extract { term, input, .. } => {
                let inputs = [run.value(input).clone()];
                let site = self.site(rule, term, Role::Extractor);
                let outcomes = self.call(term, Role::Extractor, site, &inputs, run.path);
                return Run::fork(run.places, (id, None), outcomes);
            }
            Place::Call { term, args, .. } => {
                run.path.calls += 1;
                if run.path.calls > MAX_CALLS_ON_A_PATH {
                    let message =
                        "the rule makes too many calls; give specs to the helpers that it calls";
                    self.stop(&run.path, Gap::new(GapKind::Unsupported, span, message));
                    return Vec::new();
                }
                let args: Vec<_> = args.iter().map(|&arg| run.value(arg).clone()).collect();
                let site = self.site(rule, *term, Role::Constructor);
                let is_timeless = self.is_timeless || !self.program.runs_in_order(*term);
                let outer = std::mem::replace(&mut self.is_timeless, is_timeless);
                let outcomes = self.call(*term, Role::Constructor, site, &args, run.path);
                self.is_timeless = outer;
                return Run::fork(run.places, (id, None), outcomes);
            }
            &Place::Orders { a, b, .. } => {
                let (a, b) = (run.value(a).clone(), run.value(b).clone());
                return vec![
                    run.clone().with(id, vec![a.clone(), b.clone()]),
                    run.with(id, vec![b, a]),
                ];
            }
            Place::Choice { .. } => return self.choice(frame, &run, id),
        };
        match value {
            Ok(value) => vec![run.with(id, vec![value])],
            Err(gap) => {
                self.stop(&run.path, gap);
                Vec::new()
            }
        }
    }

    /// What an alternative has computed is gone once the choice is made, as in the generated code.
    fn choice(&mut self, frame: Frame<'s>, run: &Run<'s>, id: PlaceId) -> Vec<Run<'s>> {
        let mut outcomes = Vec::new();
        let Choice {
            alternatives,
            negated,
        } = &frame.clauses.choices[&id];
        if *negated {
            let passed = self.none_matches(frame, run.clone(), alternatives);
            return Vec::from_iter(passed.map(|run| run.with(id, Vec::new())));
        }
        for alternative in alternatives {
            for matched in self.steps(frame, run.clone(), &alternative.steps) {
                for done in self.compute_all(frame, matched, alternative.outputs.iter().copied()) {
                    let outputs = alternative
                        .outputs
                        .iter()
                        .map(|&output| done.value(output).clone());
                    let outputs = outputs.collect();
                    outcomes.push((done.path, outputs));
                }
            }
        }
        Run::fork(run.places.clone(), (id, None), outcomes)
    }

    fn as_variant(
        &mut self,
        frame: Frame<'s>,
        run: Run<'s>,
        place: PlaceId,
        variant: TermId,
    ) -> Vec<Run<'s>> {
        let key = (place, Some(variant));
        if run.places.contains_key(&key) {
            return vec![run];
        }
        let inputs = [run.value(place).clone()];
        let site = self.site(frame.clause.rule, variant, Role::Extractor);
        let outcomes = self.call(variant, Role::Extractor, site, &inputs, run.path);
        Run::fork(run.places, key, outcomes)
    }

    pub(super) fn steps(&mut self, frame: Frame<'s>, run: Run<'s>, steps: &[Step]) -> Vec<Run<'s>> {
        steps.iter().fold(vec![run], |runs, &step| {
            self.each(runs, |this, run| this.step(frame, run, step))
        })
    }

    /// A call of a term with rules goes on only where one of them matches. But the matcher may make
    /// the calls of one step in any order, so no `require` may rest on that unless it uses the result.
    fn claim_in_any_order(
        &mut self,
        frame: Frame<'s>,
        run: &Run<'s>,
        places: impl Iterator<Item = PlaceId>,
    ) {
        let has_rules = |id: &PlaceId| matches!(frame.clauses.places[*id].place, Place::Call { term, .. } if !self.program.terms[term].rules.is_empty());
        let calls = run.missing_calls(frame, places);
        let helpers: Vec<PlaceId> = calls.iter().copied().filter(has_rules).collect();
        if helpers.is_empty() || self.negation.is_some() {
            return;
        }
        for &call in &calls {
            let needed = run.missing_calls(frame, [call].into_iter());
            if helpers.iter().any(|helper| !needed.contains(helper)) {
                self.compute(frame, run.clone(), call);
            }
        }
    }

    /// The runs that pass the step.
    pub(super) fn step(&mut self, frame: Frame<'s>, run: Run<'s>, step: Step) -> Vec<Run<'s>> {
        if !self.proceed() {
            return Vec::new();
        }
        let other = match step.condition {
            Condition::Equals(other) => Some(other),
            Condition::Is(_) | Condition::Yields => None,
        };
        let places = [step.place].into_iter().chain(other);
        self.claim_in_any_order(frame, &run, places.clone());
        let runs = self.compute_all(frame, run, places);
        let (subject, ty) = (self.subject, frame.clauses.places[step.place].ty);
        let span = self.program.rules[frame.clause.rule].pattern_span;
        self.each(runs, |this, run| {
            let (expected, is_exact) = match step.condition {
                Condition::Yields => return vec![run],
                Condition::Is(Case::Variant(variant)) => {
                    return this.as_variant(frame, run, step.place, variant);
                }
                Condition::Is(Case::Literal(literal)) => (
                    this.literal(literal, ty, Some(run.value(step.place)), span),
                    subject.is_identified(ty),
                ),
                Condition::Is(Case::Const(constant)) => {
                    (this.constant(constant, span), subject.is_identified(ty))
                }
                Condition::Equals(other) => {
                    (Ok(run.value(other).clone()), subject.is_identified(ty))
                }
            };
            let value = run.value(step.place).clone();
            let passed = match expected {
                Ok(expected) => this.test_equal(run.path, [&value, &expected], ty, is_exact, span),
                Err(gap) => {
                    this.stop(&run.path, gap);
                    None
                }
            };
            Vec::from_iter(passed.map(|path| Run {
                path,
                places: run.places,
            }))
        })
    }

    /// The runs on which the clause matches and no rule before it does.
    pub(super) fn fires(&mut self, frame: Frame<'s>, run: Run<'s>) -> Vec<Run<'s>> {
        let outer = self.set_counting_failures(false);
        let runs = self.steps(frame, run, &frame.clause.steps);
        // The matcher may make these calls before it has ruled out the earlier rules.
        let inputs = frame.clause.needed_to_fire(self.program);
        let runs = self.each(runs, |this, run| {
            this.compute_all(frame, run, inputs.iter().copied())
        });
        self.set_counting_failures(outer);
        runs.into_iter()
            .filter_map(|run| self.after_earlier_rules(frame, run))
            .collect()
    }

    /// The result of the right side, on each path where it gives one.
    pub(super) fn right_side(
        &mut self,
        frame: Frame<'s>,
        run: Run<'s>,
    ) -> Vec<(Path<'s>, Value<'s>)> {
        let action = &frame.clause.action;
        let calls = frame.clauses.schedule(action);
        let runs = self.compute_all(frame, run, calls.into_iter().chain([action.result]));
        let with_result = |run: Run<'s>| {
            let result = run.value(action.result).clone();
            (run.path, result)
        };
        runs.into_iter().map(with_result).collect()
    }

    /// Makes the claims of the calls by which a rule of a `cheapest` term is costed.
    pub(super) fn cost(&mut self, rule: RuleId, start: &Run<'s>) {
        let subject = self.subject;
        let Some(clauses) = subject.costings.get(&self.program.rules[rule].term) else {
            return;
        };
        for clause in clauses.clauses.iter().filter(|clause| clause.rule == rule) {
            let frame = Frame { clauses, clause };
            // A cost is computed like a guard, and not in the order of a right side.
            for run in self.steps(frame, start.clone(), &clause.steps) {
                let inputs = clause.action.inputs.iter().copied();
                self.claim_in_any_order(frame, &run, inputs.chain([clause.action.result]));
            }
            for run in self.fires(frame, start.clone()) {
                self.right_side(frame, run);
            }
        }
    }

    /// The clauses of a term, if the verifier knows how it chooses among them.
    pub(super) fn frames(
        &mut self,
        id: TermId,
        is_expanded: bool,
        path: &Path<'s>,
        span: Span,
    ) -> Option<Vec<Frame<'s>>> {
        let term = &self.program.terms[id];
        // A flag that changes which rule fires must be modelled, or else refused here.
        let Flags {
            pure: _,
            partial: _,
            multi: _,
            rec: _,
            cheapest,
        } = term.flags;
        if cheapest && self.subject.may_reuse_stale_result(id, is_expanded) {
            let message = format!(
                "`{}` is `cheapest`, so it reuses results, which a state that is updated may have made stale; it needs a spec that names no such state",
                term.name
            );
            self.stop(path, Gap::new(GapKind::Unsupported, span, message));
            return None;
        }
        if self.subject.has_changing_guard(id) {
            let message = format!(
                "a guard or a cost of `{}` may change a state, even if its rule does not fire",
                term.name
            );
            self.stop(path, Gap::new(GapKind::Unsupported, span, message));
            return None;
        }
        let Some(clauses) = self.subject.clauses(id) else {
            let message = format!("the rules of `{}` have too many alternatives", term.name);
            self.stop(path, Gap::new(GapKind::Unsupported, span, message));
            return None;
        };
        Some(
            clauses
                .clauses
                .iter()
                .map(|clause| Frame { clauses, clause })
                .collect(),
        )
    }

    /// Follows each rule of a helper.
    pub(super) fn expand(
        &mut self,
        id: TermId,
        args: &[Value<'s>],
        span: Span,
        path: Path<'s>,
    ) -> Vec<(Path<'s>, Vec<Value<'s>>)> {
        let term = &self.program.terms[id];
        if self.undecided.iter().filter(|&&outer| outer == id).count() == MAX_RECURSION
            || self.stack.len() + self.undecided.len() >= MAX_HELPER_DEPTH
        {
            let message = format!(
                "`{}` is recursive or nested too deeply to be expanded, so it needs a spec",
                term.name
            );
            self.stop(&path, Gap::new(GapKind::Unsupported, span, message));
            return Vec::new();
        }
        let Some(mut frames) = self.frames(id, true, &path, span) else {
            return Vec::new();
        };
        let (outer, start) = (self.undecided.len(), Run::new(path, args));
        self.undecided.push(id);
        frames.retain(|&frame| !self.plainly_fails(frame, args));
        // The matcher may rule an earlier clause out by a later test, and never call this total term.
        if self.counts_failures() || self.negation.is_some() && !term.flags.partial {
            let failures: Vec<_> = frames
                .iter()
                .map(|&frame| self.failure(frame, &start, &frame.clause.steps))
                .collect();
            let unmatched = failures
                .into_iter()
                .fold(TRUE, |all, failure| self.terms.and(all, failure));
            self.may_fail(&start.path, unmatched);
        }
        if term.flags.cheapest {
            for &rule in &term.rules {
                let earlier = self.found.claims.len();
                self.cost(rule, &start);
                self.attribute_requires(earlier, rule);
            }
        }
        let mut firings = Vec::new();
        for (run, frame) in std::iter::repeat_n(start, frames.len()).zip(frames) {
            let earlier = self.found.claims.len();
            firings.extend(self.fires(frame, run).into_iter().map(|run| (frame, run)));
            self.attribute_requires(earlier, frame.clause.rule);
        }
        if firings.len() == 1 {
            self.undecided.pop();
        }
        let mut results = Vec::new();
        for (frame, mut run) in firings {
            let rule = frame.clause.rule;
            if self.negation.is_none() && !run.path.helpers.contains(&rule) {
                run.path.helpers.push(rule);
                self.found.helpers.insert(rule);
            }
            self.stack.push(rule);
            let outcomes = self.right_side(frame, run);
            results.extend(
                outcomes
                    .into_iter()
                    .map(|(path, value)| (path, vec![value])),
            );
            self.stack.pop();
        }
        self.undecided.truncate(outer);
        results
    }

    /// A helper's rule answers for the `require`s that it comes to before it fires. Those are among
    /// the claims from `first` on.
    fn attribute_requires(&mut self, first: usize, rule: RuleId) {
        for claim in &mut self.found.claims[first..] {
            if matches!(claim.duty, Duty::Precondition { .. }) {
                claim.path.helpers.push(rule);
            }
        }
    }

    /// Whether the clause starts by asking an argument to be a variant that it is known not to be.
    fn plainly_fails(&self, frame: Frame<'s>, args: &[Value<'s>]) -> bool {
        let Some(&Step {
            place,
            condition: Condition::Is(Case::Variant(variant)),
        }) = frame.clause.steps.first()
        else {
            return false;
        };
        let variant = &self.program.terms[variant];
        matches!((args.get(place.index()), variant.variant()), (Some(&Value::Enum(ty, tag, _)), Some(wanted))
            if ty == variant.result && self.terms.value(tag).is_some_and(|tag| tag != wanted.index.into()))
    }

    /// Clauses keep no positions, so this finds the term in the rule.
    fn site(&mut self, id: RuleId, term: TermId, role: Role) -> Site {
        let (program, rule) = (self.program, &self.program.rules[id]);
        let find = || {
            let mut sites = Vec::new();
            if role == Role::Extractor {
                let guards = rule.guards.iter().map(|guard| &guard.pattern);
                for pattern in rule.args.iter().chain(guards) {
                    find_in_pattern(program, pattern, term, None, &mut sites);
                }
            } else {
                rule.walk_exprs(&mut |expr| {
                    if matches!(expr.kind, ExprKind::Call(callee, _) if callee == term) {
                        sites.push(Site {
                            span: expr.span,
                            written: term,
                        });
                    }
                });
            }
            match sites[..] {
                [only] => only,
                [first, ..] if role == Role::Extractor => first,
                _ => Site {
                    span: rule.span,
                    written: term,
                },
            }
        };
        *self
            .sites
            .entry((id, term, role == Role::Extractor))
            .or_insert_with(find)
    }
}

/// `within` is the use of a macro whose own body the pattern is part of.
fn find_in_pattern(
    program: &Program,
    pattern: &Pattern,
    term: TermId,
    mut within: Option<Site>,
    sites: &mut Vec<Site>,
) {
    let site = |written| Site {
        span: pattern.span,
        written,
    };
    match marked(program, pattern) {
        Some((used, None, _)) => within = within.or(Some(site(used))),
        Some((used, Some(_), _)) => within = within.filter(|outer| outer.written != used),
        None => {}
    }
    if matches!(pattern.kind, PatternKind::Extract(own, _) | PatternKind::Variant(own, _) if own == term)
    {
        sites.push(within.unwrap_or(site(term)));
    }
    for child in pattern.children() {
        find_in_pattern(program, child, term, within, sites);
    }
}
