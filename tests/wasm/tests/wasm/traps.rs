//! Each way to stop a guest gives the same words and the same backtrace as on Cranelift.

use crate::runner::Script;
use isle_wasm_tests::Setup;
use isle_wasmtime::Choice;

/// The body of a function with the parameter `$zero`, and words of the trap that it raises.
const TRAPS: &[(&str, &str)] = &[
    ("(unreachable)", "unreachable"),
    (
        "(i32.div_u (i32.const 1) (local.get $zero))",
        "divide by zero",
    ),
    (
        "(i32.rem_s (i32.load (local.get $zero)) (local.get $zero))",
        "divide by zero",
    ),
    ("(i32.div_s (i32.const 1) (i32.const 0))", "divide by zero"),
    (
        "(i32.div_s (i32.const 0x80000000) (i32.sub (local.get $zero) (i32.const 1)))",
        "integer overflow",
    ),
    (
        "(i32.div_u (local.get $zero) (i32.load offset=65536 (local.get $zero)))",
        "out of bounds memory",
    ),
    (
        "(i32.trunc_f32_s (f32.reinterpret_i32 (i32.sub (local.get $zero) (i32.const 1))))",
        "invalid conversion",
    ),
    (
        "(i32.trunc_f64_u (f64.convert_i32_s (i32.sub (local.get $zero) (i32.const 1))))",
        "integer overflow",
    ),
    (
        "(i32.add (i32.load offset=65536 (local.get $zero)) (i32.load offset=65540 (local.get $zero)))",
        "out of bounds memory",
    ),
    (
        "(i32.store offset=65536 (local.get $zero) (i32.add (i32.load offset=65536 (local.get $zero)) (i32.const 1))) (i32.const 0)",
        "out of bounds memory",
    ),
    (
        "(memory.fill (i32.const 1) (i32.const 0) (i32.const 65536)) (i32.const 0)",
        "out of bounds memory",
    ),
    (
        "(i32.atomic.load offset=1 (local.get $zero))",
        "unaligned atomic",
    ),
    (
        "(call_indirect (result i32) (local.get $zero))",
        "type mismatch",
    ),
    (
        "(call_indirect (result i32) (i32.const 1))",
        "uninitialized element",
    ),
    (
        "(call_indirect (result i32) (i32.add (local.get $zero) (i32.const 2)))",
        "out of bounds table",
    ),
    (
        "(if (local.get $zero) (then (unreachable))) (if (i32.eqz (local.get $zero)) (then (unreachable))) (i32.const 0)",
        "unreachable",
    ),
];

/// Runs `body` under a direct call, an indirect one, a tail call and one with stack arguments.
fn fails_alike(body: &str, words: &str, setup: Setup) -> String {
    let (params, arguments) = (
        "i64 f64 ".repeat(12),
        "(i64.const 1) (f64.const 2)".repeat(12),
    );
    let text = format!(
        r#"(module (memory 1 1 shared) (table 2 funcref) (elem (i32.const 0) $inner)
          (global $count (mut i32) (i32.const 0))
          (func $inner (param $zero i32) (result i32) {body})
          (func $indirect (param i32) (result i32)
            (i32.eqz (call_indirect (param i32) (result i32) (local.get 0) (local.get 0))))
          (func $gone (param i32 {params}) (result i32) (return_call $indirect (local.get 0)))
          (func $outer (export "run") (param i32) (result i32)
            (i32.eqz (call $gone (local.get 0) {arguments}))))
        (assert_return (invoke "run" (i32.const 0)) (i32.const 0))"#
    );
    let script = Script::new("trap", text, setup);
    let (ours, tally) = script.run(Choice::Isle);
    assert!(tally.declined.is_empty(), "{body}: {tally}");
    assert!(
        ours.contains(words) && ours.contains("inner"),
        "{body}: {ours}"
    );
    assert_eq!(ours, script.run(Choice::Cranelift).0, "{body}, {setup:?}");
    ours
}

#[test]
fn traps_have_the_same_codes_and_backtraces() {
    for setup in [
        Setup::Guarded,
        Setup::Unguarded,
        Setup::NoSignals,
        Setup::Unoptimized,
    ] {
        for (body, words) in TRAPS {
            let error = fails_alike(body, words, setup);
            assert!(
                error.contains("indirect") && error.contains("outer"),
                "{error}"
            );
        }
    }
}

#[test]
fn the_stack_overflows_into_a_trap() {
    let small = "(i32.eqz (call $inner (local.get $zero)))";
    // More values live across the call than a page holds.
    let loads: String = (0..1200)
        .map(|at| format!("(i32.load offset={at} (local.get $zero))"))
        .collect();
    let large = format!("{loads}{small}{}", "(i32.xor)".repeat(1200));
    for setup in [Setup::Guarded, Setup::NoSignals, Setup::Unoptimized] {
        for body in [small, &large] {
            fails_alike(body, "call stack exhausted", setup);
        }
    }
}

const SPIN: &str = "(loop (global.set $count (i32.add (global.get $count) (i32.const 1))) (br 0))";

#[test]
fn fuel_runs_out_at_the_same_step() {
    fails_alike(
        &format!("{SPIN} (i32.const 0)"),
        "all fuel consumed",
        Setup::Fuel,
    );
    // Each turn costs five units, and entering the function one.
    let turns = isle_wasm_tests::script::FUEL / 5;
    let text = format!(
        r#"(module (global $count (export "count") (mut i32) (i32.const 0)) (func (export "spin") {SPIN}))
        (assert_trap (invoke "spin") "all fuel consumed")
        (assert_return (get "count") (i32.const {turns}))"#
    );
    Script::new("fuel", text, Setup::Fuel).check();
}

#[test]
fn an_epoch_interrupts_a_loop() {
    for spin in [SPIN, "(loop (br 0))"] {
        let text = format!(
            r#"(module (global $count (mut i32) (i32.const 0)) (func (export "spin") {spin}))
            (assert_trap (invoke "spin") "interrupt")"#
        );
        Script::new("epochs", text, Setup::Epochs).check();
    }
}

/// Profilers and panics walk the stack by its unwind tables, not by Wasmtime's frame pointers.
#[test]
fn the_system_unwinder_passes_through_our_frames() {
    use wasmtime::{Func, Instance, Module, Store};
    let (engine, _) = crate::engine(Choice::Isle, &Setup::Guarded.config());
    let text = r#"(module (import "" "host" (func $host))
        (func $deep (export "deep") (param i32 i64) (result i64)
          (if (local.get 0)
            (then (drop (call $deep (i32.sub (local.get 0) (i32.const 1)) (local.get 1))))
            (else (call $host)))
          (local.get 1)))"#;
    let mut store = Store::new(&engine, String::new());
    let host = Func::wrap(&mut store, |mut caller: wasmtime::Caller<'_, String>| {
        *caller.data_mut() = std::backtrace::Backtrace::force_capture().to_string();
    });
    let instance = Instance::new(
        &mut store,
        &Module::new(&engine, text).unwrap(),
        &[host.into()],
    );
    let deep = instance
        .unwrap()
        .get_typed_func::<(i32, i64), i64>(&mut store, "deep");
    assert_eq!(deep.unwrap().call(&mut store, (3, 7)).unwrap(), 7);
    assert!(store.data().contains("test::run_test"), "{}", store.data());
}
