//! How loud each lint is. A file's own setting wins over the caller's, and that over the default.

use isle_syntax::{Diagnostic, FileId, Severity};
use rustc_hash::FxHashMap;

use super::{LINTS, Lint};
use crate::{Level, LintSetting, Options, Program};

fn level_in_file(setting: &LintSetting) -> Level {
    match setting.level.as_str() {
        "allow" => Level::Allow,
        "warn" => Level::Warn,
        _ => Level::Deny,
    }
}

fn level_outside_files(options: &Options, lint: &Lint) -> Level {
    let last_setting = options.lints.iter().rfind(|(name, _)| name == lint.name);
    last_setting.map_or(lint.default, |&(_, level)| level)
}

/// Whether anyone may want to hear of the lint, so that it is worth looking for.
pub fn is_enabled(program: &Program, options: &Options, name: &str) -> bool {
    let enables =
        |setting: &LintSetting| setting.lint == name && level_in_file(setting) != Level::Allow;
    Lint::named(name).is_some_and(|lint| level_outside_files(options, lint) != Level::Allow)
        || program.lint_settings.iter().any(enables)
}

pub fn apply_levels(program: &Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let in_files: FxHashMap<(FileId, &str), &LintSetting> = program
        .lint_settings
        .iter()
        .map(|setting| ((setting.file, setting.lint.as_str()), setting))
        .collect();
    diagnostics.retain_mut(|diagnostic| {
        if diagnostic.is_error() {
            return true;
        }
        let in_file = diagnostic
            .span()
            .and_then(|span| in_files.get(&(span.file, diagnostic.code)));
        let level = match (in_file, Lint::named(diagnostic.code)) {
            (Some(setting), Some(_)) => level_in_file(setting),
            (None, Some(lint)) => level_outside_files(options, lint),
            (_, None) => Level::Warn,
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
    for setting in program
        .lint_settings
        .iter()
        .filter(|setting| Lint::named(&setting.lint).is_none())
    {
        diagnostics.push(unknown_lint(&setting.lint).at(setting.span));
    }
    let unknown = options
        .lints
        .iter()
        .filter(|(name, _)| Lint::named(name).is_none());
    diagnostics.extend(unknown.map(|(name, _)| unknown_lint(name)));
}

fn unknown_lint(name: &str) -> Diagnostic {
    Diagnostic::error("unknown-lint", format!("there is no lint named `{name}`")).note(format!(
        "the lints are {}",
        LINTS.map(|lint| lint.name).join(", ")
    ))
}
