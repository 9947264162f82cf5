//! Unrolls loops that the recogniser has shrunk so far that the counter and the branch now take much
//! of the time. Other loops are as their author wanted them, and would only grow.
//!
//! ```text
//! if more than TURNS turns remain { do { TURNS turns, untested } while more than TURNS remain }
//! the loop as it was
//! ```
//!
//! The old loop always takes the last turn, so all that follows it stays as it is.

use crate::Support;
use crate::analysis::cost::work;
use crate::analysis::induction::CountedLoop;
use crate::analysis::instructions;
use crate::edit::{Editor, Renaming, Transcript};
use crate::job::Job;
use isle_ir::{Block, Edge, Function, IntCC, Node, Opcode, Span, Type, Value};
use rustc_hash::FxHashSet;

const TURNS: u64 = 4;
const MAX_NODES: usize = 16;

/// Unrolling saves the counting and the branch, which must be at least one part in so many of a
/// turn's work.
const MAX_WORK_PER_SAVING: u32 = 16;

pub fn run(job: &mut Job<'_>) {
    if job.body.shrunk_blocks().is_empty() {
        return;
    }
    let (function, flow) = (job.body.function(), job.body.flow());
    let shrunk = job.body.shrunk_blocks().iter();
    let headers: FxHashSet<Block> = shrunk.filter_map(|&block| flow.header(block)).collect();
    let order = flow.order();
    let streams: Vec<CountedLoop<'_>> = (0..order.len())
        .filter(|&start| headers.contains(&order[start]))
        .filter_map(|start| CountedLoop::at(function, flow, &order[start..]))
        .filter(|counted| counted.is_worth_unrolling(function, job.support))
        .collect();
    if streams.is_empty() {
        return;
    }
    let editor = job.editor.open(function);
    // One stream's exit may be the next one's entry, and no copy holds an exit.
    streams.iter().for_each(|stream| stream.unroll(editor));
    job.commit();
    job.simplify();
}

impl CountedLoop<'_> {
    fn is_worth_unrolling(&self, function: &Function, support: &Support) -> bool {
        let turn = || (self.blocks.iter()).flat_map(|&block| instructions(function, block));
        let can_copy = |inst: Value| {
            let node = &function[inst];
            node.result_nodes() == 0 && node.list().is_empty() && node.op != Opcode::Call
        };
        let work_of = |op| (support.cost)(op).work;
        let saving = self.steps.len() as u32 * work_of(Opcode::Iadd) + work_of(Opcode::Icmp);
        // A loop that carries more than counters waits for its own results, whatever we do.
        self.steps.iter().all(Option::is_some)
            && turn().count() <= MAX_NODES
            && turn().all(can_copy)
            && work(function, support, turn()) <= saving * MAX_WORK_PER_SAVING
            // The distance of several steps must fit the type.
            && function[Value(function[self.header()].params.start + self.counter as u32)].ty.bits() >= 32
    }

    fn unroll(&self, editor: &mut Editor) {
        let (header, count) = (self.header(), editor.function.blocks.len() as u32);
        let [guard, unrolled] = [Block(count), Block(count + 1)];
        editor.function.edges[self.entry].block = guard;
        let none = Renaming::default();
        for (block, turns) in [(guard, 0), (unrolled, TURNS)] {
            let start = editor.function.nodes.len();
            for param in editor.function[header].params.values() {
                editor.push(editor[param].with_id(block.0));
            }
            let params = Span::new(start, editor.function.nodes.len());
            let mut path = Transcript::new(editor, &none);
            let mut counters: Vec<Value> = params.values().collect();
            for _ in 0..turns {
                path.copy(header, counters);
                self.inner.iter().for_each(|&edge| path.take(edge));
                counters = path.arguments(self.back);
            }
            let is_far = self.is_far_from_limit(&mut path, counters[self.counter], block == guard);
            let function = &mut path.editor.function;
            let ways = [unrolled, header].map(|block| Edge {
                block,
                args: Span::append(&mut function.lists, counters.iter().copied()),
            });
            let ways = Span::append(&mut function.edges, ways);
            (path.editor).push(Node::new(Opcode::Brif, Type::I8, &[is_far]).with_span(ways));
            let body = path.span();
            editor.add_block(params, body, header);
        }
    }

    /// Whether the counter stays short of the limit for `TURNS` more steps. Only on entry can it be
    /// past the limit already.
    fn is_far_from_limit(
        &self,
        path: &mut Transcript<'_>,
        counter: Value,
        on_entry: bool,
    ) -> Value {
        let ty = path.editor[counter].ty;
        let zero = path.push(Node::constant(ty, 0));
        let limit = self.limit.unwrap_or(zero);
        let ends = if self.step > 0 {
            [limit, counter]
        } else {
            [counter, limit]
        };
        let distance = path.push(Node::new(Opcode::Isub, ty, &ends));
        let stride = TURNS * u64::from(self.step.unsigned_abs());
        let stride = path.push(Node::constant(ty, stride));
        let is_far = path.push(Node::icmp(IntCC::Ugt, distance, stride));
        if !on_entry || self.cc == IntCC::Ne {
            return is_far;
        }
        let is_short = path.push(Node::icmp(self.cc, counter, limit));
        path.push(Node::new(Opcode::Band, Type::I8, &[is_short, is_far]))
    }
}
