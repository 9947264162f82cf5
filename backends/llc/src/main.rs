//! The `isle-llc` command.

mod cli {
    pub mod args;
    pub mod check;
    pub mod emit;
    pub mod source;
}

use clap::Parser;
use cli::args::{Args, Command};
use std::process::ExitCode;

fn main() -> ExitCode {
    let args = Args::parse();
    let succeeded = match &args.command {
        Some(Command::Run(run)) => cli::check::check_files(run, &args.codegen),
        None => cli::emit::compile_file(&args)
            .map_err(|fault| fault.report())
            .is_ok(),
    };
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
