//! A register allocator that hands out registers in one scan of the function.
//!
//! 1. `frequency` finds the cycles, and estimates how often each block runs.
//! 2. `liveness` finds what is live into each block.
//! 3. `survey` walks backwards and notes, for each value, its next use, the calls that it lives
//!    across and the register that would save a move later.
//! 4. `coalesce` gathers block parameters and their arguments into variables.
//! 5. `step` walks forwards and hands out registers. When none is free, the value whose next use
//!    is furthest away leaves. `joins` and `loops` decide what the registers hold where paths meet.
//! 6. `edges` adds the moves that reconcile the two ends of each jump.
//! 7. `stores` decides where evicted values are stored, and `slots` lays out the spill area.
//!
//! A live value is in one register, in its variable's slot, or in both. It never changes, so once
//! the slot has been written, it stays valid for the rest of the value's life.

mod coalesce;
mod edges;
mod fixed;
mod frequency;
mod joins;
mod liveness;
mod loops;
mod moves;
mod registers;
mod slots;
mod step;
mod stores;
mod survey;

use crate::{Allocatable, Allocation, PReg, PRegSet, RegClass, Shape, Width};
use isle_ir::Span;
use registers::{Registers, Resident};

const NONE: u32 = u32::MAX;

/// An estimate of how often something runs for each call of the function, and so of what an
/// instruction costs there.
type Weight = f32;

/// What is known of one virtual register. Positions are those of steps.
#[derive(Clone, Copy)]
struct Value {
    /// Registers that something else will need during this value's life.
    avoid: PRegSet,
    block: u32,
    /// The value is dead outside `start..end`, in the order of the steps.
    start: u32,
    end: u32,
    next_use: u32,
    previous_use: u32,
    /// The weight of the uses still ahead.
    heat: Weight,
    /// The weight of the calls that it lives across, in units of `survey::CALL_UNIT`.
    calls_crossed: u32,
    /// Its place in the sets of live values.
    live_bit: u32,
    /// A value that stays in its block gets a variable only if it is spilled.
    variable: u32,
    /// The block parameter that takes over its register, at once or by way of other values.
    heir: u32,
    /// Its position in `Shape::constants`.
    constant: u32,
    class: RegClass,
    width: Width,
    is_param: bool,
    /// It is used outside its block.
    is_far: bool,
    /// It is live at the position of the survey.
    is_live: bool,
    /// It is a parameter, and some jump must copy its argument from another variable.
    is_copied: bool,
    /// The register in which a later instruction wants it.
    hint: PReg,
    current: PReg,
    /// The register that it was defined in.
    first: PReg,
}

impl Value {
    const UNKNOWN: Self = Self {
        avoid: PRegSet::empty(),
        block: 0,
        start: 0,
        end: 0,
        next_use: NONE,
        previous_use: 0,
        heat: 0.0,
        calls_crossed: 0,
        live_bit: NONE,
        variable: NONE,
        heir: NONE,
        constant: NONE,
        class: RegClass::Int,
        width: Width::Bytes8,
        is_param: false,
        is_far: false,
        is_live: false,
        is_copied: false,
        hint: PReg::NONE,
        current: PReg::NONE,
        first: PReg::NONE,
    };
}

/// Values of which at most one is live at a time. They share a slot, and try to share a register.
#[derive(Clone, Copy)]
struct Variable {
    /// A position in `Slots`.
    slot: u32,
    /// Its position in `Scan::candidates`, while a join is being decided.
    candidate: u32,
    /// The register that it had last or, if it is pinned, that the enclosing loop starts with.
    home: PReg,
    is_pinned: bool,
}

impl Variable {
    const NEW: Self = Self {
        slot: NONE,
        candidate: NONE,
        home: PReg::NONE,
        is_pinned: false,
    };
}

/// A number of live values of each class.
type Pressure = [u32; 2];

#[derive(Clone, Copy, Default)]
struct BlockInfo {
    weight: Weight,
    /// If an edge leads back to this block, the last block of the cycle; otherwise 0.
    cycle_end: u32,
    /// It starts a cycle that chooses its own registers. Within a tangle, only a natural loop
    /// without calls does.
    starts_loop: bool,
    /// The innermost loop around it is a tangle: it holds a cycle that has several entries.
    is_tangled: bool,
    /// It starts a cycle that holds a call.
    cycle_has_call: bool,
    /// The values that are live at its start, at its busiest point, and across its busiest call.
    pressure_at_start: Pressure,
    pressure: Pressure,
    pressure_at_calls: Pressure,
    /// The most that are live anywhere in the cycle that it starts, or else in the block.
    cycle_pressure: Pressure,
    /// Positions in `Scan::residents`: what the registers hold at a join's start, and at the end.
    at_entry: Span,
    at_exit: Span,
    /// Positions in `Scan::copies`, for the jump that ends it.
    copies: Span,
}

/// An argument of a jump that is not in its parameter's variable.
#[derive(Clone, Copy)]
struct EdgeCopy {
    arg: u32,
    param: u32,
}

/// A cycle around the current block.
#[derive(Clone, Copy)]
struct OpenCycle {
    steps: Span,
    /// What the registers hold at its start, and must hold again at its end.
    at_entry: Span,
    reserved: PRegSet,
    /// Those of them that other values must not hold for long, because any block may jump back.
    off_limits: PRegSet,
}

/// What lies ahead of a value after one of its operands.
#[derive(Clone, Copy, Default)]
struct Future {
    next_use: u32,
    heat: Weight,
    /// No path leads to another use.
    dies: bool,
}

#[derive(Default)]
pub(super) struct Scan {
    /// Replaces the budget of the live sets, so that tests can exhaust it with small functions.
    pub max_live_bits: Option<usize>,
    caller_saved: PRegSet,
    callee_saved: PRegSet,
    half_saved: PRegSet,
    /// The greatest width of any value.
    widest: Width,
    values: Vec<Value>,
    variables: Vec<Variable>,
    blocks: Vec<BlockInfo>,
    estimate: frequency::Estimate,
    live: liveness::Liveness,
    lifetimes: coalesce::Lifetimes,
    copies: Vec<EdgeCopy>,
    /// Parallel to the operands and the block values of the shape.
    futures: Vec<Future>,
    block_value_futures: Vec<Future>,
    /// The calls still ahead, outside cold blocks; the nearest is last.
    calls: Vec<u32>,
    cycles: Vec<OpenCycle>,
    position: u32,
    /// The position after the current block.
    block_end: u32,
    /// The weight of the current block.
    weight: Weight,
    registers: Registers,
    residents: Vec<Resident>,
    candidates: Vec<joins::Candidate>,
    parallel: Vec<moves::ParallelMove>,
    edits: stores::Edits,
    slots: slots::Slots,
    output: Allocation,
}

impl Scan {
    pub fn run(&mut self, shape: &Shape, registers: &Allocatable) -> &Allocation {
        self.reset(shape, registers);
        self.estimate_frequencies(shape);
        if shape.blocks.len() > 1 {
            self.find_live_sets(shape);
        }
        self.survey(shape);
        if shape.blocks.len() > 1 {
            self.coalesce(shape);
        }
        self.scan_blocks(shape);
        self.resolve_edges(shape);
        self.finish_moves();
        let clobbers = shape.clobbers.iter();
        self.output.written = clobbers.fold(self.registers.ever_used, |all, &set| all | set);
        &self.output
    }

    fn reset(&mut self, shape: &Shape, registers: &Allocatable) {
        self.caller_saved = registers.caller_saved;
        self.callee_saved = registers.callee_saved;
        self.half_saved = registers.half_saved;
        self.widest = Width::Bytes8;
        self.values.clear();
        self.values.resize(shape.reg_count, Value::UNKNOWN);
        for (index, constant) in (0..).zip(&shape.constants) {
            self.values[constant.reg.index()].constant = index;
        }
        self.variables.clear();
        self.variables.reserve(shape.reg_count);
        self.blocks.clear();
        self.blocks.resize(shape.blocks.len(), BlockInfo::default());
        self.live.clear();
        self.lifetimes.reset(shape.block_values.len());
        self.futures.resize(shape.operands.len(), Future::default());
        self.block_value_futures
            .resize(shape.block_values.len(), Future::default());
        self.calls.clear();
        self.cycles.clear();
        self.registers = Registers::default();
        self.residents.clear();
        self.residents.reserve(8 * shape.blocks.len());
        self.edits.reset(shape.steps.len());
        self.slots.clear();
        self.output
            .registers
            .resize(shape.operands.len(), PReg::NONE);
    }

    fn scan_blocks(&mut self, shape: &Shape) {
        // The snapshot that the registers still agree with.
        let mut in_force = Span::default();
        for (index, block) in shape.blocks.iter().enumerate() {
            (self.position, self.block_end) = (block.steps.start, block.steps.end);
            self.weight = self.blocks[index].weight;
            self.close_cycles();
            let inherited = match shape.predecessors(block) {
                [only] if !block.is_join() => Some(self.blocks[only.index()].at_exit),
                _ => None,
            };
            if let Some(inherited) = inherited.filter(|_| shape.only_jumps(block)) {
                self.blocks[index].at_exit = inherited;
            } else {
                match inherited {
                    Some(inherited) if inherited == in_force => self.release_dead(index),
                    Some(inherited) => self.restore(inherited, index),
                    None if index > 0 => self.enter_join(shape, index),
                    None => {}
                }
                for position in block.steps.start..block.steps.end {
                    self.position = position;
                    self.step(shape, &shape.steps[position as usize]);
                }
                in_force = if block.successors.is_empty() {
                    Span {
                        start: NONE,
                        end: NONE,
                    }
                } else {
                    self.snapshot()
                };
                self.blocks[index].at_exit = in_force;
            }
            for at in block.args.range() {
                let future = self.block_value_futures[at];
                let arg = &mut self.values[shape.block_values[at].index()];
                (arg.next_use, arg.heat) = (future.next_use, future.heat);
            }
        }
    }

    /// The variable of `value`, which gets one to itself if it has none yet.
    #[inline]
    fn variable_of(&mut self, value: u32) -> usize {
        let variable = &mut self.values[value as usize].variable;
        if *variable == NONE {
            *variable = self.variables.len() as u32;
            self.variables.push(Variable::NEW);
        }
        *variable as usize
    }
}
