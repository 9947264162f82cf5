//! Priorities that change nothing.

use std::cmp::Ordering;

use isle_syntax::Diagnostic;

use super::RuleIndex;
use super::budget::{Budget, OutOfBudget};
use super::candidates::Candidates;
use super::queries::{Queries, Relation};
use super::report::Reporter;
use crate::clauses::Clauses;
use crate::{Origin, Program, TermId};

/// Reports each rule that would win and lose against the same rules without its priority.
pub fn check_priorities(
    program: &Program,
    term: TermId,
    clauses: &Clauses,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if !matches!(program.terms[term].origin, Origin::Declared) {
        return;
    }
    let queries = Queries::new(program, term, clauses);
    let mut reporter = Reporter::new(&queries.rules, diagnostics);
    let mut all = Candidates::default();
    for rule in 0..queries.rules.count() {
        queries
            .clauses_of(rule)
            .iter()
            .for_each(|clause| all.insert(rule, &[], clause));
    }
    let budget = queries.budget();
    for rule in (0..queries.rules.count()).filter(|&rule| queries.rules.get(rule).priority != 0) {
        match is_needed(&queries, &all, rule, &budget) {
            Ok(true) => {}
            Ok(false) => reporter.needless_priority(rule),
            Err(OutOfBudget) => return reporter.priority_undecided(rule),
        }
    }
}

fn is_needed(
    queries: &Queries,
    all: &Candidates,
    rule: RuleIndex,
    budget: &Budget,
) -> Result<bool, OutOfBudget> {
    let priority = queries.rules.get(rule).priority;
    for other in all.find(queries.clauses_of(rule), None, budget) {
        let theirs = queries.rules.get(other).priority;
        let (with, without) = (priority.cmp(&theirs), 0.cmp(&theirs));
        if other == rule || with == without {
            continue;
        }
        let by_specificity = match queries.relation(rule, other, budget)? {
            Relation::Disjoint => continue,
            Relation::Narrower => Ordering::Greater,
            Relation::Wider => Ordering::Less,
            Relation::Same | Relation::Crossing => Ordering::Equal,
        };
        if with.then(by_specificity) != without.then(by_specificity) {
            return Ok(true);
        }
    }
    budget.check().map(|()| false)
}
