//! Copies the live nodes of a draft, sorted by block. Unused block parameters go too.

use super::Draft;
use crate::Flow;
use isle_ir::{Block, BlockData, Function, Opcode, SourceLoc, Span, Value};

const DEAD: Value = Value(u32::MAX);
const LIVE: Value = Value(0);

#[derive(Default)]
pub(super) struct Compactor {
    /// Which operations the output has.
    pub opcodes: Vec<bool>,
    /// For each draft node, `DEAD` or `LIVE`, and later its new number.
    numbers: Vec<Value>,
    pending: Vec<Value>,
}

impl Compactor {
    pub fn run(&mut self, draft: &Draft, flow: &Flow, output: &mut Function) {
        output.blocks.clear();
        output
            .blocks
            .resize(draft.function.blocks.len(), BlockData::default());
        self.mark_live(draft, flow, output);
        self.number(draft, flow, output);
        self.copy(&draft.function, output);
        self.copy_locations(draft, output);
    }

    fn copy_locations(&self, draft: &Draft, output: &mut Function) {
        let count = draft.location.map_or(0, |_| output.nodes.len());
        output.locations.resize(count, SourceLoc::NONE);
        if count > 0 {
            for (number, place) in self.numbers.iter().zip(&draft.places) {
                if let Some(location) = output.locations.get_mut(number.index()) {
                    *location = place.location;
                }
            }
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if std::mem::replace(&mut self.numbers[value.index()], LIVE) == DEAD {
            self.pending.push(value);
        }
    }

    /// Also counts each block's live nodes in `body.end`, and its live parameters in `params.end`.
    fn mark_live(&mut self, draft: &Draft, flow: &Flow, output: &mut Function) {
        let function = &draft.function;
        self.numbers.clear();
        self.numbers.resize(function.nodes.len(), DEAD);
        function[Block(0)]
            .params
            .values()
            .for_each(|param| self.mark(param));
        for &effect in &draft.effects {
            if flow.cfg.is_reachable(draft.places[effect.index()].block) {
                self.mark(effect);
            }
        }
        while let Some(value) = self.pending.pop() {
            let (node, block) = (&function[value], draft.places[value.index()].block);
            output.blocks[block.index()].body.end += 1;
            node.operands()
                .iter()
                .for_each(|&operand| self.mark(operand));
            function
                .list(node.list())
                .iter()
                .for_each(|&arg| self.mark(arg));
            (1..=node.result_nodes()).for_each(|index| self.mark(value.offset(index)));
            if node.op == Opcode::Param {
                output.blocks[block.index()].params.end += 1;
                let index = (value.0 - function[block].params.start) as usize;
                for &(_, edge) in flow.cfg.predecessors(block) {
                    self.mark(function.list(function.edges[edge as usize].args)[index]);
                }
            }
        }
    }

    /// A counting sort. Hoisted nodes were made after their block's terminator, so it is put last.
    fn number(&mut self, draft: &Draft, flow: &Flow, output: &mut Function) {
        let mut start = 0;
        for &block in flow.order() {
            let data = &mut output.blocks[block.index()];
            let size = data.body.end;
            data.params = Span {
                start,
                end: start + data.params.end,
            };
            data.body = Span {
                start: data.params.end,
                end: start,
            };
            data.cold = draft.function[block].cold;
            start += size;
        }
        output.nodes.resize(start as usize, draft.function.nodes[0]);
        let nodes = draft.function.nodes.iter().zip(&draft.places);
        for (number, (node, place)) in self.numbers.iter_mut().zip(nodes) {
            if *number != DEAD && !node.op.effects().ends() {
                let next = &mut output.blocks[place.block.index()].body.end;
                *number = Value(*next);
                *next += 1;
            }
        }
        for &block in flow.order() {
            let next = &mut output.blocks[block.index()].body.end;
            self.numbers[draft.function.terminator(block).index()] = Value(*next);
            *next += 1;
        }
    }

    fn copy(&mut self, draft: &Function, output: &mut Function) {
        let Self {
            opcodes, numbers, ..
        } = self;
        opcodes.clear();
        opcodes.resize(Opcode::ALL.len(), false);
        output.lists.clear();
        output.edges.clone_from(&draft.edges);
        let renumber = |value: &Value| numbers[value.index()];
        for (mut node, &number) in draft
            .nodes
            .iter()
            .copied()
            .zip(&*numbers)
            .filter(|pair| *pair.1 != DEAD)
        {
            node.operands_mut()
                .iter_mut()
                .for_each(|operand| *operand = renumber(operand));
            if !node.list().is_empty() {
                node = node.with_span(Span::append(
                    &mut output.lists,
                    draft.list(node.list()).iter().map(renumber),
                ));
            } else if matches!(node.op, Opcode::Call | Opcode::Return) {
                node = node.with_span(Span::default());
            }
            for edge in &mut output.edges[node.edges().range()] {
                let passed = draft
                    .list(edge.args)
                    .iter()
                    .zip(&numbers[draft[edge.block].params.range()]);
                let live = passed
                    .filter(|pair| *pair.1 != DEAD)
                    .map(|pair| renumber(pair.0));
                edge.args = Span::append(&mut output.lists, live);
            }
            opcodes[node.op as usize] = true;
            output.nodes[number.index()] = node;
        }
    }
}
