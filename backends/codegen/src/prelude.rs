//! The Rust side of `lower.isle`, with that of the IR's rules.

pub use crate::{Address, JumpTable, Label, LibCall, Load, Reg, SextReg, ZextReg};
pub use isle_ir::prelude::*;

/// All the shared externs of a target's rules, for `impl rules::Context for Lower<'_, _>`.
#[macro_export]
macro_rules! lowering_externs {
    () => {
        $crate::prelude_externs!();

        $crate::externs! { self;
            zext_reg(reg: ZextReg) -> Reg = reg.0;
            sext_reg(reg: SextReg) -> Reg = reg.0;
            put_in_reg(v: Value) -> Reg = self.reg_of(v);
            new_int_reg() -> Reg = self.new_reg($crate::RegClass::Int);
            new_float_reg() -> Reg = self.new_reg($crate::RegClass::Float);
            new_vector_reg() -> Reg = self.new_wide_reg($crate::RegClass::Float, $crate::Width::Bytes16);
            single_use(v: Value) -> Option<()> = self.has_single_use(v).then_some(());
            foldable_load(v: Value) -> Option<(Type, Load)> = self.offer_load(v);
            foldable_read(v: Value) -> Option<(Type, Value, i32, Load)> = self.offer_read(v);
            first_needed_here(v: Value) -> bool = self.is_first_needed_by_root(v);
            fold_load(load: Load) -> Address = self.take_load(load);
            flag_used(v: Value) -> bool = self.is_wanted(v.offset(1));
            define_flag(v: Value, reg: Reg) -> Unit = self.define(v.offset(1), reg);
            adjacent_flag(v: Value) -> Option<Value> = self.adjacent_owner(v);
            define_result(v: Value, reg: Reg) -> Unit = self.define_early(v, reg);
            outlives_root(v: Value) -> bool = self.is_needed_later(v);
            in_loop() -> bool = self.is_in_loop();
            call_library(function: &LibCall, v: Value) -> Reg = self.lower_library_call(*function, v);
            successor(index: u32) -> Label = self.destination(index);
            jump_table() -> JumpTable = self.table();
            jump_table_len() -> u32 = self.table().entry_count();
        }
    };
}
