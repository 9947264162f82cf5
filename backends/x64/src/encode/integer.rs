//! Picks the shortest encoding of an integer instruction for its operands.

use super::{Assembler, Imm, Opcode, Place, Rm};
use crate::context::rules::{AluOp, Amode, Base, Index, RegImm, RegMem, RegMemImm, Size, UnaryOp};
use isle_backend::Reg;

pub const LEA: Opcode = Opcode::new("8D");
pub const MOV_LOAD: Opcode = Opcode::new("8B");
pub const MOVSXD: Opcode = Opcode::new("63");
const MOV_IMM: Opcode = Opcode::new("C7 /0");
const MOV_IMM_TO_REG: Opcode = Opcode::new("B8");
const TEST_IMM: Opcode = Opcode::new("F7 /0");
const TEST_ACCUMULATOR: Opcode = Opcode::new("A9");
const BT_IMM: Opcode = Opcode::new("0F BA /4");

/// The immediate as one byte, if the hardware's sign extension gives it back.
#[inline]
fn short(size: Size, imm: i32) -> Option<Imm> {
    let imm = if size == Size::S16 {
        (imm as i16).into()
    } else {
        imm
    };
    let fits = i8::try_from(imm).is_ok() && size != Size::S8;
    fits.then(|| Imm::byte(imm as u8))
}

impl Assembler<'_> {
    /// `op reg, r/m` or `op r/m, reg`, with both operands of one size.
    #[inline]
    pub fn sized(&mut self, code: Opcode, size: Size, reg: Reg, rm: impl Place) {
        let code = code.both_sized(size);
        self.legacy(code, reg.hw(), rm, Imm::NONE);
    }

    /// `op r/m`, where a digit completes the opcode.
    #[inline]
    pub fn unary(&mut self, code: Opcode, size: Size, rm: impl Place, imm: Imm) {
        self.legacy(code.sized(size), code.digit, rm, imm);
    }

    #[inline]
    pub fn extension(&mut self, code: Opcode, from: Size, to: Size, dst: Reg, src: RegMem) {
        let code = Opcode {
            is_wide: to == Size::S64,
            has_16_bits: false,
            ..code.sized(from)
        };
        self.legacy(code, dst.hw(), src, Imm::NONE);
    }

    pub fn immediate(&mut self, dst: Reg, imm: u64) {
        if let Ok(low) = u32::try_from(imm) {
            self.plus_register(MOV_IMM_TO_REG, dst);
            self.out.bytes.extend_from_slice(&low.to_le_bytes());
        } else if let Ok(signed) = i32::try_from(imm as i64) {
            self.unary(MOV_IMM, Size::S64, dst, Imm::full(Size::S64, signed));
        } else {
            self.plus_register(MOV_IMM_TO_REG.sized(Size::S64), dst);
            self.out.bytes.extend_from_slice(&imm.to_le_bytes());
        }
    }

    #[inline]
    pub fn store_int(&mut self, code: Opcode, size: Size, address: Amode, src: RegImm) {
        let address = address.rm(self);
        match src {
            RegImm::Reg { reg } => self.sized(code, size, reg, address),
            RegImm::Imm { imm } => self.unary(MOV_IMM, size, address, Imm::full(size, imm)),
        }
    }

    /// The form with a one-byte immediate follows that with a full one by two opcodes.
    #[inline]
    pub fn with_shortest_immediate(
        &mut self,
        code: Opcode,
        size: Size,
        reg: u8,
        rm: impl Place,
        imm: i32,
    ) {
        let (code, imm) = match short(size, imm) {
            Some(short) => (code.plus(2), short),
            None => (code, Imm::full(size, imm)),
        };
        self.legacy(code.sized(size), reg, rm, imm);
    }

    /// With al, ax, eax or rax, an immediate needs no ModRM byte.
    fn on_accumulator(&mut self, code: Opcode, size: Size, imm: i32) {
        self.bare(code.sized(size));
        self.put_immediate(Imm::full(size, imm));
    }

    /// `code` is that of `op r/m, reg`, with the digit of `op r/m, imm`.
    #[inline]
    pub fn alu(&mut self, code: Opcode, size: Size, lhs: impl Place, rhs: RegMemImm) {
        match (lhs.rm(self), rhs) {
            (lhs, RegMemImm::Reg { reg }) => self.sized(code, size, reg, lhs),
            (Rm::Reg(0), RegMemImm::Imm { imm }) if short(size, imm).is_none() => {
                self.on_accumulator(code.plus(4), size, imm)
            }
            (lhs, RegMemImm::Imm { imm }) => {
                self.with_shortest_immediate(code.with_byte(0x81), size, code.digit, lhs, imm)
            }
            (Rm::Reg(number), RegMemImm::Mem { address }) => {
                let code = code.plus(2).both_sized(size);
                self.legacy(code, number, address, Imm::NONE)
            }
            _ => unreachable!("no form has two operands in memory"),
        }
    }

    #[inline]
    pub fn test(&mut self, code: Opcode, size: Size, lhs: RegMem, rhs: RegImm) {
        match (lhs.rm(self), rhs) {
            (lhs, RegImm::Reg { reg }) => self.sized(code, size, reg, lhs),
            (Rm::Reg(0), RegImm::Imm { imm }) => self.on_accumulator(TEST_ACCUMULATOR, size, imm),
            (lhs, RegImm::Imm { imm }) => self.unary(TEST_IMM, size, lhs, Imm::full(size, imm)),
        }
    }

    pub fn bit_test(&mut self, code: Opcode, size: Size, src: Reg, bit: RegImm) {
        match bit {
            RegImm::Reg { reg } => self.sized(code, size, reg, src),
            RegImm::Imm { imm } => self.unary(BT_IMM, size, src, Imm::byte(imm as u8)),
        }
    }

    /// `code` is that of the shift by `cl`.
    #[inline]
    pub fn shift(&mut self, code: Opcode, size: Size, dst: Reg, count: RegImm) {
        let (code, imm) = match count {
            RegImm::Reg { .. } => (code, Imm::NONE),
            RegImm::Imm { imm } if imm as u8 == 1 => (code.with_byte(0xd1), Imm::NONE),
            RegImm::Imm { imm } => (code.with_byte(0xc1), Imm::byte(imm as u8)),
        };
        self.unary(code, size, dst, imm);
    }

    /// `lea`, or a shorter instruction if `dst` is one of two terms.
    #[inline]
    pub fn sum(&mut self, size: Size, dst: Reg, address: Amode) {
        let addend = match address {
            Amode::Sum {
                base: Base::Reg { reg: base },
                index,
                offset,
            } => match (index, offset) {
                (Index::None, imm) if base == dst => Some(RegMemImm::Imm { imm }),
                (Index::Scaled { reg, shift: 0 }, 0) if base == dst => Some(reg.into()),
                (Index::Scaled { reg, shift: 0 }, 0) if reg == dst => Some(base.into()),
                _ => None,
            },
            _ => None,
        };
        match addend {
            Some(RegMemImm::Imm { imm: 1 }) => self.x64_unary(dst, UnaryOp::Inc, size, dst),
            Some(RegMemImm::Imm { imm: -1 }) => self.x64_unary(dst, UnaryOp::Dec, size, dst),
            Some(addend) => self.x64_alu(dst, AluOp::Add, size, dst, addend),
            None => {
                let address = self.address(address);
                self.sized(LEA, size, dst, address)
            }
        }
    }
}
