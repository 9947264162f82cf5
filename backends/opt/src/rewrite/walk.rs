//! Walks the source in reverse postorder and rebuilds each instruction in the draft.

use super::Rewriter;
use crate::edit::jump;
use isle_ir::eval::{chosen_edge, overflows};
use isle_ir::{Block, BlockData, Format, Node, Opcode, Span, Type, Value};

impl Rewriter<'_> {
    pub(super) fn rewrite_function(&mut self) {
        self.reset();
        for &block in self.flow.cfg.order() {
            self.block = block;
            self.tables.is_dead[block.index()] = self.folded_a_branch && self.is_cut_off();
            let data = self.source[block];
            let params = self.rewrite_params(data.params);
            self.tables.memory.enter(block, self.flow);
            for inst in data.body.values() {
                self.draft.location = self.source.locations.get(inst.index()).copied();
                self.rewrite_instruction(inst);
            }
            self.tables.memory.leave(block);
            let end = self.draft.function.nodes.len();
            self.draft.function.blocks[block.index()] = BlockData {
                params,
                body: Span::new(end - 1, end),
                ..data
            };
        }
    }

    fn reset(&mut self) {
        let Self {
            source,
            flow,
            draft,
            tables,
            ..
        } = self;
        draft.places.clear();
        draft.location = None;
        draft.effects.clear();
        draft.function.nodes.clear();
        draft.function.blocks.clone_from(&source.blocks);
        draft.function.edges.clone_from(&source.edges);
        draft.function.lists.clone_from(&source.lists);
        tables.renamed.resize(source.nodes.len(), Value(0));
        tables.memory.start(source, flow);
        tables.is_dead.resize(source.blocks.len(), false);
        tables.numbers.clear();
        // Clearing takes time in proportion to capacity, which one huge function would leave high.
        tables.numbers.shrink_to(4096.max(16 * source.nodes.len()));
        if flow.has_cycles {
            tables.params.compute(source, &flow.cfg);
        } else {
            tables.params.clear();
        }
    }

    fn is_behind(&self, source: Block) -> bool {
        self.flow.cfg.rank(source) < self.flow.cfg.rank(self.block)
    }

    /// Whether an edge into the current block may still be taken.
    fn is_open(&self, &(source, edge): &(Block, u32)) -> bool {
        let function = &self.draft.function;
        let exits = || function[function.terminator(source)].edges().range();
        !self.folded_a_branch
            || !self.is_behind(source)
            || !self.tables.is_dead[source.index()] && exits().contains(&(edge as usize))
    }

    fn is_cut_off(&self) -> bool {
        let cfg = &self.flow.cfg;
        let mut edges = cfg.predecessors(self.block).iter();
        edges.all(|edge| !self.is_open(edge) || cfg.dominates(self.block, edge.0))
    }

    /// A parameter that always gets one value is still made, to keep positions, but goes unused.
    fn rewrite_params(&mut self, params: Span) -> Span {
        let start = self.draft.function.nodes.len();
        for (index, param) in params.values().enumerate() {
            let made = self.draft.push(self.source[param], self.block);
            self.tables.renamed[param.index()] = match self.tables.params.only_value(param) {
                Some(value) => self.tables.renamed[value.index()],
                None => self.only_argument(index).unwrap_or(made),
            };
        }
        Span::new(start, self.draft.function.nodes.len())
    }

    fn only_argument(&self, index: usize) -> Option<Value> {
        let function = &self.draft.function;
        let mut args = self
            .flow
            .cfg
            .predecessors(self.block)
            .iter()
            .filter(|edge| self.is_open(edge))
            .map(|&(source, edge)| {
                self.is_behind(source)
                    .then(|| function.list(function.edges[edge as usize].args)[index])
            });
        let first = args.next()??;
        args.all(|arg| arg == Some(first)).then_some(first)
    }

    fn rename_list(&mut self, list: Span) {
        for value in &mut self.draft.function.lists[list.range()] {
            *value = self.tables.renamed[value.index()];
        }
    }

    fn push_effect(&mut self, node: Node) -> Value {
        let inst = self.draft.push(node, self.block);
        self.draft.effects.push(inst);
        inst
    }

    #[inline]
    fn rewrite_instruction(&mut self, inst: Value) {
        let mut node = self.source[inst];
        for operand in node.operands_mut() {
            *operand = self.tables.renamed[operand.index()];
        }
        self.tables.renamed[inst.index()] = match node.op.format() {
            Format::Result => return,
            Format::Overflow => return self.rewrite_overflow(inst, node),
            Format::Call | Format::CallIndirect => return self.rewrite_call(inst, node),
            Format::Jump
            | Format::Branch
            | Format::Return
            | Format::Trap
            | Format::TailCall
            | Format::TailCallIndirect => {
                return self.rewrite_terminator(node);
            }
            Format::Store(_) => {
                self.push_effect(node);
                self.tables.memory.write(self.source, &node);
                return self.remember_store(&node);
            }
            Format::Load(_) => self.make_load(node),
            Format::CondTrap => {
                let node = self.with_simple_condition(node);
                let harmless = |bits: u64| (bits == 0) != (node.op == Opcode::Trapz);
                if self.constant_bits(node.operand(0)).is_some_and(harmless) {
                    return;
                }
                self.make(node)
            }
            _ if node.op.effects().is_ordered() => {
                self.tables.memory.write(self.source, &node);
                self.push_effect(node)
            }
            Format::Carry => {
                let made = self.draft.push(node, self.block);
                let flag = Node::new(Opcode::Result, Type::I8, &[made]);
                self.tables.renamed[inst.index() + 1] = self.draft.push(flag, self.block);
                made
            }
            _ => self.make(node),
        };
    }

    fn rewrite_overflow(&mut self, inst: Value, node: Node) {
        let result = self.make(node);
        let constants = self
            .constant_bits(node.operand(0))
            .zip(self.constant_bits(node.operand(1)));
        self.tables.renamed[inst.index()] = result;
        self.tables.renamed[inst.index() + 1] = match constants {
            Some((x, y)) => self.make(Node::constant(
                Type::I8,
                overflows(node.op, node.ty, x, y).into(),
            )),
            None => result.offset(1),
        };
    }

    fn rewrite_call(&mut self, inst: Value, node: Node) {
        self.rename_list(node.list());
        let call = self.push_effect(node);
        self.tables.memory.write(self.source, &node);
        for result in self.source.results(inst).values() {
            let node = Node::new(Opcode::Result, self.source[result].ty, &[call]);
            self.tables.renamed[result.index()] = self.draft.push(node, self.block);
        }
    }

    fn rewrite_terminator(&mut self, mut node: Node) {
        self.rename_list(node.list());
        for edge in &self.source.edges[node.edges().range()] {
            self.rename_list(edge.args);
        }
        if node.op == Opcode::Brif {
            node = self.with_simple_condition(node);
        }
        if let Some(index) = self.only_edge(&node) {
            let edge = node.edges().start as usize + index;
            node = jump(edge);
            self.folded_a_branch = true;
        }
        self.push_effect(node);
    }

    /// The edge that a branch is sure to take, or one as good as any other.
    fn only_edge(&self, branch: &Node) -> Option<usize> {
        let &condition = branch.operands().first()?;
        if let Some(bits) = self.constant_bits(condition) {
            return Some(chosen_edge(branch, bits));
        }
        let function = &self.draft.function;
        let (first, rest) = function.edges[branch.edges().range()].split_first()?;
        let same_args = |args| function.list(args) == function.list(first.args);
        rest.iter()
            .all(|edge| edge.block == first.block && same_args(edge.args))
            .then_some(0)
    }
}
