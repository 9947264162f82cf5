//! Turns each `cheapest` term into two ordinary terms, so that the trie and the emitter need know
//! nothing of costs. For rule number 7,
//!
//! ```text
//! (rule (cost 1) (reg (Add a b)) (rv_add (reg a) (reg b)))
//! ```
//!
//! they get these rules:
//!
//! ```text
//! (rule (costs goal (Add a b)) (if (offer 7 (sum goal 1 (goal_of a) (goal_of b)))) false)
//! (rule (run goal 7 (Add a b)) (if-let x (operand a)) (if-let y (operand b)) (rv_add x y))
//! ```
//!
//! `offer` always fails, so `costs` goes through every match of every rule. `run` matches the winner
//! again, which costs less than keeping its variables. The helpers in the guards have effects, but
//! that is safe: a guard's call is made only after all the tests before it have passed.

use isle_syntax::Span;
use rustc_hash::FxHashMap;

use super::{Costing, Operand, rules_in_order};
use crate::clauses::lower_term;
use crate::{
    Checked, Constructor, Expr, ExprKind, Flags, Guard, IntType, Literal, Matcher, Origin, Param,
    Pattern, PatternKind, Program, Rule, RuleId, Term, TermId, Type, TypeId, TypeKind, Var, VarId,
};

/// A term that lowering adds. Most belong to one `cheapest` term. The first two have rules, and the
/// code generator supplies the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    /// Takes a goal and its arguments, and offers each match.
    Costs(TermId),
    /// Takes a goal, its winning rule and its arguments. Fails if an operand does.
    Run(TermId),
    /// The number of the goal for some arguments, which is costed if it is new.
    Goal(TermId),
    /// The result for some arguments. A leading operand fails if the stack is too deep for it; its
    /// rule is then tried again when it has been run from a shallower one.
    Operand {
        /// The `cheapest` term that is run.
        term: TermId,
        /// As [`Operand::is_list`].
        is_list: bool,
        /// As [`Operand::is_leading`].
        is_leading: bool,
    },
    /// Takes a goal, a rule's own cost and its operands: each a goal, or a list for the given term.
    Sum(Vec<Option<TermId>>),
    /// Takes a rule's number and a sum, and fails.
    Offer,
    /// Whether a sum is that of the winner.
    IsWinning,
}

/// A program whose `cheapest` terms have been turned into ordinary ones.
pub struct Lowered {
    /// The `cheapest` terms have no rules here.
    pub checked: Checked,
    /// The terms that were added, and the job of each.
    pub helpers: Vec<(TermId, Helper)>,
}

struct Lowering {
    program: Program,
    helpers: FxHashMap<Helper, TermId>,
    number: TypeId,
    sum: TypeId,
    span: Span,
}

/// None if the program has no `cheapest` term. It must have no errors.
pub fn lower(checked: &Checked) -> Option<Lowered> {
    let order = rules_in_order(&checked.program, &checked.ranks());
    let first = &checked.program.rules[*order.first()?];
    let mut program = checked.program.clone();
    let number = first.costing.as_ref()?.own.ty;
    let sum = program.types.push(Type {
        name: "Sum".to_owned(),
        kind: TypeKind::Primitive("isle_support::Sum".to_owned()),
        ..program.types[number].clone()
    });
    let mut lowering = Lowering {
        program,
        helpers: FxHashMap::default(),
        number,
        sum,
        span: first.span,
    };
    for (position, &rule) in order.iter().enumerate() {
        lowering.rule(rule, position);
    }
    let Lowering {
        mut program,
        helpers,
        ..
    } = lowering;
    let mut matchers = checked.matchers.clone();
    for id in program.terms.ids().collect::<Vec<_>>() {
        if program.terms[id].flags.cheapest {
            program.terms[id].rules.clear();
            matchers[id] = Matcher::default();
            let params: Vec<TypeId> = program.terms[id]
                .params
                .iter()
                .map(|param| param.ty)
                .collect();
            params
                .into_iter()
                .for_each(|ty| derive_hash(&mut program, ty));
        } else if checked.program.terms.len() <= id.0 as usize {
            matchers.push(Matcher {
                clauses: lower_term(&program, id, None, &mut Vec::new()),
                ranks: vec![0; program.terms[id].rules.len()],
            });
        }
    }
    let mut helpers: Vec<_> = helpers
        .into_iter()
        .map(|(helper, id)| (id, helper))
        .collect();
    helpers.sort_by_key(|&(id, _)| id);
    let checked = Checked {
        program,
        matchers,
        ..Checked::default()
    };
    Some(Lowered { checked, helpers })
}

/// Arguments are the keys of a hash table.
fn derive_hash(program: &mut Program, id: TypeId) {
    let ty = &mut program.types[id];
    let (Some(span), true) = (ty.span, ty.is_data() && !ty.external && ty.region.is_none()) else {
        return;
    };
    for wanted in ["PartialEq", "Eq", "Hash"] {
        if !ty
            .derives
            .iter()
            .any(|(name, _)| name.rsplit("::").next() == Some(wanted))
        {
            ty.derives.push((wanted.to_owned(), span));
        }
    }
}

impl Lowering {
    fn rule(&mut self, id: RuleId, position: usize) {
        let mut rule = self.program.rules[id].clone();
        let costing = *rule
            .costing
            .take()
            .expect("it is a rule of a cheapest term");
        let (term, span) = (rule.term, rule.span);
        self.span = span;
        let number = Literal::Int(
            IntType::named("u32")
                .expect("it is built in")
                .wrap(position as u128),
        );
        let goal = self.variable(&mut rule, self.number);
        let sum = self.sum(goal, &costing);
        rule.args
            .insert(0, self.pattern(PatternKind::Bind(goal), self.number));

        let mut costs = rule.clone();
        let offered = vec![
            self.expr(ExprKind::Literal(number), self.number),
            sum.clone(),
        ];
        let offer = self.call(Helper::Offer, offered, TypeId::BOOL);
        costs.guards.push(self.guard(PatternKind::Wildcard, offer));
        costs.body = self.expr(ExprKind::Literal(Literal::Bool(false)), TypeId::BOOL);
        self.add_rule(Helper::Costs(term), costs);

        rule.args
            .insert(1, self.pattern(PatternKind::Literal(number), self.number));
        // A rule that can match in several ways must find the one that won.
        if rule.distinct_by.is_some() {
            let is_winning = self.call(Helper::IsWinning, vec![sum], TypeId::BOOL);
            rule.guards
                .push(self.guard(PatternKind::Literal(Literal::Bool(true)), is_winning));
        }
        let mut body = rule.body.clone();
        self.replace_operands(
            &mut body,
            &mut costing.operands.iter().peekable(),
            &mut rule,
        );
        self.add_rule(Helper::Run(term), Rule { body, ..rule });
    }

    fn sum(&mut self, goal: VarId, costing: &Costing) -> Expr {
        let mut args = vec![
            self.expr(ExprKind::Var(goal), self.number),
            costing.own.clone(),
        ];
        for operand in &costing.operands {
            args.push(match operand.is_list {
                true => operand.args[0].clone(),
                false => self.call(
                    Helper::Goal(operand.term),
                    operand.args.clone(),
                    self.number,
                ),
            });
        }
        let lists = costing
            .operands
            .iter()
            .map(|operand| operand.is_list.then_some(operand.term));
        self.call(Helper::Sum(lists.collect()), args, self.sum)
    }

    /// Moves each leading operand into a guard, and has a helper run each other one.
    fn replace_operands<'o>(
        &mut self,
        expr: &mut Expr,
        operands: &mut std::iter::Peekable<impl Iterator<Item = &'o Operand>>,
        rule: &mut Rule,
    ) {
        let callee = match &mut expr.kind {
            ExprKind::Let(bindings, body) => {
                for value in bindings
                    .iter_mut()
                    .map(|(_, value)| value)
                    .chain([&mut **body])
                {
                    self.replace_operands(value, operands, rule);
                }
                return;
            }
            ExprKind::Call(callee, args) => {
                args.iter_mut()
                    .for_each(|arg| self.replace_operands(arg, operands, rule));
                *callee
            }
            _ => return,
        };
        let Some(operand) = operands.next_if(|_| self.program.as_operand(callee).is_some()) else {
            return;
        };
        let Operand {
            term,
            is_list,
            is_leading,
            ..
        } = *operand;
        let call = self.call(
            Helper::Operand {
                term,
                is_list,
                is_leading,
            },
            operand.args.clone(),
            expr.ty,
        );
        if is_leading {
            let result = self.variable(rule, expr.ty);
            rule.guards
                .push(self.guard(PatternKind::Bind(result), call));
            expr.kind = ExprKind::Var(result);
        } else {
            *expr = call;
        }
    }

    fn add_rule(&mut self, helper: Helper, rule: Rule) {
        let term = self.term(helper, rule.args.iter().map(|arg| arg.ty), rule.body.ty);
        let id = self.program.rules.push(Rule {
            term,
            priority: 0,
            ..rule
        });
        self.program.terms[term].rules.push(id);
    }

    fn call(&mut self, helper: Helper, args: Vec<Expr>, result: TypeId) -> Expr {
        let term = self.term(helper, args.iter().map(|arg| arg.ty), result);
        self.expr(ExprKind::Call(term, args), result)
    }

    /// The helper's term, which its first use declares.
    fn term(
        &mut self,
        helper: Helper,
        params: impl Iterator<Item = TypeId>,
        result: TypeId,
    ) -> TermId {
        if let Some(&term) = self.helpers.get(&helper) {
            return term;
        }
        let (name, pure, partial) = match helper {
            // Logs and traces show the name of the term whose rule has fired.
            Helper::Costs(term) | Helper::Run(term) => {
                (&*self.program.terms[term].name, false, true)
            }
            Helper::Operand {
                term, is_leading, ..
            } => (&*self.program.terms[term].name, is_leading, is_leading),
            Helper::Goal(_) => ("goal", true, false),
            Helper::Sum(_) => ("sum", true, false),
            Helper::Offer => ("offer", true, true),
            Helper::IsWinning => ("is_winning", true, false),
        };
        let flags = Flags {
            pure,
            partial,
            rec: true,
            ..Flags::default()
        };
        let params = params
            .map(|ty| Param {
                ty,
                borrowed: false,
            })
            .collect();
        let mut term = Term::new(
            name.to_owned(),
            self.span,
            params,
            result,
            flags,
            Origin::Declared,
        );
        term.constructor = Some(Constructor::Rules);
        let term = self.program.terms.push(term);
        self.helpers.insert(helper, term);
        term
    }

    fn variable(&self, rule: &mut Rule, ty: TypeId) -> VarId {
        rule.vars.push(Var {
            name: String::new(),
            ty,
            span: self.span,
            written: false,
        })
    }

    fn guard(&self, kind: PatternKind, expr: Expr) -> Guard {
        Guard {
            span: self.span,
            pattern: self.pattern(kind, expr.ty),
            expr,
        }
    }

    fn pattern(&self, kind: PatternKind, ty: TypeId) -> Pattern {
        Pattern {
            kind,
            ty,
            span: self.span,
        }
    }

    fn expr(&self, kind: ExprKind, ty: TypeId) -> Expr {
        Expr {
            kind,
            ty,
            span: self.span,
        }
    }
}
