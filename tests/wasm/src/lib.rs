//! What the tests and the benchmark of our backends under Wasmtime share.

#[cfg(feature = "programs")]
mod guest;
#[cfg(feature = "programs")]
mod programs;
#[cfg(feature = "scripts")]
pub mod script;
mod setup;

#[cfg(feature = "programs")]
pub use programs::{PROGRAMS, Program, run_command};
pub use setup::Setup;
