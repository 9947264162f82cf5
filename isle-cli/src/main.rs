//! The `islec` command.

mod adopt;
mod check;
mod compile;
mod cover;
mod eval;
mod fmt;
mod input;
mod report;
mod sets;
mod test;
mod trie;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// The system's allocator took a third of the time of checking a large set.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    #[command(flatten)]
    compile: compile::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Reports errors and warnings, and writes no code
    Check(check::Args),
    /// Runs the rules on an expression, and prints its value
    Eval(eval::Args),
    /// Runs the (test ...) forms
    Test(test::Args),
    /// Proves rules against their specs, with z3 or cvc5
    Verify(verify::Args),
    /// Formats files in place
    Fmt(fmt::Args),
    /// Runs the language server on standard input and output
    Lsp {
        /// The only transport there is; some editors name it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Shows the decision trie of a term
    Trie(trie::Args),
    /// Tells which rules fired in a host built with coverage
    Cover(cover::Args),
    /// Makes a cargo project use islec in place of cranelift-isle
    Adopt(adopt::Args),
    /// Prints a script that completes islec's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// The input was at fault or a check failed, and the user has been told.
pub struct Failed;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = isle_syntax::parallel::with_deep_stack(|| match cli.command {
        Some(Command::Check(args)) => check::run(&args),
        Some(Command::Eval(args)) => eval::run(&args),
        Some(Command::Test(args)) => test::run(&args),
        Some(Command::Verify(args)) => verify::run(&args),
        Some(Command::Fmt(args)) => fmt::run(&args),
        Some(Command::Lsp { .. }) => serve(),
        Some(Command::Trie(args)) => trie::run(&args),
        Some(Command::Cover(args)) => cover::run(&args),
        Some(Command::Adopt(args)) => adopt::run(&args),
        Some(Command::Completions { shell }) => print_completions(shell),
        None => compile::run(&cli.compile),
    });
    ExitCode::from(u8::from(outcome.is_err()))
}

/// The language server protocol asks for exit code 1 if the client ends without `shutdown`.
fn serve() -> Result<(), Failed> {
    isle_lsp::serve().then_some(()).ok_or(Failed)
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Failed> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "islec", &mut script);
    report::print(&String::from_utf8_lossy(&script))
}
