//! One call of a term: its rules in turn, each matched left to right with backtracking.
//!
//! A frame never calls another. It stops with [`Pause::Call`] and is resumed with the results, so
//! recursion in the rules takes none of the machine's stack.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use isle_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attempt::{Attempt, Goal, Slot, Source};
use super::selection::Choice;
use super::{Call, Failure, Fault, FaultKind, MAX_RESULTS, Machine, Mismatch, Value};
use crate::{ConstId, Constructor, Expr, Pattern, PatternKind, RuleId, TermId};

pub(super) enum Pause {
    /// Wants the results of a term with rules.
    Call(Call),
    /// Its own results are those of this call.
    TailCall(Call),
    Done,
    Fault(Fault),
}

/// What a frame is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    /// The first rule that matches gives the result.
    First,
    /// Every match of every rule gives results.
    All,
    /// A call of this `cheapest` term, whose rule is yet to be chosen.
    Cheapest(TermId, Span),
    /// The rule that has been chosen for this term gives the result, after some matches are skipped.
    Winner { term: TermId, skip: usize },
    /// Every match of every rule gives its cost, and the arguments of its operands.
    Cost,
    /// Only whether a left side matches.
    Probe,
}

pub(super) struct Frame<'p> {
    task: Task,
    pub args: Vec<Value>,
    untried: &'p [RuleId],
    rule: Option<RuleId>,
    attempt: Attempt<'p>,
    /// Where to go on after a failure; the latest choice is last.
    choices: Vec<Attempt<'p>>,
    /// The values of `Rule::distinct_by` for which this rule has fired.
    fired_for: FxHashSet<Vec<Value>>,
    /// What the guards' calls of other terms gave. Rules share these, or recursion through the
    /// guards of two rules would take exponential time.
    guard_calls: FxHashMap<(TermId, Vec<Value>), Vec<Value>>,
    waiting: Slot,
    pub matched: bool,
    pub fired: Vec<RuleId>,
    /// The rule of each match that has been costed.
    pub costed: Vec<RuleId>,
    /// The failure of the alternative that got furthest.
    pub mismatch: Option<Mismatch>,
    pub results: Vec<Value>,
}

impl<'p> Frame<'p> {
    pub fn of_rules(task: Task, rules: &'p [RuleId], args: Vec<Value>) -> Frame<'p> {
        Frame {
            task,
            args,
            untried: rules,
            rule: None,
            attempt: Attempt::default(),
            choices: Vec::new(),
            fired_for: FxHashSet::default(),
            guard_calls: FxHashMap::default(),
            waiting: 0,
            matched: false,
            fired: Vec::new(),
            costed: Vec::new(),
            mismatch: None,
            results: Vec::new(),
        }
    }

    /// Evaluates an expression as a right side that may fail, or give several results.
    pub fn of_expr(machine: &Machine<'p>, vars: usize, expr: &Expr) -> Frame<'p> {
        let mut frame = Frame::of_rules(Task::All, &[], Vec::new());
        frame.attempt.reset(vars, &[]);
        frame.attempt.on_right_side = true;
        frame.attempt.evaluate(machine.program, expr, Goal::Return);
        frame
    }

    pub fn of_pattern(vars: usize, pattern: &'p Pattern, value: Value) -> Frame<'p> {
        let mut frame = Frame::of_rules(Task::Probe, &[], Vec::new());
        frame.attempt.reset(vars, &[value]);
        frame.attempt.goals = vec![Goal::Matched, Goal::Match(pattern, 0)];
        frame
    }

    /// Works until it needs a call or has finished. `answer` is what the last call gave.
    pub fn resume(&mut self, machine: &mut Machine<'p>, answer: Option<Vec<Value>>) -> Pause {
        if let Some(results) = answer {
            if !self.attempt.on_right_side {
                let call = self.call_of(self.waiting);
                self.guard_calls
                    .insert((call.term, call.args), results.clone());
            }
            self.accept_values(self.waiting, &results);
        }
        if let Task::Cheapest(term, span) = self.task
            && let Break(pause) = self.choose(machine, term, span)
        {
            return pause;
        }
        loop {
            let flow = match self.attempt.goals.pop() {
                Some(goal) => self.pursue(machine, goal),
                None => self.backtrack(machine),
            };
            if let Break(pause) = flow {
                return pause;
            }
        }
    }

    /// Leaves only the cheapest rule to be tried, unless the result is known.
    fn choose(
        &mut self,
        machine: &mut Machine<'p>,
        term: TermId,
        span: Span,
    ) -> ControlFlow<Pause> {
        match machine.choose(&Call {
            term,
            args: self.args.clone(),
            span,
        }) {
            Err(fault) => Break(Pause::Fault(fault)),
            Ok(Choice::Known(result)) => {
                (self.matched, self.results) = (result.is_some(), Vec::from_iter(result));
                Break(Pause::Done)
            }
            Ok(Choice::Run(winner)) => {
                self.untried = self
                    .untried
                    .chunks(1)
                    .find(|only| only[0] == winner.rule)
                    .unwrap_or_default();
                self.task = Task::Winner {
                    term,
                    skip: winner.way,
                };
                Continue(())
            }
        }
    }

    /// Goes on from the latest choice, or else with the next rule.
    fn backtrack(&mut self, machine: &mut Machine<'p>) -> ControlFlow<Pause> {
        if let Some(choice) = self.choices.pop() {
            self.attempt = choice;
        } else if let Some((&id, rest)) = self.untried.split_first() {
            let rule = &machine.program.rules[id];
            (self.rule, self.untried) = (Some(id), rest);
            self.fired_for.clear();
            self.attempt.reset(rule.vars.len(), &self.args);
            self.attempt.goals.push(Goal::Matched);
            let guards = rule.guards.iter().rev().map(Goal::Guard);
            self.attempt.goals.extend(guards);
            self.attempt.match_all(&rule.args, |index| index);
        } else if let Task::Winner { term, .. } = self.task {
            let Some(&result) = self.results.first() else {
                return self.fault(machine, FaultKind::NoRule);
            };
            machine.selection.finish(term, &self.args, result);
            return Break(Pause::Done);
        } else {
            return Break(Pause::Done);
        }
        machine
            .spend()
            .map_or_else(|kind| self.fault(machine, kind), Continue)
    }

    /// Stops for a fault of the rule as a whole.
    fn fault(&self, machine: &Machine<'p>, kind: FaultKind) -> ControlFlow<Pause> {
        let span = self.rule.map(|id| machine.program.rules[id].pattern_span);
        Break(Pause::Fault(Fault::new(kind, span)))
    }

    fn fail(&mut self, span: Span, failure: Failure) {
        let progress = self.attempt.progress;
        let is_further = |best: &Mismatch| progress > best.progress;
        if self.task == Task::Probe
            && self.attempt.negations == 0
            && self.mismatch.as_ref().is_none_or(is_further)
        {
            self.mismatch = Some(Mismatch {
                span,
                failure,
                progress,
            });
        }
        self.attempt.goals.clear();
    }

    /// Leaves a choice: after a failure, go on from here with `goal`.
    fn fork(&mut self, goal: Goal<'p>) {
        let mut choice = self.attempt.clone();
        choice.goals.push(goal);
        self.choices.push(choice);
    }

    fn pursue(&mut self, machine: &mut Machine<'p>, goal: Goal<'p>) -> ControlFlow<Pause> {
        match goal {
            Goal::Match(pattern, slot) => {
                if let Err(id) = self.match_pattern(machine, pattern, slot) {
                    let fault = Fault::new(FaultKind::UnknownConstant(id), Some(pattern.span));
                    return Break(Pause::Fault(fault));
                }
            }
            Goal::Alternatives([], _) => self.attempt.goals.clear(),
            Goal::Alternatives([first, rest @ ..], slot) => {
                if !rest.is_empty() {
                    self.fork(Goal::Alternatives(rest, slot));
                }
                self.attempt.goals.push(Goal::Match(first, slot));
            }
            Goal::Exchange(a, b) => self.attempt.exchange(a, b),
            Goal::Pass => self.attempt.progress += 1,
            Goal::Refute { choices, not, slot } => {
                if let Some(value) = self.attempt.need(slot, &goal) {
                    self.choices.truncate(choices);
                    self.attempt.negations -= 1;
                    self.fail(not.span, Failure::Pattern(value));
                }
            }
            Goal::Guard(guard) => {
                let then = |slot| Goal::Match(&guard.pattern, slot);
                self.attempt.evaluate(machine.program, &guard.expr, then);
            }
            Goal::Force(slot) => return self.force(machine, slot),
            Goal::Take {
                slot,
                results,
                next,
            } => {
                if next + 1 < results.len() {
                    self.fork(Goal::Take {
                        slot,
                        results: results.clone(),
                        next: next + 1,
                    });
                }
                self.attempt.fill(slot, &results[next]);
                // The front of a list is built only if it is needed, as most cuts soon fail.
                if let Source::Extract(term, _) = self.attempt.cells[slot].source
                    && machine.program.terms[term].cut().is_some()
                {
                    self.attempt.cells[slot + 1].value = None;
                }
            }
            Goal::Matched => return self.fire(machine),
            Goal::Return(slot) => self.results.extend(self.attempt.need(slot, &goal)),
        }
        if self.results.len() > MAX_RESULTS {
            return self.fault(machine, FaultKind::TooManyResults);
        }
        Continue(())
    }

    /// The error is a constant whose value would decide the match.
    fn match_pattern(
        &mut self,
        machine: &mut Machine<'p>,
        pattern: &'p Pattern,
        slot: Slot,
    ) -> Result<(), ConstId> {
        let (attempt, retry) = (&mut self.attempt, Goal::Match(pattern, slot));
        let mut wanted = None;
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Bind(var) => attempt.bind(*var, slot),
            PatternKind::And(parts) => attempt.match_all(parts, |_| slot),
            PatternKind::Or(parts) => attempt.goals.push(Goal::Alternatives(parts, slot)),
            PatternKind::Swap(a, b) => self.fork(Goal::Exchange(*a, *b)),
            PatternKind::Not(inner) => {
                let refute = Goal::Refute {
                    choices: self.choices.len(),
                    not: pattern,
                    slot,
                };
                self.fork(Goal::Pass);
                self.attempt.negations += 1;
                self.attempt
                    .goals
                    .extend([refute, Goal::Match(inner, slot)]);
            }
            PatternKind::On(var, inner) => {
                let slot = attempt.var(*var);
                attempt.goals.push(Goal::Match(inner, slot));
            }
            PatternKind::Extract(term, outputs) => {
                let source = Source::Extract(*term, slot);
                // Two patterns on one list each choose where to cut it.
                let call = match machine.program.terms[*term].cut() {
                    Some(_) => attempt.push(source, None, pattern.span),
                    None => attempt.share(source, None, pattern.span),
                };
                if call + 1 == attempt.cells.len() {
                    for index in 0..outputs.len() {
                        attempt.push(Source::Part(call, index), None, pattern.span);
                    }
                }
                attempt.match_all(outputs, |index| call + 1 + index);
                attempt.goals.push(Goal::Force(call));
            }
            PatternKind::Literal(literal) => wanted = Some(Value::Literal(*literal)),
            PatternKind::Const(id) => wanted = Some(machine.host.constant(&mut machine.heap, *id)),
            PatternKind::Equal(var) => wanted = attempt.need(attempt.var(*var), &retry),
            PatternKind::Variant(variant, fields) => match attempt.need(slot, &retry) {
                None => {}
                Some(Value::Const(id)) => return Err(id),
                Some(value) => match machine.heap.data(value) {
                    Some(data) if data.variant == *variant => {
                        attempt.match_fields(fields, slot, &data.fields)
                    }
                    _ if machine.program.list_of(*variant).is_some() => {
                        let whole = attempt.whole_list(slot, &machine.heap, machine.program);
                        self.fail(pattern.span, Failure::Pattern(whole.unwrap_or(value)))
                    }
                    _ => self.fail(pattern.span, Failure::Variant(value)),
                },
            },
        }
        if let Some(wanted) = wanted
            && let Some(found) = self.attempt.need(slot, &retry)
        {
            match pattern.kind {
                _ if machine.heap.equal(wanted, found)? => self.attempt.progress += 1,
                PatternKind::Equal(_) => self.fail(pattern.span, Failure::Unequal(wanted, found)),
                _ => self.fail(pattern.span, Failure::Pattern(found)),
            }
        }
        Ok(())
    }

    fn fire(&mut self, machine: &mut Machine<'p>) -> ControlFlow<Pause> {
        self.matched = true;
        let Some(id) = self.rule.filter(|_| self.task != Task::Probe) else {
            return Break(Pause::Done);
        };
        let rule = &machine.program.rules[id];
        if let (Task::Cost, Some(costing)) = (self.task, &rule.costing) {
            self.costed.push(id);
            let args = costing.operands.iter().flat_map(|operand| &operand.args);
            for expr in args.rev().chain([&costing.own]) {
                self.attempt.evaluate(machine.program, expr, Goal::Return);
            }
            return Continue(());
        } else if let Task::Winner {
            skip: skip @ 1.., ..
        } = &mut self.task
        {
            *skip -= 1;
            return Continue(());
        } else if self.task != Task::All {
            self.choices.clear();
            self.untried = &[];
        } else if let Some(vars) = &rule.distinct_by {
            let mut values = Vec::new();
            for &var in vars {
                if self.attempt.is_bound(var) {
                    match self.attempt.need(self.attempt.var(var), &Goal::Matched) {
                        Some(value) => values.push(value),
                        None => return Continue(()),
                    }
                }
            }
            if !self.fired_for.insert(values) {
                return Continue(());
            }
        }
        if self.fired.last() != Some(&id) {
            self.fired.push(id);
            machine.fired.insert(id);
        }
        self.attempt.on_right_side = true;
        self.attempt
            .evaluate(machine.program, &rule.body, Goal::Return);
        Continue(())
    }

    /// The call that a slot stands for. Its inputs have their values.
    fn call_of(&self, slot: Slot) -> Call {
        let cell = &self.attempt.cells[slot];
        let (term, inputs) = cell.source.call().expect("only calls are made");
        let values = inputs.iter().map(|&input| self.attempt.cells[input].value);
        Call {
            term,
            args: values.flatten().collect(),
            span: cell.span,
        }
    }

    fn force(&mut self, machine: &mut Machine<'p>, slot: Slot) -> ControlFlow<Pause> {
        let cells = &mut self.attempt.cells;
        if cells[slot].value.is_some() {
            return Continue(());
        }
        if let Source::Atom(Value::Const(id)) = cells[slot].source {
            cells[slot].value = Some(machine.host.constant(&mut machine.heap, id));
            return Continue(());
        }
        if let Source::Part(cut, _) = cells[slot].source
            && let Source::Extract(term, _) = cells[cut].source
            && let (Some(list), Some(whole), Some(back)) = (
                machine.program.list_of(term),
                cells[cut].value,
                cells[slot + 1].value,
            )
        {
            cells[slot].value = Some(machine.heap.front(list, whole, back));
            return Continue(());
        }
        let (_, inputs) = cells[slot].source.call().expect("others have values");
        if let Some(&input) = inputs.iter().find(|&&input| cells[input].value.is_none()) {
            self.attempt.need(input, &Goal::Force(slot));
            return Continue(());
        }
        let is_extractor = matches!(cells[slot].source, Source::Extract(..));
        let call = self.call_of(slot);
        let term = &machine.program.terms[call.term];
        let outcome = if is_extractor {
            machine.extract(&call).map(|rows| self.accept(slot, rows))
        } else if matches!(
            term.constructor,
            Some(Constructor::Rules | Constructor::Rewrite(_))
        ) {
            return self.call_rules(slot, call);
        } else {
            let results = machine.construct(&call);
            results.map(|values| self.accept_values(slot, &values))
        };
        outcome.map_or_else(
            |kind| Break(Pause::Fault(Fault::new(kind, Some(call.span)))),
            Continue,
        )
    }

    fn call_rules(&mut self, slot: Slot, call: Call) -> ControlFlow<Pause> {
        if !self.guard_calls.is_empty()
            && let Some(results) = self.guard_calls.get(&(call.term, call.args.clone()))
        {
            self.accept_values(slot, &results.clone());
            return Continue(());
        }
        self.waiting = slot;
        let is_last = matches!(self.attempt.goals[..], [Goal::Return(result)] if result == slot);
        Break(if is_last && self.task == Task::First {
            Pause::TailCall(call)
        } else {
            Pause::Call(call)
        })
    }

    fn accept_values(&mut self, slot: Slot, values: &[Value]) {
        match values {
            [_] => self.attempt.fill(slot, values),
            _ => self.accept(slot, values.iter().map(|&value| vec![value]).collect()),
        }
    }

    /// Goes on once for each result of a call.
    fn accept(&mut self, slot: Slot, results: Vec<Vec<Value>>) {
        if !results.is_empty() {
            self.attempt.progress += 1;
            self.attempt.goals.push(Goal::Take {
                slot,
                results: Rc::new(results),
                next: 0,
            });
        } else if let Source::Extract(_, input) = self.attempt.cells[slot].source {
            let input = self.attempt.cells[input].value.expect("it was forced");
            self.fail(self.attempt.cells[slot].span, Failure::Pattern(input));
        } else {
            let call = self.call_of(slot);
            self.fail(call.span, Failure::Call(call));
        }
    }
}
