//! Copies the blocks along a path to the end of a function's nodes, as straight code.

use super::Editor;
use crate::analysis::instructions;
use crate::rewrite::fold;
use isle_ir::{Block, Node, Span, Value};
use rustc_hash::FxHashMap;

pub(crate) type Renaming = FxHashMap<Value, Value>;

pub(crate) struct Transcript<'a> {
    pub editor: &'a mut Editor,
    /// The position of the first copy.
    pub start: usize,
    /// What each value of the path stands for at its end.
    pub latest: Renaming,
    /// The same for earlier paths, which have replaced their blocks.
    earlier: &'a Renaming,
}

impl<'a> Transcript<'a> {
    pub fn new(editor: &'a mut Editor, earlier: &'a Renaming) -> Self {
        Self {
            start: editor.function.nodes.len(),
            editor,
            latest: Renaming::default(),
            earlier,
        }
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.editor.function.nodes.len())
    }

    pub fn current(&self, value: Value) -> Value {
        let copy = self.latest.get(&value).or(self.earlier.get(&value));
        copy.copied().unwrap_or(value)
    }

    /// Folds constants, so that the path can follow a counter.
    pub fn push(&mut self, node: Node) -> Value {
        let can_fold = node.op.effects().is_pure() && node.op.arity() > 0;
        let folded = can_fold
            .then(|| fold(&self.editor.function, &node))
            .flatten();
        self.editor.push(folded.unwrap_or(node))
    }

    /// Copies all but the terminator. There must be no call, and no operation with two results. A
    /// block with one predecessor may have parameters too, if another edge to it has just folded.
    pub fn copy(&mut self, block: Block, arguments: Vec<Value>) {
        let params = self.editor.function[block].params.values();
        self.latest.extend(params.zip(arguments));
        for inst in instructions(&self.editor.function, block) {
            let mut node = self.editor[inst];
            for operand in node.operands_mut() {
                *operand = self.current(*operand);
            }
            self.editor.locate_at(inst);
            let copy = self.push(node);
            self.latest.insert(inst, copy);
        }
    }

    pub fn arguments(&self, edge: usize) -> Vec<Value> {
        let args = self
            .editor
            .function
            .list(self.editor.function.edges[edge].args);
        args.iter().map(|&arg| self.current(arg)).collect()
    }

    /// Copies the block that `edge` leads to.
    pub fn take(&mut self, edge: usize) {
        self.copy(self.editor.function.edges[edge].block, self.arguments(edge));
    }
}
