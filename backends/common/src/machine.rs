//! A function as machine instructions on virtual registers: what lowering gives the allocator.
//!
//! No edge leads from a block with several successors to a join: one with parameters or several
//! predecessors. Each block comes after its dominators, and the blocks of a loop are consecutive.

use crate::{Reg, SymbolId};
use isle_ir::Span;
use regalloc2::{Block, Operand, PRegSet, VReg};

/// A block, or another place in the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

impl Label {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The destinations of a `br_table`, without its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JumpTable(pub(crate) Span);

impl JumpTable {
    pub fn entry_count(self) -> u32 {
        self.0.len() as u32
    }
}

/// An argument or result that is passed on the stack.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StackWord {
    Incoming(u32),
    Outgoing(u32),
}

/// An instruction of the target, or one that all targets have. A `Span` holds the operands that
/// the calling convention fixes, after the register of an indirect callee.
#[derive(Clone, Debug)]
pub(crate) enum Inst<I> {
    Target(I),
    Arguments(Span),
    Call {
        /// None, for an indirect call.
        symbol: Option<SymbolId>,
        operands: Span,
        /// As in [`crate::Target::call`].
        variadic_floats: u8,
    },
    Return(Span),
    Load(Reg, StackWord),
    Store(Reg, StackWord),
    Jump(Label),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MachineBlock {
    /// Positions in `Shape::steps`.
    pub steps: Span,
    /// Positions in `Shape::neighbours`.
    pub successors: Span,
    pub predecessors: Span,
    /// Positions in `Shape::block_values`. `args` are those of the jump that ends the block.
    pub params: Span,
    pub args: Span,
    pub depth: u32,
    pub cold: bool,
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
pub(crate) struct Step {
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
pub(crate) enum Exit {
    None,
    Branch,
    /// A return or a trap.
    Leave,
}

/// All that allocation needs to know, whatever the target.
#[derive(Debug, Default)]
pub(crate) struct Shape {
    pub blocks: Vec<MachineBlock>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub clobbers: Vec<PRegSet>,
    pub neighbours: Vec<Block>,
    pub block_values: Vec<VReg>,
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
}

pub(crate) struct MachineFunction<I> {
    /// In the order of their making; `shape.steps` has the order of the program.
    pub insts: Vec<Inst<I>>,
    /// The rule behind each instruction, when tracing.
    pub rules: Vec<&'static str>,
    pub shape: Shape,
    /// The label that each edge of the IR leads to.
    pub edge_labels: Vec<Label>,
    pub outgoing_size: u32,
    pub has_calls: bool,
}

impl<I> Default for MachineFunction<I> {
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            rules: Vec::new(),
            shape: Shape::default(),
            edge_labels: Vec::new(),
            outgoing_size: 0,
            has_calls: false,
        }
    }
}
