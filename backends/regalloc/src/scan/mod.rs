//! A register allocator that scans the function once. It reads and writes regalloc2's forms, and
//! regalloc2's checker checks it.
//!
//! 1. `liveness` finds what is live into each block.
//! 2. `survey` walks backwards and notes, for each value, its next use and the register that would
//!    save a move later.
//! 3. `step` and `entry` walk forwards and hand out registers. When none is free, the value whose
//!    next use is furthest away leaves.
//! 4. `edges` adds the moves that reconcile the two ends of each jump.
//! 5. `spills` decides where each evicted value is stored, and packs the slots.
//!
//! A live value is in one register, in its slot, or in both. It never changes, so a slot that has
//! been written stays valid.

mod edges;
mod entry;
mod liveness;
mod moves;
mod registers;
mod spills;
mod step;
mod survey;

use crate::Allocatable;
use crate::shape::Shape;
use crate::{Allocation, PReg, PRegSet, RegClass, Width};
use isle_ir::Span;
use registers::{Registers, Resident};

const NONE: u32 = u32::MAX;

/// A register's number among both classes, and a set of such numbers.
type Number = u8;
type Mask = u64;

const NO_REGISTER: Number = Number::MAX;
const CLASS_SIZE: u8 = 32;

#[inline]
fn number(reg: PReg) -> Number {
    reg.class() as u8 * CLASS_SIZE + reg.hw_enc() as u8
}

#[inline]
fn physical(number: Number) -> PReg {
    PReg::new(
        (number % CLASS_SIZE).into(),
        if number < CLASS_SIZE {
            RegClass::Int
        } else {
            RegClass::Float
        },
    )
}

/// The set that holds just this register, or nothing for `NO_REGISTER`.
#[inline]
fn bit(number: Number) -> Mask {
    1u64.checked_shl(number.into()).unwrap_or(0)
}

#[inline]
fn class_mask(class: u8) -> Mask {
    Mask::from(u32::MAX) << (class * CLASS_SIZE)
}

fn mask_of(regs: PRegSet) -> Mask {
    regs.into_iter()
        .fold(0, |mask, reg| mask | bit(number(reg)))
}

/// The positions of the set bits, lowest first.
#[inline]
fn members(mut mask: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as u8);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// What is known of one virtual register. Positions are those of steps.
#[derive(Clone, Copy)]
struct ValueInfo {
    /// Registers that something else will need during this value's life.
    avoid: Mask,
    block: u32,
    /// The value is dead outside `start..=end`, in the order of the steps.
    start: u32,
    end: u32,
    next_use: u32,
    previous_use: u32,
    /// Its place in the sets of live values, if it is used outside its block.
    live_bit: u32,
    /// The block parameter that it flows into, or else itself.
    group: u32,
    slot: u32,
    class: u8,
    crosses_call: bool,
    is_param: bool,
    /// The register in which a later instruction wants it.
    hint: Number,
    current: Number,
    /// The register that it was defined in, and the one that its group has settled on.
    first: Number,
    home: Number,
}

impl ValueInfo {
    const UNKNOWN: Self = Self {
        avoid: 0,
        block: 0,
        start: 0,
        end: 0,
        next_use: NONE,
        previous_use: 0,
        live_bit: NONE,
        group: NONE,
        slot: NONE,
        class: 0,
        crosses_call: false,
        is_param: false,
        hint: NO_REGISTER,
        current: NO_REGISTER,
        first: NO_REGISTER,
        home: NO_REGISTER,
    };
}

/// The most values of each class that are live at once: anywhere, and across a call.
#[derive(Clone, Copy, Default)]
struct Pressure {
    anywhere: [u32; 2],
    across_calls: [u32; 2],
    has_call: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockInfo {
    /// If an edge leads back to this block, the last block of the cycle; otherwise 0.
    cycle_end: u32,
    /// Of the block, or of its whole cycle if it starts one.
    pressure: Pressure,
    /// Positions in `Scan::residents`: what the registers hold at a join's start, and at the end.
    at_entry: Span,
    at_exit: Span,
}

/// A cycle around the current block.
#[derive(Clone, Copy)]
struct OpenCycle {
    steps: Span,
    /// The registers of its parameters, which their next values will want.
    reserved: Mask,
}

/// After an operand, its value's next use in step order, and whether any path leads to a use.
#[derive(Clone, Copy, Default)]
struct Future {
    next_use: u32,
    dies: bool,
}

#[derive(Default)]
pub(super) struct Scan {
    caller_saved: Mask,
    callee_saved: Mask,
    values: Vec<ValueInfo>,
    blocks: Vec<BlockInfo>,
    live: liveness::Liveness,
    /// Parallel to the operands, the block values and the clobbers of the shape.
    futures: Vec<Future>,
    block_value_futures: Vec<Future>,
    clobbers: Vec<Mask>,
    /// The calls still ahead, outside cold blocks; the nearest is last.
    calls: Vec<u32>,
    cycles: Vec<OpenCycle>,
    position: u32,
    /// The estimated frequency of the current block.
    weight: f32,
    registers: Registers,
    residents: Vec<Resident>,
    /// Scratch: values that a cycle uses, and that are in memory at its start.
    absent: Vec<u32>,
    moves: moves::Moves,
    spills: spills::Spills,
    output: Allocation,
    widths: [Width; 2],
}

impl Scan {
    pub fn run(&mut self, shape: &Shape, registers: &Allocatable) -> &Allocation {
        self.widths = [Width::Bytes8; 2];
        for operand in &shape.operands {
            let width = &mut self.widths[operand.reg.class() as usize];
            *width = operand.reg.width().max(*width);
        }
        self.caller_saved = mask_of(registers.caller_saved);
        self.callee_saved = mask_of(registers.callee_saved);
        if self.widths[1] > Width::Bytes8 {
            self.callee_saved &= !mask_of(registers.half_saved);
        }
        self.reset(shape);
        if shape.blocks.len() > 1 {
            self.find_live_sets(shape);
        }
        self.survey(shape);
        for (index, block) in shape.blocks.iter().enumerate() {
            self.enter_block(shape, index);
            for position in block.steps.start..block.steps.end {
                self.position = position;
                self.step(shape, &shape.steps[position as usize]);
            }
            self.leave_block(shape, index);
        }
        self.resolve_edges(shape);
        self.finish_spills(shape);
        &self.output
    }

    fn reset(&mut self, shape: &Shape) {
        self.values.clear();
        self.values.resize(shape.reg_count, ValueInfo::UNKNOWN);
        self.blocks.clear();
        self.blocks.resize(shape.blocks.len(), BlockInfo::default());
        self.live.clear();
        self.futures.resize(shape.operands.len(), Future::default());
        self.block_value_futures
            .resize(shape.block_values.len(), Future::default());
        self.clobbers.clear();
        for (index, &regs) in shape.clobbers.iter().enumerate() {
            let repeats = index > 0 && shape.clobbers[index - 1] == regs;
            self.clobbers.push(if repeats {
                self.clobbers[index - 1]
            } else {
                mask_of(regs)
            });
        }
        self.calls.clear();
        self.cycles.clear();
        self.registers = Registers::default();
        self.residents.clear();
        self.spills.clear();
        self.output
            .registers
            .resize(shape.operands.len(), PReg::NONE);
    }
}
