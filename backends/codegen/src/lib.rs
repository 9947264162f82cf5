//! What the backends share. A [`Compiler`] takes a verified function through these steps:
//!
//! ```text
//! optimize (rules) -> lower (the target's rules) -> allocate -> encode (the target) -> relax
//! ```
//!
//! A [`Target`] supplies the lowering rules, the registers and the encodings.

mod abi;
mod code;
mod compiler;
mod emitter;
mod encode;
mod features;
mod field;
mod listing;
mod lower;
mod machine;
mod moves;
pub mod prelude;
mod reg;
mod target;
mod unsupported;

pub use abi::{Abi, Frame};
pub use code::{Code, Linkage, RelocKind, Relocation, SymbolId, TrapSite};
pub use compiler::{CompileError, Compiler, Options};
pub use emitter::Emitter;
pub use field::Field;
pub use isle_ir::{FiredRule, Tracer, externs, prelude_externs};
pub use isle_opt::{Cost, PassSet};
pub use isle_regalloc::{Allocator, PReg, PRegSet, RegClass, Width};
pub use lower::{Address, LibCall, Load, Lower};
pub use machine::{JumpTable, Label};
pub use reg::{OperandVisitor, Reg, SextReg, ZextReg};
pub use target::{Branch, Callee, Target};
