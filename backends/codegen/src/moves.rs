//! Has the target encode the allocator's moves.

use crate::machine::{Inst, MachineFunction};
use crate::{Emitter, Target};
use isle_regalloc::{Move, Place};

#[inline]
pub(crate) fn encode_move<T: Target>(
    target: &mut T,
    function: &MachineFunction<T::Inst>,
    &Move {
        step,
        from,
        to,
        width,
    }: &Move,
    out: &mut Emitter<T::Branch>,
) {
    match (to, from) {
        (Place::Register(to), Place::Register(from)) => target.copy(to, from, width, out),
        (Place::Register(to), Place::Slot(slot)) => target.load(
            to,
            (T::ABI.stack_pointer, out.frame.spill_offset(slot)),
            width,
            out,
        ),
        (Place::Slot(slot), Place::Register(from)) => target.store(
            (T::ABI.stack_pointer, out.frame.spill_offset(slot)),
            from,
            width,
            out,
        ),
        (Place::Register(to), Place::Constant(index)) => {
            let shape = &function.shape;
            // Only the target's own instructions read the flags.
            let next = &function.insts[shape.steps[step as usize].inst as usize];
            let keep_flags = matches!(next, Inst::Target(_));
            target.load_constant(to, shape.constants[index as usize].bits, keep_flags, out)
        }
        _ => unreachable!("one end of a move is a register"),
    }
}
