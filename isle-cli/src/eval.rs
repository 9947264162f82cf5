//! `islec eval`.

use std::sync::Arc;

use isle_sema::Options;
use isle_sema::interpret::{DEFAULT_FUEL, Interpreter, Settings};
use isle_syntax::File;

use crate::Failed;
use crate::input::Input;
use crate::report::{print, report};

#[derive(clap::Args)]
pub struct Args {
    /// The expression to evaluate
    #[arg(short, long = "expr", value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    input: Input,
}

/// The options of the commands that run rules.
#[derive(clap::Args)]
pub struct Running {
    /// Show which rule each call chose, and why
    #[arg(long)]
    explain: bool,
    /// Stop after trying this many rules and alternatives
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FUEL)]
    fuel: u64,
}

impl Running {
    pub fn settings(&self) -> Settings {
        Settings {
            fuel: self.fuel,
            explain: self.explain,
        }
    }
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let expression = Arc::new(File::parse("<expression>", &*args.expression));
    let mut sources = args.input.sources()?;
    let options = Options {
        expression: Some(sources.push(expression)),
        ..args.input.options()
    };
    let checked = args.input.check(&sources, options)?;
    let mut tests = checked.program.tests.iter();
    let nameless = tests.find(|test| test.name.is_empty());
    let test = nameless.expect("an expression without errors becomes a test");

    let evaluation = Interpreter::new(&checked).evaluate(&sources, test, args.running.settings());
    print(&evaluation.explanation)?;
    match evaluation.outcome {
        Ok(results) if results.is_empty() => print("(fails)\n"),
        Ok(results) => print(&(results.join("\n") + "\n")),
        Err(fault) => {
            report(&sources, &[*fault], args.input.message_format);
            Err(Failed)
        }
    }
}
