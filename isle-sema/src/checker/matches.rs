//! Turns a `match` or an `if` into a call of a new term whose rules are the arms, so that no later
//! pass needs to know of it.

use isle_syntax::ast::Flags;
use isle_syntax::{Code, Items, Kind, Sexp, Span};

use super::rules::Body;
use super::scope::Scope;
use crate::{
    Constructor, Expr, ExprKind, Id, Literal, Origin, Param, Pattern, PatternKind, Program, Rule,
    Term, TypeId, VarId,
};

struct Arm {
    span: Span,
    pattern: Pattern,
    body: Expr,
}

impl Arm {
    fn variables_used(&self, found: &mut Vec<VarId>) {
        self.pattern.walk(&mut |pattern| {
            if let PatternKind::Equal(var) = pattern.kind {
                found.push(var);
            }
        });
        self.body.walk(&mut |expr| {
            if let ExprKind::Var(var) = expr.kind {
                found.push(var);
            }
        });
    }
}

/// Whether `expr` uses one of the chosen variables other than as a `ref` argument. A `let` that
/// only renames one adds to them.
fn moves(program: &Program, expr: &Expr, chosen: &mut Vec<VarId>) -> bool {
    match &expr.kind {
        ExprKind::Var(var) => chosen.contains(var),
        ExprKind::Call(term, args) => {
            args.iter()
                .zip(&program.terms[*term].params)
                .any(|(arg, param)| {
                    !(param.borrowed && matches!(arg.kind, ExprKind::Var(_)))
                        && moves(program, arg, chosen)
                })
        }
        ExprKind::Let(bindings, body) => {
            let in_binding = |(name, value): &(VarId, Expr)| match value.kind {
                ExprKind::Var(var) => {
                    chosen.extend(chosen.contains(&var).then_some(*name));
                    false
                }
                _ => moves(program, value, chosen),
            };
            bindings.iter().any(in_binding) || moves(program, body, chosen)
        }
        _ => false,
    }
}

/// The variables that a pattern binds to its value, or to fields of it.
fn parts_bound(pattern: &Pattern, found: &mut Vec<VarId>) {
    match pattern.kind {
        PatternKind::Bind(var) => found.push(var),
        PatternKind::Extract(..) => {}
        _ => pattern
            .children()
            .iter()
            .for_each(|child| parts_bound(child, found)),
    }
}

impl<'a> Body<'_, 'a> {
    pub fn match_expr(
        &mut self,
        span: Span,
        word: Span,
        mut items: Items<'a>,
        result: Option<TypeId>,
    ) -> Expr {
        let (Some(subject), Some(_)) = (items.next(), items.peek()) else {
            self.error(
                Code::Syntax,
                span,
                "expected `(match value (pattern result)...)`",
            );
            return self.faulty_expr(span);
        };
        let subject = self.expr(subject, None);
        let ty = subject.ty;
        self.branches([span, word], subject, result, |this, result| {
            items.filter_map(|arm| this.arm(arm, ty, result)).collect()
        })
    }

    pub fn if_expr(
        &mut self,
        span: Span,
        word: Span,
        items: Items<'a>,
        result: Option<TypeId>,
    ) -> Expr {
        let Some([condition, then, otherwise]) = items.exactly() else {
            self.error(Code::Syntax, span, "expected `(if condition value value)`");
            return self.faulty_expr(span);
        };
        let condition = self.expr(condition, Some(TypeId::BOOL));
        self.branches([span, word], condition, result, |this, result| {
            let arm = |(truth, body): (bool, Sexp<'a>)| {
                let (span, body) = (body.span(), this.expr(body, *result));
                result.get_or_insert(body.ty);
                let kind = PatternKind::Literal(Literal::Bool(truth));
                Arm {
                    span,
                    pattern: Pattern {
                        kind,
                        ty: TypeId::BOOL,
                        span,
                    },
                    body,
                }
            };
            [(true, then), (false, otherwise)].map(arm).into()
        })
    }

    /// The call that chooses among the arms which `check_arms` gives.
    fn branches(
        &mut self,
        [span, word]: [Span; 2],
        subject: Expr,
        mut result: Option<TypeId>,
        check_arms: impl FnOnce(&mut Self, &mut Option<TypeId>) -> Vec<Arm>,
    ) -> Expr {
        let outer_vars = self.vars.len();
        let outer = (
            self.arm_start.replace(VarId::from_index(outer_vars)),
            self.has_choices,
        );
        let mut arms = check_arms(self, &mut result);
        (self.arm_start, self.has_choices) = outer;
        let (false, Some(result)) = (self.failed, result) else {
            return self.faulty_expr(span);
        };

        let mut captured = Vec::new();
        arms.iter()
            .for_each(|arm| arm.variables_used(&mut captured));
        captured.retain(|var| var.index() < outer_vars);
        captured.sort();
        captured.dedup();
        // A variable that is both matched and used in an arm is passed once, as it may be `once`.
        let alias = match subject.kind {
            ExprKind::Var(var) if captured.contains(&var) => Some(var),
            _ => None,
        };
        captured.retain(|&var| Some(var) != alias);
        for arm in arms.iter_mut().filter(|_| alias.is_some()) {
            let Pattern { ty, span, .. } = arm.pattern;
            let bind = alias.map(|var| Pattern {
                kind: PatternKind::Bind(var),
                ty,
                span: word,
            });
            arm.pattern = Pattern {
                kind: PatternKind::And(bind.into_iter().chain([arm.pattern.clone()]).collect()),
                ty,
                span,
            };
        }
        let term = self.match_term(word, subject.ty, &captured, &arms, result);
        let program = &mut self.checker.program;
        let term = program.terms.push(term);
        for (position, arm) in arms.into_iter().enumerate() {
            let pattern_span = arm.pattern.span;
            let capture = |&var: &VarId| Pattern {
                kind: PatternKind::Bind(var),
                ty: self.vars[var].ty,
                span: word,
            };
            let rule = program.rules.push(Rule {
                term,
                name: None,
                span: arm.span,
                pattern_span,
                priority: -(position as i64),
                priority_span: None,
                vars: self.vars.clone(),
                args: captured.iter().map(capture).chain([arm.pattern]).collect(),
                guards: Vec::new(),
                body: arm.body,
                distinct_by: None,
                costing: None,
            });
            program.terms[term].rules.push(rule);
        }
        let pass = |&var: &VarId| Expr {
            kind: ExprKind::Var(var),
            ty: self.vars[var].ty,
            span,
        };
        Expr {
            kind: ExprKind::Call(term, captured.iter().map(pass).chain([subject]).collect()),
            ty: result,
            span,
        }
    }

    fn arm(&mut self, arm: Sexp<'a>, subject: TypeId, result: &mut Option<TypeId>) -> Option<Arm> {
        let Some([pattern, body]) = arm.items().exactly().filter(|_| arm.kind() == Kind::List)
        else {
            self.error(
                Code::Syntax,
                arm.span(),
                "expected an arm, `(pattern result)`",
            );
            return None;
        };
        let (visible_before, negated_before) = (self.visible.len(), self.negated.len());
        let pattern = self.pattern(pattern, subject, &Scope::RULE);
        let body = self.expr(body, *result);
        self.visible.truncate(visible_before);
        self.negated.truncate(negated_before);
        result.get_or_insert(body.ty);
        Some(Arm {
            span: arm.span(),
            pattern,
            body,
        })
    }

    fn match_term(
        &self,
        word: Span,
        subject: TypeId,
        captured: &[VarId],
        arms: &[Arm],
        result: TypeId,
    ) -> Term {
        let program = &self.checker.program;
        let is_once = |var: VarId| program.types[self.vars[var].ty].once;
        // A `once` value that no arm moves is only lent to the match.
        let param = |ty: TypeId, vars: &[VarId]| {
            let moved = || {
                arms.iter().any(|arm| {
                    moves(
                        program,
                        &arm.body,
                        &mut vars.iter().copied().filter(|&var| is_once(var)).collect(),
                    )
                })
            };
            Param {
                ty,
                borrowed: program.types[ty].once && !moved(),
            }
        };
        let mut of_subject = Vec::new();
        arms.iter()
            .for_each(|arm| parts_bound(&arm.pattern, &mut of_subject));
        let params = captured
            .iter()
            .map(|&var| param(self.vars[var].ty, &[var]))
            .chain([param(subject, &of_subject)])
            .collect();

        let must_be_exhaustive = !self.flags.partial;
        let mut flags = Flags {
            pure: true,
            partial: !must_be_exhaustive,
            rec: true,
            ..Flags::default()
        };
        for arm in arms {
            arm.body.walk(&mut |expr| {
                if let ExprKind::Call(term, _) = expr.kind {
                    flags.pure &= program.terms[term].flags.pure;
                    flags.partial |= program.terms[term].flags.partial;
                }
            });
        }
        let mut term = Term::new(
            "match".to_owned(),
            word,
            params,
            result,
            flags,
            Origin::Match {
                owner: self.owner,
                must_be_exhaustive,
            },
        );
        term.constructor = Some(Constructor::Rules);
        term
    }
}
