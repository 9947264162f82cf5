//! Induction variables, and loops that they count.
//!
//! ```text
//! header(i, p): ...; next = i + 1; brif next < n, header(next, p + 8), exit
//! ```
//!
//! Here `i` and `p` have the steps 1 and 8, and the loop goes on while `i` is below the limit `n`.

use crate::Flow;
use isle_ir::{Block, Function, IntCC, Opcode, Value};

/// An innermost loop with one path, whose one exit compares a counter with a fixed limit.
pub struct CountedLoop<'a> {
    /// The header first.
    pub blocks: &'a [Block],
    /// The edge into the loop, those from one block of a turn to the next, and the one that ends it.
    pub entry: usize,
    pub inner: Vec<usize>,
    pub back: usize,
    /// For each of the header's parameters, the constant that a turn adds to it, if it does.
    pub steps: Vec<Option<i16>>,
    /// The loop goes on while `counter cc limit`, which it may test before or after the step. The
    /// counter is a position among the header's parameters, and moves towards the limit.
    pub counter: usize,
    pub step: i16,
    pub cc: IntCC,
    /// None stands for zero.
    pub limit: Option<Value>,
}

impl<'a> CountedLoop<'a> {
    /// The loop at the start of `order`, a tail of `flow`'s order. The nodes must lie in that order.
    pub fn at(function: &Function, flow: &Flow, order: &'a [Block]) -> Option<Self> {
        let (blocks, entry) = flow.innermost_loop(order)?;
        let (mut inner, condition, stays_if_true) = only_path(function, flow, blocks)?;
        let (params, back) = (function[blocks[0]].params, inner.pop()?);
        let stepped = params
            .values()
            .zip(function.list(function.edges[back].args));
        let steps: Vec<_> = (stepped.clone())
            .map(|(param, &next)| step_between(function, param, next))
            .collect();

        let compare = &function[condition];
        let is_fixed = |value: Value| compare.op == Opcode::Icmp && value.0 < params.start;
        let (cc, tested, limit) = match *compare.operands() {
            [x, y] if is_fixed(y) => (compare.int_cc(), x, Some(y)),
            [x, y] if is_fixed(x) => (compare.int_cc().swapped(), y, Some(x)),
            _ => (IntCC::Ne, condition, None),
        };
        let cc = if stays_if_true { cc } else { cc.inverted() };
        let counter =
            (stepped.clone()).position(|(param, &next)| tested == param || tested == next)?;
        let step = steps[counter]?;
        let approaches = match cc {
            IntCC::Ne => step != 0,
            IntCC::Ult | IntCC::Slt => step > 0,
            IntCC::Ugt | IntCC::Sgt => step < 0,
            _ => false,
        };
        approaches.then_some(Self {
            blocks,
            entry,
            inner,
            back,
            steps,
            counter,
            step,
            cc,
            limit,
        })
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }
}

/// The edges of a turn, the condition of its one exit, and whether the loop goes on when that holds.
fn only_path(
    function: &Function,
    flow: &Flow,
    blocks: &[Block],
) -> Option<(Vec<usize>, Value, bool)> {
    let (header, mut path, mut test) = (blocks[0], Vec::new(), None);
    for (&block, &next) in blocks.iter().zip(blocks[1..].iter().chain([&header])) {
        let branch = &function[function.terminator(block)];
        let edges = function.successors(block);
        let way = edges.iter().position(|edge| edge.block == next)?;
        path.push(branch.edges().start as usize + way);
        let leaves = || flow.header(edges[1 - way].block) != Some(header);
        match branch.op {
            Opcode::Jump => {}
            Opcode::Brif if test.is_none() && leaves() => {
                test = Some((branch.operand(0), way == 0))
            }
            _ => return None,
        }
    }
    test.map(|(condition, stays_if_true)| (path, condition, stays_if_true))
}

fn step_between(function: &Function, param: Value, next: Value) -> Option<i16> {
    let sum = &function[next];
    if sum.op != Opcode::Iadd || sum.operand(0) != param {
        return None;
    }
    let step = function[sum.operand(1)].as_constant()?;
    i16::try_from(sum.ty.sign_extend(step)).ok()
}
