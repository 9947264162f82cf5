//! A bound on work. Whether some rules cover another is as hard as SAT, so every search has one.

use std::cell::Cell;

/// The steps that are left. A step is about one test of one value.
#[derive(Debug)]
pub struct Budget(Cell<usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfBudget;

impl Budget {
    pub fn new(steps: usize) -> Budget {
        Budget(Cell::new(steps))
    }

    /// Returns whether any steps are left. Work that is told no may stop with a wrong answer,
    /// so whoever relies on it must `check` first.
    pub fn spend(&self, steps: usize) -> bool {
        let left = self.0.get().saturating_sub(steps);
        self.0.set(left);
        left > 0
    }

    /// Runs `work` on no more than `steps` of this budget.
    pub fn part<R>(&self, steps: usize, work: impl FnOnce(&Budget) -> R) -> R {
        let steps = steps.min(self.0.get());
        let part = Budget::new(steps);
        let result = work(&part);
        self.spend(steps - part.0.get());
        result
    }

    pub fn check(&self) -> Result<(), OutOfBudget> {
        if self.0.get() > 0 {
            Ok(())
        } else {
            Err(OutOfBudget)
        }
    }
}
