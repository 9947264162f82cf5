//! What the simplifier example is tested and timed against.

pub mod by_hand;
pub mod inputs;
