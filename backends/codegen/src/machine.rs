//! A function as machine instructions on virtual registers: what lowering gives the allocator.

use crate::{Reg, SymbolId};
use isle_ir::Span;
use isle_regalloc::Shape;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
