//! Ranges, negation and the small syntax, from the rules to the host.

use crate::host::{errors, prints};

/// Each program gets just one error, which starts with its place and has these words.
pub fn refused(prelude: &str, cases: &[(&str, &str, &str)]) {
    for (rules, place, words) in cases {
        let found = errors(&format!("{prelude}\n{rules}"));
        let is_right =
            |only: &String| only.starts_with(&format!("{place}: error")) && only.contains(words);
        assert!(
            matches!(&found[..], [only] if is_right(only)),
            "{rules}: {found:#?}"
        );
    }
}

#[test]
fn a_narrower_range_wins_and_ranges_can_cover_a_type() {
    let rules = "(decl between (i64 i64) i64) (extractor (between low high) (range low high))
        (decl size (i64) u8)
        (rule (size 0) 0) (rule (size (between -128 127)) 1) (rule (size (range -2048 2047)) 2)
        (rule (size (not (range -2048 2047))) 8)
        (decl sign (i8) i8) (rule (sign n) (match n ((range -128 -1) -1) (0 0) ((range 1 127) 1)))";
    let host = "impl g::Context for () {} fn main() {
        println!(\"{:?} {}\", [0, -128, 128, 2047, 2048, i64::MIN].map(|n| g::constructor_size(&mut (), n)), g::constructor_sign(&mut (), -9));
    }";
    assert_eq!(prints(rules, host), "[0, 1, 2, 2, 8, 8] -1");
}

#[test]
fn a_negation_may_compare_call_and_have_variables_of_its_own() {
    let rules = "(type P (struct u8 u8)) (decl even () u8) (extern extractor even)
        (decl f (u8 P) u8)
        (rule 3 (f n (P (not (or n (even))) 0)) 3)
        (rule 2 (f _ (not (P same same))) 2)
        (rule (f ..) 0)";
    let host = "impl g::Context for () { fn even(&mut self, n: u8) -> Option<()> { (n % 2 == 0).then_some(()) } }
        fn main() { println!(\"{:?}\", [(3, 0), (1, 0), (2, 0), (0, 0)].map(|(a, b)| g::constructor_f(&mut (), 1, &g::P(a, b)))); }";
    assert_eq!(prints(rules, host), "[3, 2, 2, 0]");
}

#[test]
fn a_conditional_runs_one_branch_and_can_end_in_a_tail_call() {
    let rules = "(use std) (type Op (enum (Call (callee u8) (a u8) (b u8) (last u8))))
        (decl note (u32) u32) (extern constructor note)
        (decl rec down (u32) u32) (rule (down n) (if (u32_eq n 0) (note 7) (let ((less (u32_wrapping_sub n 1))) (down less))))
        (decl ends (Op) u8) (rule (ends (Op.Call first .. last)) (u8_wrapping_add first last))";
    let host = "impl g::Context for () { fn note(&mut self, n: u32) -> u32 { print!(\"once \"); n } }
        fn main() { let n = g::constructor_down(&mut (), 3_000_000); println!(\"{n} {}\", g::constructor_ends(&mut (), &g::Op::Call { callee: 1, a: 2, b: 4, last: 8 })); }";
    assert_eq!(prints(rules, host), "once 7 9");
}

#[test]
fn the_new_words_yield_to_terms() {
    let rules =
        "(decl not (u8) u8) (extern extractor not) (decl range (u8 u8) u8) (extern extractor range)
        (decl if (u8 u8 u8) u8) (rule (if a _ _) a)
        (decl partial f (u8) u8) (rule (f (not (range a b))) (if a b b))";
    let host = "impl g::Context for () { fn not(&mut self, n: u8) -> Option<u8> { Some(!n) } fn range(&mut self, n: u8) -> Option<(u8, u8)> { Some((n, 0)) } }
        fn main() { println!(\"{:?}\", g::constructor_f(&mut (), 1)); }";
    assert_eq!(prints(rules, host), "Some(254)");
}

#[test]
fn derives_reach_the_types_of_fields() {
    let rules = "(type Inner (enum (A u8) B)) (type Key (derive Ord Hash Copy) (struct Inner bool))
        (type Zero (derive Default ::std::cmp::PartialEq) (struct (n u8)))";
    let host = "fn main() { let key = g::Key(g::Inner::A(1), true);
        println!(\"{} {} {}\", std::collections::HashSet::from([key, key]).len(), key < g::Key(g::Inner::B, false), g::Zero::default() == g::Zero { n: 0 }); }";
    assert_eq!(prints(rules, host), "1 true true");
}

#[test]
fn each_mistake_in_the_small_syntax_gets_one_error() {
    refused(
        "(type P (struct u8 u8)) (decl partial f (u8 P) u8)",
        &[
            ("(rule (f (range 5 4) _) 0)", "2:10", "this range is empty"),
            ("(rule (f (range -1 4) _) 0)", "2:17", "runs from 0 to 255"),
            (
                "(rule (f (range 1 x) _) 0)",
                "2:19",
                "expected an integer literal",
            ),
            ("(rule (f (range 1) _) 0)", "2:10", "(range LOW HIGH)"),
            ("(rule (f _ (range 1 2)) 0)", "2:12", "`P` is none"),
            ("(rule (f (not 1 2) _) 0)", "2:10", "one pattern"),
            ("(rule (f (not _) _) 0)", "2:10", "can never match"),
            ("(rule (f _ (not (P x 1))) x)", "2:27", "binds nothing"),
            ("(rule (f (not x) (P x _)) 0)", "2:21", "binds nothing"),
            ("(rule (f _ (P .. ..)) 0)", "2:18", "only one `..`"),
            ("(rule (f _ (P 1 2 3 ..)) 0)", "2:12", "takes 2 arguments"),
            ("(rule (f n _) (if n 1 2))", "2:19", "expected `bool`"),
            (
                "(rule (f n _) (if true 1))",
                "2:15",
                "(if condition value value)",
            ),
            ("(rule (f n _) (let ((x 1)) x))", "2:24", "which type"),
            (
                "(rule (f ..) 0) (type E (derive Default) (enum A))",
                "2:33",
                "no default variant",
            ),
            (
                "(rule (f ..) 0) (type E extern (derive Eq) (enum A))",
                "2:40",
                "the host defines it",
            ),
            (
                "(rule (f ..) 0) (type E (derive a-b) (enum A))",
                "2:33",
                "not the path",
            ),
        ],
    );
}
