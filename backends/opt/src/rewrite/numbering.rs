//! Makes one node: folds it, looks for an equal one, places it, and offers it to the rules.

use super::Rewriter;
use super::context::rules;
use crate::analysis::memory::Version;
use isle_ir::eval::{evaluate, widen};
use isle_ir::{Block, Format, Function, MemFlags, Node, Opcode, Type, Value};

/// How deeply right sides may be simplified in turn. It bounds the work for one instruction.
const MAX_DEPTH: u32 = 8;

fn load_key(op: Opcode, ty: Type, address: Value, offset: i32, memory: Version) -> (u64, u64) {
    Node::new(op, ty, &[address, Value(memory)])
        .with_offset(offset)
        .key()
}

/// The constant that `node` gives, if its operands are constants. A Spectre guard is not basic.
#[inline]
pub(crate) fn fold(function: &Function, node: &Node) -> Option<Node> {
    let mut operands = [0; 3];
    for (bits, &operand) in operands.iter_mut().zip(node.operands()) {
        *bits = function[operand].as_constant()?;
    }
    if node.op.format() == Format::CondTrap || !node.op.is_basic() || !node.ty.is_basic() {
        return None;
    }
    let bits = evaluate(node, function[node.operand(0)].ty, operands).ok()?;
    // Which NaN comes out is the hardware's choice.
    let is_nan = node.ty.is_float() && widen(node.ty, bits).is_nan();
    (!is_nan).then(|| Node::constant(node.ty, bits))
}

impl Rewriter<'_> {
    #[inline]
    pub(super) fn node(&self, value: Value) -> &Node {
        &self.draft.function[value]
    }

    pub(super) fn constants(&self) -> &isle_ir::Constants {
        &self.source.constants
    }

    #[inline]
    pub(super) fn constant_bits(&self, value: Value) -> Option<u64> {
        self.node(value).as_constant()
    }

    #[inline]
    fn is_ready_in(&self, value: Value, block: Block) -> bool {
        let place = self.draft.places[value.index()].block;
        place == block || self.flow.cfg.dominates(place, block)
    }

    #[inline]
    fn find(&self, key: (u64, u64)) -> Option<Value> {
        self.tables
            .numbers
            .get(&key)
            .copied()
            .filter(|&value| self.is_ready_in(value, self.block))
    }

    /// A value that equals `node`, which must not touch memory or control flow.
    pub(super) fn make(&mut self, mut node: Node) -> Value {
        if node.op.arity() == 0 {
            return self.make_leaf(node);
        }
        if node.op.format() == Format::Select {
            node = self.with_simple_condition(node);
        }
        if let Some(constant) = fold(&self.draft.function, &node) {
            return self.make_leaf(constant);
        }
        let key = self.canonicalize(&mut node);
        if let Some(value) = self.find(key) {
            return value;
        }
        let is_pure = node.op.effects().is_pure();
        let ready = |_, block| {
            node.operands()
                .iter()
                .all(|&operand| self.is_ready_in(operand, block))
        };
        let place = if is_pure {
            self.flow.hoist(self.block, ready)
        } else {
            self.block
        };
        let made = self.draft.push(node, place);
        if node.op.format() == Format::Overflow {
            self.draft
                .push(Node::new(Opcode::Result, Type::I8, &[made]), place);
        }
        let value = self.apply_rules(made, &node).unwrap_or_else(|| {
            if !is_pure {
                self.draft.effects.push(made);
            }
            made
        });
        self.tables.numbers.insert(key, value);
        value
    }

    #[inline]
    pub(super) fn make_leaf(&mut self, node: Node) -> Value {
        *self
            .tables
            .numbers
            .entry(node.key())
            .or_insert_with(|| self.draft.push(node, Block(0)))
    }

    /// Puts a commutative operation's constant on the right, and gives the key of either order.
    #[inline]
    fn canonicalize(&self, node: &mut Node) -> (u64, u64) {
        if !node.op.is_commutative() {
            return node.key();
        }
        if self.node(node.operand(0)).op.is_constant() {
            node.operands_mut().swap(0, 1);
        }
        let mut sorted = *node;
        if sorted.operand(0) > sorted.operand(1) {
            sorted.operands_mut().swap(0, 1);
        }
        sorted.key()
    }

    fn apply_rules(&mut self, value: Value, node: &Node) -> Option<Value> {
        let mut result = None;
        self.depth += 1;
        if self.optimize && node.ty.is_basic() && self.depth <= MAX_DEPTH {
            result = rules::constructor_simplify(self, value);
        }
        if result.is_none() && !self.support.has(node.op, node.ty) {
            result = rules::constructor_expand(self, value);
        }
        self.depth -= 1;
        result
    }

    /// Simplifies the first operand of a node that only asks whether it is zero.
    pub(super) fn with_simple_condition(&mut self, mut node: Node) -> Node {
        for _ in 0..if self.optimize { MAX_DEPTH } else { 0 } {
            let Some(simpler) = rules::constructor_simplify_condition(self, node.operand(0)) else {
                break;
            };
            node.operands_mut()[0] = simpler;
        }
        if node.op.format() != Format::Select {
            node.ty = self.node(node.operand(0)).ty;
        }
        node
    }

    pub(super) fn make_load(&mut self, load: Node) -> Value {
        let memory = self.tables.memory.seen_by(self.source, &load);
        let key = load_key(load.op, load.ty, load.operand(0), load.offset(), memory);
        self.find(key).unwrap_or_else(|| {
            let value = self.draft.push(load, self.place_for_load(&load));
            if load.is_faulting_load() {
                self.draft.effects.push(value);
            }
            self.tables.numbers.insert(key, value);
            value
        })
    }

    /// A load stays below the checks that precede it, unless it promises that it needs none. Even
    /// then it stays below its address, and so below any Spectre guard that computes that.
    #[inline]
    fn place_for_load(&self, load: &Node) -> Block {
        if !load.flags().contains(MemFlags::CAN_MOVE | MemFlags::NOTRAP) {
            return self.block;
        }
        self.flow.hoist(self.block, |_, before| {
            self.is_ready_in(load.operand(0), before)
                && self.tables.memory.is_same_after(before, self.source, load)
        })
    }

    /// Lets loads from the version of memory that `store` has just begun use the stored value.
    pub(super) fn remember_store(&mut self, store: &Node) {
        if store.op == Opcode::Store {
            let key = load_key(
                Opcode::Load,
                store.ty,
                store.operand(1),
                store.offset(),
                self.tables.memory.seen_by(self.source, store),
            );
            self.tables.numbers.insert(key, store.operand(0));
        }
    }
}
