//! Random programs end alike in the interpreter, both backends and Cranelift.

use crate::differential::{Batch, Config};
use isle_llc::run::{Ending, Runner};
use isle_llc::{Allocator, Arch, Compiler, Cpu, Options};
use isle_testkit::cranelift::Cranelift;
use isle_testkit::generate::{
    Program, idiom_programs, program, unrestricted_program, wide_program,
};
use std::ops::Range;

const BATCH: u64 = 30;
pub const SEEDS: Range<u64> = 0..300;
pub const WIDE_SEEDS: Range<u64> = 0..150;

#[test]
fn programs_agree() {
    agree(program, SEEDS, true);
}

#[test]
fn wide_programs_agree() {
    agree(wide_program, WIDE_SEEDS, true);
}

#[test]
fn unrestricted_programs_agree() {
    agree(unrestricted_program, WIDE_SEEDS, false);
}

/// `ISLE_SEEDS=START..END` runs other programs than the `usual` ones.
fn agree(program: fn(u64) -> Program, usual: Range<u64>, with_cranelift: bool) {
    let seeds = std::env::var("ISLE_SEEDS").map_or(usual, |range| {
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

        if with_cranelift {
            let mut trampolines = Compiler::new(Cpu::native(), Options::default());
            let image = cranelift.image(&batch.text).unwrap();
            batch.compare(
                "Cranelift",
                &runner
                    .run_image(image, &mut trampolines, &batch.module, &batch.calls)
                    .unwrap(),
            );
        }
        println!("seeds below {} agree", start + programs.len() as u64);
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

/// Each batch runs on both targets. Batches take turns at the levels, the features and the allocators.
fn configs(seed: u64) -> impl Iterator<Item = Config> {
    let turn = (seed / BATCH) as usize;
    let allocator = if turn % 5 == 4 {
        Allocator::Backtracking
    } else {
        Allocator::Scan
    };
    Config::all()
        .skip(turn % 4)
        .step_by(4)
        .map(move |config| Config {
            allocator,
            ..config
        })
}

pub fn idioms() -> Batch {
    Batch::of_programs(&idiom_programs(1))
}

#[test]
fn idioms_agree() {
    idioms().check(Config::all(), &mut Runner::default());
}
