//! Makes one node: folds it, looks for an equal one, places it, and offers it to the rules.

use super::Rewriter;
use super::context::rules;
use super::table::key;
use isle_ir::eval::{evaluate, widen};
use isle_ir::{Block, Constants, Format, Function, Node, Opcode, Type, Value};

/// How deeply right sides may be simplified in turn. It bounds the work for one instruction.
pub(super) const MAX_DEPTH: u32 = 8;

/// The constant that `node` gives, if its operands are constants. A Spectre guard is not basic.
pub(crate) fn fold(function: &Function, node: &Node) -> Option<Node> {
    let mut operands = [0; 3];
    for (bits, &operand) in operands.iter_mut().zip(node.operands()) {
        *bits = function[operand].as_constant()?;
    }
    let from = function[node.operand(0)].ty;
    if !node.op.has_value() || !node.op.is_basic() || !node.ty.is_basic() || !from.is_basic() {
        return None;
    }
    let bits = evaluate(node, from, operands).ok()?;
    // Which NaN comes out is the hardware's choice.
    let is_nan = node.ty.is_float() && widen(node.ty, bits).is_nan();
    (!is_nan).then(|| Node::constant(node.ty, bits))
}

impl Rewriter<'_> {
    #[inline]
    pub(super) fn node(&self, value: Value) -> &Node {
        &self.draft.function[value]
    }

    pub(super) fn constants(&self) -> &Constants {
        &self.draft.function.constants
    }

    #[inline]
    pub(super) fn constant_bits(&self, value: Value) -> Option<u64> {
        self.node(value).as_constant()
    }

    #[inline]
    pub(super) fn is_ready_in(&self, value: Value, block: Block) -> bool {
        let place = self.draft.places[value.index()].block;
        place == block || self.flow.cfg.dominates(place, block)
    }

    /// A value that equals `like` with these operands. It has one result, and touches no memory.
    ///
    /// Nodes are passed in this way, and not by value, because about half are found in the table and
    /// never need to be put together.
    #[inline(always)]
    pub(super) fn make<const N: usize>(&mut self, like: &Node, mut operands: [Value; N]) -> Value {
        let mut sorted = operands;
        if let [x, y] = &mut sorted[..]
            && like.op.is_commutative()
        {
            (*x, *y) = ((*x).min(*y), (*x).max(*y));
        }
        let (entry, found) = self.tables.numbers.entry(key(like, sorted));
        if let Some(value) = found.filter(|&value| self.is_ready_in(value, self.block)) {
            return value;
        }
        let starts_with_constant = self.node(operands[0]).op.is_constant();
        if N == 2 && starts_with_constant && like.op.is_commutative() {
            operands.swap(0, 1);
        }
        let made = self.draft.push_like(like, operands, self.block);
        let value = self.settle(made, starts_with_constant);
        self.tables.numbers.set(entry, value);
        value
    }

    /// As [`Self::make`], where speed does not matter.
    pub(super) fn make_node(&mut self, node: &Node) -> Value {
        let [x, y, z] = [0, 1, 2].map(|index| node.operand(index));
        match node.op.arity() {
            0 => self.make_leaf(node),
            1 => self.make(node, [x]),
            2 => self.make(node, [x, y]),
            _ if node.op.format() == Format::Select => {
                let condition = self.simple_condition(x);
                self.make(node, [condition, y, z])
            }
            _ => self.make(node, [x, y, z]),
        }
    }

    /// Gives what a new node folds or simplifies to. If it is the node itself, that gets its place.
    fn settle(&mut self, made: Value, may_fold: bool) -> Value {
        if may_fold && let Some(constant) = fold(&self.draft.function, self.node(made)) {
            return self.make_leaf(&constant);
        }
        if let Some(simpler) = self.apply_rules(made) {
            return simpler;
        }
        if !self.node(made).op.effects().is_pure() {
            self.draft.effects.push(made);
        } else if self.is_in_loop && !self.starts_here(made) {
            self.draft.places[made.index()].block = self.place_for(self.node(made));
        }
        made
    }

    /// The value of an operation that the target has, and its flag, which is the next node.
    pub(super) fn make_with_flag(&mut self, mut node: Node) -> [Value; 2] {
        if node.op.is_commutative() && self.node(node.operand(0)).op.is_constant() {
            node.operands_mut().swap(0, 1);
        }
        let (entry, found) = self.tables.numbers.entry(node.key());
        let found = found.filter(|&value| self.is_ready_in(value, self.block));
        let value = found.unwrap_or_else(|| {
            let place = self.place_for(&node);
            let made = self.draft.push(node, place);
            (self.draft).push(Node::new(Opcode::Result, Type::I8, &[made]), place);
            self.tables.numbers.set(entry, made);
            made
        });
        [value, value.offset(1)]
    }

    /// A pure node without operands. Lowering makes those where it needs them.
    #[inline(always)]
    pub(super) fn make_leaf(&mut self, node: &Node) -> Value {
        let (entry, found) = self.tables.numbers.entry(node.key());
        if let Some(value) = found {
            return value;
        }
        let value = self.draft.push_like(node, [], Block(0));
        if !node.ty.is_basic() && !node.ty.is_vector() && !self.support.has(node.op, node.ty) {
            // Another block could not use what an expansion makes, so it is not remembered.
            return rules::constructor_expand_wide(self, value).unwrap_or(value);
        }
        self.tables.numbers.set(entry, value);
        value
    }

    #[inline(always)]
    fn apply_rules(&mut self, value: Value) -> Option<Value> {
        let (may_simplify, node) = (self.depth < self.max_depth, self.node(value));
        let is_basic = node.op.is_basic() && node.ty.is_basic() && !self.has_pairs;
        self.depth += 1;
        let result = if is_basic {
            self.apply_basic_rules(value, may_simplify)
        } else {
            self.apply_any_rules(value, may_simplify)
        };
        self.depth -= 1;
        result
    }

    #[inline(always)]
    fn apply_basic_rules(&mut self, value: Value, may_simplify: bool) -> Option<Value> {
        if may_simplify && let Some(simpler) = rules::constructor_simplify(self, value) {
            return Some(simpler);
        }
        let node = self.node(value);
        if self.support.has(node.op, node.ty) {
            return None;
        }
        rules::constructor_expand(self, value)
    }

    /// Each set of rules sees only the types that it was written for.
    #[inline(never)]
    fn apply_any_rules(&mut self, value: Value, may_simplify: bool) -> Option<Value> {
        let node = *self.node(value);
        let is_pair = |&operand: &Value| self.node(operand).ty == Type::I128;
        if node.ty == Type::I128 || node.operands().iter().any(is_pair) {
            self.has_pairs = true;
            return rules::constructor_split(self, value);
        }
        if node.op.is_basic() && node.ty.is_basic() {
            return self.apply_basic_rules(value, may_simplify);
        }
        if let Some(half) = self.known_half(&node) {
            return Some(half);
        }
        let bits = node.ty.bits().max(self.node(node.operand(0)).ty.bits());
        if bits > self.support.vector_bits() {
            return self.by_halves(&node);
        }
        let simpler = may_simplify.then(|| rules::constructor_simplify_wide(self, value));
        match simpler.flatten() {
            None if self.support.covers(&self.draft.function, &node) => None,
            None if bits <= 128 => rules::constructor_expand_wide(self, value),
            None => rules::constructor_expand_wide(self, value).or_else(|| self.by_halves(&node)),
            simpler => simpler,
        }
    }

    /// A value that is zero exactly when `condition` is.
    pub(super) fn simple_condition(&mut self, mut condition: Value) -> Value {
        for _ in 0..self.max_depth {
            match rules::constructor_simplify_condition(self, condition) {
                Some(simpler) => condition = simpler,
                None => break,
            }
        }
        condition
    }

    /// Simplifies the operand of a branch or a trap.
    #[inline]
    pub(super) fn with_simple_condition(&mut self, mut node: Node) -> Node {
        let condition = self.simple_condition(node.operand(0));
        node.set_operand(0, condition);
        node.with_type(self.node(condition).ty)
    }
}
