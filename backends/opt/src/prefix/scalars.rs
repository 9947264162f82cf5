//! Computes a turn's scalar values somewhere else, and a few words for writing scalar code.

use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::edit::Editor;
use crate::rewrite::fold;
use isle_ir::{IntCC, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// Writes code at the end of an editor's nodes, for the moment at which some turn would start.
pub(crate) struct Scalars<'a> {
    pub editor: &'a mut Editor,
    pub turn: &'a Turn,
    pub induction: &'a Induction,
    /// What the header's parameters hold.
    state: Vec<Value>,
    /// The turn's values that never change, and that are at hand.
    fixed: FxHashMap<Value, Value>,
    /// What [`Self::at`] has made from this state.
    made: FxHashMap<(Value, i64), Value>,
}

impl<'a> Scalars<'a> {
    /// `given` says where each `param` of the turn is to be found.
    pub fn new(
        editor: &'a mut Editor,
        turn: &'a Turn,
        induction: &'a Induction,
        mut given: impl FnMut(&mut Editor, Value) -> Value,
    ) -> Self {
        let params = (turn.values()).filter(|&value| turn.code[value].op == Opcode::Param);
        let mut params = params.map(|param| (param, given(editor, param)));
        let state = params.by_ref().take(turn.next.len());
        Self {
            state: state.map(|param| param.1).collect(),
            fixed: params.collect(),
            made: FxHashMap::default(),
            editor,
            turn,
            induction,
        }
    }

    pub fn state(&self) -> &[Value] {
        &self.state
    }

    pub fn set_state(&mut self, param: usize, value: Value) {
        self.state[param] = value;
        self.made.clear();
    }

    /// One of the turn's values, as it is so many turns later. Only counters are stepped, and a
    /// load that it needs is made here and now.
    pub fn at(&mut self, value: Value, turns: i64) -> Value {
        if let Some(&known) = self.fixed.get(&value).or(self.made.get(&(value, turns))) {
            return known;
        }
        let made = if let Some(&param) = self.state.get(value.index()) {
            self.add(
                param,
                self.induction.step(value).unwrap_or(0).wrapping_mul(turns),
            )
        } else {
            let mut node = self.turn.code[value];
            for operand in node.operands_mut() {
                *operand = self.at(*operand, turns);
            }
            self.locate_at(value);
            self.push(node)
        };
        self.made.insert((value, turns), made);
        made
    }

    /// Computes a value here, once for all the turns that follow.
    pub fn hoist(&mut self, value: Value) {
        let made = self.at(value, 0);
        self.fixed.insert(value, made);
    }

    /// Gives new nodes the source location of one of the turn's.
    pub fn locate_at(&mut self, value: Value) {
        self.editor.locate_at(self.turn.origin(value));
    }

    /// Folds constants.
    pub fn push(&mut self, node: Node) -> Value {
        let can_fold = node.op.effects().is_pure() && node.op.arity() > 0;
        let folded = can_fold.then(|| fold(&self.editor.function, &node));
        self.editor.push(folded.flatten().unwrap_or(node))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.editor[value].ty
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.editor.push(Node::constant(ty, bits as u64))
    }

    /// An operation whose result has the type of `x`.
    pub fn binary(&mut self, op: Opcode, x: Value, y: Value) -> Value {
        self.push(Node::new(op, self.type_of(x), &[x, y]))
    }

    pub fn with_constant(&mut self, op: Opcode, x: Value, y: i64) -> Value {
        let y = self.constant(self.type_of(x), y);
        self.binary(op, x, y)
    }

    pub fn add(&mut self, x: Value, y: i64) -> Value {
        match y {
            0 => x,
            _ => self.with_constant(Opcode::Iadd, x, y),
        }
    }

    pub fn compare(&mut self, cc: IntCC, x: Value, y: i64) -> Value {
        let y = self.constant(self.type_of(x), y);
        self.push(Node::icmp(cc, x, y))
    }

    /// Zero-extends or truncates an integer.
    pub fn resize(&mut self, x: Value, ty: Type) -> Value {
        match self.type_of(x).bits() {
            bits if bits < ty.bits() => self.push(Node::new(Opcode::Uextend, ty, &[x])),
            bits if bits > ty.bits() => self.push(Node::new(Opcode::Ireduce, ty, &[x])),
            _ => x,
        }
    }
}
