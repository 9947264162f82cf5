//! The `isle-llc` command.

mod cli {
    pub mod args;
    pub mod check;
    pub mod emit;
    pub mod source;
}

use clap::Parser;
use cli::args::{Args, Command, usage_error};
use std::process::ExitCode;

fn main() -> ExitCode {
    let args = Args::parse();
    let succeeded = match &args.command {
        Some(_) if args.file.is_some() || args.output.is_some() => {
            usage_error("`run` takes its files after it, and writes no file")
        }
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
