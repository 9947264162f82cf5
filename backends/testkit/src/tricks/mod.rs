//! The bit tricks that the SWAR rules should find, in many spellings, and near misses of them.

mod flow;
pub mod idioms;
mod loops;
mod pen;
mod tables;

use flow::with_control_flow;
pub use pen::{Pen, Word};

use fastrand::Rng;
use idioms::*;
use isle_ir::Type::{I8, I16, I32, I64};
use isle_ir::{Builder, Function, IntCC, Node, Opcode, Signature, Type, Value};

pub const CRC_32: u64 = 0xedb8_8320;
pub const CRC_32C: u64 = 0x82f6_3b78;
pub const CRC_64_XZ: u64 = 0xc96c_5795_d787_0f42;

pub type Body = for<'a> fn(Word<'a>, Word<'a>) -> Word<'a>;

/// A function of two values of one type. Most ignore the second.
#[derive(Clone, Copy)]
pub struct Trick {
    pub name: &'static str,
    pub ty: Type,
    pub body: Body,
}

impl Trick {
    fn at_each_width(table: &[(&'static str, &[Type], Body)]) -> Vec<Self> {
        table
            .iter()
            .flat_map(|&(name, types, body)| types.iter().map(move |&ty| Self { name, ty, body }))
            .collect()
    }

    pub fn full_name(&self) -> String {
        format!("{}_{}", self.name, self.ty.bits())
    }

    /// The textbook's spelling, or a seed's. The result is extended to 64 bits.
    pub fn spelled(&self, seed: Option<u64>) -> Function {
        let name = self.full_name() + &seed.map(|seed| format!("_{seed}")).unwrap_or_default();
        let builder = Builder::new(&name, Signature::new(&[self.ty; 2], &[I64]));
        let params = [0, 1].map(|index| builder.param(isle_ir::Block(0), index));
        let pen = Pen::new(builder, seed);
        let result = (self.body)(pen.word(params[0]), pen.word(params[1]))
            .to(I64)
            .value;
        let mut builder = pen.builder.into_inner();
        builder.ret(&[result]);
        builder.finish().unwrap()
    }
}

pub fn all() -> Vec<Trick> {
    const ANY: &[Type] = &[I8, I16, I32, I64];
    const WORDS: &[Type] = &[I16, I32, I64];
    const WIDE: &[Type] = &[I32, I64];
    let table: &[(&str, &[Type], Body)] = &[
        ("prefix_xor", ANY, |x, _| prefix_xor(x)),
        ("suffix_xor", ANY, |x, _| suffix_xor(x)),
        ("prefix_xor_of_sum", ANY, |x, _| !prefix_xor(x + (x >> 3))),
        ("prefix_xor_of_half", WIDE, |x, _| {
            prefix_xor(x >> (x.bits() / 2)) & 0xffff_fff0
        }),
        ("multiply_by_constant", ANY, |x, _| {
            xor_multiply_by(x, 0x9e37_79b9_7f4a_7c15)
        }),
        ("multiply_by_constant_high", ANY, |x, _| {
            xor_multiply_high(x, x.constant(0x9e37_79b9_7f4a_7cd4))
        }),
        ("xor_of_rotations", ANY, |x, _| {
            x.gather(
                (1..x.bits()).step_by(2).map(|count| rotate(x, count)),
                |a, b| a ^ b,
            )
        }),
        ("multiply", ANY, xor_multiply),
        ("multiply_and_add", ANY, |x, y| {
            (0..x.bits()).fold(x + y, |sum, bit| y.xor_if(bit, sum, x << bit))
        }),
        ("multiply_high", ANY, xor_multiply_high),
        ("multiply_long", &[I8, I16, I32], |x, y| {
            xor_multiply(x.to(I64), y)
        }),
        ("multiply_halves", &[I64], |x, _| {
            xor_multiply(x >> 32, x.to(I32))
        }),
        ("spread", WORDS, |x, _| spread(x, 2)),
        ("spread_3d", WIDE, |x, _| spread(x, 3)),
        ("gather", WORDS, |x, _| gather(x, 2)),
        ("gather_3d", WIDE, |x, _| gather(x, 3)),
        ("respread", WIDE, |x, _| spread(gather(x, 3), 2)),
        ("gather_top_bits", &[I64], |x, _| gather_top_bits(x)),
        ("morton", WIDE, |x, y| spread(x, 2) | spread(y, 2) << 1),
        ("unmorton", WIDE, |x, _| {
            gather(x, 2) | gather(x >> 1, 2) << (x.bits() / 2)
        }),
        ("crc32c", ANY, |x, y| {
            right_crc(x.to(I32).to(I64) ^ y.to(I64), CRC_32C, x.bits())
        }),
        ("crc32c_byte", &[I32], |x, y| {
            right_crc(x ^ y.to(I8).to(I32), CRC_32C, 8)
        }),
        ("crc32c_from_ones", &[I8, I16, I32], |x, _| {
            !right_crc(!x.to(I32), CRC_32C, x.bits())
        }),
        ("crc32", ANY, |x, _| right_crc(x.to(I64), CRC_32, x.bits())),
        ("crc64", ANY, |x, y| {
            right_crc(x.to(I64) ^ y.to(I64) << 5, CRC_64_XZ, x.bits())
        }),
        ("crc16_kermit", WORDS, |x, _| right_crc(x, 0x8408, 8)),
        ("crc8_smbus", &[I8, I32], |x, _| left_crc(x, 0x07, 8, 8)),
        ("crc16_xmodem", WORDS, |x, y| {
            left_crc(x ^ y << 8, 0x1021, 16, 8)
        }),
        ("crc24_openpgp", WIDE, |x, _| left_crc(x, 0x86_4cfb, 24, 24)),
        ("crc64_ecma", &[I64], |x, _| {
            left_crc(x, 0x42f0_e1eb_a9ea_3693, 64, 64)
        }),
        ("swap_bytes", WORDS, |x, _| reverse(x, 8, x.bits())),
        ("swap_three_bytes", WIDE, |x, _| {
            reverse(x, 8, x.bits()) >> 8
        }),
        ("reverse_bits", ANY, |x, _| reverse(x, 1, x.bits())),
        ("reverse_each_byte", WORDS, |x, _| reverse(x, 1, 8)),
        ("triple_each_byte", ANY, |x, _| triple_bytes(x)),
        ("decode_utf8", &[I32], |x, _| {
            move_fields(x, [(0, 7, 18), (8, 63, 12), (16, 63, 6), (24, 63, 0)])
        }),
        ("split_base64", &[I32], |x, _| {
            move_fields(x, [(18, 63, 0), (12, 63, 8), (6, 63, 16), (0, 63, 24)])
        }),
        ("transpose", &[I64], |x, _| mirror(x, TRANSPOSE)),
        ("quarter_turn", &[I64], |x, _| {
            mirror(reverse(x, 8, 64), TRANSPOSE)
        }),
        ("rotate", ANY, |x, _| rotate(x, 3)),
        ("parity", ANY, |x, _| parity(x)),
        ("parity_mask", ANY, |x, _| {
            -parity(x & 0xfedc_ba98_7654_32f7)
        }),
        ("popcount", ANY, |x, _| popcount(x)),
        ("popcount_of_sum", WIDE, |x, _| popcount(x + 77)),
        ("broadcast_byte", WIDE, |x, _| broadcast_byte(x)),
        ("run_starts", ANY, |x, _| {
            without(x, x.shift(Opcode::Ishl, 1))
        }),
        ("run_ends", ANY, |x, _| without(x, x.shift(Opcode::Ushr, 1))),
        ("isolate_lowest", ANY, |x, _| isolate_lowest(x)),
        ("clear_lowest", ANY, |x, _| clear_lowest(x)),
        ("mask_lowest", ANY, |x, _| mask_lowest(x)),
        ("has_byte", WIDE, |x, y| has_byte(x, y.to(I8))),
        ("has_quote", WIDE, |x, _| {
            has_byte(x, x.to(I8).constant(b'"'.into()))
        }),
        ("has_zero_byte", WORDS, |x, _| {
            zero_bytes(x).compare(IntCC::Ne, x.constant(0))
        }),
        ("has_no_zero_byte", WORDS, |x, _| {
            zero_bytes_by_mask(x).compare(IntCC::Eq, x.constant(0))
        }),
        ("first_zero_byte", WORDS, |x, _| first_zero_byte(x)),
    ];
    [
        Trick::at_each_width(table),
        with_control_flow(),
        loops::with_loops_on_data(),
        tables::with_tables(),
    ]
    .concat()
}

/// The function with one fault: a wrong bit in a mask, a wrong count, a step missing, or a wrong
/// operation.
pub fn near_miss(function: &Function, rng: &mut Rng) -> Function {
    use Opcode::*;
    let mut changed = function.clone();
    changed.name += &format!("_miss_{}", rng.u32(..));
    while changed.nodes == function.nodes {
        let node = &mut changed.nodes[rng.usize(..function.nodes.len())];
        // What the result is must not come to depend on where the stack lies.
        let is_address = |&value: &Value| function[value].op == StackAddr;
        if node.operands().iter().any(is_address) {
            continue;
        }
        let with = |op, operands: &[_]| Node::new(op, node.ty, operands);
        *node = match (node.op, rng.bool()) {
            (Iconst, true) => Node::constant(node.ty, node.bits() ^ 1 << rng.u32(..node.ty.bits())),
            (Iconst, false) => Node::constant(
                node.ty,
                node.bits().wrapping_add([1, u64::MAX][rng.usize(..2)]),
            ),
            (Band | Bor | Bxor | Iadd | Isub | Imul, true) => {
                with(Bor, &[node.operand(rng.usize(..2)); 2])
            }
            (Band | Bor | Bxor | Iadd | Isub | Imul, false) => with(
                [Band, Bor, Bxor, Iadd, Isub][rng.usize(..5)],
                node.operands(),
            ),
            (Ishl | Ushr | Sshr | Rotl | Rotr, _) => {
                with([Ishl, Ushr, Sshr, Rotl][rng.usize(..4)], node.operands())
            }
            (Uextend, _) => with(Sextend, node.operands()),
            (Icmp, _) => Node::icmp(
                IntCC::ALL[rng.usize(..IntCC::ALL.len())],
                node.operand(0),
                node.operand(1),
            ),
            _ => *node,
        };
    }
    changed
}
