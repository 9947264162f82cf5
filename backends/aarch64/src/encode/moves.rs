//! The allocator's moves. None of them changes the flags.

use crate::encode::{Assembler, FLOAT};
use crate::rules::{Amode, Element, FloatUnaryOp, Size, VectorLogicOp};
use isle_backend::{PReg, Reg, RegClass, Width};

impl Assembler<'_> {
    pub fn copy(&mut self, to: Reg, from: Reg, width: Width) {
        match (to.class(), width) {
            (RegClass::Int, _) => self.mov(Size::S64, to, from),
            (_, Width::Bytes8) => self.float_unary(to, FloatUnaryOp::Fmov, Size::S64, from),
            _ => self.vector_logic(to, VectorLogicOp::Orr, from, from),
        }
    }

    /// `code` is `LDR` or `STR`.
    pub fn transfer(&mut self, code: u32, t: Reg, (base, offset): (PReg, i32), width: Width) {
        let (code, element) = match (t.class(), width) {
            (RegClass::Int, _) => (code, Element::D),
            (_, Width::Bytes8) => (code | FLOAT, Element::D),
            _ => (code | FLOAT, Element::Q),
        };
        self.access(
            code,
            element,
            t,
            Amode::Offset(Reg::physical(base), offset.into()),
        );
    }

    pub fn remake_constant(&mut self, to: Reg, bits: u64) {
        match (to.class(), bits) {
            (RegClass::Int, _) => self.constant(to, bits),
            (RegClass::Float, 0) => self.movi_zero(to),
            (RegClass::Float, _) => self.float_literal(to, bits),
        }
    }
}
