//! The steps of prologues and epilogues, calls, and the addresses of symbols.

use super::{Arg, Assembler, X64Branch, based, full_imm, reg, sized, whole};
use crate::abi::{ABI, R11, RAX, RBP, RSP};
use crate::context::rules::{AluOp, CC, Size};
use iced_x86::{Code, OpKind};
use isle_backend::{Callee, FrameStep, Label, PReg, Reg, RelocKind, SymbolId};
use isle_ir::TrapCode;

fn gpr(register: PReg) -> Arg {
    whole(Reg::physical(register))
}

pub(super) fn at(base: PReg, offset: i32) -> Arg {
    based(sized(Size::S64, Reg::physical(base)), offset)
}

impl Assembler<'_> {
    pub fn frame_step(&mut self, step: FrameStep) {
        match step {
            FrameStep::Push(saved, _) => self.emit(Code::Push_r64, [gpr(saved)]),
            FrameStep::Pop(saved, _) => self.emit(Code::Pop_r64, [gpr(saved)]),
            FrameStep::SetFramePointer => self.offset_address(RBP, RSP, 0),
            FrameStep::MoveStack(distance) => {
                let op = if distance < 0 { AluOp::Sub } else { AluOp::Add };
                self.alu(op, Size::S64, gpr(RSP), full_imm(Size::S64, distance.abs()));
            }
            FrameStep::Touch => self.emit(
                Code::Mov_rm32_r32,
                [at(RSP, 0), reg(Size::S32, Reg::physical(RAX))],
            ),
            FrameStep::AimScratch(distance) => self.offset_address(R11, RSP, -(distance as i32)),
            FrameStep::ProbeToScratch => {
                let again = self.out.new_label();
                self.out.bind(again);
                self.frame_step(FrameStep::MoveStack(-(ABI.probe_interval as i32)));
                self.frame_step(FrameStep::Touch);
                self.emit(Code::Cmp_r64_rm64, [gpr(RSP), gpr(R11)]);
                self.out.branch(X64Branch::If(CC::Ne), again);
            }
            FrameStep::LoadScratch(base, offset) => {
                self.emit(Code::Mov_r64_rm64, [gpr(R11), at(base, offset)])
            }
            FrameStep::CheckLimit {
                limit: (base, offset),
                needed,
            } => self.check_limit(offset.map_or(gpr(base), |offset| at(base, offset)), needed),
            FrameStep::Return(0) => self.emit(Code::Retnq, []),
            FrameStep::Return(popped) => self.emit(
                Code::Retnq_imm16,
                [Arg::Imm(OpKind::Immediate16, popped.into())],
            ),
        }
    }

    /// rax carries no argument.
    fn check_limit(&mut self, limit: Arg, needed: u32) {
        let overflow = self.out.trap_label(TrapCode::STK_OVF);
        // No stack lies in the first page, so only a larger frame can reach below address zero.
        if needed < ABI.probe_interval {
            self.offset_address(RAX, RSP, -(needed as i32));
        } else {
            self.offset_address(RAX, RSP, 0);
            self.alu(
                AluOp::Sub,
                Size::S64,
                gpr(RAX),
                full_imm(Size::S64, needed as i32),
            );
            self.out.branch(X64Branch::If(CC::B), overflow);
        }
        self.emit(Code::Cmp_r64_rm64, [gpr(RAX), limit]);
        self.out.branch(X64Branch::If(CC::B), overflow);
    }

    pub fn offset_address(&mut self, to: PReg, base: PReg, offset: i32) {
        match offset {
            0 => self.copy(Reg::physical(to), Reg::physical(base)),
            _ => self.emit(Code::Lea_r64_m, [gpr(to), at(base, offset)]),
        }
    }

    pub fn symbol_address(&mut self, to: PReg, symbol: SymbolId) {
        self.emit(Code::Mov_r64_rm64, [gpr(to), Arg::Relative(None)]);
        self.drop_displacement();
        self.linked_field(RelocKind::X64GotPcRel, symbol);
    }

    pub fn load_pooled(&mut self, to: PReg, word: Label) {
        self.emit(Code::Mov_r64_rm64, [gpr(to), Arg::Relative(Some(word))]);
    }

    /// A variadic callee saves its vector arguments only if `al` says that it has some. Neither rax
    /// nor r11 carries an argument or survives a call, so both are free here.
    pub fn call(&mut self, mut callee: Callee, variadic_floats: u8) {
        if variadic_floats > 0 {
            if matches!(callee, Callee::Register(RAX)) {
                self.offset_address(R11, RAX, 0);
                callee = Callee::Register(R11);
            }
            self.immediate(Reg::physical(RAX), variadic_floats.into());
        }
        match callee {
            Callee::Register(register) => self.emit(Code::Call_rm64, [gpr(register)]),
            Callee::Symbol(symbol) => {
                self.out.bytes.push(0xe8);
                self.linked_field(RelocKind::X64Call, symbol);
            }
        }
    }

    /// Ends an instruction with a displacement that the linker fills in.
    fn linked_field(&mut self, kind: RelocKind, symbol: SymbolId) {
        self.out.relocate(kind, symbol, -4);
        self.out.bytes.extend([0; 4]);
    }
}
