//! The value of an expression, as a column for each bit of its inputs.

use isle_ir::Type;
use isle_ir::eval::set_bits;
use std::ops::Range;

/// Stands for `constant` combined with `columns[i]` for each set bit `i` of the input. They combine
/// by xor in an affine form, and by addition in a weighted sum. If there are several inputs, their
/// columns follow one another.
#[derive(Clone, Debug)]
pub struct Matrix {
    columns: Vec<u64>,
    pub constant: u64,
    /// Output bits that the columns do not describe. A later mask may yet remove them, as it does in
    /// `(x | x << 16) & 0x0000ffff0000ffff`.
    pub unknown: u64,
}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Constant(u64),
    Form(&'a Matrix),
}

impl Matrix {
    pub fn new(columns: Vec<u64>) -> Self {
        Self {
            columns,
            constant: 0,
            unknown: 0,
        }
    }

    /// The form of an input of type `ty`, whose bits are the columns from `first` on, of `total`.
    pub fn input(ty: Type, first: usize, total: usize) -> Self {
        let mut columns = vec![0; total];
        for (bit, column) in columns[first..][..ty.bits() as usize]
            .iter_mut()
            .enumerate()
        {
            *column = 1 << bit;
        }
        Self::new(columns)
    }

    /// What these input bits contribute, without the constant.
    pub fn part(&self, bits: Range<usize>) -> Self {
        Self::new(self.columns[bits].to_vec())
    }

    #[inline]
    pub fn columns(&self) -> &[u64] {
        &self.columns
    }

    #[inline]
    pub fn columns_mut(&mut self) -> &mut [u64] {
        &mut self.columns
    }

    /// The columns that are not zero, with their input bits.
    #[inline]
    pub fn used_columns(&self) -> impl Iterator<Item = (u32, u64)> + Clone {
        (0..)
            .zip(self.columns.iter().copied())
            .filter(|&(_, column)| column != 0)
    }

    /// Every bit that the input has. There must be one input.
    pub fn input_mask(&self) -> u64 {
        u64::MAX >> (64 - self.columns.len())
    }

    /// The input bits that matter. There must be one input.
    pub fn read_bits(&self) -> u64 {
        (self.columns.iter().rev()).fold(0, |bits, &column| bits << 1 | u64::from(column != 0))
    }

    /// The output bits that may depend on the input.
    pub fn varying_bits(&self) -> u64 {
        (self.columns.iter()).fold(self.unknown, |bits, column| bits | column)
    }

    /// The output bits of an affine form that can be set.
    pub fn possible_bits(&self) -> u64 {
        self.varying_bits() | self.constant
    }

    /// The one column, if all that are not zero are equal and no bit is unknown.
    pub fn only_column(&self) -> Option<u64> {
        let mut columns = self.used_columns().map(|(_, column)| column);
        let first = columns.next().filter(|_| self.unknown == 0)?;
        columns.all(|column| column == first).then_some(first)
    }

    #[inline]
    pub fn map_columns(&mut self, map: impl Fn(u64) -> u64) {
        (self.columns.iter_mut()).for_each(|column| *column = map(*column));
    }

    #[inline]
    pub fn zip_columns(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        for (column, &other) in self.columns.iter_mut().zip(&other.columns) {
            *column = combine(*column, other);
        }
    }

    /// Follows an affine form with another affine function. If any bit is unknown, each bit of the
    /// function must depend on one bit at most.
    #[inline]
    pub fn apply(&mut self, function: impl Fn(u64) -> u64) {
        let offset = function(0);
        self.map_columns(|column| function(column) ^ offset);
        self.constant = function(self.constant);
        self.unknown = function(self.unknown) ^ offset;
    }
}

/// A count and a mask such that `B y = A (rotl(y, count) & keep)` at type `ty`, which holds all that
/// `A` reads. Then `A x ^ B y` needs only one map.
pub fn alignment(a: &Matrix, b: &Matrix, ty: Type) -> Option<(u32, u64)> {
    let read = Some(b.read_bits()).filter(|&read| read != 0 && read <= ty.mask())?;
    (0..ty.bits()).find_map(|count| {
        set_bits(read).try_fold((count, 0), |(count, keep), bit| {
            let place = (bit + count) % ty.bits();
            let is_same = a.columns().get(place as usize) == Some(&b.columns()[bit as usize]);
            is_same.then_some((count, keep | 1 << place))
        })
    })
}
