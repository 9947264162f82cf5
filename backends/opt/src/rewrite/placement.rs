//! Chooses the block for a new node: its own, or one before the loops that do not change it.

use super::Rewriter;
use isle_ir::{Block, MemFlags, Node, Value};

impl Rewriter<'_> {
    /// A quick way to tell of most nodes that they cannot move: their first operand is in this block.
    #[inline]
    pub(super) fn starts_here(&self, value: Value) -> bool {
        self.draft.places[self.node(value).operand(0).index()].block == self.block
    }

    /// The node is pure. If one quick instruction makes it, it stays in a loop that calls: to keep it
    /// across the call would take a saved register, or a spill and a reload.
    #[inline]
    pub(super) fn place_for(&self, node: &Node) -> Block {
        let is_quick = || (self.support.cost)(node.op).latency <= 1;
        self.flow.hoist(self.block, |header, before| {
            (node.operands().iter()).all(|&operand| self.is_ready_in(operand, before))
                && !(self.tables.loop_calls[header.index()] && is_quick())
        })
    }

    /// A load stays below the checks that precede it, unless it promises that it needs none. Even
    /// then it stays below its address, and so below any Spectre guard that computes that.
    #[inline]
    pub(super) fn place_for_load(&self, load: &Node) -> Block {
        if !load.flags().contains(MemFlags::CAN_MOVE | MemFlags::NOTRAP) {
            return self.block;
        }
        self.flow.hoist(self.block, |_, before| {
            self.is_ready_in(load.operand(0), before)
                && self.tables.memory.is_same_after(before, self.source, load)
        })
    }
}
