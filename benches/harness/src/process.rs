//! Runs and measures other programs. A benchmark has no use for a failure, so these panic on one.

use std::process::{Command, ExitStatus};
use std::time::Instant;
use wait4::Wait4;

/// A program and its first arguments, none of which has a space.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().expect("a command"));
    command.args(words);
    command
}

/// Runs a command that must succeed, and gives what it prints.
pub fn output(command: &mut Command) -> String {
    let output = (command.output()).unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// What one run of a command took, with all its child processes.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// By the clock.
    pub seconds: f64,
    /// Processor time, summed over all threads.
    pub cpu_seconds: f64,
    /// The largest resident size of any one process.
    pub peak_mebibytes: f64,
    /// How the command ended.
    pub status: ExitStatus,
}

impl Cost {
    /// Runs a command, whether it succeeds or not.
    pub fn of(command: &mut Command) -> Self {
        let start = Instant::now();
        let ended = (command.spawn().and_then(|mut child| child.wait4()))
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            peak_mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20),
            status: ended.status,
        }
    }
}

/// The largest resident size of this process so far.
pub fn peak_mebibytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux has this file");
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmHWM:");
    words
        .nth(1)
        .and_then(|size| size.parse().ok())
        .unwrap_or(f64::NAN)
        / 1024.0
}

/// For work that is too slow for a race: each contestant takes `rounds` turns, and keeps the least
/// of each figure that `measure` gives for it.
pub fn least_of_rounds<const N: usize>(
    rounds: u32,
    contestants: usize,
    mut measure: impl FnMut(usize) -> [f64; N],
) -> Vec<[f64; N]> {
    let mut least = vec![[f64::NAN; N]; contestants];
    for contestant in (0..rounds).flat_map(|_| 0..contestants) {
        for (least, figure) in least[contestant].iter_mut().zip(measure(contestant)) {
            *least = least.min(figure);
        }
    }
    least
}
