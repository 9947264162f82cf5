//! Random damage to ISLE text. Most of it keeps the parentheses balanced, to get past the reader.

use std::ops::Range;

use isle_syntax::{FileId, Kind, Sexp, Sources};
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

/// `X` stands for the expression replaced, `Y` for some other.
#[rustfmt::skip]
const TEMPLATES: &[&str] = &[
    "", "()", "(X)", "X X", "X Y", "Y X", "(Y X)", "(X Y)", "_", "v @ X", "X @ Y",
    "(or X X)", "(or X Y)", "(or X _)", "(or)", "(and X Y)", "(and X X)", "(and)", "(comm X)",
    "(match X (_ X))", "(match X (Y Y) (v X))", "(match Y (X X))", "(let ((v Y X)) v)", "(let () X)",
    "(if X) X", "(if-let X Y) X", "(if-let Y X) X", "(when Y) X", "(unless X) X", "(ref X)",
    "X once", "X extern", "X nodebug", "X (region r)", "pure X", "multi X", "partial X", "rec X",
    "infallible X", "1 X", "-1 X", "9223372036854775807 X", "-9223372036854775808 X",
    "0", "1", "-1", "255", "256", "0x", "340282366920938463463374607431768211455",
    "-340282366920938463463374607431768211456", "true", "#f", "$X", "bool", "u8", "i128", "X.Y",
    "(not X)", "(range X Y)", "(range 0 1)", "..", "X ..", "(if Y X X)", "(let ((v X)) v)", "X (derive Ord Copy)",
    "\"s\"", "1.5", "-1e999", "str", "f64", "(list)", "(list X)", "(list X ..Y)", "(list .. X ..)", "(list ..v X)",
    "(map Y X)", "(length X)",
];

/// `T` stands for the head of some list, `Y` for some expression, `A` for some atom.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "(region r)", "(region s (within r))", "(region r (within r))", "(use std)",
    "(commutative T 0 1)", "(commutative T 0 1 always)", "(commutative T 1 2 always)",
    "(convert A A T)", "(extern constructor T T)", "(extern extractor T T)", "(extern const $A A)",
    "(extractor (T A) Y)", "(extractor (T A A) Y)", "(decl T (A) A)", "(type A (enum (A A) A))",
    "(type A (struct A A))", "(type A once (primitive A))", "(rule Y Y)", "(rule 1 Y Y Y)",
    "(test t Y => Y)", "(test t (stub Y Y) Y => (fails))", "(deny gap A)",
    "(warn unused-term unused-variable needless-priority)",
];

const NOISE: &[&str] = &[
    "(", ")", ";", "(;", ";)", "(;;", "@", "\"", "\r", "\r\n", "\t", "\0", "\u{feff}", "é", "幅",
    "\u{2028}", " ", ".",
];

/// A file, with where its parts are.
pub struct Original {
    text: String,
    /// In source order, each with its kind.
    parts: Vec<(Range<usize>, Kind)>,
    heads: Vec<Range<usize>>,
    forms: Vec<Range<usize>>,
}

fn pick<'a, T>(rng: &mut TestRng, items: &'a [T]) -> &'a T {
    &items[rng.random_range(0..items.len())]
}

impl Original {
    /// None for a file without a list.
    pub fn new(sources: &Sources, file: FileId) -> Option<Original> {
        let mut original = Original {
            text: sources.file(file).text().to_owned(),
            parts: Vec::new(),
            heads: Vec::new(),
            forms: sources
                .forms(file)
                .map(|form| form.span().range())
                .collect(),
        };
        // Specifications are a large part of some files, and the checker does not read them.
        let checked = sources
            .forms(file)
            .filter(|form| form.after("spec").is_none());
        checked.for_each(|form| original.add(form));
        (!original.heads.is_empty()).then_some(original)
    }

    fn add(&mut self, part: Sexp<'_>) {
        self.parts.push((part.span().range(), part.kind()));
        self.heads
            .extend(part.call().map(|(head, _)| head.span().range()));
        if part.kind() != Kind::Atom {
            part.items().for_each(|item| self.add(item));
        }
    }

    /// A part near the given one is likelier to make sense in its place.
    fn part_near(&self, rng: &mut TestRng, at: usize, kind: Option<Kind>) -> &str {
        let reach = *pick(rng, &[8, 64, self.parts.len()]);
        let near = &self.parts[at.saturating_sub(reach)..self.parts.len().min(at + reach)];
        let mut tries = (0..8).map(|_| pick(rng, near));
        let part = tries.find(|(_, found)| kind.is_none_or(|kind| kind == *found));
        &self.text[part.unwrap_or(&self.parts[at]).0.clone()]
    }

    fn fill(&self, rng: &mut TestRng, template: &str, at: usize) -> String {
        let head = &self.text[pick(rng, &self.heads).clone()];
        let mut filled = String::new();
        for letter in template.chars() {
            match letter {
                'X' => filled += &self.text[self.parts[at].0.clone()],
                'Y' => filled += self.part_near(rng, at, None),
                'A' => filled += self.part_near(rng, at, Some(Kind::Atom)),
                'T' => filled += head,
                _ => filled.push(letter),
            }
        }
        filled
    }

    fn edit(&self, rng: &mut TestRng) -> (Range<usize>, String) {
        let at = rng.random_range(0..self.parts.len());
        let (part, kind) = self.parts[at].clone();
        let form = pick(rng, &self.forms).clone();
        let before_form = form.start..form.start;
        match rng.random_range(0..40) {
            0..12 => (part, self.part_near(rng, at, Some(kind)).to_owned()),
            12..28 => {
                let template = pick(rng, TEMPLATES);
                (part, self.fill(rng, template, at))
            }
            28..32 => {
                let template = pick(rng, FORMS);
                (before_form, self.fill(rng, template, at) + "\n")
            }
            32..35 => (before_form, self.text[form].to_owned() + "\n"),
            35 => (form, String::new()),
            36 => {
                let (opening, depth) = (
                    pick(rng, &["(", "(and ", "(or _ ", "(comm ", "v @ "]),
                    rng.random_range(1..300),
                );
                let closing = if opening.starts_with('(') { ")" } else { "" };
                (
                    part.clone(),
                    opening.repeat(depth) + &self.text[part] + &closing.repeat(depth),
                )
            }
            _ => {
                let boundary = |from: usize| {
                    (from..).find(|&at| self.text.is_char_boundary(at.min(self.text.len())))
                };
                let start = boundary(rng.random_range(0..self.text.len())).unwrap();
                let end = boundary(start + pick(rng, &[0, 0, 0, 1, 1, 5, usize::MAX / 2])).unwrap();
                (
                    start..end.min(self.text.len()),
                    pick(rng, NOISE).to_string(),
                )
            }
        }
    }

    /// Errors hide what comes after them in a rule, so the number of edits follows the file's size.
    pub fn mutate(&self, rng: &mut TestRng) -> String {
        let most = *pick(rng, &[1, 2, 3 + self.forms.len() / 8]);
        let mut edits: Vec<_> = (0..rng.random_range(1..=most))
            .map(|_| self.edit(rng))
            .collect();
        edits.sort_by_key(|(range, _)| range.start);
        let (mut mutant, mut done) = (String::new(), 0);
        for (range, replacement) in edits {
            if range.start >= done {
                mutant += &self.text[done..range.start];
                mutant += &replacement;
                done = range.end;
            }
        }
        mutant + &self.text[done..]
    }
}
