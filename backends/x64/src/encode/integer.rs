//! Instructions on the general registers.

use super::{Arg, Assembler, byte, codes, full_imm, reg, short_imm, whole};
use crate::context::rules::{AluOp, Amode, Base, Index, MInst, RegImm, RegMem, Size};
use iced_x86::{Code, OpKind, Register};
use isle_backend::Reg;

impl Assembler<'_> {
    pub fn instruction(&mut self, inst: &MInst) {
        use MInst::*;
        match *inst {
            Zero { dst } => self.alu(
                AluOp::Xor,
                Size::S32,
                reg(Size::S32, dst),
                reg(Size::S32, dst),
            ),
            Imm { dst, bits } => self.immediate(dst, bits),
            Extend {
                signed,
                from,
                to,
                dst,
                ref src,
            } => {
                let (codes, to) = match (signed, to) {
                    (false, _) if from == Size::S64 => (codes::ZERO_EXTEND, from),
                    (false, _) => (codes::ZERO_EXTEND, Size::S32),
                    (true, Size::S64) => (codes::SIGN_EXTEND_64, to),
                    (true, _) => (codes::SIGN_EXTEND_32, to),
                };
                let src = self.reg_mem(from, src);
                self.emit(codes[from as usize], [reg(to, dst), src]);
            }
            Store {
                size,
                ref address,
                ref src,
            } => {
                let codes = if matches!(src, RegImm::Imm { .. }) {
                    codes::STORE_IMM
                } else {
                    codes::STORE
                };
                let address = self.memory(address);
                self.emit(codes[size as usize], [address, Self::reg_imm(size, src)]);
            }
            Lea {
                size,
                dst,
                ref address,
            } => self.lea(size, dst, address),
            Alu {
                op,
                size,
                lhs,
                ref rhs,
                ..
            }
            | Compare {
                op,
                size,
                lhs,
                ref rhs,
            } => {
                let rhs = self.reg_mem_imm(size, rhs);
                self.alu(op, size, reg(size, lhs), rhs);
            }
            AluMem {
                op,
                size,
                ref address,
                ref rhs,
            } => {
                let address = self.memory(address);
                self.alu(op, size, address, Self::reg_imm(size, rhs));
            }
            BitTest {
                size,
                src,
                bit: RegImm::Reg { reg: bit },
            } => {
                self.emit(codes::BT[size as usize], [reg(size, src), reg(size, bit)]);
            }
            BitTest {
                size,
                src,
                bit: RegImm::Imm { imm },
            } => {
                self.emit(
                    codes::BT_IMM[size as usize],
                    [reg(size, src), byte(imm as u8)],
                );
            }
            Unary { op, size, dst, .. } => {
                self.emit(codes::unary(op)[size as usize], [reg(size, dst)])
            }
            Shift {
                op,
                size,
                dst,
                ref count,
                ..
            } => {
                let (form, count) = match *count {
                    RegImm::Reg { .. } => (0, Arg::Reg(Register::CL)),
                    RegImm::Imm { imm } => (if imm == 1 { 1 } else { 2 }, byte(imm as u8)),
                };
                self.emit(
                    codes::shift(op)[form][size as usize],
                    [reg(size, dst), count],
                );
            }
            Rorx {
                size,
                dst,
                ref src,
                count,
            } => {
                let src = self.reg_mem(size, src);
                self.emit(
                    codes::RORX[size as usize],
                    [reg(size, dst), src, byte(count)],
                );
            }
            Bits {
                op,
                size,
                dst,
                ref src,
            } => self.load_form(codes::bits(op)[size as usize], size, dst, src),
            Vex {
                op,
                size,
                dst,
                reg: register,
                ref rm,
            } => {
                let (codes, register_first) = codes::vex(op);
                let (register, rm) = (reg(size, register), self.reg_mem(size, rm));
                let (first, second) = if register_first {
                    (register, rm)
                } else {
                    (rm, register)
                };
                self.emit(codes[size as usize], [reg(size, dst), first, second]);
            }
            Crc32c {
                size,
                dst,
                ref data,
                ..
            } => {
                let crc_size = if size == Size::S64 { size } else { Size::S32 };
                let data = self.reg_mem(size, data);
                self.emit(codes::CRC32C[size as usize], [reg(crc_size, dst), data]);
            }
            Mul {
                size, dst, ref rhs, ..
            } => self.load_form(codes::IMUL[size as usize], size, dst, rhs),
            MulImm {
                size,
                dst,
                ref src,
                imm,
            } => {
                let short = short_imm(size, imm).map(|imm| (codes::IMUL_SHORT, imm));
                let (codes, imm) = short.unwrap_or((codes::IMUL_FULL, full_imm(size, imm)));
                let src = self.reg_mem(size, src);
                self.emit(codes[size as usize], [reg(size, dst), src, imm]);
            }
            MulWide {
                signed,
                size,
                ref rhs,
                ..
            } => {
                let rhs = self.reg_mem(size, rhs);
                self.emit(
                    if signed { codes::IMUL_WIDE } else { codes::MUL }[size as usize],
                    [rhs],
                );
            }
            SignFill { size, .. } => self.emit(codes::SIGN_FILL[size as usize], []),
            Div {
                signed,
                size,
                divisor,
                fault,
                ..
            } => {
                self.out.mark_trap(fault);
                self.emit(
                    if signed { codes::IDIV } else { codes::DIV }[size as usize],
                    [reg(size, divisor)],
                );
            }
            Set { cc, dst } => self.emit(codes::set(cc), [reg(Size::S8, dst)]),
            Cmov {
                cc,
                size,
                dst,
                ref rhs,
                ..
            } => self.load_form(codes::cmov(cc, size), size, dst, rhs),
            CarryMask { size, dst } => self.emit(codes::SBB[size as usize], [reg(size, dst); 2]),
            Trap { .. } | TrapIf { .. } | Branch { .. } | BranchEither { .. } | Switch { .. } => {
                self.control(inst)
            }
            _ => self.float(inst),
        }
    }

    /// The common form `op reg, r/m`.
    #[inline]
    pub(super) fn load_form(&mut self, code: Code, size: Size, dst: Reg, src: &RegMem) {
        let src = self.reg_mem(size, src);
        self.emit(code, [reg(size, dst), src]);
    }

    pub(super) fn immediate(&mut self, dst: Reg, bits: u64) {
        if let Ok(low) = u32::try_from(bits) {
            self.emit(
                Code::Mov_r32_imm32,
                [reg(Size::S32, dst), full_imm(Size::S32, low as i32)],
            );
        } else if let Ok(signed) = i32::try_from(bits as i64) {
            self.emit(
                Code::Mov_rm64_imm32,
                [whole(dst), full_imm(Size::S64, signed)],
            );
        } else {
            self.emit(
                Code::Mov_r64_imm64,
                [whole(dst), Arg::Imm(OpKind::Immediate64, bits as i64)],
            );
        }
    }

    /// Picks the shortest encoding for these operands.
    pub(super) fn alu(&mut self, op: AluOp, size: Size, lhs: Arg, rhs: Arg) {
        let codes = codes::alu(op);
        let size_index = size as usize;
        let (code, args) = match (lhs, rhs) {
            (_, Arg::Reg(_)) => (codes.to_rm[size_index], [lhs, rhs]),
            (_, Arg::Imm(_, imm)) => match short_imm(size, imm as i32) {
                Some(short) if codes.short_imm[size_index] != Code::INVALID => {
                    (codes.short_imm[size_index], [lhs, short])
                }
                _ if matches!(
                    lhs,
                    Arg::Reg(Register::AL | Register::AX | Register::EAX | Register::RAX)
                ) =>
                {
                    (codes.accumulator[size_index], [lhs, rhs])
                }
                _ => (codes.full_imm[size_index], [lhs, rhs]),
            },
            _ if op == AluOp::Test => (codes.to_rm[size_index], [rhs, lhs]),
            _ => (codes.from_rm[size_index], [lhs, rhs]),
        };
        self.emit(code, args);
    }

    /// No rule keeps the flags across a `Lea`, so it may become an `add`.
    fn lea(&mut self, size: Size, dst: Reg, address: &Amode) {
        let addend = match *address {
            Amode::Sum {
                base: Base::Reg { reg: base },
                ref index,
                offset,
            } => match (index, offset) {
                (Index::None, _) if base == dst => Some(full_imm(size, offset)),
                (
                    &Index::Scaled {
                        reg: index,
                        shift: 0,
                    },
                    0,
                ) if base == dst => Some(reg(size, index)),
                (
                    &Index::Scaled {
                        reg: index,
                        shift: 0,
                    },
                    0,
                ) if index == dst => Some(reg(size, base)),
                _ => None,
            },
            _ => None,
        };
        match addend {
            Some(addend) => self.alu(AluOp::Add, size, reg(size, dst), addend),
            None => {
                let address = self.memory(address);
                self.emit(codes::LEA[size as usize], [reg(size, dst), address]);
            }
        }
    }
}
