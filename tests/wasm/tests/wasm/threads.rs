//! Several threads hammer each atomic operation, and the totals are exact.

use crate::runner::Script;
use isle_wasm_tests::Setup;

const THREADS: u64 = 3;
const TURNS: u64 = 30_001;

/// A type, the suffixes of its accesses, and their width.
const SHAPES: [(&str, &str, &str, u32); 7] = [
    ("i32", "8", "_u", 8),
    ("i32", "16", "_u", 16),
    ("i32", "", "", 32),
    ("i64", "8", "_u", 8),
    ("i64", "16", "_u", 16),
    ("i64", "32", "_u", 32),
    ("i64", "", "", 64),
];

/// What one turn does to each of several words, and what the word holds after all turns. `T` is
/// the type, `$bit` is the thread's own bit, and `$old` is free.
fn exercises() -> [(&'static str, u64); 7] {
    let total = THREADS * TURNS;
    [
        ("(drop (RMW.addU AT (T.const 3)))", 3 * total),
        ("(local.set $old (RMW.subU AT (T.const 1)))", total.wrapping_neg()),
        ("(drop (RMW.xorU AT (local.get $bit)))", (1 << THREADS) - 1),
        (
            "(if (T.ne (T.const 0) (T.and (RMW.orU AT (local.get $bit)) (local.get $bit))) (then unreachable))
             (if (T.eqz (T.and (RMW.andU AT (T.xor (local.get $bit) (T.const -1))) (local.get $bit))) (then unreachable))",
            0,
        ),
        // Takes the whole count, and puts it back with one more.
        ("(drop (RMW.addU AT (T.add (RMW.xchgU AT (T.const 0)) (T.const 1))))", total),
        (
            "(loop (local.set $old (LOAD AT))
               (br_if 0 (T.ne (local.get $old) (RMW.cmpxchgU AT (local.get $old) (T.add (local.get $old) (T.const 1))))))",
            total,
        ),
        ("(atomic.fence) (STORE AT (T.const 5))", 5),
    ]
}

fn script() -> String {
    let (mut functions, mut calls, mut checks) = (String::new(), String::new(), String::new());
    let mut address = 0;
    for (ty, size, unsigned, bits) in SHAPES {
        for (turn, total) in exercises() {
            address += 8;
            let turn = (turn.replace("RMW", &format!("{ty}.atomic.rmw{size}")))
                .replace("LOAD", &format!("{ty}.atomic.load{size}{unsigned}"))
                .replace("STORE", &format!("{ty}.atomic.store{size}"))
                .replace("AT", &format!("(i32.const {address})"))
                .replace('U', unsigned)
                .replace('T', ty);
            functions += &format!(
                "(func $at{address} (local $bit {ty}) (local $old {ty}) (local $turns i32)
                   (local.set $bit (global.get ${ty}))
                   (loop {turn} (local.set $turns (i32.add (local.get $turns) (i32.const 1)))
                     (br_if 0 (i32.lt_u (local.get $turns) (i32.const {TURNS})))))\n"
            );
            calls += &format!("(call $at{address})");
            let total = total & (u64::MAX >> (64 - bits));
            checks += &format!(
                "(assert_return (invoke $shared \"read\" (i32.const {address})) (i64.const {total}))\n"
            );
        }
    }
    let threads = (0..THREADS).map(|thread| {
        let bit = 1 << thread;
        format!(
            r#"(thread $t{thread} (shared (module $shared)) (register "all" $shared)
              (module (memory (import "all" "memory") 1 1 shared)
                (global $i32 i32 (i32.const {bit})) (global $i64 i64 (i64.const {bit}))
                {functions} (func (export "run") {calls}))
              (assert_return (invoke "run")))"#
        )
    });
    let waits = (0..THREADS).map(|thread| format!("(wait $t{thread})"));
    let shared = r#"(module $shared (memory (export "memory") 1 1 shared)
        (func (export "read") (param i32) (result i64) (i64.load (local.get 0))))"#;
    format!(
        "{shared}{}{checks}",
        threads.chain(waits).collect::<String>()
    )
}

#[test]
fn atomic_operations_lose_no_update() {
    for setup in [Setup::Guarded, Setup::Baseline, Setup::Unoptimized] {
        Script::new("hammer", script(), setup).check();
    }
}
