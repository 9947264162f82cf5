//! The steps of prologues and epilogues, calls, and the addresses of symbols.

use super::Branch;
use crate::abi::ABI;
use crate::encode::{Assembler, IP0, IP1, LDR, SP, STR, ZR};
use crate::operands::{Condition, Test};
use crate::rules::{Amode, ArithOp, ArithSource, Cond, Element, Exact, Extend, Size, StackOp};
use isle_backend::{Callee, FrameStep, Label, PReg, Reg, RegClass, RelocKind, SymbolId, Width};
use isle_ir::TrapCode;

impl Assembler<'_> {
    pub fn frame_step(&mut self, step: FrameStep) {
        match step {
            FrameStep::Push(first, second) => self.push_or_pop(StackOp::Push, first, second),
            FrameStep::Pop(first, second) => self.push_or_pop(StackOp::Pop, first, second),
            FrameStep::SetFramePointer => self.add(Reg::physical(ABI.frame_pointer), SP, 0),
            FrameStep::MoveStack(distance) => self.add(SP, SP, distance.into()),
            FrameStep::Touch => self.access(STR, Element::D, ZR, Amode::Offset(SP, 0)),
            FrameStep::AimScratch(distance) => self.add(IP0, SP, -i64::from(distance)),
            FrameStep::ProbeToScratch => {
                let again = self.out.new_label();
                self.out.bind(again);
                self.add(SP, SP, -i64::from(ABI.probe_interval));
                self.frame_step(FrameStep::Touch);
                self.branch_if(SP, Cond::Ne, IP0, again);
            }
            FrameStep::LoadScratch(base, offset) => {
                self.transfer(LDR, IP0, (base, offset), Width::Bytes8)
            }
            FrameStep::CheckLimit {
                limit: (base, Some(offset)),
                needed,
            } => {
                self.frame_step(FrameStep::LoadScratch(base, offset));
                self.check_limit(IP0, needed);
            }
            FrameStep::CheckLimit {
                limit: (limit, None),
                needed,
            } => self.check_limit(Reg::physical(limit), needed),
            FrameStep::Return(_) => self.ret(),
        }
    }

    fn push_or_pop(&mut self, op: StackOp, first: PReg, second: Option<PReg>) {
        let (float, first) = (first.class() == RegClass::Float, Reg::physical(first));
        match second {
            Some(second) => self.stack_pair(op, float, first, Reg::physical(second)),
            None => self.stack_single(op, float, first),
        }
    }

    /// `n` may be `sp`.
    fn branch_if(&mut self, n: Reg, cond: Cond, m: Reg, label: Label) {
        let m = ArithSource::Extended(m, Extend::Uxtx, 0);
        self.compare(ArithOp::Sub, Size::S64, Exact(n), m);
        let test = Test::Flags(Condition(cond));
        self.out.branch(Branch::Conditional(test.word()), label);
    }

    fn check_limit(&mut self, limit: Reg, needed: u32) {
        let overflow = self.out.trap_label(TrapCode::STK_OVF);
        self.add(IP1, SP, -i64::from(needed));
        // No stack lies in the first page, so only a larger frame can reach below address zero.
        if needed >= 4096 {
            self.branch_if(SP, Cond::Lo, IP1, overflow);
        }
        self.branch_if(IP1, Cond::Lo, limit, overflow);
    }

    /// Even a symbol of this module goes through the GOT, so that the object can be part of a shared
    /// library.
    pub fn symbol_address(&mut self, to: Reg, symbol: SymbolId) {
        self.out.relocate(RelocKind::Aarch64GotPage, symbol, 0);
        self.adrp(to);
        self.out.relocate(RelocKind::Aarch64GotLow12, symbol, 0);
        self.access(LDR, Element::D, to, Amode::Offset(to, 0));
    }

    pub fn call(&mut self, callee: Callee) {
        match callee {
            Callee::Symbol(symbol) => {
                self.out.relocate(RelocKind::Aarch64Call, symbol, 0);
                self.bl();
            }
            Callee::Register(reg) => self.blr(Reg::physical(reg)),
        }
    }

    pub fn jump_to(&mut self, callee: Callee) {
        match callee {
            Callee::Symbol(symbol) => {
                self.out.relocate(RelocKind::Aarch64Jump, symbol, 0);
                self.b_linked();
            }
            Callee::Register(reg) => self.br(Reg::physical(reg)),
        }
    }

    /// Calls the symbol's TLS descriptor, which gives its offset from the thread pointer. Linkers
    /// replace this sequence, and expect these registers in it.
    pub fn thread_local_address(&mut self, symbol: SymbolId) {
        let [x0, x1] = [0, 1].map(|index| Reg::physical(ABI.c.int_args[index]));
        self.out.relocate(RelocKind::Aarch64TlsPage, symbol, 0);
        self.adrp(x0);
        self.out.relocate(RelocKind::Aarch64TlsLoad, symbol, 0);
        self.access(LDR, Element::D, x1, Amode::Offset(x0, 0));
        self.out.relocate(RelocKind::Aarch64TlsAdd, symbol, 0);
        self.add(x0, x0, 0);
        self.out.relocate(RelocKind::Aarch64TlsCall, symbol, 0);
        self.blr(x1);
        self.thread_pointer(x1);
        self.arith(
            x0,
            ArithOp::Add,
            Size::S64,
            x0,
            ArithSource::Extended(x1, Extend::Uxtx, 0),
        );
    }
}
