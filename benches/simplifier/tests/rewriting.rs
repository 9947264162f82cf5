//! The simplifier example: its rules, and the driver generated for its tree type.

use simplifier::ExprData::*;
use simplifier::{AstArena, Expr, constructor_normalize, constructor_simplify, rewrite_Expr};
use simplifier_bench::by_hand;
use simplifier_bench::inputs::{Trees, chain, squares};

const FUEL: usize = 10_000_000;

fn rewrite<'ast>(mut arena: &'ast AstArena<'ast>, root: Expr<'ast>) -> Expr<'ast> {
    rewrite_Expr(&mut arena, root, FUEL as _, constructor_simplify).unwrap()
}

fn value(e: Expr, vars: [u64; 4]) -> u64 {
    let of = |e| value(e, vars);
    match *e.data() {
        Const { value } => value,
        Var { index } => vars[index as usize],
        Neg { a } => of(a).wrapping_neg(),
        Shl { a, by } => of(a).wrapping_shl(by),
        Add { a, b } => of(a).wrapping_add(of(b)),
        Sub { a, b } => of(a).wrapping_sub(of(b)),
        Mul { a, b } => of(a).wrapping_mul(of(b)),
        And { a, b } => of(a) & of(b),
        Xor { a, b } => of(a) ^ of(b),
    }
}

#[test]
fn a_chain_a_million_deep_collapses() {
    let arena = AstArena::new();
    let (a, b) = (
        arena.intern(Var { index: 0 }),
        arena.intern(Const { value: 1_000_000 }),
    );
    assert_eq!(
        rewrite(&arena, chain(&arena, 1_000_000)),
        arena.intern(Add { a, b })
    );
}

#[test]
fn a_chain_that_stays_a_million_deep_is_rebuilt() {
    let arena = AstArena::new();
    let b = arena.intern(Var { index: 1 });
    let on = |base| (0..1_000_000).fold(base, |a, _| arena.intern(Sub { a, b }));
    let simple = rewrite(&arena, chain(&arena, 2));
    assert!(rewrite(&arena, on(chain(&arena, 2))) == on(simple));
}

#[test]
fn each_node_of_a_dag_of_two_to_the_sixty_is_rewritten_once() {
    let arena = AstArena::new();
    let (base, mut calls) = (chain(&arena, 2), 0);
    let counted = |ctx: &mut _, e| {
        calls += 1;
        constructor_simplify(ctx, e)
    };
    let result = rewrite_Expr(&mut &arena, squares(&arena, base, 60), 100, counted).unwrap();
    assert!(result == squares(&arena, rewrite(&arena, base), 60));
    assert!(calls < 70, "{calls} calls");
}

#[test]
fn rules_that_never_settle_run_out_of_fuel() {
    let arena = AstArena::new();
    let root = chain(&arena, 1);
    let swap = |_: &mut _, e| {
        let Add { a, b } = *Expr::data(e) else {
            return None;
        };
        Some(arena.intern(Add { a: b, b: a }))
    };
    assert!(rewrite_Expr(&mut &arena, root, 1000, swap).is_err());
    let grow = |_: &mut _, a| Some(arena.intern(Neg { a }));
    assert!(rewrite_Expr(&mut &arena, root, 1000, grow).is_err());
}

#[test]
fn the_driver_agrees_with_plain_recursion_and_keeps_the_value() {
    let arena = AstArena::new();
    let mut trees = Trees::new(&arena, 1);
    for leaves in (1..40).cycle().take(5_000) {
        let tree = trees.tree(leaves);
        let simple = rewrite(&arena, tree);
        assert_eq!(simple, constructor_normalize(&mut &arena, tree));
        let vars = [0x9e37_79b9_7f4a_7c15, 7, u64::MAX - 4, 1 << 63];
        assert_eq!(value(simple, vars), value(tree, vars), "{tree:?}");
    }
}

#[test]
fn the_rules_and_the_match_written_by_hand_agree() {
    let arena = AstArena::new();
    let mut trees = Trees::new(&arena, 2);
    trees.tree(100_000);
    for node in trees.nodes {
        let expected = by_hand::simplify(&mut &arena, node);
        assert_eq!(
            constructor_simplify(&mut &arena, node),
            expected,
            "{node:?}"
        );
    }
}

#[test]
fn an_optional_node_is_one_word() {
    assert_eq!(size_of::<Option<Expr>>(), size_of::<usize>());
}
