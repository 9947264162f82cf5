//! Checks list types, patterns and expressions, and reduces them to the [core](crate::List).

use isle_syntax::ast::{self, Flags, Name};
use isle_syntax::forms::Form;
use isle_syntax::{Code, Diagnostic, Items, MAX_DEPTH, Sexp, Span};

use super::patterns::REST;
use super::rules::{Body, name_of};
use super::scope::Scope;
use super::types::plain_type;
use super::{Checker, MAX_PARAMS};
use crate::{
    Constructor, Cut, Expr, ExprKind, Extractor, List, ListFunction, Origin, Param, Pattern,
    PatternKind, Rule, Term, TermId, Type, TypeId, TypeKind, Var, VarId, Variant,
};

/// What a term has been made for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Function(ListFunction),
    Cut(Cut),
}

fn pure() -> Flags {
    Flags {
        pure: true,
        ..Flags::default()
    }
}

fn params(types: impl IntoIterator<Item = TypeId>) -> Vec<Param> {
    types
        .into_iter()
        .map(|ty| Param {
            ty,
            borrowed: false,
        })
        .collect()
}

/// What follows the dots of `..name`; it is empty for a bare `..`.
fn segment(item: Sexp<'_>) -> Option<Name<'_>> {
    let (text, whole) = (item.atom()?.strip_prefix(REST)?, item.span());
    Some(Name {
        text,
        span: Span {
            start: whole.start + REST.len() as u32,
            ..whole
        },
    })
}

impl Checker<'_> {
    pub(super) fn type_of(&mut self, written: ast::Param<'_>) -> TypeId {
        let named = self.type_named(written.ty);
        (0..written.lists).fold(named, |element, _| self.list_type(element, written.ty.span))
    }

    fn list_type(&mut self, element: TypeId, span: Span) -> TypeId {
        self.refuse_once_items(element, span);
        let program = &mut self.program;
        if let Some(&known) = program
            .list_types
            .get(&element)
            .or((element == TypeId::UNKNOWN).then_some(&element))
        {
            return known;
        }
        let name = format!("(list {})", program.types[element].name);
        let lifetimes = program.types[element].lifetimes.clone();
        let ty = program.types.push(Type {
            lifetimes,
            ..plain_type(&name, None, TypeKind::Unknown)
        });
        let mut variant = |index, name: &str, fields: &[(&str, TypeId)]| {
            let field_names = fields
                .iter()
                .map(|&(name, _)| (name.to_owned(), span))
                .collect();
            let origin = Origin::Variant(Variant {
                name: name.to_owned(),
                index,
                field_names,
            });
            let fields = params(fields.iter().map(|&(_, ty)| ty));
            program.terms.push(Term::new(
                Form::List.word().to_owned(),
                span,
                fields,
                ty,
                pure(),
                origin,
            ))
        };
        let variants = [
            variant(0, "Empty", &[]),
            variant(1, "Pair", &[("item", element), ("rest", ty)]),
        ];
        program.types[ty].kind = TypeKind::List(List { element, variants });
        program.list_types.insert(element, ty);
        ty
    }

    pub(super) fn refuse_once_items(&mut self, element: TypeId, span: Span) {
        let element = &self.program.types[element];
        if element.once && element.list().is_none() {
            let message = format!(
                "a list cannot hold the `once` type `{}`, since its items are copied",
                element.name
            );
            self.error(Code::BadDeclaration, span, message);
        }
    }

    /// Explains a field that was written `(list T)`, if one has the type that a message is about.
    pub(super) fn with_list_field_note(&self, error: Diagnostic, ty: TypeId) -> Diagnostic {
        let mut fields = self
            .program
            .terms
            .values()
            .filter_map(|term| Some(term.variant()?.field_names.iter().zip(&term.params)))
            .flatten();
        match fields.find(|((name, _), field)| name == Form::ListOf.word() && field.ty == ty) {
            Some(((_, span), _)) => error.label(
                *span,
                format!(
                    "this is a field named `list`; for a list, write `(items (list {}))`",
                    self.type_name(ty)
                ),
            ),
            None => error,
        }
    }

    /// The term that serves a purpose for the list type `ty`.
    fn list_term(&mut self, ty: TypeId, purpose: Purpose, span: Span) -> TermId {
        let program = &mut self.program;
        let element = program.types[ty]
            .list()
            .map_or(TypeId::UNKNOWN, |list| list.element);
        *self
            .list_terms
            .entry((ty, purpose.clone()))
            .or_insert_with(|| {
                let (name, inputs, result) = match &purpose {
                    Purpose::Function(ListFunction::Length) => (
                        Form::Length.word().to_owned(),
                        vec![ty],
                        program.type_names["usize"],
                    ),
                    Purpose::Function(ListFunction::Build(spliced)) => {
                        let inputs = spliced
                            .iter()
                            .map(|&spliced| if spliced { ty } else { element });
                        (Form::List.word().to_owned(), inputs.collect(), ty)
                    }
                    Purpose::Cut(Cut::Anywhere) => ("cut".to_owned(), vec![ty; 2], ty),
                    Purpose::Cut(Cut::BeforeLast(count)) => {
                        (format!("cut_before_last {count}"), vec![ty; 2], ty)
                    }
                };
                let mut term = Term::new(name, span, params(inputs), result, pure(), Origin::Std);
                match purpose {
                    Purpose::Function(function) => {
                        term.constructor = Some(Constructor::List(function))
                    }
                    Purpose::Cut(cut) => {
                        term.flags.multi = cut == Cut::Anywhere;
                        (term.extractor, term.lent_outputs) =
                            (Some(Extractor::Cut(cut)), vec![0, 1]);
                    }
                }
                program.terms.push(term)
            })
    }
}

impl<'a> Body<'_, 'a> {
    fn refuse_list(&mut self, span: Span, expected: TypeId) {
        if expected != TypeId::UNKNOWN {
            let message = format!(
                "expected `{}`, but this is a list",
                self.checker.type_name(expected)
            );
            let error = Diagnostic::error(Code::TypeMismatch, message).at(span);
            self.fail(self.checker.with_list_field_note(error, expected));
        }
    }

    pub fn list_pattern(
        &mut self,
        span: Span,
        items: Items<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let items: Vec<Sexp<'a>> = items.collect();
        match self.checker.program.types[ty].list() {
            Some(_) if self.depth + items.len() >= MAX_DEPTH => {
                let message = format!(
                    "each item of a list pattern is a level of nesting, and this passes the limit of {MAX_DEPTH}"
                );
                self.error(Code::Limit, span, message);
            }
            Some(list) => return self.list_items(span, &items, (ty, list), scope).kind,
            None => self.refuse_list(span, ty),
        }
        for item in items {
            match segment(item) {
                Some(name) => drop(self.segment_pattern(name, TypeId::UNKNOWN, scope)),
                None => drop(self.pattern(item, TypeId::UNKNOWN, scope)),
            }
        }
        PatternKind::Wildcard
    }

    fn list_items(
        &mut self,
        span: Span,
        items: &[Sexp<'a>],
        (ty, list): (TypeId, List),
        scope: &Scope<'a, '_>,
    ) -> Pattern {
        let Some((&first, rest)) = items.split_first() else {
            return Pattern {
                kind: PatternKind::Variant(list.empty(), Vec::new()),
                ty,
                span,
            };
        };
        let front = match segment(first) {
            Some(name) if rest.is_empty() => return self.segment_pattern(name, ty, scope),
            Some(name) => self.segment_pattern(name, ty, scope),
            None => self.nested(|this| this.pattern(first, list.element, scope)),
        };
        let parts = vec![
            front,
            self.nested(|this| this.list_items(span, rest, (ty, list), scope)),
        ];
        if segment(first).is_none() {
            return Pattern {
                kind: PatternKind::Variant(list.pair(), parts),
                ty,
                span,
            };
        }
        let is_free = rest.iter().any(|&item| segment(item).is_some());
        self.has_choices |= is_free;
        let cut = if is_free {
            Cut::Anywhere
        } else {
            Cut::BeforeLast(rest.len())
        };
        let kind = PatternKind::Extract(self.checker.list_term(ty, Purpose::Cut(cut), span), parts);
        Pattern { kind, ty, span }
    }

    fn segment_pattern(&mut self, name: Name<'a>, ty: TypeId, scope: &Scope<'a, '_>) -> Pattern {
        if let Some(argument) = self.parameter(name, ty, scope) {
            return argument;
        }
        let kind = match name.text {
            "" | "_" => PatternKind::Wildcard,
            text if text.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
                self.variable_pattern(name, ty, scope)
            }
            text => {
                self.error(
                    Code::Syntax,
                    name.span,
                    format!("expected a variable after `..`, found `{text}`"),
                );
                PatternKind::Wildcard
            }
        };
        Pattern {
            kind,
            ty,
            span: name.span,
        }
    }

    /// `..xs` splices a variable in, and `..(f x)` any expression.
    pub fn list_expr(
        &mut self,
        span: Span,
        mut items: Items<'a>,
        expected: Option<TypeId>,
    ) -> Expr {
        let types = &self.checker.program.types;
        let mut own = expected.filter(|&ty| ty == TypeId::UNKNOWN || types[ty].list().is_some());
        let converts = |&(&(from, to), _): &(&(TypeId, TypeId), _)| {
            Some(to) == expected && types[from].list().is_some()
        };
        if let (None, Some(other)) = (own, expected) {
            let sources: Vec<_> = self
                .checker
                .program
                .converters
                .iter()
                .filter(converts)
                .collect();
            own = match sources[..] {
                [] => {
                    self.refuse_list(span, other);
                    Some(TypeId::UNKNOWN)
                }
                [(&(only, _), _)] => Some(only),
                _ => None,
            };
        }
        let (mut args, mut spliced) = (Vec::new(), Vec::new());
        while let Some(item) = items.next() {
            let element = own.map(|ty| {
                self.checker.program.types[ty]
                    .list()
                    .map_or(TypeId::UNKNOWN, |list| list.element)
            });
            let arg = match segment(item)
                .map(|name| (name, name.text.is_empty().then(|| items.next())))
            {
                None => self.expr(item, element),
                Some((name, None)) => self.variable_expr(name, own),
                Some((_, Some(Some(list)))) => self.expr(list, own),
                Some((_, Some(None))) => {
                    self.error(Code::Syntax, item.span(), "expected a list after `..`");
                    return self.faulty_expr(span);
                }
            };
            spliced.push(segment(item).is_some());
            own = own.or_else(|| match segment(item) {
                Some(_) => Some(self.list_operand(&arg).map_or(TypeId::UNKNOWN, |_| arg.ty)),
                None => Some(self.checker.list_type(arg.ty, span)),
            });
            args.push(arg);
        }
        if own.is_none() {
            self.error(
                Code::TypeMismatch,
                span,
                "nothing here says what this list holds",
            );
        } else if spliced.iter().filter(|&&spliced| spliced).count() > MAX_PARAMS {
            self.error(
                Code::Limit,
                span,
                format!("this splices more lists than the limit of {MAX_PARAMS}"),
            );
        }
        let Some(ty) = own.filter(|&ty| ty != TypeId::UNKNOWN) else {
            return self.faulty_expr(span);
        };
        let list = self.list_call(ty, ListFunction::Build(spliced.into()), args, span);
        self.convert(list, Form::List.word(), expected)
    }

    fn list_call(
        &mut self,
        list: TypeId,
        function: ListFunction,
        args: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let term = self
            .checker
            .list_term(list, Purpose::Function(function), span);
        Expr {
            kind: ExprKind::Call(term, args),
            ty: self.checker.program.terms[term].result,
            span,
        }
    }

    /// The list that an expression must be.
    fn list_operand(&mut self, operand: &Expr) -> Option<List> {
        let ty = &self.checker.program.types[operand.ty];
        let list = ty.list();
        if list.is_none() && operand.ty != TypeId::UNKNOWN {
            self.error(
                Code::TypeMismatch,
                operand.span,
                format!("expected a list, but this has type `{}`", ty.name),
            );
        }
        list
    }

    fn malformed(&mut self, form: Form, span: Span) -> Expr {
        self.error(
            Code::Syntax,
            span,
            format!("expected `{}`", form.syntax().usage),
        );
        self.faulty_expr(span)
    }

    pub fn length_expr(&mut self, span: Span, items: Items<'a>, expected: Option<TypeId>) -> Expr {
        let Some([list]) = items.exactly() else {
            return self.malformed(Form::Length, span);
        };
        let list = self.expr(list, None);
        if self.list_operand(&list).is_none() {
            return self.faulty_expr(span);
        }
        let length = self.list_call(list.ty, ListFunction::Length, vec![list], span);
        self.convert(length, Form::Length.word(), expected)
    }

    pub fn map_expr(&mut self, span: Span, items: Items<'a>, expected: Option<TypeId>) -> Expr {
        let Some([name, list]) = items.exactly().filter(|[name, _]| name.atom().is_some()) else {
            return self.malformed(Form::Map, span);
        };
        let mapped = self
            .checker
            .term_named(name_of(name))
            .filter(|&term| self.takes(term, name.span(), 1));
        let element = mapped.map_or(TypeId::UNKNOWN, |term| {
            self.checker.program.terms[term].params[0].ty
        });
        let from = self.checker.list_type(element, name.span());
        let list = self.expr(list, Some(from));
        let (Some(mapped), false) = (mapped, from == TypeId::UNKNOWN) else {
            return self.faulty_expr(span);
        };
        if self.checker.program.terms[mapped].flags.multi {
            self.error(
                Code::Multi,
                name.span(),
                format!("`{name}` is `multi`, so it has no one result to put in a list"),
            );
            return self.faulty_expr(span);
        }
        let term = self.map_term(mapped, from, span);
        let call = Expr {
            kind: ExprKind::Call(term, vec![list]),
            ty: self.checker.program.terms[term].result,
            span,
        };
        self.convert(call, Form::Map.word(), expected)
    }

    /// A term with the rules `(map (list)) => (list)` and
    /// `(map (list item ..rest)) => (list (mapped item) ..(map rest))`.
    fn map_term(&mut self, mapped: TermId, from: TypeId, span: Span) -> TermId {
        let list = self.checker.program.types[from]
            .list()
            .expect("it is a list");
        let types = [list.element, from];
        let vars = types.map(|ty| Var {
            name: String::new(),
            ty,
            span,
            written: false,
        });
        let [item, rest] = [0, 1].map(|var| Expr {
            kind: ExprKind::Var(VarId(var)),
            ty: types[var as usize],
            span,
        });
        let binds = [0, 1].map(|var| Pattern {
            kind: PatternKind::Bind(VarId(var)),
            ty: types[var as usize],
            span,
        });

        let first = self.call(mapped, span, vec![item]);
        let to = self.checker.list_type(first.ty, span);
        let of_mapped = self.checker.program.terms[mapped].flags;
        let flags = Flags {
            pure: of_mapped.pure,
            partial: of_mapped.partial,
            rec: true,
            ..Flags::default()
        };
        let origin = Origin::Match {
            owner: self.owner,
            must_be_exhaustive: true,
        };
        let term = self.checker.program.terms.push(Term {
            constructor: Some(Constructor::Rules),
            maps: Some(mapped),
            ..Term::new(
                Form::Map.word().to_owned(),
                span,
                params([from]),
                to,
                flags,
                origin,
            )
        });
        let others = Expr {
            kind: ExprKind::Call(term, vec![rest]),
            ty: to,
            span,
        };
        let arms = [
            (list.empty(), vec![], vec![], &[][..]),
            (
                list.pair(),
                binds.into(),
                vec![first, others],
                &[false, true],
            ),
        ];
        for (variant, fields, args, spliced) in arms {
            let body = self.list_call(to, ListFunction::Build(spliced.into()), args, span);
            let program = &mut self.checker.program;
            let rule = program.rules.push(Rule {
                term,
                name: None,
                span,
                pattern_span: span,
                priority: 0,
                priority_span: None,
                vars: vars.iter().cloned().collect(),
                args: vec![Pattern {
                    kind: PatternKind::Variant(variant, fields),
                    ty: from,
                    span,
                }],
                guards: Vec::new(),
                body,
                distinct_by: None,
                costing: None,
            });
            program.terms[term].rules.push(rule);
        }
        term
    }
}
