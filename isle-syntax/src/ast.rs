//! The top-level definitions of a file.
//!
//! Patterns and expressions stay S-expressions here: what `(or ...)` or `(match ...)` means
//! depends on which terms are declared, and only the checker knows that.

use crate::{Items, Sexp, Span};

/// A word, and where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    /// The word.
    pub text: &'a str,
    /// Where it is written.
    pub span: Span,
}

/// One top-level form.
#[derive(Clone, Debug)]
pub struct Definition<'a> {
    /// The whole form.
    pub span: Span,
    /// What it defines.
    pub kind: DefinitionKind<'a>,
}

/// The top-level forms.
#[derive(Clone, Debug)]
pub enum DefinitionKind<'a> {
    /// `(type ...)`
    Type(Type<'a>),
    /// `(decl ...)`
    Decl(Decl<'a>),
    /// `(rule ...)`
    Rule(Rule<'a>),
    /// `(extractor (name params...) pattern)`
    Macro {
        /// The term that it defines.
        name: Name<'a>,
        /// The names that stand for its arguments.
        params: Vec<Name<'a>>,
        /// What a use of it expands to.
        pattern: Sexp<'a>,
    },
    /// `(extern constructor term function)`
    ExternConstructor {
        /// The term that it defines.
        term: Name<'a>,
        /// The host's method.
        function: Name<'a>,
    },
    /// `(extern extractor [infallible] term function)`
    ExternExtractor {
        /// The term that it defines.
        term: Name<'a>,
        /// The host's method.
        function: Name<'a>,
        /// Whether it matches every input.
        infallible: bool,
    },
    /// `(extern const $NAME Type)`
    ExternConst {
        /// The constant's name, with its `$`.
        name: Name<'a>,
        /// Its type.
        ty: Param<'a>,
    },
    /// `(convert From To term)`
    Convert {
        /// The type that a value has.
        from: Param<'a>,
        /// The type that is wanted.
        to: Param<'a>,
        /// The term that converts.
        term: Name<'a>,
    },
    /// `(region name ...)`
    Region {
        /// The region's name.
        name: Name<'a>,
        /// The region that outlives it.
        within: Option<Name<'a>>,
    },
    /// `(commutative term ...)`
    Commutative {
        /// The term whose arguments may be exchanged.
        term: Name<'a>,
        /// Which two arguments.
        positions: [usize; 2],
        /// Whether both orders are tried everywhere, and not only inside `(comm ...)`.
        always: bool,
    },
    /// `(import "path" Type...)`
    Import {
        /// The path of a Rust file.
        path: String,
        /// Where the path is written.
        span: Span,
        /// The types to take from it.
        names: Vec<Name<'a>>,
    },
    /// `(use std)`
    Use {
        /// The library's name.
        library: Name<'a>,
    },
    /// `(allow lint...)`, `(warn lint...)` or `(deny lint...)`
    LintLevel {
        /// What becomes of the lints' findings.
        level: Level,
        /// The names of the lints.
        lints: Vec<Name<'a>>,
    },
    /// `(test ...)`
    Test(Test<'a>),
    /// `spec`, `model` and the other forms that only the verifier reads.
    Specification(Sexp<'a>),
}

/// What becomes of a lint's findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// They are dropped.
    Allow,
    /// They are warnings.
    Warn,
    /// They are errors.
    Deny,
}

/// A `(type ...)` form.
#[derive(Clone, Debug)]
pub struct Type<'a> {
    /// The type's name.
    pub name: Name<'a>,
    /// `extern`: the host defines it.
    pub external: bool,
    /// `nodebug`: it does not derive `Debug`.
    pub nodebug: bool,
    /// `once`: a value may be used at most once.
    pub once: bool,
    /// The name in `(region ...)`.
    pub region: Option<Name<'a>>,
    /// The traits in `(derive ...)`.
    pub derives: Vec<Name<'a>>,
    /// What its values are.
    pub body: TypeBody<'a>,
}

/// What the values of a declared type are.
#[derive(Clone, Debug)]
pub enum TypeBody<'a> {
    /// `(primitive Name)`: those of a Rust type, which rules cannot look into.
    Primitive(Name<'a>),
    /// `(enum ...)`
    Enum(Vec<Variant<'a>>),
    /// `(struct ...)`
    Struct(Vec<Field<'a>>),
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant<'a> {
    /// Its name, without the type's.
    pub name: Name<'a>,
    /// Its fields, in order.
    pub fields: Vec<Field<'a>>,
}

/// The fields of one variant or struct either all have names, or none has.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// None for a field that is known by its position.
    pub name: Option<Name<'a>>,
    /// Its type.
    pub ty: Param<'a>,
}

/// A type where it is used: `T`, `(list T)` or `(ref T)`.
#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    /// The name inside any `list` and `ref`.
    pub ty: Name<'a>,
    /// How many times `(list ...)` stands around the name.
    pub lists: usize,
    /// Whether it is written with `ref`.
    pub borrowed: bool,
}

/// The words that may stand before a term's name in its `decl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// A call has no effect.
    pub pure: bool,
    /// A call may give any number of results.
    pub multi: bool,
    /// A call may fail.
    pub partial: bool,
    /// The term may call itself.
    pub rec: bool,
    /// Of the rules that match, the one with the least cost fires.
    pub cheapest: bool,
}

/// A `(decl ...)` form.
#[derive(Clone, Debug)]
pub struct Decl<'a> {
    /// The term's name.
    pub name: Name<'a>,
    /// The words before the name.
    pub flags: Flags,
    /// The types of its parameters.
    pub params: Vec<Param<'a>>,
    /// The type of its result.
    pub result: Param<'a>,
}

/// A `(rule ...)` form.
#[derive(Clone, Debug)]
pub struct Rule<'a> {
    /// Its name, if it has one.
    pub name: Option<Name<'a>>,
    /// Its priority and where that is written, if it is.
    pub priority: Option<(i64, Span)>,
    /// The left side.
    pub pattern: Sexp<'a>,
    /// The forms between the left side and the right.
    pub guards: Vec<Sexp<'a>>,
    /// The right side.
    pub body: Sexp<'a>,
}

/// A `(test ...)` form.
#[derive(Clone, Debug)]
pub struct Test<'a> {
    /// The test's name.
    pub name: Name<'a>,
    /// The items after each `stub`: a call and its value.
    pub stubs: Vec<(Span, Items<'a>)>,
    /// What it runs.
    pub expr: Sexp<'a>,
    /// What the result must match.
    pub expected: Sexp<'a>,
    /// The name of a rule that must fire.
    pub via: Option<Name<'a>>,
}
