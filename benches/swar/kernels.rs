//! The kernels, loops and jobs of `sources/`, in our IR, with their short loops unrolled.

use isle_llc::ir::Type::{I8, I32, I64};
use isle_llc::ir::{Builder, Function, IntCC, MemFlags, Opcode, Signature};
use isle_testkit::tricks::idioms::*;
use isle_testkit::tricks::{Body, CRC_32, CRC_32C, Pen, Trick, Word};

const fn bytes(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// How many of the kernels, from the first, make the headline figure.
pub const HEADLINE: usize = 6;

pub const KERNELS: &[(&str, Body)] = &[
    ("prefix_xor", |x, _| prefix_xor(x)),
    ("multiply_by_constant", |x, _| {
        xor_multiply_by(x, 0x1_04c1_1db7)
    }),
    ("multiply", xor_multiply),
    ("spread", |x, _| spread(x, 2)),
    ("gather", |x, _| gather(x, 2)),
    ("crc32c", |x, y| crc_byte(x, y, CRC_32C)),
    ("suffix_xor", |x, _| suffix_xor(x)),
    ("multiply_bytes", |x, y| xor_multiply(x & 0xff, y.to(I8))),
    ("spread_3d", |x, _| spread(x, 3)),
    ("gather_3d", |x, _| gather(x, 3)),
    ("crc32", |x, y| crc_byte(x, y, CRC_32)),
    ("reverse_bits", |x, _| reverse(x, 1, 64)),
    ("triple_each_byte", |x, _| triple_bytes(x)),
    ("parity", |x, _| parity(x)),
    ("has_byte", |x, y| has_byte(x, y.to(I8))),
    ("broadcast_byte", |x, _| broadcast_byte(x)),
    ("swap_bytes", |x, _| reverse(x, 8, 64)),
    ("popcount", |x, _| popcount(x)),
    ("rotate", |x, _| rotate(x, 3)),
    ("run_starts", |x, _| x & !(x << 1)),
    ("clear_lowest", |x, _| clear_lowest(x)),
];

fn crc_byte<'a>(crc: Word<'a>, byte: Word<'a>, polynomial: u64) -> Word<'a> {
    right_crc(crc.to(I32) ^ byte.to(I8).to(I32), polynomial, 8)
}

/// One turn of a loop over the arrays `a`, `b` and `out`.
struct Turn<'a> {
    pen: &'a Pen,
    arrays: [Word<'a>; 3],
    index: Word<'a>,
}

impl<'a> Turn<'a> {
    fn load(&self, op: Opcode, address: Word<'a>, offset: i32) -> Word<'a> {
        let ty = if op == Opcode::Load { I64 } else { I32 };
        self.pen.word(self.pen.builder.borrow_mut().load(
            op,
            ty,
            MemFlags::NOTRAP,
            address.value,
            offset,
        ))
    }

    fn input(&self, array: usize) -> Word<'a> {
        self.load(Opcode::Load, self.arrays[array] + (self.index << 3), 0)
    }

    fn output(&self, word: Word<'a>) {
        let (word, address) = (word.to(I64), self.arrays[2] + (self.index << 3));
        self.pen.builder.borrow_mut().store(
            Opcode::Store,
            MemFlags::NOTRAP,
            word.value,
            address.value,
            0,
        );
    }
}

/// A loop of `count(n)` turns, at least one, over two words of state. Both start at `start`. It
/// returns the first, xor `start`.
fn counted(
    name: &str,
    count: fn(Word<'_>) -> Word<'_>,
    start: u64,
    turn: impl for<'a> Fn(&Turn<'a>, [Word<'a>; 2]) -> [Word<'a>; 2],
) -> Function {
    let mut builder = Builder::new(name, Signature::new(&[I64; 4], &[I64]));
    let (body, exit) = (builder.block(&[I64; 3]), builder.block(&[]));
    let outer = [0, 1, 2, 3].map(|index| builder.param(Builder::ENTRY, index));
    let inner = [0, 1, 2].map(|index| builder.param(body, index));
    let pen = Pen::new(builder, None);
    let ([a, b, out, n], [index, first, second]) =
        (outer.map(|v| pen.word(v)), inner.map(|v| pen.word(v)));
    let (count, initial) = (
        count(n),
        [0, start, start].map(|bits| n.constant(bits).value),
    );
    pen.builder.borrow_mut().jump(body, &initial);

    pen.builder.borrow_mut().switch_to(body);
    let state = turn(
        &Turn {
            pen: &pen,
            arrays: [a, b, out],
            index,
        },
        [first, second],
    )
    .map(|word| word.to(I64));
    let next = index + 1;
    let more = next.compare(IntCC::Ne, count);
    pen.builder.borrow_mut().brif(
        more.value,
        (body, &[next.value, state[0].value, state[1].value]),
        (exit, &[]),
    );

    pen.builder.borrow_mut().switch_to(exit);
    let result = (state[0] ^ start).value;
    let mut builder = pen.builder.into_inner();
    builder.ret(&[result]);
    builder.finish().unwrap()
}

/// The mask of the bytes that lie in strings, for a block of 64. A quote is escaped if an odd run
/// of backslashes comes before it; an addition carries each run's start to its end.
fn json_block<'a>(turn: &Turn<'a>, [inside, pending]: [Word<'a>; 2]) -> [Word<'a>; 2] {
    let block = turn.arrays[0] + (turn.index << 6);
    let mut found = [inside.constant(0); 2];
    for word in 0..8 {
        let text = turn.load(Opcode::Load, block, 8 * word as i32);
        for (found, byte) in found.iter_mut().zip(*b"\\\"") {
            let x = text ^ bytes(byte);
            *found =
                *found | gather_top_bits(!(((x & bytes(0x7f)) + bytes(0x7f)) | x)) << (8 * word);
        }
    }
    let slashes = found[0] & !pending;
    let follows = slashes << 1 | pending;
    let ends = (slashes & bytes(0xaa) & !follows) + slashes;
    let escaped = (ends << 1 ^ bytes(0x55)) & follows;
    let mask = prefix_xor(found[1] & !escaped) ^ inside;
    turn.output(mask);
    [
        mask.shift(Opcode::Sshr, 63),
        ends.compare(IntCC::Ult, slashes),
    ]
}

/// The chain and the stream of each kernel, and then the jobs.
pub fn loops() -> Vec<Function> {
    let mut loops = Vec::new();
    for &(name, kernel) in KERNELS {
        loops.push(counted(
            &format!("{name}_chain"),
            |n| n,
            0,
            |turn, [x, unused]| [kernel(x + turn.input(0), turn.input(1)), unused],
        ));
        loops.push(counted(
            &format!("{name}_stream"),
            |n| n,
            0,
            |turn, state| {
                turn.output(kernel(turn.input(0), turn.input(1)));
                state
            },
        ));
    }
    loops.push(counted("json_job", |n| n >> 3, 0, json_block));
    loops.push(counted(
        "crc32c_job",
        |n| n << 3,
        0xffff_ffff,
        |turn, [crc, unused]| {
            let byte = turn.load(Opcode::Uload8, turn.arrays[0] + turn.index, 0);
            [right_crc(crc.to(I32) ^ byte, CRC_32C, 8), unused]
        },
    ));
    loops.push(counted(
        "morton_job",
        |n| n,
        0,
        |turn, state| {
            let point = turn.input(0);
            turn.output(spread(point, 2) | spread(point >> 32, 2) << 1);
            state
        },
    ));
    loops
}

/// Each kernel as a function of its own.
pub fn single() -> Vec<Function> {
    let function = |&(name, body): &(&'static str, Body)| Function {
        name: format!("{name}_once"),
        ..Trick {
            name,
            ty: I64,
            body,
        }
        .spelled(None)
    };
    KERNELS.iter().map(function).collect()
}
