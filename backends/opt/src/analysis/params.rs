//! Finds block parameters that only ever receive one value, even around loops.

use isle_ir::{Cfg, Function, Value};

const UNSEEN: Value = Value(u32::MAX);
const MAX_ROUNDS: usize = 12;

/// For each value, the one that it must equal: itself, unless it is such a parameter.
#[derive(Default)]
pub struct ConstantParams(Vec<Value>);

impl ConstantParams {
    /// Assumes that every parameter is constant until an edge shows otherwise. If that does not
    /// settle soon, none is reported.
    pub fn compute(&mut self, function: &Function, cfg: &Cfg) {
        self.0.clear();
        self.0.extend((0..function.nodes.len() as u32).map(Value));
        for &block in &cfg.order()[1..] {
            self.0[function[block].params.range()].fill(UNSEEN);
        }
        if (0..MAX_ROUNDS).all(|_| self.refine(function, cfg)) {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn only_value(&self, param: Value) -> Option<Value> {
        self.0
            .get(param.index())
            .copied()
            .filter(|&value| value != param)
    }

    /// Gives whether anything changed.
    fn refine(&mut self, function: &Function, cfg: &Cfg) -> bool {
        let mut changed = false;
        for &block in &cfg.order()[1..] {
            for (index, param) in function[block].params.values().enumerate() {
                if self.0[param.index()] == param {
                    continue;
                }
                let incoming = |&(_, edge): &(_, u32)| {
                    let arg = function.list(function.edges[edge as usize].args)[index];
                    Some(self.0[arg.index()]).filter(|&value| arg != param && value != UNSEEN)
                };
                let mut values = cfg.predecessors(block).iter().filter_map(incoming);
                let first = values.next().unwrap_or(UNSEEN);
                let result = if values.all(|value| value == first) {
                    first
                } else {
                    param
                };
                changed |= std::mem::replace(&mut self.0[param.index()], result) != result;
            }
        }
        changed
    }
}
