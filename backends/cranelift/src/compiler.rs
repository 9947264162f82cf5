//! From a Cranelift function to Cranelift's form of compiled code.

use crate::import::Importer;
use crate::{Declined, Settings, compiled};
use cranelift_codegen::{CompiledCode, ir::Function, verify_function};

/// Compiles functions one after another. It keeps its memory, so reuse it.
pub struct Compiler {
    settings: Settings,
    importer: Importer,
    backend: isle_llc::Compiler,
}

impl Compiler {
    /// A compiler for the target and options of `settings`.
    pub fn new(settings: Settings) -> Self {
        Self {
            importer: Importer::default(),
            backend: isle_llc::Compiler::new(settings.cpu, settings.options),
            settings,
        }
    }

    /// Does the work of `Context::compile`. A function that is declined goes to Cranelift, which
    /// also reports any fault in it.
    pub fn compile(&mut self, source: &Function) -> Result<CompiledCode, Declined> {
        let flags = &self.settings.flags;
        if flags.enable_verifier() && verify_function(source, flags).is_err() {
            return Err(Declined::Feature(
                "a fault that Cranelift's verifier reports",
            ));
        }
        self.importer.import(source, &self.settings)?;
        let function = &self.importer.function;
        // At the wider types, CLIF allows operations that we do not, such as `udiv.i128`.
        if flags.enable_verifier() || function.nodes.iter().any(|node| !node.ty.is_basic()) {
            isle_llc::ir::verify(function).map_err(|error| Declined::Backend(error.message))?;
        }
        let code = self
            .backend
            .compile(function)
            .map_err(|error| match error {
                isle_llc::Error::Compile { reason, .. } => Declined::Backend(reason.to_string()),
                other => Declined::Backend(other.to_string()),
            })?;
        Ok(compiled::convert(code, &self.importer, &self.settings))
    }
}
