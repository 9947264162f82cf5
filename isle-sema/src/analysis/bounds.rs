//! Intervals of integers, for what comparisons tell about an unknown value.

use isle_syntax::Integer;

use crate::clauses::Case;
use crate::{IntType, Literal};

/// Both ends are included. It is empty if `low` is above `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: Integer,
    pub high: Integer,
}

impl Bounds {
    pub fn of(int: IntType) -> Bounds {
        Bounds {
            low: int.least(),
            high: int.greatest(),
        }
    }

    pub fn meet(self, other: Bounds) -> Bounds {
        Bounds {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        }
    }

    /// Whether a value within these bounds can be that case.
    pub fn admit(self, case: Case) -> bool {
        match case {
            Case::Literal(Literal::Int(value)) => self.low <= value && value <= self.high,
            _ => true,
        }
    }

    /// The number of integers; it saturates.
    pub fn count(self) -> usize {
        if self.low > self.high {
            return 0;
        }
        let steps = self.high.bits().wrapping_sub(self.low.bits());
        usize::try_from(steps).map_or(usize::MAX, |steps| steps.saturating_add(1))
    }

    /// The integers, upwards from the one nearest to zero, and then downwards from it.
    pub fn cases(self) -> impl Iterator<Item = Case> {
        let start = Integer::default().clamp(self.low, self.high);
        let up = std::iter::successors(Some(start), move |&at| (at < self.high).then(|| after(at)));
        let down =
            std::iter::successors(Some(start), move |&at| (at > self.low).then(|| before(at)));
        up.chain(down.skip(1))
            .map(|value| Case::Literal(Literal::Int(value)))
    }
}

/// The next integer. Its magnitude must fit.
pub fn after(value: Integer) -> Integer {
    match value.negative {
        true => Integer {
            negative: value.magnitude > 1,
            magnitude: value.magnitude - 1,
        },
        false => Integer::from(value.magnitude + 1),
    }
}

/// The integer before. Its magnitude must fit.
pub fn before(value: Integer) -> Integer {
    match value.negative || value.magnitude == 0 {
        true => Integer {
            negative: true,
            magnitude: value.magnitude + 1,
        },
        false => Integer::from(value.magnitude - 1),
    }
}
