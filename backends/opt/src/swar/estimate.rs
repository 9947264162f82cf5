//! What an expression costs, and when one is better than another.

use super::fuel::Fuel;
use super::graph::Graph;
use crate::Cost;
use isle_ir::{Opcode, Value};
use std::collections::BinaryHeap;

/// A load that hits the cache.
const LOAD: Cost = Cost::new(3, 5);

/// What an expression's speed depends on, where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// In a loop, waiting for its own last result.
    Chain,
    /// In a loop whose iterations can overlap.
    Stream,
    /// In no loop, so the caller may be either.
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Estimate {
    work: u32,
    latency: u32,
    operations: u32,
    /// The nodes that serve only the root, from the root back. Only their work is counted.
    pub owned: Vec<Value>,
    pub inputs: Vec<Value>,
}

impl Estimate {
    /// Less is better.
    pub fn rank(&self, setting: Setting) -> [u32; 3] {
        match setting {
            Setting::Chain => [self.latency, self.work, self.operations],
            Setting::Stream => [self.work, self.latency, self.operations],
            Setting::Unknown => [self.work + self.latency, self.work, self.operations],
        }
    }

    pub fn beats(&self, other: &Self, setting: Setting) -> bool {
        self.rank(setting) < other.rank(setting)
            && (setting != Setting::Unknown || self.work <= other.work)
    }
}

/// One use of a value, on a path from the root.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    value: Value,
    cycles_to_root: u32,
    by_owned: bool,
    by_and: bool,
    by_vector: bool,
}

/// Prices the nodes from `root` back to those for which `is_input` holds. It takes the latest
/// first, so that every user of a node has been seen before it.
pub fn estimate(
    graph: &Graph<'_>,
    root: Value,
    is_input: impl Fn(Value) -> bool,
    cost_of: fn(Opcode) -> Cost,
    fuel: &mut Fuel,
) -> Option<Estimate> {
    let mut total = Estimate::default();
    let mut uses = BinaryHeap::from([Use {
        value: root,
        cycles_to_root: 0,
        by_owned: true,
        by_and: false,
        by_vector: false,
    }]);
    while let Some(&Use {
        value,
        cycles_to_root,
        ..
    }) = uses.peek()
    {
        fuel.burn()?;
        let (mut owned_uses, mut by_and, mut by_vector) = (0, true, true);
        while let Some(next) = uses
            .peek_mut()
            .filter(|next| next.value == value)
            .map(std::collections::binary_heap::PeekMut::pop)
        {
            owned_uses += u32::from(next.by_owned);
            by_and &= next.by_and;
            by_vector &= next.by_vector;
        }
        let node = graph.node(value);
        if node.op != Opcode::Iconst && is_input(value) {
            total.latency = total.latency.max(cycles_to_root);
            total.inputs.push(value);
            continue;
        }
        // Both targets have an and-not.
        let cost = if node.op == Opcode::Bnot && by_and {
            Cost::new(0, 0)
        } else if node.op.effects().reads() {
            LOAD
        } else {
            cost_of(node.op)
        };
        let is_owned = value == root || owned_uses >= graph.uses(value);
        if is_owned {
            total.work += cost.work;
            total.operations += u32::from(node.op != Opcode::Iconst);
            total.owned.push(value);
        }
        let cycles_to_root =
            cycles_to_root + cost.latency - if by_vector { cost.crossing } else { 0 };
        uses.extend(node.operands().iter().map(|&value| Use {
            value,
            cycles_to_root,
            by_owned: is_owned,
            by_and: node.op == Opcode::Band,
            by_vector: cost.crossing > 0,
        }));
    }
    Some(total)
}
