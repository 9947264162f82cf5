//! Lists, from the rules to the host.

use crate::data::{COUNTING, refused};
use crate::host::prints;
use isle_test_kit::Folder;

#[test]
fn matching_the_hosts_lists_allocates_nothing() {
    let rules = r#"(type Op extern (enum (Call str (list u8)) (Phi (inputs (list u8))) (Table (rows (list (list str))))))
        (decl def ((ref Op)) usize) (extern extractor def)
        (decl pure total ((list u8)) u8) (extern constructor total)
        (decl f (usize) u8)
        (rule 6 (f (def (Op.Call "max" (list x x)))) x)
        (rule 5 (f (def (Op.Call _ (list ..before 0 ..after)))) (if-let 5 (total after)) (total before))
        (rule 4 (f (def (Op.Phi (list ..half ..half)))) (total half))
        (rule 3 (f (def (Op.Phi (list _ ..middle 9)))) (total middle))
        (rule 2 (f (def (Op.Table (list .. (list "key" ..) ..)))) 42)
        (rule (f _) 0)
        (decl grow (Op) Op) (rule (grow (Op.Call _ args)) (Op.Phi (list 1 ..args ..(list 2 3)))) (rule (grow _) (Op.Call "f" (list)))"#;
    let host = r#"#[derive(Debug)] pub enum Op { Call(String, Vec<u8>), Phi { inputs: Box<[u8]> }, Table { rows: Vec<Vec<String>> } }
        impl<'a> g::Context<'a> for &'a [Op] {
            fn def(&mut self, id: usize) -> Option<&'a Op> { self.get(id) }
            fn total(&mut self, items: &[u8]) -> u8 { items.iter().sum() }
        }
        fn main() {
            let ops = [
                Op::Call("max".into(), vec![7, 7]), Op::Call("f".into(), vec![1, 0, 2, 0, 5, 0]), Op::Phi { inputs: [1, 3, 1, 3].into() },
                Op::Phi { inputs: [1, 2, 3, 9].into() }, Op::Table { rows: vec![vec![], vec!["key".into()]] }, Op::Phi { inputs: [9].into() },
            ];
            let results = counted(|| [0, 1, 2, 3, 4, 5].map(|id| g::constructor_f(&mut &ops[..], id)));
            println!("{results:?} {:?}", [0, 2].map(|id| g::constructor_grow(&mut &ops[..], &ops[id])));
        }"#;
    assert_eq!(
        prints(rules, &format!("{COUNTING} {host}")),
        r#"([7, 3, 4, 5, 42, 0], 0) [Phi { inputs: [1, 7, 7, 2, 3] }, Call("f", [])]"#
    );
}

#[test]
fn two_patterns_on_one_list_search_it_independently() {
    let rules = "(decl both ((list u8)) bool)
        (rule 1 (both (and (list .. 1 ..) (list .. 2 ..))) true) (rule (both _) false)
        (test found (both (list 2 0 1)) => true) (test missing (both (list 1 1)) => false)";
    Folder::with(&[("g.isle", rules)]).output(&["test", "g.isle"]);
    let host = r#"impl g::Context for () {} fn main() { println!("{:?}", [&[2, 0, 1][..], &[1, 1]].map(|items| g::constructor_both(&mut (), items))); }"#;
    assert_eq!(prints(rules, host), "[true, false]");
}

#[test]
fn a_loop_down_a_long_list_copies_nothing_and_a_map_allocates_once() {
    let rules = "(use std) (decl rec sum ((list u64) u64) u64)
        (rule (sum (list) total) total)
        (rule (sum (list first ..rest) total) (if (u64_eq first 0) (sum rest total) (sum rest (u64_wrapping_add total first))))
        (decl pure partial half (u64) u64) (rule (half n) (u64_checked_div 2000000 n))
        (decl partial halves ((list u64)) usize) (rule (halves numbers) (length (map half numbers)))";
    let host = "impl g::Context for () {} fn main() { let numbers = Vec::from_iter(0..1_000_000);
        let results = (counted(|| g::constructor_sum(&mut (), &numbers, 0)), counted(|| g::constructor_halves(&mut (), &numbers[1..])));
        println!(\"{results:?} {:?}\", g::constructor_halves(&mut (), &numbers)); }";
    assert_eq!(
        prints(rules, &format!("{COUNTING} {host}")),
        "((499999500000, 0), (Some(999999), 1)) None"
    );
}

const PLANS: &str = r#"(region q)
    (type Plan (region q) (enum Empty (Scan str (list f64)) (Union (inputs (list Plan)))))
    (decl partial step (Plan) Plan)
    (rule 3 (step (Plan.Union (list ..before (Plan.Empty) ..after))) (Plan.Union (list ..before ..after)))
    (rule 2 (step (Plan.Union (list ..before (Plan.Union inner) ..after))) (Plan.Union (list ..before ..inner ..after)))
    (rule 1 (step (Plan.Union (list ..a x ..b x ..c))) (Plan.Union (list ..a x ..b ..c)))
    (rule (step (Plan.Union (list only))) only)
    (decl simplify (Plan) Plan) (rule (simplify plan) (rewrite step plan))
    (decl example () Plan)
    (rule (example)
      (let ((a (Plan.Scan "t" (list 0.0))) (others (list Plan) (list (Plan.Empty) (Plan.Scan "t" (list -0.0)) a)))
        (simplify (Plan.Union (list a (Plan.Union others) (Plan.Union (list (Plan.Empty))))))))"#;

#[test]
fn lists_in_a_region_are_interned_and_rewritten_as_the_interpreter_does() {
    let host = r#"fn main() { let arena = g::QArena::new(); let plan = g::constructor_example(&mut &arena);
        println!("{plan:?} {}", g::rewrite_Plan(&mut &arena, plan, 9, g::constructor_step) == Ok(plan)); }"#;
    assert_eq!(
        prints(PLANS, host),
        r#"Union { inputs: [Scan("t", [0.0]), Scan("t", [-0.0])] } true"#
    );
    assert_eq!(
        Folder::with(&[("g.isle", PLANS)])
            .output(&["eval", "g.isle", "-e", "(example)"])
            .trim_end(),
        r#"(Plan.Union (list (Plan.Scan "t" (list 0.0)) (Plan.Scan "t" (list -0.0))))"#
    );
}

#[test]
fn a_multi_term_fires_for_each_distinct_binding_and_a_tree_needs_no_region() {
    let rules = "(type Tree (derive Eq Hash) (struct (value f32) (children (list Tree))))
        (decl has ((list Tree) Tree) (list Tree)) (extractor (has after item) (list .. item ..after))
        (decl multi rec values (Tree) f32)
        (rule (values (Tree value _)) value)
        (rule (values (Tree _ (has _ child))) (values child))";
    let host = "type ConstructorVec<T> = Vec<T>; const MAX_ISLE_RETURNS: usize = 8; impl g::Context for () {}
        fn main() { let leaf = |value| g::Tree { value, children: vec![] }; let mut all = Vec::new();
            g::constructor_values(&mut (), &g::Tree { value: 1.0, children: vec![leaf(2.0), leaf(3.0), leaf(2.0)] }, &mut all);
            all.sort_by(f32::total_cmp); println!(\"{all:?}\"); }";
    assert_eq!(prints(rules, host), "[1.0, 2.0, 3.0]");
}

#[test]
fn a_failed_test_shows_the_whole_list() {
    let rules = "(decl f () (list u8)) (rule (f) (list 1 2 3)) (test t (f) => (list 1 _))";
    let refusal = Folder::with(&[("g.isle", rules)])
        .islec(&["test", "g.isle"])
        .stderr;
    assert!(
        refusal.contains("`(list 1 _)` does not match (list 1 2 3)"),
        "{refusal}"
    );
}

#[test]
fn each_mistake_in_a_list_gets_one_error() {
    let long = format!("(rule (f (list {})) 0)", "_ ".repeat(300));
    refused(
        "(decl partial f ((list u8)) u8) (decl multi m (u8) u8) (rule (m x) x) (type Token once (primitive Token))",
        &[
            (
                "(rule (f (list (list x))) x)",
                "2:16",
                "expected `u8`, but this is a list",
            ),
            (
                "(rule (f (list ..5)) 0)",
                "2:18",
                "expected a variable after `..`",
            ),
            ("(rule (f (list x ..x)) 0)", "2:20", "expected `(list u8)`"),
            ("(rule (f _) (list 1))", "2:13", "this is a list"),
            (
                "(rule (f xs) (f (list ..)))",
                "2:23",
                "expected a list after `..`",
            ),
            (
                "(rule (f xs) (f (list ..ys)))",
                "2:25",
                "unknown variable `ys`",
            ),
            (
                "(rule (f _) (let ((xs (list))) 0))",
                "2:23",
                "what this list holds",
            ),
            (
                "(rule (f (list x)) (if-let _ (length x)) x)",
                "2:38",
                "expected a list",
            ),
            ("(rule (f xs) (f (map m xs)))", "2:22", "is `multi`"),
            ("(rule (f xs) (f (map xs)))", "2:17", "(map term E)"),
            ("(rule (f xs) (f (map nothing xs)))", "2:22", "unknown term"),
            (
                "(rule (f _) 0) (type S (struct u8 (list Token)))",
                "2:41",
                "cannot hold the `once` type",
            ),
            (
                "(rule (f _) 0) (type S (struct u8 (list Nothing)))",
                "2:41",
                "unknown type",
            ),
            (
                "(rule (f _) 0) (type S (enum (All (list S))))",
                "2:41",
                "contains itself",
            ),
            (&long, "2:10", "limit of 256"),
        ],
    );
}
