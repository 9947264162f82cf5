//! The opening handshake.
//!
//! It reads the few fields it needs by name, so that a client which gets some other field wrong
//! is still served.

use std::path::PathBuf;

use lsp_server::Request;
use serde_json::{Value, json};

use crate::document::{Encoding, client_path};

/// What the client has said that it understands, beyond the first version of the protocol.
#[derive(Clone, Copy, Default)]
pub struct Client {
    pub encoding: Encoding,
    pub watches_files: bool,
    pub markdown_in_hovers: bool,
    pub markdown_in_signatures: bool,
    pub parameter_offsets: bool,
    pub nested_symbols: bool,
    pub all_document_symbol_kinds: bool,
    pub all_workspace_symbol_kinds: bool,
    pub all_completion_kinds: bool,
    pub related_information: bool,
    pub diagnostic_tags: bool,
    pub code_actions: bool,
    pub preferred_actions: bool,
    pub prepares_renames: bool,
    pub versioned_edits: bool,
}

impl Client {
    pub fn read(capabilities: &Value) -> Client {
        let at = |path: &str| capabilities.pointer(path).unwrap_or(&Value::Null);
        let text = |path: &str| at(&format!("/textDocument/{path}"));
        let lists =
            |list: &Value, item: Value| list.as_array().is_some_and(|all| all.contains(&item));
        let markdown = |path| lists(text(path), json!("markdown"));
        let signature = text("signatureHelp/signatureInformation");
        Client {
            encoding: match lists(at("/general/positionEncodings"), json!("utf-8")) {
                true => Encoding::Utf8,
                false => Encoding::Utf16,
            },
            watches_files: at("/workspace/didChangeWatchedFiles/dynamicRegistration") == true,
            markdown_in_hovers: markdown("hover/contentFormat"),
            markdown_in_signatures: lists(&signature["documentationFormat"], json!("markdown")),
            parameter_offsets: signature["parameterInformation"]["labelOffsetSupport"] == true,
            nested_symbols: text("documentSymbol/hierarchicalDocumentSymbolSupport") == true,
            // A client that lists its kinds promises to cope with any others too.
            all_document_symbol_kinds: text("documentSymbol/symbolKind/valueSet").is_array(),
            all_workspace_symbol_kinds: at("/workspace/symbol/symbolKind/valueSet").is_array(),
            all_completion_kinds: text("completion/completionItemKind/valueSet").is_array(),
            related_information: text("publishDiagnostics/relatedInformation") == true,
            diagnostic_tags: lists(
                text("publishDiagnostics/tagSupport/valueSet"),
                json!(lsp_types::DiagnosticTag::UNNECESSARY),
            ),
            code_actions: text("codeAction/codeActionLiteralSupport").is_object(),
            preferred_actions: text("codeAction/isPreferredSupport") == true,
            prepares_renames: text("rename/prepareSupport") == true,
            versioned_edits: at("/workspace/workspaceEdit/documentChanges") == true,
        }
    }
}

/// The folders that the client has open, from the parameters of `initialize`.
pub fn roots(params: &Value) -> impl Iterator<Item = PathBuf> {
    let folders = params["workspaceFolders"].as_array().into_iter().flatten();
    folders
        .map(|folder| &folder["uri"])
        .chain([&params["rootUri"]])
        .filter_map(|uri| Some(client_path(&uri.as_str()?.parse().ok()?)))
}

/// The result of `initialize`: what the server offers to this client.
pub fn offer(client: Client) -> Value {
    json!({
        "serverInfo": { "name": "islec", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": if client.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
                "save": true,
            },
            "definitionProvider": true,
            "declarationProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": match client.prepares_renames {
                true => json!({ "prepareProvider": true }),
                false => json!(true),
            },
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": ["(", "$", "."] },
            "signatureHelpProvider": { "triggerCharacters": [" "] },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "inlayHintProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": match client.code_actions {
                true => json!({ "codeActionKinds": ["quickfix"] }),
                false => json!(false),
            },
        },
    })
}

pub fn watch_files() -> Request {
    let patterns = ["**/*.isle", "**/isle.toml", "**/*.isle-set", "**/*.rs"];
    let registration = json!({
        "id": "watch",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": patterns.map(|glob| json!({ "globPattern": glob })) },
    });
    let params = json!({ "registrations": [registration] });
    Request::new(1.into(), "client/registerCapability".into(), params)
}
