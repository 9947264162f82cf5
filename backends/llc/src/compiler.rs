//! One compiler for whichever target is chosen at run time.

use crate::{Code, Cpu, Error, FiredRule, Image, Options};
use isle_aarch64::Aarch64;
use isle_backend::CompileError;
use isle_ir::{Data, Function, Module};
use isle_x64::X64;

/// Compiles functions one after another. It keeps its memory, so reuse it.
pub struct Compiler {
    cpu: Cpu,
    backend: Backend,
}

enum Backend {
    X64(Box<isle_backend::Compiler<X64>>),
    Aarch64(Box<isle_backend::Compiler<Aarch64>>),
}

macro_rules! with_backend {
    ($backend:expr, $name:ident => $body:expr) => {
        match $backend {
            Backend::X64($name) => $body,
            Backend::Aarch64($name) => $body,
        }
    };
}

impl Compiler {
    /// A compiler for this CPU.
    pub fn new(cpu: Cpu, options: Options) -> Self {
        use isle_backend::Compiler;
        let backend = match cpu {
            Cpu::X64(features) => {
                Backend::X64(Box::new(Compiler::new(X64::new(features), options)))
            }
            Cpu::Aarch64(features) => {
                Backend::Aarch64(Box::new(Compiler::new(Aarch64::new(features), options)))
            }
        };
        Self { cpu, backend }
    }

    /// The CPU that it compiles for.
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// Compiles a verified function. The code is good until the next call.
    pub fn compile(&mut self, function: &Function) -> Result<&Code, Error> {
        with_backend!(&mut self.backend, backend => backend.compile(function))
            .map_err(failure(function))
    }

    /// Compiles every function of a module, and lays them out with its data.
    pub fn compile_module(&mut self, module: &Module) -> Result<Image, Error> {
        if let Some(call) = module.mismatched_call() {
            return Err(Error::MismatchedCall {
                caller: module.functions[call.caller].name.clone(),
                callee: call.callee.name.clone(),
            });
        }
        let mut image = Image::new(self.cpu);
        self.set_data(&module.data);
        let added = (module.functions.iter())
            .try_for_each(|function| image.add(&function.name, self.compile(function)?).map(drop));
        self.set_data(&[]);
        added?;
        for data in &module.data {
            image.add_data(data)?;
        }
        Ok(image)
    }

    /// Names the data that the next functions will be linked with, in place of any named before.
    /// Loads from read-only tables among them may then be replaced by what they compute.
    /// [`Self::compile_module`] does this itself, and leaves none named.
    pub fn set_data(&mut self, data: &[Data]) {
        with_backend!(&mut self.backend, backend => backend.set_data(data));
    }

    /// The function's instructions, with the rule behind each if [`Options::trace`] is set.
    pub fn listing(&mut self, function: &Function) -> Result<String, Error> {
        with_backend!(&mut self.backend, backend => backend.listing(function))
            .map_err(failure(function))
    }

    /// The function as instruction selection sees it.
    pub fn optimized(&mut self, function: &Function) -> Function {
        with_backend!(&mut self.backend, backend => backend.optimized(function))
    }

    /// The IR of each function after each pass of [`Options::dump_after`], since the last call.
    pub fn take_dumps(&mut self) -> String {
        with_backend!(&mut self.backend, backend => backend.take_dumps())
    }

    /// Every rule that has fired so far, if [`Options::trace`] is set.
    pub fn fired_rules(&self) -> Vec<FiredRule> {
        with_backend!(&self.backend, backend => backend.fired_rules().collect())
    }
}

fn failure(function: &Function) -> impl FnOnce(CompileError) -> Error {
    |reason| Error::Compile {
        function: function.name.clone(),
        reason,
    }
}
