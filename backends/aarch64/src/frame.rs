//! The steps of prologues and epilogues, calls, and the addresses of symbols.

use crate::abi::ABI;
use crate::assemble::{Assemble, FP, IP0, IP1, SP, ZERO};
use crate::branch::Branch;
use crate::encode::{self, Pair};
use crate::number;
use crate::rules::{Access, ArithOp, Cond, Extend, Op, Size};
use isle_backend::{Callee, Emitter, FrameStep, Label, PReg, RegClass, RelocKind, SymbolId};
use isle_ir::TrapCode;

pub fn step(step: FrameStep, out: &mut Emitter<Branch>) {
    match step {
        FrameStep::Push(first, second) => transfer(Pair::Push, -16, first, second, &mut out.bytes),
        FrameStep::Pop(first, second) => transfer(Pair::Pop, 16, first, second, &mut out.bytes),
        FrameStep::SetFramePointer => out.bytes.add(FP, SP, 0),
        FrameStep::MoveStack(distance) => out.bytes.add(SP, SP, distance.into()),
        FrameStep::Touch => out.bytes.access(Access::Strx, ZERO, SP, 0),
        FrameStep::AimScratch(distance) => out.bytes.add(IP0, SP, -i64::from(distance)),
        FrameStep::ProbeToScratch => {
            let again = out.new_label();
            out.bind(again);
            out.bytes.add(SP, SP, -i64::from(ABI.probe_interval));
            self::step(FrameStep::Touch, out);
            branch_if(SP, Cond::Ne, IP0, again, out);
        }
        FrameStep::LoadScratch(base, offset) => {
            out.bytes
                .access(Access::Ldrx, IP0, number(base), offset.into())
        }
        FrameStep::CheckLimit {
            limit: (base, Some(offset)),
            needed,
        } => {
            self::step(FrameStep::LoadScratch(base, offset), out);
            check_limit(IP0, needed, out);
        }
        FrameStep::CheckLimit {
            limit: (limit, None),
            needed,
        } => check_limit(number(limit), needed, out),
        FrameStep::Return(_) => out.bytes.word(encode::ret()),
    }
}

fn transfer(pair: Pair, offset: i32, first: PReg, second: Option<PReg>, out: &mut Vec<u8>) {
    let float = first.class() == RegClass::Float;
    match second {
        Some(second) => out.inst(
            pair.word(float, offset),
            [number(first), SP, 0, number(second)],
        ),
        None => out.inst(pair.single_word(float, offset), [number(first), SP]),
    }
}

/// `n` may be `sp`.
fn branch_if(n: u32, cond: Cond, m: u32, label: Label, out: &mut Emitter<Branch>) {
    let compare = Op::ArithExtended {
        op: ArithOp::Subs,
        size: Size::S64,
        extend: Extend::Uxtx,
        amount: 0,
    };
    out.bytes.inst(compare.word(), [ZERO, n, m]);
    out.branch(Branch::Conditional(encode::b_cond(cond)), label);
}

fn check_limit(limit: u32, needed: u32, out: &mut Emitter<Branch>) {
    let overflow = out.trap_label(TrapCode::STK_OVF);
    out.bytes.add(IP1, SP, -i64::from(needed));
    // No stack lies in the first page, so only a larger frame can reach below address zero.
    if needed >= 4096 {
        branch_if(SP, Cond::Lo, IP1, overflow, out);
    }
    branch_if(IP1, Cond::Lo, limit, overflow, out);
}

/// Even a symbol of this module goes through the GOT, so that the object can be part of a shared
/// library.
pub fn symbol_address(to: PReg, symbol: SymbolId, out: &mut Emitter<Branch>) {
    out.relocate(RelocKind::Aarch64GotPage, symbol, 0);
    out.bytes.inst(encode::adrp(), [number(to)]);
    out.relocate(RelocKind::Aarch64GotLow12, symbol, 0);
    out.bytes.access(Access::Ldrx, number(to), number(to), 0);
}

pub fn call(callee: Callee, out: &mut Emitter<Branch>) {
    match callee {
        Callee::Symbol(symbol) => {
            out.relocate(RelocKind::Aarch64Call, symbol, 0);
            out.bytes.word(encode::bl());
        }
        Callee::Register(reg) => out.bytes.inst(encode::blr(), [0, number(reg)]),
    }
}
