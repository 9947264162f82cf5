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
    /// The word.
    pub text: String,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
}

impl Word {
    /// The word as a name in `file`, which is the Rust file that holds it.
    pub fn name(&self, file: FileId) -> Name<'_> {
        let (start, end) = (self.start, self.end);
        Name {
            text: &self.text,
            span: Span { file, start, end },
        }
    }
}

/// The definition of a type.
#[derive(Clone, Debug)]
pub struct Item {
    /// The type's name.
    pub name: Word,
    /// What it is defined as.
    pub body: Body,
}

/// What a type is defined as.
#[derive(Clone, Debug)]
pub enum Body {
    /// `enum Name { ... }`
    Enum(Vec<Variant>),
    /// `struct Name ...`
    Struct {
        /// Its fields, in order.
        fields: Vec<Field>,
        /// Whether any field is not `pub`.
        has_private_fields: bool,
    },
    /// `type Name = ...;`
    Alias(Type),
    /// It has type or lifetime parameters.
    Generic,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name.
    pub name: Word,
    /// Its fields, in order.
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
#[derive(Clone, Debug)]
pub struct Field {
    /// None for a field that is known by its position.
    pub name: Option<Word>,
    /// Its type.
    pub ty: Type,
}

/// A Rust type where it is used.
#[derive(Clone, Debug)]
pub struct Type {
    /// The whole type in Rust, placed at its most telling word.
    pub spelling: Word,
    /// What ISLE can make of it.
    pub shape: Shape,
}

/// What ISLE can make of a Rust type.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A path without arguments, by its last word.
    Named(String),
    /// `String` and the like.
    Text,
    /// `Vec<T>` and the like.
    List(Box<Type>),
    /// Any other type, which rules cannot look into.
    Opaque,
}

/// Why a file gives no types.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What is wrong, for the user.
    pub message: String,
    /// The line where the item at fault starts, if the file could be read.
    pub place: Option<Word>,
}
