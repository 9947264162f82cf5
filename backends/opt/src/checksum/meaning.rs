//! What a loop has been proved to compute: a plain [CRC](super::crc), and how its state encodes that.

use super::crc::{Direction, Order};
use super::linear::Shifts;
use isle_ir::Type;

/// Rough cycles: to enter and leave the folded code, to compute the constants for a polynomial that
/// is read from a table, and to check one table. The last two are generous.
const START_CYCLES: i64 = 60;
const CONSTANTS_CYCLES: i64 = 300;
const AUDIT_CYCLES: i64 = 220;

/// What some turns of a loop compute. From the state `s` they reach
/// `into_state(crc(into_register(s ^ offset), bytes)) ^ offset`.
pub struct Checksum {
    pub order: Order,
    pub polynomial: Polynomial,
    pub into_register: Shifts,
    pub into_state: Shifts,
    pub offset: u64,
    /// The formula gives zero for any bits of the state that never affect the others, such as junk
    /// above a 16-bit CRC in an `i32`. The old loop restores them by taking this many of the last turns.
    pub spare_turns: u32,
}

pub enum Polynomial {
    Known(u64),
    /// The loop is this checksum only if its tables turn out to be those of some polynomial. A
    /// polynomial in a variable counts as such a table: see [`super::inputs::Inputs::variable`].
    InTables(Tables),
}

impl Checksum {
    pub fn conversion_cycles(&self) -> u32 {
        self.into_register.cycles() + self.into_state.cycles()
    }

    pub fn overhead_cycles(&self) -> i64 {
        let learning = match &self.polynomial {
            Polynomial::Known(_) => 0,
            Polynomial::InTables(tables) => {
                CONSTANTS_CYCLES
                    + AUDIT_CYCLES * tables.count as i64 * i64::from(tables.index_bits > 1)
            }
        };
        START_CYCLES + i64::from(self.conversion_cycles()) + learning
    }
}

/// Tables of which each stands for `index_bits` more steps than the one before, as in slicing by 8.
#[derive(Clone, Debug)]
pub struct Tables {
    /// Where the first lies, in bytes from the origin.
    pub first: i64,
    pub count: usize,
    /// Bytes from each to the next.
    pub spacing: i64,
    /// The way that the state shifts. The data may be taken in the other.
    pub direction: Direction,
    pub index_bits: usize,
    pub entry: Type,
    /// The CRC's width, which is how many of an entry's low bits it uses.
    pub width: u32,
    /// The bits of an entry, above that width, that would disturb the CRC unless they are zero.
    pub zeros: u64,
}

impl Tables {
    pub fn last(&self) -> i64 {
        self.first + self.spacing * (self.count as i64 - 1)
    }

    /// The size of each.
    pub fn bytes(&self) -> i64 {
        i64::from(self.entry.bytes()) << self.index_bits
    }
}
