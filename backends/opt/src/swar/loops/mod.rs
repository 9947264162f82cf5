//! Small pure loops that end on their data.
//!
//! Each analysis runs turns of the loop on partly known [bits](super::bits), so it sees what a loop
//! does and not how it is written.
//!
//! | Module | The loop | Becomes |
//! |---|---|---|
//! | `scans` | takes as many turns as a word has zeros at one end | a formula of `ctz` or `clz` |
//! | `ones` | takes a turn for each one in a word | `popcnt`, `pdep`, `pext` or `clmul` |
//! | `idle` | shifts a word until it is zero, and would do nothing more if it went on | a counted loop |

mod idle;
mod ones;
mod progression;
mod scans;
mod shortcut;

pub use idle::Course;

use super::bits::Evaluator;
use super::survey::may_be_in_idiom;
use crate::analysis::instructions;
use crate::analysis::uses::last_users;
use crate::{Flow, Support};
use isle_ir::eval::chosen_edge;
use isle_ir::{Block, Function, Node, Opcode, Span, Value};
use std::cell::OnceCell;

/// The most nodes that a loop may have. A set of them fits a `u64`.
pub const MAX_NODES: usize = 64;

/// How many blocks above a loop are searched for the conditions under which it is entered.
const MAX_GUARD_DISTANCE: usize = 8;

/// A small innermost loop with one entry, whose operations could all be part of an idiom.
#[derive(Clone, Copy)]
pub struct PureLoop<'a> {
    function: &'a Function,
    flow: &'a Flow,
    /// The header first.
    pub blocks: &'a [Block],
    pub entry: usize,
    /// Where its nodes lie.
    pub extent: Span,
}

/// The one branch by which a loop ends, which every turn passes.
#[derive(Clone, Copy)]
struct Exit {
    edge: usize,
    condition: Value,
    /// The loop ends when the condition is this.
    when: bool,
}

/// Where control goes in place of a loop.
pub enum Way {
    To(Block, Vec<Value>),
    Return(Vec<Value>),
    /// The loop would never end.
    Nowhere,
}

/// New nodes. Their values follow those of the function.
pub struct Drafts {
    pub first: u32,
    pub nodes: Vec<Node>,
}

/// Straight code that does what a loop does.
pub struct Solution {
    pub drafts: Drafts,
    /// The values of the loop that are used after it, each with its replacement.
    pub results: Vec<(Value, Value)>,
    pub way: Way,
    /// A word, and the way to take instead if it is zero.
    pub if_zero: Option<(Value, Way)>,
}

/// The last user of each of a function's values, found when it is first needed.
pub type LastUsers = OnceCell<Vec<Value>>;

impl Drafts {
    fn new(function: &Function) -> Self {
        Self {
            first: function.nodes.len() as u32,
            nodes: Vec::new(),
        }
    }

    fn make(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.first + self.nodes.len() as u32 - 1)
    }

    fn with_constant(&mut self, op: Opcode, ty: isle_ir::Type, x: Value, bits: u64) -> Value {
        let constant = self.make(Node::constant(ty, bits));
        self.make(Node::new(op, ty, &[x, constant]))
    }
}

/// Whether every operation of the block could be part of an idiom.
pub fn is_pure(function: &Function, block: Block) -> bool {
    instructions(function, block).all(|inst| may_be_in_idiom(function, &function[inst]))
}

impl<'a> PureLoop<'a> {
    /// The loop at the start of `order`, a tail of `flow`'s order. The nodes must lie in that order.
    #[inline]
    pub fn at(function: &'a Function, flow: &'a Flow, order: &'a [Block]) -> Option<Self> {
        // Most loops fail in their header.
        (flow.header(order[0]) == Some(order[0]) && is_pure(function, order[0])).then_some(())?;
        let (blocks, entry) = flow.innermost_loop(order)?;
        let extent = Span {
            start: function[blocks[0]].params.start,
            end: function[blocks[blocks.len() - 1]].body.end,
        };
        let fits = extent.len() <= MAX_NODES && blocks.iter().all(|&b| is_pure(function, b));
        fits.then_some(Self {
            function,
            flow,
            blocks,
            entry,
            extent,
        })
    }

    /// Straight code for the whole loop, if it has a closed form that the target can compute.
    pub fn solve(&self, support: &Support, users: &LastUsers) -> Option<Solution> {
        let mut evaluator = self.evaluator();
        (self.solve_over_ones(&mut evaluator, support, users))
            .or_else(|| self.solve_scan(&mut evaluator, users))
    }

    fn evaluator(&self) -> Evaluator<'a> {
        Evaluator::new(self.function, None).focused_on(self.extent)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    fn params(&self) -> Span {
        self.function[self.header()].params
    }

    fn arguments(&self, edge: usize) -> &'a [Value] {
        self.function.list(self.function.edges[edge].args)
    }

    fn holds(&self, value: Value) -> bool {
        self.extent.range().contains(&value.index())
    }

    fn leaves_by(&self, edge: usize) -> bool {
        self.flow.header(self.function.edges[edge].block) != Some(self.header())
    }

    /// The block that ends a turn and the edge that it takes, if there is only one.
    fn back_edge(&self) -> Option<(Block, usize)> {
        let &[first, second] = self.flow.cfg.predecessors(self.header()) else {
            return None;
        };
        let is_entry = first.1 as usize == self.entry;
        let (latch, edge) = if is_entry { second } else { first };
        Some((latch, edge as usize))
    }

    /// What a parameter of the header is in the first turn.
    pub fn initial(&self, param: Value) -> Value {
        self.arguments(self.entry)[(param.0 - self.params().start) as usize]
    }

    /// What a parameter of the header is in the next turn.
    fn next(&self, param: Value) -> Option<Value> {
        Some(self.arguments(self.back_edge()?.1)[(param.0 - self.params().start) as usize])
    }

    /// The parameter that `value` is, or that it will be in the next turn, and whether it is the
    /// latter.
    fn as_state(&self, value: Value) -> Option<(Value, bool)> {
        let mut params = self.params().values();
        if params.clone().any(|param| param == value) {
            return Some((value, false));
        }
        Some((params.find(|&p| self.next(p) == Some(value))?, true))
    }

    fn only_exit(&self) -> Option<Exit> {
        let mut exits = self.blocks.iter().flat_map(|&block| {
            let edges = self.function[self.function.terminator(block)].edges();
            (edges.range().filter(|&edge| self.leaves_by(edge))).map(move |edge| (block, edge))
        });
        let ((block, edge), None) = (exits.next()?, exits.next()) else {
            return None;
        };
        let branch = &self.function[self.function.terminator(block)];
        let is_always_run = self.flow.cfg.dominates(block, self.back_edge()?.0);
        (branch.op == Opcode::Brif && is_always_run).then(|| Exit {
            edge,
            condition: branch.operand(0),
            when: edge == branch.edges().start as usize,
        })
    }

    /// The values from outside that the loop starts with or reads, apart from constants.
    fn inputs(&self) -> Vec<Value> {
        let nodes = self.function.nodes[self.extent.range()].iter();
        let read = nodes.flat_map(|node| node.operands());
        let mut inputs: Vec<Value> = (self.arguments(self.entry).iter().chain(read).copied())
            .filter(|&value| !self.holds(value) && !self.function[value].op.is_constant())
            .filter(|&value| super::bits::is_word(self.function[value].ty))
            .collect();
        inputs.sort();
        inputs.dedup();
        inputs
    }

    /// Whether `input` has a say in when the loop ends. Each value of the loop is a bit of a set.
    fn is_steered_by(&self, input: Value) -> bool {
        let (function, start) = (self.function, self.extent.start);
        let bit = |value: Value| u64::from(self.holds(value)) << (value.0.wrapping_sub(start) % 64);
        let exits = |&block: &Block| function[function.terminator(block)].edges().range();
        let edges = || self.blocks.iter().flat_map(exits).chain([self.entry]);
        let mut affected = 0;
        loop {
            let before = affected;
            let mut spread = |from: Value, to: Value| {
                if from == input || affected & bit(from) != 0 {
                    affected |= bit(to);
                }
            };
            for edge in edges() {
                let params = function[function.edges[edge].block].params.values();
                (self.arguments(edge).iter().zip(params)).for_each(|(&x, param)| spread(x, param));
            }
            for value in self.extent.values() {
                (function[value].operands().iter()).for_each(|&x| spread(x, value));
            }
            if affected == before {
                break;
            }
        }
        self.blocks.iter().any(|block| {
            affected & bit(function.terminator(*block)) != 0
                && exits(block).any(|edge| self.leaves_by(edge))
        })
    }

    /// The values of the loop that later blocks use.
    fn escaping(&self, users: &LastUsers) -> Vec<Value> {
        let users = users.get_or_init(|| last_users(self.function));
        let escapes = |value: &Value| users[value.index()].0 >= self.extent.end;
        self.extent.values().filter(escapes).collect()
    }

    /// Whether the branches above the loop could lead to it, under the evaluator's assumption about
    /// `word`.
    fn may_be_entered(&self, evaluator: &mut Evaluator<'_>, word: Value) -> bool {
        let cfg = &self.flow.cfg;
        let mut block = self.header();
        for _ in 0..MAX_GUARD_DISTANCE {
            let edges = cfg.predecessors(block);
            let only_way_in = match *edges {
                _ if block == self.header() => edges.iter().find(|e| e.1 as usize == self.entry),
                [] => break,
                [_] => edges.first(),
                _ => None,
            };
            block = cfg.dominator(block);
            if self.function.terminator(block) < word {
                break;
            }
            if let Some(&(source, edge)) = only_way_in
                && self
                    .way_out(evaluator, source)
                    .is_some_and(|way| way != edge as usize)
            {
                return false;
            }
        }
        true
    }

    /// The edge by which `block` is left, if that is known.
    fn way_out(&self, evaluator: &mut Evaluator<'_>, block: Block) -> Option<usize> {
        let branch = &self.function[self.function.terminator(block)];
        let operand = match branch.op {
            Opcode::Jump => 0,
            Opcode::Brif => evaluator.get(branch.operand(0)).as_condition()?.into(),
            Opcode::BrTable => evaluator.get(branch.operand(0)).as_constant()?,
            _ => return None,
        };
        Some(branch.edges().start as usize + chosen_edge(branch, operand))
    }

    /// Gives the block that `edge` leads to its arguments.
    fn pass(&self, evaluator: &mut Evaluator<'_>, edge: usize) {
        let params = self.function[self.function.edges[edge].block].params;
        evaluator.copy(self.arguments(edge), params);
    }

    /// Runs from the header, whose parameters are set, and gives the edge that leaves the loop or
    /// returns to the header. It never takes `shunned`, and fails at any other branch in doubt.
    fn run_turn(&self, evaluator: &mut Evaluator<'_>, shunned: Option<Exit>) -> Option<usize> {
        let mut block = self.header();
        // A cycle with two entries is no loop of its own, and could hold up the turn for ever.
        for _ in self.blocks {
            instructions(self.function, block).for_each(|inst| evaluator.execute(inst));
            let edges = self.function[self.function.terminator(block)].edges();
            let edge = match shunned.filter(|exit| edges.range().contains(&exit.edge)) {
                Some(exit) => edges.range().find(|&edge| edge != exit.edge)?,
                None => self.way_out(evaluator, block)?,
            };
            block = self.function.edges[edge].block;
            if block == self.header() || self.leaves_by(edge) {
                return Some(edge);
            }
            self.pass(evaluator, edge);
        }
        None
    }
}
