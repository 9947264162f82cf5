//! The generated simplifier beside the same rules as a Rust `match`, on the same arena.

use isle_bench::{Races, Table, time};
use simplifier::{AstArena, Expr, constructor_simplify, rewrite_Expr};
use simplifier_bench::by_hand;
use simplifier_bench::inputs::{Trees, chain};
use std::hint::black_box;

type Input = for<'ast> fn(&'ast AstArena<'ast>) -> Expr<'ast>;

const INPUTS: [(&str, Input); 3] = [
    ("tree of 20 leaves", |arena| Trees::new(arena, 1).tree(20)),
    ("tree of 100,000 leaves", |arena| {
        Trees::new(arena, 1).tree(100_000)
    }),
    ("chain of 1,000,000", |arena| chain(arena, 1_000_000)),
];

/// One step at each node of a random tree. After the first pass, every result is in the arena.
fn step(races: &mut Races) -> Option<Vec<f64>> {
    let arena = AstArena::new();
    let mut trees = Trees::new(&arena, 1);
    trees.tree(10_000);
    let (nodes, mut ctx) = (&trees.nodes, &arena);
    races.run("step", 2, |contestant, calls| match contestant {
        0 => time(calls, || {
            nodes
                .iter()
                .for_each(|&e| _ = black_box(constructor_simplify(&mut ctx, e)))
        }),
        _ => time(calls, || {
            nodes
                .iter()
                .for_each(|&e| _ = black_box(by_hand::simplify(&mut ctx, e)))
        }),
    })
}

/// The whole rewrite of a new input in a new arena, whose making is not timed.
fn whole(races: &mut Races, name: &str, input: Input) -> Option<Vec<f64>> {
    races.run(name, 2, |contestant, calls| {
        let once = |_| {
            let arena = AstArena::new();
            let root = input(&arena);
            time(1, || match contestant {
                0 => rewrite_Expr(&mut &arena, root, usize::MAX, constructor_simplify).unwrap(),
                _ => rewrite_Expr(&mut &arena, root, usize::MAX, by_hand::simplify).unwrap(),
            })
        };
        (0..calls).map(once).sum()
    })
}

fn main() {
    let mut races = Races::from_args();
    let mut table = Table::new("µs", &["generated", "by hand"]).against("by hand", &["by hand"]);
    table.push_scaled("step", step(&mut races), 1e6);
    for (name, input) in INPUTS {
        table.push_scaled(name, whole(&mut races, name, input), 1e6);
    }
    print!("{table}");
}
