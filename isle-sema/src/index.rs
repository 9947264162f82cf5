//! What the checker saw where, for editors.

use isle_syntax::Span;

use crate::{ConstId, RegionId, TermId, TypeId};

/// What a name in the source refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A type.
    Type(TypeId),
    /// A term, variant or macro.
    Term(TermId),
    /// A constant.
    Const(ConstId),
    /// A region.
    Region(RegionId),
    /// A variable or macro parameter, known by the place that first binds it.
    Var {
        /// Where it is first bound.
        binder: Span,
        /// Its type.
        ty: TypeId,
    },
}

/// A place in a pattern or expression, and the type wanted there.
#[derive(Clone, Copy, Debug)]
pub struct Expectation {
    /// The place.
    pub span: Span,
    /// The type that is wanted.
    pub ty: TypeId,
    /// Whether the place is in a pattern, and not in an expression.
    pub in_pattern: bool,
}

/// Entries are in no order, and those inside a macro may repeat.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// Every name that was resolved, definitions included.
    pub mentions: Vec<(Span, Symbol)>,
    /// The type that is wanted at each place, for completion.
    pub expectations: Vec<Expectation>,
    /// Each pattern or expression that is converted implicitly, and the converter.
    pub conversions: Vec<(Span, TermId)>,
}
