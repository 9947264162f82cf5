//! Declares terms and constants, and attaches externs, macros, converters and commutativity.

use isle_syntax::ast::{self, Definition, DefinitionKind, Name};
use isle_syntax::{Code, Diagnostic, Sexp, Span};
use rustc_hash::FxHashMap;

use super::patterns::REST;
use super::{Checker, MAX_PARAMS, Macro, count};
use crate::{
    Commutative, Constant, Constructor, ExternFunction, Extractor, Origin, Param, Symbol, Term,
    TermId, TypeId,
};

fn extern_function(name: Name<'_>) -> ExternFunction {
    ExternFunction {
        name: name.text.to_owned(),
        span: name.span,
    }
}

fn mentions(pattern: Sexp<'_>, name: &str) -> bool {
    let parts = pattern.call().map_or(pattern.items(), |(_, args)| args);
    pattern
        .atom()
        .is_some_and(|text| text.strip_prefix(REST).unwrap_or(text) == name)
        || { parts }.any(|part| mentions(part, name))
}

impl<'a> Checker<'a> {
    pub(super) fn declare_terms(
        &mut self,
        definitions: impl Iterator<Item = &'a Definition<'a>> + Clone,
    ) -> FxHashMap<TermId, Macro<'a>> {
        for definition in definitions.clone() {
            match &definition.kind {
                DefinitionKind::Decl(decl) => self.declare_term(decl),
                DefinitionKind::ExternConst { name, ty } => self.declare_constant(*name, *ty),
                DefinitionKind::Use { library } if library.text == "std" => {
                    self.std_span = Some(library.span);
                    self.program.uses_std = true;
                }
                DefinitionKind::Use { library } => {
                    self.unknown("library", *library, |_| Some("std".to_owned()))
                }
                _ => {}
            }
        }
        let mut macros = FxHashMap::default();
        let mut converter_spans = FxHashMap::default();
        for definition in definitions.clone() {
            match &definition.kind {
                DefinitionKind::ExternConstructor { term, function } => {
                    self.attach_constructor(*term, *function)
                }
                DefinitionKind::ExternExtractor {
                    term,
                    function,
                    infallible,
                } => {
                    self.attach_extractor(
                        *term,
                        Extractor::Extern {
                            function: extern_function(*function),
                            infallible: *infallible,
                        },
                    );
                }
                DefinitionKind::Macro {
                    name,
                    params,
                    pattern,
                } => {
                    macros.extend(self.attach_macro(*name, params, *pattern, definition.span));
                }
                DefinitionKind::Convert { from, to, term } => {
                    self.declare_converter(*from, *to, *term, &mut converter_spans)
                }
                _ => {}
            }
        }
        for definition in definitions {
            match &definition.kind {
                DefinitionKind::Rule(rule) => self.note_rule(self.left_side(rule).1),
                DefinitionKind::Decl(decl) => self.check_lending(decl),
                DefinitionKind::Commutative {
                    term,
                    positions,
                    always,
                } => self.declare_commutative(*term, *positions, *always),
                _ => {}
            }
        }
        macros
    }

    fn declare_term(&mut self, decl: &ast::Decl<'a>) {
        let name = decl.name;
        let params: Vec<Param> = decl.params.iter().map(|param| self.param(*param)).collect();
        let result = self.type_of(decl.result);
        if decl.result.borrowed {
            self.error(
                Code::BorrowEscapes,
                decl.result.ty.span,
                format!("a borrowed `{}` cannot be returned", decl.result.ty.text),
            );
        }
        if params.len() > MAX_PARAMS {
            self.error(
                Code::Limit,
                name.span,
                format!(
                    "`{}` has more parameters than the limit of {MAX_PARAMS}",
                    name.text
                ),
            );
        }
        if decl.flags.multi && decl.flags.partial {
            self.error(
                Code::BadDeclaration,
                name.span,
                format!(
                    "`{}` cannot be `partial`: a `multi` term can already give no result",
                    name.text
                ),
            );
        }
        if let Some(&first) = self.program.term_names.get(name.text) {
            self.mention(name.span, Symbol::Term(first));
            let first = &self.program.terms[first];
            if first.variant().is_none() {
                self.redefined(
                    format!("the term `{}` is declared twice", name.text),
                    name.span,
                    first.span,
                );
            } else if first.params != params
                || first.result != result
                || decl.flags.multi
                || decl.flags.partial
            {
                let message = format!(
                    "this declaration of `{}` does not agree with its type",
                    name.text
                );
                self.report(
                    Diagnostic::error(Code::BadDeclaration, message)
                        .at(name.span)
                        .label(first.span, "defined here"),
                );
            }
            return;
        }
        let mut term = Term::new(
            name.text.to_owned(),
            name.span,
            params,
            result,
            decl.flags,
            Origin::Declared,
        );
        term.incomplete = self.doubtful_names.contains(name.text) || term.params.len() > MAX_PARAMS;
        let term = self.program.terms.push(term);
        self.program.term_names.insert(name.text.to_owned(), term);
        self.mention(name.span, Symbol::Term(term));
    }

    fn param(&mut self, param: ast::Param<'_>) -> Param {
        let ty = self.type_of(param);
        let once = self.program.types[ty].once;
        Param {
            ty,
            borrowed: param.borrowed && once,
        }
    }

    fn declare_constant(&mut self, name: Name<'a>, ty: ast::Param<'a>) {
        let ty = self.type_of(ty);
        if matches!(name.text, "$true" | "$false") {
            if ty != TypeId::BOOL && ty != TypeId::UNKNOWN {
                self.error(
                    Code::TypeMismatch,
                    name.span,
                    format!("`{}` is a `bool`", name.text),
                );
            }
            return;
        }
        if self.program.types[ty].once {
            self.error(
                Code::BadDeclaration,
                name.span,
                format!(
                    "a constant cannot have the `once` type `{}`",
                    self.type_name(ty)
                ),
            );
        }
        let constant = match self.program.constant_names.get(name.text) {
            Some(&first) => {
                let Constant {
                    ty: first_ty, span, ..
                } = self.program.constants[first];
                if first_ty != ty {
                    self.redefined(
                        format!("the constant `{}` is declared with two types", name.text),
                        name.span,
                        span,
                    );
                }
                first
            }
            None => self.program.constants.push(Constant {
                name: name.text.to_owned(),
                span: name.span,
                ty,
            }),
        };
        self.program
            .constant_names
            .insert(name.text.to_owned(), constant);
        self.mention(name.span, Symbol::Const(constant));
    }

    /// A term that definitions can be attached to.
    pub(super) fn declared_term(&mut self, name: Name<'_>) -> Option<TermId> {
        let term = self.term_named(name)?;
        let what = match self.program.terms[term].origin {
            Origin::Declared => return Some(term),
            Origin::Std => "part of the standard library",
            _ => "defined by its type",
        };
        self.error(
            Code::DuplicateDefinition,
            name.span,
            format!(
                "`{}` is {what}, and cannot be given another meaning",
                name.text
            ),
        );
        None
    }

    fn attach_constructor(&mut self, name: Name<'a>, function: Name<'a>) {
        let Some(term) = self.declared_term(name) else {
            return;
        };
        match &self.program.terms[term].constructor {
            Some(Constructor::Extern(first)) => self.redefined(
                format!("`{}` has two constructors", name.text),
                name.span,
                first.span,
            ),
            _ => {
                self.program.terms[term].constructor =
                    Some(Constructor::Extern(extern_function(function)))
            }
        }
    }

    fn attach_extractor(&mut self, name: Name<'a>, extractor: Extractor) -> Option<TermId> {
        let id = self.declared_term(name)?;
        let term = &mut self.program.terms[id];
        if let Some(
            Extractor::Macro(span)
            | Extractor::Extern {
                function: ExternFunction { span, .. },
                ..
            },
        ) = term.extractor
        {
            self.redefined(
                format!("`{}` has two extractors", name.text),
                name.span,
                span,
            );
            return None;
        }
        let lends = matches!(extractor, Extractor::Extern { .. })
            && term.params.iter().any(|param| param.borrowed);
        term.extractor = Some(extractor);
        if lends {
            self.error(
                Code::BorrowEscapes,
                name.span,
                format!(
                    "the extractor `{}` cannot return a borrowed value",
                    name.text
                ),
            );
        }
        Some(id)
    }

    fn attach_macro(
        &mut self,
        name: Name<'a>,
        params: &'a [Name<'a>],
        pattern: Sexp<'a>,
        span: Span,
    ) -> Option<(TermId, Macro<'a>)> {
        let id = self.attach_extractor(name, Extractor::Macro(span))?;
        let term = &self.program.terms[id];
        let (declared, multi, decl_span) = (term.params.len(), term.flags.multi, term.span);
        if multi {
            self.error(
                Code::BadDeclaration,
                name.span,
                format!(
                    "`{}` is `multi`, so its extractor must be `extern`",
                    name.text
                ),
            );
        }
        if declared != params.len() {
            let message = format!(
                "`{}` is declared with {}, but its macro has {}",
                name.text,
                count(declared, "parameter"),
                params.len()
            );
            self.report(
                Diagnostic::error(Code::ArgumentCount, message)
                    .at(name.span)
                    .label(decl_span, "declared here"),
            );
            return None;
        }
        for (position, param) in params.iter().enumerate().take(MAX_PARAMS) {
            if let Some(first) = params[..position]
                .iter()
                .find(|first| first.text == param.text && first.text != "_")
            {
                self.redefined(
                    format!("`{}` has two parameters named `{}`", name.text, param.text),
                    param.span,
                    first.span,
                );
            }
        }
        Some((
            id,
            Macro {
                params,
                pattern,
                ignored: (0..params.len())
                    .filter(|&position| {
                        params[position].text == "_" || !mentions(pattern, params[position].text)
                    })
                    .collect(),
                used: false.into(),
            },
        ))
    }

    fn declare_converter(
        &mut self,
        from: ast::Param<'a>,
        to: ast::Param<'a>,
        name: Name<'a>,
        spans: &mut FxHashMap<(TypeId, TypeId), Span>,
    ) {
        let types = (self.type_of(from), self.type_of(to));
        let [from, to] = [types.0, types.1].map(|ty| self.type_name(ty).to_owned());
        let Some(id) = self.term_named(name) else {
            return;
        };
        let term = &self.program.terms[id];
        let mentioned =
            term.params
                .iter()
                .map(|param| param.ty)
                .chain([term.result, types.0, types.1]);
        if mentioned.clone().any(|ty| ty == TypeId::UNKNOWN) {
            return;
        }
        if let Some(first) = spans.insert(types, name.span) {
            self.redefined(
                format!("there are two converters from `{from}` to `{to}`"),
                name.span,
                first,
            );
        } else if term.params.len() != 1 {
            let message = format!(
                "to convert, `{}` must take one `{from}` and give a `{to}`",
                name.text
            );
            self.report(
                Diagnostic::error(Code::TypeMismatch, message)
                    .at(name.span)
                    .label(term.span, "declared here"),
            );
        } else {
            self.program.converters.insert(types, id);
        }
    }

    fn declare_commutative(&mut self, name: Name<'a>, mut positions: [usize; 2], always: bool) {
        let Some(id) = self.term_named(name) else {
            return;
        };
        positions.sort();
        let term = &mut self.program.terms[id];
        let fault = match positions.map(|position| term.params.get(position)) {
            _ if term.commutative.is_some() => "it is already".to_owned(),
            _ if term.extractor.is_none() && term.variant().is_none() => {
                "it is not an extractor, a macro or a variant".to_owned()
            }
            _ if positions[0] == positions[1] => "the two positions are the same".to_owned(),
            [Some(first), Some(second)] if first.ty != second.ty => {
                "the two arguments have different types".to_owned()
            }
            [Some(first), Some(_)] if self.program.types[first.ty].once => {
                "the arguments are `once` values".to_owned()
            }
            [Some(_), Some(_)] => {
                return term.commutative = Some(Commutative { positions, always });
            }
            _ => format!(
                "it has {}, and positions count from 0",
                count(term.params.len(), "argument")
            ),
        };
        self.error(
            Code::BadDeclaration,
            name.span,
            format!("`{}` cannot be declared commutative: {fault}", name.text),
        );
    }

    /// Lets rules call a term whose own rules come later.
    fn note_rule(&mut self, pattern: Sexp<'a>) {
        if let Some((head, _)) = self.without_comm(pattern).0.call()
            && let Some(&term) = self.program.term_names.get(head.text())
            && let term @ Term {
                origin: Origin::Declared,
                constructor: None,
                ..
            } = &mut self.program.terms[term]
        {
            term.constructor = Some(Constructor::Rules);
        }
    }

    pub(super) fn check_terms_are_defined(&mut self) {
        let undefined = self
            .program
            .terms
            .values()
            .filter(|term| term.is_undefined() && !term.incomplete);
        self.diagnostics.extend(undefined.map(|term| {
            Diagnostic::error(
                Code::UndefinedTerm,
                format!(
                    "`{}` is declared, but has no rules, extractor or extern",
                    term.name
                ),
            )
            .at(term.span)
        }));
    }
}
