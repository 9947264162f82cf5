//! The `; run:` and `; must-trap:` comments of a test file.

use super::Error;
use super::scanner::{Parsed, Scanner};
use crate::{AbiParam, Module, TrapCode};
use rustc_hash::FxHashMap;

/// What a call should do. Floats compare by their bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Equal(Vec<u64>),
    NotEqual(Vec<u64>),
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// Counted from 1.
    pub line: usize,
    /// A position in the module.
    pub function: usize,
    pub args: Vec<u64>,
    pub outcome: Outcome,
}

/// Reads the expectations in `text`, from which `module` was parsed.
///
/// A bare `; run` calls the function above it with no arguments, and expects anything but zero.
pub fn parse_expectations(text: &str, module: &Module) -> Result<Vec<Expectation>, Error> {
    let names = module
        .functions
        .iter()
        .map(|function| function.name.as_str());
    let mut reader = Reader {
        module,
        positions: names.zip(0..).collect(),
        latest: None,
    };
    let mut expectations = Vec::new();
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let end = start + line.len();
        let (code, comment) = line.split_once(';').unwrap_or((line, ""));
        let mut code = Scanner::new(code, 0);
        if code.eat_keyword("function") {
            reader.latest = code
                .function_name()
                .ok()
                .and_then(|name| reader.positions.get(name).copied());
        }
        let comment = comment.trim_start_matches([';', ' ', '\t']);
        if comment.starts_with("run:")
            || comment.starts_with("must-trap:")
            || comment.trim_end() == "run"
        {
            let mut scanner = Scanner::new(&text[..end], end - comment.len());
            expectations.push(
                reader
                    .expectation(&mut scanner, index + 1)
                    .map_err(|error| *error)?,
            );
        }
        start = end;
    }
    Ok(expectations)
}

struct Reader<'a> {
    module: &'a Module,
    positions: FxHashMap<&'a str, usize>,
    latest: Option<usize>,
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
        let function = *self.positions.get(name).ok_or_else(unknown)?;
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
        scanner.literal(param.ty)
    };
    params.iter().enumerate().map(literal).collect()
}

fn results(scanner: &mut Scanner<'_>, params: &[AbiParam]) -> Parsed<Vec<u64>> {
    let bracketed = scanner.eat("[");
    let results = literals(scanner, params)?;
    if bracketed {
        scanner.expect("]")?;
    }
    Ok(results)
}
