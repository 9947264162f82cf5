//! Has the target encode an allocated function: its frame, its instructions and the moves between.

use crate::emitter::Note;
use crate::machine::{Area, Call, Inst, MachineFunction};
use crate::moves::encode_move;
use crate::order::BlockOrder;
use crate::upper_halves::steps_that_clear;
use crate::{
    Callee, Emitter, FrameStep, Label, Linkage, OperandVisitor, Reg, SiteKind, SymbolId, Target,
};
use isle_ir::{Function, SourceLoc, Span};
use isle_regalloc::{Allocation, OperandConstraint, OperandKind, OperandPos, PReg};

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

pub(crate) struct Encoder<'a, T: Target> {
    pub target: &'a mut T,
    pub source: &'a Function,
    pub function: &'a mut MachineFunction<T::Inst>,
    pub allocation: &'a Allocation,
    /// As [`crate::Options::absolute_addresses`].
    pub absolute_addresses: bool,
    /// Holds the steps of one prologue or epilogue at a time.
    pub steps: &'a mut Vec<FrameStep>,
    /// Its frame has been planned.
    pub out: &'a mut Emitter<T::Branch>,
}

impl<T: Target> Encoder<'_, T> {
    pub fn encode(&mut self, blocks: &mut BlockOrder) {
        self.out.reset(self.function.shape.blocks.len());
        blocks.compute::<T>(self.function, self.allocation, self.out);
        self.steps.clone_from(&self.out.frame.prologue);
        self.frame_steps();
        self.resume_body();
        let clearing = steps_that_clear(self.function, self.allocation, &blocks.edits);
        let mut vector_loops = blocks.vector_loops.iter().peekable();
        for (position, &label) in blocks.order.iter().enumerate() {
            self.out.next_block = blocks.order.get(position + 1).copied();
            let is_aligned = vector_loops.next_if_eq(&&label).is_some();
            if is_aligned {
                self.note(Note::Rule(""));
                self.out.start_aligned_loop(label);
            }
            self.out.bind(label);
            self.note(Note::Block(label));
            self.block(label, &blocks.edits, &clearing);
            if is_aligned {
                self.out.end_aligned_loop();
            }
        }
        while let Some((code, label)) = self.out.take_trap_label() {
            self.note(Note::Block(label));
            self.out.bind(label);
            self.out.mark_trap(code);
            self.target.trap(self.out);
        }
    }

    fn frame_steps(&mut self) {
        for &step in &*self.steps {
            self.target.frame_step(step, self.out);
            if !matches!(step, FrameStep::Return(_)) {
                self.out.mark(SiteKind::Frame(step));
            }
        }
    }

    fn resume_body(&mut self) {
        if !self.out.frame.prologue.is_empty() || self.function.needs.popped > 0 {
            self.out.mark(SiteKind::Body);
        }
    }

    #[inline]
    fn note(&mut self, note: Note) {
        if !self.function.rules.is_empty() {
            self.out.note(note);
        }
    }

    /// `clearing` has the steps before which the upper halves of vector registers are cleared.
    fn block(&mut self, label: Label, all_edits: &[Span], clearing: &[usize]) {
        let mut edits = self.allocation.moves[all_edits[label.index()].range()]
            .iter()
            .peekable();
        for step in self.function.shape.blocks[label.index()].steps.range() {
            while let Some(edit) = edits.next_if(|edit| edit.step as usize == step) {
                self.note(Note::Rule(""));
                encode_move(self.target, self.function, edit, self.out);
            }
            if !clearing.is_empty() && clearing.binary_search(&step).is_ok() {
                self.note(Note::Rule(""));
                self.target.clear_upper_halves(self.out);
            }
            match self.short_return(step, all_edits) {
                Some(exit) => self.block(exit, all_edits, clearing),
                None => self.step(step),
            }
        }
        assert!(edits.next().is_none(), "a move follows a terminator");
    }

    /// The block to which this step would jump, if that does so little before it returns that a copy
    /// is better than the jump. With a frame to take down it never is.
    #[inline]
    fn short_return(&self, step: usize, edits: &[Span]) -> Option<Label> {
        self.out.frame.prologue.is_empty().then_some(())?;
        let shape = &self.function.shape;
        let inst = |step: usize| &self.function.insts[shape.steps[step].inst as usize];
        let &Inst::Jump(label) = inst(step) else {
            return None;
        };
        let exit = self.out.destination(label);
        let steps = shape.blocks[exit.index()].steps;
        let is_short = steps.len() + edits[exit.index()].len() <= 2
            && matches!(inst(steps.end as usize - 1), Inst::Return(_));
        (is_short && self.out.next_block != Some(exit)).then_some(exit)
    }

    #[inline]
    fn step(&mut self, index: usize) {
        let position = self.function.shape.steps[index].inst as usize;
        if let Some(rule) = self.function.rules.get(position) {
            let is_chosen = matches!(self.function.insts[position], Inst::Target(_));
            self.out.note(Note::Rule(if is_chosen { rule } else { "" }));
        }
        self.out.origin = self.function.origins[position];
        let places = &self.allocation.registers[self.function.shape.steps[index].operands.range()];
        // An area's register comes first among the operands, and the value's register last.
        let locate = |area, offset| match area {
            Area::Incoming => (T::ABI.stack_pointer, self.out.frame.incoming_offset(offset)),
            Area::Outgoing => (T::ABI.stack_pointer, offset),
            Area::FrameRecord => (T::ABI.frame_pointer, offset),
            Area::Pinned => (T::ABI.pinned, offset),
            Area::At(_) => (places[0], offset),
        };
        let value = || places[places.len() - 1];
        match self.function.insts[position] {
            Inst::Target(ref mut inst) => {
                T::visit_operands(inst, &mut Assign(places.iter()));
                self.target.encode(inst, self.out);
            }
            Inst::Arguments(_) => {}
            Inst::Call(call) => self.call(call, places),
            Inst::TailCall(call) => {
                let callee = self.callee(call, places, T::ABI.tail_callee);
                self.out.frame.plan_exit(&T::ABI, call.popped, self.steps);
                self.frame_steps();
                self.target.jump_to(callee, self.out);
                self.resume_body();
            }
            Inst::ThreadLocal(call) => {
                let symbol = call.symbol.expect("a thread-local variable has a name");
                self.target.thread_local_address(symbol, self.out);
            }
            Inst::Pin(reg) => self
                .target
                .copy(T::ABI.pinned, value(), reg.width(), self.out),
            Inst::Return(_) => {
                self.out.frame.plan_return(&T::ABI, self.steps);
                self.frame_steps();
                self.resume_body();
            }
            Inst::Jump(label) => self.out.jump(label),
            Inst::Load(reg, area, offset) => {
                self.target
                    .load(value(), locate(area, offset), reg.width(), self.out)
            }
            Inst::Store(reg, area, offset) => {
                self.target
                    .store(locate(area, offset), value(), reg.width(), self.out)
            }
            Inst::Address(_, area, offset) => {
                self.target
                    .offset_address(value(), locate(area, offset), self.out)
            }
            Inst::Symbol(_, symbol) if self.absolute_addresses => {
                self.load_address(value(), symbol)
            }
            Inst::Symbol(_, symbol) => self.target.symbol_address(value(), symbol, self.out),
            Inst::Count(_, count) => {
                self.target
                    .load_constant(value(), count.into(), false, self.out)
            }
        }
    }

    fn load_address(&mut self, to: PReg, symbol: SymbolId) {
        let word = self.out.pooled_address(symbol);
        self.target.load_pooled(to, word, self.out);
    }

    /// A callee that may be out of a direct call's reach is loaded into `spare`.
    fn callee(&mut self, call: Call, places: &[PReg], spare: PReg) -> Callee {
        match call.symbol {
            None => Callee::Register(places[0]),
            Some(symbol)
                if self.absolute_addresses && symbol.linkage(self.source) != Linkage::Colocated =>
            {
                self.load_address(spare, symbol);
                Callee::Register(spare)
            }
            Some(symbol) => Callee::Symbol(symbol),
        }
    }

    fn call(&mut self, call: Call, places: &[PReg]) {
        let callee = self.callee(call, places, T::ABI.scratch);
        self.target.call(callee, call.variadic_floats, self.out);
        if self.out.origin.location != SourceLoc::NONE {
            self.out.mark(SiteKind::Call);
        }
        if call.popped > 0 {
            self.target
                .frame_step(FrameStep::MoveStack(-(call.popped as i32)), self.out);
        }
    }
}
