//! Tells which kind of linear map a matrix is. Each test checks every column, so a near miss fails.
//!
//! `M x` is the map without its constant. A mask that makes no difference is given as all ones.

use super::matrix::Matrix;
use isle_ir::Type;
use isle_ir::eval::{crc_steps, set_bits};

/// A matrix that is not zero, seen in the narrowest type that holds what it reads and writes.
pub struct Linear<'a> {
    matrix: &'a Matrix,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub ty: Type,
    read: u64,
    written: u64,
}

impl Shape {
    pub fn of(matrix: &Matrix) -> Option<Self> {
        let (read, written) = (matrix.read_bits(), matrix.varying_bits());
        let fits = |ty: &Type| (read | written) <= ty.mask();
        let ty = [Type::I8, Type::I16, Type::I32, Type::I64]
            .into_iter()
            .find(fits)?;
        (read != 0).then_some(Self { ty, read, written })
    }

    pub fn view(self, matrix: &Matrix) -> Linear<'_> {
        Linear {
            matrix,
            shape: self,
        }
    }
}

/// `x << by`, which may be negative or large.
pub fn shifted(x: u64, by: i32) -> u64 {
    if by >= 0 {
        x.checked_shl(by as u32)
    } else {
        x.checked_shr(by.unsigned_abs())
    }
    .unwrap_or(0)
}

/// Ones up to the highest bit of `x`, which is not 0.
fn low_mask_over(x: u64) -> u64 {
    u64::MAX >> x.leading_zeros()
}

impl Linear<'_> {
    /// The columns of the input bits that the type keeps.
    fn columns(&self) -> &[u64] {
        let columns = self.matrix.columns();
        &columns[..columns.len().min(self.shape.ty.bits() as usize)]
    }

    fn input_mask(&self, needed: u64) -> u64 {
        let all = self.shape.ty.mask();
        if needed == self.matrix.input_mask() & all {
            all
        } else {
            needed
        }
    }

    /// `M x = rotl(P x, count) & keep`, where `P` takes bit `i` to bit `i ^ flip`.
    fn rotation_after(&self, flip: u32) -> Option<(u32, u64)> {
        let top = self.shape.ty.bits() - 1;
        let mut columns = self
            .matrix
            .used_columns()
            .map(|(bit, column)| (bit ^ flip, column));
        let (from, column) = columns.clone().next()?;
        let count = column.trailing_zeros().wrapping_sub(from) & top;
        columns
            .all(|(from, column)| column == 1 << ((from + count) & top))
            .then_some((count, self.shape.written))
    }

    pub fn rotation(&self) -> Option<(u32, u64)> {
        self.rotation_after(0)
    }

    pub fn swapped_bytes(&self) -> Option<(u32, u64)> {
        self.rotation_after(self.byte_swap()?)
    }

    pub fn reversed_bits(&self) -> Option<(u32, u64)> {
        self.rotation_after(self.shape.ty.bits() - 1)
    }

    /// `M x = Q pdep(pext(P x, from), to)`, where the masks have equally many bits. `P` takes bit
    /// `i` to bit `i ^ before`, and `Q` takes it to `i ^ after`.
    fn ordered_move_between(&self, before: u32, after: u32) -> Option<(u64, u64)> {
        let (mut from, mut to) = (0, 0);
        for bit in 0..self.shape.ty.bits() {
            let column = self.columns().get((bit ^ before) as usize);
            let Some(column) = column.filter(|&&column| column != 0) else {
                continue;
            };
            let place = 1 << (column.ilog2() ^ after);
            (column.is_power_of_two() && place > to).then_some(())?;
            (from, to) = (from | 1 << bit, to | place);
        }
        Some((from, to))
    }

    /// What a byte swap does to the number of a bit, if the type has more than one byte.
    fn byte_swap(&self) -> Option<u32> {
        Some(self.shape.ty.bits() - 8).filter(|&flip| flip != 0)
    }

    pub fn ordered_move(&self) -> Option<(u64, u64)> {
        self.ordered_move_between(0, 0)
    }

    pub fn swapped_move(&self) -> Option<(u64, u64)> {
        self.ordered_move_between(self.byte_swap()?, 0)
    }

    pub fn move_then_swap(&self) -> Option<(u64, u64)> {
        self.ordered_move_between(0, self.byte_swap()?)
    }

    /// `M x = (x & mask) * factor`: copies of `x` that do not meet.
    pub fn spaced_copies(&self) -> Option<(u64, u64)> {
        let (first, column) = self.matrix.used_columns().next()?;
        let factor = column >> first;
        let mut seen = 0;
        let is_copy = |(bit, column): (u32, u64)| {
            let is_apart = seen & column == 0;
            seen |= column;
            is_apart && column == factor << bit & self.shape.ty.mask()
        };
        self.matrix
            .used_columns()
            .all(is_copy)
            .then(|| (self.input_mask(self.shape.read), factor))
    }

    /// `M x = (popcnt(x & mask) & 1) * output`.
    pub fn parity(&self) -> Option<(u64, u64)> {
        self.matrix
            .only_column()
            .map(|output| (self.input_mask(self.shape.read), output))
    }

    /// With `y = x & mask`: `M x = (clmul(y, low) ^ clmulhi(y, high)) & keep`. Such a matrix is
    /// constant along its diagonals; `low` holds those that move bits up, and `high` the rest.
    pub fn xor_multiple(&self) -> Option<(u64, u64, u64, u64)> {
        let Shape { ty, read, written } = self.shape;
        let placed = |(bit, column): (u32, u64)| u128::from(column) << (64 - bit);
        let diagonals = self
            .matrix
            .used_columns()
            .map(placed)
            .fold(0, |all, column| all | column);
        let holds = |mask: u64, keep: u64| {
            let expected = |bit: u32| (diagonals >> (64 - bit)) as u64 & keep;
            (0..)
                .zip(self.columns())
                .all(|(bit, &column)| mask >> bit & 1 == 0 || column == expected(bit))
        };
        let all = ty.mask();
        let (mask, keep) = [(all, all), (all, written), (read, all), (read, written)]
            .into_iter()
            .find(|&(mask, keep)| holds(mask, keep))?;
        Some((
            mask,
            (diagonals >> 64) as u64,
            diagonals as u64 >> (64 - ty.bits()),
            keep,
        ))
    }

    /// `M x = bytemap(P x, rows)`, where `P` takes bit `i` to bit `i ^ flip`.
    fn byte_map_after(&self, flip: usize) -> Option<u64> {
        let columns = self.columns();
        let in_byte = |bit: usize| columns[bit % 8] >> flip & 0xff;
        let is_uniform =
            (0..columns.len()).all(|bit| columns[bit] == in_byte(bit) << ((bit & !7) ^ flip));
        let entries = |bit: usize| {
            set_bits(in_byte(bit)).map(move |row| 1u64 << (8 * (7 - row) + bit as u32))
        };
        is_uniform.then(|| (0..8).flat_map(entries).sum())
    }

    pub fn byte_map(&self) -> Option<u64> {
        self.byte_map_after(0)
    }

    pub fn swapped_byte_map(&self) -> Option<u64> {
        self.byte_map_after(self.byte_swap()? as usize)
    }

    /// `M x = bytemap(data, P x)` at 64 bits, where `P` takes byte `i` to byte `i ^ flip`. With `x` as
    /// the rows, each of its bytes decides one bit of every byte of the result.
    fn transposed_map_after(&self, flip: usize) -> Option<u64> {
        const LOW_BITS: u64 = 0x0101_0101_0101_0101;
        let columns: &[u64; 64] = self.columns().try_into().ok()?;
        let for_place = |place: usize, bit: usize| columns[8 * ((7 - place) ^ flip) + bit];
        let data = (0..8).fold(0, |data, bit| data | (for_place(0, bit) & LOW_BITS) << bit);
        let holds = |place, bit| for_place(place, bit) == (data >> bit & LOW_BITS) << place;
        (0..64).all(|n| holds(n / 8, n % 8)).then_some(data)
    }

    pub fn transposed_map(&self) -> Option<u64> {
        self.transposed_map_after(0)
    }

    pub fn swapped_transposed_map(&self) -> Option<u64> {
        self.transposed_map_after(7)
    }

    /// The columns up to the last that is used, and the mask of them.
    fn low_columns(&self) -> (&[u64], u64) {
        let mask = low_mask_over(self.shape.read);
        (
            &self.columns()[..mask.count_ones() as usize],
            self.input_mask(mask),
        )
    }

    /// `M x` is `x & mask` after 1 to 64 steps of `s = s >> 1 ^ polynomial * (s & 1)`.
    pub fn right_crc(&self) -> Option<(u64, u64, u32)> {
        // One more step takes each column to the one below.
        let (columns, mask) = self.low_columns();
        let mut pairs = columns.windows(2).map(|pair| (pair[1], pair[0]));
        let polynomial = pairs
            .clone()
            .find(|pair| pair.0 & 1 != 0)
            .map(|(before, after)| before >> 1 ^ after)?;
        let step = |state| crc_steps(state, polynomial, 1);
        if polynomial == 0 || !pairs.all(|(before, after)| step(before) == after) {
            return None;
        }
        let top = columns.len() - 1;
        Some((
            mask,
            polynomial,
            steps_between(1 << top, columns[top], 64, step)?,
        ))
    }

    /// `M x` is `x & mask` after 1 to `width` steps of a CRC that shifts left within `width` bits.
    /// The polynomial lacks its leading term, and `x & mask` fits the width.
    pub fn left_crc(&self) -> Option<(u64, u64, u32, u32)> {
        let (columns, mask) = self.low_columns();
        let register = low_mask_over(self.shape.read | self.shape.written);
        let width = register.count_ones();
        let carry = |state: u64| state >> (width - 1);
        let mut pairs = columns.windows(2).map(|pair| (pair[0], pair[1]));
        let polynomial = pairs
            .clone()
            .find(|pair| carry(pair.0) != 0)
            .map(|(before, after)| before << 1 & register ^ after)?;
        let step = |state: u64| (state << 1 & register) ^ (polynomial * carry(state));
        if polynomial == 0 || !pairs.all(|(before, after)| step(before) == after) {
            return None;
        }
        Some((
            mask,
            polynomial,
            width,
            steps_between(1, columns[0], width, step)?,
        ))
    }
}

fn steps_between(mut state: u64, goal: u64, limit: u32, step: impl Fn(u64) -> u64) -> Option<u32> {
    (1..=limit).find(|_| {
        state = step(state);
        state == goal
    })
}

/// The bits that a right-shifting CRC of the state 1 feeds back in these steps, ending at bit 63.
/// They are the inverse of `polynomial * x + 1` modulo `x^steps`.
pub fn right_reciprocal(polynomial: u64, steps: u32) -> u64 {
    let states = std::iter::successors(Some(1), |&state| Some(crc_steps(state, polynomial, 1)));
    states
        .take(steps as usize)
        .fold(0, |bits, state| bits >> 1 | state << 63)
}

/// The low 64 bits of `x^(64 + steps) / (x^width + polynomial)`.
pub fn left_reciprocal(polynomial: u64, width: u32, steps: u32) -> u64 {
    let top = polynomial << (64 - width);
    let states = std::iter::successors(Some(1u64 << 63), |&state| {
        Some((state << 1) ^ (top * (state >> 63)))
    });
    states
        .take((65 + steps - width) as usize)
        .fold(0, |bits, state| bits << 1 | state >> 63)
}
