//! `islec fmt`.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use isle_codegen::Manifest;
use isle_syntax::{Diagnostic, File, FileId, Sources, parallel};

use crate::report::{MessageFormat, print, report};
use crate::{Failed, format, sets};

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub struct Args {
    /// The files to format in place; `-` formats standard input to standard output [default: those of isle.toml]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing; print a diff, and fail if there is one
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let mut files = match args.files.is_empty() {
        true => declared_files()?,
        false => args.files.clone(),
    };
    // Two threads must not replace one file.
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(sets::canonical(file)));
    let outcomes = parallel::map(&files, |path| {
        let sources = read(path).map_err(|error| (Sources::default(), vec![*error]))?;
        format_file(path, &sources, args.check).map_err(|errors| (sources, errors))
    });
    let mut passed = true;
    for outcome in outcomes {
        match outcome {
            Ok(output) => {
                print(&output)?;
                passed &= !args.check || output.is_empty();
            }
            Err((sources, errors)) => {
                report(&sources, &errors, MessageFormat::Human);
                passed = false;
            }
        }
    }
    passed.then_some(()).ok_or(Failed)
}

/// A build's record is no licence to rewrite files: they may be another package's.
fn declared_files() -> Result<Vec<PathBuf>, Failed> {
    if Manifest::find(&sets::canonical(Path::new("."))).is_none() {
        sets::misuse(sets::NO_FILES.into());
    }
    let mut files = BTreeSet::new();
    for set in sets::here(None, MessageFormat::Human)? {
        files.extend(
            set.files
                .into_iter()
                .filter(|file| !set.generated.contains(file)),
        );
    }
    Ok(Vec::from_iter(files))
}

fn read(path: &Path) -> Result<Sources, Box<Diagnostic>> {
    let file = if path == Path::new(STANDARD_INPUT) {
        let input = io::Read::take(io::stdin(), isle_syntax::MAX_FILE_SIZE as u64 + 1);
        let text = io::read_to_string(input).map_err(|error| {
            Diagnostic::error(
                "unreadable-file",
                format!("cannot read standard input: {error}"),
            )
        })?;
        File::parse("<stdin>", text)
    } else {
        File::parse(path.display().to_string(), File::read_text(path)?)
    };
    Ok(Sources::from_iter([file.into()]))
}

/// Gives what is to be printed.
fn format_file(path: &Path, sources: &Sources, check: bool) -> Result<String, Vec<Diagnostic>> {
    let file = sources.file(FileId(0));
    let formatted = format::format(sources, FileId(0))?;
    if path == Path::new(STANDARD_INPUT) && !check {
        return Ok(formatted);
    }
    if formatted == file.text() {
        return Ok(String::new());
    }
    if check {
        let diff = format::diff(file.text(), &formatted);
        return Ok(diff
            .unified_diff()
            .header(file.name(), file.name())
            .to_string());
    }
    replace(path, &formatted).map_err(|error| {
        let message = format!("cannot write {}: {error}", file.name());
        vec![Diagnostic::error("unwritable-file", message)]
    })?;
    Ok(String::new())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    match path.is_file() {
        true => isle_codegen::write_if_changed(path, text.as_bytes()),
        false => Err(io::Error::other("it is not a regular file")),
    }
}
