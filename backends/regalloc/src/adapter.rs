//! All our dealings with regalloc2: its backtracking allocator, and its checker.

use crate::shape::is_call;
use crate::{Allocatable, Allocation, Exit, Move, Operand, OperandConstraint, OperandKind};
use crate::{OperandPos, PReg, PRegSet, Place, RegClass, Shape, VReg, Width};
use regalloc2 as ra;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// regalloc2 packs a virtual register's number into 21 bits.
const MAX_REGS: usize = (1 << 21) - 1;

fn class(class: RegClass) -> ra::RegClass {
    [ra::RegClass::Int, ra::RegClass::Float][class as usize]
}

fn physical(reg: PReg) -> ra::PReg {
    ra::PReg::new(reg.hw_enc(), class(reg.class()))
}

fn physical_set(regs: PRegSet) -> ra::PRegSet {
    regs.into_iter().map(physical).collect()
}

fn numbered(reg: VReg) -> ra::VReg {
    ra::VReg::new(reg.index(), class(reg.class()))
}

fn operand(operand: &Operand) -> ra::Operand {
    let constraint = match operand.constraint {
        OperandConstraint::Reg => ra::OperandConstraint::Reg,
        OperandConstraint::FixedReg(reg) => ra::OperandConstraint::FixedReg(physical(reg)),
        OperandConstraint::Reuse(input) => ra::OperandConstraint::Reuse(input.into()),
    };
    let kind = match operand.kind {
        OperandKind::Use => ra::OperandKind::Use,
        OperandKind::Def => ra::OperandKind::Def,
    };
    let pos = match operand.pos {
        OperandPos::Early => ra::OperandPos::Early,
        OperandPos::Late => ra::OperandPos::Late,
    };
    ra::Operand::new(numbered(operand.reg), constraint, kind, pos)
}

fn machine_env(caller_saved: PRegSet, callee_saved: PRegSet) -> ra::MachineEnv {
    let by_class = |regs: PRegSet| {
        let [ints, floats] = RegClass::ALL.map(|class| regs & PRegSet::of_class(class));
        [ints, floats, PRegSet::empty()].map(physical_set)
    };
    ra::MachineEnv {
        preferred_regs_by_class: by_class(caller_saved),
        non_preferred_regs_by_class: by_class(callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// An instruction as regalloc2 sees it: a step, or a definition that has been put before one.
struct Inst {
    step: u32,
    operands: Range<usize>,
    clobbers: PRegSet,
    exit: Exit,
    /// The constant that an added definition makes.
    constant: Option<u32>,
}

/// A shape in regalloc2's types, in which every constant has a definition.
struct Mirror<'a> {
    shape: &'a Shape,
    insts: Vec<Inst>,
    /// Where each block starts in `insts`, and where the last one ends.
    starts: Vec<u32>,
    operands: Vec<ra::Operand>,
    neighbours: Vec<ra::Block>,
    block_values: Vec<ra::VReg>,
    /// regalloc2 has one width for each class, so it gets the greatest.
    widths: [Width; 2],
    /// For each constant, the one that stands for it. Equal constants that a jump makes are one
    /// value here, since the allocator may make them once.
    stand_ins: Vec<u32>,
}

/// For each virtual register, its position in `Shape::constants`.
fn constant_positions(shape: &Shape) -> Vec<Option<u32>> {
    let mut positions = vec![None; shape.reg_count];
    for (index, constant) in (0..).zip(&shape.constants) {
        positions[constant.reg.index()] = Some(index);
    }
    positions
}

impl<'a> Mirror<'a> {
    fn new(shape: &'a Shape) -> Result<Self, String> {
        if shape.reg_count >= MAX_REGS {
            return Err(format!("regalloc2 takes fewer than {MAX_REGS} values"));
        }
        let neighbours = shape.neighbours.iter();
        let mut mirror = Self {
            shape,
            insts: Vec::new(),
            starts: vec![0],
            operands: shape.operands.iter().map(operand).collect(),
            neighbours: neighbours.map(|block| ra::Block(block.0)).collect(),
            block_values: shape.block_values.iter().copied().map(numbered).collect(),
            widths: [Width::Bytes8; 2],
            stand_ins: (0..shape.constants.len() as u32).collect(),
        };
        let mut undefined = constant_positions(shape);
        for reg in shape.operands.iter().map(|operand| operand.reg) {
            let width = &mut mirror.widths[reg.class() as usize];
            *width = reg.width().max(*width);
            undefined[reg.index()] = None;
        }
        for block in &shape.blocks {
            for (step, data) in (block.steps.start..).zip(&shape.steps[block.steps.range()]) {
                if data.exit == Exit::Branch {
                    let mut made = FxHashMap::default();
                    for at in block.args.range() {
                        let arg = shape.block_values[at];
                        let Some(constant) = undefined[arg.index()] else {
                            continue;
                        };
                        let key = (
                            shape.constants[constant as usize].bits,
                            arg.class(),
                            arg.width(),
                        );
                        let (reg, stand_in) = *made.entry(key).or_insert((arg, constant));
                        if reg == arg {
                            undefined[arg.index()] = None;
                            mirror.define_constant(step, arg, constant);
                        }
                        mirror.block_values[at] = numbered(reg);
                        mirror.stand_ins[constant as usize] = stand_in;
                    }
                }
                mirror.insts.push(Inst {
                    step,
                    operands: data.operands.range(),
                    clobbers: shape.clobbers[data.clobbers as usize],
                    exit: data.exit,
                    constant: None,
                });
            }
            mirror.starts.push(mirror.insts.len() as u32);
        }
        Ok(mirror)
    }

    fn define_constant(&mut self, step: u32, reg: VReg, constant: u32) {
        self.operands.push(ra::Operand::reg_def(numbered(reg)));
        self.insts.push(Inst {
            step,
            operands: self.operands.len() - 1..self.operands.len(),
            clobbers: PRegSet::empty(),
            exit: Exit::None,
            constant: Some(constant),
        });
    }
}

impl ra::Function for Mirror<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.shape.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let [start, end] = [0, 1].map(|next| ra::Inst(self.starts[block.index() + next]));
        ra::InstRange::new(start, end)
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.neighbours[self.shape.blocks[block.index()].successors.range()]
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.neighbours[self.shape.blocks[block.index()].predecessors.range()]
    }

    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        &self.block_values[self.shape.blocks[block.index()].params.range()]
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.insts[inst.index()].exit == Exit::Leave
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.insts[inst.index()].exit == Exit::Branch
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        &self.block_values[self.shape.blocks[block.index()].args.range()]
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        &self.operands[self.insts[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        physical_set(self.insts[inst.index()].clobbers)
    }

    fn num_vregs(&self) -> usize {
        self.shape.reg_count
    }

    fn spillslot_size(&self, class: ra::RegClass) -> usize {
        self.widths[usize::from(class != ra::RegClass::Int)].bytes() as usize / 8
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.shape.blocks[block.index()].cold
    }
}

/// Allocates with regalloc2's Ion.
pub(crate) fn backtrack(
    shape: &Shape,
    registers: &Allocatable,
    validate_ssa: bool,
) -> Result<Allocation, String> {
    let mirror = Mirror::new(shape)?;
    let mut callee_saved = registers.callee_saved;
    if mirror.widths != [Width::Bytes8; 2] {
        callee_saved = callee_saved - registers.half_saved;
    }
    let settings = ra::RegallocOptions {
        verbose_log: false,
        validate_ssa,
        algorithm: ra::Algorithm::Ion,
    };
    let env = machine_env(registers.caller_saved, callee_saved);
    let output = ra::run(&mirror, &env, &settings)
        .map_err(|error| format!("register allocation failed: {error:?}"))?;

    let register = |place: ra::Allocation| {
        let reg = place.as_reg()?;
        Some(PReg::new(reg.hw_enc(), RegClass::ALL[reg.class() as usize]))
    };
    let place = |place: ra::Allocation| {
        register(place).map_or(Place::Slot(8 * place.index() as u32), Place::Register)
    };
    let mut allocation = Allocation {
        spill_size: 8 * output.num_spillslots as u32,
        ..Allocation::default()
    };
    let mut edits = output.edits.iter().peekable();
    for (index, inst) in (0..).zip(&mirror.insts) {
        let mut add_move = |from: Place, to: Place| {
            let reg = (from.registers() | to.registers()).first();
            let width = mirror.widths[reg.expect("one end is a register").class() as usize];
            allocation.written |= to.registers();
            allocation.moves.push(Move {
                step: inst.step,
                from,
                to,
                width,
            });
        };
        let here = ra::ProgPoint::before(ra::Inst(index));
        while let Some((_, ra::Edit::Move { from, to })) = edits.next_if(|edit| edit.0 <= here) {
            add_move(place(*from), place(*to));
        }
        let places = output.inst_allocs(ra::Inst(index));
        match inst.constant {
            Some(constant) => add_move(Place::Constant(constant), place(places[0])),
            None => allocation
                .registers
                .extend(places.iter().copied().filter_map(register)),
        }
        allocation.written |= inst.clobbers;
    }
    allocation.written |= allocation.registers.iter().copied().collect();
    Ok(allocation)
}

/// Runs regalloc2's checker, which knows nothing of widths. So it runs again for the upper bytes
/// of each greater width that a value has.
pub(crate) fn check(
    shape: &Shape,
    registers: &Allocatable,
    allocation: &Allocation,
) -> Result<(), String> {
    check_spill_area(allocation)?;
    let mut mirror = Mirror::new(shape)?;
    let mut places: Vec<_> = allocation
        .registers
        .iter()
        .map(|&reg| ra::Allocation::reg(physical(reg)))
        .collect();
    // The checker is told that each constant has a slot of its own, filled where it is defined.
    for inst in &mirror.insts {
        if let Some(constant) = inst.constant {
            let operand = &mut mirror.operands[inst.operands.start];
            *operand = ra::Operand::any_def(operand.vreg());
            places.push(checked_place(allocation, Place::Constant(constant)));
        }
    }
    run_checker(&mirror, registers, allocation, &places, Width::Bytes8)?;
    if mirror.widths == [Width::Bytes8; 2] {
        return Ok(());
    }
    for inst in mirror
        .insts
        .iter_mut()
        .filter(|inst| is_call(inst.clobbers))
    {
        inst.clobbers |= registers.half_saved;
    }
    // The first step writes one more register, which stands for what a narrow move leaves.
    let first = mirror.insts[0].operands.clone();
    let junk = ra::Operand::reg_def(ra::VReg::new(shape.reg_count, JUNK.class()));
    mirror.insts[0].operands = places.len()..places.len() + first.len() + 1;
    mirror.operands.extend_from_within(first.clone());
    mirror.operands.push(junk);
    places.extend_from_within(first);
    places.push(ra::Allocation::reg(JUNK));
    let widest = mirror.widths[RegClass::Float as usize];
    for width in Width::ALL[1..=widest as usize].iter().copied() {
        for (at, operand) in shape.operands.iter().enumerate() {
            if operand.kind == OperandKind::Use && operand.reg.width() < width {
                mirror.operands[at] =
                    ra::Operand::fixed_nonallocatable(physical(allocation.registers[at]));
            }
        }
        run_checker(&mirror, registers, allocation, &places, width)?;
    }
    Ok(())
}

const JUNK: ra::PReg = ra::PReg::new(0, ra::RegClass::Vector);

fn checked_place(allocation: &Allocation, place: Place) -> ra::Allocation {
    let slot = |index: u32| ra::Allocation::stack(ra::SpillSlot::new(index as usize));
    match place {
        Place::Register(reg) => ra::Allocation::reg(physical(reg)),
        Place::Slot(offset) => slot(offset / 8),
        Place::Constant(index) => slot(allocation.spill_size / 8 + index),
    }
}

/// `places` is parallel to the mirror's operands. A move narrower than `width` counts as junk.
fn run_checker(
    mirror: &Mirror,
    registers: &Allocatable,
    allocation: &Allocation,
    places: &[ra::Allocation],
    width: Width,
) -> Result<(), String> {
    let constants = constant_positions(mirror.shape);
    let place = |place: Place| match place {
        Place::Constant(index) => checked_place(
            allocation,
            Place::Constant(mirror.stand_ins[index as usize]),
        ),
        _ => checked_place(allocation, place),
    };
    let mut output = ra::Output::default();
    let mut moves = allocation.moves.iter().peekable();
    for (index, inst) in (0..).map(ra::Inst).zip(&mirror.insts) {
        output.inst_alloc_offsets.push(output.allocs.len() as u32);
        output.allocs.extend(&places[inst.operands.clone()]);
        if inst.constant.is_some() {
            continue;
        }
        while let Some(each) = moves.next_if(|each| each.step == inst.step) {
            let from = if each.width < width {
                ra::Allocation::reg(JUNK)
            } else {
                place(each.from)
            };
            let edit = ra::Edit::Move {
                from,
                to: place(each.to),
            };
            output.edits.push((ra::ProgPoint::before(index), edit));
        }
        for at in mirror.shape.steps[inst.step as usize].results() {
            if let Some(constant) = constants[mirror.shape.operands[at].reg.index()] {
                let edit = ra::Edit::Move {
                    from: places[at],
                    to: place(Place::Constant(constant)),
                };
                output.edits.push((ra::ProgPoint::after(index), edit));
            }
        }
    }
    let env = machine_env(registers.caller_saved, registers.callee_saved);
    let mut checker = ra::checker::Checker::new(mirror, &env);
    checker.prepare(&output);
    checker
        .run()
        .map_err(|errors| format!("the register allocation is wrong: {errors:?}"))
}

/// The checker takes slots with different offsets to be apart, and sees no frame.
fn check_spill_area(allocation: &Allocation) -> Result<(), String> {
    let mut extents = Vec::new();
    for each in &allocation.moves {
        match (each.from, each.to) {
            (_, Place::Constant(_)) => return Err(format!("{each:?} overwrites a constant")),
            (Place::Slot(offset), _) | (_, Place::Slot(offset)) => {
                extents.push((offset, offset + each.width.bytes()))
            }
            _ => {}
        }
    }
    extents.push((allocation.spill_size, allocation.spill_size));
    extents.sort_unstable();
    let overlap = extents
        .windows(2)
        .find(|pair| pair[0].0 != pair[1].0 && pair[0].1 > pair[1].0);
    match (
        overlap,
        extents[extents.len() - 1].1 > allocation.spill_size,
    ) {
        (None, false) => Ok(()),
        _ => Err(format!(
            "spill slots overlap, or pass the end of their area: {overlap:?}"
        )),
    }
}
