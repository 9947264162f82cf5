//! Finds the block parameters whose upper bits are always clear, so that they need no extension.
//!
//! A parameter is as wide as its widest argument. Each starts at no bits and only grows, so a
//! counter that a loop keeps within 32 bits is found to have 32.

use super::Scratch;
use crate::reg::resolve;
use isle_regalloc::Shape;

/// A round follows each chain of parameters across one more back edge. Longer chains are given up.
const MAX_ROUNDS: usize = 6;

pub(super) fn bound_parameters(scratch: &mut Scratch, shape: &Shape) {
    let Scratch {
        aliases,
        defined_bits: bits,
        passed,
        blocks,
        block_regs,
        constants,
        ..
    } = scratch;
    for &(reg, constant) in &constants.known {
        bits[resolve(aliases, reg)] = (u64::BITS - constant.leading_zeros()) as u8;
    }
    passed.clear();
    for (block, lowered) in shape.blocks.iter().zip(&*blocks) {
        if lowered.args.is_empty() {
            continue;
        }
        let params = blocks[shape.successors(block)[0].index()].params;
        for (&arg, &param) in block_regs[lowered.args.range()]
            .iter()
            .zip(&block_regs[params.range()])
        {
            let [arg, param] = [arg, param].map(|reg| resolve(aliases, reg));
            bits[param] = 0;
            passed.push((arg as u32, param as u32));
        }
    }
    for _ in 0..MAX_ROUNDS {
        let mut grew = false;
        for &(arg, param) in &*passed {
            if bits[arg as usize] > bits[param as usize] {
                bits[param as usize] = bits[arg as usize];
                grew = true;
            }
        }
        if !grew {
            return;
        }
    }
    for &(_, param) in &*passed {
        bits[param as usize] = u8::MAX;
    }
}
