//! Compiles Cranelift 0.135's functions with the ISLE backends.
//!
//! What they cannot do exactly, they decline with a reason, and that function goes to Cranelift.
//! Functions from either call each other freely. Wrap a `JITModule` or an `ObjectModule` in an
//! [`IsleModule`], or use a [`Compiler`] directly.

mod compiled;
mod compiler;
mod features;
mod import;
mod module;
mod settings;
mod tally;

pub use compiler::Compiler;
pub use module::IsleModule;
pub use settings::Settings;
pub use tally::Tally;

use cranelift_codegen::{ir, isa::CallConv};

/// Why a function is left to Cranelift.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Declined {
    /// The target, named here, is not one of ours.
    #[error("the target is {0}")]
    Target(String),
    /// This setting of Cranelift's is one that we do not honour.
    #[error("`{0}` is set")]
    Setting(&'static str),
    /// The function uses an operation that we lack.
    #[error("it uses `{0}`")]
    Operation(ir::Opcode),
    /// It uses a type that we lack.
    #[error("it uses the type {0}")]
    Type(ir::Type),
    /// It uses a calling convention that we lack.
    #[error("it uses the `{0}` calling convention")]
    Convention(CallConv),
    /// It has something else that we lack, described here.
    #[error("it has {0}")]
    Feature(&'static str),
    /// The backend's own message.
    #[error("{0}")]
    Backend(String),
}
