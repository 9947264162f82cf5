//! What the process that runs compiled code is asked to do.

pub(super) const SECONDS_PER_CALL: u32 = 10;

/// A call of the code at the offset `entry`, which takes the address of the words.
pub(super) struct Call {
    pub entry: usize,
    pub words: Vec<u64>,
}
