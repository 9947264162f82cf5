//! The `; run:` and `; must-trap:` lines of test files, through the command.

use crate::differential::Config;
use crate::tools::{llc, own_files, stderr, stdout};
use isle_llc::Arch;
use isle_testkit::{cranelift_suite, wide_suite};
use std::fs;
use std::path::PathBuf;

fn passes(files: &[PathBuf], options: &str) {
    let text: String = files
        .iter()
        .map(|path| fs::read_to_string(path).unwrap() + "\n")
        .collect();
    let is_expectation = |line: &&str| {
        ["; run", "; must-trap:"]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let count = text.lines().filter(is_expectation).count();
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
    println!("{options}: {count} lines of {} files pass", files.len());
}

/// `suits` says whether a file with this text is for an architecture.
fn passes_everywhere(files: &[PathBuf], suits: fn(&str, Arch) -> bool) {
    let files_for = |arch: Arch| {
        let suited = |path: &&PathBuf| suits(&fs::read_to_string(path).unwrap(), arch);
        Vec::from_iter(files.iter().filter(suited).cloned())
    };
    for Config {
        arch,
        optimize,
        features,
        ..
    } in Config::all()
    {
        let level = if optimize { 2 } else { 0 };
        let cpu = if features { "native" } else { "baseline" };
        passes(
            &files_for(arch),
            &format!("--target {arch} -O{level} --cpu {cpu}"),
        );
    }
    passes(&files_for(Arch::HOST), "--regalloc backtracking");
    passes(files, "--interpret");
}

#[test]
fn cranelift_execution_tests() {
    if let Some(files) = cranelift_suite() {
        passes_everywhere(&files, |_, _| true);
    }
}

/// Some of these expect what one architecture does, so each runs on those that it names, if any.
#[test]
fn cranelift_wide_execution_tests() {
    if let Some(files) = wide_suite() {
        passes_everywhere(&files, |text, arch| {
            !text.contains("\ntarget ") || text.contains(&format!("\ntarget {arch}"))
        });
    }
}

#[test]
fn our_execution_tests() {
    passes_everywhere(&own_files(), |_, _| true);
}
