//! Functions as a few flat arrays. A block's parameters and its body are each a run of nodes.

use crate::{Accesses, Block, Format, FuncRef, Node, Opcode, SigRef, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::{Index, Range};
use std::sync::Arc;

/// A run of positions in one of a function's arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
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

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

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

/// How a narrow integer fills its register when it crosses a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

/// What a parameter means to the calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Normal,
    /// `vmctx`: an ordinary argument, from which global values and the stack limit start.
    VmContext,
    /// `sret`: the address of the memory for a structure that is returned.
    StructReturn,
    /// `sarg(N)`: the address of a structure of so many bytes, which is passed as a copy.
    StructArgument(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The target's C convention. CLIF's `system_v`, `fast` and `cold` all mean it.
    #[default]
    C,
    /// Cranelift's `tail`, in which the callee pops its stack arguments.
    Tail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbiParam {
    pub ty: Type,
    pub extension: Extension,
    pub purpose: Purpose,
}

impl From<Type> for AbiParam {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            extension: Extension::None,
            purpose: Purpose::Normal,
        }
    }
}

/// Parameters, results, and how they are passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<AbiParam>,
    pub results: Vec<AbiParam>,
    pub convention: Convention,
}

impl Signature {
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        let plain = |types: &[Type]| types.iter().map(|&ty| ty.into()).collect();
        Self {
            params: plain(params),
            results: plain(results),
            convention: Convention::C,
        }
    }

    /// Whether the two agree, extensions aside.
    pub fn has_types_of(&self, other: &Self) -> bool {
        let same =
            |a: &[AbiParam], b: &[AbiParam]| a.iter().map(|p| p.ty).eq(b.iter().map(|p| p.ty));
        same(&self.params, &other.params) && same(&self.results, &other.results)
    }
}

/// A function that this one names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFunction {
    pub name: Arc<str>,
    pub signature: SigRef,
    /// If the module defines it, its address is that definition's, even in a shared library whose
    /// program has another function of the same name.
    pub colocated: bool,
}

/// Data that a function names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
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

/// A place in the source program, with whatever meaning the front end gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceLoc(pub u32);

impl SourceLoc {
    pub const NONE: Self = Self(u32::MAX);
}

impl Default for SourceLoc {
    fn default() -> Self {
        Self::NONE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u32,
    /// A power of two, at most 16. Every slot is aligned to 8 bytes at least.
    pub align: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    pub params: Span,
    pub body: Span,
    pub cold: bool,
}

/// A way out of a block. `args` lies in `Function::lists`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: Span,
}

/// A function. [`crate::parse`] and [`crate::Builder`] give verified ones; after changing the
/// fields, call [`crate::verify`] before compiling or interpreting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The name, without `%`.
    pub name: String,
    pub signature: Signature,
    pub nodes: Vec<Node>,
    pub blocks: Vec<BlockData>,
    pub edges: Vec<Edge>,
    pub lists: Vec<Value>,
    pub slots: Vec<SlotData>,
    pub signatures: Vec<Signature>,
    pub externals: Vec<ExternalFunction>,
    pub symbols: Vec<Symbol>,
    pub accesses: Accesses,
    /// One for each node, or empty.
    pub locations: Vec<SourceLoc>,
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
        self.locations.clear();
        self.stack_limit = None;
    }

    #[inline]
    pub fn location(&self, value: Value) -> SourceLoc {
        self.locations
            .get(value.index())
            .copied()
            .unwrap_or_default()
    }

    #[inline]
    pub fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn list(&self, span: Span) -> &[Value] {
        &self.lists[span.range()]
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        Value(self[block].body.end - 1)
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        &self.edges[self[self.terminator(block)].edges().range()]
    }

    /// Every value that `node` reads, block arguments included.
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

    /// The signature that a `call` or `call_indirect` uses.
    pub fn call_signature(&self, call: &Node) -> &Signature {
        let signature = match call.op {
            Opcode::Call => self.externals[call.func_ref().index()].signature,
            _ => call.sig_ref(),
        };
        &self.signatures[signature.index()]
    }

    /// The type that a load or store has in memory.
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
    pub(crate) fn push_instruction(&mut self, node: Node) -> Value {
        let inst = self.push(node);
        for index in 0..node.result_nodes() as usize {
            let ty = match node.op.format() {
                Format::Overflow => Type::I8,
                _ => self.call_signature(&node).results[index].ty,
            };
            self.push(Node::new(Opcode::Result, ty, &[inst]));
        }
        inst
    }
}

/// The functions of one file, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    pub functions: Vec<Function>,
}

/// A `call` whose callee the module defines with other types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MismatchedCall<'a> {
    /// The calling function's position in the module, and its declaration of the callee.
    pub caller: usize,
    pub declaration: FuncRef,
    pub callee: &'a Function,
}

impl Module {
    /// The first call that disagrees with its callee's definition. [`crate::parse`] refuses those.
    pub fn mismatched_call(&self) -> Option<MismatchedCall<'_>> {
        let functions = self.functions.iter();
        let defined: FxHashMap<&str, &Function> =
            functions.clone().map(|each| (&*each.name, each)).collect();
        functions.enumerate().find_map(|(caller, function)| {
            let mut calls = function.nodes.iter().filter(|node| node.op == Opcode::Call);
            calls.find_map(|call| {
                let declaration = call.func_ref();
                let callee = *defined.get(&*function.externals[declaration.index()].name)?;
                let agrees = callee.signature.has_types_of(function.call_signature(call));
                (!agrees).then_some(MismatchedCall {
                    caller,
                    declaration,
                    callee,
                })
            })
        })
    }

    /// The position of the function with this name (without `%`).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.functions
            .iter()
            .position(|function| function.name == name)
    }
}
