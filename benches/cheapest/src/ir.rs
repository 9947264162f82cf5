//! The input and the output of both selectors.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Param(u32),
    Const(i32),
    Add(Node, Node),
    Mul(Node, Node),
    Shl(Node, Node),
    Load(Node),
}

/// A register is the position of the instruction that writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inst {
    Param(u32),
    Li(i32),
    LiWide(i32),
    Add(u32, u32),
    Addi(u32, i32),
    ShAdd(u32, i32, u32),
    Madd(u32, u32, u32),
    Mul(u32, u32),
    Sll(u32, u32),
    Slli(u32, i32),
    Ld(u32, i32),
}

/// Adds a random tree of this many nodes, and gives its root.
pub fn random_tree(nodes: &mut Vec<Op>, size: u32, rng: &mut Rng) -> Node {
    let op = match size {
        1 if rng.bool() => Op::Param(rng.u32(0..8)),
        1 => Op::Const([2, 3, 40, 1 << 20][rng.usize(..4)]),
        _ if size == 2 || rng.u32(0..6) == 0 => Op::Load(random_tree(nodes, size - 1, rng)),
        _ => {
            let right = if rng.u32(0..3) == 0 {
                1
            } else {
                rng.u32(1..size - 1)
            };
            let [a, b] = [size - 1 - right, right].map(|size| random_tree(nodes, size, rng));
            [Op::Add, Op::Add, Op::Mul, Op::Shl][rng.usize(..4)](a, b)
        }
    };
    nodes.push(op);
    Node(nodes.len() as u32 - 1)
}
