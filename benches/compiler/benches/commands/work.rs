//! The programs, files and tables that the measurements share.

use isle_bench::{Cost, Table, command, least_of_rounds};
use isle_test_kit::repository;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

/// This package's command, optimised. It runs either generator.
pub const GENERATOR: &str = env!("CARGO_BIN_EXE_isle-bench-compiler");

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// A folder that lasts from run to run.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(SCRATCH).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn log() -> PathBuf {
    folder("commands").join("log")
}

/// Measures a command that may fail. What it prints goes to a file.
pub fn cost(command: &mut Command) -> Cost {
    let log = fs::File::create(log()).unwrap();
    Cost::of(command.stdout(log.try_clone().unwrap()).stderr(log))
}

/// Measures a command that must succeed.
pub fn run(command: &mut Command) -> Cost {
    let cost = cost(command);
    assert!(
        cost.status.success(),
        "{command:?} failed; see {}",
        log().display()
    );
    cost
}

pub fn figures(cost: Cost) -> [f64; 3] {
    [cost.seconds, cost.cpu_seconds, cost.peak_mebibytes]
}

/// Builds a program of this repository, and gives its path.
pub fn build(arguments: &str, within_target: &str) -> PathBuf {
    run(command(&format!("cargo build {arguments}")).current_dir(repository()));
    Path::new(SCRATCH).with_file_name(within_target)
}

pub fn islec() -> PathBuf {
    build("--release -p isle-cli", "release/islec")
}

/// The dependency that puts islec in the place of cranelift-isle, for a `Cargo.toml`.
pub fn shim() -> String {
    let path = repository().join("isle-codegen/cranelift-isle");
    format!("{{ path = '{}' }}", path.display())
}

pub fn clif_files() -> Vec<PathBuf> {
    let folders = env::var_os("CLIF").unwrap_or("backends/llc/tests/clif".into());
    let entries =
        env::split_paths(&folders).flat_map(|it| fs::read_dir(repository().join(it)).unwrap());
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "clif")
    });
    files.sort();
    files
}

pub fn beside_peer(title: &str) -> Table {
    Table::new(title, &["islec", "cranelift-isle"]).against("cranelift-isle", &["cranelift-isle"])
}

/// islec beside cranelift-isle, with a table for each of the [`figures`].
pub struct Comparison([Table; 3]);

impl Comparison {
    pub fn new(title: &str) -> Self {
        Self(
            ["seconds", "CPU seconds", "MiB"].map(|unit| beside_peer(&format!("{title} ({unit})"))),
        )
    }

    pub fn push(&mut self, name: &str, ours: [f64; 3], peer: [f64; 3]) {
        for (index, table) in self.0.iter_mut().enumerate() {
            table.push(name, [ours[index], peer[index]]);
        }
    }

    /// The two take turns. `measure` is told whether it is our turn.
    pub fn race(&mut self, name: &str, rounds: u32, mut measure: impl FnMut(bool) -> Cost) {
        let least = least_of_rounds(rounds, 2, |side| figures(measure(side == 0)));
        self.push(name, least[0], least[1]);
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|table| table.fmt(f))
    }
}
