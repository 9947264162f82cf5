//! The interpreter's memory: separate allocations, so far apart that an overrun hits nothing.

use super::Stop;
use crate::Type;

/// Allocation `n` starts at `(n + 1) << SHIFT`.
const SHIFT: u32 = 33;

struct Allocation {
    bytes: Vec<u8>,
    is_writable: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    allocations: Vec<Allocation>,
}

pub(super) fn address_of(allocation: usize) -> u64 {
    (allocation as u64 + 1) << SHIFT
}

fn allocation_at(address: u64) -> usize {
    ((address >> SHIFT) as usize).wrapping_sub(1)
}

impl Memory {
    /// How many allocations there are.
    pub fn count(&self) -> usize {
        self.allocations.len()
    }

    /// Frees all but the first `count` allocations.
    pub fn truncate(&mut self, count: usize) {
        self.allocations.truncate(count);
    }

    pub fn allocate(&mut self, bytes: Vec<u8>, is_writable: bool) -> u64 {
        self.allocations.push(Allocation { bytes, is_writable });
        address_of(self.count() - 1)
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8], Stop> {
        let start = (address % (1 << SHIFT)) as usize;
        let allocation = self.allocations.get_mut(allocation_at(address));
        let bytes = allocation.and_then(|found| found.bytes.get_mut(start..)?.get_mut(..length));
        bytes.ok_or(Stop::BadAddress(address))
    }

    pub fn load(&mut self, ty: Type, address: u64) -> Result<u128, Stop> {
        let (mut bytes, length) = ([0; 16], ty.bytes() as usize);
        bytes[..length].copy_from_slice(self.bytes(address, length)?);
        Ok(u128::from_le_bytes(bytes))
    }

    pub fn store(&mut self, ty: Type, address: u64, bits: u128) -> Result<(), Stop> {
        let allocation = self.allocations.get(allocation_at(address));
        if !allocation.is_some_and(|found| found.is_writable) {
            return Err(Stop::BadAddress(address));
        }
        let length = ty.bytes() as usize;
        let bytes = self.bytes(address, length)?;
        bytes.copy_from_slice(&bits.to_le_bytes()[..length]);
        Ok(())
    }
}
