//! Who reads each value. Every node of the function must be in a block.

use isle_ir::{Function, Value};

/// Sets `uses` to the number of times that each value is read.
pub fn count_uses(function: &Function, uses: &mut Vec<u32>) {
    uses.clear();
    uses.resize(function.nodes.len(), 0);
    for node in &function.nodes {
        (function.inputs(node)).for_each(|input| uses[input.index()] += 1);
    }
}

/// For each value, the last node that reads it.
pub fn last_users(function: &Function) -> Vec<Value> {
    let mut users = vec![Value(0); function.nodes.len()];
    for (user, node) in (0..).map(Value).zip(&function.nodes) {
        (function.inputs(node)).for_each(|input| users[input.index()] = user);
    }
    users
}
