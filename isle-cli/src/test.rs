//! `islec test`.

use isle_sema::interpret::Interpreter;
use isle_syntax::{Code, parallel};

use crate::Failed;
use crate::eval::Running;
use crate::input::Input;
use crate::report::{fail, print, report};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let (sources, format) = (args.input.sources()?, args.input.message_format);
    let checked = args.input.check(&sources, args.input.options())?;
    let mut tests = Vec::from_iter(&checked.program.tests);
    if let Some(filter) = &args.filter {
        tests.retain(|test| test.name.contains(filter));
        if tests.is_empty() {
            let message = format!("no test has `{filter}` in its name");
            return Err(fail(Code::UnknownName, message, format));
        }
    }

    let (interpreter, settings) = (Interpreter::new(&checked), args.running.settings());
    let runs = parallel::map(&tests, |test| interpreter.test(&sources, test, settings));
    let (mut unprinted, mut failed) = (String::new(), 0);
    for (test, run) in tests.iter().zip(runs) {
        let verdict = if run.outcome.is_ok() { "ok" } else { "FAILED" };
        unprinted += &format!("test {} ... {verdict}\n{}", test.name, run.explanation);
        if let Err(failure) = run.outcome {
            failed += 1;
            print(&std::mem::take(&mut unprinted))?;
            report(&sources, &[*failure], format);
        }
    }
    let passed = tests.len() - failed;
    print(&format!("{unprinted}{passed} passed, {failed} failed\n"))?;
    if failed == 0 { Ok(()) } else { Err(Failed) }
}
