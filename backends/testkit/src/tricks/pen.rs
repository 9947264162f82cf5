//! Writes bit tricks as Rust expressions. With a seed, each step is spelled in one of many ways.

use fastrand::Rng;
use isle_ir::{Builder, IntCC, Opcode, Type, Value};
use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

pub struct Pen {
    pub builder: RefCell<Builder>,
    rng: Option<RefCell<Rng>>,
}

/// An integer value of the function that a pen is writing.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub(super) pen: &'a Pen,
    pub value: Value,
}

impl Pen {
    /// Without a seed it writes the textbook's spelling.
    pub fn new(builder: Builder, seed: Option<u64>) -> Self {
        Self {
            builder: builder.into(),
            rng: seed.map(|seed| Rng::with_seed(seed).into()),
        }
    }

    pub fn word(&self, value: Value) -> Word<'_> {
        Word { pen: self, value }
    }

    fn pick(&self, choices: usize) -> usize {
        self.rng
            .as_ref()
            .map_or(0, |rng| rng.borrow_mut().usize(..choices))
    }
}

impl<'a> Word<'a> {
    /// Which of so many spellings to use. The first is the textbook's.
    pub fn pick(self, choices: usize) -> usize {
        self.pen.pick(choices)
    }

    pub fn shuffled<T>(self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        if let Some(rng) = &self.pen.rng {
            rng.borrow_mut().shuffle(&mut items);
        }
        items
    }

    fn build(self, write: impl FnOnce(&mut Builder) -> Value) -> Self {
        self.pen.word(write(&mut self.pen.builder.borrow_mut()))
    }

    pub fn ty(self) -> Type {
        self.pen.builder.borrow().type_of(self.value)
    }

    pub fn bits(self) -> u32 {
        self.ty().bits()
    }

    /// A constant of this word's type.
    pub fn constant(self, bits: u64) -> Self {
        let ty = self.ty();
        self.build(|builder| builder.constant(ty, bits))
    }

    pub fn unary(self, op: Opcode) -> Self {
        self.build(|builder| builder.unary(op, self.value))
    }

    pub fn binary(self, op: Opcode, other: Self) -> Self {
        let swap = op.is_commutative() && self.pick(2) == 1;
        let (x, y) = if swap { (other, self) } else { (self, other) };
        self.build(|builder| builder.binary(op, x.value, y.value))
    }

    pub fn shift(self, op: Opcode, count: u32) -> Self {
        self.binary(op, self.constant(count.into()))
    }

    pub fn convert(self, op: Opcode, ty: Type) -> Self {
        self.build(|builder| builder.convert(op, ty, self.value))
    }

    /// Zero-extends or truncates.
    pub fn to(self, ty: Type) -> Self {
        match ty.bits().cmp(&self.bits()) {
            std::cmp::Ordering::Less => self.convert(Opcode::Ireduce, ty),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.convert(Opcode::Uextend, ty),
        }
    }

    pub fn compare(self, cc: IntCC, other: Self) -> Self {
        self.build(|builder| builder.icmp(cc, self.value, other.value))
    }

    pub fn is_zero(self) -> Self {
        self.compare(IntCC::Eq, self.constant(0))
    }

    pub fn select(self, if_set: Self, if_clear: Self) -> Self {
        self.build(|builder| {
            builder.ternary(Opcode::Select, self.value, if_set.value, if_clear.value)
        })
    }

    /// The union of values that have no bit in common.
    pub fn join(self, other: Self) -> Self {
        self.binary(
            [Opcode::Bor, Opcode::Bxor, Opcode::Iadd][self.pick(3)],
            other,
        )
    }

    pub fn bit(self, index: u32) -> Self {
        self >> index & 1
    }

    /// Not zero exactly if the bit is set.
    fn has_bit(self, index: u32) -> Self {
        match self.pick(4) {
            0 => self & 1 << index,
            1 => (self & 1 << index).compare(IntCC::Ne, self.constant(0)),
            2 => (self << (self.bits() - 1 - index)).compare(IntCC::Slt, self.constant(0)),
            _ => self.bit(index),
        }
    }

    /// `value` if the bit is set, and else 0.
    pub fn gate(self, index: u32, value: Self) -> Self {
        let (ty, top) = (value.ty(), self.bits() - 1);
        match self.pick(6) {
            1 if ty == self.ty() => value & (self << (top - index)).shift(Opcode::Sshr, top),
            2 => value & self.has_bit(index).convert(Opcode::Bmask, ty),
            3 => value * self.bit(index).to(ty),
            4 => self.has_bit(index).select(value, value.constant(0)),
            5 => value & !(self.bit(index).to(ty) - 1),
            _ => value & -self.bit(index).to(ty),
        }
    }

    /// `sum ^ value` if the bit is set, and else `sum`.
    pub fn xor_if(self, index: u32, sum: Self, value: Self) -> Self {
        match self.pick(4) {
            1 => self.has_bit(index).select(sum ^ value, sum),
            2 => self
                .bit(index)
                .compare(IntCC::Eq, self.constant(0))
                .select(sum, sum ^ value),
            _ => sum ^ self.gate(index, value),
        }
    }

    /// Combines the terms in some order and association.
    pub fn gather(
        self,
        terms: impl IntoIterator<Item = Self>,
        combine: fn(Self, Self) -> Self,
    ) -> Self {
        let mut terms = self.shuffled(terms);
        while terms.len() > 1 {
            let index = self.pick(terms.len() - 1);
            let next = terms.remove(index + 1);
            terms[index] = combine(terms[index], next);
        }
        terms[0]
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl $trait for Word<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.binary(Opcode::$op, other)
            }
        }

        impl $trait<u64> for Word<'_> {
            type Output = Self;
            fn $method(self, bits: u64) -> Self {
                self.binary(Opcode::$op, self.constant(bits))
            }
        }
    )*};
}

operators! { Add add Iadd; Sub sub Isub; Mul mul Imul; BitAnd bitand Band; BitOr bitor Bor; BitXor bitxor Bxor; }

impl Not for Word<'_> {
    type Output = Self;
    fn not(self) -> Self {
        if self.pick(2) == 0 {
            self.unary(Opcode::Bnot)
        } else {
            self ^ u64::MAX
        }
    }
}

impl Neg for Word<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        if self.pick(2) == 0 {
            self.unary(Opcode::Ineg)
        } else {
            self.constant(0) - self
        }
    }
}

impl Shl<u32> for Word<'_> {
    type Output = Self;
    fn shl(self, count: u32) -> Self {
        match self.pick(6) {
            _ if count == 0 => self,
            1 => self * (1 << count),
            2 if count == 1 => self + self,
            3 => self.shift(Opcode::Rotl, count) & u64::MAX << count,
            4 => self.to(Type::I64).shift(Opcode::Ishl, count).to(self.ty()),
            _ => self.shift(Opcode::Ishl, count),
        }
    }
}

impl Shr<u32> for Word<'_> {
    type Output = Self;
    fn shr(self, count: u32) -> Self {
        let kept = self.ty().mask() >> count;
        match self.pick(5) {
            _ if count == 0 => self,
            1 => self.shift(Opcode::Sshr, count) & kept,
            2 => self.shift(Opcode::Rotr, count) & kept,
            3 => self.to(Type::I64).shift(Opcode::Ushr, count).to(self.ty()),
            _ => self.shift(Opcode::Ushr, count),
        }
    }
}
