//! Short instruction sequences on physical registers, for use after allocation. None of them
//! changes the flags.

use crate::encode::{RA, RD, RM, RN};
use crate::imm::{Imm12, build_constant};
use crate::rules::{Access, ArithOp, Extend, Op, Size};

// The two registers that the procedure call standard sets aside for such sequences.
pub const IP0: u32 = 16;
pub const IP1: u32 = 17;
pub const FP: u32 = 29;
// Which of these register 31 is depends on the instruction.
pub const SP: u32 = 31;
pub const ZERO: u32 = 31;

pub trait Assemble {
    fn word(&mut self, word: u32);

    /// `word` with registers in its fields, which are taken in the order `Rd`, `Rn`, `Rm`, `Ra`.
    fn inst<const N: usize>(&mut self, word: u32, registers: [u32; N]) {
        self.word(
            registers
                .into_iter()
                .zip([RD, RN, RM, RA])
                .fold(word, |word, (reg, field)| word | reg << field),
        );
    }

    fn constant(&mut self, d: u32, value: u64) {
        build_constant(value, |bits, step| self.inst(step.word(bits), [d]));
    }

    /// `d = n + amount`, where either register may be `sp`. May change `IP1`.
    fn add(&mut self, d: u32, n: u32, amount: i64) {
        let (op, size) = (
            if amount < 0 {
                ArithOp::Sub
            } else {
                ArithOp::Add
            },
            Size::S64,
        );
        if let Some(imm) = Imm12::new(amount.unsigned_abs()) {
            self.inst(Op::ArithImm { op, size, imm }.word(), [d, n]);
        } else {
            self.constant(IP1, amount.unsigned_abs());
            self.inst(
                Op::ArithExtended {
                    op,
                    size,
                    extend: Extend::Uxtx,
                    amount: 0,
                }
                .word(),
                [d, n, IP1],
            );
        }
    }

    /// Loads or stores `t` at `base + offset`. May change `IP1`.
    fn access(&mut self, access: Access, t: u32, base: u32, offset: i64) {
        if let Some(word) = access.at_offset(offset) {
            self.inst(word, [t, base]);
        } else {
            self.constant(IP1, offset as u64);
            self.inst(access.indexed(Extend::Uxtx, false), [t, base, IP1]);
        }
    }
}

impl Assemble for Vec<u8> {
    fn word(&mut self, word: u32) {
        self.extend_from_slice(&word.to_le_bytes());
    }
}
