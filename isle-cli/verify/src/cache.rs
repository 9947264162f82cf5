//! Remembers the solver's answers, within a run and between runs.
//!
//! The key is a hash of the whole query and of the versions of the solver and of islec, so no edit
//! can make an entry stale. The file is a log: several runs may add to it, and a damaged line is
//! ignored.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::solver::Answer;

/// A larger log is started afresh.
const MAX_BYTES: u64 = 32 << 20;

/// The solver's answers to earlier queries, found by a hash of the query.
pub struct Cache {
    seed: u64,
    answers: Mutex<FxHashMap<u128, Answer>>,
    log: Option<File>,
}

/// islec's folder in the user's cache, if the environment names one.
pub fn default_folder() -> Option<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let root = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    Some(
        root.or_else(|| Some(variable("HOME")?.join(".cache")))?
            .join("islec"),
    )
}

fn read_entry(line: &str) -> Option<(u128, Answer)> {
    let (key, word) = line
        .strip_suffix(';')?
        .split_once(' ')
        .filter(|(key, _)| key.len() == 32)?;
    let answer = match word {
        "unsat" => Answer::Impossible,
        "sat" => Answer::Possible,
        _ => Answer::TimedOut(Duration::from_millis(word.parse().ok()?)),
    };
    Some((u128::from_str_radix(key, 16).ok()?, answer))
}

impl Cache {
    /// An empty cache in memory, for answers from this version of the solver.
    pub fn new(solver_version: &str) -> Cache {
        Cache {
            seed: xxh3_64(
                [solver_version, env!("CARGO_PKG_VERSION")]
                    .concat()
                    .as_bytes(),
            ),
            answers: Mutex::default(),
            log: None,
        }
    }

    /// Loads the answers that a folder holds, and saves new ones there.
    pub fn keep_in(&mut self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let path = folder.join("solver-answers");
        let log = OpenOptions::new().create(true).append(true).open(&path)?;
        if log.metadata()?.len() > MAX_BYTES {
            log.set_len(0)?;
        }
        self.answers = Mutex::new(
            String::from_utf8_lossy(&fs::read(&path)?)
                .lines()
                .filter_map(read_entry)
                .collect(),
        );
        self.log = Some(log);
        Ok(())
    }

    /// The known answer, or else the one that `ask` gives. A time-out is tried again with more time.
    pub fn answer(&self, query: &str, limit: Duration, ask: impl FnOnce() -> Answer) -> Answer {
        let key = xxh3_128_with_seed(query.as_bytes(), self.seed);
        let answers = || self.answers.lock().expect("no holder panics");
        let known = answers().get(&key).cloned();
        match known {
            Some(Answer::TimedOut(spent)) if spent.as_millis() < limit.as_millis() => {}
            Some(answer) => return answer,
            None => {}
        }
        let answer = ask();
        let word = match &answer {
            Answer::Impossible => "unsat".to_owned(),
            Answer::Possible => "sat".to_owned(),
            Answer::TimedOut(spent) => spent.as_millis().to_string(),
            Answer::Failed(_) => return answer,
        };
        if let Some(mut log) = self.log.as_ref() {
            // A full disk costs only time.
            drop(log.write_all(format!("{key:032x} {word};\n").as_bytes()));
        }
        answers().insert(key, answer.clone());
        answer
    }
}
