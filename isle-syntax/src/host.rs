//! The types that a Rust file of the host defines, as far as `(import ...)` needs them.
//!
//! isle-codegen reads them with syn. They are kept beside the file's text, in [`Sources`], so that
//! the checker needs neither I/O nor syn, and so that a diagnostic can point into the Rust.
//!
//! [`Sources`]: crate::Sources

use crate::ast::Name;
use crate::{FileId, Span};

/// A word of the Rust file, without any `r#`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    pub start: u32,
    pub end: u32,
}

impl Word {
    pub fn name(&self, file: FileId) -> Name<'_> {
        let (start, end) = (self.start, self.end);
        Name {
            text: &self.text,
            span: Span { file, start, end },
        }
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: Word,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    Enum(Vec<Variant>),
    Struct {
        fields: Vec<Field>,
        has_private_fields: bool,
    },
    /// `type Name = ...;`
    Alias(Type),
    /// It has type or lifetime parameters.
    Generic,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Word,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Option<Word>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Type {
    /// The whole type in Rust, placed at its most telling word.
    pub spelling: Word,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// A path without arguments, by its last word.
    Named(String),
    /// `String` and the like.
    Text,
    /// `Vec<T>` and the like.
    List(Box<Type>),
    Opaque,
}

/// Why a file gives no types.
#[derive(Clone, Debug)]
pub struct Fault {
    pub message: String,
    /// The line where the item at fault starts, if the file could be read.
    pub place: Option<Word>,
}
