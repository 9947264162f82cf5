//! The operators of specifications.

use std::ops::RangeInclusive;

use isle_syntax::Span;

use super::evaluate::{Env, Hint, Outcome};
use super::expr::Kind;
use super::floats::FloatOperator;
use super::lists::ListOperator;
use super::{Comparison, Evaluator, Expr, Gap, GapKind, MAX_WIDTH, Value};
use crate::logic::{FALSE, Op, Sort, TRUE, Term, Terms};

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Equal,
    /// Stops at an operand that has this value.
    Connective(Op, Term),
    Not,
    Implies,
    If,
    Integer(fn(&mut Terms, Term, Term) -> Term),
    /// On bit vectors of one width, giving that width.
    Unary(fn(&mut Terms, Term) -> Term),
    Binary(fn(&mut Terms, Term, Term) -> Term),
    Compare(fn(&mut Terms, Term, Term) -> Term),
    Extract,
    Concat,
    Replicate,
    ZeroExtend,
    SignExtend,
    Convert,
    IntToBits,
    BitsToInt,
    WidthOf,
    LanesOf,
    List(ListOperator),
    Float(FloatOperator),
}

fn unless(terms: &mut Terms, op: Op, a: Term, b: Term) -> Term {
    let holds = terms.test(op, a, b);
    terms.not(holds)
}

impl Operator {
    /// The operator, and how many operands it takes.
    pub fn named(name: &str) -> Option<(Operator, RangeInclusive<usize>)> {
        use Operator::*;
        let operator = match name {
            "=" => Equal,
            "and" => Connective(Op::And, FALSE),
            "or" => Connective(Op::Or, TRUE),
            "not" => Not,
            "=>" => Implies,
            "if" => If,
            "<" => Integer(|t, a, b| unless(t, Op::IntLe, b, a)),
            "<=" => Integer(|t, a, b| t.test(Op::IntLe, a, b)),
            ">" => Integer(|t, a, b| unless(t, Op::IntLe, a, b)),
            ">=" => Integer(|t, a, b| t.test(Op::IntLe, b, a)),
            "+" => Integer(|t, a, b| t.binary(Op::IntAdd, a, b)),
            "-" => Integer(|t, a, b| t.binary(Op::IntSub, a, b)),
            "*" => Integer(|t, a, b| t.binary(Op::IntMul, a, b)),
            "bvnot" => Unary(Terms::bit_not),
            "bvneg" => Unary(Terms::negate),
            "popcnt" => Unary(Terms::count_ones),
            "clz" => Unary(Terms::leading_zeros),
            "cls" => Unary(Terms::leading_signs),
            "rev" => Unary(Terms::reverse),
            "bvand" => Binary(|t, a, b| t.binary(Op::BitAnd, a, b)),
            "bvor" => Binary(|t, a, b| t.binary(Op::BitOr, a, b)),
            "bvxor" => Binary(|t, a, b| t.binary(Op::BitXor, a, b)),
            "bvadd" => Binary(|t, a, b| t.binary(Op::Add, a, b)),
            "bvsub" => Binary(|t, a, b| t.binary(Op::Sub, a, b)),
            "bvmul" => Binary(|t, a, b| t.binary(Op::Mul, a, b)),
            "bvudiv" => Binary(|t, a, b| t.binary(Op::Udiv, a, b)),
            "bvurem" => Binary(|t, a, b| t.binary(Op::Urem, a, b)),
            "bvsdiv" => Binary(|t, a, b| t.binary(Op::Sdiv, a, b)),
            "bvsrem" => Binary(|t, a, b| t.binary(Op::Srem, a, b)),
            "bvshl" => Binary(|t, a, b| t.binary(Op::Shl, a, b)),
            "bvlshr" => Binary(|t, a, b| t.binary(Op::Lshr, a, b)),
            "bvashr" => Binary(|t, a, b| t.binary(Op::Ashr, a, b)),
            "rotl" => Binary(|t, a, b| t.rotate(Op::Shl, a, b)),
            "rotr" => Binary(|t, a, b| t.rotate(Op::Lshr, a, b)),
            "clmul" => Binary(Terms::carryless_product),
            "bvult" => Compare(|t, a, b| t.test(Op::Ult, a, b)),
            "bvugt" => Compare(|t, a, b| t.test(Op::Ult, b, a)),
            "bvule" => Compare(|t, a, b| unless(t, Op::Ult, b, a)),
            "bvuge" => Compare(|t, a, b| unless(t, Op::Ult, a, b)),
            "bvslt" => Compare(|t, a, b| t.test(Op::Slt, a, b)),
            "bvsgt" => Compare(|t, a, b| t.test(Op::Slt, b, a)),
            "bvsle" => Compare(|t, a, b| unless(t, Op::Slt, b, a)),
            "bvsge" => Compare(|t, a, b| unless(t, Op::Slt, a, b)),
            "bvsaddo" => Compare(Terms::signed_sum_overflows),
            "extract" => Extract,
            "concat" => Concat,
            "replicate" => Replicate,
            "zero_ext" => ZeroExtend,
            "sign_ext" => SignExtend,
            "conv_to" => Convert,
            "int2bv" => IntToBits,
            "bv2nat" | "bv2int" => BitsToInt,
            "widthof" => WidthOf,
            "lanesof" => LanesOf,
            "is_empty" => List(ListOperator::IsEmpty),
            "first" => List(ListOperator::First),
            "rest" => List(ListOperator::Rest),
            _ => Float(FloatOperator::named(name)?),
        };
        let arity = match (operator, name) {
            (Connective(..) | Concat, _) => 1..=usize::MAX,
            (_, "bvand" | "bvor" | "bvxor" | "bvadd" | "bvmul") => 2..=usize::MAX,
            (List(ListOperator::First), _) => 1..=2,
            (Not | Unary(_) | List(_) | BitsToInt | WidthOf | LanesOf, _) => 1..=1,
            (Float(operator), _) => operator.arity(),
            (If | Extract, _) => 3..=3,
            _ => 2..=2,
        };
        Some((operator, arity))
    }
}

impl<'s> Evaluator<'_, 's> {
    pub(super) fn operator(
        &mut self,
        operator: Operator,
        args: &'s [Expr],
        span: Span,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let misfit = |message: String| Gap::new(GapKind::Mismatch, span, message);
        let term = match operator {
            Operator::List(operator) => return self.list_operator(operator, args, span, env),
            Operator::Equal => {
                let values = self.alike(&[(&args[0], env), (&args[1], env)], None)?;
                // Operators see only bits, so just a scalar variable is known not to have lanes.
                let lacks_lanes = |side: usize| {
                    matches!(args[side].kind, Kind::Var(_)) && values[side].lanes() == 1
                };
                let lanes = [0, 1].map(|side| match args[side].kind {
                    Kind::Call(Operator::Unary(_) | Operator::Binary(_), _) => 1,
                    _ => values[side].lanes(),
                });
                let clash = lanes[0] != lanes[1]
                    && (lanes[0].min(lanes[1]) > 1 || lacks_lanes(0) || lacks_lanes(1));
                let mut holds = values[0]
                    .equal(&values[1], self.terms)
                    .filter(|_| !clash)
                    .ok_or_else(|| self.differ(span, &values[0], &values[1]))?;
                // With an unknown for the NaN, the opposite of this would always hold for some value of it.
                let is_any_nan = |arg: &Expr| {
                    matches!(
                        arg.kind,
                        Kind::Call(Operator::Float(FloatOperator::AnyNan), _)
                    )
                };
                if let Some(side) = args.iter().position(is_any_nan) {
                    let other = self.as_bits(&values[1 - side], span)?;
                    holds = self.terms.is_nan(other);
                }
                let sides = [0, 1].map(|side| (args[side].span, values[side].clone()));
                self.comparisons.push(Comparison { holds, sides });
                holds
            }
            Operator::Connective(op, decisive) => {
                let mut all = self.terms.not(decisive);
                for arg in args {
                    if all != decisive {
                        let operand = self
                            .boolean(arg, env)
                            .map_err(|gap| self.in_branch(all, gap))?;
                        all = self.terms.test(op, all, operand);
                    }
                }
                all
            }
            Operator::Not => {
                let operand = self.boolean(&args[0], env)?;
                self.terms.not(operand)
            }
            Operator::Implies => match self.boolean(&args[0], env)? {
                FALSE => TRUE,
                premise => {
                    let conclusion = self
                        .boolean(&args[1], env)
                        .map_err(|gap| self.in_branch(premise, gap))?;
                    self.terms.implies(premise, conclusion)
                }
            },
            Operator::If => {
                let condition = self.boolean(&args[0], env)?;
                return self.choose(
                    vec![
                        (condition, &args[1], env.clone()),
                        (TRUE, &args[2], env.clone()),
                    ],
                    true,
                    span,
                    hint,
                );
            }
            Operator::Integer(apply) => {
                let (a, b) = (self.integer(&args[0], env)?, self.integer(&args[1], env)?);
                apply(self.terms, a, b)
            }
            Operator::Unary(apply) => {
                let (operands, lanes) = self.same_width(args, env, hint)?;
                return Ok(Value::vector(apply(self.terms, operands[0]), lanes));
            }
            Operator::Binary(apply) => {
                let (operands, lanes) = self.same_width(args, env, hint)?;
                let rest = operands[1..].iter();
                let all = rest.fold(operands[0], |all, &operand| apply(self.terms, all, operand));
                return Ok(Value::vector(all, lanes));
            }
            Operator::Compare(apply) => {
                let (operands, _) = self.same_width(args, env, None)?;
                apply(self.terms, operands[0], operands[1])
            }
            Operator::Extract => {
                let (high, low, of) = (
                    self.number(&args[0], env)?,
                    self.number(&args[1], env)?,
                    self.bits(&args[2], env, None)?,
                );
                let width = self.terms.width(of);
                if low < 0 || low > high || high >= width.into() {
                    return Err(misfit(format!(
                        "a `(bv {width})` has no bits {high} to {low}"
                    )));
                }
                self.terms.extract(of, low as u32, (high - low) as u32 + 1)
            }
            Operator::Concat => self.concat(args, span, env, hint)?,
            Operator::Replicate => {
                let (piece, times) = (self.bits(&args[0], env, None)?, self.width(&args[1], env)?);
                self.join(&vec![piece; times as usize], span)?
            }
            Operator::ZeroExtend | Operator::SignExtend | Operator::Convert => {
                let (to, of) = (self.width(&args[0], env)?, self.bits(&args[1], env, None)?);
                match (operator, self.terms.width(of)) {
                    (Operator::Convert, from) if to <= from => self.terms.extract(of, 0, to),
                    (Operator::Convert, from) => {
                        let unknown = self.terms.fresh(Sort::Bits(to - from));
                        self.unknowns.push(unknown);
                        self.terms.concat(unknown, of)
                    }
                    (_, from) if to < from => {
                        return Err(misfit(format!(
                            "a `(bv {from})` cannot be extended to {to} bits"
                        )));
                    }
                    (Operator::ZeroExtend, _) => self.terms.zero_extend(of, to),
                    _ => self.terms.sign_extend(of, to),
                }
            }
            Operator::IntToBits => {
                let (width, of) = (self.width(&args[0], env)?, self.any_integer(&args[1], env)?);
                self.terms.make(Op::IntToBits, Sort::Bits(width), &[of])
            }
            Operator::BitsToInt => {
                let of = self.bits(&args[0], env, None)?;
                let integer = self.terms.make(Op::BitsToInt, Sort::Int, &[of]);
                self.settled(integer)
            }
            Operator::Float(operator) => self.float_operator(operator, args, env, hint)?,
            Operator::LanesOf => {
                let of = self.value(&args[0], env, None)?;
                self.as_bits(&of, args[0].span)?;
                self.terms.constant(Sort::Int, of.lanes().into())
            }
            Operator::WidthOf => {
                let of = self.bits(&args[0], env, None)?;
                self.terms.constant(Sort::Int, self.terms.width(of).into())
            }
        };
        Ok(Value::Scalar(term))
    }

    pub(super) fn as_bits(&self, value: &Value<'s>, span: Span) -> Outcome<Term> {
        let term = value.shape(self.terms).and(value.term());
        term.ok_or_else(|| self.mismatch(span, "a bit vector", value))
    }

    pub(super) fn bits(
        &mut self,
        expr: &'s Expr,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Term> {
        let value = self.value(expr, env, hint)?;
        self.as_bits(&value, expr.span)
    }

    /// The bits of operands that have one width, and the lanes of the first that has several.
    pub(super) fn same_width(
        &mut self,
        args: &'s [Expr],
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<(Vec<Term>, u32)> {
        let values = self.alike(&args.iter().map(|arg| (arg, env)).collect::<Vec<_>>(), hint)?;
        let first = self.as_bits(&values[0], args[0].span)?;
        let check = |(value, arg): (&Value<'s>, &Expr)| match self.as_bits(value, arg.span)? {
            term if self.terms.sort(term) == self.terms.sort(first) => Ok(term),
            _ => Err(self.differ(arg.span, &values[0], value)),
        };
        let operands = values.iter().zip(args).map(check).collect::<Outcome<_>>()?;
        let lanes = values.iter().map(Value::lanes).find(|&lanes| lanes > 1);
        Ok((operands, lanes.unwrap_or(1)))
    }

    fn any_integer(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<Term> {
        let example = Value::Scalar(self.terms.constant(Sort::Int, 0));
        match self.value(expr, env, Some(&example))? {
            Value::Scalar(term) if self.terms.sort(term) == Sort::Int => Ok(term),
            other => Err(self.mismatch(expr.span, "`Int`", &other)),
        }
    }

    fn needs_constant(term: Term, span: Span) -> Gap {
        Gap::new(
            GapKind::NeedsConstant(term),
            span,
            "this must be a constant, and the rule does not fix it",
        )
    }

    /// Prefers trying each variant to asking the solver about integers.
    fn integer(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<Term> {
        let term = self.any_integer(expr, env)?;
        match self.terms.finite_variable(term) {
            Some(_) => Err(Self::needs_constant(term, expr.span)),
            None => Ok(term),
        }
    }

    pub(super) fn number(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<i128> {
        let term = self.any_integer(expr, env)?;
        self.terms
            .value(term)
            .map(|value| value as i128)
            .ok_or_else(|| Self::needs_constant(term, expr.span))
    }

    pub(super) fn width(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<u32> {
        self.has_matched = false;
        let width = checked_width(self.number(expr, env)?, expr.span)?;
        self.chosen_width = self.chosen_width.or(self.has_matched.then_some(width));
        Ok(width)
    }

    pub(super) fn join(&mut self, pieces: &[Term], span: Span) -> Outcome<Term> {
        checked_width(
            pieces
                .iter()
                .map(|&piece| i128::from(self.terms.width(piece)))
                .sum(),
            span,
        )?;
        Ok(pieces[1..]
            .iter()
            .fold(pieces[0], |high, &low| self.terms.concat(high, low)))
    }

    /// One piece may take its width from what the others leave.
    fn concat(
        &mut self,
        args: &'s [Expr],
        span: Span,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Term> {
        let mut pieces: Vec<Outcome<Term>> =
            args.iter().map(|arg| self.bits(arg, env, None)).collect();
        let failed: Vec<usize> = (0..args.len())
            .filter(|&index| pieces[index].is_err())
            .collect();
        if let (&[index], Some(Ok(whole))) =
            (&failed[..], hint.map(|hint| self.as_bits(hint, span)))
            && pieces[index]
                .as_ref()
                .is_err_and(|gap| gap.kind == GapKind::NeedsType)
        {
            let known: i128 = pieces
                .iter()
                .flatten()
                .map(|&piece| i128::from(self.terms.width(piece)))
                .sum();
            let rest = checked_width(i128::from(self.terms.width(whole)) - known, span)?;
            let example = Value::Scalar(self.terms.bits(rest, 0));
            pieces[index] = self.bits(&args[index], env, Some(&example));
        }
        self.join(&pieces.into_iter().collect::<Outcome<Vec<_>>>()?, span)
    }
}

fn checked_width(number: i128, span: Span) -> Outcome<u32> {
    let kind = if number < 1 {
        GapKind::Mismatch
    } else {
        GapKind::Unsupported
    };
    let width = u32::try_from(number)
        .ok()
        .filter(|width| (1..=MAX_WIDTH).contains(width));
    width.ok_or_else(|| {
        Gap::new(
            kind,
            span,
            format!("a width must be from 1 to {MAX_WIDTH}, not {number}"),
        )
    })
}
