extern crate alloc;
pub extern crate core;

pub use self::alloc::vec::Vec;
pub use self::core::cmp::{Eq, PartialEq};
pub use self::core::option::Option::{self, None, Some};
pub use self::core::{clone::Clone, fmt::Debug, hash::Hash, marker::Copy, primitive::*};

/// Imported under the name of each variable, to hide any constant of the host that has that name.
pub fn variable() {}

#[cold]
#[track_caller]
pub fn no_rule(term: &str) -> ! {
    self::core::panic!("no rule matched for term {}; should it be partial?", term)
}

#[cold]
#[track_caller]
pub fn unreachable() -> ! {
    self::core::panic!("a value is not the variant that it was matched as")
}
