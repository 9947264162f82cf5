//! Records which rules fire, for listings and coverage.

use std::collections::BTreeSet;

/// A rule of the simplifier or of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FiredRule {
    /// The file that holds the rule.
    pub file: &'static str,
    /// The rule's line in that file.
    pub line: u32,
    /// The term that it is a rule of.
    pub term: &'static str,
    /// Its name, if it has one.
    pub name: Option<&'static str>,
}

/// Collects the rules that fire.
#[derive(Default)]
pub struct Tracer {
    /// Whether rules are to be recorded.
    pub enabled: bool,
    /// Each rule that has fired.
    pub fired: BTreeSet<FiredRule>,
    /// The rule that has matched a root since this was last taken.
    pub first: Option<&'static str>,
}

impl Tracer {
    /// Notes that a rule has fired.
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
