//! The same grammar in iburg's manner: a labelling pass fills a state record for each node, with one
//! `match` on its operator, and a reducing pass runs the winners. It recurses, and takes trees only.

use crate::ir::{Inst, Node, Op};

/// Rules are offered in the order of their priorities. `true` means that the operands are exchanged.
#[derive(Clone, Copy, Default)]
enum Rule {
    #[default]
    Plain,
    Small,
    Immediate(bool),
    ShiftAdd(bool),
    MultiplyAdd(bool),
}

#[derive(Clone, Copy, Default)]
struct State {
    reg_cost: u32,
    addr_cost: u32,
    reg_rule: Rule,
    addr_has_offset: bool,
}

pub struct Selector<'a> {
    nodes: &'a [Op],
    code: Vec<Inst>,
    states: Vec<State>,
}

impl<'a> Selector<'a> {
    pub fn new(nodes: &'a [Op]) -> Self {
        Selector {
            nodes,
            code: Vec::new(),
            states: vec![State::default(); nodes.len()],
        }
    }

    pub fn select(&mut self, root: Node) -> &[Inst] {
        self.code.clear();
        self.label(root);
        self.reg(root);
        &self.code
    }

    fn op(&self, node: Node) -> Op {
        self.nodes[node.0 as usize]
    }

    fn state(&self, node: Node) -> State {
        self.states[node.0 as usize]
    }

    fn constant(&self, node: Node, low: i32, high: i32) -> Option<i32> {
        match self.op(node) {
            Op::Const(k) if (low..=high).contains(&k) => Some(k),
            _ => None,
        }
    }

    fn label(&mut self, node: Node) -> u32 {
        let mut best = (u32::MAX, Rule::Plain);
        let mut offer = |cost: u32, rule| {
            if cost < best.0 {
                best = (cost, rule);
            }
        };
        let mut offset_cost = u32::MAX;
        match self.op(node) {
            Op::Param(_) => offer(0, Rule::Plain),
            Op::Const(-2048..=2047) => offer(1, Rule::Small),
            Op::Const(_) => offer(2, Rule::Plain),
            Op::Add(a, b) => {
                let (a_cost, b_cost) = (self.label(a), self.label(b));
                let orders = [(a, a_cost, b, b_cost, false), (b, b_cost, a, a_cost, true)];
                for (first, _, _, other_cost, swapped) in orders {
                    if let Op::Mul(x, y) = self.op(first) {
                        offer(
                            3 + self.state(x).reg_cost + self.state(y).reg_cost + other_cost,
                            Rule::MultiplyAdd(swapped),
                        );
                    }
                }
                for (first, _, _, other_cost, swapped) in orders {
                    if let Op::Shl(x, k) = self.op(first)
                        && self.constant(k, 1, 3).is_some()
                    {
                        offer(
                            1 + self.state(x).reg_cost + other_cost,
                            Rule::ShiftAdd(swapped),
                        );
                    }
                }
                for (_, first_cost, other, _, swapped) in orders {
                    if self.constant(other, -2048, 2047).is_some() {
                        offer(1 + first_cost, Rule::Immediate(swapped));
                        offset_cost = if swapped { offset_cost } else { first_cost };
                    }
                }
                offer(1 + a_cost + b_cost, Rule::Plain);
            }
            Op::Mul(a, b) => offer(3 + self.label(a) + self.label(b), Rule::Plain),
            Op::Shl(a, b) => {
                let (a_cost, b_cost) = (self.label(a), self.label(b));
                if self.constant(b, 0, 63).is_some() {
                    offer(1 + a_cost, Rule::Immediate(false));
                }
                offer(1 + a_cost + b_cost, Rule::Plain);
            }
            Op::Load(a) => {
                self.label(a);
                offer(3 + self.state(a).addr_cost, Rule::Plain);
            }
        }
        self.states[node.0 as usize] = State {
            reg_cost: best.0,
            reg_rule: best.1,
            addr_cost: best.0.min(offset_cost),
            addr_has_offset: offset_cost <= best.0,
        };
        best.0
    }

    fn value(&self, node: Node) -> i32 {
        self.constant(node, i32::MIN, i32::MAX)
            .expect("the rule matched")
    }

    fn children(&self, node: Node, swapped: bool) -> (Node, Node) {
        let (Op::Add(a, b) | Op::Mul(a, b) | Op::Shl(a, b)) = self.op(node) else {
            unreachable!("the rule matched")
        };
        if swapped { (b, a) } else { (a, b) }
    }

    fn reg(&mut self, node: Node) -> u32 {
        let inst = match (self.op(node), self.state(node).reg_rule) {
            (Op::Param(index), _) => Inst::Param(index),
            (Op::Const(k), Rule::Small) => Inst::Li(k),
            (Op::Const(k), _) => Inst::LiWide(k),
            (Op::Add(..), Rule::Immediate(swapped)) => {
                let (a, k) = self.children(node, swapped);
                Inst::Addi(self.reg(a), self.value(k))
            }
            (Op::Add(..), Rule::ShiftAdd(swapped)) => {
                let (shift, b) = self.children(node, swapped);
                let (a, k) = self.children(shift, false);
                Inst::ShAdd(self.reg(a), self.value(k), self.reg(b))
            }
            (Op::Add(..), Rule::MultiplyAdd(swapped)) => {
                let (product, c) = self.children(node, swapped);
                let (a, b) = self.children(product, false);
                Inst::Madd(self.reg(a), self.reg(b), self.reg(c))
            }
            (Op::Add(a, b), _) => Inst::Add(self.reg(a), self.reg(b)),
            (Op::Mul(a, b), _) => Inst::Mul(self.reg(a), self.reg(b)),
            (Op::Shl(a, k), Rule::Immediate(_)) => Inst::Slli(self.reg(a), self.value(k)),
            (Op::Shl(a, b), _) => Inst::Sll(self.reg(a), self.reg(b)),
            (Op::Load(a), _) if self.state(a).addr_has_offset => {
                let (base, k) = self.children(a, false);
                Inst::Ld(self.reg(base), self.value(k))
            }
            (Op::Load(a), _) => Inst::Ld(self.reg(a), 0),
        };
        self.code.push(inst);
        self.code.len() as u32 - 1
    }
}
