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
mod frame;
mod listing;
mod lower;
mod machine;
mod moves;
mod order;
pub mod prelude;
mod reg;
mod symbol;
mod target;
mod unsupported;
mod unwind;
mod upper_halves;

pub use abi::{Abi, Pairs, Passing, registers};
pub use code::{Code, Linkage, RelocKind, Relocation, Site, SiteKind, TrapSite};
pub use compiler::{CompileError, Compiler, Options};
pub use emitter::Emitter;
pub use field::Field;
pub use frame::{Frame, FrameStep};
pub use isle_ir::{FiredRule, Tracer, externs, prelude_externs};
pub use isle_opt::{Cost, PassSet};
pub use isle_regalloc::{Allocator, PReg, PRegSet, RegClass, Width};
pub use lower::{Address, Load, Lower};
pub use machine::{JumpTable, Label};
pub use reg::{OperandVisitor, Reg, SextReg, ZextReg};
pub use symbol::{LibCall, SymbolId};
pub use target::{Branch, Callee, Target};
