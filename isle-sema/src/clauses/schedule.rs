//! The order in which a right side makes its calls.
//!
//! The code generator emits this order and the verifier proves it, so the two cannot disagree. A
//! call that runs in order does so where it is written. Any other runs just before its value is
//! first needed, or never.

use rustc_hash::FxHashSet;

use super::{Action, Clauses, Place, PlaceId};

impl Clauses {
    /// The `Call` places of a right side, as they run. Those that its left side made are left out.
    pub fn schedule(&self, action: &Action) -> Vec<PlaceId> {
        let mut known = action.inputs.iter().copied().collect();
        let mut calls = Vec::new();
        for &root in action.effects.iter().chain([&action.result]) {
            self.schedule_place(root, &mut known, &mut calls);
        }
        calls
    }

    fn schedule_place(
        &self,
        id: PlaceId,
        known: &mut FxHashSet<PlaceId>,
        calls: &mut Vec<PlaceId>,
    ) {
        if known.insert(id) {
            let place = &self.places[id].place;
            for input in place.inputs() {
                self.schedule_place(input, known, calls);
            }
            calls.extend(matches!(place, Place::Call { .. }).then_some(id));
        }
    }
}
