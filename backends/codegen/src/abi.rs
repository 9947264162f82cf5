//! Where arguments, results and locals live. System V and AAPCS64 differ only in their registers.
//!
//! ```text
//! results beyond the registers    (8 bytes each; C has no such thing)
//! arguments beyond the registers  (8 bytes each)      <- sp + Target::frame_size
//! return address, saved registers
//! stack slots
//! spills
//! outgoing arguments and results                      <- sp
//! ```

use crate::CompileError;
use isle_ir::{SlotData, StackSlot, Type};
use isle_regalloc::{Allocatable, PReg, PRegSet};

pub(crate) const WORD: u32 = 8;
const MAX_FRAME_SIZE: u64 = 1 << 30;

/// A C calling convention. A register in neither `caller_saved` nor `callee_saved` is never
/// allocated.
pub struct Abi {
    pub int_args: &'static [PReg],
    pub float_args: &'static [PReg],
    pub int_results: &'static [PReg],
    pub float_results: &'static [PReg],
    pub caller_saved: PRegSet,
    pub callee_saved: PRegSet,
    /// Callee-saved registers of which a call keeps only the low 8 bytes.
    pub half_saved: PRegSet,
    pub call_clobbers: PRegSet,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Register(PReg),
    /// An offset from the first stack argument.
    Stack(u32),
}

/// Deals out the locations of a signature's parameters, or of its results.
pub(crate) struct Locations {
    ints: &'static [PReg],
    floats: &'static [PReg],
    pub stack_size: u32,
}

impl Locations {
    pub fn free_floats(&self) -> usize {
        self.floats.len()
    }

    #[inline]
    pub fn next(&mut self, ty: Type) -> Location {
        let free = if !ty.is_int() {
            &mut self.floats
        } else {
            &mut self.ints
        };
        free.split_off_first()
            .map(|&reg| Location::Register(reg))
            .unwrap_or_else(|| {
                self.stack_size += WORD;
                Location::Stack(self.stack_size - WORD)
            })
    }
}

impl Abi {
    pub(crate) fn args(&self) -> Locations {
        Locations {
            ints: self.int_args,
            floats: self.float_args,
            stack_size: 0,
        }
    }

    pub(crate) fn results(&self, args_size: u32) -> Locations {
        Locations {
            ints: self.int_results,
            floats: self.float_results,
            stack_size: args_size,
        }
    }

    pub(crate) fn registers(&self) -> Allocatable {
        Allocatable {
            caller_saved: self.caller_saved,
            callee_saved: self.callee_saved,
            half_saved: self.half_saved,
        }
    }
}

/// A function's stack frame.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Outgoing arguments, spills and stack slots; a multiple of 16.
    pub locals_size: u32,
    /// The callee-saved registers that the function writes.
    pub saved: PRegSet,
    pub has_calls: bool,
    spills_start: u32,
    slot_offsets: Vec<u32>,
}

impl Frame {
    /// The offset of a stack slot from the stack pointer.
    #[inline]
    pub fn slot_offset(&self, slot: StackSlot) -> u32 {
        self.slot_offsets[slot.index()]
    }

    #[inline]
    pub(crate) fn spill_offset(&self, slot: u32) -> u32 {
        self.spills_start + slot
    }

    pub(crate) fn lay_out(
        &mut self,
        outgoing_size: u32,
        spill_size: u32,
        slots: &[SlotData],
    ) -> Result<(), CompileError> {
        self.spills_start = outgoing_size;
        self.slot_offsets.clear();
        let mut size = u64::from(outgoing_size) + u64::from(spill_size);
        for slot in slots {
            // CLIF promises a word's alignment even to a slot that asks for less.
            size = size.next_multiple_of(slot.align.max(WORD).into());
            self.slot_offsets.push(size as u32);
            size += u64::from(slot.size);
        }
        if size > MAX_FRAME_SIZE {
            return Err(CompileError::FrameTooLarge(size));
        }
        self.locals_size = size.next_multiple_of(16) as u32;
        Ok(())
    }
}
