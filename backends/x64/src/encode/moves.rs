//! The allocator's moves.

use super::frame::at;
use super::{Arg, Assembler, reg, whole};
use crate::context::rules::Size;
use iced_x86::Code;
use isle_backend::{PReg, Reg, RegClass, Width};

impl Assembler<'_> {
    pub fn copy(&mut self, to: Reg, from: Reg) {
        let code = match to.class() {
            RegClass::Int => Code::Mov_r64_rm64,
            RegClass::Float => Code::Movaps_xmm_xmmm128,
        };
        self.emit(code, [whole(to), whole(from)]);
    }

    pub fn load(&mut self, to: Reg, (base, offset): (PReg, i32), width: Width) {
        let code = match (to.class(), width) {
            (RegClass::Int, _) => Code::Mov_r64_rm64,
            (RegClass::Float, Width::Bytes8) => Code::Movsd_xmm_xmmm64,
            (RegClass::Float, Width::Bytes16) => Code::Movups_xmm_xmmm128,
        };
        self.emit(code, [whole(to), at(base, offset)]);
    }

    pub fn store(&mut self, (base, offset): (PReg, i32), from: Reg, width: Width) {
        let code = match (from.class(), width) {
            (RegClass::Int, _) => Code::Mov_rm64_r64,
            (RegClass::Float, Width::Bytes8) => Code::Movsd_xmmm64_xmm,
            (RegClass::Float, Width::Bytes16) => Code::Movups_xmmm128_xmm,
        };
        self.emit(code, [at(base, offset), whole(from)]);
    }

    pub fn load_constant(&mut self, to: Reg, bits: u64, keep_flags: bool) {
        match (to.class(), bits) {
            (RegClass::Int, 0) if !keep_flags => {
                self.emit(Code::Xor_rm32_r32, [reg(Size::S32, to); 2])
            }
            (RegClass::Int, _) => self.immediate(to, bits),
            (RegClass::Float, 0) => self.emit(Code::Xorps_xmm_xmmm128, [whole(to); 2]),
            (RegClass::Float, _) => {
                let literal = Arg::Relative(Some(self.out.constant(&bits.to_le_bytes())));
                self.emit(Code::Movsd_xmm_xmmm64, [whole(to), literal]);
            }
        }
    }
}
