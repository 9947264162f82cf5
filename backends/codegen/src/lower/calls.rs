//! The function's arguments, its calls and its returns.

use super::{AbiOperand, Lower};
use crate::abi::{Layout, Location, STACK_ALIGNMENT, WORD};
use crate::machine::{Area, Call, Inst};
use crate::{LibCall, PReg, Reg, SymbolId, Target};
use isle_ir::{AbiParam, Block, Extension, Node, Opcode, Purpose, Signature, Span, Type, Value};
use isle_regalloc::OperandKind;
use std::mem::take;

/// A structure that is passed by value is copied word by word up to this size, and else by `memcpy`.
const MAX_INLINE_COPY: u32 = 64;

impl<'a, T: Target> Lower<'a, T> {
    fn fix(&mut self, reg: Reg, fixed: PReg, kind: OperandKind) {
        let fixed = Some(fixed);
        (self.scratch.pending_operands).push(AbiOperand { reg, fixed, kind });
    }

    fn take_operands(&mut self) -> Span {
        Span::append(
            &mut self.scratch.abi_operands,
            self.scratch.pending_operands.drain(..),
        )
    }

    /// Puts `value` at `location`. One on the stack is `start` bytes into `area`.
    #[inline]
    fn give(
        &mut self,
        value: Value,
        param: &AbiParam,
        location: Location,
        (area, start): (Area, i32),
    ) {
        let is_narrow = param.ty.is_int() && param.ty != Type::I64;
        let reg = match param.extension {
            Extension::Zero if is_narrow => T::extend_to_64(self, value, false),
            Extension::Sign if is_narrow => T::extend_to_64(self, value, true),
            _ => self.private_reg_of(value),
        };
        match location {
            Location::Register(fixed) => self.fix(reg, fixed, OperandKind::Use),
            Location::Stack(offset) => {
                (self.out.insts).push(Inst::Store(reg, area, start + offset as i32))
            }
        }
    }

    /// Takes `value` from `location`, if anything needs it.
    #[inline]
    fn receive(&mut self, value: Value, location: Location, (area, start): (Area, i32)) {
        match (self.scratch.values[value.index()].reg, location) {
            (None, _) => {}
            (Some(reg), Location::Register(fixed)) => self.fix(reg, fixed, OperandKind::Def),
            (Some(reg), Location::Stack(offset)) => {
                (self.out.insts).push(Inst::Load(reg, area, start + offset as i32))
            }
        }
    }

    /// Keeps a place for an instruction whose operands are not all known yet.
    fn reserve_inst(&mut self) -> usize {
        self.out.insts.push(Inst::Arguments(Span::default()));
        self.out.insts.len() - 1
    }

    /// Works out what the function's own signature asks of it, before any block is lowered.
    pub(super) fn plan_entry(&mut self) {
        self.scratch
            .own_layout
            .compute(&T::ABI, &self.body.signature);
        let has_result_area = self.scratch.own_layout.result_pointer.is_some();
        self.scratch.result_area = has_result_area.then(|| self.new_reg_for(Type::I64));
        let (layout, needs) = (&self.scratch.own_layout, &mut self.out.needs);
        needs.popped = layout.popped;
        if let Some(limit) = &self.body.stack_limit {
            needs.frame_pointer = true;
            needs.limit_base = Some(layout.args[limit.param as usize]);
            needs.limit_offsets.clone_from(&limit.loads);
        }
    }

    pub(super) fn lower_arguments(&mut self) {
        let position = self.reserve_inst();
        if let Some((reg, fixed)) =
            (self.scratch.result_area).zip(self.scratch.own_layout.result_pointer)
        {
            self.fix(reg, fixed, OperandKind::Def);
        }
        let params = self.body[Block(0)].params.values();
        for (index, (value, param)) in params.zip(&self.body.signature.params).enumerate() {
            match (param.purpose, self.scratch.own_layout.args[index]) {
                (Purpose::StructArgument(_), Location::Stack(offset)) => {
                    let reg = self.reg_of(value);
                    (self.out.insts).push(Inst::Address(reg, Area::Incoming, offset as i32));
                }
                (_, location) => self.receive(value, location, (Area::Incoming, 0)),
            }
        }
        self.out.insts[position] = Inst::Arguments(self.take_operands());
    }

    pub(super) fn lower_return(&mut self, node: &Node) {
        let signature = &self.body.signature;
        let area = self.scratch.result_area.map_or(Area::Incoming, Area::At);
        let values = self.body.list(node.list()).iter();
        for (index, (&value, result)) in values.zip(&signature.results).enumerate() {
            self.give(
                value,
                result,
                self.scratch.own_layout.results[index],
                (area, 0),
            );
        }
        if signature.results.is_empty() {
            self.return_structure(signature);
        }
        let operands = self.take_operands();
        self.out.insts.push(Inst::Return(operands));
    }

    /// Where the address of a returned structure is an ordinary argument, it is the result too.
    fn return_structure(&mut self, signature: &Signature) {
        let passing = T::ABI.passing(signature.convention);
        let mut params = self.body[Block(0)].params.values().zip(&signature.params);
        if passing.result_pointer.is_none()
            && let Some((value, _)) = params.find(|param| param.1.purpose == Purpose::StructReturn)
        {
            let reg = self.reg_of(value);
            self.fix(reg, passing.int_results[0], OperandKind::Use);
        }
    }

    /// The layout must go back to `Scratch::call_layout`, so that its arrays are reused.
    #[inline]
    fn take_call_layout(&mut self, call: &Node) -> (&'a Signature, Layout) {
        let signature = self.body.call_signature(call);
        let mut layout = take(&mut self.scratch.call_layout);
        layout.compute(&T::ABI, signature);
        (signature, layout)
    }

    /// The callee, as a symbol or else as a value, and the arguments.
    #[inline]
    fn callee_and_args(&self, call: &Node) -> (Option<SymbolId>, Option<Value>, &'a [Value]) {
        let values = self.body.list(call.list());
        match call.op {
            Opcode::Call | Opcode::ReturnCall => {
                (Some(SymbolId::Function(call.func_ref())), None, values)
            }
            _ => (None, Some(values[0]), &values[1..]),
        }
    }

    pub(super) fn lower_call(&mut self, node: &Node) {
        // The constants' runs must not take the call's source location.
        let origin = take(&mut self.origin);
        self.place_local_constants();
        self.origin = origin;
        let (signature, layout) = self.take_call_layout(node);
        let (symbol, callee, args) = self.callee_and_args(node);
        if layout.args_size > 0 {
            self.copy_structures(args, signature, &layout);
        }
        if let Some(callee) = callee {
            let (reg, kind) = (self.reg_of(callee), OperandKind::Use);
            (self.scratch.pending_operands).push(AbiOperand {
                reg,
                fixed: None,
                kind,
            });
        }
        for ((&value, param), &location) in args.iter().zip(&signature.params).zip(&layout.args) {
            if !matches!(param.purpose, Purpose::StructArgument(_)) {
                self.give(value, param, location, (Area::Outgoing, 0));
            }
        }
        let mut results_start = layout.args_size;
        if let Some(fixed) = layout.result_pointer {
            results_start = results_start.next_multiple_of(STACK_ALIGNMENT);
            let reg = self.address_in(Area::Outgoing, results_start as i32);
            self.fix(reg, fixed, OperandKind::Use);
        }
        let position = self.reserve_inst();
        for (value, &location) in self.body.results(self.root).values().zip(&layout.results) {
            self.receive(value, location, (Area::Outgoing, results_start as i32));
        }
        self.out.insts[position] = Inst::Call(Call {
            symbol,
            operands: self.take_operands(),
            popped: layout.popped,
            variadic_floats: layout.variadic_floats,
        });
        let needs = &mut self.out.needs;
        needs.outgoing_size = needs.outgoing_size.max(results_start + layout.results_size);
        needs.has_calls = true;
        // The callee may give way to one with more or fewer stack arguments, so an unwinder cannot
        // tell from it where our stack pointer was.
        needs.frame_pointer |= T::ABI.passing(signature.convention).callee_pops;
        self.scratch.call_layout = layout;
    }

    /// The callee's stack arguments replace the function's own, which were all loaded on entry.
    pub(super) fn lower_tail_call(&mut self, node: &Node) {
        let (signature, layout) = self.take_call_layout(node);
        let (symbol, callee, args) = self.callee_and_args(node);
        if let Some(callee) = callee {
            let reg = self.private_reg_of(callee);
            self.fix(reg, T::ABI.tail_callee, OperandKind::Use);
        }
        let start = self.out.needs.popped as i32 - layout.args_size as i32;
        for ((&value, param), &location) in args.iter().zip(&signature.params).zip(&layout.args) {
            self.give(value, param, location, (Area::Incoming, start));
        }
        if let Some((reg, fixed)) = self.scratch.result_area.zip(layout.result_pointer) {
            self.fix(reg, fixed, OperandKind::Use);
        }
        let operands = self.take_operands();
        self.out.insts.push(Inst::TailCall(Call {
            symbol,
            operands,
            popped: layout.args_size,
            variadic_floats: 0,
        }));
        self.out.needs.tail_args_size = self.out.needs.tail_args_size.max(layout.args_size);
        self.scratch.call_layout = layout;
    }

    pub(super) fn address_in(&mut self, area: Area, offset: i32) -> Reg {
        let reg = self.new_reg_for(Type::I64);
        self.out.insts.push(Inst::Address(reg, area, offset));
        reg
    }

    /// Copies the `sarg` arguments. That may take a call, so it comes before the other arguments.
    fn copy_structures(&mut self, args: &[Value], signature: &Signature, layout: &Layout) {
        for ((&value, param), &location) in args.iter().zip(&signature.params).zip(&layout.args) {
            let (Purpose::StructArgument(size), Location::Stack(start)) = (param.purpose, location)
            else {
                continue;
            };
            let source = self.reg_of(value);
            if size > MAX_INLINE_COPY {
                let (copy, length) = (
                    self.address_in(Area::Outgoing, start as i32),
                    self.new_reg_for(Type::I64),
                );
                self.out.insts.push(Inst::Count(length, size));
                self.call_library(LibCall::Memcpy, &[copy, source, length], Type::I64);
                continue;
            }
            for offset in (0..size as i32).step_by(WORD as usize) {
                let word = self.new_reg_for(Type::I64);
                self.out.insts.extend([
                    Inst::Load(word, Area::At(source), offset),
                    Inst::Store(word, Area::Outgoing, start as i32 + offset),
                ]);
            }
        }
    }

    /// Calls `function` on the operands of `value`.
    pub fn lower_library_call(&mut self, function: LibCall, value: Value) -> Reg {
        let node = self.node(value);
        let operands = node.operands().iter();
        let args: Vec<Reg> = operands
            .map(|&operand| self.private_reg_of(operand))
            .collect();
        self.call_library(function, &args, node.ty)
    }

    /// The function's few arguments, and its result, all have the type `ty`.
    fn call_library(&mut self, function: LibCall, args: &[Reg], ty: Type) -> Reg {
        let c = T::ABI.c;
        let arg_registers = if ty.is_int() {
            c.int_args
        } else {
            c.float_args
        };
        for (&reg, &fixed) in args.iter().zip(arg_registers) {
            self.fix(reg, fixed, OperandKind::Use);
        }
        self.finish_call(Inst::Call, SymbolId::Library(function), ty)
    }

    pub(super) fn thread_local_address(&mut self, symbol: SymbolId) -> Reg {
        self.finish_call(Inst::ThreadLocal, symbol, Type::I64)
    }

    /// Makes a C call whose arguments are pending and whose one result has the type `ty`.
    fn finish_call(&mut self, kind: fn(Call) -> Inst<T::Inst>, symbol: SymbolId, ty: Type) -> Reg {
        let (result, c) = (self.new_reg_for(ty), T::ABI.c);
        let registers = if ty.is_int() {
            c.int_results
        } else {
            c.float_results
        };
        self.fix(result, registers[0], OperandKind::Def);
        let operands = self.take_operands();
        self.out.insts.push(kind(Call {
            symbol: Some(symbol),
            operands,
            popped: 0,
            variadic_floats: 0,
        }));
        self.out.needs.has_calls = true;
        result
    }
}
