//! How many low bits of its result an instruction can set. A zero-extension of a result that is
//! narrow enough already is deleted, so an answer here may be too large but never too small.

use crate::rules::{Access, FieldOp, LogicOp, Op, Size, UnaryOp};

impl Size {
    pub fn bits(self) -> u32 {
        match self {
            Size::S32 => 32,
            Size::S64 => 64,
        }
    }
}

impl Access {
    pub fn result_width(self) -> u32 {
        match self {
            Access::Ldrb | Access::Ldrh | Access::Ldrw => 8 << self.log2_bytes(),
            _ => 64,
        }
    }
}

impl Op {
    pub fn result_width(&self) -> u32 {
        match *self {
            Op::LogicImm {
                op: LogicOp::And,
                size,
                mask,
            } => size.bits().min(mask.width.into()),
            Op::Field {
                op: FieldOp::Ubfm,
                immr,
                imms,
                ..
            } if imms >= immr => imms - immr + 1,
            Op::Field {
                op: FieldOp::Ubfm,
                size,
                immr,
                imms,
            } => size.bits() - immr + imms + 1,
            Op::Unary {
                op: UnaryOp::Clz | UnaryOp::Cls,
                ..
            } => 7,
            Op::MemOffset { access, .. } | Op::MemIndexed { access, .. } => access.result_width(),
            Op::Crc32 { .. } => 32,
            // Writing a 32-bit register clears the upper half.
            Op::ArithImm { size, .. }
            | Op::ArithShifted { size, .. }
            | Op::ArithExtended { size, .. }
            | Op::LogicImm { size, .. }
            | Op::LogicShifted { size, .. }
            | Op::Field { size, .. }
            | Op::Extr { size, .. }
            | Op::ShiftBy { size, .. }
            | Op::Unary { size, .. }
            | Op::Div { size, .. }
            | Op::Mul { size, .. }
            | Op::Select { size, .. }
            | Op::FloatToInt { int: size, .. }
            | Op::MoveToInt { size } => size.bits(),
            _ => 64,
        }
    }
}
