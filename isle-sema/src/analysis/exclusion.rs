//! Whether two rules plainly exclude each other.
//!
//! The search tries the alternatives of one `or` after those of another, so it may try every
//! combination before it meets the one test that keeps two rules apart. This looks at each `or` by
//! itself. It misses much, so a no means nothing.

use super::bounds::Bounds;
use super::budget::Budget;
use crate::clauses::{Case, Clause, Clauses, Condition, Place, PlaceId, Step};
use crate::stdlib::{StdFunction, StdOp};
use crate::{Extractor, Literal, Program};

/// Lists of steps, all those of one of which pass if the clause matches.
type Requirement<'a> = Vec<&'a [Step]>;

fn requirements<'a>(clause: &'a Clause, clauses: &'a Clauses) -> Vec<Requirement<'a>> {
    let choices = clause
        .steps
        .iter()
        .filter_map(|step| clauses.choices.get(&step.place));
    let of_choices = choices.filter(|choice| !choice.negated).map(|choice| {
        choice
            .alternatives
            .iter()
            .map(|alternative| &alternative.steps[..])
            .collect()
    });
    of_choices.chain([vec![&clause.steps[..]]]).collect()
}

/// The place that a step keeps within a range or to one integer.
fn interval(step: &Step, program: &Program, clauses: &Clauses) -> Option<(PlaceId, Bounds)> {
    match (step.condition, &clauses.places[step.place].place) {
        (Condition::Is(Case::Literal(Literal::Int(value))), _) => Some((
            step.place,
            Bounds {
                low: value,
                high: value,
            },
        )),
        (Condition::Yields, &Place::Extract { term, input, .. }) => {
            match program.terms[term].extractor {
                Some(Extractor::Std(StdFunction {
                    op: StdOp::Range(low, high),
                    ..
                })) => Some((input, Bounds { low, high })),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Whether each clause of one rule contradicts each clause of the other.
pub fn exclude_each_other(
    a: &[Clause],
    b: &[Clause],
    program: &Program,
    clauses: &Clauses,
    budget: &Budget,
) -> bool {
    let contradicts = |own: &Step, other: &Step| {
        let differ = match (own.condition, other.condition) {
            (Condition::Is(a), Condition::Is(b)) => own.place == other.place && a != b,
            _ => match [own, other].map(|step| interval(step, program, clauses)) {
                [Some((place, a)), Some((same, b))] => place == same && a.meet(b).count() == 0,
                _ => false,
            },
        };
        differ && !clauses.places[own.place].reordered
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
