//! Random programs end alike in the interpreter, both backends and Cranelift.

use crate::differential::{Batch, Config};
use isle_llc::run::{Ending, Runner};
use isle_llc::{Allocator, Arch, Compiler, Cpu, Options};
use isle_testkit::cranelift::Cranelift;
use isle_testkit::generate::{Program, idiom_programs, program};
use std::ops::Range;

const BATCH: u64 = 50;
pub const SEEDS: Range<u64> = 0..200;

/// `ISLE_SEEDS=START..END` runs other programs.
#[test]
fn programs_agree() {
    let seeds = std::env::var("ISLE_SEEDS").map_or(SEEDS, |range| {
        let (start, end) = range.split_once("..").expect("ISLE_SEEDS is START..END");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let mut runner = Runner::default();
    let mut cranelift = Cranelift::new(Arch::HOST, true, true);
    let (mut calls, mut returned) = (0, 0);
    for start in seeds.clone().step_by(BATCH as usize) {
        let programs: Vec<Program> = (start..seeds.end.min(start + BATCH)).map(program).collect();
        let batch = Batch::of_programs(&programs);
        batch.check(configs(start), &mut runner);

        let mut trampolines = Compiler::new(Cpu::native(), Options::default());
        let image = cranelift.image(&batch.text).unwrap();
        batch.compare(
            "Cranelift",
            &runner
                .run_image(image, &mut trampolines, &batch.module, &batch.calls)
                .unwrap(),
        );
        calls += batch.calls.len();
        returned += batch
            .expected
            .iter()
            .filter(|ending| matches!(ending, Ending::Returned(_)))
            .count();
    }
    println!(
        "seeds {seeds:?}: {calls} calls agree, of which {returned} returned and the rest trapped"
    );
    assert!(returned * 4 > calls * 3, "most programs run to their end");
}

/// Each batch runs on both targets at both levels, and takes turns at having the CPU's features.
/// It runs once more with the other register allocator.
fn configs(seed: u64) -> impl Iterator<Item = Config> {
    let turn = (seed / BATCH) as usize;
    let other = Config::all().nth(turn * 3 % 8).map(|config| Config {
        allocator: Allocator::Backtracking,
        ..config
    });
    Config::all()
        .filter(move |config| config.features == (config.optimize == turn.is_multiple_of(2)))
        .chain(other)
}

pub fn idioms() -> Batch {
    Batch::of_programs(&idiom_programs(1))
}

#[test]
fn idioms_agree() {
    idioms().check(Config::all(), &mut Runner::default());
}
