//! `cheapest` terms: ties, sharing, depth, and what the checker says. `tests/tests/generated` compares
//! them with brute force.

use crate::host::{errors, prints};
use isle_test_kit::Folder;

const TREES: &str = "
(use std)
(region trees)
(type E (region trees) (enum (Num u8) (Add E E) (Shl E u8)))
(decl cheapest size (E) u32)
";
const SIZES: &str = "
(rule num (cost 1) (size (E.Num _)) 1)
(rule add (cost 1) (size (E.Add a b)) (u32_wrapping_add (size a) (size b)))
(rule shl (cost 1) (size (E.Shl a _)) (size a))
";

/// A host whose node `n` has the one child `n - 1`.
const CHAIN: &str = "
(decl below (u32) u32)
(extern extractor below below)
(decl emit (u32) u32)
(extern constructor emit emit)
(decl cheapest reg (u32) u32)
(decl cheapest addr (u32) u32)
(rule (reg 0) (emit 0))
(rule (cost 1) (reg (below n)) (emit (addr n)))
(rule (cost 5) (reg n) (addr n))
(rule (addr n) (reg n))
(decl cheapest late (u32) u32)
(rule (late 0) 0)
(rule (late (below n)) (let ((_ u32 (emit n))) (late n)))
(use std)
(decl cheapest mixed (u32) u32)
(decl rec helper (u32) u32)
(rule (helper n) (mixed n))
(rule (mixed 0) 0)
(rule (mixed (below n)) (emit (mixed n)))
(rule 1 (mixed (below n)) (if-let 0 (u32_and n 127)) (helper n))
(decl cheapest wide (u32) u32)
(rule (wide n) (usize_as_u32 (length (map mixed (list n (u32_wrapping_add n 300) 5)))))
";
const CHAIN_HOST: &str = "
struct Host { selection: g::Selection, asked: u32, emitted: u32 }
impl g::Context for Host {
    fn selection(&mut self) -> &mut g::Selection { &mut self.selection }
    fn below(&mut self, n: u32) -> Option<u32> { self.asked += 1; n.checked_sub(1).filter(|_| self.emitted < 1 << 30) }
    fn emit(&mut self, n: u32) -> u32 { self.emitted += 1; n + 1 }
}
fn host(selection: g::Selection) -> Host { Host { selection, asked: 0, emitted: 0 } }
#[allow(dead_code)]
fn complaint(call: impl FnOnce() -> u32) -> String {
    std::panic::set_hook(Box::new(|_| {}));
    *std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).unwrap_err().downcast().unwrap()
}
";

fn on_chain(main: &str) -> String {
    let on_thread = format!("fn main() {{ std::thread::spawn(|| {{ {main} }}).join().unwrap() }}");
    prints(CHAIN, &(CHAIN_HOST.to_owned() + &on_thread))
}

fn warnings(rules: &str) -> String {
    let outcome = Folder::with(&[("g.isle", rules)]).islec(&["check", "g.isle"]);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn a_chain_a_million_deep_needs_little_stack_and_linear_time() {
    let main = r#"let mut host = host(g::Selection::new());
        println!("{} {} {}", g::constructor_reg(&mut host, 1_000_000), host.emitted, host.asked <= 3_000_003);"#;
    assert_eq!(on_chain(main), "1000001 1000001 true");
}

#[test]
fn right_sides_that_must_wait_meet_a_limit_and_leave_nothing_stale() {
    let main = r#"let mut host = host(g::Selection::lasting());
        println!("{} {}", g::constructor_late(&mut host, 999), g::constructor_reg(&mut host, 3));
        println!("{}", complaint(|| g::constructor_late(&mut host, 1_000_000)));
        host.emitted = 0;
        println!("{} {}", g::constructor_reg(&mut host, 3), host.emitted);"#;
    let printed = on_chain(main);
    assert!(
        printed
            .starts_with("0 4\ncalls of the cheapest term late nest deeper than the limit of 1000")
            && printed.ends_with("\n4 4"),
        "{printed}"
    );
}

#[test]
fn only_right_sides_that_must_wait_count_towards_the_limit() {
    let main = r#"let mut host = host(g::Selection::new());
        println!("{} {}", g::constructor_wide(&mut host, 63_700), host.emitted);"#;
    assert_eq!(on_chain(main), "3 63500");
}

#[test]
fn results_outlast_a_call_only_if_the_host_asks() {
    let main = r#"for selection in [g::Selection::new(), g::Selection::lasting()] {
            let mut host = host(selection);
            for node in [3, 4] { g::constructor_reg(&mut host, node); }
            host.selection.clear();
            g::constructor_reg(&mut host, 0);
            print!("{} ", host.emitted);
        }"#;
    assert_eq!(on_chain(main), "10 6");
}

#[test]
fn a_winner_that_no_longer_matches_does_not_fire() {
    let main = r#"let mut host = host(g::Selection::new());
        host.emitted = (1 << 30) - 1;
        println!("{}", complaint(|| g::constructor_late(&mut host, 2)));"#;
    assert!(on_chain(main).contains("no longer matches"));
}

#[test]
fn trees_in_a_region_and_enums_are_arguments_and_shared_nodes_saturate() {
    let rules = format!(
        "{TREES}{SIZES}(type Mode (derive core::hash::Hash) (enum Plain Twice))
        (decl cheapest scaled (E Mode) u32)
        (decl cheapest small (u8) u32) (rule (small n) (usize_as_u32 (length (map u8_not (list n)))))
        (rule (scaled e (Mode.Plain)) (u32_wrapping_mul (size e) (small 0)))
        (rule (scaled e (Mode.Twice)) (let ((mode Mode (Mode.Plain))) (u32_wrapping_mul (scaled e mode) 2)))"
    );
    let host = r#"struct Host<'t>(&'t g::TreesArena<'t>, g::Selection<'t>);
        impl<'t> g::Context<'t> for Host<'t> {
            fn trees(&self) -> &'t g::TreesArena<'t> { self.0 }
            fn selection(&mut self) -> &mut g::Selection<'t> { &mut self.1 }
        }
        fn main() {
            let arena = g::TreesArena::new();
            let mut host = Host(&arena, Default::default());
            let mut tree = arena.intern(g::EData::Num(0));
            for level in 1..=100_000 {
                tree = arena.intern(g::EData::Add(tree, tree));
                if level == 20 || level == 100_000 { print!("{} ", g::constructor_scaled(&mut host, tree, &g::Mode::Twice)); }
            }
        }"#;
    assert_eq!(prints(&rules, host), "2097152 0");
}

#[test]
fn ties_go_to_priority_then_to_specificity() {
    let rules = "(decl cheapest f (u8 u8) u8)
        (rule any (cost 1) (f _ _) 0) (rule zero (cost 1) (f 0 _) 1) (rule both (cost 1) (f 0 0) 2)
        (rule high 1 (cost 1) (f _ 9) 3) (rule dear 2 (cost (weigh k)) (f k 7) 4)
        (decl pure weigh (u8) u32) (rule (weigh 0) 2) (rule (weigh _) 0)
        (test a (f 1 1) => 0) (test b (f 0 1) => 1) (test c (f 0 0) => 2) (test d (f 0 9) => 3)
        (test e (f 0 7) => 1 (via zero)) (test g (f 1 7) => 4)";
    assert!(
        Folder::with(&[("g.isle", rules)])
            .output(&["test", "g.isle"])
            .ends_with(" 0 failed\n")
    );
}

#[test]
fn a_term_named_cost_keeps_its_meaning() {
    let rules = "(decl cost (u8) u8) (rule (cost n) (if-let 1 n) 7) (rule -1 (cost _) 0) (test t (cost 1) => 7)";
    assert!(
        Folder::with(&[("g.isle", rules)])
            .output(&["test", "g.isle"])
            .ends_with(" 0 failed\n")
    );
}

#[test]
fn an_explanation_gives_each_candidates_cost() {
    let rules = format!(
        "{TREES}{SIZES}(rule fused (cost 1) (size (E.Add (E.Shl a _) b)) (u32_wrapping_add (size a) (size b)))
        (decl cheapest partial small (E) u32) (rule (small (E.Num 0)) 0)
        (rule free (size (E.Add a _)) (small a))"
    );
    let call = "(size (E.Add (E.Shl (E.Num 1) 2) (E.Num 3)))";
    let text =
        Folder::with(&[("g.isle", &rules)]).output(&["eval", "g.isle", "--explain", "-e", call]);
    let lines = [
        "fired    fused (g.isle:10): costs 3 = 1 + 1 + 1",
        "beaten   add (g.isle:8): costs 4 = 1 + 2 + 1",
        "failed   free (g.isle:12): no rule covers (small (E.Shl (E.Num 1) 2))",
    ];
    assert!(text.contains(&lines.join("\n  ")), "{text}");
}

#[test]
fn gaps_are_found_behind_cycles_and_partial_operands() {
    assert_eq!(warnings(&format!("{TREES}{SIZES}")), "");
    let cycle = "(decl cheapest other (E) u32) (rule (other e) (size e)) (rule (cost 1) (size e) (other e))";
    let no_shl = &SIZES[..SIZES.find("(rule shl").unwrap()];
    assert!(
        warnings(&format!("{TREES}{no_shl}{cycle}"))
            .contains("no rule of `size` covers `(size (E.Shl")
    );
    assert_eq!(
        warnings(&format!(
            "{TREES}{no_shl}{cycle} (rule (cost 1) (other (E.Shl a _)) (size a))"
        )),
        ""
    );
    let partial = "(decl cheapest partial imm (E) u32) (rule (imm (E.Num _)) 0) (rule (size (E.Shl a _)) (imm a))";
    assert!(warnings(&format!("{TREES}{no_shl}{partial}")).contains("`(size (E.Shl (E."));
    let guarded = "(decl pure has_shift () bool) (extern constructor has_shift has_shift) (rule (size (E.Shl a _)) (when (has_shift)) (size a))";
    assert!(warnings(&format!("{TREES}{no_shl}{guarded}")).contains("has_shift"));
}

#[test]
fn a_rule_that_other_rules_undercut_together_is_reported() {
    let fused = |cost| {
        warnings(&format!(
            "{TREES}{SIZES}(rule (cost {cost}) (size (E.Add (E.Shl a _) b)) (u32_wrapping_add (size a) (size b)))"
        ))
    };
    assert!(
        fused(3).contains("warning[never-cheapest]") && fused(3).contains("(size (E.Add (E.Shl")
    );
    assert_eq!(fused(2), "");
    let circle =
        "(decl cheapest both (E E) u32) (rule (both a _) (size a)) (rule 1 (size a) (both a a))";
    assert_eq!(warnings(&format!("{TREES}{circle} (rule (size _) 0)")), "");
    // It does not pay for `b`, which may cost any amount.
    assert_eq!(
        warnings(&format!(
            "{TREES}{SIZES}(rule (cost 99) (size (E.Add a _)) (size a))"
        )),
        ""
    );
}

#[test]
fn each_mistake_gets_one_located_error() {
    let externs = "(decl fresh () E) (extern constructor fresh fresh) (decl count () u32) (extern constructor count count)
        (decl pure partial half (u8) u32) (extern constructor half half)\n";
    let cases = [
        (
            "(rule (cost (count)) (size _) 0)",
            "13: error[impure-call]: a cost",
        ),
        ("(rule (cost true) (size _) 0)", "13: error[type-mismatch]"),
        ("(rule (cost) (size _) 0)", "7: error[syntax]"),
        (
            "(rule (size _) (size (fresh)))",
            "22: error[cheapest]: `size` is `cheapest`, so its arguments must be known",
        ),
        (
            "(rule (size _) (let ((e E (fresh))) (size e)))",
            "43: error[cheapest]",
        ),
        (
            "(rule (size e) (match e ((E.Shl a _) (size a)) (_ 0)))",
            "38: error[cheapest]",
        ),
        (
            "(rule (size e) (if-let 1 (size e)) 0)",
            "26: error[impure-call]",
        ),
        (
            "(decl cheapest partial p (u8) u32) (rule (p n) (half n))",
            "48: error[partial-call]",
        ),
        (
            "(decl f (u8) u8) (rule (cost 1) (f n) n)",
            "24: error[cheapest]: this rule has a cost",
        ),
        (
            "(decl cheapest multi m (u8) u8) (rule (m n) n)",
            "22: error[cheapest]",
        ),
        (
            "(type P (struct u8 u8)) (decl cheapest m (P) u8) (rule (m _) 0)",
            "40: error[cheapest]",
        ),
        ("(type Selection (enum A))", "7: error["),
    ];
    for (rule, expected) in cases {
        let found = errors(&format!("{TREES}{SIZES}{externs}{rule}"));
        assert!(
            found.len() == 1 && found[0].starts_with(&format!("12:{expected}")),
            "{rule}: {found:?}"
        );
    }
}

#[test]
fn a_proof_does_not_assume_that_a_better_rule_failed() {
    let rules = "(decl FLAG f (u8) u8) (spec (f n) (provide (= result (if (= n #x00) #x01 n))))
        (rule zero 1 COST (f 0) 1) (rule any (f n) n)";
    let verify = |flag, cost| {
        let folder =
            Folder::with(&[("g.isle", &rules.replace("FLAG", flag).replace("COST", cost))]);
        folder.islec(&["verify", "g.isle", "--no-cache"])
    };
    assert_eq!(verify("", "").code, 0);
    assert!(
        verify("cheapest", "(cost 1)")
            .stderr
            .contains("error[refuted]: rule `any`")
    );
}

#[test]
fn the_formatter_keeps_a_cost_beside_the_pattern() {
    let rule =
        "(rule add 1 (cost 1) (size (E.Add a b))\n      (when (is_ready))\n      (size a))\n";
    let folder = Folder::with(&[("g.isle", &rule.replace("\n     ", ""))]);
    folder.output(&["fmt", "g.isle"]);
    assert_eq!(folder.read("g.isle"), rule);
}

#[test]
fn each_item_of_a_mapped_list_is_an_operand() {
    let rules = "(use std) (region trees) (type E (region trees) (enum (Num u8) (All (items (list E)))))
        (decl note (u8) u8) (extern constructor note)
        (decl cheapest partial f (E) u8)
        (rule (cost (u8_as_u32 n)) (f (E.Num n @ (not 0))) (note n))
        (rule all (f (E.All items)) (note (usize_as_u8 (length (map f items)))))
        (rule late (f (E.All (list (E.Num 0) ..items))) (let ((_ (note 100)) (_ (map f items))) 0))
        (rule one (cost 7) (f (E.All (list .. e ..))) (f e))
        (test cheap (stub (note 3) 3) (stub (note 2) 2) (f (E.All (list (E.Num 3) (E.Num 3)))) => 2 (via all))
        (test dear (stub (note 1) 1) (f (E.All (list (E.Num 9) (E.Num 1)))) => 1 (via one))";
    assert!(
        Folder::with(&[("g.isle", rules)])
            .output(&["test", "g.isle"])
            .ends_with(" 0 failed\n")
    );
    let host = r#"struct Host<'t>(&'t g::TreesArena<'t>, g::Selection<'t>);
        impl<'t> g::Context<'t> for Host<'t> {
            fn trees(&self) -> &'t g::TreesArena<'t> { self.0 }
            fn selection(&mut self) -> &mut g::Selection<'t> { &mut self.1 }
            fn note(&mut self, n: u8) -> u8 { print!("{n} "); n }
        }
        fn main() {
            let arena = g::TreesArena::new();
            for numbers in [&[3, 1, 3][..], &[9, 1], &[0, 4, 2], &[0, 0]] {
                let items = numbers.iter().map(|&n| arena.intern(g::EData::Num(n))).collect();
                let root = arena.intern(g::EData::All { items });
                println!("{:?}", g::constructor_f(&mut Host(&arena, g::Selection::new()), root));
            }
        }"#;
    assert_eq!(
        prints(rules, host),
        "3 1 3 Some(3)\n1 Some(1)\n100 4 2 Some(0)\nNone"
    );
}
