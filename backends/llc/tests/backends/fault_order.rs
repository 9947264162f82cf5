//! A load that may fault does so before any later load or trap, whatever it is folded into.

use crate::differential::Config;
use crate::interop::{Linking, run_linked};
use crate::tools::test_path;
use isle_llc::ir::Type;
use isle_testkit::list;
use isle_testkit::operations::{self, Operation};
use std::fs;

/// The operation on operands that are loaded in `order`, through the function's pointers in turn.
/// If `widened`, each 64-bit operand is a 32-bit load and an extension, which folds on aarch64 too.
fn loading(name: &str, operation: &Operation, order: &[usize], widened: bool) -> String {
    let (mut loads, mut extensions) = (String::new(), String::new());
    for (pointer, &operand) in order.iter().enumerate() {
        let ty = operation.operands[operand];
        if widened && ty == Type::I64 {
            loads += &format!("v3{operand} = load.i32 v{pointer}\n");
            extensions += &format!("v1{operand} = sextend.i64 v3{operand}\n");
        } else {
            loads += &format!("v1{operand} = load.{ty} v{pointer}\n");
        }
    }
    let results = list((0..operation.results.len()).map(|index| format!("v2{index}")));
    let operands = list((0..order.len()).map(|index| format!("v1{index}")));
    let (types, opcode) = (list(&operation.results), &operation.opcode);
    let code = if opcode.ends_with("_trap") {
        ", user1"
    } else {
        ""
    };
    format!(
        "function %{name}(i64, i64, i64) -> {types} {{\nblock0(v0: i64, v1: i64, v2: i64):\n\
         {loads}{extensions}{results} = {opcode} {operands}{code}\nreturn {results}\n}}\n"
    )
}

#[test]
fn the_first_bad_load_is_the_one_that_faults() {
    let mut clif = fs::read_to_string(test_path("interop/order.clif")).unwrap();
    let mut functions = "X(f, 2) X(g, 2)".to_owned();
    for (index, operation) in operations::all().iter().enumerate() {
        let count = operation.operands.len();
        let forward: Vec<usize> = (0..count).collect();
        let backward: Vec<usize> = (0..count).rev().collect();
        let variants = [
            (&forward, false),
            (&backward, false),
            (&forward, true),
            (&backward, true),
        ];
        for (variant, (order, widened)) in variants.into_iter().enumerate() {
            if count > 1 && (!widened || operation.operands.contains(&Type::I64)) {
                let opcode = operation.opcode.replace([' ', '.'], "_");
                let name = format!("{opcode}_{index}_{variant}");
                clif += &loading(&name, operation, order, widened);
                functions += &format!(" X({name}, {count})");
            }
        }
    }
    let harness = fs::read_to_string(test_path("interop/order.c")).unwrap();
    let program = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(
        &program,
        format!("#define FUNCTIONS {functions}\n{harness}"),
    )
    .unwrap();
    for config in Config::all() {
        let printed = run_linked(config, Linking::Pie, &clif, program.path());
        assert_eq!(printed, "done\n", "{config:?}");
    }
}
