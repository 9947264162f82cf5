//! Looks names up, and suggests one when that fails.

use isle_syntax::ast::{Flags, Name};
use isle_syntax::{Code, Diagnostic};

use super::Checker;
use crate::stdlib::{StdFunction, StdType};
use crate::{
    ConstId, Constructor, Extractor, Origin, Param, RegionId, Symbol, Term, TermId, TypeId,
};

/// The candidate that `name` is most likely a slip for.
pub fn closest_name<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    let allowed = (name.len() / 3).clamp(1, 4);
    let distance = |candidate: &str| {
        if candidate.eq_ignore_ascii_case(name)
            || candidate
                .rsplit_once('.')
                .is_some_and(|(_, variant)| variant == name)
        {
            return Some(0);
        }
        let comparable =
            name.len() > 1 && name.len() <= 100 && candidate.len().abs_diff(name.len()) <= allowed;
        comparable
            .then(|| strsim::osa_distance(name, candidate))
            .filter(|&edits| edits <= allowed)
    };
    let scored = candidates.into_iter().filter_map(|candidate| {
        Some((distance(candidate.as_ref())?, candidate.as_ref().to_owned()))
    });
    scored.min().map(|(_, candidate)| candidate)
}

impl Checker<'_> {
    pub(super) fn unknown(
        &mut self,
        what: &str,
        name: Name<'_>,
        suggest: impl FnOnce(&Self) -> Option<String>,
    ) {
        let stem = name.text.split('.').next().unwrap_or_default();
        if self.doubtful_names.contains(name.text) || self.doubtful_names.contains(stem) {
            return;
        }
        let mut error =
            Diagnostic::error(Code::UnknownName, format!("unknown {what} `{}`", name.text))
                .at(name.span);
        if self.suggestions_left > 0 {
            self.suggestions_left -= 1;
            if what == "term" && StdFunction::named(name.text).is_some() {
                error = error.note("the standard library has it: add `(use std)`");
            } else if let Some(similar) = suggest(self) {
                error = error.fix(format!("did you mean `{similar}`?"), name.span, similar);
            }
        }
        self.report(error);
    }

    pub(super) fn type_named(&mut self, name: Name<'_>) -> TypeId {
        let Some(ty) = self.find_type(name.text) else {
            self.unknown("type", name, |this| {
                closest_name(name.text, this.program.type_names.keys())
            });
            return TypeId::UNKNOWN;
        };
        self.mention(name.span, Symbol::Type(ty));
        ty
    }

    pub(super) fn type_name(&self, ty: TypeId) -> &str {
        &self.program.types[ty].name
    }

    pub(super) fn region_named(&mut self, name: Name<'_>) -> Option<RegionId> {
        let found = self.region_names.get(name.text).copied();
        match found {
            Some(region) => self.mention(name.span, Symbol::Region(region)),
            None => self.unknown("region", name, |this| {
                closest_name(name.text, this.region_names.keys())
            }),
        }
        found
    }

    pub(super) fn constant_named(&mut self, name: Name<'_>) -> Option<ConstId> {
        let found = self.program.constant_names.get(name.text).copied();
        match found {
            Some(constant) => self.mention(name.span, Symbol::Const(constant)),
            None => self.unknown("constant", name, |this| {
                closest_name(name.text, this.program.constant_names.keys())
            }),
        }
        found
    }

    /// A declared term, or one of the standard library, without complaint if there is none.
    pub(super) fn find_term(&mut self, name: Name<'_>) -> Option<TermId> {
        let term = match self.program.term_names.get(name.text) {
            Some(&term) => term,
            None => self.declare_std(name.text)?,
        };
        self.mention(name.span, Symbol::Term(term));
        Some(term)
    }

    pub(super) fn term_named(&mut self, name: Name<'_>) -> Option<TermId> {
        let found = self.find_term(name);
        if found.is_none() {
            self.unknown_term(name);
        }
        found
    }

    pub(super) fn unknown_term(&mut self, name: Name<'_>) {
        self.unknown("term", name, |this| {
            let library = this
                .std_span
                .iter()
                .flat_map(|_| StdFunction::all().map(StdFunction::name));
            closest_name(
                name.text,
                this.program.term_names.keys().cloned().chain(library),
            )
        });
    }

    fn declare_std(&mut self, name: &str) -> Option<TermId> {
        let span = self.std_span?;
        let function = StdFunction::named(name)?;
        let signature = function.signature();
        for &ty in signature.params.iter().chain([&signature.result]) {
            // The library has no terms for a type that the program has defined in its own way.
            self.find_type(ty.name())
                .filter(|&ty| self.program.types[ty].span.is_none())?;
        }
        let type_of = |ty: StdType| self.program.type_names[ty.name()];
        let params = signature
            .params
            .iter()
            .map(|&ty| Param {
                ty: type_of(ty),
                borrowed: false,
            })
            .collect();
        let flags = Flags {
            pure: true,
            partial: signature.partial,
            ..Flags::default()
        };
        let mut term = Term::new(
            name.to_owned(),
            span,
            params,
            type_of(signature.result),
            flags,
            Origin::Std,
        );
        if signature.extractor {
            term.extractor = Some(Extractor::Std(function));
        } else {
            term.constructor = Some(Constructor::Std(function));
        }
        let term = self.program.terms.push(term);
        self.program.term_names.insert(name.to_owned(), term);
        Some(term)
    }
}
