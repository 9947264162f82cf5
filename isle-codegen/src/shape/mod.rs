//! Shapes a trie into small functions. Like the trie, this knows nothing of Rust's syntax.

mod actions;
mod memo;
mod split;
mod tail_calls;

use isle_sema::clauses::{Case, PlaceId};

pub(crate) use actions::{ActionShape, shared_actions, use_counts};
pub(crate) use split::split;
pub(crate) use tail_calls::{Looping, cut_list, find_loops, tail_call};

pub(crate) type Body = Vec<Stmt>;

/// A trie's [`Node`](crate::trie::Node), or something that shaping put in.
pub(crate) enum Stmt {
    /// A slot for the result of a call that several branches below may want, one after another.
    Memo(PlaceId),
    Compute {
        place: PlaceId,
        memo: bool,
    },
    Switch {
        place: PlaceId,
        arms: Vec<(Vec<Case>, Body)>,
        exhaustive: bool,
    },
    /// Picks between two halves of a very large switch on integers.
    Below {
        place: PlaceId,
        bound: Case,
        lower: Body,
        upper: Body,
    },
    Equal {
        a: PlaceId,
        b: PlaceId,
        body: Body,
    },
    Yields {
        place: PlaceId,
        source: Source,
        body: Body,
    },
    Choose {
        place: PlaceId,
        alternatives: Vec<Body>,
        body: Body,
    },
    Pick(PlaceId, usize),
    Fire(usize),
    /// A function of its own.
    Part(Body),
}

/// Where a test finds the result of its call.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Call,
    Memo,
    Computed,
}

impl Stmt {
    /// The bodies inside it that belong to the same function.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        let (arms, first, second) = match self {
            Stmt::Switch { arms, .. } => (&arms[..], None, None),
            Stmt::Below { lower, upper, .. } => (&[][..], Some(lower), Some(upper)),
            Stmt::Equal { body, .. } | Stmt::Yields { body, .. } | Stmt::Choose { body, .. } => {
                (&[][..], Some(body), None)
            }
            _ => (&[][..], None, None),
        };
        arms.iter().map(|(_, body)| body).chain(first).chain(second)
    }
}

/// Whether a rule fires on every way through, without leaving this function.
pub(crate) fn always_fires(body: &[Stmt]) -> bool {
    match body.last() {
        Some(Stmt::Fire(_)) => true,
        Some(Stmt::Switch {
            arms,
            exhaustive: true,
            ..
        }) => arms.iter().all(|(_, body)| always_fires(body)),
        _ => false,
    }
}
