//! Writes the arithmetic of folding, in vectors.
//!
//! A block of 16 bytes is a polynomial in two lanes: the *early* one has the bits that the CRC takes
//! first, and the *late* one the rest. Modulo the CRC's polynomial, a block may be replaced by
//!
//! ```text
//! early * x^(n + 64) + late * x^n
//! ```
//!
//! xored into the block `n` bits further on. Both powers fit a lane, so that takes two products.
//!
//! A CRC that shifts left has its early bits in the high lane, and Barrett's method reduces a block
//! to a register. One that shifts right is the mirror image: its polynomials are in `1 / x`, and the
//! same steps are then Montgomery's method. So the two differ only in which lane is which, and in
//! their constants.

use super::crc::{Crc, Direction};
use crate::prefix::Scalars;
use crate::swar::kinds::{left_reciprocal, right_reciprocal};
use isle_ir::{Node, Opcode, Type, Value};

/// Folding works on blocks of so many bytes, and needs at least one.
pub const BLOCK: i64 = 16;

/// The type of a block.
pub const PAIR: Type = Type::I64X2;

/// The constants for one polynomial, each a block.
pub struct Products {
    direction: Direction,
    /// In the early lane, the polynomial and its reciprocal, both without the term that is always 1.
    polynomial: Value,
    reciprocal: Value,
    /// All ones if the polynomial has a term that does not fit the lane, as a 64-bit CRC that shifts
    /// right does. None if it cannot have one.
    overflow: Option<Value>,
    /// The powers that carry a block forward by 8 bytes, by 16, by 32 and so on.
    powers: Vec<Value>,
}

impl Products {
    /// With the powers for up to `farthest` bytes.
    pub fn of_known(code: &mut Scalars<'_>, crc: Crc, farthest: i64) -> Self {
        let (direction, bits) = (crc.order.direction, crc.polynomial);
        let (first_power, polynomial, reciprocal) = match direction {
            Direction::Left => (bits, bits, left_reciprocal(bits, 64, 64)),
            Direction::Right => (1, bits << 1, right_reciprocal(bits, 64) ^ 1),
        };
        let mut pair = |early: u64, late: u64| {
            let [low, high] = in_lane_order(direction, early, late).map(u128::from);
            vector_constant(code, PAIR, high << 64 | low)
        };
        let powers = distances(farthest).map(|bytes| {
            let late = crc.advance(first_power, 8 * bytes as usize - 64);
            pair(crc.advance(late, 64), late)
        });
        Self {
            direction,
            powers: powers.collect(),
            polynomial: pair(polynomial, 0),
            reciprocal: pair(reciprocal, 0),
            overflow: (direction == Direction::Right && bits >> 63 != 0).then(|| pair(!0, !0)),
        }
    }

    /// The same for a polynomial in an `i64`, as it lies in the register of a CRC of this width.
    pub fn of_unknown(
        code: &mut Scalars<'_>,
        direction: Direction,
        bits: Value,
        width: u32,
        farthest: i64,
    ) -> Self {
        let (first_power, polynomial) = match direction {
            Direction::Left => (bits, bits),
            Direction::Right => (
                code.constant(Type::I64, 1),
                code.with_constant(Opcode::Ishl, bits, 1),
            ),
        };
        let overflow = (direction == Direction::Right && width == 64)
            .then(|| code.with_constant(Opcode::Sshr, bits, 63));
        let mut splat = |word: Value| code.push(Node::new(Opcode::Splat, PAIR, &[word]));
        let (first_power, polynomial) = (splat(first_power), splat(polynomial));
        let mut products = Self {
            direction,
            polynomial,
            reciprocal: polynomial,
            overflow: overflow.map(splat),
            powers: Vec::new(),
        };
        // 1 / (1 + u) is (1 + u) (1 + u^2) (1 + u^4) ..., and u^128 is beyond the lane.
        let mut square = polynomial;
        for _ in 0..6 {
            square = products.early_product(code, square, square);
            let product = products.early_product(code, products.reciprocal, square);
            let sum = xor(code, products.reciprocal, square);
            products.reciprocal = xor(code, sum, product);
        }
        let mut late = first_power;
        for bytes in distances(farthest) {
            let early = products.times(code, late, first_power);
            let [low, high] = in_lane_order(direction, early, late);
            let pair = code.push(Node::new(Opcode::Extractlane, Type::I64, &[high]));
            let pair = code.push(Node::new(Opcode::Insertlane, PAIR, &[low, pair]).with_lane(1));
            products.powers.push(pair);
            late = match bytes {
                8 => early,
                _ if bytes == farthest => late,
                _ => products.times(code, late, late),
            };
        }
        products
    }

    /// The powers that carry each block of a vector of type `ty` forward by so many bytes.
    pub fn powers(&self, code: &mut Scalars<'_>, bytes: i64, ty: Type) -> Value {
        let block = self.powers[(bytes / 8).ilog2() as usize];
        match code.editor[block] {
            constant if constant.op == Opcode::Vconst => code.push(constant.with_type(ty)),
            _ => lengthen(code, block, ty, |_, half| half),
        }
    }

    /// A block that stands for the register at the start of a message.
    pub fn block_of(&self, code: &mut Scalars<'_>, register: Value) -> Value {
        let low = code.push(Node::new(Opcode::ScalarToVector, PAIR, &[register]));
        match self.direction {
            Direction::Left => shuffle(code, low, |byte| byte ^ 8),
            Direction::Right => low,
        }
    }

    /// The register after a message of this one block.
    pub fn register_of(&self, code: &mut Scalars<'_>, block: Value) -> Value {
        let powers = self.powers(code, BLOCK / 2, PAIR);
        let moved = carry(code, block, powers, None);
        let (remainder, late) = (self.reduce(code, moved), self.late_lane());
        code.push(Node::new(Opcode::Extractlane, Type::I64, &[remainder]).with_lane(late))
    }

    fn late_lane(&self) -> u8 {
        (self.direction == Direction::Right).into()
    }

    fn early_product(&self, code: &mut Scalars<'_>, x: Value, y: Value) -> Value {
        let [op, _] = in_lane_order(self.direction, Opcode::ClmulEven, Opcode::ClmulOdd);
        code.binary(op, x, y)
    }

    /// Has the block's remainder in its late lane.
    fn reduce(&self, code: &mut Scalars<'_>, block: Value) -> Value {
        let estimate = self.early_product(code, block, self.reciprocal);
        let (quotient, mut sum) = (xor(code, estimate, block), block);
        if let Some(overflow) = self.overflow {
            let late = shuffle(code, quotient, |byte| byte % 8);
            let term = code.binary(Opcode::Band, late, overflow);
            sum = xor(code, sum, term);
        }
        let multiple = self.early_product(code, quotient, self.polynomial);
        xor(code, sum, multiple)
    }

    /// The product of two powers. Each of the three fills both lanes.
    fn times(&self, code: &mut Scalars<'_>, x: Value, y: Value) -> Value {
        let product = self.early_product(code, x, y);
        let (remainder, late) = (self.reduce(code, product), self.late_lane());
        shuffle(code, remainder, |byte| 8 * late + byte % 8)
    }
}

/// 8, 16, 32 and so on.
fn distances(farthest: i64) -> impl Iterator<Item = i64> {
    (3..=farthest.ilog2()).map(|exponent| 1 << exponent)
}

/// The low lane's, and then the high lane's.
fn in_lane_order<T>(direction: Direction, early: T, late: T) -> [T; 2] {
    match direction {
        Direction::Left => [late, early],
        Direction::Right => [early, late],
    }
}

/// Carries each block forward by the distance of `powers`, and xors it into what lies there.
pub fn carry(code: &mut Scalars<'_>, blocks: Value, powers: Value, there: Option<Value>) -> Value {
    let even = code.binary(Opcode::ClmulEven, blocks, powers);
    let odd = code.binary(Opcode::ClmulOdd, blocks, powers);
    // The first product is ready first.
    let sum = there.map_or(even, |there| xor(code, even, there));
    xor(code, sum, odd)
}

pub fn xor(code: &mut Scalars<'_>, x: Value, y: Value) -> Value {
    code.binary(Opcode::Bxor, x, y)
}

pub fn vector_constant(code: &mut Scalars<'_>, ty: Type, bits: u128) -> Value {
    let node = code.editor.function.constant(ty, bits);
    code.push(node)
}

/// A block of bytes, from the value of each.
pub fn bytes_from(byte: impl Fn(u8) -> u8) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|position| byte(position as u8)))
}

/// The same bits, with lanes of another type.
pub fn with_lanes(code: &mut Scalars<'_>, vector: Value, lane: Type) -> Value {
    let ty = Type::vector(lane, code.type_of(vector).bits() / lane.bits());
    code.push(Node::new(
        Opcode::Bitcast,
        ty.expect("each length has all lanes"),
        &[vector],
    ))
}

/// In each block, puts the byte `source(i)` in the place `i`.
pub fn shuffle(code: &mut Scalars<'_>, blocks: Value, source: impl Fn(u8) -> u8) -> Value {
    let mask = code.editor.function.constants.intern(bytes_from(source));
    let bytes = with_lanes(code, blocks, Type::I8);
    let node = Node::new(Opcode::Shuffle, code.type_of(bytes), &[bytes, bytes]);
    let moved = code.push(node.with_constant(mask));
    with_lanes(code, moved, Type::I64)
}

/// Doubles a vector until it has the type `ty`. `upper` gives the half that goes above another.
pub fn lengthen(
    code: &mut Scalars<'_>,
    mut vector: Value,
    ty: Type,
    upper: impl Fn(&mut Scalars<'_>, Value) -> Value,
) -> Value {
    while code.type_of(vector) != ty {
        let longer = code.type_of(vector).doubled().expect("`ty` is longer");
        let halves = [vector, upper(code, vector)];
        vector = code.push(Node::new(Opcode::Vconcat, longer, &halves));
    }
    vector
}
