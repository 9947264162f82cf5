//! Bit tricks on vectors give what the interpreter gives for the scalar code.

mod masks;
mod streams;

use crate::differential::Batch;
use crate::x64_levels::NEWEST;
use isle_ir::{Function, Opcode};
use isle_llc::run::Runner;
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::list;

const AVX2: &[&str] = &["avx2", "bmi2", "popcnt", "vpclmulqdq"];

fn x64(features: &[&str]) -> Cpu {
    Cpu::with_features(Arch::X64, features).unwrap()
}

/// So many random bytes from `choices`, as data that the optimiser cannot look into.
fn random_data(name: &str, size: usize, choices: &[u8]) -> String {
    let mut rng = fastrand::Rng::with_seed(0);
    let bytes = (0..size).map(|_| choices[rng.usize(..choices.len())]);
    format!("data %{name} writable {{ i8 {} }}\n", list(bytes))
}

fn check_on_every_kind_of_cpu(batch: &Batch) {
    let mut runner = Runner::with_bochs();
    let cpus = [
        x64(&[]),
        x64(&["ssse3"]),
        x64(&["avx2", "pclmulqdq"]),
        x64(NEWEST),
    ];
    for cpu in cpus.into_iter().chain(Arch::ALL.map(Cpu::of_runner)) {
        let mut compiler = Compiler::new(cpu, Options::default());
        let endings = runner.run(&mut compiler, &batch.module, &batch.calls);
        batch.compare(&format!("{cpu:?}"), &endings.unwrap());
    }
}

/// How often the optimised function does this to vectors.
fn count(cpu: Cpu, function: &Function, op: Opcode) -> usize {
    let function = Compiler::new(cpu, Options::default()).optimized(function);
    let on_vectors = |node: &&isle_ir::Node| {
        node.ty.is_vector() || node.operands().iter().any(|&x| function[x].ty.is_vector())
    };
    let nodes = function.nodes.iter().filter(|node| node.op == op);
    nodes.filter(on_vectors).count()
}
