//! Ranges, negation, the small syntax, strings and floats, from the rules to the host.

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

/// For a host: `counted(work)` gives a result and the number of allocations that it took.
pub const COUNTING: &str = "use std::alloc::{GlobalAlloc, Layout, System}; use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
    struct Counting; #[global_allocator] static ALLOCATOR: Counting = Counting;
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 { ALLOCATIONS.fetch_add(1, Relaxed); unsafe { System.alloc(layout) } }
        unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { unsafe { System.dealloc(at, layout) } }
    }
    fn counted<T>(work: impl FnOnce() -> T) -> (T, usize) { let before = ALLOCATIONS.load(Relaxed); (work(), ALLOCATIONS.load(Relaxed) - before) }";

#[test]
fn matching_the_hosts_strings_allocates_nothing() {
    let rules = r#"(type Op extern (enum (Call (name str) (arg usize)) (Tag str))) (extern const $ENTRY str)
        (decl def ((ref Op)) usize) (extern extractor def)
        (decl pure is_long (str) bool) (extern constructor is_long)
        (decl f (usize) u8)
        (rule 5 (f (def (Op.Call (or "sqrt" "a \"b\"; (\u{e9}\n") _))) 1)
        (rule 4 (f (def (Op.Call name (def (Op.Tag name))))) 2)
        (rule 3 (f (def (Op.Tag $ENTRY))) 3)
        (rule 2 (f (def (Op.Tag name @ (not "")))) (when (is_long name)) 4)
        (rule (f _) 0)
        (decl retag (Op) Op) (rule (retag (Op.Call name _)) (Op.Tag name)) (rule (retag (Op.Tag _)) (Op.Call "'@';" 0))"#;
    let host = r#"#[derive(Debug)] pub enum Op { Call { name: String, arg: usize }, Tag(Box<str>) } const ENTRY: &str = "main";
        impl<'a> g::Context<'a> for &'a [Op] {
            fn def(&mut self, id: usize) -> Option<&'a Op> { self.get(id) }
            fn is_long(&mut self, name: &str) -> bool { name.len() > 4 }
        }
        fn main() {
            let call = |name: &str, arg| Op::Call { name: name.into(), arg };
            let ops = [call("a \"b\"; (é\n", 0), call("main", 2), Op::Tag("main".into()), Op::Tag("longer".into()), call("sqr", 0)];
            let results = counted(|| [0, 1, 2, 3, 4].map(|id| g::constructor_f(&mut &ops[..], id)));
            println!("{results:?} {:?}", [1, 2].map(|id| g::constructor_retag(&mut &ops[..], &ops[id])));
        }"#;
    assert_eq!(
        prints(rules, &format!("{COUNTING} {host}")),
        r#"([1, 2, 3, 4, 0], 0) [Tag("main"), Call { name: "'@';", arg: 0 }]"#
    );
}

#[test]
fn floats_are_compared_and_interned_by_their_bits() {
    let rules = "(use std) (region r) (type E (region r) (enum (K f64) (Named str f32) (Sub E E)))
        (decl partial fold (E) E)
        (rule 3 (fold (E.Sub x (E.K 0.0))) x)
        (rule 2 (fold (E.Sub (E.K same) (E.K same))) (E.Named \"same\" -1e-1))
        (rule 1 (fold (E.Sub (E.K a) (E.K b))) (E.K (f64_sub a b)))";
    let host = "use g::EData::*; fn main() { let arena = g::RArena::new(); let k = |x| arena.intern(K(x));
        let fold = |a, b| g::constructor_fold(&mut &arena, arena.intern(Sub(k(a), k(b)))).unwrap();
        println!(\"{:?} {} {}\", [fold(-0.0, 0.0), fold(-0.0, -0.0), fold(0.0, -0.0), fold(f64::NAN, f64::NAN), fold(2.5, 1e0)], k(f64::NAN) == k(f64::NAN), k(0.0) == k(-0.0)); }";
    assert_eq!(
        prints(rules, host),
        "[K(-0.0), Named(\"same\", -0.1), K(0.0), Named(\"same\", -0.1), K(1.5)] true false"
    );
}

#[test]
fn a_primitive_named_f64_keeps_the_hosts_equality() {
    let rules = "(type f64 (primitive f64)) (decl same (f64 f64) bool) (rule (same x x) true) (rule (same _ _) false)";
    let host = "impl g::Context for () {} fn main() { println!(\"{}\", g::constructor_same(&mut (), 0.0, -0.0)); }";
    assert_eq!(prints(rules, host), "true");
}

#[test]
fn each_mistake_in_a_string_or_float_gets_one_error() {
    refused(
        "(decl partial f (str f32 u8) u8)",
        &[
            (
                "(rule (f \"open _ _) 0)\n(rule (f \"a\" _ _) 1)",
                "2:10",
                "not closed",
            ),
            ("(rule (f \"open\\\" _ _) 0)", "2:10", "not closed"),
            ("(rule (f \"open\\", "2:10", "not closed"),
            (
                r#"(rule (f "a\q" _ _) 0)"#,
                "2:12",
                r"`\q` starts no valid escape",
            ),
            (r#"(rule (f "\x80" _ _) 0)"#, "2:11", "no valid escape"),
            (r#"(rule (f "\u{d800}" _ _) 0)"#, "2:11", "no valid escape"),
            (r#"(rule (f _ _ "a") 0)"#, "2:14", "has type `str`"),
            (r#"(rule (f "a" @ _ _ _) 0)"#, "2:10", "expected a variable"),
            ("(rule (f _ 2 _) 0)", "2:12", "is an integer"),
            ("(rule (f _ 1e39 _) 0)", "2:12", "too large for `f32`"),
            ("(rule (f _ 1.2.3 _) 0)", "2:12", "not a valid float"),
            ("(rule (f _ -inf _) 0)", "2:12", "not a valid float"),
            ("(rule (f _ _ 2.0) 0)", "2:14", "is a float"),
            (
                "(rule (f _ 1.0 _) 0) (rule (f _ 1.00000001 _) 1)",
                "2:28",
                "both match `(f \"s0\" 1.0 0)`",
            ),
            (
                "(rule (f ..) 0) (decl g ((ref u8)) u8) (extern extractor g)",
                "2:31",
                "lends only",
            ),
            (
                "(rule (f ..) 0) (decl g ((ref str)) u8) (extern constructor g)",
                "2:31",
                "is neither",
            ),
            (
                "(rule (f ..) 0) (type S (derive Ord) (struct f64))",
                "2:33",
                "by its bits",
            ),
        ],
    );
}
