//! Rules as lists of tests on shared places.
//!
//! A *place* is a value that matching can name: an argument, a field of a place, the result of a
//! call on places. Equal places of one term are one id, whichever rule names them. A *clause* is
//! one way for a rule to match: its tests in the order written, and its right side over places.
//!
//! ```text
//! (rule (f (Expr.Add (small n) x)) (g x n))
//!
//! p0 = argument 0     p1 = Expr.Add.0 of p0     p2 = small(p1)     p3 = output 0 of p2
//! p4 = Expr.Add.1 of p0     p5 = g(p4, p3)
//! clause: p0 is Expr.Add; p2 succeeds  =>  p5
//! ```
//!
//! An `or` gives a clause for each alternative. So does a commutative term, in a rule that has few
//! of them; in other rules it is a loop over both orders, [`Place::Orders`]. Where `or`s would
//! multiply, each is a loop too, [`Place::Choice`]. A `not` is a choice that must find nothing.

mod action;
mod choice;
mod lower;
mod schedule;
mod ways;

pub use lower::{MAX_ALTERNATIVES, lower_term};
pub(crate) use ways::{MAX_NEGATED_WAYS, ways};

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::{ConstId, Literal, Program, RuleId, Table, TermId, TypeId, VarId, define_ids};

define_ids!(
    /// A position in [`Clauses::places`].
    PlaceId
);

/// A value that matching can name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The term's argument at this position.
    Arg(u32),
    /// A literal of this type.
    Literal(TypeId, Literal),
    /// A constant of the host.
    Const(ConstId),
    /// Of an enum known to be that variant, or of a struct.
    Field {
        /// The value that holds the field.
        of: PlaceId,
        /// Its variant or struct.
        variant: TermId,
        /// The field's position.
        index: u32,
    },
    /// A call of an extractor. It is no value itself; its `Output`s are.
    Extract {
        /// The extractor.
        term: TermId,
        /// The value that it is given.
        input: PlaceId,
        /// 0, except for a `multi` call that a `not` makes by itself.
        instance: u32,
    },
    /// A call of a constructor, or a new variant or struct. If the term is `partial` or `multi`,
    /// the value is `Output` 0 of this place. `instance` is 0 for a call that is shared with equal
    /// ones, and counts those of a right side that run in order.
    Call {
        /// What is called or built.
        term: TermId,
        /// The arguments or fields.
        args: Box<[PlaceId]>,
        /// Tells apart equal calls that must each run.
        instance: u32,
    },
    /// Yields `(a, b)`, then `(b, a)`.
    Orders {
        /// The first operand, as written.
        a: PlaceId,
        /// The second operand.
        b: PlaceId,
        /// Tells apart the loops of different rules.
        instance: u32,
    },
    /// Yields the front and the back of a list, for each position from the left.
    Cuts {
        /// The list.
        of: PlaceId,
        /// Tells apart the loops of different rules.
        instance: u32,
    },
    /// Yields the outputs of each alternative of its [`Choice`] that matches. They read `inputs`.
    Choice {
        /// The places that the alternatives read.
        inputs: Box<[PlaceId]>,
        /// Tells apart the choices of different rules.
        instance: u32,
    },
    /// One of the values that a call or a loop gives.
    Output {
        /// The call or loop.
        of: PlaceId,
        /// The value's position.
        index: u32,
    },
}

impl Place {
    /// Whether it is a loop over the ways in which one rule can match. Rules never share one.
    pub fn is_backtracking(&self) -> bool {
        matches!(
            self,
            Place::Orders { .. } | Place::Cuts { .. } | Place::Choice { .. }
        )
    }

    /// The places that this one is computed from.
    pub fn inputs(&self) -> impl Iterator<Item = PlaceId> + '_ {
        let (first, second, rest) = match self {
            Place::Arg(_) | Place::Literal(..) | Place::Const(_) => (None, None, &[][..]),
            Place::Field { of, .. }
            | Place::Output { of, .. }
            | Place::Cuts { of, .. }
            | Place::Extract { input: of, .. } => (Some(*of), None, &[][..]),
            Place::Orders { a, b, .. } => (Some(*a), Some(*b), &[][..]),
            Place::Call { args, .. } | Place::Choice { inputs: args, .. } => {
                (None, None, &args[..])
            }
        };
        first.into_iter().chain(second).chain(rest.iter().copied())
    }
}

/// Orders places by what they are. Their ids depend on the order of the rules, and this does not.
pub fn compare_places(places: &Table<PlaceId, PlaceInfo>, a: PlaceId, b: PlaceId) -> Ordering {
    let outline = |id: PlaceId| match places[id].place {
        Place::Literal(_, literal) => (0, 0, 0, Some(literal)),
        Place::Const(constant) => (1, constant.0, 0, None),
        Place::Arg(position) => (2, position, 0, None),
        Place::Field { variant, index, .. } => (3, variant.0, index, None),
        Place::Output { index, .. } => (4, index, 0, None),
        Place::Extract { term, instance, .. } => (5, term.0, instance, None),
        Place::Call { term, instance, .. } => (6, term.0, instance, None),
        Place::Orders { instance, .. }
        | Place::Cuts { instance, .. }
        | Place::Choice { instance, .. } => (7, instance, 0, None),
    };
    let first_difference = || {
        places[a]
            .place
            .inputs()
            .zip(places[b].place.inputs())
            .find(|(a, b)| a != b)
    };
    outline(a)
        .cmp(&outline(b))
        .then_with(|| first_difference().map_or(a.cmp(&b), |(a, b)| compare_places(places, a, b)))
}

/// How many results computing a place gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    /// Exactly one.
    One,
    /// One, or none if it fails.
    Optional,
    /// Any number.
    Many,
}

/// A place, and what is known of it.
#[derive(Clone, Debug)]
pub struct PlaceInfo {
    /// How it is computed.
    pub place: Place,
    /// The type of the value. For a `Call` that of its result; for `Extract` and `Orders` that of
    /// the input.
    pub ty: TypeId,
    /// How many results computing it gives.
    pub yields: Yield,
    /// It depends on a place that backtracks, so a test on it says nothing certain about the
    /// arguments.
    pub reordered: bool,
}

impl PlaceInfo {
    /// Whether this is a call that gives a `once` value.
    pub fn gives_once(&self, program: &Program) -> bool {
        match self.place {
            Place::Call { .. } => program.types[self.ty].once,
            Place::Extract { term, .. } => program.terms[term]
                .params
                .iter()
                .any(|param| program.types[param.ty].once),
            _ => false,
        }
    }
}

/// One of the values that a `match` tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Case {
    /// A variant of an enum or a list.
    Variant(TermId),
    /// A literal.
    Literal(Literal),
    /// A constant of the host.
    Const(ConstId),
}

/// What a [`Step`] asks of its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// Its value is this case.
    Is(Case),
    /// The other place comes first by [`compare_places`].
    Equals(PlaceId),
    /// The place's `Optional` result is there, or this is one of its `Many`.
    Yields,
}

/// One test of a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The value that is tested.
    pub place: PlaceId,
    /// What must hold of it.
    pub condition: Condition,
}

/// One way for a rule to match.
#[derive(Clone, Debug)]
pub struct Clause {
    /// The rule that it comes from.
    pub rule: RuleId,
    /// In the order written, without repeats.
    pub steps: Vec<Step>,
    /// The `Is` steps on places that are not `reordered`, sorted by place. Two clauses with
    /// different cases for one place match no common input.
    pub facts: Vec<(PlaceId, Case)>,
    /// The places of the left side's variables.
    pub bindings: Vec<(VarId, PlaceId)>,
    /// What happens when every step passes.
    pub action: Action,
}

impl Clause {
    /// The places that are computed after the last step and before the right side: those that it
    /// uses, and those by which a `multi` rule tells its results apart.
    pub fn needed_to_fire(&self, program: &Program) -> Vec<PlaceId> {
        let rule = &program.rules[self.rule];
        let is_multi = program.terms[rule.term].flags.multi;
        let compared = rule.distinct_by.as_ref().filter(|_| is_multi);
        let is_compared = |var| compared.is_some_and(|vars| vars.contains(var));
        let bindings = self.bindings.iter().filter(|(var, _)| is_compared(var));
        let inputs = self.action.inputs.iter().copied();
        inputs.chain(bindings.map(|&(_, place)| place)).collect()
    }
}

/// A right side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    /// The places that the left side gives it, in order of first use.
    pub inputs: Vec<PlaceId>,
    /// The calls that run in order.
    pub effects: Vec<PlaceId>,
    /// The value of the right side.
    pub result: PlaceId,
    /// The `once` values that it moves.
    pub consumed: Vec<PlaceId>,
    /// The `once` fields that it borrows after another field of their value has been moved.
    pub pieces: Vec<PlaceId>,
}

/// The rules of one term.
#[derive(Clone, Debug, Default)]
pub struct Clauses {
    /// The places of all the clauses.
    pub places: Table<PlaceId, PlaceInfo>,
    /// By rule in source order; those of one rule in the order they are tried.
    pub clauses: Vec<Clause>,
    /// The alternatives of each [`Place::Choice`].
    pub choices: BTreeMap<PlaceId, Choice>,
}

/// An `or` that is one step of its clause, or a `not`.
#[derive(Clone, Debug)]
pub struct Choice {
    /// In the order they are tried.
    pub alternatives: Vec<Alternative>,
    /// The step passes, once, if no alternative matches.
    pub negated: bool,
}

/// One branch of a [`Choice`].
#[derive(Clone, Debug)]
pub struct Alternative {
    /// None of them is a loop, unless the choice is negated.
    pub steps: Vec<Step>,
    /// The values that the choice gives if this branch matches.
    pub outputs: Vec<PlaceId>,
}

impl Clauses {
    /// The steps of every clause, and of every alternative.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        let alternatives = self
            .choices
            .values()
            .flat_map(|choice| &choice.alternatives);
        self.clauses
            .iter()
            .flat_map(|clause| &clause.steps)
            .chain(alternatives.flat_map(|alternative| &alternative.steps))
    }
}
