//! Machine blocks and their edges.
//!
//! A branch to a block with several predecessors goes through a block of its own, where the
//! allocator can put moves. The parameters of a block with one predecessor are just its arguments.

use super::{BlockState, Lower};
use crate::machine::Inst;
use crate::{Label, Target};
use isle_ir::{Block, Opcode, Span};
use isle_regalloc::MachineBlock;

impl<T: Target> Lower<'_, T> {
    fn is_join(&self, block: Block) -> bool {
        self.flow.cfg.predecessors(block).len() > 1
    }

    /// Numbers the machine blocks, and fills in their successors and predecessors.
    pub(super) fn plan_blocks(&mut self) {
        let (body, flow) = (self.body, self.flow);
        self.out.shape.blocks.clear();
        self.out.shape.neighbours.clear();
        self.out.edge_labels.resize(body.edges.len(), Label(0));
        self.scratch.labels.resize(body.blocks.len(), Label(0));
        self.scratch.split_edges.clear();
        self.scratch.latest_split.clear();
        self.scratch
            .latest_split
            .resize(body.blocks.len(), Label(0));
        for &block in flow.order() {
            self.scratch.labels[block.index()] =
                self.add_block(flow.depth(block), self.is_cold(block), None);
            let branch = self.node(body.terminator(block));
            if branch.op != Opcode::Jump {
                branch
                    .edges()
                    .range()
                    .for_each(|edge| self.split_if_needed(block, edge));
            }
        }
        flow.order()
            .iter()
            .for_each(|&block| self.link_successors(block));
        self.link_predecessors();
        self.scratch.blocks.clear();
        self.scratch
            .blocks
            .resize(self.out.shape.blocks.len(), BlockState::default());
    }

    fn is_cold(&self, block: Block) -> bool {
        let traps = self.node(self.body.terminator(block)).op == Opcode::Trap;
        block != Block(0) && (self.body[block].cold || traps)
    }

    fn add_block(&mut self, depth: u32, cold: bool, edge: Option<usize>) -> Label {
        let is_edge = edge.is_some();
        self.scratch
            .split_edges
            .push(edge.unwrap_or_default() as u32);
        self.out.shape.blocks.push(MachineBlock {
            depth,
            cold,
            is_edge,
            ..MachineBlock::default()
        });
        Label(self.out.shape.blocks.len() as u32 - 1)
    }

    /// The entries of a jump table that agree share one block.
    fn split_if_needed(&mut self, source: Block, index: usize) {
        let (body, edge) = (self.body, self.body.edges[index]);
        if !self.is_join(edge.block) {
            return;
        }
        let mut label = self.scratch.latest_split[edge.block.index()];
        let earlier = body.edges[self.scratch.split_edges[label.index()] as usize];
        if label.0 <= self.scratch.labels[source.index()].0
            || body.list(earlier.args) != body.list(edge.args)
        {
            let depth = self.flow.depth(source).min(self.flow.depth(edge.block));
            label = self.add_block(
                depth,
                self.is_cold(source) || self.is_cold(edge.block),
                Some(index),
            );
            self.scratch.latest_split[edge.block.index()] = label;
        }
        self.out.edge_labels[index] = label;
    }

    fn link_successors(&mut self, block: Block) {
        let label = self.scratch.labels[block.index()];
        let branch = self.node(self.body.terminator(block));
        let start = self.out.shape.neighbours.len();
        for index in branch.edges().range() {
            let target = self.body.edges[index].block;
            if branch.op == Opcode::Jump || !self.is_join(target) {
                self.out.edge_labels[index] = self.scratch.labels[target.index()];
            } else if self.scratch.split_edges[self.out.edge_labels[index].index()] as usize
                != index
            {
                continue;
            }
            self.out
                .shape
                .neighbours
                .push(Block(self.out.edge_labels[index].0));
        }
        let shape = &mut self.out.shape;
        shape.blocks[label.index()].successors = Span::new(start, shape.neighbours.len());
        let splits = shape
            .blocks
            .iter_mut()
            .zip(&self.scratch.split_edges)
            .skip(label.index() + 1);
        for (split, &edge) in splits.take_while(|pair| pair.0.is_edge) {
            let target = self.scratch.labels[self.body.edges[edge as usize].block.index()];
            split.successors = Span::append(&mut shape.neighbours, [Block(target.0)]);
        }
    }

    fn link_predecessors(&mut self) {
        let shape = &mut self.out.shape;
        for successor in &shape.neighbours {
            shape.blocks[successor.index()].predecessors.end += 1;
        }
        let mut next = shape.neighbours.len();
        for block in &mut shape.blocks {
            let count = block.predecessors.len();
            block.predecessors = Span::new(next, next);
            next += count;
        }
        shape.neighbours.resize(next, Block(0));
        for source in 0..shape.blocks.len() {
            for position in shape.blocks[source].successors.range() {
                let filled = &mut shape.blocks[shape.neighbours[position].index()].predecessors;
                shape.neighbours[filled.end as usize] = Block(source as u32);
                filled.end += 1;
            }
        }
    }

    /// Passes the arguments of the current block's edges, other than those of a jump to a join.
    pub(super) fn lower_edges(&mut self) {
        let body = self.body;
        let first = self.scratch.labels[self.block.index()].index() + 1;
        for index in first..self.out.shape.blocks.len() {
            if !self.out.shape.blocks[index].is_edge {
                break;
            }
            self.lower_jump(self.scratch.split_edges[index], Label(index as u32));
            let run = self.take_run();
            self.scratch.blocks[index].runs = Span::append(&mut self.scratch.runs, [run]);
        }
        for edge in body.successors(self.block) {
            for (param, &arg) in body[edge.block].params.values().zip(body.list(edge.args)) {
                if !self.is_join(edge.block) && self.is_wanted(param) {
                    let reg = self.reg_of(arg);
                    self.define(param, reg);
                }
            }
        }
    }

    pub(super) fn lower_jump(&mut self, edge: u32, from: Label) {
        let edge = self.body.edges[edge as usize];
        if self.is_join(edge.block) {
            let start = self.scratch.block_regs.len();
            for &arg in self.body.list(edge.args) {
                let reg = self.argument_reg_of(arg);
                self.scratch.block_regs.push(reg);
            }
            self.scratch.blocks[from.index()].args =
                Span::new(start, self.scratch.block_regs.len());
        }
        self.out
            .insts
            .push(Inst::Jump(self.scratch.labels[edge.block.index()]));
    }

    pub(super) fn lower_params(&mut self, label: Label) {
        if self.is_join(self.block) {
            let start = self.scratch.block_regs.len();
            for param in self.body[self.block].params.values() {
                let reg = self.reg_of(param);
                self.scratch.block_regs.push(reg);
            }
            self.scratch.blocks[label.index()].params =
                Span::new(start, self.scratch.block_regs.len());
        }
    }
}
