//! Mutable cells whose whole state can be captured in O(1), and restored in any order, after
//! "Snapshottable Stores" (ICFP 2024).
//!
//! Versions form a tree. Its root is the present, which the cells hold, so reading costs nothing
//! extra. Every other version says how it differs, in one cell, from its neighbour nearer the
//! root. Restoring a version makes it the root, by turning round the edges on the way.
//!
//! Only versions that were captured can be asked for again, so a cell is logged on its first write
//! after a capture or a restore, and later writes just overwrite it.

use crate::{Table, define_ids};

define_ids!(CellId, Snapshot);

#[derive(Debug)]
pub struct Store<T> {
    cells: Table<CellId, Cell<T>>,
    /// None for the root.
    versions: Table<Snapshot, Option<Difference<T>>>,
    root: Snapshot,
    /// Counts captures and restores, from 1.
    epoch: u64,
}

#[derive(Debug)]
struct Cell<T> {
    value: T,
    logged_in_epoch: u64,
}

/// A version that is like `neighbour`, but has `value` in `cell`.
#[derive(Debug)]
struct Difference<T> {
    cell: CellId,
    value: T,
    neighbour: Snapshot,
}

impl<T> Store<T> {
    pub fn new() -> Store<T> {
        let mut versions = Table::default();
        Store {
            cells: Table::default(),
            root: versions.push(None),
            versions,
            epoch: 1,
        }
    }

    /// A new cell, which has `value` in every snapshot taken so far too. Ids are consecutive.
    pub fn add(&mut self, value: T) -> CellId {
        self.cells.push(Cell {
            value,
            logged_in_epoch: 0,
        })
    }

    /// The id that the next cell will get.
    pub fn next_id(&self) -> CellId {
        CellId(self.cells.len() as u32)
    }

    pub fn get(&self, cell: CellId) -> &T {
        &self.cells[cell].value
    }

    pub fn set(&mut self, cell: CellId, value: T) {
        let slot = &mut self.cells[cell];
        let value = std::mem::replace(&mut slot.value, value);
        if slot.logged_in_epoch != self.epoch {
            slot.logged_in_epoch = self.epoch;
            let neighbour = self.versions.push(None);
            self.versions[self.root] = Some(Difference {
                cell,
                value,
                neighbour,
            });
            self.root = neighbour;
        }
    }

    pub fn capture(&mut self) -> Snapshot {
        self.epoch += 1;
        self.root
    }

    /// Returns how many cells it had to write.
    pub fn restore(&mut self, snapshot: Snapshot) -> usize {
        self.epoch += 1;
        let mut path = Vec::new();
        let mut version = snapshot;
        while let Some(difference) = self.versions[version].take() {
            let neighbour = difference.neighbour;
            path.push((version, difference));
            version = neighbour;
        }
        let writes = path.len();
        for (version, mut difference) in path.into_iter().rev() {
            std::mem::swap(
                &mut self.cells[difference.cell].value,
                &mut difference.value,
            );
            difference.neighbour = version;
            self.versions[self.root] = Some(difference);
            self.root = version;
        }
        writes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Clone, Debug)]
    enum Action {
        Add(u8),
        Set(Index, u8),
        Capture,
        Restore(Index),
    }

    fn action() -> impl Strategy<Value = Action> {
        prop_oneof![
            1 => any::<u8>().prop_map(Action::Add),
            6 => any::<(Index, u8)>().prop_map(|(cell, value)| Action::Set(cell, value)),
            2 => Just(Action::Capture),
            2 => any::<Index>().prop_map(Action::Restore),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_whole_copies(actions in prop::collection::vec(action(), 0..200)) {
            let mut store = Store::new();
            store.add(0);
            let mut present = vec![0];
            let mut copies = vec![(store.capture(), present.clone())];
            for action in actions {
                match action {
                    Action::Add(value) => {
                        store.add(value);
                        present.push(value);
                        copies.iter_mut().for_each(|(_, copy)| copy.push(value));
                    }
                    Action::Set(cell, value) => {
                        let cell = cell.index(present.len());
                        store.set(CellId(cell as u32), value);
                        present[cell] = value;
                    }
                    Action::Capture => copies.push((store.capture(), present.clone())),
                    Action::Restore(which) => {
                        let (snapshot, copy) = which.get(&copies);
                        store.restore(*snapshot);
                        present.clone_from(copy);
                    }
                }
                let held: Vec<u8> = store.cells.ids().map(|cell| *store.get(cell)).collect();
                prop_assert_eq!(&held, &present);
            }
        }
    }

    #[test]
    fn a_cell_is_logged_once_between_snapshots() {
        let mut store = Store::new();
        let cell = store.add(0);
        let before = store.capture();
        (1..=1000).for_each(|value| store.set(cell, value));
        let after = store.capture();
        assert_eq!((store.restore(before), *store.get(cell)), (1, 0));
        assert_eq!((store.restore(after), *store.get(cell)), (1, 1000));
    }
}
