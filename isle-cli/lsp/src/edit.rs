//! Edits to several files, in the form that the client understands.

use std::sync::Arc;

use lsp_types::TextEdit;
use serde_json::{Map, Value, json};

use crate::capabilities::Client;
use crate::document::Document;

/// With the versions that the ranges belong to, a client can refuse an edit that came too late.
pub fn workspace_edit(
    client: Client,
    changes: impl IntoIterator<Item = (Arc<Document>, Vec<TextEdit>)>,
) -> Value {
    let changes = changes.into_iter();
    if client.versioned_edits {
        let changes = changes.map(|(document, edits)| {
            let id = json!({ "uri": document.uri, "version": document.version });
            json!({ "textDocument": id, "edits": edits })
        });
        return json!({ "documentChanges": changes.collect::<Vec<_>>() });
    }
    let changes = changes.map(|(document, edits)| (document.uri.to_string(), json!(edits)));
    json!({ "changes": changes.collect::<Map<_, _>>() })
}
