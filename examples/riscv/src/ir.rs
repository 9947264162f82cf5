//! A small IR of expressions, as a compiler might have it before it meets ISLE.

/// A position in a function's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

/// Every value has 64 bits. The float operations read and write them as an `f64`.
#[derive(Clone, Debug)]
pub enum Op {
    /// One of the function's arguments.
    Param(u8),
    Const(i64),
    Float(f64),
    /// The address of a global.
    Symbol(String),
    Add(NodeId, NodeId),
    Sub(NodeId, NodeId),
    Mul(NodeId, NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
    Xor(NodeId, NodeId),
    /// Shifts use the low six bits of their count.
    Shl(NodeId, NodeId),
    Shr(NodeId, NodeId),
    /// A signed comparison, which gives 0 or 1.
    Less(NodeId, NodeId),
    Equal(NodeId, NodeId),
    /// Reads eight bytes of memory, which nothing writes.
    Load(NodeId),
    /// Float arithmetic gives just one NaN, the canonical one.
    FAdd(NodeId, NodeId),
    FMul(NodeId, NodeId),
    /// The nearest float to a signed integer.
    ToFloat(NodeId),
    /// Calls a function without effects. `sqrt` is a float's square root.
    Call {
        callee: String,
        args: Vec<NodeId>,
    },
}

/// Each node refers only to earlier ones, and the last is the function's result.
#[derive(Debug, Default)]
pub struct Function {
    pub nodes: Vec<Op>,
}

impl Function {
    pub fn add(&mut self, op: Op) -> NodeId {
        self.nodes.push(op);
        self.result()
    }

    pub fn result(&self) -> NodeId {
        NodeId(self.nodes.len() as u32 - 1)
    }
}
