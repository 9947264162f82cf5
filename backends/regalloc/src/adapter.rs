//! All our dealings with regalloc2: its backtracking allocator, and its checker.

use crate::{Allocatable, Allocation, Exit, Move, Operand, OperandConstraint, OperandKind};
use crate::{OperandPos, PReg, PRegSet, Place, RegClass, Shape, VReg, Width};
use regalloc2 as ra;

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

/// A shape in regalloc2's types.
struct Mirror<'a> {
    shape: &'a Shape,
    operands: Vec<ra::Operand>,
    neighbours: Vec<ra::Block>,
    block_values: Vec<ra::VReg>,
    /// regalloc2 has one width for each class, so it gets the greatest.
    widths: [Width; 2],
}

impl<'a> Mirror<'a> {
    fn new(shape: &'a Shape) -> Result<Self, String> {
        if shape.reg_count > MAX_REGS {
            return Err(format!("regalloc2 takes at most {MAX_REGS} values"));
        }
        let mut widths = [Width::Bytes8; 2];
        for Operand { reg, .. } in &shape.operands {
            widths[reg.class() as usize] = widths[reg.class() as usize].max(reg.width());
        }
        let neighbours = shape.neighbours.iter();
        Ok(Self {
            shape,
            operands: shape.operands.iter().map(operand).collect(),
            neighbours: neighbours.map(|block| ra::Block(block.0)).collect(),
            block_values: shape.block_values.iter().copied().map(numbered).collect(),
            widths,
        })
    }
}

impl ra::Function for Mirror<'_> {
    fn num_insts(&self) -> usize {
        self.shape.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.shape.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let steps = self.shape.blocks[block.index()].steps;
        ra::InstRange::new(ra::Inst(steps.start), ra::Inst(steps.end))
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
        self.shape.steps[inst.index()].exit == Exit::Leave
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.shape.steps[inst.index()].exit == Exit::Branch
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        &self.block_values[self.shape.blocks[block.index()].args.range()]
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        &self.operands[self.shape.steps[inst.index()].operands.range()]
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        physical_set(self.shape.clobbers[self.shape.steps[inst.index()].clobbers as usize])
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
    let moves = output.edits.iter().map(|(point, edit)| {
        let &ra::Edit::Move { from, to } = edit;
        let reg = register(from).or(register(to));
        Move {
            step: point.inst().0 + u32::from(point.pos() == ra::InstPosition::After),
            from: place(from),
            to: place(to),
            width: mirror.widths[reg.expect("one end is a register").class() as usize],
        }
    });
    let operands = output.allocs.iter().copied();
    let registers: Vec<PReg> = operands.filter_map(register).collect();
    let edits = output.edits.iter();
    let moved = edits.filter_map(|&(_, ra::Edit::Move { to, .. })| register(to));
    let used = registers.iter().copied().chain(moved).collect();
    Ok(Allocation {
        written: shape.clobbers.iter().fold(used, |all, &set| all | set),
        registers,
        moves: moves.collect(),
        spill_size: 8 * output.num_spillslots as u32,
    })
}

/// Runs regalloc2's checker.
pub(crate) fn check(
    shape: &Shape,
    registers: &Allocatable,
    allocation: &Allocation,
) -> Result<(), String> {
    let mirror = Mirror::new(shape)?;
    let slot = |index: u32| ra::Allocation::stack(ra::SpillSlot::new(index as usize));
    let place = |place: Place| match place {
        Place::Register(reg) => ra::Allocation::reg(physical(reg)),
        Place::Slot(offset) => slot(offset / 8),
        Place::Constant(index) => slot(allocation.spill_size / 8 + index),
    };
    let edit = |&Move { step, from, to, .. }: &Move| {
        let (from, to) = (place(from), place(to));
        (
            ra::ProgPoint::before(ra::Inst(step)),
            ra::Edit::Move { from, to },
        )
    };
    let places = allocation.registers.iter();
    let output = ra::Output {
        edits: allocation.moves.iter().map(edit).collect(),
        allocs: places.map(|&reg| place(Place::Register(reg))).collect(),
        inst_alloc_offsets: shape.steps.iter().map(|step| step.operands.start).collect(),
        ..ra::Output::default()
    };
    let env = machine_env(registers.caller_saved, registers.callee_saved);
    let mut checker = ra::checker::Checker::new(&mirror, &env);
    checker.prepare(&output);
    checker
        .run()
        .map_err(|errors| format!("the register allocation is wrong: {errors:?}"))
}
