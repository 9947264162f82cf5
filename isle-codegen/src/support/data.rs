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

/// Processors differ in which NaN an operation gives, so rules always get the same one.
#[inline]
pub fn one_nan_f32(value: f32) -> f32 {
    if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value }
}

#[inline]
pub fn one_nan_f64(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value }
}
