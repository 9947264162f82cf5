//! x86-64's vector rules at each level of features above the baseline. Those that this machine lacks
//! run in an emulator.

use crate::differential::Batch;
use crate::operations;
use crate::tools::test_path;
use isle_llc::ir::{Node, Opcode, Type};
use isle_llc::run::{Call, Runner};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::operations::inputs;

/// GFNI is not among them, as Bochs 2.7 gets it wrong. The other tests use it if the machine has it.
pub const NEWEST: &[&str] = &[
    "avx512vl",
    "avx512dq",
    "avx512vbmi",
    "avx512bitalg",
    "avx512vpopcntdq",
    "vpclmulqdq",
    "fma",
];

pub fn check(batch: &Batch, levels: &[&[&str]]) {
    let mut runner = Runner::with_bochs();
    for features in levels {
        let cpu = Cpu::with_features(Arch::X64, features).unwrap();
        let options = Options {
            check_allocation: true,
            ..Options::default()
        };
        let endings = runner.run(
            &mut Compiler::new(cpu, options),
            &batch.module,
            &batch.calls,
        );
        batch.compare(&format!("{features:?}"), &endings.unwrap());
    }
}

/// Bochs 2.7 rounds some results of `vcvtuqq2pd` wrongly, such as that of 2^63 + 1025.
pub fn keep_what_bochs_can_run(batch: &mut Batch) {
    let is_misrounded = |node: &Node| {
        node.op == Opcode::FcvtFromUint && node.ty.is_vector() && node.ty.lane() == Type::F64
    };
    let cases = batch.calls.drain(..).zip(batch.expected.drain(..));
    let nodes = |call: &Call| &batch.module.functions[call.function].nodes;
    let kept: Vec<_> = cases
        .filter(|(call, _)| !nodes(call).iter().any(is_misrounded))
        .collect();
    (batch.calls, batch.expected) = kept.into_iter().unzip();
}

#[test]
fn operations_agree_with_the_interpreter() {
    let mut batch = operations::wide_on_registers();
    check(&batch, &[&["ssse3"], &["sse4.1"], &["avx"]]);
    keep_what_bochs_can_run(&mut batch);
    check(&batch, &[NEWEST]);
}

#[test]
fn idioms_agree_with_the_interpreter() {
    let read =
        |topic| std::fs::read_to_string(test_path(&format!("../../x64/tests/idioms/{topic}.clif")));
    let text = ["vectors", "shuffles", "wide", "long", "logic"].map(|topic| read(topic).unwrap());
    let batch = Batch::new(text.concat(), |module| {
        let mut calls = Vec::new();
        for (function, each) in module.functions.iter().enumerate() {
            let types: Vec<Type> = each.signature.params.iter().map(|param| param.ty).collect();
            calls.extend(
                inputs(&types)
                    .into_iter()
                    .map(|args| Call { function, args }),
            );
        }
        calls
    });
    check(&batch, &[&[], &["ssse3"], &["sse4.2"], &["avx2"], NEWEST]);
}
