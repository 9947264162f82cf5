//! An input that is only partly known, and what the host has answered about it.
//!
//! A value is unknown but for its bounds and some cases that it is not; or a case with values for
//! its fields; or the same as another value.
//! Calls are uninterpreted: all we know is that equal inputs give equal
//! outputs. Knowledge only grows along a branch of the search, so a `Yes` or a `No` stays true.

use std::rc::Rc;

use isle_syntax::Integer;

use super::bounds::{Bounds, after};
use super::budget::Budget;
use super::domain::{Domains, field_types, written_out};
use super::store::{CellId, Snapshot, Store};
use crate::clauses::Case;
use crate::{ConstId, IntType, Literal, TermId, TypeId};

pub const TRUE: Case = Case::Literal(Literal::Bool(true));
pub const FALSE: Case = Case::Literal(Literal::Bool(false));

pub type Value = CellId;

/// Values with consecutive ids.
#[derive(Clone, Copy, Debug)]
pub struct Values {
    first: u32,
    count: u32,
}

impl Values {
    pub fn first(self) -> Value {
        CellId(self.first)
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> {
        (self.first..self.first + self.count).map(CellId)
    }
}

#[derive(Clone, Debug)]
enum Cell {
    /// The cases are sorted, and within the bounds.
    Unknown(TypeId, Option<Rc<[Case]>>, Option<Rc<Bounds>>),
    Known(Case, Values),
    Same(Value),
}

#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    Unknown {
        ty: TypeId,
        excluded: &'a [Case],
        bounds: Option<&'a Bounds>,
    },
    Known {
        case: Case,
        fields: Values,
    },
}

impl Shape<'_> {
    /// Whether nothing at all is known.
    pub fn is_free(self) -> bool {
        matches!(
            self,
            Shape::Unknown {
                excluded: [],
                bounds: None,
                ..
            }
        )
    }
}

/// Something undecided about unknown values.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    Is(Value, Case),
    /// The first is unknown, and no part of the second.
    Equal(Value, Value),
    AtMost(Value, Integer),
}

impl Question {
    pub fn subject(self) -> Value {
        let (Question::Is(value, _) | Question::Equal(value, _) | Question::AtMost(value, _)) =
            self;
        value
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Answer {
    Yes,
    No,
    /// It depends on this, and perhaps on more.
    Depends(Question),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Extractor(TermId),
    Constructor(TermId),
    /// A function of nothing: the host may give it any value.
    Constant(ConstId),
    /// The integer that a constant in a pattern stands for. Only its bounds are asked about.
    Number(ConstId),
    /// Whether one of two different integers is the lesser.
    Less(IntType),
}

#[derive(Debug)]
pub struct Call {
    pub callee: Callee,
    pub inputs: Box<[Value]>,
    /// A `bool`, which only a fallible callee's callers ask about.
    pub succeeds: Value,
    pub outputs: Values,
}

/// A list that shares its tail with its earlier versions.
#[derive(Debug)]
struct Link<T> {
    item: T,
    earlier: Option<Rc<Link<T>>>,
}

type List<T> = Option<Rc<Link<T>>>;

fn newest_first<T>(list: &List<T>) -> impl Iterator<Item = &T> + Clone {
    std::iter::successors(list.as_deref(), |link| link.earlier.as_deref()).map(|link| &link.item)
}

fn prepend<T>(list: &mut List<T>, item: T) {
    let earlier = list.take();
    *list = Some(Rc::new(Link { item, earlier }));
}

#[derive(Clone, Debug)]
pub struct Moment {
    cells: Snapshot,
    calls: List<Call>,
    unequal: List<[Value; 2]>,
}

pub struct World<'a> {
    pub domains: &'a Domains<'a>,
    pub budget: &'a Budget,
    pub args: Values,
    /// How far to follow a list in search of a cut.
    pub longest_list: usize,
    /// Set by a run that has gone that far: the list must end here before any rule can go on.
    pub overrun: Option<Question>,
    cells: Store<Cell>,
    calls: List<Call>,
    unequal: List<[Value; 2]>,
}

impl<'a> World<'a> {
    /// A world where nothing is known of the arguments of `term`.
    pub fn new(domains: &'a Domains<'a>, budget: &'a Budget, term: TermId) -> World<'a> {
        let mut world = World {
            domains,
            budget,
            args: Values { first: 0, count: 0 },
            longest_list: 0,
            overrun: None,
            cells: Store::new(),
            calls: None,
            unequal: None,
        };
        let params = &domains.program.terms[term].params;
        world.args = world.unknowns(params.iter().map(|param| param.ty));
        world
    }

    pub fn capture(&mut self) -> Moment {
        Moment {
            cells: self.cells.capture(),
            calls: self.calls.clone(),
            unequal: self.unequal.clone(),
        }
    }

    pub fn restore(&mut self, moment: &Moment) {
        self.budget.spend(self.cells.restore(moment.cells));
        self.calls.clone_from(&moment.calls);
        self.unequal.clone_from(&moment.unequal);
    }

    /// The calls made so far, newest first.
    pub fn calls(&self) -> impl Iterator<Item = &Call> + Clone {
        newest_first(&self.calls)
    }

    /// The pairs of values that are supposed to differ.
    pub fn unequal(&self) -> impl Iterator<Item = [Value; 2]> {
        newest_first(&self.unequal).copied()
    }

    /// The one value that stands for all those that were found to be the same.
    pub fn root(&self, mut value: Value) -> Value {
        while let Cell::Same(other) = self.cells.get(value) {
            value = *other;
        }
        value
    }

    pub fn shape(&self, value: Value) -> Shape<'_> {
        match self.cells.get(value) {
            Cell::Unknown(ty, excluded, bounds) => Shape::Unknown {
                ty: *ty,
                bounds: bounds.as_deref(),
                excluded: excluded.as_deref().unwrap_or(&[]),
            },
            &Cell::Known(case, fields) => Shape::Known { case, fields },
            &Cell::Same(other) => self.shape(self.root(other)),
        }
    }

    /// The known items of a list; and the list with each of its tails, of which the last is empty or
    /// unknown.
    pub fn spine(&self, list: Value) -> (Vec<Value>, Vec<Value>) {
        let (mut items, mut tails) = (Vec::new(), vec![self.root(list)]);
        while let Shape::Known {
            fields: Values { first, count: 2 },
            ..
        } = self.shape(tails[items.len()])
            && self.budget.spend(1)
        {
            items.push(CellId(first));
            tails.push(self.root(CellId(first + 1)));
        }
        (items, tails)
    }

    fn add_all(&mut self, cells: impl ExactSizeIterator<Item = Cell>) -> Values {
        self.budget.spend(cells.len());
        let values = Values {
            first: self.cells.next_id().0,
            count: cells.len() as u32,
        };
        for cell in cells {
            self.cells.add(cell);
        }
        values
    }

    fn unknowns(&mut self, types: impl ExactSizeIterator<Item = TypeId>) -> Values {
        self.add_all(types.map(|ty| Cell::Unknown(ty, None, None)))
    }

    pub fn build(&mut self, case: Case, fields: &[Value]) -> Value {
        let fields = self.add_all(fields.iter().copied().map(Cell::Same));
        self.cells.add(Cell::Known(case, fields))
    }

    /// An earlier call whose inputs are known to be equal to these.
    pub fn find_call(&self, callee: Callee, inputs: &[Value]) -> Option<&Call> {
        let same = |call: &&Call| {
            self.budget.spend(1);
            call.callee == callee
                && matches!(
                    self.all_equal(call.inputs.iter().copied(), inputs.iter().copied()),
                    Answer::Yes
                )
        };
        // The oldest: a newer one's outputs are less known, and could lead to new calls without end.
        self.calls().filter(same).last()
    }

    /// Whether the call succeeds, and its outputs.
    pub fn call(&mut self, callee: Callee, inputs: &[Value]) -> (Value, Values) {
        if let Some(call) = self.find_call(callee, inputs) {
            return (call.succeeds, call.outputs);
        }
        let program = self.domains.program;
        let succeeds = self.cells.add(Cell::Unknown(TypeId::BOOL, None, None));
        let outputs = match callee {
            Callee::Extractor(term) => {
                self.unknowns(program.terms[term].params.iter().map(|param| param.ty))
            }
            Callee::Constructor(term) => self.unknowns([program.terms[term].result].into_iter()),
            Callee::Less(_) => self.unknowns([TypeId::BOOL].into_iter()),
            Callee::Constant(constant) | Callee::Number(constant) => {
                self.unknowns([program.constants[constant].ty].into_iter())
            }
        };
        prepend(
            &mut self.calls,
            Call {
                callee,
                inputs: inputs.into(),
                succeeds,
                outputs,
            },
        );
        (succeeds, outputs)
    }

    pub fn constant(&mut self, constant: ConstId) -> Value {
        self.call(Callee::Constant(constant), &[]).1.first()
    }

    /// The value that holds the bounds of an integer: itself, unless it is a named constant.
    pub fn number(&mut self, value: Value) -> Value {
        match self.shape(value) {
            Shape::Known {
                case: Case::Const(constant),
                ..
            } => self.call(Callee::Number(constant), &[]).1.first(),
            _ => self.root(value),
        }
    }

    /// The bounds of a [`number`](Self::number).
    fn bounds(&self, number: Value) -> Bounds {
        match self.shape(number) {
            Shape::Unknown {
                bounds: Some(&bounds),
                ..
            } => bounds,
            Shape::Unknown { ty, .. } => Bounds::of(
                self.domains.program.types[ty]
                    .int_type()
                    .expect("only integers are compared"),
            ),
            Shape::Known {
                case: Case::Literal(Literal::Int(value)),
                ..
            } => Bounds {
                low: value,
                high: value,
            },
            Shape::Known { .. } => unreachable!("only integers are compared"),
        }
    }

    pub fn at_most(&self, number: Value, limit: Integer) -> Answer {
        match self.bounds(number) {
            Bounds { high, .. } if high <= limit => Answer::Yes,
            Bounds { low, .. } if low > limit => Answer::No,
            _ => Answer::Depends(Question::AtMost(number, limit)),
        }
    }

    /// How many values an unknown one may have; it saturates.
    pub fn possibilities(&self, value: Value) -> Option<usize> {
        let Shape::Unknown {
            ty,
            excluded,
            bounds,
        } = self.shape(value)
        else {
            return None;
        };
        Some(match bounds {
            Some(bounds) => bounds.count() - written_out(excluded),
            None => self.domains.measure(ty, excluded).values as usize,
        })
    }

    pub fn is(&self, value: Value, wanted: Case) -> Answer {
        match self.shape(value) {
            Shape::Known { case, .. } if case == wanted => Answer::Yes,
            Shape::Unknown {
                excluded, bounds, ..
            } if excluded.binary_search(&wanted).is_err()
                && bounds.is_none_or(|bounds| bounds.admit(wanted)) =>
            {
                Answer::Depends(Question::Is(self.root(value), wanted))
            }
            _ => Answer::No,
        }
    }

    /// Those of `cases` that an unknown value may be.
    pub fn possible(&self, value: Value, cases: &[Case]) -> impl DoubleEndedIterator<Item = Case> {
        let is_possible =
            move |case: &Case| self.budget.spend(1) && !matches!(self.is(value, *case), Answer::No);
        cases.iter().copied().filter(is_possible)
    }

    /// The cases are sorted.
    pub fn is_one_of(&self, value: Value, cases: &[Case]) -> Answer {
        match self.shape(value) {
            Shape::Known { case, .. } => cases
                .binary_search(&case)
                .map_or(Answer::No, |_| Answer::Yes),
            Shape::Unknown { .. } => self
                .possible(value, cases)
                .next()
                .map_or(Answer::No, |case| self.is(value, case)),
        }
    }

    pub fn equal(&self, a: Value, b: Value) -> Answer {
        let answer = self.equal_in_shape(a, b);
        if let Answer::Depends(Question::Equal(a, b)) = answer {
            let denied = self.unequal().any(|pair| {
                self.budget.spend(1);
                let pair = pair.map(|value| self.root(value));
                pair == [a, b] || pair == [b, a]
            });
            if denied {
                return Answer::No;
            }
        }
        answer
    }

    /// Like `equal`, but without regard to which values are supposed to differ.
    pub fn equal_in_shape(&self, a: Value, b: Value) -> Answer {
        let (a, b) = (self.root(a), self.root(b));
        if a == b {
            return Answer::Yes;
        }
        if !self.budget.spend(1) {
            return Answer::No;
        }
        match (self.shape(a), self.shape(b)) {
            (Shape::Unknown { .. }, Shape::Unknown { .. }) => {
                Answer::Depends(Question::Equal(a, b))
            }
            (Shape::Unknown { .. }, Shape::Known { .. }) if self.contains(b, a) => Answer::No,
            // Asking case by case would never see a cycle that runs through two equations.
            (Shape::Unknown { .. }, Shape::Known { case, fields }) => match self.is(a, case) {
                Answer::Depends(_) if fields.count > 0 => Answer::Depends(Question::Equal(a, b)),
                answer => answer,
            },
            (Shape::Known { .. }, Shape::Unknown { .. }) => self.equal_in_shape(b, a),
            (
                Shape::Known { case, fields },
                Shape::Known {
                    case: other_case,
                    fields: other_fields,
                },
            ) => {
                if case == other_case {
                    self.all_equal(fields.iter(), other_fields.iter())
                } else {
                    Answer::No
                }
            }
        }
    }

    pub fn all_equal(
        &self,
        left: impl Iterator<Item = Value>,
        right: impl Iterator<Item = Value>,
    ) -> Answer {
        let mut answer = Answer::Yes;
        for (a, b) in left.zip(right) {
            match (self.equal(a, b), answer) {
                (Answer::No, _) => return Answer::No,
                (depends, Answer::Yes) => answer = depends,
                _ => {}
            }
        }
        answer
    }

    /// Values are finite trees, so none equals a part of itself.
    fn contains(&self, whole: Value, part: Value) -> bool {
        match self.shape(whole) {
            Shape::Unknown { .. } => self.root(whole) == part,
            Shape::Known { fields, .. } => {
                self.budget.spend(1) && fields.iter().any(|field| self.contains(field, part))
            }
        }
    }

    /// Supposes that the answer is yes. Like `deny` and `exclude`, it returns false if that leaves
    /// some value with no case that it could be.
    pub fn affirm(&mut self, question: Question) -> bool {
        match question {
            Question::Is(value, case) => {
                let fields = self.unknowns(field_types(self.domains.program, case));
                let old = self.cells.get(value).clone();
                self.cells.set(value, Cell::Known(case, fields));
                match (old, case) {
                    (Cell::Unknown(_, _, Some(bounds)), Case::Const(_)) => {
                        let number = self.number(value);
                        self.narrow(number, *bounds)
                    }
                    _ => true,
                }
            }
            Question::AtMost(value, high) => self.narrow(
                value,
                Bounds {
                    high,
                    ..self.bounds(value)
                },
            ),
            Question::Equal(unknown, known) if matches!(self.shape(known), Shape::Known { .. }) => {
                self.cells.set(unknown, Cell::Same(known));
                true
            }
            Question::Equal(a, b) => {
                // Later values point to earlier ones, which keeps the chains short.
                let (kept, merged) = (a.min(b), a.max(b));
                let (Cell::Unknown(ty, excluded, bounds), Shape::Unknown { ty: kept_ty, .. }) =
                    (self.cells.get(merged).clone(), self.shape(kept))
                else {
                    unreachable!("questions are about unknown values");
                };
                // A conversion gives the same number at another type.
                let bounds = (bounds.is_some() || ty != kept_ty).then(|| self.bounds(merged));
                self.cells.set(merged, Cell::Same(kept));
                bounds.is_none_or(|bounds| self.narrow(kept, bounds))
                    && excluded.is_none_or(|excluded| self.exclude(kept, &excluded))
            }
        }
    }

    pub fn deny(&mut self, question: Question) -> bool {
        match question {
            Question::Is(value, case) => self.exclude(value, &[case]),
            Question::AtMost(value, limit) => self.narrow(
                value,
                Bounds {
                    low: after(limit),
                    ..self.bounds(value)
                },
            ),
            Question::Equal(a, b) => {
                prepend(&mut self.unequal, [a, b]);
                true
            }
        }
    }

    pub fn exclude(&mut self, value: Value, cases: &[Case]) -> bool {
        self.restrict(value, cases, None)
    }

    fn narrow(&mut self, number: Value, bounds: Bounds) -> bool {
        let (old, new) = (self.bounds(number), self.bounds(number).meet(bounds));
        // A constant's number is known once it has been picked to show in an example.
        if old == new || matches!(self.shape(number), Shape::Known { .. }) {
            return old == new;
        }
        self.restrict(number, &[], Some(new))
    }

    fn restrict(&mut self, value: Value, cases: &[Case], narrower: Option<Bounds>) -> bool {
        let Shape::Unknown {
            ty,
            excluded,
            bounds,
        } = self.shape(value)
        else {
            unreachable!("questions are about unknown values");
        };
        let (mut excluded, bounds) = ([excluded, cases].concat(), narrower.or(bounds.copied()));
        excluded.sort();
        excluded.dedup();
        if let Some(bounds) = bounds {
            excluded.retain(|&case| bounds.admit(case));
        }
        self.budget.spend(excluded.len() / 4);
        let count = bounds
            .map(Bounds::count)
            .or_else(|| self.domains.case_count(ty));
        let some_left = count != Some(written_out(&excluded));
        self.cells.set(
            value,
            Cell::Unknown(ty, Some(excluded.into()), bounds.map(Rc::new)),
        );
        some_left
    }

    /// Supposes whatever it takes to make the two equal, and returns whether they can be.
    pub fn unify(&mut self, a: Value, b: Value) -> bool {
        loop {
            match self.equal(a, b) {
                Answer::Yes => return true,
                Answer::Depends(question) if self.affirm(question) => {}
                _ => return false,
            }
        }
    }
}
