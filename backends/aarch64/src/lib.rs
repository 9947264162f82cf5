//! An aarch64 backend for `isle-backend`, with the AAPCS64 calling convention as on Linux.
//!
//! `rows/` describes the instructions, and the rules in `isle/` choose among them.

mod abi;
mod context;
mod encode;
mod features;
mod imm;
mod instructions;
mod listing;
mod operands;
mod shuffles;

pub use features::{Feature, Features};

use context::rules;
use encode::{Assembler, Branch, LDR, LDR_LITERAL, STR, UDF, with_registers};
use instructions::MInst;
use isle_backend::{
    Abi, Callee, Cost, Emitter, FrameStep, Label, Lower, OperandVisitor, PReg, Reg, SymbolId,
    Target, Width,
};
use isle_ir::{Opcode, Type, Value};

/// The target, for a CPU with certain features.
#[derive(Clone, Debug)]
pub struct Aarch64 {
    features: Features,
}

impl Aarch64 {
    /// A target whose code may use these features.
    pub fn new(features: Features) -> Self {
        Self { features }
    }

    #[inline]
    fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }
}

impl Target for Aarch64 {
    type Inst = MInst;
    type Branch = Branch;
    type Selection = rules::Selection;
    const ABI: Abi = abi::ABI;

    const CHAINS_COMPARISONS: bool = true;

    fn supports(&self, op: Opcode, ty: Type) -> bool {
        use Opcode::*;
        match op {
            _ if ty == Type::I128 || ty.is_long() => false,
            Clmul | Clmulhi | ClmulEven | ClmulOdd => {
                ty.lane() == Type::I8 || self.has(Feature::Aes)
            }
            Crc32 | Crc32c => self.has(Feature::Crc),
            Rotl | Rotr => !ty.is_vector(),
            Umulhi | Smulhi => ty != Type::I64X2,
            Pdep | Pext | Bytemap | Iconcat | MaskedLoad | MaskedStore => false,
            UaddOverflowCin | SaddOverflowCin | UsubOverflowBin | SsubOverflowBin => false,
            Blendv | X86Pshufb | X86Pmulhrsw | X86Pmaddubsw | X86Psadbw | X86Cvtt2dq => false,
            AtomicLoad | AtomicStore | AtomicRmw | AtomicCas => ty != Type::I64X2,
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

    /// These cores have two vector units for their three or four scalar ones.
    fn vector_work(&self, op: Opcode, ty: Type) -> u32 {
        use Opcode::*;
        let instructions = match (op, ty.lane()) {
            (Bitcast | Vconst | Vlow, _) => 0,
            (Vishl, _) => 2,
            (Vushr | Vsshr, _) => 3,
            (Imul, Type::I64) => 8,
            (Umulhi | Smulhi, _) => 3,
            (Umin | Umax | Smin | Smax, Type::I64) | (Snarrow | Unarrow | Uunarrow, _) => 2,
            (Popcnt, lane) => 1 + lane.bytes().ilog2(),
            _ => 1,
        };
        3 * instructions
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
        inst.zero_extension()
    }

    fn frame_step(&mut self, step: FrameStep, out: &mut Emitter<Branch>) {
        Assembler { out }.frame_step(step);
    }

    fn encode(&mut self, inst: &MInst, out: &mut Emitter<Branch>) {
        Assembler { out }.instruction(inst);
    }

    fn copy(&mut self, to: PReg, from: PReg, width: Width, out: &mut Emitter<Branch>) {
        Assembler { out }.copy(Reg::physical(to), Reg::physical(from), width);
    }

    fn load(&mut self, to: PReg, address: (PReg, i32), width: Width, out: &mut Emitter<Branch>) {
        Assembler { out }.transfer(LDR, Reg::physical(to), address, width);
    }

    fn store(&mut self, address: (PReg, i32), from: PReg, width: Width, out: &mut Emitter<Branch>) {
        Assembler { out }.transfer(STR, Reg::physical(from), address, width);
    }

    fn offset_address(&mut self, to: PReg, (base, offset): (PReg, i32), out: &mut Emitter<Branch>) {
        Assembler { out }.add(Reg::physical(to), Reg::physical(base), offset.into());
    }

    fn symbol_address(&mut self, to: PReg, symbol: SymbolId, out: &mut Emitter<Branch>) {
        Assembler { out }.symbol_address(Reg::physical(to), symbol);
    }

    fn load_pooled(&mut self, to: PReg, word: Label, out: &mut Emitter<Branch>) {
        let ldr = with_registers(LDR_LITERAL, [Reg::physical(to)]);
        out.branch(Branch::Literal(ldr), word);
    }

    fn load_constant(&mut self, to: PReg, bits: u64, _: bool, out: &mut Emitter<Branch>) {
        Assembler { out }.remake_constant(Reg::physical(to), bits);
    }

    fn call(&mut self, callee: Callee, _: u8, out: &mut Emitter<Branch>) {
        Assembler { out }.call(callee);
    }

    fn jump_to(&mut self, callee: Callee, out: &mut Emitter<Branch>) {
        Assembler { out }.jump_to(callee);
    }

    fn thread_local_address(&mut self, symbol: SymbolId, out: &mut Emitter<Branch>) {
        Assembler { out }.thread_local_address(symbol);
    }

    fn trap(&mut self, out: &mut Emitter<Branch>) {
        Assembler { out }.word(UDF);
    }

    fn disassemble(code: &[u8], offset: u32) -> (usize, String) {
        (4, listing::disassemble(code, offset))
    }
}
