//! The order in which generated code makes the calls of an expression.
//!
//! Calls that run in order do so as written. Any other is shared with equal calls, and runs just
//! before its value is first needed, or never. A proof must follow suit: a call that may fail
//! protects only those that really come after it.

use isle_sema::{ConstId, Expr, ExprKind, Literal, Program, TermId, TypeId, VarId};
use rustc_hash::FxHashMap;

/// An expression other than a `let`, and the steps that give its arguments.
pub struct Step<'s> {
    pub expr: &'s Expr,
    pub arguments: Vec<usize>,
}

pub struct Schedule<'s> {
    pub steps: Vec<Step<'s>>,
    /// The steps that run.
    pub order: Vec<usize>,
    pub result: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Literal(TypeId, Literal),
    Const(ConstId),
    Var(VarId),
    Call(TermId, Vec<usize>),
}

struct Planner<'s> {
    program: &'s Program,
    steps: Vec<Step<'s>>,
    known: FxHashMap<Shared, usize>,
    effects: Vec<usize>,
}

impl<'s> Schedule<'s> {
    pub fn of(program: &'s Program, expr: &'s Expr) -> Self {
        let mut planner = Planner {
            program,
            steps: Vec::new(),
            known: FxHashMap::default(),
            effects: Vec::new(),
        };
        let result = planner.step(expr);
        let mut schedule = Schedule {
            steps: planner.steps,
            order: Vec::new(),
            result,
        };
        let mut has_run = vec![false; schedule.steps.len()];
        for root in planner.effects.into_iter().chain([result]) {
            schedule.run(root, &mut has_run);
        }
        schedule
    }

    fn run(&mut self, step: usize, has_run: &mut [bool]) {
        if !std::mem::replace(&mut has_run[step], true) {
            for position in 0..self.steps[step].arguments.len() {
                self.run(self.steps[step].arguments[position], has_run);
            }
            self.order.push(step);
        }
    }
}

impl<'s> Planner<'s> {
    fn step(&mut self, expr: &'s Expr) -> usize {
        let mut arguments = Vec::new();
        let shared = match &expr.kind {
            ExprKind::Literal(literal) => Some(Shared::Literal(expr.ty, *literal)),
            ExprKind::Const(constant) => Some(Shared::Const(*constant)),
            ExprKind::Var(id) => Some(Shared::Var(*id)),
            ExprKind::Let(bindings, body) => {
                for (id, definition) in bindings {
                    let step = self.step(definition);
                    self.known.insert(Shared::Var(*id), step);
                }
                return self.step(body);
            }
            ExprKind::Call(term, args) => {
                arguments.extend(args.iter().map(|arg| self.step(arg)));
                (!self.program.runs_in_order(*term)).then(|| Shared::Call(*term, arguments.clone()))
            }
        };
        let next = self.steps.len();
        let step = match shared {
            Some(shared) => *self.known.entry(shared).or_insert(next),
            None => {
                self.effects.push(next);
                next
            }
        };
        if step == next {
            self.steps.push(Step { expr, arguments });
        }
        step
    }
}
