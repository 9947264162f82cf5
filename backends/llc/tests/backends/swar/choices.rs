//! When the cost model declines, and what the budget allows.

use super::recognition::operations;
use isle_ir::Opcode::{self, Clmul, Clmulhi, Pdep};
use isle_ir::Type::I64;
use isle_ir::{Builder, Function, Signature};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::tricks::idioms::{gather, prefix_xor, spread, suffix_xor};
use isle_testkit::tricks::{self, Body, Pen, Trick};

fn straight(body: Body) -> Function {
    Trick {
        name: "f",
        ty: I64,
        body,
    }
    .spelled(None)
}

/// A loop that feeds `body` its last result, and a counter.
fn in_loop(body: Body) -> Function {
    let mut builder = Builder::new("f", Signature::new(&[I64; 2], &[I64]));
    let (turn, exit) = (builder.block(&[I64; 2]), builder.block(&[]));
    let [outer, inner] =
        [Builder::ENTRY, turn].map(|block| [0, 1].map(|index| builder.param(block, index)));
    builder.jump(turn, &outer);
    builder.switch_to(turn);
    let pen = Pen::new(builder, None);
    let [last, counter] = inner.map(|value| pen.word(value));
    let next = [body(last, counter).value, (counter - 1).value];
    let mut builder = pen.builder.into_inner();
    builder.brif(next[1], (turn, &next), (exit, &[]));
    builder.switch_to(exit);
    builder.ret(&next[..1]);
    builder.finish().unwrap()
}

fn count(op: Opcode, features: &str, function: &Function) -> usize {
    let cpu = Cpu::with_features(Arch::X64, &features.split(',').collect::<Vec<_>>()).unwrap();
    operations(cpu, function)
        .iter()
        .filter(|&&found| found == op)
        .count()
}

#[test]
fn a_chain_takes_only_what_shortens_it() {
    let chain = in_loop(|last, counter| suffix_xor(last + counter));
    let stream = in_loop(|last, counter| last + suffix_xor(counter));
    assert_eq!(
        [chain, stream].map(|function| count(Clmulhi, "pclmulqdq", &function)),
        [0, 1]
    );
    assert_eq!(
        count(
            Pdep,
            "bmi2",
            &in_loop(|last, counter| spread(last + counter, 2))
        ),
        1
    );
}

#[test]
fn steps_that_others_need_are_no_saving() {
    let shared = straight(|x, y| {
        let (x, sum) = [1u32, 2, 4, 8, 16, 32]
            .into_iter()
            .fold((x, y), |(x, sum), distance| (x ^ x << distance, sum * x));
        x * sum
    });
    assert_eq!(count(Clmul, "pclmulqdq", &shared), 0);
    assert_eq!(
        count(Clmul, "pclmulqdq", &straight(|x, y| prefix_xor(x) * y)),
        1
    );
}

#[test]
fn a_slow_pdep_is_avoided() {
    let function = straight(|x, _| spread(x, 2));
    let counts = |features| [Pdep, Clmul].map(|op| count(op, features, &function));
    assert_eq!(counts("bmi2,pclmulqdq"), [1, 0]);
    assert_eq!(counts("bmi2,pclmulqdq,slow-pdep"), [0, 1]);
    assert_eq!(counts("bmi2,slow-pdep"), [0, 0]);
}

#[test]
fn the_option_turns_the_rules_off() {
    let options = Options {
        swar: false,
        trace: true,
        ..Options::default()
    };
    for arch in Arch::ALL {
        let mut compiler = Compiler::new(Cpu::full(arch), options);
        for trick in tricks::all() {
            compiler.optimized(&trick.spelled(None));
        }
        assert!(
            !compiler
                .fired_rules()
                .iter()
                .any(|rule| rule.file.contains("isle/swar/"))
        );
    }
}

#[test]
fn a_long_run_of_idioms_is_found_whole() {
    let function = straight(|x, y| (0..1000).fold(x, |x, _| gather(spread(x + y, 3) * y, 2)));
    assert_eq!(count(Pdep, "bmi2", &function), 1000);
}

/// Without the budget, each of these nodes would be tried against each earlier one.
#[test]
fn a_huge_affine_expression_spends_only_its_budget() {
    let function = straight(|x, _| {
        let mixed = (0..5000u32).fold(x, |x, round| {
            x ^ (x << (round % 31 + 1) & 0x9e37_79b9_7f4a_7c15)
        });
        spread(mixed, 2)
    });
    assert_eq!(count(Pdep, "bmi2", &function), 1);
}
