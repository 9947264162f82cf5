//! The moves that the allocator and the driver ask for.

use super::Assembler;
use crate::context::rules::{Amode, FrameOp, Size, SpillOp};
use crate::operands::FrameAddress;
use isle_backend::{PReg, Reg, RegClass, Width};

/// With AVX, every instruction on a vector register takes its AVX form. An SSE form would be slow
/// while any register holds a long vector.
impl Assembler<'_> {
    #[inline]
    pub fn copy(&mut self, to: Reg, from: Reg, width: Width, avx: bool) {
        match to.class() {
            RegClass::Int => self.copy_integer(to, from),
            RegClass::Float => self.copy_vector(width.into(), to, from, avx),
        }
    }

    pub fn load(&mut self, to: Reg, (base, offset): (PReg, i32), width: Width, avx: bool) {
        let (at, length) = (FrameAddress { base, offset }, width.into());
        match (to.class(), width) {
            (RegClass::Int, _) => self.on_frame(FrameOp::Load, to, at),
            (_, Width::Bytes8) => self.spill(SpillOp::LoadDouble, length, to, at, avx),
            _ => self.spill(SpillOp::LoadVector, length, to, at, avx),
        }
    }

    pub fn store(&mut self, (base, offset): (PReg, i32), from: Reg, width: Width, avx: bool) {
        let (at, length) = (FrameAddress { base, offset }, width.into());
        match (from.class(), width) {
            (RegClass::Int, _) => self.on_frame(FrameOp::Store, from, at),
            (_, Width::Bytes8) => self.spill(SpillOp::StoreDouble, length, from, at, avx),
            _ => self.spill(SpillOp::StoreVector, length, from, at, avx),
        }
    }

    pub fn load_constant(&mut self, to: Reg, bits: u64, keep_flags: bool, avx: bool) {
        match (to.class(), bits) {
            (RegClass::Int, 0) if !keep_flags => self.x64_zero(to),
            (RegClass::Int, _) => self.x64_mov_imm(to, bits),
            (RegClass::Float, 0) => self.x64_float_zero(to, avx),
            (RegClass::Float, _) => {
                let (low, high) = (bits as u32, (bits >> 32) as u32);
                // A load of 4 bytes clears the rest.
                let size = if high == 0 { Size::S32 } else { Size::S64 };
                self.x64_float_load(to, size, Amode::Pool { size, low, high }, avx);
            }
        }
    }
}
