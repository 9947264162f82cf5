//! The programs and files that tests use.

use isle_llc::Arch;
use isle_testkit::clif_files;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn llc() -> Command {
    Command::new(env!("CARGO_BIN_EXE_isle-llc"))
}

/// A GNU tool for the architecture, such as `gcc` or `objdump`.
pub fn gnu(tool: &str, arch: Arch) -> Command {
    Command::new(if arch == Arch::HOST {
        tool.into()
    } else {
        format!("{arch}-linux-gnu-{tool}")
    })
}

pub fn executable(path: &Path, arch: Arch) -> Command {
    if arch == Arch::HOST {
        return Command::new(path);
    }
    let mut qemu = Command::new(format!("qemu-{arch}"));
    qemu.args(["-L", &format!("/usr/{arch}-linux-gnu")])
        .arg(path);
    qemu
}

/// The standard output of a command that must succeed without a warning.
pub fn succeed(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let quiet = output.status.success() && output.stderr.is_empty();
    assert!(
        quiet,
        "{command:?}: {}\n{}{}",
        output.status,
        stdout(&output),
        stderr(&output)
    );
    stdout(&output)
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

pub fn test_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(relative)
}

/// Our own files with `; run:` lines.
pub fn own_files() -> Vec<PathBuf> {
    ["clif", "clif/regressions", "clif/tricks"]
        .iter()
        .flat_map(|directory| clif_files(&test_path(directory)))
        .collect()
}
