//! Sends each request to the function that answers it.

use lsp_server::ErrorCode;
use lsp_types::{
    CodeActionParams, DocumentSymbolParams, InlayHintParams, ReferenceParams, RenameParams,
    TextDocumentIdentifier, TextDocumentPositionParams, TextEdit, WorkspaceSymbolParams,
};
use serde_json::{Value, json};

use isle_syntax::{FileId, Sources};

use crate::analysis::Point;
use crate::document::{Document, path_of};
use crate::workspace::Workspace;
use crate::{complete, describe, diagnostics, navigate, outline, rename, transport};

pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Refusal {
        let message = message.into();
        Refusal { code, message }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal::new(ErrorCode::RequestFailed, message)
    }
}

fn parse<T: serde::de::DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    transport::parse(params).map_err(|reason| Refusal::new(ErrorCode::InvalidParams, reason))
}

fn open(workspace: &mut Workspace, id: &TextDocumentIdentifier) -> Result<Point, Refusal> {
    let open = workspace.attend_to(&id.uri);
    let path = open.map_or_else(|| path_of(&id.uri), |open| open.path.clone());
    let document = workspace
        .current(&path)
        .and_then(|_| workspace.document(&path));
    let unknown = || format!("{} is not open, and is in no rule set", id.uri.as_str());
    Ok(Point {
        document: document.ok_or_else(unknown)?,
        offset: 0,
    })
}

fn point(workspace: &mut Workspace, at: &TextDocumentPositionParams) -> Result<Point, Refusal> {
    let mut point = open(workspace, &at.text_document)?;
    point.offset = point.document.offset(at.position);
    Ok(point)
}

pub fn answer(workspace: &mut Workspace, method: &str, params: Value) -> Result<Value, Refusal> {
    let mut at = |params| point(workspace, &parse(params)?);
    Ok(match method {
        "textDocument/definition" => json!(navigate::definition(&at(params)?, workspace)),
        "textDocument/declaration" => json!(navigate::declaration(&at(params)?, workspace)),
        "textDocument/documentHighlight" => json!(navigate::highlights(&at(params)?, workspace)),
        "textDocument/hover" => json!(describe::hover(&at(params)?, workspace)),
        "textDocument/signatureHelp" => json!(describe::signature_help(&at(params)?, workspace)),
        "textDocument/completion" => json!(complete::complete(&at(params)?, workspace)),
        "textDocument/prepareRename" => json!(rename::prepare(&at(params)?, workspace)?),
        "textDocument/rename" => {
            let params: RenameParams = parse(params)?;
            let at = point(workspace, &params.text_document_position)?;
            rename::rename(&at, workspace, &params.new_name)?
        }
        "textDocument/references" => {
            let params: ReferenceParams = parse(params)?;
            let at = point(workspace, &params.text_document_position)?;
            let with_declaration = params.context.include_declaration;
            json!(navigate::references(&at, workspace, with_declaration))
        }
        "textDocument/documentSymbol" => {
            let params: DocumentSymbolParams = parse(params)?;
            let document = open(workspace, &params.text_document)?.document;
            json!(outline::document_symbols(&document, workspace.client))
        }
        "workspace/symbol" => {
            let params: WorkspaceSymbolParams = parse(params)?;
            json!(outline::workspace_symbols(workspace, &params.query))
        }
        "textDocument/inlayHint" => {
            let params: InlayHintParams = parse(params)?;
            let document = open(workspace, &params.text_document)?.document;
            json!(outline::inlay_hints(workspace, &document, params.range))
        }
        "textDocument/codeAction" => {
            let params: CodeActionParams = parse(params)?;
            let document = open(workspace, &params.text_document)?.document;
            json!(diagnostics::quick_fixes(workspace, &document, &params))
        }
        "textDocument/formatting" => {
            let id = parse(params["textDocument"].clone())?;
            json!(formatting(&open(workspace, &id)?.document))
        }
        _ => {
            let message = format!("islec does not answer `{method}`");
            return Err(Refusal::new(ErrorCode::MethodNotFound, message));
        }
    })
}

/// One edit for each run of changed lines, so that the editor keeps its cursor and marks.
fn formatting(document: &Document) -> Option<Vec<TextEdit>> {
    let sources = Sources::from_iter([document.parsed().clone()]);
    let formatted = isle_syntax::format::format(&sources, FileId(0)).ok()?;
    let diff = diff(&document.text, &formatted);
    let line_start = |line: usize| lsp_types::Position::new(line as u32, 0);
    let changes = diff
        .ops()
        .iter()
        .filter(|op| op.tag() != similar::DiffTag::Equal);
    let edits = changes.map(|op| {
        let lines = op.old_range();
        let range = lsp_types::Range::new(line_start(lines.start), line_start(lines.end));
        TextEdit {
            range: document.range(document.offsets(range)),
            new_text: op
                .new_range()
                .filter_map(|line| diff.new_slice(line))
                .collect(),
        }
    });
    Some(edits.collect())
}

/// The changes between two texts, by line.
pub fn diff<'a>(old: &'a str, new: &'a str) -> similar::TextDiff<'a, 'a, str> {
    // Past the time-out the diff is still right, but may not be the shortest.
    similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old, new)
}
