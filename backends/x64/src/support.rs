//! Which operations have rules, at which types and with which features. The optimiser expands the
//! others.

use crate::Feature::*;
use crate::Features;
use isle_ir::Opcode::{self, *};
use isle_ir::Type::{self, *};

pub fn has_rules(cpu: Features, op: Opcode, ty: Type) -> bool {
    match op {
        _ if ty.is_long() => ty.bits() <= cpu.vector_bits() && on_long_vectors(cpu, op, ty),
        Param | Result | Load | Store | Bitcast | Vconst | Extractlane | Insertlane => true,
        Vconcat | Vlow | Vhigh | Vuextend | Vsextend | Vireduce => true,
        _ if ty.is_basic() => on_scalars(cpu, op, ty),
        _ => ty.is_vector() && ty.bits() == 128 && on_vectors(cpu, op, ty),
    }
}

fn on_scalars(cpu: Features, op: Opcode, ty: Type) -> bool {
    match op {
        Bitrev | Cls | Bitselect | Fneg | Fabs | Fcopysign | Crc32 | Iconcat => false,
        UaddOverflowCin | SaddOverflowCin | UsubOverflowBin | SsubOverflowBin => false,
        Umulhi | Smulhi => ty != I8,
        Opcode::Popcnt => ty.bits() >= 32 && cpu.has(crate::Feature::Popcnt),
        Clmul => cpu.has(Pclmulqdq),
        Clmulhi => ty == I64 && cpu.has(Pclmulqdq),
        Pdep | Pext => cpu.has_fast_pdep(),
        Bytemap => cpu.has(Gfni),
        Crc32c => cpu.has(Sse42),
        Ceil | Floor | Trunc | Nearest => cpu.has(Sse41),
        SelectSpectreGuard => ty.is_int(),
        AtomicLoad | AtomicStore | AtomicRmw | AtomicCas | Fence | Debugtrap => true,
        _ => op.is_basic(),
    }
}

/// `ty` is the result's type, or the operand's if the result is a scalar.
fn on_vectors(cpu: Features, op: Opcode, ty: Type) -> bool {
    match (op, ty) {
        (Band | Bor | Bxor | Bnot | Bitselect | Iadd | Isub | Ishl | Ushr | Sshr, _) => true,
        (Splat | ScalarToVector | Shuffle | VhighBits | X86Psadbw, _) => true,
        (SwidenLow | SwidenHigh | UwidenLow | UwidenHigh, _) => true,
        (Fadd | Fsub | Fmul | Fdiv | Sqrt | Fmin | Fmax | Fcmp, _) => true,
        (Fvdemote | FvpromoteLow | FcvtFromSint | FcvtFromUint, _) => true,
        (FcvtToSintSat | FcvtToUintSat | X86Cvtt2dq, I32X4) => true,
        (SaddSat | UaddSat | SsubSat | UsubSat | AvgRound | Snarrow, I8X16 | I16X8) => true,
        (Imul, _) | (Umulhi, I16X8 | I32X4) | (Smulhi, I16X8) => true,
        (Smulhi, I32X4) => cpu.has(Sse41),
        (Vishl | Vushr | Vsshr, I32X4 | I64X2) => cpu.has(Avx2),
        (Vishl | Vushr | Vsshr, I16X8) => cpu.has(Avx512vl) && cpu.has(Avx512bw),
        (Umin | Umax | Unarrow, I8X16) | (Smin | Smax, I16X8) => true,
        (Icmp, _) => ty != I64X2 || cpu.has(Sse42),
        (Umin | Umax | Smin | Smax | Iabs, I64X2) => cpu.has(Avx512vl),
        (Iabs | Swizzle | X86Pshufb | X86Pmulhrsw | X86Pmaddubsw, _) => cpu.has(Ssse3),
        (SqmulRoundSat, I16X8) => cpu.has(Ssse3),
        (Opcode::Popcnt, I8X16 | I16X8) => cpu.has(Avx512vl) && cpu.has(Avx512bitalg),
        (Opcode::Popcnt, _) => cpu.has(Avx512vl) && cpu.has(Avx512vpopcntdq),
        (IaddPairwise, I16X8 | I32X4) => cpu.has(Ssse3),
        (Umin | Umax | Smin | Smax, _) | (Unarrow, I16X8) => cpu.has(Sse41),
        (Ceil | Floor | Trunc | Nearest | VanyTrue | VallTrue, _) => cpu.has(Sse41),
        (Uload8x8 | Sload8x8 | Uload16x4 | Sload16x4 | Uload32x2 | Sload32x2, _) => cpu.has(Sse41),
        (ClmulEven | ClmulOdd, _) => cpu.has(Pclmulqdq),
        (Bytemap, _) => cpu.has(Gfni),
        (MaskedLoad | MaskedStore, _) => cpu.has(Avx512vl) && cpu.has(Avx512bw),
        (Blendv, _) => ty != I16X8 && cpu.has(Avx),
        (Opcode::Fma, _) => cpu.has(crate::Feature::Fma),
        (AtomicLoad | AtomicStore | AtomicRmw | AtomicCas, I64X2) => cpu.has(Cmpxchg16b),
        _ => false,
    }
}

/// The rules for 128 bits serve every length, but for those whose instructions lack a longer form.
fn on_long_vectors(cpu: Features, op: Opcode, ty: Type) -> bool {
    match op {
        Extractlane | Insertlane | ScalarToVector | VallTrue => false,
        AtomicLoad | AtomicStore | AtomicRmw | AtomicCas => false,
        VanyTrue | Blendv if ty.bits() == 512 => false,
        VhighBits => ty != I16X16,
        ClmulEven | ClmulOdd => cpu.has(Vpclmulqdq),
        _ => has_rules(cpu, op, ty.block()),
    }
}
