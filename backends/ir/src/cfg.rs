//! Block order, predecessors and dominators, in arrays that are reused between functions.
//!
//! Dominators come from the semi-NCA algorithm, which stays near-linear on long chains of
//! blocks with a common exit, where iterating over the tree is quadratic.

use crate::{Block, Edge, Span};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Info {
    /// Position in depth-first preorder, or `NONE` if unreachable.
    preorder: u32,
    /// Position in `order`.
    rank: u32,
    predecessors: Span,
    dominator: Block,
    /// The blocks that this one dominates have their `subtree.start` in here.
    subtree: Span,
}

/// A block during the dominator search. Fields other than `block` are preorder numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    dominator: u32,
    ancestor: u32,
    semi: u32,
    least_semi: u32,
}

/// The control-flow graph of the blocks that the entry reaches.
#[derive(Default)]
pub struct Cfg {
    order: Vec<Block>,
    info: Vec<Info>,
    predecessors: Vec<(Block, u32)>,
    vertices: Vec<Vertex>,
    stack: Vec<(Block, Span)>,
    path: Vec<u32>,
}

impl Cfg {
    /// Analyses `block_count` blocks, each of which leaves by the span `exits(block)` of `edges`.
    pub fn compute(&mut self, block_count: usize, edges: &[Edge], exits: impl Fn(Block) -> Span) {
        self.info.clear();
        self.info.resize(
            block_count,
            Info {
                preorder: NONE,
                ..Info::default()
            },
        );
        self.search(edges, &exits);
        self.collect_predecessors(edges, &exits);
        self.find_dominators();
        self.number_dominator_tree();
    }

    /// Reachable blocks in reverse postorder, close to the order of their numbers.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Whether some path from the entry leads to the block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.info[block.index()].preorder != NONE
    }

    /// The position of a reachable block in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.info[block.index()].rank
    }

    /// The source and the index of each edge into `block`.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[(Block, u32)] {
        &self.predecessors[self.info[block.index()].predecessors.range()]
    }

    /// The immediate dominator. The entry is its own.
    #[inline]
    pub fn dominator(&self, block: Block) -> Block {
        self.info[block.index()].dominator
    }

    /// Whether every path to the reachable block `b` passes through `a`.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.info[a.index()].subtree, self.info[b.index()].subtree);
        a.start <= b.start && b.start < a.end
    }

    fn search(&mut self, edges: &[Edge], exits: &impl Fn(Block) -> Span) {
        self.order.clear();
        self.vertices.clear();
        self.enter(Block(0), 0, exits(Block(0)));
        while let Some((block, pending)) = self.stack.last_mut() {
            let block = *block;
            if pending.is_empty() {
                self.order.push(block);
                self.stack.pop();
                continue;
            }
            // The successor that is searched last comes first in the order.
            let mut next = edges[pending.end as usize - 1].block;
            if pending.len() == 2 && edges[pending.start as usize].block > next {
                next = edges[pending.start as usize].block;
                pending.start += 1;
            } else {
                pending.end -= 1;
            }
            self.info[next.index()].predecessors.end += 1;
            if !self.is_reachable(next) {
                self.enter(next, self.info[block.index()].preorder, exits(next));
            }
        }
        self.order.reverse();
    }

    fn enter(&mut self, block: Block, parent: u32, exits: Span) {
        let number = self.vertices.len() as u32;
        self.info[block.index()].preorder = number;
        self.vertices.push(Vertex {
            block,
            dominator: parent,
            ancestor: parent,
            semi: number,
            least_semi: number,
        });
        self.stack.push((block, exits));
    }

    fn collect_predecessors(&mut self, edges: &[Edge], exits: &impl Fn(Block) -> Span) {
        let mut total = 0;
        for (rank, block) in self.order.iter().enumerate() {
            let info = &mut self.info[block.index()];
            let count = info.predecessors.len();
            info.rank = rank as u32;
            info.predecessors = Span::new(total, total);
            total += count;
        }
        self.predecessors.resize(total, (Block(0), 0));
        for &block in &self.order {
            for edge in exits(block).range() {
                let filled = &mut self.info[edges[edge].block.index()].predecessors;
                self.predecessors[filled.end as usize] = (block, edge as u32);
                filled.end += 1;
            }
        }
    }

    fn find_dominators(&mut self) {
        for number in (1..self.vertices.len()).rev() {
            let mut semi = self.vertices[number].dominator;
            let edges = self.info[self.vertices[number].block.index()].predecessors;
            // A lone predecessor is the parent, and needs no search.
            for edge in edges.range().filter(|_| edges.len() > 1) {
                let from = self.info[self.predecessors[edge].0.index()].preorder;
                semi = semi.min(self.least_semi(from, number as u32));
            }
            self.vertices[number].semi = semi;
            self.vertices[number].least_semi = semi;
        }
        for number in 1..self.vertices.len() {
            let Vertex {
                block,
                mut dominator,
                semi,
                ..
            } = self.vertices[number];
            while dominator > semi {
                dominator = self.vertices[dominator as usize].dominator;
            }
            self.vertices[number].dominator = dominator;
            self.info[block.index()].dominator = self.vertices[dominator as usize].block;
        }
    }

    /// The least semidominator among `from` and its ancestors that come after `current`.
    fn least_semi(&mut self, from: u32, current: u32) -> u32 {
        let mut top = from;
        while self.vertices[top as usize].ancestor > current {
            self.path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = self.vertices[top as usize];
            let vertex = &mut self.vertices[below as usize];
            vertex.ancestor = above.ancestor;
            vertex.least_semi = vertex.least_semi.min(above.least_semi);
            top = below;
        }
        self.vertices[from as usize].least_semi
    }

    fn number_dominator_tree(&mut self) {
        // First `subtree.end` counts descendants; then it is the next free number of each block.
        for &block in self.order[1..].iter().rev() {
            let Info {
                dominator, subtree, ..
            } = self.info[block.index()];
            self.info[dominator.index()].subtree.end += subtree.end + 1;
        }
        self.info[0].subtree = Span { start: 0, end: 1 };
        for &block in &self.order[1..] {
            let Info {
                dominator, subtree, ..
            } = self.info[block.index()];
            let start = self.info[dominator.index()].subtree.end;
            self.info[dominator.index()].subtree.end += subtree.end + 1;
            self.info[block.index()].subtree = Span {
                start,
                end: start + 1,
            };
        }
    }
}
