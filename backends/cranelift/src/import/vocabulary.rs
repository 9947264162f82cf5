//! Our operation, type or condition for each of Cranelift's, matched by spelling.

use crate::Declined;
use cranelift_codegen::ir::condcodes::{FloatCC as ClifFloatCC, IntCC as ClifIntCC};
use cranelift_codegen::ir::{self as clif, types};
use isle_llc::ir::{AtomicOp, FloatCC, IntCC, Opcode, TrapCode, Type};
use std::fmt::Display;
use std::sync::LazyLock;

/// Indexed by Cranelift's number for the thing.
type Table<T> = LazyLock<[Option<T>; 256]>;

fn table<T: Copy + Display>(ours: &[T], number: fn(&str) -> Option<usize>) -> [Option<T>; 256] {
    let mut table = [None; 256];
    for &each in ours {
        if let Some(number) = number(&each.to_string()) {
            table[number] = Some(each);
        }
    }
    table
}

static OPCODES: Table<Opcode> = LazyLock::new(|| {
    table(Opcode::ALL, |name| {
        Some(name.parse::<clif::Opcode>().ok()? as usize)
    })
});

static INT_CONDITIONS: Table<IntCC> = LazyLock::new(|| {
    table(IntCC::ALL, |name| {
        Some(name.parse::<ClifIntCC>().ok()? as usize)
    })
});

static FLOAT_CONDITIONS: Table<FloatCC> = LazyLock::new(|| {
    table(FloatCC::ALL, |name| {
        Some(name.parse::<ClifFloatCC>().ok()? as usize)
    })
});

static TYPES: Table<Type> = LazyLock::new(|| {
    use types::{F16, F32, F64, F128, I8, I16, I32, I64, I128};
    table(Type::ALL, |name| {
        let lanes = [I8, I16, I32, I64, I128, F16, F32, F64, F128].into_iter();
        let mut all = lanes.flat_map(|lane| (0..=6).filter_map(move |log| lane.by(1 << log)));
        Some(
            all.find(|ty| ty.bits() <= 128 && ty.to_string() == name)?
                .index(),
        )
    })
});

#[inline]
pub(super) fn opcode(opcode: clif::Opcode) -> Option<Opcode> {
    OPCODES[opcode as usize]
}

#[inline]
pub(super) fn int_condition(condition: ClifIntCC) -> IntCC {
    INT_CONDITIONS[condition as usize].expect("we have every condition")
}

#[inline]
pub(super) fn float_condition(condition: ClifFloatCC) -> FloatCC {
    FLOAT_CONDITIONS[condition as usize].expect("we have every condition")
}

pub(super) fn atomic(operation: clif::AtomicRmwOp) -> AtomicOp {
    AtomicOp::from_name(&operation.to_string()).expect("we have every operation")
}

#[inline]
pub(super) fn trap_code(code: clif::TrapCode) -> TrapCode {
    TrapCode::from_byte(code.as_raw().get()).expect("it is not zero")
}

#[inline]
pub(super) fn ty(ty: clif::Type) -> Result<Type, Declined> {
    match TYPES.get(ty.index()) {
        Some(&Some(ours)) => Ok(ours),
        _ => Err(Declined::Type(ty)),
    }
}

#[inline]
pub(super) fn type_of(source: &clif::Function, value: clif::Value) -> Result<Type, Declined> {
    ty(source.dfg.value_type(value))
}
