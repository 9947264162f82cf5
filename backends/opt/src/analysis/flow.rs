//! Natural loops, and a block order that keeps each loop together.
//!
//! A cycle with several entries is not a loop here: it is compiled correctly, and not optimised.

use isle_ir::{Block, Cfg, Function, Opcode, Value};
use std::ops::BitOrAssign;

/// The entry block is in no loop, so it stands for "none", and for the function as a whole.
const OUTSIDE: Block = Block(0);

#[derive(Clone, Copy, Default)]
struct Info {
    /// The header of the innermost loop around the block. A header is in its own loop.
    header: Block,
    /// For a header, the loop around its loop.
    parent: Block,
    /// For a header, some loop further out, to shorten searches.
    shortcut: Block,
    depth: u32,
    /// For a header, the number of blocks in the loop; then the loop's next free position in the
    /// order, and so at last the position after the loop.
    cursor: u32,
}

/// The control flow of one function. The arrays are reused.
#[derive(Default)]
pub struct Flow {
    /// The predecessors, dominators and order of the blocks.
    pub cfg: Cfg,
    /// Whether any edge leads backwards in reverse postorder.
    pub has_cycles: bool,
    info: Vec<Info>,
    order: Vec<Block>,
    pending: Vec<Block>,
}

impl Flow {
    /// Analyses a function, in place of the last one.
    pub fn compute(&mut self, function: &Function) {
        let exits = |block| function[function.terminator(block)].edges();
        self.cfg
            .compute(function.blocks.len(), &function.edges, exits);
        self.find_loops(function.blocks.len());
    }

    /// Brings everything else in line with `cfg`.
    pub fn find_loops(&mut self, block_count: usize) {
        self.info.clear();
        self.info.resize(block_count, Info::default());
        self.has_cycles = false;
        for rank in (1..self.cfg.order().len()).rev() {
            self.collect_loop(self.cfg.order()[rank]);
        }
        self.order.clear();
        self.order.extend(self.cfg.order());
        if self.has_cycles {
            self.arrange();
        }
    }

    /// Reachable blocks, each after its dominators, and each loop in one run.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block that holds `value`. The nodes must lie in this order, as the simplifier leaves them.
    pub fn block_of(&self, function: &Function, value: Value) -> Block {
        self.order[(self.order).partition_point(|&block| function[block].body.end <= value.0)]
    }

    /// How many loops enclose the block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.info[block.index()].depth
    }

    /// The header of the innermost loop that holds `block`.
    #[inline]
    pub fn header(&self, block: Block) -> Option<Block> {
        Some(self.info[block.index()].header).filter(|&header| header != OUTSIDE)
    }

    /// Whether `block` lies in the loop with this header, at any depth.
    pub fn encloses(&self, header: Block, block: Block) -> bool {
        let parent =
            |inner: &Block| Some(self.info[inner.index()].parent).filter(|&outer| outer != OUTSIDE);
        std::iter::successors(self.header(block), parent).any(|around| around == header)
    }

    /// If `order`, a tail of [`Self::order`], starts with a loop that holds no other and that one edge
    /// enters: its blocks, and that edge.
    #[inline]
    pub fn innermost_loop<'a>(&self, order: &'a [Block]) -> Option<(&'a [Block], usize)> {
        let header = self.header(order[0]).filter(|&header| header == order[0])?;
        let (blocks, entry) = self.whole_loop(order)?;
        let is_own = |&block: &Block| self.header(block) == Some(header);
        blocks.iter().all(is_own).then_some((blocks, entry))
    }

    /// As [`Self::innermost_loop`], but the loop may hold others.
    #[inline]
    pub fn whole_loop<'a>(&self, order: &'a [Block]) -> Option<(&'a [Block], usize)> {
        let header = self.header(order[0]).filter(|&header| header == order[0])?;
        let start = self.order.len() - order.len();
        let blocks = &order[..self.info[header.index()].cursor as usize - start];
        let sources = self.cfg.predecessors(header).iter();
        let mut entries = sources.filter(|edge| !self.cfg.dominates(header, edge.0));
        let &(_, entry) = entries.next()?;
        entries.next().is_none().then_some((blocks, entry as usize))
    }

    /// The least deep block before the loops around `block` to which work can move. `may_leave`
    /// is asked about each loop's header, and the block before it.
    #[inline]
    pub fn hoist(&self, block: Block, may_leave: impl Fn(Block, Block) -> bool) -> Block {
        const MAX_LOOPS_LEFT: usize = 16;
        let (mut best, mut current) = (block, block);
        for _ in 0..MAX_LOOPS_LEFT {
            let Some(header) = self.header(current) else {
                break;
            };
            current = self.cfg.dominator(header);
            if !may_leave(header, current) {
                break;
            }
            if self.depth(current) < self.depth(best) {
                best = current;
            }
        }
        best
    }

    /// Sets `marks[header]` to the union of the marks of all the blocks in that loop.
    pub fn mark_loops<M>(&self, marks: &mut Vec<M>, mark_of: impl Fn(Block) -> M)
    where
        M: Copy + Default + BitOrAssign,
    {
        marks.clear();
        marks.resize(self.info.len(), M::default());
        for &block in self.order.iter().rev() {
            let Some(header) = self.header(block) else {
                continue;
            };
            marks[header.index()] |= mark_of(block);
            if block == header {
                let inner = marks[header.index()];
                marks[self.info[header.index()].parent.index()] |= inner;
            }
        }
    }

    /// Sets `marks[header]` for the loops that make a call on a path that is not cold.
    pub fn mark_calling_loops(&self, function: &Function, marks: &mut Vec<bool>) {
        self.mark_loops(marks, |block| {
            let mut nodes = function.nodes[function[block].body.range()].iter();
            !function[block].cold
                && nodes.any(|node| matches!(node.op, Opcode::Call | Opcode::CallIndirect))
        });
    }

    /// Walks back from the latches of `header`. Inner loops are already known, and are stepped over.
    fn collect_loop(&mut self, header: Block) {
        for &(source, _) in self.cfg.predecessors(header) {
            if self.cfg.rank(source) >= self.cfg.rank(header) {
                self.has_cycles = true;
                self.pending
                    .extend(self.cfg.dominates(header, source).then_some(source));
            }
        }
        if self.pending.is_empty() {
            return;
        }
        self.info[header.index()] = Info {
            header,
            shortcut: header,
            cursor: 1,
            ..Info::default()
        };
        while let Some(mut block) = self.pending.pop() {
            if self.header(block).is_none() {
                self.info[block.index()].header = header;
                self.info[header.index()].cursor += 1;
            } else {
                block = self.outermost(self.info[block.index()].header);
                if block == header {
                    continue;
                }
                self.info[block.index()].parent = header;
                self.info[block.index()].shortcut = header;
                self.info[header.index()].cursor += self.info[block.index()].cursor;
            }
            self.pending
                .extend(self.cfg.predecessors(block).iter().map(|edge| edge.0));
        }
    }

    fn outermost(&mut self, mut header: Block) -> Block {
        while self.info[header.index()].shortcut != header {
            let further = self.info[self.info[header.index()].shortcut.index()].shortcut;
            self.info[header.index()].shortcut = further;
            header = further;
        }
        header
    }

    /// Deals out positions in reverse postorder; a header reserves room for its whole loop.
    fn arrange(&mut self) {
        for &block in self.cfg.order() {
            let Info {
                header,
                parent,
                cursor: size,
                ..
            } = self.info[block.index()];
            if header == block && block != OUTSIDE {
                let Info { cursor, depth, .. } = self.info[parent.index()];
                self.info[parent.index()].cursor += size;
                self.info[block.index()].cursor = cursor;
                self.info[block.index()].depth = depth + 1;
            }
            self.order[self.info[header.index()].cursor as usize] = block;
            self.info[header.index()].cursor += 1;
            self.info[block.index()].depth = self.info[header.index()].depth;
        }
    }
}
