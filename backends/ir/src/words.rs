//! Arguments and results as lists of `u64` words, which is how they cross this crate's interface.
//!
//! A value of up to 64 bits is one word, zero-extended. A wider one is two, four or eight, with the
//! lowest first. Lane 0 of a vector is in the lowest bits.

use crate::{AbiParam, Literal, Type};

fn words_of(ty: Type) -> usize {
    ty.bits().div_ceil(64) as usize
}

/// The types of the values, with each long vector as its blocks.
fn blocks(params: &[AbiParam]) -> impl Iterator<Item = Type> {
    (params.iter()).flat_map(|param| std::iter::repeat_n(param.ty.block(), param.ty.blocks()))
}

/// How many words values of these types take.
pub fn count(params: &[AbiParam]) -> usize {
    params.iter().map(|param| words_of(param.ty)).sum()
}

/// `values` has one number for each value, or for each block of a long vector.
pub fn pack(params: &[AbiParam], values: &[u128]) -> Vec<u64> {
    let words = |(ty, &bits): (Type, &u128)| {
        (0..words_of(ty)).map(move |word| (bits >> (64 * word)) as u64)
    };
    blocks(params).zip(values).flat_map(words).collect()
}

/// The inverse of [`pack`]. Bits beyond a value's type are dropped, and missing words read as zero.
pub fn unpack(params: &[AbiParam], words: &[u64]) -> Vec<u128> {
    let mut words = words.iter();
    let value = |ty: Type| {
        let own = words.by_ref().take(words_of(ty)).enumerate();
        let bits: u128 = own
            .map(|(index, &word)| u128::from(word) << (64 * index))
            .sum();
        bits & ty.wide_mask()
    };
    blocks(params).map(value).collect()
}

/// The values as literals, with commas between them.
pub fn describe(params: &[AbiParam], words: &[u64]) -> String {
    let mut values = unpack(params, words).into_iter();
    let literal = |&AbiParam { ty, .. }: &AbiParam| {
        let own = values.by_ref().take(ty.blocks());
        let blocks: String = own
            .map(|bits| Literal(ty.block(), bits).to_string())
            .collect();
        blocks.replace("][", " ")
    };
    params.iter().map(literal).collect::<Vec<_>>().join(", ")
}
