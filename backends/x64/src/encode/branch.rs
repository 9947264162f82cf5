//! Branches and traps. A branch's size is chosen last, so its few bytes are written here.

use super::{Assembler, LEA, MOVSXD, Rm};
use crate::context::rules::{AluOp, CC, IndirectOp, Size};
use isle_backend::{Branch, JumpTable, Label, Reg};

const SHORT: u8 = 2;

/// A reference to a label in x86-64 code.
#[derive(Clone, Copy, Debug)]
pub enum X64Branch {
    /// `jmp`
    Jump,
    /// `jcc`, with its condition.
    If(CC),
    /// That of a rip-relative operand, before an immediate of so many bytes.
    Displacement {
        /// The size of that immediate.
        followed_by: u8,
    },
    /// The padding before a loop.
    Nops,
}

impl Branch for X64Branch {
    const JUMP: Self = Self::Jump;
    /// `int3`
    const PADDING: u8 = 0xcc;
    const NOPS: Option<Self> = Some(Self::Nops);

    #[inline]
    fn inverted(self) -> Self {
        match self {
            Self::If(cc) => Self::If(cc.inverted()),
            _ => unreachable!("{self:?} has no condition"),
        }
    }

    #[inline]
    fn size(self, distance: i64) -> u8 {
        match self {
            Self::Displacement { .. } => 4,
            Self::Nops => 0,
            _ if i8::try_from(distance - i64::from(SHORT)).is_ok() => SHORT,
            Self::Jump => 5,
            Self::If(_) => 6,
        }
    }

    #[inline]
    fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>) {
        let mut from_end = distance - i64::from(size);
        match (self, size) {
            (Self::Nops, _) => return put_nops(size.into(), out),
            (Self::Jump, SHORT) => return out.extend([0xeb, from_end as u8]),
            (Self::If(cc), SHORT) => return out.extend([0x70 + cc as u8, from_end as u8]),
            (Self::Jump, _) => out.push(0xe9),
            (Self::If(cc), _) => out.extend([0x0f, 0x80 + cc as u8]),
            (Self::Displacement { followed_by }, _) => from_end -= i64::from(followed_by),
        }
        out.extend((from_end as i32).to_le_bytes());
    }
}

/// Intel's recommended forms, of one to nine bytes.
fn put_nops(size: usize, out: &mut Vec<u8>) {
    for left in (1..=size).rev().step_by(9) {
        out.extend_from_slice(match left {
            1 => &[0x90],
            2 => &[0x66, 0x90],
            3 => &[0x0f, 0x1f, 0],
            4 => &[0x0f, 0x1f, 0x40, 0],
            5 => &[0x0f, 0x1f, 0x44, 0, 0],
            6 => &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            7 => &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            8 => &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            _ => &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        });
    }
}

impl Assembler<'_> {
    /// Emits code that is jumped over if the condition holds.
    pub fn unless(&mut self, cc: CC, emit: impl FnOnce(&mut Self)) {
        let done = self.out.new_label();
        self.out.branch(X64Branch::If(cc), done);
        emit(self);
        self.out.bind(done);
    }

    pub fn switch(&mut self, base: Reg, entry: Reg, index: Reg, table: JumpTable, default: Label) {
        self.out.branch(X64Branch::If(CC::Ae), default);
        self.x64_carry_mask(entry, Size::S32);
        self.x64_alu(entry, AluOp::And, Size::S32, entry, index.into());
        let table = self.out.jump_table(table);
        self.sized(LEA, Size::S64, base, Rm::Label(table));
        let slot = Rm::Memory {
            base: Some(base.hw()),
            index: entry.hw(),
            shift: 2,
            offset: 0,
        };
        self.sized(MOVSXD, Size::S64, entry, slot);
        self.x64_alu(entry, AluOp::Add, Size::S64, entry, base.into());
        self.indirect(IndirectOp::Jmp, entry);
    }
}
