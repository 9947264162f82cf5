//! Runs one rule on symbolic inputs, and lists what must hold for it to be right.
//!
//! The tests and calls are the compiler's own [clauses](isle_sema::clauses), taken in its order. Each
//! width, each clause, and each clause of a helper that has no spec starts a [`Path`] of its own.
//!
//! No path vanishes. It ends in one of three ways:
//!
//! - It comes to the end of the rule, where the spec's promises become [`Claim`]s.
//! - A test or an assumption cannot hold on it; see [`Explorer::assume`].
//! - Something has no meaning on it. [`Explorer::stop`] then claims that no input takes it.
//!
//! What a call is assumed to provide cannot cut a path short, because each call also claims that some
//! result meets its spec.

mod call;
mod clause;
mod constants;
mod equality;
mod lists;
mod path;
mod priority;
mod provide;
mod root;
mod states;
mod widths;

pub use path::{Fact, Path};

use std::time::Instant;

use isle_sema::{Program, RuleId, TermId};
use isle_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::call::Site;
use self::path::Freedom;
use self::priority::Negation;
use crate::logic::{FALSE, TRUE, Term, Terms};
use crate::spec::{Comparison, Evaluator, Expr, Gap, GapKind, Outcome, Scope, Shape, Specs, Value};
use crate::subject::Subject;

const MAX_STEPS: usize = 2_000_000;
const MAX_TERMS: usize = 8_000_000;
const MAX_CLAIMS: usize = 100_000;

#[derive(Clone)]
pub enum Duty {
    /// The root's `provide` or `match`.
    Promise(Span),
    /// A callee's `require`, and the call.
    Precondition {
        term: TermId,
        clause: Span,
        call: Span,
    },
    /// The state with this index, which the root's spec neither updates nor modifies.
    Unchanged(usize),
    /// The right side gives a call, or its own caller, a value of the wrong width.
    WellTyped(Gap),
    /// Nothing more can be said where the goal does not hold.
    Avoid(Gap),
    /// The same, for want of a width. An ill-typed right side may then be the fault of the specs.
    Sized(Gap),
}

/// An evaluated clause.
#[derive(Clone)]
pub struct Condition<'s> {
    pub holds: Term,
    /// It is met if it holds for some values of these variables.
    pub unknowns: Vec<Term>,
    pub comparisons: Vec<Comparison<'s>>,
}

impl Condition<'_> {
    fn plain(holds: Term) -> Self {
        Condition {
            holds,
            unknowns: Vec::new(),
            comparisons: Vec::new(),
        }
    }
}

/// The condition must be met wherever the path is possible.
pub struct Claim<'s> {
    pub duty: Duty,
    pub path: Path<'s>,
    pub condition: Condition<'s>,
    /// Enough to meet the condition, and free of its unknowns.
    pub goal: Term,
    /// The index of its variables, once the left side has matched.
    pub case: Option<usize>,
    /// The rules of the helpers that were being expanded.
    pub enclosing: Vec<RuleId>,
    /// The names that the clause could use.
    pub locals: Vec<(&'s str, Value<'s>)>,
}

/// What exploring a rule has found.
#[derive(Default)]
pub struct Exploration<'s> {
    pub terms: Terms,
    pub claims: Vec<Claim<'s>>,
    /// For each way that the left side matches, the values of the variables written in it.
    pub cases: Vec<Vec<(&'s str, Value<'s>)>>,
    /// The paths on which the right side gives a value.
    pub ends: Vec<Path<'s>>,
    /// The assumptions that plainly ruled out the longest path of those that were, and its length.
    pub contradiction: Option<(usize, Vec<Span>)>,
    /// The widths of the rule's own inputs were left open, so only some were tried.
    pub has_open_widths: bool,
    /// The budget ran out, so paths are missing.
    pub is_exhausted: bool,
    /// Less was assumed of the earlier rules than a thorough exploration would assume.
    pub cut_short: bool,
    /// The rules of all the helpers that were expanded.
    pub helpers: FxHashSet<RuleId>,
}

struct Explorer<'s> {
    subject: &'s Subject,
    program: &'s Program,
    specs: &'s Specs,
    /// The term of the rule being proved.
    root: TermId,
    terms: Terms,
    found: Exploration<'s>,
    steps: usize,
    deadline: Instant,
    is_thorough: bool,
    /// Set while the root's right side runs.
    case: Option<usize>,
    /// The rules of the helpers being expanded.
    stack: Vec<RuleId>,
    /// Those of their terms for which more than one rule can fire, or that are still being matched.
    undecided: Vec<TermId>,
    /// Set while finding how an earlier rule can fail.
    negation: Option<Negation>,
    /// The call in hand is pure, or inside a pure one.
    is_timeless: bool,
    /// How many widths there are at each choice that has been made.
    choices: Vec<usize>,
    sites: FxHashMap<(RuleId, TermId, bool), Site>,
    /// For a term and the shapes of its arguments, those of the results for which its rules are proved.
    coverage: FxHashMap<(TermId, Vec<Shape>), Vec<Vec<Shape>>>,
    /// For each variable that is a size, the extractor and the parameter that gave it.
    origins: FxHashMap<Term, (TermId, &'s str)>,
}

/// Explores a rule whose term has a spec.
pub fn explore(
    subject: &Subject,
    rule: RuleId,
    is_thorough: bool,
    deadline: Instant,
) -> Exploration<'_> {
    let mut explorer = Explorer {
        subject,
        program: &subject.program,
        specs: &subject.specs,
        root: subject.program.rules[rule].term,
        terms: Terms::default(),
        found: Exploration::default(),
        steps: 0,
        deadline,
        is_thorough,
        case: None,
        stack: Vec::new(),
        undecided: Vec::new(),
        negation: None,
        is_timeless: false,
        choices: Vec::new(),
        sites: FxHashMap::default(),
        coverage: FxHashMap::default(),
        origins: FxHashMap::default(),
    };
    explorer.root(rule);
    explorer.settle_choices();
    Exploration {
        terms: explorer.terms,
        ..explorer.found
    }
}

impl<'s> Explorer<'s> {
    /// Counts a step, and says whether to go on. If not, the caller may drop its paths: the rule is
    /// unknown, or else nothing is assumed of the earlier rule in hand.
    fn proceed(&mut self) -> bool {
        self.steps += 1;
        let found = &mut self.found;
        found.is_exhausted |= self.steps > MAX_STEPS
            || self.terms.len() > MAX_TERMS
            || found.claims.len() + found.ends.len() > MAX_CLAIMS
            || self.steps.is_multiple_of(16) && Instant::now() > self.deadline;
        if let Some(negation) = &mut self.negation
            && !negation.goes_on(self.steps, &mut found.cut_short)
        {
            return false;
        }
        !found.is_exhausted
    }

    /// None if that makes the path impossible.
    fn assume(&mut self, path: Path<'s>, holds: Term, span: Span) -> Option<Path<'s>> {
        self.assume_fact(path, Fact::new(holds, span), Freedom::NONE)
    }

    fn assume_fact(
        &mut self,
        mut path: Path<'s>,
        fact: Fact,
        freedom: Freedom,
    ) -> Option<Path<'s>> {
        let Err(spans) = path.assume(fact, freedom, &mut self.terms) else {
            return Some(path);
        };
        let (length, longest) = (path.history.len(), &mut self.found.contradiction);
        if self.negation.is_none() && longest.as_ref().is_none_or(|(other, _)| length >= *other) {
            *longest = Some((length, spans));
        }
        None
    }

    /// Ends a path on which something has no meaning.
    fn stop(&mut self, path: &Path<'s>, gap: Gap) {
        self.claim(Duty::Avoid(gap), path, Condition::plain(FALSE), &[]);
    }

    fn claim(
        &mut self,
        duty: Duty,
        path: &Path<'s>,
        mut condition: Condition<'s>,
        locals: &[(&'s str, Value<'s>)],
    ) {
        condition.holds = path.resolve(condition.holds, &mut self.terms);
        let mut goal = condition.holds;
        if !condition.unknowns.is_empty() {
            let (given, horizon) = (
                std::mem::take(&mut condition.unknowns),
                self.terms.horizon(),
            );
            let is_unknown = |variable: Term| variable >= horizon || given.contains(&variable);
            let rest = self.terms.eliminate(&[goal], &is_unknown);
            condition.holds = self.terms.all(&rest);
            condition.unknowns = self.terms.variables_of(condition.holds);
            condition.unknowns.retain(|&variable| is_unknown(variable));
            goal = self.terms.with_guesses(&rest, &condition.unknowns);
        }
        if goal == TRUE || path.facts.iter().any(|fact| fact.term == goal) {
            return;
        }
        if self.negation.is_some() {
            let unmet = self.terms.not(goal);
            return self.may_fail(path, unmet);
        }
        self.found.claims.push(Claim {
            duty,
            path: path.summary(),
            condition,
            goal,
            case: self.case,
            enclosing: self.stack.clone(),
            locals: locals.to_vec(),
        });
    }

    fn evaluator<'e>(&'e mut self, path: &'e Path<'s>, scope: &'e Scope<'s>) -> Evaluator<'e, 's> {
        Evaluator::new(
            self.program,
            self.specs,
            &mut self.terms,
            scope,
            &path.known,
        )
    }

    /// Evaluates a clause once. Its gap may be a need for a constant.
    fn evaluate_here(
        &mut self,
        path: &mut Path<'s>,
        clause: &'s Expr,
        scope: &Scope<'s>,
    ) -> Outcome<Condition<'s>> {
        let horizon = self.terms.horizon();
        let mut evaluator = self.evaluator(path, scope);
        let outcome = evaluator.condition(clause);
        let Evaluator {
            unknowns,
            comparisons,
            chosen_width,
            ..
        } = evaluator;
        let holds = outcome.map_err(|gap| self.unless_split_is_futile(path, gap, horizon))?;
        if path.widths.is_empty() {
            path.widths.extend(chosen_width.map(Shape::scalar));
        }
        Ok(Condition {
            holds,
            unknowns,
            comparisons,
        })
    }

    /// Evaluates a clause, on a path for each value of whatever its widths depend on.
    fn evaluate(
        &mut self,
        path: Path<'s>,
        clause: &'s Expr,
        scope: &Scope<'s>,
    ) -> Vec<(Path<'s>, Outcome<Condition<'s>>)> {
        let (mut pending, mut done) = (vec![path], Vec::new());
        while let Some(mut path) = pending.pop().filter(|_| self.proceed()) {
            match self.evaluate_here(&mut path, clause, scope) {
                Err(gap) if matches!(gap.kind, GapKind::NeedsConstant(_)) => {
                    pending.extend(self.split(path, gap))
                }
                outcome => done.push((path, outcome)),
            }
        }
        done
    }

    /// Assumes clauses that describe the inputs.
    fn assume_clauses(
        &mut self,
        path: Path<'s>,
        clauses: impl IntoIterator<Item = &'s Expr>,
        scope: &Scope<'s>,
    ) -> Vec<Path<'s>> {
        let mut paths = vec![path];
        for clause in clauses {
            for path in std::mem::take(&mut paths) {
                for (path, outcome) in self.evaluate(path, clause, scope) {
                    match outcome {
                        Ok(condition) => {
                            paths.extend(self.assume(path, condition.holds, clause.span))
                        }
                        Err(gap) => self.stop(&path, gap),
                    }
                }
            }
        }
        paths
    }

    /// Claims a clause. Gives the paths on which it has no meaning, and whether it has one on any.
    fn demand(
        &mut self,
        path: &Path<'s>,
        clause: &'s Expr,
        scope: &Scope<'s>,
        duty: &Duty,
    ) -> (Vec<(Path<'s>, Gap)>, bool) {
        let (mut gaps, mut has_meaning) = (Vec::new(), false);
        for (path, outcome) in self.evaluate(path.clone(), clause, scope) {
            has_meaning |= outcome.is_ok();
            match outcome {
                Ok(condition) => self.claim(duty.clone(), &path, condition, &scope.locals),
                Err(gap) => gaps.push((path, gap)),
            }
        }
        (gaps, has_meaning)
    }
}
