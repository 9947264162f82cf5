//! A decision trie as a tree of labelled steps, and that tree as text, DOT or SVG.

mod describe;
mod draw;
mod svg;

use std::collections::BTreeSet;

use isle_sema::RuleId;
use isle_sema::clauses::PlaceId;

pub use describe::describe;
pub use draw::{dot, text};
pub use svg::svg;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Term,
    /// Its children are cases, of which at most one applies.
    Match,
    Case,
    Test,
    /// A call whose results later siblings use.
    Let,
    Rule(RuleId),
    Omitted,
}

/// One box of the picture. Its children are tried in order, until a rule fires.
pub struct Step {
    kind: Kind,
    lines: Vec<String>,
    mentions: Mentions,
    /// The value that a `Match` looks at.
    subject: String,
    /// The values to which a `Let` gives names.
    defines: Vec<PlaceId>,
    children: Vec<Step>,
}

/// What the lines of a step speak of.
#[derive(Default)]
struct Mentions {
    /// Variants, constants, literals and terms; for a rule, its name and its `file:line`.
    names: Vec<String>,
    /// The values that they call by the name of a variable.
    values: Vec<PlaceId>,
}

impl Step {
    fn new(kind: Kind, line: String, children: Vec<Step>) -> Step {
        Step {
            kind,
            lines: vec![line],
            mentions: Mentions::default(),
            subject: String::new(),
            defines: Vec::new(),
            children,
        }
    }

    fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Step)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }

    /// Keeps only the steps that name `word`, with all that is above and below them. False if none
    /// does. It must be called before [`Step::join_chains`].
    pub fn keep_paths_through(&mut self, word: &str) -> bool {
        let is_test_or_rule = !matches!(self.kind, Kind::Term | Kind::Let);
        if is_test_or_rule && self.mentions.names.iter().any(|name| name == word) {
            return true;
        }
        // From the last child to the first, so that a `Let` is kept if a later step uses its value.
        let mut used = BTreeSet::new();
        let mut kept = Vec::new();
        for mut child in std::mem::take(&mut self.children).into_iter().rev() {
            if child.keep_paths_through(word)
                || child.defines.iter().any(|value| used.contains(value))
            {
                child.walk(&mut |step| used.extend(step.mentions.values.iter().copied()));
                kept.push(child);
            }
        }
        self.children = kept.into_iter().rev().collect();
        !self.children.is_empty()
    }

    /// Makes one step of each run of tests that has no choice in it.
    pub fn join_chains(&mut self) {
        self.children.iter_mut().for_each(Step::join_chains);
        if self.kind == Kind::Match && self.children.len() == 1 {
            let mut case = self.children.remove(0);
            case.lines[0] = format!("if {} is {}", self.subject, case.lines[0]);
            *self = Step {
                kind: Kind::Test,
                ..case
            };
        }
        let lets = self
            .children
            .iter()
            .take_while(|child| child.kind == Kind::Let)
            .count();
        self.lines
            .extend(self.children.drain(..lets).flat_map(|child| child.lines));
        if let (Kind::Test | Kind::Case, [only]) = (self.kind, &self.children[..])
            && only.kind == Kind::Test
        {
            let only = self.children.remove(0);
            self.lines.extend(only.lines);
            self.children = only.children;
        }
    }

    /// Replaces what lies below this many levels with a count of its rules.
    pub fn cut(&mut self, depth: usize) {
        if depth > 0 {
            return self
                .children
                .iter_mut()
                .for_each(|child| child.cut(depth - 1));
        }
        let mut rules = BTreeSet::new();
        self.walk(&mut |step| {
            if let Kind::Rule(rule) = step.kind {
                rules.insert(rule);
            }
        });
        if self
            .children
            .iter()
            .any(|child| !matches!(child.kind, Kind::Rule(_)))
        {
            let line = format!(
                "… {} rule{}",
                rules.len(),
                if rules.len() == 1 { "" } else { "s" }
            );
            self.children = vec![Step::new(Kind::Omitted, line, Vec::new())];
        }
    }
}
