//! A function as the allocator sees it: blocks of steps, each with its operands.
//!
//! No edge leads from a block with several successors to a join: one with parameters or several
//! predecessors. Each block comes after its dominators, and the blocks of a loop are consecutive.
//! Virtual registers are numbered in order of appearance, and nothing uses a terminator's results.

use crate::{PReg, PRegSet, VReg};
use isle_ir::{Block, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandConstraint {
    /// Any register of its class.
    Reg,
    FixedReg(PReg),
    /// A result that overwrites the input at this position among the step's operands.
    Reuse(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Use,
    Def,
}

/// When an operand is read or written. An early input and a late result may share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandPos {
    Early,
    Late,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub reg: VReg,
    pub constraint: OperandConstraint,
    pub kind: OperandKind,
    pub pos: OperandPos,
}

/// A register whose value is known, so that it can be made again instead of being spilled. One that
/// is only the argument of a jump needs no step to define it.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub reg: VReg,
    pub bits: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MachineBlock {
    /// Positions in `Shape::steps`.
    pub steps: Span,
    /// Positions in `Shape::neighbours`.
    pub successors: Span,
    /// Also positions there. They are in the order of the blocks.
    pub predecessors: Span,
    /// Positions in `Shape::block_values`. `args` are those of the jump that ends the block.
    pub params: Span,
    pub args: Span,
    pub depth: u32,
    pub cold: bool,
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
    pub first_result: u32,
    /// A position in `Shape::clobbers`, whose first entry is empty.
    pub clobbers: u32,
    /// Some operand must be in a set register.
    pub has_fixed: bool,
    pub exit: Exit,
}

impl Step {
    #[inline]
    pub fn inputs(&self) -> std::ops::Range<usize> {
        self.operands.start as usize..self.first_result as usize
    }

    #[inline]
    pub fn results(&self) -> std::ops::Range<usize> {
        self.first_result as usize..self.operands.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    None,
    Branch,
    /// A return or a trap.
    Leave,
}

/// All that allocation needs to know, whatever the target.
#[derive(Debug, Default)]
pub struct Shape {
    pub blocks: Vec<MachineBlock>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub clobbers: Vec<PRegSet>,
    pub neighbours: Vec<Block>,
    pub block_values: Vec<VReg>,
    pub constants: Vec<Constant>,
    pub reg_count: usize,
}

impl Shape {
    #[inline]
    pub fn successors(&self, block: &MachineBlock) -> &[Block] {
        &self.neighbours[block.successors.range()]
    }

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
