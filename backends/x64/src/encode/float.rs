//! Float operations that take several instructions and a branch.

use super::{Assembler, X64Branch};
use crate::context::rules::{CC, FloatBitsOp, FloatOp, Size};
use isle_backend::Reg;

impl Assembler<'_> {
    /// `minsd` and `maxsd` are right only for ordered, unequal operands. Equal ones may be zeros of
    /// both signs, so their bits are merged; a NaN is passed on by an addition.
    pub fn extreme(&mut self, is_max: bool, size: Size, dst: Reg, rhs: Reg, avx: bool) {
        let (pick, merge) = match is_max {
            true => (FloatOp::Max, FloatBitsOp::And),
            false => (FloatOp::Min, FloatBitsOp::Or),
        };
        let [unequal, unordered, done] = [(); 3].map(|()| self.out.new_label());
        self.x64_ucomis(size, dst, rhs.into(), avx);
        self.out.branch(X64Branch::If(CC::Ne), unequal);
        self.out.branch(X64Branch::If(CC::P), unordered);
        self.x64_float_bits(dst, merge, dst, rhs, avx);
        self.out.branch(X64Branch::Jump, done);
        self.out.bind(unordered);
        self.x64_float(dst, FloatOp::Add, size, dst, rhs.into(), avx);
        self.out.branch(X64Branch::Jump, done);
        self.out.bind(unequal);
        self.x64_float(dst, pick, size, dst, rhs.into(), avx);
        self.out.bind(done);
    }
}
