//! Turns allocated instructions into bytes, through iced-x86.

mod branch;
mod codes;
mod float;
mod frame;
mod integer;
mod moves;

pub use branch::X64Branch;

use crate::context::rules::{Amode, Base, Index, RegImm, RegMem, RegMemImm, Size};
use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use isle_backend::{Emitter, Label, Reg, RegClass};

/// An operand as iced takes it.
#[derive(Clone, Copy)]
enum Arg {
    Reg(Register),
    Mem {
        base: Register,
        index: Register,
        shift: u8,
        offset: i32,
    },
    /// Relative to rip, and last in its instruction. With no label, the linker fills it in.
    Relative(Option<Label>),
    Imm(OpKind, i64),
}

/// A general register at this size, or a vector register.
#[inline]
fn sized(size: Size, reg: Reg) -> Register {
    let number = u32::from(reg.hw());
    match (reg.class(), size) {
        // iced has ah to bh between bl and spl.
        (RegClass::Int, Size::S8) => Register::AL + if number < 4 { number } else { number + 4 },
        (RegClass::Int, Size::S16) => Register::AX + number,
        (RegClass::Int, Size::S32) => Register::EAX + number,
        (RegClass::Int, Size::S64) => Register::RAX + number,
        _ => Register::XMM0 + number,
    }
}

#[inline]
fn reg(size: Size, reg: Reg) -> Arg {
    Arg::Reg(sized(size, reg))
}

#[inline]
fn whole(register: Reg) -> Arg {
    reg(Size::S64, register)
}

fn based(base: Register, offset: i32) -> Arg {
    Arg::Mem {
        base,
        index: Register::None,
        shift: 0,
        offset,
    }
}

fn byte(imm: u8) -> Arg {
    Arg::Imm(OpKind::Immediate8, imm.into())
}

/// An immediate as wide as the operation, or of 32 bits at most.
fn full_imm(size: Size, imm: i32) -> Arg {
    use OpKind::*;
    Arg::Imm(
        [Immediate8, Immediate16, Immediate32, Immediate32to64][size as usize],
        imm.into(),
    )
}

/// An immediate of one byte, whose sign the hardware extends.
fn short_imm(size: Size, imm: i32) -> Option<Arg> {
    use OpKind::*;
    let kind = [Immediate8, Immediate8to16, Immediate8to32, Immediate8to64][size as usize];
    i8::try_from(imm).ok().map(|imm| Arg::Imm(kind, imm.into()))
}

pub struct Assembler<'a> {
    pub avx: bool,
    pub encoder: &'a mut Encoder,
    pub out: &'a mut Emitter<X64Branch>,
}

impl Assembler<'_> {
    #[inline]
    fn emit<const N: usize>(&mut self, code: Code, args: [Arg; N]) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let mut label = None;
        for (position, arg) in (0..).zip(args) {
            match arg {
                Arg::Reg(register) => instruction.set_op_register(position, register),
                Arg::Mem {
                    base,
                    index,
                    shift,
                    offset,
                } => {
                    instruction.set_op_kind(position, OpKind::Memory);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(1 << shift);
                    instruction.set_memory_displacement64(i64::from(offset) as u64);
                    // 1 asks for the shortest displacement that fits.
                    instruction.set_memory_displ_size(if base == Register::None {
                        8
                    } else {
                        (offset != 0).into()
                    });
                }
                Arg::Relative(target) => {
                    instruction.set_op_kind(position, OpKind::Memory);
                    instruction.set_memory_base(Register::RIP);
                    instruction.set_memory_displ_size(8);
                    label = target;
                }
                Arg::Imm(kind, imm) => {
                    instruction.set_op_kind(position, kind);
                    instruction.set_immediate_i64(position, imm);
                }
            }
        }
        self.encode(&instruction);
        if let Some(label) = label {
            self.drop_displacement();
            self.out.branch(X64Branch::Displacement, label);
        }
    }

    fn encode(&mut self, instruction: &Instruction) {
        self.encoder.set_buffer(std::mem::take(&mut self.out.bytes));
        if let Err(error) = self.encoder.encode(instruction, 0) {
            panic!("cannot encode {:?}: {error}", instruction.code());
        }
        self.out.bytes = self.encoder.take_buffer();
    }

    fn drop_displacement(&mut self) {
        self.out.bytes.truncate(self.out.bytes.len() - 4);
    }

    #[inline]
    fn memory(&mut self, address: &Amode) -> Arg {
        match *address {
            Amode::Sum {
                ref base,
                ref index,
                offset,
            } => {
                let (base, offset) = match *base {
                    Base::None => (Register::None, offset),
                    Base::Reg { reg } => (sized(Size::S64, reg), offset),
                    Base::Slot { slot } => {
                        let start = self.out.frame.slot_offset(slot);
                        (
                            Register::RSP,
                            offset
                                .checked_add(start)
                                .expect("the rules keep slot offsets near"),
                        )
                    }
                };
                match *index {
                    Index::None => based(base, offset),
                    Index::Scaled { reg, shift } => Arg::Mem {
                        base,
                        index: sized(Size::S64, reg),
                        shift,
                        offset,
                    },
                }
            }
            Amode::Pool { size, low, high } => {
                let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
                Arg::Relative(Some(self.out.constant(&bytes[..size.bits() as usize / 8])))
            }
        }
    }

    #[inline]
    fn reg_mem(&mut self, size: Size, operand: &RegMem) -> Arg {
        match operand {
            RegMem::Reg { reg: register } => reg(size, *register),
            RegMem::Mem { address } => self.memory(address),
        }
    }

    #[inline]
    fn reg_mem_imm(&mut self, size: Size, operand: &RegMemImm) -> Arg {
        match operand {
            RegMemImm::Reg { reg: register } => reg(size, *register),
            RegMemImm::Mem { address } => self.memory(address),
            RegMemImm::Imm { imm } => full_imm(size, *imm),
        }
    }

    #[inline]
    fn reg_imm(size: Size, operand: &RegImm) -> Arg {
        match *operand {
            RegImm::Reg { reg: register } => reg(size, register),
            RegImm::Imm { imm } => full_imm(size, imm),
        }
    }
}
