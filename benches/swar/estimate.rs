//! Estimates for aarch64: instruction counts, and cycles from llvm-mca. Nothing is executed.

use crate::kernels::{self, KERNELS};
use crate::tools::{command, compile_c, output, scratch};
use isle_llc::ir::Module;
use isle_llc::{Arch, Compiler, Cpu, Options};
use std::fs;
use std::path::Path;

const ITERATIONS: f64 = 100.0;

/// "instructions / cycles in a chain / cycles in a stream". The result returns in the register of
/// the first argument, so repeating the body makes a chain.
fn figures(object: &Path, kernel: &str) -> String {
    let disassemble = "llvm-objdump --no-show-raw-insn --no-leading-addr --mattr=+aes,+crc";
    let listing = output(
        command(disassemble)
            .arg(format!("--disassemble-symbols={kernel}_once"))
            .arg(object),
    );
    let lines = listing
        .lines()
        .skip_while(|line| !line.ends_with(">:"))
        .skip(1);
    let body: Vec<&str> = lines
        .map(|line| line.split('<').next().unwrap().trim())
        .take_while(|&line| line != "ret")
        .collect();
    assert!(
        !body
            .iter()
            .any(|line| line.starts_with("b.") || line.starts_with("cb")),
        "{kernel} has a loop in {object:?}"
    );
    let path = scratch("body.s");
    fs::write(&path, body.join("\n")).unwrap();
    let analyse = format!("llvm-mca -mtriple=aarch64 -mcpu=neoverse-n1 -iterations={ITERATIONS}");
    let report = output(command(&analyse).arg(path));
    let field = |label: &str| {
        report
            .lines()
            .find_map(|line| line.strip_prefix(label)?.trim().parse::<f64>().ok())
            .unwrap()
    };
    format!(
        "{} / {:.0} / {:.1}",
        body.len(),
        field("Total Cycles:") / ITERATIONS,
        field("Block RThroughput:")
    )
}

pub fn table() -> String {
    let objects = ["ours.o", "no-swar.o", "gcc.o", "clang.o"].map(scratch);
    let module = Module::from(kernels::single());
    for (swar, object) in [true, false].into_iter().zip(&objects) {
        let mut compiler = Compiler::new(
            Cpu::full(Arch::Aarch64),
            Options {
                swar,
                ..Options::default()
            },
        );
        fs::write(
            object,
            compiler.compile_module(&module).unwrap().to_elf().unwrap(),
        )
        .unwrap();
    }
    let flags = "-c -O3 -mcpu=neoverse-n1+crypto -ffreestanding -DSTRAIGHT";
    for (compiler, object) in ["aarch64-linux-gnu-gcc", "clang --target=aarch64-linux-gnu"]
        .iter()
        .zip(&objects[2..])
    {
        compile_c(&format!("{compiler} {flags}"), "portable.h", object);
    }
    let row = |&(kernel, _): &(&str, _)| {
        format!(
            "| {kernel} | {} |\n",
            objects
                .each_ref()
                .map(|object| figures(object, kernel))
                .join(" | ")
        )
    };
    "| Estimate | ours | `--no-swar` | gcc | clang |\n|---|--:|--:|--:|--:|\n".to_string()
        + &KERNELS.iter().map(row).collect::<String>()
}
