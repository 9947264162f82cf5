//! The syntax of ISLE: source files, their S-expressions, the definitions read from those, and
//! diagnostics that point into them.
//!
//! Reading never stops at an error. It gives whatever could be read, and the errors beside it.

pub mod ast;
mod code;
mod definitions;
mod diagnostic;
#[cfg(feature = "format")]
pub mod format;
pub mod forms;
pub mod host;
mod integer;
pub mod parallel;
mod reader;
mod sexp;
mod source;
mod splice;
mod string;

pub use code::Code;
pub use codespan_reporting::term::termcolor;
pub use definitions::{Definitions, read_definition, read_definitions, read_type};
pub use diagnostic::{Diagnostic, Fix, Label, Severity};
pub use integer::Integer;
pub use sexp::{Items, Kind, Sexp};
pub use source::{File, FileId, Location, Sources, Span};
pub use string::{StringFault, parse_string};

/// How deep lists may nest, before or after macros are expanded.
pub const MAX_DEPTH: usize = 256;

/// The size of the largest source file, in bytes.
pub const MAX_FILE_SIZE: usize = 256 << 20;

#[doc(hidden)]
pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
