//! What each arithmetic operation means. The interpreter and the constant folder share it.
//!
//! This file has the basic types, on `u64`. [`evaluate_wide`] takes the types of up to 128 bits, and
//! [`evaluate_long`] takes all.

mod integers;
mod long;
mod vector;
mod wide;

pub use long::{Blocks, blocks_from_lanes, evaluate_long, lane_of_blocks};
pub use vector::{from_lanes, lane};
pub use wide::{atomic_update, evaluate_wide, overflow_flag, signed};

use crate::{FloatCC, IntCC, Node, Opcode, TrapCode, Type};
use std::cmp::Ordering;

/// The value of `node`, whose first operand has type `from`, on zero-extended `operands`.
/// The operation and both types must be basic.
///
/// # Panics
/// If the node uses memory or control flow, or is a parameter or a result node.
pub fn evaluate(node: &Node, from: Type, operands: [u64; 3]) -> Result<u64, TrapCode> {
    use Opcode::*;
    let ty = node.ty;
    if let Some(result) = integers::on_64_bits(node, from, operands) {
        return Ok(result & ty.mask());
    }
    let [x, y, _] = operands;
    let bits = ty.bits();
    let (sx, sy) = (from.sign_extend(x), from.sign_extend(y));
    let result = match node.op {
        Iconst | F32const | F64const => node.bits(),
        UaddOverflowTrap if overflows(UaddOverflow, ty, x, y) => return Err(node.trap_code()),
        UaddOverflowTrap => x + y,
        Umulhi => ((u128::from(x) * u128::from(y)) >> bits) as u64,
        Smulhi => ((i128::from(sx) * i128::from(sy)) >> bits) as u64,
        Udiv | Urem | Sdiv | Srem if y == 0 => return Err(TrapCode::INT_DIVZ),
        Sdiv if x == ty.sign_bit() && sy == -1 => return Err(TrapCode::INT_OVF),
        Udiv => x / y,
        Urem => x % y,
        Sdiv => (sx / sy) as u64,
        Srem => sx.wrapping_rem(sy) as u64,
        Clmul => carryless_product(x, y) as u64,
        Clmulhi => (carryless_product(x, y) >> bits) as u64,
        Pdep => set_bits(y)
            .zip(0..)
            .map(|(to, from)| (x >> from & 1) << to)
            .sum(),
        Pext => set_bits(y)
            .zip(0..)
            .map(|(from, to)| (x >> from & 1) << to)
            .sum(),
        Bytemap => u64::from_le_bytes(x.to_le_bytes().map(|byte| map_byte(byte, y))),
        Crc32 => crc_steps(x ^ y, 0xedb8_8320, from.bits()),
        Crc32c => crc_steps(x ^ y, 0x82f6_3b78, from.bits()),
        Fcmp => compare_floats(node.float_cc(), widen(from, x), widen(from, y)).into(),
        Fpromote => widen(from, x).to_bits(),
        Fdemote => (f64::from_bits(x) as f32).to_bits().into(),
        FcvtToUint | FcvtToSint | FcvtToUintSat | FcvtToSintSat => to_int(node, widen(from, x))?,
        FcvtFromUint if ty == Type::F32 => (x as f32).to_bits().into(),
        FcvtFromUint => (x as f64).to_bits(),
        FcvtFromSint if ty == Type::F32 => (sx as f32).to_bits().into(),
        FcvtFromSint => (sx as f64).to_bits(),
        op if ty == Type::F32 => {
            single(op, operands.map(|bits| f32::from_bits(bits as u32))).into()
        }
        op => double(op, operands.map(f64::from_bits)),
    };
    Ok(result & ty.mask())
}

/// The flag of one of the `*_overflow` operations.
pub fn overflows(op: Opcode, ty: Type, x: u64, y: u64) -> bool {
    let (sx, sy) = (i128::from(ty.sign_extend(x)), i128::from(ty.sign_extend(y)));
    let outside_signed = |exact: i128| exact != ty.sign_extend(exact as u64).into();
    match op {
        Opcode::UaddOverflow => x.checked_add(y).is_none_or(|sum| sum > ty.mask()),
        Opcode::UsubOverflow => x < y,
        Opcode::UmulOverflow => x.checked_mul(y).is_none_or(|product| product > ty.mask()),
        Opcode::SaddOverflow => outside_signed(sx + sy),
        Opcode::SsubOverflow => outside_signed(sx - sy),
        Opcode::SmulOverflow => outside_signed(sx * sy),
        _ => unreachable!("`{op}` has no overflow flag"),
    }
}

/// The positions of the ones, from the lowest.
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The product of two polynomials over GF(2), each bit being a coefficient.
pub fn carryless_product(x: u64, y: u64) -> u128 {
    set_bits(y).fold(0, |product, bit| product ^ u128::from(x) << bit)
}

/// Bit `i` of the result is the parity of `byte` under byte `7 - i` of `matrix`, as in GFNI.
fn map_byte(byte: u8, matrix: u64) -> u8 {
    let parities = matrix
        .to_be_bytes()
        .map(|row| (row & byte).count_ones() as u8 & 1);
    parities
        .iter()
        .zip(0..)
        .map(|(parity, bit)| parity << bit)
        .sum()
}

/// Steps of a CRC that shifts right, whose polynomial is written in that order.
pub fn crc_steps(state: u64, polynomial: u64, steps: u32) -> u64 {
    (0..steps).fold(state, |state, _| state >> 1 ^ (polynomial * (state & 1)))
}

fn holds(cc: IntCC, order: Ordering) -> bool {
    match cc {
        IntCC::Eq => order.is_eq(),
        IntCC::Ne => order.is_ne(),
        IntCC::Slt | IntCC::Ult => order.is_lt(),
        IntCC::Sle | IntCC::Ule => order.is_le(),
        IntCC::Sgt | IntCC::Ugt => order.is_gt(),
        IntCC::Sge | IntCC::Uge => order.is_ge(),
    }
}

fn compare_floats(cc: FloatCC, x: f64, y: f64) -> bool {
    use FloatCC::*;
    match x.partial_cmp(&y) {
        None => matches!(cc, Uno | Ne | Ueq | Ult | Ule | Ugt | Uge),
        Some(Ordering::Less) => matches!(cc, Ord | Ne | One | Lt | Le | Ult | Ule),
        Some(Ordering::Equal) => matches!(cc, Ord | Eq | Ueq | Le | Ge | Ule | Uge),
        Some(Ordering::Greater) => matches!(cc, Ord | Ne | One | Gt | Ge | Ugt | Uge),
    }
}

/// A float of either width as an `f64`, which is exact.
pub fn widen(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn to_int(node: &Node, x: f64) -> Result<u64, TrapCode> {
    let (low, high) = match node.op {
        Opcode::FcvtToUint | Opcode::FcvtToUintSat => (0, i128::from(node.ty.mask())),
        _ => (
            -i128::from(node.ty.sign_bit()),
            i128::from(node.ty.sign_bit()) - 1,
        ),
    };
    let whole = x as i128;
    match node.op {
        Opcode::FcvtToUintSat | Opcode::FcvtToSintSat => Ok(whole.clamp(low, high) as u64),
        _ if x.is_nan() => Err(TrapCode::BAD_TOINT),
        _ if (low..=high).contains(&whole) => Ok(whole as u64),
        _ => Err(TrapCode::INT_OVF),
    }
}

/// A NaN operand comes out quieted; a NaN that the operation makes is the positive quiet one.
/// CLIF allows any quiet NaN in both cases, and hardware differs.
macro_rules! float_arithmetic {
    ($name:ident, $float:ty, $bits:ty) => {
        fn $name(op: Opcode, operands: [$float; 3]) -> $bits {
            const QUIET: $bits = 1 << (<$float>::MANTISSA_DIGITS - 2);
            if let Some(nan) = operands[..op.arity()].iter().find(|x| x.is_nan()) {
                return nan.to_bits() | QUIET;
            }
            let [x, y, z] = operands;
            let result = match op {
                Opcode::Fadd => x + y,
                Opcode::Fsub => x - y,
                Opcode::Fmul => x * y,
                Opcode::Fdiv => x / y,
                Opcode::Fma => x.mul_add(y, z),
                Opcode::Sqrt => x.sqrt(),
                Opcode::Fmin => std::cmp::min_by(x, y, <$float>::total_cmp),
                Opcode::Fmax => std::cmp::max_by(x, y, <$float>::total_cmp),
                Opcode::Ceil => x.ceil(),
                Opcode::Floor => x.floor(),
                Opcode::Trunc => x.trunc(),
                Opcode::Nearest => x.round_ties_even(),
                _ => unreachable!("`{op}` is not arithmetic"),
            };
            if result.is_nan() {
                <$float>::INFINITY.to_bits() | QUIET
            } else {
                result.to_bits()
            }
        }
    };
}

float_arithmetic!(single, f32, u32);
float_arithmetic!(double, f64, u64);

/// Which of its edges a jump or branch takes when its operand is `x`.
pub fn chosen_edge(branch: &Node, x: u64) -> usize {
    match branch.op {
        Opcode::Brif => usize::from(x == 0),
        Opcode::BrTable if x + 1 < branch.edges().len() as u64 => x as usize + 1,
        _ => 0,
    }
}
