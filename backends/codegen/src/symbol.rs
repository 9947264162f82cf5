//! What code refers to by name: functions, data, and functions of the C library.

use crate::Linkage;
use isle_ir::{FuncRef, Function, SymbolRef};
use std::sync::Arc;

/// A function of the C library that stands in for a missing instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibCall {
    /// `fmaf`
    FmaF32,
    /// `fma`
    FmaF64,
    /// `memcpy`
    Memcpy,
    /// `__tls_get_addr`
    ElfTlsGetAddr,
}

impl LibCall {
    /// CLIF's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::FmaF32 => "FmaF32",
            Self::FmaF64 => "FmaF64",
            Self::Memcpy => "Memcpy",
            Self::ElfTlsGetAddr => "ElfTlsGetAddr",
        }
    }
}

/// A symbol of the function being compiled: one that it declares, or a library function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolId {
    /// A function that it declares.
    Function(FuncRef),
    /// Data that it declares.
    Data(SymbolRef),
    /// A function of the C library.
    Library(LibCall),
}

impl SymbolId {
    pub(crate) fn linkage(self, function: &Function) -> Linkage {
        match self {
            Self::Function(id) if function.externals[id.index()].colocated => Linkage::Colocated,
            Self::Data(id) if function.symbols[id.index()].colocated => Linkage::Colocated,
            Self::Function(_) | Self::Data(_) => Linkage::Any,
            Self::Library(_) => Linkage::Library,
        }
    }

    pub(crate) fn name(self, function: &Function) -> Arc<str> {
        match self {
            Self::Function(id) => function.externals[id.index()].name.clone(),
            Self::Data(id) => function.symbols[id.index()].name.clone(),
            Self::Library(call) => call.name().into(),
        }
    }
}
