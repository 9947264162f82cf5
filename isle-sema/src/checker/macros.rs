//! Expands extractor macros while their uses are checked.
//!
//! An argument is checked where the body names its parameter, but in the scope of the caller. The
//! body's own variables are in a scope that belongs to that one use.

use isle_syntax::ast::Name;
use isle_syntax::{Code, Diagnostic, Severity, Sexp, Span};

use super::Checker;
use super::rules::Body;
use super::scope::{Expansion, Scope};
use crate::{Pattern, PatternKind, Symbol, TermId, TypeId, VarId};

impl<'a> Body<'_, 'a> {
    /// If the name is a parameter of the macro being expanded, the pattern that it stands for.
    pub fn parameter(
        &mut self,
        name: Name<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> Option<Pattern> {
        let expansion = scope.expansion.as_ref()?;
        let Name { text, span } = name;
        let position = expansion
            .params
            .iter()
            .position(|param| param.text == text && text != "_")?;
        let param = expansion.params[position];
        for span in [param.span, span] {
            self.checker.mention(
                span,
                Symbol::Var {
                    binder: param.span,
                    ty,
                },
            );
        }
        let mark = (expansion.term, Some(position));
        if let Some(arg) = expansion.args[position] {
            let pattern = self.pattern(arg, ty, expansion.caller);
            return Some(self.marked(pattern, param.span, mark));
        }
        let kind = self.variable(scope.id, name, ty);
        if matches!(kind, PatternKind::Equal(_)) && expansion.swaps {
            let message = format!(
                "`{}` is commutative, so its macro can match `{text}` only once",
                self.checker.program.terms[expansion.term].name
            );
            self.error(Code::BadDeclaration, param.span, message);
        }

        Some(self.marked(Pattern { kind, ty, span }, param.span, mark))
    }

    /// Adds a wildcard by which the verifier finds the pattern again, if it has asked for that.
    fn marked(&mut self, pattern: Pattern, key: Span, mark: (TermId, Option<usize>)) -> Pattern {
        if !self.checker.marks_macros {
            return pattern;
        }
        self.checker.program.macro_marks.insert(key, mark);
        let Pattern { ty, span, .. } = pattern;
        let wildcard = Pattern {
            kind: PatternKind::Wildcard,
            ty,
            span: key,
        };
        Pattern {
            kind: PatternKind::And(vec![wildcard, pattern]),
            ty,
            span,
        }
    }

    /// An argument that the macro ignores looks like a test, but is never made.
    fn warn_if_a_test(&mut self, term: TermId, arg: Sexp<'a>, caller: &Scope<'a, '_>) {
        if let Some(expansion) = &caller.expansion
            && let Some(position) = expansion
                .params
                .iter()
                .position(|param| arg.atom() == Some(param.text))
        {
            return expansion.args[position]
                .into_iter()
                .for_each(|outer| self.warn_if_a_test(term, outer, expansion.caller));
        }
        let is_new_name = |text: &str| {
            !text.starts_with(['$', '#', '"'])
                && !matches!(text, "true" | "false")
                && self.find_variable(caller.id, text).is_none()
        };
        if arg.is_number() || !arg.atom().is_some_and(is_new_name) {
            let term = &self.checker.program.terms[term];
            let warning = Diagnostic::warning(
                Code::IgnoredArgument,
                format!(
                    "this is never tested: the macro `{}` does not use that parameter",
                    term.name
                ),
            );
            self.checker
                .report(warning.at(arg.span()).label(term.span, "declared here"));
        }
    }

    /// The macro's body for these arguments, and for each that is missing, its variable.
    pub fn expand(
        &mut self,
        term: TermId,
        span: Span,
        args: &[Option<Sexp<'a>>],
        swaps: bool,
        caller: &Scope<'a, '_>,
    ) -> (PatternKind, Vec<Option<VarId>>) {
        let definition = &self.checker.macros[&term];
        definition.used.set(true);

        if caller.is_within(term) {
            let message = format!(
                "the macro `{}` uses itself, so it never finishes expanding",
                self.checker.program.terms[term].name
            );
            self.fail(Diagnostic::error(Code::RecursiveMacro, message).at(span));
            self.patterns_left = 0;
            return (PatternKind::Wildcard, vec![None; args.len()]);
        }
        for arg in definition
            .ignored
            .iter()
            .filter_map(|&position| args[position])
        {
            self.warn_if_a_test(term, arg, caller);
        }
        self.last_scope += 1;
        let scope = Scope {
            id: self.last_scope,
            expansion: Some(Expansion {
                term,
                params: definition.params,
                args,
                swaps,
                caller,
            }),
        };
        let body = self.pattern(
            definition.pattern,
            self.checker.program.terms[term].result,
            &scope,
        );
        let key = self.checker.program.terms[term].span;
        (
            self.marked(body, key, (term, None)).kind,
            definition
                .params
                .iter()
                .filter(|_| swaps)
                .map(|param| self.find_variable(scope.id, param.text))
                .collect(),
        )
    }
}

impl Checker<'_> {
    pub(super) fn check_unused_macros(&mut self) {
        let mut macros: Vec<_> = self.macros.iter().collect();
        macros.sort_by_key(|&(&term, _)| std::cmp::Reverse(term));
        for (&term, definition) in macros {
            if !definition.used.get() {
                let span = definition.pattern.span();
                let first = self.diagnostics.len();
                Body::new(self, None, span).expand(
                    term,
                    span,
                    &vec![None; definition.params.len()],
                    false,
                    &Scope::RULE,
                );
                let found = self.diagnostics.split_off(first);
                self.diagnostics
                    .extend(found.into_iter().filter(|fault| fault.code != Code::Limit));
                // Released rule sets hold macros that only make sense in another set.
                for fault in self.diagnostics[first..].iter_mut().filter(|fault| {
                    fault.code != Code::RecursiveMacro && fault.code != Code::UnknownName
                }) {
                    fault.severity = Severity::Warning;
                    fault
                        .notes
                        .push("no rule uses this macro; any that did would be an error".to_owned());
                }
            }
        }
    }
}
