//! A program under test: its text, and what islec makes of it.

use std::collections::HashSet;

use isle_sema::interpret::Interpreter;
use isle_sema::{Checked, Options, Program};
use isle_syntax::{Code, Diagnostic, Sources, Span};

use crate::generate::text::{Spelling, spell};
use crate::host::entries;
use crate::oracle::{Case, Outcome, constant_bits};
use crate::world::Dice;

/// The faults that the generator makes no attempt to avoid.
pub const EXPECTED_FAULTS: [Code; 8] = [
    Code::Overlap,
    Code::ShadowedRule,
    Code::Contradiction,
    Code::NonExhaustiveMatch,
    Code::Undecided,
    Code::Limit,
    Code::UsedTwice,
    Code::BorrowEscapes,
];

pub struct Subject {
    pub label: String,
    /// One definition each, perhaps in two spellings.
    pub lines: Vec<String>,
    pub sources: Sources,
    pub checked: Checked,
    pub options: isle_codegen::Options,
    unroll_limit: Option<usize>,
}

impl Subject {
    /// Spreads the lines evenly over files.
    pub fn in_files(
        label: &str,
        lines: Vec<String>,
        spelling: Spelling,
        files: usize,
        unroll_limit: Option<usize>,
    ) -> Subject {
        let chunks = lines.chunks(lines.len().div_ceil(files).max(1)).enumerate();
        let texts =
            chunks.map(|(n, lines)| (format!("{n}.isle"), spell(&lines.join("\n"), spelling)));
        let sources = Sources::parse(&Vec::from_iter(texts));
        Subject {
            label: label.into(),
            checked: isle_codegen::check(
                &sources,
                &Options {
                    unroll_limit,
                    ..Options::default()
                },
            ),
            lines,
            sources,
            options: Default::default(),
            unroll_limit,
        }
    }

    pub fn new(label: &str, lines: Vec<String>) -> Subject {
        Subject::in_files(label, lines, Spelling::Sugar, 1, None)
    }

    /// Other lines, to be compiled in the same way.
    pub fn with_lines(&self, lines: Vec<String>) -> Subject {
        Subject {
            options: self.options.clone(),
            ..self.reworded(lines, Spelling::Sugar, 1)
        }
    }

    pub fn reworded(&self, lines: Vec<String>, spelling: Spelling, files: usize) -> Subject {
        Subject::in_files(&self.label, lines, spelling, files, self.unroll_limit)
    }

    /// A generated program, with names that islec accepts, and without the rules that it refuses.
    pub fn generated(seed: u64) -> Subject {
        let (label, mut dice) = (format!("seed {seed}"), Dice::new(!seed));
        let unroll_limit = dice.one_of(&[None, None, Some(0), Some(4)]);
        let seeds = std::iter::successors(Some(seed), |&seed| Some(Dice::new(seed).roll()));
        let mut subject = seeds
            .map(crate::generate::program)
            .map(|lines| Subject::in_files(&label, lines, Spelling::Sugar, 1, unroll_limit))
            .find(|subject| subject.errors().all(|error| error.code != Code::RustName))
            .unwrap();
        while subject.checked.has_errors() {
            let mut lines = subject.lines.clone();
            subject
                .errors()
                .for_each(|error| subject.repair(error, &mut lines));
            lines.retain(|line| !line.is_empty());
            subject = subject.with_lines(lines);
        }
        subject.options.split_size = dice.one_of(&[4, 8, 24, subject.options.split_size]);
        subject.options.compact = dice.chance(50);
        subject.options.trace = dice.chance(10);
        subject
    }

    /// Empties the line of the rule at fault. A term that has lost all its rules becomes an extern.
    fn repair(&self, error: &Diagnostic, lines: &mut [String]) {
        let line = |span: Span| self.sources.file(span.file).line(span.start) - 1;
        let mut places = error.labels.iter().map(|label| line(label.span));
        match places.find(|&line| self.lines[line].starts_with("(rule")) {
            Some(line)
                if EXPECTED_FAULTS.contains(&error.code)
                    || error.message.ends_with("cannot be compared") =>
            {
                lines[line].clear()
            }
            None if error.code == Code::UndefinedTerm => {
                let span = error.labels[0].span;
                lines[line(span)] +=
                    &format!(" (extern constructor {0} {0})", self.sources.text(span));
            }
            _ => panic!(
                "{}: {}\n{}",
                self.label,
                error.render(&self.sources),
                self.text()
            ),
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checked
            .diagnostics
            .iter()
            .filter(|found| found.is_error())
    }

    pub fn program(&self) -> &Program {
        &self.checked.program
    }

    /// Whether a constant has the value of another, or one that literals have.
    pub fn has_aliased_constants(&self) -> bool {
        let (program, mut seen) = (self.program(), HashSet::new());
        program.constants.iter().any(|(id, constant)| {
            let bits = constant_bits(program, id);
            !seen.insert((constant.ty, bits))
                || bits < 8 && program.types[constant.ty].int_type().is_some()
        })
    }

    pub fn rust(&self) -> String {
        isle_codegen::generate(&self.sources, &self.checked, &self.options)
    }

    /// Whether some term is in several functions because of its size.
    pub fn is_split(&self) -> bool {
        let whole = isle_codegen::Options {
            split_size: usize::MAX,
            ..self.options.clone()
        };
        isle_codegen::generate(&self.sources, &self.checked, &whole) != self.rust()
    }

    pub fn text(&self) -> String {
        String::from_iter(
            self.sources
                .files()
                .iter()
                .map(|file| format!("{}\n", file.text())),
        )
    }

    /// Calls of each term, more of them the more rules it has, and what the interpreter makes of each.
    pub fn cases(&self) -> Vec<(Case, Outcome)> {
        let interpreter = Interpreter::new(&self.checked);
        let mut cases = Vec::new();
        for (term, definition) in entries(self.program()) {
            let (mut dice, mut seen) = (Dice::new(0), HashSet::new());
            for _ in 0..40 + 8 * definition.rules.len() {
                let case = Case {
                    term,
                    seed: dice.roll(),
                };
                if seen.insert(case.text(self.program())) {
                    cases.extend(
                        case.interpret(self.program(), &interpreter)
                            .map(|outcome| (case, outcome)),
                    );
                }
            }
        }
        cases
    }
}
