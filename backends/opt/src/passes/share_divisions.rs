//! Makes a quotient and a remainder of the same operands take one division: `x % y` is
//! `x - x / y * y`. The division stands where the first of the two stood, and every trap stays in
//! its place.

use crate::edit::Editor;
use crate::job::Job;
use isle_ir::{IntCC, Node, Opcode, TrapCode, Type, Value};
use rustc_hash::FxHashMap;

pub fn run(job: &mut Job<'_>) {
    if !job.simplifier.has_remainders() {
        return;
    }
    let (function, flow) = (job.body.function(), job.body.flow());
    let mut unpaired: FxHashMap<Node, Value> = FxHashMap::default();
    let mut pairs = Vec::new();
    for (second, node) in (0..).map(Value).zip(&function.nodes) {
        let Some(op) = partner(node.op) else {
            continue;
        };
        let block = |value| flow.block_of(function, value);
        let first = unpaired.remove(&Node::new(op, node.ty, node.operands()));
        match first.filter(|&first| flow.cfg.dominates(block(first), block(second))) {
            Some(first) => pairs.push((first, second)),
            None => drop(unpaired.insert(*node, second)),
        }
    }
    if pairs.is_empty() {
        return;
    }
    let editor = job.editor.open(function);
    for (first, second) in pairs {
        share(editor, first, second);
    }
    job.commit();
    job.simplify();
}

fn partner(op: Opcode) -> Option<Opcode> {
    match op {
        Opcode::Udiv => Some(Opcode::Urem),
        Opcode::Urem => Some(Opcode::Udiv),
        Opcode::Sdiv => Some(Opcode::Srem),
        Opcode::Srem => Some(Opcode::Sdiv),
        _ => None,
    }
}

fn share(editor: &mut Editor, first: Value, second: Value) {
    let node = editor[first];
    let (ty, x, y) = (node.ty, node.operand(0), node.operand(1));
    match node.op {
        Opcode::Urem => {
            let quotient = editor.insert(first, Node::new(Opcode::Udiv, ty, &[x, y]));
            replace_remainder(editor, first, quotient, y);
            editor.replace(second, quotient);
        }
        Opcode::Srem => share_with_later_sdiv(editor, first, second),
        _ => replace_remainder(editor, second, first, y),
    }
}

fn replace_remainder(editor: &mut Editor, remainder: Value, quotient: Value, divisor: Value) {
    let (ty, x) = (editor[remainder].ty, editor[remainder].operand(0));
    let multiple = editor.insert(remainder, Node::new(Opcode::Imul, ty, &[quotient, divisor]));
    let rest = editor.insert(remainder, Node::new(Opcode::Isub, ty, &[x, multiple]));
    editor.replace(remainder, rest);
}

/// The least integer has a remainder by -1, but its quotient traps. So -1 is divided by as if it
/// were 1, and the sign and the trap follow where the quotient was asked for.
fn share_with_later_sdiv(editor: &mut Editor, remainder: Value, division: Value) {
    let node = editor[remainder];
    let (ty, x, y) = (node.ty, node.operand(0), node.operand(1));
    let mut early = |node| editor.insert(remainder, node);
    let [one, minus_one] = [1, u64::MAX].map(|bits| early(Node::constant(ty, bits)));
    let negates = early(Node::icmp(IntCC::Eq, y, minus_one));
    let divisor = early(Node::new(Opcode::Select, ty, &[negates, one, y]));
    let quotient = early(Node::new(Opcode::Sdiv, ty, &[x, divisor]));
    replace_remainder(editor, remainder, quotient, divisor);

    let mut late = |node| editor.insert(division, node);
    let least = late(Node::constant(ty, ty.sign_bit()));
    let is_least = late(Node::icmp(IntCC::Eq, x, least));
    let overflows = late(Node::new(Opcode::Band, Type::I8, &[negates, is_least]));
    late(Node::new(Opcode::Trapnz, Type::I8, &[overflows]).with_trap_code(TrapCode::INT_OVF));
    let negated = late(Node::new(Opcode::Ineg, ty, &[x]));
    let signed = late(Node::new(Opcode::Select, ty, &[negates, negated, quotient]));
    editor.replace(division, signed);
}
