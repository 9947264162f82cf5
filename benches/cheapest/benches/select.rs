//! Costs and emits a million nodes in all, as small trees and as one. Both selectors keep their
//! buffers between trees.

use std::hint::black_box;

use cheapest_bench::{by_hand, generated, ir};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const NODES: u32 = 1_000_000;

fn select(criterion: &mut Criterion) {
    for size in [20, NODES] {
        let (mut nodes, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
        let roots: Vec<_> = (0..NODES / size)
            .map(|_| ir::random_tree(&mut nodes, size, &mut rng))
            .collect();
        let mut group = criterion.benchmark_group(format!("trees of {size}"));
        group
            .throughput(Throughput::Elements(NODES.into()))
            .sample_size(20);
        let mut selector = generated::Selector::new(&nodes);
        group.bench_function("generated", |bencher| {
            bencher.iter(|| {
                roots
                    .iter()
                    .map(|&root| black_box(selector.select(root)).len())
                    .sum::<usize>()
            })
        });
        let mut selector = by_hand::Selector::new(&nodes);
        group.bench_function("by hand", |bencher| {
            bencher.iter(|| {
                roots
                    .iter()
                    .map(|&root| black_box(selector.select(root)).len())
                    .sum::<usize>()
            })
        });
    }
}

criterion_group!(benches, select);
criterion_main!(benches);
