//! Checks the simplifier against constant folding, and folding against the solver.

use std::time::{Duration, Instant};

use isle_test_kit::Dice;

use super::*;
use crate::solver::{Answer, Program, Solver};

const BINARY: [Op; 13] = [
    Op::BitAnd,
    Op::BitOr,
    Op::BitXor,
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::Udiv,
    Op::Urem,
    Op::Sdiv,
    Op::Srem,
    Op::Shl,
    Op::Lshr,
    Op::Ashr,
];

/// Mostly an edge case of this width, which may be 128.
fn number(dice: &mut Dice, width: u32) -> u128 {
    let any = u128::from(dice.word()) << 64 | u128::from(dice.word());
    let (low_ones, small) = (ones(1 + dice.below(width)), dice.below(width + 2).into());
    dice.pick(&[0, 1, u128::MAX, 1 << (width - 1), low_ones, small, any]) & ones(width)
}

/// Builds one formula from its seed, whether the leaves are variables or constants.
struct Builder<'b> {
    terms: &'b mut Terms,
    dice: Dice,
    leaves: [Term; 2],
}

impl Builder<'_> {
    fn condition(&mut self, depth: u32) -> Term {
        let (width, kind) = (
            1 << self.dice.below(5),
            self.dice.below(if depth == 0 { 4 } else { 8 }),
        );
        if kind < 4 {
            let (a, b) = (self.bits(width, depth), self.bits(width, depth / 2));
            return self
                .terms
                .test([Op::Eq, Op::Eq, Op::Ult, Op::Slt][kind as usize], a, b);
        }
        let [a, b, c] = [(); 3].map(|()| self.condition(depth - 1));
        match kind {
            4 => self.terms.and(a, b),
            5 => self.terms.implies(a, b),
            6 => self.terms.equal(a, b),
            _ => self.terms.ite(a, b, c),
        }
    }

    fn bits(&mut self, width: u32, depth: u32) -> Term {
        let narrower = (width / 2).max(1);
        match self.dice.below(if depth == 0 { 3 } else { 14 }) {
            0 => self.terms.bits(width, number(&mut self.dice, width)),
            kind @ (1 | 2) => self.terms.extract(
                self.leaves[kind as usize - 1],
                self.dice.below(2) * 8,
                width,
            ),
            3 if width <= 32 => {
                let added = 1 + self.dice.below(16);
                let wide = self.bits(width + added, depth - 1);
                self.terms.extract(
                    wide,
                    [0, added, self.dice.below(added)][self.dice.below(3) as usize],
                    width,
                )
            }
            4 if width > 1 => {
                let (high, low) = (
                    self.bits(width - narrower, depth - 1),
                    self.bits(narrower, depth - 1),
                );
                self.terms.concat(high, low)
            }
            5 => {
                let (condition, yes, no) = (
                    self.condition(depth - 1),
                    self.bits(width, depth - 1),
                    self.bits(width, 0),
                );
                self.terms.ite(condition, yes, no)
            }
            6 => {
                let operand = self.bits(width, depth - 1);
                self.terms.bit_not(operand)
            }
            kind @ (7 | 8) => {
                let extend = if kind == 7 {
                    Terms::zero_extend
                } else {
                    Terms::sign_extend
                };
                let [a, b] = [depth - 1, 0]
                    .map(|depth| self.bits(narrower, depth))
                    .map(|half| extend(self.terms, half, width));
                self.terms
                    .binary(BINARY[self.dice.below(13) as usize], a, b)
            }
            9 => {
                let (a, b) = (self.bits(width, depth - 1), self.bits(width, 0));
                let quotient =
                    self.terms
                        .binary([Op::Udiv, Op::Sdiv][self.dice.below(2) as usize], a, b);
                let tested = [a, b][self.dice.below(2) as usize];
                let is_zero = self.terms.is(tested, 0);
                let guarded = self.terms.ite(is_zero, a, quotient);
                let factor = [quotient, guarded][self.dice.below(2) as usize];
                let product = self.terms.binary(Op::Mul, factor, b);
                self.terms.binary(Op::Sub, a, product)
            }
            10 if width > 1 => {
                let low = self.bits(narrower, depth - 1);
                let top =
                    self.terms
                        .extract(low, [0, narrower - 1][self.dice.below(2) as usize], 1);
                let fill = self.terms.sign_extend(top, width - narrower);
                self.terms.concat(fill, low)
            }
            _ => {
                let (a, b) = (self.bits(width, depth - 1), self.bits(width, depth / 2));
                self.terms
                    .binary(BINARY[self.dice.below(13) as usize], a, b)
            }
        }
    }
}

fn distant_deadline() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

#[test]
fn simplifying_never_changes_a_value() {
    let mut dice = Dice::new(0);
    for seed in 0..6000 {
        let mut terms = Terms::default();
        let build = |terms: &mut Terms, leaves| {
            Builder {
                terms,
                dice: Dice::new(seed),
                leaves,
            }
            .bits(4 << (seed % 3), 3)
        };
        let variables = [(); 2].map(|()| terms.fresh(Sort::Bits(64)));
        let simplified = build(&mut terms, variables);
        for _ in 0..3 {
            let constants = [(); 2].map(|()| {
                let width = 4 << dice.below(5);
                terms.bits(64, number(&mut dice, width))
            });
            let folded = build(&mut terms, constants);
            let bindings = variables.into_iter().zip(constants).collect();
            assert!(terms.value(folded).is_some());
            assert_eq!(
                terms.substitute(simplified, &bindings, &mut Bindings::default()),
                folded,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn folding_agrees_with_the_solver() {
    let program = Program::find(None).expect("z3 or cvc5 is installed");
    let (mut solver, mut dice) = (
        Solver::new(&program, Duration::from_secs(120)),
        Dice::new(1),
    );
    for width in [1, 7, 8, 64, 128] {
        let (mut terms, mut formulas) = (Terms::default(), Vec::new());
        let mut differences = Vec::new();
        for op in BINARY
            .into_iter()
            .chain([Op::Ult, Op::Slt])
            .cycle()
            .take(15 * 40)
        {
            let constants = [(); 2].map(|()| terms.bits(width, number(&mut dice, width)));
            let variables = [(); 2].map(|()| terms.fresh(Sort::Bits(width)));
            formulas.extend([0, 1].map(|side| terms.equal(variables[side], constants[side])));
            let sort = if matches!(op, Op::Ult | Op::Slt) {
                Sort::Bool
            } else {
                Sort::Bits(width)
            };
            let (folded, asked) = (
                terms.make(op, sort, &constants),
                terms.make(op, sort, &variables),
            );
            let agree = terms.equal(folded, asked);
            differences.push(terms.not(agree));
        }
        formulas.push(terms.any(&differences));
        assert_eq!(
            solver.check(&smt::script(&terms, &formulas), solver.limit),
            Answer::Impossible,
            "{width} bits"
        );
    }
}

/// On small widths the solver can check the steps that are meant for large ones.
#[test]
fn easier_forms_of_a_query_keep_its_answer() {
    let program = Program::find(None).expect("z3 or cvc5 is installed");
    let mut solver = Solver::new(&program, Duration::from_secs(120));
    let mut changed = [0; 3];
    for seed in 0..250 {
        let mut terms = Terms::default();
        let variables = [(); 2].map(|()| terms.fresh(Sort::Bits(64)));
        let mut builder = Builder {
            terms: &mut terms,
            dice: Dice::new(seed),
            leaves: variables,
        };
        let [a, b, c] = [2, 1, 1].map(|depth| builder.bits(4, depth));
        let [left, right] = [b, c].map(|side| terms.binary(Op::BitXor, a, side));
        let formula = terms.equal(left, right);
        let mut can_hold = |terms: &Terms, formula| {
            solver.check(&smt::script(terms, &[formula]), solver.limit) == Answer::Possible
        };

        let cancelled = terms.with_xors_cancelled(formula, distant_deadline());
        let agree = terms.equal(formula, cancelled);
        let disagree = terms.not(agree);
        assert!(
            disagree == FALSE || !can_hold(&terms, disagree),
            "seed {seed}"
        );
        changed[0] += usize::from(cancelled != formula);

        // Pinned to one input and its value, so that a wrong form would make it impossible.
        let mut dice = Dice::new(seed);
        let input: Bindings = variables
            .into_iter()
            .map(|variable| (variable, terms.bits(64, number(&mut dice, 16))))
            .collect();
        let value = terms.substitute(a, &input, &mut Bindings::default());
        let facts: Vec<Term> = input
            .into_iter()
            .chain([(a, value)])
            .map(|(term, value)| terms.equal(term, value))
            .collect();
        let pinned = terms.all(&facts);
        let by_cases = terms
            .cases_by_shift_count(pinned, usize::MAX, distant_deadline())
            .map_or(pinned, |cases| terms.any(&cases));
        for (index, easier) in [(1, terms.without_products(pinned)), (2, by_cases)] {
            assert!(easier == pinned || can_hold(&terms, easier), "seed {seed}");
            changed[index] += usize::from(easier != pinned);
        }
    }
    assert!(changed.iter().all(|&count| count >= 10), "{changed:?}");
}

#[test]
fn wide_arithmetic_agrees_with_folding() {
    let (mut terms, mut dice) = (Terms::default(), Dice::new(2));
    for op in BINARY
        .into_iter()
        .chain([Op::Ult, Op::Slt, Op::Eq])
        .cycle()
        .take(4000)
    {
        let width = [1, 7, 64, 128][dice.below(4) as usize];
        let values = [number(&mut dice, width), number(&mut dice, width), 0];
        let operands = [0, 1].map(|side| terms.bits(width, values[side]));
        let sort = if BINARY.contains(&op) {
            Sort::Bits(width)
        } else {
            Sort::Bool
        };
        let folded = terms.make(op, sort, &operands);
        let wide = terms.compute_wide(&Node::new(op, sort, &operands), values.map(Into::into));
        assert_eq!(
            wide,
            terms.value(folded).map(Into::into),
            "{op:?} {values:?}"
        );
    }
}

/// Two variables of four bits are few enough to try by substitution.
#[test]
fn searching_and_solving_agree_with_trying_each_value() {
    let mut solved = 0;
    for seed in 0..400 {
        let mut terms = Terms::default();
        let (flag, [x, y]) = (
            terms.fresh(Sort::Bool),
            [(); 2].map(|()| terms.fresh(Sort::Bits(4))),
        );
        let leaves = [x, y].map(|variable| terms.sign_extend(variable, 64));
        let mut builder = Builder {
            terms: &mut terms,
            dice: Dice::new(seed),
            leaves,
        };
        let [a, b, c] = [1, 1, 0].map(|depth| builder.condition(depth));
        let (value, either) = (builder.bits(4, 1), terms.ite(flag, b, c));
        let formulas = [
            if seed % 2 == 0 {
                terms.equal(y, value)
            } else {
                a
            },
            either,
        ];
        let whole = terms.all(&formulas);
        let with = |terms: &mut Terms, formula, variable, value| {
            let bindings =
                Bindings::from_iter([(variable, terms.constant(terms.sort(variable), value))]);
            terms.substitute(formula, &bindings, &mut Bindings::default())
        };
        let can_hold = |terms: &Terms, formula| {
            terms
                .try_all(&[formula], usize::MAX)
                .expect("few values")
                .is_some()
        };

        let horizon = terms.horizon();
        let rest = terms.eliminate(&formulas, &|variable| {
            variable != x && variable != flag || variable >= horizon
        });
        let (rest, guessed) = (terms.all(&rest), terms.with_guesses(&formulas, &[y, flag]));
        solved += usize::from(!terms.mentions(rest, y));
        let mut is_ever_true = false;
        for number in 0..16 {
            let [fixed, rest, guessed] =
                [whole, rest, guessed].map(|formula| with(&mut terms, formula, x, number));
            let expected = (0..32).any(|other| {
                let case = with(&mut terms, fixed, y, other / 2);
                with(&mut terms, case, flag, other % 2) == TRUE
            });
            assert_eq!(can_hold(&terms, rest), expected, "seed {seed}");
            assert!(guessed == FALSE || expected, "seed {seed}");
            is_ever_true |= expected;
        }
        assert_eq!(can_hold(&terms, whole), is_ever_true, "seed {seed}");
        if let Some(example) = terms.sample(&formulas, 20_000, seed) {
            let outcome = example
                .into_iter()
                .fold(whole, |formula, (variable, value)| {
                    with(&mut terms, formula, variable, value)
                });
            assert!(outcome == TRUE || can_hold(&terms, outcome), "seed {seed}");
        }
    }
    assert!(solved > 100, "{solved}");
}

#[test]
fn integers_from_bit_vectors_compare_as_their_values() {
    let mut terms = Terms::default();
    let variable = terms.fresh(Sort::Bits(3));
    let integer = terms.make(Op::BitsToInt, Sort::Int, &[variable]);
    for (number, value) in (-2..10i128).flat_map(|number| (0..8).map(move |value| (number, value)))
    {
        let constant = terms.constant(Sort::Int, number as u128);
        let bindings = Bindings::from_iter([(variable, terms.bits(3, value as u128))]);
        for (op, a, b, expected) in [
            (Op::Eq, integer, constant, value == number),
            (Op::IntLe, integer, constant, value <= number),
            (Op::IntLe, constant, integer, number <= value),
        ] {
            let test = terms.test(op, a, b);
            assert!(terms.integer_unknown(test).is_none());
            assert_eq!(
                terms.substitute(test, &bindings, &mut Bindings::default()) == TRUE,
                expected
            );
        }
    }
}
