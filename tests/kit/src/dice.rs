//! Random numbers that are the same in every run, and operands that favour edge cases.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Dice(TestRng);

impl Default for Dice {
    fn default() -> Dice {
        Dice(TestRng::deterministic_rng(RngAlgorithm::ChaCha))
    }
}

impl Dice {
    pub fn new(seed: u64) -> Dice {
        let seed = seed.to_le_bytes().repeat(4);
        Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &seed))
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.0.next_u32() % limit
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    /// Mostly an edge case in its low `bits`, with anything above them.
    pub fn number(&mut self, bits: u32) -> u64 {
        let (any, mask, top) = (self.word(), u64::MAX >> (64 - bits), 1 << (bits - 1));
        let (small, float) = (self.below(70).into(), self.float(bits));
        let low = self.pick(&[0, 1, mask, top, top - 1, small, float, float, any, any]);
        self.word() & !mask | low & mask
    }

    /// Mostly a zero, subnormal, infinity or NaN, a tie, or a number at the end of an integer range.
    pub fn float(&mut self, bits: u32) -> u64 {
        let (bias, width) = if bits == 32 { (127, 23) } else { (1023, 52) };
        let power = self.pick(&[0, 1, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64]);
        let exponent = self.pick(&[
            0,
            2 * bias + 1,
            bias - 1,
            bias + power,
            bias + power,
            bias + power,
        ]);
        let (any, ones) = (self.word(), (1 << width) - 1);
        let fraction = self.pick(&[
            0,
            0,
            1,
            1 << (width - 1),
            1 << (width - 2),
            ones,
            any & ones,
        ]);
        self.pick(&[0, 1 << (bits - 1)]) | exponent << width | fraction
    }

    /// As `operands`, for an instruction that reads floats.
    pub fn floats(&mut self, bits: u32) -> [u64; 3] {
        let above = u64::MAX << (bits - 1) << 1;
        let [a, b, c] = [(); 3].map(|()| self.word() & above | self.float(bits));
        let opposite = a ^ 1 << (bits - 1);
        [a, self.pick(&[a, opposite, b, b, b, b]), c]
    }

    /// The first two are sometimes equal.
    pub fn operands(&mut self, bits: u32) -> [u64; 3] {
        let [a, b, c] = [(); 3].map(|()| self.number(bits));
        [a, if self.below(6) == 0 { a } else { b }, c]
    }
}
