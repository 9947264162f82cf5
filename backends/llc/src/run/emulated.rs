//! Runs another architecture's code under qemu, inside the C program `runner.c`.

use super::request::{Call, SECONDS_PER_CALL};
use crate::link::Linked;
use crate::{Arch, Error};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;

/// The runner, built for one architecture.
pub(super) struct Emulator {
    arch: Arch,
    directory: TempDir,
    /// Where the architecture's `lib` directory is.
    root: PathBuf,
}

impl Emulator {
    pub fn new(arch: Arch) -> Result<Self, Error> {
        let directory = TempDir::new()?;
        fs::write(directory.path().join("runner.c"), include_str!("runner.c"))?;
        let compiler = || tool("ISLE_LLC_CC", format!("{arch}-linux-gnu-gcc"));
        let mut build = compiler();
        build
            .arg(directory.path().join("runner.c"))
            .arg("-o")
            .arg(directory.path().join("runner"));
        output(build.args(["-Wl,--no-as-needed", "-ldl", "-lm"]), arch)?;
        let libc = output(compiler().arg("-print-file-name=libc.so.6"), arch)?;
        let root = Path::new(libc.trim())
            .ancestors()
            .nth(2)
            .unwrap_or(Path::new("/"))
            .to_owned();
        Ok(Self {
            arch,
            directory,
            root,
        })
    }

    /// Makes the calls until the process ends, and returns its replies.
    pub fn replies(&self, linked: &Linked, calls: &[Call]) -> Result<Vec<u8>, Error> {
        let [runner, requests, replies] =
            ["runner", "requests", "replies"].map(|name| self.directory.path().join(name));
        fs::write(&requests, encode(linked, calls))?;
        fs::write(&replies, [])?;
        let mut qemu = tool("ISLE_LLC_QEMU", format!("qemu-{}", self.arch));
        qemu.args(["-cpu", "max", "-L"])
            .args([&self.root, &runner, &requests, &replies]);
        qemu.arg(SECONDS_PER_CALL.to_string())
            .status()
            .map_err(|error| missing(&qemu, self.arch, error))?;
        Ok(fs::read(replies)?)
    }
}

fn tool(variable: &str, default: String) -> Command {
    Command::new(env::var_os(variable).unwrap_or(default.into()))
}

fn output(command: &mut Command, arch: Arch) -> Result<String, Error> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| missing(command, arch, error))?;
    if !output.status.success() {
        return Err(missing(command, arch, output.status));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub(super) fn missing(command: &Command, arch: Arch, reason: impl ToString) -> Error {
    Error::Tool {
        program: command.get_program().to_string_lossy().into_owned(),
        arch,
        reason: reason.to_string(),
    }
}

/// The requests, in the form that `runner.c` describes.
fn encode(linked: &Linked, calls: &[Call]) -> Vec<u8> {
    fn word(out: &mut Vec<u8>, value: usize) {
        out.extend((value as u64).to_le_bytes());
    }
    fn string(out: &mut Vec<u8>, bytes: &[u8]) {
        word(out, bytes.len());
        out.extend(bytes);
        out.resize(out.len().next_multiple_of(8), 0);
    }
    let mut out = Vec::new();
    string(&mut out, &linked.bytes);
    word(&mut out, linked.slots.len());
    for slot in &linked.slots {
        let (import, offset) = linked.content(slot);
        let name = import.map(|name| format!("{name}\0")).unwrap_or_default();
        word(&mut out, slot.offset);
        word(&mut out, offset as usize);
        string(&mut out, name.as_bytes());
    }
    word(&mut out, linked.code_end);
    word(&mut out, linked.read_only_end);
    for call in calls {
        word(&mut out, call.entry);
        word(&mut out, call.words.len());
        out.extend(call.words.iter().flat_map(|word| word.to_le_bytes()));
    }
    out
}
