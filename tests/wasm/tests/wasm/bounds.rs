//! Accesses at and past the ends of memories and tables. What must trap is worked out here, not
//! taken from Cranelift.

use crate::runner::Script;
use isle_wasm_tests::Setup;
use std::fmt::Write;

const SETUPS: [Setup; 5] = [
    Setup::Guarded,
    Setup::SmallGuard,
    Setup::Unguarded,
    Setup::NoSignals,
    Setup::Unoptimized,
];
const PAGE: u128 = 1 << 16;

/// How many bytes each touches, with `@` for its offset and address. Many fold into another
/// instruction, or lose bits that the optimiser might not load.
const ACCESSES: &[(u128, &str)] = &[
    (1, "(global.set $i (i32.load8_s @))"),
    (2, "(global.set $l (i64.load16_u @))"),
    (4, "(global.set $l (i64.load32_s @))"),
    (8, "(drop (i64.load @))"),
    (4, "(global.set $i (i32.add (global.get $i) (i32.load @)))"),
    (4, "(global.set $i (i32.and (i32.load @) (i32.const 255)))"),
    (4, "(global.set $i (i32.mul (i32.load @) (i32.const 0)))"),
    (8, "(global.set $i (i32.wrap_i64 (i64.load @)))"),
    (
        4,
        "(if (i32.and (i32.load @) (i32.const 1)) (then (global.set $i (i32.const 1))))",
    ),
    (
        4,
        "(global.set $i (select (i32.const 1) (i32.load @) (i32.const 1)))",
    ),
    (4, "(global.set $f (f32.neg (f32.load @)))"),
    (4, "(global.set $f (f32.add (global.get $f) (f32.load @)))"),
    (1, "(i32.store8 @ (global.get $i))"),
    (2, "(i32.store16 @ (i32.const 7))"),
    (8, "(f64.store @ (f64.const 1))"),
    (4, "(i32.store @ (i32.load @))"),
    (8, "(i64.store @ (i64.add (i64.load @) (i64.const 1)))"),
    (16, "(global.set $v (v128.load @))"),
    (16, "(global.set $i (i32x4.extract_lane 0 (v128.load @)))"),
    (
        16,
        "(global.set $v (i32x4.add (global.get $v) (v128.load @)))",
    ),
    (8, "(global.set $v (v128.load8x8_s @))"),
    (4, "(global.set $v (v128.load32_zero @))"),
    (2, "(global.set $v (v128.load16_splat @))"),
    (16, "(v128.store @ (global.get $v))"),
    (1, "(drop (i32.atomic.rmw8.xor_u @ (global.get $i)))"),
    (
        1,
        "(global.set $i (i32.atomic.rmw8.or_u @ (global.get $i)))",
    ),
    (
        1,
        "(drop (i32.atomic.rmw8.cmpxchg_u @ (global.get $i) (i32.const 1)))",
    ),
];

fn expect(script: &mut String, call: &str, trap: Option<&str>) {
    match trap {
        None => writeln!(script, "(assert_return (invoke {call}))"),
        Some(words) => writeln!(script, "(assert_trap (invoke {call}) \"{words}\")"),
    }
    .unwrap();
}

/// A memory of one page that grows to two, with an index of `bits` bits.
fn memory_script(bits: u32) -> String {
    let (ty, limit) = (format!("i{bits}"), 1u128 << bits);
    let offsets = [0, PAGE - 1, PAGE + 8, (1 << 31) + 1, limit - 1];
    let mut module = format!(
        "(module (memory {ty} 1 2) (func (export \"grow\") (drop (memory.grow ({ty}.const 1))))
         (global $i (mut i32) (i32.const 0)) (global $l (mut i64) (i64.const 0))
         (global $f (mut f32) (f32.const 0)) (global $v (mut v128) (v128.const i64x2 0 0))\n"
    );
    let mut calls = Vec::new();
    for (row, &(width, access)) in ACCESSES.iter().enumerate() {
        let mut define = |name: &str, offset: u128, address: &str| {
            let body = access.replace('@', &format!("offset={offset} {address}"));
            writeln!(module, "(func (export \"{name}\") (param {ty}) {body})").unwrap();
        };
        for offset in offsets {
            let name = format!("{row}+{offset}");
            define(&name, offset, "(local.get 0)");
            // The last good addresses at each size, and those that would wrap round to zero.
            let ends = [PAGE, PAGE + 1, 2 * PAGE, 2 * PAGE + 1, limit, limit + width];
            let near = ends
                .iter()
                .filter_map(|end| end.checked_sub(offset + width));
            for index in near
                .chain([0, limit / 2, limit - 1])
                .filter(|&it| it < limit)
            {
                calls.push((
                    format!("\"{name}\" ({ty}.const {index})"),
                    index + offset + width,
                ));
            }
        }
        for end in [PAGE, PAGE + 1] {
            let name = format!("{row}={end}");
            define(&name, 0, &format!("({ty}.const {})", end - width));
            calls.push((format!("\"{name}\" ({ty}.const 0)"), end));
        }
        // This sum wraps, unlike that of an index and an offset.
        let name = format!("{row}-sum");
        define(
            &name,
            0,
            &format!("({ty}.add (local.get 0) ({ty}.const 8))"),
        );
        for index in [limit - 9, limit - 8, PAGE - 8 - width, PAGE - 7 - width] {
            calls.push((
                format!("\"{name}\" ({ty}.const {index})"),
                (index + 8) % limit + width,
            ));
        }
    }
    let mut script = module + ")\n";
    for size in [PAGE, 2 * PAGE] {
        for (call, end) in &calls {
            expect(
                &mut script,
                call,
                (*end > size).then_some("out of bounds memory access"),
            );
        }
        expect(&mut script, "\"grow\"", None);
    }
    script
}

/// A table of three functions, which may grow to `maximum`.
fn table_script(bits: u32, maximum: u128) -> String {
    let (ty, limit) = (format!("i{bits}"), 1u128 << bits);
    let mut script = format!(
        "(module (table {ty} 3 {maximum} funcref) (func $f) (elem ({ty}.const 0) $f $f $f)
         (func (export \"grow\") (drop (table.grow (ref.func $f) ({ty}.const 1))))
         (func (export \"get\") (param {ty}) (drop (table.get (local.get 0))))
         (func (export \"set\") (param {ty}) (table.set (local.get 0) (ref.func $f)))
         (func (export \"call\") (param {ty}) (call_indirect (local.get 0)))
         (func (export \"tail\") (param {ty}) (return_call_indirect (local.get 0)))
         (func (export \"fourth\") (call_indirect ({ty}.const 3))))\n"
    );
    for size in [3, maximum] {
        let trap = |index| (index >= size).then_some("out of bounds table access");
        // An eighth of the limit, times the size of an entry, wraps round to zero.
        for index in [0, 2, 3, 4, limit / 8, limit / 2, limit - 1] {
            for name in ["get", "set", "call", "tail"] {
                expect(
                    &mut script,
                    &format!("\"{name}\" ({ty}.const {index})"),
                    trap(index),
                );
            }
        }
        expect(&mut script, "\"fourth\"", trap(3));
        expect(&mut script, "\"grow\"", None);
    }
    script
}

#[test]
fn memories_end_where_they_should() {
    for bits in [32, 64] {
        for setup in SETUPS {
            Script::new(&format!("memory{bits}"), memory_script(bits), setup).check();
        }
    }
}

#[test]
fn tables_end_where_they_should() {
    for (bits, maximum) in [(32, 3), (32, 4), (64, 3), (64, 4)] {
        for setup in SETUPS {
            Script::new(&format!("table{bits}"), table_script(bits, maximum), setup).check();
        }
    }
}

/// A bound or a base that is kept across `memory.grow` would be stale, as the memory may move.
#[test]
fn a_memory_may_grow_inside_a_loop() {
    let text = r#"(module (memory 1 8)
        (func (export "walk") (local $at i32)
          (loop $next
            (i32.store offset=65532 (local.get $at) (i32.add (i32.load (i32.const 65532)) (i32.const 1)))
            (drop (memory.grow (i32.const 1)))
            (local.set $at (i32.add (local.get $at) (i32.const 65536)))
            (br $next)))
        (func (export "last") (result i32) (i32.load (i32.const 524284))))
      (assert_trap (invoke "walk") "out of bounds memory access")
      (assert_return (invoke "last") (i32.const 2))"#;
    for setup in SETUPS {
        Script::new("grow", text, setup).check();
    }
}

/// The upper half of a register that holds an `i32` must not reach an address.
#[test]
fn a_wrapped_index_has_no_upper_half() {
    let text = r#"(module (memory 1) (data (i32.const 8) "\2a")
        (table 1 funcref) (elem (i32.const 0) $read)
        (func $read (param i32) (result i32) (i32.load8_u (local.get 0)))
        (func $wrap (param i64) (result i32) (i32.wrap_i64 (local.get 0)))
        (func (export "here") (param i64) (result i32) (i32.load8_u (i32.wrap_i64 (local.get 0))))
        (func (export "argument") (param i64) (result i32) (call $read (i32.wrap_i64 (local.get 0))))
        (func (export "result") (param i64) (result i32) (i32.load8_u (call $wrap (local.get 0))))
        (func (export "merge") (param i64) (result i32)
          (i32.load8_u (if (result i32) (i64.eqz (local.get 0))
            (then (call $read (i32.const 0))) (else (i32.wrap_i64 (local.get 0))))))
        (func (export "table") (param i64) (result i32)
          (call_indirect (param i32) (result i32) (i32.const 8)
            (i32.wrap_i64 (i64.sub (local.get 0) (i64.const 8)))))
        (func (export "switch") (param i64) (result i32)
          (block (block (block (br_table 1 1 1 1 2 2 2 2 0 1 2 (i32.wrap_i64 (local.get 0))))
            (return (i32.const 42))) (return (i32.const 1))) (i32.const 2)))"#;
    let calls = ["here", "argument", "result", "merge", "table", "switch"].map(|name| {
        format!(
            "(assert_return (invoke \"{name}\" (i64.const 0x7fff_0001_0000_0008)) (i32.const 42))"
        )
    });
    for setup in SETUPS {
        Script::new("wrapped", format!("{text}{}", calls.concat()), setup).check();
    }
}
