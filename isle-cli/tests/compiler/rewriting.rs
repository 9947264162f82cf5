//! `(rewrite step... E)`, compiled and interpreted, and the lints about it.

use crate::host::{errors, prints};
use isle_test_kit::Folder;

/// Two types of tree in two regions, with a plain struct between them.
const TREES: &str = "(use std) (region ast) (region scratch (within ast))
(type E (region ast) (enum (Num u32) (Neg E) (Add E E)))
(type Test (struct E bool))
(type P (region scratch) (enum Scan (Filter Test P) (Both P P)))
(decl pure partial fold (E) E)
(rule add (fold (E.Add (E.Num a) (E.Num b))) (E.Num (u32_wrapping_add a b)))
(rule neg (fold (E.Neg (E.Neg x))) x)
(decl pure prune (P) P)
(rule always 1 (prune (P.Filter (Test (E.Num 3) true) p)) p)
(rule same (prune (P.Both p p)) p)
(rule -1 (prune p) p)
(decl pure simplify (P) P)
(rule (simplify p) (rewrite prune fold p))
";

const CYCLE: &str = "(allow rule-loop) (region ast)
(type E (region ast) (enum (Var u8) (A E) (B E) (Grow E) (Wrap E)))
(decl partial rec step (E) E)
(rule there (step (E.A x)) (let ((_ E (step (E.Wrap x)))) (E.B x)))
(rule back (step (E.B x)) (E.A x))
(rule unwrap (step (E.Wrap (E.Var 0))) (E.Var 0))
(rule grow (step (E.Grow x)) (E.Grow (E.Wrap x)))
(decl run (E) E)
(rule (run e) (rewrite step e))
";

fn eval(rules: &str, args: &[&str]) -> isle_test_kit::Outcome {
    let command = ["eval", "g.isle", "--message-format=short"];
    Folder::with(&[("g.isle", rules)]).islec(&[&command, args].concat())
}

fn warnings(rules: &str) -> String {
    let outcome = Folder::with(&[("g.isle", rules)]).islec(&["check", "g.isle"]);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn each_type_has_its_step_and_all_are_reached() {
    let tree = "(P.Both (P.Scan) (P.Filter (Test (E.Add (E.Num 1) (E.Neg (E.Neg (E.Num 2)))) true) (P.Scan)))";
    let explained = eval(
        TREES,
        &["--explain", "-e", &format!("(rewrite fold prune {tree})")],
    )
    .stdout;
    let calls: Vec<&str> = explained
        .lines()
        .filter(|line| line.starts_with("  ("))
        .collect();
    assert_eq!(
        calls,
        [
            "  (fold (E.Neg (E.Neg (E.Num 2)))) => (E.Num 2)",
            "  (fold (E.Add (E.Num 1) (E.Num 2))) => (E.Num 3)",
            "  (prune (P.Filter (Test (E.Num 3) true) (P.Scan))) => (P.Scan)",
            "  (prune (P.Both (P.Scan) (P.Scan))) => (P.Scan)",
        ]
    );
    assert!(explained.ends_with("\n(P.Scan)\n"), "{explained}");

    let test = format!("{TREES}(test t (simplify {tree}) => (P.Scan) (via always))");
    Folder::with(&[("g.isle", &test)]).output(&["test", "g.isle"]);

    let host = "use g::{EData::*, PData::*};
        fn main() {
            let (ast, scratch) = (g::AstArena::new(), g::ScratchArena::new());
            let mut e = ast.intern(Num(2));
            for _ in 0..200_000 { e = ast.intern(Neg(e)); }
            let (sum, scan) = (ast.intern(Add(ast.intern(Num(1)), e)), scratch.intern(Scan));
            let tree = scratch.intern(Both(scan, scratch.intern(Filter(g::Test(sum, true), scan))));
            println!(\"{:?}\", g::constructor_simplify(&mut (&ast, &scratch), tree));
        }";
    assert_eq!(prints(TREES, host), "Scan");
}

#[test]
fn a_cycle_stops_at_once_with_its_rules_and_tree() {
    let outcome = eval(
        CYCLE,
        &["--fuel", "40", "-e", "(run (E.Wrap (E.A (E.Var 0))))"],
    );
    assert_eq!(
        outcome.stderr,
        "g.isle:4:13: error[endless-rewrite]: rewriting never ends: it comes back to \
         `(E.A (E.Var 0))` by `there` and `back`\n"
    );

    let host = "use g::EData::*;
        fn main() {
            let ast = g::AstArena::new();
            let (a, grow) = (ast.intern(A(ast.intern(Var(0)))), ast.intern(Grow(ast.intern(Var(1)))));
            println!(\"{}\", g::rewrite_E_by_step(&mut &ast, ast.intern(Wrap(a))).unwrap_err());
            println!(\"{:?}\", g::rewrite_E(&mut &ast, a, 100, g::constructor_step));
            let grown: g::EndlessRewrite = g::rewrite_E_by_step(&mut &ast, grow).unwrap_err();
            println!(\"{:?} {} {}\", grown.rules, grown.repeats, grown.tree.len() < 400);
            std::panic::set_hook(Box::new(|_| {}));
            let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| g::constructor_run(&mut &ast, a)));
            println!(\"{}\", panic.unwrap_err().downcast_ref::<String>().unwrap());
        }";
    let message =
        "rewriting never ends: it comes back to A(Var(0)) by there (g.isle:4), back (g.isle:5)";
    assert_eq!(
        prints(CYCLE, host),
        format!("{message}\nErr(OutOfFuel)\n[\"grow (g.isle:7)\"] false true\n{message}")
    );
}

#[test]
fn a_misuse_gets_one_error() {
    for (expression, message) in [
        ("(rewrite p)", "expected `(rewrite step... E)`"),
        ("(rewrite prune prune p)", "has a step already"),
        ("(rewrite u32_not p)", "cannot be a step"),
        ("(rewrite prun p)", "unknown term"),
        ("(rewrite prune q)", "unknown variable"),
        (
            "(rewrite fold (Test (E.Num 0) true))",
            "only an enum or struct of a region",
        ),
        (
            "(P.Filter (Test (rewrite prune (E.Num 0)) true) p)",
            "would never apply",
        ),
        ("(rewrite impure p)", "is `pure`, but calls"),
    ] {
        let found = errors(&format!(
            "{TREES}(decl impure (P) P) (rule (impure p) p) (decl pure f (P) P) (rule (f p) {expression})"
        ));
        assert!(
            matches!(&found[..], [only] if only.contains(message)),
            "{expression}: {found:?}"
        );
    }
}

#[test]
fn children_that_cannot_be_seen_get_a_warning() {
    let rules = |holder: &str, user: &str| {
        format!(
            "(region ast) (region long) (type Args {holder}) (type E (region ast) (enum Leaf (Call (args Args))))
            (decl partial step (E) E) (rule (step (E.Call _)) (E.Leaf)) {user}"
        )
    };
    for user in ["", "(decl f (E) E) (rule (f e) (rewrite step e))"] {
        for holder in ["(region ast) (primitive Args)", "extern (struct E E)"] {
            assert_eq!(
                warnings(&rules(holder, user))
                    .matches("warning[hidden-children]")
                    .count(),
                1
            );
        }
        for holder in ["(primitive Args)", "(struct E E)", "extern (struct u8)"] {
            assert_eq!(warnings(&rules(holder, user)), "");
        }
    }
}

#[test]
fn the_files_with_loops_get_their_warnings() {
    let own = warnings(include_str!("loops/rule-matches-its-own-result.isle"));
    for words in [
        "`swap` matches its own result for ever",
        "rewriting `(E.Add (E.Var 1) (E.Var 2))` comes back",
        "`again` calls itself for ever",
        "`(norm 1)` comes back",
    ] {
        assert!(own.contains(words), "{own}");
    }
    let pair = warnings(include_str!("loops/two-rules-undo-each-other.isle"));
    assert_eq!(pair.matches("warning[").count(), 1, "{pair}");
    assert!(
        pair.contains("`to_above` and `to_below` undo each other"),
        "{pair}"
    );
}

#[test]
fn only_rules_that_do_loop_are_blamed() {
    let prelude = "(use std) (region ast) (decl partial s (E) E)
        (type E (region ast) (enum (Num u8) (Var u8) (Neg E) (Add E E) (Mul E E) (Call str f32 (list E))))";
    for (rules, loops) in [
        ("(rule (s (E.Neg x)) (E.Add (E.Neg x) (E.Num 0)))", true),
        ("(rule (s (E.Mul a b)) (E.Mul (E.Neg a) b))", true),
        ("(rule (s (E.Add (E.Num k) x)) (E.Add x (E.Num k)))", true),
        (
            "(rule (s (E.Add (E.Var 7) b)) (E.Mul (E.Var 7) b)) (rule (s (E.Mul a (E.Num 9))) (E.Add a (E.Num 9)))",
            true,
        ),
        (
            "(commutative E.Add 0 1) (rule (s (comm (E.Add x (E.Num k)))) (E.Add (E.Num k) x))",
            true,
        ),
        (
            "(rule (s (E.Num _)) (E.Num 0)) (decl rec f (E) u8) (rule (f x) (f (E.Neg x)))",
            true,
        ),
        (
            "(rule (s (E.Num _)) (E.Num 0)) (decl rec f (u8) u8) (decl rec g (u8) u8) (rule (f x) (g x)) (rule (g x) (match x (0 0) (_ (f x))))",
            true,
        ),
        (
            "(rule (s (E.Add (E.Num k) x)) (E.Add x (E.Num k))) (rule 1 (s (E.Add (E.Num a) (E.Num b))) (E.Num (u8_or a b)))",
            false,
        ),
        (
            "(rule (s (E.Add (E.Var a) (E.Var b))) (when (u8_gt a b)) (E.Add (E.Var b) (E.Var a)))",
            false,
        ),
        (
            "(rule (s (E.Call f x (list a b ..rest))) (E.Call f x (list b a ..rest)))",
            true,
        ),
        (
            "(rule (s (E.Call f x (list ..a (E.Neg y) b ..c))) (E.Call f x (list ..a (E.Neg b) y ..c)))",
            true,
        ),
        (
            "(rule (s (E.Num (range 70 71))) (E.Var 9)) (rule (s (E.Var 9)) (E.Num 71))",
            true,
        ),
        (
            "(rule (s (E.Call f x (list ..a (E.Neg y) ..c))) (E.Call f x (list ..a y ..c)))",
            false,
        ),
        (
            "(rule (s (E.Add (E.Add a b) c)) (E.Add a (E.Add b c)))",
            false,
        ),
        (
            "(rule (s (E.Num n)) (E.Num (u8_wrapping_add n 1))) (rule 1 (s (E.Num 200)) (E.Var 0))",
            false,
        ),
        (
            "(rule (s (E.Add a b)) (E.Add b a)) (decl partial mirror_once (E) u8) (rule (mirror_once e) (let ((_ E (s e))) 0))",
            false,
        ),
        (
            "(decl pure less (E E) bool) (extern constructor less less) (rule (s (E.Add a b)) (when (less b a)) (E.Add b a))",
            false,
        ),
        (
            "(rule (s (E.Num _)) (E.Num 0)) (decl rec f (u32) u8) (rule (f n) (f (u32_wrapping_add n 1))) (rule (f 9999) 0)",
            false,
        ),
    ] {
        let found = warnings(&format!("{prelude}{rules}"));
        assert_eq!(
            found.matches("warning[rule-loop]").count(),
            usize::from(loops),
            "{rules}\n{found}"
        );
    }
}
