//! The selector that islec makes of `grammar.isle`.

use crate::ir::{Inst, Node, Op};

include!(concat!(env!("OUT_DIR"), "/grammar.rs"));

pub struct Selector<'a> {
    nodes: &'a [Op],
    code: Vec<Inst>,
    selection: Selection,
}

impl Context for Selector<'_> {
    fn selection(&mut self) -> &mut Selection {
        &mut self.selection
    }

    fn def(&mut self, node: Node) -> Op {
        self.nodes[node.0 as usize]
    }

    fn emit(&mut self, inst: &Inst) -> u32 {
        self.code.push(*inst);
        self.code.len() as u32 - 1
    }
}

impl<'a> Selector<'a> {
    pub fn new(nodes: &'a [Op]) -> Self {
        Selector {
            nodes,
            code: Vec::new(),
            selection: Selection::new(),
        }
    }

    pub fn select(&mut self, root: Node) -> &[Inst] {
        self.code.clear();
        constructor_reg(self, root);
        &self.code
    }
}
