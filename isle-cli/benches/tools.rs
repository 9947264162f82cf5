//! The editor tools on Cranelift's x64 rules, beside a compile of those by `cranelift-isle`.
//!
//! Every time is that of a round trip to a real `islec` process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use isle_bench::{Races, Table, time};
use serde_json::{Value, json};

use isle_test_kit::lsp::{Client, position, uri};

/// An editor with `lower.isle` open, and the cursor after a term's name in the middle of it.
struct Editor {
    client: Client,
    file: PathBuf,
    cursor: Value,
    typed: bool,
}

impl Editor {
    fn open(file: &Path) -> Editor {
        let text = fs::read_to_string(file).unwrap();
        let call = "(x64_pshufd";
        let offset = text.len() / 2 + text[text.len() / 2..].find(call).unwrap() + call.len();
        let mut client = Client::start(file.parent().unwrap(), json!({}));
        client.open(file, &text);
        client.diagnostics(file);
        Editor {
            client,
            file: file.into(),
            cursor: position(&text, offset),
            typed: false,
        }
    }

    /// Types a letter that spoils the name, or deletes it again.
    fn keystroke(&mut self) {
        let mut end = self.cursor.clone();
        end["character"] = json!(end["character"].as_u64().unwrap() + u64::from(self.typed));
        self.typed = !self.typed;
        let text = if self.typed { "z" } else { "" };
        let change = json!({ "range": { "start": self.cursor, "end": end }, "text": text });
        self.client.change(&self.file, change);
    }

    fn await_diagnostics(&mut self) {
        let found = self.client.diagnostics(&self.file);
        assert_eq!(found.iter().any(|found| found["severity"] == 1), self.typed);
    }

    fn ask(&mut self, method: &str) {
        let params = json!({ "textDocument": { "uri": uri(&self.file) }, "position": self.cursor });
        let answer = self
            .client
            .request(&format!("textDocument/{method}"), params);
        assert!(!answer.unwrap().is_null());
    }

    /// A line of Linux's `/proc/PID/status`, in MB.
    fn memory(&self, field: &str) -> Option<u64> {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.client.server.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024 / 1_000_000)
    }
}

fn islec(folder: &Path, args: &[&str]) {
    let mut command = isle_test_kit::islec();
    let command = command.args(args).current_dir(folder).stderr(Stdio::null());
    assert!(command.status().unwrap().success());
}

fn times(folder: &Path, lower: &Path) {
    let (mut races, mut table) = (Races::from_args(), Table::new("x64", &["milliseconds"]));
    // `once` does the work, and gives the time of the part that counts.
    let mut row = |name: &str, once: &mut dyn FnMut() -> Duration| {
        let seconds = races.run(name, 1, |_, calls| (0..calls).map(|_| once()).sum());
        table.push_scaled(name, seconds, 1e3);
    };
    let mut manifest = isle_codegen::Manifest::load(&folder.join("isle.toml")).unwrap();
    let files = manifest.sets.remove(0).files;
    let compile = || cranelift_isle::compile::from_files(&files, &Default::default()).unwrap();
    row("cranelift-isle compiles the set", &mut || time(1, compile));

    let mut editor = Editor::open(lower);
    for method in ["definition", "hover", "completion"] {
        row(method, &mut || time(1, || editor.ask(method)));
    }
    row("keystroke to diagnostics", &mut || {
        time(1, || editor.keystroke()) + time(1, || editor.await_diagnostics())
    });
    row("keystroke to completion", &mut || {
        let elapsed = time(1, || editor.keystroke()) + time(1, || editor.ask("completion"));
        editor.await_diagnostics();
        elapsed
    });

    let command = |name| time(1, || islec(folder, &[name]));
    row("check", &mut || command("check"));
    let texts: Vec<Vec<u8>> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    row("fmt, every file changing", &mut || {
        for (file, text) in files.iter().zip(&texts) {
            fs::write(file, text).unwrap();
        }
        command("fmt")
    });
    row("fmt, already formatted", &mut || command("fmt"));
    print!("{table}");
}

/// The typist waits for diagnostics after every fifth edit.
fn memory(lower: &Path) {
    let mut editor = Editor::open(lower);
    for edits in 1..=10_000 {
        editor.keystroke();
        if edits % 5 == 0 {
            editor.await_diagnostics();
        }
        if (edits == 100 || edits % 1000 == 0)
            && let (Some(now), Some(peak)) = (editor.memory("VmRSS:"), editor.memory("VmHWM:"))
        {
            println!("after {edits} edits: {now} MB resident, {peak} MB at most");
        }
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let lower = isle_corpus::copy_x64_into(folder.path());
    if std::env::args().any(|arg| arg == "memory") {
        return memory(&lower);
    }
    times(folder.path(), &lower);
}
