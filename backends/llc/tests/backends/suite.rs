//! The `; run:` and `; must-trap:` lines of test files, through the command.

use crate::differential::{Config, parse};
use crate::tools::{llc, own_files, stderr, stdout};
use isle_llc::ir;
use isle_llc::run::{Call, Runner};
use isle_testkit::{cranelift_suite, wide_suite};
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

/// Some results are those of one architecture, so a file runs only on those that it names, unless
/// it names none. The interpreter's turn is in the tests of `isle-ir`.
#[test]
fn cranelift_wide_execution_tests() {
    let (mut runner, mut failures) = (Runner::default(), Vec::new());
    let files = wide_suite().unwrap_or_default();
    for config in Config::all() {
        let (mut compiler, mut refused) = (config.compiler(), Vec::new());
        for path in &files {
            let text = fs::read_to_string(path).unwrap();
            let name = path.file_name().unwrap().display();
            if text.contains("\ntarget ") && !text.contains(&format!("\ntarget {}", config.arch)) {
                continue;
            }
            let module = parse(&text);
            let expectations = ir::parse_expectations(&text, &module).unwrap();
            let calls: Vec<Call> = expectations.iter().map(Call::from).collect();
            match runner.run(&mut compiler, &module, &calls) {
                Ok(endings) => {
                    let mut outcomes = expectations.iter().zip(endings);
                    let wrong =
                        outcomes.find(|(expected, ending)| !ending.meets(&expected.outcome));
                    failures.extend(wrong.map(|(expected, ending)| {
                        format!("{config:?}: {name}:{}: {ending:x?}", expected.line)
                    }));
                }
                Err(error) if error.to_string().contains("does not support") => {
                    refused.push(format!("{name}: {error}"))
                }
                Err(error) => failures.push(format!("{config:?}: {name}: {error}")),
            }
        }
        println!(
            "{config:?} refuses {} files\n{}",
            refused.len(),
            refused.join("\n")
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
