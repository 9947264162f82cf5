//! The table in which the simplifier finds earlier nodes that equal a new one.
//!
//! Every node passes through it, so it does two things that a general map cannot. It is emptied
//! without being touched. And where too many keys collide, it forgets one, which only loses a
//! merge: no input can make a look-up slow.

use isle_ir::{Node, Value};

pub(super) type Key = (u64, u64);

/// The key that `like` would have with these as its first words.
#[inline(always)]
pub(super) fn key<const N: usize>(like: &Node, words: [Value; N]) -> Key {
    const LOW: u64 = u32::MAX as u64;
    let (head, tail) = like.key();
    let word = |index: usize| words.get(index).map(|word| u64::from(word.0));
    let head = word(0).map_or(head, |first| head & LOW | first << 32);
    let tail = word(1).map_or(tail, |second| tail & !LOW | second);
    (head, word(2).map_or(tail, |third| tail & LOW | third << 32))
}

const MAX_PROBES: usize = 8;

/// Expansions can make many nodes from a small function.
const MIN_SLOTS: usize = 256;

struct Entry {
    key: Key,
    value: Option<Value>,
}

/// Names an entry until the table is emptied.
#[derive(Clone, Copy)]
pub(super) struct EntryId(usize);

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// Each holds `first_stamp` plus the position of an entry. A lower number is an empty slot.
    slots: Vec<u32>,
    first_stamp: u32,
    /// The slots in use are as many as this shift leaves of a hash.
    shift: u32,
}

impl Table {
    /// Empties the table, and makes room for about so many keys.
    pub fn reset(&mut self, keys: usize) {
        self.first_stamp += self.entries.len() as u32 + 1;
        if self.first_stamp > u32::MAX / 2 {
            self.slots.fill(0);
            self.first_stamp = 1;
        }
        self.entries.clear();
        let count = (2 * keys).next_power_of_two().max(MIN_SLOTS);
        self.shift = u64::BITS - count.ilog2();
        if self.slots.len() < count + MAX_PROBES {
            self.slots.resize(count + MAX_PROBES, 0);
        }
    }

    /// The entry for `key`, which is made if there is none, and its value if it has one.
    #[inline(always)]
    pub fn entry(&mut self, key: Key) -> (EntryId, Option<Value>) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let hash = (key.0.wrapping_mul(ODD).rotate_left(26) ^ key.1).wrapping_mul(ODD);
        let mut slot = (hash >> self.shift) as usize;
        let last = slot + MAX_PROBES - 1;
        loop {
            let position = self.slots[slot].wrapping_sub(self.first_stamp) as usize;
            match self.entries.get(position) {
                Some(entry) if entry.key == key => return (EntryId(position), entry.value),
                Some(_) if slot < last => slot += 1,
                _ => break,
            }
        }
        let position = self.entries.len();
        self.slots[slot] = self.first_stamp + position as u32;
        self.entries.push(Entry { key, value: None });
        (EntryId(position), None)
    }

    #[inline]
    pub fn set(&mut self, entry: EntryId, value: Value) {
        self.entries[entry.0].value = Some(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    #[test]
    fn it_gives_only_what_a_map_would_and_forgets_little() {
        let (mut table, mut random) = (Table::default(), fastrand::Rng::with_seed(1));
        for (room, keys) in [(1000, 1000), (10, 100), (10, 5000), (4000, 3000)] {
            table.reset(room);
            let (mut map, mut forgotten) = (HashMap::new(), 0);
            for value in (0..4 * keys).map(Value) {
                let number = u64::from(random.u32(..keys));
                let key = ((number % 7) | ((number / 7) << 32), number % 5);
                let ((entry, found), known) = (table.entry(key), map.insert(key, value));
                assert!(found.is_none() || found == known);
                forgotten += u32::from(found != known);
                table.set(entry, value);
            }
            assert!(
                keys as usize > room || forgotten <= keys / 100,
                "{forgotten}"
            );
        }
    }
}
