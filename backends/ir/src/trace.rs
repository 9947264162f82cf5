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
    pub fired: BTreeSet<FiredRule>,
    /// The rule that has matched a root since this was last taken.
    pub first: Option<&'static str>,
}

impl Tracer {
    #[cold]
    pub fn record(&mut self, rule: FiredRule) {
        if matches!(rule.term, "lower" | "lower_effect" | "extend_to_64") {
            self.first.get_or_insert(rule.name.unwrap_or(rule.term));
        }
        // `lower` hands every vector on to this term, whose rule says more.
        if rule.term == "lower_vector" {
            self.first = rule.name;
        }
        self.fired.insert(rule);
    }
}
