//! Compiles each kind of trampoline once.
//!
//! Wasmtime makes a trampoline for every function that is exported or in a table. Each catches
//! exceptions, so it goes to Cranelift, and a large module has thousands. Those of one signature
//! differ only in their callee, which is outside the function's stencil: the part from which
//! Cranelift's own incremental cache takes its key.

use crate::lock;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::{CompiledCode, Context};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// Bounds the memory of an engine that lives long. Ruby needs about 100.
const CAPACITY: usize = 256;

#[derive(Default)]
pub(crate) struct Trampolines(Mutex<FxHashMap<u64, Box<(FunctionStencil, CompiledCode)>>>);

impl Trampolines {
    pub(crate) fn get_or_compile<E>(
        &self,
        context: &mut Context,
        compile: impl FnOnce(&mut Context) -> Result<CompiledCode, E>,
    ) -> Result<CompiledCode, E> {
        let stencil = &context.func.stencil;
        // Only these repeat. Source locations would depend on more than the stencil.
        if stencil.dfg.exception_tables.is_empty() || !stencil.srclocs.is_empty() {
            return compile(context);
        }
        let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, stencil);
        if let Some(known) = lock(&self.0).get(&hash).filter(|known| known.0 == *stencil) {
            return Ok(known.1.clone());
        }
        let stencil = stencil.clone();
        let code = compile(context)?;
        let mut known = lock(&self.0);
        if known.len() == CAPACITY {
            known.clear();
        }
        known.insert(hash, Box::new((stencil, code.clone())));
        Ok(code)
    }
}
