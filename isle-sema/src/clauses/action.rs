//! Turns a right side into places, and checks that it uses each `once` value at most once.
//!
//! The check is on places rather than variables, so it sees through `@`, `let`, macros and
//! converters: two names for one value are one place, and a field's place leads to its parent's.

use isle_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::lower::Lowering;
use super::{Action, Place, PlaceId, Yield};
use crate::{Expr, ExprKind, Id, Rule, TermId};

#[derive(Default)]
struct Progress {
    effects: Vec<PlaceId>,
    moves: Vec<(PlaceId, Span)>,
    pieces: Vec<(PlaceId, Span)>,
    /// The `once` values made since the last call that may repeat what follows it.
    fresh: Vec<PlaceId>,
    /// The pure `multi` calls whose loops have not started, as nothing has needed them yet.
    waiting_loops: Vec<PlaceId>,
    reported: Vec<PlaceId>,
}

impl Lowering<'_> {
    pub(super) fn action(&mut self, rule: &Rule) -> Action {
        let mut progress = Progress::default();
        let result = self.expr(&rule.body, &mut progress);
        self.use_value(result, rule.body.span, true, &mut progress);
        let consumed = progress.moves.iter().map(|&(place, _)| place).collect();
        let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
        for &root in progress.effects.iter().chain([&result]) {
            self.find_inputs(root, &mut seen, &mut inputs);
        }
        Action {
            inputs,
            effects: progress.effects,
            result,
            consumed,
            pieces: progress.pieces.iter().map(|&(piece, _)| piece).collect(),
        }
    }

    fn find_inputs(
        &self,
        place: PlaceId,
        seen: &mut FxHashSet<PlaceId>,
        inputs: &mut Vec<PlaceId>,
    ) {
        if !seen.insert(place) {
            return;
        }
        if self.is_on_left(place) {
            return inputs.push(place);
        }
        self.places[place]
            .place
            .inputs()
            .for_each(|input| self.find_inputs(input, seen, inputs));
    }

    fn expr(&mut self, expr: &Expr, progress: &mut Progress) -> PlaceId {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(expr.ty, *literal),
            ExprKind::Const(constant) => self.intern(Place::Const(*constant), expr.ty, Yield::One),
            ExprKind::Var(var) => self.var(*var),
            ExprKind::Let(bindings, body) => {
                for (var, value) in bindings {
                    self.path.vars[var.index()] = Some(self.expr(value, progress));
                }
                self.expr(body, progress)
            }
            ExprKind::Call(term, args) => self.call(*term, args, expr, progress),
        }
    }

    fn call(
        &mut self,
        term: TermId,
        args: &[Expr],
        expr: &Expr,
        progress: &mut Progress,
    ) -> PlaceId {
        let places: Box<[PlaceId]> = args.iter().map(|arg| self.expr(arg, progress)).collect();
        let in_order = self.program.runs_in_order(term);
        if in_order && !progress.waiting_loops.is_empty() {
            self.start_loops(&places, progress);
        }
        // A borrow lasts for the whole call, so it must not meet a move in a later argument.
        for moving in [true, false] {
            for ((&place, arg), param) in places
                .iter()
                .zip(args)
                .zip(&self.program.terms[term].params)
            {
                if param.borrowed != moving {
                    self.use_value(place, arg.span, moving, progress);
                }
            }
        }
        let instance = if in_order {
            progress.effects.len() as u32 + 1
        } else {
            0
        };
        let yields = self.call_yield(term);
        let call = self.intern(
            Place::Call {
                term,
                args: places,
                instance,
            },
            expr.ty,
            yields,
        );
        let value = if yields == Yield::One {
            call
        } else {
            self.intern(Place::Output { of: call, index: 0 }, expr.ty, Yield::One)
        };
        if in_order {
            progress.effects.push(call);
        }
        if yields == Yield::Many {
            progress.fresh.clear();
            progress.waiting_loops.extend((!in_order).then_some(call));
        }
        if self.program.types[expr.ty].once {
            progress.fresh.push(value);
        }
        value
    }

    /// A loop that these arguments need starts only now, after the values made since it was written.
    fn start_loops(&self, args: &[PlaceId], progress: &mut Progress) {
        let mut needed = FxHashSet::default();
        args.iter()
            .for_each(|&arg| self.find_inputs(arg, &mut needed, &mut Vec::new()));
        let started = progress
            .waiting_loops
            .extract_if(.., |call| needed.contains(call) && !self.is_on_left(*call));
        if started.count() > 0 {
            progress.fresh.clear();
        }
    }

    /// A place, the value that it is a field of, and so on outwards.
    fn enclosing(&self, place: PlaceId) -> impl Iterator<Item = PlaceId> {
        std::iter::successors(Some(place), |&place| match self.places[place].place {
            Place::Field { of, .. } => Some(of),
            _ => None,
        })
    }

    fn use_value(&mut self, place: PlaceId, span: Span, moving: bool, progress: &mut Progress) {
        let ty = &self.program.types[self.places[place].ty];
        if !ty.once || progress.reported.contains(&place) {
            return;
        }
        let term = &self.program.terms[self.term];
        let nests = |other: PlaceId| {
            self.enclosing(place).any(|outer| outer == other)
                || self.enclosing(other).any(|outer| outer == place)
        };
        // Moving one field takes its whole value apart. Those borrowed later stay behind as pieces.
        let overlaps = |&&(other, _): &&(PlaceId, Span)| nests(other);
        let splits_a_piece = |&&(piece, _): &&(PlaceId, Span)| piece != place && nests(piece);
        let is_piece = !moving
            && progress
                .moves
                .iter()
                .any(|&(moved, _)| self.enclosing(moved).last() == self.enclosing(place).last());
        let lent = self.enclosing(place).any(|outer| matches!(self.places[outer].place, Place::Arg(position) if term.params[position as usize].borrowed));
        let error = if let Some(&(_, first)) = progress
            .moves
            .iter()
            .find(overlaps)
            .or_else(|| progress.pieces.iter().find(splits_a_piece))
        {
            Diagnostic::error(
                Code::UsedTwice,
                format!("this `{}` is a `once` value, and is used twice", ty.name),
            )
            .label(span, "used again here")
            .label(first, "consumed here")
        } else if !moving {
            return progress.pieces.extend(is_piece.then_some((place, span)));
        } else if lent {
            Diagnostic::error(
                Code::BorrowEscapes,
                format!(
                    "this `{}` is only borrowed, so it cannot be consumed, returned or stored",
                    ty.name
                ),
            )
            .at(span)
            .label(term.span, "a `ref` parameter of this term lends it")
        } else if term.flags.multi && !progress.fresh.contains(&place) {
            Diagnostic::error(
                Code::UsedTwice,
                format!(
                    "this `{}` is a `once` value, and could be used twice",
                    ty.name
                ),
            )
            .label(span, "consumed here, for each result")
            .label(
                term.span,
                format!("`{}` is `multi`, so it can give many results", term.name),
            )
        } else {
            return progress.moves.push((place, span));
        };
        progress.reported.push(place);
        self.diagnostics.push(error);
    }

    pub(super) fn refuse_moves_in_guard(&mut self, term: TermId, args: &[Expr]) {
        let term = &self.program.terms[term];
        for (arg, param) in args.iter().zip(&term.params) {
            let ty = &self.program.types[param.ty];
            if ty.once && !param.borrowed {
                let error = Diagnostic::error(
                    Code::BorrowEscapes,
                    format!(
                        "a guard only borrows `once` values, but this would consume a `{}`",
                        ty.name
                    ),
                )
                .at(arg.span)
                .label(
                    term.span,
                    format!("to borrow it, declare the parameter `(ref {})`", ty.name),
                );
                self.diagnostics.push(error);
            }
        }
    }
}
