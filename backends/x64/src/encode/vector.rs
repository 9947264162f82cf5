//! Vector instructions at each length: in their SSE, VEX or EVEX form.
//!
//! Only the first 16 vector registers are used. The mask register `k1` is never allocated: the few
//! sequences that need it set it and read it within one row.

use super::opcode::Evex;
use super::{Assembler, Imm, Opcode, Place, Rm};
use crate::context::rules::{Amode, Packed, PackedImm, RegImm, RegMem, Size, VecLen};
use isle_backend::Reg;
use isle_ir::IntCC;

const K1: u8 = 1;

/// What decides the prefix of a vector instruction, beside its opcode.
#[derive(Clone, Copy)]
pub struct Encoding {
    avx: bool,
    length: VecLen,
    /// The size in bytes of an operand in memory.
    memory: u32,
    /// The number of the mask register that chooses lanes, or 0.
    mask: u8,
    /// Whether the other lanes of the result become zero.
    is_zeroing: bool,
    /// The size of the lanes, if the instruction is a comparison.
    compared: Option<Size>,
}

impl VecLen {
    /// For an instruction whose operands all have this length.
    #[inline]
    pub fn with(self, avx: bool) -> Encoding {
        Encoding {
            avx,
            length: self,
            memory: self.bytes(),
            mask: 0,
            is_zeroing: false,
            compared: None,
        }
    }
}

impl Encoding {
    #[inline]
    pub fn reading(self, memory: u32) -> Self {
        Self { memory, ..self }
    }

    pub fn zeroing(self) -> Self {
        Self {
            is_zeroing: true,
            ..self
        }
    }

    /// At 512 bits a comparison sets a mask register, so a second instruction must fill the lanes.
    #[inline]
    pub fn comparing(self, compared: Option<Size>) -> Self {
        Self { compared, ..self }
    }
}

impl Packed {
    #[inline]
    pub fn compared_size(self) -> Option<Size> {
        match self {
            Self::Pcmpeqb | Self::Pcmpgtb => Some(Size::S8),
            Self::Pcmpeqw | Self::Pcmpgtw => Some(Size::S16),
            Self::Pcmpeqd | Self::Pcmpgtd => Some(Size::S32),
            Self::Pcmpeqq | Self::Pcmpgtq => Some(Size::S64),
            _ => None,
        }
    }
}

impl PackedImm {
    #[inline]
    pub fn compared_size(self) -> Option<Size> {
        match self {
            Self::Cmpps => Some(Size::S32),
            Self::Cmppd => Some(Size::S64),
            _ => None,
        }
    }
}

impl Opcode {
    /// AVX-512 has one opcode for lanes of 8 and 16 bits, and another for 32 and 64. The `W` bit
    /// chooses the wider of each pair.
    fn for_lanes(self, size: Size, byte_for_words: u8) -> Self {
        Self {
            byte: if size.is_word() {
                byte_for_words
            } else {
                self.byte
            },
            is_wide: matches!(size, Size::S16 | Size::S64),
            ..self
        }
    }

    /// The opcodes that change the width of lanes are in the order `bw bd bq wd wq dq`.
    pub fn between(self, narrow: Size, wide: Size) -> Self {
        self.plus([0, 2, 3, 0][narrow as usize] + wide as u8 - 1)
    }
}

impl Assembler<'_> {
    /// `extra` is the register that only VEX and EVEX name, or 0 if the instruction has none.
    #[inline]
    pub fn vector(
        &mut self,
        how: Encoding,
        code: Opcode,
        reg: u8,
        extra: u8,
        rm: impl Place,
        imm: Imm,
    ) {
        let rm = match rm.pooled_block() {
            Some(block) => Rm::Label(
                self.out
                    .repeated_constant(block, how.memory.max(16) as usize),
            ),
            None => rm.rm(self),
        };
        self.put_vector(how, code, reg, extra, rm, imm);
    }

    fn put_vector(&mut self, how: Encoding, code: Opcode, reg: u8, extra: u8, rm: Rm, imm: Imm) {
        if !how.avx {
            self.legacy(code, reg, rm, imm);
        } else if how.length != VecLen::Zmm && code.evex != Evex::Always {
            self.put_vex(how.length, code, reg, extra, rm, imm);
        } else if let Some(size) = how.compared {
            self.put_evex(how, code, K1, extra, rm, imm);
            let fill = const { Opcode::new("F3 0F 38 28") }.for_lanes(size, 0x38);
            self.put_evex(how, fill, reg, 0, Rm::Reg(K1), Imm::NONE);
        } else {
            self.put_evex(how, code, reg, extra, rm, imm);
        }
    }

    fn put_evex(&mut self, how: Encoding, code: Opcode, reg: u8, extra: u8, rm: Rm, imm: Imm) {
        let is_wide = code.is_wide || code.evex == Evex::WideAt512;
        // The registers' bits are inverted, and so are the fifth bits that we never use.
        self.out.bytes.extend_from_slice(&[
            0x62,
            !(reg >> 3 << 2 | rm.top_bits()) << 5 | 0x10 | code.map,
            u8::from(is_wide) << 7 | (!extra & 15) << 3 | 4 | code.prefix,
            u8::from(how.is_zeroing) << 7 | (how.length as u8) << 5 | 0x08 | how.mask,
            code.byte,
        ]);
        self.put_operands(reg, rm, how.memory as i32, imm);
    }

    /// `code` is that of the shift by a register, with the digit of the shift by an immediate.
    pub fn shift_lanes(&mut self, how: Encoding, code: Opcode, dst: Reg, src: Reg, count: RegImm) {
        match count {
            RegImm::Reg { reg } => self.vector(how, code, dst.hw(), src.hw(), reg, Imm::NONE),
            RegImm::Imm { imm } => {
                let code = code.with_byte(0x70 | code.byte & 3);
                self.vector(how, code, code.digit, dst.hw(), src, Imm::byte(imm as u8))
            }
        }
    }

    /// Sets a bit of `k1` for each pair of lanes of 512-bit vectors that meets the condition.
    pub fn compare_to_mask(&mut self, cc: IntCC, size: Size, lhs: Reg, rhs: RegMem) {
        let predicate = match cc {
            IntCC::Eq => 0,
            IntCC::Slt | IntCC::Ult => 1,
            IntCC::Sle | IntCC::Ule => 2,
            IntCC::Ne => 4,
            IntCC::Sge | IntCC::Uge => 5,
            IntCC::Sgt | IntCC::Ugt => 6,
        };
        let unsigned = const { Opcode::new("66 0F 3A 3E") }.for_lanes(size, 0x1e);
        let code = unsigned.plus(cc.is_signed().into());
        self.vector(
            VecLen::Zmm.with(true),
            code,
            K1,
            lhs.hw(),
            rhs,
            Imm::byte(predicate),
        );
    }

    /// Takes the lanes of `set` where `k1` has a one, and elsewhere those of `clear`.
    pub fn blend_by_mask(&mut self, size: Size, dst: Reg, set: Reg, clear: Reg) {
        let code = const { Opcode::new("66 0F 38 66") }.for_lanes(size, 0x64);
        let how = Encoding {
            mask: K1,
            ..VecLen::Zmm.with(true)
        };
        self.vector(how, code, dst.hw(), clear.hw(), set, Imm::NONE);
    }

    /// Loads or stores the lanes that `mask` chooses, by way of `k1`. `code` is that for bytes.
    pub fn move_lanes(
        &mut self,
        how: Encoding,
        code: Opcode,
        size: Size,
        vector: Reg,
        address: Amode,
        mask: Reg,
    ) {
        let kmovq = const { Opcode::new("F2 0F 92 W") };
        self.vex(kmovq, K1, 0, mask, Imm::NONE);
        let code = Opcode {
            // Lanes of 32 and 64 bits have `F3` in the place of `F2`.
            prefix: code.prefix - u8::from(size.is_word()),
            ..code.for_lanes(size, code.byte)
        };
        self.vector(
            Encoding { mask: K1, ..how },
            code,
            vector.hw(),
            0,
            address,
            Imm::NONE,
        );
    }

    /// The top bit of each lane of a 512-bit vector, by way of `k1`.
    pub fn signs_by_mask(&mut self, size: Size, dst: Reg, src: Reg) {
        let to_mask = const { Opcode::new("F3 0F 38 29") }.for_lanes(size, 0x39);
        self.vector(VecLen::Zmm.with(true), to_mask, K1, 0, src, Imm::NONE);
        let kmovq = const { Opcode::new("F2 0F 93 W") };
        self.vex(kmovq, dst.hw(), 0, Rm::Reg(K1), Imm::NONE);
    }
}
