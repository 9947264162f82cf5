//! The costs and results of `cheapest` terms, which are kept until the outermost call ends.

use rustc_hash::FxHashMap;

use super::{Call, Value};
use crate::cheapest::costs::{Costs, Sum};
use crate::{RuleId, TermId};

#[derive(Default)]
pub(super) struct Selection {
    pub costs: Costs,
    pub numbers: FxHashMap<(TermId, Vec<Value>), u32>,
    /// By number, which counts from 1.
    pub goals: Vec<Goal>,
    pub put_off: Vec<u32>,
    /// How many right sides of `cheapest` terms are running.
    pub running: usize,
}

pub(super) struct Goal {
    pub call: Call,
    pub candidates: Vec<Candidate>,
    pub result: Option<Value>,
}

/// One way in which a rule matches.
#[derive(Clone)]
pub(super) struct Candidate {
    pub rule: RuleId,
    /// How many ways to match the rule come before it.
    pub way: usize,
    pub own_cost: u32,
    pub operands: Vec<u32>,
}

/// What a call of a `cheapest` term comes to.
pub(super) enum Choice {
    /// It has run already, or no rule covers it.
    Known(Option<Value>),
    Run(Candidate),
}

impl Selection {
    pub fn goal(&mut self, number: u32) -> &mut Goal {
        &mut self.goals[number as usize - 1]
    }

    pub fn sum(&mut self, goal: u32, candidate: &Candidate) -> Sum {
        let mut sum = Sum::new(goal, candidate.own_cost);
        for &operand in &candidate.operands {
            self.costs.add(&mut sum, operand);
        }
        sum
    }

    pub fn call_of(&self, goal: u32) -> &Call {
        &self.goals[goal as usize - 1].call
    }

    pub fn cost_of(&self, goal: u32) -> Option<u32> {
        self.costs.winner(goal).map(|(cost, _)| cost)
    }

    pub fn candidates(&self, goal: u32) -> &[Candidate] {
        &self.goals[goal as usize - 1].candidates
    }

    /// Notes the end of the right side that `choose` asked for.
    pub fn finish(&mut self, term: TermId, args: &[Value], result: Value) {
        let goal = self.numbers[&(term, args.to_vec())];
        self.goal(goal).result = Some(result);
        self.running -= 1;
    }
}
