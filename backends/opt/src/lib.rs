//! The optimiser: passes over the IR, the analyses that they share, and the bit tricks.

mod loops;
mod optimize;
mod support;
mod swar;

pub use loops::Flow;
pub use optimize::{Job, Optimizer, standalone};
pub use support::Support;
pub use swar::Cost;

/// Which optimisations run. Operations that the target lacks are expanded in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub optimize: bool,
    /// Recognise bit tricks, when optimising.
    pub swar: bool,
}
