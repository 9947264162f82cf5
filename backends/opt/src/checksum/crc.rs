//! The plain meaning of a CRC, a bit at a time. Everything else here is checked against it.
//!
//! A CRC of any width lives in a 64-bit *register*, at the end where bits leave: the top if it
//! shifts left, and the bottom if it shifts right. The other bits of the register act as data that
//! are yet to arrive, so the width plays no further part.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The top bit of each byte goes first.
    Left,
    /// The bottom bit goes first. Catalogues call this *reflected*.
    Right,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Right, Self::Left];

    /// Converts between a register that shifts left and one that shifts this way.
    pub fn orient(self, register: u64) -> u64 {
        match self {
            Self::Left => register,
            Self::Right => register.reverse_bits(),
        }
    }

    /// Which of `count` bits is followed by `later` others.
    pub fn bit_before(self, later: usize, count: usize) -> usize {
        match self {
            Self::Left => later,
            Self::Right => count - 1 - later,
        }
    }
}

/// The order in which a CRC takes the bits of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub direction: Direction,
    /// Memory is taken in words of so many bytes, each from its last byte to its first.
    pub word_bytes: usize,
}

impl Order {
    /// Those that suit a turn of so many bytes, the simplest first.
    pub fn all(bytes: usize) -> impl Iterator<Item = Self> {
        let sizes = [1, 2, 4, 8]
            .into_iter()
            .filter(move |size| bytes.is_multiple_of(*size));
        sizes.flat_map(|word_bytes| {
            Direction::BOTH.map(|direction| Self {
                direction,
                word_bytes,
            })
        })
    }

    /// Where the byte lies that goes after `earlier` others.
    pub fn byte_after(self, earlier: usize) -> usize {
        earlier ^ (self.word_bytes - 1)
    }

    /// The positions of the bits of so many bytes, from the one that goes last to the first.
    pub fn bits_from_last(self, bytes: usize) -> impl Iterator<Item = usize> {
        (0..8 * bytes).map(move |later| {
            8 * self.byte_after(bytes - 1 - later / 8) + self.direction.bit_before(later % 8, 8)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Crc {
    pub order: Order,
    /// As it lies in the register, without its leading term.
    pub polynomial: u64,
}

impl Crc {
    /// The register after so many zero bits.
    pub fn advance(self, register: u64, bits: usize) -> u64 {
        (0..bits).fold(register, |register, _| match self.order.direction {
            Direction::Left => register << 1 ^ (self.polynomial * (register >> 63)),
            Direction::Right => register >> 1 ^ (self.polynomial * (register & 1)),
        })
    }

    /// The register after these bytes of memory.
    pub fn update(self, register: u64, memory: &[u8]) -> u64 {
        (0..memory.len()).fold(register, |register, earlier| {
            let byte = u64::from(memory[self.order.byte_after(earlier)]);
            match self.order.direction {
                Direction::Left => self.advance(register ^ byte << 56, 8),
                Direction::Right => self.advance(register ^ byte, 8),
            }
        })
    }
}
