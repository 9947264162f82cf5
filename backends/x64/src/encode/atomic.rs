//! Atomic updates for which there is no instruction: loops around `cmpxchg`.

use super::{Assembler, Place, Rm, X64Branch};
use crate::abi::{RAX, RBX, RCX, RDX};
use crate::context::rules::{AluOp, Amode, Base, CC, CarryOp, Index, Size, UnaryOp};
use isle_backend::Reg;
use isle_ir::AtomicOp;

const LOCK: u8 = 0xf0;

/// How the new value comes from a copy of the old one.
pub enum Update {
    Alu(AluOp),
    Nand,
    Replace,
    /// If this holds after `cmp old, operand`. It reads no zero flag, so it suits two words too.
    ReplaceIf(CC),
}

impl From<AtomicOp> for Update {
    fn from(op: AtomicOp) -> Self {
        match op {
            AtomicOp::Add => Self::Alu(AluOp::Add),
            AtomicOp::Sub => Self::Alu(AluOp::Sub),
            AtomicOp::And => Self::Alu(AluOp::And),
            AtomicOp::Or => Self::Alu(AluOp::Or),
            AtomicOp::Xor => Self::Alu(AluOp::Xor),
            AtomicOp::Nand => Self::Nand,
            AtomicOp::Xchg => Self::Replace,
            AtomicOp::Umin => Self::ReplaceIf(CC::Ae),
            AtomicOp::Umax => Self::ReplaceIf(CC::B),
            AtomicOp::Smin => Self::ReplaceIf(CC::Ge),
            AtomicOp::Smax => Self::ReplaceIf(CC::L),
        }
    }
}

impl Assembler<'_> {
    /// The access starts at the prefix, so it is recorded first.
    pub fn locked(&mut self, needs_prefix: bool, address: Amode) -> Rm {
        let rm = address.rm(self);
        if needs_prefix {
            self.put(LOCK);
        }
        rm
    }

    fn update(&mut self, update: &Update, size: Size, new: Reg, operand: Reg) {
        match *update {
            Update::Alu(op) => self.x64_alu(new, op, size.word(), new, operand.into()),
            Update::Nand => {
                self.x64_alu(new, AluOp::And, size.word(), new, operand.into());
                self.x64_unary(new, UnaryOp::Not, size.word(), new);
            }
            Update::Replace => self.copy_integer(new, operand),
            Update::ReplaceIf(cc) => self.x64_cmov(new, cc, size.word(), new, operand.into()),
        }
    }

    /// Emits `attempt`, and goes back to it while the zero flag is clear.
    fn until_exchanged(&mut self, attempt: impl FnOnce(&mut Self)) {
        let again = self.out.new_label();
        self.out.bind(again);
        attempt(self);
        self.out.branch(X64Branch::If(CC::Ne), again);
    }

    pub fn update_loop(
        &mut self,
        op: AtomicOp,
        size: Size,
        address: Amode,
        operand: Reg,
        new: Reg,
    ) {
        let (old, update) = (Reg::physical(RAX), Update::from(op));
        self.x64_movzx(old, size, address.into());
        self.until_exchanged(|asm| {
            asm.copy_integer(new, old);
            if matches!(update, Update::ReplaceIf(_)) {
                asm.x64_cmp(size, new, operand.into());
            }
            asm.update(&update, size, new, operand);
            asm.x64_cmpxchg(old, size, address, old, new);
        });
    }

    /// The first two loads may see different updates. The exchange then fails, and loads both halves.
    pub fn wide_update_loop(&mut self, op: AtomicOp, base: Reg, operand: [Reg; 2]) {
        let at = |offset| Amode::Sum {
            base: Base::Reg { reg: base },
            index: Index::None,
            offset,
        };
        let [old_low, old_high, low, high] = [RAX, RDX, RBX, RCX].map(Reg::physical);
        let (size, update) = (Size::S64, Update::from(op));
        self.x64_movzx(old_low, size, at(0).into());
        self.x64_movzx(old_high, size, at(8).into());
        self.until_exchanged(|asm| {
            asm.copy_integer(low, old_low);
            asm.copy_integer(high, old_high);
            if matches!(update, Update::ReplaceIf(_)) {
                asm.x64_cmp(size, low, operand[0].into());
                asm.x64_with_carry(high, CarryOp::Sbb, size, high, operand[1].into());
                asm.copy_integer(high, old_high);
            }
            asm.update(&update, size, low, operand[0]);
            match op {
                AtomicOp::Add => {
                    asm.x64_with_carry(high, CarryOp::Adc, size, high, operand[1].into())
                }
                AtomicOp::Sub => {
                    asm.x64_with_carry(high, CarryOp::Sbb, size, high, operand[1].into())
                }
                _ => asm.update(&update, size, high, operand[1]),
            }
            asm.x64_cmpxchg16b(old_low, old_high, at(0), old_low, old_high, low, high);
        });
    }
}
