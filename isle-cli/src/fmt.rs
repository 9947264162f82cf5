//! `islec fmt`.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use isle_codegen::Manifest;
use isle_files::{Identity, is_standard_stream};
use isle_syntax::{Code, Diagnostic, File, FileId, Sources, format, parallel};

use crate::report::{MessageFormat, fail, print, report};
use crate::{Failed, sets};

#[derive(clap::Args)]
pub struct Args {
    /// The files and folders to format in place; `-` formats standard input to standard output [default: those of isle.toml]
    #[arg(value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Change nothing; print a diff, and fail if there is one
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let mut files = match args.files.is_empty() {
        true => declared_files()?,
        false => named_files(&args.files)?,
    };
    // Two threads must not write one file, by whatever names.
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(Identity::of(file).ok_or_else(|| file.clone())));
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

fn named_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failed> {
    let refuse = |message| fail(Code::UnreadableFile, message, MessageFormat::Human);
    let mut files = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = files_below(path).map_err(refuse)?;
        if found.is_empty() {
            return Err(refuse(format!("{} holds no .isle file", path.display())));
        }
        files.extend(found);
    }
    Ok(files)
}

/// The `.isle` files in a folder and below it. What is hidden, what cargo has built and what lies
/// behind a link are not the folder's own rules, and are passed over.
fn files_below(root: &Path) -> Result<BTreeSet<PathBuf>, String> {
    let (mut files, mut folders) = (BTreeSet::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |error| format!("cannot read {}: {error}", folder.display());
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (path, kind) = (entry.path(), entry.file_type().map_err(unreadable)?);
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if kind.is_dir() && !is_build_folder(&path) {
                folders.push(path);
            } else if kind.is_file() && path.extension().is_some_and(|found| found == "isle") {
                files.insert(path);
            }
        }
    }
    Ok(files)
}

/// A compiler's sources may well have a `src/target`, so the name alone does not decide.
fn is_build_folder(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
        || (folder.ends_with("target") && folder.with_file_name("Cargo.toml").exists())
}

/// The files of `isle.toml`. Those that a build has only recorded may belong to another package, so
/// they are not rewritten.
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
    let file = if is_standard_stream(path) {
        let input = io::Read::take(io::stdin(), isle_syntax::MAX_FILE_SIZE as u64 + 1);
        let text = io::read_to_string(input).map_err(|error| {
            Diagnostic::error(
                Code::UnreadableFile,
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
    if is_standard_stream(path) && !check {
        return Ok(formatted);
    }
    if formatted == file.text() {
        return Ok(String::new());
    }
    if check {
        let diff = isle_lsp::diff(file.text(), &formatted);
        return Ok(diff
            .unified_diff()
            .header(file.name(), file.name())
            .to_string());
    }
    replace(path, &formatted).map_err(|error| {
        let message = format!("cannot write {}: {error}", file.name());
        vec![Diagnostic::error(Code::UnwritableFile, message)]
    })?;
    Ok(String::new())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    match path.is_file() {
        true => isle_files::write_if_changed(path, text.as_bytes()),
        false => Err(io::Error::other("it is not a regular file")),
    }
}
