//! A function's stack frame, and the steps that build it and take it down. The target encodes each
//! step, and the unwind table follows the same steps.
//!
//! ```text
//! stack arguments
//! room for a tail call that has more of them
//! return address, frame pointer                <- frame pointer
//! saved registers
//! stack slots
//! spills
//! outgoing arguments and results               <- stack pointer
//! ```

use crate::abi::{Location, STACK_ALIGNMENT, WORD};
use crate::{Abi, CompileError, PReg, PRegSet};
use isle_ir::{Settings, SlotData, StackSlot};
use isle_regalloc::Allocatable;

pub(crate) const MAX_FRAME_SIZE: u64 = 1 << 30;
/// The return address and the frame pointer.
const FRAME_RECORD_SIZE: u32 = 2 * WORD;
/// More probes than this are made by a loop.
const MAX_UNROLLED_PROBES: u32 = 2;

/// One step of a prologue or an epilogue. None changes a register that carries an argument or a
/// result, or [`Abi::tail_callee`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameStep {
    /// Saves 8 bytes of one register or two, the first at the lower address. The scratch register
    /// is pushed and popped only to move a return address.
    Push(PReg, Option<PReg>),
    /// Restores what a `Push` of the same registers saved.
    Pop(PReg, Option<PReg>),
    /// Copies the stack pointer to the frame pointer.
    SetFramePointer,
    /// Adds to the stack pointer.
    MoveStack(i32),
    /// Stores at the stack pointer, which faults if that is in a guard page.
    Touch,
    /// Points the scratch register so many bytes below the stack pointer.
    AimScratch(u32),
    /// Lowers the stack pointer to the scratch register, and touches the stack at each interval.
    ProbeToScratch,
    /// Loads the scratch register from a register plus an offset.
    LoadScratch(PReg, i32),
    /// Traps with `stk_ovf` unless the stack pointer is at least `needed` bytes above the limit,
    /// which is in a register, or in memory at an offset from it.
    CheckLimit {
        /// The register, and the offset from it if the limit is in memory.
        limit: (PReg, Option<i32>),
        /// How many bytes of stack the function is about to use.
        needed: u32,
    },
    /// Returns, and removes so many bytes of arguments from above a pushed return address.
    Return(u16),
}

/// What a function asks of its frame.
#[derive(Clone, Debug, Default)]
pub(crate) struct FrameNeeds {
    pub has_calls: bool,
    pub frame_pointer: bool,
    /// The size of the stack arguments, if the function must remove them.
    pub popped: u32,
    /// The size of the stack arguments of its largest tail call.
    pub tail_args_size: u32,
    pub outgoing_size: u32,
    /// The argument from which a chain of loads, at these offsets, gives the stack limit.
    pub limit_base: Option<Location>,
    pub limit_offsets: Vec<i32>,
}

impl Abi {
    /// The registers that a function with these needs may be given.
    pub(crate) fn allocatable(&self, needs: &FrameNeeds, settings: Settings) -> Allocatable {
        let mut callee_saved = self.callee_saved;
        if needs.frame_pointer {
            callee_saved.remove(self.frame_pointer);
        }
        if settings.pinned_register {
            callee_saved.remove(self.pinned);
        }
        Allocatable {
            caller_saved: self.caller_saved,
            callee_saved,
            half_saved: self.half_saved,
        }
    }
}

/// A function's stack frame. Its offsets are from the stack pointer after the prologue.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// How many bytes of the frame lie below the stack pointer.
    red_zone: i32,
    spills_start: u32,
    slot_offsets: Vec<u32>,
    /// The offset of the end of the frame, where the stack arguments start.
    size: u32,
    popped: u32,
    /// How much larger the area of the stack arguments has been made.
    growth: u32,
    pub(crate) prologue: Vec<FrameStep>,
    /// Undoes all of the prologue but the growth of the arguments.
    epilogue: Vec<FrameStep>,
}

impl Frame {
    /// Where a stack slot starts, from the stack pointer.
    #[inline]
    pub fn slot_offset(&self, slot: StackSlot) -> i32 {
        self.slot_offsets[slot.index()] as i32 - self.red_zone
    }

    #[inline]
    pub(crate) fn spill_offset(&self, offset: u32) -> i32 {
        (self.spills_start + offset) as i32 - self.red_zone
    }

    #[inline]
    pub(crate) fn incoming_offset(&self, offset: i32) -> i32 {
        self.size as i32 + offset - self.red_zone
    }

    /// Plans a `return` in `steps`.
    pub(crate) fn plan_return(&self, abi: &Abi, steps: &mut Vec<FrameStep>) {
        let in_one_step = u16::try_from(self.popped + self.growth).ok();
        let kept = in_one_step
            .filter(|_| abi.link_register.is_none())
            .unwrap_or(0);
        self.plan_exit(abi, kept.into(), steps);
        steps.push(FrameStep::Return(kept));
    }

    /// Plans in `steps` to leave the stack as a call with so many bytes of arguments does.
    pub(crate) fn plan_exit(&self, abi: &Abi, args_size: u32, steps: &mut Vec<FrameStep>) {
        steps.clone_from(&self.epilogue);
        let unused = self.popped + self.growth - args_size;
        if unused > 0 {
            move_entry_stack(abi, unused as i32, steps);
        }
    }

    /// Lays the frame out, and plans its prologue and epilogue. `written` is the registers that the
    /// function changes.
    pub(crate) fn plan(
        &mut self,
        abi: &Abi,
        needs: &FrameNeeds,
        written: PRegSet,
        spills_size: u32,
        slots: &[SlotData],
    ) -> Result<(), CompileError> {
        let locals = self.place_locals(needs, spills_size, slots)?;
        self.prologue.clear();
        self.epilogue.clear();
        self.popped = needs.popped;
        self.growth = needs.tail_args_size.saturating_sub(needs.popped);
        self.grow_arguments(abi);
        self.size = self.growth + WORD * u32::from(abi.link_register.is_none());

        if needs.frame_pointer || needs.has_calls && abi.link_register.is_some() {
            self.push(abi, abi.frame_pointer, abi.link_register);
            self.prologue.push(FrameStep::SetFramePointer);
        }
        let (record_end, record_size) = (self.prologue.len(), self.size);
        let mut saved = (written & abi.callee_saved).into_iter().peekable();
        while let Some(first) = saved.next() {
            let second = saved.next_if(|next| abi.pushes_pairs && next.class() == first.class());
            self.push(abi, first, second);
        }

        let is_aligned = needs.has_calls || locals > 0;
        let area = locals + self.size % STACK_ALIGNMENT * u32::from(is_aligned);
        self.size += area;
        self.red_zone = 0;
        if area <= abi.red_zone && !needs.has_calls {
            self.red_zone = area as i32;
        } else if area > 0 {
            self.reserve(abi, area, needs.has_calls);
            self.epilogue.push(FrameStep::MoveStack(area as i32));
        }
        self.epilogue.reverse();

        // A callee makes its frame record before its own check, so this one leaves room for that.
        let needed = self.size - record_size + FRAME_RECORD_SIZE * u32::from(needs.has_calls);
        if let Some(base) = needs.limit_base.filter(|_| needed + self.growth > 0) {
            let (base, first_load) = match base {
                Location::Register(register) => (register, None),
                Location::Stack(offset) => (abi.frame_pointer, Some((record_size + offset) as i32)),
            };
            let body_start = self.prologue.len();
            self.check_limit(
                abi,
                base,
                first_load.iter().chain(&needs.limit_offsets),
                needed,
            );
            self.prologue[record_end..].rotate_left(body_start - record_end);
        }
        Ok(())
    }

    /// Gives the size of the outgoing arguments, spills and stack slots together.
    fn place_locals(
        &mut self,
        needs: &FrameNeeds,
        spills_size: u32,
        slots: &[SlotData],
    ) -> Result<u32, CompileError> {
        self.spills_start = needs.outgoing_size.next_multiple_of(STACK_ALIGNMENT);
        self.slot_offsets.clear();
        let mut size = u64::from(self.spills_start) + u64::from(spills_size);
        for slot in slots {
            // CLIF promises a word's alignment even to a slot that asks for less.
            size = size.next_multiple_of(slot.align.max(WORD).into());
            self.slot_offsets.push(size as u32);
            size += u64::from(slot.size);
        }
        if size > MAX_FRAME_SIZE {
            return Err(CompileError::FrameTooLarge(size));
        }
        Ok((size as u32).next_multiple_of(STACK_ALIGNMENT))
    }

    /// Moving a return address touches the stack, and so does the frame record that follows.
    fn grow_arguments(&mut self, abi: &Abi) {
        let mut left = self.growth;
        while left > 0 {
            let part = left.min(abi.probe_interval / 2);
            move_entry_stack(abi, -(part as i32), &mut self.prologue);
            left -= part;
            if left > 0 && abi.link_register.is_some() {
                self.prologue.push(FrameStep::Touch);
            }
        }
    }

    fn push(&mut self, abi: &Abi, first: PReg, second: Option<PReg>) {
        self.prologue.push(FrameStep::Push(first, second));
        self.epilogue.push(FrameStep::Pop(first, second));
        self.size += abi.push_size();
    }

    fn check_limit<'a>(
        &mut self,
        abi: &Abi,
        base: PReg,
        loads: impl Iterator<Item = &'a i32>,
        needed: u32,
    ) {
        let mut limit = (base, None);
        for &offset in loads {
            if let (base, Some(offset)) = limit {
                self.prologue.push(FrameStep::LoadScratch(base, offset));
                limit.0 = abi.scratch;
            }
            limit.1 = Some(offset);
        }
        self.prologue.push(FrameStep::CheckLimit { limit, needed });
    }

    /// Lowers the stack pointer by `size`, without stepping over a guard page.
    fn reserve(&mut self, abi: &Abi, size: u32, has_calls: bool) {
        let (probes, rest) = (size / abi.probe_interval, size % abi.probe_interval);
        if probes > MAX_UNROLLED_PROBES {
            let aim = FrameStep::AimScratch(size - rest);
            self.prologue.extend([aim, FrameStep::ProbeToScratch]);
        } else {
            let lower = FrameStep::MoveStack(-(abi.probe_interval as i32));
            (0..probes).for_each(|_| self.prologue.extend([lower, FrameStep::Touch]));
        }
        if rest > 0 {
            self.prologue.push(FrameStep::MoveStack(-(rest as i32)));
        }
        if has_calls && rest > abi.max_unprobed_at_call {
            self.prologue.push(FrameStep::Touch);
        }
    }
}

impl Abi {
    /// How far one [`FrameStep::Push`] moves the stack pointer.
    pub(crate) fn push_size(&self) -> u32 {
        if self.pushes_pairs { 2 * WORD } else { WORD }
    }
}

/// Moves a stack that is as a call leaves it, with the return address if that is on top.
fn move_entry_stack(abi: &Abi, distance: i32, steps: &mut Vec<FrameStep>) {
    let (carrier, motion) = (abi.scratch, FrameStep::MoveStack(distance));
    match abi.link_register {
        Some(_) => steps.push(motion),
        None => steps.extend([
            FrameStep::Pop(carrier, None),
            motion,
            FrameStep::Push(carrier, None),
        ]),
    }
}
