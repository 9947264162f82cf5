//! Faulty input gets one located message for each fault, and loses nothing.

use std::fs;

use crate::host::{errors, rust_for};
use isle_test_kit::Folder;

const GOOD: &str = "(decl f (u8) u8) ; größe\n(rule (f 0)\n\t1)\n(rule (f n) n)\n";

#[test]
fn a_failed_run_leaves_the_output_alone() {
    let folder = Folder::with(&[
        ("out.rs", "old"),
        ("open.isle", "(decl f (u8) u8"),
        ("typed.isle", "(decl f (u8) bool)\n(rule (f n) n)"),
    ]);
    fs::write(folder.path("latin1.isle"), b"\n; gr\xf6\xdfe\n").unwrap();
    for (file, message) in [
        ("absent.isle", "cannot read absent.isle"),
        ("latin1.isle", "latin1.isle:2: the text is not UTF-8"),
        ("open.isle", "open.isle:1:1"),
        ("typed.isle", "typed.isle:2:13"),
    ] {
        let refusal = folder.refusal(&[file, "-o", "out.rs"]);
        assert!(refusal.contains(message), "{refusal}");
        assert_eq!(folder.read("out.rs"), "old");
    }
}

#[test]
fn the_output_cannot_replace_an_input_or_go_nowhere() {
    let folder = Folder::with(&[("g.isle", GOOD)]);
    assert!(
        folder
            .refusal(&["g.isle", "-o", "./g.isle"])
            .contains("overwritten")
    );
    assert!(
        folder
            .refusal(&["g.isle", "-o", "absent/g.rs"])
            .contains("cannot write absent/g.rs")
    );
    assert_eq!(folder.read("g.isle"), GOOD);
    assert_eq!(folder.islec(&["g.isle", "--no-such-flag"]).code, 2);
}

#[test]
fn files_work_as_people_save_them() {
    assert_eq!(
        rust_for(&format!("\u{feff}{}", GOOD.replace('\n', "\r\n"))),
        rust_for(GOOD)
    );
    assert_eq!(
        errors("(decl f (u8) u8)\n(rule (f\u{a0}n) 1)"),
        ["2:9: error[syntax]: stray invisible character `\\u{a0}`"]
    );
}

#[test]
fn comments_nest_and_end_where_they_should() {
    let commented = GOOD
        .replace(
            "(decl f (u8)",
            "(; a (; b ;) c ;)(;;)(decl f (;; a line\nu8)",
        )
        .replace("0)\n\t1", "0) 1");
    assert_eq!(
        rust_for(&commented),
        rust_for(&GOOD.replace("0)\n\t1", "0) 1").replacen("\n", "\n\n", 1))
    );
    assert_eq!(
        errors("\n(; (; ;)"),
        ["2:1: error[syntax]: this comment is never closed"]
    );
}

#[test]
fn an_unbalanced_form_is_reported_once_at_the_likely_place() {
    let around = |rule: &str| {
        errors(&format!(
            "(decl f (u8 u8) u8)\n{rule}\n(rule (f 1 1) missing)\n"
        ))
    };
    let also = "error[unknown-name]: unknown variable `missing`";
    assert_eq!(
        around("(rule (f a 0\n      a)"),
        [
            "2:7: error[unbalanced]: unclosed parenthesis".to_owned(),
            format!("4:15: {also}")
        ]
    );
    assert_eq!(
        around("(rule (f a 0) a"),
        [
            "2:1: error[unbalanced]: unclosed parenthesis".to_owned(),
            format!("3:15: {also}")
        ]
    );
    assert_eq!(
        around("(rule (f a 0)) a)"),
        [
            "2:17: error[unbalanced]: unmatched closing parenthesis".to_owned(),
            format!("3:15: {also}")
        ]
    );
}

#[test]
fn one_run_reports_each_independent_error_once() {
    let found = errors(
        "(decl f (Regg) u8)
(type Reg (primitive Reg))
(rule (f r) (g r))
(decl g (Reg) u8)
(extern constructor g g)
(decl m (u8) u8)
(extractor (m x) (and x true))
(decl h (u8) u8)
(rule (h (m count)) cuont)
(rule 1 (h (m 1)) (g))
(decl partial k (u8 u8) u8)
(rule (k 0 _) 1)
(rule (k _ 0) 2)",
    );
    let codes: Vec<_> = found
        .iter()
        .map(|line| line.split_once(']').unwrap().0)
        .collect();
    assert_eq!(
        codes,
        [
            "1:10: error[unknown-name",
            "7:25: error[type-mismatch",
            "9:21: error[unknown-name",
            "10:19: error[argument-count",
            "13:7: error[overlap"
        ]
    );
}

#[test]
fn json_gives_the_place_and_the_fix() {
    let folder = Folder::with(&[(
        "g.isle",
        "(decl f (u8) u8)\n(rule (f \"é) (; é ;) 1)\n(rule 1 (f count) cuont)",
    )]);
    let lines = folder.refusal(&["check", "g.isle", "--message-format=json"]);
    let last: serde_json::Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&last["span"]["line"], &last["span"]["column"]),
        (&3.into(), &19.into())
    );
    assert_eq!(last["fix"]["replacement"], "count");
}

#[test]
fn names_that_rust_would_refuse_are_refused_here() {
    for rules in [
        "(type Context (enum A))",
        "(type E (enum self))",
        "(type E (enum (A (a-b u8))))",
        "(type P (primitive 1x))",
        "(type P (primitive a<))",
        "(type L (enum Nil (Cons (tail L))))",
        "(decl f (u8) u8) (extern constructor f f) (extern extractor f f)",
        "(region static)",
    ] {
        assert!(errors(rules)[0].starts_with("1:"), "{rules}");
    }
}

#[test]
fn a_slip_does_not_spoil_a_form_with_odd_layout() {
    let odd = "(decl f (u8) u8)\n(rule\n(f 0)\n1)\n";
    assert_eq!(
        errors(&format!("{odd}(rule (f 1) 2")),
        ["5:1: error[unbalanced]: unclosed parenthesis"]
    );
    assert_eq!(
        errors(&format!("(rule (f 1) 2\n{odd}")),
        ["1:1: error[unbalanced]: unclosed parenthesis"]
    );
}

#[test]
fn a_test_that_a_macro_drops_is_pointed_out() {
    let rules =
        "(decl any (u8) u8) (extractor (any n) _) (decl via (u8) u8) (extractor (via n) (any n))
        (decl f (u8 u8) u8) (rule (f (any unused) (via 5)) 0)";
    let found = Folder::with(&[("g.isle", rules)])
        .islec(&["check", "g.isle", "--message-format=short"])
        .stderr;
    assert!(
        found.starts_with("g.isle:2:56: warning[ignored-argument]") && found.lines().count() == 1,
        "{found}"
    );
}

#[test]
fn a_variable_that_misleads_is_pointed_out() {
    let types = "(type O (enum None (Some u8))) (extern const $MAX u8) (decl zero () u8) (extractor (zero) 0) (decl f (u8 O) u8)";
    for (rule, help) in [
        ("(rule (f zero _) 1)", "`(zero)`"),
        ("(rule (f MAX _) 1)", "`$MAX`"),
        ("(rule (f _ None) 1)", "`(O.None)`"),
        ("(rule (f _ Typo.None) 1)", "matches anything"),
        ("(rule (f \u{2212}1 _) 1)", "matches anything"),
        (
            "(rule (f x o) (match o ((O.Some x) x) (_ 0)))",
            "choose another name",
        ),
    ] {
        let found = Folder::with(&[("g.isle", &format!("{types} {rule}"))])
            .islec(&["check", "g.isle"])
            .stderr;
        assert!(
            found.starts_with("warning[misleading-variable]") && found.contains(help),
            "{found}"
        );
    }
}

#[test]
fn a_comm_that_swaps_nothing_is_pointed_out() {
    let rules = "(type P (struct u8 u8)) (decl partial f (P) u8) (rule (f (comm (P 0 x))) x)";
    let found = |rules: &str| {
        Folder::with(&[("g.isle", rules)])
            .islec(&["check", "g.isle"])
            .stderr
    };
    assert!(found(rules).starts_with("warning[idle-comm]"));
    assert_eq!(found(&format!("{rules} (commutative P 0 1)")), "");
}
