//! Finds where the vector registers may hold something above their low 128 bits.
//!
//! On x86-64, code that knows only SSE runs slowly in that state. So the upper halves are cleared
//! before each call and return that a use of a long vector can reach. No convention passes or
//! preserves anything there. A path that skips a function's vector loop pays nothing.

use crate::machine::{Inst, MachineFunction};
use isle_ir::Span;
use isle_regalloc::{Allocation, Width};

/// The steps before which the upper halves must be cleared, in rising order. `edits` has the
/// positions of each block's moves in the allocation.
pub(crate) fn steps_that_clear<I>(
    function: &MachineFunction<I>,
    allocation: &Allocation,
    edits: &[Span],
) -> Vec<usize> {
    if !function.has_long_vectors {
        return Vec::new();
    }
    let (shape, mut steps) = (&function.shape, Vec::new());
    let mut starts_in_use = vec![false; shape.blocks.len()];
    // Each block is walked once, and once more when it turns out to start with the halves in use.
    let mut pending = Vec::from_iter(0..shape.blocks.len());
    while let Some(index) = pending.pop() {
        let (block, mut in_use) = (&shape.blocks[index], starts_in_use[index]);
        let mut moves = allocation.moves[edits[index].range()].iter().peekable();
        for position in block.steps.range() {
            let step = &shape.steps[position];
            while let Some(each) = moves.next_if(|each| each.step as usize == position) {
                in_use |= each.width > Width::Bytes16;
            }
            if leaves_function(&function.insts[step.inst as usize]) {
                steps.extend(std::mem::take(&mut in_use).then_some(position));
            } else {
                let mut results = shape.operands[step.results()].iter();
                in_use |= results.any(|result| result.reg.width() > Width::Bytes16);
            }
        }
        for next in shape.successors(block).iter().filter(|_| in_use) {
            if !std::mem::replace(&mut starts_in_use[next.index()], true) {
                pending.push(next.index());
            }
        }
    }
    steps.sort_unstable();
    steps
}

fn leaves_function<I>(inst: &Inst<I>) -> bool {
    matches!(
        inst,
        Inst::Call(_) | Inst::TailCall(_) | Inst::ThreadLocal(_) | Inst::Return(_)
    )
}
