//! Copies the live nodes of a draft, sorted by block. Unused block parameters go too.
//!
//! In a draft every node follows its operands, so one sweep backwards finds what is live, and one
//! forwards copies it. Only a loop's parameters can lead to nodes that the first sweep has passed.

use super::Draft;
use crate::Flow;
use isle_ir::{Block, BlockData, Edge, Format, Function, Node, Opcode, SourceLoc, Span, Value};

const DEAD: Value = Value(u32::MAX);
const LIVE: Value = Value(0);

#[derive(Default)]
pub(super) struct Compactor {
    /// For each draft node, `DEAD` or `LIVE`, and later its new number.
    numbers: Vec<Value>,
    /// Nodes that were found to be live after the sweep had passed them.
    passed: Vec<Value>,
    /// For each block, how many of its nodes are live, and later the next number to give one.
    cursors: Vec<u32>,
}

/// Whether the node reads more than its operands, or is not laid out in the order of the draft.
#[inline]
fn is_special(node: &Node) -> bool {
    const SPECIAL: [bool; Opcode::ALL.len()] = {
        use Format::*;
        let (mut table, mut index) = ([false; Opcode::ALL.len()], 0);
        while index < table.len() {
            let op = Opcode::ALL[index];
            table[index] = op.effects().ends()
                || matches!(op.format(), Param | Call | CallIndirect | Overflow | Carry);
            index += 1;
        }
        table
    };
    SPECIAL[node.op as usize]
}

impl Compactor {
    pub fn run(&mut self, draft: &Draft, flow: &Flow, output: &mut Function) {
        let block_count = draft.function.blocks.len();
        output.blocks.clear();
        output.blocks.resize(block_count, BlockData::default());
        self.cursors.clear();
        self.cursors.resize(block_count, 0);
        self.mark_live(draft, flow, &mut output.blocks);
        let size = self.allot(draft, flow, &mut output.blocks);
        output.nodes.resize(size, draft.function.nodes[0]);
        let located = if draft.has_locations { size } else { 0 };
        output.locations.resize(located, SourceLoc::NONE);
        output.lists.clear();
        output.edges.clone_from(&draft.function.edges);
        self.copy(draft, output);
    }

    /// Also counts each block's live parameters, in `params.end`.
    #[inline(never)]
    fn mark_live(&mut self, draft: &Draft, flow: &Flow, blocks: &mut [BlockData]) {
        let function = &draft.function;
        self.numbers.clear();
        self.numbers.resize(function.nodes.len(), DEAD);
        self.numbers[function[Block(0)].params.range()].fill(LIVE);
        let has_dead_blocks = flow.order().len() < blocks.len();
        for &effect in &draft.effects {
            if !has_dead_blocks || flow.cfg.is_reachable(draft.places[effect.index()].block) {
                self.numbers[effect.index()] = LIVE;
            }
        }
        let count = function.nodes.len();
        let (nodes, places) = (&function.nodes[..count], &draft.places[..count]);
        let (mut numbers, mut cursors) = (&mut self.numbers[..count], &mut self.cursors[..]);
        for index in (0..count).rev() {
            if numbers[index] == DEAD {
                continue;
            }
            let node = &nodes[index];
            if is_special(node) {
                self.mark_from(Value(index as u32), draft, flow, blocks);
                (numbers, cursors) = (&mut self.numbers[..count], &mut self.cursors[..]);
                continue;
            }
            cursors[places[index].block.index()] += 1;
            for_operands(&mut { *node }, |operand| numbers[operand.index()] = LIVE);
        }
    }

    /// Marks what the node under the sweep needs, and follows whatever of that the sweep has passed.
    #[inline]
    fn mark_from(&mut self, sweep: Value, draft: &Draft, flow: &Flow, blocks: &mut [BlockData]) {
        let (function, mut next) = (&draft.function, Some(sweep));
        while let Some(value) = next {
            let mut mark = |input: Value| {
                let was = std::mem::replace(&mut self.numbers[input.index()], LIVE);
                if input > sweep && was == DEAD {
                    self.passed.push(input);
                }
            };
            let (node, block) = (&function[value], draft.places[value.index()].block);
            self.cursors[block.index()] += 1;
            if node.op == Opcode::Param {
                blocks[block.index()].params.end += 1;
                let index = value.0 - function[block].params.start;
                for &(_, edge) in flow.cfg.predecessors(block) {
                    mark(
                        function.lists[(function.edges[edge as usize].args.start + index) as usize],
                    );
                }
            } else {
                node.operands().iter().copied().for_each(&mut mark);
                function
                    .list(node.list())
                    .iter()
                    .copied()
                    .for_each(&mut mark);
                (1..node.result_nodes() + 1).for_each(|index| mark(value.offset(index)));
            }
            next = self.passed.pop();
        }
    }

    /// Gives each block its run of nodes, and returns how many there are.
    fn allot(&mut self, draft: &Draft, flow: &Flow, blocks: &mut [BlockData]) -> usize {
        let mut end = 0;
        for &block in flow.order() {
            let (data, start) = (&mut blocks[block.index()], end);
            end += std::mem::replace(&mut self.cursors[block.index()], start);
            let first_inst = start + data.params.end;
            *data = BlockData {
                params: Span {
                    start,
                    end: first_inst,
                },
                body: Span {
                    start: first_inst,
                    end,
                },
                ..draft.function[block]
            };
        }
        end as usize
    }

    #[inline(never)]
    fn copy(&mut self, draft: &Draft, output: &mut Function) {
        let count = draft.function.nodes.len();
        let (nodes, places) = (&draft.function.nodes[..count], &draft.places[..count]);
        let (numbers, cursors) = (&mut self.numbers[..count], &mut self.cursors[..]);
        let Function {
            nodes: copies,
            locations,
            lists,
            edges,
            blocks,
            ..
        } = output;
        let (copies, locations) = (&mut copies[..], &mut locations[..]);
        for index in 0..count {
            if numbers[index] == DEAD {
                continue;
            }
            let (node, place) = (&nodes[index], places[index]);
            // Hoisted nodes were made after their block's terminator, which must still come last.
            let number = if node.op.effects().ends() {
                blocks[place.block.index()].body.end - 1
            } else {
                let cursor = &mut cursors[place.block.index()];
                std::mem::replace(cursor, *cursor + 1)
            };
            numbers[index] = Value(number);
            if let Some(location) = locations.get_mut(number as usize) {
                *location = place.location;
            }
            let copy = &mut copies[number as usize];
            *copy = *node;
            for_operands(copy, |operand| *operand = numbers[operand.index()]);
            if is_special(node) {
                copy_lists(copy, &draft.function, numbers, lists, edges);
            }
        }
    }
}

/// Copies the arguments of a call or a return, and those that a branch passes to live parameters.
#[inline]
fn copy_lists(
    node: &mut Node,
    draft: &Function,
    numbers: &[Value],
    lists: &mut Vec<Value>,
    edges: &mut [Edge],
) {
    if node.op == Opcode::Return || node.op.format().is_call() {
        let args = draft.list(node.list()).iter();
        *node = node.with_span(Span::append(lists, args.map(|arg| numbers[arg.index()])));
        return;
    }
    for edge in &mut edges[node.edges().range()] {
        let start = lists.len();
        if !edge.args.is_empty() {
            for (arg, &param) in draft
                .list(edge.args)
                .iter()
                .zip(&numbers[draft[edge.block].params.range()])
            {
                if param != DEAD {
                    lists.push(numbers[arg.index()]);
                }
            }
        }
        edge.args = Span::new(start, lists.len());
    }
}

/// A loop over at most three operands, written out, since it runs several times for every node.
#[inline(always)]
pub(super) fn for_operands(node: &mut Node, mut visit: impl FnMut(&mut Value)) {
    if let [x, rest @ ..] = node.operands_mut() {
        visit(x);
        if let [y, rest @ ..] = rest {
            visit(y);
            if let [z, ..] = rest {
                visit(z);
            }
        }
    }
}
