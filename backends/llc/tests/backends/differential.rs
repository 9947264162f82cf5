//! Runs functions in every configuration, and compares what they do with the interpreter.

use isle_llc::ir::{self, Module};
use isle_llc::run::{Call, Ending, Runner, interpret};
use isle_llc::{Allocator, Arch, CompileError, Compiler, Cpu, Error, Options};
use isle_testkit::generate::Program;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub arch: Arch,
    pub optimize: bool,
    pub features: bool,
    pub allocator: Allocator,
}

impl Config {
    pub fn all() -> impl Iterator<Item = Self> {
        let choices = [(true, true), (true, false), (false, true), (false, false)];
        Arch::ALL.into_iter().flat_map(move |arch| {
            choices.map(|(optimize, features)| Self {
                arch,
                optimize,
                features,
                allocator: Allocator::default(),
            })
        })
    }

    pub fn cpu(self) -> Cpu {
        if self.features {
            Cpu::of_runner(self.arch)
        } else {
            Cpu::baseline(self.arch)
        }
    }

    pub fn options(self) -> Options {
        Options {
            optimize: self.optimize,
            allocator: self.allocator,
            ..Options::default()
        }
    }

    /// For code that is not run, and so may use features that this machine lacks.
    pub fn translator(self, options: Options) -> Compiler {
        Compiler::new(
            if self.features {
                Cpu::full(self.arch)
            } else {
                self.cpu()
            },
            options,
        )
    }

    /// With regalloc2's checker on.
    pub fn compiler(self) -> Compiler {
        Compiler::new(
            self.cpu(),
            Options {
                check_allocation: true,
                ..self.options()
            },
        )
    }
}

/// For the idioms of one target, which the other need not support.
pub fn unless_unsupported<T>(result: Result<T, Error>) -> Option<T> {
    match result {
        Err(Error::Compile {
            reason: CompileError::Unsupported(_),
            ..
        }) => None,
        other => Some(other.unwrap()),
    }
}

pub fn parse(text: &str) -> Module {
    ir::parse(text).unwrap_or_else(|error| {
        panic!(
            "{error}\n{}",
            text.lines().nth(error.line - 1).unwrap_or_default()
        )
    })
}

/// A module, calls into it, and how they must end.
pub struct Batch {
    pub text: String,
    pub module: Module,
    pub calls: Vec<Call>,
    pub expected: Vec<Ending>,
    /// The functions whose NaNs may have any sign and payload.
    pub loose_nan: Vec<bool>,
}

impl Batch {
    pub fn new(text: String, calls: impl FnOnce(&Module) -> Vec<Call>) -> Self {
        let module = parse(&text);
        let calls = calls(&module);
        let expected = interpret(&module, &calls);
        Self {
            loose_nan: vec![false; module.functions.len()],
            text,
            module,
            calls,
            expected,
        }
    }

    pub fn of_programs(programs: &[Program]) -> Self {
        Self::new(
            programs
                .iter()
                .map(|program| program.text.as_str())
                .collect(),
            |module| {
                let mut functions = module.functions.iter().enumerate();
                let calls = programs.iter().flat_map(|program| {
                    let (function, _) = functions
                        .find(|(_, function)| function.name == program.entry)
                        .unwrap();
                    program.inputs.iter().map(move |args| Call {
                        function,
                        args: args.to_vec(),
                    })
                });
                calls.collect()
            },
        )
    }

    pub fn check(&self, configs: impl IntoIterator<Item = Config>, runner: &mut Runner) {
        for config in configs {
            let endings = runner.run(&mut config.compiler(), &self.module, &self.calls);
            self.compare(
                &format!("{config:?}"),
                &endings.unwrap_or_else(|error| panic!("{config:?}: {error}")),
            );
        }
    }

    pub fn compare(&self, who: &str, endings: &[Ending]) {
        assert_eq!(endings.len(), self.expected.len());
        let outcomes = self.calls.iter().zip(&self.expected).zip(endings);
        let mut wrong: Vec<_> = outcomes
            .filter(|((call, expected), actual)| !self.agree(call, expected, actual))
            .collect();
        wrong.dedup_by_key(|((call, _), _)| call.function);
        wrong.sort_by_key(|((call, _), _)| self.module.functions[call.function].nodes.len());
        let describe = |((call, expected), actual): &((&Call, &Ending), &Ending)| {
            let function = &self.module.functions[call.function];
            let text = if function.nodes.len() < 30 {
                function.to_string()
            } else {
                String::new()
            };
            format!(
                "%{}{:x?}: expected {expected:x?}, got {actual:x?}\n{text}",
                function.name, call.args
            )
        };
        let first: String = wrong.iter().take(6).map(describe).collect();
        assert!(
            wrong.is_empty(),
            "{who}: {} functions are wrong\n{first}",
            wrong.len()
        );
    }

    fn agree(&self, call: &Call, expected: &Ending, actual: &Ending) -> bool {
        match (expected, actual) {
            (Ending::Failed(_), _) => false,
            (Ending::Returned(a), Ending::Returned(b)) if self.loose_nan[call.function] => {
                let results = &self.module.functions[call.function].signature.results;
                let ty = results[0].ty;
                let [a, b] = [a, b].map(|words| ir::words::unpack(results, words));
                let is_nan = |bits: u64| ir::eval::widen(ty.lane(), bits).is_nan();
                (0..ty.lanes()).all(|index| {
                    let [a, b] = [&a, &b].map(|blocks| ir::eval::lane_of_blocks(ty, blocks, index));
                    a == b || is_nan(a) && is_nan(b)
                })
            }
            _ => expected == actual,
        }
    }
}
