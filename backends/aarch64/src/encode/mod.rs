//! The assembler: what the rows' encoders share, and the short sequences that are made of rows.
//! It works on physical registers, and none of these sequences changes the flags.

mod atomic;
mod branch;
mod frame;
mod moves;

pub use branch::Branch;

use crate::imm::{Imm12, Step, steps_to_build};
use crate::operands::{Condition, RA, RD, RM, RN};
use crate::rules::Size::{S32, S64};
use crate::rules::*;
use isle_backend::{Emitter, JumpTable, PReg, Reg, RegClass};

pub const fn x(number: usize) -> Reg {
    Reg::physical(PReg::new(number, RegClass::Int))
}

// The two registers that the procedure call standard sets aside for such sequences.
pub const IP0: Reg = x(16);
pub const IP1: Reg = x(17);
// Which of these register 31 is depends on the instruction.
pub const SP: Reg = x(31);
pub const ZR: Reg = x(31);
/// Leaves a register field as the code has it.
pub const UNUSED: Reg = x(0);

/// Loads and stores, without their size and address. With `FLOAT` they move a vector register.
pub const LDR: u32 = 0x3840_0000;
pub const LDR_SIGNED: u32 = 0x3880_0000;
pub const STR: u32 = 0x3800_0000;
pub const FLOAT: u32 = 1 << 26;

/// The `ldr` of 64 bits from the pool.
pub const LDR_LITERAL: u32 = 0x5800_0000;

pub const BR: u32 = 0xd61f_0000;
pub const UDF: u32 = 0;

/// `code` with registers in its fields, in the order `Rd`, `Rn`, `Rm`, `Ra`.
#[inline(always)]
pub fn with_registers<const N: usize>(code: u32, registers: [Reg; N]) -> u32 {
    let fields = registers.into_iter().zip([RD, RN, RM, RA]);
    fields.fold(code, |word, (reg, field)| {
        word | u32::from(reg.hw()) << field
    })
}

pub struct Assembler<'a> {
    pub out: &'a mut Emitter<Branch>,
}

impl Assembler<'_> {
    #[inline]
    pub fn word(&mut self, word: u32) {
        self.out.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    pub fn inst<const N: usize>(&mut self, code: u32, registers: [Reg; N]) {
        self.word(with_registers(code, registers));
    }

    /// Neither register may be `sp`.
    pub fn mov(&mut self, size: Size, d: Reg, n: Reg) {
        let source = LogicSource::Shifted(n, Shift::Lsl, 0);
        self.logic(d, LogicOp::Orr, size, RegOrZero(ZR), source);
    }

    pub fn build_constant(&mut self, d: Reg, value: u64) {
        steps_to_build(value, |bits, step| {
            let size = if bits == 32 { S32 } else { S64 };
            match step {
                Step::Zeros { half, index } => {
                    self.move_wide(MoveWideOp::Movz, size, d, half, index)
                }
                Step::Ones { half, index } => {
                    self.move_wide(MoveWideOp::Movn, size, d, !half, index)
                }
                Step::Keep { half, index } => {
                    self.move_wide(MoveWideOp::Movk, size, d, half, index)
                }
                Step::Mask(mask) => self.logic(
                    d,
                    LogicOp::Orr,
                    size,
                    RegOrZero(ZR),
                    LogicSource::Mask(mask),
                ),
            }
        });
    }

    /// `code` is the `ldr` of a literal that is as long as `bytes`.
    pub fn load_literal(&mut self, code: u32, t: Reg, bytes: &[u8]) {
        let literal = self.out.constant(bytes);
        self.out
            .branch(Branch::Literal(with_registers(code, [t])), literal);
    }

    /// `d = n + amount`, where either register may be `sp`. May change `IP1`.
    pub fn add(&mut self, d: Reg, n: Reg, amount: i64) {
        if let Some(imm) = Imm12::new(amount as u64) {
            return self.arith(d, ArithOp::Add, S64, n, ArithSource::Imm(imm));
        }
        let op = if amount < 0 {
            ArithOp::Sub
        } else {
            ArithOp::Add
        };
        self.build_constant(IP1, amount.unsigned_abs());
        self.arith(d, op, S64, n, ArithSource::Extended(IP1, Extend::Uxtx, 0));
    }

    /// The same place, without reference to a stack slot.
    #[inline]
    pub fn resolved(&self, address: Amode) -> Amode {
        match address {
            Amode::Slot(slot, offset) => {
                Amode::Offset(SP, i64::from(self.out.frame.slot_offset(slot)) + offset)
            }
            _ => address,
        }
    }

    /// The word of a load or store. An offset that is out of reach is first put in `IP1`.
    #[inline]
    fn access_word(&mut self, code: u32, element: Element, t: Reg, address: Amode) -> u32 {
        let code = code
            | if element == Element::Q {
                1 << 23
            } else {
                element.log2() << 30
            };
        let indexed = |base, index, extend, scaled: bool| {
            let fields = (extend as u32) << 13 | u32::from(scaled) << 12;
            with_registers(code | 0x0020_0800 | fields, [t, base, index])
        };
        match self.resolved(address) {
            Amode::Offset(base, offset) => match element.scaled_offset(offset) {
                Some(units) => with_registers(code | 1 << 24 | units << 10, [t, base]),
                None if element.reaches(offset) => {
                    with_registers(code | (offset as u32 & 0x1ff) << 12, [t, base])
                }
                None => {
                    self.build_constant(IP1, offset as u64);
                    indexed(base, IP1, Extend::Uxtx, false)
                }
            },
            // On a byte, the scale bit only says whether `#0` is spelled out.
            Amode::Indexed(base, index, extend, scaled) => {
                indexed(base, index, extend, scaled && element != Element::B)
            }
            Amode::Slot(..) => unreachable!("the slot has been resolved"),
        }
    }

    /// A load or store that the program did not ask for, such as a spill. May change `IP1`.
    pub fn access(&mut self, code: u32, element: Element, t: Reg, address: Amode) {
        let word = self.access_word(code, element, t, address);
        self.word(word);
    }

    /// One of the program's own loads or stores, which may fault. May change `IP1`.
    pub fn program_access(&mut self, code: u32, element: Element, t: Reg, address: Amode) {
        let word = self.access_word(code, element, t, address);
        self.out.mark_access();
        self.word(word);
    }

    pub fn jump_through_table(
        &mut self,
        outside: Condition,
        table: JumpTable,
        index: Reg,
        barrier: bool,
    ) {
        let table = self.out.jump_table(table.with_default());
        // This comes first, since its far form changes `IP1`.
        self.out.branch(Branch::Address(IP0), table);
        let (zero, index) = (RegOrZero(ZR), RegOrZero(index));
        self.cond_select(IP1, SelectOp::Csinc, S32, outside, zero, index);
        if barrier {
            self.csdb();
        }
        let entry = Amode::Indexed(IP0, IP1, Extend::Uxtw, true);
        self.access(LDR_SIGNED, Element::S, IP1, entry);
        self.arith(
            IP0,
            ArithOp::Add,
            S64,
            IP0,
            ArithSource::Shifted(IP1, Shift::Lsl, 0),
        );
        self.inst(BR, [UNUSED, IP0]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing::disassemble;

    #[test]
    fn the_index_survives_the_address_of_a_far_table() {
        let code = Emitter::in_isolation(|out| {
            let outside = Condition(Cond::Hs);
            Assembler { out }.jump_through_table(outside, JumpTable::default(), x(0), false);
            out.bytes.resize(2 << 20, 0);
        });
        assert_eq!(
            [12, 16, 20].map(|offset| disassemble(&code, offset)),
            [
                "add x16, x16, w17, sxtw",
                "csinc w17, wzr, w0, hs",
                "ldrsw x17, [x16, w17, uxtw #2]"
            ]
        );
    }
}
