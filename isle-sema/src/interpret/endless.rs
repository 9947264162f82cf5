//! Short runs that look for an input on which rules never finish. The lint `rule-loop` makes them.

use super::trace::{Trace, Watch};
use super::{FaultKind, Heap, Host, Machine, Value};
use crate::{Rewrite, RuleId, TermId};

/// A run is given up after this many nested changes or calls.
const HORIZON: usize = 64;

/// A host that knows nothing, so whatever a run finds holds for every host.
pub(crate) struct NoHost;

impl Host for NoHost {
    fn construct(&mut self, _: &mut Heap, _: TermId, _: &[Value]) -> Option<Vec<Value>> {
        None
    }

    fn extract(&mut self, _: &mut Heap, _: TermId, _: Value) -> Option<Vec<Vec<Value>>> {
        None
    }
}

/// The rules that were at work when a run was given up.
pub(crate) struct Unfinished {
    pub rules: Vec<RuleId>,
    /// It had come back to an earlier tree or call, so it certainly has no end.
    pub repeats: bool,
}

impl<'p> Machine<'p> {
    pub(crate) fn try_rewrite(&mut self, rewrite: &'p Rewrite, tree: Value) -> Option<Unfinished> {
        self.max_nested_changes = HORIZON;
        match self.rewrite(rewrite, tree).err()?.kind {
            FaultKind::Endless { rules, repeats, .. } => Some(Unfinished { rules, repeats }),
            _ => None,
        }
    }

    pub(crate) fn try_call(&mut self, term: TermId, args: &[Value]) -> Option<Unfinished> {
        self.trace = Trace::new(Watch::Everything, 8 * HORIZON);
        let outcome = self.call(term, args);
        let mut open = std::mem::take(&mut self.trace).calls;
        if !matches!(outcome.err()?.kind, FaultKind::OutOfFuel(_)) {
            return None;
        }
        // Each of the calls that never returned is inside the one before it.
        open.retain(|traced| traced.results.is_none());
        let again = open
            .iter()
            .skip(1)
            .position(|inner| inner.call.term == term && inner.call.args == args);
        let at_work = match again {
            Some(position) => &open[..=position],
            None => open.get(HORIZON..)?,
        };
        let mut rules: Vec<RuleId> = at_work
            .iter()
            .flat_map(|traced| traced.fired.iter().copied())
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        rules.retain(|&rule| seen.insert(rule));
        Some(Unfinished {
            rules,
            repeats: again.is_some(),
        })
    }
}
