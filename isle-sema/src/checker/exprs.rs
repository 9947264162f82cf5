//! Checks expressions, inserts conversions, and keeps effects where they are allowed.

use isle_syntax::ast::Name;
use isle_syntax::forms::{Form, Place};
use isle_syntax::{Code, Diagnostic, Items, Kind, Sexp, Span};

use super::MAX_EXPRS_IN_RULE;
use super::literals::Fixed;
use super::names::closest_name;
use super::rules::{Body, Visible, name_of};
use crate::{Expr, ExprKind, Literal, TermId, TypeId};

/// How many converters may depend on each other in one conversion.
const MAX_CONVERSION_DEPTH: usize = 6;

impl<'a> Body<'_, 'a> {
    pub fn faulty_expr(&mut self, span: Span) -> Expr {
        self.failed = true;
        Expr {
            kind: ExprKind::Literal(Literal::Bool(false)),
            ty: TypeId::UNKNOWN,
            span,
        }
    }

    pub fn expr(&mut self, expr: Sexp<'a>, expected: Option<TypeId>) -> Expr {
        let span = expr.span();
        if self.exprs_left == 1 {
            self.error(
                Code::Limit,
                self.span,
                format!("this has more expressions than the limit of {MAX_EXPRS_IN_RULE}"),
            );
        }
        self.exprs_left = self.exprs_left.saturating_sub(1);
        if self.exprs_left == 0 {
            return self.faulty_expr(span);
        }
        if let Some(ty) = expected {
            self.expect(span, ty, false);
        }
        if expr.kind() == Kind::Atom {
            return self.atom_expr(expr, expected);
        }
        let Some((head, items)) = expr.call() else {
            let message = if expr.kind() == Kind::Binding {
                "`@` is for patterns, not expressions"
            } else {
                "expected a term's name after this `(`"
            };
            self.error(Code::Syntax, span, message);
            return self.faulty_expr(span);
        };
        let name = name_of(head);
        match self.checker.form_named(Place::Expression, name.text) {
            Some(Form::Let) => return self.let_expr(span, items, expected),
            Some(Form::If) if items.clone().count() != 1 => {
                return self.if_expr(span, name.span, items, expected);
            }
            Some(Form::Rewrite) => return self.rewrite_expr(span, items, expected),
            Some(Form::List) => return self.list_expr(span, items, expected),
            Some(Form::Map) => return self.map_expr(span, items, expected),
            Some(Form::Length) => return self.length_expr(span, items, expected),
            Some(Form::Match) => return self.match_expr(span, name.span, items, expected),
            _ => {}
        }
        let term = self.checker.find_term(name);
        match term {
            Some(_) => {}
            None if self.find_variable(0, name.text).is_some() => {
                self.error(
                    Code::UnknownName,
                    name.span,
                    format!(
                        "`{}` is a variable, not a term: write it without parentheses",
                        name.text
                    ),
                );
            }
            None if Form::named(Place::Guard, name.text).is_some() => {
                self.error(Code::Syntax, name.span, format!("`{}` starts a guard, which stands between a rule's pattern and its right side", name.text));
                return self.faulty_expr(span);
            }
            None => self.checker.unknown_term(name),
        }
        let term = term.filter(|&term| self.takes(term, span, items.clone().count()));
        let check = |(position, arg): (usize, Sexp<'a>)| {
            let ty = term.map_or(TypeId::UNKNOWN, |term| {
                self.checker.program.terms[term].params[position].ty
            });
            self.expr(arg, Some(ty))
        };
        let args = items.enumerate().map(check).collect();
        let Some(term) = term else {
            return self.faulty_expr(span);
        };
        let call = self.call(term, span, args);
        self.convert(call, name.text, expected)
    }

    fn atom_expr(&mut self, atom: Sexp<'a>, expected: Option<TypeId>) -> Expr {
        let name = name_of(atom);
        let span = name.span;
        match self.fixed(atom, expected) {
            Some((Fixed::Literal(literal), ty)) => {
                return Expr {
                    kind: ExprKind::Literal(literal),
                    ty,
                    span,
                };
            }
            Some((Fixed::Const(constant), ty)) => {
                return Expr {
                    kind: ExprKind::Const(constant),
                    ty,
                    span,
                };
            }
            Some((Fixed::Faulty, _)) => return self.faulty_expr(span),
            None => {}
        }
        self.variable_expr(name, expected)
    }

    pub fn variable_expr(&mut self, name: Name<'a>, expected: Option<TypeId>) -> Expr {
        let span = name.span;
        if let Some(var) = self.find_variable(0, name.text) {
            self.mention_variable(span, var);
            self.use_variable(var);
            return self.convert(
                Expr {
                    kind: ExprKind::Var(var),
                    ty: self.vars[var].ty,
                    span,
                },
                name.text,
                expected,
            );
        }
        if !self.refuse_bare_variant(name)
            && !self.refuse_negated(0, name)
            && self.patterns_left > 0
        {
            let in_sight = self
                .visible
                .iter()
                .filter(|visible| visible.scope == 0)
                .map(|visible| visible.name);
            self.checker.unknown("variable", name, |checker| {
                match checker.program.term_names.get(name.text) {
                    Some(&term) if checker.program.terms[term].params.is_empty() => {
                        Some(format!("({})", name.text))
                    }
                    _ => closest_name(name.text, in_sight),
                }
            });
        }
        self.faulty_expr(span)
    }

    pub fn convert(&mut self, expr: Expr, what: &str, expected: Option<TypeId>) -> Expr {
        let (found, ty, span) = (expr.ty, expected.unwrap_or(expr.ty), expr.span);
        let converted = self.convert_through(expr, ty, MAX_CONVERSION_DEPTH);
        let reached = converted.as_ref().map_or(found, |expr| expr.ty);
        match (self.agree(what, span, reached, ty), converted) {
            (true, Some(expr)) => expr,
            _ => self.faulty_expr(span),
        }
    }

    /// A converter's own argument and result may need converting in turn.
    fn convert_through(&mut self, expr: Expr, ty: TypeId, depth: usize) -> Option<Expr> {
        if expr.ty == ty {
            return Some(expr);
        }
        let (span, depth) = (expr.span, depth.checked_sub(1)?);
        let converter = self.converter(expr.ty, ty)?;
        if let Some(index) = &mut self.checker.index {
            index.conversions.push((span, converter));
        }
        let arg = self.convert_through(
            expr,
            self.checker.program.terms[converter].params[0].ty,
            depth,
        )?;
        let call = self.call(converter, span, vec![arg]);
        self.convert_through(call, ty, depth)
    }

    pub fn call(&mut self, id: TermId, span: Span, args: Vec<Expr>) -> Expr {
        let term = &self.checker.program.terms[id];
        let (name, ty) = (&term.name, term.result);
        let owner = || {
            self.owner
                .map_or("", |owner| &self.checker.program.terms[owner].name)
        };
        let fault = if self.stands_for_node(id) {
            None
        } else if term.constructor.is_none() && term.variant().is_none() {
            self.failed = true;
            let reported = term.is_undefined() || term.incomplete;
            (!reported).then(|| {
                (
                    Code::NoConstructor,
                    format!(
                        "`{name}` has an extractor but no constructor, so only a pattern can use it"
                    ),
                )
            })
        } else if term.flags.multi && (!self.flags.multi || self.arm_start.is_some()) {
            Some((Code::Multi, self.multi_misuse(id)))
        } else if !term.flags.pure && self.in_guard {
            Some((
                Code::ImpureCall,
                format!(
                    "a {} can only call pure terms, and `{name}` is not `pure`",
                    if self.in_cost { "cost" } else { "guard" }
                ),
            ))
        } else if !term.flags.pure && self.flags.pure {
            Some((
                Code::ImpureCall,
                format!("`{}` is `pure`, but calls `{name}`, which is not", owner()),
            ))
        } else if term.flags.partial
            && !(self.in_guard || self.flags.partial || self.flags.cheapest && term.flags.cheapest)
        {
            let remedy = if self.flags.multi || self.flags.cheapest {
                String::new()
            } else {
                format!(", or declare `{}` `partial`", owner())
            };
            Some((
                Code::PartialCall,
                format!("`{name}` can fail: call it in an `if-let`{remedy}"),
            ))
        } else {
            None
        };
        if let Some((code, message)) = fault {
            self.fail(
                Diagnostic::error(code, message)
                    .at(span)
                    .label(term.span, format!("`{name}` is declared here")),
            );
        }
        Expr {
            kind: ExprKind::Call(id, args),
            ty,
            span,
        }
    }

    fn let_expr(&mut self, span: Span, items: Items<'a>, expected: Option<TypeId>) -> Expr {
        let Some([list, body]) = items
            .exactly()
            .filter(|[list, _]| list.kind() == Kind::List)
        else {
            self.error(
                Code::Syntax,
                span,
                "expected `(let ((name [Type] value)...) body)`",
            );
            return self.faulty_expr(span);
        };
        let visible_before = self.visible.len();
        let mut bindings = Vec::new();
        for binding in list.items() {
            let is_name = |item: &Sexp<'_>| {
                item.atom().is_some_and(|text| {
                    !text.starts_with(['$', '#', '"']) && !matches!(text, "true" | "false")
                }) && !item.is_number()
            };
            let parts: Vec<Sexp<'a>> = binding.items().take(4).collect();
            let (name, value) = match parts[..] {
                [name, value] if is_name(&name) && binding.kind() == Kind::List => {
                    (name, self.expr(value, None))
                }
                [name, ty, value] if is_name(&name) => {
                    let ty = match isle_syntax::read_type(ty) {
                        Ok(ty) => self.checker.type_of(ty),
                        Err(error) => {
                            self.fail(*error);
                            TypeId::UNKNOWN
                        }
                    };
                    (
                        name,
                        Expr {
                            ty,
                            ..self.expr(value, Some(ty))
                        },
                    )
                }
                _ => {
                    self.error(
                        Code::Syntax,
                        binding.span(),
                        "expected a binding, `(name value)` or `(name Type value)`",
                    );
                    (
                        binding.items().next().unwrap_or(binding),
                        self.faulty_expr(span),
                    )
                }
            };
            let var = self.new_variable(name.text(), name.span(), value.ty, true);
            if name.text() != "_" {
                self.mention_variable(name.span(), var);
                self.visible.push(Visible {
                    scope: 0,
                    name: name.text(),
                    var,
                });
            }
            bindings.push((var, value));
        }
        let body = self.expr(body, expected);
        self.visible.truncate(visible_before);
        Expr {
            ty: body.ty,
            kind: ExprKind::Let(bindings, Box::new(body)),
            span,
        }
    }
}
