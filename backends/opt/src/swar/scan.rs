//! Finds values that depend only on the place of a word's lowest or highest one.
//!
//! A word of 32 bits falls into one of 33 *classes* by its number of trailing zeros: `...1`, `...10`,
//! `...100`, and so on down to zero. If some code gives a constant on each class, whatever the other
//! bits are, it is a table indexed by `ctz`. A short formula for that table can then replace it. The
//! same goes for leading zeros. That covers smears, de Bruijn tables, binary searches and loops that
//! scan, without a word about how any of them is written.

use super::affine::meaning;
use super::bits::{Bits, Evaluator};
use super::fuel::Fuel;
use isle_ir::{Node, Opcode, Type, Value};

/// With fewer classes than this, a formula would fit by chance.
const MIN_CLASSES: usize = 4;

const MAX_DEPTH: u32 = 256;

/// The end of a word from which zeros are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Low,
    High,
}

impl End {
    pub const BOTH: [Self; 2] = [Self::Low, Self::High];

    /// The words with `zeros` zeros at this end, and then a one unless there is no room for it.
    pub fn class(self, ty: Type, zeros: u32) -> Bits {
        match self {
            _ if zeros == ty.bits() => Bits::constant(0),
            Self::Low => Bits::between(1 << zeros, ty.mask() << zeros & ty.mask()),
            Self::High => Bits::between(ty.sign_bit() >> zeros, ty.mask() >> zeros),
        }
    }

    /// The count of zeros at this end of `word`, if that is known.
    pub fn zeros(self, ty: Type, word: Bits) -> Option<u32> {
        let [most, least] = [word.min(), word.max()].map(|bits| match self {
            Self::Low => bits.trailing_zeros().min(ty.bits()),
            Self::High => bits.leading_zeros() - (64 - ty.bits()),
        });
        (most == least).then_some(most)
    }

    /// Each class that `word` can be in, with its count of zeros.
    pub fn classes(self, ty: Type, word: Bits) -> impl Iterator<Item = (u32, Bits)> {
        (0..=ty.bits()).filter_map(move |zeros| {
            let class = self.class(ty, zeros);
            let (sure, possible) = (class.min() | word.min(), class.max() & word.max());
            (sure & !possible == 0).then(|| (zeros, Bits::between(sure, possible)))
        })
    }
}

/// One operation between the value so far and a constant.
#[derive(Clone, Copy)]
enum Step {
    ConstantSecond(Opcode, u64),
    ConstantFirst(Opcode, u64),
}

/// A way to compute a value of type `ty` from the zeros at one end of a word.
pub struct Formula {
    end: End,
    ty: Type,
    /// They are applied to the count, as an `i64` if `is_wide`, and otherwise at `ty`.
    steps: Vec<Step>,
    is_wide: bool,
    /// The value for a zero word, where the steps do not give it.
    at_zero: Option<u64>,
}

impl Formula {
    /// A formula that gives each `(zeros, value)` of `table`, which is in order, for words of type
    /// `word`.
    pub fn fit(end: End, word: Type, ty: Type, table: &[(u32, u64)]) -> Option<Self> {
        let (nonzero, zero) = table.split_at(table.partition_point(|row| row.0 < word.bits()));
        (nonzero.len() >= MIN_CLASSES).then_some(())?;
        let guesses = guesses(word, nonzero);
        let fitting = guesses.into_iter().filter_map(|(steps, is_wide)| {
            let mut formula = Self {
                end,
                ty,
                steps,
                is_wide,
                at_zero: None,
            };
            let holds = |&(zeros, value): &(u32, u64)| formula.value(zeros) == value;
            nonzero.iter().all(holds).then_some(())?;
            formula.at_zero = zero.iter().find(|row| !holds(row)).map(|row| row.1);
            Some(formula)
        });
        fitting.min_by_key(|formula| (formula.at_zero.is_some(), formula.steps.len()))
    }

    fn working_type(&self) -> Type {
        if self.is_wide { Type::I64 } else { self.ty }
    }

    fn value(&self, zeros: u32) -> u64 {
        let ty = self.working_type();
        let apply = |op, x, y| meaning(&Node::new(op, ty, &[]), ty, [x, y, 0]);
        let result = self.steps.iter().fold(zeros.into(), |x, step| match *step {
            Step::ConstantSecond(op, k) => apply(op, x, k & ty.mask()),
            Step::ConstantFirst(op, k) => apply(op, k & ty.mask(), x),
        });
        result & self.ty.mask()
    }

    /// Makes the formula's nodes for `word`, which has type `from`.
    pub fn build(&self, word: Value, from: Type, make: &mut impl FnMut(Node) -> Value) -> Value {
        let ty = self.working_type();
        let (op, far_bit) = match self.end {
            End::Low => (Opcode::Ctz, from.sign_bit()),
            End::High => (Opcode::Clz, 1),
        };
        let (mut word, mut at_zero) = (word, self.at_zero);
        // Where zero gives the same as the class next to it, one more bit does instead of a choice.
        if at_zero
            .take_if(|bits| *bits == self.value(from.bits() - 1))
            .is_some()
        {
            let far_bit = make(Node::constant(from, far_bit));
            word = make(Node::new(Opcode::Bor, from, &[word, far_bit]));
        }
        let count = make(Node::new(op, from, &[word]));
        let mut value = resized(count, from, ty, make);
        for &step in &self.steps {
            let (Step::ConstantSecond(op, k) | Step::ConstantFirst(op, k)) = step;
            let k = make(Node::constant(ty, k));
            value = make(match step {
                Step::ConstantSecond(..) => Node::new(op, ty, &[value, k]),
                Step::ConstantFirst(..) => Node::new(op, ty, &[k, value]),
            });
        }
        let value = resized(value, ty, self.ty, make);
        at_zero.map_or(value, |bits| {
            let at_zero = make(Node::constant(self.ty, bits));
            make(Node::new(Opcode::Select, self.ty, &[word, value, at_zero]))
        })
    }
}

/// Steps that would give the first rows of `table`, and whether they need 64 bits.
fn guesses(word: Type, table: &[(u32, u64)]) -> Vec<(Vec<Step>, bool)> {
    use {Opcode::*, Step::*};
    let mut narrow = vec![vec![], vec![ConstantSecond(Band, (word.bits() - 1).into())]];
    let mut changes = table.windows(2).filter(|rows| rows[0].1 != rows[1].1);
    match [changes.next(), changes.next()].map(|rows| rows.map(|rows| rows[1])) {
        // `(base + count) / stride` or `(base - count) / stride`, which changes every `stride` rows.
        [Some((zeros, value)), Some((later, _))] => {
            let (count, stride) = (u64::from(zeros), u64::from(later - zeros));
            let least = value.wrapping_mul(stride);
            let up = ConstantSecond(Iadd, least.wrapping_sub(count));
            let down = ConstantFirst(Isub, least.wrapping_add(stride - 1 + count));
            let divide = (stride > 1).then_some(ConstantSecond(Udiv, stride));
            narrow.extend([up, down].map(|step| [step].into_iter().chain(divide).collect()));
        }
        _ => narrow.push(vec![
            ConstantSecond(Band, 0),
            ConstantSecond(Bor, table[0].1),
        ]),
    }
    // A single one, or a run of ones, that the count moves. The first row may have lost it.
    let (zeros, value) = table[usize::from(table[0].1 == 0)];
    let shifts = [
        ConstantFirst(Ushr, value << zeros),
        ConstantFirst(Ushr, value << zeros | !(u64::MAX << zeros)),
        ConstantFirst(Ishl, value >> zeros),
        ConstantFirst(Ishl, value >> zeros | !(word.mask() >> zeros)),
    ];
    let narrow = narrow.into_iter().map(|steps| (steps, false));
    narrow
        .chain(shifts.map(|step| (vec![step], true)))
        .collect()
}

/// Zero-extends or truncates.
pub fn resized(value: Value, from: Type, to: Type, make: &mut impl FnMut(Node) -> Value) -> Value {
    match from.bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => make(Node::new(Opcode::Uextend, to, &[value])),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => make(Node::new(Opcode::Ireduce, to, &[value])),
    }
}

/// A formula for `root`, if it depends only on the zeros at one end of `input`.
pub fn formula(
    evaluator: &mut Evaluator<'_>,
    root: Value,
    input: Value,
    fuel: &mut Fuel,
) -> Option<Formula> {
    let (word, ty) = (evaluator.function[input].ty, evaluator.function[root].ty);
    evaluator.reset();
    let known = evaluator.get(input);
    End::BOTH.into_iter().find_map(|end| {
        let mut row = |&(zeros, class): &(u32, Bits)| {
            evaluator.reset();
            evaluator.assume(input, class.tracked());
            let value = evaluator.look_back(root, MAX_DEPTH);
            fuel.burn_many(evaluator.steps())?;
            Some((zeros, value.as_constant()?))
        };
        // Range checks are constant on each class too. Unlike a count, they seldom differ on three.
        let first = row(&end.classes(word, known).next()?)?.1;
        let classes: Vec<(u32, Bits)> = end.classes(word, known).collect();
        let nonzero = classes.partition_point(|class| class.0 < word.bits());
        (nonzero >= MIN_CLASSES).then_some(())?;
        let middle = row(&classes[nonzero / 2])?.1;
        (first != middle && middle != row(&classes[nonzero - 1])?.1).then_some(())?;
        let rows: Vec<_> = classes.iter().map(row).collect::<Option<_>>()?;
        Formula::fit(end, word, ty, &rows)
    })
}
