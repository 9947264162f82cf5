//! Lays out the bytes of an instruction: prefixes, opcode, ModRM, displacement and immediate. The
//! rows in `rows/` say which parts each instruction has.

mod atomic;
mod branch;
mod float;
mod frame;
mod integer;
mod moves;
mod opcode;
mod vector;

#[cfg(test)]
pub use atomic::Update;
pub use branch::X64Branch;
pub use integer::{LEA, MOV_LOAD, MOVSXD};
pub use opcode::Opcode;

use crate::context::rules::{Amode, Base, Index, RegMem, Size, VecLen};
use crate::operands::{FrameAddress, VectorBytes};
use isle_backend::{Emitter, Label, Reg};
use opcode::{ByteRegisters, PREFIXES};

/// The number of rsp. In the `rm` field it means that a SIB byte follows, and there, no index.
const SIB: u8 = 4;
/// The number of rbp. With no displacement it means rip in the `rm` field, and no base in a SIB byte.
const NO_BASE: u8 = 5;

/// What the `rm` field names, by the hardware's numbers.
#[derive(Clone, Copy)]
pub enum Rm {
    Reg(u8),
    Memory {
        base: Option<u8>,
        index: u8,
        shift: u8,
        offset: i32,
    },
    /// Relative to rip.
    Label(Label),
    /// Relative to rip, by a displacement that the caller appends.
    Linked,
}

impl Rm {
    /// The `X` and `B` bits of a prefix: the top bits of the index and of the base or register.
    #[inline]
    fn top_bits(self) -> u8 {
        match self {
            Self::Reg(number) => number >> 3,
            Self::Memory { base, index, .. } => index >> 3 << 1 | base.unwrap_or(0) >> 3,
            Self::Label(_) | Self::Linked => 0,
        }
    }
}

/// An operand for the `rm` field. Taking an address as one records an access to the program's
/// memory, so the instruction's bytes must come next.
pub trait Place: Copy {
    fn rm(self, asm: &mut Assembler<'_>) -> Rm;

    /// The 16 bytes, if it is a vector constant, which the pool must repeat for a longer operand.
    fn pooled_block(self) -> Option<VectorBytes> {
        None
    }
}

impl Place for Rm {
    #[inline]
    fn rm(self, _: &mut Assembler<'_>) -> Rm {
        self
    }
}

impl Place for Reg {
    #[inline]
    fn rm(self, _: &mut Assembler<'_>) -> Rm {
        Rm::Reg(self.hw())
    }
}

impl Place for Amode {
    #[inline]
    fn rm(self, asm: &mut Assembler<'_>) -> Rm {
        if matches!(self, Self::Sum { .. }) {
            asm.out.mark_access();
        }
        asm.address(self)
    }

    fn pooled_block(self) -> Option<VectorBytes> {
        match self {
            Self::VectorPool { bytes } => Some(bytes),
            _ => None,
        }
    }
}

impl Place for FrameAddress {
    #[inline]
    fn rm(self, _: &mut Assembler<'_>) -> Rm {
        Rm::Memory {
            base: Some(self.base.hw_enc() as u8),
            index: SIB,
            shift: 0,
            offset: self.offset,
        }
    }
}

impl Place for RegMem {
    #[inline]
    fn rm(self, asm: &mut Assembler<'_>) -> Rm {
        match self {
            Self::Reg { reg } => reg.rm(asm),
            Self::Mem { address } => address.rm(asm),
        }
    }

    fn pooled_block(self) -> Option<VectorBytes> {
        match self {
            Self::Reg { .. } => None,
            Self::Mem { address } => address.pooled_block(),
        }
    }
}

/// The low bytes of a number, at the end of an instruction.
#[derive(Clone, Copy)]
pub struct Imm {
    value: i32,
    len: u8,
}

impl Imm {
    pub const NONE: Self = Self { value: 0, len: 0 };

    #[inline]
    pub fn byte(value: u8) -> Self {
        Self {
            value: value.into(),
            len: 1,
        }
    }

    /// As wide as the operation, or of 32 bits at most.
    #[inline]
    fn full(size: Size, value: i32) -> Self {
        Self {
            value,
            len: (1 << size as u8).min(4),
        }
    }
}

pub struct Assembler<'a> {
    pub out: &'a mut Emitter<X64Branch>,
}

impl Assembler<'_> {
    #[inline]
    fn put(&mut self, byte: u8) {
        self.out.bytes.push(byte);
    }

    #[inline]
    fn put_immediate(&mut self, imm: Imm) {
        match imm.len {
            0 => {}
            1 => self.put(imm.value as u8),
            2 => self
                .out
                .bytes
                .extend_from_slice(&(imm.value as i16).to_le_bytes()),
            _ => self.out.bytes.extend_from_slice(&imm.value.to_le_bytes()),
        }
    }

    /// Works out an address without accessing it.
    #[inline]
    fn address(&mut self, address: Amode) -> Rm {
        match address {
            Amode::Sum {
                base,
                index,
                offset,
            } => {
                let (base, offset) = match base {
                    Base::None => (None, offset),
                    Base::Reg { reg } => (Some(reg.hw()), offset),
                    Base::Slot { slot } => {
                        let total = offset.checked_add(self.out.frame.slot_offset(slot));
                        (Some(SIB), total.expect("the rules keep slot offsets near"))
                    }
                };
                let (index, shift) = match index {
                    Index::None => (SIB, 0),
                    Index::Scaled { reg, shift } => (reg.hw(), shift),
                };
                Rm::Memory {
                    base,
                    index,
                    shift,
                    offset,
                }
            }
            Amode::VectorPool { bytes } => Rm::Label(self.out.constant(&bytes)),
            Amode::Pool { size, low, high } => {
                let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
                Rm::Label(self.out.constant(&bytes[..1 << size as u8]))
            }
        }
    }

    /// All that follows the opcode. A displacement of one byte counts in `unit`s.
    #[inline(always)]
    fn put_operands(&mut self, reg: u8, rm: Rm, unit: i32, imm: Imm) {
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Reg(number) => self.put(0xc0 | reg | number & 7),
            Rm::Memory {
                base,
                index,
                shift,
                offset,
            } => {
                let (mode, value, len) = match base {
                    None => (0, offset, 4),
                    Some(base) if offset == 0 && base & 7 != NO_BASE => (0, 0, 0),
                    Some(_) if offset % unit == 0 && i8::try_from(offset / unit).is_ok() => {
                        (0x40, offset / unit, 1)
                    }
                    Some(_) => (0x80, offset, 4),
                };
                match base.map(|base| base & 7) {
                    Some(base) if index == SIB && base != SIB => self.put(mode | reg | base),
                    base => {
                        let sib = shift << 6 | (index & 7) << 3 | base.unwrap_or(NO_BASE);
                        self.out.bytes.extend_from_slice(&[mode | reg | SIB, sib]);
                    }
                }
                self.put_immediate(Imm { value, len });
            }
            Rm::Label(label) => {
                self.put(reg | NO_BASE);
                self.out.branch(
                    X64Branch::Displacement {
                        followed_by: imm.len,
                    },
                    label,
                );
            }
            Rm::Linked => self.put(reg | NO_BASE),
        }
        self.put_immediate(imm);
    }

    /// The prefixes and the opcode. `rex` has the bits `R`, `X` and `B`, and 0x40 if it must be there.
    #[inline(always)]
    fn put_opcode(&mut self, code: Opcode, rex: u8) {
        if code.has_16_bits {
            self.put(0x66);
        }
        if code.prefix != 0 {
            self.put(PREFIXES[usize::from(code.prefix & 3)]);
        }
        let rex = rex | u8::from(code.is_wide) << 3;
        if rex != 0 {
            self.put(0x40 | rex);
        }
        if code.map != 0 {
            self.put(0x0f);
            if code.map != 1 {
                self.put(if code.map == 2 { 0x38 } else { 0x3a });
            }
        }
        self.put(code.byte);
    }

    /// An instruction with no operands.
    pub fn bare(&mut self, code: Opcode) {
        self.put_opcode(code, 0);
    }

    /// An instruction whose opcode holds the number of its register.
    pub fn plus_register(&mut self, code: Opcode, reg: Reg) {
        self.put_opcode(code.plus(reg.hw() & 7), reg.hw() >> 3);
    }

    /// An instruction with a ModRM byte, and no VEX or EVEX prefix.
    #[inline]
    pub fn legacy(&mut self, code: Opcode, reg: u8, rm: impl Place, imm: Imm) {
        match rm.rm(self) {
            Rm::Reg(number) => self.legacy_on_register(code, reg, number, imm),
            memory => self.legacy_on_memory(code, reg, memory, imm),
        }
    }

    fn legacy_on_register(&mut self, code: Opcode, reg: u8, number: u8, imm: Imm) {
        let names_byte = match code.byte_registers {
            ByteRegisters::None => false,
            ByteRegisters::Rm => number >= 4,
            ByteRegisters::Both => number >= 4 || reg >= 4,
        };
        self.put_opcode(
            code,
            u8::from(names_byte) << 6 | reg >> 3 << 2 | number >> 3,
        );
        self.put_operands(reg, Rm::Reg(number), 1, imm);
    }

    fn legacy_on_memory(&mut self, code: Opcode, reg: u8, rm: Rm, imm: Imm) {
        let names_byte = code.byte_registers == ByteRegisters::Both && reg >= 4;
        self.put_opcode(
            code,
            u8::from(names_byte) << 6 | reg >> 3 << 2 | rm.top_bits(),
        );
        self.put_operands(reg, rm, 1, imm);
    }

    /// An instruction with a VEX prefix, which names one more register. That is 0 if it has none.
    #[inline]
    pub fn vex(&mut self, code: Opcode, reg: u8, extra: u8, rm: impl Place, imm: Imm) {
        let rm = rm.rm(self);
        self.put_vex(VecLen::Xmm, code, reg, extra, rm, imm);
    }

    fn put_vex(&mut self, length: VecLen, code: Opcode, reg: u8, extra: u8, rm: Rm, imm: Imm) {
        // The prefix holds the registers' bits inverted.
        let top_bits = !(reg >> 3 << 2 | rm.top_bits()) << 5;
        let rest = (!extra & 15) << 3 | (length as u8) << 2 | code.prefix;
        if code.map == 1 && !code.is_wide && rm.top_bits() == 0 {
            self.out
                .bytes
                .extend_from_slice(&[0xc5, top_bits & 0x80 | rest, code.byte]);
        } else {
            let rest = u8::from(code.is_wide) << 7 | rest;
            self.out
                .bytes
                .extend_from_slice(&[0xc4, top_bits | code.map, rest, code.byte]);
        }
        self.put_operands(reg, rm, 1, imm);
    }

    /// An SSE instruction, or its AVX form of 128 bits. Only that has the extra register.
    #[inline]
    pub fn sse(&mut self, avx: bool, code: Opcode, reg: u8, extra: u8, rm: impl Place, imm: Imm) {
        if avx {
            self.vex(code, reg, extra, rm, imm);
        } else {
            self.legacy(code, reg, rm, imm);
        }
    }
}
