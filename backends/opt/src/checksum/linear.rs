//! Linear maps over GF(2) between words of 64 bits.

use isle_ir::eval::set_bits;

/// The xor of `columns[i]` for each set bit `i` of `word`.
pub fn apply(columns: &[u64], word: u64) -> u64 {
    let chosen = set_bits(word).filter_map(|bit| columns.get(bit as usize));
    chosen.fold(0, |sum, column| sum ^ column)
}

/// A linear map that is known from examples, and so only on the words that they span.
pub struct PartialMap {
    /// For each bit, a word that has it as its highest, with the image of that word; or zeros.
    pivots: [(u64, u64); 64],
}

impl PartialMap {
    /// An example is ignored if those before it already give its word an image.
    pub fn from_examples(examples: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let mut map = Self {
            pivots: [(0, 0); 64],
        };
        for (word, image) in examples {
            map.learn(word, image);
        }
        map
    }

    pub fn learn(&mut self, word: u64, image: u64) {
        let (rest, known) = self.eliminate(word);
        if rest != 0 {
            self.pivots[rest.ilog2() as usize] = (rest, image ^ known);
        }
    }

    pub fn image(&self, word: u64) -> Option<u64> {
        let (rest, image) = self.eliminate(word);
        (rest == 0).then_some(image)
    }

    /// Takes pivots away from `word` while there is one for its highest bit. Gives what is left, and
    /// the image of what was taken.
    fn eliminate(&self, mut word: u64) -> (u64, u64) {
        let mut image = 0;
        while let Some(top) = word.checked_ilog2()
            && let pivot @ (1.., _) = self.pivots[top as usize]
        {
            (word, image) = (word ^ pivot.0, image ^ pivot.1);
        }
        (word, image)
    }
}

/// A linear map as code: `arrangement`, and then the xor of masked shifts of the result.
#[derive(Clone, Debug)]
pub struct Shifts {
    pub arrangement: Arrangement,
    /// How far each term moves its bits to the left, and which bits those are.
    pub terms: Vec<(i32, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    Unchanged,
    BytesReversed,
    BitsReversed,
}

impl Arrangement {
    /// Each is its own inverse.
    fn apply(self, word: u64) -> u64 {
        match self {
            Self::Unchanged => word,
            Self::BytesReversed => word.swap_bytes(),
            Self::BitsReversed => word.reverse_bits(),
        }
    }
}

impl Shifts {
    /// The cheapest code for the map with these columns. It has a term for each diagonal in use.
    pub fn of(columns: &[u64]) -> Self {
        use Arrangement::*;
        let after = |arrangement: Arrangement| {
            let mut diagonals = [0; 127];
            for from in 0..64 {
                for to in set_bits(apply(columns, arrangement.apply(1 << from))) {
                    diagonals[(63 + to - from) as usize] |= 1 << from;
                }
            }
            let terms = (-63..).zip(diagonals).filter(|term| term.1 != 0).collect();
            Self { arrangement, terms }
        };
        let choices = [Unchanged, BytesReversed, BitsReversed].map(after);
        choices
            .into_iter()
            .min_by_key(Self::cycles)
            .expect("there are three")
    }

    pub fn apply(&self, word: u64) -> u64 {
        let word = self.arrangement.apply(word);
        let moved = |&(count, bits): &(i32, u64)| (word & bits).rotate_left(count as u32);
        self.terms.iter().map(moved).fold(0, |sum, term| sum ^ term)
    }

    /// Roughly how long the code takes.
    pub fn cycles(&self) -> u32 {
        let arranging = match self.arrangement {
            Arrangement::Unchanged => 0,
            Arrangement::BytesReversed => 1,
            Arrangement::BitsReversed => 6,
        };
        arranging + self.terms.len() as u32
    }
}
