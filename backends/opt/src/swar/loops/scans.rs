//! Loops that look for a word's lowest or highest one.
//!
//! ```text
//! while x != 0 { n += 1; x >>= 1 }     becomes     n += 32 - clz(x)
//! ```
//!
//! The loop is run to its end once for each [class](crate::swar::scan) of the word. Each value that
//! it leaves must fit a formula, or be a progression whose number of turns does.

use super::shortcut::Shortcut;
use super::{Drafts, LastUsers, PureLoop, Solution, Way};
use crate::analysis::instructions;
use crate::swar::bits::{Bits, Evaluator};
use crate::swar::scan::{End, Formula};
use isle_ir::{Block, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

const MAX_INPUTS: usize = 4;
const MAX_TURNS: u32 = 65;

/// How many blocks after the loop a run follows, to find where its exits meet, and their size.
const MAX_STOPS: usize = 6;
const MAX_STOP_NODES: usize = 16;

/// What the loop does for one class of the word.
struct Run {
    zeros: u32,
    /// How often it goes back to the header.
    turns: u32,
    /// The last value of each node of the loop, where that is known.
    values: Vec<Option<u64>>,
    /// The places that it reaches next, in order. There are none if it never ends.
    stops: Vec<Stop>,
}

struct Stop {
    /// None stands for a return.
    block: Option<Block>,
    /// For each, the value that it was passed on from, and its bits if they are known.
    arguments: Vec<(Value, Option<u64>)>,
}

/// Makes the code for a loop that scans `word`.
struct Writer<'a> {
    pure_loop: &'a PureLoop<'a>,
    word: Value,
    end: End,
    drafts: Drafts,
}

impl Run {
    fn stop_at(&self, block: Option<Block>) -> Option<&Stop> {
        self.stops.iter().find(|stop| stop.block == block)
    }
}

impl PureLoop<'_> {
    pub(super) fn solve_scan(
        &self,
        evaluator: &mut Evaluator<'_>,
        users: &LastUsers,
    ) -> Option<Solution> {
        let shifts = |node: &Node| {
            matches!(
                node.op,
                Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl
            ) || node.op == Opcode::Iadd && node.operand(0) == node.operand(1)
        };
        (self.function.nodes[self.extent.range()].iter()).find(|node| shifts(node))?;
        let words = self.inputs().into_iter().take(MAX_INPUTS);
        let words = words.filter(|&word| self.is_steered_by(word));
        let mut attempts = words.flat_map(|word| End::BOTH.map(|end| (word, end)));
        attempts.find_map(|(word, end)| {
            let runs = self.runs(evaluator, word, end, users)?;
            self.writer(word, end).solution(&runs, users)
        })
    }

    fn writer(&self, word: Value, end: End) -> Writer<'_> {
        Writer {
            pure_loop: self,
            word,
            end,
            drafts: Drafts::new(self.function),
        }
    }

    /// A run for each class of `word` that can reach the loop, in order.
    fn runs(
        &self,
        evaluator: &mut Evaluator<'_>,
        word: Value,
        end: End,
        users: &LastUsers,
    ) -> Option<Vec<Run>> {
        evaluator.reset();
        let ty = self.function[word].ty;
        let classes: Vec<(u32, Bits)> = end.classes(ty, evaluator.get(word)).collect();
        let mut shortcut = Shortcut::new(self, word, end);
        // Gives nothing for a class that cannot reach the loop, and then nothing for a failed run.
        let mut run = |&(zeros, class): &(u32, Bits)| {
            let skipped = (shortcut.as_mut()).map_or(0, |shortcut| {
                shortcut.sure_turns(evaluator, zeros, MAX_TURNS)
            });
            evaluator.reset();
            evaluator.assume(word, class.tracked());
            self.may_be_entered(evaluator, word).then(|| {
                match &shortcut {
                    Some(shortcut) if skipped > 0 => shortcut.skip(evaluator, skipped),
                    _ => self.pass(evaluator, self.entry),
                }
                self.run(evaluator, zeros, skipped, class.max() == 0)
            })
        };

        // Running every class is slow, so first see on three that the turns grow evenly.
        // A loop that counts up to the word fails soonest on a small one with open bits.
        let nonzero = &classes[..classes.partition_point(|class| class.0 < ty.bits())];
        if end == End::High {
            nonzero.iter().rev().skip(2).find_map(&mut run)??;
        }
        let first = nonzero.iter().find_map(&mut run)??;
        // With one exit, results that cannot be written for one run cannot be written for all.
        if self.only_exit().is_some() {
            self.writer(word, end)
                .solution(std::slice::from_ref(&first), users)?;
        }
        let last = nonzero.iter().rev().find_map(&mut run)??;
        let mut later = (nonzero.iter()).filter(|class| 2 * class.0 >= first.zeros + last.zeros);
        let middle = later.find_map(&mut run)??;
        let is_even = (first.turns + last.turns).abs_diff(2 * middle.turns) <= 2;
        (is_even && first.turns != last.turns).then_some(())?;
        classes.iter().filter_map(run).collect()
    }

    /// Finishes a run from the header, whose parameters are set as they are after `turns` turns.
    fn run(
        &self,
        evaluator: &mut Evaluator<'_>,
        zeros: u32,
        mut turns: u32,
        may_be_endless: bool,
    ) -> Option<Run> {
        let stops = loop {
            let edge = self.run_turn(evaluator, None)?;
            if self.leaves_by(edge) {
                break self.stops(evaluator, edge);
            }
            turns += 1;
            if turns > MAX_TURNS {
                (may_be_endless && self.is_endless(evaluator, edge)).then_some(())?;
                break Vec::new();
            }
            self.pass(evaluator, edge);
        };
        let values = self.extent.values();
        Some(Run {
            zeros,
            turns,
            values: values
                .map(|value| evaluator.get(value).as_constant())
                .collect(),
            stops,
        })
    }

    /// Forgets each parameter that changes, until a turn changes none. The loop is endless if it is
    /// still sure to go on. `edge` has just ended a turn.
    fn is_endless(&self, evaluator: &mut Evaluator<'_>, mut edge: usize) -> bool {
        loop {
            let params = self.params().values().zip(self.arguments(edge));
            let changed: Vec<(Value, Bits)> = params
                .filter_map(|(param, &next)| {
                    let (now, any) = (evaluator.get(param), Bits::any(self.function[param].ty));
                    (now != any && now != evaluator.get(next)).then_some((param, any))
                })
                .collect();
            if changed.is_empty() {
                return true;
            }
            (changed.into_iter()).for_each(|(param, any)| evaluator.assume(param, any));
            match self.run_turn(evaluator, None) {
                Some(next) if !self.leaves_by(next) => edge = next,
                _ => return false,
            }
        }
    }

    /// Follows `edge` out of the loop, and on through blocks that a solution may skip.
    fn stops(&self, evaluator: &mut Evaluator<'_>, mut edge: usize) -> Vec<Stop> {
        let function = self.function;
        let (mut stops, mut position) = (Vec::new(), self.extent.end);
        let mut origins: FxHashMap<Value, Value> = FxHashMap::default();
        let stop = |evaluator: &mut Evaluator<'_>, origins: &FxHashMap<_, _>, block, values| {
            let traced = |value: &Value| {
                let origin = *origins.get(value).unwrap_or(value);
                (origin, evaluator.get(*value).as_constant())
            };
            let arguments = function.list(values).iter().map(traced).collect();
            Stop { block, arguments }
        };
        while stops.len() < MAX_STOPS {
            let (block, arguments) = (function.edges[edge].block, function.edges[edge].args);
            let reached = stop(evaluator, &origins, Some(block), arguments);
            let passed = reached.arguments.iter().map(|argument| argument.0);
            origins.extend(function[block].params.values().zip(passed));
            stops.push(reached);
            let may_skip = function[block].params.start >= position
                && self.flow.header(block) != Some(block)
                && function[block].body.len() <= MAX_STOP_NODES
                && instructions(function, block).all(|inst| function[inst].op.effects().is_pure());
            if !may_skip {
                break;
            }
            position = function[block].body.end;
            self.pass(evaluator, edge);
            let last = &function[function.terminator(block)];
            if last.op == Opcode::Return {
                stops.push(stop(evaluator, &origins, None, last.list()));
            }
            match self.way_out(evaluator, block) {
                Some(next) => edge = next,
                None => break,
            }
        }
        stops
    }
}

impl Writer<'_> {
    fn solution(mut self, runs: &[Run], users: &LastUsers) -> Option<Solution> {
        let PureLoop { function, flow, .. } = *self.pure_loop;
        let bits = function[self.word].ty.bits();
        let (nonzero, zero) = runs.split_at(runs.partition_point(|run| run.zeros < bits));
        let mut places = nonzero.first()?.stops.iter().map(|stop| stop.block);
        let meeting = places.find(|&at| nonzero.iter().all(|run| run.stop_at(at).is_some()))?;

        // A zero word may end up elsewhere. Each group has its runs, and where they stop.
        let stray = zero.first().filter(|run| run.stop_at(meeting).is_none());
        let together = if stray.is_some() { nonzero } else { runs };
        let way = self.way(together, meeting)?;
        let mut groups = vec![(together, meeting)];
        let if_zero = match stray.map(|run| run.stops.first()) {
            None => None,
            Some(None) => Some(Way::Nowhere),
            Some(Some(stop)) => {
                groups.push((zero, stop.block));
                Some(self.way(zero, stop.block)?)
            }
        };

        let mut results = Vec::new();
        for value in self.pure_loop.escaping(users) {
            let home = flow.block_of(function, value);
            let sees_it = |at: Option<Block>| at.is_some_and(|at| flow.cfg.dominates(home, at));
            let runs = groups.iter().filter(|group| sees_it(group.1));
            let runs: Vec<&Run> = runs.flat_map(|group| group.0).collect();
            if !runs.is_empty() {
                results.push((value, self.last_value(&runs, value)?));
            }
        }
        Some(Solution {
            drafts: self.drafts,
            results,
            way,
            if_zero: if_zero.map(|way| (self.word, way)),
        })
    }

    /// The way to a place that all of `runs` reach.
    fn way(&mut self, runs: &[Run], block: Option<Block>) -> Option<Way> {
        let runs: Vec<&Run> = runs.iter().collect();
        let stops = runs.iter().map(|run| run.stop_at(block));
        let stops: Vec<&Stop> = stops.collect::<Option<_>>()?;
        let arguments = (stops[0].arguments.iter().enumerate()).map(|(index, &(origin, _))| {
            let passed = stops.iter().map(|stop| stop.arguments[index]);
            match passed.clone().all(|argument| argument.0 == origin) {
                true if origin.0 < self.pure_loop.extent.start => Some(origin),
                true if self.pure_loop.holds(origin) => self.last_value(&runs, origin),
                _ => {
                    let ty = self.pure_loop.function[origin].ty;
                    self.tabulated(&runs, ty, passed.map(|argument| argument.1))
                }
            }
        });
        let arguments = arguments.collect::<Option<_>>()?;
        Some(match block {
            Some(block) => Way::To(block, arguments),
            None => Way::Return(arguments),
        })
    }

    /// What `value`, a node of the loop, is at the end of these runs.
    fn last_value(&mut self, runs: &[&Run], value: Value) -> Option<Value> {
        let pure_loop = self.pure_loop;
        let position = (value.0 - pure_loop.extent.start) as usize;
        let values = runs.iter().map(|run| run.values[position]);
        (self.tabulated(runs, pure_loop.function[value].ty, values)).or_else(|| {
            let (param, is_next) = pure_loop.as_state(value)?;
            let turns = runs.iter().map(|run| run.turns + u32::from(is_next));
            let limit = turns.clone().max()?;
            let progression = pure_loop.progression(param)?;
            let turns =
                self.tabulated(runs, progression.ty, turns.map(|turns| Some(turns.into())))?;
            progression.after(turns, limit, &mut self.drafts)
        })
    }

    /// A value that is each of `values` in the corresponding run.
    fn tabulated(
        &mut self,
        runs: &[&Run],
        ty: Type,
        values: impl Iterator<Item = Option<u64>>,
    ) -> Option<Value> {
        let rows = runs.iter().zip(values);
        let rows = rows.map(|(run, value)| Some((run.zeros, value?)));
        let table: Vec<(u32, u64)> = rows.collect::<Option<_>>()?;
        if table.iter().all(|row| row.1 == table[0].1) {
            return Some(self.drafts.make(Node::constant(ty, table[0].1)));
        }
        let from = self.pure_loop.function[self.word].ty;
        let formula = Formula::fit(self.end, from, ty, &table)?;
        Some(formula.build(self.word, from, &mut |node| self.drafts.make(node)))
    }
}
