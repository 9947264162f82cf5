//! Masks with a bit for each byte of several words.

use super::{AVX2, check_on_every_kind_of_cpu, count, random_data, x64};
use crate::differential::{Batch, parse};
use isle_ir::Opcode;
use isle_llc::run::Call;
use isle_llc::{Arch, Cpu};
use std::fmt::Write;

/// A change to the code for one word, after which one vector load is wrong or the trees differ.
#[derive(Clone, Copy, PartialEq)]
enum Twist {
    None,
    MayFault,
    Gap,
    StoreBetween,
    OtherByte,
    OtherPlace,
}

/// Finds the quotes among the words at an offset in `%text`. It gathers bit `bit` of each byte.
fn quotes(name: usize, words: u64, bit: u64, twist: Twist) -> String {
    let mut text = format!(
        "function %quotes{name}(i64) -> i64 {{
            gv0 = symbol colocated %text
        block0(v0: i64):
            v1 = symbol_value.i64 gv0
            v2 = iadd v1, v0
            v19 = iconst.i64 0\n"
    );
    let flags = if twist == Twist::MayFault {
        ""
    } else {
        "notrap"
    };
    for word in 0..words {
        let is = |kind| u64::from(twist == kind && word == words - 1);
        let (v, before) = (word + 2, word + 1);
        if is(Twist::StoreBetween) == 1 {
            writeln!(text, "v3 = ushr_imm v20, 8\nistore8 notrap v3, v2").unwrap();
        }
        write!(
            text,
            "v{v}0 = load.i64 {flags} v2+{offset}
            v{v}1 = bxor_imm v{v}0, {sought:#x}
            v{v}2 = band_imm v{v}1, 0x7f7f7f7f7f7f7f7f
            v{v}3 = iadd_imm v{v}2, 0x7f7f7f7f7f7f7f7f
            v{v}4 = bor v{v}3, v{v}1
            v{v}00 = bnot v{v}4
            v{v}01 = ushr_imm v{v}00, {bit}
            v{v}5 = band_imm v{v}01, 0x0101010101010101
            v{v}6 = imul_imm v{v}5, 0x0102040810204080
            v{v}7 = ushr_imm v{v}6, 56
            v{v}8 = ishl_imm v{v}7, {place}
            v{v}9 = bor v{before}9, v{v}8\n",
            offset = 8 * word + is(Twist::Gap),
            sought = 0x2222_2222_2222_2222 + is(Twist::OtherByte),
            place = 8 * word + is(Twist::OtherPlace),
        )
        .unwrap();
    }
    text + &format!("return v{}9\n}}\n", words + 1)
}

const TWISTS: [Twist; 6] = [
    Twist::None,
    Twist::MayFault,
    Twist::Gap,
    Twist::OtherByte,
    Twist::OtherPlace,
    Twist::StoreBetween,
];

fn text() -> String {
    random_data("text", 128, b"\"\"#a\0\xa2\xff")
}

#[test]
fn masks_and_near_misses_agree_with_the_interpreter() {
    let shapes = [(2, 7), (3, 7), (4, 0), (8, 7), (8, 3)];
    let cases = TWISTS
        .iter()
        .flat_map(|&twist| shapes.map(|shape| (shape, twist)));
    let functions = cases
        .enumerate()
        .map(|(n, ((words, bit), twist))| quotes(n, words, bit, twist));
    check_on_every_kind_of_cpu(&Batch::new(
        text() + &functions.collect::<String>(),
        |module| {
            let calls = |function| {
                (0..40).map(move |offset| Call {
                    function,
                    args: vec![offset],
                })
            };
            (0..module.functions.len()).flat_map(calls).collect()
        },
    ));
}

#[test]
fn neighbours_that_cannot_fault_are_loaded_at_once() {
    let counts = |cpu: Cpu, twist| {
        let module = parse(&(text() + &quotes(0, 8, 7, twist)));
        [Opcode::VhighBits, Opcode::Load].map(|op| count(cpu, &module.functions[0], op))
    };
    assert_eq!(counts(x64(AVX2), Twist::None), [2, 2]);
    assert_eq!(counts(x64(AVX2), Twist::MayFault), [2, 0]);
    assert_eq!(counts(x64(AVX2), Twist::Gap), [2, 1]);
    assert_eq!(counts(x64(&[]), Twist::None), [4, 4]);
    assert_eq!(counts(Cpu::baseline(Arch::Aarch64), Twist::None), [4, 4]);
}
