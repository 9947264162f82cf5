//! The one way in which passes change a function's code.
//!
//! The editor holds a copy of the code, in which every value keeps its number until the end. A pass
//! may insert, replace and remove nodes, overwrite nodes and edges, and make blocks from the nodes
//! that it has pushed. [`Editor::finish`] then makes a valid function of it, in which
//! dead nodes remain and the nodes may lie in any order, until it is next simplified.

mod transcript;

pub(crate) use transcript::{Renaming, Transcript};

use crate::Flow;
use isle_ir::{Block, BlockData, Function, Node, Opcode, SourceLoc, Span, Type, Value};
use std::mem::swap;
use std::ops::Index;

/// What an edit has made of a node.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// The last node inserted before this one. Those that are earlier hang from that in turn.
    inserted: Option<Value>,
    replacement: Option<Value>,
    is_removed: bool,
}

#[derive(Default)]
pub(crate) struct Editor {
    /// Code without declarations. A node that is in no block, and was not inserted, is dropped.
    pub function: Function,
    /// As long as the edits so far have needed.
    fates: Vec<Fate>,
    /// The new number of each node.
    numbers: Vec<Value>,
    /// The source location for new nodes, if the function has locations.
    location: Option<SourceLoc>,
}

impl Index<Value> for Editor {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.function[value]
    }
}

impl Editor {
    /// Starts to edit a copy of `source`. The pass may go on reading `source`, and may give up.
    pub fn open(&mut self, source: &Function) -> &mut Self {
        self.function.nodes.clone_from(&source.nodes);
        self.function.blocks.clone_from(&source.blocks);
        self.function.edges.clone_from(&source.edges);
        self.function.lists.clone_from(&source.lists);
        self.function.locations.clone_from(&source.locations);
        self.location = source.locations.first().copied();
        self.function.constants.clone_from(&source.constants);
        self.fates.clear();
        self
    }

    /// Gives the nodes that are made from now on the source location of `origin`.
    pub fn locate_at(&mut self, origin: Value) {
        self.location = self.function.locations.get(origin.index()).copied();
    }

    /// Makes a node for [`Self::add_block`].
    pub fn push(&mut self, node: Node) -> Value {
        self.function.locations.extend(self.location);
        self.function.push(node)
    }

    /// Forgets the nodes from `start` on.
    pub fn truncate(&mut self, start: usize) {
        self.function.nodes.truncate(start);
        self.function.locations.truncate(start);
    }

    /// Makes a node just before `anchor`, with its source location.
    pub fn insert(&mut self, anchor: Value, node: Node) -> Value {
        self.locate_at(anchor);
        let value = self.push(node);
        self.fate(value).inserted = self.fate(anchor).inserted.replace(value);
        value
    }

    /// Takes out a node that nothing uses any more.
    pub fn remove(&mut self, value: Value) {
        self.fate(value).is_removed = true;
    }

    /// Takes out `old`, and makes its users use `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.remove(old);
        self.redirect(old, new);
    }

    /// Makes the users of `old` use `new`, but leaves `old` in its block.
    pub fn redirect(&mut self, old: Value, new: Value) {
        self.fate(old).replacement = Some(new);
    }

    /// Makes a block from nodes that have been pushed. It is cold if `like` is.
    pub fn add_block(&mut self, params: Span, body: Span, like: Block) -> Block {
        let like = self.function[like];
        self.function.blocks.push(BlockData {
            params,
            body,
            ..like
        });
        Block(self.function.blocks.len() as u32 - 1)
    }

    fn fate(&mut self, value: Value) -> &mut Fate {
        self.fates
            .resize(self.function.nodes.len(), Fate::default());
        &mut self.fates[value.index()]
    }

    /// Whether every block leads where it does in `source`.
    pub fn has_flow_of(&self, source: &Function) -> bool {
        let (edited, mut blocks) = (&self.function, (0..source.blocks.len() as u32).map(Block));
        let exits = |function: &Function, block| function[function.terminator(block)].edges();
        edited.blocks.len() == source.blocks.len()
            && edited
                .edges
                .iter()
                .map(|edge| edge.block)
                .eq(source.edges.iter().map(|edge| edge.block))
            && blocks.all(|block| exits(edited, block) == exits(source, block))
    }

    /// Writes the code to `output`. `flow` must be that of the edited code.
    pub fn finish(&mut self, output: &mut Function, flow: &Flow) {
        swap(&mut output.constants, &mut self.function.constants);
        if self.fates.is_empty() {
            // Every block is still a run of nodes, so no value needs a new number.
            swap(&mut output.nodes, &mut self.function.nodes);
            swap(&mut output.blocks, &mut self.function.blocks);
            swap(&mut output.edges, &mut self.function.edges);
            swap(&mut output.lists, &mut self.function.lists);
            swap(&mut output.locations, &mut self.function.locations);
            return;
        }
        self.fates
            .resize(self.function.nodes.len(), Fate::default());
        self.numbers.resize(self.function.nodes.len(), Value(0));
        output.nodes.clear();
        output.locations.clear();
        output.blocks.clear();
        (output.blocks).resize(self.function.blocks.len(), BlockData::default());
        for &block in flow.order() {
            let data = self.function[block];
            output.blocks[block.index()] = BlockData {
                params: self.lay_out(data.params, output),
                body: self.lay_out(data.body, output),
                ..data
            };
        }
        self.shorten_chains();
        self.renumber_inputs(output);
    }

    fn lay_out(&mut self, values: Span, output: &mut Function) -> Span {
        let (start, mut run) = (output.nodes.len(), Vec::new());
        for value in values.values() {
            let earlier = |value: &Value| self.fates[value.index()].inserted;
            run.extend(std::iter::successors(earlier(&value), earlier));
            while let Some(inserted) = run.pop() {
                self.emit(inserted, output);
            }
            self.emit(value, output);
        }
        Span::new(start, output.nodes.len())
    }

    #[inline]
    fn emit(&mut self, value: Value, output: &mut Function) {
        if !self.fates[value.index()].is_removed {
            self.numbers[value.index()] = output.push(self.function[value]);
            output
                .locations
                .extend(self.function.locations.get(value.index()));
        }
    }

    /// Points each replaced value straight at the end of its chain of replacements.
    fn shorten_chains(&mut self) {
        for start in 0..self.fates.len() {
            let next = |value: &Value| self.fates[value.index()].replacement;
            let end = std::iter::successors(self.fates[start].replacement, next).last();
            let mut link = start;
            while let Some(next) = self.fates[link].replacement {
                self.fates[link].replacement = end;
                link = next.index();
            }
        }
    }

    fn renumber_inputs(&self, output: &mut Function) {
        let number = |&value: &Value| {
            self.numbers[self.fates[value.index()]
                .replacement
                .unwrap_or(value)
                .index()]
        };
        for operand in output.nodes.iter_mut().flat_map(Node::operands_mut) {
            *operand = number(operand);
        }
        output.edges.clone_from(&self.function.edges);
        output.lists.clear();
        output.lists.extend(self.function.lists.iter().map(number));
    }
}

/// A jump along the edge at this position.
pub(crate) fn jump(edge: usize) -> Node {
    Node::new(Opcode::Jump, Type::I8, &[]).with_span(Span::new(edge, edge + 1))
}
