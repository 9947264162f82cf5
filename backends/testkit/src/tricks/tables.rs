//! Bit tricks that read tables or bytes in memory, and scans that tables often finish.

use super::idioms::{isolate_lowest, mask_lowest};
use super::{Body, CRC_32C, Trick, Word};
use isle_ir::Type::{I8, I16, I32, I64};
use isle_ir::eval::crc_steps;
use isle_ir::{IntCC, MemFlags, Opcode, Type};

impl<'a> Word<'a> {
    /// The address of a new stack slot that holds these words, one after another.
    fn stored(words: &[Self]) -> Self {
        let (pen, size) = (words[0].pen, words[0].ty().bytes());
        let builder = &mut pen.builder.borrow_mut();
        let slot = builder.stack_slot(size * words.len() as u32, 8);
        let address = builder.stack_addr(slot, 0);
        for (word, offset) in words.iter().zip((0..).step_by(size as usize)) {
            builder.store(Opcode::Store, MemFlags::NOTRAP, word.value, address, offset);
        }
        pen.word(address)
    }

    fn load(self, op: Opcode, ty: Type, offset: u32) -> Self {
        let flags = [MemFlags::NOTRAP, MemFlags::NONE][self.pick(2)];
        self.load_with(flags, op, ty, offset)
    }

    fn load_with(self, flags: MemFlags, op: Opcode, ty: Type, offset: u32) -> Self {
        let builder = &mut self.pen.builder.borrow_mut();
        (self.pen).word(builder.load(op, ty, flags, self.value, offset as i32))
    }

    /// A function that reads a table of `count` entries of type `entry`, at this word's type.
    fn table(self, entry: Type, count: u64, f: impl Fn(u64) -> u64) -> impl Fn(Self) -> Self {
        let like = self.to(entry);
        let entries: Vec<Self> = (0..count).map(|index| like.constant(f(index))).collect();
        let base = Self::stored(&entries);
        move |index| {
            let address = base + index.to(I64) * u64::from(entry.bytes());
            address.load(Opcode::Load, entry, 0).to(self.ty())
        }
    }

    /// The bytes of this word, as loads from memory give them, in any order of loading.
    fn loaded_bytes(self) -> Vec<Self> {
        let address = Self::stored(&[self]);
        let flags = [MemFlags::NOTRAP, MemFlags::NONE][self.pick(2)];
        let mut bytes = vec![self; self.ty().bytes() as usize];
        for offset in self.shuffled(0..self.ty().bytes()) {
            let load = |op, ty| address.load_with(flags, op, ty, offset);
            bytes[offset as usize] = match self.pick(3) {
                0 => load(Opcode::Uload8, self.ty()),
                1 => load(Opcode::Sload8, self.ty()) & 0xff,
                _ => load(Opcode::Load, I8).to(self.ty()),
            };
        }
        bytes
    }
}

/// Sets every bit below the highest one.
fn smeared(x: Word<'_>) -> Word<'_> {
    let distances = x.shuffled((0..x.bits().ilog2()).map(|power| 1u32 << power));
    distances.into_iter().fold(x, |x, by| x | x >> by)
}

/// Looks up `key * factor`, whose top five bits differ for each of the 32 keys, to find which it is.
fn de_bruijn<'a>(key: Word<'a>, factor: u32, key_of: fn(u32) -> u32) -> Word<'a> {
    let hash = |n: &u32| u64::from(key_of(*n).wrapping_mul(factor) >> 27);
    let entry = |index| (0..32).find(|n| hash(n) == index).map_or(0, u64::from);
    key.table(I8, 32, entry)((key * u64::from(factor)) >> 27)
}

fn leading_zeros_by_halves(x: Word<'_>) -> Word<'_> {
    let halves = (0..x.bits().ilog2()).rev().map(|power| 1u32 << power);
    let (count, _) = halves.fold((x.constant(0), x), |(count, x), half| {
        let is_low = match x.pick(2) {
            0 => x.compare(IntCC::Ule, x.constant(x.ty().mask() >> half)),
            _ => (x >> (x.bits() - half)).is_zero(),
        };
        let count = is_low.select(count + u64::from(half), count);
        (count, is_low.select(x << half, x))
    });
    count
}

fn nibbles(x: Word<'_>) -> impl Iterator<Item = (u32, Word<'_>)> {
    (0..x.bits()).step_by(4).map(move |at| (at, x >> at & 15))
}

pub fn with_tables() -> Vec<Trick> {
    const WORDS: &[Type] = &[I16, I32, I64];
    const WIDE: &[Type] = &[I32, I64];
    let table: &[(&str, &[Type], Body)] = &[
        ("smear", WORDS, |x, _| smeared(x)),
        ("next_power_of_two", WIDE, |x, _| smeared(x - 1) + 1),
        ("leading_zeros_by_halves", WIDE, |x, _| {
            leading_zeros_by_halves(x)
        }),
        ("table_trailing_zeros", &[I32], |x, _| match x.pick(2) {
            0 => de_bruijn(isolate_lowest(x), 0x077c_b531, |n| 1 << n),
            _ => de_bruijn(mask_lowest(x), 0x07c4_acdd, |n| u32::MAX >> (31 - n)),
        }),
        ("table_log2", &[I32], |x, _| {
            de_bruijn(smeared(x), 0x07c4_acdd, |n| u32::MAX >> (31 - n))
        }),
        ("table_popcount", &[I32], |x, _| {
            let count = x.table(I8, 16, |nibble| nibble.count_ones().into());
            x.gather(nibbles(x).map(|(_, nibble)| count(nibble)), |a, b| a + b)
        }),
        ("table_spread", &[I32], |x, _| {
            let spread = x.table(I8, 16, |n| (0..4).map(|bit| (n & 1 << bit) << bit).sum());
            let low_half = nibbles(x).take(x.bits() as usize / 8);
            x.gather(low_half.map(|(at, n)| spread(n) << (2 * at)), Word::join)
        }),
        ("table_crc32c", &[I32], |x, y| {
            let step = x.table(I32, 16, |nibble| crc_steps(nibble, CRC_32C, 4));
            (nibbles(y).take(2)).fold(x, |crc, (_, data)| crc >> 4 ^ step((crc ^ data) & 15))
        }),
        ("table_of_no_idiom", &[I32], |x, _| {
            let square = x.table(I8, 16, |nibble| nibble * nibble);
            x.gather(nibbles(x).map(|(_, nibble)| square(nibble)), |a, b| a ^ b)
        }),
        ("constant_parity", WIDE, |x, _| {
            let halves = (2..x.bits().ilog2()).map(|power| 1u32 << power);
            let nibble = halves.fold(x, |x, half| x ^ x >> half) & 15;
            x.constant(0x6996).binary(Opcode::Ushr, nibble) & 1
        }),
        ("constant_popcount", &[I64], |x, _| {
            let counts = x.constant(0x4332_3221_3221_2110);
            let count = |(_, nibble)| counts.binary(Opcode::Ushr, nibble * 4) & 15;
            x.gather(nibbles(x).map(count), |a, b| a + b)
        }),
        ("load_little_endian", WORDS, |x, _| {
            let bytes = x.loaded_bytes().into_iter().zip(0u32..);
            x.gather(bytes.map(|(byte, n)| byte << (8 * n)), |a, b| a | b)
        }),
        ("load_big_endian", WIDE, |x, _| {
            let bytes = x.loaded_bytes().into_iter();
            bytes.reduce(|word, byte| word << 8 | byte).unwrap()
        }),
        ("load_utf8", &[I32], |x, _| {
            let fields = x
                .loaded_bytes()
                .into_iter()
                .zip([(7, 18), (63, 12), (63, 6), (63, 0)]);
            x.gather(
                fields.map(|(byte, (mask, at))| (byte & mask) << at),
                Word::join,
            )
        }),
    ];
    Trick::at_each_width(table)
}
