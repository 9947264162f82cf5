//! Lets a function of any signature be called with the address of an array of words, which holds
//! its arguments before the call and its results after.

use isle_ir::{AbiParam, Builder, Function, MemFlags, Opcode, Signature, Type, words};

/// Fills the bits above a narrow argument, on which no function may depend.
const NOISE: u64 = 0xa5c3_96e1_d2b4_8d7b;

/// No name in a file has a space.
pub(super) fn name(callee: &Function) -> String {
    format!("{} trampoline", callee.name)
}

/// The offset of each value in the array.
fn offsets(params: &[AbiParam]) -> impl Iterator<Item = i32> {
    params.iter().scan(0, |next, param| {
        Some(std::mem::replace(
            next,
            *next + param.ty.bytes().max(8) as i32,
        ))
    })
}

pub(super) fn build(callee: &Function) -> Function {
    let Signature {
        params, results, ..
    } = &callee.signature;
    let mut b = Builder::new(&name(callee), Signature::new(&[Type::I64], &[]));
    b.set_settings(callee.settings);
    // Our caller expects the pinned register to be preserved.
    let pinned = callee
        .settings
        .pinned_register
        .then(|| b.nullary(Opcode::GetPinnedReg));
    let words = b.param(Builder::ENTRY, 0);
    let mut args = Vec::new();
    for (&AbiParam { ty, .. }, offset) in params.iter().zip(offsets(params)) {
        let stored = if ty.is_int() && ty.bits() < 64 {
            Type::I64
        } else {
            ty
        };
        let word = b.load(Opcode::Load, stored, MemFlags::NOTRAP, words, offset);
        args.push(if stored == ty {
            word
        } else {
            b.convert(Opcode::Ireduce, ty, word)
        });
    }
    let target = b.import_function(&callee.name, callee.signature.clone());
    for (result, offset) in b.call(target, &args).into_iter().zip(offsets(results)) {
        b.store(Opcode::Store, MemFlags::NOTRAP, result, words, offset);
    }
    if let Some(pinned) = pinned {
        b.unary(Opcode::SetPinnedReg, pinned);
    }
    b.ret(&[]);
    b.finish()
        .expect("a verified signature has a valid trampoline")
}

/// The array before the call.
pub(super) fn words(signature: &Signature, args: &[u64]) -> Vec<u64> {
    let Signature {
        params, results, ..
    } = signature;
    assert_eq!(
        args.len(),
        words::count(params),
        "one argument for each parameter"
    );
    let mut array = args.to_vec();
    for (param, offset) in params.iter().zip(offsets(params)) {
        let word = &mut array[offset as usize / 8];
        *word = *word & param.ty.mask() | NOISE & !param.ty.mask();
    }
    array.resize(array.len().max(words::count(results)), 0);
    array
}

pub(super) fn results(signature: &Signature, array: &[u64]) -> Vec<u64> {
    words::pack(
        &signature.results,
        &words::unpack(&signature.results, array),
    )
}
