//! The allocator's moves. None of them changes the flags.

use crate::assemble::{Assemble, IP1};
use crate::branch::Branch;
use crate::rules::{Access, FloatUnaryOp, Op, Size};
use crate::{emit, number};
use isle_backend::{Emitter, PReg, RegClass, Width};

/// `orr` of 16 bytes.
const ORR_16B: u32 = 0x4ea0_1c00;
/// `str q`, at a scaled offset and at an index register. With `LOAD`, each is `ldr q`.
const STR_Q_OFFSET: u32 = 0x3d80_0000;
const STR_Q_INDEXED: u32 = 0x3ca0_6800;
const LOAD: u32 = 1 << 22;

pub fn copy(to: PReg, from: PReg, width: Width, out: &mut Vec<u8>) {
    let (op, size) = (FloatUnaryOp::Fmov, Size::S64);
    match (to.class(), width) {
        (RegClass::Int, _) => emit::copy(size, number(to), number(from), out),
        (RegClass::Float, Width::Bytes8) => {
            out.inst(Op::FloatUnary { op, size }.word(), [to, from].map(number))
        }
        (RegClass::Float, Width::Bytes16) => out.inst(ORR_16B, [to, from, from].map(number)),
    }
}

pub fn load(to: PReg, (base, offset): (PReg, i32), width: Width, out: &mut Vec<u8>) {
    match (to.class(), width) {
        (RegClass::Int, _) => out.access(Access::Ldrx, number(to), number(base), offset.into()),
        (RegClass::Float, Width::Bytes8) => {
            out.access(Access::Ldrd, number(to), number(base), offset.into())
        }
        (RegClass::Float, Width::Bytes16) => access_vector(LOAD, to, base, offset, out),
    }
}

pub fn store((base, offset): (PReg, i32), from: PReg, width: Width, out: &mut Vec<u8>) {
    match (from.class(), width) {
        (RegClass::Int, _) => out.access(Access::Strx, number(from), number(base), offset.into()),
        (RegClass::Float, Width::Bytes8) => {
            out.access(Access::Strd, number(from), number(base), offset.into())
        }
        (RegClass::Float, Width::Bytes16) => access_vector(0, from, base, offset, out),
    }
}

fn access_vector(direction: u32, reg: PReg, base: PReg, offset: i32, out: &mut Vec<u8>) {
    if offset % 16 == 0 && (0..4096).contains(&(offset / 16)) {
        out.inst(
            STR_Q_OFFSET | direction | (offset as u32 / 16) << 10,
            [number(reg), number(base)],
        );
    } else {
        out.constant(IP1, offset as u64);
        out.inst(STR_Q_INDEXED | direction, [number(reg), number(base), IP1]);
    }
}

pub fn load_constant(to: PReg, bits: u64, out: &mut Emitter<Branch>) {
    match (to.class(), bits) {
        (RegClass::Int, _) => out.bytes.constant(number(to), bits),
        (RegClass::Float, 0) => out.bytes.inst(Op::FloatZero.word(), [number(to)]),
        (RegClass::Float, _) => {
            let literal = out.constant(&bits.to_le_bytes());
            out.branch(Branch::Literal(Access::Ldrd, number(to)), literal);
        }
    }
}
