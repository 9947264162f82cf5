//! Checks evaluation against both solvers, and what is built from bits against Rust's floats.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{FloatOp, Format, Rounding};
use crate::logic::{Bindings, Op, Sort, TRUE, Term, Terms, ones, smt};
use crate::solver::{Answer, Program, Solver};

const OPERATIONS: [(FloatOp, usize); 8] = [
    (FloatOp::Add, 2),
    (FloatOp::Mul, 2),
    (FloatOp::Div, 2),
    (FloatOp::Fma, 3),
    (FloatOp::Sqrt, 1),
    (FloatOp::FromFloat, 1),
    (FloatOp::FromSigned, 1),
    (FloatOp::FromUnsigned, 1),
];

fn rng() -> TestRng {
    TestRng::deterministic_rng(RngAlgorithm::ChaCha)
}

fn pick<T: Copy>(rng: &mut TestRng, items: &[T]) -> T {
    items[rng.next_u32() as usize % items.len()]
}

/// Mostly a zero, subnormal, infinity or NaN, a tie, or a number at the end of an integer range.
fn float(rng: &mut TestRng, width: u32) -> u128 {
    let format = Format::of(width);
    let (bias, bits) = (format.bias(), format.fraction_bits);
    let power = pick(rng, &[0, 1, 7, 8, 22, 23, 31, 32, 51, 52, 63, 64]);
    let any = rng.next_u32() % (2 * bias);
    let exponent = pick(
        rng,
        &[0, 2 * bias + 1, bias - 1, bias + power, bias + power, any],
    );
    let any = u128::from(rng.next_u64()) & ones(bits);
    let fraction = pick(
        rng,
        &[0, 0, 1, 1 << (bits - 1), 1 << (bits - 2), ones(bits), any],
    );
    pick(rng, &[0, format.sign_bit()]) | u128::from(exponent) << bits | fraction
}

fn widened(bits: u128, width: u32) -> f64 {
    match width {
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

#[test]
fn evaluation_agrees_with_both_solvers() {
    for name in ["z3", "cvc5"] {
        let program = Program::find(Some(Path::new(name))).expect("z3 and cvc5 are installed");
        let (mut solver, mut rng) = (Solver::new(&program, Duration::from_secs(120)), rng());
        for (op, arity) in OPERATIONS {
            let (mut terms, mut formulas, mut agreements) = (Terms::default(), vec![], vec![]);
            for to in [32, 64].repeat(25) {
                let from = match op {
                    FloatOp::FromFloat | FloatOp::FromSigned | FloatOp::FromUnsigned => {
                        pick(&mut rng, &[32, 64])
                    }
                    _ => to,
                };
                let (mut constants, mut variables) = (Vec::new(), Vec::new());
                for _ in 0..arity {
                    let constant = terms.bits(from, float(&mut rng, from));
                    let variable = terms.fresh(Sort::Bits(from));
                    formulas.push(terms.equal(variable, constant));
                    constants.push(constant);
                    variables.push(variable);
                }
                let [folded, asked] = [constants, variables]
                    .map(|operands| terms.make(Op::Float(op), Sort::Bits(to), &operands));
                agreements.push(terms.equal(folded, asked));
            }
            let agree = terms.all(&agreements);
            for (claim, answer) in [
                (agree, Answer::Possible),
                (terms.not(agree), Answer::Impossible),
            ] {
                let script = smt::script(&terms, &[&formulas[..], &[claim]].concat());
                assert_eq!(
                    solver.check(&script, solver.limit),
                    answer,
                    "{op:?} in {name}"
                );
            }
        }
    }
}

#[test]
fn comparisons_and_conversions_agree_with_rust() {
    let (mut terms, mut rng) = (Terms::default(), rng());
    for width in [32, 64].repeat(2000) {
        let bits = [(); 2].map(|()| float(&mut rng, width));
        let ([a, b], [x, y]) = (
            bits.map(|it| terms.bits(width, it)),
            bits.map(|it| widened(it, width)),
        );
        let tests = [
            (terms.float_equal(a, b), x == y),
            (terms.float_less(a, b), x < y),
            (terms.is_nan(a), x.is_nan()),
            (terms.is_infinite(a), x.is_infinite()),
            (terms.is_float_zero(a), x == 0.0),
        ];
        for (term, truth) in tests {
            assert_eq!(terms.value(term), Some(truth.into()), "{x:e}, {y:e}");
        }
        for (is_minimum, extreme) in [(true, x.min(y)), (false, x.max(y))] {
            let result = terms.float_extreme(is_minimum, a, b);
            let is_open = extreme.is_nan() || x == y && a != b;
            let found = terms.value(result).map(|it| widened(it, width));
            assert_eq!(found, (!is_open).then_some(extreme), "{x:e}, {y:e}");
        }
        for (rounding, whole) in [
            (Rounding::Up, x.ceil()),
            (Rounding::Down, x.floor()),
            (Rounding::TowardZero, x.trunc()),
            (Rounding::Nearest, x.round_ties_even()),
        ] {
            let result = terms.round_to_whole(rounding, a);
            let found = terms.value(result).map(|it| widened(it, width).to_bits());
            assert_eq!(
                found,
                (!x.is_nan()).then_some(whole.to_bits()),
                "{rounding:?} of {x:e}"
            );
        }
        for to in [8, 32, 64, 100] {
            for (is_signed, range) in [(true, -1 << (to - 1)..1 << (to - 1)), (false, 0..1 << to)] {
                let (whole, result) = (x as i128, terms.float_to_int(is_signed, a, to));
                let fits = !x.is_nan() && range.contains(&whole);
                assert_eq!(
                    terms.value(result),
                    fits.then_some(whole as u128 & ones(to)),
                    "{x:e}"
                );
            }
        }
    }
}

/// The real operation must be one of the functions that the vague form allows.
#[test]
fn vague_forms_allow_the_real_operation() {
    let program = Program::find(None).expect("z3 or cvc5 is installed");
    let (mut solver, mut rng) = (Solver::new(&program, Duration::from_secs(120)), rng());
    for (op, arity) in OPERATIONS.into_iter().take(5).cycle().take(50) {
        let (mut terms, mut formula) = (Terms::default(), TRUE);
        let numbers = [(); 3].map(|()| float(&mut rng, 32));
        let variables = [(); 3].map(|()| terms.fresh(Sort::Bits(32)));
        let constants = numbers.map(|number| terms.bits(32, number));
        let input: Bindings = variables.into_iter().zip(constants).collect();
        // The operands in each order, and with each sign.
        for variant in 0..16 {
            let mut operands: Vec<Term> = variables.into();
            operands.swap(0, variant >> 3);
            for index in (0..3).filter(|index| variant >> index & 1 == 1) {
                operands[index] = terms.float_negate(operands[index]);
            }
            let real = terms.make(Op::Float(op), Sort::Bits(32), &operands[..arity]);
            let vague = terms.without_products(real);
            let agree = terms.equal(real, vague);
            assert_ne!(agree, TRUE);
            let agree = terms.substitute(agree, &input, &mut Bindings::default());
            formula = terms.and(formula, agree);
        }
        let answer = solver.check(&smt::script(&terms, &[formula]), solver.limit);
        assert_eq!(answer, Answer::Possible, "{op:?} of {numbers:x?}");
    }
}
