//! What the analysis and the lints say of particular programs.

use isle_sema::{Checked, Level, Options, check};
use isle_syntax::{Diagnostic, Sources};

fn check_with(files: &[&str], options: &Options) -> Checked {
    // Some programs here loop for brevity; that lint has tests of its own.
    let mut options = options.clone();
    options
        .lints
        .insert(0, ("rule-loop".to_owned(), Level::Allow));
    let files: Vec<_> = files.iter().map(|text| ("rules.isle", text)).collect();
    check(&Sources::parse(&files), &options)
}

fn checked(text: &str) -> Checked {
    check_with(&[text], &Options::default())
}

fn codes(text: &str) -> Vec<&'static str> {
    checked(text)
        .diagnostics
        .iter()
        .map(|found| found.code.name())
        .collect()
}

fn only(text: &str) -> Diagnostic {
    let mut diagnostics = checked(text).diagnostics;
    assert_eq!(diagnostics.len(), 1, "{diagnostics:#?}");
    diagnostics.remove(0)
}

/// The ranks of the rules of `f`, in a program with nothing to report.
fn ranks(text: &str) -> Vec<u32> {
    let checked = checked(text);
    assert_eq!(checked.diagnostics, []);
    checked.matchers[checked.program.term_names["f"]]
        .ranks
        .clone()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn an_example_says_what_the_host_must_answer() {
    let overlap = only(
        "(type Value (primitive Value))
         (decl small (u8) Value) (extern extractor small small)
         (decl zero () Value) (extern extractor zero zero)
         (decl pure cheap (Value) bool) (extern constructor cheap cheap)
         (decl partial f (Value u8) u8)
         (rule 1 (f (zero) _) 0)
         (rule (f (small 3) _) 1)
         (rule (f x _) (if (cheap x)) 2)",
    );
    assert_eq!(
        overlap.message,
        "rules of `f` overlap: both match `(f a @ (small 3) _)`"
    );
    assert_eq!(
        overlap.notes[..2],
        [
            "where `(cheap a)` gives `true`",
            "where `a` does not match `(zero)`"
        ]
    );
}

#[test]
fn an_example_of_a_recursive_type_is_smallest() {
    let gap = only(
        "(region r) (type List (region r) (enum (Cons (head bool) (tail List)) Nil))
         (decl f (List List) u8)
         (rule 2 (f a a) 0) (rule 1 (f (List.Nil) _) 1) (rule 0 (f (List.Cons false _) _) 2)",
    );
    assert_eq!(
        gap.message,
        "no rule of `f` matches `(f (List.Cons true (List.Nil)) (List.Nil))`"
    );
}

#[test]
fn no_value_is_a_part_of_itself() {
    let list = "(region r) (type List (region r) (enum (Cons (head bool) (tail List)) Nil))
                (decl partial f (List List) u8)";
    assert_eq!(
        ranks(&format!(
            "{list} (rule (f a a) 0) (rule (f a (List.Cons _ a)) 1)"
        )),
        [0, 0]
    );
}

#[test]
fn a_call_on_the_result_of_an_equal_call_is_settled() {
    let text = "(decl flip (bool) bool) (extern extractor flip flip) (decl partial f (bool) u8)
        (rule 2 (f (and false (flip (flip false)))) 0) (rule 1 (f (flip true)) 1) (rule 0 (f (and false (flip _))) 2)";
    assert_eq!(codes(text), ["hidden-rule"]);
    let text = "(decl e (u8) u8) (extern extractor e e) (decl partial f (u8 u8) u8)
        (rule (f (and 0 (e 1)) (and 0 (e 2))) 0)";
    assert!(
        only(text)
            .message
            .ends_with("its tests contradict each other")
    );
}

#[test]
fn a_test_that_every_value_passes_is_still_a_test() {
    let types = "(type E (enum (Only u8))) (type S (struct u8))";
    for (ty, test) in [
        ("E", "(E.Only _)"),
        ("S", "(S _)"),
        ("bool", "(or true false)"),
    ] {
        let rules = |priority| {
            format!("{types} (decl f ({ty}) u8) (rule (f _) 0) (rule {priority} (f {test}) 1)")
        };
        for priority in [0, 1] {
            assert_eq!(codes(&rules(priority)), ["hidden-rule"]);
            let checked = checked(&rules(priority));
            assert_eq!(
                checked.matchers[checked.program.term_names["f"]].ranks,
                [1, 0]
            );
        }
        assert_eq!(codes(&rules(-1)), ["shadowed-rule"]);
    }
}

#[test]
fn a_cycle_through_two_equations_is_seen() {
    let text = "(region r) (type E (region r) (enum (V u8) (And E E) (Or E E) (Not E)))
        (commutative E.And 0 1 always) (commutative E.Or 0 1 always) (decl partial f (E) E)
        (rule (f (E.And x (E.Or x _))) x) (rule (f (E.And x x)) x) (rule (f (E.And x (E.Not x))) x)";
    assert_eq!(ranks(text), [0, 0, 0]);
    let text =
        "(region r) (type E (region r) (enum (V u8) (X E E) (N E))) (decl partial f (E E) u8)
        (rule (f (or (E.N x) x) (or x (E.V _))) 1) (rule (f (E.X _ _) _) 2)";
    assert_eq!(codes(text), ["overlap"]);
}

#[test]
fn many_columns_of_alternatives_are_compared_column_by_column() {
    let rule = |column: &str| format!("(rule (f {}) 0)", column.repeat(18));
    let text = format!(
        "(decl partial f ({}) u8) {} {}",
        "u8 ".repeat(18),
        rule("(or 1 2 3)"),
        rule("(or 1 2)")
    );
    assert_eq!(ranks(&text), [1, 0]);
}

#[test]
fn commutative_ladders_that_differ_only_at_the_bottom_are_disjoint() {
    let rule = |bottom: u8| {
        let ladder = (0..8).fold(format!("(E.N (E.V {bottom}))"), |inner, n| {
            format!("(E.X {inner} (E.V {n}))")
        });
        format!("(rule (f (comm {ladder})) 0)")
    };
    let prelude = "(region r) (type E (region r) (enum (V u8) (X E E) (N E))) (commutative E.X 0 1)
        (decl partial f (E) u8)";
    assert_eq!(ranks(&format!("{prelude} {} {}", rule(0), rule(1))), [0, 0]);
}

#[test]
fn three_booleans_cannot_all_differ() {
    let rules =
        "(rule 3 (f a a _) 0) (rule 2 (f a _ a) 0) (rule 1 (f _ a a) 0) (rule 0 (f _ _ _) 1)";
    assert_eq!(
        codes(&format!("(decl f (bool bool bool) u8) {rules}")),
        ["hidden-rule"]
    );
    assert_eq!(
        ranks(&format!("(decl f (u8 u8 u8) u8) {rules}")),
        [0, 1, 2, 3]
    );
}

#[test]
fn literals_can_cover_an_integer_type() {
    let first = |count| {
        format!(
            "(decl f (i8) u8) {}",
            lines(count, |n| format!("(rule 1 (f {n}) 0)"))
        )
    };
    assert_eq!(only(&first(255)).message, "no rule of `f` matches `(f -1)`");
    assert_eq!(codes(&(first(256) + "(rule (f _) 1)")), ["hidden-rule"]);
}

#[test]
fn a_guard_on_a_constant_is_a_test_that_may_pass() {
    let text = "(extern const $DEBUG bool) (extern const $WORD u8) (decl f (u8) u8) (rule (f _) 0)";
    assert_eq!(
        ranks(&format!("{text} (rule (f _) (when $DEBUG) 1)")),
        [1, 0]
    );
    assert_eq!(
        ranks(&format!("{text} (rule (f _) (if-let 8 $WORD) 1)")),
        [1, 0]
    );
}

#[test]
fn a_constant_of_an_enum_is_some_variant_but_overlaps_none() {
    let text = "(type E (enum A (B (x u8)))) (extern const $C E) (extern const $D E) (decl partial f (E) u8)";
    assert_eq!(
        ranks(&format!(
            "{text} (rule (f $C) 0) (rule (f $D) 1) (rule (f (E.A)) 2)"
        )),
        [0, 0, 0]
    );
    assert_eq!(
        ranks(&format!(
            "{text} (rule (f _) 0) (rule (f (and $C (E.B x))) x)"
        )),
        [1, 0]
    );
}

#[test]
fn only_the_types_can_prove_a_gap_but_a_match_must_prove_it_has_none() {
    let host =
        "(decl even () u8) (extern extractor even even) (decl odd () u8) (extern extractor odd odd)
                (decl f (u8) u8)";
    assert_eq!(
        ranks(&format!("{host} (rule 1 (f (even)) 0) (rule (f (odd)) 1)")),
        [0, 1]
    );
    assert_eq!(
        codes(&format!(
            "{host} (rule (f x) (match x ((even) 0) ((odd) 1)))"
        )),
        ["non-exhaustive-match"]
    );
}

#[test]
fn messages_about_a_match_speak_of_arms() {
    let found = only("(decl f (u8 bool) u8) (rule (f n b) (match b (true n)))");
    assert_eq!(found.message, "this `match` has no arm for `false`");
    let found = only("(decl f (u8) u8) (rule (f n) (match n (_ 0) (1 1)))");
    assert!(found.message.starts_with("this arm can never fire"));
}

/// Sixteen nested commutative terms, around `core`.
fn chain(core: &str) -> String {
    let nested = (0..16).fold(core.to_owned(), |inner, level| {
        format!("(xor {inner} x{level})")
    });
    format!("(f (comm {nested}))")
}

#[test]
fn operand_orders_are_not_written_out() {
    let prelude =
        "(type V (primitive V)) (decl xor (V V) V) (extern extractor xor xor) (commutative xor 0 1)
        (decl zero () V) (extern extractor zero zero)
        (decl pure fast () bool) (extern constructor fast fast) (decl partial f (V) u8)";
    let (plain, special) = (chain("_"), chain("(zero)"));
    let rules = format!(
        "(rule {plain} 0) (rule {plain} (if (fast)) 1) (rule 1 {special} 2) (rule (f _) 3)"
    );
    assert_eq!(ranks(&format!("{prelude} {rules}")), [2, 1, 0, 3]);
    assert_eq!(
        codes(&format!("{prelude} (rule 1 {plain} 0) (rule {special} 1)")),
        ["shadowed-rule"]
    );
    assert_eq!(
        codes(&format!(
            "{prelude} (rule {plain} (if (fast)) 0) (rule {special} 1)"
        )),
        ["overlap"]
    );
}

/// The budget grows linearly, so these would run out of it if the work did not.
#[test]
fn large_terms_stay_within_budget() {
    const RULES: usize = 5000;
    let integers = lines(RULES, |n| format!("(rule (f {n}) 0)"));
    assert_eq!(
        ranks(&format!("(decl f (u64) u8) {integers} (rule (f _) 1)"))[RULES],
        1
    );

    let (variants, rules) = (
        lines(RULES, |n| format!("V{n}")),
        lines(RULES, |n| format!("(rule (f (E.V{n})) 0)")),
    );
    let gap = only(&format!(
        "(type E (enum {variants} Last)) (decl f (E) u8) {rules}"
    ));
    assert_eq!(gap.message, "no rule of `f` matches `(f (E.Last))`");

    let rules = lines(RULES, |n| {
        format!("(decl e{n} () u8) (extern extractor e{n} e{n}) (rule {n} (f (e{n})) 0)")
    });
    assert_eq!(
        ranks(&format!("(decl f (u8) u8) {rules}"))[0] as usize,
        RULES - 1
    );

    let guard = |n| {
        format!(
            "(decl pure p{n} (u8) bool) (extern constructor p{n} p{n}) (rule {n} (f x) (if (p{n} x)) 0)"
        )
    };
    assert_eq!(
        ranks(&format!("(decl f (u8) u8) {}", lines(RULES, guard)))[RULES - 1],
        0
    );

    let rules = lines(RULES, |n| format!("(rule {n} (f x) (if (u32_gt x {n})) 0)"));
    assert_eq!(
        ranks(&format!("(use std) (decl partial f (u32) u8) {rules}"))[RULES - 1],
        0
    );
}

#[test]
fn long_lists_of_alternatives_stay_within_budget() {
    let first = |count| format!("(rule (f (or {})) 0)", lines(count, |n| n.to_string()));
    assert_eq!(
        ranks(&format!(
            "(decl partial f (u32) u8) {} {}",
            first(4000),
            first(3000)
        )),
        [1, 0]
    );

    let rules = lines(2500, |n| format!("(rule (f (or (E.A{n}) (E.B{n}))) 0)"));
    let variants = lines(2500, |n| format!("A{n} B{n}"));
    assert_eq!(
        ranks(&format!(
            "(type E (enum {variants})) (decl f (E) u8) {rules}"
        )),
        [0; 2500]
    );
}

/// Rules that match wherever `holes + 1` pigeons are not each in a hole of their own: everywhere,
/// but no short proof shows it. The last parameter is free.
fn pigeonhole(holes: usize) -> String {
    let cells = holes * (holes + 1);
    let mut rows = Vec::new();
    for pigeon in 0..=holes {
        rows.push(lines(cells, |cell| {
            if cell / holes == pigeon { "false" } else { "_" }.into()
        }));
    }
    for (a, b) in (0..cells).flat_map(|a| (a + holes..cells).step_by(holes).map(move |b| (a, b))) {
        rows.push(lines(cells, |cell| {
            if cell == a || cell == b { "true" } else { "_" }.into()
        }));
    }
    let rules = lines(rows.len(), |row| {
        format!("(rule {} (f {} _) 0)", rows.len() - row, rows[row])
    });
    format!("(decl f ({} u8) u8) {rules}", "bool ".repeat(cells))
}

#[test]
fn running_out_of_budget_is_an_error_just_if_the_order_depends_on_it() {
    let tie =
        |holes: usize| format!("(rule (f {} 0) 1)", "_ ".repeat(holes * (holes + 1))).repeat(2);
    assert_eq!(
        codes(&(pigeonhole(3) + &tie(3))),
        ["hidden-rule", "hidden-rule"]
    );
    assert_eq!(codes(&pigeonhole(11)), ["analysis-budget"; 2]);
    let undecided = checked(&(pigeonhole(11) + &tie(11)));
    assert!(
        undecided
            .diagnostics
            .iter()
            .any(|found| found.code.name() == "undecided" && found.is_error())
    );
}

#[test]
fn a_term_full_of_overlaps_gets_few_errors() {
    assert_eq!(
        codes(&format!(
            "(decl f (u8) u8) {}",
            "(rule (f _) 0)".repeat(1000)
        )),
        ["overlap"; 20]
    );
}

#[test]
fn fixes_put_their_faults_right() {
    for text in [
        "(decl partial f (u8 u8) u8) (rule (f 0 _) 1) (rule named (f _ 0) 2)",
        "(decl partial f (u8 u8) u8) (rule -1 (f 0 _) 1) (rule -1 (f _ 0) 2)",
        "(decl f (u8) u8) (rule 1 (f _) 1) (rule (f 0) 2)",
        "(decl f (bool) u8) (rule (f true) 1) (rule (f false) 2) (rule (f _) 3)",
        "(decl f (bool) u8) (rule (f x) (match x (true 1) (false 2) (_ 3)))",
        "(decl pure f (bool) u8) (rule (f true) 1)",
        "(decl pure f (bool) u8) (rule (f x) (f x))",
        "(decl multi f (u8 u8) u8) (rule (f 0 x) x) (rule (f 0 y) y)",
        "(warn unused-variable) (decl f (u8) u8) (rule (f x) 1)",
        "(warn needless-priority) (decl f (u8) u8) (rule 1 (f 0) 1) (rule (f _) 2)",
    ] {
        let fix = only(text).fix.unwrap();
        let mut fixed = text.to_owned();
        fixed.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(checked(&fixed).diagnostics, [], "{fixed}");
    }
}

#[test]
fn recursion_is_seen_through_a_match_and_along_any_chain() {
    let found = only("(decl f (u8) u8) (rule (f n) (match n (0 0) (m (match m (_ (f 0))))))");
    assert_eq!(found.message, "`f` is recursive, but is not declared `rec`");
    let cycle = |flag| {
        lines(20_000, move |n| {
            format!(
                "(decl {} t{n} () u8) (rule (t{n}) (t{}))",
                if n == 7 { flag } else { "rec" },
                (n + 1) % 20_000
            )
        })
    };
    assert_eq!(codes(&cycle("")), ["missing-rec"]);
}

#[test]
fn unused_things_are_found_on_request() {
    let text = "(decl rec lonely (u8) u8) (rule (lonely n) (lonely n))
        (decl partial f (u8 u8 u8 u8) u8)
        (rule (f a a _b outer) (let ((idle u8 0)) (match a (0 outer) (inner 1))))
        (test t (f 0 0 0 0) => 1)";
    let lints = ["unused-term", "unused-variable"]
        .map(|name| (name.to_owned(), Level::Warn))
        .into();
    let checked = check_with(
        &[text],
        &Options {
            lints,
            ..Options::default()
        },
    );
    let messages: Vec<_> = checked
        .diagnostics
        .iter()
        .map(|found| &found.message)
        .collect();
    assert_eq!(
        messages,
        [
            "no rule or test uses `lonely`",
            "`idle` is never used",
            "`inner` is never used"
        ]
    );
}

#[test]
fn a_file_sets_levels_for_itself_over_those_of_the_caller() {
    let gap = |name| format!("(decl {name} (bool) u8) (rule ({name} true) 0)");
    let files = [
        gap("a"),
        gap("b") + "(allow gap)",
        gap("c") + "(warn gap)",
        gap("d") + "(deny gap)",
    ];
    let errors = |level: Option<Level>, deny_warnings| {
        let lints = level
            .map(|level| ("gap".to_owned(), level))
            .into_iter()
            .collect();
        let checked = check_with(
            &files.each_ref().map(String::as_str),
            &Options {
                lints,
                deny_warnings,
                ..Options::default()
            },
        );
        checked
            .diagnostics
            .iter()
            .map(|found| (found.span().unwrap().file.0, found.is_error()))
            .collect::<Vec<_>>()
    };
    assert_eq!(errors(None, false), [(0, false), (2, false), (3, true)]);
    assert_eq!(errors(Some(Level::Allow), false), [(2, false), (3, true)]);
    assert_eq!(
        errors(Some(Level::Deny), false),
        [(0, true), (2, false), (3, true)]
    );
    assert_eq!(errors(None, true), [(0, true), (2, true), (3, true)]);
}

#[test]
fn the_librarys_tests_keep_rules_apart() {
    for rules in [
        "(rule (f x _) (when (i64_le x 5)) 0) (rule (f x _) (when (i64_lt 5 x)) 1)",
        "(rule (f x y) (when (i64_lt x y)) 0) (rule (f x y) (when (i64_lt y x)) 1) (rule (f x x) 2)",
        "(rule (f x y) (when (i64_ge x y)) 0) (rule (f x y) (when (i64_gt y x)) 1)",
        "(rule (f x y) (when (i64_eq x y)) 0) (rule (f x y) (when (i64_ne y x)) 1)",
        "(rule (f (i64_nonzero _) _) 0) (rule (f 0 _) 1)",
        "(rule (f (i64_fits_i8 3) _) 0) (rule (f (i64_fits_u8 4) _) 1) (rule (f 5 _) 2) (rule (f 999 _) 3)",
        "(rule (f (i64_fits_u8 _) _) 0) (rule (f x _) (when (bool_not (i64_ge x 0))) 1)",
    ] {
        let ranks = ranks(&format!("(use std) (decl partial f (i64 i64) u8) {rules}"));
        assert!(ranks.iter().all(|&rank| rank == 0), "{rules}");
    }
}

#[test]
fn comparisons_can_leave_a_gap_or_hide_a_rule() {
    let rules = "(use std) (decl f (u8) u8) (rule 1 (f x) (when (u8_lt x 5)) 0)";
    let gap = only(&format!("{rules} (rule (f x) (when (u8_gt x 5)) 1)"));
    assert_eq!(gap.message, "no rule of `f` matches `(f 5)`");
    assert_eq!(
        codes(&format!("{rules} (rule (f 4) 1) (rule -1 (f _) 2)")),
        ["hidden-rule"]
    );
}

#[test]
fn a_named_constant_may_pass_any_comparison() {
    for guard in ["(u8_lt x 5)", "(u8_eq x 5)", "(u8_ne x 5)"] {
        let text = format!(
            "(use std) (extern const $K u8) (decl partial f (u8) u8) (rule (f $K) 0) (rule (f x) (when {guard}) 1)"
        );
        assert_eq!(codes(&text), ["overlap"], "{guard}");
    }
}

#[test]
fn one_test_keeps_rules_apart_after_many_alternatives() {
    let many = "(or (P 0 _) (P 1 _) (P 2 _) (P _ 3) (P _ 4) (P _ 5)) ".repeat(9);
    for (priority, first, second) in [
        (0, "(or (P 1 2) (P 2 1)))", "(or (P 1 1) (P 2 2)))"),
        (
            0,
            "p) (if-let (or 1 2) (g p))",
            "p) (if-let (or 3 4) (g p))",
        ),
        (1, "(or (P 1 2) (P 2 1)))", "(P 7 _))"),
    ] {
        let text = format!(
            "(type P (struct u8 u8)) (decl pure g (P) u8) (extern constructor g g) (decl partial f ({}) u8)
             (rule {priority} (f {many} {first} 0) (rule (f {many} {second} 1)",
            "P ".repeat(10)
        );
        assert_eq!(checked(&text).diagnostics, []);
    }
}

#[test]
fn a_variable_named_like_a_term_is_doubted_only_if_it_is_not_used() {
    let program = |rule: &str| {
        format!(
            "(type E (enum A B)) (decl zero () u8) (extern extractor zero zero) (decl partial f (u8 u8 E) u8) {rule}"
        )
    };
    assert_eq!(
        codes(&program("(rule (f zero _ _) 1)")),
        ["misleading-variable"]
    );
    assert_eq!(
        codes(&program("(rule (f _ _ A) (match A (_ 0)))")),
        ["misleading-variable"]
    );
    assert_eq!(codes(&program("(rule (f _ _ E.A) 1)")), ["bare-variant"]);
    assert!(codes(&program("(rule (f zero _ _) zero)")).is_empty());
    assert!(codes(&program("(rule (f zero zero _) 1)")).is_empty());
}

#[test]
fn a_thousand_ranges_stay_within_budget() {
    let rules = lines(1000, |n| {
        format!("(rule (f (range {} {})) 0)", n * 10, n * 10 + 9)
    });
    assert_eq!(
        ranks(&format!("(decl partial f (u64) u8) {rules}")),
        [0; 1000]
    );
}

#[test]
fn a_gap_between_ranges_is_shown() {
    let gap = only("(decl f (i64) u8) (rule (f (range -9 9)) 0) (rule (f (not (range -10 9))) 1)");
    assert_eq!(gap.message, "no rule of `f` matches `(f -10)`");
}

#[test]
fn list_patterns_are_ranked_by_the_lists_that_they_match() {
    let program = |rules: &str| {
        format!("(type P (enum Empty (Scan u8) (Filter u8))) (decl f ((list P)) u8) {rules}")
    };
    let by_specificity =
        "(rule (f (list)) 0) (rule (f (list _ ..)) 1) (rule (f (list .. (P.Scan _) ..)) 2)
        (rule (f (list .. (P.Scan 0) ..)) 3) (rule (f (list ..init (P.Scan 0))) 4)";
    assert_eq!(ranks(&program(by_specificity)), [0, 3, 2, 1, 0]);
    let neighbours = "(rule (f _) 0) (rule (f (list ..a (P.Filter _) (P.Filter _) ..b)) 1) (rule (f (list ..a (P.Filter 0) (P.Filter _) ..b)) 2)";
    assert_eq!(ranks(&program(neighbours)), [2, 1, 0]);
    let all_or_not =
        "(rule (f (list .. (not (P.Empty)) ..)) 0) (rule (f (not (list .. (not (P.Empty)) ..))) 1)";
    assert_eq!(ranks(&program(all_or_not)), [0, 0]);

    let overlap = only(&program(
        "(rule -1 (f _) 0) (rule (f (list .. (P.Empty) ..)) 1) (rule (f (list (P.Scan 7) ..)) 2)",
    ));
    assert_eq!(
        overlap.message,
        "rules of `f` overlap: both match `(f (list (P.Scan 7) (P.Empty)))`"
    );
    let gap = only(&program("(rule (f (list)) 0) (rule (f (list _ .. _)) 1)"));
    assert_eq!(gap.message, "no rule of `f` matches `(f (list (P.Empty)))`");
}

#[test]
fn no_order_is_guessed_where_a_longer_list_might_matter() {
    let rules = "(decl partial f ((list bool)) u8)
        (rule (f (list .. true false ..)) 0) (rule (f (list true .. false)) 1)";
    assert_eq!(codes(rules), ["undecided"]);
}
