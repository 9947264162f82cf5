//! The rules' externs. `isle/insts.isle` says what each means.

use crate::imm::{Bitmask, FloatImm, Imm12, build_constant};
use crate::{Aarch64, encode};
use isle_backend::prelude::*;
use isle_backend::{Lower, PReg, RegClass};
use rules::{Access, Amode, Cond, Exact, MInst, Op, RegOrZero, SelectOp, Size};

pub mod rules {
    include!(concat!(env!("OUT_DIR"), "/lower.rs"));
}

const ZR: Reg = Reg::physical(PReg::new(31, RegClass::Int));
/// Fills a register field with zeros, which leaves the word as it is.
const UNUSED: Reg = Reg::physical(PReg::new(0, RegClass::Int));

pub struct Flags(());

#[derive(Debug)]
pub struct Condition(Cond);

/// A conditional branch, and the register that it tests.
pub struct Test(u32, Reg);

fn plain(cx: &mut Lower<'_, Aarch64>, op: &Op, [d, n, m, a]: [Reg; 4]) -> Reg {
    let is_cset = matches!(
        op,
        Op::Select {
            op: SelectOp::Csinc,
            ..
        }
    ) && [n, m] == [ZR, ZR];
    let width = if is_cset { 1 } else { op.result_width() };
    cx.push(MInst::Plain {
        word: op.word(),
        width,
        d,
        n,
        m,
        a,
    });
    d
}

/// A load into `t`, or a store from it.
fn memory_access(cx: &mut Lower<'_, Aarch64>, access: Access, t: Reg, address: &Amode) {
    let (op, n, m) = match *address {
        Amode::Offset(base, offset) => (Op::MemOffset { access, offset }, base, UNUSED),
        Amode::Indexed(base, index, extend, scaled) => (
            Op::MemIndexed {
                access,
                extend,
                scaled,
            },
            base,
            index,
        ),
        Amode::Slot(slot, offset) => {
            return cx.push(MInst::SlotAccess {
                access,
                t,
                slot,
                offset,
            });
        }
    };
    if access.is_store() {
        cx.push(MInst::Store {
            word: op.word(),
            t,
            n,
            m,
        });
    } else {
        plain(cx, &op, [t, n, m, UNUSED]);
    }
}

impl rules::Context for Lower<'_, Aarch64> {
    isle_backend::lowering_externs!();

    fn int_op(&mut self, op: &Op, n: Reg, m: Reg, a: Reg) -> Reg {
        let d = self.new_reg(RegClass::Int);
        plain(self, op, [d, n, m, a])
    }

    fn float_op(&mut self, op: &Op, n: Reg, m: Reg, a: Reg) -> Reg {
        let d = self.new_reg(RegClass::Float);
        plain(self, op, [d, n, m, a])
    }

    fn update_op(&mut self, op: &Op, old: Reg, n: Reg, m: Reg) -> Reg {
        let d = self.new_reg(old.class());
        self.push(MInst::Update {
            word: op.word(),
            d,
            old,
            n,
            m,
        });
        d
    }

    fn flags_op(&mut self, op: &Op, d: Reg, n: Reg, m: Reg) -> Flags {
        plain(self, op, [d, n, m, UNUSED]);
        Flags(())
    }

    fn ldr(&mut self, &access: &Access, address: &Amode) -> Reg {
        let t = self.new_reg(if matches!(access, Access::Ldrs | Access::Ldrd) {
            RegClass::Float
        } else {
            RegClass::Int
        });
        memory_access(self, access, t, address);
        t
    }

    fn str(&mut self, &access: &Access, t: &RegOrZero, address: &Amode) {
        memory_access(self, access, t.0, address);
    }

    fn holds(&mut self, &cond: &Cond, _: Flags) -> Condition {
        Condition(cond)
    }

    fn read_condition(&mut self, condition: Condition) -> Cond {
        condition.0
    }

    fn opposite(&mut self, condition: Condition) -> Condition {
        Condition(condition.0.opposite())
    }

    fn if_flags(&mut self, condition: Condition) -> Test {
        Test(encode::b_cond(condition.0), UNUSED)
    }

    fn if_nonzero(&mut self, &size: &Size, t: &Exact) -> Test {
        Test(encode::cbz(size, true), t.0)
    }

    fn if_bit(&mut self, t: Reg, bit: u32) -> Test {
        Test(encode::tbz(bit, true), t)
    }

    fn negated(&mut self, Test(word, t): Test) -> Test {
        Test(encode::inverted(word), t)
    }

    fn branch(&mut self, Test(word, t): Test, taken: Label, other: Label) {
        self.push(MInst::Branch {
            word,
            t,
            taken,
            other,
        });
    }

    fn trap_if(&mut self, Test(word, t): Test, code: TrapCode) {
        self.push(MInst::TrapIf { word, t, code });
    }

    fn imm12(&mut self, value: u64) -> Option<Imm12> {
        Imm12::new(value)
    }

    fn small(&mut self, value: u32) -> Imm12 {
        Imm12::small(value)
    }

    fn bitmask(&mut self, size: &Size, value: u64) -> Option<Bitmask> {
        Bitmask::new(value, size.bits())
    }

    fn run_of_ones(&mut self, size: &Size, lsb: u32, width: u32) -> Bitmask {
        Bitmask::new(((1 << width) - 1) << lsb, size.bits()).expect("a run of ones is a bitmask")
    }

    fn float_imm(&mut self, size: &Size, bits: u64) -> Option<FloatImm> {
        FloatImm::new(bits, size.bits())
    }

    fn constant_length(&mut self, value: u64) -> u32 {
        let mut length = 0;
        build_constant(value, |_, _| length += 1);
        length
    }

    fn offset_fits(&mut self, access: &Access, offset: i64) -> bool {
        access.at_offset(offset).is_some()
    }

    fn access_log2(&mut self, access: &Access) -> u32 {
        access.log2_bytes()
    }
}
