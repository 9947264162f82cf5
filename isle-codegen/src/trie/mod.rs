//! The decision trie of one term. It knows nothing of Rust.
//!
//! A block is a list of nodes, tried in order. A test that fails, or whose body fires no rule,
//! falls through to the next node. So whatever follows a test is a join point of all its branches,
//! each clause has one leaf, and the trie is never larger than the clauses.

mod build;

use isle_sema::clauses::{Case, PlaceId};

pub use build::build;

pub type Block = Vec<Node>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// Makes a call, whose result the rest of the block can use.
    Compute(PlaceId),
    Switch {
        place: PlaceId,
        /// In the order of their cases.
        arms: Vec<Arm>,
        /// Every value has an arm.
        exhaustive: bool,
    },
    Equal {
        a: PlaceId,
        b: PlaceId,
        body: Block,
    },
    /// Runs the body for the call's result, if there is one, or for each of its results.
    Yields {
        place: PlaceId,
        /// An earlier `Compute` made the call; otherwise this node does.
        computed: bool,
        body: Block,
    },
    /// Runs the body for each alternative of an `or` that reaches its `Pick`; for a `not`, if none does.
    Choose {
        place: PlaceId,
        alternatives: Vec<Block>,
        body: Block,
    },
    /// The alternative with this index has matched.
    Pick(PlaceId, usize),
    /// Runs the right side of the clause with this index. Unless the term is `multi`, that is the
    /// end.
    Fire(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arm {
    /// Several only where an `or` leads to one and the same body.
    pub cases: Vec<Case>,
    pub body: Block,
}

impl Node {
    /// The blocks in which rules may fire.
    pub fn bodies(&self) -> impl Iterator<Item = &Block> {
        let (arms, body) = match self {
            Node::Switch { arms, .. } => (&arms[..], None),
            Node::Equal { body, .. } | Node::Yields { body, .. } | Node::Choose { body, .. } => {
                (&[][..], Some(body))
            }
            Node::Compute(_) | Node::Pick(..) | Node::Fire(_) => (&[][..], None),
        };
        arms.iter().map(|arm| &arm.body).chain(body)
    }
}

/// Whether some rule fires on every way through the block.
pub fn always_fires(block: &[Node]) -> bool {
    match block.last() {
        Some(Node::Fire(_)) => true,
        Some(Node::Switch {
            arms,
            exhaustive: true,
            ..
        }) => arms.iter().all(|arm| always_fires(&arm.body)),
        _ => false,
    }
}
