//! The generated simplifier beside the same rules as a Rust `match`, on the same arena.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use simplifier::{AstArena, Expr, constructor_simplify, rewrite_Expr};
use simplifier_bench::by_hand;
use simplifier_bench::inputs::{Trees, chain};

/// One step at each node of a random tree. After the first pass, every result is in the arena.
fn step(criterion: &mut Criterion) {
    let arena = AstArena::new();
    let mut trees = Trees::new(&arena, 1);
    trees.tree(10_000);
    let (nodes, mut ctx) = (&trees.nodes, &arena);
    let mut group = criterion.benchmark_group("step");
    group.throughput(Throughput::Elements(nodes.len() as u64));
    group.bench_function("generated", |bencher| {
        bencher.iter(|| {
            nodes
                .iter()
                .filter_map(|&e| black_box(constructor_simplify(&mut ctx, e)))
                .count()
        })
    });
    group.bench_function("by hand", |bencher| {
        bencher.iter(|| {
            nodes
                .iter()
                .filter_map(|&e| black_box(by_hand::simplify(&mut ctx, e)))
                .count()
        })
    });
}

/// The whole rewrite of a new input in a new arena, which is not timed.
fn whole(
    criterion: &mut Criterion,
    name: &str,
    input: for<'ast> fn(&'ast AstArena<'ast>) -> Expr<'ast>,
) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(20);
    for generated in [true, false] {
        group.bench_function(if generated { "generated" } else { "by hand" }, |bencher| {
            bencher.iter_custom(|runs| {
                let timed = |_| {
                    let arena = AstArena::new();
                    let (root, start) = (input(&arena), std::time::Instant::now());
                    let result = match generated {
                        true => rewrite_Expr(&mut &arena, root, usize::MAX, constructor_simplify),
                        false => rewrite_Expr(&mut &arena, root, usize::MAX, by_hand::simplify),
                    };
                    black_box(result.unwrap());
                    start.elapsed()
                };
                (0..runs).map(timed).sum()
            })
        });
    }
}

fn rewrite(criterion: &mut Criterion) {
    whole(criterion, "tree of 20 leaves", |arena| {
        Trees::new(arena, 1).tree(20)
    });
    whole(criterion, "tree of 100,000 leaves", |arena| {
        Trees::new(arena, 1).tree(100_000)
    });
    whole(criterion, "chain of 1,000,000", |arena| {
        chain(arena, 1_000_000)
    });
}

criterion_group!(benches, step, rewrite);
criterion_main!(benches);
