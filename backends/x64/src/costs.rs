//! What operations cost. The figures lie between those of Zen and of recent Intel cores, and follow
//! the slower where they differ much.

use crate::{Feature, Features};
use isle_backend::Cost;
use isle_ir::Opcode::{self, *};
use isle_ir::Type::{self, *};

pub fn of_scalar(op: Opcode) -> Cost {
    match op {
        // A shift overwrites its operand, which usually takes a copy.
        Ishl | Ushr | Sshr | Rotl | Rotr => Cost::new(3, 1),
        Pdep | Pext | Popcnt | Crc32c => Cost::new(3, 3),
        Bytemap => Cost::new(10, 3).with_crossing(6),
        Clmul => Cost::new(20, 5).with_crossing(6),
        Clmulhi => Cost::new(20, 7).with_crossing(6),
        _ => Cost::typical(op),
    }
}

/// A vector instruction that any unit can run: logic, sums and comparisons.
const PLAIN: u32 = 2;
/// One that about half of the units can run: shifts, shuffles and products.
const BOUND: u32 = 3;

/// The work of the instructions that the rules choose for a vector operation.
pub fn vector_work(cpu: Features, op: Opcode, ty: Type) -> u32 {
    let has_evex = cpu.has(Feature::Avx512vl);
    match (op, ty.lane()) {
        (Bitcast | Vconst | Vlow, _) => 0,
        (Ishl | Ushr, I8) => BOUND + PLAIN,
        (Sshr, I8) => 5 * BOUND,
        (Sshr, I64) if !has_evex => BOUND + 2 * PLAIN,
        (Imul, I64) if cpu.has(Feature::Avx512dq) => 3 * BOUND,
        (Imul, I64) => 6 * BOUND + 2 * PLAIN,
        (Imul, I32) => 2 * BOUND,
        (Imul, I8) => 3 * BOUND + 3 * PLAIN,
        (Umulhi | Smulhi, I32) => 6 * BOUND,
        (Vsshr, I64) if !has_evex => BOUND + 4 * PLAIN,
        (Vishl | Vushr | Vsshr, _) => BOUND + PLAIN,
        (Bitselect, _) if !has_evex => 3 * PLAIN,
        (Swizzle, _) => BOUND + PLAIN,
        (IaddPairwise, _) => 2 * BOUND + PLAIN,
        (ClmulEven | ClmulOdd, _) => 14,
        (Ishl | Ushr | Sshr | Imul | Umulhi | Smulhi | X86Pmaddubsw | Bytemap, _) => BOUND,
        (Shuffle | X86Pshufb | Snarrow | Unarrow | Splat, _) => BOUND,
        (UwidenLow | UwidenHigh | SwidenLow | SwidenHigh, _) => BOUND,
        (Vconcat | Vhigh | Vuextend | Vsextend | Vireduce, _) => BOUND,
        (Popcnt | X86Psadbw, _) => BOUND,
        _ => PLAIN,
    }
}
