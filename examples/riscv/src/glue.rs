//! All that the rules need from Rust.

use crate::ir::{NodeId, Op};

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

#[derive(Default)]
pub struct Selector<'ir> {
    pub nodes: &'ir [Op],
    pub has_bitmanip: bool,
    pub code: Vec<Inst>,
    pub selection: Selection,
}

impl<'ir> Context<'ir> for Selector<'ir> {
    fn selection(&mut self) -> &mut Selection {
        &mut self.selection
    }

    fn def(&mut self, node: NodeId) -> &'ir Op {
        &self.nodes[node.0 as usize]
    }

    fn has_bitmanip(&mut self) -> bool {
        self.has_bitmanip
    }

    fn emit(&mut self, inst: &Inst) -> usize {
        self.code.push(inst.clone());
        self.code.len() - 1
    }
}
