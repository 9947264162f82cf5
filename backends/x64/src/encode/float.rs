//! Instructions on the vector registers.

use super::{Assembler, X64Branch, byte, codes, reg, whole};
use crate::context::rules::{CC, FloatOp, MInst, Size};
use iced_x86::Code;
use isle_backend::Reg;

impl Assembler<'_> {
    pub(super) fn float(&mut self, inst: &MInst) {
        use MInst::*;
        match *inst {
            FloatZero { dst } => self.clear(dst),
            FloatLoad {
                size,
                dst,
                ref address,
            } => {
                let address = self.memory(address);
                self.emit(codes::FLOAT_LOAD[size as usize], [whole(dst), address]);
            }
            FloatStore {
                size,
                ref address,
                src,
            } => {
                let address = self.memory(address);
                self.emit(codes::FLOAT_STORE[size as usize], [address, whole(src)]);
            }
            // On Zen 5 this form of the move is over a cycle quicker.
            ToFloatReg { size, dst, src } if self.avx => {
                let code = if size == Size::S64 {
                    Code::VEX_Vmovq_xmm_rm64
                } else {
                    Code::VEX_Vmovd_xmm_rm32
                };
                self.emit(code, [whole(dst), reg(size, src)]);
            }
            ToFloatReg { size, dst, src } => self.emit(
                codes::TO_FLOAT_REG[size as usize],
                [whole(dst), reg(size, src)],
            ),
            ToIntReg { size, dst, src } => self.emit(
                codes::TO_INT_REG[size as usize],
                [reg(size, dst), whole(src)],
            ),
            Float {
                op,
                size,
                avx: false,
                dst,
                ref rhs,
                ..
            } => {
                self.load_form(codes::float(op).0[size as usize], size, dst, rhs);
            }
            Float {
                op,
                size,
                dst,
                lhs,
                ref rhs,
                ..
            } => {
                let rhs = self.reg_mem(size, rhs);
                self.emit(
                    codes::float(op).1[size as usize],
                    [whole(dst), whole(lhs), rhs],
                );
            }
            FloatUnary { op, size, dst, .. } => match codes::float_unary(op) {
                (codes, None) => self.emit(codes[size as usize], [whole(dst); 2]),
                (codes, Some(mode)) => {
                    self.emit(codes[size as usize], [whole(dst), whole(dst), byte(mode)])
                }
            },
            Fma {
                op,
                size,
                dst,
                factor,
                ref addend,
                ..
            } => {
                let addend = self.reg_mem(size, addend);
                self.emit(
                    codes::fma(op)[size as usize],
                    [whole(dst), whole(factor), addend],
                );
            }
            FloatCompare { size, lhs, ref rhs } => {
                self.load_form(codes::FLOAT_COMPARE[size as usize], size, lhs, rhs)
            }
            IntToFloat { from, to, dst, src } => {
                // The conversion keeps the upper lanes, and would wait for them.
                self.clear(dst);
                self.emit(
                    codes::int_to_float(to)[from as usize],
                    [whole(dst), reg(from, src)],
                );
            }
            FloatToInt { from, to, dst, src } => {
                self.emit(
                    codes::float_to_int(from)[to as usize],
                    [reg(to, dst), whole(src)],
                );
            }
            FloatMoveIf { cc, dst, rhs, .. } => {
                let done = self.out.new_label();
                self.out.branch(X64Branch::If(cc.inverted()), done);
                self.copy(dst, rhs);
                self.out.bind(done);
            }
            FloatExtreme {
                op, size, dst, rhs, ..
            } => self.extreme(op, size, dst, rhs),
            Gf2p8affine { dst, matrix, .. } => {
                self.emit(
                    Code::Gf2p8affineqb_xmm_xmmm128_imm8,
                    [whole(dst), whole(matrix), byte(0)],
                );
            }
            Clmul { high, dst, rhs, .. } => {
                self.emit(
                    Code::Pclmulqdq_xmm_xmmm128_imm8,
                    [whole(dst), whole(rhs), byte(0)],
                );
                if high {
                    self.emit(Code::Punpckhqdq_xmm_xmmm128, [whole(dst); 2]);
                }
            }
            _ => unreachable!("{inst:?} has no encoding"),
        }
    }

    fn clear(&mut self, dst: Reg) {
        self.emit(Code::Xorps_xmm_xmmm128, [whole(dst); 2]);
    }

    /// `minsd` and `maxsd` are right only for ordered, unequal operands. Equal ones may be zeros of
    /// both signs, so their bits are merged; a NaN is passed on by an addition.
    fn extreme(&mut self, op: FloatOp, size: Size, dst: Reg, rhs: Reg) {
        let args = [whole(dst), whole(rhs)];
        let merge = if op == FloatOp::Min {
            FloatOp::Or
        } else {
            FloatOp::And
        };
        let [unequal, unordered, done] = [(); 3].map(|()| self.out.new_label());
        let code = |op| codes::float(op).0[size as usize];
        self.emit(codes::FLOAT_COMPARE[size as usize], args);
        self.out.branch(X64Branch::If(CC::Ne), unequal);
        self.out.branch(X64Branch::If(CC::P), unordered);
        self.emit(code(merge), args);
        self.out.branch(X64Branch::Jump, done);
        self.out.bind(unordered);
        self.emit(code(FloatOp::Add), args);
        self.out.branch(X64Branch::Jump, done);
        self.out.bind(unequal);
        self.emit(code(op), args);
        self.out.bind(done);
    }
}
