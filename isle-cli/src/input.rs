//! The rule files and lint levels that most commands take.

use std::path::PathBuf;

use isle_codegen::RuleSet;
use isle_lsp::incomplete;
use isle_sema::{Checked, Level, Options};
use isle_syntax::{Diagnostic, Sources};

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
            [only] => self.require_built(&[only]).and_then(|()| self.load(only)),
            several => sets::misuse(format!("choose with --set one of {}", sets::names(several))),
        }
    }

    /// Fails, with one message for all the sets, if a build has yet to generate some of their files.
    pub fn require_built(&self, sets: &[&RuleSet]) -> Result<(), Failed> {
        if sets.iter().all(|set| incomplete::is_built(set)) {
            return Ok(());
        }
        let all = sets::here(None, self.message_format)?;
        let error = incomplete::unbuilt(sets, &all);
        report(&Sources::default(), error.as_slice(), self.message_format);
        Err(Failed)
    }

    /// Files that were named one by one may be only part of a set.
    fn report(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let summary =
            incomplete::summarize(sources, diagnostics).filter(|_| !self.files.is_empty());
        report(
            sources,
            summary.as_deref().unwrap_or(diagnostics),
            self.message_format,
        );
    }

    pub fn load(&self, set: &RuleSet) -> Result<Sources, Failed> {
        let mut sources = Sources::load(&set.files).map_err(|errors| {
            report(&Sources::default(), &errors, self.message_format);
            Failed
        })?;
        isle_codegen::load_imports(&mut sources);
        Ok(sources)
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
        checked.diagnostics.retain(Diagnostic::is_error);
        self.report(sources, &checked.diagnostics);
        checked
            .diagnostics
            .is_empty()
            .then_some(checked)
            .ok_or(Failed)
    }

    /// Checks the rules and prints the diagnostics.
    pub fn check(&self, sources: &Sources, options: Options) -> Result<Checked, Failed> {
        let checked = isle_codegen::check(sources, &options);
        self.report(sources, &checked.diagnostics);
        if checked.has_errors() {
            Err(Failed)
        } else {
            Ok(checked)
        }
    }
}
