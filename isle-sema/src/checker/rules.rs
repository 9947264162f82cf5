//! Checks one rule: its head, guards and right side, and the variables that they share.

use isle_syntax::ast::{self, Flags, Name};
use isle_syntax::forms::{Form, Place};
use isle_syntax::{Code, Diagnostic, Items, Sexp, Span};

use super::scope::Scope;
use super::{Checker, MAX_EXPRS_IN_RULE, MAX_PATTERNS_IN_RULE, count};
use crate::{
    Constructor, Expectation, Expr, ExprKind, Guard, Literal, Pattern, PatternKind, Rule, Symbol,
    Table, TermId, TypeId, Var, VarId,
};

/// A variable in sight. Each use of a macro has a scope of its own; the rule's is 0.
#[derive(Clone, Copy)]
pub(super) struct Visible<'a> {
    pub scope: u32,
    pub name: &'a str,
    pub var: VarId,
}

/// The state of checking one rule, test or macro.
pub(super) struct Body<'c, 'a> {
    pub checker: &'c mut Checker<'a>,
    /// The term whose rule this is.
    pub owner: Option<TermId>,
    pub flags: Flags,
    pub vars: Table<VarId, Var>,
    pub visible: Vec<Visible<'a>>,
    /// Variables that an earlier alternative of an enclosing `or` bound.
    pub from_alternatives: Vec<Visible<'a>>,
    /// The variables of the `not`s that have ended, and how many are open.
    pub negated: Vec<Visible<'a>>,
    pub negations: usize,
    pub last_scope: u32,
    pub in_guard: bool,
    pub in_cost: bool,
    pub in_comm: bool,
    /// In a test, or in the expression of `islec eval`.
    pub in_test: bool,
    pub commutative_terms: usize,
    /// Inside a `match`: the first variable that its arms bind.
    pub arm_start: Option<VarId>,
    pub has_choices: bool,
    /// The variables that were reported as named like a term, and where. A use clears the doubt.
    pub doubted: Vec<(VarId, Span)>,
    pub depth: usize,
    pub patterns_left: usize,
    pub exprs_left: usize,
    /// Where a fault in the size of the whole is reported.
    pub span: Span,
    pub failed: bool,
}

pub(super) fn name_of(atom: Sexp<'_>) -> Name<'_> {
    Name {
        text: atom.text(),
        span: atom.span(),
    }
}

impl<'a> Checker<'a> {
    /// The form that a word starts in this place, unless it yields to a term of this program.
    pub(super) fn form_named(&self, place: Place, word: &str) -> Option<Form> {
        Form::find(place, word, |word| {
            self.program.term_names.contains_key(word)
        })
    }

    /// The other items of a list that is this form in this program.
    pub(super) fn parts_of<'s>(&self, list: Sexp<'s>, form: Form) -> Option<Items<'s>> {
        let parts = list.parts_of(form)?;
        self.form_named(form.syntax().place, form.word())
            .and(Some(parts))
    }

    /// A rule's pattern may stand inside `(comm ...)` as a whole.
    pub(super) fn without_comm(&self, pattern: Sexp<'a>) -> (Sexp<'a>, bool) {
        match self.parts_of(pattern, Form::Comm).and_then(Items::exactly) {
            Some([inner]) => (inner, true),
            _ => (pattern, false),
        }
    }

    /// A rule's `(cost E)`, its pattern and its guards. The reader takes a cost for the pattern, since
    /// it cannot know whether a term has that name.
    pub(super) fn left_side<'r>(
        &self,
        rule: &'r ast::Rule<'a>,
    ) -> (Option<Sexp<'a>>, Sexp<'a>, &'r [Sexp<'a>]) {
        match rule.guards.split_first() {
            Some((&pattern, guards)) if self.parts_of(rule.pattern, Form::Cost).is_some() => {
                (Some(rule.pattern), pattern, guards)
            }
            _ => (None, rule.pattern, &rule.guards),
        }
    }

    pub(super) fn check_rule(&mut self, rule: &ast::Rule<'a>, span: Span) {
        let (cost, pattern, guards) = self.left_side(rule);
        let pattern_span = pattern.span();
        let (pattern, in_comm) = self.without_comm(pattern);
        let Some((head, items)) = pattern.call() else {
            self.lost_rules = true;
            return self.error(
                Code::Syntax,
                pattern_span,
                "a rule's pattern starts with the term that it defines: `(term argument...)`"
                    .to_owned(),
            );
        };
        if let Some(name) = rule.name
            && let first = *self.rule_names.entry(name.text).or_insert(name.span)
            && first != name.span
        {
            let message = format!("two rules are named `{}`", name.text);
            self.report(
                Diagnostic::warning(Code::DuplicateRuleName, message)
                    .at(name.span)
                    .label(first, "the first is here"),
            );
        }
        let owner = self.declared_term(name_of(head));
        self.lost_rules |= owner.is_none();
        if owner.is_some_and(|term| self.program.terms[term].params.len() > super::MAX_PARAMS) {
            return;
        }
        let mut body = Body::new(self, owner, pattern_span);
        if let Some(term) = owner {
            body.check_head(term, head.span(), rule);
        }
        body.in_comm = in_comm;
        let args = body.argument_patterns(owner, head.span(), items, &Scope::RULE);
        body.in_comm = false;
        if in_comm {
            body.warn_unless_commuted(0, pattern_span);
        }
        let mut guards: Vec<Guard> = guards
            .iter()
            .filter_map(|&guard| body.guard(guard))
            .collect();
        let own_cost = body.own_cost(cost, &mut guards);
        let distinct_by = body
            .has_choices
            .then(|| body.distinguishing_variables(&args, &guards));
        let result = owner.map_or(TypeId::UNKNOWN, |term| {
            body.checker.program.terms[term].result
        });
        // It is too late for the winner to fail.
        body.flags.partial &= !body.flags.cheapest;
        let right = body.expr(rule.body, Some(result));
        let costing = own_cost.map(|own| body.costing(own, &right, rule));
        let Body { vars, failed, .. } = body;
        let Some(term) = owner else { return };
        if failed {
            return self.program.terms[term].incomplete = true;
        }
        let id = self.program.rules.push(Rule {
            term,
            name: rule.name.map(|name| (name.text.to_owned(), name.span)),
            span,
            pattern_span,
            priority: rule.priority.map_or(0, |(priority, _)| priority),
            priority_span: rule.priority.map(|(_, span)| span),
            vars,
            args,
            guards,
            body: right,
            distinct_by,
            costing,
        });
        self.program.terms[term].rules.push(id);
    }
}

impl<'c, 'a> Body<'c, 'a> {
    /// Without an owner, anything may be called.
    pub fn new(checker: &'c mut Checker<'a>, owner: Option<TermId>, span: Span) -> Self {
        let anything = Flags {
            multi: true,
            partial: true,
            ..Flags::default()
        };
        Body {
            flags: owner.map_or(anything, |term| checker.program.terms[term].flags),
            checker,
            owner,
            vars: Table::default(),
            visible: Vec::new(),
            from_alternatives: Vec::new(),
            negated: Vec::new(),
            negations: 0,
            last_scope: 0,
            in_guard: false,
            in_cost: false,
            in_comm: false,
            in_test: false,
            commutative_terms: 0,
            arm_start: None,
            has_choices: false,
            doubted: Vec::new(),
            depth: 0,
            patterns_left: MAX_PATTERNS_IN_RULE,
            exprs_left: MAX_EXPRS_IN_RULE,
            span,
            failed: false,
        }
    }

    pub fn fail(&mut self, error: Diagnostic) {
        self.failed = true;
        // Once a limit is reached the rest goes unread, and its variables would seem unknown.
        if self.patterns_left > 0 && self.exprs_left > 0 {
            self.checker.report(error);
        }
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.fail(Diagnostic::error(code, message).at(span));
    }

    pub fn expect(&mut self, span: Span, ty: TypeId, in_pattern: bool) {
        self.failed |= ty == TypeId::UNKNOWN;
        if let Some(index) = &mut self.checker.index {
            index.expectations.push(Expectation {
                span,
                ty,
                in_pattern,
            });
        }
    }

    /// Whether two types agree; if not, says so.
    pub fn agree(&mut self, what: &str, span: Span, found: TypeId, expected: TypeId) -> bool {
        if found == TypeId::UNKNOWN || expected == TypeId::UNKNOWN {
            self.failed = true;
        } else if found != expected {
            let message = format!(
                "expected `{}`, but `{what}` has type `{}`",
                self.checker.type_name(expected),
                self.checker.type_name(found)
            );
            let error = Diagnostic::error(Code::TypeMismatch, message).at(span);
            self.fail(self.with_unfit_converter(error, found, expected));
        }
        found == expected
    }

    /// Names the converter between two types, if its term has other types.
    fn with_unfit_converter(&self, mut error: Diagnostic, from: TypeId, to: TypeId) -> Diagnostic {
        let program = &self.checker.program;
        let Some(term) = program
            .converters
            .get(&(from, to))
            .map(|&id| &program.terms[id])
        else {
            return error;
        };
        if (term.params[0].ty, term.result) == (from, to) {
            return error;
        }
        let [takes, gives] = [term.params[0].ty, term.result].map(|ty| self.checker.type_name(ty));
        error.message += &format!(
            ", and the converter `{}` goes from `{takes}` to `{gives}`",
            term.name
        );
        error.label(term.span, "the converter is declared here")
    }

    /// Whether a term is given as many arguments as it takes; if not, says so.
    pub fn takes(&mut self, term: TermId, span: Span, given: usize) -> bool {
        let term = &self.checker.program.terms[term];
        let right = term.params.len() == given;
        if !right {
            let message = format!(
                "`{}` takes {}, but is given {given}",
                term.name,
                count(term.params.len(), "argument")
            );
            self.fail(
                Diagnostic::error(Code::ArgumentCount, message)
                    .at(span)
                    .label(term.span, "declared here"),
            );
        }
        right
    }

    pub fn find_variable(&self, scope: u32, name: &str) -> Option<VarId> {
        self.visible
            .iter()
            .rev()
            .find(|visible| visible.scope == scope && visible.name == name)
            .map(|visible| visible.var)
    }

    pub fn new_variable(&mut self, name: &str, span: Span, ty: TypeId, written: bool) -> VarId {
        self.vars.push(Var {
            name: name.to_owned(),
            ty,
            span,
            written,
        })
    }

    pub fn mention_variable(&mut self, span: Span, var: VarId) {
        let Var {
            span: binder, ty, ..
        } = self.vars[var];
        self.checker.mention(span, Symbol::Var { binder, ty });
    }

    /// Notes that a bound variable is used, which shows that it was meant as one.
    pub fn use_variable(&mut self, var: VarId) {
        for (_, span) in self.doubted.extract_if(.., |(doubted, _)| *doubted == var) {
            let diagnostics = &mut self.checker.diagnostics;
            let is_doubt = |found: &Diagnostic| {
                found.code == Code::MisleadingVariable && found.span() == Some(span)
            };
            if let Some(position) = diagnostics.iter().rposition(is_doubt) {
                diagnostics.remove(position);
            }
        }
    }

    fn check_head(&mut self, term: TermId, span: Span, rule: &ast::Rule<'a>) {
        let term = &self.checker.program.terms[term];
        if let Some(Constructor::Extern(function)) = &term.constructor {
            let message = format!(
                "`{}` has an extern constructor, so it cannot have rules",
                term.name
            );
            self.fail(
                Diagnostic::error(Code::DuplicateDefinition, message)
                    .at(span)
                    .label(function.span, "the constructor is here"),
            );
        } else if let (true, Some((_, span))) = (term.flags.multi, rule.priority) {
            let message = format!(
                "`{}` is `multi`: all its matching rules fire, so they have no priority",
                term.name
            );
            self.fail(Diagnostic::error(Code::Multi, message).at(span).fix(
                "remove the priority",
                span,
                "",
            ));
        }
    }

    fn distinguishing_variables(&mut self, args: &[Pattern], guards: &[Guard]) -> Vec<VarId> {
        let written = self
            .visible
            .iter()
            .filter(|visible| visible.scope == 0)
            .map(|visible| visible.var);
        let (once, mut vars): (Vec<VarId>, _) =
            written.partition(|&var| self.checker.program.types[self.vars[var].ty].once);
        let varying = if self.flags.multi && !once.is_empty() {
            self.varying_variables(args, guards)
        } else {
            Vec::new()
        };
        let may_differ = |var: &VarId| varying.contains(var);
        if let Some(var) = once.into_iter().find(may_differ) {
            let message = format!(
                "this rule gives a result for each distinct binding, but `{}` is `once` and cannot be compared",
                self.vars[var].name
            );
            self.fail(
                Diagnostic::error(Code::Multi, message)
                    .at(self.vars[var].span)
                    .note("write a rule for each alternative or order"),
            );
        }
        vars.sort();
        vars
    }

    /// The variables that can have several values while the rest stay as they are.
    fn varying_variables(&self, args: &[Pattern], guards: &[Guard]) -> Vec<VarId> {
        let is_multi = |term: TermId| self.checker.program.terms[term].flags.multi;
        let mut branching: Vec<&Pattern> = Vec::new();
        for pattern in args.iter().chain(guards.iter().map(|guard| &guard.pattern)) {
            pattern.walk(&mut |inner| match inner.kind {
                PatternKind::Or(_) | PatternKind::On(..) => branching.push(inner),
                PatternKind::Extract(term, _) if is_multi(term) => branching.push(inner),
                _ => {}
            });
        }
        for guard in guards {
            guard.expr.walk(&mut |expr| {
                branching.extend(
                    matches!(expr.kind, ExprKind::Call(term, _) if is_multi(term))
                        .then_some(&guard.pattern),
                )
            });
        }
        let mut varying = Vec::new();
        for pattern in branching {
            pattern.walk(&mut |inner| {
                if let PatternKind::Bind(var) = inner.kind {
                    varying.push(var)
                }
            });
        }
        varying
    }

    fn guard(&mut self, guard: Sexp<'a>) -> Option<Guard> {
        self.in_guard = true;
        let span = guard.span();
        let is = |value: bool| Pattern {
            kind: PatternKind::Literal(Literal::Bool(value)),
            ty: TypeId::BOOL,
            span,
        };
        let operands = guard
            .form(Place::Guard)
            .map(|(form, items)| (form, items.clone().exactly::<1>(), items.exactly::<2>()));
        let checked = match operands {
            Some((Form::IfLet, _, Some([pattern, expr]))) => {
                let expr = self.expr(expr, None);
                Some((self.pattern(pattern, expr.ty, &Scope::RULE), expr))
            }
            Some((Form::IfGuard, Some([expr]), _)) => {
                let expr = self.expr(expr, None);
                self.warn_if_infallible(&expr);
                let anything = Pattern {
                    kind: PatternKind::Wildcard,
                    ty: expr.ty,
                    span,
                };
                Some((
                    if expr.ty == TypeId::BOOL {
                        is(true)
                    } else {
                        anything
                    },
                    expr,
                ))
            }
            // No call could stand here, so these need not yield to terms of the same name.
            Some((form @ (Form::When | Form::Unless), Some([expr]), _)) => {
                Some((is(form == Form::When), self.expr(expr, Some(TypeId::BOOL))))
            }
            _ => {
                let error = Diagnostic::error(
                    Code::Syntax,
                    format!("expected a guard: {}", Form::usages(Place::Guard)),
                );
                self.fail(
                    error
                        .at(span)
                        .note("a rule has one right side, which comes last"),
                );
                self.patterns_left = 0;
                None
            }
        };
        self.in_guard = false;
        checked.map(|(pattern, expr)| Guard {
            span,
            pattern,
            expr,
        })
    }

    fn warn_if_infallible(&mut self, guard: &Expr) {
        let mut can_fail = self.failed || guard.ty == TypeId::BOOL;
        guard.walk(&mut |expr| {
            if let ExprKind::Call(term, _) = expr.kind {
                let flags = self.checker.program.terms[term].flags;
                can_fail |= flags.partial || flags.multi;
            }
        });
        if !can_fail {
            let note = format!(
                "it is a `{}`, not a `bool`, and calls nothing `partial`",
                self.checker.type_name(guard.ty)
            );
            self.checker.report(
                Diagnostic::warning(Code::InfallibleGuard, "this guard cannot fail")
                    .at(guard.span)
                    .note(note),
            );
        }
    }
}
