//! `isle-llc run`: checks the expectations in files, and counts them.

use super::args::{Codegen, Run};
use super::source::{Fault, Source};
use isle_llc::ir::{self, Expectation, Module, Outcome};
use isle_llc::run::{Call, Ending, Runner, interpret};
use isle_llc::{Arch, Compiler};
use std::io::{self, Write};

struct Checker<'a> {
    codegen: &'a Codegen,
    /// None, for the interpreter.
    compiler: Option<Compiler>,
    runner: Runner,
    passed: usize,
    failed: usize,
}

/// Whether nothing failed.
pub fn check_files(run: &Run, codegen: &Codegen) -> bool {
    let compiler = (!run.interpret).then(|| Compiler::new(codegen.cpu(true), codegen.options()));
    let mut checker = Checker {
        codegen,
        compiler,
        runner: Runner::default(),
        passed: 0,
        failed: 0,
    };
    for path in &run.files {
        let source = Source::read(path);
        let lines = source
            .as_ref()
            .map_or(0, |source| ir::count_expectations(&source.text));
        if let Err(fault) = source.and_then(|source| checker.check(&source)) {
            fault.report();
            checker.failed += lines.max(1);
        }
    }
    // If standard output is closed, the exit status still tells.
    let _ = writeln!(
        io::stdout(),
        "{} passed, {} failed",
        checker.passed,
        checker.failed
    );
    checker.failed == 0
}

impl Checker<'_> {
    fn check(&mut self, source: &Source) -> Result<(), Fault> {
        let module = source.parse()?;
        let expectations = ir::parse_expectations(&source.text, &module)
            .map_err(|error| source.syntax_fault(error))?;
        let calls: Vec<Call> = expectations.iter().map(Call::from).collect();
        let Self { codegen, .. } = *self;
        let mut with_wide_atomics = (codegen.target == Arch::X64
            && asks_for_wide_atomics(&source.text))
        .then(|| Compiler::new(codegen.cpu_with("cmpxchg16b"), codegen.options()));
        let endings = match &mut self.compiler {
            Some(usual) => self
                .runner
                .run(with_wide_atomics.as_mut().unwrap_or(usual), &module, &calls)
                .map_err(|error| source.code_fault(error))?,
            None => interpret(&module, &calls),
        };
        for (expectation, ending) in expectations.iter().zip(&endings) {
            if ending.meets(&expectation.outcome) {
                self.passed += 1;
            } else {
                self.failed += 1;
                let message = mismatch(&module, expectation, ending);
                let _ = writeln!(
                    io::stderr(),
                    "{}:{}: {message}",
                    source.name,
                    expectation.line
                );
            }
        }
        Ok(())
    }
}

/// Of the features on a `target` line, only this one decides what compiles, and not just how well.
fn asks_for_wide_atomics(text: &str) -> bool {
    text.lines().any(|line| {
        let mut words = line
            .split_whitespace()
            .take_while(|word| !word.starts_with(';'));
        words.next() == Some("target")
            && words.any(|word| matches!(word, "has_cmpxchg16b" | "has_cmpxchg16b=true"))
    })
}

fn mismatch(module: &Module, expectation: &Expectation, ending: &Ending) -> String {
    let function = &module.functions[expectation.function];
    let results = |bits: &[u64]| match ir::words::describe(&function.signature.results, bits) {
        text if function.signature.results.len() == 1 => text,
        text => format!("[{text}]"),
    };
    let expected = match &expectation.outcome {
        Outcome::Equal(bits) => results(bits),
        Outcome::NotEqual(bits) => format!("anything but {}", results(bits)),
        Outcome::Trap(code) => format!("trap {code}"),
    };
    let actual = match ending {
        Ending::Returned(bits) => results(bits),
        Ending::Trapped(code) => format!("trap {code}"),
        Ending::Failed(what) => what.clone(),
    };
    let args = ir::words::describe(&function.signature.params, &expectation.args);
    format!(
        "%{}({args}): expected {expected}, got {actual}",
        function.name
    )
}
