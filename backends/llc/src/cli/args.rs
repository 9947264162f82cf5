//! The command line.

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use isle_llc::{Allocator, Arch, Cpu, Options, PassSet};
use std::path::PathBuf;

/// Compiles CLIF functions to x86-64 or aarch64 machine code.
#[derive(Parser)]
#[command(
    name = "isle-llc",
    version,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The functions to compile, or - for standard input
    #[arg(value_name = "FILE.clif", required = true)]
    pub file: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Asm)]
    pub emit: Emit,
    /// Name the rule behind each instruction of a listing
    #[arg(long)]
    pub name_rules: bool,
    /// Print the IR to standard error after these passes, such as simplify,unroll or all
    #[arg(long, value_name = "PASSES")]
    pub dump_after: Option<PassSet>,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub codegen: Codegen,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check each `; run:` and `; must-trap:` line by running the machine code
    Run(Run),
}

#[derive(clap::Args)]
pub struct Run {
    #[arg(value_name = "FILE.clif", required = true)]
    pub files: Vec<PathBuf>,
    /// Use the IR's interpreter instead of machine code
    #[arg(long)]
    pub interpret: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Emit {
    /// A listing of the machine code
    Asm,
    /// A position-independent ELF object
    Obj,
    /// The IR, as instruction selection sees it
    Ir,
}

#[derive(Clone, Copy, ValueEnum)]
enum Regalloc {
    /// Ours, which is the quicker
    Scan,
    /// regalloc2's
    Backtracking,
}

#[derive(clap::Args)]
pub struct Codegen {
    /// x86_64 or aarch64
    #[arg(long, global = true, value_name = "ARCH", default_value_t = Arch::HOST)]
    pub target: Arch,
    /// baseline, native, or features such as pclmulqdq,bmi2 or aes,crc
    #[arg(long, global = true, default_value = "baseline")]
    cpu: String,
    /// -O0 compiles quickly, and -O2 makes quick code
    #[arg(short = 'O', global = true, value_name = "LEVEL", default_value = "2", value_parser = ["0", "2"])]
    level: String,
    /// The register allocator
    #[arg(long, global = true, value_enum, default_value_t = Regalloc::Scan)]
    regalloc: Regalloc,
    /// Leave bit tricks as they are written
    #[arg(long, global = true)]
    no_swar: bool,
    /// Leave loops to take one element at a time
    #[arg(long, global = true)]
    no_vectorize: bool,
}

impl Codegen {
    /// For code that is `run` here, qemu's CPU counts as native.
    pub fn cpu(&self, run: bool) -> Cpu {
        match self.cpu.as_str() {
            "baseline" => Cpu::baseline(self.target),
            "native" if run || self.target == Arch::HOST => Cpu::of_runner(self.target),
            "native" => usage_error(format!(
                "this machine is not {}, so name the features for --cpu",
                self.target
            )),
            names => {
                let names: Vec<&str> = names.split(',').map(str::trim).collect();
                Cpu::with_features(self.target, &names)
                    .unwrap_or_else(|message| usage_error(message))
            }
        }
    }

    /// The CPU for running code, with one more feature unless it is this machine's.
    pub fn cpu_with(&self, feature: &str) -> Cpu {
        let names = match self.cpu.as_str() {
            "native" => return self.cpu(true),
            "baseline" => vec![feature],
            names => names.split(',').map(str::trim).chain([feature]).collect(),
        };
        Cpu::with_features(self.target, &names).unwrap_or_else(|message| usage_error(message))
    }

    pub fn options(&self) -> Options {
        let allocator = match self.regalloc {
            Regalloc::Scan => Allocator::Scan,
            Regalloc::Backtracking => Allocator::Backtracking,
        };
        Options {
            optimize: self.level != "0",
            swar: !self.no_swar,
            vectorize: !self.no_vectorize,
            allocator,
            ..Options::default()
        }
    }
}

pub fn usage_error(message: impl std::fmt::Display) -> ! {
    Args::command()
        .error(ErrorKind::InvalidValue, message)
        .exit()
}
