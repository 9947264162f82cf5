//! Puts each node of a trie into words. Values get the names that the rules give them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use isle_codegen::trie::{self, Arm, Node};
use isle_sema::clauses::{Case, Clauses, Place, PlaceId, Yield};
use isle_sema::{Checked, Program, TermId};
use isle_syntax::Sources;

use super::{Kind, Mentions, Step};
use crate::abridged;

const MAX_RIGHT_SIDE: usize = 48;

/// Calls that were never made by a step of their own are spelled out to this depth.
const MAX_NESTING: usize = 4;

/// The trie of a term that has rules, in a program without errors.
pub fn describe(sources: &Sources, checked: &Checked, term: TermId) -> Step {
    let (program, matcher) = (&checked.program, &checked.matchers[term]);
    let clauses = &matcher.clauses;
    let mut describer = Describer {
        sources,
        program,
        clauses,
        parts: BTreeMap::new(),
        written_names: BTreeMap::new(),
        names: BTreeMap::new(),
        scope: Vec::new(),
        taken: BTreeSet::new(),
        mentions: Mentions::default(),
    };
    for (id, info) in clauses.places.iter() {
        let key = match info.place {
            Place::Arg(index) => (Whole::Arguments, index),
            Place::Field { of, variant, index } => (Whole::Variant(of, variant), index),
            Place::Output { of, index } => (Whole::Call(of), index),
            _ => continue,
        };
        describer.parts.insert(key, id);
    }
    for clause in &clauses.clauses {
        for &(var, place) in &clause.bindings {
            let var = &program.rules[clause.rule].vars[var];
            if var.written {
                describer.written_names.entry(place).or_insert(&var.name);
            }
        }
    }
    let names = describer.name_parts(Whole::Arguments, program.terms[term].params.len());
    let children = describer.block(&trie::build(program, term, matcher));
    Step::new(
        Kind::Term,
        call(&program.terms[term].name, &names),
        children,
    )
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Whole {
    Arguments,
    Variant(PlaceId, TermId),
    Call(PlaceId),
}

struct Describer<'a> {
    sources: &'a Sources,
    program: &'a Program,
    clauses: &'a Clauses,
    parts: BTreeMap<(Whole, u32), PlaceId>,
    written_names: BTreeMap<PlaceId, &'a str>,
    /// The names in scope, and the order in which they came.
    names: BTreeMap<PlaceId, String>,
    scope: Vec<PlaceId>,
    taken: BTreeSet<String>,
    /// What has been put into words since the last step was made.
    mentions: Mentions,
}

fn call(head: &str, args: &[String]) -> String {
    let args: String = args.iter().flat_map(|arg| [" ", arg]).collect();
    format!("({head}{args})")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        snake.extend((before.is_lowercase() && letter.is_uppercase()).then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}

impl Describer<'_> {
    fn name(&mut self, place: PlaceId) -> String {
        if let Some(name) = self.names.get(&place) {
            return name.clone();
        }
        let info = &self.clauses.places[place];
        let field = match info.place {
            Place::Field { variant, index, .. } => self.field_name(variant, index),
            _ => None,
        };
        let written = field.or(self.written_names.get(&place).copied());
        let stem = written.map_or_else(
            || {
                snake_case(match &self.program.types[info.ty] {
                    ty if ty.list().is_some() => "list",
                    ty => &ty.name,
                })
            },
            String::from,
        );
        let gap = if stem.ends_with(|last: char| last.is_ascii_digit()) {
            "_"
        } else {
            ""
        };
        let numbered = (2..).map(|number| format!("{stem}{gap}{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        let name = candidates
            .find(|name| !self.taken.contains(name))
            .unwrap_or_default();
        self.taken.insert(name.clone());
        self.names.insert(place, name.clone());
        self.scope.push(place);
        name
    }

    fn field_name(&self, variant: TermId, index: u32) -> Option<&str> {
        let fields = &self.program.terms[variant].variant()?.field_names;
        Some(&fields.get(index as usize)?.0)
    }

    fn name_parts(&mut self, whole: Whole, count: usize) -> Vec<String> {
        let name = |index| match self.parts.get(&(whole, index)) {
            Some(&part) => self.name(part),
            None => "_".into(),
        };
        (0..count as u32).map(name).collect()
    }

    /// Runs `describe`, and forgets the names that it gives.
    fn scoped<T>(&mut self, describe: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let described = describe(self);
        for place in self.scope.split_off(outer) {
            self.taken
                .remove(&self.names.remove(&place).unwrap_or_default());
        }
        described
    }

    /// A step without children, for a line that has just been put into words.
    fn step(&mut self, kind: Kind, line: String) -> Step {
        let mentions = std::mem::take(&mut self.mentions);
        Step {
            mentions,
            ..Step::new(kind, line, Vec::new())
        }
    }

    /// As `step`, with the steps of `body` below it.
    fn step_before(&mut self, kind: Kind, line: String, body: &[Node]) -> Step {
        let mut step = self.step(kind, line);
        step.children = self.block(body);
        step
    }

    fn mention(&mut self, name: String) -> String {
        self.mentions.names.push(name.clone());
        name
    }

    /// A variant can be asked for with or without the name of its type.
    fn term_name(&mut self, term: TermId) -> String {
        let term = &self.program.terms[term];
        self.mentions
            .names
            .extend(term.variant().map(|variant| variant.name.clone()));
        self.mention(term.name.clone())
    }

    fn value(&mut self, place: PlaceId, depth: usize) -> String {
        match self.names.get(&place) {
            Some(name) => {
                self.mentions.values.push(place);
                name.clone()
            }
            None if depth > MAX_NESTING => "…".into(),
            None => self.computation(place, depth),
        }
    }

    fn computation(&mut self, place: PlaceId, depth: usize) -> String {
        let place = &self.clauses.places[place].place;
        let inputs: Vec<String> = place
            .inputs()
            .map(|input| self.value(input, depth + 1))
            .collect();
        match *place {
            Place::Arg(index) => format!("argument {index}"),
            Place::Literal(_, literal) => self.mention(literal.to_string()),
            Place::Const(constant) => self.mention(self.program.constants[constant].name.clone()),
            Place::Field { variant, index, .. } => match self.field_name(variant, index) {
                Some(field) => format!("{}.{field}", inputs[0]),
                None => format!("{}.{index}", inputs[0]),
            },
            Place::Output { index, .. } => format!("{}.{index}", inputs[0]),
            Place::Extract { term, .. } | Place::Call { term, .. } => {
                call(&self.term_name(term), &inputs)
            }
            Place::Choice { .. } => "these alternatives".into(),
            Place::Cuts { .. } => format!("each cut of {}", inputs[0]),
            Place::Orders { .. } => format!("both orders of {}", inputs.join(" ")),
        }
    }

    /// `results = call`, or for an extractor `(pattern results) = input`.
    fn binding(&mut self, place: PlaceId, connective: &str) -> String {
        let (info, whole) = (&self.clauses.places[place], Whole::Call(place));
        let (left, right) = match info.place {
            Place::Extract { term, input, .. } => {
                let input = self.value(input, 0);
                let outputs = self.name_parts(whole, self.program.terms[term].params.len());
                (call(&self.term_name(term), &outputs), input)
            }
            Place::Orders { .. } | Place::Cuts { .. } => (
                self.name_parts(whole, 2).join(" "),
                self.computation(place, 0),
            ),
            _ if info.yields == Yield::One => (self.name(place), self.computation(place, 0)),
            _ => (
                self.name_parts(whole, 1).remove(0),
                self.computation(place, 0),
            ),
        };
        format!("{left} {connective} {right}")
    }

    fn block(&mut self, nodes: &[Node]) -> Vec<Step> {
        self.scoped(|this| nodes.iter().filter_map(|node| this.node(node)).collect())
    }

    fn node(&mut self, node: &Node) -> Option<Step> {
        Some(match *node {
            // A call that may fail is shown where its result is tested.
            Node::Compute(place) if self.clauses.places[place].yields != Yield::One => return None,
            // So is one whose result has no name, as in `(if-let true (has_bmi1))`.
            Node::Compute(place)
                if matches!(self.clauses.places[place].place, Place::Call { .. })
                    && !self.written_names.contains_key(&place) =>
            {
                return None;
            }
            Node::Compute(place) => {
                let outer = self.scope.len();
                let line = format!("let {}", self.binding(place, "="));
                Step {
                    defines: self.scope[outer..].to_vec(),
                    ..self.step(Kind::Let, line)
                }
            }
            Node::Switch {
                place, ref arms, ..
            } => {
                let subject = self.value(place, 0);
                let step = self.step(Kind::Match, format!("match {subject}"));
                let children = arms
                    .iter()
                    .map(|arm| self.scoped(|this| this.arm(place, arm)))
                    .collect();
                Step {
                    subject,
                    children,
                    ..step
                }
            }
            Node::Equal { a, b, ref body } => {
                let line = format!("if {} == {}", self.value(a, 0), self.value(b, 0));
                self.step_before(Kind::Test, line, body)
            }
            Node::Yields {
                place, ref body, ..
            } => self.scoped(|this| {
                let line = match this.clauses.places[place].yields {
                    Yield::Many => format!("for {}", this.binding(place, "in")),
                    _ => format!("if let {}", this.binding(place, "=")),
                };
                this.step_before(Kind::Test, line, body)
            }),
            Node::Choose {
                place,
                ref alternatives,
                ref body,
            } => self.scoped(|this| this.choice(place, alternatives, body)),
            Node::Pick(choice, _) if self.clauses.choices[&choice].negated => {
                Step::new(Kind::Let, "stop".into(), Vec::new())
            }
            Node::Pick(choice, index) => {
                let outputs = self.clauses.choices[&choice].alternatives[index]
                    .outputs
                    .iter();
                let values: String = outputs
                    .map(|&output| format!(" {}", self.value(output, 0)))
                    .collect();
                self.step(Kind::Let, format!("yield{values}"))
            }
            Node::Fire(clause) => self.rule(clause),
        })
    }

    fn choice(&mut self, place: PlaceId, alternatives: &[trie::Block], body: &[Node]) -> Step {
        let outputs = self.clauses.choices[&place]
            .alternatives
            .first()
            .map_or(0, |first| first.outputs.len());
        let names: String = self
            .name_parts(Whole::Call(place), outputs)
            .iter()
            .flat_map(|name| [name, " "])
            .collect();
        let mut parts: Vec<Step> = (1..)
            .zip(alternatives)
            .map(|(number, tests)| {
                Step::new(
                    Kind::Test,
                    format!("alternative #{number}"),
                    self.block(tests),
                )
            })
            .collect();
        parts.push(Step::new(Kind::Test, "do".into(), self.block(body)));
        let title = match self.clauses.choices[&place].negated {
            true => "unless one of these alternatives matches".into(),
            false => format!("for {names}in {}", self.computation(place, 0)),
        };
        Step {
            children: parts,
            ..self.step(Kind::Test, title)
        }
    }

    fn arm(&mut self, place: PlaceId, arm: &Arm) -> Step {
        let spell = |&case: &Case| match case {
            Case::Literal(literal) => self.mention(literal.to_string()),
            Case::Const(constant) => self.mention(self.program.constants[constant].name.clone()),
            Case::Variant(variant) => {
                let term = &self.program.terms[variant];
                let mut parts = self.name_parts(Whole::Variant(place, variant), term.params.len());
                if let Some(rest) = parts
                    .last_mut()
                    .filter(|_| self.program.list_of(variant).is_some())
                {
                    rest.insert_str(0, "..");
                }
                call(&self.term_name(variant), &parts)
            }
        };
        let cases: Vec<String> = arm.cases.iter().map(spell).collect();
        self.step_before(Kind::Case, cases.join(" or "), &arm.body)
    }

    fn rule(&mut self, clause: usize) -> Step {
        let id = self.clauses.clauses[clause].rule;
        let rule = &self.program.rules[id];
        let file = self.sources.file(rule.span.file);
        let file_name = Path::new(file.name())
            .file_name()
            .unwrap_or_default()
            .display();
        let priority = match rule.priority {
            0 => String::new(),
            priority => format!(", priority {priority}"),
        };
        let place = format!("{file_name}:{}", file.line(rule.span.start));
        let title = match &rule.name {
            Some((name, _)) => format!("rule {name} ({place}){priority}"),
            None => format!("rule ({place}){priority}"),
        };
        let right_side = abridged(self.sources, rule.body.span, MAX_RIGHT_SIDE);

        // Where a variable of the right side has another name in the picture, both are given.
        let shown: Vec<&str> = right_side.split([' ', '(', ')']).collect();
        let mut renamed = Vec::new();
        for &(var, place) in &self.clauses.clauses[clause].bindings {
            let var = &rule.vars[var];
            if var.written && shown.contains(&var.name.as_str()) {
                let value = self.value(place, 0);
                renamed.extend((var.name != value).then(|| format!("{} = {value}", var.name)));
            }
        }
        let mut step = self.step(Kind::Rule(id), title);
        // A rule is known by its name or its place, and not by what its right side calls.
        let name = rule.name.iter().map(|(name, _)| name.clone());
        step.mentions.names = name.chain([place]).collect();
        step.lines.push(format!("=> {right_side}"));
        step.lines
            .extend((!renamed.is_empty()).then(|| format!("where {}", renamed.join(", "))));
        step
    }
}
