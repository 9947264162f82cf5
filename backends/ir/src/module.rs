//! The functions and the data of one file.

use crate::{FuncRef, Function, Opcode};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The definitions of one file, in order. Functions and data share one set of names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The functions that it defines.
    pub functions: Vec<Function>,
    /// The data that it defines.
    pub data: Vec<Data>,
}

/// Who may change a run of [`Data`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataKind {
    /// Nobody.
    #[default]
    ReadOnly,
    /// Any function, in any thread.
    Writable,
    /// Writable, with a copy for each thread. Functions reach it with `tls_value`.
    ThreadLocal,
}

/// A named run of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// The name, without `%`.
    pub name: String,
    /// Whether it can be written, and whether threads share it.
    pub kind: DataKind,
    /// A power of two, at most [`Data::MAX_ALIGN`].
    pub align: u32,
    /// Its initial content.
    pub bytes: Vec<u8>,
    /// Sorted by offset.
    pub addresses: Vec<DataAddress>,
}

impl Data {
    /// The largest alignment, in bytes.
    pub const MAX_ALIGN: u32 = 4096;
}

/// Eight bytes of data, zero in [`Data::bytes`], that are to hold an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataAddress {
    /// Where the eight bytes start in the data.
    pub offset: u32,
    /// A function or data, which may be defined elsewhere.
    pub symbol: Arc<str>,
    /// Added to the symbol's address.
    pub addend: i64,
}

impl From<Vec<Function>> for Module {
    fn from(functions: Vec<Function>) -> Self {
        Self {
            functions,
            data: Vec::new(),
        }
    }
}

/// A `call` whose callee the module defines with other types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MismatchedCall<'a> {
    /// The calling function's position in the module.
    pub caller: usize,
    /// The caller's declaration of the callee.
    pub declaration: FuncRef,
    /// The definition, which does not agree with that.
    pub callee: &'a Function,
}

impl Module {
    /// The first call that disagrees with its callee's definition. [`crate::parse`] refuses those.
    pub fn mismatched_call(&self) -> Option<MismatchedCall<'_>> {
        let functions = self.functions.iter();
        if functions.clone().all(|each| each.externals.is_empty()) {
            return None;
        }
        let defined: FxHashMap<&str, &Function> =
            functions.clone().map(|each| (&*each.name, each)).collect();
        functions
            .enumerate()
            .filter(|(_, each)| !each.externals.is_empty())
            .find_map(|(caller, function)| {
                let mut calls = function
                    .nodes
                    .iter()
                    .filter(|node| matches!(node.op, Opcode::Call | Opcode::ReturnCall));
                calls.find_map(|call| {
                    let declaration = call.func_ref();
                    let callee = *defined.get(&*function.externals[declaration.index()].name)?;
                    let agrees = callee.signature.has_types_of(function.call_signature(call));
                    (!agrees).then_some(MismatchedCall {
                        caller,
                        declaration,
                        callee,
                    })
                })
            })
    }

    /// The position of the function with this name (without `%`).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.functions
            .iter()
            .position(|function| function.name == name)
    }
}
