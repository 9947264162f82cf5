//! The harness of every benchmark in `benches/`.
//!
//! A benchmark sets our code beside its rivals. The contestants take turns, so that a busy machine
//! slows them all alike, and each one's figure is the least of its samples.
//!
//! - [`Races`] times calls within this process.
//! - [`Cost`] measures a whole command: its time and its peak memory.
//! - [`Table`] prints the figures as Markdown, with their ratios.

mod process;
mod race;
mod table;

pub use process::{Cost, command, least_of_rounds, output, peak_mebibytes};
pub use race::{Races, time};
pub use table::{Table, geometric_mean};
