//! What the externs of a generated program do. The interpreter's host and the compiled host both
//! include this file, so that an extern gives both the same answers.
//!
//! An answer is a hash of the call's text. Nothing here knows any ISLE type.

use std::collections::BTreeSet;

/// How deep a sampled value nests. Below that, every enum takes its first variant.
pub const SAMPLE_DEPTH: u32 = 3;

/// Few, so that the literals and equalities of random rules often match.
const COMMON_BITS: [u128; 12] = [0, 0, 0, 1, 1, 1, 2, 2, 8, 9, 128, u128::MAX];

pub const STRINGS: [&str; 4] = ["", "a", "b", "é\"\\"];
pub const FLOATS: [f64; 5] = [0.0, -0.0, 1.5, 1e300, f64::INFINITY];

/// SplitMix64.
#[derive(Clone, Copy)]
pub struct Dice {
    seed: u64,
    state: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice { seed, state: seed }
    }

    pub fn roll(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.roll() % bound as u64) as usize
    }

    /// The dice for one part of a value. Parts often get the same dice, and so are equal.
    pub fn part(&mut self) -> Dice {
        let state = match self.below(5) as u64 {
            shared @ 0..2 => Dice::new(self.seed ^ shared).roll(),
            _ => self.roll(),
        };
        Dice { state, ..*self }
    }

    /// An integer's bits. A `u64` is a fingerprint, so it takes any value.
    pub fn bits(mut self, is_fingerprint: bool) -> u128 {
        if is_fingerprint && self.below(4) > 0 {
            self.roll().into()
        } else {
            COMMON_BITS[self.below(COMMON_BITS.len())]
        }
    }

    /// Whether a list goes on, as 0 or 1.
    pub fn list_variant(&mut self, depth: u32) -> usize {
        self.variant(3, depth).min(1)
    }

    /// The dice for the rest of a list, which are never shared, so that it ends.
    pub fn rest(&mut self) -> Dice {
        Dice {
            state: self.roll(),
            ..*self
        }
    }

    pub fn variant(&mut self, variants: usize, depth: u32) -> usize {
        self.below(if depth == 0 { 1 } else { variants })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    pub impure: bool,
    pub fallible: bool,
    pub multi: bool,
    /// Its answer changes with each impure call, like that of Cranelift's `sinkable_load`.
    pub stateful: bool,
}

/// The calls made so far in one case.
#[derive(Default)]
pub struct World {
    /// The order of impure calls is unspecified, so no answer may depend on it.
    pub unordered: bool,
    pub effects: Vec<String>,
    pub queries: BTreeSet<String>,
}

impl World {
    /// The dice for each of the call's results.
    pub fn answer(&mut self, behaviour: Behaviour, mut call: String) -> Vec<Dice> {
        if behaviour.stateful && !self.unordered {
            call += &format!("@{}", self.effects.len());
        }
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let mut dice = Dice::new(call.bytes().fold(0, mix));
        if behaviour.impure {
            self.effects.push(call);
        } else {
            self.queries.insert(call);
        }
        let count = if behaviour.multi {
            dice.below(4)
        } else {
            usize::from(!behaviour.fallible || dice.below(4) > 0)
        };
        (0..count).map(|_| Dice::new(dice.roll())).collect()
    }
}
