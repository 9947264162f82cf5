//! The steps of prologues and epilogues, calls, and the addresses of symbols.

use super::{Assembler, MOV_LOAD, Rm, X64Branch};
use crate::abi::{ABI, R11, RAX, RBP, RSP};
use crate::context::rules::{AluOp, CC, FrameOp, IndirectOp, RegMemImm, Size, StackOp};
use crate::operands::FrameAddress;
use isle_backend::{Callee, FrameStep, Label, LibCall, PReg, Reg, RelocKind, SymbolId};
use isle_ir::TrapCode;

fn gpr(register: PReg) -> Reg {
    Reg::physical(register)
}

fn at(base: PReg, offset: i32) -> FrameAddress {
    FrameAddress { base, offset }
}

impl Assembler<'_> {
    pub fn frame_step(&mut self, step: FrameStep) {
        match step {
            FrameStep::Push(saved, _) => self.on_stack(StackOp::Push, gpr(saved)),
            FrameStep::Pop(saved, _) => self.on_stack(StackOp::Pop, gpr(saved)),
            FrameStep::SetFramePointer => self.offset_address(RBP, RSP, 0),
            FrameStep::MoveStack(distance) => {
                let op = if distance < 0 { AluOp::Sub } else { AluOp::Add };
                self.adjust(op, RSP, distance.abs());
            }
            FrameStep::Touch => self.on_frame(FrameOp::Store32, gpr(RAX), at(RSP, 0)),
            FrameStep::AimScratch(distance) => self.offset_address(R11, RSP, -(distance as i32)),
            FrameStep::ProbeToScratch => {
                let again = self.out.new_label();
                self.out.bind(again);
                self.frame_step(FrameStep::MoveStack(-(ABI.probe_interval as i32)));
                self.frame_step(FrameStep::Touch);
                self.x64_cmp(Size::S64, gpr(RSP), gpr(R11).into());
                self.out.branch(X64Branch::If(CC::Ne), again);
            }
            FrameStep::LoadScratch(base, offset) => {
                self.on_frame(FrameOp::Load, gpr(R11), at(base, offset))
            }
            FrameStep::CheckLimit { limit, needed } => self.check_limit(limit, needed),
            FrameStep::Return(0) => self.ret(),
            FrameStep::Return(popped) => self.ret_popping(popped),
        }
    }

    fn adjust(&mut self, op: AluOp, register: PReg, imm: i32) {
        self.x64_alu(
            gpr(register),
            op,
            Size::S64,
            gpr(register),
            RegMemImm::Imm { imm },
        );
    }

    /// rax carries no argument.
    fn check_limit(&mut self, (base, offset): (PReg, Option<i32>), needed: u32) {
        let overflow = self.out.trap_label(TrapCode::STK_OVF);
        // No stack lies in the first page, so only a larger frame can reach below address zero.
        if needed < ABI.probe_interval {
            self.offset_address(RAX, RSP, -(needed as i32));
        } else {
            self.offset_address(RAX, RSP, 0);
            self.adjust(AluOp::Sub, RAX, needed as i32);
            self.out.branch(X64Branch::If(CC::B), overflow);
        }
        match offset {
            Some(offset) => self.on_frame(FrameOp::Cmp, gpr(RAX), at(base, offset)),
            None => self.x64_cmp(Size::S64, gpr(RAX), gpr(base).into()),
        }
        self.out.branch(X64Branch::If(CC::B), overflow);
    }

    pub fn offset_address(&mut self, to: PReg, base: PReg, offset: i32) {
        match offset {
            0 => self.copy_integer(gpr(to), gpr(base)),
            _ => self.on_frame(FrameOp::Lea, gpr(to), at(base, offset)),
        }
    }

    pub fn symbol_address(&mut self, to: PReg, symbol: SymbolId) {
        self.sized(MOV_LOAD, Size::S64, gpr(to), Rm::Linked);
        self.linked_field(RelocKind::X64GotPcRel, symbol);
    }

    pub fn load_pooled(&mut self, to: PReg, word: Label) {
        self.sized(MOV_LOAD, Size::S64, gpr(to), Rm::Label(word));
    }

    /// A variadic callee saves its vector arguments only if `al` says that it has some. Neither rax
    /// nor r11 carries an argument or survives a call, so both are free here.
    pub fn call(&mut self, mut callee: Callee, variadic_floats: u8) {
        if variadic_floats > 0 {
            if matches!(callee, Callee::Register(RAX)) {
                self.offset_address(R11, RAX, 0);
                callee = Callee::Register(R11);
            }
            self.x64_mov_imm(gpr(RAX), variadic_floats.into());
        }
        self.transfer(IndirectOp::Call, 0xe8, callee);
    }

    pub fn jump_to(&mut self, callee: Callee) {
        self.transfer(IndirectOp::Jmp, 0xe9, callee);
    }

    fn transfer(&mut self, indirect: IndirectOp, direct: u8, callee: Callee) {
        match callee {
            Callee::Register(register) => self.indirect(indirect, gpr(register)),
            Callee::Symbol(symbol) => {
                self.out.bytes.push(direct);
                self.linked_field(RelocKind::X64Call, symbol);
            }
        }
    }

    /// The general dynamic model: `lea rdi, [rip + x@tlsgd]` and a call, padded with prefixes to the
    /// very bytes that linkers look for and replace.
    pub fn thread_local_address(&mut self, symbol: SymbolId) {
        self.out.bytes.extend([0x66, 0x48, 0x8d, 0x3d]);
        self.linked_field(RelocKind::X64Tls, symbol);
        self.out.bytes.extend([0x66, 0x66, 0x48]);
        self.call(Callee::Symbol(SymbolId::Library(LibCall::ElfTlsGetAddr)), 0);
    }

    /// Ends an instruction with a displacement that the linker fills in.
    fn linked_field(&mut self, kind: RelocKind, symbol: SymbolId) {
        self.out.relocate(kind, symbol, -4);
        self.out.bytes.extend([0; 4]);
    }
}
