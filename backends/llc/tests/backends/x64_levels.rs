//! x86-64's vector rules at each level of features between the baseline and this machine's.

use crate::differential::Batch;
use crate::operations;
use crate::tools::test_path;
use isle_llc::ir::Type;
use isle_llc::run::{Call, Runner};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::operations::inputs;

fn check(batch: &Batch, levels: &[&[&str]]) {
    let mut runner = Runner::default();
    for features in levels {
        let cpu = Cpu::with_features(Arch::X64, features).unwrap();
        let is_lacking =
            matches!(cpu, Cpu::X64(features) if !features.missing_on_host().is_empty());
        if is_lacking {
            println!("skipped: this machine lacks some of {features:?}");
            continue;
        }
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

#[test]
fn operations_agree_with_the_interpreter() {
    check(
        &operations::wide_on_registers(),
        &[&["ssse3"], &["sse4.1"], &["avx"]],
    );
}

#[test]
fn idioms_agree_with_the_interpreter() {
    let read =
        |topic| std::fs::read_to_string(test_path(&format!("../../x64/tests/idioms/{topic}.clif")));
    let text = ["vectors", "shuffles", "wide"].map(|topic| read(topic).unwrap());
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
    let newest = ["avx512vl", "avx512dq", "avx512vbmi", "avx512bitalg"];
    check(&batch, &[&[], &["ssse3"], &["sse4.2"], &["avx2"], &newest]);
}
