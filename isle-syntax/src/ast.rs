//! The top-level definitions of a file.
//!
//! Patterns and expressions stay S-expressions here: what `(or ...)` or `(match ...)` means
//! depends on which terms are declared, and only the checker knows that.

use crate::{Items, Sexp, Span};

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Definition<'a> {
    pub span: Span,
    pub kind: DefinitionKind<'a>,
}

#[derive(Clone, Debug)]
pub enum DefinitionKind<'a> {
    Type(Type<'a>),
    Decl(Decl<'a>),
    Rule(Rule<'a>),
    /// `(extractor (name params...) pattern)`
    Macro {
        name: Name<'a>,
        params: Vec<Name<'a>>,
        pattern: Sexp<'a>,
    },
    ExternConstructor {
        term: Name<'a>,
        function: Name<'a>,
    },
    ExternExtractor {
        term: Name<'a>,
        function: Name<'a>,
        infallible: bool,
    },
    /// The name keeps its `$`.
    ExternConst {
        name: Name<'a>,
        ty: Param<'a>,
    },
    Convert {
        from: Param<'a>,
        to: Param<'a>,
        term: Name<'a>,
    },
    Region {
        name: Name<'a>,
        within: Option<Name<'a>>,
    },
    Commutative {
        term: Name<'a>,
        positions: [usize; 2],
        always: bool,
    },
    /// `(import "path" Type...)`
    Import {
        path: String,
        /// Where the path is written.
        span: Span,
        names: Vec<Name<'a>>,
    },
    Use {
        library: Name<'a>,
    },
    /// `(allow lint...)`, `(warn lint...)` or `(deny lint...)`
    LintLevel {
        level: Name<'a>,
        lints: Vec<Name<'a>>,
    },
    Test(Test<'a>),
    /// `spec`, `model` and the other forms that only the verifier reads.
    Specification(Sexp<'a>),
}

#[derive(Clone, Debug)]
pub struct Type<'a> {
    pub name: Name<'a>,
    pub external: bool,
    pub nodebug: bool,
    pub once: bool,
    pub region: Option<Name<'a>>,
    /// The traits in `(derive ...)`.
    pub derives: Vec<Name<'a>>,
    pub body: TypeBody<'a>,
}

#[derive(Clone, Debug)]
pub enum TypeBody<'a> {
    Primitive(Name<'a>),
    Enum(Vec<Variant<'a>>),
    Struct(Vec<Field<'a>>),
}

#[derive(Clone, Debug)]
pub struct Variant<'a> {
    pub name: Name<'a>,
    pub fields: Vec<Field<'a>>,
}

/// The fields of one variant or struct either all have names, or none has.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub name: Option<Name<'a>>,
    pub ty: Param<'a>,
}

/// A type where it is used: `T`, `(list T)` or `(ref T)`.
#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    pub ty: Name<'a>,
    /// How many times `(list ...)` stands around the name.
    pub lists: usize,
    pub borrowed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub pure: bool,
    pub multi: bool,
    pub partial: bool,
    pub rec: bool,
    pub cheapest: bool,
}

#[derive(Clone, Debug)]
pub struct Decl<'a> {
    pub name: Name<'a>,
    pub flags: Flags,
    pub params: Vec<Param<'a>>,
    pub result: Param<'a>,
}

#[derive(Clone, Debug)]
pub struct Rule<'a> {
    pub name: Option<Name<'a>>,
    pub priority: Option<(i64, Span)>,
    pub pattern: Sexp<'a>,
    pub guards: Vec<Sexp<'a>>,
    pub body: Sexp<'a>,
}

#[derive(Clone, Debug)]
pub struct Test<'a> {
    pub name: Name<'a>,
    /// The items after each `stub`: a call and its value.
    pub stubs: Vec<(Span, Items<'a>)>,
    pub expr: Sexp<'a>,
    pub expected: Sexp<'a>,
    pub via: Option<Name<'a>>,
}
