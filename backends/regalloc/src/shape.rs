//! A function as the allocator sees it: blocks of steps, each with its operands.
//!
//! No edge leads from a block with several successors to a join: one with parameters or several
//! predecessors. Each block comes after its dominators, and the blocks of a loop are consecutive.
//! Virtual registers are numbered in order of appearance, and nothing uses a terminator's results.

use crate::{PReg, PRegSet, VReg};
use isle_ir::{Block, Span};

/// Which registers an operand may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandConstraint {
    /// Any register of its class.
    Reg,
    /// Only this register.
    FixedReg(PReg),
    /// A result that overwrites the input at this position among the step's operands.
    Reuse(u8),
}

/// Whether an operand is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// It is read.
    Use,
    /// It is written.
    Def,
}

/// When an operand is read or written. An early input and a late result may share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandPos {
    /// As the instruction starts.
    Early,
    /// As the instruction ends.
    Late,
}

/// One read or write of a virtual register by a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The virtual register.
    pub reg: VReg,
    /// Which physical registers will do.
    pub constraint: OperandConstraint,
    /// Whether it is read or written.
    pub kind: OperandKind,
    /// When that happens.
    pub pos: OperandPos,
}

/// A register whose value is known, so that it can be made again instead of being spilled. One that
/// is only the argument of a jump needs no step to define it.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// The virtual register.
    pub reg: VReg,
    /// Its value.
    pub bits: u64,
}

/// A basic block of machine instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct MachineBlock {
    /// Positions in `Shape::steps`.
    pub steps: Span,
    /// Positions in `Shape::neighbours`.
    pub successors: Span,
    /// Also positions there. They are in the order of the blocks.
    pub predecessors: Span,
    /// Positions in `Shape::block_values`: its parameters.
    pub params: Span,
    /// Positions in `Shape::block_values`: the arguments of the jump that ends the block.
    pub args: Span,
    /// How many loops enclose it.
    pub depth: u32,
    /// It rarely runs.
    pub cold: bool,
    /// One of its steps is a call.
    pub has_call: bool,
    /// It stands on an edge of the IR.
    pub is_edge: bool,
}

impl MachineBlock {
    /// Branch edges that agree share a block, so one with parameters may be left with one predecessor.
    #[inline]
    pub fn is_join(&self) -> bool {
        self.predecessors.len() > 1 || !self.params.is_empty()
    }
}

/// One instruction, in program order.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// A position among the lowered instructions.
    pub inst: u32,
    /// Inputs come first, and results start at `first_result`.
    pub operands: Span,
    /// The position in `Shape::operands` of its first result.
    pub first_result: u32,
    /// A position in `Shape::clobbers`, whose first entry is empty.
    pub clobbers: u32,
    /// Some operand must be in a set register.
    pub has_fixed: bool,
    /// Whether it ends its block, and how.
    pub exit: Exit,
}

impl Step {
    /// The positions of its inputs in `Shape::operands`.
    #[inline]
    pub fn inputs(&self) -> std::ops::Range<usize> {
        self.operands.start as usize..self.first_result as usize
    }

    /// The positions of its results in `Shape::operands`.
    #[inline]
    pub fn results(&self) -> std::ops::Range<usize> {
        self.first_result as usize..self.operands.end as usize
    }
}

/// How a [`Step`] ends its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It does not.
    None,
    /// It goes to other blocks of the function.
    Branch,
    /// A return or a trap.
    Leave,
}

/// All that allocation needs to know, whatever the target.
#[derive(Debug, Default)]
pub struct Shape {
    /// The blocks, in the order in which they are emitted.
    pub blocks: Vec<MachineBlock>,
    /// The steps of all blocks.
    pub steps: Vec<Step>,
    /// The operands of all steps.
    pub operands: Vec<Operand>,
    /// The sets of registers that steps overwrite.
    pub clobbers: Vec<PRegSet>,
    /// The successors and predecessors of all blocks.
    pub neighbours: Vec<Block>,
    /// The parameters and jump arguments of all blocks.
    pub block_values: Vec<VReg>,
    /// The registers whose values are known.
    pub constants: Vec<Constant>,
    /// How many virtual registers there are.
    pub reg_count: usize,
}

impl Shape {
    /// The blocks that this one may go to.
    #[inline]
    pub fn successors(&self, block: &MachineBlock) -> &[Block] {
        &self.neighbours[block.successors.range()]
    }

    /// The blocks that may go to this one.
    #[inline]
    pub fn predecessors(&self, block: &MachineBlock) -> &[Block] {
        &self.neighbours[block.predecessors.range()]
    }

    #[inline]
    pub(crate) fn operands_of(&self, block: &MachineBlock) -> &[Operand] {
        let (first, last) = (block.steps.start as usize, block.steps.end as usize - 1);
        &self.operands
            [self.steps[first].operands.start as usize..self.steps[last].operands.end as usize]
    }

    /// Whether the block is one jump, which needs no register.
    #[inline]
    pub(crate) fn only_jumps(&self, block: &MachineBlock) -> bool {
        let step = &self.steps[block.steps.start as usize];
        step.exit == Exit::Branch && step.operands.is_empty() && step.clobbers == 0
    }
}

/// An instruction that destroys six registers or more counts as a call.
#[inline]
pub(crate) fn is_call(clobbers: PRegSet) -> bool {
    clobbers.len() >= 6
}
