//! Orders the blocks of an allocated function, and has the target encode them.

use crate::emitter::Note;
use crate::machine::{Inst, MachineFunction, StackWord};
use crate::moves::encode_move;
use crate::{Callee, CompileError, Emitter, Label, OperandVisitor, Reg, Target};
use isle_ir::{SlotData, Span};
use isle_regalloc::{Allocation, OperandConstraint, OperandKind, OperandPos, PReg, Shape};

/// The order of the blocks in memory. The arrays are reused.
#[derive(Default)]
pub(crate) struct Layout {
    order: Vec<Label>,
    /// The allocator's moves in each block.
    edits: Vec<Span>,
    positions: Vec<u32>,
}

impl Layout {
    /// Blocks that only jump forwards or to a block with code are left out.
    fn compute<T: Target>(
        &mut self,
        function: &MachineFunction<T::Inst>,
        allocation: &Allocation,
        out: &mut Emitter<T::Branch>,
    ) {
        let shape = &function.shape;
        let mut next = 0;
        self.edits.clear();
        self.edits.extend(shape.blocks.iter().map(|block| {
            let start = next;
            next += allocation.moves[start..]
                .iter()
                .take_while(|edit| edit.step < block.steps.end)
                .count();
            Span::new(start, next)
        }));
        let only_jump = |index: usize| {
            let steps = shape.blocks[index].steps;
            match function.insts[shape.steps[steps.start as usize].inst as usize] {
                Inst::Jump(target) if self.edits[index].is_empty() => Some(target),
                _ => None,
            }
        };
        self.order.clear();
        for index in (0..shape.blocks.len()).rev() {
            match only_jump(index) {
                Some(target) if target.index() > index || only_jump(target.index()).is_none() => {
                    out.forward(Label(index as u32), target);
                }
                _ => self.order.push(Label(index as u32)),
            }
        }
        self.order.reverse();
        if self.order.len() > 2 {
            self.arrange(shape, out);
        }
    }

    fn arrange<B: crate::Branch>(&mut self, shape: &Shape, out: &Emitter<B>) {
        let successors = |label: Label| {
            shape
                .successors(&shape.blocks[label.index()])
                .iter()
                .map(|block| out.destination(Label(block.0)))
        };
        // The moves on an edge that leaves a loop go after the loop, just before their target.
        self.order.sort_by_key(|&label| {
            let block = &shape.blocks[label.index()];
            let leaves_loop = block.is_edge
                && shape.blocks[shape.predecessors(block)[0].index()].depth > block.depth;
            let target = successors(label)
                .next()
                .filter(|target| leaves_loop && target.0 > label.0);
            (
                block.cold,
                target.map_or(2 * label.0 + 1, |target| 2 * target.0),
            )
        });
        self.positions.resize(shape.blocks.len(), 0);
        for (position, label) in self.order.iter().enumerate() {
            self.positions[label.index()] = position as u32;
        }
        // A loop that ends with a jump to its top is turned, so that an exit test comes last and
        // falls out. That saves a jump in each round, for one on the way in. Only innermost loops
        // are turned, which keeps the work linear.
        let mut floor = 1;
        for end in 1..self.order.len() - 1 {
            let mut targets =
                successors(self.order[end]).map(|target| self.positions[target.index()] as usize);
            let Some(top) = targets.clone().filter(|&top| top <= end).min() else {
                continue;
            };
            if top >= floor && targets.nth(1).is_none() {
                let after = self.order[end + 1];
                let exits = |&label: &Label| {
                    successors(label).len() == 2 && successors(label).any(|next| next == after)
                };
                if let Some(test) = self.order[top..end].iter().rposition(exits) {
                    self.order[top..=end].rotate_left(test + 1);
                }
            }
            floor = end + 1;
        }
    }
}

/// Replaces each virtual register with the next allocation.
struct Assign<'a>(std::slice::Iter<'a, PReg>);

impl OperandVisitor for Assign<'_> {
    #[inline]
    fn virtual_operand(
        &mut self,
        reg: &mut Reg,
        _: OperandConstraint,
        _: OperandKind,
        _: OperandPos,
    ) {
        *reg = Reg::physical(*self.0.next().expect("every operand is given a register"));
    }
}

pub(crate) fn encode<T: Target>(
    target: &mut T,
    function: &mut MachineFunction<T::Inst>,
    allocation: &Allocation,
    slots: &[SlotData],
    layout: &mut Layout,
    out: &mut Emitter<T::Branch>,
) -> Result<(), CompileError> {
    out.reset(function.shape.blocks.len());
    out.frame
        .lay_out(function.outgoing_size, allocation.spill_size, slots)?;
    out.frame.saved = allocation.written & T::ABI.callee_saved;
    out.frame.has_calls = function.has_calls;
    layout.compute::<T>(function, allocation, out);

    let mut encoder = Encoder {
        target,
        function,
        allocation,
        out,
    };
    encoder.target.prologue(encoder.out);
    for (position, &label) in layout.order.iter().enumerate() {
        encoder.out.next_block = layout.order.get(position + 1).copied();
        encoder.block(label, layout.edits[label.index()]);
    }
    while let Some((code, label)) = encoder.out.take_trap_label() {
        encoder.note(Note::Block(label));
        encoder.out.bind(label);
        encoder.out.mark_trap(code);
        encoder.target.trap(encoder.out);
    }
    Ok(())
}

struct Encoder<'a, T: Target> {
    target: &'a mut T,
    function: &'a mut MachineFunction<T::Inst>,
    allocation: &'a Allocation,
    out: &'a mut Emitter<T::Branch>,
}

impl<T: Target> Encoder<'_, T> {
    #[inline]
    fn note(&mut self, note: Note) {
        if !self.function.rules.is_empty() {
            self.out.note(note);
        }
    }

    fn block(&mut self, label: Label, edits: Span) {
        self.out.bind(label);
        self.note(Note::Block(label));
        let mut edits = self.allocation.moves[edits.range()].iter().peekable();
        for step in self.function.shape.blocks[label.index()].steps.range() {
            while let Some(edit) = edits.next_if(|edit| edit.step as usize == step) {
                self.note(Note::Rule(""));
                encode_move(self.target, self.function, edit, self.out);
            }
            self.step(step);
        }
        assert!(edits.next().is_none(), "a move follows a terminator");
    }

    #[inline]
    fn step(&mut self, index: usize) {
        let position = self.function.shape.steps[index].inst as usize;
        if let Some(rule) = self.function.rules.get(position) {
            let is_chosen = matches!(self.function.insts[position], Inst::Target(_));
            self.out.note(Note::Rule(if is_chosen { rule } else { "" }));
        }
        let places = &self.allocation.registers[self.function.shape.steps[index].operands.range()];
        let Self { target, out, .. } = self;
        let sp_offset = |word: StackWord| match word {
            StackWord::Incoming(offset) => T::frame_size(&out.frame) + offset,
            StackWord::Outgoing(offset) => offset,
        };
        match &mut self.function.insts[position] {
            Inst::Target(inst) => {
                T::visit_operands(inst, &mut Assign(places.iter()));
                target.encode(inst, out);
            }
            Inst::Arguments(_) => {}
            Inst::Call {
                symbol,
                variadic_floats,
                ..
            } => {
                let indirect = || Callee::Register(places[0]);
                target.call(
                    symbol.map_or_else(indirect, Callee::Symbol),
                    *variadic_floats,
                    out,
                )
            }
            Inst::Return(_) => target.epilogue(out),
            Inst::Load(reg, word) => {
                target.load_stack(places[0], sp_offset(*word), reg.width(), out)
            }
            Inst::Store(reg, word) => {
                target.store_stack(sp_offset(*word), places[0], reg.width(), out)
            }
            Inst::Jump(label) => out.jump(*label),
        }
    }
}
