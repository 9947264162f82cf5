//! Compiles SSA functions for x86-64 and aarch64: into memory, ELF objects or listings.
//!
//! ```
//! use isle_llc::{Compiler, Cpu, Jit, Options, ir};
//!
//! let module = ir::parse(
//!     "function %square(i64) -> i64 {
//!      block0(v0: i64):
//!          v1 = imul v0, v0
//!          return v1
//!      }",
//! )?;
//! let image = Compiler::new(Cpu::native(), Options::default()).compile_module(&module)?;
//! let jit = Jit::new(&image)?;
//! // SAFETY: this is the function's signature, and `jit` outlives the call.
//! let square: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(jit.address("square").unwrap()) };
//! assert_eq!(square(12), 144);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
mod cpu;
mod elf;
mod image;
mod jit;
mod link;
#[cfg(feature = "run")]
pub mod run;
mod unwind;

pub use compiler::Compiler;
pub use cpu::{Arch, Cpu};
pub use image::Image;
pub use isle_backend::{Allocator, Code, CompileError, FiredRule, Options, PassSet};
pub use isle_ir as ir;
pub use jit::Jit;

/// Why a module could not be compiled, loaded, written or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The backend refused a function.
    #[error("cannot compile `%{function}`: {reason}")]
    Compile {
        /// The function's name.
        function: String,
        /// The backend's reason.
        reason: CompileError,
    },
    /// Two definitions have this name.
    #[error("`%{0}` is defined twice")]
    Duplicate(String),
    /// Nothing defines this name.
    #[error("`%{0}` is not defined")]
    Undefined(String),
    /// A call's signature is not that of the callee's definition.
    #[error("`%{caller}` calls `%{callee}` with types other than those of its definition")]
    MismatchedCall {
        /// The name of the function that calls.
        caller: String,
        /// The name of the function that is called.
        callee: String,
    },
    /// The module defines a name that the generated code needs from the C library.
    #[error("`%{0}` would hide the C library's `{0}`, which this code calls; rename it")]
    HidesLibrary(String),
    /// This data is thread-local, which the JIT does not support.
    #[error("`%{0}` is thread-local, which only an object can have; use `--emit obj`")]
    ThreadLocal(String),
    /// The module's code is too long for its calls to reach.
    #[error("the module's code is larger than {} MiB", image::MAX_TEXT_SIZE >> 20)]
    TooLarge,
    /// The code is for this architecture, which is not the host's.
    #[error("this machine cannot run {0} code")]
    ForeignCode(Arch),
    /// The code needs these features, which the host lacks.
    #[error("this CPU lacks {}", .0.join(", "))]
    MissingFeatures(Vec<&'static str>),
    /// The emulator or the cross compiler could not be run.
    #[error(
        "cannot use `{program}`: {reason}; running {arch} code needs qemu and a cross compiler \
         (on Debian, the packages qemu-user and gcc-{}-linux-gnu)",
        arch.to_string().replace('_', "-")
    )]
    Tool {
        /// The program that failed.
        program: String,
        /// The architecture that it was needed for.
        arch: Arch,
        /// How it failed.
        reason: String,
    },
    /// The object file could not be laid out.
    #[error("cannot write the object: {0}")]
    Object(#[from] object::write::Error),
    /// The operating system refused something.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
