//! The `islec` command.

mod check;
mod eval;
mod input;
mod report;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Compiles ISLE rules to Rust.
#[derive(Parser)]
#[command(
    name = "islec",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Reports errors and warnings, and writes no code
    Check(check::Args),
    /// Runs the rules on an expression, and prints its value
    Eval(eval::Args),
    /// Runs the (test ...) forms
    Test(test::Args),
}

/// The input was at fault or a check failed, and the user has been told.
pub struct Failed;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = isle_syntax::parallel::with_deep_stack(|| match cli.command {
        Some(Command::Check(args)) => check::run(&args),
        Some(Command::Eval(args)) => eval::run(&args),
        Some(Command::Test(args)) => test::run(&args),
        None => Ok(()),
    });
    ExitCode::from(u8::from(outcome.is_err()))
}
