//! The loops of `sources/`, in our IR. The short inner loops of the bit tricks are unrolled.

use crate::turn::{Turn, counted};
use isle_llc::ir::Type::{I8, I16, I32, I64};
use isle_llc::ir::{Data, DataKind, Function, IntCC, Opcode, Type};
use isle_testkit::tricks::idioms::*;
use isle_testkit::tricks::{Body, CRC_32, CRC_32C, CRC_64_XZ, Word};

const fn bytes(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// So many of the tricks, from the first, are the ones that parsers and indexes lean on.
pub const MAIN_TRICKS: usize = 6;

const TRICKS: &[(&str, Body)] = &[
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

/// `out[i] = result(a[i], b[i])`
fn map(name: &str, ty: Type, result: impl for<'a> Fn(Word<'a>, Word<'a>) -> Word<'a>) -> Function {
    counted(name, ty.bits() / 8, (I64, 0), |turn, []| {
        let [x, y] = turn.inputs(ty);
        turn.output(result(x, y));
        []
    })
}

/// `total = next(total, a[i], b[i])`
fn reduce(
    name: &str,
    [ty, total]: [Type; 2],
    next: impl for<'a> Fn(Word<'a>, Word<'a>, Word<'a>) -> Word<'a>,
) -> Function {
    counted(name, ty.bits() / 8, (total, 0), |turn, [total]| {
        let [x, y] = turn.inputs(ty);
        [next(total, x, y)]
    })
}

pub fn streams() -> Vec<Function> {
    let stream = |&(name, trick): &(&str, Body)| {
        map(&format!("{name}_stream"), I64, |x, y| trick(x, y).to(I64))
    };
    TRICKS.iter().map(stream).collect()
}

pub fn chains() -> Vec<Function> {
    let chain = |&(name, trick): &(&str, Body)| {
        reduce(&format!("{name}_chain"), [I64; 2], |x, a, b| {
            trick(x + a, b).to(I64)
        })
    };
    TRICKS.iter().map(chain).collect()
}

pub fn plain() -> Vec<Function> {
    vec![
        map("add_u64_plain", I64, |x, y| x + y),
        map("add_u8_plain", I8, |x, y| x + y),
        map("multiply_add_u32_plain", I32, |x, y| x * y + 7),
        map("multiply_u64_plain", I64, |x, y| x * y),
        map("hash_u32_plain", I32, |x, _| {
            let x = (x ^ x >> 16) * 0x85eb_ca6b;
            let x = (x ^ x >> 13) * 0xc2b2_ae35;
            x ^ x >> 16
        }),
        map("min_i16_plain", I16, |x, y| {
            x.compare(IntCC::Slt, y).select(x, y)
        }),
        map("select_u32_plain", I32, |x, y| (x & 1).select(x + y, x ^ y)),
        map("lower_case_plain", I8, |x, _| {
            let is_capital = (x - u64::from(b'A')).compare(IntCC::Ult, x.constant(26));
            is_capital.select(x + 32, x)
        }),
        map("average_u8_plain", I8, |x, y| {
            ((x.to(I32) + y.to(I32) + 1) >> 1).to(I8)
        }),
        map("widen_u16_plain", I16, |x, y| x.to(I32) + y.to(I32)),
        map("narrow_u32_plain", I32, |x, _| (x >> 5).to(I16)),
        reduce("sum_u32_plain", [I32; 2], |total, x, _| total + x),
        reduce("sum_bytes_plain", [I8, I32], |total, x, _| {
            total + x.to(I32)
        }),
        reduce("xor_u64_plain", [I64; 2], |total, x, _| total ^ x),
        reduce("max_u32_plain", [I32; 2], |total, x, _| {
            total.compare(IntCC::Ugt, x).select(total, x)
        }),
        reduce("dot_i16_plain", [I16, I32], |total, x, y| {
            total + x.convert(Opcode::Sextend, I32) * y.convert(Opcode::Sextend, I32)
        }),
        reduce("count_newlines_plain", [I8, I32], |total, x, _| {
            total + x.compare(IntCC::Eq, x.constant(b'\n'.into())).to(I32)
        }),
        reduce("hamming_plain", [I64; 2], |total, x, y| {
            total + popcount(x ^ y)
        }),
    ]
}

fn checksum(
    name: &str,
    ty: Type,
    take_byte: impl for<'a> Fn(&Turn<'a>, Word<'a>, Word<'a>) -> Word<'a>,
) -> Function {
    let start = (ty, u64::MAX >> (64 - ty.bits()));
    counted(&format!("{name}_checksum"), 1, start, |turn, [crc]| {
        [take_byte(turn, crc, turn.inputs(I8)[0].to(ty))]
    })
}

pub fn bitwise_checksums() -> Vec<Function> {
    let right = |name, ty, polynomial: u64| {
        checksum(name, ty, |turn, crc, byte| {
            turn.eight_times(crc ^ byte, |crc| crc >> 1 ^ -(crc & 1) & polynomial)
        })
    };
    let left = |name, ty: Type, polynomial: u64| {
        checksum(name, ty, |turn, crc, byte| {
            turn.eight_times(crc ^ byte << (ty.bits() - 8), |crc| {
                crc << 1 ^ -(crc >> (ty.bits() - 1)) & polynomial
            })
        })
    };
    vec![
        right("crc32", I32, CRC_32),
        right("crc32c", I32, CRC_32C),
        right("crc64_xz", I64, CRC_64_XZ),
        left("crc32_bzip2", I32, 0x04c1_1db7),
        left("crc16_genibus", I16, 0x1021),
    ]
}

const CRC_TABLE: &str = "crc32_table";

pub fn table_checksum() -> Function {
    checksum("crc32_table", I32, |turn, crc, byte| {
        crc >> 8 ^ turn.look_up(CRC_TABLE, (crc ^ byte) & 0xff)
    })
}

pub fn crc_table() -> Data {
    let step = |crc: u32, _| crc >> 1 ^ ((crc & 1) * CRC_32 as u32);
    let entries = (0..256).map(|byte| (0..8).fold(byte, step));
    Data {
        name: CRC_TABLE.into(),
        kind: DataKind::ReadOnly,
        align: 64,
        bytes: entries.flat_map(u32::to_le_bytes).collect(),
        addresses: Vec::new(),
    }
}

/// The mask of the bytes that lie in strings, for a block of 64. A quote is escaped if an odd run
/// of backslashes comes before it; an addition carries each run's start to its end.
fn json_block<'a>(turn: &Turn<'a>, [inside, pending]: [Word<'a>; 2]) -> [Word<'a>; 2] {
    let block = turn.arrays[0] + (turn.index << 6);
    let mut found = [inside.constant(0); 2];
    for word in 0..8 {
        let text = turn.load(I64, block, 8 * word as i32);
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
        ends.compare(IntCC::Ult, slashes).to(I64),
    ]
}

pub fn json() -> Function {
    counted("json_job", 64, (I64, 0), json_block)
}

pub fn morton() -> Function {
    map("morton_job", I64, |point, _| {
        spread(point, 2) | spread(point >> 32, 2) << 1
    })
}
