//! `islec cover`.

use std::path::PathBuf;

use isle_syntax::Code;
use isle_views::coverage::Coverage;

use crate::Failed;
use crate::input::Input;
use crate::report::{fail, print};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A counts file, or a folder of them
    counts: PathBuf,
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail if any rule never fired
    #[arg(long)]
    require_all: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// The rules that never fired, and the share that did
    #[default]
    Text,
    /// A tracefile for genhtml, editors and coverage services
    Lcov,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let refuse = |code, message| fail(code, message, args.input.message_format);
    let sources = args.input.sources()?;
    let program = args.input.check_for_errors(&sources)?.program;
    let coverage = Coverage::read(&args.counts, &sources, &program)
        .map_err(|why| refuse(Code::BadCounts, why))?;
    print(&match args.format {
        Format::Text => coverage.text(),
        Format::Lcov => coverage.lcov(),
    })?;
    match args.require_all && !coverage.is_complete() {
        true => Err(refuse(Code::UnfiredRule, "not every rule has fired".into())),
        false => Ok(()),
    }
}
