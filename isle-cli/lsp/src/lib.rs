//! The language server.
//!
//! One thread reads messages, one checks rule sets, and this one does everything else. It starts
//! a check only when no message is waiting, so a burst of keystrokes costs one check.
//!
//! [`sets`] and [`incomplete`] are public so that the commands see a project as the editor does.

mod analysis;
mod capabilities;
mod complete;
mod cursor;
mod describe;
mod diagnostics;
mod document;
mod edit;
pub mod incomplete;
mod navigate;
mod outline;
mod rename;
mod requests;
pub mod sets;
mod spelling;
mod transport;
mod workspace;

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    MessageType, ShowMessageParams,
};
use serde_json::Value;

use document::{Document, path_of};
use requests::Refusal;
pub use requests::diff;
use transport::{Malformed, parse};
use workspace::{Snapshot, Workspace};

enum Event {
    Received(Result<Message, Malformed>),
    Checked(Arc<Snapshot>),
    EndOfInput,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

struct Server<Out> {
    out: Out,
    phase: Phase,
    workspace: Workspace,
    published: diagnostics::Published,
    shown_problems: BTreeSet<String>,
}

/// Serves one client on standard input and output, and tells whether it ended with `shutdown`.
pub fn serve() -> bool {
    matches!(converse(), Ok(Phase::ShutDown))
}

fn converse() -> io::Result<Phase> {
    let (events, inbox) = mpsc::channel();
    let (checks, wanted_checks) = mpsc::channel::<Arc<Snapshot>>();
    let from_client = events.clone();
    thread::spawn(move || {
        while let Some(message) = transport::receive(&mut io::stdin().lock()) {
            from_client.send(Event::Received(message)).ok();
        }
        from_client.send(Event::EndOfInput).ok();
    });
    thread::spawn(move || {
        for snapshot in wanted_checks {
            snapshot.analysis();
            events.send(Event::Checked(snapshot)).ok();
        }
    });

    let mut server = Server {
        out: io::BufWriter::new(io::stdout()),
        phase: Phase::Uninitialized,
        workspace: Workspace::default(),
        published: diagnostics::Published::default(),
        shown_problems: BTreeSet::new(),
    };
    let mut queue = VecDeque::new();
    let mut checking = false;
    loop {
        queue.extend(inbox.try_iter());
        if queue.is_empty() {
            if !checking && let Some(snapshot) = server.workspace.next_to_check() {
                checking = checks.send(snapshot).is_ok();
            }
            server.show_problems()?;
        }
        let event = queue.pop_front().or_else(|| inbox.recv().ok());
        match event.unwrap_or(Event::EndOfInput) {
            Event::Received(Ok(Message::Request(request))) => {
                let cancelled = queue.iter().any(|later| cancels(later, &request.id));
                server.respond(request, cancelled)?;
            }
            Event::Received(Ok(Message::Notification(note))) if note.method == "exit" => break,
            Event::Received(Ok(Message::Notification(note))) => server.notice(note)?,
            Event::Received(Ok(Message::Response(_))) => {}
            Event::Received(Err(malformed)) => malformed.answer(&mut server.out)?,
            Event::Checked(snapshot) => {
                checking = false;
                let replaced = server.workspace.checked(&snapshot);
                server.publish()?;
                // Freeing an analysis takes longer than answering a request.
                thread::spawn(move || drop(replaced));
            }
            Event::EndOfInput => break,
        }
    }
    Ok(server.phase)
}

fn changes_only_rust(params: &Value) -> bool {
    let is_rust = |change: &Value| {
        change["uri"]
            .as_str()
            .is_some_and(|uri| uri.ends_with(".rs"))
    };
    let changes = params["changes"].as_array();
    changes.is_some_and(|all| !all.is_empty() && all.iter().all(is_rust))
}

fn cancels(event: &Event, id: &RequestId) -> bool {
    matches!(event, Event::Received(Ok(Message::Notification(note)))
        if note.method == "$/cancelRequest" && parse(note.params["id"].clone()).as_ref() == Ok(id))
}

impl<Out: Write> Server<Out> {
    fn notify(&mut self, method: &str, params: impl serde::Serialize) -> io::Result<()> {
        Message::from(Notification::new(method.into(), params)).write(&mut self.out)
    }

    fn respond(&mut self, request: Request, cancelled: bool) -> io::Result<()> {
        let Request { id, method, params } = request;
        let answer = match cancelled {
            true => Err(Refusal::new(ErrorCode::RequestCanceled, "cancelled")),
            false => catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)))
                .unwrap_or_else(|_| Err(Refusal::new(ErrorCode::InternalError, "a bug in islec"))),
        };
        let response = match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(refusal) => Response::new_err(id, refusal.code as i32, refusal.message),
        };
        Message::from(response).write(&mut self.out)
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        match (self.phase, method) {
            (Phase::Uninitialized, "initialize") => {
                self.phase = Phase::Running;
                self.workspace.client = capabilities::Client::read(&params["capabilities"]);
                self.workspace.roots = capabilities::roots(&params).collect();
                Ok(capabilities::offer(self.workspace.client))
            }
            (Phase::Uninitialized, _) => Err(Refusal::new(
                ErrorCode::ServerNotInitialized,
                "`initialize` must come first",
            )),
            (Phase::ShutDown, _) | (_, "initialize") => Err(Refusal::new(
                ErrorCode::InvalidRequest,
                format!("it is too late for `{method}`"),
            )),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            _ => requests::answer(&mut self.workspace, method, params),
        }
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if self.phase != Phase::Running {
            return Ok(());
        }
        if method == "initialized" && self.workspace.client.watches_files {
            Message::from(capabilities::watch_files()).write(&mut self.out)?;
        }
        if let Err(reason) = self.update(&method, params) {
            let ignored = format!("ignored `{method}`: {reason}");
            self.notify("window/logMessage", warning(ignored))?;
        }
        match method.as_str() {
            "textDocument/didClose" => self.publish(),
            _ => Ok(()),
        }
    }

    fn update(&mut self, method: &str, params: Value) -> Result<(), String> {
        let workspace = &mut self.workspace;
        match method {
            "textDocument/didChange" => {
                let params: DidChangeTextDocumentParams = parse(params)?;
                let document = workspace.attend_to(&params.text_document.uri);
                let mut document = document.ok_or("it is not open")?;
                for change in &params.content_changes {
                    document = Arc::new(document.edited(params.text_document.version, change));
                }
                workspace.put(document);
                return Ok(());
            }
            "textDocument/didOpen" => {
                let item = parse::<DidOpenTextDocumentParams>(params)?.text_document;
                let (path, version) = (path_of(&item.uri), Some(item.version));
                let document = Document::new(
                    path,
                    item.uri,
                    version,
                    item.text,
                    workspace.client.encoding,
                );
                workspace.put(Arc::new(document));
            }
            "textDocument/didClose" => {
                let params: DidCloseTextDocumentParams = parse(params)?;
                workspace.close(&params.text_document.uri);
            }
            // An imported file is looked at again before each check, and changes no set.
            "workspace/didChangeWatchedFiles" if changes_only_rust(&params) => return Ok(()),
            "initialized" | "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {}
            _ => return Ok(()),
        }
        workspace.discover();
        Ok(())
    }

    fn publish(&mut self) -> io::Result<()> {
        for params in self.published.changes(&mut self.workspace) {
            self.notify("textDocument/publishDiagnostics", params)?;
        }
        Ok(())
    }

    fn show_problems(&mut self) -> io::Result<()> {
        for problem in std::mem::take(&mut self.workspace.problems) {
            if self.shown_problems.insert(problem.clone()) {
                self.notify("window/showMessage", warning(problem))?;
            }
        }
        Ok(())
    }
}

fn warning(message: String) -> ShowMessageParams {
    ShowMessageParams {
        typ: MessageType::WARNING,
        message,
    }
}
