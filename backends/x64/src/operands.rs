//! What each instruction does with its registers.

use crate::abi::{RAX, RCX, RDX};
use crate::context::rules::{Amode, Base, BitOp, Index, MInst, RegImm, RegMem, RegMemImm, Size};
use isle_backend::{OperandVisitor, Reg};

/// An operand whose registers are all read.
trait Source {
    fn read_by(&mut self, visitor: &mut impl OperandVisitor);
}

impl Source for Reg {
    #[inline]
    fn read_by(&mut self, visitor: &mut impl OperandVisitor) {
        visitor.read(self);
    }
}

impl Source for Amode {
    #[inline]
    fn read_by(&mut self, visitor: &mut impl OperandVisitor) {
        if let Self::Sum { base, index, .. } = self {
            if let Base::Reg { reg } = base {
                visitor.read(reg);
            }
            if let Index::Scaled { reg, .. } = index {
                visitor.read(reg);
            }
        }
    }
}

impl Source for RegMem {
    #[inline]
    fn read_by(&mut self, visitor: &mut impl OperandVisitor) {
        match self {
            Self::Reg { reg } => visitor.read(reg),
            Self::Mem { address } => address.read_by(visitor),
        }
    }
}

impl Source for RegMemImm {
    #[inline]
    fn read_by(&mut self, visitor: &mut impl OperandVisitor) {
        match self {
            Self::Reg { reg } => visitor.read(reg),
            Self::Mem { address } => address.read_by(visitor),
            Self::Imm { .. } => {}
        }
    }
}

impl Source for RegImm {
    #[inline]
    fn read_by(&mut self, visitor: &mut impl OperandVisitor) {
        if let Self::Reg { reg } = self {
            visitor.read(reg);
        }
    }
}

pub fn visit(inst: &mut MInst, v: &mut impl OperandVisitor) {
    use MInst::*;
    macro_rules! reads {
        ($($source:ident),*) => {{ $($source.read_by(v);)* }};
        ($($source:ident),* => $dst:ident) => {{ reads!($($source),*); v.write($dst) }};
        ($($source:ident),* => $dst:ident over first) => {{ reads!($($source),*); v.write_reusing($dst, 0) }};
    }
    match inst {
        Zero { dst } | Imm { dst, .. } | Set { dst, .. } => v.write(dst),
        CarryMask { dst, .. } | FloatZero { dst } => v.write(dst),
        Extend { dst, src, .. }
        | Rorx { dst, src, .. }
        | Bits { dst, src, .. }
        | MulImm { dst, src, .. } => {
            reads!(src => dst)
        }
        Lea { dst, address, .. } | FloatLoad { dst, address, .. } => reads!(address => dst),
        Store { address, src, .. }
        | AluMem {
            address, rhs: src, ..
        } => reads!(address, src),
        FloatStore { address, src, .. } => reads!(address, src),
        Alu { dst, lhs, rhs, .. } => reads!(lhs, rhs => dst over first),
        Compare { lhs, rhs, .. } => reads!(lhs, rhs),
        BitTest { src, bit, .. } => reads!(src, bit),
        Unary { dst, src, .. } | FloatUnary { dst, src, .. } => reads!(src => dst over first),
        Shift {
            dst, src, count, ..
        } => {
            v.read(src);
            if let RegImm::Reg { reg } = count {
                v.read_fixed(reg, RCX);
            }
            v.write_reusing(dst, 0);
        }
        Vex {
            dst,
            reg: lhs,
            rm: rhs,
            ..
        }
        | Float {
            avx: true,
            dst,
            lhs,
            rhs,
            ..
        } => reads!(lhs, rhs => dst),
        Mul { dst, lhs, rhs, .. } | Cmov { dst, lhs, rhs, .. } | Float { dst, lhs, rhs, .. } => {
            reads!(lhs, rhs => dst over first)
        }
        MulWide {
            size,
            low,
            high,
            lhs,
            rhs,
            ..
        } => {
            v.read_fixed(lhs, RAX);
            rhs.read_by(v);
            v.write_fixed(low, RAX);
            if *size != Size::S8 {
                v.write_fixed(high, RDX);
            }
        }
        SignFill { dst, src, .. } => {
            v.read_fixed(src, RAX);
            v.write_fixed(dst, RDX);
        }
        Div {
            size,
            quotient,
            remainder,
            low,
            high,
            divisor,
            ..
        } => {
            v.read(divisor);
            v.read_fixed(low, RAX);
            if *size != Size::S8 {
                v.read_fixed(high, RDX);
                v.write_fixed(remainder, RDX);
            }
            v.write_fixed(quotient, RAX);
        }
        ToFloatReg { dst, src, .. } | ToIntReg { dst, src, .. } => reads!(src => dst),
        IntToFloat { dst, src, .. } | FloatToInt { dst, src, .. } => reads!(src => dst),
        Fma {
            dst,
            lhs,
            factor,
            addend,
            ..
        } => reads!(lhs, factor, addend => dst over first),
        Crc32c { dst, crc, data, .. } => reads!(crc, data => dst over first),
        Gf2p8affine { dst, bytes, matrix } => reads!(bytes, matrix => dst over first),
        FloatCompare { lhs, rhs, .. } => reads!(lhs, rhs),
        FloatMoveIf { dst, lhs, rhs, .. }
        | FloatExtreme { dst, lhs, rhs, .. }
        | Clmul { dst, lhs, rhs, .. } => {
            reads!(lhs, rhs => dst over first)
        }
        Switch {
            index, base, entry, ..
        } => {
            v.read(index);
            v.write_early(base);
            v.write(entry);
        }
        Trap { .. } | TrapIf { .. } | Branch { .. } | BranchEither { .. } => {}
    }
}

/// Writing 32 bits of a register clears the other 32. Left out are the instructions that may not
/// write at all: scans of 0, and shifts by 0.
#[inline]
pub fn defined_bits(inst: &MInst) -> Option<(Reg, u32)> {
    use MInst::*;
    match *inst {
        Zero { dst } => Some((dst, 0)),
        Crc32c { dst, .. } => Some((dst, 32)),
        Imm { dst, bits } => Some((dst, 64 - bits.leading_zeros())),
        Extend {
            signed: false,
            from,
            dst,
            ..
        } => Some((dst, from.bits())),
        Bits {
            op: BitOp::Bsf | BitOp::Bsr,
            ..
        } => None,
        Bits {
            op: BitOp::Tzcnt | BitOp::Lzcnt | BitOp::Popcnt,
            dst,
            ..
        } => Some((dst, 7)),
        Extend { to: size, dst, .. }
        | Lea { size, dst, .. }
        | Alu { size, dst, .. }
        | Unary { size, dst, .. }
        | Shift {
            size,
            dst,
            count: RegImm::Imm { imm: 1.. },
            ..
        }
        | Rorx { size, dst, .. }
        | Bits { size, dst, .. }
        | Vex { size, dst, .. }
        | Mul { size, dst, .. }
        | MulImm { size, dst, .. }
        | Cmov { size, dst, .. }
        | ToIntReg { size, dst, .. }
        | FloatToInt { to: size, dst, .. } => (size == Size::S32).then_some((dst, 32)),
        _ => None,
    }
}

#[inline]
pub fn zero_extension(inst: &MInst) -> Option<(Reg, Reg, u32)> {
    match *inst {
        MInst::Extend {
            signed: false,
            from,
            dst,
            src: RegMem::Reg { reg },
            ..
        } => Some((dst, reg, from.bits())),
        _ => None,
    }
}
