//! Constants that are too wide for a node: vectors, `f128`s and the masks of shuffles.

use crate::ConstRef;
use rustc_hash::FxHashMap;
use std::ops::Index;

/// Equal bits have one id, so nodes that name equal constants are equal. Lane 0 of a vector is in
/// the lowest bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constants {
    bits: Vec<u128>,
    ids: FxHashMap<u128, ConstRef>,
}

impl Constants {
    /// Forgets every constant, and keeps the memory.
    pub fn clear(&mut self) {
        self.bits.clear();
        self.ids.clear();
    }

    /// The id of these bits. Equal bits get the same id.
    pub fn intern(&mut self, bits: u128) -> ConstRef {
        *self.ids.entry(bits).or_insert_with(|| {
            self.bits.push(bits);
            ConstRef(self.bits.len() as u32 - 1)
        })
    }

    /// The bits of a constant, if the id is one of this table's.
    #[inline]
    pub fn get(&self, id: ConstRef) -> Option<u128> {
        self.bits.get(id.index()).copied()
    }
}

impl Index<ConstRef> for Constants {
    type Output = u128;

    #[inline]
    fn index(&self, id: ConstRef) -> &u128 {
        &self.bits[id.index()]
    }
}
