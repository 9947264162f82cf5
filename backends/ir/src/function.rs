//! Functions as a few flat arrays. A block's parameters and its body are each a run of nodes.

use crate::{Accesses, Block, Format, Node, Opcode, SigRef, Type, Value};
use crate::{Constants, Convention, Signature};
use std::ops::{Index, Range};
use std::sync::Arc;

/// A run of positions in one of a function's arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// One past the last position.
    pub end: u32,
}

impl Span {
    /// The positions from `start` up to `end`, which is not included.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    /// Appends `items` to `pool` and gives their place.
    #[inline]
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::new(start, pool.len())
    }

    /// The positions, as a range to index with.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// How many positions there are.
    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The positions, as nodes.
    #[inline]
    pub fn values(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        (self.start..self.end).map(Value)
    }
}

/// A function that this one names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFunction {
    /// The name, without `%`.
    pub name: Arc<str>,
    /// Its parameters and results.
    pub signature: SigRef,
    /// If the module defines it, its address is that definition's, even in a shared library whose
    /// program has another function of the same name.
    pub colocated: bool,
}

/// Data that a function names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name, without `%`.
    pub name: Arc<str>,
    /// As [`ExternalFunction::colocated`].
    pub colocated: bool,
    /// Each thread has its own copy.
    pub tls: bool,
}

/// Where a function finds the lowest address that its stack may reach. It traps with `stk_ovf` on
/// entry if its frame would lie below that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackLimit {
    /// The position of the `vmctx` parameter.
    pub param: u32,
    /// Starting from that parameter, each step loads the address that lies at this offset.
    pub loads: Vec<i32>,
}

/// What a function asks of its surroundings. In text, these are `set` lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `enable_pinned_reg`: one register is left to `get_pinned_reg` and `set_pinned_reg`. It is
    /// neither allocated nor preserved.
    pub pinned_register: bool,
    /// `preserve_frame_pointers`: the function links its frame into the chain of frame pointers.
    pub frame_pointers: bool,
}

/// A place in the source program, with whatever meaning the front end gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceLoc(pub u32);

impl SourceLoc {
    /// No location is known.
    pub const NONE: Self = Self(u32::MAX);
}

impl Default for SourceLoc {
    fn default() -> Self {
        Self::NONE
    }
}

/// A stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// In bytes.
    pub size: u32,
    /// A power of two, at most 16. Every slot is aligned to 8 bytes at least.
    pub align: u32,
}

/// A basic block. Its spans lie in `Function::nodes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// Its parameters.
    pub params: Span,
    /// Its instructions, of which the last ends the block.
    pub body: Span,
    /// It rarely runs, so it is placed out of the way.
    pub cold: bool,
}

/// A way out of a block. `args` lies in `Function::lists`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub block: Block,
    /// The values for that block's parameters.
    pub args: Span,
}

/// A function. [`crate::parse`] and [`crate::Builder`] give verified ones; after changing the
/// fields, call [`crate::verify`] before compiling or interpreting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The name, without `%`.
    pub name: String,
    /// Its own parameters and results.
    pub signature: Signature,
    /// Every parameter and instruction, indexed by [`Value`].
    pub nodes: Vec<Node>,
    /// Indexed by [`Block`]. The first is the entry.
    pub blocks: Vec<BlockData>,
    /// The edges of all branches. Each branch has a span of them.
    pub edges: Vec<Edge>,
    /// Lists of values that do not fit in a node, such as the arguments of calls and edges.
    pub lists: Vec<Value>,
    /// Indexed by [`StackSlot`](crate::StackSlot).
    pub slots: Vec<SlotData>,
    /// Those of the callees, indexed by [`SigRef`].
    pub signatures: Vec<Signature>,
    /// The functions that it names, indexed by [`FuncRef`](crate::FuncRef).
    pub externals: Vec<ExternalFunction>,
    /// The data that it names, indexed by [`SymbolRef`](crate::SymbolRef).
    pub symbols: Vec<Symbol>,
    /// What is known of loads and stores that does not fit in their flags.
    pub accesses: Accesses,
    /// The constants that do not fit in a node.
    pub constants: Constants,
    /// What it asks of its surroundings.
    pub settings: Settings,
    /// One for each node, or empty.
    pub locations: Vec<SourceLoc>,
    /// Set if it checks the stack on entry.
    pub stack_limit: Option<StackLimit>,
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl Function {
    /// Empties the function and keeps its memory.
    pub fn clear(&mut self) {
        self.name.clear();
        self.signature.params.clear();
        self.signature.results.clear();
        self.nodes.clear();
        self.blocks.clear();
        self.edges.clear();
        self.lists.clear();
        self.slots.clear();
        self.signatures.clear();
        self.externals.clear();
        self.signature.convention = Convention::C;
        self.symbols.clear();
        self.accesses.clear();
        self.constants.clear();
        self.settings = Settings::default();
        self.locations.clear();
        self.stack_limit = None;
    }

    /// Where an instruction came from in the source program.
    #[inline]
    pub fn location(&self, value: Value) -> SourceLoc {
        self.locations
            .get(value.index())
            .copied()
            .unwrap_or_default()
    }

    /// Appends a node, and gives its value. It does not add the node to any block.
    #[inline]
    pub fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    /// A node for a constant of any type but `i128`, which is an `iconcat` of two. A long vector has
    /// these bits in each block.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Node {
        let op = match ty {
            Type::F128 => Opcode::F128const,
            _ if ty.is_vector() => Opcode::Vconst,
            _ => return Node::constant(ty, bits as u64),
        };
        Node::new(op, ty, &[]).with_constant(self.constants.intern(bits & ty.wide_mask()))
    }

    /// Appends nodes for a constant vector with these blocks, which may differ, and gives the last.
    pub fn push_vector(&mut self, ty: Type, blocks: &[u128]) -> Value {
        let node = self.vector(ty, blocks);
        self.push(node)
    }

    /// As [`Self::push_vector`], but leaves the last node to the caller.
    pub(crate) fn vector(&mut self, ty: Type, blocks: &[u128]) -> Node {
        match ty.halved() {
            Some(half) if blocks.iter().any(|&block| block != blocks[0]) => {
                let (low, high) = blocks.split_at(half.blocks());
                let halves = [low, high].map(|blocks| self.push_vector(half, blocks));
                Node::new(Opcode::Vconcat, ty, &halves)
            }
            _ => self.constant(ty, blocks[0]),
        }
    }

    /// The bits of `value`, or of each of its blocks, if it is a constant of any type.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        let node = &self[value];
        match node.op.format() {
            Format::WideConst => Some(self.constants[node.constant_ref()]),
            _ => node.as_constant().map(u128::from),
        }
    }

    /// The type that decides what `node` does: that of its operands if its own follows from them.
    #[inline]
    pub fn controlling_type(&self, node: &Node) -> Type {
        if node.op.format().derives_type() {
            self[node.operand(0)].ty
        } else {
            node.ty
        }
    }

    /// A run of [`Self::lists`].
    #[inline]
    pub fn list(&self, span: Span) -> &[Value] {
        &self.lists[span.range()]
    }

    /// The instruction that ends a block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        Value(self[block].body.end - 1)
    }

    /// The edges out of a block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        &self.edges[self[self.terminator(block)].edges().range()]
    }

    /// Every value that `node` reads, block arguments included.
    #[inline]
    pub fn inputs<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = Value> + 'a {
        let edges = self.edges[node.edges().range()].iter();
        let passed = edges.flat_map(|edge| self.list(edge.args));
        node.operands()
            .iter()
            .chain(self.list(node.list()))
            .chain(passed)
            .copied()
    }

    /// The values that the instruction `inst` defines.
    #[inline]
    pub fn results(&self, inst: Value) -> Span {
        let node = &self[inst];
        let start = inst.0 + u32::from(!node.op.has_value());
        Span {
            start,
            end: inst.0 + 1 + node.result_nodes(),
        }
    }

    /// The signature that a call of any kind uses.
    pub fn call_signature(&self, call: &Node) -> &Signature {
        let signature = match call.op {
            Opcode::Call | Opcode::ReturnCall => self.externals[call.func_ref().index()].signature,
            _ => call.sig_ref(),
        };
        &self.signatures[signature.index()]
    }

    /// Tells a call how many results it has.
    pub(crate) fn with_results(&self, call: Node) -> Node {
        if call.op.effects().ends() {
            return call;
        }
        call.with_result_count(self.call_signature(&call).results.len() as u16)
    }

    /// The type that an access has in memory.
    #[inline]
    pub fn access_type(&self, access: &Node) -> Type {
        match access.op.format() {
            Format::Load(Some(ty)) | Format::Store(Some(ty)) => ty,
            Format::Store(None) => self[access.operand(0)].ty,
            _ => access.ty,
        }
    }

    /// Appends an instruction and the nodes of its further results.
    #[inline]
    pub fn push_instruction(&mut self, node: Node) -> Value {
        let inst = self.push(node);
        for index in 0..node.result_nodes() as usize {
            let ty = match node.op.format() {
                Format::Overflow | Format::Carry => Type::I8,
                _ => self.call_signature(&node).results[index].ty,
            };
            self.push(Node::new(Opcode::Result, ty, &[inst]));
        }
        inst
    }
}
