//! Sorts a union of bit fields by where they come from, so that each source's part is a map of one
//! input. The textbook Morton code needs it:
//!
//! ```text
//! x0 | y0 | x1 | y1 | ...   becomes   (x0 | x1 | ...) | (y0 | y1 | ...)
//! ```
//!
//! The fields must not overlap. Then `|`, `^` and `+` agree on them, in any order.

use super::fuel::Fuel;
use super::graph::Graph;
use super::window::Window;
use isle_ir::{Node, Opcode, Value};

/// The least number of fields for each source, on average.
const MIN_FIELDS: usize = 4;

/// `roots` are in order.
pub fn regroup(graph: &mut Graph<'_>, roots: &[Value]) {
    let mut fuel = Fuel::full();
    graph.count_uses();
    for &root in roots.iter().rev() {
        fuel.refill();
        if !graph.is_dead(root) {
            regroup_at(graph, root, &mut fuel);
        }
    }
}

fn regroup_at(graph: &mut Graph<'_>, root: Value, fuel: &mut Fuel) -> Option<()> {
    let (mut pending, mut joins, mut fields, mut taken) = (vec![root], Vec::new(), Vec::new(), 0);
    while let Some(value) = pending.pop() {
        fuel.burn()?;
        let node = graph.node(value);
        let is_join = matches!(node.op, Opcode::Bor | Opcode::Bxor | Opcode::Iadd)
            && node.operand(0) != node.operand(1);
        if is_join && (value == root || graph.uses(value) == 1) {
            joins.push(value);
            pending.extend(node.operands());
            continue;
        }
        let window = Window::whole(graph.body, value).traced(graph.body, fuel)?;
        if taken & window.keep != 0 {
            return None;
        }
        taken |= window.keep;
        fields.push((window.value, value));
    }
    fields.sort_unstable();
    let groups = || fields.chunk_by(|a, b| a.0 == b.0);
    if !(2..=fields.len() / MIN_FIELDS).contains(&groups().count()) {
        return None;
    }
    let (ty, mut drafts) = (graph.node(root).ty, Vec::new());
    let mut join = |x, y| {
        let union = graph.draft(Node::new(Opcode::Bor, ty, &[x, y]));
        drafts.push(union);
        union
    };
    let parts: Vec<Value> = groups()
        .filter_map(|group| group.iter().map(|field| field.1).reduce(&mut join))
        .collect();
    let result = parts.into_iter().reduce(join)?;
    drafts.reverse();
    fuel.reward(joins.len());
    graph.replace(root, result, drafts, &joins);
    Some(())
}
