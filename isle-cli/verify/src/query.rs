//! Finds out whether formulas can hold, by the cheapest means that will tell.
//!
//! Formulas that share no variable are asked about apart, since many paths have a group in common.
//! Each group is first tried on edge and random values, then put to the solver in easier forms and in
//! full, and after a time-out tried again with some of its variables fixed.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cache::Cache;
use crate::logic::{Bindings, Example, FALSE, Op, Picker, TRUE, Term, Terms, smt};
use crate::solver::{Answer, Solver};

/// About how many operations to spend on samples before the solver is asked, and after it fails.
const FIRST_SAMPLES: usize = 20_000;
const LATER_SAMPLES: usize = 3_000_000;
/// The most operations to spend on trying every input. A solver takes about as long to start on a query.
const ALL_INPUTS: usize = 400_000;
/// How many choices of variables to fix after a time-out.
const PINNINGS: u32 = 12;
/// The time for a first attempt at a query that could be split into cases.
const BRIEF: Duration = Duration::from_millis(500);
const CASES_AT_ONCE: usize = 64;
const MAX_TERMS_IN_CASES: usize = 400_000;

/// Asks the questions of one rule.
pub struct Oracle<'p, 'a> {
    pub terms: Terms,
    solver: &'p mut Solver<'a>,
    cache: &'p Cache,
    /// The time that queries have taken in vain. Once one has, the rule cannot be proved.
    wasted: Duration,
    /// The time that samples have taken after time-outs.
    sampled: Duration,
    /// The variables and unknown functions of each formula.
    links: FxHashMap<Term, Rc<[Op]>>,
    answers: FxHashMap<Vec<Term>, Answer>,
    examples: FxHashMap<Vec<Term>, Example>,
}

impl<'p, 'a> Oracle<'p, 'a> {
    pub fn new(terms: Terms, solver: &'p mut Solver<'a>, cache: &'p Cache) -> Self {
        Oracle {
            terms,
            solver,
            cache,
            wasted: Duration::ZERO,
            sampled: Duration::ZERO,
            links: FxHashMap::default(),
            answers: FxHashMap::default(),
            examples: FxHashMap::default(),
        }
    }

    /// After a time-out the other queries only look for a fault, so they get a tenth of the time.
    /// After five more they get only samples.
    fn limit(&self) -> Duration {
        let full = self.solver.limit;
        match self.wasted {
            Duration::ZERO => full,
            wasted if wasted < full + full / 2 => full / 10,
            _ => Duration::ZERO,
        }
    }

    fn links(&mut self, formula: Term) -> Rc<[Op]> {
        let terms = &self.terms;
        let find = || {
            let ops = terms
                .parts(&[formula])
                .into_iter()
                .map(|part| terms.node(part).op);
            ops.filter(|op| matches!(op, Op::Var(_) | Op::Apply(_)))
                .collect()
        };
        self.links.entry(formula).or_insert_with(find).clone()
    }

    /// The formulas that are linked to the seed by their variables, taken from `others`; then the seed.
    pub fn connected(&mut self, seed: Term, others: &mut Vec<Term>) -> Vec<Term> {
        let (mut found, mut reached, mut visited) = (vec![seed], FxHashSet::default(), 0);
        while visited < found.len() {
            reached.extend(self.links(found[visited]).iter().copied());
            found.extend(others.extract_if(.., |&mut other| {
                self.links(other).iter().any(|link| reached.contains(link))
            }));
            visited += 1;
        }
        found.rotate_left(1);
        found
    }

    /// The cheapest first.
    fn groups(&mut self, mut formulas: Vec<Term>) -> Vec<Vec<Term>> {
        let mut groups = Vec::new();
        while let Some(seed) = formulas.pop() {
            groups.push(self.connected(seed, &mut formulas));
        }
        groups.sort_by_cached_key(|group| self.terms.cost(group));
        groups
    }

    pub fn can_hold(&mut self, formulas: Vec<Term>) -> Answer {
        let mut overall = Answer::Possible;
        for group in self.groups(formulas) {
            match self.ask(&group) {
                Answer::Possible => {}
                Answer::Impossible => return Answer::Impossible,
                trouble => overall = trouble,
            }
        }
        overall
    }

    /// Asks about one group.
    pub fn ask(&mut self, formulas: &[Term]) -> Answer {
        if let Some(known) = self.answers.get(formulas) {
            return known.clone();
        }
        let (script, limit, cache) = (smt::script(&self.terms, formulas), self.limit(), self.cache);
        let answer = match formulas {
            [TRUE] => Answer::Possible,
            [FALSE] => Answer::Impossible,
            _ => cache.answer(&script.text, limit, || self.search(formulas, limit)),
        };
        self.note_time(&answer, limit);
        self.answers.insert(formulas.to_vec(), answer.clone());
        answer
    }

    fn note_time(&mut self, answer: &Answer, limit: Duration) {
        if let Answer::TimedOut(_) = answer {
            self.wasted += limit;
        }
    }

    fn search(&mut self, formulas: &[Term], limit: Duration) -> Answer {
        let mut example = match self.terms.try_all(formulas, ALL_INPUTS) {
            Some(None) => return Answer::Impossible,
            Some(example) => example,
            None => self.terms.sample(formulas, FIRST_SAMPLES, 0),
        };
        if example.is_none() {
            match self.solve(formulas, limit) {
                Answer::TimedOut(_) => example = self.search_again(formulas, limit),
                answer => return answer,
            }
        }
        let Some(example) = example else {
            return Answer::TimedOut(limit);
        };
        self.examples.insert(formulas.to_vec(), example);
        Answer::Possible
    }

    fn solve(&mut self, formulas: &[Term], limit: Duration) -> Answer {
        if limit.is_zero() {
            return Answer::TimedOut(limit);
        }
        let deadline = Instant::now() + limit;
        let left = || deadline.saturating_duration_since(Instant::now());
        let whole = self.terms.all(formulas);
        let script = &smt::script(&self.terms, formulas);
        let vague = self.terms.with_xors_cancelled(whole, deadline);
        let vague = self.terms.without_products(vague);
        if vague == FALSE
            || vague != whole
                && self
                    .solver
                    .check(&smt::script(&self.terms, &[vague]), left().min(limit / 3))
                    == Answer::Impossible
        {
            return Answer::Impossible;
        }
        if self.terms.count_variables(whole).is_empty() {
            return self.solver.check(script, left());
        }
        match self.solver.check(script, BRIEF.min(limit / 4).min(left())) {
            Answer::TimedOut(_) => self
                .solve_by_cases(whole, deadline)
                .unwrap_or_else(|| self.solver.check(script, left())),
            answer => answer,
        }
    }

    fn solve_by_cases(&mut self, formula: Term, deadline: Instant) -> Option<Answer> {
        let mut terms = self.terms.clone();
        let cases =
            terms.cases_by_shift_count(formula, terms.len() + MAX_TERMS_IN_CASES, deadline)?;
        for cases in cases.chunks(CASES_AT_ONCE) {
            let (any, left) = (
                terms.any(cases),
                deadline.saturating_duration_since(Instant::now()),
            );
            match self.solver.check(&smt::script(&terms, &[any]), left) {
                Answer::Impossible => {}
                answer => return Some(answer),
            }
        }
        Some(Answer::Impossible)
    }

    /// Tries many more samples. Where assumptions tie variables together too tightly for that, as
    /// those of a reciprocal do, fixes some and leaves the rest to the solver.
    fn search_again(&mut self, formulas: &[Term], limit: Duration) -> Option<Example> {
        // Samples go on after the solver's time has run out, so that the widest cases get some too.
        if self.sampled < self.solver.limit {
            let start = Instant::now();
            let example = self.terms.sample(formulas, LATER_SAMPLES, 1);
            self.sampled += start.elapsed();
            if example.is_some() {
                return example;
            }
        }
        if limit.is_zero() {
            return None;
        }
        let (parts, deadline) = (self.terms.parts(formulas), Instant::now() + limit / 4);
        let mut picker = Picker::new(&self.terms, &parts, 2);
        let variables: Vec<Term> = parts
            .into_iter()
            .filter(|&part| self.terms.is_variable(part))
            .collect();
        for _ in (0..PINNINGS).take_while(|_| Instant::now() < deadline) {
            let (mut pinned, mut bindings) = (Example::new(), Bindings::default());
            for &variable in &variables {
                if picker.toss() {
                    let (sort, value) = (
                        self.terms.sort(variable),
                        picker.pick(self.terms.sort(variable)),
                    );
                    bindings.insert(variable, self.terms.constant(sort, value));
                    pinned.push((variable, value));
                }
            }
            let whole = self.terms.all(formulas);
            let rest = self
                .terms
                .substitute(whole, &bindings, &mut Bindings::default());
            if rest != FALSE
                && let Ok(found) = self
                    .solver
                    .example(&smt::script(&self.terms, &[rest]), limit / PINNINGS)
            {
                return Some([pinned, found].concat());
            }
        }
        None
    }

    /// Values that make the formulas true, once they are known to exist.
    pub fn example(&mut self, formulas: Vec<Term>) -> Result<Example, Answer> {
        let mut example = Example::new();
        for group in self.groups(formulas) {
            let known = self
                .examples
                .get(&group)
                .cloned()
                .or_else(|| self.terms.try_all(&group, ALL_INPUTS)?);
            let limit = self.solver.limit;
            example.extend(
                match known.or_else(|| self.terms.sample(&group, FIRST_SAMPLES, 0)) {
                    Some(values) => values,
                    None => match self
                        .solver
                        .example(&smt::script(&self.terms, &group), limit)
                    {
                        Err(Answer::TimedOut(_)) => self
                            .search_again(&group, limit)
                            .ok_or(Answer::TimedOut(limit))?,
                        other => other?,
                    },
                },
            );
        }
        Ok(example)
    }

    /// Whether the formulas can hold whatever values the `bound` variables have.
    pub fn ask_for_all(&mut self, formulas: &[Term], bound: &[Term]) -> Answer {
        if !smt::can_bind(&self.terms, formulas, bound) {
            return Answer::Failed(
                "it cannot search for the argument of an unknown function".to_owned(),
            );
        }
        let (script, limit) = (
            smt::script_for_all(&self.terms, formulas, bound),
            self.limit(),
        );
        let answer = self
            .cache
            .answer(&script.text, limit, || self.solver.check(&script, limit));
        self.note_time(&answer, limit);
        answer
    }

    pub fn example_for_all(
        &mut self,
        formulas: &[Term],
        bound: &[Term],
    ) -> Result<Example, Answer> {
        self.solver.example(
            &smt::script_for_all(&self.terms, formulas, bound),
            self.solver.limit,
        )
    }
}
