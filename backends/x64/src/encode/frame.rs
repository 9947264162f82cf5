//! Prologues and epilogues.

use super::{Arg, Assembler, X64Branch, based, full_imm, whole};
use crate::abi;
use crate::context::rules::{AluOp, CC, Size};
use iced_x86::{Code, Register};
use isle_backend::Reg;

const PAGE_SIZE: u32 = 4096;
const RSP: Arg = Arg::Reg(Register::RSP);

impl Assembler<'_> {
    fn reserved_size(&self) -> u32 {
        abi::locals_area(&self.out.frame) - abi::red_zone_use(&self.out.frame)
    }

    fn adjust_stack(&mut self, op: AluOp, size: u32) {
        if size > 0 {
            self.alu(op, Size::S64, RSP, full_imm(Size::S64, size as i32));
        }
    }

    pub fn prologue(&mut self) {
        for saved in self.out.frame.saved {
            self.emit(Code::Push_r64, [whole(Reg::physical(saved))]);
        }
        let size = self.reserved_size();
        if size >= PAGE_SIZE {
            self.probe_pages(size / PAGE_SIZE);
        }
        self.adjust_stack(AluOp::Sub, size % PAGE_SIZE);
    }

    /// Moves rsp down a page at a time and touches each, so that no guard page is skipped.
    /// r11 carries no argument.
    fn probe_pages(&mut self, count: u32) {
        let counter = Arg::Reg(Register::R11D);
        self.emit(
            Code::Mov_r32_imm32,
            [counter, full_imm(Size::S32, count as i32)],
        );
        let again = self.out.new_label();
        self.out.bind(again);
        self.adjust_stack(AluOp::Sub, PAGE_SIZE);
        self.emit(Code::Mov_rm32_r32, [based(Register::RSP, 0), counter]);
        self.emit(Code::Dec_rm32, [counter]);
        self.out.branch(X64Branch::If(CC::Ne), again);
    }

    pub fn epilogue(&mut self) {
        self.adjust_stack(AluOp::Add, self.reserved_size());
        let mut saved = self.out.frame.saved;
        while let Some(last) = saved.into_iter().last() {
            saved.remove(last);
            self.emit(Code::Pop_r64, [whole(Reg::physical(last))]);
        }
        self.emit(Code::Retnq, []);
    }
}
