//! A linear map between vectors, as the 8x8 blocks of its bit matrix.

use isle_ir::Type;
use isle_ir::eval::set_bits;

/// A linear map on a byte. Element `i` is what bit `i` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(pub [u8; 8]);

impl Block {
    pub const IDENTITY: Self = Self([1, 2, 4, 8, 16, 32, 64, 128]);
    pub const REVERSAL: Self = Self([128, 64, 32, 16, 8, 4, 2, 1]);

    pub fn apply(self, byte: u8) -> u8 {
        set_bits(byte.into()).fold(0, |sum, bit| sum ^ self.0[bit as usize])
    }

    /// The bits that matter.
    pub fn read(self) -> u8 {
        (0..8).map(|bit| u8::from(self.0[bit] != 0) << bit).sum()
    }

    /// The bits that can be set.
    pub fn written(self) -> u8 {
        self.0.iter().fold(0, |bits, column| bits | column)
    }

    /// The second operand of a `bytemap` that does the same.
    pub fn rows(self) -> u64 {
        let entries = |bit: usize| {
            set_bits(self.0[bit].into()).map(move |row| 1 << (8 * (7 - row) as usize + bit))
        };
        (0..8).flat_map(entries).sum::<u64>()
    }
}

/// The same byte of every lane of one input, or of one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub vector: usize,
    pub byte: usize,
}

/// Says that the output byte `to` includes, by xor, `block` of the input byte `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub to: Place,
    pub from: Place,
    pub block: Block,
}

/// Gives each lane of the outputs from the same lane of the inputs.
#[derive(Clone, Debug)]
pub struct Map {
    pub lane: Type,
    pub inputs: usize,
    pub outputs: usize,
    /// In order, and none is zero.
    pub terms: Vec<Term>,
}

impl Map {
    /// A map with one output. Each input has a column for each of its low bits.
    pub fn new(lane: Type, inputs: &[&[u64]]) -> Self {
        let mut terms = Vec::new();
        for to in 0..lane.bytes() as usize {
            for (vector, columns) in inputs.iter().enumerate() {
                for (byte, columns) in columns.chunks(8).enumerate() {
                    terms.push(Term {
                        to: Place {
                            vector: 0,
                            byte: to,
                        },
                        from: Place { vector, byte },
                        block: Block(std::array::from_fn(|bit| (columns[bit] >> (8 * to)) as u8)),
                    });
                }
            }
        }
        terms.retain(|term| term.block.read() != 0);
        Self {
            lane,
            inputs: inputs.len(),
            outputs: 1,
            terms,
        }
    }

    pub fn bytes(&self) -> usize {
        self.lane.bytes() as usize
    }

    /// The part of the map that has only some of its terms.
    pub fn only(&self, keeps: impl Fn(&Term) -> bool) -> Self {
        Self {
            terms: self.terms.iter().copied().filter(keeps).collect(),
            ..*self
        }
    }

    /// Two inputs that add the same to the outputs, so that their xor could stand for both.
    pub fn twin_inputs(&self) -> Option<[usize; 2]> {
        let part = |input: usize| {
            let terms = self
                .terms
                .iter()
                .filter(move |term| term.from.vector == input);
            terms.map(|term| (term.to, term.from.byte, term.block))
        };
        let mut pairs =
            (0..self.inputs).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.find(|&[first, second]| part(first).next().is_some() && part(first).eq(part(second)))
    }

    /// The same map on lanes of half the width. Input `i` becomes input `2 i`, which has the even
    /// pieces of `input_size` bytes of each lane, and input `2 i + 1`, which has the odd ones.
    /// Outputs are divided in the same way.
    pub fn halved(&self, input_size: usize, output_size: usize) -> Self {
        let moved = |Place { vector, byte }, size: usize| Place {
            vector: 2 * vector + byte / size % 2,
            byte: byte / size / 2 * size + byte % size,
        };
        let mut terms = self.terms.clone();
        for term in &mut terms {
            (term.from, term.to) = (moved(term.from, input_size), moved(term.to, output_size));
        }
        terms.sort_unstable();
        Self {
            lane: Type::int(self.lane.bits() / 2).expect("a byte is never halved"),
            inputs: 2 * self.inputs,
            outputs: 2 * self.outputs,
            terms,
        }
    }
}
