//! The `; run:` and `; must-trap:` comments of a test file.

use super::Error;
use super::scanner::{Parsed, Scanner};
use crate::{AbiParam, Module, TrapCode, words};
use rustc_hash::FxHashMap;

/// What a call should do. Results are [words](crate::words), so floats compare by their bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It returns these results.
    Equal(Vec<u64>),
    /// It returns anything but these results.
    NotEqual(Vec<u64>),
    /// It traps with this code.
    Trap(TrapCode),
}

impl Outcome {
    /// Whether a call that returned these results, or trapped so, did as expected.
    pub fn accepts(&self, actual: Result<&[u64], TrapCode>) -> bool {
        match (self, actual) {
            (Self::Equal(expected), Ok(results)) => expected == results,
            (Self::NotEqual(unwanted), Ok(results)) => unwanted != results,
            (Self::Trap(expected), Err(code)) => *expected == code,
            _ => false,
        }
    }
}

/// One `; run:` line: a call, and what it should do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// Counted from 1.
    pub line: usize,
    /// A position in the module.
    pub function: usize,
    /// The arguments, as [words](crate::words).
    pub args: Vec<u64>,
    /// What the call should do.
    pub outcome: Outcome,
}

/// Reads the expectations in `text`, from which `module` was parsed.
///
/// A bare `; run` calls the function above it with no arguments, and expects anything but zero.
/// After a `test run` line, every expectation calls the function above it, whatever name it gives.
/// That is what Cranelift does, and some of its tests give the wrong name.
pub fn parse_expectations(text: &str, module: &Module) -> Result<Vec<Expectation>, Error> {
    let names = module
        .functions
        .iter()
        .map(|function| function.name.as_str());
    let mut reader = Reader {
        module,
        positions: names.zip(0..).collect(),
        latest: None,
        ignores_names: false,
    };
    let mut expectations = Vec::new();
    let mut end = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        end += line.len();
        let (code, comment) = split_comment(line);
        let mut code = Scanner::new(code, 0);
        if code.eat_keyword("function") {
            let name = code.function_name().ok();
            reader.latest = name.and_then(|name| reader.positions.get(name).copied());
        } else if code.eat_keyword("test") && code.eat_keyword("run") {
            reader.ignores_names = true;
        }
        let start = end - comment.len();
        if is_expectation(comment) {
            let expectation = reader.expectation(&mut Scanner::new(&text[..end], start), index + 1);
            expectations.push(expectation.map_err(|error| *error)?);
        } else if let Some(meant) = misspelt_keyword(comment) {
            let message = format!("this line would not be checked; begin it with `; {meant}:`");
            return Err(Error::new(text, start, message));
        }
    }
    Ok(expectations)
}

/// How many lines of `text` are meant as expectations. The text need not parse.
pub fn count_expectations(text: &str) -> usize {
    let comments = text.lines().map(|line| split_comment(line).1);
    comments
        .filter(|comment| is_expectation(comment) || misspelt_keyword(comment).is_some())
        .count()
}

fn split_comment(line: &str) -> (&str, &str) {
    let mut is_quoted = false;
    let starts_comment = |character: char| {
        is_quoted ^= character == '"';
        character == ';' && !is_quoted
    };
    let (code, comment) = line.split_once(starts_comment).unwrap_or((line, ""));
    (code, comment.trim_start_matches([';', ' ', '\t']))
}

fn is_expectation(comment: &str) -> bool {
    comment.starts_with("run:") || comment.starts_with("must-trap:") || comment.trim_end() == "run"
}

/// The keyword that a comment was meant to have, if it is nearly that keyword and then a call.
fn misspelt_keyword(comment: &str) -> Option<&'static str> {
    if comment.trim_end().eq_ignore_ascii_case("run") {
        return Some("run");
    }
    let (callee, _) = comment.split_once('(')?;
    let (keyword, _) = callee.trim_end().rsplit_once(['%', ' ', '\t'])?;
    let is_call = callee.contains(['%', ':']) && !keyword.contains('%');
    let letters = |word: &str| -> Vec<u8> {
        let letters = word.bytes().filter(u8::is_ascii_alphabetic);
        letters.map(|letter| letter.to_ascii_lowercase()).collect()
    };
    let written = letters(keyword);
    ["run", "must-trap"]
        .into_iter()
        .find(|meant| is_call && is_within_one_slip(&written, &letters(meant)))
}

/// Whether the words differ by at most one letter, or by two neighbours exchanged.
fn is_within_one_slip(written: &[u8], meant: &[u8]) -> bool {
    match (written, meant) {
        ([a, written @ ..], [b, meant @ ..]) | ([written @ .., a], [meant @ .., b]) if a == b => {
            is_within_one_slip(written, meant)
        }
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => written.len() <= 1 && meant.len() <= 1,
    }
}

struct Reader<'a> {
    module: &'a Module,
    positions: FxHashMap<&'a str, usize>,
    /// The function above the line in hand.
    latest: Option<usize>,
    ignores_names: bool,
}

impl Reader<'_> {
    fn expectation(&self, scanner: &mut Scanner<'_>, line: usize) -> Parsed<Expectation> {
        let must_trap = scanner.eat("must-trap");
        let start = scanner.position;
        scanner.eat("run");
        scanner.eat(":");
        if scanner.at_end() && !must_trap {
            let takes_nothing = |&index: &usize| {
                let signature = &self.module.functions[index].signature;
                signature.params.is_empty() && signature.results.len() == 1
            };
            let message = "a bare `run` must follow a function with no parameters and one result";
            let function = self
                .latest
                .filter(takes_nothing)
                .ok_or_else(|| scanner.error_at(start, message))?;
            return Ok(Expectation {
                line,
                function,
                args: Vec::new(),
                outcome: Outcome::NotEqual(vec![0]),
            });
        }
        let start = scanner.position;
        let name = scanner.function_name()?;
        let unknown = || scanner.error_at(start, format!("`%{name}` is not defined in this file"));
        let function = match self.latest {
            Some(latest) if self.ignores_names => latest,
            _ => *self.positions.get(name).ok_or_else(unknown)?,
        };
        let signature = &self.module.functions[function].signature;
        scanner.expect("(")?;
        let args = literals(scanner, &signature.params)?;
        scanner.expect(")")?;
        let outcome = if must_trap {
            Outcome::Trap(scanner.word("trap code", TrapCode::from_name)?)
        } else if scanner.eat("!=") {
            Outcome::NotEqual(results(scanner, &signature.results)?)
        } else {
            if !(signature.results.is_empty() && scanner.at_end()) {
                scanner.expect("==")?;
            }
            Outcome::Equal(results(scanner, &signature.results)?)
        };
        if !scanner.at_end() {
            return Err(scanner.expected("the end of the line"));
        }
        Ok(Expectation {
            line,
            function,
            args,
            outcome,
        })
    }
}

fn literals(scanner: &mut Scanner<'_>, params: &[AbiParam]) -> Parsed<Vec<u64>> {
    let literal = |(index, param): (usize, &AbiParam)| {
        if index > 0 {
            scanner.expect(",")?;
        }
        scanner.blocks(param.ty)
    };
    let values: Parsed<Vec<Vec<u128>>> = params.iter().enumerate().map(literal).collect();
    Ok(words::pack(params, &values?.concat()))
}

fn results(scanner: &mut Scanner<'_>, params: &[AbiParam]) -> Parsed<Vec<u64>> {
    // The brackets of a lone vector are its own.
    let bracketed = !matches!(params, [only] if only.ty.is_vector()) && scanner.eat("[");
    let results = literals(scanner, params)?;
    if bracketed {
        scanner.expect("]")?;
    }
    Ok(results)
}
