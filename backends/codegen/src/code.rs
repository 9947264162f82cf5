//! The result of compiling one function.

use crate::{FrameStep, SymbolId};
use isle_ir::{SourceLoc, TrapCode};
use std::sync::Arc;

/// The ELF relocations that the targets use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocKind {
    /// `R_X86_64_PLT32`
    X64Call,
    /// `R_X86_64_GOTPCREL`
    X64GotPcRel,
    /// `R_X86_64_TLSGD`
    X64Tls,
    /// `R_AARCH64_CALL26`
    Aarch64Call,
    /// `R_AARCH64_JUMP26`
    Aarch64Jump,
    /// `R_AARCH64_ADR_GOT_PAGE`
    Aarch64GotPage,
    /// `R_AARCH64_LD64_GOT_LO12_NC`
    Aarch64GotLow12,
    /// `R_AARCH64_TLSDESC_ADR_PAGE21`
    Aarch64TlsPage,
    /// `R_AARCH64_TLSDESC_LD64_LO12`
    Aarch64TlsLoad,
    /// `R_AARCH64_TLSDESC_ADD_LO12`
    Aarch64TlsAdd,
    /// `R_AARCH64_TLSDESC_CALL`
    Aarch64TlsCall,
    /// `R_X86_64_64` or `R_AARCH64_ABS64`, with [`crate::Options::absolute_addresses`].
    Absolute64,
}

impl RelocKind {
    /// Whether it is a call's, rather than part of a load of the symbol's address.
    pub fn is_call(self) -> bool {
        matches!(self, Self::X64Call | Self::Aarch64Call | Self::Aarch64Jump)
    }

    /// Whether it is part of an access to thread-local data.
    pub fn is_thread_local(self) -> bool {
        use RelocKind::*;
        matches!(
            self,
            X64Tls | Aarch64TlsPage | Aarch64TlsLoad | Aarch64TlsAdd | Aarch64TlsCall
        )
    }
}

/// Which definition a symbol's name may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Whichever definition the linker finds.
    Any,
    /// As [`isle_ir::ExternalFunction::colocated`].
    Colocated,
    /// The C library's, whatever the module defines.
    Library,
}

/// A field that the linker fills. It is zero in the code, and `addend` is ELF's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the field is, from the start of the code.
    pub offset: u32,
    /// How the field is computed.
    pub kind: RelocKind,
    /// The name of the symbol that it refers to.
    pub symbol: Arc<str>,
    /// The same symbol, as the function declared it.
    pub declaration: SymbolId,
    /// Which definition of that name is meant.
    pub linkage: Linkage,
    /// Added to the symbol's address.
    pub addend: i64,
}

/// An instruction whose signal means this trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrapSite {
    /// Where the instruction starts in the code.
    pub offset: u32,
    /// The trap that its signal means.
    pub code: TrapCode,
}

/// A place in the code that a signal handler, a stack walker or a debugger needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// From the start of the code.
    pub offset: u32,
    /// What happens there.
    pub kind: SiteKind,
    /// That of the IR instruction behind a trap, an access or a call.
    pub location: SourceLoc,
}

/// What happens at a [`Site`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// The start of an instruction whose signal means this trap.
    Trap(TrapCode),
    /// The start of a load or store that may fault, which then means this trap.
    Access(TrapCode),
    /// The return address of a call that has a source location.
    Call,
    /// The end of a step of the prologue or of an epilogue.
    Frame(FrameStep),
    /// From here the frame is as the prologue left it: the end of that, or of an epilogue.
    Body,
}

/// Position-independent code, followed by its constants and jump tables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// The instructions, then the constants and jump tables.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub code_size: u32,
    /// The address of `bytes` must be a multiple of this.
    pub alignment: u32,
    /// Sorted by offset, like the two below.
    pub relocations: Vec<Relocation>,
    /// The traps, accesses, calls and frame steps.
    pub sites: Vec<Site>,
    /// The sites that are traps.
    pub traps: Vec<TrapSite>,
}
