//! An aarch64 backend for `isle-backend`, with the AAPCS64 calling convention as on Linux.
//!
//! The rules in `isle/` choose every instruction. This crate supplies their externs, the frame and
//! the encoding.

mod assemble;
mod branch;
mod emit;
mod encode;
mod features;
mod frame;
mod imm;
mod listing;
mod lower;
mod moves;
mod width;

pub use features::{Feature, Features};

use assemble::Assemble;
use branch::Branch;
use isle_backend::{
    Abi, Callee, Cost, Emitter, Frame, Lower, OperandVisitor, PReg, Reg, RelocKind, Target, Width,
};
use isle_ir::{Opcode, Type, Value};
use lower::rules;
use rules::MInst;

/// The target, for a CPU with certain features.
#[derive(Clone, Debug)]
pub struct Aarch64 {
    features: Features,
}

impl Aarch64 {
    pub fn new(features: Features) -> Self {
        Self { features }
    }
}

fn number(reg: PReg) -> u32 {
    reg.hw_enc() as u32
}

impl Target for Aarch64 {
    type Inst = MInst;
    type Branch = Branch;
    const ABI: Abi = frame::ABI;

    const CHAINS_COMPARISONS: bool = true;

    fn supports(&self, op: Opcode, ty: Type) -> bool {
        match op {
            _ if !op.is_basic() || !ty.is_basic() => false,
            Opcode::Clmul | Opcode::Clmulhi => ty == Type::I8 || self.features.has(Feature::Aes),
            Opcode::Pdep | Opcode::Pext | Opcode::Bytemap => false,
            Opcode::Crc32 | Opcode::Crc32c => self.features.has(Feature::Crc),
            _ => true,
        }
    }

    /// Those of Neoverse cores.
    fn cost(op: Opcode) -> Cost {
        use Opcode::*;
        match op {
            // A shift is usually part of the instruction that uses it.
            Ishl | Ushr | Sshr | Rotl | Rotr => Cost::new(1, 0),
            Crc32 | Crc32c => Cost::new(3, 2),
            Clmul | Clmulhi => Cost::new(8, 2).with_crossing(6),
            Popcnt => Cost::new(10, 6).with_crossing(6),
            _ => Cost::typical(op),
        }
    }

    fn lower(cx: &mut Lower<'_, Self>, value: Value) -> Reg {
        rules::constructor_lower(cx, value)
    }

    fn lower_effect(cx: &mut Lower<'_, Self>, value: Value) {
        rules::constructor_lower_effect(cx, value);
    }

    fn extend_to_64(cx: &mut Lower<'_, Self>, value: Value, signed: bool) -> Reg {
        rules::constructor_extend_to_64(cx, value, signed)
    }

    fn visit_operands(inst: &mut MInst, visitor: &mut impl OperandVisitor) {
        inst.visit_operands(visitor);
    }

    fn defined_bits(inst: &MInst) -> Option<(Reg, u32)> {
        inst.defined_bits()
    }

    fn zero_extension(inst: &MInst) -> Option<(Reg, Reg, u32)> {
        match *inst {
            MInst::ZeroExtend { bits, d, n } => Some((d, n, bits)),
            _ => None,
        }
    }

    fn frame_size(frame: &Frame) -> u32 {
        frame::size(frame)
    }

    fn prologue(&mut self, out: &mut Emitter<Branch>) {
        frame::prologue(&out.frame, &mut out.bytes);
    }

    fn epilogue(&mut self, out: &mut Emitter<Branch>) {
        frame::epilogue(&out.frame, &mut out.bytes);
    }

    fn encode(&mut self, inst: &MInst, out: &mut Emitter<Branch>) {
        inst.emit(out);
    }

    fn copy(&mut self, to: PReg, from: PReg, width: Width, out: &mut Emitter<Branch>) {
        moves::copy(to, from, width, &mut out.bytes);
    }

    fn load_stack(&mut self, to: PReg, sp_offset: u32, width: Width, out: &mut Emitter<Branch>) {
        moves::load_stack(to, sp_offset, width, &mut out.bytes);
    }

    fn store_stack(&mut self, sp_offset: u32, from: PReg, width: Width, out: &mut Emitter<Branch>) {
        moves::store_stack(sp_offset, from, width, &mut out.bytes);
    }

    fn load_constant(&mut self, to: PReg, bits: u64, _: bool, out: &mut Emitter<Branch>) {
        moves::load_constant(to, bits, out);
    }

    fn call(&mut self, callee: Callee, _: u8, out: &mut Emitter<Branch>) {
        match callee {
            Callee::Symbol(symbol) => {
                out.relocate(RelocKind::Aarch64Call, symbol, 0);
                out.bytes.word(encode::bl());
            }
            Callee::Register(reg) => out.bytes.inst(encode::blr(), [0, number(reg)]),
        }
    }

    fn trap(&mut self, out: &mut Emitter<Branch>) {
        out.bytes.word(encode::udf());
    }

    fn disassemble(code: &[u8], offset: u32) -> (usize, String) {
        (4, listing::disassemble(code, offset))
    }
}
