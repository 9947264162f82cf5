//! Calls compiled functions in a child process, so that a trap, a crash or an endless loop is an
//! outcome like any other. Another architecture's code runs under qemu.

mod bochs;
mod emulated;
mod native;
mod process;
mod request;
mod trampoline;

use crate::{Arch, Compiler, Error, Image};
use emulated::Emulator;
use isle_ir::{Expectation, Interpreter, Module, Outcome, Stop, TrapCode};
use process::Reply;
use request::SECONDS_PER_CALL;

/// A function, by its position in the module, and its arguments as [words](isle_ir::words).
#[derive(Clone, Debug)]
pub struct Call {
    /// The function's position in the module.
    pub function: usize,
    /// Its arguments.
    pub args: Vec<u64>,
}

/// How a [`Call`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The results, as [words](isle_ir::words).
    Returned(Vec<u64>),
    /// It trapped with this code.
    Trapped(TrapCode),
    /// Anything else, in words.
    Failed(String),
}

impl From<&Expectation> for Call {
    fn from(expectation: &Expectation) -> Self {
        Self {
            function: expectation.function,
            args: expectation.args.clone(),
        }
    }
}

impl Ending {
    /// Whether that is what a `; run:` line expects.
    pub fn meets(&self, expected: &Outcome) -> bool {
        match self {
            Self::Returned(results) => expected.accepts(Ok(results)),
            Self::Trapped(code) => expected.accepts(Err(*code)),
            Self::Failed(_) => false,
        }
    }
}

/// Runs machine code. Reuse it: it builds a helper for qemu when it first needs one.
#[derive(Default)]
pub struct Runner {
    emulator: Option<Emulator>,
    uses_bochs: bool,
}

impl Runner {
    /// A runner that does not refuse x86-64 code for features that this machine lacks, such as AVX-512,
    /// but runs it in the emulator Bochs. Such code can import nothing, and no access of it faults.
    /// Bochs 2.7 gives wrong results for GFNI's `gf2p8affineqb`, and for some of `vcvtuqq2pd`.
    pub fn with_bochs() -> Self {
        Self {
            emulator: None,
            uses_bochs: true,
        }
    }

    /// Compiles `module` and makes the calls, in order.
    pub fn run(
        &mut self,
        compiler: &mut Compiler,
        module: &Module,
        calls: &[Call],
    ) -> Result<Vec<Ending>, Error> {
        let image = compiler.compile_module(module)?;
        self.run_image(image, compiler, module, calls)
    }

    /// As [`Runner::run`], where `image` already holds the code of `module`.
    pub fn run_image(
        &mut self,
        mut image: Image,
        compiler: &mut Compiler,
        module: &Module,
        calls: &[Call],
    ) -> Result<Vec<Ending>, Error> {
        let mut requests = Vec::with_capacity(calls.len());
        for call in calls {
            let callee = &module.functions[call.function];
            let name = trampoline::name(callee);
            let entry = match image.symbols.offset(&name) {
                Some(entry) => entry,
                None => image.add(&name, compiler.compile(&trampoline::build(callee))?)?,
            };
            requests.push(request::Call {
                entry,
                words: trampoline::words(&callee.signature, &call.args),
            });
        }
        let is_too_new = image.cpu.arch() == Arch::X64 && !image.cpu.missing_on_host().is_empty();
        let replies = if self.uses_bochs && is_too_new {
            let linked = image.link()?;
            process::until_answered(&requests, |calls| bochs::replies(&linked, calls))?
        } else {
            process::call(&image, &requests, &mut self.emulator)?
        };
        let ending = |(call, reply): (&Call, Reply)| match reply {
            Reply::Returned(words) => Ending::Returned(trampoline::results(
                &module.functions[call.function].signature,
                &words,
            )),
            Reply::Signal { number, offset } => signal_ending(&image, number, offset),
            Reply::ProcessEnded => Ending::Failed("the process ended".into()),
        };
        Ok(calls.iter().zip(replies).map(ending).collect())
    }
}

/// Makes the calls in the IR's interpreter.
pub fn interpret(module: &Module, calls: &[Call]) -> Vec<Ending> {
    let mut interpreter = Interpreter::new(module);
    let ending = |call: &Call| match interpreter.call(call.function, &call.args) {
        Ok(results) => Ending::Returned(results),
        Err(Stop::Trap(code)) => Ending::Trapped(code),
        Err(stop) => Ending::Failed(stop.to_string()),
    };
    calls.iter().map(ending).collect()
}

fn signal_ending(image: &Image, signal: i32, offset: usize) -> Ending {
    let what = match (signal, image.symbols.trap_at(offset)) {
        (libc::SIGILL | libc::SIGFPE, Some(code)) => return Ending::Trapped(code),
        (libc::SIGALRM, _) => format!("no result after {SECONDS_PER_CALL} seconds"),
        (libc::SIGSEGV | libc::SIGBUS, _) => "a memory fault".into(),
        (libc::SIGILL, _) => "an illegal instruction".into(),
        (libc::SIGTRAP, _) => "a breakpoint".into(),
        (libc::SIGABRT, _) => "an abort".into(),
        _ => format!("signal {signal}"),
    };
    Ending::Failed(match image.symbols.locate(offset) {
        Some((name, offset)) => format!("{what} at %{name}+{offset:#x}"),
        None => what,
    })
}
