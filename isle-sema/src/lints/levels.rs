//! The level of each lint. A file's own setting wins over the caller's, and that over the default.

use isle_syntax::{Code, Diagnostic, FileId, Severity};
use rustc_hash::FxHashMap;

use crate::{Level, LintSetting, Options, Program};

/// The codes that are lints, each with its default level.
const LINTS: [(Code, Level); 18] = [
    (Code::MisleadingVariable, Level::Warn),
    (Code::HiddenRule, Level::Warn),
    (Code::NeverCheapest, Level::Warn),
    (Code::Gap, Level::Warn),
    (Code::MissingRec, Level::Warn),
    (Code::InfallibleGuard, Level::Warn),
    (Code::DuplicateRule, Level::Warn),
    (Code::DuplicateRuleName, Level::Warn),
    (Code::IgnoredArgument, Level::Warn),
    (Code::IdleComm, Level::Warn),
    (Code::RuleLoop, Level::Warn),
    (Code::HiddenChildren, Level::Warn),
    (Code::AnalysisBudget, Level::Warn),
    (Code::BadSpec, Level::Warn),
    (Code::UnusedSpec, Level::Warn),
    (Code::UnusedTerm, Level::Allow),
    (Code::UnusedVariable, Level::Allow),
    (Code::NeedlessPriority, Level::Allow),
];

/// The level that the caller or the default gives a lint. None if the code is not a lint's.
fn level_outside_files(options: &Options, code: Code) -> Option<Level> {
    let &(_, default) = LINTS.iter().find(|&&(lint, _)| lint == code)?;
    let last_setting = options.lints.iter().rfind(|(name, _)| name == code.name());
    Some(last_setting.map_or(default, |&(_, level)| level))
}

/// Whether the lint is on anywhere, so that it is worth looking for.
pub fn is_enabled(program: &Program, options: &Options, lint: Code) -> bool {
    let enables =
        |setting: &LintSetting| setting.lint == lint.name() && setting.level != Level::Allow;
    level_outside_files(options, lint).is_some_and(|level| level != Level::Allow)
        || program.lint_settings.iter().any(enables)
}

/// Drops the lints that are allowed, makes errors of those that are denied, and reports settings of
/// lints that do not exist.
pub fn apply_levels(program: &Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let in_files: FxHashMap<(FileId, &str), Level> = program
        .lint_settings
        .iter()
        .map(|setting| ((setting.file, setting.lint.as_str()), setting.level))
        .collect();
    diagnostics.retain_mut(|diagnostic| {
        if diagnostic.is_error() {
            return true;
        }
        let in_file = diagnostic
            .span()
            .and_then(|span| in_files.get(&(span.file, diagnostic.code.name())));
        let level = match level_outside_files(options, diagnostic.code) {
            Some(outside) => in_file.copied().unwrap_or(outside),
            None => Level::Warn,
        };
        if level == Level::Deny || options.deny_warnings {
            diagnostic.severity = Severity::Error;
            diagnostic.notes.push(match level {
                Level::Deny => format!("the lint `{}` is denied", diagnostic.code),
                _ => "warnings are denied".into(),
            });
        }
        level != Level::Allow
    });
    for setting in &program.lint_settings {
        diagnostics.extend(unknown_lint(&setting.lint).map(|error| error.at(setting.span)));
    }
    diagnostics.extend(
        options
            .lints
            .iter()
            .filter_map(|(name, _)| unknown_lint(name)),
    );
}

/// The error for a name that is not a lint's.
fn unknown_lint(name: &str) -> Option<Diagnostic> {
    let names = LINTS.map(|(lint, _)| lint.name());
    (!names.contains(&name)).then(|| {
        Diagnostic::error(
            Code::UnknownLint,
            format!("there is no lint named `{name}`"),
        )
        .note(format!("the lints are {}", names.join(", ")))
    })
}
