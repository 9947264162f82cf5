//! Evaluates code on values of which only some bits are known.
//!
//! One value may be *tracked*. A bit of a result can then also be known to be that value's bit at
//! the same place, or its complement. With `x = abc100`, `-x` is `!a !b !c 100`, so `x & -x` is
//! `000100`, whatever `a`, `b` and `c` are.

use super::affine::meaning;
use super::tables::Tables;
use isle_ir::{Function, IntCC, Node, Opcode, Span, Type, Value};
use rustc_hash::FxHashMap;

/// Bounds on each bit of a value. Index 0 holds where the tracked value's bit at that place is
/// clear, and index 1 where it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    sure: [u64; 2],
    possible: [u64; 2],
}

impl Bits {
    /// Any value with all the bits of `sure`, and none outside `possible`.
    pub fn between(sure: u64, possible: u64) -> Self {
        Self {
            sure: [sure; 2],
            possible: [possible; 2],
        }
    }

    pub fn constant(bits: u64) -> Self {
        Self::between(bits, bits)
    }

    pub fn any(ty: Type) -> Self {
        Self::between(0, if is_word(ty) { ty.mask() } else { u64::MAX })
    }

    /// The same value, as the one that is tracked.
    pub fn tracked(self) -> Self {
        let cases = [self.min(), self.max()];
        Self {
            sure: cases,
            possible: cases,
        }
    }

    /// The bits that are sure to be set, which is also the least value.
    pub fn min(self) -> u64 {
        self.sure[0] & self.sure[1]
    }

    /// The bits that may be set, which is also the greatest value.
    pub fn max(self) -> u64 {
        self.possible[0] | self.possible[1]
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.min() == self.max()).then(|| self.min())
    }

    /// Whether the value is other than zero, if that is known.
    pub fn as_condition(self) -> Option<bool> {
        (self.min() != 0 || self.max() == 0).then(|| self.min() != 0)
    }

    fn each_case(bounds: impl Fn(usize) -> (u64, u64)) -> Self {
        let (clear, set) = (bounds(0), bounds(1));
        Self {
            sure: [clear.0, set.0],
            possible: [clear.1, set.1],
        }
    }

    pub fn and(self, y: Self) -> Self {
        Self::each_case(|i| (self.sure[i] & y.sure[i], self.possible[i] & y.possible[i]))
    }

    pub fn or(self, y: Self) -> Self {
        Self::each_case(|i| (self.sure[i] | y.sure[i], self.possible[i] | y.possible[i]))
    }

    fn xor(self, y: Self) -> Self {
        Self::each_case(|i| {
            let open = (self.sure[i] ^ self.possible[i]) | (y.sure[i] ^ y.possible[i]);
            let sum = self.sure[i] ^ y.sure[i];
            (sum & !open, sum | open)
        })
    }

    /// What holds of both values.
    pub fn either(self, y: Self) -> Self {
        Self::each_case(|i| (self.sure[i] & y.sure[i], self.possible[i] | y.possible[i]))
    }

    /// Setting a bit of an operand never clears a carry, so the two extremes bound every carry.
    fn add(self, y: Self, carry: u64) -> Self {
        let meets = |i: usize| self.possible[i] & y.possible[i] != 0;
        if carry == 0 && !meets(0) && !meets(1) {
            return self.or(y);
        }
        let carries = |x: u64, y: u64| x.wrapping_add(y).wrapping_add(carry) ^ x ^ y;
        let carries = Self::between(carries(self.min(), y.min()), carries(self.max(), y.max()));
        self.xor(y).xor(carries)
    }

    fn compare(self, cc: IntCC, ty: Type, y: Self) -> Option<bool> {
        let bias = Self::constant(if cc.is_signed() { ty.sign_bit() } else { 0 });
        let (x, y) = (self.xor(bias), y.xor(bias));
        let is_less =
            |x: Self, y: Self| (x.max() < y.min() || x.min() >= y.max()).then(|| x.max() < y.min());
        match cc {
            IntCC::Ne => x.xor(y).as_condition(),
            IntCC::Ult | IntCC::Slt => is_less(x, y),
            IntCC::Ugt | IntCC::Sgt => is_less(y, x),
            IntCC::Eq => x.xor(y).as_condition().map(|differ| !differ),
            IntCC::Uge | IntCC::Sge => is_less(x, y).map(|less| !less),
            IntCC::Ule | IntCC::Sle => is_less(y, x).map(|greater| !greater),
        }
    }
}

/// Whether the type is an integer of at most 64 bits.
pub fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.is_basic()
}

/// What is known of `node`, a pure operation on words whose first operand has type `from`.
#[inline]
pub fn transfer(node: &Node, from: Type, [x, y, z]: [Bits; 3]) -> Bits {
    use Opcode::*;
    if let (Some(x), Some(y), Some(z)) = (x.as_constant(), y.as_constant(), z.as_constant()) {
        return Bits::constant(meaning(node, from, [x, y, z]));
    }
    let (zero, ones) = (Bits::constant(0), Bits::constant(node.ty.mask()));
    let choose = |condition: Option<bool>, yes: Bits, no: Bits| match condition {
        Some(true) => yes,
        Some(false) => no,
        None => yes.either(no),
    };
    let at = |x: u64| meaning(node, from, [x, y.min(), 0]);
    let result = match node.op {
        Band => x.and(y),
        Bor => x.or(y),
        Bxor => x.xor(y),
        Bnot => x.xor(ones),
        Iadd => x.add(y, 0),
        Isub if y.and(x.xor(ones)).max() == 0 => x.xor(y),
        Isub => x.add(y.xor(ones), 1),
        Ineg => zero.add(x.xor(ones), 1),
        Uextend | Ireduce => x,
        Select => choose(x.as_condition(), y, z),
        Bmask => choose(x.as_condition(), ones, zero),
        Icmp => choose(x.compare(node.int_cc(), from, y), Bits::constant(1), zero),
        Imul if x.max() == 0 || y.max() == 0 => zero,
        Ishl | Ushr | Sshr | Rotl | Rotr if x.max() == 0 => zero,
        // These only move and copy bits.
        Ishl | Ushr | Sshr | Rotl | Rotr | Sextend | Bswap | Bitrev
            if y.as_constant().is_some() =>
        {
            Bits::between(at(x.min()), at(x.max()))
        }
        // Setting a bit never raises these counts.
        Ctz | Clz if at(x.min()) == at(x.max()) => Bits::constant(at(x.min())),
        _ => Bits::any(node.ty),
    };
    result.and(ones)
}

/// What is known of a function's values, under assumptions about some of them.
pub struct Evaluator<'a> {
    pub function: &'a Function,
    tables: Option<&'a Tables>,
    /// What is known of the values from `first_near` on, which are read the most, and of all others.
    near: Vec<Option<Bits>>,
    first_near: u32,
    far: FxHashMap<Value, Bits>,
    steps: usize,
    in_transit: Vec<Bits>,
}

impl<'a> Evaluator<'a> {
    /// How many operations [`Self::get`] looks back through.
    const DEPTH: u32 = 6;

    pub fn new(function: &'a Function, tables: Option<&'a Tables>) -> Self {
        Self {
            function,
            tables,
            near: Vec::new(),
            first_near: 0,
            far: FxHashMap::default(),
            steps: 0,
            in_transit: Vec::new(),
        }
    }

    /// The same, but quicker on these few values.
    pub fn focused_on(self, values: Span) -> Self {
        Self {
            near: vec![None; values.len()],
            first_near: values.start,
            ..self
        }
    }

    #[inline]
    fn near_slot(&mut self, value: Value) -> Option<&mut Option<Bits>> {
        (self.near).get_mut(value.0.wrapping_sub(self.first_near) as usize)
    }

    /// Drops every assumption, and all that followed from them.
    pub fn reset(&mut self) {
        self.near.fill(None);
        self.far.clear();
        self.steps = 0;
    }

    #[inline]
    pub fn assume(&mut self, value: Value, bits: Bits) {
        match self.near_slot(value) {
            Some(slot) => *slot = Some(bits),
            None => drop(self.far.insert(value, bits)),
        }
    }

    /// Gives each of `params` what is known of its argument, all at once.
    pub fn copy(&mut self, arguments: &[Value], params: Span) {
        for &argument in arguments {
            let bits = self.get(argument);
            self.in_transit.push(bits);
        }
        for param in params.values().rev() {
            let bits = self
                .in_transit
                .pop()
                .expect("each parameter has an argument");
            self.assume(param, bits);
        }
    }

    /// How many values have been looked at since the last reset.
    pub fn steps(&self) -> usize {
        self.steps
    }

    #[inline]
    pub fn get(&mut self, value: Value) -> Bits {
        self.look_back(value, Self::DEPTH)
    }

    /// Computes `value` afresh from its operands, as each turn of a loop must.
    pub fn execute(&mut self, value: Value) {
        self.compute(value, Self::DEPTH);
    }

    /// As [`Self::get`], through up to `depth` operations.
    #[inline(always)]
    pub fn look_back(&mut self, value: Value, depth: u32) -> Bits {
        let node = &self.function[value];
        if node.op == Opcode::Iconst {
            return Bits::constant(node.bits());
        }
        let known = match self.near_slot(value) {
            Some(slot) => *slot,
            None => self.far.get(&value).copied(),
        };
        known.unwrap_or_else(|| match depth {
            0 => Bits::any(node.ty),
            _ => self.compute(value, depth - 1),
        })
    }

    #[inline(never)]
    fn compute(&mut self, value: Value, depth: u32) -> Bits {
        let bits = self.derive(value, depth);
        let bits = bits.unwrap_or_else(|| Bits::any(self.function[value].ty));
        self.assume(value, bits);
        self.steps += 1;
        bits
    }

    #[inline]
    fn derive(&mut self, value: Value, depth: u32) -> Option<Bits> {
        let (function, node) = (self.function, &self.function[value]);
        if let Some(lookup) = self.tables.and_then(|tables| tables.lookup(value)) {
            let index = self.look_back(lookup.index, depth).as_constant()?;
            return lookup.entry(index).map(Bits::constant);
        }
        if matches!(node.op, Opcode::Uload8 | Opcode::Uload16 | Opcode::Uload32) {
            return Some(Bits::any(function.access_type(node)));
        }
        is_word_operation(function, node).then_some(())?;
        let mut operands = [Bits::constant(0); 3];
        for (position, &operand) in node.operands().iter().enumerate() {
            // The arm that is not chosen may be most of the work.
            let is_skipped = node.op == Opcode::Select
                && position > 0
                && operands[0].as_condition() == Some(position == 2);
            if !is_skipped {
                operands[position] = self.look_back(operand, depth);
            }
        }
        if node.op == Opcode::Iadd && node.operand(0) == node.operand(1) {
            let doubled = |bits: u64| bits << 1 & node.ty.mask();
            return Some(Bits::between(
                doubled(operands[0].min()),
                doubled(operands[0].max()),
            ));
        }
        Some(transfer(node, function[node.operand(0)].ty, operands))
    }
}

/// Whether the node is arithmetic from words to a word, and has no effect.
#[inline]
pub fn is_word_operation(function: &Function, node: &Node) -> bool {
    let is_arithmetic = node.op.is_basic() && node.op.effects().is_pure() && node.op.arity() > 0;
    is_arithmetic
        && node.op != Opcode::Result
        && is_word(node.ty)
        && (node.operands().iter()).all(|&operand| is_word(function[operand].ty))
}
