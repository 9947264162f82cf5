//! The operations that give the address of a symbol or of a part of the frame. They need no rules,
//! since they depend on the convention and the linker rather than on the choice of instructions.

use super::Lower;
use crate::abi::WORD;
use crate::machine::{Area, Inst};
use crate::{Reg, SymbolId, Target};
use isle_ir::{Opcode, Type, Value};

/// Whether the driver lowers `op` for every target.
pub(crate) fn needs_no_rule(op: Opcode) -> bool {
    use Opcode::*;
    matches!(
        op,
        FuncAddr
            | SymbolValue
            | TlsValue
            | GetPinnedReg
            | SetPinnedReg
            | ReturnCall
            | ReturnCallIndirect
            | GetFramePointer
            | GetStackPointer
            | GetReturnAddress
    )
}

impl<T: Target> Lower<'_, T> {
    /// Computes `value`, by the target's rules or without.
    #[inline(always)]
    pub(super) fn lower_value(&mut self, value: Value) -> Reg {
        let node = self.node(value);
        match node.op {
            Opcode::FuncAddr => self.symbol_address(SymbolId::Function(node.func_ref())),
            Opcode::SymbolValue => self.symbol_address(SymbolId::Data(node.symbol())),
            Opcode::TlsValue => self.thread_local_address(SymbolId::Data(node.symbol())),
            Opcode::GetPinnedReg => self.address_in(Area::Pinned, 0),
            Opcode::GetStackPointer => self.address_in(Area::Outgoing, 0),
            Opcode::GetFramePointer => {
                let record = self.frame_record();
                self.address_in(record, 0)
            }
            Opcode::GetReturnAddress => {
                let (reg, record) = (self.new_reg_for(Type::I64), self.frame_record());
                self.out.insts.push(Inst::Load(reg, record, WORD as i32));
                reg
            }
            _ => T::lower(self, value),
        }
    }

    fn symbol_address(&mut self, symbol: SymbolId) -> Reg {
        let reg = self.new_reg_for(Type::I64);
        self.out.insts.push(Inst::Symbol(reg, symbol));
        reg
    }

    fn frame_record(&mut self) -> Area {
        self.out.needs.frame_pointer = true;
        Area::FrameRecord
    }
}
