//! Checks `(test ...)` forms, and the lone expression of `islec eval`.

use isle_syntax::forms::Form;
use isle_syntax::{Code, FileId, Items, Sexp, Sources, Span, ast};

use super::Checker;
use super::rules::{Body, name_of};
use super::scope::Scope;
use crate::{ConstId, Constructor, Expr, Extractor, Pattern, PatternKind, Stub, Test, TypeId};

impl<'a> Checker<'a> {
    fn is_fails(&self, item: Sexp<'_>) -> bool {
        self.parts_of(item, Form::Fails)
            .is_some_and(|mut rest| rest.next().is_none())
    }

    pub(super) fn check_test(&mut self, test: &ast::Test<'a>, span: Span) {
        let fails = self.is_fails(test.expected);
        let never = self.parts_of(test.expected, Form::Never);
        let mut body = Body::new(self, None, test.name.span);
        body.in_test = true;
        let pattern = match never.clone().map(Items::exactly) {
            None => test.expected,
            Some(Some([pattern])) => pattern,
            Some(None) => {
                let usage = Form::Never.syntax().usage;
                return body.error(
                    Code::Syntax,
                    test.expected.span(),
                    format!("expected `{usage}`"),
                );
            }
        };
        let (mut constants, mut stubs) = (Vec::new(), Vec::new());
        for (span, items) in &test.stubs {
            match items.clone().exactly() {
                Some([name, value]) if name.text().starts_with('$') => {
                    constants.extend(body.constant_stub(name, value));
                }
                _ => stubs.extend(body.stub(*span, items.clone())),
            }
        }
        let expr = body.expr(test.expr, None);
        let expected = (!fails).then(|| body.pattern(pattern, expr.ty, &Scope::RULE));
        let Body {
            vars,
            failed: false,
            ..
        } = body
        else {
            return;
        };
        let via = test.via.map(|name| (name.text.to_owned(), name.span));
        self.program.tests.push(Test {
            name: test.name.text.to_owned(),
            span,
            vars,
            constants,
            stubs,
            expr,
            expected,
            never: never.is_some(),
            via,
        });
    }

    /// A test may name a rule that comes after it.
    pub(super) fn check_rules_named_by_tests(
        &mut self,
        tests: impl Iterator<Item = &'a ast::Test<'a>>,
    ) {
        for name in tests.filter_map(|test| test.via) {
            if !self.rule_names.contains_key(name.text) {
                self.unknown("rule", name, |this| {
                    super::names::closest_name(name.text, this.rule_names.keys())
                });
            }
        }
    }

    pub(super) fn check_lone_expression(&mut self, sources: &'a Sources, file: FileId) {
        let errors_before = self.diagnostics.len();
        self.diagnostics.extend(sources.syntax_errors(file));
        if self.diagnostics.len() > errors_before {
            return;
        }
        let Some([form]) = sources.forms(file).exactly() else {
            let whole = Span {
                file,
                start: 0,
                end: sources.file(file).text().len() as u32,
            };
            return self.error(Code::Syntax, whole, "expected one expression".to_owned());
        };
        let span = form.span();
        let mut body = Body::new(self, None, span);
        body.in_test = true;
        let expr = body.expr(form, None);
        let Body {
            vars,
            failed: false,
            ..
        } = body
        else {
            return;
        };
        let expected = Some(Pattern {
            kind: PatternKind::Wildcard,
            ty: expr.ty,
            span,
        });
        self.program.tests.push(Test {
            name: String::new(),
            span,
            vars,
            constants: Vec::new(),
            stubs: Vec::new(),
            expr,
            expected,
            never: false,
            via: None,
        });
    }
}

impl<'a> Body<'_, 'a> {
    /// `(stub $NAME value)`
    fn constant_stub(&mut self, name: Sexp<'a>, value: Sexp<'a>) -> Option<(ConstId, Expr)> {
        let id = self.checker.constant_named(name_of(name));
        self.failed |= id.is_none();
        let ty = self.checker.program.constants[id?].ty;
        Some((id?, self.expr(value, Some(ty))))
    }

    /// `(stub (f input...) output...)`. Where `f` has both kinds of extern, `(extractor f input)`
    /// picks the extractor.
    fn stub(&mut self, span: Span, mut items: Items<'a>) -> Option<Stub> {
        let Some((mut head, mut inputs)) = items.next().and_then(Sexp::call) else {
            self.error(
                Code::Syntax,
                span,
                "expected `(stub (term argument...) value)`",
            );
            return None;
        };
        let asks_for_extractor = head.text() == "extractor"
            && !self.checker.program.term_names.contains_key("extractor");
        if asks_for_extractor {
            head = inputs.next().unwrap_or(head);
        }
        let Some(id) = self.checker.term_named(name_of(head)) else {
            self.failed = true;
            return None;
        };
        let term = &self.checker.program.terms[id];
        let params: Vec<TypeId> = term.params.iter().map(|param| param.ty).collect();
        let (extractor, input_types, output_types) = match (&term.constructor, &term.extractor) {
            (Some(Constructor::Extern(_)), _) if !asks_for_extractor => {
                (false, params, vec![term.result])
            }
            (_, Some(Extractor::Extern { .. })) => (true, vec![term.result], params),
            _ => {
                self.error(
                    Code::BadStub,
                    head.span(),
                    format!("`{}` is not an extern, so it needs no stub", term.name),
                );
                return None;
            }
        };
        let can_fail = term.flags.multi
            || if extractor {
                !term.extractor_is_total()
            } else {
                term.flags.partial
            };
        let fails = items
            .clone()
            .exactly()
            .is_some_and(|[only]| self.checker.is_fails(only));
        if fails && !can_fail {
            self.error(Code::BadStub, span, format!("`{head}` cannot fail"));
        }
        let mut values = |given: Items<'a>, types: Vec<TypeId>, what: &str| {
            if given.clone().count() != types.len() {
                self.error(
                    Code::BadStub,
                    span,
                    format!("a stub of `{head}` has {}", super::count(types.len(), what)),
                );
            }
            given
                .zip(types)
                .map(|(value, ty)| self.expr(value, Some(ty)))
                .collect()
        };
        let inputs = values(inputs, input_types, "input");
        let outputs = (!fails).then(|| values(items, output_types, "value"));
        Some(Stub {
            span,
            term: id,
            extractor,
            inputs,
            outputs,
        })
    }
}
