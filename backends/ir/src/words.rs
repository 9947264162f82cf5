//! Arguments and results as lists of `u64` words, which is how they cross this crate's interface.
//!
//! A value of up to 64 bits is one word, zero-extended. A wider one is two, with the low half
//! first. Lane 0 of a vector is in the lowest bits.

use crate::AbiParam;

fn words_of(param: &AbiParam) -> usize {
    param.ty.bits().div_ceil(64) as usize
}

/// How many words values of these types take.
pub fn count(params: &[AbiParam]) -> usize {
    params.iter().map(words_of).sum()
}

/// The words of one value for each parameter.
pub fn pack(params: &[AbiParam], values: &[u128]) -> Vec<u64> {
    let words = |(param, &bits): (&AbiParam, &u128)| {
        (0..words_of(param)).map(move |word| (bits >> (64 * word)) as u64)
    };
    params.iter().zip(values).flat_map(words).collect()
}

/// Bits beyond a value's type are dropped, and missing words read as zero.
pub fn unpack(params: &[AbiParam], words: &[u64]) -> Vec<u128> {
    let mut words = words.iter();
    let value = |param: &AbiParam| {
        let own = words.by_ref().take(words_of(param)).enumerate();
        let bits: u128 = own
            .map(|(index, &word)| u128::from(word) << (64 * index))
            .sum();
        bits & param.ty.wide_mask()
    };
    params.iter().map(value).collect()
}
