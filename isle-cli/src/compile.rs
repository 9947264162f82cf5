//! `islec FILE...`.

use std::path::PathBuf;

use isle_codegen::Options;

use crate::input::Input;
use crate::{Failed, report};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Where to write the Rust, instead of to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write for rustc rather than for people
    #[arg(long)]
    compact: bool,
    /// Call Context::rule_fired before each right side
    #[arg(long)]
    trace: bool,
    /// Call log::debug! before each right side
    #[arg(long)]
    logging: bool,
    /// Count the rules that fire, for `islec cover`
    #[arg(long)]
    coverage: bool,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let fail =
        |message: String| report::fail("unwritable-file", message, args.input.message_format);
    let sources = args.input.sources()?;
    if let Some(output) = args
        .output
        .as_ref()
        .and_then(|path| path.canonicalize().ok())
        && sources
            .files()
            .iter()
            .any(|file| std::fs::canonicalize(file.name()).is_ok_and(|input| input == output))
    {
        return Err(fail(format!(
            "{} is one of the rule files, and would be overwritten",
            output.display()
        )));
    }
    let checked = args.input.check(&sources, args.input.options())?;
    let options = Options {
        compact: args.compact,
        trace: args.trace,
        logging: args.logging,
        coverage: args.coverage,
        ..Options::default()
    };
    let code = isle_codegen::generate(&sources, &checked, &options);
    std::mem::forget(checked);
    match &args.output {
        Some(path) => isle_codegen::write_if_changed(path, code.as_bytes())
            .map_err(|error| fail(format!("cannot write {}: {error}", path.display()))),
        None => report::print(&code),
    }
}
