//! Builds and runs a crate with `rustc -D warnings`, in a directory of its own.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

/// A wrong matcher may loop for ever.
const RUN_LIMIT: Duration = Duration::from_secs(120);

pub struct Crate {
    directory: tempfile::TempDir,
}

impl Crate {
    pub fn new() -> Crate {
        let mut directory = tempfile::Builder::new().prefix("islec-").tempdir().unwrap();
        if std::env::var_os("ISLEC_KEEP").is_some() {
            directory.disable_cleanup(true);
            println!("building in {}", directory.path().display());
        }
        Crate { directory }
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.directory.path().join(name), text).unwrap();
    }

    /// Builds `main.rs`. The error has one line for each of rustc's.
    pub fn build(&self, edition: &str) -> Result<(), String> {
        let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args([
                "main.rs",
                "-o",
                "main",
                "-D",
                "warnings",
                "--edition",
                edition,
            ])
            .args([
                "--error-format=short",
                "-C",
                "codegen-units=1",
                "-C",
                "debug-assertions=no",
            ])
            .current_dir(self.directory.path())
            .output()
            .expect("rustc is on the path");
        match output.status.success() {
            true => Ok(()),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }

    /// What the program prints before it ends, crashes or runs out of time.
    pub fn run(&self, input: &str) -> String {
        let path = |name| self.directory.path().join(name);
        self.write("input", input);
        let mut child = Command::new(path("main"))
            .stdin(File::open(path("input")).unwrap())
            .stdout(File::create(path("output")).unwrap())
            .spawn()
            .unwrap();
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if start.elapsed() > RUN_LIMIT {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        fs::read_to_string(path("output")).unwrap()
    }
}
