//! Decides which values a rule may take into the root's instruction.

use super::Lower;
use crate::{Reg, Target};
use isle_ir::{Block, Effects, Format, MemFlags, Node, Opcode, Type, Value};

/// How many single-use values may lie between a folded load and the root.
const MAX_FOLD_DEPTH: usize = 4;

/// How many nodes an operation may wait, to stand just before the reader of its flags.
const MAX_DELAY: u32 = 12;

/// The right to perform one load as part of the root. It can be neither copied nor cloned.
#[derive(Debug)]
pub struct Load(Value);

/// The address of a folded load.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The pointer.
    pub base: Value,
    /// Bytes added to the pointer.
    pub offset: i32,
}

impl<T: Target> Lower<'_, T> {
    pub(super) fn count_uses(&mut self) {
        let body = self.body;
        for &block in self.flow.order() {
            for inst in body[block].body.values() {
                let count = |input: Value| {
                    let state = &mut self.scratch.values[input.index()];
                    state.uses = state.uses.saturating_add(1);
                    state.user = inst;
                };
                let node = &body[inst];
                match node.op.has_value() {
                    false => body.inputs(node).for_each(count),
                    true => node.operands().iter().copied().for_each(count),
                }
            }
        }
    }

    /// Whether the value is defined in this block and used just once.
    #[inline]
    pub fn has_single_use(&self, value: Value) -> bool {
        self.scratch.values[value.index()].uses == 1
            && self.body[self.block].body.range().contains(&value.index())
    }

    /// A guess: uses in other branches count as later ones.
    #[inline]
    pub fn is_needed_later(&self, value: Value) -> bool {
        let precedes = |header: Block| value.0 < self.body[header].params.start;
        self.is_wanted(value) || self.flow.header(self.block).is_some_and(precedes)
    }

    /// Whether the block being lowered is inside a loop.
    pub fn is_in_loop(&self) -> bool {
        self.flow.depth(self.block) > 0
    }

    /// The overflow operation whose flag is `flag`, if the root follows it and alone uses the flag.
    pub fn adjacent_owner(&self, flag: Value) -> Option<Value> {
        let node = self.node(flag);
        let adjacent =
            node.op == Opcode::Result && flag.offset(1) == self.root && self.has_single_use(flag);
        adjacent
            .then(|| node.operand(0))
            .filter(|&owner| self.node(owner).op.has_value())
    }

    /// Whether only one node uses `value` from there up to the root, and no call lies between.
    /// A wrong answer costs only time: an earlier user would have the value computed again.
    pub fn is_first_needed_by_root(&self, value: Value) -> bool {
        let between = (value.0 + 1..=self.root.0).map(|index| self.node(Value(index)));
        let uses = |node: &&Node| node.operands().contains(&value);
        let is_call = |node: &Node| matches!(node.op, Opcode::Call | Opcode::CallIndirect);
        self.body[self.block].body.range().contains(&value.index())
            && self.root.0 - value.0 <= MAX_DELAY
            && between.clone().filter(uses).count() == 1
            && !between.clone().any(is_call)
    }

    /// A node shortly before the root that applies `op` to these operands, in either order, and that
    /// only the root's successors need.
    pub fn companion_of_root(&self, op: Opcode, [x, y]: [Value; 2]) -> Option<Value> {
        let first = self.body[self.block]
            .body
            .start
            .max(self.root.0.saturating_sub(MAX_DELAY));
        let found = (first..self.root.0).map(Value).rfind(|&value| {
            let node = self.node(value);
            node.op == op && (node.operands() == [x, y] || node.operands() == [y, x])
        })?;
        let mut between = (found.0 + 1..self.root.0).map(|index| self.node(Value(index)));
        let is_used_early = between.any(|node| node.operands().contains(&found));
        (self.is_wanted(found) && !is_used_early).then_some(found)
    }

    /// Defines a value before the root, which then needs no lowering of its own.
    pub fn define_early(&mut self, value: Value, reg: Reg) {
        self.define(value, reg);
        self.scratch.values[value.index()].reg = None;
    }

    /// The type and handle of a plain load, if it can be folded into the instruction being lowered.
    #[inline]
    pub fn offer_load(&mut self, value: Value) -> Option<(Type, Load)> {
        let node = self.node(value);
        (node.op == Opcode::Load && self.is_foldable(value)).then_some((node.ty, Load(value)))
    }

    /// As [`Self::offer_load`], for any integer load: the type in memory, the pointer, the offset
    /// and the handle.
    #[inline]
    pub fn offer_read(&mut self, value: Value) -> Option<(Type, Value, i32, Load)> {
        let node = self.node(value);
        let in_memory = match node.op {
            Opcode::Load if node.ty.is_int() => node.ty,
            Opcode::Uload8 | Opcode::Sload8 => Type::I8,
            Opcode::Uload16 | Opcode::Sload16 => Type::I16,
            Opcode::Uload32 | Opcode::Sload32 => Type::I32,
            _ => return None,
        };
        self.is_foldable(value)
            .then(|| (in_memory, node.operand(0), node.offset(), Load(value)))
    }

    fn is_foldable(&mut self, load: Value) -> bool {
        self.serves_only_root(load)
            && self.is_quiet_after(load)
            && (!self.node(load).is_faulting_load() || self.keeps_order_of_faults(load))
    }

    /// Folds an offered load into the instruction being lowered. Panics if it was taken already.
    pub fn take_load(&mut self, load: Load) -> Address {
        let state = &mut self.scratch.values[load.0.index()];
        assert!(!state.folded && state.reg.is_none(), "a load is used twice");
        (state.folded, state.user) = (true, self.root);
        self.note_fault(load.0);
        let node = self.node(load.0);
        Address {
            base: node.operand(0),
            offset: node.offset(),
        }
    }

    /// A value in between that has two users could be folded into both, and the load with it.
    fn serves_only_root(&self, mut value: Value) -> bool {
        for _ in 0..MAX_FOLD_DEPTH {
            if !self.has_single_use(value) || self.is_wanted(value) {
                return false;
            }
            value = self.scratch.values[value.index()].user;
            if value == self.root {
                return true;
            }
        }
        false
    }

    /// Whether no store, call or trap lies between `load` and the root.
    fn is_quiet_after(&mut self, load: Value) -> bool {
        let is_quiet =
            |inst: Value| matches!(self.body[inst].op.effects(), Effects::PURE | Effects::READS);
        self.quiet_from = self.extend_run(self.quiet_from, load, is_quiet);
        self.quiet_from <= load.offset(1)
    }

    /// Whether `load`, if it faults as part of the root, still does so before anything later can.
    fn keeps_order_of_faults(&mut self, load: Value) -> bool {
        // A division, for one, may test its divisor before it fetches its dividend.
        let root = self.node(self.root).op;
        if root.effects() == Effects::TRAPS && root.format() != Format::CondTrap {
            return false;
        }
        // The root's instructions have one trap code between them.
        let trap_code = |access: Value| self.body.accesses.trap_code(self.node(access).flags());
        if root.format().address_operand().is_some()
            && trap_code(self.root).is_some_and(|code| Some(code) != trap_code(load))
        {
            return false;
        }
        let waits = |inst: Value| {
            let (node, state) = (self.node(inst), &self.scratch.values[inst.index()]);
            // A `notrap` load may be safe only because `load` has not faulted, as after a null check.
            let is_safe_anywhere = node.op.effects() != Effects::READS
                || node.flags().contains(MemFlags::NOTRAP | MemFlags::CAN_MOVE);
            is_safe_anywhere || state.folded && state.user != self.root
        };
        self.faultless_from = self.extend_run(self.faultless_from, load, waits);
        self.faultless_from <= load.offset(1)
    }

    /// Extends a run of nodes that ends at the root back towards `load`, and gives its new start.
    /// Each search goes on from where the last one ended, so a block is scanned once.
    #[inline]
    fn extend_run(&self, start: Value, load: Value, belongs: impl Fn(Value) -> bool) -> Value {
        let mut start = start.min(self.root);
        while start > load.offset(1) && belongs(Value(start.0 - 1)) {
            start.0 -= 1;
        }
        start
    }
}
