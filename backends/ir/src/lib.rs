//! A flat SSA IR whose text and meaning are those of Cranelift's CLIF.
//!
//! Arguments and results cross this crate's interface as `u64` [`words`].
//!
//! ```
//! let module = isle_ir::parse(
//!     "function %double(i8) -> i8 {
//!      block0(v0: i8):
//!          v1 = iadd v0, v0
//!          return v1
//!      }",
//! )?;
//! assert_eq!(isle_ir::Interpreter::new(&module).call(0, &[200]), Ok(vec![144]));
//! # Ok::<(), isle_ir::Error>(())
//! ```

mod builder;
mod cfg;
mod constants;
mod effects;
pub mod eval;
mod format;
mod function;
mod immediates;
mod interpreter;
pub mod isle;
mod literal;
mod memory;
mod module;
mod nan;
mod node;
mod opcode;
mod parse;
pub mod prelude;
mod print;
mod signature;
mod trace;
mod types;
mod verify;
pub mod words;

pub use builder::Builder;
pub use cfg::Cfg;
pub use constants::Constants;
pub use effects::Effects;
pub use format::{Format, Shape, TypeClass, Width};
pub use function::{
    BlockData, Edge, ExternalFunction, Function, Settings, SlotData, SourceLoc, Span, StackLimit,
    Symbol,
};
pub use immediates::{AtomicOp, FloatCC, IntCC, TrapCode};
pub use interpreter::{Interpreter, Stop};
pub use literal::Literal;
pub use memory::{Accesses, MemFlags};
pub use module::{Data, DataAddress, DataKind, MismatchedCall, Module};
pub use node::{Block, ConstRef, FuncRef, Node, Region, SigRef, StackSlot, SymbolRef, Value};
pub use opcode::Opcode;
pub use parse::{Error, Expectation, Outcome, count_expectations, parse, parse_expectations};
pub use signature::{AbiParam, Convention, Extension, Purpose, Signature};
pub use trace::{FiredRule, Tracer};
pub use types::Type;
pub use verify::{Place, VerifyError, verify};
