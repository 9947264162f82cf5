//! What the rules add to the time of compiling code in which they find nothing.

use isle_llc::ir::{self, Function};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::cranelift_suite;
use isle_testkit::generate::program;
use std::fs;
use std::time::Instant;

const ROUNDS: usize = 100;

/// The sums of each function's least time, with the rules and without, taking turns.
fn row(name: &str, texts: &[String], arch: Arch) -> String {
    let mut compilers = [true, false].map(|swar| {
        Compiler::new(
            Cpu::full(arch),
            Options {
                swar,
                ..Options::default()
            },
        )
    });
    let mut functions: Vec<Function> = texts
        .iter()
        .flat_map(|text| ir::parse(text).unwrap().functions)
        .collect();
    functions.retain(|function| {
        let [with, without] = compilers
            .each_mut()
            .map(|compiler| compiler.optimized(function));
        with == without
    });
    let mut best = vec![[f64::INFINITY; 2]; functions.len()];
    for side in (0..2 * ROUNDS).map(|round| round % 2) {
        for (function, best) in functions.iter().zip(&mut best) {
            let start = Instant::now();
            compilers[side].compile(function).unwrap();
            best[side] = best[side].min(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    let [with, without] = [0, 1].map(|side| best.iter().map(|best| best[side]).sum::<f64>());
    format!(
        "| {name} | {arch} | {} | {without:.0} | {with:.0} | {:+.1}% |\n",
        functions.len(),
        (with / without - 1.0) * 100.0
    )
}

pub fn table() -> String {
    let suite = cranelift_suite().unwrap_or_default();
    let workloads: [(&str, Vec<String>); 3] = [
        (
            "Cranelift's tests",
            suite
                .iter()
                .map(|path| fs::read_to_string(path).unwrap())
                .collect(),
        ),
        (
            "the backends' kernels",
            vec![include_str!("ordinary.clif").into()],
        ),
        (
            "generated programs",
            (0..30).map(|seed| program(seed).text).collect(),
        ),
    ];
    let rows = workloads
        .iter()
        .filter(|(_, texts)| !texts.is_empty())
        .flat_map(|(name, texts)| Arch::ALL.map(|arch| row(name, texts, arch)));
    "| Code | Target | Functions | `--no-swar`, µs | Default, µs | Added |\n|---|---|--:|--:|--:|--:|\n".to_string() + &rows.collect::<String>()
}
