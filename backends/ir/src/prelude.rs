//! The Rust side of `ir.isle` and `prelude.isle`.
//!
//! Each rule set has a `Context` trait of its own, so the shared methods come as macros.

pub use crate::{
    AtomicOp, FloatCC, FuncRef, IntCC, MemFlags, Opcode, StackSlot, SymbolRef, TrapCode, Type,
    Value,
};

/// The result of a term that is called only for its effect.
pub type Unit = ();

pub use crate::Type::*;
/// The trap of a division by zero.
pub const INT_DIVZ: TrapCode = TrapCode::INT_DIVZ;
/// The trap of an integer overflow.
pub const INT_OVF: TrapCode = TrapCode::INT_OVF;
/// The trap of a conversion from NaN.
pub const BAD_TOINT: TrapCode = TrapCode::BAD_TOINT;

/// Writes `Context` methods that are one expression each. `$this` names `self` in them.
#[macro_export]
macro_rules! externs {
    ($this:ident; $($name:ident($($arg:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        $(
            #[inline]
            fn $name(&mut $this, $($arg: $ty),*) -> $result {
                $body
            }
        )*
    };
}

/// The externs of `ir.isle` and `prelude.isle`. The generated module must be named `rules`, and
/// `Self` must have methods `node` and `constants`, and a field `tracer`.
#[macro_export]
macro_rules! prelude_externs {
    () => {
        #[inline]
        fn rule_fired(&mut self, rule: &'static rules::RuleInfo) {
            if self.tracer.enabled {
                let rules::RuleInfo {
                    file,
                    line,
                    term,
                    name,
                    ..
                } = *rule;
                self.tracer.record($crate::FiredRule {
                    file,
                    line,
                    term,
                    name,
                });
            }
        }

        $crate::externs! { self;
            node_opcode(v: Value) -> Opcode = self.node(v).op;
            value_type(v: Value) -> Type = self.node(v).ty;
            node_operand0(v: Value) -> Value = self.node(v).operand(0);
            node_operand1(v: Value) -> Value = self.node(v).operand(1);
            node_operand2(v: Value) -> Value = self.node(v).operand(2);
            node_bits(v: Value) -> u64 = self.node(v).bits();
            node_signed_bits(v: Value) -> i64 = self.node(v).ty.sign_extend(self.node(v).bits());
            node_int_cc(v: Value) -> IntCC = self.node(v).int_cc();
            node_float_cc(v: Value) -> FloatCC = self.node(v).float_cc();
            node_trap_code(v: Value) -> TrapCode = self.node(v).trap_code();
            node_flags(v: Value) -> MemFlags = self.node(v).flags();
            node_offset(v: Value) -> i32 = self.node(v).offset();
            node_slot(v: Value) -> StackSlot = self.node(v).slot();
            node_func_ref(v: Value) -> FuncRef = self.node(v).func_ref();
            node_symbol(v: Value) -> SymbolRef = self.node(v).symbol();
            node_lane(v: Value) -> u8 = self.node(v).lane();
            node_atomic_op(v: Value) -> AtomicOp = self.node(v).atomic_op();
            node_wide_bits(v: Value) -> u128 =
                self.constants().get(self.node(v).constant_ref()).unwrap_or(0);
            lane_type(ty: Type) -> Type = ty.lane();
            ty_lane(ty: Type) -> Type = ty.lane();
            ty_lanes(ty: Type) -> u32 = ty.lanes();
            ty_as_int(ty: Type) -> Type = ty.as_int();
            splat_bits(ty: Type, lane: u64) -> u128 = $crate::eval::from_lanes(ty, |_| lane);
            unit() -> Unit = ();
            type_of(v: Value) -> Type = self.node(v).ty;
            ty_bits(ty: Type) -> u32 = ty.bits();
            ty_mask(ty: Type) -> u64 = ty.mask();
            ty_sign_bit(ty: Type) -> u64 = ty.sign_bit();
            sign_extend(ty: Type, bits: u64) -> i64 = ty.sign_extend(bits);
            truncate(ty: Type, bits: u64) -> u64 = bits & ty.mask();
            shift_count(ty: Type, count: u64) -> u32 = count as u32 & (ty.lane().bits() - 1);
            intcc_swap(cc: &IntCC) -> IntCC = cc.swapped();
            intcc_invert(cc: &IntCC) -> IntCC = cc.inverted();
            intcc_is_signed(cc: &IntCC) -> bool = cc.is_signed();
            floatcc_swap(cc: &FloatCC) -> FloatCC = cc.swapped();
            floatcc_invert(cc: &FloatCC) -> FloatCC = cc.inverted();
        }
    };
}
