//! The data whose contents the optimiser may rely on.

use isle_ir::{Data, DataKind, Function, SymbolRef};
use rustc_hash::FxHashMap;

/// Larger data are not kept: they are no table of a bit trick.
const MAX_SIZE: usize = 1 << 16;

/// The read-only data of the module that is being compiled.
#[derive(Default)]
pub(crate) struct ConstantData(FxHashMap<String, Vec<u8>>);

impl ConstantData {
    /// Data that hold addresses are left out, since only the linker knows those bytes.
    pub fn new(data: &[Data]) -> Self {
        let known = data.iter().filter(|data| {
            data.kind == DataKind::ReadOnly
                && data.addresses.is_empty()
                && data.bytes.len() <= MAX_SIZE
        });
        let entries = known.map(|data| (data.name.clone(), data.bytes.clone()));
        Self(entries.collect())
    }

    /// The bytes at a symbol. Unless it is `colocated`, another module may supply others.
    pub fn bytes(&self, function: &Function, symbol: SymbolRef) -> Option<&[u8]> {
        let symbol = &function.symbols[symbol.index()];
        let bytes = self.0.get(&*symbol.name)?;
        (symbol.colocated && !symbol.tls).then_some(bytes)
    }
}
