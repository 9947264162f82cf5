//! What must stay as it is: memory that may change or fault, and loops that may not end.

use crate::differential::parse;
use isle_ir::Opcode::{self, *};
use isle_ir::{Function, Interpreter, Module};
use isle_llc::{Arch, Compiler, Cpu, Options};

fn optimized(text: &str) -> Function {
    let module = parse(text);
    let mut compiler = Compiler::new(Cpu::full(Arch::X64), Options::default());
    compiler.set_data(&module.data);
    let function = compiler.optimized(&module.functions[0]);
    isle_ir::verify(&function).unwrap();
    function
}

/// Checks that `text` loses every `op`, and that it keeps one after each of the changes.
fn goes_unless(op: Opcode, text: &str, changes: &[(&str, &str)]) {
    let has_op = |text: &str| optimized(text).nodes.iter().any(|node| node.op == op);
    assert!(!has_op(text), "{}", optimized(text));
    for (old, new) in changes {
        assert!(text.contains(old), "{old}");
        assert!(has_op(&text.replace(old, new)), "with `{new}` for `{old}`");
    }
}

#[test]
fn loads_merge_only_if_no_one_can_tell() {
    let text = "function %f(i64, i64) -> i32 {
        block0(v0: i64, v1: i64):
            v2 = uload8.i32 v0+4
            ; between
            v3 = uload8.i32 v0+5
            v4 = ishl_imm v3, 8
            v5 = bor v2, v4
            return v5
        }";
    let changes = [
        ("; between", "store v1, v1"),
        ("; between", "trapz v1, user1"),
        ("; between", "v9 = load.i64 v1"),
        ("; between", "v9 = udiv v0, v1"),
        (
            "; between",
            "brif v1, block1, block2\nblock2:\nreturn v2\nblock1:",
        ),
        ("v0+5", "v0+6"),
        ("v0+5", "v1+5"),
        ("v0+5", "user2 v0+5"),
        ("v3 = uload8", "v3 = uload16"),
    ];
    goes_unless(Uload8, text, &changes);
}

#[test]
fn a_table_in_data_must_be_constant_and_hold_every_index() {
    let changes = [
        ("readonly", "writable"),
        ("colocated ", ""),
        ("data %counts", "data %other"),
        ("3, 3, 4 }", "3, 3 }"),
        ("3, 3, 4 }", "3, 3, 5 }"),
        ("v2, 15", "v2, 31"),
    ];
    let text = include_str!("../../clif/tricks/popcount-nibble-table.clif");
    goes_unless(Uload8, text, &changes);
}

#[test]
fn a_table_on_the_stack_must_be_filled_and_private() {
    let (last, address) = ("stack_store v10, ss0+24", "v12 = uextend.i64 v6");
    let after_address = |line: &str| format!("{address}\n{line}");
    let changes = [
        (last, ""),
        (last, "stack_store v0, ss0+24"),
        (
            address,
            &after_address("v20 = uextend.i64 v0\nstore v11, v20"),
        ),
        (
            address,
            &after_address("v20 = iadd v11, v12\nistore8 v1, v20"),
        ),
        ("return v14", "stack_store v7, ss0+8\nreturn v14"),
    ];
    let text = include_str!("../../clif/tricks/ctz-de-bruijn-table.clif");
    goes_unless(Uload8, text, &changes);
    goes_unless(Store, text, &[]);
}

#[test]
fn an_endless_loop_stays_endless() {
    let function = optimized(
        "function %f(i32) -> i32 {
        block0(v0: i32):
            v1 = iconst.i32 0
            jump block1(v0, v1)
        block1(v2: i32, v3: i32):
            v4 = band_imm v2, 1
            v5 = ushr_imm v2, 1
            v6 = iadd_imm v3, 1
            brif v4, block2, block1(v5, v6)
        block2:
            return v3
        }",
    );
    assert!(function.nodes.iter().any(|node| node.op == Ctz));
    let module = Module::from(vec![function]);
    let run = |x| {
        let mut interpreter = Interpreter::new(&module);
        interpreter.fuel = 1000;
        interpreter.call(0, &[x]).ok()
    };
    assert_eq!([40, 0].map(run), [Some(vec![3]), None]);
}
