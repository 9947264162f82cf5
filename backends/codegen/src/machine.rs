//! A function as machine instructions on virtual registers: what lowering gives the allocator.

use crate::frame::FrameNeeds;
use crate::{Reg, SymbolId};
use isle_ir::{SourceLoc, Span, TrapCode};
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
    /// How many destinations the table has.
    pub fn entry_count(self) -> u32 {
        self.0.len() as u32
    }

    /// The same destinations after the default, which is the edge before them.
    pub fn with_default(self) -> Self {
        let start = self.0.start.saturating_sub(1);
        Self(Span { start, ..self.0 })
    }
}

/// Memory that the driver's own instructions address.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Area {
    /// The function's stack arguments, and those of its callees.
    Incoming,
    Outgoing,
    /// The caller's frame pointer, and above it the return address.
    FrameRecord,
    /// Where the pinned register points.
    Pinned,
    At(Reg),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// None, for an indirect call.
    pub symbol: Option<SymbolId>,
    pub operands: Span,
    /// How many bytes of arguments the callee removes from the stack.
    pub popped: u32,
    /// As in [`crate::Target::call`].
    pub variadic_floats: u8,
}

/// An instruction of the target, or one that all targets have. A `Span` holds the operands that
/// the calling convention fixes, after the register of an indirect callee.
#[derive(Clone, Debug)]
pub(crate) enum Inst<I> {
    Target(I),
    Arguments(Span),
    Call(Call),
    /// Its `popped` is the size of the arguments that it leaves for the callee.
    TailCall(Call),
    /// Asks the C library for the address of this thread's copy of the symbol.
    ThreadLocal(Call),
    Return(Span),
    Jump(Label),
    /// These three work at an offset in the area.
    Load(Reg, Area, i32),
    Store(Reg, Area, i32),
    Address(Reg, Area, i32),
    /// Sets a register to a symbol's address, or to a number.
    Symbol(Reg, SymbolId),
    Count(Reg, u32),
    /// Copies a register to the pinned one.
    Pin(Reg),
}

/// What an instruction stands for in the IR, for the table of code sites.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub location: SourceLoc,
    /// The trap that a fault of its memory access means, and that access's own location.
    pub fault: Option<(TrapCode, SourceLoc)>,
}

pub(crate) struct MachineFunction<I> {
    /// In the order of their making; `shape.steps` has the order of the program.
    pub insts: Vec<Inst<I>>,
    pub origins: Vec<Origin>,
    /// The rule behind each instruction, when tracing.
    pub rules: Vec<&'static str>,
    pub shape: Shape,
    /// The label that each edge of the IR leads to.
    pub edge_labels: Vec<Label>,
    pub needs: FrameNeeds,
    /// Whether any register holds more than 16 bytes.
    pub has_long_vectors: bool,
}

impl<I> Default for MachineFunction<I> {
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            origins: Vec::new(),
            rules: Vec::new(),
            shape: Shape::default(),
            edge_labels: Vec::new(),
            needs: FrameNeeds::default(),
            has_long_vectors: false,
        }
    }
}
