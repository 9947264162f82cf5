//! The budget that keeps the search linear in the size of a function.

/// Steps that may still be taken. A step looks at one node.
pub struct Fuel(u32);

impl Fuel {
    /// Enough for the largest idiom several times over.
    const CAPACITY: u32 = 1 << 15;
    const PER_ROOT: u32 = 32;

    pub fn full() -> Self {
        Self(Self::CAPACITY)
    }

    pub fn refill(&mut self) {
        self.0 = Self::CAPACITY.min(self.0 + Self::PER_ROOT);
    }

    /// A node that has been replaced pays for its share of the search.
    pub fn reward(&mut self, replaced: usize) {
        self.0 = Self::CAPACITY.min(
            self.0
                .saturating_add((replaced as u32).saturating_mul(Self::PER_ROOT)),
        );
    }

    #[inline]
    #[must_use]
    pub fn burn(&mut self) -> Option<()> {
        self.0 = self.0.checked_sub(1)?;
        Some(())
    }

    /// Pays for steps that have been taken already.
    #[must_use]
    pub fn burn_many(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(steps as u32);
        (self.0 > 0).then_some(())
    }
}
