//! Checks patterns against the type of the value that they match.

use isle_syntax::ast::Name;
use isle_syntax::forms::{Form, Place};
use isle_syntax::{Code, Diagnostic, Items, Kind, MAX_DEPTH, Sexp, Span};

use super::literals::Fixed;
use super::rules::{Body, Visible, name_of};
use super::scope::Scope;
use super::{MAX_PATTERNS, MAX_PATTERNS_IN_RULE};
use crate::{Extractor, Pattern, PatternKind, TermId, TypeId, VarId};

/// Stands for as many `_` as a term has arguments left.
pub(super) const REST: &str = "..";

impl<'a> Body<'_, 'a> {
    pub fn pattern(&mut self, pattern: Sexp<'a>, ty: TypeId, scope: &Scope<'a, '_>) -> Pattern {
        let span = pattern.span();
        if !self.spend_pattern() {
            return Pattern {
                kind: PatternKind::Wildcard,
                ty,
                span,
            };
        }
        self.expect(span, ty, true);
        let kind = match pattern.kind() {
            Kind::Atom => match self.parameter(name_of(pattern), ty, scope) {
                Some(argument) => return argument,
                None => self.atom_pattern(pattern, ty, scope),
            },
            Kind::Binding => {
                if let Some(name) = pattern
                    .items()
                    .next()
                    .filter(|name| name.is_number() || name.text().starts_with(['$', '"']))
                {
                    self.error(
                        Code::Syntax,
                        name.span(),
                        format!("expected a variable before `@`, found `{name}`"),
                    );
                }
                PatternKind::And(self.nested(|this| {
                    pattern
                        .items()
                        .map(|part| this.pattern(part, ty, scope))
                        .collect()
                }))
            }
            Kind::List => self.compound_pattern(pattern, ty, scope),
        };
        Pattern { kind, ty, span }
    }

    fn spend_pattern(&mut self) -> bool {
        if self.patterns_left == 1 {
            self.refuse(format!("with its macros expanded, this has more patterns than the limit of {MAX_PATTERNS_IN_RULE}"));
        } else if self.checker.patterns_left == 1 {
            self.refuse(format!("with their macros expanded, the rules have more patterns than the limit of {MAX_PATTERNS}"));
        }
        self.checker.patterns_left = self.checker.patterns_left.saturating_sub(1);
        self.patterns_left = self
            .patterns_left
            .saturating_sub(1)
            .min(self.checker.patterns_left);
        self.failed |= self.patterns_left == 0;
        self.patterns_left > 0
    }

    fn refuse(&mut self, message: String) {
        self.error(Code::Limit, self.span, message);
        self.patterns_left = 0;
    }

    pub fn nested<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            self.refuse(format!(
                "with its macros expanded, this is nested deeper than the limit of {MAX_DEPTH}"
            ));
        }
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        checked
    }

    fn atom_pattern(&mut self, atom: Sexp<'a>, ty: TypeId, scope: &Scope<'a, '_>) -> PatternKind {
        let name = name_of(atom);
        if name.text == "_" || name.text == REST {
            return PatternKind::Wildcard;
        }
        match self.fixed(atom, Some(ty)) {
            Some((Fixed::Literal(literal), _)) => PatternKind::Literal(literal),
            Some((Fixed::Const(constant), _)) => PatternKind::Const(constant),
            Some((Fixed::Faulty, _)) => PatternKind::Wildcard,
            None => self.variable_pattern(name, ty, scope),
        }
    }

    pub fn variable_pattern(
        &mut self,
        name: Name<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let is_refused = self.refuse_bare_variant(name);
        let kind = self.variable(scope.id, name, ty);
        if !is_refused {
            self.warn_if_misleading(name, ty, &kind, scope);
        }
        if let PatternKind::Bind(var) | PatternKind::Equal(var) = kind {
            self.mention_variable(name.span, var);
        }
        kind
    }

    /// A variable may be meant as a test; or, in an arm, as a new name.
    fn warn_if_misleading(
        &mut self,
        name: Name<'a>,
        ty: TypeId,
        kind: &PatternKind,
        scope: &Scope<'a, '_>,
    ) {
        let (program, text) = (&self.checker.program, name.text);
        let warning =
            |message: String| Diagnostic::warning(Code::MisleadingVariable, message).at(name.span);
        if let PatternKind::Equal(var) = *kind {
            if scope.id == 0 && self.arm_start.is_some_and(|first| var < first) {
                let found = warning(format!(
                    "`{text}` is bound already, so this arm matches only an equal value"
                ));
                self.checker.report(
                    found
                        .label(self.vars[var].span, "bound here")
                        .note("to bind the value, choose another name"),
                );
            }
            return;
        }
        let is_test = |name: &str| {
            program
                .term_names
                .get(name)
                .map(|&term| &program.terms[term])
                .is_some_and(|term| {
                    term.params.is_empty()
                        && term.result == ty
                        && (term.extractor.is_some() || term.variant().is_some())
                })
        };
        let mut meant = is_test(text).then(|| format!("({text})"));
        if text.starts_with(char::is_uppercase) {
            let variant = Some(format!("{}.{text}", program.types[ty].name))
                .filter(|name| is_test(name))
                .map(|term| format!("({term})"));
            let constant = Some(format!("${text}")).filter(|name| {
                program
                    .constant_names
                    .get(name)
                    .is_some_and(|&id| program.constants[id].ty == ty)
            });
            let boolean = Some(text.to_lowercase())
                .filter(|word| ty == TypeId::BOOL && (word == "true" || word == "false"));
            meant = meant.or(variant).or(constant).or(boolean);
        }
        // These are names only because ISLE lets nearly anything be one.
        let is_odd = text.contains('.')
            || text.contains("::")
            || !text.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if is_odd && meant.is_none() && !self.failed {
            self.checker.report(warning(format!(
                "`{text}` is a variable here, and matches anything"
            )));
        } else if let Some(meant) = meant {
            // With a capital, it reads like a variant or a constant wherever else it stands too.
            if let (PatternKind::Bind(var), false) = (kind, text.starts_with(char::is_uppercase)) {
                self.doubted.push((*var, name.span));
            }
            self.checker.report(
                warning(format!("`{text}` is a variable here, and matches anything")).fix(
                    format!("did you mean `{meant}`?"),
                    name.span,
                    meant,
                ),
            );
        }
    }

    /// Whether a name reads as `Type.Variant`; if so, says that it needs parentheses.
    pub fn refuse_bare_variant(&mut self, name: Name<'a>) -> bool {
        if !name.text.contains(['.', ':']) {
            return false;
        }
        let bare = name
            .text
            .replace("::", ".")
            .split_once('.')
            .is_some_and(|(ty, _)| self.checker.program.type_names.contains_key(ty));
        if bare {
            let fixed = format!("({})", name.text.replace("::", "."));
            let error = Diagnostic::error(
                Code::BareVariant,
                format!("`{}` without parentheses would be a variable", name.text),
            );
            self.fail(
                error
                    .at(name.span)
                    .fix(format!("write `{fixed}`"), name.span, fixed),
            );
        }
        bare
    }

    /// Binds a variable, or compares with it if it is bound already.
    pub fn variable(&mut self, scope: u32, name: Name<'a>, ty: TypeId) -> PatternKind {
        if let Some(var) = self.find_variable(scope, name.text) {
            if self.agree(name.text, name.span, self.vars[var].ty, ty)
                && self.checker.program.types[ty].once
            {
                let error = Diagnostic::error(
                    Code::UsedTwice,
                    format!(
                        "`{}` is a `once` value, so no other can equal it",
                        name.text
                    ),
                );
                self.fail(
                    error
                        .at(name.span)
                        .label(self.vars[var].span, "first bound here"),
                );
            }
            self.use_variable(var);
            return PatternKind::Equal(var);
        }
        self.refuse_negated(scope, name);
        let shared = self
            .from_alternatives
            .iter()
            .rev()
            .find(|other| other.scope == scope && other.name == name.text);
        let var = match shared.map(|other| other.var) {
            Some(var) => {
                self.agree_across_alternatives(var, name, ty);
                var
            }
            None => self.new_variable(name.text, name.span, ty, scope == 0),
        };
        self.visible.push(Visible {
            scope,
            name: name.text,
            var,
        });
        PatternKind::Bind(var)
    }

    fn agree_across_alternatives(&mut self, var: VarId, name: Name<'a>, ty: TypeId) {
        let first = &self.vars[var];
        if first.ty != ty && ![first.ty, ty].contains(&TypeId::UNKNOWN) {
            let error = Diagnostic::error(
                Code::OrBindings,
                format!("the alternatives bind `{}` at different types", name.text),
            )
            .label(
                name.span,
                format!("a `{}` here", self.checker.type_name(ty)),
            )
            .label(
                first.span,
                format!("a `{}` here", self.checker.type_name(first.ty)),
            );
            self.fail(error);
        }
    }

    fn compound_pattern(
        &mut self,
        pattern: Sexp<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let Some((head, items)) = pattern.call() else {
            self.error(
                Code::Syntax,
                pattern.span(),
                "expected a term's name after this `(`",
            );
            self.argument_patterns(None, pattern.span(), pattern.items(), scope);
            return PatternKind::Wildcard;
        };
        let name = name_of(head);
        let form = self.checker.form_named(Place::Pattern, name.text);
        match (form, self.checker.find_term(name)) {
            (Some(Form::And), declared) => {
                if let Some(term) = declared {
                    let error = Diagnostic::error(
                        Code::AmbiguousAnd,
                        "`and` in a pattern always joins patterns, but a term has that name",
                    );
                    self.fail(
                        error
                            .at(name.span)
                            .label(self.checker.program.terms[term].span, "rename this term"),
                    );
                }
                PatternKind::And(
                    self.nested(|this| items.map(|part| this.pattern(part, ty, scope)).collect()),
                )
            }
            (_, Some(term)) => self.converted_pattern(term, pattern, items, ty, scope),
            (Some(Form::Or), None) => {
                self.nested(|this| this.alternatives(pattern.span(), items, ty, scope))
            }
            (Some(Form::Not), None) => {
                self.nested(|this| this.negation(pattern.span(), items, ty, scope))
            }
            (Some(Form::ListPattern), None) => self.list_pattern(pattern.span(), items, ty, scope),
            (Some(Form::Range), None) => self.range(pattern.span(), items, ty, scope),
            (Some(Form::Comm), None) => {
                let outer = (
                    std::mem::replace(&mut self.in_comm, true),
                    self.commutative_terms,
                );
                let inner = self.nested(|this| {
                    items
                        .map(|part| this.pattern(part, ty, scope))
                        .collect::<Vec<_>>()
                });
                self.in_comm = outer.0;
                if scope.id == 0 {
                    self.warn_unless_commuted(outer.1, name.span);
                }
                if inner.len() != 1 {
                    self.error(Code::Syntax, pattern.span(), "`comm` takes one pattern");
                }
                PatternKind::And(inner)
            }
            (_, None) => {
                self.checker.unknown_term(name);
                self.argument_patterns(None, name.span, items, scope);
                self.failed = true;
                PatternKind::Wildcard
            }
        }
    }

    /// `before` is the count of commutative terms where the `comm` began.
    pub fn warn_unless_commuted(&mut self, before: usize, span: Span) {
        if self.commutative_terms == before && !self.failed {
            let warning = Diagnostic::warning(
                Code::IdleComm,
                "this `comm` does nothing: no term inside it is commutative",
            );
            self.checker.report(warning.at(span).note("declare one with `(commutative TERM 0 1)`; a rule's own arguments are never swapped"));
        }
    }

    fn alternatives(
        &mut self,
        span: Span,
        items: Items<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        self.has_choices = true;
        let (visible_before, shared_before, outer_scopes) = (
            self.visible.len(),
            self.from_alternatives.len(),
            self.last_scope,
        );
        let mut alternatives: Vec<(Pattern, Vec<VarId>)> = Vec::new();
        for item in items {
            let pattern = self.pattern(item, ty, scope);
            // The locals of macros used inside the alternative end with it.
            let bound: Vec<Visible<'a>> = self
                .visible
                .drain(visible_before..)
                .filter(|visible| visible.scope <= outer_scopes)
                .collect();
            alternatives.push((pattern, bound.iter().map(|visible| visible.var).collect()));
            for visible in bound {
                if !self.from_alternatives[shared_before..]
                    .iter()
                    .any(|known| known.var == visible.var)
                {
                    self.from_alternatives.push(visible);
                }
            }
        }
        if alternatives.is_empty() {
            self.error(Code::Syntax, span, "`or` needs at least one alternative");
        }
        for visible in self.from_alternatives.split_off(shared_before) {
            if let Some((lacking, _)) = alternatives
                .iter()
                .find(|(_, bound)| !bound.contains(&visible.var))
            {
                let error = Diagnostic::error(
                    Code::OrBindings,
                    format!(
                        "the alternatives bind different variables: not all of them bind `{}`",
                        visible.name
                    ),
                )
                .label(
                    lacking.span,
                    format!("this does not bind `{}`", visible.name),
                )
                .label(self.vars[visible.var].span, "bound here");
                self.fail(error);
            }
            self.visible.push(visible);
        }
        PatternKind::Or(
            alternatives
                .into_iter()
                .map(|(pattern, _)| pattern)
                .collect(),
        )
    }

    fn converted_pattern(
        &mut self,
        term: TermId,
        pattern: Sexp<'a>,
        items: Items<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let (program, span) = (&self.checker.program, pattern.span());
        let own = program.terms[term].result;
        if own != ty {
            let converter = self.converter(own, ty).filter(|&id| {
                program.terms[id].result == ty && program.terms[id].params[0].ty != ty
            });
            if let Some(converter) = converter.filter(|&id| {
                program.terms[id].extractor.is_some()
                    || program.terms[id].variant().is_some()
                    || self.in_test && program.takes_node(id)
            }) {
                if let Some(index) = &mut self.checker.index {
                    index.conversions.push((span, converter));
                }
                return self.term_pattern(converter, span, &[pattern], scope);
            }
            self.agree(&program.terms[term].name.clone(), span, own, ty);
        }
        let args = self.spread_rest(Some(term), items);
        self.term_pattern(term, span, &args, scope)
    }

    /// The arguments of a term, with a `..` repeated for each that is left out.
    fn spread_rest(&mut self, term: Option<TermId>, items: Items<'a>) -> Vec<Sexp<'a>> {
        let mut args: Vec<Sexp<'a>> = items.collect();
        let is_rest = |arg: &Sexp<'_>| arg.atom() == Some(REST);
        if let (Some(term), Some(position)) = (term, args.iter().position(is_rest)) {
            let rest = args.remove(position);
            if let Some(second) = args.iter().find(|arg| is_rest(arg)) {
                self.error(
                    Code::Syntax,
                    second.span(),
                    "a term's arguments can have only one `..`",
                );
            }
            let missing = self.checker.program.terms[term]
                .params
                .len()
                .saturating_sub(args.len());
            args.splice(position..position, std::iter::repeat_n(rest, missing));
        }
        args
    }

    /// The arguments of a rule's head; or, without a term, patterns read just for their variables.
    pub fn argument_patterns(
        &mut self,
        term: Option<TermId>,
        span: Span,
        items: Items<'a>,
        scope: &Scope<'a, '_>,
    ) -> Vec<Pattern> {
        let items = self.spread_rest(term, items);
        let term = term.filter(|&term| self.takes(term, span, items.len()));
        let check = |(position, item): (usize, Sexp<'a>)| {
            let ty = term.map_or(TypeId::UNKNOWN, |term| {
                self.checker.program.terms[term].params[position].ty
            });
            self.pattern(item, ty, scope)
        };
        items.into_iter().enumerate().map(check).collect()
    }

    fn term_pattern(
        &mut self,
        id: TermId,
        span: Span,
        args: &[Sexp<'a>],
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        if !(self.takes(id, span, args.len()) && self.can_extract(id, span)) {
            self.failed = true;
            args.iter()
                .for_each(|&arg| drop(self.pattern(arg, TypeId::UNKNOWN, scope)));
            return PatternKind::Wildcard;
        }
        let term = &self.checker.program.terms[id];
        let (ty, is_variant) = (term.result, term.variant().is_some());
        let swapped = term
            .commutative
            .filter(|declared| declared.always || self.in_comm)
            .map(|declared| declared.positions);
        self.commutative_terms += usize::from(swapped.is_some());
        let swapped = swapped.filter(|positions| {
            positions
                .iter()
                .any(|&position| !matches!(args[position].atom(), Some("_" | REST)))
        });
        // Swapped values go to hidden variables and are matched later. So that tests stay in the
        // order written, those after them wait too; a macro's body has an order of its own.
        let in_place = swapped.map_or(args.len(), |[first, _]| first);
        let (kind, hidden) = if matches!(term.extractor, Some(Extractor::Macro(_))) {
            let given = |(position, &arg)| {
                (!swapped.is_some_and(|positions| positions.contains(&position))).then_some(arg)
            };
            self.expand(
                id,
                span,
                &args.iter().enumerate().map(given).collect::<Vec<_>>(),
                swapped.is_some(),
                scope,
            )
        } else {
            let mut hidden = vec![None; swapped.map_or(0, |_| in_place)];
            let mut parts = Vec::with_capacity(args.len());
            for (position, &arg) in args.iter().enumerate() {
                let (ty, span) = (
                    self.checker.program.terms[id].params[position].ty,
                    arg.span(),
                );
                parts.push(if position < in_place {
                    self.nested(|this| this.pattern(arg, ty, scope))
                } else {
                    let var = self.new_variable("", span, ty, false);
                    hidden.push(Some(var));
                    Pattern {
                        kind: PatternKind::Bind(var),
                        ty,
                        span,
                    }
                });
            }
            (
                if is_variant {
                    PatternKind::Variant(id, parts)
                } else {
                    PatternKind::Extract(id, parts)
                },
                hidden,
            )
        };
        let Some([first, second]) = swapped else {
            return kind;
        };
        let mut parts = vec![Pattern { kind, ty, span }];
        match (hidden[first], hidden[second]) {
            (Some(a), Some(b)) if self.vars[a].ty == self.vars[b].ty => parts.push(Pattern {
                kind: PatternKind::Swap(a, b),
                ty,
                span,
            }),
            _ if self.failed => {}
            _ => {
                let term = &self.checker.program.terms[id];
                let message = format!(
                    "`{}` is commutative, so its macro must use both those parameters, at one type",
                    term.name
                );
                self.error(Code::BadDeclaration, term.span, message);
            }
        }
        self.has_choices = true;
        for (&arg, var) in args.iter().zip(hidden) {
            let Some(var) = var else { continue };
            let inner = self.nested(|this| this.pattern(arg, this.vars[var].ty, scope));
            parts.push(Pattern {
                kind: PatternKind::On(var, Box::new(inner)),
                ty,
                span,
            });
        }
        PatternKind::And(parts)
    }

    fn can_extract(&mut self, id: TermId, span: Span) -> bool {
        if self.in_test && self.checker.program.takes_node(id) {
            return true;
        }
        let term = &self.checker.program.terms[id];
        let (code, message) = match term.extractor {
            Some(Extractor::Macro(_)) => return self.checker.macros.contains_key(&id),
            None if term.is_undefined()
                || self.checker.doubtful_names.contains(&*term.name)
                    && term.variant().is_none() =>
            {
                return false;
            }
            None if term.variant().is_none() => (
                Code::NoExtractor,
                format!(
                    "`{}` has no extractor, so a pattern cannot use it",
                    term.name
                ),
            ),
            _ if term.flags.multi && (!self.flags.multi || self.arm_start.is_some()) => {
                (Code::Multi, self.multi_misuse(id))
            }
            _ => return true,
        };
        self.fail(
            Diagnostic::error(code, message)
                .at(span)
                .label(term.span, "declared here"),
        );
        false
    }

    pub fn multi_misuse(&self, term: TermId) -> String {
        let place = if self.arm_start.is_some() {
            "an arm of a `match` or `if` cannot"
        } else {
            "only a rule of a `multi` term can"
        };
        format!(
            "`{}` is `multi`, so {place} use it",
            self.checker.program.terms[term].name
        )
    }
}
