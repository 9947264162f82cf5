//! The Rust boundary between the shared pipeline and one architecture.

use crate::{Abi, Cost, Emitter, FrameStep, Label, Lower, OperandVisitor, Reg, SymbolId};
use isle_ir::{Opcode, Type, Value};
use isle_regalloc::{PReg, Width};
use std::fmt::Debug;

/// Where a call goes.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// To a named function.
    Symbol(SymbolId),
    /// To the address in a register.
    Register(PReg),
}

/// An architecture, with a choice of CPU features.
pub trait Target: Sized + 'static {
    /// The `MInst` that the rows generate.
    type Inst: Clone + Debug;
    /// Its jumps, and its other references to labels.
    type Branch: Branch;
    /// The rules' `Selection` if they have a `cheapest` term, and otherwise `()`.
    type Selection: Default;

    /// Its registers and calling conventions.
    const ABI: Abi;

    /// Whether the rules join comparisons in the flags. If not, each gets a branch of its own.
    const CHAINS_COMPARISONS: bool = false;

    /// Whether the rules cover `op` at result type `ty`. If not, `expand.isle` must.
    fn supports(&self, op: Opcode, ty: Type) -> bool;

    /// What a supported operation costs, for choosing between spellings of a bit trick.
    fn cost(op: Opcode) -> Cost {
        Cost::typical(op)
    }

    /// The work of a supported operation on vectors, in the unit of [`Cost::work`].
    fn vector_work(&self, op: Opcode, _ty: Type) -> u32 {
        Cost::typical(op).work
    }

    /// Computes a value into a register, by the term `lower` of `lower.isle`.
    fn lower(cx: &mut Lower<'_, Self>, value: Value) -> Reg;
    /// Lowers an instruction that has no value, by the term `lower_effect` of `lower.isle`.
    fn lower_effect(cx: &mut Lower<'_, Self>, inst: Value);
    /// Extends a narrow integer to fill a register, by the term `extend_to_64` of `lower.isle`.
    fn extend_to_64(cx: &mut Lower<'_, Self>, value: Value, signed: bool) -> Reg;

    /// Shows the visitor each register that the instruction reads or writes.
    fn visit_operands(inst: &mut Self::Inst, visitor: &mut impl OperandVisitor);

    /// A result of the instruction that is zero from this bit up.
    fn defined_bits(_inst: &Self::Inst) -> Option<(Reg, u32)> {
        None
    }

    /// If the instruction only clears a register from some bit up: the result, the input and the
    /// bit. It is dropped where the input is known to be clear already.
    fn zero_extension(_inst: &Self::Inst) -> Option<(Reg, Reg, u32)> {
        None
    }

    /// Emits one step of a prologue or an epilogue.
    fn frame_step(&mut self, step: FrameStep, out: &mut Emitter<Self::Branch>);

    /// Encodes an instruction whose registers are physical.
    fn encode(&mut self, inst: &Self::Inst, out: &mut Emitter<Self::Branch>);

    /// Copies at least `width` between registers, and keeps the flags.
    fn copy(&mut self, to: PReg, from: PReg, width: Width, out: &mut Emitter<Self::Branch>);
    /// Loads at least `width` from a register plus an offset, and keeps the flags.
    fn load(
        &mut self,
        to: PReg,
        address: (PReg, i32),
        width: Width,
        out: &mut Emitter<Self::Branch>,
    );
    /// Stores exactly `width` at a register plus an offset, and keeps the flags.
    fn store(
        &mut self,
        address: (PReg, i32),
        from: PReg,
        width: Width,
        out: &mut Emitter<Self::Branch>,
    );

    /// Comes before a call or a return, if vectors of more than 128 bits may have been used since
    /// the last call. It keeps the low 128 bits of every register.
    fn clear_upper_halves(&mut self, _out: &mut Emitter<Self::Branch>) {}

    /// Sets the low 8 bytes of a register of either class, with no other allocatable register.
    fn load_constant(
        &mut self,
        to: PReg,
        bits: u64,
        keep_flags: bool,
        out: &mut Emitter<Self::Branch>,
    );

    /// Computes a register plus an offset, and keeps the flags.
    fn offset_address(&mut self, to: PReg, address: (PReg, i32), out: &mut Emitter<Self::Branch>);
    /// Computes the address of a symbol, and keeps the flags.
    fn symbol_address(&mut self, to: PReg, symbol: SymbolId, out: &mut Emitter<Self::Branch>);
    /// Loads 8 bytes from among the function's constants, and keeps the flags.
    fn load_pooled(&mut self, to: PReg, word: Label, out: &mut Emitter<Self::Branch>);

    /// `variadic_floats` is how many float registers carry arguments, if the callee may be variadic.
    /// A signature does not say whether it is.
    fn call(&mut self, callee: Callee, variadic_floats: u8, out: &mut Emitter<Self::Branch>);
    /// Emits the jump that ends a tail call.
    fn jump_to(&mut self, callee: Callee, out: &mut Emitter<Self::Branch>);
    /// Acts as a C call that returns the address of this thread's copy of `symbol`.
    fn thread_local_address(&mut self, symbol: SymbolId, out: &mut Emitter<Self::Branch>);
    /// Emits an instruction that always raises a signal.
    fn trap(&mut self, out: &mut Emitter<Self::Branch>);

    /// The length and text of the instruction at `code[offset..]`.
    fn disassemble(code: &[u8], offset: u32) -> (usize, String);
}

/// Code that refers to a label, and whose size may depend on how far away that is.
/// A distance runs from the start of this code to the label.
pub trait Branch: Copy {
    /// The unconditional jump.
    const JUMP: Self;
    /// The byte that fills the gap before the constants.
    const PADDING: u8;
    /// Instructions that do nothing, of any size below 64 bytes, if the target aligns loops.
    const NOPS: Option<Self> = None;

    /// The conditional branch that is taken exactly when this one is not.
    fn inverted(self) -> Self;

    /// The least size that reaches so far.
    fn size(self, distance: i64) -> u8;

    /// Appends exactly `size` bytes, which is a size that reaches at least so far.
    fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>);
}
