//! `masked_load` and `masked_store` by themselves, and which loops get them.

use super::bodies::named;
use super::loops::Spelling;
use crate::differential::{Batch, parse, unless_unsupported};
use crate::x64_levels::{self, NEWEST};
use isle_llc::ir::{Opcode, Type};
use isle_llc::run::Call;
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::list;

/// Loads under one mask, and stores that under another. Gives all the words around the destination.
fn copy(ty: Type) -> String {
    let each = |line: &dyn Fn(u64) -> String| (0..10).map(line).collect::<String>();
    let fill = each(&|word| {
        let offset = 8 * word;
        format!(
            "v1{word} = imul_imm v2, {}\nstore v1{word}, v3+{offset}\n\
             v2{word} = bnot v1{word}\nstore v2{word}, v4+{offset}\n",
            2 * word + 1
        )
    });
    let read = each(&|word| format!("v3{word} = load.i64 v4+{}\n", 8 * word));
    format!(
        "function %copy_{ty}(i64, i64) -> {} {{
            ss0 = explicit_slot 160
        block0(v0: i64, v1: i64):
            v2 = iconst.i64 0x243f_6a88_85a3_08d3
            v3 = stack_addr.i64 ss0
            v4 = stack_addr.i64 ss0+80
            {fill}
            v5 = iadd_imm v3, 3
            v6 = iadd_imm v4, 5
            v7 = masked_load.{ty} v5, v0
            masked_store v7, v6, v1
            {read}
            return {}
        }}\n",
        list([Type::I64; 10]),
        list((0..10).map(|word| format!("v3{word}"))),
    )
}

#[test]
fn masked_accesses_agree_with_the_interpreter() {
    let text = Opcode::MaskedLoad.type_class().types().map(copy).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let masks = [0, 1, u64::MAX, rng.u64(..), rng.u64(..)];
    let batch = Batch::new(text, |module| {
        let pairs = masks
            .map(|load| masks.map(|store| vec![load, store]))
            .concat();
        let calls = |function| (pairs.clone().into_iter()).map(move |args| Call { function, args });
        (0..module.functions.len()).flat_map(calls).collect()
    });
    x64_levels::check(&batch, &[NEWEST]);
}

#[test]
fn masked_accesses_are_refused_without_avx512() {
    let avx2 = Cpu::with_features(Arch::X64, &["avx2"]).unwrap();
    for ty in Opcode::MaskedLoad.type_class().types() {
        let function = &parse(&copy(ty)).functions[0];
        for cpu in [avx2, Cpu::full(Arch::Aarch64)] {
            let mut compiler = Compiler::new(cpu, Options::default());
            assert!(unless_unsupported(compiler.compile(function)).is_none());
        }
    }
}

#[test]
fn the_last_turns_are_masked_unless_the_idle_lanes_would_count() {
    for (name, expected) in [
        ("add_bytes", true),
        ("widen_far", true),
        ("dot_product", true),
        ("count", true),
        ("any_small", false),
        ("minimum", false),
        ("reverse", false),
        ("differences", false),
    ] {
        for spelling in [Spelling::PLAIN, Spelling::WASM] {
            let module = parse(&spelling.function("f", &named(name)));
            let mut compiler = Compiler::new(Cpu::full(Arch::X64), Options::default());
            let function = compiler.optimized(&module.functions[0]);
            let mut ops = function.nodes.iter().map(|node| node.op);
            assert_eq!(ops.any(|op| op == Opcode::MaskedLoad), expected, "{name}");
        }
    }
}
