//! One grammar, as `cheapest` terms and as a selector written by hand.

pub mod by_hand;
pub mod generated;
pub mod ir;

#[test]
fn both_select_the_same_code() {
    let (mut nodes, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
    let roots: Vec<_> = (1..300)
        .chain([50_000])
        .map(|size| ir::random_tree(&mut nodes, size, &mut rng))
        .collect();
    let (mut generated, mut by_hand) = (
        generated::Selector::new(&nodes),
        by_hand::Selector::new(&nodes),
    );
    for root in roots {
        assert_eq!(generated.select(root), by_hand.select(root));
    }
}
