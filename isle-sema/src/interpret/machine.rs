//! One run: the stack of calls, the values built, and the limits.

use isle_syntax::Span;
use rustc_hash::FxHashSet;

use super::frame::{Frame, Pause, Task};
use super::rewriter::Rewriter;
use super::selection::Selection;
use super::trace::Trace;
use super::{
    Call, DEFAULT_FUEL, Fault, FaultKind, Heap, Host, Interpreter, MAX_CALL_DEPTH, MAX_VALUES,
    Mismatch, Value, apply_std,
};
use crate::stdlib::StdFunction;
use crate::{
    Constructor, Expr, Extractor, MAX_NESTED_CHANGES, Pattern, Program, Rewrite, RuleId, TermId,
};

/// Runs calls against one host. Values belong to the machine's heap.
pub struct Machine<'p> {
    pub(super) program: &'p Program,
    pub(super) interpreter: &'p Interpreter<'p>,
    pub(super) host: &'p mut dyn Host,
    /// Holds the variants and structs that values refer to.
    pub heap: Heap,
    pub(super) trace: Trace,
    pub(super) selection: Selection,
    /// How many rules and alternatives each call or evaluation may try.
    pub fuel: u64,
    spent: u64,
    pub(super) max_nested_changes: usize,
    /// Every rule that has fired.
    pub fired: FxHashSet<RuleId>,
}

/// A frame on the stack, and the call that it is working on.
struct Active<'p> {
    frame: Frame<'p>,
    callee: Option<(TermId, Span)>,
    /// For a `rewrite`, what does the work in place of the frame's rules.
    rewriter: Option<Box<Rewriter<'p>>>,
}

impl<'p> Machine<'p> {
    /// A machine with the default fuel.
    pub fn new(interpreter: &'p Interpreter<'p>, host: &'p mut dyn Host, heap: Heap) -> Self {
        Machine {
            program: interpreter.program,
            interpreter,
            host,
            heap,
            trace: Trace::default(),
            selection: Selection::default(),
            fuel: DEFAULT_FUEL,
            spent: 0,
            max_nested_changes: MAX_NESTED_CHANGES,
            fired: FxHashSet::default(),
        }
    }

    /// Calls a term that has rules. Gives one result, none if it fails, or all of a `multi` term's.
    pub fn call(&mut self, term: TermId, args: &[Value]) -> Result<Vec<Value>, Fault> {
        let call = Call {
            term,
            args: args.to_vec(),
            span: self.program.terms[term].span,
        };
        let first = self.enter(call, 0);
        Ok(self.run(first)?.results)
    }

    /// Rewrites a tree in a way that no form of the program need ask for.
    pub(super) fn rewrite(
        &mut self,
        rewrite: &'p Rewrite,
        tree: Value,
    ) -> Result<Vec<Value>, Fault> {
        let first = Active {
            frame: Frame::of_rules(Task::First, &[], Vec::new()),
            callee: None,
            rewriter: Some(Box::new(Rewriter::new(rewrite, tree, Span::default()))),
        };
        Ok(self.run(first)?.results)
    }

    /// How many rules and alternatives the last run tried.
    pub(crate) fn spent(&self) -> u64 {
        self.spent
    }

    /// Evaluates an expression that has room for `vars` variables, and uses none from outside.
    pub fn evaluate(&mut self, vars: usize, expr: &Expr) -> Result<Vec<Value>, Fault> {
        Ok(self.run_frame(Frame::of_expr(self, vars, expr))?.results)
    }

    /// Why a pattern does not match the value; `None` if it does.
    pub fn try_pattern(
        &mut self,
        vars: usize,
        pattern: &'p Pattern,
        value: Value,
    ) -> Result<Option<Mismatch>, Fault> {
        self.probe(Frame::of_pattern(vars, pattern, value))
    }

    pub(super) fn probe(&mut self, frame: Frame<'p>) -> Result<Option<Mismatch>, Fault> {
        let frame = self.run_frame(frame)?;
        Ok(frame.mismatch.filter(|_| !frame.matched))
    }

    /// Runs a frame to its end in the middle of a run, on that run's fuel.
    pub(super) fn run_aside(&mut self, frame: Frame<'p>) -> Result<Frame<'p>, Fault> {
        self.proceed(Active {
            frame,
            callee: None,
            rewriter: None,
        })
    }

    fn run_frame(&mut self, frame: Frame<'p>) -> Result<Frame<'p>, Fault> {
        self.run(Active {
            frame,
            callee: None,
            rewriter: None,
        })
    }

    fn enter(&mut self, call: Call, level: usize) -> Active<'p> {
        self.trace.enter(&call, level);
        let task = match self.program.terms[call.term].flags {
            flags if flags.multi => Task::All,
            flags if flags.cheapest => Task::Cheapest(call.term, call.span),
            _ => Task::First,
        };
        let rewrite = self.program.terms[call.term].rewrite();
        Active {
            rewriter: rewrite
                .map(|rewrite| Box::new(Rewriter::new(rewrite, call.args[0], call.span))),
            frame: Frame::of_rules(task, &self.interpreter.order[call.term], call.args),
            callee: Some((call.term, call.span)),
        }
    }

    fn run(&mut self, first: Active<'p>) -> Result<Frame<'p>, Fault> {
        (self.spent, self.selection) = (0, Selection::default());
        self.proceed(first)
    }

    /// Runs a frame, and all that it calls, to its end.
    fn proceed(&mut self, first: Active<'p>) -> Result<Frame<'p>, Fault> {
        let (mut active, mut callers) = (first, Vec::<Active<'p>>::new());
        let mut answer = None;
        let mut fault = loop {
            let level = callers.len();
            let pause = match &mut active.rewriter {
                Some(rewriter) => rewriter.resume(self, &mut active.frame, answer.take()),
                None => active.frame.resume(self, answer.take()),
            };
            if let (
                Some(Active {
                    rewriter: Some(caller),
                    ..
                }),
                None,
            ) = (callers.last_mut(), &active.rewriter)
            {
                caller.watch(self, &active.frame.fired);
            }
            self.trace.fired(level, &active.frame.fired);
            match pause {
                Pause::Fault(fault) => break fault,
                Pause::Call(call) if level == MAX_CALL_DEPTH => {
                    break Fault::new(FaultKind::TooDeep, Some(call.span));
                }
                Pause::Call(call) => {
                    let callee = self.enter(call, level + 1);
                    callers.push(std::mem::replace(&mut active, callee));
                }
                Pause::TailCall(call) => active = self.enter(call, level),
                Pause::Done => {
                    if let Some(fault) = self.gap(&active) {
                        break fault;
                    }
                    self.trace.leave(level, &active.frame.results);
                    let Some(caller) = callers.pop() else {
                        return Ok(active.frame);
                    };
                    answer = Some(std::mem::replace(&mut active, caller).frame.results);
                }
            }
        };
        let frames = std::iter::once(&active).chain(callers.iter().rev());
        let room = Fault::CALLS_SHOWN.saturating_sub(fault.during.len());
        fault
            .during
            .extend(frames.filter_map(Active::call).take(room));
        Err(fault)
    }

    /// The fault of a total term that has tried all its rules in vain.
    fn gap(&self, finished: &Active<'p>) -> Option<Fault> {
        let (term, span) = finished.callee?;
        let flags = self.program.terms[term].flags;
        (!finished.frame.matched && !flags.partial && !flags.multi)
            .then(|| Fault::new(FaultKind::NoRule, Some(span)))
    }

    /// Pays for trying one rule or alternative.
    pub(super) fn spend(&mut self) -> Result<(), FaultKind> {
        self.spent += 1;
        if self.spent > self.fuel {
            Err(FaultKind::OutOfFuel(self.fuel))
        } else if self.heap.size() > MAX_VALUES {
            Err(FaultKind::TooManyValues)
        } else {
            Ok(())
        }
    }

    /// Calls anything but a term with rules.
    pub(super) fn construct(&mut self, call: &Call) -> Result<Vec<Value>, FaultKind> {
        match &self.program.terms[call.term].constructor {
            None => Ok(vec![self.heap.intern(call.term, &call.args)]),
            Some(Constructor::List(function)) => Ok(vec![self.heap.apply(
                function,
                self.program.list_of(call.term),
                &call.args,
            )?]),
            Some(Constructor::Std(function)) => Ok(Vec::from_iter(library(*function, call)?)),
            Some(_) => (self.host)
                .construct(&mut self.heap, call.term, &call.args)
                .ok_or_else(|| FaultKind::UnknownConstructor(call.clone())),
        }
    }

    pub(super) fn extract(&mut self, call: &Call) -> Result<Vec<Vec<Value>>, FaultKind> {
        match &self.program.terms[call.term].extractor {
            Some(Extractor::Cut(cut)) => {
                let backs = self.heap.backs(*cut, call.args[0])?;
                Ok(backs.into_iter().map(|back| vec![back; 2]).collect())
            }
            Some(Extractor::Std(function)) => {
                let output = library(*function, call)?;
                let outputs = self.program.terms[call.term].params.len();
                Ok(Vec::from_iter(output.map(|output| vec![output; outputs])))
            }
            _ => (self.host)
                .extract(&mut self.heap, call.term, call.args[0])
                .ok_or_else(|| FaultKind::UnknownExtractor(call.clone())),
        }
    }
}

impl Active<'_> {
    fn call(&self) -> Option<Call> {
        let (term, span) = self.callee?;
        let args = self.frame.args.clone();
        Some(Call { term, args, span })
    }
}

fn library(function: StdFunction, call: &Call) -> Result<Option<Value>, FaultKind> {
    let operands = call.args.iter().map(|arg| match arg {
        Value::Literal(literal) => Ok(*literal),
        Value::Const(id) => Err(FaultKind::UnknownConstant(*id)),
        // A tree in a test, which stands for an id that only the host knows.
        Value::Data(_) => Err(FaultKind::UnknownConstructor(call.clone())),
    });
    let operands = operands.collect::<Result<Vec<_>, _>>()?;
    Ok(apply_std(function, &operands).map(Value::Literal))
}
