//! The result of compiling one function.

use isle_ir::TrapCode;
use std::sync::Arc;

/// A symbol of the function being compiled: one that it declares, or a library function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(pub(crate) u32);

/// The ELF relocations that the targets use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocKind {
    /// `R_X86_64_PLT32`
    X64Call,
    /// `R_X86_64_GOTPCREL`
    X64GotPcRel,
    /// `R_AARCH64_CALL26`
    Aarch64Call,
    /// `R_AARCH64_ADR_GOT_PAGE`
    Aarch64GotPage,
    /// `R_AARCH64_LD64_GOT_LO12_NC`
    Aarch64GotLow12,
}

impl RelocKind {
    /// Whether it is a call's, rather than part of a load of the symbol's address.
    pub fn is_call(self) -> bool {
        matches!(self, Self::X64Call | Self::Aarch64Call)
    }
}

/// Which definition a symbol's name may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Any,
    /// As [`isle_ir::ExternalFunction::colocated`].
    Colocated,
    /// The C library's, whatever the module defines.
    Library,
}

/// A field that the linker fills. It is zero in the code, and `addend` is ELF's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocKind,
    pub symbol: Arc<str>,
    pub linkage: Linkage,
    pub addend: i64,
}

/// An instruction whose signal means this trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrapSite {
    pub offset: u32,
    pub code: TrapCode,
}

/// Position-independent code, followed by its constants and jump tables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub code_size: u32,
    pub alignment: u32,
    /// Sorted by offset, like `traps`.
    pub relocations: Vec<Relocation>,
    pub traps: Vec<TrapSite>,
}
