//! Checks the patterns that test a value and bind nothing: `range` and `not`.

use isle_syntax::ast::{Flags, Name};
use isle_syntax::{Code, Diagnostic, Integer, Items, Sexp, Span};

use super::rules::Body;
use super::scope::Scope;
use crate::clauses::{MAX_NEGATED_WAYS, ways};
use crate::stdlib::{StdFunction, StdOp, StdType};
use crate::{Extractor, IntType, Origin, PatternKind, Term, TypeId};

impl<'a> Body<'_, 'a> {
    /// A range is an extractor of the library, made for these ends.
    pub fn range(
        &mut self,
        span: Span,
        items: Items<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let Some(ends) = items.exactly::<2>() else {
            self.error(Code::Syntax, span, "expected `(range LOW HIGH)`");
            return PatternKind::Wildcard;
        };
        let own = &self.checker.program.types[ty];
        let Some(int) = own.int_type().filter(|_| !own.once) else {
            if ty != TypeId::UNKNOWN {
                let message = format!(
                    "a range matches one of Rust's integer types, and `{}` is none",
                    own.name
                );
                self.error(Code::TypeMismatch, span, message);
            }
            return PatternKind::Wildcard;
        };
        let ends = ends.map(|end| scope.argument(end));
        let Some(low) = self.range_end(ends[0], int) else {
            return PatternKind::Wildcard;
        };
        let Some(high) = self.range_end(ends[1], int) else {
            return PatternKind::Wildcard;
        };
        if low > high {
            let error = Diagnostic::error(
                Code::LiteralRange,
                format!("this range is empty: {low} is above {high}"),
            );
            self.fail(
                error
                    .at(span)
                    .note("the low end comes first, and both ends are included"),
            );
        }
        let terms = &mut self.checker.program.terms;
        let term = *self
            .checker
            .ranges
            .entry((ty, low, high))
            .or_insert_with(|| {
                let (name, flags) = (
                    format!("range {low} {high}"),
                    Flags {
                        pure: true,
                        ..Flags::default()
                    },
                );
                let function = StdFunction {
                    ty: StdType::Int(int),
                    op: StdOp::Range(low, high),
                };
                terms.push(Term {
                    extractor: Some(Extractor::Std(function)),
                    ..Term::new(name, span, Vec::new(), ty, flags, Origin::Std)
                })
            });
        PatternKind::Extract(term, Vec::new())
    }

    /// An end is not wrapped as other literals are, since that would move it past the other.
    fn range_end(&mut self, end: Option<Sexp<'a>>, int: IntType) -> Option<Integer> {
        // A macro that is checked by itself has no arguments.
        self.failed |= end.is_none();
        let end = end?;
        let (code, message) = match Integer::parse(end.text()) {
            Ok(value) if int.wrap(value.bits()) == value => return Some(value),
            _ if !end.is_number() => (
                Code::Syntax,
                format!("expected an integer literal as the end of a range, found `{end}`"),
            ),
            Err(fault) => (Code::LiteralRange, format!("`{end}` {fault}")),
            Ok(_) => (
                Code::LiteralRange,
                format!(
                    "`{end}` is outside `{}`, which runs from {} to {}",
                    int.name,
                    int.least(),
                    int.greatest()
                ),
            ),
        };
        self.error(code, end.span(), message);
        None
    }

    pub fn negation(
        &mut self,
        span: Span,
        items: Items<'a>,
        ty: TypeId,
        scope: &Scope<'a, '_>,
    ) -> PatternKind {
        let Some([inner]) = items.exactly() else {
            self.error(Code::Syntax, span, "`not` takes one pattern");
            return PatternKind::Wildcard;
        };
        let (visible_before, had_choices) = (self.visible.len(), self.has_choices);
        let shared = std::mem::take(&mut self.from_alternatives);
        self.negations += 1;
        let inner = self.pattern(inner, ty, scope);
        self.negations -= 1;
        (self.from_alternatives, self.has_choices) = (shared, had_choices);
        self.negated.extend(self.visible.drain(visible_before..));
        if ways(&inner, 2) > MAX_NEGATED_WAYS {
            let message = format!(
                "the alternatives and orders in this `not` combine in more ways than the limit of {MAX_NEGATED_WAYS}"
            );
            self.error(Code::Limit, span, message);
        }
        PatternKind::Not(Box::new(inner))
    }

    /// Whether a name that is not in sight was bound inside a `not`; if so, says that it is gone.
    pub fn refuse_negated(&mut self, scope: u32, name: Name<'a>) -> bool {
        let found = self
            .negated
            .iter()
            .find(|negated| negated.scope == scope && negated.name == name.text);
        let Some(var) = found
            .map(|negated| negated.var)
            .filter(|_| self.negations == 0)
        else {
            return false;
        };
        let message = format!(
            "`{}` is first named inside a `not`, which binds nothing",
            name.text
        );
        let error = Diagnostic::error(Code::UnknownName, message)
            .at(name.span)
            .label(self.vars[var].span, "this is another variable");
        self.fail(error.note("to compare with it, bind it before the `not`"));
        true
    }
}
