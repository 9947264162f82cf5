//! Lets a prefix that has taken the final turn go past its loop.
//!
//! The loop's exit gets a new block, which the prefix enters too. Its parameters stand for the loop's
//! values in all the code that follows.

use super::Prefix;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::analysis::uses::last_users;
use crate::edit::jump;
use isle_ir::{Block, Function, Opcode, Span, Value};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Exits {
    last_users: Option<Vec<Value>>,
    /// For a value of a loop, the loop's nodes, and the parameter that stands for it elsewhere.
    renamed: FxHashMap<Value, (Span, Value)>,
}

/// The position of the edge by which the loop's first test leaves it.
fn exit_edge(function: &Function, turn: &Turn) -> usize {
    let test = turn.tests[0];
    function[test.branch].edges().start as usize + usize::from(test.stays_if_true)
}

impl Exits {
    /// The loop's values that are used after it, if it has one exit, which follows all its accesses,
    /// and a prefix can compute them all.
    pub fn results(
        &mut self,
        function: &Function,
        turn: &Turn,
        induction: &Induction,
    ) -> Option<Vec<Value>> {
        let [test] = turn.tests[..] else {
            return None;
        };
        let last_access = induction.accesses.last();
        if function[test.branch].op != Opcode::Brif
            || last_access.is_some_and(|access| turn.origin(access.inst) > test.branch)
        {
            return None;
        }
        let users = self.last_users.get_or_insert_with(|| last_users(function));
        let passed = function.list(function.edges[exit_edge(function, turn)].args);
        let escapes =
            |value: &Value| users[value.index()].0 >= turn.extent.end || passed.contains(value);
        let results: Vec<Value> = turn.extent.values().filter(escapes).collect();
        let mut copies = results.iter().map(|&result| turn.copy_of(result));
        (copies.all(|copy| turn.next.contains(&copy) || induction.linear(copy).is_some()))
            .then_some(results)
    }

    pub fn rename(&self, function: &mut Function) {
        let values = || self.renamed.keys().copied();
        let (Some(first), Some(last)) = (values().min(), values().max()) else {
            return;
        };
        let Function {
            blocks,
            nodes,
            edges,
            lists,
            ..
        } = function;
        for block in blocks {
            let rename = |value: &mut Value| {
                if (first..=last).contains(value)
                    && let Some(&(extent, param)) = self.renamed.get(value)
                    && !extent.range().contains(&(block.body.start as usize))
                {
                    *value = param;
                }
            };
            for node in &mut nodes[block.body.range()] {
                node.operands_mut().iter_mut().for_each(rename);
                let passed = edges[node.edges().range()].iter().map(|edge| edge.args);
                for list in passed.chain([node.list()]) {
                    lists[list.range()].iter_mut().for_each(rename);
                }
            }
        }
    }
}

impl Prefix<'_> {
    /// Repeats the test of the last turn that the prefix has taken, unless that was surely the final one.
    pub(super) fn resume_or_leave(&mut self, state: &[Value], results: &[Value]) {
        let (turn, join) = (self.code.turn, self.new_block());
        let (test, exit) = (turn.tests[0], exit_edge(self.function, turn));
        let last_value = |&result: &Value| {
            let copy = turn.copy_of(result);
            match turn.next.iter().position(|&next| next == copy) {
                Some(param) => state[param],
                None => self.code.at(copy, -1),
            }
        };
        let values: Vec<Value> = results.iter().map(last_value).collect();
        let condition = self.code.at(test.condition, -1);
        let stay: (Block, &[Value]) = (self.reentry, state);
        match test.stays_if_true {
            _ if self.is_count_exact && self.has_taken_all => self.jump(join, &values),
            true => self.branch(condition, stay, (join, &values)),
            false => self.branch(condition, (join, &values), stay),
        }

        // The exit keeps its edge, which the next loop may know as its entry.
        let params = self.open(join, results).values();
        let renamed = (results.iter().copied()).zip(params.map(|param| (turn.extent, param)));
        self.exits.renamed.extend(renamed);
        self.close(jump(exit));
        let branch = self.function[test.branch];
        let stay =
            self.function.edges[branch.edges().start as usize + usize::from(!test.stays_if_true)];
        let mut ways = [(stay.block, self.function.list(stay.args)), (join, results)];
        if !test.stays_if_true {
            ways.reverse();
        }
        let ways = self.edges(&ways);
        self.code.editor.function.nodes[test.branch.index()] = branch.with_span(ways);
    }
}
