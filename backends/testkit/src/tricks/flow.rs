//! Bit tricks as people write them in C: with loops and branches.

use super::{Body, CRC_32, CRC_32C, Trick, Word};
use isle_ir::Type::{I8, I16, I32, I64};
use isle_ir::{IntCC, Opcode, Type};

impl<'a> Word<'a> {
    /// `if self != 0 { then() } else { other }`
    pub(super) fn branch(self, then: impl FnOnce() -> Self, other: Self) -> Self {
        let builder = || self.pen.builder.borrow_mut();
        let spelling = self.pick(3);
        if spelling == 2 {
            return self.select(then(), other);
        }
        let ty = other.ty();
        let [arm, join] = [&[][..], &[ty]].map(|params| builder().block(params));
        if spelling == 0 {
            builder().brif(self.value, (arm, &[]), (join, &[other.value]));
        } else {
            let is_zero = self.compare(IntCC::Eq, self.constant(0));
            let second = builder().block(&[]);
            builder().brif(is_zero.value, (second, &[]), (arm, &[]));
            builder().switch_to(second);
            builder().jump(join, &[other.value]);
        }
        builder().switch_to(arm);
        let value = then().value;
        builder().jump(join, &[value]);
        builder().switch_to(join);
        self.pen.word(builder().param(join, 0))
    }
}

/// Gives `turn` each index below `count`, and the state, in some kind of loop or in none.
fn repeat<'a, const N: usize>(
    count: u32,
    state: [Word<'a>; N],
    turn: impl Fn(Word<'a>, [Word<'a>; N]) -> [Word<'a>; N],
) -> [Word<'a>; N] {
    let pen = state[0].pen;
    let builder = || pen.builder.borrow_mut();
    let number = |bits: u32| pen.word(builder().constant(I32, bits.into()));
    let spelling = state[0].pick(4);
    if spelling == 3 {
        return (0..count).fold(state, |state, index| turn(number(index), state));
    }
    let values = |index: Word<'_>, state: [Word<'_>; N]| {
        let words = state.iter().map(|word| word.value);
        words.chain([index.value]).collect::<Vec<_>>()
    };
    let types = [&state.map(Word::ty)[..], &[I32]].concat();
    let [header, exit] = [&types[..], &[]].map(|params| builder().block(params));
    let first = values(number(if spelling == 1 { count } else { 0 }), state);
    builder().jump(header, &first);
    builder().switch_to(header);
    let param = |position| pen.word(builder().param(header, position));
    let (counter, before) = (param(N), std::array::from_fn(param));

    let result = if spelling == 2 {
        let done = counter.compare(IntCC::Sge, number(count));
        let body = builder().block(&[]);
        builder().brif(done.value, (exit, &[]), (body, &[]));
        builder().switch_to(body);
        let after = turn(counter, before);
        let next = values(counter + 1, after);
        builder().jump(header, &next);
        before
    } else {
        let (index, next) = match spelling {
            0 => (counter, counter + 1),
            _ => (number(count) - counter, counter - 1),
        };
        let after = turn(index, before);
        let more = next.compare(IntCC::Ne, number(if spelling == 0 { count } else { 0 }));
        builder().brif(more.value, (header, &values(next, after)), (exit, &[]));
        after
    };
    builder().switch_to(exit);
    result
}

fn right_crc(state: Word<'_>, polynomial: u64, steps: u32) -> Word<'_> {
    repeat(steps, [state], |_, [crc]| {
        let shifted = crc >> 1;
        [(crc & 1).branch(|| shifted ^ polynomial, shifted)]
    })[0]
}

fn bit_at<'a>(x: Word<'a>, index: Word<'a>) -> Word<'a> {
    x.binary(Opcode::Ushr, index) & 1
}

pub fn with_control_flow() -> Vec<Trick> {
    const ANY: &[Type] = &[I8, I16, I32, I64];
    const WIDE: &[Type] = &[I32, I64];
    let table: &[(&str, &[Type], Body)] = &[
        ("loop_crc32c", &[I32], |x, y| {
            right_crc(x ^ y.to(I8).to(I32), CRC_32C, 8)
        }),
        ("loop_crc32", &[I32], |x, y| right_crc(x ^ y, CRC_32, 32)),
        ("loop_crc32c_twice", &[I32], |x, y| {
            right_crc(right_crc(x, CRC_32C, 8) * y, CRC_32C, 16)
        }),
        ("loop_crc16_xmodem", &[I16], |x, y| {
            repeat(8, [x ^ y << 8], |_, [crc]| {
                [(crc & 0x8000).branch(|| crc << 1 ^ 0x1021, crc << 1)]
            })[0]
        }),
        ("loop_crc32c_bit_by_bit", &[I32], |x, y| {
            repeat(8, [x, y], |_, [crc, data]| {
                let shifted = crc >> 1;
                let feedback = (crc ^ data) & 1;
                [feedback.branch(|| shifted ^ CRC_32C, shifted), data >> 1]
            })[0]
        }),
        ("loop_crc16_bit_by_bit", &[I16], |x, y| {
            repeat(8, [x], |bit, [crc]| {
                let data = bit_at(y, bit.constant(7) - bit);
                let differs = (crc >> 15).compare(IntCC::Ne, data);
                [differs.branch(|| crc << 1 ^ 0x1021, crc << 1)]
            })[0]
        }),
        // As clang keeps 16 bits in 32: the upper half is never read.
        ("loop_crc16_with_leftovers", &[I32], |x, y| {
            let [crc] = repeat(8, [x ^ y & 0xff], |_, [crc]| {
                let shifted = crc >> 1 & 0x7fff;
                [(crc & 1).branch(|| shifted ^ 0xffff_a001, shifted)]
            });
            (crc ^ y >> 8) & 0xffff
        }),
        ("loop_crc32c_augmented", &[I32], |x, y| {
            repeat(8, [x, y], |_, [crc, data]| {
                let shifted = (crc >> 1).join(data << 31);
                [(crc & 1).branch(|| shifted ^ CRC_32C, shifted), data >> 1]
            })[0]
        }),
        ("loop_count_if", &[I32], |x, y| {
            repeat(x.bits(), [y], |bit, [count]| {
                let mask = x.constant(1).binary(Opcode::Ishl, bit);
                [(x & mask).branch(|| count + 1, count)]
            })[0]
        }),
        ("loop_count_zeros", &[I32], |x, _| {
            repeat(x.bits(), [x.constant(0)], |bit, [count]| {
                [bit_at(x, bit).is_zero().branch(|| count + 1, count)]
            })[0]
        }),
        ("loop_multiply", ANY, |x, y| {
            repeat(x.bits(), [x.constant(0)], |bit, [sum]| {
                [bit_at(y, bit).branch(|| sum ^ x.binary(Opcode::Ishl, bit), sum)]
            })[0]
        }),
        ("loop_multiply_shifting", ANY, |x, y| {
            repeat(x.bits(), [x.constant(0), x, y], |_, [sum, x, y]| {
                [(y & 1).branch(|| sum ^ x, sum), x << 1, y >> 1]
            })[0]
        }),
        ("loop_prefix_xor", WIDE, |x, _| {
            repeat(x.bits().ilog2(), [x, x.constant(1)], |_, [x, distance]| {
                [x ^ x.binary(Opcode::Ishl, distance), distance << 1]
            })[0]
        }),
        ("loop_spread", WIDE, |x, _| {
            repeat(x.bits() / 2, [x.constant(0)], |bit, [code]| {
                [code | bit_at(x, bit).binary(Opcode::Ishl, bit << 1)]
            })[0]
        }),
        ("loop_morton", WIDE, |x, y| {
            repeat(x.bits() / 2, [x.constant(0)], |bit, [code]| {
                let mask = x.constant(1).binary(Opcode::Ishl, bit);
                let [even, odd] = [(x, bit), (y, bit + 1)]
                    .map(|(from, by)| (from & mask).binary(Opcode::Ishl, by));
                [code.join(even.join(odd))]
            })[0]
        }),
        ("loop_gather", WIDE, |x, _| {
            repeat(x.bits() / 3, [x.constant(0)], |bit, [code]| {
                [code | bit_at(x, bit * 3).binary(Opcode::Ishl, bit)]
            })[0]
        }),
        ("loop_reverse_bits", WIDE, |x, _| {
            repeat(x.bits(), [x.constant(0), x], |_, [reversed, x]| {
                [(reversed << 1).join(x & 1), x >> 1]
            })[0]
        }),
        ("loop_popcount", WIDE, |x, _| {
            repeat(x.bits(), [x.constant(0)], |bit, [sum]| {
                [sum + bit_at(x, bit)]
            })[0]
        }),
        ("loop_of_no_idiom", WIDE, |x, y| {
            repeat(8, [x], |_, [x]| [(x & 1).branch(|| x * y + 1, x >> 1)])[0]
        }),
    ];
    Trick::at_each_width(table)
}
