//! Finds the CRC that a loop computes from its matrices alone.
//!
//! Let `h(t)` be what one bit of data has added to the state when `t` more bits have followed it.
//! The data's matrix gives the first turn's worth, and the state's matrix takes each a turn further.
//! In a CRC, `h(t)` is `x^t h(0)` modulo the polynomial, so the first `h(w)` that is a sum of
//! earlier ones gives both the width `w` and the polynomial. It makes no difference how the loop
//! keeps its state: shifted, reversed, inverted, in two variables, or before the last `w` steps.
//!
//! All that is only a guess until [`Step::is_computed_by`] has confirmed it.

use super::crc::{Crc, Order};
use super::linear::{PartialMap, Shifts, apply};
use super::meaning::{Checksum, Polynomial};
use isle_ir::eval::set_bits;

/// One turn of a loop: the next state is `state * s ^ data * d ^ constant`.
#[derive(Clone, Debug)]
pub struct Step {
    /// A column for each bit of the state.
    pub state: Vec<u64>,
    /// A column for each bit of the bytes that a turn reads.
    pub data: Vec<u64>,
    pub constant: u64,
}

/// The bits of a state that never affect the others, such as those above a 16-bit CRC in an `i32`.
pub struct Leftovers {
    pub bits: u64,
    /// After so many turns, they no longer depend on what they were.
    pub turns: u32,
}

impl Leftovers {
    /// `state` has a column for each bit. The bits of `observed` index a table, so they always matter.
    pub fn of(state: &[u64], observed: u64) -> Self {
        let (mut bits, mut turns) = (0, 0);
        loop {
            let fading = (0..).zip(state).filter(|&(_, column)| column & !bits == 0);
            let more = fading.fold(0, |more, (bit, _)| more | 1 << bit) & !observed;
            if more == bits {
                return Self { bits, turns };
            }
            (bits, turns) = (more, turns + 1);
        }
    }

    /// How many turns the old loop must take to restore these bits after the prefix has cleared them.
    /// It needs none if they are not among `written`, the bits that a turn can set.
    pub fn turns_to_mend(&self, written: u64) -> u32 {
        if written & self.bits == 0 {
            0
        } else {
            self.turns
        }
    }
}

pub fn solve(mut step: Step) -> Option<Checksum> {
    let leftovers = Leftovers::of(&step.state, 0);
    let mut written = 0;
    for column in (step.state.iter_mut().chain(&mut step.data)).chain([&mut step.constant]) {
        written |= *column;
        *column &= !leftovers.bits;
    }
    let offset = step.fixed_point()?;
    let confirmed = Order::all(step.bytes()).filter_map(|order| {
        let (crc, into_register, into_state) = step.guess(order)?;
        let checksum = Checksum {
            order,
            polynomial: Polynomial::Known(crc.polynomial),
            into_register,
            into_state,
            offset,
            spare_turns: leftovers.turns_to_mend(written),
        };
        step.is_computed_by(crc, &checksum).then_some(checksum)
    });
    confirmed.min_by_key(Checksum::conversion_cycles)
}

impl Step {
    fn bytes(&self) -> usize {
        self.data.len() / 8
    }

    /// How many turns read at least as many bits as a register has.
    fn turns_per_register(&self) -> usize {
        8usize.div_ceil(self.bytes())
    }

    /// What a part of the state has become when a register's worth of data has gone by.
    fn after_a_register(&self, state: u64) -> u64 {
        (0..self.turns_per_register()).fold(state, |state, _| apply(&self.state, state))
    }

    /// A state that zeros leave as it is. Measured from there, a turn has no constant.
    fn fixed_point(&self) -> Option<u64> {
        let changes = (0..)
            .zip(&self.state)
            .map(|(bit, column)| (column ^ 1 << bit, 1 << bit));
        PartialMap::from_examples(changes).image(self.constant)
    }

    /// The CRC, and the maps from the state to its register and back.
    fn guess(&self, order: Order) -> Option<(Crc, Shifts, Shifts)> {
        let last_turn = order.bits_from_last(self.bytes());
        let mut responses: Vec<u64> = last_turn.map(|bit| self.data[bit]).collect();
        for earlier in 0..128 {
            responses.push(apply(&self.state, responses[earlier]));
        }
        let (width, terms) = first_relation(&responses)?;
        let polynomial = order.direction.orient(terms << (64 - width));
        let crc = Crc { order, polynomial };

        // A last bit of one leaves the polynomial in the register.
        let registers = (0..width).map(|later| crc.advance(polynomial, later));
        let states = PartialMap::from_examples(registers.zip(responses.iter().copied()));
        let into_state: Vec<u64> = (0..64)
            .map(|bit| states.image(1 << bit).unwrap_or(0))
            .collect();

        // A bit of the register acts as one of the first 64 bits of data.
        let end = self.turns_per_register() * self.data.len();
        let register_bit = |earlier: usize| order.direction.orient(1 << 63 >> earlier);
        let effects = (0..64).map(|earlier| (responses[end - 1 - earlier], register_bit(earlier)));
        let into_register = self.map_to_register(&effects.collect::<Vec<_>>())?;
        Some((crc, Shifts::of(&into_register), Shifts::of(&into_state)))
    }

    /// For each bit of the state, bits of the register with the same effect: one, if one will do.
    fn map_to_register(&self, effects: &[(u64, u64)]) -> Option<Vec<u64>> {
        let registers = PartialMap::from_examples(effects.iter().copied());
        let column = |bit: usize| {
            let effect = self.after_a_register(1 << bit);
            let single = effects.iter().find(|pair| pair.0 == effect && effect != 0);
            single.map(|pair| pair.1).or(registers.image(effect))
        };
        (0..self.state.len()).map(column).collect()
    }

    /// Whether any run of turns that reads at least 64 bits ends in the same state as the checksum.
    /// Both sides are linear, so it is enough to try each input bit alone.
    fn is_computed_by(&self, crc: Crc, checksum: &Checksum) -> bool {
        let (zeros, state_of) = (vec![0; self.bytes()], |register| {
            checksum.into_state.apply(register)
        });
        // The registers that 64 or more steps can leave, whatever they start from.
        let mut settled = (0..64).map(|bit| crc.advance(1 << bit, 64));
        let turns_agree = settled.all(|register| {
            state_of(crc.update(register, &zeros)) == apply(&self.state, state_of(register))
        });
        let data_agree = self.data.iter().enumerate().all(|(bit, &column)| {
            let mut memory = zeros.clone();
            memory[bit / 8] = 1 << (bit % 8);
            state_of(crc.update(0, &memory)) == column
        });
        let steps = self.turns_per_register() * self.data.len();
        let starts_agree = set_bits(u64::MAX).all(|bit| {
            let register = checksum.into_register.apply(1 << bit);
            state_of(crc.advance(register, steps)) == self.after_a_register(1 << bit)
        });
        let offset_stays = apply(&self.state, checksum.offset) ^ self.constant == checksum.offset;
        turns_agree && data_agree && starts_agree && offset_stays
    }
}

/// The first word that is a sum of earlier ones, and which those are. The very first must be among
/// them: only then can each step of the CRC be undone.
fn first_relation(words: &[u64]) -> Option<(usize, u64)> {
    let mut positions = PartialMap::from_examples([]);
    for (position, &word) in words.iter().enumerate() {
        if let Some(terms) = positions.image(word) {
            return (terms & 1 != 0).then_some((position, terms));
        }
        positions.learn(word, 1 << position);
    }
    None
}
