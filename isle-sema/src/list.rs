//! Lists in the core language.
//!
//! A list type has two variants, as if it were `(enum Empty (Pair T (list T)))`, so most passes
//! need to know no more of it. Only Rust holds a list in one piece.
//!
//! ```text
//! (list a ..rest)            (Pair a rest)
//! (list ..init z)            (cut-before-last-1 init (Pair z (Empty)))
//! (list ..before x ..after)  (cut-anywhere before (Pair x after))
//! ```

use crate::{Extractor, Program, Term, TermId, Type, TypeId, TypeKind};

/// The type `(list T)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct List {
    /// The type of its items.
    pub element: TypeId,
    /// The empty list; and a first item with the list of the rest.
    pub variants: [TermId; 2],
}

impl List {
    /// The variant of the empty list.
    pub fn empty(self) -> TermId {
        self.variants[0]
    }

    /// The variant of a first item and the rest.
    pub fn pair(self) -> TermId {
        self.variants[1]
    }
}

/// A built-in constructor on lists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ListFunction {
    /// For each argument, whether it is a list to splice in, rather than an item.
    Build(Box<[bool]>),
    /// The number of items.
    Length,
}

/// An extractor that gives the front and the back of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    /// At each position from the left, as a `multi` extractor would.
    Anywhere,
    /// So that the back has this many items.
    BeforeLast(usize),
}

impl Type {
    /// What is known of it as a list, if it is one.
    pub fn list(&self) -> Option<List> {
        match self.kind {
            TypeKind::List(list) => Some(list),
            _ => None,
        }
    }
}

impl Term {
    /// How it cuts a list, if it is one of the extractors that do.
    pub fn cut(&self) -> Option<Cut> {
        match self.extractor {
            Some(Extractor::Cut(cut)) => Some(cut),
            _ => None,
        }
    }
}

impl Program {
    /// The list that a term gives, or takes apart.
    pub fn list_of(&self, term: TermId) -> Option<List> {
        self.types[self.terms[term].result].list()
    }

    /// The type inside any number of lists.
    pub fn innermost(&self, ty: TypeId) -> TypeId {
        self.types[ty]
            .list()
            .map_or(ty, |list| self.innermost(list.element))
    }
}
