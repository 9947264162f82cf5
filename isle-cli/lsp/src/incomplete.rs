//! Says once that a rule set lacks files, in place of an error for each name that they declare.

use std::collections::BTreeSet;

use isle_codegen::RuleSet;
use isle_syntax::{Code, Diagnostic, Sources};

/// Up to this many different unknown names may be typing errors. More suggest a missing file.
const MAX_SLIPS: usize = 10;

/// A message names this many of the unknown names.
const SHOWN: usize = 3;

/// False if a build has yet to generate some of the set's files.
pub fn is_built(set: &RuleSet) -> bool {
    match set.generated.as_slice() {
        [] => set.generated_by.is_none(),
        files => files.iter().all(|file| file.exists()),
    }
}

/// Whether the set's package was built, but without this set, as when that needs a cargo feature.
pub fn is_left_out(set: &RuleSet, all: &[RuleSet]) -> bool {
    let mut siblings = all
        .iter()
        .filter(|other| other.generated_by == set.generated_by);
    set.generated_by.is_some() && !is_built(set) && siblings.any(is_built)
}

/// Says how to get the generated files of those `wanted` sets that lack them. It does not vary
/// with which sets of an unbuilt package are wanted, so the server can show it once.
pub fn unbuilt(wanted: &[&RuleSet], all: &[RuleSet]) -> Option<Diagnostic> {
    let steps = wanted
        .iter()
        .filter(|set| !is_built(set))
        .map(|set| match &set.generated_by {
            Some(package) if is_left_out(set, all) => {
                format!(
                    "build {package} with the features that enable the set `{}`",
                    set.name
                )
            }
            Some(package) => format!("run `cargo check -p {package}`"),
            None => "run `cargo check`".into(),
        });
    let steps = Vec::from_iter(BTreeSet::from_iter(steps));
    let message = format!(
        "the rules need files that a build generates: {}",
        steps.join("; ")
    );
    (!steps.is_empty()).then(|| Diagnostic::error(Code::IncompleteSet, message))
}

/// The diagnostics that hold whatever other files the set may have.
pub fn syntax_faults(diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let is_syntax = |found: &&Diagnostic| matches!(found.code, Code::Syntax | Code::Unbalanced);
    diagnostics.iter().filter(is_syntax).cloned().collect()
}

/// What to show in place of the diagnostics, if the files look like only a part of a set.
pub fn summarize(sources: &Sources, diagnostics: &[Diagnostic]) -> Option<Vec<Diagnostic>> {
    let unknown = diagnostics
        .iter()
        .filter(|found| found.code == Code::UnknownName);
    let mut places: Vec<_> = unknown.filter_map(Diagnostic::span).collect();
    let mut seen = BTreeSet::new();
    places.retain(|&place| seen.insert(sources.text(place)));
    if places.len() <= MAX_SLIPS {
        return None;
    }
    let quoted = places
        .iter()
        .map(|&place| format!("`{}`", sources.text(place)));
    let names = some_of(&quoted.collect::<Vec<_>>());
    let message = format!("files seem to be missing from the rule set: nothing declares {names}");
    let mut shown = syntax_faults(diagnostics);
    shown.push(Diagnostic::error(Code::IncompleteSet, message).at(places[0]).note(
        "list all the files of the set in an isle.toml, or build the project once with islec",
    ));
    Some(isle_sema::in_source_order(shown))
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
