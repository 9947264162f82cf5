//! Finds the calls that one path through a trie could make twice.
//!
//! Two rules may want one call, each behind a guard of its own. The call cannot move ahead of the
//! guards, so it gets a slot in the block that holds both: the first to need it fills it.

use isle_sema::clauses::{Clauses, Place, PlaceId, PlaceInfo, Yield, compare_places};
use isle_sema::{Origin, Program, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::trie::{Node, always_fires};

/// The calls that need slots, by the address of their block.
pub(super) type Repeats = FxHashMap<*const Node, Vec<PlaceId>>;

/// The calls made in a subtree, and whether matching can go on after each.
type Calls = FxHashMap<PlaceId, bool>;

struct Finder<'a> {
    program: &'a Program,
    clauses: &'a Clauses,
    places: &'a Table<PlaceId, PlaceInfo>,
    multi: bool,
    repeats: Repeats,
}

pub(super) fn find_repeats(
    program: &Program,
    clauses: &Clauses,
    multi: bool,
    trie: &[Node],
) -> Repeats {
    let mut finder = Finder {
        program,
        clauses,
        places: &clauses.places,
        multi,
        repeats: Repeats::default(),
    };
    finder.block(trie);
    finder.repeats
}

impl Finder<'_> {
    fn block(&mut self, block: &[Node]) -> Calls {
        let mut calls = Calls::default();
        let mut repeated = Vec::new();
        for node in block {
            let later = self.node(node);
            let retries = matches!(node, Node::Choose { place, .. } if !self.clauses.choices[place].negated)
                || matches!(*node, Node::Yields { place, .. } if self.places[place].place.is_backtracking());
            let is_repeated = |&(call, &goes_on): &(&PlaceId, &bool)| {
                retries && goes_on || calls.get(call) == Some(&true)
            };
            repeated.extend(later.iter().filter(is_repeated).map(|(&call, _)| call));
            merge(&mut calls, later);
        }
        if !repeated.is_empty() {
            repeated.sort_unstable_by(|&a, &b| compare_places(self.places, a, b));
            repeated.dedup();
            self.repeats.insert(block.as_ptr(), repeated);
        }
        if !self.multi && always_fires(block) {
            calls.values_mut().for_each(|goes_on| *goes_on = false);
        }
        calls
    }

    fn node(&mut self, node: &Node) -> Calls {
        let mut calls = Calls::default();
        node.bodies()
            .for_each(|body| merge(&mut calls, self.block(body)));
        match *node {
            // What depends on a loop's item is a different call in each turn.
            Node::Yields { place, .. } | Node::Choose { place, .. }
                if self.places[place].yields == Yield::Many =>
            {
                let mut independent = FxHashSet::default();
                calls.retain(|&call, _| !self.depends_on(call, place, &mut independent));
            }
            Node::Compute(call)
            | Node::Yields {
                place: call,
                computed: false,
                ..
            } if self.is_worth_a_slot(call) => {
                calls.insert(call, true);
            }
            _ => {}
        }
        calls
    }

    fn depends_on(
        &self,
        place: PlaceId,
        source: PlaceId,
        independent: &mut FxHashSet<PlaceId>,
    ) -> bool {
        // A place is always made after its inputs.
        if place <= source || independent.contains(&place) {
            return place == source;
        }
        let depends = self.places[place]
            .place
            .inputs()
            .any(|input| self.depends_on(input, source, independent));
        if !depends {
            independent.insert(place);
        }
        depends
    }

    fn is_worth_a_slot(&self, call: PlaceId) -> bool {
        let info = &self.places[call];
        let (Place::Call { term, .. } | Place::Extract { term, .. }) = info.place else {
            return false;
        };
        matches!(self.program.terms[term].origin, Origin::Declared)
            && !info.gives_once(self.program)
    }
}

fn merge(into: &mut Calls, mut from: Calls) {
    if from.len() > into.len() {
        std::mem::swap(into, &mut from);
    }
    for (call, goes_on) in from {
        *into.entry(call).or_insert(false) |= goes_on;
    }
}
