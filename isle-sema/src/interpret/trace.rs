//! A record of the calls of a run, and of the rules that they fired.

use super::{Call, Value};
use crate::{RuleId, TermId};

/// Which calls to record.
#[derive(Clone, Copy, Default)]
pub(super) enum Watch {
    #[default]
    Nothing,
    Everything,
    /// The calls of this term that are not inside another call of it.
    Outermost(TermId),
    /// The calls written in the expression being evaluated.
    Written,
}

pub(super) struct TracedCall {
    pub call: Call,
    /// How many recorded calls it is inside. A tail call is inside its caller.
    pub depth: usize,
    pub fired: Vec<RuleId>,
    /// None if the run ended first.
    pub results: Option<Vec<Value>>,
}

#[derive(Default)]
pub(super) struct Trace {
    watch: Watch,
    limit: usize,
    pub calls: Vec<TracedCall>,
    /// How many calls there was no room for.
    pub omitted: u64,
    unfinished: Vec<Unfinished>,
}

/// How many calls had been recorded, and how many omitted.
pub(super) struct Mark(usize, u64);

struct Unfinished {
    index: usize,
    /// The position of its frame on the stack.
    level: usize,
    /// A tail call has taken over the frame.
    replaced: bool,
}

impl Trace {
    pub fn new(watch: Watch, limit: usize) -> Trace {
        Trace {
            watch,
            limit,
            ..Trace::default()
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.calls.len(), self.omitted)
    }

    /// Leaves out of an explanation the calls since a mark, which have all ended.
    pub fn forget_since(&mut self, Mark(calls, omitted): Mark) {
        if matches!(self.watch, Watch::Everything) {
            self.calls.truncate(calls);
            self.omitted = omitted;
        }
    }

    pub fn enter(&mut self, call: &Call, level: usize) {
        if let Some(last) = self.unfinished.last_mut() {
            last.replaced |= last.level == level;
        }
        let wanted = match self.watch {
            Watch::Nothing => false,
            Watch::Everything => true,
            Watch::Outermost(term) => term == call.term && self.unfinished.is_empty(),
            Watch::Written => self.unfinished.is_empty(),
        };
        if wanted && self.calls.len() == self.limit {
            self.omitted += 1;
        } else if wanted {
            self.calls.push(TracedCall {
                call: call.clone(),
                depth: self.unfinished.len(),
                fired: Vec::new(),
                results: None,
            });
            self.unfinished.push(Unfinished {
                index: self.calls.len() - 1,
                level,
                replaced: false,
            });
        }
    }

    /// Notes all the rules that the frame at `level` has fired so far.
    pub fn fired(&mut self, level: usize, rules: &[RuleId]) {
        let owner = self.unfinished.last();
        if let Some(owner) = owner.filter(|last| last.level == level && !last.replaced) {
            let known = &mut self.calls[owner.index].fired;
            known.extend(&rules[known.len()..]);
        }
    }

    pub fn leave(&mut self, level: usize, results: &[Value]) {
        while let Some(last) = self.unfinished.pop_if(|last| last.level == level) {
            self.calls[last.index].results = Some(results.to_vec());
        }
    }
}
