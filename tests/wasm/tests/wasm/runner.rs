//! Runs a script on either backend: on this machine, or with the command in `WASM_AARCH64_RUNNER`.

use crate::engine;
use isle_wasm_tests::{Setup, script};
use isle_wasmtime::{Choice, Tally};
use std::fs;
use std::process::Command;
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
        let mut words = runner.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        let status = command.args(words).arg(folder.path()).status().unwrap();
        let outcome = fs::read_to_string(folder.path().join("outcome"));
        (
            outcome.unwrap_or(format!("the runner ended with {status}")),
            record.take(),
        )
    }
}
