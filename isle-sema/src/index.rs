//! What the checker saw where, for editors.

use isle_syntax::Span;

use crate::{ConstId, RegionId, TermId, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Type(TypeId),
    Term(TermId),
    Const(ConstId),
    Region(RegionId),
    /// A variable or macro parameter, known by the place that first binds it.
    Var {
        binder: Span,
        ty: TypeId,
    },
}

/// A place in a pattern or expression, and the type wanted there.
#[derive(Clone, Copy, Debug)]
pub struct Expectation {
    pub span: Span,
    pub ty: TypeId,
    pub in_pattern: bool,
}

/// Entries are in no order, and those inside a macro may repeat.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// Every name that was resolved, definitions included.
    pub mentions: Vec<(Span, Symbol)>,
    pub expectations: Vec<Expectation>,
    /// Each pattern or expression that is converted implicitly, and the converter.
    pub conversions: Vec<(Span, TermId)>,
}
