pub use self::alloc::{borrow::ToOwned, string::String};
pub use self::core::convert::From;

/// A float, or a list of them, that is compared and hashed by its bits.
pub struct ByBits<T>(pub T);

impl<T: Bits> PartialEq for ByBits<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.same(&other.0)
    }
}

impl<T: Bits> Hash for ByBits<T> {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.feed(state)
    }
}

pub trait Bits {
    fn same(&self, other: &Self) -> bool;
    fn feed<H: core::hash::Hasher>(&self, state: &mut H);
}

impl Bits for f32 {
    fn same(&self, other: &Self) -> bool { self.to_bits() == other.to_bits() }
    fn feed<H: core::hash::Hasher>(&self, state: &mut H) { state.write_u32(self.to_bits()) }
}

impl Bits for f64 {
    fn same(&self, other: &Self) -> bool { self.to_bits() == other.to_bits() }
    fn feed<H: core::hash::Hasher>(&self, state: &mut H) { state.write_u64(self.to_bits()) }
}

impl<T: Bits + ?Sized> Bits for &T {
    fn same(&self, other: &Self) -> bool { T::same(self, other) }
    fn feed<H: core::hash::Hasher>(&self, state: &mut H) { T::feed(self, state) }
}

impl<T: Bits> Bits for [T] {
    fn same(&self, other: &Self) -> bool { self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.same(b)) }
    fn feed<H: core::hash::Hasher>(&self, state: &mut H) { state.write_usize(self.len()); self.iter().for_each(|item| item.feed(state)) }
}

impl<T: Bits> Bits for Vec<T> {
    fn same(&self, other: &Self) -> bool { self[..].same(other) }
    fn feed<H: core::hash::Hasher>(&self, state: &mut H) { self[..].feed(state) }
}

#[inline]
pub fn cuts<T>(list: &[T]) -> impl Iterator<Item = (&[T], &[T])> {
    (0..list.len() + 1).map(move |position| list.split_at(position))
}

#[inline]
pub fn cut_before_last<T>(list: &[T], count: usize) -> Option<(&[T], &[T])> {
    Some(list.split_at(list.len().checked_sub(count)?))
}

#[inline]
pub fn with_items<T, const N: usize>(mut list: Vec<T>, items: [T; N]) -> Vec<T> {
    list.extend(items);
    list
}

#[inline]
pub fn with_slice<T: Clone>(mut list: Vec<T>, items: &[T]) -> Vec<T> {
    list.extend_from_slice(items);
    list
}

/// A string or a list for the next turn of a loop. The end of the last one need not be copied.
pub enum Next<T> {
    Last(usize),
    New(T),
}

/// Processors differ in which NaN an operation gives, so rules always get the same one.
#[inline]
pub fn one_nan_f32(value: f32) -> f32 {
    if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value }
}

#[inline]
pub fn one_nan_f64(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value }
}
