//! The `; run:` and `; must-trap:` lines of test files, through the command.

use crate::differential::Config;
use crate::tools::{llc, own_files, stderr, stdout};
use isle_testkit::cranelift_suite;
use std::fs;
use std::path::PathBuf;

fn passes_everywhere(files: &[PathBuf]) {
    let text: String = files
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let is_expectation = |line: &&str| {
        ["; run", "; must-trap:"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let count = text.lines().filter(is_expectation).count();
    let compiled = Config::all().map(
        |Config {
             arch,
             optimize,
             features,
             ..
         }| {
            let (level, cpu) = (
                if optimize { 2 } else { 0 },
                if features { "native" } else { "baseline" },
            );
            format!("--target {arch} -O{level} --cpu {cpu}")
        },
    );
    for options in compiled.chain(["--interpret", "--regalloc backtracking"].map(String::from)) {
        let output = llc()
            .arg("run")
            .args(files)
            .args(options.split(' '))
            .output()
            .unwrap();
        assert_eq!(
            stdout(&output),
            format!("{count} passed, 0 failed\n"),
            "{options}\n{}",
            stderr(&output)
        );
        assert!(output.status.success());
    }
}

#[test]
fn cranelift_execution_tests() {
    if let Some(files) = cranelift_suite() {
        passes_everywhere(&files);
    }
}

#[test]
fn our_execution_tests() {
    passes_everywhere(&own_files());
}
