//! Records which rules fire, for listings and coverage.

use std::collections::BTreeSet;

/// A rule of the simplifier or of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FiredRule {
    pub file: &'static str,
    pub line: u32,
    pub term: &'static str,
    pub name: Option<&'static str>,
}

#[derive(Default)]
pub struct Tracer {
    pub enabled: bool,
    pub(crate) fired: BTreeSet<FiredRule>,
    /// The first rule to fire since this was last taken: the one that matched the root.
    pub(crate) first: Option<&'static str>,
}

impl Tracer {
    #[cold]
    pub fn record(&mut self, rule: FiredRule) {
        self.first.get_or_insert(rule.name.unwrap_or(rule.term));
        self.fired.insert(rule);
    }
}
