//! A language client that talks to a real `islec lsp`.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub server: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    next_id: i64,
    /// The latest `publishDiagnostics` for each URI.
    published: BTreeMap<String, Value>,
    versions: BTreeMap<String, i64>,
    pub shown_messages: Vec<String>,
}

pub fn uri(path: &Path) -> String {
    let escape = |byte: &u8| match *byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(*byte).into()
        }
        _ => format!("%{byte:02X}"),
    };
    let bytes = path.as_os_str().as_encoded_bytes();
    format!("file://{}", bytes.iter().map(escape).collect::<String>())
}

/// The position of a byte, in UTF-16 units.
pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

pub fn frame(message: &Value) -> String {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

impl Client {
    pub fn spawn() -> Client {
        let mut server = crate::islec()
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut from_server = BufReader::new(server.stdout.take().unwrap());
        let (sender, output) = channel();
        std::thread::spawn(move || {
            use std::io::{BufRead, Read};
            let mut header = String::new();
            while from_server.read_line(&mut header).unwrap() > 0 {
                from_server.read_line(&mut header).unwrap();
                let length = header.trim().strip_prefix("Content-Length: ").unwrap();
                let mut body = vec![0; length.parse().unwrap()];
                from_server.read_exact(&mut body).unwrap();
                sender.send(serde_json::from_slice(&body).unwrap()).ok();
                header.clear();
            }
        });
        Client {
            input: server.stdin.take().unwrap(),
            server,
            output,
            next_id: 0,
            published: BTreeMap::new(),
            versions: BTreeMap::new(),
            shown_messages: Vec::new(),
        }
    }

    pub fn start(root: &Path, capabilities: Value) -> Client {
        let mut client = Client::spawn();
        let params = json!({ "rootUri": uri(root), "capabilities": capabilities });
        client.request("initialize", params).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.write_all(bytes.as_ref()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(frame(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }),
        ));
    }

    fn receive(&mut self) -> Value {
        let message = self
            .output
            .recv_timeout(PATIENCE)
            .expect("the server fell silent");
        let params = &message["params"];
        match message["method"].as_str() {
            Some("textDocument/publishDiagnostics") => {
                self.published
                    .insert(params["uri"].as_str().unwrap().into(), params.clone());
            }
            Some("window/showMessage") => self.shown_messages.push(params["message"].to_string()),
            _ => {}
        }
        message
    }

    pub fn next_response(&mut self) -> Value {
        let mut messages = std::iter::repeat_with(|| self.receive());
        messages
            .find(|message| message.get("method").is_none())
            .unwrap()
    }

    /// The result, or the error object.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.next_id += 1;
        let id = self.next_id;
        self.send(frame(
            &json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }),
        ));
        let mut response = self.next_response();
        assert_eq!(response["id"], id, "{response}");
        match response.get("error") {
            Some(error) => Err(error.clone()),
            None => Ok(response["result"].take()),
        }
    }

    pub fn open(&mut self, path: &Path, text: &str) {
        self.versions.insert(uri(path), 0);
        let item = json!({ "uri": uri(path), "languageId": "isle", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn change(&mut self, path: &Path, change: Value) {
        let version = self.versions.get_mut(&uri(path)).unwrap();
        *version += 1;
        let id = json!({ "uri": uri(path), "version": *version });
        let params = json!({ "textDocument": id, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
    }

    /// Waits until a file's diagnostics are of its latest version, and satisfy `settled`.
    pub fn diagnostics_when(
        &mut self,
        path: &Path,
        settled: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        let version = json!(self.versions.get(&uri(path)));
        loop {
            if let Some(params) = self.published.get(&uri(path))
                && let diagnostics = params["diagnostics"].as_array().unwrap()
                && params["version"] == version
                && settled(diagnostics)
            {
                return diagnostics.clone();
            }
            self.receive();
        }
    }

    pub fn diagnostics(&mut self, path: &Path) -> Vec<Value> {
        self.diagnostics_when(path, |_| true)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
