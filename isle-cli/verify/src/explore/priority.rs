//! What follows from the failure of the rules that are tried first.
//!
//! An earlier clause is run like any other, and each way in which it might not match is noted: a test
//! that fails, a call that may fail, and anything that has no meaning or cannot be proved. The later
//! rule assumes only that one of those ways was taken.

use isle_sema::clauses::{Alternative, Place, Step};
use isle_syntax::Span;

use super::clause::{Frame, Run};
use super::path::Freedom;
use super::{Explorer, Fact, Path};
use crate::logic::{FALSE, TRUE, Term};

/// The steps that a first exploration spends on one earlier clause.
const BRIEF_STEPS: usize = 60;

pub struct Negation {
    /// The rule has `(veri priority)`, so its tests are taken to be modelled exactly.
    pub is_trusted: bool,
    /// It holds whenever the clause fails in one of the ways found so far.
    ways: Term,
    /// False in the left sides of a helper, where a failed test only leads to another rule.
    counts_failures: bool,
    last_step: usize,
}

impl Negation {
    /// Once it may fail on any input, there is nothing more to learn.
    pub fn goes_on(&mut self, steps: usize, cut_short: &mut bool) -> bool {
        if self.ways != TRUE && steps > self.last_step {
            (self.ways, *cut_short) = (TRUE, true);
        }
        self.ways != TRUE
    }
}

impl<'s> Explorer<'s> {
    pub(super) fn counts_failures(&self) -> bool {
        self.negation
            .as_ref()
            .is_some_and(|negation| negation.counts_failures)
    }

    /// Gives the setting that it had.
    pub(super) fn set_counting_failures(&mut self, counts: bool) -> bool {
        let negation = self.negation.as_mut();
        negation.is_some_and(|negation| std::mem::replace(&mut negation.counts_failures, counts))
    }

    /// Notes that the earlier clause in hand, if any, may fail on this path where the condition holds.
    pub(super) fn may_fail(&mut self, path: &Path<'s>, condition: Term) {
        if let Some(negation) = &mut self.negation {
            let reached = self.terms.all(&path.history);
            let way = self.terms.and(reached, condition);
            negation.ways = self.terms.or(negation.ways, way);
        }
    }

    /// Goes on if the condition holds. If the test is not exact, it may fail even so.
    pub(super) fn test(
        &mut self,
        path: Path<'s>,
        holds: Term,
        is_exact: bool,
        span: Span,
    ) -> Option<Path<'s>> {
        if self.counts_failures() {
            let is_trusted = self
                .negation
                .as_ref()
                .is_some_and(|negation| negation.is_trusted);
            let holds = path.resolve(holds, &mut self.terms);
            let fails = if is_exact || is_trusted {
                self.terms.not(holds)
            } else {
                TRUE
            };
            self.may_fail(&path, fails);
        }
        self.assume(path, holds, span)
    }

    pub(super) fn after_earlier_rules(
        &mut self,
        frame: Frame<'s>,
        mut run: Run<'s>,
    ) -> Option<Run<'s>> {
        let (ranks, rule) = (&self.subject.ranks, frame.clause.rule);
        // In these terms a rule may fire whatever other rules match.
        let flags = self.program.terms[self.program.rules[rule].term].flags;
        if flags.multi || flags.cheapest {
            return Some(run);
        }
        let is_apart = |&(place, case): &(_, _)| {
            let own = &frame.clause.facts;
            own.binary_search_by_key(&place, |&(place, _)| place)
                .is_ok_and(|at| own[at].1 != case)
        };
        for clause in &frame.clauses.clauses {
            if ranks[clause.rule] < ranks[rule] && !clause.facts.iter().any(is_apart) {
                let horizon = self.terms.horizon();
                let term = self.failure(Frame { clause, ..frame }, &run, &clause.steps);
                let minor = self
                    .terms
                    .variables_of(term)
                    .iter()
                    .any(|&variable| variable >= horizon);
                let span = self.program.rules[clause.rule].pattern_span;
                run.path = self.assume_fact(run.path, Fact { term, span, minor }, Freedom::NONE)?;
            }
        }
        Some(run)
    }

    /// The run, if it passes a `not` with these ways to match.
    pub(super) fn none_matches(
        &mut self,
        frame: Frame<'s>,
        mut run: Run<'s>,
        alternatives: &[Alternative],
    ) -> Option<Run<'s>> {
        let span = self.program.rules[frame.clause.rule].pattern_span;
        for Alternative { steps, .. } in alternatives {
            // Its calls are made, so their `require`s are claimed.
            let counts_failures = self.set_counting_failures(false);
            let matches = self.steps(frame, run.clone(), steps);
            self.set_counting_failures(counts_failures);
            for matched in matches.iter().filter(|_| counts_failures) {
                self.may_fail(&matched.path, TRUE);
            }
            let fails = self.failure(frame, &run, steps);
            run.path = self.assume(run.path, fails, span)?;
        }
        Some(run)
    }

    /// Something that holds whenever the steps do not all pass. It shares the calls that the run has
    /// made, unless the generated code may repeat some. Its new variables are the outputs of other calls.
    pub(super) fn failure(&mut self, frame: Frame<'s>, run: &Run<'s>, steps: &[Step]) -> Term {
        let mut places = run.places.clone();
        let is_repeated = |place| frame.clauses.places[place].gives_once(self.program);
        if places.keys().any(|&(place, _)| is_repeated(place)) {
            places.retain(|&(place, _), _| {
                matches!(frame.clauses.places[place].place, Place::Arg(_))
            });
        }
        let last_step = match &self.negation {
            Some(outer) => outer.last_step,
            None if self.is_thorough => usize::MAX,
            None => self.steps + BRIEF_STEPS,
        };
        let start = Run {
            path: run.path.restarted(),
            places,
        };
        self.failure_of(frame, start, steps, last_step)
    }

    fn failure_of(
        &mut self,
        frame: Frame<'s>,
        start: Run<'s>,
        steps: &[Step],
        last_step: usize,
    ) -> Term {
        let attributes = self.subject.attributes(frame.clause.rule);
        let outer = self.negation.replace(Negation {
            is_trusted: attributes.is_some_and(|attributes| attributes.priority),
            ways: FALSE,
            counts_failures: true,
            last_step,
        });
        let mut runs = vec![start];
        for (position, &step) in steps.iter().enumerate() {
            for run in std::mem::take(&mut runs) {
                match frame.clauses.places[step.place].place {
                    Place::Orders { a, b, .. } => {
                        let inputs = self.compute(frame, run, a).into_iter();
                        for run in inputs
                            .flat_map(|run| self.compute(frame, run, b))
                            .collect::<Vec<_>>()
                        {
                            self.fails_in_both_orders(frame, run, &steps[position..], last_step);
                        }
                    }
                    Place::Cuts { .. } => self.may_fail(&run.path, TRUE),
                    Place::Choice { .. } if !frame.clauses.choices[&step.place].negated => {
                        self.may_fail(&run.path, TRUE)
                    }
                    _ => runs.extend(self.step(frame, run, step)),
                }
            }
        }
        let negation = std::mem::replace(&mut self.negation, outer);
        negation.map_or(TRUE, |negation| negation.ways)
    }

    fn fails_in_both_orders(
        &mut self,
        frame: Frame<'s>,
        run: Run<'s>,
        steps: &[Step],
        last_step: usize,
    ) {
        let start = Run {
            path: run.path.restarted(),
            places: run.places,
        };
        let mut both = TRUE;
        for order in self.compute(frame, start, steps[0].place) {
            if self.proceed() {
                let failure = self.failure_of(frame, order, &steps[1..], last_step);
                both = self.terms.and(both, failure);
            }
        }
        self.may_fail(&run.path, both);
    }
}
