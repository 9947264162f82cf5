//! What generated code promises its host and its reader.

use std::collections::BTreeSet;

use crate::host::{prints, rust_for, rustc};
use isle_test_kit::Folder;

#[test]
fn an_extractor_runs_once_and_only_behind_a_guard() {
    let rules = "(decl half (u8) u8) (extern extractor half half)
        (decl partial f (bool bool u8) u8)
        (rule 2 (f true _ (half 1)) 1)
        (rule 1 (f _ true (half 2)) 2)";
    let host = "struct Calls(u8);
        impl g::Context for Calls { fn half(&mut self, n: u8) -> Option<u8> { self.0 += 1; Some(n / 2) } }
        fn main() { for (a, b) in [(true, true), (false, true), (false, false)] {
            let mut calls = Calls(0);
            print!(\"{:?} {}; \", g::constructor_f(&mut calls, a, b, 4), calls.0);
        } }";
    assert_eq!(prints(rules, host), "Some(2) 1; Some(2) 1; None 0;");
}

#[test]
fn it_builds_without_std_and_with_awkward_names() {
    let rules =
        "(type C (enum (fn (match u8)) Vec)) (type Default (struct C u8)) (extern const $value u8)
        (decl pure loop (C Default) bool)
        (rule 1 (loop ctx (Default ctx $value)) true)
        (rule (loop Some returns) false)";
    let host = "#![no_std]\n#![deny(missing_docs)]\n//! A host.\npub mod g { //! Rules.\n include!(\"g.rs\"); }\n#[allow(non_upper_case_globals)] const value: u8 = 1;";
    let folder = Folder::with(&[("g.isle", rules), ("main.rs", host)]);
    folder.output(&["g.isle", "-o", "g.rs"]);
    let built = rustc(
        &folder,
        &["--edition=2024", "--crate-type=lib", "-Funsafe-code"],
    );
    assert_eq!(built.code, 0, "{}", built.stderr);
}

#[test]
fn tail_calls_loop_through_matches_and_with_enums() {
    let rules = "(use std) (type State (enum (Go (left u32)) (Stop (at u32))))
        (decl rec run (State u32) u32)
        (rule (run (State.Stop at) _) at)
        (rule (run (State.Go left) turns)
              (match left
                (0 (run (State.Stop turns) 0))
                (_ (run (State.Go (u32_wrapping_sub left 1)) (u32_wrapping_add turns 2)))))";
    let host = "impl g::Context for () {} fn main() { println!(\"{}\", g::constructor_run(&mut (), &g::State::Go { left: 3_000_000 }, 0)); }";
    assert_eq!(prints(rules, host), "6000000");
}

#[test]
fn a_tail_call_does_not_copy_what_it_passes_on() {
    let rules = "(use std) (type Log extern (enum))
        (decl new () Log) (extern constructor new) (decl add (Log u32) u32) (extern constructor add)
        (decl rec count (Log u32) u32)
        (rule 2 (count log 0) (add log 0))
        (rule 1 (count _ 9) (let ((log (new)) (_ (add log 100))) (count log 3)))
        (rule (count log n) (let ((_ (add log n))) (if (u32_gt n 0) (count log (u32_wrapping_sub n 1)) 0)))";
    let host = "pub struct Log(std::cell::Cell<u32>);
        impl g::Context for () { fn new(&mut self) -> Log { Log(0.into()) }
            fn add(&mut self, log: &Log, n: u32) -> u32 { log.0.set(log.0.get() + n); log.0.get() } }
        fn main() { let log = Log(0.into()); let total = g::constructor_count(&mut (), &log, 11); println!(\"{total} {}\", log.0.get()); }";
    assert_eq!(prints(rules, host), "106 21");
}

fn large_term(first: &str) -> String {
    let variants: String = (0..40)
        .map(|op| format!("(Op{op} (a u32) (b u32)) "))
        .collect();
    let rule = |(op, k)| {
        format!(
            "(rule (f (Node.Op{op} {k} b)) (u32_wrapping_add b {}))\n",
            op * 100 + k
        )
    };
    let rules: String = (0..40)
        .flat_map(|op| (0..30).map(move |k| (op, k)))
        .map(rule)
        .collect();
    format!("{first}\n(use std) (type Node (enum {variants})) (decl partial f (Node) u32)\n{rules}")
}

#[test]
fn a_large_term_is_split_and_still_right() {
    assert!(
        rust_for(&large_term(""))
            .split("\n}\n")
            .filter(|item| item.contains("ctx: &mut C,"))
            .all(|function| function.lines().count() < 400)
    );
    let host = "impl g::Context for () {} fn main() { let f = |a| g::constructor_f(&mut (), &g::Node::Op39 { a, b: 1 }); println!(\"{:?} {:?}\", f(29), f(30)); }";
    assert_eq!(prints(&large_term(""), host), "Some(3930) None");
}

#[test]
fn a_new_rule_changes_only_the_function_that_holds_it() {
    let new_rule = "\n\n(rule added (f (Node.Op7 77 other)) other)";
    let [before, after] = ["", new_rule].map(|first| rust_for(&large_term(first)));
    let items = |code: &str| {
        code.split("\n}\n")
            .filter(|item| item.contains("fn "))
            .map(str::to_owned)
            .collect::<BTreeSet<_>>()
    };
    let changed: Vec<_> = items(&after).difference(&items(&before)).cloned().collect();
    assert!(
        matches!(&changed[..], [only] if only.contains("// rule added: (f (Node.Op7 77 other))")),
        "{changed:#?}"
    );
    assert!(after.contains("\n// added g.isle:3\n"));

    let [before, after] = ["", new_rule].map(|first| {
        Folder::with(&[("g.isle", &large_term(first))]).output(&["g.isle", "--compact"])
    });
    let moved = before
        .lines()
        .zip(after.lines())
        .filter(|(old, new)| old != new && !old.starts_with("//"));
    assert_eq!(moved.count(), 1);
}

#[test]
fn a_right_side_that_alternatives_share_is_written_once() {
    let rules = "(type E (enum (A (x u8)) (B (y u8)) (C (z u8)))) (decl wrap (u8) u8) (extern constructor wrap wrap)
        (decl f (E) u8) (rule (f (or (E.A n) (E.B n) (E.C n))) (wrap (wrap (wrap n))))";
    assert_eq!(rust_for(rules).matches("C::wrap(").count(), 3);
}

#[test]
fn tracing_names_each_rule_and_keeps_odd_file_names_as_text() {
    let name = "a'@'; \"*é{}.isle";
    let host = "mod g; impl g::Context for () { fn rule_fired(&mut self, rule: &'static g::RuleInfo) { println!(\"{:?} {} {}\", rule.name, rule.file, rule.line); } }
        fn main() { g::constructor_f(&mut (), 0); g::constructor_f(&mut (), 1); }";
    let folder = Folder::with(&[
        (
            name,
            "(decl f (u8) u8)\n(rule zero*/ (f 0) 1)\n(rule (f n) n)",
        ),
        ("main.rs", host),
    ]);
    for form in [&[][..], &["--compact"]] {
        folder.output(&[&[name, "--trace", "-o", "g.rs"], form].concat());
        assert_eq!(rustc(&folder, &["--edition=2021"]).stderr, "");
        assert_eq!(
            crate::host::run_built(&folder),
            format!("Some(\"zero*/\") {name} 2\nNone {name} 3")
        );
    }
}

#[test]
fn equal_constants_never_let_a_lower_priority_win() {
    let rules = "(type Name (primitive Name)) (extern const $A Name) (extern const $B Name) (extern const $SAME Name)
        (extern const $ONE u8)
        (decl f (Name u8) u8)
        (rule 3 (f $A 0) 3)
        (rule 2 (f (and (or $A $B) (or $SAME $B)) 1) 2)
        (rule 1 (f $SAME (and (or $ONE 7) (or 2 7))) 1)
        (rule (f _ _) 0)";
    let host = "type Name = &'static str; const A: Name = \"a\"; const B: Name = \"b\"; const SAME: Name = A; const ONE: u8 = 2;
        impl g::Context for () {} fn main() { println!(\"{:?}\", [0, 1, 2, 3].map(|n| g::constructor_f(&mut (), A, n))); }";
    assert_eq!(prints(rules, host), "[3, 2, 1, 0]");
}

#[test]
fn equal_constants_in_a_large_switch_fail_the_build_by_name() {
    let rules: String = (0..12)
        .map(|n| format!("(extern const $K{n} u8) (rule {n} (f $K{n}) {n})"))
        .collect();
    let constants: String = (0..12)
        .map(|n| format!("const K{n}: u8 = {};", n % 11))
        .collect();
    let folder = Folder::with(&[
        ("g.isle", &format!("(decl partial f (u8) u8) {rules}")),
        ("main.rs", &format!("mod g; {constants} fn main() {{}}")),
    ]);
    folder.output(&["g.isle", "-o", "g.rs"]);
    assert!(
        rustc(&folder, &["--edition=2021"])
            .stderr
            .contains("tell `$K0` from `$K11`")
    );
}

#[test]
fn a_call_that_no_order_affects_is_made_once() {
    let rules = "(type P (struct u8 u8)) (commutative P 0 1 always) (decl pure q (u8) u8) (extern constructor q q)
        (decl partial f (P P P u8) u8) (rule (f (P a _) (P b _) (P c _) z) (if-let a (q z)) (if-let b c) a)";
    let host = "impl g::Context for u8 { fn q(&mut self, z: u8) -> u8 { *self += 1; z } }
        fn main() { let (mut calls, p) = (0, g::P(1, 2)); println!(\"{:?} {calls}\", g::constructor_f(&mut calls, &p, &p, &p, 9)); }";
    assert_eq!(prints(rules, host), "None 1");
}
