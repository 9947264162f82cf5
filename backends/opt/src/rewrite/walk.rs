//! Walks the source in reverse postorder and rebuilds each instruction in the draft.

use super::Rewriter;
use super::compact::for_operands;
use super::context::rules;
use crate::edit::jump;
use isle_ir::eval::{chosen_edge, overflows};
use isle_ir::{Block, BlockData, Format, Node, Opcode, SourceLoc, Span, Type, Value};

impl Rewriter<'_> {
    pub(super) fn rewrite_function(&mut self) {
        self.reset();
        for &block in self.flow.cfg.order() {
            self.block = block;
            self.is_in_loop = self.flow.depth(block) > 0;
            self.tables.is_dead[block.index()] = self.folded_a_branch && self.is_cut_off();
            let data = self.source[block];
            let params = self.rewrite_params(data.params);
            self.tables.memory.enter(block, self.flow);
            self.rewrite_body(data.body);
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
        draft.has_locations = !source.locations.is_empty();
        draft.location = SourceLoc::NONE;
        draft.effects.clear();
        draft.function.nodes.clear();
        draft.function.blocks.clone_from(&source.blocks);
        draft.function.edges.clone_from(&source.edges);
        draft.function.lists.clone_from(&source.lists);
        draft.function.constants.clone_from(&source.constants);
        tables.renamed.resize(source.nodes.len(), Value(0));
        tables.memory.start(source, flow);
        tables.is_dead.resize(source.blocks.len(), false);
        tables.numbers.reset(source.nodes.len());
        tables.has_remainders = false;
        if flow.has_cycles {
            tables.params.compute(source, &flow.cfg);
            flow.mark_calling_loops(source, &mut tables.loop_calls);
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

    #[inline]
    fn rename_list(&mut self, list: Span) {
        if list.is_empty() {
            return;
        }
        for value in &mut self.draft.function.lists[list.range()] {
            *value = self.tables.renamed[value.index()];
        }
    }

    #[inline]
    fn push_effect(&mut self, node: Node) -> Value {
        let inst = self.draft.push(node, self.block);
        self.draft.effects.push(inst);
        inst
    }

    #[inline(never)]
    fn rewrite_body(&mut self, body: Span) {
        use Format::*;
        let source = self.source;
        for (inst, node) in body.values().zip(&source.nodes[body.range()]) {
            if let Some(&location) = source.locations.get(inst.index()) {
                self.draft.location = location;
            }
            self.tables.renamed[inst.index()] = match node.op.format() {
                Const => self.make_leaf(node),
                Load(_) => self.make_load(node, self.operands::<1>(node)[0]),
                Unary | Convert(..) => self.make::<1>(node, self.operands(node)),
                Binary | Shift | IntCompare => {
                    self.tables.has_remainders |= matches!(node.op, Opcode::Urem | Opcode::Srem);
                    self.make::<2>(node, self.operands(node))
                }
                Result => continue,
                Store(_) => {
                    self.make_store(node, self.operands(node));
                    continue;
                }
                _ => {
                    self.rewrite_other(inst, *node);
                    continue;
                }
            };
        }
    }

    #[inline(always)]
    fn operands<const N: usize>(&self, node: &Node) -> [Value; N] {
        std::array::from_fn(|index| self.tables.renamed[node.operand(index).index()])
    }

    #[inline(never)]
    fn rewrite_other(&mut self, inst: Value, mut node: Node) {
        for_operands(&mut node, |operand| {
            *operand = self.tables.renamed[operand.index()]
        });
        self.tables.renamed[inst.index()] = match node.op.format() {
            _ if node.op.effects().ends() => return self.rewrite_terminator(node),
            Format::Call | Format::CallIndirect => return self.rewrite_call(inst, node),
            Format::Overflow | Format::Carry => return self.rewrite_overflow(inst, node),
            Format::CondTrap => return self.rewrite_check(node),
            _ if node.op.effects().is_ordered() => {
                self.tables.memory.change_all();
                self.push_effect(node)
            }
            _ => self.make_node(&node),
        };
    }

    fn rewrite_check(&mut self, node: Node) {
        let node = self.with_simple_condition(node);
        let harmless = |bits: u64| (bits == 0) != (node.op == Opcode::Trapz);
        if !self.constant_bits(node.operand(0)).is_some_and(harmless) {
            self.make_node(&node);
        }
    }

    fn rewrite_overflow(&mut self, inst: Value, node: Node) {
        let results = (self.fold_overflow(&node))
            .or_else(|| self.expand_overflow(node))
            .unwrap_or_else(|| self.make_with_flag(node));
        self.tables.renamed[inst.index()..][..2].copy_from_slice(&results);
    }

    fn fold_overflow(&mut self, node: &Node) -> Option<[Value; 2]> {
        let result = super::fold(&self.draft.function, node)?;
        let (x, y) = (
            self.constant_bits(node.operand(0))?,
            self.constant_bits(node.operand(1))?,
        );
        let flag = Node::constant(Type::I8, overflows(node.op, node.ty, x, y).into());
        Some([result, flag].map(|constant| self.make_node(&constant)))
    }

    fn expand_overflow(&mut self, node: Node) -> Option<[Value; 2]> {
        if self.support.has(node.op, node.ty) {
            return None;
        }
        let unused = self.draft.push(node, self.block);
        let result = rules::constructor_wrapped_result(self, unused)?;
        Some([
            result,
            rules::constructor_overflow_flag(self, unused, result)?,
        ])
    }

    fn rewrite_call(&mut self, inst: Value, node: Node) {
        self.rename_list(node.list());
        let call = self.push_effect(node);
        self.tables.memory.change_all();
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
