//! The moves that the allocator and the driver ask for.

use super::Assembler;
use crate::context::rules::{Amode, CopyOp, FrameOp, Size};
use crate::operands::FrameAddress;
use isle_backend::{PReg, Reg, RegClass, Width};

impl Assembler<'_> {
    #[inline]
    pub fn copy(&mut self, to: Reg, from: Reg) {
        match to.class() {
            RegClass::Int => self.copy_register(CopyOp::Mov, to, from),
            RegClass::Float => self.copy_register(CopyOp::Movaps, to, from),
        }
    }

    pub fn load(&mut self, to: Reg, (base, offset): (PReg, i32), width: Width) {
        let op = match (to.class(), width) {
            (RegClass::Int, _) => FrameOp::Load,
            (RegClass::Float, Width::Bytes8) => FrameOp::LoadDouble,
            (RegClass::Float, Width::Bytes16) => FrameOp::LoadVector,
        };
        self.on_frame(op, to, FrameAddress { base, offset });
    }

    pub fn store(&mut self, (base, offset): (PReg, i32), from: Reg, width: Width) {
        let op = match (from.class(), width) {
            (RegClass::Int, _) => FrameOp::Store,
            (RegClass::Float, Width::Bytes8) => FrameOp::StoreDouble,
            (RegClass::Float, Width::Bytes16) => FrameOp::StoreVector,
        };
        self.on_frame(op, from, FrameAddress { base, offset });
    }

    pub fn load_constant(&mut self, to: Reg, bits: u64, keep_flags: bool) {
        match (to.class(), bits) {
            (RegClass::Int, 0) if !keep_flags => self.x64_zero(to),
            (RegClass::Int, _) => self.x64_mov_imm(to, bits),
            (RegClass::Float, 0) => self.x64_float_zero(to),
            (RegClass::Float, _) => {
                let (low, high) = (bits as u32, (bits >> 32) as u32);
                // A load of 4 bytes clears the rest.
                let size = if high == 0 { Size::S32 } else { Size::S64 };
                self.x64_float_load(to, size, Amode::Pool { size, low, high });
            }
        }
    }
}
