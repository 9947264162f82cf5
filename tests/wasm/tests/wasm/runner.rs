//! Runs a script on either backend: on this machine, or with the command in `WASM_AARCH64_RUNNER`.

use crate::engine;
use isle_wasm_tests::{Setup, script};
use isle_wasmtime::{Choice, Tally};
use std::cell::Cell;
use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use wasmtime::WasmFeatures;

pub struct Script {
    pub name: String,
    pub text: String,
    pub setup: Setup,
    pub features: WasmFeatures,
}

impl Script {
    pub fn new(name: &str, text: impl Into<String>, setup: Setup) -> Self {
        Self {
            name: format!("{name}-{setup:?}.wast"),
            text: text.into(),
            setup,
            features: WasmFeatures::WASM3,
        }
    }

    /// Fails unless the script passes, with every function ours.
    pub fn check(&self) {
        let (outcome, tally) = self.run(Choice::Isle);
        assert_eq!(outcome, "", "{}", self.name);
        assert!(
            tally.compiled > 0 && tally.declined.is_empty(),
            "{}: {tally}",
            self.name
        );
    }

    /// The error, which is empty if there is none.
    pub fn run(&self, choice: Choice) -> (String, Tally) {
        let mut config = script::config(self.setup, self.features);
        if choice == Choice::Isle {
            // SAFETY: this only adds checks.
            unsafe { config.cranelift_flag_enable("regalloc_checker") };
        }
        let Ok(runner) = std::env::var("WASM_AARCH64_RUNNER") else {
            let (engine, record) = engine(choice, &config);
            let outcome = script::outcome(&engine, self.setup, |context| {
                context.run_wast(&self.name, self.text.as_bytes())
            });
            return (outcome, record.take());
        };
        config.target("aarch64-unknown-linux-gnu").unwrap();
        if self.setup != Setup::Baseline {
            // SAFETY: the runner refuses code for features that its CPU lacks.
            unsafe {
                config
                    .cranelift_flag_enable("has_lse")
                    .cranelift_flag_enable("has_dotprod")
            };
        }
        let (engine, record) = engine(choice, &config);
        let folder = tempfile::tempdir().unwrap();
        let saved = script::save(&engine, folder.path(), &self.name, &self.text);
        if let Err(error) = saved {
            return (format!("{error:#}"), record.take());
        }
        let settings = format!(
            "{}\n{}\n{}",
            self.setup as usize,
            self.features.bits(),
            self.name
        );
        fs::write(folder.path().join("settings"), settings).unwrap();
        (run_precompiled(&runner, folder.path()), record.take())
    }
}

/// The process is kept for the next script, since qemu is slow until it has warmed up.
fn run_precompiled(runner: &str, folder: &Path) -> String {
    thread_local!(static IDLE: Cell<Option<Child>> = const { Cell::new(None) });
    let mut child = IDLE.take().unwrap_or_else(|| {
        let mut words = runner.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    });
    writeln!(child.stdin.as_mut().unwrap(), "{}", folder.display()).unwrap();
    if child.stdout.as_mut().unwrap().read_exact(&mut [0]).is_err() {
        return format!("the runner ended with {}", child.wait().unwrap());
    }
    IDLE.set(Some(child));
    fs::read_to_string(folder.join("outcome")).unwrap()
}
