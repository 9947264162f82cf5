//! `islec eval` and `islec test`.

use std::path::Path;

use isle_test_kit::{Folder, Outcome};

/// Runs islec on `rules`, which it sees as `a.isle`.
fn islec(command: &str, rules: &str, args: &[&str]) -> Outcome {
    Folder::with(&[("a.isle", rules)]).islec(&[&[command, "a.isle"], args].concat())
}

#[track_caller]
fn value(rules: &str, expression: &str) -> String {
    let run = islec("eval", rules, &["-e", expression]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout.trim_end().into()
}

#[track_caller]
fn assert_fails_with(run: Outcome, parts: &[&str]) {
    assert_eq!(run.code, 1, "{}{}", run.stdout, run.stderr);
    for part in parts {
        assert!(run.stderr.contains(part), "no `{part}` in:\n{}", run.stderr);
    }
}

const SHAPES: &str = "(use std)
(type Shape (enum Dot (Box (w u32) (h u32))))
(decl pure partial size (Shape) u32)
(rule empty 2 (size (Shape.Box 0 _)) 0)
(rule huge 1 (size (Shape.Box w _)) (when (u32_gt w 1000)) 1000)
(rule square (size (Shape.Box w w)) (u32_checked_mul w w))
(rule box (size (Shape.Box w h)) (u32_checked_mul w h))
(rule wide -1 (size (Shape.Box _ 2)) (when false) 2)
";

const LISTS: &str = "(use std) (region r)
(type List (region r) (enum Nil (Cons u32 List) (Pair List List)))
(decl pure rec upto (u32 List) List)
(rule (upto 0 rest) rest)
(rule (upto n rest) (upto (u32_wrapping_sub n 1) (List.Cons n rest)))
(decl pure rec length (List) u32)
(rule (length (List.Cons _ rest)) (u32_wrapping_add 1 (length rest)))
(rule (length _) 0)
(decl pure rec double (u32) List)
(rule (double 0) (List.Nil))
(rule (double n) (let ((m u32 (u32_wrapping_sub n 1))) (List.Pair (double m) (double m))))
(decl rec spin (u32) u32)
(rule (spin n) (spin n))
(decl rec sink (u32) u32)
(rule (sink n) (u32_not (sink n)))
";

const HOSTED: &str = "(type Value (primitive Value))
(extern const $WORD u8)
(extern const $HALF u8)
(decl constant (u8) Value) (extern extractor constant constant)
(decl pure cost (u8) u32) (extern constructor cost cost)
(decl multi alias (Value) Value) (extern extractor alias alias)
(decl price (Value) u32)
(rule word 1 (price (constant $WORD)) 1)
(rule known (price (constant n)) (cost n))
(rule other -1 (price _) 0)
(decl multi prices (Value) u32)
(rule (prices (alias v)) (price v))
";

#[test]
fn eval_prints_a_value_as_an_expression() {
    assert_eq!(value(SHAPES, "(size (Shape.Box 2 3))"), "6");
    assert_eq!(
        value(SHAPES, "(Shape.Box (size (Shape.Box 4 4)) -1)"),
        "(Shape.Box 16 4294967295)"
    );
    assert_eq!(value(SHAPES, "(size (Shape.Dot))"), "(fails)");
}

#[test]
fn a_failing_right_side_tries_no_other_rule_but_an_unused_call_cannot_fail() {
    let rules = "(use std) (decl partial f (u8 bool) u8)
        (rule 1 (f x used) (let ((y u8 (u8_checked_add x 1))) (match used (true x) (false x))))
        (rule 2 (f x true) (u8_checked_add x 1))";
    assert_eq!(value(rules, "(f 255 true)"), "(fails)");
    assert_eq!(value(rules, "(f 255 false)"), "255");
}

#[test]
fn a_multi_term_prints_each_distinct_match() {
    let rules = "(type P (struct u8 u8)) (commutative P 0 1)
        (decl multi either (P) u8) (rule (either (comm (P x _))) x)";
    assert_eq!(value(rules, "(either (P 1 2))"), "1\n2");
    assert_eq!(value(rules, "(either (P 1 1))"), "1");
}

#[test]
fn explain_gives_the_winner_the_losers_and_the_failing_tests() {
    let run = islec(
        "eval",
        SHAPES,
        &["--explain", "-e", "(size (Shape.Box 2 2))"],
    );
    let expected = "\
(size (Shape.Box 2 2)) => 4
  failed   empty (a.isle:4): `0` does not match 2
  failed   huge (a.isle:5): `(when (u32_gt w 1000))` does not match false
  fired    square (a.isle:6)
  beaten   box (a.isle:7): it is less specific
4
";
    assert_eq!(run.stdout, expected);
    let run = islec(
        "eval",
        SHAPES,
        &["--explain", "-e", "(size (Shape.Box 0 5))"],
    );
    assert!(
        run.stdout
            .contains("beaten   box (a.isle:7): its priority 0 is below 2")
    );
    let run = islec("eval", SHAPES, &["--explain", "-e", "(size (Shape.Dot))"]);
    assert!(
        run.stdout
            .contains("5 rules: the first test of each is for a variant other than Shape.Dot")
    );
}

#[test]
fn explaining_a_long_or_endless_run_ends() {
    let run = islec(
        "eval",
        LISTS,
        &["--explain", "-e", "(length (upto 1000 (List.Nil)))"],
    );
    assert!(
        run.stdout.ends_with("... and 1502 more calls\n1000\n"),
        "{}",
        run.stdout
    );
    let run = islec(
        "eval",
        LISTS,
        &["--explain", "--fuel", "9999", "-e", "(spin 1)"],
    );
    assert!(run.stdout.starts_with("(spin 1) did not finish\n  fired"));
    assert_eq!(run.code, 1);
}

#[test]
fn tail_calls_go_deeper_than_the_limit_on_nesting_and_deep_values_print() {
    let list = value(LISTS, "(upto 250000 (List.Nil))");
    assert!(list.starts_with("(List.Cons 1 (List.Cons 2 "));
    assert!(list.ends_with(&format!("(List.Nil){}", ")".repeat(250_000))));
    assert_eq!(value(LISTS, "(length (upto 100000 (List.Nil)))"), "100000");
}

#[test]
fn a_huge_shared_value_prints_as_a_let_that_gives_it_back() {
    let printed = value(LISTS, "(double 60)");
    assert!(printed.starts_with("(let ((v0 List (List.Pair (List.Nil) (List.Nil)))"));
    assert_eq!(value(LISTS, &printed), printed);
}

#[test]
fn guards_that_recurse_share_their_calls() {
    let rules = "(use std) (decl pure rec odd (u32) bool) (rule 2 (odd 0) false)
        (rule 1 (odd n) (unless (odd (u32_wrapping_sub n 1))) true)
        (rule 0 (odd n) (bool_not (odd (u32_wrapping_sub n 1))))";
    assert_eq!(value(rules, "(odd 201)"), "true");
}

#[test]
fn runaway_rules_end_at_a_stated_limit() {
    let run = islec("eval", LISTS, &["--fuel", "5000", "-e", "(spin 1)"]);
    assert_fails_with(run, &["limit of 5000", "--fuel", "a.isle:13", "(spin 1)"]);
    let run = islec("eval", LISTS, &["-e", "(sink 1)"]);
    assert_fails_with(run, &["limit of 200000", "a.isle:15"]);
}

#[test]
fn eval_locates_what_it_cannot_do() {
    let eval = |rules, expression| islec("eval", rules, &["-e", expression]);
    assert_fails_with(
        eval(SHAPES, "(sise (Shape.Dot))"),
        &["<expression>:1:2", "size"],
    );
    assert_fails_with(eval(SHAPES, ""), &["expected one expression"]);
    assert_fails_with(eval(SHAPES, "(size"), &["<expression>:1"]);
    assert_fails_with(
        eval(HOSTED, "(price 3)"),
        &["a.isle:8", "(stub (constant 3) VALUE)"],
    );
    let gap = "(decl f (u8) u8) (rule (f 0) 1)";
    assert_fails_with(eval(gap, "(f 2)"), &["no rule matches `(f 2)`"]);
    assert_eq!(islec("eval", SHAPES, &[]).code, 2);
}

#[test]
fn passing_tests_are_counted() {
    let tests = "(test area (size (Shape.Box 2 3)) => 6 (via box))
        (test any_square (Shape.Box (size (Shape.Box 1 2)) 2) => (Shape.Box n n))
        (test dot (size (Shape.Dot)) => (fails))";
    let run = islec("test", &format!("{SHAPES}{tests}"), &[]);
    let expected =
        "test area ... ok\ntest any_square ... ok\ntest dot ... ok\n3 passed, 0 failed\n";
    assert_eq!((run.code, &*run.stdout), (0, expected));
    let run = islec("test", &format!("{SHAPES}{tests}"), &["--filter", "squ"]);
    assert_eq!(run.stdout, "test any_square ... ok\n1 passed, 0 failed\n");
    assert_fails_with(
        islec("test", SHAPES, &["--filter", "squ"]),
        &["no test has `squ`"],
    );
}

#[test]
fn a_failed_test_shows_expected_actual_and_the_rule_that_fired() {
    let test = |test: &str| {
        let run = islec("test", &format!("{SHAPES}(test t {test})"), &[]);
        assert!(
            run.stdout
                .ends_with("test t ... FAILED\n0 passed, 1 failed\n")
        );
        run
    };
    let wrong_value = test("(size (Shape.Box 3 3)) => 6");
    assert_fails_with(
        wrong_value,
        &[
            "a.isle:9",
            "expected: 6",
            "actual: 9",
            "fired square (a.isle:6)",
        ],
    );
    let wrong_rule = test("(size (Shape.Box 3 3)) => 9 (via box)");
    assert_fails_with(wrong_rule, &["was not chosen", "fired square"]);
    assert_fails_with(
        test("(size (Shape.Box 1 1)) => (fails)"),
        &["expected: (fails)", "actual: 1"],
    );
    assert_fails_with(
        test("(size (Shape.Dot)) => _"),
        &["actual: (fails)", "fired no rule"],
    );
}

#[test]
fn via_looks_at_the_outermost_calls_of_the_rules_term() {
    let rules = "(use std) (decl rec down (u8) u8) (rule end (down 0) 0)
        (rule step (down n) (down (u8_wrapping_sub n 1)))
        (decl start (u8) u8) (rule (start n) (down n))
        (test through_another_term (start 2) => 0 (via step))
        (test inner_call (start 2) => 0 (via end))";
    let run = islec("test", rules, &[]);
    assert!(
        run.stdout
            .starts_with("test through_another_term ... ok\ntest inner_call ... FAILED")
    );
}

#[test]
fn stubs_stand_in_for_the_host() {
    let tests = "
        (test valued (stub $WORD 8) (stub (constant 1) 4) (stub (cost 4) 40) (price 1) => 40 (via known))
        (test equal (stub $WORD 8) (stub (constant 1) 8) (price 1) => 1 (via word))
        (test by_name (stub (constant 1) $HALF) (stub (cost $HALF) 2) (price 1) => 2)
        (test failing (stub (constant 1) (fails)) (price 1) => 0)
        (test several (stub (alias 1) 2) (stub (alias 1) 3)
          (stub (constant 2) (fails)) (stub (constant 3) $WORD) (prices 1) => 1)";
    let run = islec("test", &format!("{HOSTED}{tests}"), &[]);
    assert!(
        run.stdout.ends_with("5 passed, 0 failed\n"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn a_test_never_guesses_at_the_host() {
    let test = |test: &str| islec("test", &format!("{HOSTED}(test t {test})"), &[]);
    let unknown_constant = test("(stub (constant 1) 8) (price 1) => _");
    assert_fails_with(unknown_constant, &["(stub $WORD VALUE)", "the test `t`"]);
    let missing = test("(stub (constant 1) $HALF) (price 1) => _");
    assert_fails_with(
        missing,
        &["(stub (cost $HALF) VALUE)", "in the call `(price 1)`"],
    );
    let twice = test("(stub (cost 1) 1) (stub (cost 1) 2) (cost 1) => _");
    assert_fails_with(twice, &["an earlier stub"]);
}

#[test]
fn the_simplifier_example_runs_without_rust() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/simplifier/simplifier.isle");
    let rules = std::fs::read_to_string(path).unwrap();
    let run = islec("test", &rules, &["--deny-warnings"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    let product = "(normalize (Expr.Mul (Expr.Const 2) (Expr.Mul (Expr.Var 0) (Expr.Const 3))))";
    assert_eq!(
        value(&rules, product),
        "(Expr.Mul (Expr.Var 0) (Expr.Const 6))"
    );
}
