//! Proves that a loop is a CRC provided that its tables, which are unknown until it runs, are those
//! of a CRC.
//!
//! Each entry `e` that a turn loads is an input of its own, like the state `s` and the data `d`. In
//! the table of a CRC with polynomial `P`, it is `index * x^n` modulo `P`, for some `n`. Take
//!
//! ```text
//! next = s << 8 ^ table[s >> 24 ^ d]
//! ```
//!
//! As polynomials, `next + s x^8 + d x^32` equals `e + index x^32`, whatever the inputs are. So if the
//! right side is a multiple of `P`, then `next` is `s x^8 + d x^32` modulo `P`: eight steps of the
//! CRC. With more lookups, in one table or several, the right side has a shifted term for each.

use super::crc::{Direction, Order};
use super::linear::Shifts;
use super::meaning::{Checksum, Polynomial, Tables};
use super::solve::Leftovers;
use isle_ir::Type;
use isle_ir::eval::set_bits;
use std::ops::Range;

/// One turn, as a column for each input: the state's bits, the data's, the entries', and last the
/// constant.
pub struct StepWithLookups {
    pub state_bits: usize,
    pub data_bits: usize,
    pub next: Vec<u64>,
    pub lookups: Vec<Lookup>,
    /// The shape of every table.
    pub index_bits: usize,
    pub entry: Type,
}

pub struct Lookup {
    /// Where its table lies, in bytes from an origin that all the lookups share.
    pub table: i64,
    pub index: Vec<u64>,
    /// The inputs that are the bits of its entry.
    pub entry: Range<usize>,
}

/// Every CRC that the loop is, given the right tables. An 8-bit CRC looks the same in both directions.
pub fn solve(step: &StepWithLookups) -> Vec<Checksum> {
    let is_observed = |&bit: &usize| step.lookups.iter().any(|lookup| lookup.index[bit] != 0);
    let observed = (0..step.state_bits)
        .filter(is_observed)
        .map(|bit| 1 << bit)
        .sum();
    let leftovers = Leftovers::of(&step.next[..step.state_bits], observed);
    let live = !leftovers.bits & u64::MAX >> (64 - step.state_bits);
    let width = live.trailing_ones();
    if width == 0 || width != live.count_ones() {
        return Vec::new();
    }
    let written = step.next.iter().fold(0, |bits, column| bits | column);
    let reading = |(order, direction): (Order, Direction)| {
        let tables = step.tables(order, direction, width as usize)?;
        let mut into_register = vec![0; width as usize];
        let mut into_state = vec![0; 64];
        for (bit, column) in into_register.iter_mut().enumerate() {
            let degree = direction.bit_before(bit, width as usize);
            *column = order.direction.orient(1 << degree << (64 - width));
            into_state[column.ilog2() as usize] = 1 << bit;
        }
        Some(Checksum {
            order,
            polynomial: Polynomial::InTables(tables),
            into_register: Shifts::of(&into_register),
            into_state: Shifts::of(&into_state),
            offset: 0,
            spare_turns: leftovers.turns_to_mend(written),
        })
    };
    let choices = Order::all(step.data_bits / 8)
        .flat_map(|order| Direction::BOTH.map(|direction| (order, direction)));
    choices.filter_map(reading).collect()
}

impl StepWithLookups {
    fn tables(&self, order: Order, direction: Direction, width: usize) -> Option<Tables> {
        let mut data_degrees = vec![0; self.data_bits];
        for (later, bit) in order.bits_from_last(self.data_bits / 8).enumerate() {
            data_degrees[bit] = width + later;
        }
        // The data in an index tell which powers of `x` it stands for.
        let degree_of = |lookup: &Lookup| {
            let mut data = lookup.index[self.state_bits..].iter().zip(&data_degrees);
            let (column, degree) = data.find(|pair| *pair.0 != 0)?;
            degree.checked_sub(direction.bit_before(column.ilog2() as usize, self.index_bits))
        };
        let degrees: Vec<usize> = self.lookups.iter().map(degree_of).collect::<Option<_>>()?;

        // A table's last lookup goes into the next state unshifted, and so gives the table's `n`.
        let mut from_last: Vec<(usize, &Lookup)> =
            degrees.iter().copied().zip(&self.lookups).collect();
        from_last.sort_by_key(|pair| pair.0);
        let (mut places, mut shifts) = (Vec::new(), Vec::new());
        for &(degree, lookup) in &from_last {
            let known = places.iter().position(|&place| place == lookup.table);
            let table = known.unwrap_or(places.len());
            places.extend(known.is_none().then_some(lookup.table));
            shifts.push(degree.checked_sub(width + table * self.index_bits)?);
        }
        let spacing = places.get(1).map_or(0, |second| second - places[0]);
        let are_evenly_spaced = places.windows(2).all(|pair| pair[1] - pair[0] == spacing);

        let sides_agree = |input: usize| {
            let mut sum = vec![false; 2 * (self.data_bits + 64)];
            let mut add = |word: u64, bits: usize, shift: usize| {
                for bit in set_bits(word).take_while(|&bit| (bit as usize) < bits) {
                    sum[shift + direction.bit_before(bit as usize, bits)] ^= true;
                }
            };
            let as_word = |inputs: &Range<usize>| match inputs.contains(&input) {
                true => 1 << (input - inputs.start),
                false => 0,
            };
            add(self.next[input], width, 0);
            add(as_word(&(0..self.state_bits)), width, self.data_bits);
            if let Some(&degree) = data_degrees.get(input.wrapping_sub(self.state_bits)) {
                add(1, 1, degree);
            }
            for (&(degree, lookup), &shift) in from_last.iter().zip(&shifts) {
                add(as_word(&lookup.entry), width, shift);
                add(lookup.index[input], self.index_bits, degree);
            }
            !sum.contains(&true)
        };
        let mut zeros = 0;
        for input in (0..self.next.len()).filter(|&input| !sides_agree(input)) {
            let mut entries = self.lookups.iter().map(|lookup| &lookup.entry);
            let bit = input - entries.find(|entry| entry.contains(&input))?.start;
            (bit >= width).then_some(())?;
            zeros |= 1 << bit;
        }
        are_evenly_spaced.then(|| Tables {
            first: places[0],
            count: places.len(),
            spacing,
            direction,
            index_bits: self.index_bits,
            entry: self.entry,
            width: width as u32,
            zeros,
        })
    }
}
