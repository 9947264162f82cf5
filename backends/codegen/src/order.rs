//! Orders the blocks of an allocated function, so that most branches fall through.

use crate::machine::{Inst, MachineFunction};
use crate::{Emitter, Label, Target};
use isle_ir::Span;
use isle_regalloc::{Allocation, Shape, Width};

/// The order of the blocks in memory. The arrays are reused.
#[derive(Default)]
pub(crate) struct BlockOrder {
    pub order: Vec<Label>,
    /// The allocator's moves in each block.
    pub edits: Vec<Span>,
    /// The blocks that are a whole loop on long vectors, in order. Such a loop is worth aligning.
    pub vector_loops: Vec<Label>,
    positions: Vec<u32>,
}

impl BlockOrder {
    /// Blocks that only jump forwards or to a block with code are left out.
    pub fn compute<T: Target>(
        &mut self,
        function: &MachineFunction<T::Inst>,
        allocation: &Allocation,
        out: &mut Emitter<T::Branch>,
    ) {
        let shape = &function.shape;
        let mut next = 0;
        self.edits.clear();
        self.edits.extend(shape.blocks.iter().map(|block| {
            let start = next;
            next += allocation.moves[start..]
                .iter()
                .take_while(|edit| edit.step < block.steps.end)
                .count();
            Span::new(start, next)
        }));
        let only_jump = |index: usize| {
            let steps = shape.blocks[index].steps;
            match function.insts[shape.steps[steps.start as usize].inst as usize] {
                Inst::Jump(target) if self.edits[index].is_empty() => Some(target),
                _ => None,
            }
        };
        self.order.clear();
        for index in (0..shape.blocks.len()).rev() {
            match only_jump(index) {
                Some(target) if target.index() > index || only_jump(target.index()).is_none() => {
                    out.forward(Label(index as u32), target);
                }
                _ => self.order.push(Label(index as u32)),
            }
        }
        self.order.reverse();
        if self.order.len() > 2 {
            self.arrange(shape, out);
        }
        self.vector_loops.clear();
        if function.has_long_vectors {
            let loops = self
                .order
                .iter()
                .filter(|&&label| is_vector_loop(shape, label, out));
            self.vector_loops.extend(loops);
        }
    }

    fn arrange<B: crate::Branch>(&mut self, shape: &Shape, out: &Emitter<B>) {
        let successors = |label: Label| {
            shape
                .successors(&shape.blocks[label.index()])
                .iter()
                .map(|block| out.destination(Label(block.0)))
        };
        // The moves on an edge that leaves a loop go after the loop, just before their target.
        self.order.sort_by_key(|&label| {
            let block = &shape.blocks[label.index()];
            let leaves_loop = block.is_edge
                && shape.blocks[shape.predecessors(block)[0].index()].depth > block.depth;
            let target = successors(label)
                .next()
                .filter(|target| leaves_loop && target.0 > label.0);
            (
                block.cold,
                target.map_or(2 * label.0 + 1, |target| 2 * target.0),
            )
        });
        self.positions.resize(shape.blocks.len(), 0);
        for (position, label) in self.order.iter().enumerate() {
            self.positions[label.index()] = position as u32;
        }
        // A loop that ends with a jump to its top is turned, so that an exit test comes last and
        // falls out. That saves a jump in each round, for one on the way in. Only innermost loops
        // are turned, which keeps the work linear.
        let mut floor = 1;
        for end in 1..self.order.len() - 1 {
            let mut targets =
                successors(self.order[end]).map(|target| self.positions[target.index()] as usize);
            let Some(top) = targets.clone().filter(|&top| top <= end).min() else {
                continue;
            };
            if top >= floor && targets.nth(1).is_none() {
                let after = self.order[end + 1];
                let exits = |&label: &Label| {
                    successors(label).len() == 2 && successors(label).any(|next| next == after)
                };
                if let Some(test) = self.order[top..end].iter().rposition(exits) {
                    self.order[top..=end].rotate_left(test + 1);
                }
            }
            floor = end + 1;
        }
    }
}

fn is_vector_loop<B: crate::Branch>(shape: &Shape, label: Label, out: &Emitter<B>) -> bool {
    let block = &shape.blocks[label.index()];
    let mut successors = shape.successors(block).iter();
    let mut operands = (shape.steps[block.steps.range()].iter())
        .flat_map(|step| &shape.operands[step.operands.range()]);
    !block.cold
        && successors.any(|next| out.destination(Label(next.0)) == label)
        && operands.any(|operand| operand.reg.width() > Width::Bytes16)
}
