//! The interface for build scripts.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use isle_files::Identity;
use isle_syntax::{Code, Diagnostic, File, Sources};

use crate::cache::Entry;
use crate::imports::ImportedTexts;
use crate::record::{self, Input};
use crate::{Level, Options, write_if_changed};
#[cfg(feature = "manifest")]
use crate::{Manifest, ManifestError};

const COVERAGE_SWITCH: &str = "ISLEC_COVERAGE";

/// Whether a switch in the environment is on.
pub(crate) fn switch_is_on(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0")
}

pub(crate) fn in_build_script() -> bool {
    // Cargo sets this for build scripts alone; it sets the other variables for tests too.
    env::var_os("NUM_JOBS").is_some()
}

/// Has cargo print the warnings.
pub(crate) fn show_warnings(output: &Output) {
    let warnings = output.warnings.iter();
    for line in warnings.flat_map(|warning| warning.trim_end().lines()) {
        println!("cargo:warning={line}");
    }
}

fn cargo_out_dir() -> Option<PathBuf> {
    env::var_os("OUT_DIR").map(PathBuf::from)
}

/// One rule set to compile.
///
/// ```no_run
/// isle_codegen::Build::new()
///     .files(["src/prelude.isle", "src/lower.isle"])
///     .deny("gap")
///     .compile("lower");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Build {
    inputs: Vec<Input>,
    checks: isle_sema::Options,
    options: Options,
    out_dir: Option<PathBuf>,
    set: Option<String>,
    /// The manifest and the folders that list the set's files. Cargo must watch them too.
    listings: Vec<PathBuf>,
    manifest_error: Option<Error>,
}

/// Generated Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The text of one module, for `include!`.
    pub code: String,
    /// The warnings, each rendered with its source lines.
    pub warnings: Vec<String>,
}

/// Why a build failed. Both `Display` and `Debug` show every diagnostic with its source lines.
#[derive(Clone)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.trim_end())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl std::error::Error for Error {}

impl Error {
    fn of(sources: &Sources, diagnostics: &[Diagnostic]) -> Error {
        Error(
            diagnostics
                .iter()
                .map(|diagnostic| diagnostic.render(sources))
                .collect(),
        )
    }

    fn unwritable(message: String) -> Error {
        Error::of(
            &Sources::default(),
            &[Diagnostic::error(Code::UnwritableFile, message)],
        )
    }
}

impl Build {
    /// A build with no files, and the default options.
    pub fn new() -> Build {
        Build::default()
    }

    /// Adds a rule file.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Build {
        self.files([path])
    }

    /// Adds several rule files.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Build {
        self.inputs.extend(
            paths
                .into_iter()
                .map(|path| Input::Path(path.as_ref().to_owned())),
        );
        self
    }

    /// Adds the files of a set in the package's `isle.toml`, or in the nearest one above it.
    #[cfg(feature = "manifest")]
    pub fn set(&mut self, name: &str) -> &mut Build {
        if let Err(error) = self.add_set(name) {
            self.manifest_error = Some(Error::of(&error.sources, &[*error.diagnostic]));
        }
        self
    }

    #[cfg(feature = "manifest")]
    fn add_set(&mut self, name: &str) -> Result<(), ManifestError> {
        let package = env::var_os("CARGO_MANIFEST_DIR")
            .map_or_else(|| env::current_dir().unwrap_or_default(), PathBuf::from);
        let path = Manifest::find(&package).unwrap_or_else(|| package.join(Manifest::FILE_NAME));
        // Short names keep this machine's folders out of the generated code.
        let here = env::current_dir().unwrap_or_default();
        let manifest = Manifest::load(path.strip_prefix(here).unwrap_or(&path))?;
        let set = manifest.set(name)?;
        self.set = Some(name.to_owned());
        self.listings
            .extend(set.folders.iter().chain([&manifest.path]).cloned());
        self.files(&set.files);
        Ok(())
    }

    /// Adds rules that the build script has made. Diagnostics call them `name`.
    pub fn source(&mut self, name: impl Into<String>, text: impl Into<String>) -> &mut Build {
        self.inputs.push(Input::Text {
            name: name.into(),
            text: text.into(),
        });
        self
    }

    /// Sets the level of a lint.
    pub fn lint(&mut self, lint: &str, level: Level) -> &mut Build {
        self.checks.lints.push((lint.to_owned(), level));
        self
    }

    /// Silences a lint.
    pub fn allow(&mut self, lint: &str) -> &mut Build {
        self.lint(lint, Level::Allow)
    }

    /// Makes a lint a warning.
    pub fn warn(&mut self, lint: &str) -> &mut Build {
        self.lint(lint, Level::Warn)
    }

    /// Makes a lint an error.
    pub fn deny(&mut self, lint: &str) -> &mut Build {
        self.lint(lint, Level::Deny)
    }

    /// Makes every warning an error.
    pub fn deny_warnings(&mut self, deny: bool) -> &mut Build {
        self.checks.deny_warnings = deny;
        self
    }

    /// Has the generated code call `Context::rule_fired` before each right side.
    pub fn trace(&mut self, trace: bool) -> &mut Build {
        self.options.trace = trace;
        self
    }

    /// Has the generated code call `log::debug!` before each right side.
    pub fn logging(&mut self, logging: bool) -> &mut Build {
        self.options.logging = logging;
        self
    }

    /// Has the generated code count the rules that fire, for `islec cover`. Setting
    /// `ISLEC_COVERAGE=1` for the build does the same.
    pub fn coverage(&mut self, coverage: bool) -> &mut Build {
        self.options.coverage = coverage;
        self
    }

    /// Writes for rustc rather than for people. A large set is then quicker to generate, and much
    /// quicker to rebuild after an edit.
    pub fn compact(&mut self, compact: bool) -> &mut Build {
        self.options.compact = compact;
        self
    }

    /// Chooses which calls of `multi` terms stop at `MAX_ISLE_RETURNS` results.
    pub fn multi_protocol(&mut self, protocol: crate::MultiProtocol) -> &mut Build {
        self.options.multi_protocol = protocol;
        self
    }

    /// Replaces all options of the generated code.
    pub fn options(&mut self, options: Options) -> &mut Build {
        self.options = options;
        self
    }

    /// Where the output goes, if not to cargo's `OUT_DIR`. Outside a build script, so does the cache.
    pub fn out_dir(&mut self, folder: impl AsRef<Path>) -> &mut Build {
        self.out_dir = Some(folder.as_ref().to_owned());
        self
    }

    fn folder(&self) -> Option<PathBuf> {
        self.out_dir.clone().or_else(cargo_out_dir)
    }

    /// Writes `$OUT_DIR/NAME.rs`. If that fails, prints why and ends the build script.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    /// Writes `$OUT_DIR/NAME.rs` and gives its path. Tells cargo which files to watch, and of any
    /// warnings. The file is left as it is if it is up to date, or if there is an error.
    pub fn try_compile(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.folder().ok_or_else(|| {
            Error::unwritable(
                "OUT_DIR is not set: run this from a build script, or call `out_dir`".to_owned(),
            )
        })?;
        let generated = cargo_out_dir();
        let path = folder.join(format!("{}.rs", name.strip_suffix(".rs").unwrap_or(name)));
        let imported = ImportedTexts::read(&self.read_inputs().unwrap_or_default());
        let files = self.inputs.iter().filter_map(|input| match input {
            Input::Path(path) => Some(path.as_path()),
            Input::Text { .. } => None,
        });
        for input in files.chain(imported.paths()) {
            // If cargo watched a file that this script writes, it would run the script every time.
            if !generated.as_ref().is_some_and(|out| input.starts_with(out)) {
                println!("cargo:rerun-if-changed={}", input.display());
            }
            if Identity::of(input).is_some_and(|input| input.is_at_output(&path)) {
                let message = format!(
                    "{} is one of the inputs, and would be overwritten",
                    path.display()
                );
                return Err(Error::unwritable(message));
            }
        }
        for listing in &self.listings {
            println!("cargo:rerun-if-changed={}", listing.display());
        }
        println!("cargo:rerun-if-env-changed={COVERAGE_SWITCH}");
        let output = self.generate_as(Some(name))?;
        show_warnings(&output);
        write_if_changed(&path, output.code.as_bytes()).map_err(|error| {
            Error::unwritable(format!("cannot write {}: {error}", path.display()))
        })?;
        Ok(path)
    }

    /// Gives the Rust, and prints nothing.
    pub fn generate(&self) -> Result<Output, Error> {
        self.generate_as(None)
    }

    fn generate_as(&self, name: Option<&str>) -> Result<Output, Error> {
        self.manifest_error.clone().map_or(Ok(()), Err)?;
        // A folder given to `out_dir` may hold the user's sources, which are not generated files.
        let generated = cargo_out_dir();
        let scratch = generated.clone().filter(|_| in_build_script());
        // The record is left before the check, since an editor needs it most when that fails.
        if let Some(folder) = &scratch {
            record::leave(folder, self.set.as_deref().or(name), &self.inputs);
        }
        let texts = self.read_inputs()?;
        let imported = ImportedTexts::read(&texts);
        let mut options = self.options.clone();
        options.coverage |= switch_is_on(COVERAGE_SWITCH);
        options.path_aliases.extend(
            generated
                .iter()
                .map(|folder| (folder.display().to_string(), "<OUT_DIR>".to_owned())),
        );
        let entry = scratch.or_else(|| self.folder()).and_then(|folder| {
            Entry::new(
                &folder,
                &format!("{:?} {options:?} {imported:?}", self.checks),
                &texts,
            )
        });
        if let Some(output) = entry.as_ref().and_then(Entry::load) {
            return Ok(output);
        }
        let mut sources = Sources::parse(&texts);
        imported.add_to(&mut sources);
        let checked = crate::check(&sources, &self.checks);
        if checked.has_errors() {
            return Err(Error::of(&sources, &checked.diagnostics));
        }
        let warnings = checked
            .diagnostics
            .iter()
            .map(|warning| warning.render(&sources))
            .collect();
        let output = Output {
            code: crate::generate(&sources, &checked, &options),
            warnings,
        };
        entry.into_iter().for_each(|entry| entry.store(&output));
        Ok(output)
    }

    fn read_inputs(&self) -> Result<Vec<(String, String)>, Error> {
        let (mut texts, mut errors) = (Vec::new(), Vec::new());
        for input in &self.inputs {
            match input {
                Input::Text { name, text } => texts.push((name.clone(), text.clone())),
                Input::Path(path) => match File::read_text(path) {
                    Ok(text) => texts.push((path.display().to_string(), text)),
                    Err(error) => errors.push(*error),
                },
            }
        }
        if errors.is_empty() {
            Ok(texts)
        } else {
            Err(Error::of(&Sources::default(), &errors))
        }
    }
}
