//! Unrolls streams that the recogniser has shrunk to a few instructions, where the counter and the
//! branch would now take most of the time.
//!
//! ```text
//! if more than TURNS turns remain { do { TURNS turns, untested } while more than TURNS remain }
//! the loop as it was
//! ```
//!
//! The old loop always takes the last turn, so all that follows it stays as it is.

use super::transcript::{Renaming, Transcript, instructions};
use crate::loops::Flow;
use isle_ir::{Block, BlockData, Edge, Format, Function, IntCC, Node, Opcode, Span, Type, Value};

const TURNS: u64 = 4;
const MAX_NODES: usize = 16;

/// A loop with one path, that carries only counters. It goes on while `counter cc limit`, which it
/// may test before or after the step.
struct Stream {
    header: Block,
    entry: usize,
    /// The edges from one block of a turn to the next, and the one that ends it.
    inner: Vec<usize>,
    back: usize,
    /// A position among the header's parameters.
    counter: usize,
    step: i16,
    cc: IntCC,
    /// None stands for zero.
    limit: Option<Value>,
}

/// Gives whether `function`, an optimised body, has changed.
pub(super) fn unroll(function: &mut Function, flow: &Flow) -> bool {
    let order = flow.order();
    let streams: Vec<Stream> = (0..order.len())
        .filter_map(|start| stream(function, flow, &order[start..]))
        .collect();
    // One stream's exit may be the next one's entry, and no copy holds an exit.
    streams.iter().for_each(|stream| stream.unroll(function));
    !streams.is_empty()
}

fn is_worth_it(function: &Function, blocks: &[Block]) -> bool {
    use Opcode::*;
    let nodes = || {
        let insts = blocks
            .iter()
            .flat_map(|&block| instructions(function, block));
        insts.map(|inst| &function[inst])
    };
    let is_trick = |node: &Node| {
        matches!(
            node.op,
            Clmul | Clmulhi | Pdep | Pext | Bytemap | Crc32 | Crc32c | Popcnt | Bswap | Bitrev
        )
    };
    let can_copy = |node: &Node| {
        !matches!(
            node.op.format(),
            Format::Call | Format::CallIndirect | Format::Overflow | Format::Result
        )
    };
    nodes().count() <= MAX_NODES && nodes().any(is_trick) && nodes().all(can_copy)
}

fn stream(function: &Function, flow: &Flow, order: &[Block]) -> Option<Stream> {
    let (blocks, entry) = flow.innermost_loop(order)?;
    if !is_worth_it(function, blocks) {
        return None;
    }
    let (header, mut inner, mut test) = (blocks[0], Vec::new(), None);
    for (&block, &next) in blocks.iter().zip(blocks[1..].iter().chain([&header])) {
        let branch = &function[function.terminator(block)];
        let edges = function.successors(block);
        let way = edges.iter().position(|edge| edge.block == next)?;
        inner.push(branch.edges().start as usize + way);
        let leaves = || flow.header(edges[1 - way].block) != Some(header);
        match branch.op {
            Opcode::Jump => {}
            Opcode::Brif if test.is_none() && leaves() => test = Some((branch.operand(0), way)),
            _ => return None,
        }
    }

    let (params, back) = (function[header].params, inner.pop()?);
    let stepped = function.list(function.edges[back].args);
    let step_of = |(param, &next): (Value, &Value)| {
        let sum = &function[next];
        if sum.op != Opcode::Iadd || sum.operand(0) != param {
            return None;
        }
        let step = function[sum.operand(1)].as_constant()?;
        i16::try_from(sum.ty.sign_extend(step)).ok()
    };
    let steps: Option<Vec<i16>> = params.values().zip(stepped).map(step_of).collect();

    let (condition, way) = test?;
    let compare = &function[condition];
    let is_fixed = |value: Value| value.0 < params.start;
    let (cc, tested, limit) = match *compare.operands() {
        [x, y] if compare.op == Opcode::Icmp && is_fixed(y) => (compare.int_cc(), x, Some(y)),
        [x, y] if compare.op == Opcode::Icmp && is_fixed(x) => {
            (compare.int_cc().swapped(), y, Some(x))
        }
        _ => (IntCC::Ne, condition, None),
    };
    let cc = if way == 0 { cc } else { cc.inverted() };
    let mut counters = params.values().zip(stepped);
    let counter = counters.position(|(param, &next)| tested == param || tested == next)?;
    let step = steps?[counter];
    let approaches = match cc {
        IntCC::Ne => step != 0,
        IntCC::Ult | IntCC::Slt => step > 0,
        IntCC::Ugt | IntCC::Sgt => step < 0,
        _ => false,
    };
    // The distance of several steps must fit the type.
    (approaches && function[tested].ty.bits() >= 32).then_some(Stream {
        header,
        entry,
        inner,
        back,
        counter,
        step,
        cc,
        limit,
    })
}

impl Stream {
    fn unroll(&self, function: &mut Function) {
        let header = self.header;
        let [guard, unrolled] = [0, 1].map(|index| Block(function.blocks.len() as u32 + index));
        function.edges[self.entry].block = guard;
        let none = Renaming::default();
        for (block, turns) in [(guard, 0), (unrolled, TURNS)] {
            let start = function.nodes.len();
            for param in function[header].params.values() {
                function.push(function[param].with_id(block.0));
            }
            let params = Span::new(start, function.nodes.len());
            let mut path = Transcript::new(function, &none);
            let mut counters: Vec<Value> = params.values().collect();
            for _ in 0..turns {
                path.copy(header, counters);
                self.inner.iter().for_each(|&edge| path.take(edge));
                counters = path.arguments(self.back);
            }
            let is_far = self.is_far_from_limit(&mut path, counters[self.counter], block == guard);
            let ways = [unrolled, header].map(|block| Edge {
                block,
                args: Span::append(&mut path.function.lists, counters.iter().copied()),
            });
            let ways = Span::append(&mut path.function.edges, ways);
            let branch = Node::new(Opcode::Brif, Type::I8, &[is_far]).with_span(ways);
            path.function.push(branch);
            let body = path.span();
            function.blocks.push(BlockData {
                params,
                body,
                ..function[header]
            });
        }
    }

    /// Whether the counter stays short of the limit for `TURNS` more steps. Only on entry can it be
    /// past the limit already.
    fn is_far_from_limit(
        &self,
        path: &mut Transcript<'_>,
        counter: Value,
        on_entry: bool,
    ) -> Value {
        let ty = path.function[counter].ty;
        let zero = path.push(Node::constant(ty, 0));
        let limit = self.limit.unwrap_or(zero);
        let ends = if self.step > 0 {
            [limit, counter]
        } else {
            [counter, limit]
        };
        let distance = path.push(Node::new(Opcode::Isub, ty, &ends));
        let stride = TURNS * u64::from(self.step.unsigned_abs());
        let stride = path.push(Node::constant(ty, stride));
        let is_far = path.push(Node::icmp(IntCC::Ugt, distance, stride));
        if !on_entry || self.cc == IntCC::Ne {
            return is_far;
        }
        let is_short = path.push(Node::icmp(self.cc, counter, limit));
        path.push(Node::new(Opcode::Band, Type::I8, &[is_short, is_far]))
    }
}
