//! A `cranelift_module::Module` whose functions we compile.

use crate::{Compiler, Declined, Settings, Tally};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::{CompiledCode, Context, ir::Signature, isa::TargetIsa};
use cranelift_module::{
    DataDescription, DataId, FuncId, Linkage, Module, ModuleDeclarations, ModuleReloc, ModuleResult,
};
use std::ops::{Deref, DerefMut};

/// Wraps a `JITModule` or an `ObjectModule`, and dereferences to it.
///
/// A function that we compile reaches the inner module as bytes and relocations. So it leaves
/// `Context::compiled_code` empty, and the inner module writes no unwind table for it.
pub struct IsleModule<M> {
    inner: M,
    compiler: Result<Compiler, Declined>,
    tally: Tally,
}

impl<M: Module> IsleModule<M> {
    /// Wraps a module, and compiles for its target.
    pub fn new(inner: M) -> Self {
        Self {
            compiler: Settings::of(inner.isa()).map(Compiler::new),
            inner,
            tally: Tally::default(),
        }
    }

    /// The inner module, for methods that consume it, such as `finish` and `free_memory`.
    pub fn into_inner(self) -> M {
        self.inner
    }

    /// How many functions have been compiled so far, and which were declined.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    fn compile(&mut self, context: &Context) -> Result<CompiledCode, Declined> {
        let compiler = self.compiler.as_mut().map_err(|reason| reason.clone())?;
        if context.want_disasm {
            return Err(Declined::Setting("want_disasm"));
        }
        compiler.compile(&context.func)
    }
}

impl<M> Deref for IsleModule<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.inner
    }
}

impl<M> DerefMut for IsleModule<M> {
    fn deref_mut(&mut self) -> &mut M {
        &mut self.inner
    }
}

impl<M: Module> Module for IsleModule<M> {
    fn define_function_with_control_plane(
        &mut self,
        id: FuncId,
        context: &mut Context,
        control: &mut ControlPlane,
    ) -> ModuleResult<()> {
        let outcome = self.compile(context);
        match &outcome {
            Ok(CompiledCode { buffer, .. }) => {
                let relocations: Vec<ModuleReloc> = (buffer.relocs().iter())
                    .map(|each| ModuleReloc::from_mach_reloc(each, &context.func, id))
                    .collect();
                self.define_function_bytes(id, buffer.alignment.into(), buffer.data(), &relocations)
            }
            Err(_) => (self.inner).define_function_with_control_plane(id, context, control),
        }?;
        let declaration = self.inner.declarations().get_function_decl(id);
        (self.tally).record(&declaration.linkage_name(id), outcome.as_ref().err());
        Ok(())
    }

    fn isa(&self) -> &dyn TargetIsa {
        self.inner.isa()
    }

    fn declarations(&self) -> &ModuleDeclarations {
        self.inner.declarations()
    }

    fn declare_function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: &Signature,
    ) -> ModuleResult<FuncId> {
        self.inner.declare_function(name, linkage, signature)
    }

    fn declare_anonymous_function(&mut self, signature: &Signature) -> ModuleResult<FuncId> {
        self.inner.declare_anonymous_function(signature)
    }

    fn declare_data(
        &mut self,
        name: &str,
        linkage: Linkage,
        writable: bool,
        tls: bool,
    ) -> ModuleResult<DataId> {
        self.inner.declare_data(name, linkage, writable, tls)
    }

    fn declare_anonymous_data(&mut self, writable: bool, tls: bool) -> ModuleResult<DataId> {
        self.inner.declare_anonymous_data(writable, tls)
    }

    fn define_function_bytes(
        &mut self,
        id: FuncId,
        alignment: u64,
        bytes: &[u8],
        relocations: &[ModuleReloc],
    ) -> ModuleResult<()> {
        (self.inner).define_function_bytes(id, alignment, bytes, relocations)
    }

    fn define_data(&mut self, id: DataId, data: &DataDescription) -> ModuleResult<()> {
        self.inner.define_data(id, data)
    }
}
