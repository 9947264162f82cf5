//! Diagnostics, and the quick fixes that come with them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use isle_syntax::{Diagnostic, FileId, Severity};
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
    PublishDiagnosticsParams, Range, TextEdit,
};
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::document::Document;
use super::workspace::Workspace;

/// More than this in one file help nobody, and slow editors down.
const MAX_PER_FILE: usize = 500;

/// What the client was last told about each file.
#[derive(Default)]
pub struct Published(BTreeMap<PathBuf, PublishDiagnosticsParams>);

impl Published {
    /// The notifications that bring the client up to date. A file in several sets gets what any of
    /// them finds. One that was edited since its last check waits for the next.
    pub fn changes(&mut self, workspace: &mut Workspace) -> Vec<PublishDiagnosticsParams> {
        let mut files: BTreeMap<PathBuf, Option<PublishDiagnosticsParams>> = BTreeMap::new();
        for snapshot in workspace.reported() {
            let analysis = snapshot.analysis();
            for (file, document) in analysis.sources.ids().zip(&snapshot.documents) {
                let entry = files.entry(document.path.clone()).or_default();
                let current = workspace.document(&document.path);
                if !current.is_some_and(|current| Arc::ptr_eq(&current, document)) {
                    continue;
                }
                let empty = || {
                    PublishDiagnosticsParams::new(document.uri.clone(), vec![], document.version)
                };
                let known = &mut entry.get_or_insert_with(empty).diagnostics;
                for found in in_file(analysis, file).map(|found| convert(analysis, found)) {
                    if !known.contains(&found) {
                        known.push(found);
                    }
                }
            }
        }

        let mut changes = Vec::new();
        self.0.retain(|path, last| {
            if !files.contains_key(path) {
                changes.push(PublishDiagnosticsParams::new(
                    last.uri.clone(),
                    vec![],
                    None,
                ));
            }
            files.contains_key(path)
        });
        for (path, params) in files {
            let Some(params) = params else { continue };
            let worth_telling = match self.0.get(&path) {
                Some(last) => *last != params,
                None => params.version.is_some() || !params.diagnostics.is_empty(),
            };
            if worth_telling {
                self.0.insert(path, params.clone());
                changes.push(params);
            }
        }
        changes
    }
}

/// Errors first. A diagnostic without a place goes to the set's first file.
fn in_file(analysis: &Analysis, file: FileId) -> impl Iterator<Item = &Diagnostic> {
    let all = analysis.diagnostics.iter();
    let here = all.filter(move |found| found.span().unwrap_or_default().file == file);
    let errors = here.clone().filter(|found| found.is_error());
    errors
        .chain(here.filter(|found| !found.is_error()))
        .take(MAX_PER_FILE)
}

fn convert(analysis: &Analysis, found: &Diagnostic) -> lsp_types::Diagnostic {
    let own_label = found.labels.first().map(|label| &label.message);
    let lines = [&found.message]
        .into_iter()
        .chain(own_label)
        .chain(&found.notes);
    let lines: Vec<&str> = lines
        .map(String::as_str)
        .filter(|line| !line.is_empty())
        .collect();
    let related = found
        .labels
        .iter()
        .skip(1)
        .map(|label| DiagnosticRelatedInformation {
            location: analysis.location(label.span),
            message: label.message.clone(),
        });
    lsp_types::Diagnostic {
        range: analysis.location(found.span().unwrap_or_default()).range,
        severity: Some(match found.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        code: Some(NumberOrString::String(found.code.into())),
        source: Some("islec".into()),
        message: lines.join("\n"),
        related_information: (found.labels.len() > 1).then(|| related.collect()),
        tags: (found.code.starts_with("unused-")).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..lsp_types::Diagnostic::default()
    }
}

pub fn quick_fixes(
    workspace: &mut Workspace,
    document: &Document,
    range: Range,
) -> Option<Vec<Value>> {
    let snapshot = workspace.current(&document.path)?;
    let analysis = snapshot.analysis();
    let wanted = document.offsets(range);
    let actions = in_file(analysis, analysis.file(document)?).filter_map(|found| {
        let (fix, place) = (found.fix.as_ref()?, found.span()?.range());
        (place.start <= wanted.end && wanted.start <= place.end).then_some(())?;
        let target = analysis.location(fix.span);
        let edit = TextEdit::new(target.range, fix.replacement.clone());
        Some(json!({
            "title": fix.title,
            "kind": "quickfix",
            "isPreferred": true,
            "diagnostics": [convert(analysis, found)],
            "edit": { "changes": { target.uri.as_str(): [edit] } },
        }))
    });
    Some(actions.collect())
}
