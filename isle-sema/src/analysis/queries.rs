//! The questions that the analysis asks about one term's rules, each a goal for the search.

use super::RuleIndex;
use super::budget::{Budget, OutOfBudget};
use super::domain::{Domains, Host};
use super::search::{Aim, Goal, Outcome, Rules, search};
use super::subsumption;
use super::witness::{self, Witness};
use crate::clauses::{Clause, Clauses, Condition};
use crate::{PatternKind, Program, TermId};

/// Each kind of check on a term gets this many steps, and more for each test in its rules.
const BASE_STEPS: usize = 4_000_000;
const STEPS_PER_TEST: usize = 200;

/// An example for a message gets this fraction of that.
const EXAMPLE_SHARE: usize = 10;

/// How the inputs of one rule relate to those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Disjoint,
    /// The first is more specific: it has fewer inputs, or the same ones and more tests.
    Narrower,
    Wider,
    Same,
    /// They share some inputs, and each has others of its own.
    Crossing,
}

impl Relation {
    pub fn reversed(self) -> Relation {
        match self {
            Relation::Narrower => Relation::Wider,
            Relation::Wider => Relation::Narrower,
            symmetric => symmetric,
        }
    }
}

pub struct Queries<'a> {
    pub rules: Rules<'a>,
    pub clauses: &'a Clauses,
    pub domains: Domains<'a>,
    /// For telling whether rules overlap.
    pub unambiguous: Domains<'a>,
    clauses_by_rule: Vec<&'a [Clause]>,
    steps: usize,
}

impl<'a> Queries<'a> {
    pub fn new(program: &'a Program, term: TermId, clauses: &'a Clauses) -> Queries<'a> {
        let mut rest = &clauses.clauses[..];
        let clauses_by_rule = program.terms[term].rules.iter().map(|&rule| {
            let own;
            (own, rest) =
                rest.split_at(rest.iter().take_while(|clause| clause.rule == rule).count());
            own
        });
        let tests: usize = clauses
            .clauses
            .iter()
            .map(|clause| 1 + clause.steps.len())
            .sum();
        Queries {
            clauses_by_rule: clauses_by_rule.collect(),
            rules: Rules::new(program, term),
            clauses,
            domains: Domains::new(program, Host::Arbitrary),
            unambiguous: Domains::new(program, Host::Unambiguous),
            steps: BASE_STEPS + STEPS_PER_TEST * tests,
        }
    }

    pub fn budget(&self) -> Budget {
        Budget::new(self.steps)
    }

    pub fn clauses_of(&self, rule: RuleIndex) -> &'a [Clause] {
        self.clauses_by_rule[rule]
    }

    /// Only an equality can make a rule contradict itself in a way that its clauses do not show.
    pub fn has_equality(&self, rule: RuleIndex) -> bool {
        let mut steps = self
            .clauses_of(rule)
            .iter()
            .flat_map(|clause| &clause.steps);
        steps.any(|step| matches!(step.condition, Condition::Equals(_)))
    }

    /// None if some input meets the goal. Otherwise, rules of `none_of` that leave no such input.
    pub fn cover(
        &self,
        goal: Goal,
        domains: &Domains,
        budget: &Budget,
    ) -> Result<Option<Vec<RuleIndex>>, OutOfBudget> {
        Ok(
            match search(&self.rules, domains, budget, goal, Aim::Existence)? {
                Outcome::Found(_) => None,
                Outcome::Impossible(covering) => Some(covering),
            },
        )
    }

    pub fn exists(
        &self,
        all_of: &[RuleIndex],
        none_of: &[RuleIndex],
        budget: &Budget,
    ) -> Result<bool, OutOfBudget> {
        Ok(self
            .cover(Goal { all_of, none_of }, &self.domains, budget)?
            .is_none())
    }

    /// Whether every input of `inner` matches `outer`.
    fn is_within(
        &self,
        inner: RuleIndex,
        outer: RuleIndex,
        budget: &Budget,
    ) -> Result<bool, OutOfBudget> {
        Ok(self.repeats_tests(inner, outer, budget) || !self.exists(&[inner], &[outer], budget)?)
    }

    /// Whether that would be so however many more values the types had.
    pub fn implies(
        &self,
        inner: RuleIndex,
        outer: RuleIndex,
        budget: &Budget,
    ) -> Result<bool, OutOfBudget> {
        // Clauses have no test for a struct.
        let mut has_struct = false;
        self.rules.get(outer).walk_patterns(&mut |pattern| {
            has_struct |= matches!(pattern.kind, PatternKind::Variant(term, _) if self.rules.program.is_struct(term));
        });
        if !has_struct && self.repeats_tests(inner, outer, budget) {
            return Ok(true);
        }
        let goal = Goal {
            all_of: &[inner],
            none_of: &[outer],
        };
        Ok(self
            .cover(
                goal,
                &Domains::new(self.rules.program, Host::Boundless),
                budget,
            )?
            .is_some())
    }

    pub fn repeats_tests(&self, inner: RuleIndex, outer: RuleIndex, budget: &Budget) -> bool {
        subsumption::repeats_tests(
            self.clauses_of(inner),
            self.clauses_of(outer),
            self.clauses,
            budget,
        )
    }

    pub fn relation(
        &self,
        a: RuleIndex,
        b: RuleIndex,
        budget: &Budget,
    ) -> Result<Relation, OutOfBudget> {
        if !self.exists(&[a, b], &[], budget)? {
            return Ok(Relation::Disjoint);
        }
        let within = (self.is_within(a, b, budget)?, self.is_within(b, a, budget)?);
        let is_same = within == (true, true);
        let stricter = if is_same {
            (self.implies(a, b, budget)?, self.implies(b, a, budget)?)
        } else {
            within
        };
        Ok(match stricter {
            (true, false) => Relation::Narrower,
            (false, true) => Relation::Wider,
            _ if is_same => Relation::Same,
            _ => Relation::Crossing,
        })
    }

    /// An input for a goal that has one: a smallest, if that is found soon enough.
    pub fn example(&self, goal: Goal, domains: &Domains) -> Option<Witness> {
        [Aim::SmallestExample, Aim::Example]
            .into_iter()
            .find_map(|aim| {
                let budget = Budget::new(self.steps / EXAMPLE_SHARE);
                let Ok(Outcome::Found(world)) = search(&self.rules, domains, &budget, goal, aim)
                else {
                    return None;
                };
                let witness = witness::describe(&world, aim == Aim::SmallestExample);
                budget.check().is_ok().then_some(witness)
            })
    }
}
