//! Finds the loops that compute a CRC, by what a turn (one iteration) does, and gives each a
//! [prefix](crate::prefix) that folds long inputs with carry-less products.
//!
//! ```text
//! find.rs     takes a loop through the next three steps, and weighs the gain
//! reads.rs    what the loop loads: one run of bytes, and perhaps tables
//! run.rs      one turn, as matrices over GF(2) in its state and those bytes (inputs.rs)
//! solve.rs    the CRC that has those matrices; tables.rs, if the tables are unknown until it runs
//! meaning.rs  the answer that those two give
//! write.rs    the prefix, with products.rs for its arithmetic and audit.rs to check unknown tables
//! ```

mod addresses;
mod audit;
mod crc;
mod find;
mod inputs;
mod linear;
mod meaning;
mod products;
mod reads;
mod run;
mod solve;
mod tables;
mod write;

pub(crate) use find::{ChecksumLoop, may_be_checksum};
