//! What islec adds to ISLE.

use crate::host::{errors, prints, rust_for};

const TREE: &str = "(region ast) (type E (region ast) (enum (Var (n u8)) (Xor (a E) (b E)) (Shl (a E) (by u8)))) (commutative E.Xor 0 1)";
const LOAD: &str = "(type Load once (primitive Load)) (type Reg (primitive u8))
(decl sink (Load) Reg) (extern constructor sink sink) (convert Load Reg sink)
(decl pure width ((ref Load)) u8) (extern constructor width width)
(decl add (Reg Reg) Reg) (extern constructor add add)\n";

/// `x ^= x << 1; x ^= x << 2; ...` as a pattern on `x`.
fn ladder(steps: u32) -> String {
    let step = |inner: String, step: u32| {
        let (name, by) = (
            if step == 0 {
                "x".to_owned()
            } else {
                format!("x{step}")
            },
            1u32 << (step % 8),
        );
        format!("(E.Xor {name} @ {inner} (E.Shl {name} {by}))")
    };
    format!(
        "{TREE} (decl partial prefix_xor (E) E) (rule (prefix_xor (comm {})) x)",
        (0..steps).fold("_".to_owned(), step)
    )
}

#[test]
fn one_small_rule_matches_the_ladder_in_all_orders() {
    let growth = rust_for(&ladder(6)).len() - rust_for(&ladder(1)).len();
    assert!(growth < 5000, "five more steps take {growth} bytes");
    let host = "use g::EData::*; fn main() {
        let arena = g::AstArena::new();
        let x = arena.intern(Var { n: 0 });
        let build = |orders: u32, last: u8| (0..6).fold(x, |a, step| {
            let b = arena.intern(Shl { a, by: if step == 5 { last } else { 1 << step } });
            arena.intern(if orders >> step & 1 == 0 { Xor { a, b } } else { Xor { a: b, b: a } })
        });
        let matches = |last| (0..64).filter(|&orders| g::constructor_prefix_xor(&mut &arena, build(orders, last)) == Some(x)).count();
        println!(\"{} {} {}\", matches(32), matches(31), size_of::<Option<g::E>>() == size_of::<usize>());
    }";
    assert_eq!(prints(&ladder(6), host), "64 0 true");
}

#[test]
fn code_grows_with_the_pattern_and_not_with_its_orders() {
    let tokens = |steps| rust_for(&ladder(steps)).split_whitespace().count();
    assert!(tokens(16) - tokens(8) < 3 * (tokens(8) - tokens(4)));
}

#[test]
fn alternatives_and_orders_are_tried_as_written() {
    let rules = "(use std) (type P (struct u8 u8)) (commutative P 0 1)
        (decl partial f (P) u8) (rule (f (comm (P (or x @ 1 x @ 2) _))) x)
        (decl partial odd (P) u8) (rule (odd (or (P x _) (P _ x))) (unless (u8_eq (u8_and x 1) 0)) x)
        (decl multi each (P) u8) (rule (each (comm (P x _))) x)";
    let host = "type ConstructorVec<T> = Vec<T>; const MAX_ISLE_RETURNS: usize = 8; impl g::Context for () {}
        fn main() {
            let mut all: ConstructorVec<u8> = Vec::new();
            for (a, b) in [(2, 1), (3, 3)] { g::constructor_each(&mut (), &g::P(a, b), &mut all); }
            println!(\"{:?} {:?} {all:?}\", g::constructor_f(&mut (), &g::P(2, 1)), g::constructor_odd(&mut (), &g::P(2, 5)));
        }";
    assert_eq!(prints(rules, host), "Some(2) Some(5) [2, 1, 3]");
}

#[test]
fn a_type_that_cannot_be_cloned_works_as_once() {
    let rules = format!(
        "{LOAD}(use std) (type Operand nodebug (enum (Mem (load Load) (extra Reg)) (Imm (value Reg))))
        (decl foldable (Load) u8) (extern extractor foldable foldable)
        (decl place (Operand) Reg)
        (rule 1 (place (Operand.Mem load extra)) (if-let 8 (width load)) (add load extra))
        (rule (place other) (match other ((Operand.Mem load _) (sink load)) ((Operand.Imm value) value)))
        (decl lower (u8) Reg)
        (rule 1 (lower (foldable load)) (place (Operand.Mem load 100)))
        (rule (lower _) (place (Operand.Imm 0)))"
    );
    let host = "pub struct Load(u8);
        impl g::Context for () {
            fn sink(&mut self, load: Load) -> u8 { load.0 }
            fn width(&mut self, load: &Load) -> u8 { load.0 }
            fn add(&mut self, a: u8, b: u8) -> u8 { a + b }
            fn foldable(&mut self, n: u8) -> Option<Load> { (n > 1).then_some(Load(n)) }
        }
        fn main() { println!(\"{:?}\", [8, 4, 1].map(|n| g::constructor_lower(&mut (), n))); }";
    assert_eq!(prints(&rules, host), "[108, 4, 0]");
}

#[test]
fn a_once_value_cannot_be_used_twice_or_escape_a_borrow() {
    for (rules, code) in [
        (
            "(decl f (Load) Reg) (rule (f l) (add (sink l) (sink l)))",
            "used-twice",
        ),
        ("(decl f (Load) Reg) (rule (f l) (add l l))", "used-twice"),
        (
            "(decl f (Load) Reg) (rule (f a @ b) (add a b))",
            "used-twice",
        ),
        (
            "(decl f (Load) Reg) (rule (f l) (let ((m Load l)) (add l m)))",
            "used-twice",
        ),
        (
            "(decl f (Load) u8) (rule (f l) (let ((_ Reg l)) (width l)))",
            "used-twice",
        ),
        (
            "(decl f (Load) Reg) (rule (f l) (add l (match (width l) (0 0) (_ l))))",
            "used-twice",
        ),
        ("(decl multi f (Load) Reg) (rule (f l) l)", "used-twice"),
        (
            "(type B (struct Load)) (decl b (B) Reg) (extern constructor b b) (decl f (B) Reg) (rule (f w @ (B l)) (add (b w) l))",
            "used-twice",
        ),
        (
            "(decl f ((ref Load)) Load) (rule (f l) l)",
            "borrow-escapes",
        ),
        (
            "(type B (struct Load)) (decl f ((ref Load)) B) (rule (f l) (B l))",
            "borrow-escapes",
        ),
        ("(type B (struct (l (ref Load))))", "borrow-escapes"),
        (
            "(decl pure p (Load) bool) (extern constructor p p) (decl partial f (Load) u8) (rule (f l) (when (p l)) 0)",
            "borrow-escapes",
        ),
    ] {
        let found = errors(&format!("{LOAD}{rules}"));
        assert!(
            matches!(&found[..], [only] if only.starts_with("5:") && only.contains(code)),
            "{rules}: {found:?}"
        );
    }
}

#[test]
fn alternatives_must_bind_alike() {
    let with = |pattern: &str| {
        errors(&format!(
            "(type E (enum (A (x u8)) (B (x u16)) C)) (decl partial f (E) u8) (rule (f {pattern}) 0)"
        ))
    };
    assert!(with("(or (E.A x) (E.C))")[0].contains("not all of them bind `x`"));
    assert!(with("(or (E.A x) (E.B x))")[0].contains("at different types"));
}

#[test]
fn regions_nest_one_way() {
    let regions =
        "(region ast) (region scratch (within ast)) (type Sym (region ast) (primitive Sym))
        (type Expr (region ast) (enum (Name (sym Sym)) (Call (args Args))))
        (type Args (region ast) (enum End (More (pair Pair)))) (type Pair (struct Expr Args))
        (type Plan (region scratch) (enum (Leaf (e Expr)) (Both (a Plan) (b Plan))))";
    let escaping = errors(&format!(
        "{regions}\n(type Keep (region ast) (struct Plan))"
    ));
    assert!(
        matches!(&escaping[..], [only] if only.starts_with("5:33: error[region]")),
        "{escaping:?}"
    );

    let rules = format!(
        "{regions} (decl plan (Expr) Plan) (rule (plan e) (Plan.Both (Plan.Leaf e) (Plan.Leaf e)))
        (decl partial unwrap (Expr) Expr) (rule (unwrap (Expr.Call (Args.More (Pair only (Args.End))))) only)"
    );
    let host = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] pub struct Sym<'a>(&'a str);
        use g::{ArgsData::*, ExprData::*};
        fn main() {
            let (text, ast) = (String::from(\"x\"), g::AstArena::new());
            let call = |e, rest| ast.intern(Call { args: ast.intern(More { pair: g::Pair(e, rest) }) });
            let (x, end) = (ast.intern(Name { sym: Sym(&text) }), ast.intern(End));
            let simplified = {
                let scratch = g::ScratchArena::new();
                g::constructor_plan(&mut (&ast, &scratch), x);
                print!(\"{} \", scratch.len());
                g::rewrite_Expr(&mut (&ast, &scratch), call(call(x, end), end), 2, g::constructor_unwrap)
            };
            println!(\"{simplified:?}\");
        }";
    assert_eq!(prints(&rules, host), "2 Ok(Name { sym: Sym(\"x\") })");
}

#[test]
fn a_declared_term_keeps_a_new_word() {
    let rules =
        "(decl or (u8) u8) (extern extractor or or) (decl pure match (u8) u8) (rule (match n) n)
        (decl partial f (u8) u8) (rule (f (or test)) (match test))";
    let host = "impl g::Context for () { fn or(&mut self, n: u8) -> Option<u8> { Some(n + 1) } } fn main() { println!(\"{:?}\", g::constructor_f(&mut (), 1)); }";
    assert_eq!(prints(rules, host), "Some(2)");
}

#[test]
fn many_alternatives_do_not_multiply() {
    let each = |text: fn(usize) -> String| (0..24).map(text).collect::<String>();
    let rules = format!(
        "(use std) (type E (enum (A (x u8)) (B (x u8) (y u8)) C)) (decl f ({}) u8)
        (rule (f {}) (when (u8_gt x23 x0)) (u8_wrapping_add x0 x23)) (rule -1 (f {}) 0)",
        each(|_| "E ".to_owned()),
        each(|n| if n % 23 == 0 {
            format!("(or (E.A x{n}) (E.B x{n} _) (E.B _ x{n})) ")
        } else {
            "(or (E.A _) (E.C)) ".to_owned()
        }),
        each(|_| "_ ".to_owned()),
    );
    assert_eq!(rust_for(&rules).matches("wrapping_add").count(), 1);
    let host = format!(
        "impl g::Context for () {{}} fn main() {{ use g::E::*;
            let f = |first, middle: g::E, last| g::constructor_f(&mut (), &first, {} &last);
            println!(\"{{}} {{}} {{}}\", f(B {{ x: 9, y: 1 }}, C, B {{ x: 0, y: 5 }}), f(A {{ x: 1 }}, C, A {{ x: 1 }}), f(A {{ x: 1 }}, B {{ x: 0, y: 0 }}, A {{ x: 2 }}));
        }}",
        "&middle, ".repeat(22)
    );
    assert_eq!(prints(&rules, &host), "6 0 0");
}

#[test]
fn comm_matches_all_that_the_written_order_does() {
    let rules = "(type N (struct u8 u8 u8 u8)) (decl m (u8 u8 u8) N) (extractor (m a b w) (N a b w w)) (commutative m 0 1)
        (decl partial f (N) u8) (rule (f (comm (m 1 y _))) y)";
    let host = "impl g::Context for () {} fn main() { println!(\"{:?}\", g::constructor_f(&mut (), &g::N(2, 1, 3, 4))); }";
    assert_eq!(prints(rules, host), "Some(2)");
    assert!(errors(&rules.replace("a b w w", "a b a w"))[0].contains("can match `a` only once"));
}

#[test]
fn a_multi_rule_cannot_tell_results_apart_by_a_once_value() {
    let rules = "(type P (struct Load Load)) (decl multi m ((ref P)) u8) (rule (m (or (P x _) (P _ x))) (width x))";
    assert!(errors(&format!("{LOAD}{rules}"))[0].contains("cannot be compared"));
}

#[test]
fn once_values_go_through_matches_and_loops() {
    let rules = format!(
        "{LOAD}(use std) (type Two nodebug (struct Load Load)) (decl wide () Load) (extern extractor wide wide)
        (decl direct (Load) Reg) (rule (direct l) (match l ((wide) (sink l)) (_ 0)))
        (decl either (Two u8) Reg) (rule (either (Two a b) n) (match n (0 (sink a)) (_ (let ((k Load b)) (match (width k) (2 20) (_ 0))))))
        (decl rec spin ((ref Load) u32) u8) (rule (spin l n) (match n (0 (width l)) (_ (spin l (u32_wrapping_sub n 1)))))"
    );
    let host = "pub struct Load(u8);
        impl g::Context for () {
            fn sink(&mut self, load: Load) -> u8 { load.0 }
            fn width(&mut self, load: &Load) -> u8 { load.0 }
            fn add(&mut self, a: u8, b: u8) -> u8 { a + b }
            fn wide(&mut self, load: &Load) -> Option<()> { (load.0 == 8).then_some(()) }
        }
        fn main() {
            let either = [0, 1].map(|n| g::constructor_either(&mut (), g::Two(Load(1), Load(2)), n));
            println!(\"{} {either:?} {}\", g::constructor_direct(&mut (), Load(8)), g::constructor_spin(&mut (), &Load(4), 3_000_000));
        }";
    assert_eq!(prints(&rules, host), "8 [1, 20] 4");
}
