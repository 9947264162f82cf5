//! Chooses the rule of a `cheapest` term, by costing every way in which its rules match.

use super::frame::{Frame, Task};
use super::selection::{Candidate, Choice, Goal, Selection};
use super::{Call, Fault, FaultKind, Machine, Value};
use crate::{Literal, RuleId};

impl Machine<'_> {
    pub(super) fn choose(&mut self, call: &Call) -> Result<Choice, Fault> {
        if self.selection.running == 0 {
            self.selection = Selection::default();
        }
        let goal = self.settled_goal(call)?;
        let result = self.selection.goal(goal).result;
        Ok(match self.winner(goal).filter(|_| result.is_none()) {
            Some(candidate) => {
                self.selection.running += 1;
                Choice::Run(candidate)
            }
            None => Choice::Known(result),
        })
    }

    pub(super) fn winner(&mut self, goal: u32) -> Option<Candidate> {
        let selection = &mut self.selection;
        let rule = self.interpreter.costed[selection.costs.winner(goal)?.1 as usize];
        let mut candidates = selection.candidates(goal).to_vec().into_iter();
        candidates.find(|candidate| {
            let sum = selection.sum(goal, candidate);
            candidate.rule == rule && selection.costs.is_winning(sum)
        })
    }

    /// Costs a call, and all that it depends on.
    pub(super) fn settled_goal(&mut self, call: &Call) -> Result<u32, Fault> {
        // The calls that guards make while rules are costed are not part of the run's story.
        let trace = std::mem::take(&mut self.trace);
        let goal = self.goal(call).and_then(|goal| {
            while let Some(late) = self.selection.put_off.pop() {
                self.selection.costs.reopen();
                self.cost(late)?;
            }
            self.selection.costs.finish();
            Ok(goal)
        });
        self.trace = trace;
        goal
    }

    fn goal(&mut self, call: &Call) -> Result<u32, Fault> {
        let (selection, key) = (&mut self.selection, (call.term, call.args.clone()));
        if let Some(&goal) = selection.numbers.get(&key) {
            return Ok(goal);
        }
        let (goal, is_open) = selection.costs.try_open();
        selection.numbers.insert(key, goal);
        selection.goals.push(Goal {
            call: call.clone(),
            candidates: Vec::new(),
            result: None,
        });
        match is_open {
            true => self.cost(goal)?,
            false => selection.put_off.push(goal),
        }
        Ok(goal)
    }

    /// Offers each match of each rule, and closes the goal.
    fn cost(&mut self, goal: u32) -> Result<(), Fault> {
        let (call, interpreter) = (self.selection.call_of(goal).clone(), self.interpreter);
        let frame = Frame::of_rules(Task::Cost, &interpreter.order[call.term], call.args.clone());
        let matches = self.run_aside(frame)?;
        let mut values = matches.results.into_iter();
        for same_rule in matches.costed.chunk_by(|a, b| a == b) {
            for (way, &rule) in same_rule.iter().enumerate() {
                let candidate = self.candidate(rule, way, &mut values)?;
                let sum = self.selection.sum(goal, &candidate);
                self.selection
                    .costs
                    .offer(interpreter.cost_numbers[&rule], sum);
                self.selection.goal(goal).candidates.push(candidate);
            }
        }
        self.selection.costs.close(goal);
        Ok(())
    }

    /// `values` has the rule's own cost, and then the arguments of its operands.
    fn candidate(
        &mut self,
        rule: RuleId,
        way: usize,
        values: &mut impl Iterator<Item = Value>,
    ) -> Result<Candidate, Fault> {
        let costing = self.program.rules[rule]
            .costing
            .as_ref()
            .expect("its term is cheapest");
        let unknown =
            |constant| Fault::new(FaultKind::UnknownConstant(constant), Some(costing.own.span));
        let own_cost = match values.next() {
            Some(Value::Literal(Literal::Int(cost))) => cost.bits() as u32,
            Some(Value::Const(constant)) => return Err(unknown(constant)),
            _ => unreachable!("a cost is a `u32`"),
        };
        let mut operands = Vec::new();
        for operand in &costing.operands {
            let args: Vec<Value> = values.take(operand.args.len()).collect();
            let each = if operand.is_list {
                let items = self
                    .heap
                    .items(args[0])
                    .map_err(|kind| Fault::new(kind, Some(operand.span)))?;
                items.into_iter().map(|item| vec![item]).collect()
            } else {
                vec![args]
            };
            for args in each {
                operands.push(self.goal(&Call {
                    term: operand.term,
                    args,
                    span: operand.span,
                })?);
            }
        }
        Ok(Candidate {
            rule,
            way,
            own_cost,
            operands,
        })
    }
}
