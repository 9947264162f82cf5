//! The rule files and lint levels that most commands take.

use std::path::PathBuf;

use isle_codegen::RuleSet;
use isle_sema::{Checked, Level, Options};
use isle_syntax::Sources;

use crate::report::{MessageFormat, report};
use crate::{Failed, sets};

#[derive(clap::Args)]
pub struct Input {
    /// The files of one rule set [default: from isle.toml, or from the last build]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Which set of isle.toml or of the last build to take
    #[arg(long, value_name = "NAME", conflicts_with = "files")]
    set: Option<String>,
    /// Silence a lint
    #[arg(short = 'A', long, value_name = "LINT")]
    allow: Vec<String>,
    /// Make a lint a warning
    #[arg(short = 'W', long, value_name = "LINT")]
    warn: Vec<String>,
    /// Make a lint an error
    #[arg(short = 'D', long, value_name = "LINT")]
    deny: Vec<String>,
    /// Fail if there is any warning
    #[arg(long)]
    deny_warnings: bool,
    /// How to print diagnostics
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    pub message_format: MessageFormat,
}

impl Input {
    /// The named files as one set; without any, the sets around the current folder.
    pub fn sets(&self) -> Result<Vec<RuleSet>, Failed> {
        if self.files.is_empty() {
            return sets::here(self.set.as_deref(), self.message_format);
        }
        Ok(vec![RuleSet {
            files: self.files.clone(),
            ..RuleSet::default()
        }])
    }

    pub fn sources(&self) -> Result<Sources, Failed> {
        match self.sets()?.as_slice() {
            [only] => self.load(only),
            several => sets::misuse(format!("choose with --set one of {}", sets::names(several))),
        }
    }

    pub fn load(&self, set: &RuleSet) -> Result<Sources, Failed> {
        Sources::load(&set.files).map_err(|errors| {
            report(&Sources::default(), &errors, self.message_format);
            Failed
        })
    }

    pub fn options(&self) -> Options {
        let levels = [
            (&self.allow, Level::Allow),
            (&self.warn, Level::Warn),
            (&self.deny, Level::Deny),
        ];
        let lints = levels
            .into_iter()
            .flat_map(|(names, level)| names.iter().map(move |name| (name.clone(), level)));
        Options {
            lints: lints.collect(),
            deny_warnings: self.deny_warnings,
            ..Options::default()
        }
    }

    /// For commands whose output warnings would bury.
    pub fn check_for_errors(&self, sources: &Sources) -> Result<Checked, Failed> {
        let mut checked = isle_sema::check(sources, &self.options());
        checked
            .diagnostics
            .retain(isle_syntax::Diagnostic::is_error);
        report(sources, &checked.diagnostics, self.message_format);
        checked
            .diagnostics
            .is_empty()
            .then_some(checked)
            .ok_or(Failed)
    }

    /// Checks the rules and prints the diagnostics.
    pub fn check(&self, sources: &Sources, options: Options) -> Result<Checked, Failed> {
        let checked = isle_codegen::check(sources, &options);
        report(sources, &checked.diagnostics, self.message_format);
        if checked.has_errors() {
            Err(Failed)
        } else {
            Ok(checked)
        }
    }
}
