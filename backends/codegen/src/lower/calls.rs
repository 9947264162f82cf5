//! The function's arguments, its calls and its returns.

use super::{AbiOperand, Lower};
use crate::abi::{Location, Locations};
use crate::machine::{Inst, StackWord};
use crate::reg::class_of;
use crate::{Reg, SymbolId, Target};
use isle_ir::{AbiParam, Block, Extension, Node, Opcode, Span, Type, Value};
use isle_regalloc::OperandKind;

/// A function of the C library that stands in for a missing instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibCall {
    FmaF32,
    FmaF64,
}

impl LibCall {
    pub const ALL: [Self; 2] = [Self::FmaF32, Self::FmaF64];

    /// CLIF's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::FmaF32 => "FmaF32",
            Self::FmaF64 => "FmaF64",
        }
    }

    /// Library symbols count down from the top, clear of the declared functions.
    fn symbol(self) -> SymbolId {
        SymbolId(!(self as u32))
    }

    pub(crate) fn from_symbol(symbol: SymbolId) -> Self {
        Self::ALL[!symbol.0 as usize]
    }
}

type Area = fn(u32) -> StackWord;

impl<T: Target> Lower<'_, T> {
    /// Hands `value` over in the next location.
    fn give(&mut self, value: Value, param: AbiParam, locations: &mut Locations, area: Area) {
        let is_narrow = param.ty.is_int() && param.ty != Type::I64;
        let reg = match param.extension {
            Extension::Zero if is_narrow => T::extend_to_64(self, value, false),
            Extension::Sign if is_narrow => T::extend_to_64(self, value, true),
            _ => self.private_reg_of(value),
        };
        match locations.next(param.ty) {
            Location::Register(fixed) => {
                self.scratch.pending_operands.push(AbiOperand {
                    reg,
                    fixed: Some(fixed),
                    kind: OperandKind::Use,
                });
            }
            Location::Stack(offset) => self.out.insts.push(Inst::Store(reg, area(offset))),
        }
    }

    /// Emits the instruction that `make` builds from the pending operands, and takes `values` from
    /// their locations after it.
    fn receive(
        &mut self,
        values: Span,
        locations: &mut Locations,
        area: Area,
        make: impl FnOnce(Span) -> Inst<T::Inst>,
    ) {
        let position = self.out.insts.len();
        self.out.insts.push(Inst::Arguments(Span::default()));
        for value in values.values() {
            match (
                locations.next(self.node(value).ty),
                self.scratch.values[value.index()].reg,
            ) {
                (_, None) => {}
                (Location::Register(fixed), Some(reg)) => {
                    self.scratch.pending_operands.push(AbiOperand {
                        reg,
                        fixed: Some(fixed),
                        kind: OperandKind::Def,
                    });
                }
                (Location::Stack(offset), Some(reg)) => {
                    self.out.insts.push(Inst::Load(reg, area(offset)))
                }
            }
        }
        self.out.insts[position] = make(self.take_operands());
    }

    fn take_operands(&mut self) -> Span {
        Span::append(
            &mut self.scratch.abi_operands,
            self.scratch.pending_operands.drain(..),
        )
    }

    pub(super) fn lower_arguments(&mut self) {
        self.receive(
            self.body[Block(0)].params,
            &mut T::ABI.args(),
            StackWord::Incoming,
            Inst::Arguments,
        );
    }

    pub(super) fn lower_return(&mut self, node: &Node) {
        let signature = &self.source.signature;
        let mut args = T::ABI.args();
        for param in &signature.params {
            args.next(param.ty);
        }
        let mut locations = T::ABI.results(args.stack_size);
        for (&value, &param) in self.body.list(node.list()).iter().zip(&signature.results) {
            self.give(value, param, &mut locations, StackWord::Incoming);
        }
        let operands = self.take_operands();
        self.out.insts.push(Inst::Return(operands));
    }

    pub(super) fn lower_call(&mut self, node: &Node) {
        self.place_local_constants();
        let signature = self.source.call_signature(node);
        let mut values = self.body.list(node.list());
        let symbol = (node.op == Opcode::Call).then_some(SymbolId(node.func_ref().0));
        if symbol.is_none() {
            let reg = self.reg_of(values[0]);
            self.scratch.pending_operands.push(AbiOperand {
                reg,
                fixed: None,
                kind: OperandKind::Use,
            });
            values = &values[1..];
        }
        let mut args = T::ABI.args();
        for (&value, &param) in values.iter().zip(&signature.params) {
            self.give(value, param, &mut args, StackWord::Outgoing);
        }
        let mut results = T::ABI.results(args.stack_size);
        let call = |operands| Inst::Call {
            symbol,
            operands,
            variadic_floats: (T::ABI.float_args.len() - args.free_floats()) as u8,
        };
        self.receive(
            self.body.results(self.root),
            &mut results,
            StackWord::Outgoing,
            call,
        );
        self.out.outgoing_size = self.out.outgoing_size.max(results.stack_size);
        self.out.has_calls = true;
    }

    /// Calls `function` on the operands of `value`, all of which fit in registers.
    pub fn lower_library_call(&mut self, function: LibCall, value: Value) -> Reg {
        let node = self.node(value);
        let mut args = T::ABI.args();
        for &operand in node.operands() {
            self.give(
                operand,
                self.node(operand).ty.into(),
                &mut args,
                StackWord::Outgoing,
            );
        }
        let reg = self.new_reg(class_of(node.ty));
        let Location::Register(fixed) = T::ABI.results(0).next(node.ty) else {
            unreachable!("the first result is in a register")
        };
        self.scratch.pending_operands.push(AbiOperand {
            reg,
            fixed: Some(fixed),
            kind: OperandKind::Def,
        });
        let operands = self.take_operands();
        self.out.insts.push(Inst::Call {
            symbol: Some(function.symbol()),
            operands,
            variadic_floats: 0,
        });
        self.out.has_calls = true;
        reg
    }
}
