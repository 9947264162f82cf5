//! One turn of a loop, copied out as straight code.
//!
//! ```text
//! header(i, sum): x = load a + i; brif x < 0, arm, latch(sum)      i, sum, a, n = param
//! arm:            jump latch(sum + x)                         =>   x = load a + i
//! latch(s):       brif i + 1 < n, header(i + 1, s), exit           s = select x < 0, sum + x, sum
//! ```
//!
//! Both arms of a branch then run, so a block that some turns skip must be pure. Accesses, and the
//! tests that can end the loop, lie in blocks that every turn passes.

use super::instructions;
use crate::Flow;
use isle_ir::{Block, Edge, Format, Function, IntCC, Node, Opcode, Span, Type, Value};
use rustc_hash::FxHashMap;

const MAX_SMALL_NODES: u32 = 400;

pub struct Turn {
    /// Only its nodes are filled in. The header's parameters come first. A value from outside the
    /// loop is a further `param`, unless it is a constant, a symbol, an address in a heap, or adds a
    /// constant to another.
    pub code: Function,
    /// What each of the header's parameters is in the next turn.
    pub next: Vec<Value>,
    /// What each is in the first turn, if that is a constant.
    pub first: Vec<Option<u64>>,
    pub tests: Vec<Test>,
    pub header: Block,
    /// The edge into the loop.
    pub entry: usize,
    /// The loop's nodes in the function.
    pub extent: Span,
    /// For each node, the value in the function that it comes from.
    origins: Vec<Value>,
    /// For each of the loop's nodes so far, its copy.
    copies: Vec<Value>,
    imports: FxHashMap<Value, Value>,
}

/// A condition that the loop needs in order to go on.
#[derive(Clone, Copy)]
pub struct Test {
    pub condition: Value,
    pub stays_if_true: bool,
    /// The `brif`, `trapz` or `trapnz`, in the function.
    pub branch: Value,
}

/// When control passes some point: if a value is nonzero (`true`), if it is zero, or always.
type Predicate = Option<(Value, bool)>;

/// An edge inside the loop, and when it is taken.
type Way = (usize, Predicate);

impl Turn {
    pub const MAX_NODES: usize = 1200;

    /// The turns of the small loops that may walk through arrays, hold no others, and are not cold.
    pub fn all<'a>(function: &'a Function, flow: &'a Flow) -> impl Iterator<Item = Self> + 'a {
        let order = if flow.has_cycles { flow.order() } else { &[] };
        (0..order.len()).filter_map(move |start| {
            let (blocks, entry) = flow.innermost_loop(&order[start..])?;
            may_be_stream(function, flow, blocks).then_some(())?;
            Self::of(function, flow, blocks, entry)
        })
    }

    /// The turn of the loop with these blocks, in `flow`'s order, if it is not huge and has a counter.
    /// What an inner loop computes is opaque: each of its values is a `param`.
    pub fn of(function: &Function, flow: &Flow, blocks: &[Block], entry: usize) -> Option<Self> {
        let (header, params) = (blocks[0], function[blocks[0]].params);
        let extent = Span {
            start: params.start,
            end: function[blocks[blocks.len() - 1]].body.end,
        };
        if extent.len() > Self::MAX_NODES
            || function[header].cold
            || !has_counter(function, flow, header, entry)
            || !function.nodes[extent.range()].iter().all(can_copy)
        {
            return None;
        }
        let initial = function.list(function.edges[entry].args).iter();
        let mut turn = Self {
            code: Function::default(),
            next: Vec::new(),
            first: initial.map(|&arg| function[arg].as_constant()).collect(),
            tests: Vec::new(),
            header,
            entry,
            extent,
            origins: Vec::with_capacity(2 * extent.len()),
            copies: vec![Value(0); extent.len()],
            imports: FxHashMap::default(),
        };
        turn.code.nodes.reserve(2 * extent.len());
        turn.copy_as_params(function, params);
        let mut ways = Vec::new();
        for &block in blocks {
            turn.copy_block(function, flow, block, &mut ways)?;
        }
        turn.next = turn.merge(function, flow, header, &ways);
        Some(turn)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.code.nodes.len() as u32).map(Value)
    }

    /// The value in the function that this one copies, or the branch or parameter that it stands for.
    pub fn origin(&self, value: Value) -> Value {
        self.origins[value.index()]
    }

    pub fn is_from_outside(&self, value: Value) -> bool {
        self.origin(value).0 < self.extent.start
    }

    /// The copy of one of the loop's values.
    pub fn copy_of(&self, value: Value) -> Value {
        self.copies[(value.0 - self.extent.start) as usize]
    }

    /// Adds a node, whose operands are values of the turn.
    pub fn push(&mut self, node: Node, origin: Value) -> Value {
        self.origins.push(origin);
        self.code.push(node)
    }

    fn copy_as_params(&mut self, function: &Function, values: Span) {
        for value in values.values() {
            let param = self.push(Node::new(Opcode::Param, function[value].ty, &[]), value);
            self.copies[(value.0 - self.extent.start) as usize] = param;
        }
    }

    /// The turn's value for any value of the function that the loop reads.
    fn get(&mut self, function: &Function, flow: &Flow, value: Value) -> Value {
        if value.0 >= self.extent.start {
            return self.copy_of(value);
        }
        if let Some(&import) = self.imports.get(&value) {
            return import;
        }
        let node = function[value];
        let is_offset = || {
            function[node.operand(1)].op.is_constant()
                && function[node.operand(0)].op != Opcode::Iadd
        };
        // A prefix may go past an earlier loop, and gives only those of its values that are used later.
        let is_in_reach = || {
            let around = flow.header(flow.block_of(function, value));
            around.is_none_or(|around| flow.encloses(around, self.header))
        };
        let import = match node.op {
            Opcode::Iadd if (is_offset() || is_in_heap(function, value)) && is_in_reach() => {
                self.copy(function, flow, value)
            }
            op if op.is_constant() || op == Opcode::SymbolValue => self.push(node, value),
            _ => self.push(Node::new(Opcode::Param, node.ty, &[]), value),
        };
        self.imports.insert(value, import);
        import
    }

    fn copy(&mut self, function: &Function, flow: &Flow, value: Value) -> Value {
        let mut node = function[value];
        for operand in node.operands_mut() {
            *operand = self.get(function, flow, *operand);
        }
        self.push(node, value)
    }

    /// `ways` has the edges from the blocks before this one, and gets those from this one.
    fn copy_block(
        &mut self,
        function: &Function,
        flow: &Flow,
        block: Block,
        ways: &mut Vec<Way>,
    ) -> Option<()> {
        let (data, end) = (function[block], function.terminator(block));
        let is_nested = flow.header(block) != Some(self.header);
        let mut sources = flow.cfg.predecessors(self.header).iter();
        let always_runs = !is_nested
            && sources.all(|&(source, edge)| {
                edge as usize == self.entry || flow.cfg.dominates(block, source)
            });
        if !always_runs && instructions(function, block).any(|inst| has_effect(&function[inst])) {
            return None;
        }
        let mut predicate = None;
        if is_nested {
            self.copy_as_params(function, data.params);
            self.copy_as_params(function, data.body);
            predicate = Some((self.copy_of(end), true));
        } else {
            if block != self.header {
                let merged = self.merge(function, flow, block, ways);
                let start = (data.params.start - self.extent.start) as usize;
                self.copies[start..][..merged.len()].copy_from_slice(&merged);
            }
            if !always_runs {
                let incoming = ways
                    .iter()
                    .filter(|way| function.edges[way.0].block == block);
                let either = |x, y| self.join(Opcode::Bor, x, y, end);
                predicate = incoming.map(|way| way.1).reduce(either)?;
            }
            self.copy_instructions(function, flow, block);
        }

        let branch = &function[end];
        let extent = self.extent.range();
        let stays = |edge: usize| {
            let target = function[function.edges[edge].block];
            extent.contains(&(target.body.start as usize))
        };
        let edges = branch.edges().range();
        let leaves = !edges.clone().all(stays);
        for edge in edges.clone().filter(|&edge| stays(edge)) {
            let target = function.edges[edge].block;
            let goes_back = target != self.header && flow.cfg.rank(target) <= flow.cfg.rank(block);
            if leaves && !always_runs || goes_back && !is_nested {
                return None;
            }
            let mut taken = predicate;
            if branch.op == Opcode::Brif && !is_nested {
                let (condition, first) = (self.get(function, flow, branch.operand(0)), edges.start);
                match leaves {
                    true => self.add_test(condition, edge == first, end),
                    false => {
                        taken =
                            self.join(Opcode::Band, taken, Some((condition, edge == first)), end)
                    }
                }
            }
            ways.extend((!goes_back).then_some((edge, taken)));
        }
        Some(())
    }

    fn copy_instructions(&mut self, function: &Function, flow: &Flow, block: Block) {
        for inst in instructions(function, block) {
            let node = &function[inst];
            if node.op.format() == Format::CondTrap {
                let condition = self.get(function, flow, node.operand(0));
                self.add_test(condition, node.op == Opcode::Trapz, inst);
            } else {
                self.copies[(inst.0 - self.extent.start) as usize] =
                    self.copy(function, flow, inst);
            }
        }
    }

    fn add_test(&mut self, condition: Value, stays_if_true: bool, branch: Value) {
        self.tests.push(Test {
            condition,
            stays_if_true,
            branch,
        });
    }

    /// What the parameters of `block` get. Exactly one of the ways into it is taken, if it runs.
    fn merge(
        &mut self,
        function: &Function,
        flow: &Flow,
        block: Block,
        ways: &[Way],
    ) -> Vec<Value> {
        let mut merged = Vec::new();
        for &(edge, predicate) in ways.iter().rev() {
            if function.edges[edge].block != block {
                continue;
            }
            let args = function.list(function.edges[edge].args);
            for (index, param) in function[block].params.values().enumerate() {
                let arg = self.get(function, flow, args[index]);
                match merged.get_mut(index) {
                    Some(other) => *other = self.select(predicate, arg, *other, param),
                    None => merged.push(arg),
                }
            }
        }
        merged
    }

    fn select(&mut self, predicate: Predicate, x: Value, y: Value, origin: Value) -> Value {
        let Some((condition, if_true)) = predicate.filter(|_| x != y) else {
            return x;
        };
        let (x, y) = if if_true { (x, y) } else { (y, x) };
        let (test, ty) = (self.code[condition], self.code[x].ty);
        let first_if = match test.operands() {
            _ if test.op != Opcode::Icmp => None,
            compared if compared == [x, y] => Some(test.int_cc()),
            compared if compared == [y, x] => Some(test.int_cc().swapped()),
            _ => None,
        };
        let node = match first_if {
            Some(IntCC::Slt | IntCC::Sle) => Node::new(Opcode::Smin, ty, &[x, y]),
            Some(IntCC::Sgt | IntCC::Sge) => Node::new(Opcode::Smax, ty, &[x, y]),
            Some(IntCC::Ult | IntCC::Ule) => Node::new(Opcode::Umin, ty, &[x, y]),
            Some(IntCC::Ugt | IntCC::Uge) => Node::new(Opcode::Umax, ty, &[x, y]),
            _ => Node::new(Opcode::Select, ty, &[condition, x, y]),
        };
        self.push(node, origin)
    }

    /// The `band` or `bor` of two predicates.
    fn join(&mut self, op: Opcode, x: Predicate, y: Predicate, origin: Value) -> Predicate {
        let (Some(x), Some(y)) = (x, y) else {
            return x.or(y).filter(|_| op == Opcode::Band);
        };
        let flags = [x, y].map(|(value, if_true)| {
            let node = self.code[value];
            if if_true && node.op == Opcode::Icmp {
                return value;
            }
            let zero = self.push(Node::constant(node.ty, 0), origin);
            let cc = if if_true { IntCC::Ne } else { IntCC::Eq };
            self.push(Node::icmp(cc, value, zero), origin)
        });
        Some((self.push(Node::new(op, Type::I8, &flags), origin), true))
    }
}

/// Whether the value adds something to the base of a heap, and then perhaps a constant.
fn is_in_heap(function: &Function, value: Value) -> bool {
    let adds_to_base = |sum: &Node| {
        let is_base = |&operand: &Value| function[operand].heap_length().is_some();
        sum.op == Opcode::Iadd && sum.operands().iter().any(is_base)
    };
    let sum = &function[value];
    adds_to_base(sum)
        || function[sum.operand(1)].op.is_constant() && adds_to_base(&function[sum.operand(0)])
}

fn has_effect(node: &Node) -> bool {
    !node.op.effects().is_pure()
}

/// A Spectre guard must stay with the access that it guards.
fn can_copy(node: &Node) -> bool {
    use Format::*;
    match node.op.format() {
        Jump | CondTrap => true,
        Branch => node.op == Opcode::Brif,
        Load(_) | Store(_) => node.ty.is_basic(),
        Overflow | Carry => false,
        _ => !has_effect(node) && node.ty.is_basic() && node.op != Opcode::SelectSpectreGuard,
    }
}

/// Whether the innermost loop is small, and nothing that it loads goes into an address or decides an
/// exit. This turns most loops down before anything is allocated for them.
fn may_be_stream(function: &Function, flow: &Flow, blocks: &[Block]) -> bool {
    let start = function[blocks[0]].params.start;
    if function[blocks[blocks.len() - 1]].body.end - start > MAX_SMALL_NODES {
        return false;
    }
    let mut is_data = [false; MAX_SMALL_NODES as usize];
    let leaves = |edge: &Edge| flow.header(edge.block) != Some(blocks[0]);
    for value in blocks
        .iter()
        .flat_map(|&block| function[block].body.values())
    {
        let node = &function[value];
        let reads_data =
            |operand: &Value| operand.0 >= start && is_data[(operand.0 - start) as usize];
        let decisive = match node.op.format() {
            Format::CondTrap => Some(0),
            Format::Branch => function.edges[node.edges().range()]
                .iter()
                .any(leaves)
                .then_some(0),
            format => format.address_operand(),
        };
        if !can_copy(node) || decisive.is_some_and(|index| reads_data(&node.operand(index))) {
            return false;
        }
        let is_loaded = node.op.effects().reads() || node.operands().iter().any(reads_data);
        is_data[(value.0 - start) as usize] = is_loaded;
    }
    true
}

/// A quick test, which most loops that cannot be counted fail.
fn has_counter(function: &Function, flow: &Flow, header: Block, entry: usize) -> bool {
    let mut edges = flow.cfg.predecessors(header).iter();
    edges.any(|&(_, edge)| {
        let args = function.list(function.edges[edge as usize].args);
        let steps = |(param, &next): (Value, &Value)| {
            function[next].op == Opcode::Iadd && function[next].operand(0) == param
        };
        edge as usize != entry && function[header].params.values().zip(args).any(steps)
    })
}
