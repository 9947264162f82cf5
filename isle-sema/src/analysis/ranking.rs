//! Orders a term's rules, one priority at a time from the highest, and finds on the way those that
//! overlap or are hidden.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::RuleIndex;
use super::budget::{Budget, OutOfBudget};
use super::candidates::Candidates;
use super::needs::{Needs, offers};
use super::queries::{Queries, Relation};
use super::report::Reporter;
use super::search::Goal;

pub fn rank(queries: &Queries, reporter: &mut Reporter) -> Vec<u32> {
    let count = queries.rules.count();
    let priority = |rule: RuleIndex| queries.rules.get(rule).priority;
    let mut order: Vec<RuleIndex> = (0..count).collect();
    order.sort_by_key(|&rule| Reverse(priority(rule)));

    let mut ranking = Ranking {
        queries,
        reporter,
        is_by_cost: queries.rules.program.terms[queries.rules.term]
            .flags
            .cheapest,
        higher: Candidates::default(),
        relations: FxHashMap::default(),
        narrower: vec![Vec::new(); count],
        last_peer: None,
        overlap_budget: queries.budget(),
        hiding_budget: queries.budget(),
    };
    let mut ranks = vec![None; count];
    let (mut next_rank, mut needs) = (0, None);
    let mut peers = order
        .chunk_by(|&a, &b| priority(a) == priority(b))
        .peekable();
    while let Some(group) = peers.next() {
        if !ranking.compare(group) {
            break;
        }
        let first_rank = next_rank;
        for &rule in group {
            next_rank = next_rank.max(1 + ranking.rank_of(rule, first_rank, &mut ranks));
            ranking.check_hidden(rule);
        }
        if peers.peek().is_some() && !ranking.is_by_cost {
            ranking.add_to_higher(
                group,
                needs.get_or_insert_with(|| {
                    Needs::new(queries.rules.term, queries.clauses, &queries.domains)
                }),
            );
        }
    }
    ranks
        .into_iter()
        .map(|rank| rank.unwrap_or(next_rank))
        .collect()
}

/// Ranks that all differ. Rules of one rank are put in the order of their text.
pub fn without_ties(queries: &Queries, ranks: &[u32]) -> Vec<u32> {
    let spelling = |rule| {
        queries
            .rules
            .get(rule)
            .costing
            .as_ref()
            .map(|costing| &costing.spelling)
    };
    let mut order: Vec<RuleIndex> = (0..ranks.len()).collect();
    order.sort_by_key(|&rule| (ranks[rule], spelling(rule)));
    let mut distinct = vec![0; ranks.len()];
    for (rule, rank) in order.into_iter().zip(0..) {
        distinct[rule] = rank;
    }
    distinct
}

struct Ranking<'a, 'r> {
    queries: &'a Queries<'a>,
    reporter: &'a mut Reporter<'r>,
    /// Costs choose among the rules, so they may overlap, and none hides another.
    is_by_cost: bool,
    /// The rules of the priorities done so far.
    higher: Candidates,
    /// The lower index comes first.
    relations: FxHashMap<(RuleIndex, RuleIndex), Relation>,
    /// For each rule, the more specific ones of its priority.
    narrower: Vec<Vec<RuleIndex>>,
    /// The rule that another was last compared with.
    last_peer: Option<RuleIndex>,
    overlap_budget: Budget,
    hiding_budget: Budget,
}

impl Ranking<'_, '_> {
    fn add_to_higher(&mut self, group: &[RuleIndex], needs: &Needs) {
        for &rule in group {
            for clause in self.queries.clauses_of(rule) {
                self.higher.insert(rule, &needs.of(clause), clause);
            }
        }
    }

    /// The lowest rank that puts the rule after all that are more specific.
    fn rank_of(&self, rule: RuleIndex, first_rank: u32, ranks: &mut [Option<u32>]) -> u32 {
        if let Some(rank) = ranks[rule] {
            return rank;
        }
        ranks[rule] = Some(first_rank);
        let after = self.narrower[rule]
            .iter()
            .map(|&other| 1 + self.rank_of(other, first_rank, ranks));
        let rank = after.max().unwrap_or(first_rank);
        ranks[rule] = Some(rank);
        rank
    }

    /// Compares the rules of one priority. Returns false only after an error, when it gives up.
    fn compare(&mut self, group: &[RuleIndex]) -> bool {
        if group.len() < 2 {
            return true;
        }
        let mut peers = Candidates::default();
        for &rule in group {
            self.queries
                .clauses_of(rule)
                .iter()
                .for_each(|clause| peers.insert(rule, &[], clause));
        }
        for &rule in group {
            if self.compare_with_peers(rule, &peers).is_err() {
                // Guessing an order here could let the wrong rule fire.
                let is_about_lists = self.overlap_budget.check().is_ok();
                self.reporter
                    .order_undecided(rule, self.last_peer, is_about_lists);
                return false;
            }
            if self.reporter.is_full() {
                return false;
            }
        }
        true
    }

    fn relation(&mut self, a: RuleIndex, b: RuleIndex) -> Result<Relation, OutOfBudget> {
        if a > b {
            return self.relation(b, a).map(Relation::reversed);
        }
        if let Some(&relation) = self.relations.get(&(a, b)) {
            return Ok(relation);
        }
        let relation = self.queries.relation(a, b, &self.overlap_budget)?;
        self.relations.insert((a, b), relation);
        Ok(relation)
    }

    /// Finds the more specific rules, and reports the first earlier rule that this one overlaps.
    fn compare_with_peers(
        &mut self,
        rule: RuleIndex,
        peers: &Candidates,
    ) -> Result<(), OutOfBudget> {
        self.last_peer = None;
        let others = peers.find(self.queries.clauses_of(rule), None, &self.overlap_budget);
        self.overlap_budget.check()?;
        let mut rivals = Vec::new();
        for other in others.into_iter().filter(|&other| other != rule) {
            self.last_peer = Some(other);
            match self.relation(other, rule)? {
                Relation::Narrower => self.narrower[rule].push(other),
                relation @ (Relation::Same | Relation::Crossing)
                    if other < rule && !self.is_by_cost =>
                {
                    rivals.push((other, relation))
                }
                _ => {}
            }
        }
        for (rival, relation) in rivals {
            self.last_peer = Some(rival);
            let pair = [rival, rule];
            let domains = &self.queries.unambiguous;
            let goal = Goal {
                all_of: &pair,
                none_of: &self.beating_both(pair, true),
            };
            if self
                .queries
                .cover(goal, domains, &self.overlap_budget)?
                .is_none()
            {
                let none_of = self.beating_both(pair, false);
                let example = self.queries.example(
                    Goal {
                        none_of: &none_of,
                        ..goal
                    },
                    domains,
                );
                self.reporter
                    .overlap(rule, rival, relation == Relation::Same, example);
                break;
            }
        }
        Ok(())
    }

    /// An example must avoid all these rules; a proof needs only those that can help to cover.
    fn beating_both(&self, pair: [RuleIndex; 2], for_proof: bool) -> Vec<RuleIndex> {
        let queries = self.queries;
        let offers = for_proof.then(|| offers(pair.iter().map(|&rule| queries.rules.get(rule))));
        let mut found = self.higher.find(
            queries.clauses_of(pair[1]),
            offers.as_deref(),
            &self.overlap_budget,
        );
        let [first, second] = pair.map(|rule| &self.narrower[rule]);
        self.overlap_budget.spend(first.len());
        found.extend(
            first
                .iter()
                .filter(|rule| second.binary_search(rule).is_ok()),
        );
        found
    }

    fn check_hidden(&mut self, rule: RuleIndex) {
        let gave_up_before = self.hiding_budget.check().is_err();
        if !gave_up_before && !self.reporter.is_full() && self.find_hiders(rule).is_err() {
            self.reporter.hiding_undecided(rule);
        }
    }

    fn find_hiders(&mut self, rule: RuleIndex) -> Result<(), OutOfBudget> {
        let (queries, budget) = (self.queries, &self.hiding_budget);
        let clauses = queries.clauses_of(rule);
        let mut beating = Vec::new();
        if !self.higher.is_empty() {
            let offers = offers([queries.rules.get(rule)].into_iter());
            beating = self.higher.find(clauses, Some(&offers), budget);
            beating.retain(|&other| !queries.are_plainly_disjoint(rule, other, budget));
            budget.check()?;
        }
        let higher_count = beating.len();
        beating.extend(self.narrower[rule].iter().filter(|_| !self.is_by_cost));
        if beating.is_empty() && !queries.may_contradict_itself(rule) {
            return Ok(());
        }
        let alone = Goal {
            all_of: &[rule],
            none_of: &[],
        };
        let higher = &beating[..higher_count];
        let hiders = match higher
            .iter()
            .find(|&&other| queries.repeats_tests(rule, other, budget))
        {
            Some(&hider) => vec![hider],
            None => match queries.cover(
                Goal {
                    none_of: &beating,
                    ..alone
                },
                &queries.domains,
                budget,
            )? {
                Some(covering) => covering,
                None => return Ok(()),
            },
        };
        if !queries.exists(&[rule], &[], budget)? {
            self.reporter.matches_nothing(rule);
            return Ok(());
        }
        let example = || queries.example(alone, &queries.domains);
        for &other in higher {
            if queries.implies(rule, other, budget) == Some(true) {
                self.reporter.shadowed(rule, other, example);
                return Ok(());
            }
        }
        self.reporter.hidden(rule, &hiders, example);
        budget.check()
    }
}
