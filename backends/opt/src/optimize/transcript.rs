//! Copies the blocks along a path to the end of a function's nodes, as straight code.

use super::numbering::fold;
use isle_ir::{Block, Function, Node, Opcode, Span, Type, Value};
use rustc_hash::FxHashMap;

pub(super) type Renaming = FxHashMap<Value, Value>;

pub(super) struct Transcript<'a> {
    pub function: &'a mut Function,
    /// The position of the first copy.
    pub start: usize,
    /// What each value of the path stands for at its end.
    pub latest: Renaming,
    /// The same for earlier paths, which have replaced their blocks.
    earlier: &'a Renaming,
}

impl<'a> Transcript<'a> {
    pub fn new(function: &'a mut Function, earlier: &'a Renaming) -> Self {
        Self {
            start: function.nodes.len(),
            function,
            latest: Renaming::default(),
            earlier,
        }
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.function.nodes.len())
    }

    pub fn current(&self, value: Value) -> Value {
        let copy = self.latest.get(&value).or(self.earlier.get(&value));
        copy.copied().unwrap_or(value)
    }

    /// Folds constants, so that the path can follow a counter.
    pub fn push(&mut self, node: Node) -> Value {
        let can_fold = node.op.effects().is_pure() && node.op.arity() > 0;
        let folded = can_fold.then(|| fold(self.function, &node)).flatten();
        self.function.push(folded.unwrap_or(node))
    }

    /// Copies all but the terminator. There must be no call, and no operation with two results. A
    /// block with one predecessor may have parameters too, if another edge to it has just folded.
    pub fn copy(&mut self, block: Block, arguments: Vec<Value>) {
        let params = self.function[block].params.values();
        self.latest.extend(params.zip(arguments));
        for inst in instructions(self.function, block) {
            let mut node = self.function[inst];
            for operand in node.operands_mut() {
                *operand = self.current(*operand);
            }
            let copy = self.push(node);
            self.latest.insert(inst, copy);
        }
    }

    pub fn arguments(&self, edge: usize) -> Vec<Value> {
        let args = self.function.list(self.function.edges[edge].args);
        args.iter().map(|&arg| self.current(arg)).collect()
    }

    /// Copies the block that `edge` leads to.
    pub fn take(&mut self, edge: usize) {
        self.copy(self.function.edges[edge].block, self.arguments(edge));
    }
}

/// The block's body without its terminator.
pub(super) fn instructions(
    function: &Function,
    block: Block,
) -> impl Iterator<Item = Value> + use<> {
    let body = function[block].body;
    (body.start..body.end - 1).map(Value)
}

pub(super) fn jump(edge: usize) -> Node {
    Node::new(Opcode::Jump, Type::I8, &[]).with_span(Span::new(edge, edge + 1))
}
