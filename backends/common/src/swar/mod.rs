//! Bit tricks.

mod cost;

pub use cost::Cost;
