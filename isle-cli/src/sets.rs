//! The rule sets of a command that was given no files.

use std::path::Path;

use isle_codegen::RuleSet;
use isle_lsp::sets::{discover, is_called};

pub use isle_lsp::sets::canonical;

use crate::Failed;
use crate::report::{MessageFormat, report};

pub const NO_FILES: &str =
    "name the FILEs, list them in an isle.toml, or build the project once with islec";

/// The sets for a command that was given no files: those of the manifest if there is one, and
/// otherwise the recorded ones. Their paths are as short as the current folder allows.
pub fn here(name: Option<&str>, format: MessageFormat) -> Result<Vec<RuleSet>, Failed> {
    let folder = canonical(Path::new("."));
    let found = discover([folder.as_path()].into_iter());
    if let Some(error) = found.errors.first() {
        report(
            &error.sources,
            std::slice::from_ref(&error.diagnostic),
            format,
        );
        return Err(Failed);
    }
    let mut sets = match found.declared.is_empty() {
        true => found.recorded,
        false => found.declared,
    };
    if sets.is_empty() {
        misuse(NO_FILES.into());
    }
    if let Some(name) = name {
        let known = names(&sets);
        sets.retain(|set| is_called(set, name));
        if sets.is_empty() {
            misuse(format!("there is no set `{name}`; the sets are {known}"));
        }
    }
    for path in sets
        .iter_mut()
        .flat_map(|set| set.files.iter_mut().chain(&mut set.generated))
    {
        *path = path.strip_prefix(&folder).unwrap_or(path).into();
    }
    Ok(sets)
}

pub fn names(sets: &[RuleSet]) -> String {
    let names: Vec<&str> = sets.iter().map(|set| set.name.as_str()).collect();
    names.join(", ")
}

/// Ends the process as any other wrong usage does.
pub fn misuse(message: String) -> ! {
    clap::Error::raw(
        clap::error::ErrorKind::MissingRequiredArgument,
        message + "\n",
    )
    .exit()
}
