//! Diagnostics, and the quick fixes that come with them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use isle_syntax::{Code, Diagnostic, FileId, Severity};
use lsp_types::{
    CodeActionKind, CodeActionParams, DiagnosticRelatedInformation, DiagnosticSeverity,
    DiagnosticTag, NumberOrString, PublishDiagnosticsParams, TextEdit,
};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::capabilities::Client;
use crate::document::Document;
use crate::edit::workspace_edit;
use crate::workspace::Workspace;

/// More than this in one file help nobody, and slow editors down.
const MAX_PER_FILE: usize = 500;

/// What the client was last told about each URI, and the file that this names.
#[derive(Default)]
pub struct Published(BTreeMap<String, (PathBuf, PublishDiagnosticsParams)>);

impl Published {
    /// The notifications that bring the client up to date. A file in several sets gets what any of
    /// them finds. One that was edited since its last check waits for the next.
    pub fn changes(&mut self, workspace: &mut Workspace) -> Vec<PublishDiagnosticsParams> {
        let mut files: BTreeMap<PathBuf, Option<Vec<lsp_types::Diagnostic>>> = BTreeMap::new();
        for snapshot in workspace.reported() {
            let analysis = snapshot.analysis();
            for (file, document) in analysis.sources.ids().zip(&snapshot.documents) {
                let entry = files.entry(document.path.clone()).or_default();
                let current = workspace.document(&document.path);
                if !current.is_some_and(|current| Arc::ptr_eq(&current, document)) {
                    continue;
                }
                let known = entry.get_or_insert_default();
                for found in in_file(analysis, file) {
                    let found = convert(analysis, found, workspace.client);
                    if !known.contains(&found) {
                        known.push(found);
                    }
                }
            }
        }

        let mut changes = Vec::new();
        self.0.retain(|_, (path, last)| {
            let current = workspace.document(path);
            let mut copies = workspace.open_copies(path).iter().chain(&current);
            let is_shown = files.contains_key(path) && copies.any(|copy| copy.uri == last.uri);
            if !is_shown {
                changes.push(PublishDiagnosticsParams::new(
                    last.uri.clone(),
                    vec![],
                    None,
                ));
            }
            is_shown
        });
        for (path, found) in files {
            let (Some(found), Some(checked)) = (found, workspace.document(&path)) else {
                continue;
            };
            let others = workspace.open_copies(&path).iter();
            let twins = others.filter(|copy| copy.uri != checked.uri && copy.text == checked.text);
            for copy in twins.chain([&checked]) {
                let params =
                    PublishDiagnosticsParams::new(copy.uri.clone(), found.clone(), copy.version);
                let worth_telling = match self.0.get(copy.uri.as_str()) {
                    Some((_, last)) => *last != params,
                    None => copy.version.is_some() || !found.is_empty(),
                };
                if worth_telling {
                    self.0
                        .insert(copy.uri.to_string(), (path.clone(), params.clone()));
                    changes.push(params);
                }
            }
        }
        changes
    }
}

/// Errors first. A diagnostic without a place goes to the set's first file.
fn in_file(analysis: &Analysis, file: FileId) -> impl Iterator<Item = &Diagnostic> {
    let all = analysis.shown_diagnostics().iter();
    let here = all.filter(move |found| found.span().unwrap_or_default().file == file);
    let errors = here.clone().filter(|found| found.is_error());
    errors
        .chain(here.filter(|found| !found.is_error()))
        .take(MAX_PER_FILE)
}

fn convert(analysis: &Analysis, found: &Diagnostic, client: Client) -> lsp_types::Diagnostic {
    let own_label = found.labels.first().map(|label| &label.message);
    let lines = [&found.message]
        .into_iter()
        .chain(own_label)
        .chain(&found.notes);
    let mut lines: Vec<String> = lines.filter(|line| !line.is_empty()).cloned().collect();
    if !client.related_information {
        for label in found.labels.iter().skip(1) {
            lines.push(format!(
                "{}: {}",
                analysis.sources.describe(label.span),
                label.message
            ));
        }
    }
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
        code: Some(NumberOrString::String(found.code.name().into())),
        source: Some("islec".into()),
        message: lines.join("\n"),
        related_information: (client.related_information && found.labels.len() > 1)
            .then(|| related.collect()),
        tags: (client.diagnostic_tags
            && matches!(
                found.code,
                Code::UnusedTerm | Code::UnusedVariable | Code::UnusedSpec
            ))
        .then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..lsp_types::Diagnostic::default()
    }
}

pub fn quick_fixes(
    workspace: &mut Workspace,
    document: &Document,
    params: &CodeActionParams,
) -> Option<Vec<Value>> {
    let client = workspace.client;
    let includes_fixes = |kind: &CodeActionKind| matches!(kind.as_str(), "" | "quickfix");
    let only = params.context.only.as_ref();
    if !client.code_actions || only.is_some_and(|kinds| !kinds.iter().any(includes_fixes)) {
        return Some(Vec::new());
    }
    let snapshot = workspace.current(&document.path)?;
    let analysis = snapshot.analysis();
    let wanted = document.offsets(params.range);
    let actions = in_file(analysis, analysis.file(document)?).filter_map(|found| {
        let (fix, place) = (found.fix.as_ref()?, found.span()?.range());
        (place.start <= wanted.end && wanted.start <= place.end).then_some(())?;
        let edit = TextEdit::new(analysis.location(fix.span).range, fix.replacement.clone());
        let mut action = json!({
            "title": fix.title,
            "kind": "quickfix",
            "diagnostics": [convert(analysis, found, client)],
            "edit": workspace_edit(client, [(analysis.document(fix.span.file).clone(), vec![edit])]),
        });
        if client.preferred_actions {
            action["isPreferred"] = json!(true);
        }
        Some(action)
    });
    Some(actions.collect())
}
