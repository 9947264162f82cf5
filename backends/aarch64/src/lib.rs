//! An aarch64 backend for `isle-backend`, with the AAPCS64 calling convention as on Linux.
//!
//! The rules in `isle/` choose every instruction. This crate supplies their externs, the frame and
//! the encoding.

mod abi;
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
    Abi, Callee, Cost, Emitter, FrameStep, Label, Lower, OperandVisitor, PReg, Reg, SymbolId,
    Target, Width,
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
    const ABI: Abi = abi::ABI;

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

    fn frame_step(&mut self, step: FrameStep, out: &mut Emitter<Branch>) {
        frame::step(step, out);
    }

    fn encode(&mut self, inst: &MInst, out: &mut Emitter<Branch>) {
        inst.emit(out);
    }

    fn copy(&mut self, to: PReg, from: PReg, width: Width, out: &mut Emitter<Branch>) {
        moves::copy(to, from, width, &mut out.bytes);
    }

    fn load(&mut self, to: PReg, address: (PReg, i32), width: Width, out: &mut Emitter<Branch>) {
        moves::load(to, address, width, &mut out.bytes);
    }

    fn store(&mut self, address: (PReg, i32), from: PReg, width: Width, out: &mut Emitter<Branch>) {
        moves::store(address, from, width, &mut out.bytes);
    }

    fn offset_address(&mut self, to: PReg, (base, offset): (PReg, i32), out: &mut Emitter<Branch>) {
        out.bytes.add(number(to), number(base), offset.into());
    }

    fn symbol_address(&mut self, to: PReg, symbol: SymbolId, out: &mut Emitter<Branch>) {
        frame::symbol_address(to, symbol, out);
    }

    fn load_pooled(&mut self, to: PReg, word: Label, out: &mut Emitter<Branch>) {
        out.branch(Branch::Literal(rules::Access::Ldrx, number(to)), word);
    }

    fn load_constant(&mut self, to: PReg, bits: u64, _: bool, out: &mut Emitter<Branch>) {
        moves::load_constant(to, bits, out);
    }

    fn call(&mut self, callee: Callee, _: u8, out: &mut Emitter<Branch>) {
        frame::call(callee, out);
    }

    fn trap(&mut self, out: &mut Emitter<Branch>) {
        out.bytes.word(encode::udf());
    }

    fn disassemble(code: &[u8], offset: u32) -> (usize, String) {
        (4, listing::disassemble(code, offset))
    }
}
