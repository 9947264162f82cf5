//! The host of the rules in `lower.isle`.

mod rules {
    include!(concat!(env!("OUT_DIR"), "/lower.rs"));
}

use rules::{Inst, Node};

/// The position of a node.
#[derive(Clone, Copy, Debug)]
pub struct Value(usize);

#[derive(Clone, Copy)]
pub struct Reg(char, usize);

impl std::fmt::Debug for Reg {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}", self.0, self.1)
    }
}

#[derive(Default)]
struct Function {
    nodes: Vec<Node>,
    listing: Vec<String>,
}

impl Function {
    fn add(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() - 1)
    }
}

impl rules::Context for Function {
    fn def(&mut self, value: Value) -> Node {
        self.nodes[value.0].clone()
    }

    fn emit(&mut self, inst: &Inst) -> Reg {
        let result = Reg('t', self.listing.len());
        self.listing.push(format!("{result:?} = {inst:?}"));
        result
    }

    fn arg_reg(&mut self, index: u8) -> Reg {
        Reg('a', index.into())
    }
}

const SOURCE: &str = "8 * (a1 * a1 + load(16 + a0))";

fn select() -> Vec<String> {
    let mut function = Function::default();
    let [a0, a1] = [0, 1].map(|index| function.add(Node::Arg { index }));
    let [eight, sixteen] = [8, 16].map(|value| function.add(Node::Const { value }));
    let address = function.add(Node::Add { a: sixteen, b: a0 });
    let loaded = function.add(Node::Load { address });
    let square = function.add(Node::Mul { a: a1, b: a1 });
    let sum = function.add(Node::Add {
        a: square,
        b: loaded,
    });
    let root = function.add(Node::Mul { a: eight, b: sum });
    rules::constructor_lower(&mut function, root);
    function.listing
}

fn main() {
    println!("{SOURCE}\n{}", select().join("\n"));
}

#[test]
fn folds_the_offset_the_product_and_the_power_of_two() {
    let expected = [
        "t0 = Ld { base: a0, offset: 16 }",
        "t1 = Madd { a: a1, b: a1, c: t0 }",
        "t2 = Shli { a: t1, count: 3 }",
    ];
    assert_eq!(select(), expected);
}
