//! What an operation does besides computing its result.

/// A set of effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(u8);

impl Effects {
    /// No effect at all.
    pub const PURE: Self = Self(0);
    /// It reads memory.
    pub const READS: Self = Self(1);
    /// It writes memory.
    pub const WRITES: Self = Self(2);
    /// It may trap for a reason other than a faulting access, which its flags describe.
    pub const TRAPS: Self = Self(4);
    /// It ends its block.
    pub const ENDS: Self = Self(8);
    /// It must run exactly where it stands: it is never removed, merged or moved.
    pub const ORDERED: Self = Self(16);

    pub(crate) const CALLS: Self = Self(Self::READS.0 | Self::WRITES.0 | Self::TRAPS.0);
    pub(crate) const TAIL_CALLS: Self = Self::CALLS.union(Self::ENDS);
    /// Other threads' writes may become visible here, so even an atomic load counts as a write.
    pub(crate) const BARRIER: Self = Self(Self::READS.0 | Self::WRITES.0 | Self::ORDERED.0);

    /// The effects of both.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have an effect in common.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set is empty.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.0 == 0
    }

    /// Whether it has [`Self::READS`].
    #[inline]
    pub const fn reads(self) -> bool {
        self.intersects(Self::READS)
    }

    /// Whether it has [`Self::WRITES`].
    #[inline]
    pub const fn writes(self) -> bool {
        self.intersects(Self::WRITES)
    }

    /// Whether it has [`Self::TRAPS`].
    #[inline]
    pub const fn traps(self) -> bool {
        self.intersects(Self::TRAPS)
    }

    /// Whether it has [`Self::ENDS`].
    #[inline]
    pub const fn ends(self) -> bool {
        self.intersects(Self::ENDS)
    }

    /// Whether it has [`Self::ORDERED`].
    #[inline]
    pub const fn is_ordered(self) -> bool {
        self.intersects(Self::ORDERED)
    }
}
