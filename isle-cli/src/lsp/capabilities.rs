//! The opening handshake.
//!
//! It reads the few fields it needs by name, so that a client which gets some other field wrong
//! is still served.

use lsp_server::Request;
use serde_json::{Value, json};

use super::document::{Encoding, path_of};
use super::workspace::Workspace;

/// Sets the workspace up as the client asks, and gives the result of `initialize`.
pub fn agree(params: &Value, workspace: &mut Workspace) -> Value {
    let offered = params["capabilities"]["general"]["positionEncodings"].as_array();
    let utf8 = offered.is_some_and(|names| names.contains(&json!("utf-8")));
    workspace.encoding = if utf8 {
        Encoding::Utf8
    } else {
        Encoding::Utf16
    };

    let folders = params["workspaceFolders"].as_array().into_iter().flatten();
    workspace.roots = folders
        .map(|folder| &folder["uri"])
        .chain([&params["rootUri"]])
        .filter_map(|uri| Some(path_of(&uri.as_str()?.parse().ok()?)))
        .collect();

    json!({
        "serverInfo": { "name": "islec", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": if utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
                "save": true,
            },
            "definitionProvider": true,
            "declarationProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": ["(", "$", "."] },
            "signatureHelpProvider": { "triggerCharacters": [" "] },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "inlayHintProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        },
    })
}

pub fn can_watch_files(params: &Value) -> bool {
    params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true
}

pub fn watch_files() -> Request {
    let patterns = ["**/*.isle", "**/isle.toml", "**/*.isle-set"];
    let registration = json!({
        "id": "watch",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": patterns.map(|glob| json!({ "globPattern": glob })) },
    });
    let params = json!({ "registrations": [registration] });
    Request::new(1.into(), "client/registerCapability".into(), params)
}
