//! `islec FILE...`.

use std::path::{Path, PathBuf};

use isle_codegen::{Manifest, Options};
use isle_files::Identity;
use isle_syntax::{Code, Sources};

use crate::input::Input;
use crate::{Failed, report};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Where to write the Rust, or `-` for standard output [default: -]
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
        |message: String| report::fail(Code::UnwritableFile, message, args.input.message_format);
    let sources = args.input.sources()?;
    if let Some(output) = &args.output {
        check_output(output, &sources).map_err(fail)?;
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
        Some(path) => isle_files::write_output(path, code.as_bytes())
            .map_err(|error| fail(format!("cannot write {}: {error}", path.display()))),
        None => report::print(&code),
    }
}

/// Refuses to put Rust where rules are kept. In `islec -o *.isle` the shell makes the first rule
/// file the output, so the name counts even if the file is not among the inputs.
fn check_output(output: &Path, sources: &Sources) -> Result<(), String> {
    let shown = output.display();
    let inputs = sources.files().iter().map(|file| Path::new(file.name()));
    if inputs
        .filter_map(Identity::of)
        .any(|input| input.is_at_output(output))
    {
        return Err(format!(
            "{shown} is one of the inputs, and would be overwritten"
        ));
    }
    let is_source = |path: &Path| {
        path.ends_with(Manifest::FILE_NAME) || path.extension().is_some_and(|found| found == "isle")
    };
    if is_source(output) || is_source(&isle_files::follow_links(output)) {
        return Err(format!(
            "{shown} is named like a source file, so it is not overwritten with Rust"
        ));
    }
    Ok(())
}
