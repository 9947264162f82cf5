//! Who reads each value. The function must be as the simplifier leaves it, with no node or
//! list that is not in use.

use isle_ir::{Function, Value};

/// Sets `uses` to the number of times that each value is read.
pub fn count_uses(function: &Function, uses: &mut Vec<u32>) {
    uses.clear();
    uses.resize(function.nodes.len(), 0);
    let mut count = |inputs: &[Value]| inputs.iter().for_each(|input| uses[input.index()] += 1);
    function
        .nodes
        .iter()
        .for_each(|node| count(node.operands()));
    count(&function.lists);
}

/// For each value, the last node that reads it.
pub fn last_users(function: &Function) -> Vec<Value> {
    let mut users = vec![Value(0); function.nodes.len()];
    for (user, node) in (0..).map(Value).zip(&function.nodes) {
        let mut note = |input: Value| users[input.index()] = user;
        // Most nodes have neither a list nor an edge, and chaining those is slow.
        match node.list().is_empty() && node.edges().is_empty() {
            true => node.operands().iter().copied().for_each(&mut note),
            false => function.inputs(node).for_each(&mut note),
        }
    }
    users
}
