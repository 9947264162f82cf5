//! One `(rewrite step... E)` in progress.
//!
//! Like a frame, it pauses for each call of a step. It treats every variant, struct and list cell
//! as a node, where generated code has only the values of regions; steps are called in one order.

use isle_syntax::Span;
use rustc_hash::FxHashMap;

use super::frame::{Frame, Pause};
use super::trace::Mark;
use super::{Call, Fault, FaultKind, Machine, Value};
use crate::{Rewrite, RuleId};

/// The rules of this many of the latest changes are blamed if the tree only grows.
const RECENT_CHANGES: usize = 100;

enum Work {
    /// Rewrites the children of a node, and then the node.
    Visit(Value),
    /// The children are finished.
    Rebuild(Value),
    /// The node became `rebuilt` through its children, and a step is being called on that.
    Await {
        node: Value,
        rebuilt: Value,
        trace: Mark,
    },
    /// The step gave `next`, which is finished.
    Adopt {
        node: Value,
        rebuilt: Value,
        next: Value,
    },
}

pub(super) struct Rewriter<'p> {
    rewrite: &'p Rewrite,
    span: Span,
    root: Value,
    /// The next is last.
    work: Vec<Work>,
    /// What each node rewrites to in the end.
    finished: FxHashMap<Value, Value>,
    /// The rule of each change so far.
    changes: Vec<RuleId>,
    /// The position in `changes` at which each tree was changed.
    changed: FxHashMap<Value, usize>,
    nested_changes: usize,
    last_rule: Option<RuleId>,
}

impl<'p> Rewriter<'p> {
    pub fn new(rewrite: &'p Rewrite, root: Value, span: Span) -> Rewriter<'p> {
        Rewriter {
            rewrite,
            span,
            root,
            work: vec![Work::Visit(root)],
            finished: FxHashMap::default(),
            changes: Vec::new(),
            changed: FxHashMap::default(),
            nested_changes: 0,
            last_rule: None,
        }
    }

    /// Takes note of the rules fired by the step that it called, or by a tail call of that.
    pub fn watch(&mut self, machine: &Machine<'p>, fired: &[RuleId]) {
        let is_step = |rule: &&RuleId| {
            self.rewrite
                .steps
                .contains(&machine.program.rules[**rule].term)
        };
        self.last_rule = fired.first().filter(is_step).copied().or(self.last_rule);
    }

    /// Works until it needs a step or has finished, and leaves its result and rules in `frame`.
    pub fn resume(
        &mut self,
        machine: &mut Machine<'p>,
        frame: &mut Frame<'p>,
        answer: Option<Vec<Value>>,
    ) -> Pause {
        while let Some(work) = self.work.pop() {
            let pause = match work {
                Work::Visit(node) => self.visit(machine, node),
                Work::Rebuild(node) => self.rebuild(machine, node),
                Work::Await {
                    node,
                    rebuilt,
                    trace,
                } => match answer.iter().flatten().find(|&&next| next != rebuilt) {
                    Some(&next) => self.change(
                        machine,
                        frame,
                        Work::Adopt {
                            node,
                            rebuilt,
                            next,
                        },
                        rebuilt,
                        next,
                    ),
                    None => {
                        machine.trace.forget_since(trace);
                        self.finish(node, rebuilt, rebuilt)
                    }
                },
                Work::Adopt {
                    node,
                    rebuilt,
                    next,
                } => {
                    self.nested_changes -= 1;
                    self.finish(node, rebuilt, self.finished[&next])
                }
            };
            if let Some(pause) = pause {
                return pause;
            }
        }
        frame.matched = true;
        frame.results = vec![self.finished[&self.root]];
        Pause::Done
    }

    fn fault(&self, kind: FaultKind) -> Option<Pause> {
        Some(Pause::Fault(Fault::new(kind, Some(self.span))))
    }

    fn finish(&mut self, node: Value, rebuilt: Value, result: Value) -> Option<Pause> {
        self.finished.extend([(node, result), (rebuilt, result)]);
        None
    }

    fn visit(&mut self, machine: &Machine<'p>, node: Value) -> Option<Pause> {
        if let Value::Const(id) = node {
            return self.fault(FaultKind::UnknownConstant(id));
        }
        let data = machine
            .heap
            .data(node)
            .filter(|_| !self.finished.contains_key(&node))?;
        self.work.push(Work::Rebuild(node));
        let fields = data
            .fields
            .iter()
            .zip(&machine.program.terms[data.variant].params);
        let children = fields.filter(|(_, field)| self.rewrite.looks_into(field.ty));
        self.work
            .extend(children.rev().map(|(&child, _)| Work::Visit(child)));
        None
    }

    fn rebuild(&mut self, machine: &mut Machine<'p>, node: Value) -> Option<Pause> {
        let data = machine.heap.data(node).expect("only these are visited");
        let variant = data.variant;
        let fields = data
            .fields
            .iter()
            .map(|field| *self.finished.get(field).unwrap_or(field));
        let rebuilt = machine.heap.intern(variant, &fields.collect::<Vec<_>>());
        let known = self.finished.get(&rebuilt).copied();
        let step = self
            .rewrite
            .step_for(machine.program, machine.program.terms[variant].result);
        let (None, Some(term)) = (known, step) else {
            return self.finish(node, rebuilt, known.unwrap_or(rebuilt));
        };
        let trace = machine.trace.mark();
        self.work.push(Work::Await {
            node,
            rebuilt,
            trace,
        });
        Some(Pause::Call(Call {
            term,
            args: vec![rebuilt],
            span: self.span,
        }))
    }

    /// Goes on with what a step made of `tree`. A finished tree is never given to a step again, so
    /// one that is changed twice is needed for its own result.
    fn change(
        &mut self,
        machine: &Machine<'p>,
        frame: &mut Frame<'p>,
        then: Work,
        tree: Value,
        next: Value,
    ) -> Option<Pause> {
        let earlier = self.changed.insert(tree, self.changes.len());
        if earlier.is_some() || self.nested_changes == machine.max_nested_changes {
            let start = earlier.unwrap_or(self.changes.len().saturating_sub(RECENT_CHANGES));
            let mut rules = Vec::new();
            self.changes[start..]
                .iter()
                .for_each(|&rule| add_once(&mut rules, rule));
            return self.fault(FaultKind::Endless {
                rules,
                tree,
                repeats: earlier.is_some(),
            });
        }
        let rule = self
            .last_rule
            .expect("a step that gives a result has fired a rule");
        self.changes.push(rule);
        add_once(&mut frame.fired, rule);
        self.nested_changes += 1;
        self.work.extend([then, Work::Visit(next)]);
        None
    }
}

fn add_once(rules: &mut Vec<RuleId>, rule: RuleId) {
    if !rules.contains(&rule) {
        rules.push(rule);
    }
}
