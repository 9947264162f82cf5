//! One attempt at one rule: its variables, the values they name, and what is left to do.
//!
//! A value lives in a *slot*, which remembers where it came from. Asking twice for one field, or
//! for one call on the same slots, gives the same slot; that is how equal calls become one call.
//! The slot of a call stays empty until something needs its value.

use std::rc::Rc;

use isle_syntax::Span;

use super::{Heap, Value};
use crate::{Expr, ExprKind, Guard, Id, Pattern, PatternKind, Program, TermId, VarId};

pub(super) type Slot = usize;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    Argument,
    Atom(Value),
    /// A field of a value, or an output of an `Extract`.
    Part(Slot, usize),
    /// The slot holds the input once the extractor has succeeded. Its outputs are the next slots.
    Extract(TermId, Slot),
    Call(TermId, Vec<Slot>),
}

impl Source {
    /// The term that is called, and its inputs.
    pub fn call(&self) -> Option<(TermId, &[Slot])> {
        match self {
            Source::Extract(term, input) => Some((*term, std::slice::from_ref(input))),
            Source::Call(term, args) => Some((*term, args)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub source: Source,
    pub value: Option<Value>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum Goal<'p> {
    Match(&'p Pattern, Slot),
    /// Matches the first of the alternatives, and comes back for the others.
    Alternatives(&'p [Pattern], Slot),
    Exchange(VarId, VarId),
    Guard(&'p Guard),
    /// The pattern inside a `not` has matched. Drops all but this many choices, and fails.
    Refute {
        choices: usize,
        not: &'p Pattern,
        slot: Slot,
    },
    /// The pattern inside a `not` has failed in every way.
    Pass,
    /// Gives the slot its value.
    Force(Slot),
    /// Goes on with result number `next` of a multi call, and comes back for the others.
    Take {
        slot: Slot,
        results: Rc<Vec<Vec<Value>>>,
        next: usize,
    },
    /// The left side has matched.
    Matched,
    Return(Slot),
}

/// Cloned whole at each choice, so that backtracking has nothing to undo.
#[derive(Clone, Debug, Default)]
pub(super) struct Attempt<'p> {
    /// The next one is last.
    pub goals: Vec<Goal<'p>>,
    pub cells: Vec<Cell>,
    vars: Vec<Slot>,
    /// How many patterns have matched.
    pub progress: usize,
    pub on_right_side: bool,
    /// How many `not`s are being tried, inside which a failure is what is wanted.
    pub negations: usize,
}

impl<'p> Attempt<'p> {
    /// Starts afresh, with the arguments in the first slots.
    pub fn reset(&mut self, vars: usize, args: &[Value]) {
        self.goals.clear();
        self.cells.clear();
        self.vars.clear();
        self.vars.resize(vars, Slot::MAX);
        self.progress = 0;
        self.on_right_side = false;
        self.negations = 0;
        for &arg in args {
            self.push(Source::Argument, Some(arg), Span::default());
        }
    }

    pub fn var(&self, var: VarId) -> Slot {
        self.vars[var.index()]
    }

    pub fn is_bound(&self, var: VarId) -> bool {
        self.var(var) != Slot::MAX
    }

    pub fn bind(&mut self, var: VarId, slot: Slot) {
        self.vars[var.index()] = slot;
    }

    pub fn exchange(&mut self, a: VarId, b: VarId) {
        self.vars.swap(a.index(), b.index());
    }

    /// The value of a slot. If it has none yet, arranges to compute it and then to do `retry`.
    pub fn need(&mut self, slot: Slot, retry: &Goal<'p>) -> Option<Value> {
        let value = self.cells[slot].value;
        if value.is_none() {
            self.goals.extend([retry.clone(), Goal::Force(slot)]);
        }
        value
    }

    pub fn push(&mut self, source: Source, value: Option<Value>, span: Span) -> Slot {
        self.cells.push(Cell {
            source,
            value,
            span,
        });
        self.cells.len() - 1
    }

    /// The slot with this source, which is made if there is none.
    pub fn share(&mut self, source: Source, value: Option<Value>, span: Span) -> Slot {
        let newest_input = match &source {
            Source::Part(input, _) | Source::Extract(_, input) => *input,
            Source::Call(_, args) => args.iter().copied().max().unwrap_or(0),
            Source::Argument | Source::Atom(_) => 0,
        };
        (newest_input..self.cells.len())
            .find(|&slot| self.cells[slot].source == source)
            .unwrap_or_else(|| self.push(source, value, span))
    }

    /// Records one result of a call: a constructor's value, or an extractor's outputs.
    pub fn fill(&mut self, slot: Slot, result: &[Value]) {
        if let Source::Extract(_, input) = self.cells[slot].source {
            self.cells[slot].value = self.cells[input].value;
            for (cell, &output) in self.cells[slot + 1..].iter_mut().zip(result) {
                cell.value = Some(output);
            }
        } else {
            self.cells[slot].value = Some(result[0]);
        }
    }

    /// Gives an expression its slots, without making any call. Adds to `eager` the calls that are
    /// made even if nothing needs them: in a guard those that can fail, and on a right side those
    /// that run in order.
    pub fn plan(&mut self, program: &Program, expr: &Expr, eager: &mut Vec<Slot>) -> Slot {
        match &expr.kind {
            ExprKind::Literal(literal) => {
                let value = Value::Literal(*literal);
                self.share(Source::Atom(value), Some(value), expr.span)
            }
            ExprKind::Const(id) => {
                let source = Source::Atom(Value::Const(*id));
                self.share(source, None, expr.span)
            }
            ExprKind::Var(var) => self.var(*var),
            ExprKind::Let(bindings, body) => {
                for (var, value) in bindings {
                    let slot = self.plan(program, value, eager);
                    self.bind(*var, slot);
                }
                self.plan(program, body, eager)
            }
            ExprKind::Call(term, args) => {
                let args = args.iter().map(|arg| self.plan(program, arg, eager));
                let source = Source::Call(*term, args.collect());
                let flags = program.terms[*term].flags;
                let in_order = self.on_right_side && program.runs_in_order(*term);
                let slot = if in_order {
                    self.push(source, None, expr.span)
                } else {
                    self.share(source, None, expr.span)
                };
                if in_order || !self.on_right_side && (flags.partial || flags.multi) {
                    eager.push(slot);
                }
                slot
            }
        }
    }

    /// Arranges to evaluate an expression, and then to do something with its slot.
    pub fn evaluate(&mut self, program: &Program, expr: &Expr, then: impl Fn(Slot) -> Goal<'p>) {
        let mut eager = Vec::new();
        let slot = self.plan(program, expr, &mut eager);
        self.goals.push(then(slot));
        self.goals.extend(eager.into_iter().rev().map(Goal::Force));
    }

    /// Arranges to match the fields of the variant in a slot.
    pub fn match_fields(&mut self, patterns: &'p [Pattern], slot: Slot, values: &[Value]) {
        self.progress += 1;
        for (index, pattern) in patterns.iter().enumerate().rev() {
            if !matches!(pattern.kind, PatternKind::Wildcard) {
                let field =
                    self.share(Source::Part(slot, index), Some(values[index]), pattern.span);
                self.goals.push(Goal::Match(pattern, field));
            }
        }
    }

    /// The list that the one in a slot is the end of, or else that list itself.
    pub fn whole_list(&self, mut slot: Slot, heap: &Heap, program: &Program) -> Option<Value> {
        loop {
            let outer = match self.cells[slot].source {
                Source::Part(outer, 1) => outer,
                Source::Extract(term, outer) if program.terms[term].cut().is_some() => outer,
                _ => break,
            };
            let data = self.cells[outer].value.and_then(|value| heap.data(value));
            if data.is_none_or(|data| program.list_of(data.variant).is_none()) {
                break;
            }
            slot = outer;
        }
        self.cells[slot].value
    }

    /// Arranges to match patterns, left to right.
    pub fn match_all(&mut self, patterns: &'p [Pattern], slot_of: impl Fn(usize) -> Slot) {
        let goals = patterns.iter().enumerate().rev();
        self.goals
            .extend(goals.map(|(index, pattern)| Goal::Match(pattern, slot_of(index))));
    }
}
