//! What the backends share. A [`Compiler`] takes a verified function through these steps:
//!
//! ```text
//! optimize (rules) -> lower (the target's rules) -> allocate -> encode (the target) -> relax
//! ```
//!
//! A [`Target`] supplies the lowering rules, the registers and the encodings.

mod abi;
mod allocate;
mod code;
mod compiler;
mod emitter;
mod encode;
mod listing;
mod loops;
mod lower;
mod machine;
mod optimize;
pub mod prelude;
mod reg;
mod swar;
mod target;
mod trace;

pub use abi::{Abi, Frame};
pub use allocate::Allocator;
pub use code::{Code, Linkage, RelocKind, Relocation, SymbolId, TrapSite};
pub use compiler::{CompileError, Compiler, Options};
pub use emitter::Emitter;
pub use lower::{Address, LibCall, Load, Lower};
pub use machine::{JumpTable, Label};
pub use reg::{OperandVisitor, Reg, SextReg, ZextReg};
pub use regalloc2::{PReg, PRegSet, RegClass};
pub use swar::Cost;
pub use target::{Branch, Callee, Target};
pub use trace::{FiredRule, Tracer};
