//! Tells whether a value in a loop waits for its own result from the iteration before.

use super::estimate::Setting;
use super::fuel::Fuel;
use crate::Flow;
use isle_ir::{Function, Opcode, Value};
use rustc_hash::FxHashSet;

/// A longer cycle is taken to be no chain: its other work hides a few cycles more or less.
const MAX_VISITS: usize = 1024;

/// `inputs` are the values from which `root` is computed. Cycles through memory are not seen.
pub fn setting(
    body: &Function,
    flow: &Flow,
    root: Value,
    inputs: &[Value],
    fuel: &mut Fuel,
) -> Setting {
    let Some(header) = flow.header(flow.block_of(body, root)) else {
        return Setting::Unknown;
    };
    let (mut pending, mut seen) = (inputs.to_vec(), FxHashSet::default());
    while let Some(value) = pending
        .pop()
        .filter(|_| seen.len() < MAX_VISITS && fuel.burn().is_some())
    {
        if value == root {
            return Setting::Chain;
        }
        if value.0 < body[header].params.start || !seen.insert(value) {
            continue;
        }
        let node = &body[value];
        if node.op == Opcode::Param {
            let index = (value.0 - body[node.block()].params.start) as usize;
            let edges = flow
                .cfg
                .predecessors(node.block())
                .iter()
                .map(|&(_, edge)| body.edges[edge as usize]);
            pending.extend(
                edges
                    .take(MAX_VISITS)
                    .map(|edge| body.list(edge.args)[index]),
            );
        } else {
            pending.extend(body.inputs(node));
        }
    }
    Setting::Stream
}
