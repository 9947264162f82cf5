//! Computes a map with operations on whole lanes: shifts, and carry-less products.

use super::program::{Draft, Machine, Program, Slot, cheapest, repeated};
use isle_ir::eval::{carryless_product, set_bits};
use isle_ir::{Opcode, Type};

/// The cheapest way for a map of one input, which has a column for each of its low bits.
pub fn plan(machine: Machine<'_>, lane: Type, columns: &[u64]) -> Option<Program> {
    let mut proposals = vec![by_diagonals(machine, lane, columns)];
    if let Some(product) = Product::of(lane, columns) {
        proposals.extend([product.by_factors(machine), product.by_instruction(machine)]);
    }
    cheapest(proposals)
}

/// A shift and a mask for each distance that some bit moves. It works on any target.
fn by_diagonals(machine: Machine<'_>, lane: Type, columns: &[u64]) -> Option<Program> {
    let mut arrivals = [0; 127];
    for (from, &column) in columns.iter().enumerate() {
        set_bits(column).for_each(|to| arrivals[63 + to as usize - from] |= 1u64 << to);
    }
    Program::write_one(machine, 1, |draft, inputs| {
        let diagonals = (-63..).zip(arrivals).filter(|&(_, bits)| bits != 0);
        diagonals.fold(Slot::ZERO, |sum, (by, bits): (i32, u64)| {
            let all = lane.mask();
            let cleared = all & !if by >= 0 { all << by } else { all >> -by };
            let shifted = draft.shift(lane, inputs[0], by);
            let term = draft.mask(lane, shifted, bits | cleared);
            draft.xor(sum, term)
        })
    })
}

/// A map that is an xor of shifts in one direction, without masks.
struct Product {
    lane: Type,
    /// Bit `i` says whether there is a shift by `i`.
    shifts: u64,
    /// 1 to the left, and -1 to the right.
    direction: i32,
}

impl Product {
    fn of(lane: Type, columns: &[u64]) -> Option<Self> {
        let top = lane.bits() as usize - 1;
        let (first, last) = (columns[0], *columns.get(top)?);
        let (shifts, direction) = if (0..=top).all(|bit| columns[bit] == first << bit & lane.mask())
        {
            (first, 1)
        } else if (0..=top).all(|bit| columns[bit] == last >> (top - bit)) {
            (last.reverse_bits() >> (63 - top), -1)
        } else {
            return None;
        };
        Some(Self {
            lane,
            shifts,
            direction,
        })
    }

    /// As a polynomial in `z`, the shifts are a power of `z` times factors `1 + z^i`. Each factor is
    /// one step `x ^= x << i`, and a prefix xor needs only those whose `i` is a power of two.
    fn by_factors(&self, machine: Machine<'_>) -> Option<Program> {
        let first = set_bits(self.shifts).next()?;
        Program::write_one(machine, 1, |draft, inputs| {
            let mut x = draft.shift(self.lane, inputs[0], self.direction * first as i32);
            let mut reached: u64 = 1 << first;
            // The lowest difference decides the next factor, which leaves the terms below it alone.
            while let Some(wrong) = set_bits(reached ^ self.shifts).next() {
                let by = wrong - first;
                let shifted = draft.shift(self.lane, x, self.direction * by as i32);
                x = draft.xor(x, shifted);
                reached = carryless_product(reached, 1 << by | 1) as u64 & self.lane.mask();
            }
            x
        })
    }

    fn by_instruction(&self, machine: Machine<'_>) -> Option<Program> {
        if self.direction < 0 && self.lane != Type::I64 {
            return None;
        }
        Program::write_one(machine, 1, |draft, inputs| {
            let x = inputs[0];
            if self.direction > 0 {
                let factor = draft.constant(repeated(self.lane, self.shifts));
                return low_products(draft, self.lane, x, factor);
            }
            // The high half of a product with `z^(64 - i)` is a shift by `i`, which cannot be 0.
            let factor = draft.constant(repeated(self.lane, self.shifts.reverse_bits() << 1));
            let shifted = half_products(draft, x, factor, 1);
            draft.xor(shifted, if self.shifts & 1 != 0 { x } else { Slot::ZERO })
        })
    }
}

/// The low halves of the products of 64-bit lanes if `half` is 0, and the high halves if it is 1.
fn half_products(draft: &mut Draft<'_>, x: Slot, y: Slot, half: usize) -> Slot {
    let [even, odd] =
        [Opcode::ClmulEven, Opcode::ClmulOdd].map(|op| draft.binary(op, Type::I64, x, y));
    draft.zip(even, odd, 8, half)
}

/// Narrow lanes take turns within their 64 bits. No bit of a factor affects a lower bit of the
/// product, so the lanes above do no harm.
fn low_products(draft: &mut Draft<'_>, lane: Type, x: Slot, y: Slot) -> Slot {
    if lane == Type::I8 && draft.machine.has(Opcode::Clmul, lane) {
        return draft.binary(Opcode::Clmul, lane, x, y);
    }
    let starts = (0..64).step_by(lane.bits() as usize);
    starts.fold(Slot::ZERO, |sum, start: i32| {
        let own = lane.mask() << start;
        let lowered = draft.shift(Type::I64, x, -start);
        let in_place = draft.mask(Type::I64, y, u64::MAX << start);
        let product = half_products(draft, lowered, in_place, 0);
        let product = draft.mask(Type::I64, product, own);
        draft.xor(sum, product)
    })
}

/// `clmul` or `clmulhi` of two inputs, each of which has only so many significant bits.
pub fn product(machine: Machine<'_>, op: Opcode, lane: Type, lengths: [u32; 2]) -> Option<Program> {
    if op == Opcode::Clmulhi {
        let high = Program::write_one(machine, 2, |draft, xy| {
            half_products(draft, xy[0], xy[1], 1)
        });
        return high.filter(|_| lane == Type::I64);
    }
    let shorter = usize::from(lengths[1] <= lengths[0]);
    let length = lengths[shorter].max(1);
    let bit_by_bit = Program::write_one(machine, 2, |draft, inputs| {
        // Horner's rule, with the next bit of the shorter factor in the place of the sign.
        let mut bits = draft.shift(lane, inputs[shorter], (lane.bits() - length) as i32);
        (0..length).fold(Slot::ZERO, |sum, _| {
            let is_set = draft.binary(Opcode::Icmp, lane, bits, Slot::ZERO);
            let term = draft.binary(Opcode::Band, lane, is_set, inputs[1 - shorter]);
            bits = draft.shift(lane, bits, 1);
            let doubled = draft.shift(lane, sum, i32::from(sum != Slot::ZERO));
            draft.xor(doubled, term)
        })
    });
    let at_once = Program::write_one(machine, 2, |draft, xy| {
        low_products(draft, lane, xy[0], xy[1])
    });
    cheapest([at_once, bit_by_bit])
}
