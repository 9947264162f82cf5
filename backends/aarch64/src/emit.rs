//! What each selected instruction reads and writes, and its code once it has physical registers.

use crate::assemble::{Assemble, IP0, IP1, SP};
use crate::branch::Branch;
use crate::encode;
use crate::rules::{Access, ArithOp, Extend, FieldOp, LogicOp, MInst, Op, Shift, Size, VectorOp};
use isle_backend::{Emitter, OperandVisitor, Reg, RegClass};

impl MInst {
    pub(crate) fn visit_operands(&mut self, visitor: &mut impl OperandVisitor) {
        match self {
            MInst::Plain { d, n, m, a, .. } => {
                [n, m, a].into_iter().for_each(|reg| visitor.read(reg));
                visitor.write(d);
            }
            MInst::Update { d, old, n, m, .. } => {
                [old, n, m].into_iter().for_each(|reg| visitor.read(reg));
                visitor.write_reusing(d, 0);
            }
            MInst::Store { t, n, m, .. } => [t, n, m].into_iter().for_each(|reg| visitor.read(reg)),
            MInst::ZeroExtend { d, n, .. } => {
                visitor.read(n);
                visitor.write(d);
            }
            MInst::PmullHigh { d, product, n, m } => {
                visitor.read(n);
                visitor.read(m);
                visitor.write(d);
                visitor.write(product);
            }
            MInst::SlotAccess { access, t, .. } if access.is_store() => visitor.read(t),
            MInst::SlotAccess { t: d, .. }
            | MInst::Constant { d, .. }
            | MInst::Literal { d, .. }
            | MInst::SlotAddress { d, .. } => visitor.write(d),
            MInst::Branch { t, .. }
            | MInst::TrapIf { t, .. }
            | MInst::TableBranch { index: t, .. } => visitor.read(t),
            MInst::Trap { .. } => {}
        }
    }

    /// The register that this writes, and the bit from which it is zero.
    pub(crate) fn defined_bits(&self) -> Option<(Reg, u32)> {
        match *self {
            MInst::Plain { d, width, .. } | MInst::ZeroExtend { d, bits: width, .. } => {
                Some((d, width))
            }
            MInst::Constant { d, value } => Some((d, 64 - value.leading_zeros())),
            MInst::SlotAccess { access, t, .. } if !access.is_store() => {
                Some((t, access.result_width()))
            }
            _ => None,
        }
    }

    pub(crate) fn emit(&self, out: &mut Emitter<Branch>) {
        let hw = |reg: Reg| u32::from(reg.hw());
        match *self {
            MInst::Plain {
                word, d, n, m, a, ..
            } => out.bytes.inst(word, [d, n, m, a].map(hw)),
            MInst::Update { word, d, n, m, .. } | MInst::Store { word, t: d, n, m } => {
                out.bytes.inst(word, [d, n, m].map(hw));
            }
            MInst::Constant { d, value } => out.bytes.constant(hw(d), value),
            MInst::Literal { d, bits } => {
                let literal = out.constant(&bits.to_le_bytes());
                let access = match d.class() {
                    RegClass::Int => Access::Ldrx,
                    _ => Access::Ldrd,
                };
                out.branch(Branch::Literal(access, hw(d)), literal);
            }
            MInst::ZeroExtend { bits: 32, d, n } => copy(Size::S32, hw(d), hw(n), &mut out.bytes),
            MInst::ZeroExtend { bits, d, n } => {
                let ubfm = Op::Field {
                    op: FieldOp::Ubfm,
                    size: Size::S32,
                    immr: 0,
                    imms: bits - 1,
                };
                out.bytes.inst(ubfm.word(), [d, n].map(hw));
            }
            MInst::PmullHigh { d, product, n, m } => {
                out.bytes.inst(
                    Op::Vector {
                        op: VectorOp::Pmull64,
                    }
                    .word(),
                    [product, n, m].map(hw),
                );
                out.bytes
                    .inst(Op::MoveHighToInt.word(), [d, product].map(hw));
            }
            MInst::SlotAddress { d, slot, offset } => {
                out.bytes
                    .add(hw(d), SP, i64::from(out.frame.slot_offset(slot)) + offset);
            }
            MInst::SlotAccess {
                access,
                t,
                slot,
                offset,
            } => {
                out.bytes.access(
                    access,
                    hw(t),
                    SP,
                    i64::from(out.frame.slot_offset(slot)) + offset,
                );
            }
            MInst::Branch {
                word,
                t,
                taken,
                other,
            } => out.two_way(Branch::Conditional(word | hw(t)), taken, other),
            MInst::TableBranch {
                outside,
                default,
                table,
                index,
            } => {
                let table = out.jump_table(table);
                out.branch(Branch::Conditional(encode::b_cond(outside)), default);
                out.branch(Branch::Address(IP0), table);
                out.bytes.inst(
                    Access::Ldrsw.indexed(Extend::Uxtw, true),
                    [IP1, IP0, hw(index)],
                );
                let add = Op::ArithShifted {
                    op: ArithOp::Add,
                    size: Size::S64,
                    shift: Shift::Lsl,
                    amount: 0,
                };
                out.bytes.inst(add.word(), [IP0, IP0, IP1]);
                out.bytes.inst(encode::br(), [0, IP0]);
            }
            MInst::TrapIf { word, t, code } => {
                let stub = out.trap_label(code);
                out.branch(Branch::Conditional(word | hw(t)), stub);
            }
            MInst::Trap { code } => {
                out.mark_trap(code);
                out.bytes.word(encode::udf());
            }
        }
    }
}

/// `mov` between integer registers.
pub fn copy(size: Size, to: u32, from: u32, out: &mut Vec<u8>) {
    let orr = Op::LogicShifted {
        op: LogicOp::Orr,
        invert: false,
        size,
        shift: Shift::Lsl,
        amount: 0,
    };
    out.inst(orr.word(), [to, crate::assemble::ZERO, from]);
}
