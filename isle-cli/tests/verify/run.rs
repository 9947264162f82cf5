//! Runs `islec verify --list`, and reads the verdicts.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

pub struct Verdict {
    pub word: String,
    pub file: String,
    pub rule: String,
    pub reason: String,
}

pub struct Run {
    pub code: i32,
    pub stderr: String,
    pub verdicts: Vec<Verdict>,
    pub summary: String,
}

pub fn command() -> Command {
    let mut command = isle_test_kit::islec();
    command.args(["verify", "--list"]);
    command
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let mut lines: Vec<&str> = stdout.lines().collect();
    let summary = lines.pop().unwrap_or_default().to_owned();
    let verdict = |line: &str| {
        let (head, reason) = line.split_once(": ").unwrap_or((line, ""));
        let ((word, rest), (_, rule)) = (
            head.split_once(' ').unwrap(),
            head.rsplit_once(' ').unwrap(),
        );
        let file = rest.split(':').next().unwrap();
        Verdict {
            word: word.into(),
            file: file.into(),
            rule: rule.into(),
            reason: reason.into(),
        }
    };
    Run {
        code: output.status.code().expect("it ends by itself"),
        stderr: String::from_utf8(output.stderr).unwrap(),
        verdicts: lines.into_iter().map(verdict).collect(),
        summary,
    }
}

/// Verifies the files and then the text, as one rule set.
pub fn verify_with(files: &[PathBuf], text: &str, args: &[impl AsRef<OsStr>]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.isle"), text).unwrap();
    run(command()
        .current_dir(&folder)
        .arg("--no-cache")
        .args(files)
        .arg("rules.isle")
        .args(args))
}

pub fn verify(text: &str, args: &[&str]) -> Run {
    verify_with(&[], text, args)
}

impl Run {
    pub fn of(&self, rule: &str) -> &Verdict {
        let found = self.verdicts.iter().find(|verdict| verdict.rule == rule);
        found.unwrap_or_else(|| panic!("no verdict for {rule}: {}", self.stderr))
    }

    /// Each rule whose name starts with a verdict must get that verdict.
    pub fn matches_names(&self) -> &Run {
        let mut checked = 0;
        for verdict in &self.verdicts {
            let expected = verdict.rule.split('_').next().unwrap();
            if ["proved", "refuted", "unknown", "unspecified"].contains(&expected) {
                checked += 1;
                assert_eq!(
                    verdict.word, expected,
                    "{}: {}\n{}",
                    verdict.rule, verdict.reason, self.stderr
                );
            }
        }
        assert!(checked > 0, "{}", self.stderr);
        self
    }
}
