//! Side-by-side figures, and their table.

use criterion::{Criterion, SamplingMode};
use std::time::{Duration, Instant};

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

#[derive(Default)]
pub struct Table {
    /// Our milliseconds, then the peer's.
    rows: Vec<(String, [f64; 2])>,
}

impl Table {
    /// Adds the medians of many rounds, each of which times us and then the peer.
    pub fn race(
        &mut self,
        criterion: &mut Criterion,
        row: &str,
        mut round: impl FnMut() -> [Duration; 2],
    ) {
        let mut rounds = Vec::new();
        criterion
            .benchmark_group("object")
            .sampling_mode(SamplingMode::Flat)
            .bench_function(row, |bencher| {
                bencher.iter_custom(|count| {
                    let first = rounds.len();
                    rounds.extend((0..count).map(|_| round()));
                    rounds[first..].iter().map(|times| times[0]).sum()
                });
            });
        if !rounds.is_empty() {
            let medians = [0, 1].map(|side| {
                rounds.sort_by_key(|times| times[side]);
                rounds[rounds.len() / 2][side].as_secs_f64() * 1e3
            });
            self.rows.push((row.into(), medians));
        }
    }

    pub fn print(&self) {
        let rows = &self.rows;
        if rows.is_empty() {
            return;
        }
        println!("\n| object | ours (ms) | Cranelift (ms) | Cranelift / ours |\n|---|--:|--:|--:|");
        for (row, [ours, peer]) in rows {
            println!("| {row} | {ours:.3} | {peer:.3} | {:.2} |", peer / ours);
        }
        let logs: f64 = rows
            .iter()
            .map(|(_, [ours, peer])| (peer / ours).ln())
            .sum();
        println!(
            "| geometric mean | | | {:.2} |",
            (logs / rows.len() as f64).exp()
        );
    }
}
