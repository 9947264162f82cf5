//! The one search: is there an input that matches all of these rules, and none of those?
//!
//! It starts knowing nothing of the input, and runs the rules. Where one waits for an answer, it
//! branches on the answers. To see whether `(f true _)` and `(f _ true)` cover `(f a a)`:
//!
//! ```text
//! (f a a) must match     so the two arguments are one value
//! (f true _) waits       is that value true?
//!   true                 (f true _) matches: a dead end
//!   false                both rules fail: the input is (f false false)
//! ```
//!
//! To get just any input, it goes depth first. To get a smallest, it always takes the branch whose
//! input can still be smallest, wherever in the tree that is.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use super::budget::{Budget, OutOfBudget};
use super::completion::{self, Completion};
use super::domain::Domains;
use super::matcher::Matcher;
use super::run::{Runner, Verdict, Wait};
use super::world::{Answer, FALSE, Moment, Question, Shape, TRUE, Value, World};
use super::{RuleIndex, lengths, witness};
use crate::clauses::Case;
use crate::{Program, Rule, TermId};

/// The rules of one term, each made into a matcher when first needed.
pub struct Rules<'a> {
    pub program: &'a Program,
    pub term: TermId,
    matchers: Vec<OnceCell<Matcher>>,
}

impl<'a> Rules<'a> {
    pub fn new(program: &'a Program, term: TermId) -> Rules<'a> {
        let matchers = program.terms[term]
            .rules
            .iter()
            .map(|_| OnceCell::new())
            .collect();
        Rules {
            program,
            term,
            matchers,
        }
    }

    pub fn count(&self) -> usize {
        self.matchers.len()
    }

    pub fn get(&self, rule: RuleIndex) -> &'a Rule {
        &self.program.rules[self.program.terms[self.term].rules[rule]]
    }

    pub fn matcher(&self, rule: RuleIndex) -> &Matcher {
        self.matchers[rule].get_or_init(|| Matcher::new(self.program, self.get(rule)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Goal<'a> {
    pub all_of: &'a [RuleIndex],
    pub none_of: &'a [RuleIndex],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Stop once some input is sure to exist.
    Existence,
    /// Go on to an input that can be written down.
    Example,
    SmallestExample,
}

pub enum Outcome<'a> {
    Found(World<'a>),
    /// With rules of `none_of` that are enough to cover what `all_of` matches, in order.
    Impossible(Vec<RuleIndex>),
}

enum Supposition {
    Nothing,
    Yes(Question),
    No(Question),
    NoneOf(Value, Vec<Case>),
}

/// What is left to settle on a branch.
#[derive(Clone)]
struct Agenda {
    /// How many of `all_of` match already.
    matched: usize,
    /// The rules of `none_of` that have not failed: some shared with other branches, some not.
    shared: Rc<[RuleIndex]>,
    own: Vec<RuleIndex>,
}

struct Branch {
    parent: Moment,
    supposition: Supposition,
    agenda: Agenda,
}

struct Search<'a, 'g> {
    rules: &'g Rules<'g>,
    all_of: &'g [RuleIndex],
    aim: Aim,
    world: World<'a>,
    runner: Runner,
    branches: Vec<Option<Branch>>,
    /// A bound on the size of the input, and the branch. Of equal bounds, the newest goes first.
    queue: BinaryHeap<(Reverse<u32>, usize)>,
    covering: Vec<RuleIndex>,
    /// Some longer lists were not considered.
    is_truncated: bool,
}

pub fn search<'a>(
    rules: &Rules,
    domains: &'a Domains<'a>,
    budget: &'a Budget,
    goal: Goal,
    aim: Aim,
) -> Result<Outcome<'a>, OutOfBudget> {
    let mut search = Search {
        rules,
        all_of: goal.all_of,
        aim,
        world: World::new(domains, budget, rules.term),
        runner: Runner::default(),
        branches: Vec::new(),
        queue: BinaryHeap::new(),
        covering: Vec::new(),
        is_truncated: false,
    };
    let mut is_long_enough = true;
    if !rules.program.list_types.is_empty() {
        let reach = |&rule: &RuleIndex| &rules.matcher(rule).reach;
        (search.world.longest_list, is_long_enough) = lengths::longest(
            goal.all_of.iter().map(reach),
            goal.none_of.iter().map(reach),
        );
    }
    let agenda = Agenda {
        matched: 0,
        shared: goal.none_of.into(),
        own: Vec::new(),
    };
    let mut found = search.explore(agenda, 0);
    while !found
        && budget.spend(4)
        && let Some((Reverse(bound), index)) = search.queue.pop()
    {
        let branch = search.branches[index]
            .take()
            .expect("a branch is queued once");
        found = search.enter(&branch) && search.explore(branch.agenda, bound);
    }
    budget.check()?;
    if found {
        return Ok(Outcome::Found(search.world));
    }
    if search.is_truncated && !is_long_enough {
        return Err(OutOfBudget);
    }
    search.covering.sort_unstable();
    search.covering.dedup();
    Ok(Outcome::Impossible(search.covering))
}

impl Search<'_, '_> {
    fn enter(&mut self, branch: &Branch) -> bool {
        self.world.restore(&branch.parent);
        match &branch.supposition {
            Supposition::Nothing => true,
            &Supposition::Yes(question) => self.world.affirm(question),
            &Supposition::No(question) => self.world.deny(question),
            Supposition::NoneOf(value, cases) => self.world.exclude(*value, cases),
        }
    }

    fn size_bound(&self) -> u32 {
        if self.aim == Aim::SmallestExample {
            witness::least_size(&self.world)
        } else {
            0
        }
    }

    /// Queues branches from the present world. The last is tried first.
    fn branch(&mut self, children: impl IntoIterator<Item = (Supposition, Agenda)>) {
        let (bound, parent) = (self.size_bound(), self.world.capture());
        for (supposition, agenda) in children {
            self.queue.push((Reverse(bound), self.branches.len()));
            self.branches.push(Some(Branch {
                parent: parent.clone(),
                supposition,
                agenda,
            }));
        }
    }

    fn try_yes_then_no(&mut self, question: Question, agenda: Agenda) {
        self.branch([
            (Supposition::No(question), agenda.clone()),
            (Supposition::Yes(question), agenda),
        ]);
    }

    fn try_to_pass(&mut self, wait: Wait, agenda: Agenda) {
        if wait.one_of.is_empty() {
            return self.try_yes_then_no(wait.question, agenda);
        }
        let value = wait.question.subject();
        let passing = self
            .world
            .possible(value, wait.one_of)
            .rev()
            .map(|case| Supposition::Yes(Question::Is(value, case)));
        let suppositions: Vec<_> = [Supposition::NoneOf(value, wait.one_of.into())]
            .into_iter()
            .chain(passing)
            .collect();
        self.branch(
            suppositions
                .into_iter()
                .map(|supposition| (supposition, agenda.clone())),
        );
    }

    /// If a run went too far down a list, goes on only with that list ended.
    fn end_long_list(&mut self, agenda: &Agenda) -> bool {
        let Some(question @ Question::Is(end, empty)) = self.world.overrun.take() else {
            return false;
        };
        self.is_truncated = true;
        if let Answer::Depends(_) = self.world.is(end, empty) {
            self.branch([(Supposition::Yes(question), agenda.clone())]);
        }
        true
    }

    /// Returns whether the present world meets the goal. If that is still open, queues branches.
    fn explore(&mut self, mut agenda: Agenda, bound: u32) -> bool {
        while let Some(&rule) = self.all_of.get(agenda.matched) {
            let verdict = self
                .runner
                .run(self.rules.matcher(rule), &mut self.world, true);
            if self.end_long_list(&agenda) {
                return false;
            }
            match verdict {
                Verdict::Matches => agenda.matched += 1,
                Verdict::Fails(_) => return false,
                Verdict::Waits(wait) => {
                    self.try_to_pass(wait, agenda);
                    return false;
                }
            }
        }
        if completion::equates_unequals(&self.world) {
            return false;
        }
        let mut waiting = Vec::new();
        for &rule in agenda.own.iter().chain(agenda.shared.iter()) {
            let earlier_overrun = self.world.overrun.take();
            let verdict = self
                .runner
                .run(self.rules.matcher(rule), &mut self.world, false);
            if self.world.overrun.is_some() {
                continue;
            }
            self.world.overrun = earlier_overrun;
            match verdict {
                Verdict::Fails(_) => {}
                Verdict::Waits(wait) => waiting.push((rule, wait)),
                Verdict::Matches => {
                    self.covering.push(rule);
                    self.world.overrun = None;
                    return false;
                }
            }
        }
        if self.end_long_list(&agenda) {
            return false;
        }
        // A proof of coverage never needs an easily denied test, so those come last. Among the
        // others, a rule that is one test from matching leaves the fewest choices.
        let urgency = |wait: &Wait| (wait.is_easily_denied, wait.undecided);
        match waiting.iter().map(|(_, wait)| *wait).min_by_key(urgency) {
            Some(wait) => {
                self.split(wait.question, &waiting);
                false
            }
            None => self.complete(bound),
        }
    }

    fn agenda(&self, shared: Rc<[RuleIndex]>, own: Vec<RuleIndex>) -> Agenda {
        Agenda {
            matched: self.all_of.len(),
            shared,
            own,
        }
    }

    /// Branches on all the cases that rules ask of one value at once, and hands each branch only
    /// the rules that can survive there. So a thousand rules on one enum cost a thousand runs.
    fn split(&mut self, question: Question, waiting: &[(RuleIndex, Wait)]) {
        let Question::Is(value, _) = question else {
            let agenda = self.agenda(waiting.iter().map(|&(rule, _)| rule).collect(), Vec::new());
            return self.branch([
                (Supposition::Yes(question), agenda.clone()),
                (Supposition::No(question), agenda),
            ]);
        };
        let mut by_case: BTreeMap<Case, Vec<RuleIndex>> = BTreeMap::new();
        let mut shared = Vec::new();
        for &(rule, wait) in waiting {
            match wait.question {
                Question::Is(subject, case) if subject == value => {
                    let cases = if wait.one_of.is_empty() {
                        &[case]
                    } else {
                        wait.one_of
                    };
                    for case in self.world.possible(value, cases) {
                        by_case
                            .entry(case)
                            .or_default()
                            .extend(wait.is_decisive.then_some(rule));
                    }
                    shared.extend((!wait.is_decisive).then_some(rule));
                }
                _ => shared.push(rule),
            }
        }
        let shared: Rc<[RuleIndex]> = shared.into();
        let only_booleans = by_case.keys().all(|&case| case == TRUE || case == FALSE);
        let rest = match (by_case.first_key_value(), by_case.len()) {
            // Knowing the other truth value settles more than excluding this one.
            (Some((&case, _)), 1) if only_booleans && self.has_two_cases(value) => {
                Supposition::Yes(Question::Is(value, if case == TRUE { FALSE } else { TRUE }))
            }
            _ => Supposition::NoneOf(value, by_case.keys().copied().collect()),
        };
        // Being a constant gets an input past no rule that being none of them would not, unless
        // that rule has a `not`.
        let is_negated = waiting
            .iter()
            .any(|&(rule, _)| self.rules.matcher(rule).has_negation);
        let mut children: Vec<_> = by_case
            .into_iter()
            .rev()
            .filter(|(case, _)| is_negated || !matches!(case, Case::Const(_)))
            .map(|(case, own)| {
                (
                    Supposition::Yes(Question::Is(value, case)),
                    self.agenda(shared.clone(), own),
                )
            })
            .collect();
        children.push((rest, self.agenda(shared, Vec::new())));
        self.branch(children);
    }

    fn has_two_cases(&self, value: Value) -> bool {
        matches!(self.world.shape(value), Shape::Unknown { ty, excluded: [], .. }
            if self.world.domains.case_count(ty) == Some(2))
    }

    /// Every rule is settled; it remains to see that the world has a real input.
    fn complete(&mut self, bound: u32) -> bool {
        let done = self.agenda(Rc::new([]), Vec::new());
        match completion::complete(&mut self.world, self.aim != Aim::Existence) {
            Completion::Contradictory => {}
            Completion::Needs(question) => self.try_yes_then_no(question, done),
            Completion::Complete if self.size_bound() > bound => {
                self.branch([(Supposition::Nothing, done)])
            }
            Completion::Complete => return true,
        }
        false
    }
}
