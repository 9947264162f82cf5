//! The passes, in the order in which they run.
//!
//! To add one, write `NAME.rs` here with a `pub fn run(job: &mut Job<'_>)`, and add its line.

use crate::pipeline::{Pass, When};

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
    straighten: BitTricks,
    recognize: BitTricks,
    regroup: BitTricks,
    unroll: BitTricks,
    share_divisions: Optimized,
    split_branches: Optimized,
}
