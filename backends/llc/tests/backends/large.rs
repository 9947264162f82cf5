//! Very large functions, frames and branch distances. The benchmark times them.

use crate::differential::{Batch, Config};
use crate::tools::succeed;
use isle_llc::run::{Call, Runner};
use isle_llc::{Arch, Compiler};
use isle_testkit::large::SHAPES;
use std::fmt::Write;
use std::process::Command;

fn calls_of_last(text: String, args: &[u64]) -> Batch {
    Batch::new(text, |module| {
        args.iter()
            .map(|&arg| Call {
                function: module.functions.len() - 1,
                args: vec![arg],
            })
            .collect()
    })
}

/// Without regalloc2's checker, which is slow on large functions.
fn check(batch: &Batch, configs: impl Iterator<Item = Config>, runner: &mut Runner) {
    for config in configs {
        let endings = runner.run(
            &mut Compiler::new(config.cpu(), config.options()),
            &batch.module,
            &batch.calls,
        );
        batch.compare(&format!("{config:?}"), &endings.unwrap());
    }
}

/// Large enough that a jump table's length is no longer an aarch64 immediate.
pub fn long_table() -> Batch {
    let switch = SHAPES.iter().find(|shape| shape.name == "switch").unwrap();
    calls_of_last(switch.text(4097), &[0, 4096, 4097, 1 << 32 | 9])
}

#[test]
fn each_shape_runs() {
    let mut runner = Runner::default();
    let shapes = SHAPES
        .iter()
        .map(|shape| calls_of_last(shape.text(shape.full_size / 20), &[0, 77, 0x1234_5678_9abc]));
    for batch in shapes.chain([long_table()]) {
        check(
            &batch,
            Config::all().filter(|config| !config.features),
            &mut runner,
        );
    }
}

#[test]
fn full_sizes_compile_within_a_gibibyte_and_a_small_stack() {
    let directory = tempfile::tempdir().unwrap();
    for (name, arch) in [("straight", Arch::X64), ("diamonds", Arch::Aarch64)] {
        let shape = SHAPES.iter().find(|shape| shape.name == name).unwrap();
        std::fs::write(
            directory.path().join("large.clif"),
            shape.text(shape.full_size),
        )
        .unwrap();
        let script = format!(
            "ulimit -v 1048576; ulimit -s 512; exec \"$0\" large.clif --target {arch} --emit obj -o {name}.o"
        );
        succeed(
            Command::new("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_isle-llc")])
                .current_dir(&directory),
        );
        assert!(
            directory
                .path()
                .join(format!("{name}.o"))
                .metadata()
                .unwrap()
                .len()
                > 50_000
        );
    }
}

/// On aarch64 the filler is over 1 MiB, which is beyond `tbz`, `b.cond`, `adr` and a literal load.
#[test]
fn branches_reach_over_a_mebibyte() {
    let mut text = String::from(
        "function %far(i64) -> i64 {
        block0(v0: i64):
            v1 = iconst.i64 3
            jump block1(v0, v1)
        block1(v2: i64, v3: i64):
            v4 = udiv v2, v0
            v5 = f64const 0x1.23456789abcdep1
            v6 = fcvt_from_uint.f64 v3
            v7 = fmul v5, v6
            v8 = band_imm v0, 4
            brif v8, block4(v4), block2
        block2:
            v9 = ireduce.i32 v3
            br_table v9, block3, [block3, block4(v2), block3]
        block3:\n",
    );
    for value in 100..34_100 {
        writeln!(text, "v{value} = fcvt_to_sint.i64 v7").unwrap();
    }
    text += "jump block4(v34099)
        block4(v10: i64):
            v11 = iadd v10, v2
            v12 = iadd_imm v3, -1
            v13 = icmp ugt v12, v8
            brif v13, block1(v11, v12), block5
        block5:
            return v11
        }";
    let batch = calls_of_last(text, &[0, 1, 4, 9]);
    let unoptimized = || Config::all().filter(|config| !config.features && !config.optimize);
    check(&batch, unoptimized(), &mut Runner::default());
    let config = unoptimized()
        .find(|config| config.arch == Arch::Aarch64)
        .unwrap();
    let mut compiler = Compiler::new(config.cpu(), config.options());
    assert!(
        compiler
            .compile(&batch.module.functions[0])
            .unwrap()
            .bytes
            .len()
            > 1 << 20
    );
}
