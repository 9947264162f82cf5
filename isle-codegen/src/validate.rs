//! Reports, at the ISLE source, the names that would make the generated Rust invalid.

use isle_sema::{Constructor, ExternFunction, Origin, Program, Term, TypeKind};
use isle_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::names;

/// What generated code defines or relies on in its module.
const RESERVED: &[&str] = &[
    "ConstructorVec",
    "Context",
    "ContextIter",
    "ContextIterWrapper",
    "IntoContextIter",
    "Length",
    "MAX_ISLE_RETURNS",
    "None",
    "Option",
    "RuleInfo",
    "Some",
    "core",
    "ctx",
    "log",
    "result",
    "returns",
    "seen",
    "str",
];

/// The variables of the code for regions. A constant or a tuple struct would hijack them.
const RESERVED_BY_REGIONS: &[&str] = &[
    "data", "fuel", "map", "node", "other", "out", "root", "state", "step",
];

struct Validator<'a> {
    program: &'a Program,
    diagnostics: Vec<Diagnostic>,
}

pub(crate) fn validate(program: &Program) -> Vec<Diagnostic> {
    let mut validator = Validator {
        program,
        diagnostics: Vec::new(),
    };
    validator.items();
    validator.terms();
    validator.diagnostics
}

impl Validator<'_> {
    fn not_a_name(&mut self, what: &str, name: &str, span: Span) {
        let error = Diagnostic::error(
            "rust-name",
            format!("the {what} `{name}` appears in Rust, so its name must be a Rust identifier"),
        );
        self.diagnostics.push(error.at(span).note("use letters, digits and `_`; any keyword will do but `self`, `Self`, `super` and `crate`"));
    }

    fn identifier(&mut self, what: &str, name: &str, span: Span) -> bool {
        let valid = names::is_identifier(name);
        if !valid {
            self.not_a_name(what, name, span);
        }
        valid
    }

    fn items(&mut self) {
        let program = self.program;
        let by_regions = RESERVED_BY_REGIONS
            .iter()
            .filter(|_| !program.regions.is_empty());
        let mut taken: FxHashMap<String, Option<Span>> = (RESERVED.iter().chain(by_regions))
            .map(|&name| (name.to_owned(), None))
            .collect();
        for (id, term) in program.terms.iter() {
            if matches!(term.origin, Origin::Declared) && !term.rules.is_empty() {
                taken.insert(names::constructor(program, id), Some(term.span));
            }
        }
        for ty in program.types.values().filter(|ty| ty.region.is_some()) {
            taken.insert(format!("rewrite_{}", ty.name), ty.span);
        }
        let mut claim = |this: &mut Self, name: String, span: Span| {
            let first = if ["isle_", "constructor_", "rewrite_"]
                .iter()
                .any(|start| name.starts_with(start))
            {
                Some(None)
            } else {
                taken.insert(name.clone(), Some(span))
            };
            let Some(first) = first else { return };
            let error = Diagnostic::error(
                "rust-name",
                format!("the generated Rust already has something named `{name}`"),
            )
            .at(span);
            this.diagnostics.push(
                first
                    .into_iter()
                    .fold(error, |error, first| error.label(first, "because of this")),
            );
        };
        for (id, region) in program.regions.iter() {
            if names::is_keyword(&region.name) {
                let message = format!(
                    "the region `{}` becomes a lifetime, so its name cannot be a Rust keyword",
                    region.name
                );
                self.diagnostics
                    .push(Diagnostic::error("rust-name", message).at(region.span));
            } else if self.identifier("region", &region.name, region.span) {
                claim(self, names::arena(program, id), region.span);
            }
            if id.0 == 0 {
                claim(self, "OutOfFuel".to_owned(), region.span);
            }
        }
        for (id, ty) in program.types.iter() {
            let Some(span) = ty.span else { continue };
            match &ty.kind {
                TypeKind::Primitive(rust)
                    if !names::is_identifier(rust)
                        && syn::parse_str::<syn::Type>(rust).is_err() =>
                {
                    self.diagnostics.push(
                        Diagnostic::error("rust-name", format!("`{rust}` is not a Rust type"))
                            .at(span),
                    );
                }
                TypeKind::Enum(_) | TypeKind::Struct(_)
                    if self.identifier("type", &ty.name, span) =>
                {
                    claim(self, ty.name.clone(), span);
                    if ty.region.is_some() {
                        claim(self, names::data_name(program, id), span);
                    }
                }
                _ => {}
            }
        }
        for constant in program.constants.values() {
            let path = &constant.name[1..];
            let is_path = || !names::is_keyword(path) && syn::parse_str::<syn::Path>(path).is_ok();
            let namesake = program.type_names.get(path).map(|&ty| &program.types[ty]);
            // Other types, and most reserved names with capitals, are not values in Rust.
            let can_clash = path.starts_with(char::is_lowercase)
                || path == "Some"
                || namesake.is_some_and(|ty| {
                    ty.region.is_some() || matches!(ty.kind, TypeKind::Struct(_))
                });
            if !names::is_identifier(path) && !is_path() {
                self.not_a_name("constant", &constant.name, constant.span);
            } else if can_clash {
                claim(self, path.to_owned(), constant.span);
            }
        }
    }

    fn terms(&mut self) {
        let program = self.program;
        let mut methods: FxHashMap<&str, (&ExternFunction, &Term, Option<bool>)> =
            FxHashMap::default();
        for (id, term) in program.terms.iter() {
            match (&term.origin, &term.constructor) {
                (Origin::Variant(variant), _) => {
                    if !program.is_struct(id) {
                        self.identifier("variant", &variant.name, term.span);
                    }
                    for (name, span) in &variant.field_names {
                        self.identifier("field", name, *span);
                    }
                }
                (Origin::Declared, Some(Constructor::Rules))
                    if !names::is_identifier(&names::constructor(program, id)) =>
                {
                    self.not_a_name("term", &term.name, term.span);
                }
                _ => {}
            }
            let constructor = term.extern_constructor().map(|function| (function, None));
            let extractor = term
                .extern_extractor()
                .map(|function| (function, Some(term.extractor_is_total())));
            for (function, kind) in constructor.into_iter().chain(extractor) {
                self.identifier("extern function", &function.name, function.span);
                if let Some(region) = program
                    .regions
                    .values()
                    .find(|region| region.name == function.name)
                {
                    let error = Diagnostic::error(
                        "rust-name",
                        format!("`Context` already has a method `{}`", function.name),
                    );
                    self.diagnostics.push(
                        error
                            .at(function.span)
                            .label(region.span, "it gives the arena of this region"),
                    );
                }
                let (first, first_term, first_kind) = *methods
                    .entry(&function.name)
                    .or_insert((function, term, kind));
                let signature = |term: &Term, kind: Option<bool>| {
                    (
                        term.result,
                        term.flags.multi,
                        kind,
                        kind.is_none() && term.flags.partial,
                    )
                };
                if first_term.params != term.params
                    || signature(first_term, first_kind) != signature(term, kind)
                {
                    let error = Diagnostic::error(
                        "rust-name",
                        format!(
                            "the extern function `{}` would have two signatures",
                            function.name
                        ),
                    );
                    self.diagnostics.push(
                        error
                            .at(function.span)
                            .label(first.span, "the other is here"),
                    );
                }
            }
        }
    }
}
