//! DWARF call frame information, from the steps that a function's prologue and epilogues took.
//!
//! The tables are exact at every instruction, so a debugger, a profiler or a signal handler can
//! unwind from any of them. As in DWARF, the CFA is the caller's stack pointer at the call.

use crate::abi::WORD;
use crate::{Abi, FrameStep, PReg, Site, SiteKind};
use gimli::write::{Address, CallFrameInstruction, CommonInformationEntry, FrameDescriptionEntry};
use gimli::{Encoding, Format, Register};

impl Abi {
    /// The rules that hold at the entry of every function.
    pub fn common_unwind_entry(&self) -> CommonInformationEntry {
        let encoding = Encoding {
            format: Format::Dwarf32,
            version: 1,
            address_size: WORD as u8,
        };
        let return_address = Register(self.dwarf_return_address);
        let mut entry = CommonInformationEntry::new(encoding, 1, -(WORD as i8), return_address);
        let depth = self.entry_depth();
        entry.add_instruction(CallFrameInstruction::Cfa(
            self.dwarf(self.stack_pointer),
            depth,
        ));
        if self.link_register.is_none() {
            entry.add_instruction(CallFrameInstruction::Offset(return_address, -depth));
        }
        entry
    }

    /// The rules of the function at `address`, which has `size` bytes of code and these sites.
    pub fn unwind_entry(
        &self,
        address: Address,
        size: u32,
        sites: &[Site],
    ) -> FrameDescriptionEntry {
        let mut unwinder = Unwinder {
            abi: self,
            entry: FrameDescriptionEntry::new(address, size),
            offset: 0,
            state: State {
                depth: self.entry_depth(),
                on_frame_pointer: false,
                scratch_depth: 0,
            },
            body: None,
        };
        for site in sites.iter().take_while(|site| site.offset < size) {
            unwinder.offset = site.offset;
            match site.kind {
                SiteKind::Frame(step) => unwinder.follow(step),
                SiteKind::Body => unwinder.enter_body(),
                _ => {}
            }
        }
        unwinder.entry
    }

    fn entry_depth(&self) -> i32 {
        WORD as i32 * i32::from(self.link_register.is_none())
    }

    fn dwarf(&self, register: PReg) -> Register {
        Register((self.dwarf_number)(register))
    }
}

#[derive(Clone, Copy)]
struct State {
    /// How far the stack pointer, and the scratch register, are below the CFA.
    depth: i32,
    scratch_depth: i32,
    /// Whether the table finds the CFA from the frame pointer.
    on_frame_pointer: bool,
}

struct Unwinder<'a> {
    abi: &'a Abi,
    entry: FrameDescriptionEntry,
    offset: u32,
    state: State,
    /// The state after the prologue.
    body: Option<State>,
}

impl Unwinder<'_> {
    fn add(&mut self, rule: CallFrameInstruction) {
        self.entry.add_instruction(self.offset, rule);
    }

    fn enter_body(&mut self) {
        if let Some(body) = self.body {
            self.state = body;
            self.add(CallFrameInstruction::RestoreState);
        }
        self.body = Some(self.state);
        self.add(CallFrameInstruction::RememberState);
    }

    /// Says that the CFA is `depth` above `base`, unless the frame pointer gives it already.
    fn anchor(&mut self, base: PReg, depth: i32) {
        if !self.state.on_frame_pointer {
            self.add(CallFrameInstruction::Cfa(self.abi.dwarf(base), depth));
        }
    }

    fn move_stack(&mut self, distance: i32) {
        self.state.depth -= distance;
        self.anchor(self.abi.stack_pointer, self.state.depth);
    }

    fn follow(&mut self, step: FrameStep) {
        let abi = self.abi;
        let return_address = Register(abi.dwarf_return_address);
        match step {
            FrameStep::Pop(carrier, _) if carrier == abi.scratch => {
                self.move_stack(WORD as i32);
                self.add(CallFrameInstruction::Register(
                    return_address,
                    abi.dwarf(carrier),
                ));
            }
            FrameStep::Push(carrier, _) if carrier == abi.scratch => {
                self.move_stack(-(WORD as i32));
                self.add(CallFrameInstruction::Offset(
                    return_address,
                    -self.state.depth,
                ));
            }
            FrameStep::Push(first, second) => {
                self.move_stack(-(abi.push_size() as i32));
                let offsets = (-self.state.depth..).step_by(WORD as usize);
                for (register, offset) in [first].into_iter().chain(second).zip(offsets) {
                    self.add(CallFrameInstruction::Offset(abi.dwarf(register), offset));
                }
            }
            FrameStep::Pop(first, second) => {
                self.state.on_frame_pointer &= first != abi.frame_pointer;
                self.move_stack(abi.push_size() as i32);
                for register in [first].into_iter().chain(second) {
                    self.add(CallFrameInstruction::Restore(abi.dwarf(register)));
                }
            }
            FrameStep::SetFramePointer => {
                self.anchor(abi.frame_pointer, self.state.depth);
                self.state.on_frame_pointer = true;
            }
            FrameStep::MoveStack(distance) => self.move_stack(distance),
            FrameStep::AimScratch(distance) => {
                self.state.scratch_depth = self.state.depth + distance as i32;
                self.anchor(abi.scratch, self.state.scratch_depth);
            }
            FrameStep::ProbeToScratch => {
                self.move_stack(self.state.depth - self.state.scratch_depth)
            }
            FrameStep::Touch
            | FrameStep::LoadScratch(..)
            | FrameStep::CheckLimit { .. }
            | FrameStep::Return(_) => {}
        }
    }
}
