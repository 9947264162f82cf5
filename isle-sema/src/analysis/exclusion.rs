//! Whether two rules plainly exclude each other.
//!
//! The search tries the alternatives of one `or` after those of another, so it may try every
//! combination before it meets the one test that keeps two rules apart. This looks at each `or` by
//! itself. It misses much, so a no means nothing.

use super::budget::Budget;
use crate::clauses::{Clause, Clauses, Condition, Step};

/// Lists of steps, all those of one of which pass if the clause matches.
type Requirement<'a> = Vec<&'a [Step]>;

fn requirements<'a>(clause: &'a Clause, clauses: &'a Clauses) -> Vec<Requirement<'a>> {
    let choices = clause
        .steps
        .iter()
        .filter_map(|step| clauses.choices.get(&step.place));
    let of_choices = choices.map(|choice| {
        choice
            .alternatives
            .iter()
            .map(|alternative| &alternative.steps[..])
            .collect()
    });
    of_choices.chain([vec![&clause.steps[..]]]).collect()
}

/// Whether each clause of one rule contradicts each clause of the other.
pub fn exclude_each_other(a: &[Clause], b: &[Clause], clauses: &Clauses, budget: &Budget) -> bool {
    let contradicts = |own: &Step, other: &Step| {
        own.place == other.place
            && own.condition != other.condition
            && matches!(
                (own.condition, other.condition),
                (Condition::Is(_), Condition::Is(_))
            )
            && !clauses.places[own.place].reordered
    };
    let contradict = |own: &[Step], other: &[Step]| {
        budget.spend(1 + own.len() * other.len() / 16)
            && own
                .iter()
                .any(|own| other.iter().any(|other| contradicts(own, other)))
    };
    let conflict = |own: &Requirement, other: &Requirement| {
        own.iter()
            .all(|own| other.iter().all(|other| contradict(own, other)))
    };
    a.iter().all(|a| {
        let own = requirements(a, clauses);
        b.iter().all(|b| {
            let others = requirements(b, clauses);
            own.iter()
                .any(|own| others.iter().any(|other| conflict(own, other)))
        })
    })
}
