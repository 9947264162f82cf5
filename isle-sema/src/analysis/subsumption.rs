//! Whether one rule makes all the tests of another, as written.
//!
//! That proves at once what would take a search for each order of the commutative terms that the
//! two rules share. It misses much, so a no means nothing.

use rustc_hash::FxHashMap;

use super::budget::Budget;
use crate::clauses::{Clause, Clauses, Condition, Place, PlaceId, Step};

/// With more pairs of clauses than this, the search is likely to be quicker.
const MAX_PAIRS: usize = 1 << 16;

/// Whether each clause of `inner` makes all the tests of some clause of `outer`.
pub fn repeats_tests(
    inner: &[Clause],
    outer: &[Clause],
    clauses: &Clauses,
    budget: &Budget,
) -> bool {
    let repeats = |inner: &Clause, outer: &Clause| {
        let mut pairing = Pairing {
            clauses,
            budget,
            loops: FxHashMap::default(),
        };
        outer.steps.iter().all(|wanted| {
            budget.spend(1 + inner.steps.len() / 16)
                && inner
                    .steps
                    .iter()
                    .any(|step| pairing.same_step(wanted, step))
        })
    };
    inner.len() * outer.len() <= MAX_PAIRS
        && inner
            .iter()
            .all(|inner| outer.iter().any(|outer| repeats(inner, outer)))
}

/// Each rule has its own loops over operand orders and cuts. The outer rule is free to take, in each
/// of its loops, the turn that the inner rule took in one over the same values.
struct Pairing<'a> {
    clauses: &'a Clauses,
    budget: &'a Budget,
    loops: FxHashMap<PlaceId, PlaceId>,
}

impl Pairing<'_> {
    fn same_step(&mut self, outer: &Step, inner: &Step) -> bool {
        let places = &self.clauses.places;
        if let (Place::Orders { .. }, Place::Orders { .. })
        | (Place::Cuts { .. }, Place::Cuts { .. }) =
            (&places[outer.place].place, &places[inner.place].place)
            && self.same_inputs(outer.place, inner.place)
        {
            self.loops.insert(outer.place, inner.place);
        }
        match (outer.condition, inner.condition) {
            (Condition::Equals(a), Condition::Equals(b)) => {
                self.same_place(outer.place, inner.place) && self.same_place(a, b)
                    || self.same_place(outer.place, b) && self.same_place(a, inner.place)
            }
            (a, b) => a == b && self.same_place(outer.place, inner.place),
        }
    }

    fn same_inputs(&self, outer: PlaceId, inner: PlaceId) -> bool {
        let [outer, inner] = [outer, inner].map(|place| self.clauses.places[place].place.inputs());
        self.budget.spend(1) && outer.zip(inner).all(|(a, b)| self.same_place(a, b))
    }

    fn same_place(&self, outer: PlaceId, inner: PlaceId) -> bool {
        let places = &self.clauses.places;
        if !places[outer].reordered {
            return outer == inner;
        }
        let same_operation = match (&places[outer].place, &places[inner].place) {
            (Place::Orders { .. } | Place::Cuts { .. }, _) => {
                return self.loops.get(&outer) == Some(&inner);
            }
            (
                Place::Field {
                    variant: a,
                    index: i,
                    ..
                },
                Place::Field {
                    variant: b,
                    index: j,
                    ..
                },
            ) => (a, i) == (b, j),
            (Place::Extract { term: a, .. }, Place::Extract { term: b, .. })
            | (Place::Call { term: a, .. }, Place::Call { term: b, .. }) => a == b,
            (Place::Output { index: i, .. }, Place::Output { index: j, .. }) => i == j,
            _ => false,
        };
        same_operation && self.same_inputs(outer, inner)
    }
}
