//! Talks to z3 or cvc5 as a process.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::logic::Example;
use super::logic::smt::{self, Script};

/// What the solver says of a formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// It is unsatisfiable.
    Impossible,
    /// It is satisfiable.
    Possible,
    /// There was no answer within this time.
    TimedOut(Duration),
    /// The solver failed, with this message.
    Failed(String),
}

/// An SMT solver that is installed on this machine.
#[derive(Clone)]
pub struct Program {
    path: PathBuf,
    /// What `--version` prints.
    pub version: String,
}

impl Program {
    /// The chosen solver, or else the first that is installed.
    pub fn find(chosen: Option<&Path>) -> Option<Program> {
        let candidates = chosen.map_or(vec![Path::new("z3"), Path::new("cvc5")], |path| vec![path]);
        candidates.into_iter().find_map(|path| {
            let output = Command::new(path)
                .arg("--version")
                .stdin(Stdio::null())
                .output()
                .ok()?;
            let version = String::from_utf8_lossy(&output.stdout)
                .lines()
                .next()?
                .to_owned();
            Some(Program {
                path: path.to_owned(),
                version,
            })
        })
    }

    /// The solver is given a limit of its own, so that it ends even if we are killed.
    fn start(&self, limit: Duration) -> io::Result<Process> {
        let millis = limit.as_millis() + 2000;
        let mut command = Command::new(&self.path);
        if self.version.contains("cvc5") {
            command.args([
                "--lang=smt2",
                "--produce-models",
                &format!("--tlimit-per={millis}"),
            ]);
        } else {
            command.args(["-in", "-smt2", "-memory:4096", &format!("-t:{millis}")]);
        }
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut stdin, stdout) = (
            child.stdin.take().expect("piped"),
            child.stdout.take().expect("piped"),
        );
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        thread::spawn(move || {
            to_write
                .iter()
                .try_for_each(|text| stdin.write_all(text.as_bytes()))
        });
        thread::spawn(move || {
            BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| read.send(line))
        });
        Ok(Process {
            child,
            requests,
            replies,
        })
    }
}

struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
}

impl Process {
    /// Sends commands, and reads one S-expression back.
    fn ask(&self, commands: String, limit: Duration) -> Result<String, Answer> {
        let stopped = || Answer::Failed("it stopped".to_owned());
        self.requests.send(commands).map_err(|_| stopped())?;
        let (start, mut reply, mut open) = (Instant::now(), String::new(), 0);
        while reply.trim().is_empty() || open > 0 {
            match self
                .replies
                .recv_timeout(limit.saturating_sub(start.elapsed()))
            {
                Ok(line) => {
                    open += line.matches('(').count() as isize - line.matches(')').count() as isize;
                    reply.extend([&line, " "]);
                }
                Err(RecvTimeoutError::Timeout) => return Err(Answer::TimedOut(limit)),
                Err(RecvTimeoutError::Disconnected) => return Err(stopped()),
            }
        }
        Ok(reply.trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// One process, which is kept between queries and replaced after any trouble.
pub struct Solver<'a> {
    program: &'a Program,
    /// The longest that any query may take.
    pub limit: Duration,
    process: Option<Process>,
}

impl<'a> Solver<'a> {
    /// A solver that starts its process at the first query.
    pub fn new(program: &'a Program, limit: Duration) -> Solver<'a> {
        Solver {
            program,
            limit,
            process: None,
        }
    }

    pub(crate) fn check(&mut self, script: &Script, limit: Duration) -> Answer {
        if limit.is_zero() {
            return Answer::TimedOut(limit);
        }
        let process = match self
            .process
            .take()
            .map_or_else(|| self.program.start(self.limit), Ok)
        {
            Ok(process) => process,
            Err(error) => return Answer::Failed(format!("it did not start: {error}")),
        };
        // cvc5 is much quicker so, but allows it only for plain bit vectors.
        let is_eager = self.program.version.contains("cvc5") && script.text.contains(" QF_BV)");
        let options = if is_eager {
            "(set-option :bitblast eager)\n"
        } else {
            ""
        };
        let answer = match process.ask(
            format!("(reset)\n{options}{}(check-sat)\n", script.text),
            limit,
        ) {
            Ok(reply) if reply == "unsat" => Answer::Impossible,
            Ok(reply) if reply == "sat" => Answer::Possible,
            Ok(reply) => return Answer::Failed(format!("it answered `{reply}`")),
            Err(trouble) => return trouble,
        };
        self.process = Some(process);
        answer
    }

    /// Values of the script's unknowns that satisfy it.
    pub(crate) fn example(&mut self, script: &Script, limit: Duration) -> Result<Example, Answer> {
        match self.check(script, limit) {
            Answer::Possible if script.unknowns.is_empty() => return Ok(Vec::new()),
            Answer::Possible => {}
            other => return Err(other),
        }
        let process = self.process.take().expect("it has just answered");
        let names: String = (0..script.unknowns.len())
            .map(|index| format!(" v{index}"))
            .collect();
        let reply = process.ask(format!("(get-value ({names}))\n"), self.limit)?;
        let values = smt::values(&reply);
        if values.len() != script.unknowns.len() {
            return Err(Answer::Failed(format!("it answered `{reply}`")));
        }
        self.process = Some(process);
        let pairs = script.unknowns.iter().zip(values);
        Ok(pairs
            .filter_map(|(&unknown, value)| Some((unknown, value?)))
            .collect())
    }
}
