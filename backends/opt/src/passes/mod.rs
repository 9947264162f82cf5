//! The passes, in the order in which they run.
//!
//! To add one, write `NAME.rs` here with a `pub fn run(job: &mut Job<'_>)`, and add its line.
//! Each pass from `solve_loops` on may assume a function as the simplifier leaves it: nothing in it is
//! dead, and its nodes lie in the order of its control flow. `split_branches` must stay last.

use crate::job::Job;

pub(crate) struct Pass {
    pub name: &'static str,
    pub when: When,
    pub run: fn(&mut Job<'_>),
}

/// The options under which a pass runs.
#[derive(Clone, Copy)]
pub(crate) enum When {
    Always,
    Unoptimized,
    Optimized,
    BitTricks,
    Vectors,
    BitTricksInVectors,
}

macro_rules! passes {
    ($($name:ident: $when:ident,)*) => {
        $(mod $name;)*

        pub(crate) const PASSES: &[Pass] = &[$(Pass {
            name: stringify!($name),
            when: When::$when,
            run: $name::run,
        }),*];
    };
}

passes! {
    split_wide: Always,
    expand: Unoptimized,
    simplify: Optimized,
    solve_loops: BitTricks,
    straighten: BitTricks,
    recognize: BitTricks,
    regroup: BitTricks,
    pack_signs: BitTricksInVectors,
    fold: BitTricks,
    vectorize: Vectors,
    unroll: BitTricks,
    share_divisions: Optimized,
    split_branches: Optimized,
}
