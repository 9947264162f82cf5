//! What the analysis knows of the standard library: its comparisons, range tests and logic.
//!
//! A comparison with a literal narrows the bounds of the other operand, which is exact. Of two
//! unknown operands it knows only that just one of less, equal and greater holds.

use isle_syntax::Integer;

use super::bounds::{Bounds, before};
use super::domain::Host;
use super::world::{Answer, Callee, Question, Shape, TRUE, Value, World};
use crate::clauses::Case;
use crate::stdlib::{StdFunction, StdOp, StdType};
use crate::{Constructor, Extractor, IntType, Literal, Program, TermId};

pub enum Outcome {
    Fails,
    Gives(Value),
    /// It succeeds, with a result that is no better known than that of a host's function.
    Succeeds,
    /// Not even that is known.
    Opaque,
}

/// The term's function, if the analysis knows its meaning.
pub fn understood(program: &Program, term: TermId) -> Option<StdFunction> {
    use StdOp::*;
    let term = &program.terms[term];
    let ((Some(Constructor::Std(function)), _) | (_, Some(Extractor::Std(function)))) =
        (&term.constructor, &term.extractor)
    else {
        return None;
    };
    let is_test = matches!(
        function.op,
        Eq | Ne | Lt | Le | Gt | Ge | Nonzero | Fits(_) | TryInto(_) | Range(..)
    );
    match function.ty {
        StdType::Bool => Some(*function),
        StdType::Int(_) => is_test.then_some(*function),
        StdType::Float(_) => None,
    }
}

/// The outcome of a call, or a question that it depends on.
pub fn apply(
    world: &mut World,
    function: StdFunction,
    operands: &[Value],
) -> Result<Outcome, Question> {
    use StdOp::*;
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let StdType::Int(int) = function.ty else {
        return logic(world, function.op, a, b);
    };
    let (truth, negated) = match function.op {
        Nonzero | Fits(_) | TryInto(_) | Range(..) => {
            let passes = match function.op {
                Range(low, high) => within(world, a, Bounds { low, high })?,
                Fits(to) | TryInto(to) => within(world, a, Bounds::of(to))?,
                _ => !within(world, a, only(Integer::default()))?,
            };
            return Ok(match passes {
                false => Outcome::Fails,
                true if is_constant(world, a) => Outcome::Succeeds,
                true => Outcome::Gives(a),
            });
        }
        Eq | Ne => (equal(world, a, b)?, function.op == Ne),
        Lt | Ge => (less(world, int, a, b)?, function.op == Ge),
        _ => (less(world, int, b, a)?, function.op == Le),
    };
    Ok(truth.map_or(Outcome::Opaque, |truth| boolean(world, truth != negated)))
}

fn logic(world: &mut World, op: StdOp, a: Value, b: Value) -> Result<Outcome, Question> {
    if is_constant(world, a) || is_constant(world, b) {
        return Ok(Outcome::Opaque);
    }
    let first = decided(world.is(a, TRUE))?;
    let second = || decided(world.is(b, TRUE));
    let truth = match op {
        StdOp::Not => !first,
        StdOp::And => first && second()?,
        StdOp::Or => first || second()?,
        StdOp::Eq => first == second()?,
        _ => first != second()?,
    };
    Ok(boolean(world, truth))
}

fn boolean(world: &mut World, truth: bool) -> Outcome {
    Outcome::Gives(world.build(Case::Literal(Literal::Bool(truth)), &[]))
}

fn decided(answer: Answer) -> Result<bool, Question> {
    match answer {
        Answer::Yes => Ok(true),
        Answer::No => Ok(false),
        Answer::Depends(question) => Err(question),
    }
}

fn only(value: Integer) -> Bounds {
    Bounds {
        low: value,
        high: value,
    }
}

fn is_constant(world: &World, value: Value) -> bool {
    matches!(
        world.shape(value),
        Shape::Known {
            case: Case::Const(_),
            ..
        }
    )
}

fn literal(world: &World, value: Value) -> Option<Integer> {
    match world.shape(value) {
        Shape::Known {
            case: Case::Literal(Literal::Int(value)),
            ..
        } => Some(value),
        _ => None,
    }
}

fn within(world: &mut World, value: Value, bounds: Bounds) -> Result<bool, Question> {
    let number = world.number(value);
    match (
        world.at_most(number, before(bounds.low)),
        world.at_most(number, bounds.high),
    ) {
        (Answer::Yes, _) | (_, Answer::No) => Ok(false),
        (Answer::Depends(question), _) | (_, Answer::Depends(question)) => Err(question),
        (Answer::No, Answer::Yes) => Ok(true),
    }
}

/// Patterns count a named constant as different from other values, but a comparison must not.
fn equal(world: &mut World, a: Value, b: Value) -> Result<Option<bool>, Question> {
    match (literal(world, a), literal(world, b)) {
        (_, Some(wanted)) if is_constant(world, a) => within(world, a, only(wanted)).map(Some),
        (Some(wanted), _) if is_constant(world, b) => within(world, b, only(wanted)).map(Some),
        _ if is_constant(world, a) || is_constant(world, b) => Ok(None),
        _ => decided(world.equal(a, b)).map(Some),
    }
}

fn less(world: &mut World, int: IntType, a: Value, b: Value) -> Result<Option<bool>, Question> {
    if let Some(limit) = literal(world, b) {
        let number = world.number(a);
        return decided(world.at_most(number, before(limit))).map(Some);
    }
    if let Some(limit) = literal(world, a) {
        let number = world.number(b);
        return decided(world.at_most(number, limit)).map(|at_most| Some(!at_most));
    }
    // Such answers may contradict each other, so a gap must not rest on them.
    if world.domains.host == Host::Obliging {
        return Ok(None);
    }
    match equal(world, a, b)? {
        Some(false) => {}
        equal => return Ok(equal.map(|_| false)),
    }
    let reversed = world.find_call(Callee::Less(int), &[b, a]).is_some();
    let inputs = if reversed { [b, a] } else { [a, b] };
    let (_, outputs) = world.call(Callee::Less(int), &inputs);
    decided(world.is(outputs.first(), TRUE)).map(|truth| Some(truth != reversed))
}
