//! Other people's programs.

use std::path::{Path, PathBuf};
use std::process::Command;

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("sources")
        .join(name)
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("swar-{name}"))
}

/// A program and its first arguments, none of which has a space.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

pub fn output(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles `loops.c` with one header of kernels.
pub fn compile_c(line: &str, header: &str, to: &Path) {
    output(
        command(line)
            .arg(format!("-DKERNELS=\"{header}\""))
            .arg(source("loops.c"))
            .arg("-o")
            .arg(to),
    );
}
