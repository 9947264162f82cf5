//! Side-by-side figures, and their tables.

use criterion::{Criterion, SamplingMode};
use std::time::{Duration, Instant};

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

pub struct Table {
    name: &'static str,
    unit: &'static str,
    decimals: usize,
    /// Our figure, then the peer's.
    pub rows: Vec<(String, [f64; 2])>,
}

impl Table {
    pub fn of_times(name: &'static str) -> Self {
        Self {
            name,
            unit: "ms",
            decimals: 3,
            rows: Vec::new(),
        }
    }

    pub fn of_sizes(name: &'static str) -> Self {
        Self {
            name,
            unit: "bytes",
            decimals: 0,
            rows: Vec::new(),
        }
    }

    /// Adds the medians of many rounds, each of which times us and then the peer.
    pub fn race(
        &mut self,
        criterion: &mut Criterion,
        row: &str,
        mut round: impl FnMut() -> [Duration; 2],
    ) {
        let mut rounds = Vec::new();
        criterion
            .benchmark_group(self.name)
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
        let Self {
            name,
            unit,
            decimals,
            rows,
        } = self;
        if rows.is_empty() {
            return;
        }
        println!(
            "\n| {name} | ours ({unit}) | Cranelift ({unit}) | Cranelift / ours |\n|---|--:|--:|--:|"
        );
        for (row, [ours, peer]) in rows {
            println!(
                "| {row} | {ours:.decimals$} | {peer:.decimals$} | {:.2} |",
                peer / ours
            );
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
