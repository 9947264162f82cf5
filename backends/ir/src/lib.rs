//! A flat SSA IR whose text and meaning are those of Cranelift's CLIF.
//!
//! Data cross this crate's interface as `u64` bit patterns, zero-extended from their type.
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
mod effects;
pub mod eval;
mod function;
mod immediates;
mod interpreter;
pub mod isle;
mod literal;
mod memory;
mod node;
mod opcode;
mod parse;
pub mod prelude;
mod print;
mod trace;
mod types;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use effects::Effects;
pub use function::{
    AbiParam, BlockData, Convention, Edge, Extension, ExternalFunction, Function, MismatchedCall,
    Module, Purpose, Signature, SlotData, SourceLoc, Span, StackLimit, Symbol,
};
pub use immediates::{FloatCC, IntCC, TrapCode};
pub use interpreter::{Interpreter, Stop};
pub use literal::Literal;
pub use memory::{Accesses, MemFlags};
pub use node::{Block, FuncRef, Node, Region, SigRef, StackSlot, SymbolRef, Value};
pub use opcode::{Format, Opcode, TypeClass, Width};
pub use parse::{Error, Expectation, Outcome, count_expectations, parse, parse_expectations};
pub use trace::{FiredRule, Tracer};
pub use types::Type;
pub use verify::{Place, VerifyError, verify};
