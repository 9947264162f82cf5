//! Rules of a `multi` term that only repeat the results of another.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::queries::Queries;
use super::report::Reporter;
use crate::clauses::{Case, Clause, Condition, PlaceId};

/// Reports each rule all of whose clauses have the tests and the right side of earlier rules'.
pub fn check(queries: &Queries, reporter: &mut Reporter) {
    let mut first_with = FxHashMap::default();
    for rule in 0..queries.rules.count() {
        let mut originals = Vec::new();
        for clause in queries.clauses_of(rule) {
            originals.push(match first_with.entry((tests(clause), &clause.action)) {
                Entry::Occupied(first) => *first.get(),
                Entry::Vacant(slot) => *slot.insert(rule),
            });
        }
        if !originals.is_empty() && !originals.contains(&rule) {
            originals.sort_unstable();
            originals.dedup();
            reporter.duplicate(rule, &originals);
        }
    }
}

/// The steps, in an order that does not depend on how they were written.
fn tests(clause: &Clause) -> Vec<(PlaceId, Option<Case>, Option<PlaceId>)> {
    let tests = clause.steps.iter().map(|step| match step.condition {
        Condition::Is(case) => (step.place, Some(case), None),
        Condition::Equals(other) => (step.place, None, Some(other)),
        Condition::Yields => (step.place, None, None),
    });
    let mut tests: Vec<_> = tests.collect();
    tests.sort_unstable();
    tests
}
