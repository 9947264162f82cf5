//! The questions that the analysis asks about one term's rules, each a goal for the search.

use super::RuleIndex;
use super::budget::{Budget, OutOfBudget};
use super::domain::{Domains, Host};
use super::needs::sorted;
use super::search::{Aim, Goal, Outcome, Rules, search};
use super::witness::{self, Witness};
use super::{exclusion, library, subsumption};
use crate::clauses::{Case, Clause, Clauses, Place, PlaceInfo};
use crate::{Origin, PatternKind, Program, TermId, TypeKind};

/// Each kind of check on a term gets this many steps, and more for each test in its rules.
const BASE_STEPS: usize = 4_000_000;
const STEPS_PER_TEST: usize = 200;

/// A search that can be done without gets this fraction of that.
const MINOR_SHARE: usize = 10;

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
    /// Some `or`s or ranges may keep rules apart, which the facts of their clauses do not show.
    hides_facts: bool,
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
        let is_library = |info: &PlaceInfo| matches!(info.place, Place::Extract { term, .. } if matches!(program.terms[term].origin, Origin::Std));
        Queries {
            hides_facts: !clauses.choices.is_empty() || clauses.places.values().any(is_library),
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

    /// Whether a rule may contradict itself in a way that its clauses do not show. That takes an
    /// equality, a guard, a choice of order, or calls on values that could be forced to be equal.
    pub fn may_contradict_itself(&self, rule: RuleIndex) -> bool {
        let (written, types) = (self.rules.get(rule), &self.rules.program.types);
        let (mut found, mut has_call, mut cases) = (!written.guards.is_empty(), false, Vec::new());
        written.walk_patterns(&mut |pattern| match pattern.kind {
            PatternKind::Equal(_) | PatternKind::Swap(..) | PatternKind::Not(_) => found = true,
            PatternKind::Extract(term, _) => {
                has_call = true;
                found |= library::understood(self.rules.program, term).is_some();
                found |= !matches!(
                    types[pattern.ty].kind,
                    TypeKind::Primitive(_) | TypeKind::Int(_)
                );
            }
            PatternKind::Literal(literal) => cases.push(Case::Literal(literal)),
            PatternKind::Const(constant) => cases.push(Case::Const(constant)),
            _ => {}
        });
        found || has_call && cases.len() > sorted(cases).len()
    }

    /// None if some input meets the goal. Otherwise, rules of `none_of` that leave no such input.
    pub fn cover(
        &self,
        goal: Goal,
        domains: &Domains,
        budget: &Budget,
    ) -> Result<Option<Vec<RuleIndex>>, OutOfBudget> {
        let search = |goal: Goal| search(&self.rules, domains, budget, goal, Aim::Existence);
        let outcome = search(goal).or_else(|undecided| match *goal.all_of {
            // The second rule may bound the length of a list that the first would follow too far.
            [a, b] if budget.check().is_ok() => search(Goal {
                all_of: &[b, a],
                ..goal
            }),
            _ => Err(undecided),
        });
        Ok(match outcome? {
            Outcome::Found(_) => None,
            Outcome::Impossible(covering) => Some(covering),
        })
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
        Ok(self.repeats_tests(inner, outer, budget)
            || self.narrows(inner, outer)
            || !self.exists(&[inner], &[outer], budget)?)
    }

    /// Whether that would be so however many more values the types had. None if it is too hard to
    /// tell, which must not lead to an order, or to an error that the rules would not get anyway.
    pub fn implies(&self, inner: RuleIndex, outer: RuleIndex, budget: &Budget) -> Option<bool> {
        // Clauses have no test for a struct.
        let mut has_struct = false;
        self.rules.get(outer).walk_patterns(&mut |pattern| {
            has_struct |= matches!(pattern.kind, PatternKind::Variant(term, _) if self.rules.program.is_struct(term));
        });
        if self.narrows(inner, outer) || !has_struct && self.repeats_tests(inner, outer, budget) {
            return Some(true);
        }
        let goal = Goal {
            all_of: &[inner],
            none_of: &[outer],
        };
        let domains = Domains::new(self.rules.program, Host::Boundless);
        let covering = budget.part(self.steps / MINOR_SHARE, |budget| {
            self.cover(goal, &domains, budget)
        });
        Some(covering.ok()?.is_some())
    }

    fn narrows(&self, inner: RuleIndex, outer: RuleIndex) -> bool {
        self.rules.matcher(inner).narrows(self.rules.matcher(outer))
    }

    pub fn repeats_tests(&self, inner: RuleIndex, outer: RuleIndex, budget: &Budget) -> bool {
        subsumption::repeats_tests(
            self.clauses_of(inner),
            self.clauses_of(outer),
            self.clauses,
            budget,
        )
    }

    pub fn are_plainly_disjoint(&self, a: RuleIndex, b: RuleIndex, budget: &Budget) -> bool {
        let (a, b) = (self.clauses_of(a), self.clauses_of(b));
        self.hides_facts
            && exclusion::exclude_each_other(a, b, self.rules.program, self.clauses, budget)
    }

    pub fn relation(
        &self,
        a: RuleIndex,
        b: RuleIndex,
        budget: &Budget,
    ) -> Result<Relation, OutOfBudget> {
        if self.are_plainly_disjoint(a, b, budget) || !self.exists(&[a, b], &[], budget)? {
            return Ok(Relation::Disjoint);
        }
        let within = (self.is_within(a, b, budget)?, self.is_within(b, a, budget)?);
        let is_same = within == (true, true);
        let stricter = if is_same {
            self.implies(a, b, budget)
                .zip(self.implies(b, a, budget))
                .unwrap_or(within)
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
                let budget = Budget::new(self.steps / MINOR_SHARE);
                let Ok(Outcome::Found(world)) = search(&self.rules, domains, &budget, goal, aim)
                else {
                    return None;
                };
                let witness = witness::describe(&world, aim == Aim::SmallestExample);
                budget.check().is_ok().then_some(witness)
            })
    }
}
