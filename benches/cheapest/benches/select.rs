//! Costs and emits a million nodes in all, as small trees and as one. Both selectors keep their
//! buffers between trees.

use cheapest_bench::{by_hand, generated, ir};
use isle_bench::{Races, Table, time};
use std::hint::black_box;

const NODES: u32 = 1_000_000;

fn main() {
    let mut races = Races::from_args();
    let mut table =
        Table::new("ns for each node", &["generated", "by hand"]).against("by hand", &["by hand"]);
    for size in [20, NODES] {
        let (mut nodes, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
        let roots: Vec<_> = (0..NODES / size)
            .map(|_| ir::random_tree(&mut nodes, size, &mut rng))
            .collect();
        let mut generated = generated::Selector::new(&nodes);
        let mut by_hand = by_hand::Selector::new(&nodes);
        let name = format!("trees of {size}");
        let seconds = races.run(&name, 2, |contestant, calls| match contestant {
            0 => time(calls, || {
                roots
                    .iter()
                    .for_each(|&root| _ = black_box(generated.select(root)))
            }),
            _ => time(calls, || {
                roots
                    .iter()
                    .for_each(|&root| _ = black_box(by_hand.select(root)))
            }),
        });
        table.push_scaled(&name, seconds, 1e9 / f64::from(NODES));
    }
    print!("{table}");
}
