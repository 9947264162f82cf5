//! The left side of one rule as a small backtracking program. Its length follows that of the rule,
//! however many alternatives and operand orders that has.

use std::ops::Range;

use super::lengths::Reach;
use super::needs::sorted;
use super::world::Callee;
use crate::clauses::Case;
use crate::{
    ConstId, Constructor, Expr, ExprKind, Id, List, ListFunction, Pattern, PatternKind, Program,
    Rule, VarId,
};

/// The arguments, then the rule's variables, then whatever else it computes.
pub type Register = usize;

#[derive(Debug, PartialEq)]
pub enum Op {
    /// Puts the fields in the registers `fields`.
    Is {
        value: Register,
        case: Case,
        fields: Range<Register>,
    },
    /// The cases are sorted.
    IsOneOf(Register, Box<[Case]>),
    Equal(Register, Register),
    /// A constant of a type whose every value is one of the other cases.
    IsAlias(Register, ConstId),
    Copy {
        from: Register,
        to: Register,
    },
    Build {
        case: Case,
        fields: Box<[Register]>,
        to: Register,
    },
    Call {
        callee: Callee,
        is_fallible: bool,
        inputs: Box<[Register]>,
        outputs: Range<Register>,
    },
    /// Goes on only if these ops, which use the same registers, fail in every way.
    Not(Box<[Op]>),
    /// Goes on with each way to cut the list in two, from the left.
    Cut {
        list: Register,
        ty: List,
        front: Option<Register>,
        back: Register,
    },
    /// Goes on, and after a failure goes on from that op instead.
    Fork(usize),
    Jump(usize),
    /// Goes on, and after a failure goes on again with the two exchanged.
    Swap(Register, Register, Swaps),
}

/// A set of a rule's swaps, a bit each. The 64th and later ones share a bit.
pub type Swaps = u64;

#[derive(Debug)]
pub struct Matcher {
    pub ops: Vec<Op>,
    arity: usize,
    pub registers: usize,
    pub has_negation: bool,
    pub reach: Reach,
    swaps: u32,
    /// Equalities and negations are left out, since their variables may not be bound yet.
    is_previewing: bool,
}

fn has_choices(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::Or(_) | PatternKind::Swap(..))
        || pattern.children().iter().any(has_choices)
}

/// The case that a pattern tests for, if it does nothing else.
fn plain_case(pattern: &Pattern) -> Option<Case> {
    let is_wildcard = |part: &Pattern| matches!(part.kind, PatternKind::Wildcard);
    match pattern.kind {
        PatternKind::Literal(literal) => Some(Case::Literal(literal)),
        PatternKind::Variant(variant, ref parts) if parts.iter().all(is_wildcard) => {
            Some(Case::Variant(variant))
        }
        _ => None,
    }
}

impl Matcher {
    pub fn new(program: &Program, rule: &Rule) -> Matcher {
        let arity = rule.args.len();
        let mut matcher = Matcher {
            ops: Vec::new(),
            arity,
            registers: arity + rule.vars.len(),
            has_negation: false,
            reach: Reach::of(program, rule),
            swaps: 0,
            is_previewing: false,
        };
        matcher.patterns(program, &rule.args, 0);
        for guard in &rule.guards {
            let value = matcher.expr(program, &guard.expr);
            matcher.pattern(program, &guard.pattern, value);
        }
        matcher
    }

    /// Whether this starts with the ops of `other`, except that it may list fewer cases.
    pub fn narrows(&self, other: &Matcher) -> bool {
        let implies = |ops: (&Op, &Op)| match ops {
            (Op::IsOneOf(a, fewer), Op::IsOneOf(b, more)) => {
                a == b && fewer.iter().all(|case| more.binary_search(case).is_ok())
            }
            (own, other) => own == other,
        };
        self.ops.len() >= other.ops.len() && self.ops.iter().zip(&other.ops).all(implies)
    }

    fn variable(&self, var: VarId) -> Register {
        self.arity + var.index()
    }

    fn reserve(&mut self, count: usize) -> Range<Register> {
        self.registers += count;
        self.registers - count..self.registers
    }

    fn patterns(&mut self, program: &Program, patterns: &[Pattern], first: Register) {
        for (offset, pattern) in patterns.iter().enumerate() {
            self.pattern(program, pattern, first + offset);
        }
    }

    fn case(&mut self, program: &Program, value: Register, case: Case, parts: &[Pattern]) {
        let fields = self.reserve(parts.len());
        let first = fields.start;
        self.ops.push(Op::Is {
            value,
            case,
            fields,
        });
        self.patterns(program, parts, first);
    }

    fn pattern(&mut self, program: &Program, pattern: &Pattern, value: Register) {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            &PatternKind::Bind(var) => self.ops.push(Op::Copy {
                from: value,
                to: self.variable(var),
            }),
            PatternKind::Equal(_) | PatternKind::Not(_) if self.is_previewing => {}
            PatternKind::Not(inner) => {
                let outer = std::mem::take(&mut self.ops);
                self.pattern(program, inner, value);
                let negated = std::mem::replace(&mut self.ops, outer);
                self.ops.push(Op::Not(negated.into()));
                self.has_negation = true;
            }
            &PatternKind::Equal(var) => self.ops.push(Op::Equal(value, self.variable(var))),
            &PatternKind::Literal(literal) => {
                self.case(program, value, Case::Literal(literal), &[])
            }
            &PatternKind::Const(constant) if program.types[pattern.ty].compares_constants() => {
                self.ops.push(Op::IsAlias(value, constant));
            }
            &PatternKind::Const(constant) => self.case(program, value, Case::Const(constant), &[]),
            PatternKind::Variant(variant, parts) => {
                self.case(program, value, Case::Variant(*variant), parts)
            }
            &PatternKind::Extract(term, ref parts) if program.terms[term].cut().is_some() => {
                let (first, ty) = (
                    self.reserve(2).start,
                    program.list_of(term).expect("it cuts a list"),
                );
                let front = (!matches!(parts[0].kind, PatternKind::Wildcard)).then_some(first);
                self.ops.push(Op::Cut {
                    list: value,
                    ty,
                    front,
                    back: first + 1,
                });
                self.patterns(program, parts, first);
            }
            &PatternKind::Extract(term, ref parts) => {
                let is_fallible = !program.terms[term].extractor_is_total();
                let first = self.call(
                    Callee::Extractor(term),
                    is_fallible,
                    [value].into(),
                    parts.len(),
                );
                self.patterns(program, parts, first);
            }
            PatternKind::And(parts) => self.all(program, parts, value),
            PatternKind::Or(alternatives) => self.alternatives(program, alternatives, value),
            &PatternKind::Swap(a, b) => {
                self.ops.push(Op::Swap(
                    self.variable(a),
                    self.variable(b),
                    1 << self.swaps.min(63),
                ));
                self.swaps += 1;
            }
            PatternKind::On(var, inner) => self.pattern(program, inner, self.variable(*var)),
        }
    }

    /// Where an operand of a commutative term has choices of its own, the plain operands after it
    /// are also tested before it. A wrong order then fails at once, not after each of those choices.
    fn all(&mut self, program: &Program, parts: &[Pattern], value: Register) {
        for (position, part) in parts.iter().enumerate() {
            if matches!(part.kind, PatternKind::On(..)) && has_choices(part) {
                self.is_previewing = true;
                for later in parts[position + 1..]
                    .iter()
                    .filter(|later| !has_choices(later))
                {
                    self.pattern(program, later, value);
                }
                self.is_previewing = false;
            }
            self.pattern(program, part, value);
        }
    }

    fn alternatives(&mut self, program: &Program, alternatives: &[Pattern], value: Register) {
        if let Some(cases) = alternatives.iter().map(plain_case).collect() {
            return self.ops.push(Op::IsOneOf(value, sorted(cases).into()));
        }
        let Some((last, others)) = alternatives.split_last() else {
            return;
        };
        let mut jumps = Vec::new();
        for alternative in others {
            let fork = self.ops.len();
            self.ops.push(Op::Fork(0));
            self.pattern(program, alternative, value);
            jumps.push(self.ops.len());
            self.ops.push(Op::Jump(0));
            self.ops[fork] = Op::Fork(self.ops.len());
        }
        self.pattern(program, last, value);
        for jump in jumps {
            self.ops[jump] = Op::Jump(self.ops.len());
        }
    }

    fn build(&mut self, case: Case, fields: Box<[Register]>) -> Register {
        let to = self.reserve(1).start;
        self.ops.push(Op::Build { case, fields, to });
        to
    }

    /// Gives the first output's register.
    fn call(
        &mut self,
        callee: Callee,
        is_fallible: bool,
        inputs: Box<[Register]>,
        outputs: usize,
    ) -> Register {
        let outputs = self.reserve(outputs);
        let first = outputs.start;
        self.ops.push(Op::Call {
            callee,
            is_fallible,
            inputs,
            outputs,
        });
        first
    }

    fn expr(&mut self, program: &Program, expr: &Expr) -> Register {
        match &expr.kind {
            &ExprKind::Literal(literal) => self.build(Case::Literal(literal), [].into()),
            &ExprKind::Const(constant) => {
                self.call(Callee::Constant(constant), false, [].into(), 1)
            }
            &ExprKind::Var(var) => self.variable(var),
            &ExprKind::Call(term, ref args) => {
                let inputs: Box<[Register]> =
                    args.iter().map(|arg| self.expr(program, arg)).collect();
                if let (Some(Constructor::List(ListFunction::Build(spliced))), Some(list)) =
                    (&program.terms[term].constructor, program.list_of(term))
                    && !spliced.iter().rev().skip(1).any(|&spliced| spliced)
                {
                    let (rest, items) =
                        match inputs.split_last().filter(|_| spliced.ends_with(&[true])) {
                            Some((&rest, items)) => (rest, items),
                            None => (
                                self.build(Case::Variant(list.empty()), [].into()),
                                &inputs[..],
                            ),
                        };
                    return items.iter().rfold(rest, |rest, &item| {
                        self.build(Case::Variant(list.pair()), [item, rest].into())
                    });
                }
                if program.terms[term].variant().is_some() {
                    return self.build(Case::Variant(term), inputs);
                }
                let flags = program.terms[term].flags;
                self.call(
                    Callee::Constructor(term),
                    flags.partial || flags.multi,
                    inputs,
                    1,
                )
            }
            ExprKind::Let(bindings, body) => {
                for (var, value) in bindings {
                    let from = self.expr(program, value);
                    self.ops.push(Op::Copy {
                        from,
                        to: self.variable(*var),
                    });
                }
                self.expr(program, body)
            }
        }
    }
}
