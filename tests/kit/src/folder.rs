//! Runs `islec` in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// A temporary folder, which is deleted when this is dropped.
pub struct Folder(tempfile::TempDir);

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit code, or -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// A folder that holds these files, each a path and its text.
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files
            .iter()
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command that will run in this folder.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.0.path())
            .env_remove("CARGO_TARGET_DIR");
        command
    }

    /// Runs `islec` in this folder.
    pub fn islec(&self, args: &[&str]) -> Outcome {
        run(&mut self.command(islec_path(), args))
    }

    /// The output of a run that must succeed.
    pub fn output(&self, args: &[&str]) -> String {
        let outcome = self.islec(args);
        assert_eq!(outcome.code, 0, "{args:?}: {}", outcome.stderr);
        outcome.stdout
    }

    /// The complaint of a run that must find fault with its input.
    pub fn refusal(&self, args: &[&str]) -> String {
        let outcome = self.islec(args);
        assert_eq!(
            (outcome.code, outcome.stdout.as_str()),
            (1, ""),
            "{args:?}: {}",
            outcome.stderr
        );
        outcome.stderr
    }
}

/// The `islec` that cargo has built for the tests and benchmarks of `isle-cli`.
pub fn islec_path() -> String {
    std::env::var("CARGO_BIN_EXE_islec").expect("cargo sets it when it runs the tests of isle-cli")
}

/// A command that runs it, with no arguments yet.
pub fn islec() -> Command {
    let mut command = Command::new(islec_path());
    // It looks there for the records of builds, and a test must find only its own.
    command.env_remove("CARGO_TARGET_DIR");
    command
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    Outcome {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}
