//! The values of a loop that change by a constant in each turn: its counters, the addresses of its
//! arrays, and the tests that end it.
//!
//! ```text
//! header(i): x = load a + uextend(i + 4); next = i + 8; brif next < n, header(next), exit
//! ```
//!
//! Here `i` is a counter with the step 8. The address is the [`Linear`] sum `a + uextend(i + 4)`,
//! which has that step too for as long as `i + 4` does not wrap. Only a check at run time can tell,
//! so each such assumption is listed as an [`Extension`].

use super::turn::{Test, Turn};
use isle_ir::{Format, Function, IntCC, Node, Opcode, Type, Value};

/// No address, index or test may have a longer step, so a step times a number of turns cannot overflow.
const MAX_STEP: u64 = 1 << 16;

/// A constant plus multiples of some values, modulo the width of its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// Counters, extensions and values that never change, in order, each with its factor.
    pub terms: Vec<(Value, i64)>,
    pub constant: i64,
    /// What a turn adds to the sum.
    pub step: i64,
}

/// A 32-bit index that is extended to 64 bits. Neither it nor its neighbours may wrap.
pub struct Extension {
    /// The extended value. That of a neighbour is this plus a constant.
    pub value: Value,
    pub is_signed: bool,
    pub index: Linear,
    /// The least and the greatest of those constants.
    pub reach: (i64, i64),
}

pub struct Access {
    pub inst: Value,
    pub is_store: bool,
    pub bytes: i64,
    /// With the offset. None if it depends on data.
    pub address: Option<Linear>,
}

/// The loop goes on while `tested cc limit`.
pub struct Limit {
    pub tested: Value,
    /// That of `tested`, which is not zero.
    pub step: i64,
    pub cc: IntCC,
    /// None stands for zero.
    pub limit: Option<Value>,
}

/// All values here are those of a [`Turn`].
pub struct Induction {
    /// In the order of the turn.
    pub accesses: Vec<Access>,
    /// One for each of the turn's tests.
    pub limits: Vec<Limit>,
    pub extensions: Vec<Extension>,
    sums: Vec<Option<Linear>>,
}

impl Induction {
    /// None unless every test compares something that steps with something that is fixed.
    pub fn of(turn: &Turn) -> Option<Self> {
        let mut induction = Self {
            accesses: Vec::new(),
            limits: Vec::new(),
            extensions: Vec::new(),
            sums: Vec::with_capacity(turn.code.nodes.len()),
        };
        for value in turn.values() {
            let sum = induction.sum_for(turn, value);
            induction.sums.push(sum);
        }
        let limits = turn.tests.iter().map(|test| induction.limit(turn, test));
        induction.limits = limits.collect::<Option<_>>()?;
        (!induction.limits.is_empty()).then_some(induction)
    }

    /// The value as a sum, if it depends on no memory and on no parameter but counters. One that
    /// never changes has the step 0, whatever its type.
    pub fn linear(&self, value: Value) -> Option<&Linear> {
        self.sums.get(value.index())?.as_ref()
    }

    pub fn step(&self, value: Value) -> Option<i64> {
        Some(self.linear(value)?.step)
    }

    /// A guess at the most turns that the loop takes, if it starts and ends at small numbers.
    pub fn most_turns(&self, function: &Function, turn: &Turn) -> Option<i64> {
        let initial = function.list(function.edges[turn.entry].args);
        let greatest = |value: Value| {
            let outside = initial.get(value.index()).copied();
            let node = function[outside.unwrap_or(turn.origin(value))];
            let masked = (node.op == Opcode::Band).then(|| function[node.operand(1)]);
            Some(node.ty.sign_extend(masked.unwrap_or(node).as_constant()?))
                .filter(|&bits| masked.is_none() || bits > 0)
        };
        let guess = |value: Value| {
            let Linear {
                terms, constant, ..
            } = self.linear(value)?;
            terms.iter().try_fold(*constant, |sum, &(term, factor)| {
                sum.checked_add(greatest(term)?.checked_mul(factor)?)
            })
        };
        let turns = self.limits.iter().filter_map(|limit| {
            let end = limit.limit.map_or(Some(0), guess)?;
            Some((end.abs_diff(guess(limit.tested)?) / limit.step.unsigned_abs()).saturating_add(1))
        });
        turns.min()?.try_into().ok()
    }

    fn sum_for(&mut self, turn: &Turn, value: Value) -> Option<Linear> {
        let node = &turn.code[value];
        match node.op.format() {
            Format::Load(_) | Format::Store(_) => {
                self.add_access(turn, value);
                return None;
            }
            Format::Param if turn.next.get(value.index()) == Some(&value) => {}
            Format::Param if !turn.is_from_outside(value) => {
                let next = &turn.code[*turn.next.get(value.index())?];
                (next.op == Opcode::Iadd && next.operand(0) == value).then_some(())?;
                let step = turn.code[next.operand(1)].as_constant()?;
                return Some(Linear::term(value, node.ty.sign_extend(step)))
                    .filter(|sum| sum.step != 0);
            }
            _ => {}
        }
        let mut is_fixed = true;
        for &operand in node.operands() {
            is_fixed &= self.step(operand)? == 0;
        }
        let sum = self.arithmetic(turn, value);
        sum.or_else(|| is_fixed.then(|| Linear::term(value, 0)))
    }

    fn arithmetic(&mut self, turn: &Turn, value: Value) -> Option<Linear> {
        use Opcode::*;
        let node = &turn.code[value];
        let ty = node.ty;
        let operand = |index: usize| self.linear(node.operand(index));
        let constant = || turn.code[node.operand(1)].as_constant();
        let scaled = |factor: i64| Some(Linear::default().plus(operand(0)?, factor, ty));
        match node.op {
            Iconst => Some(Linear::default().offset(node.bits() as i64, ty)),
            Iadd => Some(operand(0)?.clone().plus(operand(1)?, 1, ty)),
            Isub => Some(operand(0)?.clone().plus(operand(1)?, -1, ty)),
            Ineg => scaled(-1),
            Bnot if ty.is_int() => Some(scaled(-1)?.offset(-1, ty)),
            Imul => scaled(constant()? as i64),
            Ishl => scaled(1 << (constant()? % u64::from(ty.bits()))),
            Ireduce => scaled(1),
            // In an unrolled loop, LLVM writes `i + 1` as `i | 1`, and `!(i + 1)` as `i ^ !1`.
            Bor | Bxor if ty.is_int() => {
                let (x, bits) = (operand(0)?, ty.sign_extend(constant()?));
                let is_inverted = bits < 0 && node.op == Bxor;
                let low = if is_inverted { !bits } else { bits };
                (64 - low.leading_zeros() <= x.low_zeros(turn)).then_some(())?;
                Some(scaled(if is_inverted { -1 } else { 1 })?.offset(bits, ty))
            }
            Uextend | Sextend if turn.code[node.operand(0)].ty == Type::I32 => {
                self.extend(value, operand(0)?.clone(), node.op == Sextend)
            }
            Band if ty == Type::I64 && constant()? == Type::I32.mask() => {
                let index = Linear::default().plus(operand(0)?, 1, Type::I32);
                self.extend(value, index, false)
            }
            _ => None,
        }
    }

    fn extend(&mut self, value: Value, index: Linear, is_signed: bool) -> Option<Linear> {
        let step = Some(index.step).filter(|&step| step != 0 && is_short(step))?;
        let mut known = self.extensions.iter_mut();
        match known.find(|known| known.is_signed == is_signed && known.index.terms == index.terms) {
            Some(known) => {
                let distance = i64::from((index.constant - known.index.constant) as i32);
                known.reach = (known.reach.0.min(distance), known.reach.1.max(distance));
                Some(Linear::term(known.value, step).offset(distance, Type::I64))
            }
            None => {
                self.extensions.push(Extension {
                    value,
                    is_signed,
                    index,
                    reach: (0, 0),
                });
                Some(Linear::term(value, step))
            }
        }
    }

    fn add_access(&mut self, turn: &Turn, inst: Value) {
        let node = &turn.code[inst];
        let address = self
            .linear(address_operand(node))
            .filter(|sum| is_short(sum.step))
            .cloned();
        self.accesses.push(Access {
            inst,
            is_store: node.op.effects().writes(),
            bytes: turn.code.access_type(node).bytes().into(),
            address: address.map(|sum| sum.offset(node.offset().into(), Type::I64)),
        });
    }

    fn limit(&self, turn: &Turn, test: &Test) -> Option<Limit> {
        let compare = &turn.code[test.condition];
        let is_fixed = |value: Value| compare.op == Opcode::Icmp && self.step(value) == Some(0);
        let (cc, tested, limit) = match *compare.operands() {
            [x, y] if is_fixed(y) => (compare.int_cc(), x, Some(y)),
            [x, y] if is_fixed(x) => (compare.int_cc().swapped(), y, Some(x)),
            _ => (IntCC::Ne, test.condition, None),
        };
        let cc = if test.stays_if_true {
            cc
        } else {
            cc.inverted()
        };
        let step = self.step(tested)?;
        (step != 0 && is_short(step) && cc != IntCC::Eq).then_some(Limit {
            tested,
            step,
            cc,
            limit,
        })
    }
}

fn is_short(step: i64) -> bool {
    step.unsigned_abs() <= MAX_STEP
}

/// The address of a load or a store, without its offset.
pub fn address_operand(access: &Node) -> Value {
    access.operand(usize::from(access.op.effects().writes()))
}

impl Linear {
    fn term(value: Value, step: i64) -> Self {
        Self {
            terms: vec![(value, 1)],
            constant: 0,
            step,
        }
    }

    /// How many of its lowest bits are zero in every turn.
    fn low_zeros(&self, turn: &Turn) -> u32 {
        let at_first = self.terms.iter().map(|&(value, factor)| {
            let first = turn.first.get(value.index()).copied().flatten();
            factor.wrapping_mul(first.unwrap_or(1) as i64)
        });
        at_first
            .fold(self.constant | self.step, |bits, term| bits | term)
            .trailing_zeros()
    }

    fn offset(mut self, constant: i64, ty: Type) -> Self {
        self.constant = ty.sign_extend(self.constant.wrapping_add(constant) as u64);
        self
    }

    /// `self + other * factor`
    pub fn plus(mut self, other: &Self, factor: i64, ty: Type) -> Self {
        let add = |x: i64, y: i64| ty.sign_extend(x.wrapping_add(y.wrapping_mul(factor)) as u64);
        for &(value, count) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = add(self.terms[index].1, count),
                Err(index) => self.terms.insert(index, (value, add(0, count))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant = add(self.constant, other.constant);
        self.step = add(self.step, other.step);
        self
    }
}
