//! Branches and traps. A branch's size is chosen last, so its few bytes are written here.

use super::{Arg, Assembler, sized, whole};
use crate::context::rules::{AluOp, CC, MInst, Size};
use iced_x86::Code;
use isle_backend::Branch;

const SHORT: u8 = 2;

#[derive(Clone, Copy, Debug)]
pub enum X64Branch {
    Jump,
    If(CC),
    /// The last four bytes of an instruction with a rip-relative operand.
    Displacement,
}

impl Branch for X64Branch {
    const JUMP: Self = Self::Jump;
    /// `int3`
    const PADDING: u8 = 0xcc;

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
            Self::Displacement => 4,
            _ if i8::try_from(distance - i64::from(SHORT)).is_ok() => SHORT,
            Self::Jump => 5,
            Self::If(_) => 6,
        }
    }

    #[inline]
    fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>) {
        let from_end = distance - i64::from(size);
        match (self, size) {
            (Self::Jump, SHORT) => return out.extend([0xeb, from_end as u8]),
            (Self::If(cc), SHORT) => return out.extend([0x70 + cc as u8, from_end as u8]),
            (Self::Jump, _) => out.push(0xe9),
            (Self::If(cc), _) => out.extend([0x0f, 0x80 + cc as u8]),
            (Self::Displacement, _) => {}
        }
        out.extend((from_end as i32).to_le_bytes());
    }
}

impl Assembler<'_> {
    pub(super) fn control(&mut self, inst: &MInst) {
        match *inst {
            MInst::Trap { code } => {
                self.out.mark_trap(code);
                self.trap();
            }
            MInst::TrapIf { cc, code } => {
                let stub = self.out.trap_label(code);
                self.out.branch(X64Branch::If(cc), stub);
            }
            MInst::Branch {
                cc,
                taken,
                not_taken,
            } => self.out.two_way(X64Branch::If(cc), taken, not_taken),
            MInst::BranchEither {
                first,
                second,
                taken,
                not_taken,
            } => {
                self.out.branch(X64Branch::If(first), taken);
                self.out.two_way(X64Branch::If(second), taken, not_taken);
            }
            MInst::Switch {
                index,
                base,
                entry,
                table,
                default,
            } => {
                self.out.branch(X64Branch::If(CC::Ae), default);
                let table = self.out.jump_table(table);
                self.emit(Code::Lea_r64_m, [whole(base), Arg::Relative(Some(table))]);
                let slot = Arg::Mem {
                    base: sized(Size::S64, base),
                    index: sized(Size::S64, index),
                    shift: 2,
                    offset: 0,
                };
                self.emit(Code::Movsxd_r64_rm32, [whole(entry), slot]);
                self.alu(AluOp::Add, Size::S64, whole(entry), whole(base));
                self.emit(Code::Jmp_rm64, [whole(entry)]);
            }
            _ => unreachable!("{inst:?} is not control flow"),
        }
    }

    pub fn trap(&mut self) {
        self.emit(Code::Ud2, []);
    }
}
