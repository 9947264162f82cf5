//! Checks the declarations of `cheapest` terms, and finds the costs and operands of their rules.

use isle_syntax::{Code, Diagnostic, Kind, Sexp, Span, ast};

use super::Checker;
use super::rules::Body;
use crate::cheapest::{Costing, Operand};
use crate::{
    Expr, ExprKind, Guard, IntType, Literal, Origin, Pattern, PatternKind, Program, TermId,
    TypeKind, VarId,
};

impl Checker<'_> {
    pub(super) fn check_cheapest_terms(&mut self) {
        let terms = self
            .program
            .terms
            .iter()
            .filter(|(_, term)| term.flags.cheapest);
        let faults = terms.filter_map(|(id, term)| {
            let (message, note) = declaration_fault(&self.program, id)?;
            let message = format!("`{}` is `cheapest`, so it {message}", term.name);
            Some(
                Diagnostic::error(Code::Cheapest, message)
                    .at(term.span)
                    .note(note),
            )
        });
        self.diagnostics.extend(faults.collect::<Vec<_>>());
    }
}

fn declaration_fault(program: &Program, id: TermId) -> Option<(String, &'static str)> {
    let term = &program.terms[id];
    let is_no_key = |ty: &&crate::Type| {
        let has_fields = ty
            .variants()
            .iter()
            .any(|&variant| !program.terms[variant].params.is_empty());
        ty.once
            || ty.region.is_none()
                && (has_fields || matches!(ty.kind, TypeKind::Str | TypeKind::Float(_)))
    };
    let mut params = term.params.iter().map(|param| &program.types[param.ty]);
    Some(if term.flags.multi {
        (
            "cannot be `multi`".into(),
            "only the cheapest rule gives a result",
        )
    } else if term.flags.pure {
        (
            "cannot be `pure`".into(),
            "it records its results, so that each is made once",
        )
    } else if term.extern_constructor().is_some() {
        (
            "must have rules, not an extern constructor".into(),
            "give the cost in a rule that calls the extern",
        )
    } else if term.params.len() > 12 {
        (
            "can have at most 12 parameters".into(),
            "they are recorded as a Rust tuple, and no longer one can be compared",
        )
    } else if program.types[term.result].once {
        (
            "cannot give a `once` value".into(),
            "every user of a shared node gets the same result",
        )
    } else if let Some(ty) = params.find(is_no_key) {
        (
            format!("cannot take a `{}`", ty.name),
            "costs are recorded by argument, which must be an integer, a host's id, an enum without fields, or a type in a region",
        )
    } else {
        return None;
    })
}

/// The atoms and parentheses of a form, with one space after each.
fn spell(form: Sexp<'_>, text: &mut String) {
    if form.kind() == Kind::Atom {
        return text.extend([form.text(), " "]);
    }
    text.push_str("( ");
    form.items().for_each(|item| spell(item, text));
    text.push_str(") ");
}

impl<'a> Body<'_, 'a> {
    /// Checks `(cost E)`, where the variables of the left side are in sight. If it can fail, it
    /// is a guard too.
    pub fn own_cost(&mut self, form: Option<Sexp<'a>>, guards: &mut Vec<Guard>) -> Option<Expr> {
        let number = self.checker.program.type_names["u32"];
        let Some(form) = form else {
            let zero = Literal::Int(IntType::named("u32")?.wrap(0));
            let free = Expr {
                kind: ExprKind::Literal(zero),
                ty: number,
                span: self.span,
            };
            return self.flags.cheapest.then_some(free);
        };
        if let (Some(owner), false) = (self.owner, self.flags.cheapest) {
            let term = &self.checker.program.terms[owner];
            let message = format!(
                "this rule has a cost, but `{}` is not `cheapest`",
                term.name
            );
            let start = Span {
                end: term.span.start,
                ..term.span
            };
            let fault = Diagnostic::error(Code::Cheapest, message).at(form.span());
            self.fail(fault.fix(
                format!("declare `{}` cheapest", term.name),
                start,
                "cheapest ",
            ));
        }
        let Some([_, cost]) = form.items().exactly() else {
            self.error(Code::Syntax, form.span(), "expected `(cost E)`");
            return None;
        };
        (self.in_guard, self.in_cost) = (true, true);
        let cost = self.expr(cost, Some(number));
        (self.in_guard, self.in_cost) = (false, false);
        let (terms, mut can_fail) = (&self.checker.program.terms, false);
        cost.walk(&mut |expr| {
            can_fail |= matches!(expr.kind, ExprKind::Call(term, _) if terms[term].flags.partial)
        });
        if can_fail {
            let pattern = Pattern {
                kind: PatternKind::Wildcard,
                ty: number,
                span: cost.span,
            };
            guards.push(Guard {
                span: cost.span,
                pattern,
                expr: cost.clone(),
            });
        }
        Some(cost)
    }

    pub fn costing(&mut self, own: Expr, right: &Expr, rule: &ast::Rule<'a>) -> Box<Costing> {
        let mut finder = OperandFinder {
            program: &self.checker.program,
            operands: Vec::new(),
            known: Vec::new(),
            unknown: Vec::new(),
            has_had_effect: false,
            fault: None,
        };
        finder.visit(right);
        let OperandFinder {
            operands, fault, ..
        } = finder;
        if let Some(fault) = fault.filter(|_| !self.failed) {
            self.fail(fault);
        }
        let mut spelling = String::new();
        for &part in [&rule.pattern]
            .into_iter()
            .chain(&rule.guards)
            .chain([&rule.body])
        {
            spell(part, &mut spelling);
        }
        spelling.extend(rule.name.map(|name| name.text));
        Box::new(Costing {
            own,
            operands,
            spelling,
        })
    }
}

/// Walks a right side in the order in which it runs.
struct OperandFinder<'p> {
    program: &'p Program,
    operands: Vec<Operand>,
    /// The `let` bindings so far whose values are pure functions of the left side.
    known: Vec<(VarId, Expr)>,
    /// The other ones.
    unknown: Vec<VarId>,
    has_had_effect: bool,
    fault: Option<Diagnostic>,
}

impl OperandFinder<'_> {
    /// Tells whether the value is known before the right side starts.
    fn visit(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Const(_) => true,
            ExprKind::Var(var) => !self.unknown.contains(var),
            ExprKind::Let(bindings, body) => {
                let mut are_known = true;
                for (var, value) in bindings {
                    if self.visit(value) {
                        self.known.push((*var, value.clone()));
                    } else {
                        self.unknown.push(*var);
                        are_known = false;
                    }
                }
                self.visit(body) && are_known
            }
            ExprKind::Call(callee, args) => {
                let late: Vec<Span> = args
                    .iter()
                    .filter(|arg| !self.visit(arg))
                    .map(|arg| arg.span)
                    .collect();
                self.call(*callee, args, expr.span, late.first().copied());
                late.is_empty() && !self.program.runs_in_order(*callee)
            }
        }
    }

    fn call(&mut self, callee: TermId, args: &[Expr], span: Span, late: Option<Span>) {
        let Some((term, is_list)) = self.program.as_operand(callee) else {
            self.has_had_effect |= self.program.runs_in_order(callee);
            if let Some((term, span)) = self.operand_in_branch(callee) {
                let message = format!(
                    "`{term}` is `cheapest`, and this call of it is in a branch, so its cost is not known"
                );
                let fault = Diagnostic::error(Code::Cheapest, message).at(span);
                self.fault
                    .get_or_insert(fault.note("write a rule for each branch, with a guard"));
            }
            return;
        };
        if let Some(late) = late {
            let name = &self.program.terms[term].name;
            let message = format!(
                "`{name}` is `cheapest`, so its arguments must be known before the right side starts"
            );
            let fault = Diagnostic::error(Code::Cheapest, message)
                .label(late, "this comes from a call that has an effect");
            self.fault.get_or_insert(
                fault.note("an argument may use the left side's variables, and pure terms"),
            );
        }
        self.operands.push(Operand {
            term,
            args: args.iter().map(|arg| self.standalone(arg)).collect(),
            is_list,
            is_leading: !self.has_had_effect,
            span,
        });
    }

    /// The expression, inside the bindings that it needs.
    fn standalone(&self, expr: &Expr) -> Expr {
        let (mut used, mut needed) = (Vec::new(), Vec::new());
        let note_variables = |expr: &Expr, used: &mut Vec<VarId>| {
            expr.walk(&mut |inner| {
                if let ExprKind::Var(var) = inner.kind {
                    used.push(var);
                }
            })
        };
        note_variables(expr, &mut used);
        for binding @ (var, value) in self.known.iter().rev() {
            if used.contains(var) {
                note_variables(value, &mut used);
                needed.insert(0, binding.clone());
            }
        }
        match needed.is_empty() {
            true => expr.clone(),
            false => Expr {
                kind: ExprKind::Let(needed, Box::new(expr.clone())),
                ..*expr
            },
        }
    }

    /// A call of a `cheapest` term in the arms of a `match` or an `if`, if the callee is one of those.
    fn operand_in_branch(&self, callee: TermId) -> Option<(&str, Span)> {
        let (term, mut found) = (&self.program.terms[callee], None);
        let arms = term
            .rules
            .iter()
            .filter(|_| matches!(term.origin, Origin::Match { .. }) && term.maps.is_none());
        for &arm in arms {
            self.program.rules[arm].body.walk(&mut |expr| {
                if let (ExprKind::Call(inner, _), None) = (&expr.kind, found) {
                    found = match self.program.as_operand(*inner) {
                        Some((term, _)) => Some((&*self.program.terms[term].name, expr.span)),
                        None => self.operand_in_branch(*inner),
                    };
                }
            });
        }
        found
    }
}
