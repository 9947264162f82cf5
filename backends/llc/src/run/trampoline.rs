//! Lets a function of any signature be called with the address of an array of words, which holds
//! its arguments before the call and its results after.

use isle_ir::{Builder, Function, MemFlags, Opcode, Signature, Type};

/// Fills the bits above a narrow argument, on which no function may depend.
const NOISE: u64 = 0xa5c3_96e1_d2b4_8d7b;

/// No name in a file has a space.
pub(super) fn name(callee: &Function) -> String {
    format!("{} trampoline", callee.name)
}

pub(super) fn build(callee: &Function) -> Function {
    let mut b = Builder::new(&name(callee), Signature::new(&[Type::I64], &[]));
    let words = b.param(Builder::ENTRY, 0);
    let offsets = || (0..).step_by(8);
    let mut args = Vec::new();
    for (param, offset) in callee.signature.params.iter().zip(offsets()) {
        let stored = if param.ty.is_float() {
            param.ty
        } else {
            Type::I64
        };
        let word = b.load(Opcode::Load, stored, MemFlags::NOTRAP, words, offset);
        args.push(if stored == param.ty {
            word
        } else {
            b.convert(Opcode::Ireduce, param.ty, word)
        });
    }
    let target = b.import_function(&callee.name, callee.signature.clone());
    for (result, offset) in b.call(target, &args).into_iter().zip(offsets()) {
        b.store(Opcode::Store, MemFlags::NOTRAP, result, words, offset);
    }
    b.ret(&[]);
    b.finish()
        .expect("a verified signature has a valid trampoline")
}

pub(super) fn words(signature: &Signature, args: &[u64]) -> Vec<u64> {
    assert_eq!(
        args.len(),
        signature.params.len(),
        "one argument for each parameter"
    );
    let noisy =
        |(param, arg): (&isle_ir::AbiParam, &u64)| arg & param.ty.mask() | NOISE & !param.ty.mask();
    let mut words: Vec<u64> = signature.params.iter().zip(args).map(noisy).collect();
    words.resize(words.len().max(signature.results.len()), 0);
    words
}

pub(super) fn results(signature: &Signature, words: &[u64]) -> Vec<u64> {
    signature
        .results
        .iter()
        .zip(words)
        .map(|(result, word)| word & result.ty.mask())
        .collect()
}
