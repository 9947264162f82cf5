//! The editor tools on Cranelift's x64 rules, beside a compile of those by `cranelift-isle`.
//!
//! Every time is that of a round trip to a real `islec` process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use criterion::{BatchSize, Criterion, SamplingMode};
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

fn times(criterion: &mut Criterion, folder: &Path, lower: &Path) {
    let mut group = criterion.benchmark_group("x64");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    group
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3));

    let files = isle_codegen::Manifest::load(&folder.join("isle.toml"))
        .unwrap()
        .sets
        .remove(0)
        .files;
    group.bench_function("peer compile", |bencher| {
        bencher.iter(|| cranelift_isle::compile::from_files(&files, &Default::default()).unwrap());
    });

    let mut editor = Editor::open(lower);
    for method in ["definition", "hover", "completion"] {
        group.bench_function(method, |bencher| bencher.iter(|| editor.ask(method)));
    }
    group.bench_function("keystroke to diagnostics", |bencher| {
        bencher.iter(|| {
            editor.keystroke();
            editor.await_diagnostics();
        });
    });
    group.bench_function("keystroke to completion", |bencher| {
        let mut once = || {
            let start = Instant::now();
            editor.keystroke();
            editor.ask("completion");
            let elapsed = start.elapsed();
            editor.await_diagnostics();
            elapsed
        };
        bencher.iter_custom(|rounds| (0..rounds).map(|_| once()).sum());
    });

    group.bench_function("check", |bencher| {
        bencher.iter(|| islec(folder, &["check"]))
    });
    let texts: Vec<Vec<u8>> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    let restore = || {
        files
            .iter()
            .zip(&texts)
            .for_each(|(file, text)| fs::write(file, text).unwrap())
    };
    group.bench_function("fmt, every file changing", |bencher| {
        bencher.iter_batched(
            restore,
            |()| islec(folder, &["fmt"]),
            BatchSize::PerIteration,
        );
    });
    group.bench_function("fmt, already formatted", |bencher| {
        bencher.iter(|| islec(folder, &["fmt"]))
    });
    restore();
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
    let mut criterion = Criterion::default().configure_from_args();
    times(&mut criterion, folder.path(), &lower);
}
