//! A decision trie as a tree of labelled steps, and that tree as text, DOT or SVG.

mod describe;
mod draw;
mod svg;

use std::collections::BTreeSet;

use isle_sema::RuleId;
use isle_syntax::{FileId, Sources, Span};

pub use describe::describe;
pub use draw::{dot, text};
pub use svg::svg;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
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

/// The children are tried in order, until a rule fires.
pub struct Step {
    pub kind: Kind,
    pub lines: Vec<String>,
    /// The names that a `Let` gives.
    defines: Vec<String>,
    pub children: Vec<Step>,
}

impl Step {
    fn new(kind: Kind, line: String, children: Vec<Step>) -> Step {
        Step {
            kind,
            lines: vec![line],
            defines: Vec::new(),
            children,
        }
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .flat_map(|line| line.split([' ', '(', ')', ',']))
    }

    fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Step)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }

    /// Keeps the steps that name `word`, all below them and the way to them. False if none does.
    pub fn keep_paths_through(&mut self, word: &str) -> bool {
        let is_named = |found: &str| found == word || found.rsplit('.').next() == Some(word);
        let names_it = match self.kind {
            Kind::Term | Kind::Let => false,
            // A rule is known by its name or its `file:line`, not by its right side.
            Kind::Rule(_) => self.lines[0]
                .split([' ', '(', ')'])
                .skip(1)
                .take_while(|word| *word != ",")
                .any(is_named),
            _ => self.words().any(is_named),
        };
        if names_it {
            return true;
        }
        let mut used = BTreeSet::new();
        let mut kept = Vec::new();
        for mut child in std::mem::take(&mut self.children).into_iter().rev() {
            if child.keep_paths_through(word)
                || child.defines.iter().any(|name| used.contains(name))
            {
                let variable = |word: &str| word.split('.').next().map(String::from);
                child.walk(&mut |step| used.extend(step.words().filter_map(variable)));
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
            let subject = self.lines[0].trim_start_matches("match ");
            case.lines[0] = format!("if {subject} is {}", case.lines[0]);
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

/// The start of a pattern or expression, on one line and without comments.
pub fn abridged(sources: &Sources, span: Span, most: usize) -> String {
    let piece = Sources::from_iter([isle_syntax::File::parse("", sources.text(span)).into()]);
    let whole: String = piece
        .forms(FileId(0))
        .map(|form| form.to_string())
        .collect();
    match whole.chars().count() > most {
        true => whole.chars().take(most - 1).chain(['…']).collect(),
        false => whole,
    }
}
