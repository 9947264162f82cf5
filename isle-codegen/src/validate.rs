//! Reports, at the ISLE source, the names that would make the generated Rust invalid.

use std::ops::RangeInclusive;

use isle_sema::{Constructor, ExternFunction, Origin, Program, Term, Type, TypeId, TypeKind};
use isle_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::names;

/// What generated code defines or relies on in its module, besides its traits.
const RESERVED: &[&str] = &[
    "ConstructorVec",
    "ContextIterWrapper",
    "MAX_ISLE_RETURNS",
    "None",
    "Option",
    "RuleInfo",
    "Some",
    "core",
    "log",
    "str",
];

/// The letters and marks that let one name be spelled in two ways, which rustc takes for one:
/// combining accents, conjoining Hangul, and compatibility forms such as the Kelvin sign.
const UNNORMALISED: &[RangeInclusive<char>] = &[
    '\u{300}'..='\u{36f}',
    '\u{374}'..='\u{374}',
    '\u{387}'..='\u{387}',
    '\u{653}'..='\u{655}',
    '\u{958}'..='\u{95f}',
    '\u{9dc}'..='\u{9df}',
    '\u{1161}'..='\u{1175}',
    '\u{11a8}'..='\u{11c2}',
    '\u{2126}'..='\u{2126}',
    '\u{212a}'..='\u{212b}',
    '\u{3099}'..='\u{309a}',
    '\u{f900}'..='\u{fad9}',
    '\u{fb1d}'..='\u{fb4e}',
    '\u{2f800}'..='\u{2fa1d}',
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
    crate::derives::check(program, &mut validator.diagnostics);

    validator.diagnostics
}

fn is_built_in(rust: &str) -> bool {
    isle_sema::IntType::named(rust).is_some() || matches!(rust, "bool" | "char" | "f32" | "f64")
}

/// Whether the type's name is also a value in Rust, as that of a tuple or unit struct is.
fn is_a_value(program: &Program, ty: &Type) -> bool {
    let has_no_names = |term: isle_sema::TermId| {
        program.terms[term]
            .variant()
            .is_some_and(|variant| variant.field_names.is_empty())
    };
    ty.is_data() && ty.region.is_some()
        || matches!(ty.kind, TypeKind::Struct(term) if has_no_names(term))
}

impl Validator<'_> {
    fn not_a_name(&mut self, what: &str, name: &str, span: Span) {
        let error = Diagnostic::error(
            Code::RustName,
            format!("the {what} `{name}` appears in Rust, so its name must be a Rust identifier"),
        );
        self.diagnostics.push(error.at(span).note("use letters, digits and `_`; any keyword will do but `self`, `Self`, `super` and `crate`"));
    }

    fn identifier(&mut self, what: &str, name: &str, span: Span) -> bool {
        let valid = names::is_identifier(name);
        if valid {
            self.normalised(what, name, span);
        } else {
            self.not_a_name(what, name, span);
        }
        valid
    }

    fn normalised(&mut self, what: &str, name: &str, span: Span) {
        let is_listed = |letter: &char| UNNORMALISED.iter().any(|range| range.contains(letter));
        if let Some(letter) = name
            .chars()
            .filter(|letter| !letter.is_ascii())
            .find(is_listed)
        {
            let message = format!(
                "the name of the {what} `{name}` holds `{}`, so rustc may read it as another name",
                letter.escape_unicode()
            );
            let note = "rustc normalises names to Unicode's composed form, NFC; write this one with composed letters";
            self.diagnostics.push(
                Diagnostic::error(Code::RustName, message)
                    .at(span)
                    .note(note),
            );
        }
    }

    fn primitive(&mut self, ty: &Type, rust: &str, span: Span) {
        if names::is_identifier(rust) && ty.region.is_none() && rust != "str" {
            return;
        }
        let fault = match syn::parse_str::<syn::Type>(&names::escaped(rust)) {
            Err(_) => "is not a Rust type",
            Ok(syn::Type::Slice(_) | syn::Type::Infer(_) | syn::Type::Never(_)) => {
                "cannot be passed by value"
            }
            Ok(_) if matches!(rust, "str" | "Self") => "cannot be passed by value",
            Ok(syn::Type::Path(_)) if !rust.contains('<') && !is_built_in(rust) => return,
            Ok(_) if ty.region.is_some() => {
                "cannot be given the lifetime of a region; name a host type that takes just that"
            }
            Ok(_) => return,
        };
        self.diagnostics
            .push(Diagnostic::error(Code::RustName, format!("`{rust}` {fault}")).at(span));
    }

    fn items(&mut self) {
        let program = self.program;
        let mut taken: FxHashMap<String, Option<Span>> = (RESERVED.iter().chain(names::TRAITS))
            .map(|&name| (name.to_owned(), None))
            .collect();
        for (id, term) in program.terms.iter() {
            if matches!(term.origin, Origin::Declared) && !term.rules.is_empty() {
                taken.insert(names::constructor(program, id), Some(term.span));
            }
        }
        if let Some(term) = program.terms.values().find(|term| term.flags.cheapest) {
            taken.insert("Selection".to_owned(), Some(term.span));
        }
        for ty in program.types.values().filter(|ty| ty.region.is_some()) {
            taken.insert(format!("rewrite_{}", ty.name), ty.span);
        }
        for ty in program.types.values().filter(|ty| is_a_value(program, ty)) {
            if names::VARIABLES.contains(&&*ty.name) {
                taken.insert(ty.name.clone(), None);
            }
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
                Code::RustName,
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
                    .push(Diagnostic::error(Code::RustName, message).at(region.span));
            } else if self.identifier("region", &region.name, region.span) {
                claim(self, names::arena(program, id), region.span);
            }
            if id.0 == 0 {
                claim(self, "OutOfFuel".to_owned(), region.span);
                if let Some(term) = program.terms.values().find(|term| term.rewrite().is_some()) {
                    claim(self, "EndlessRewrite".to_owned(), term.span);
                }
            }
        }
        for (id, ty) in program.types.iter() {
            let Some(span) = ty.span else { continue };
            match &ty.kind {
                TypeKind::Primitive(rust) => self.primitive(ty, rust, span),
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
            let can_clash = ["isle_", "constructor_", "rewrite_"]
                .iter()
                .any(|start| path.starts_with(start))
                || namesake.is_some_and(|ty| is_a_value(program, ty));
            if !names::is_identifier(path) && !is_path() {
                self.not_a_name("constant", &constant.name, constant.span);
            } else if can_clash {
                claim(self, path.to_owned(), constant.span);
            } else {
                self.normalised("constant", path, constant.span);
            }
        }
    }

    fn terms(&mut self) {
        let program = self.program;
        let mut methods: FxHashMap<&str, (&ExternFunction, &Term, Option<bool>)> =
            FxHashMap::default();
        let has_arena = |region| {
            program
                .types
                .values()
                .any(|ty| ty.region == Some(region) && ty.is_data())
        };
        let arenas = program
            .regions
            .ids()
            .filter(|&region| has_arena(region))
            .map(|region| &program.regions[region])
            .map(|region| {
                (
                    &*region.name,
                    region.span,
                    "it gives the arena of this region",
                )
            });
        let cheapest = program.terms.values().find(|term| term.flags.cheapest);
        let selection =
            cheapest.map(|term| ("selection", term.span, "it keeps the costs of this term"));
        let own_methods: Vec<_> = arenas.chain(selection).collect();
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
                (Origin::Declared, Some(Constructor::Rules)) => {
                    self.normalised("term", &term.name, term.span)
                }
                _ => {}
            }
            let constructor = term.extern_constructor().map(|function| (function, None));
            let extractor = term
                .extern_extractor()
                .map(|function| (function, Some(term.extractor_is_total())));
            for (function, kind) in constructor.into_iter().chain(extractor) {
                self.identifier("extern function", &function.name, function.span);
                if let Some(&(_, span, purpose)) =
                    own_methods.iter().find(|(name, ..)| *name == function.name)
                {
                    let error = Diagnostic::error(
                        Code::RustName,
                        format!("`Context` already has a method `{}`", function.name),
                    );
                    self.diagnostics
                        .push(error.at(function.span).label(span, purpose));
                }
                let (first, first_term, first_kind) = *methods
                    .entry(&function.name)
                    .or_insert((function, term, kind));
                // Two primitives may name one Rust type.
                let in_rust = |id: TypeId| match &program.types[id] {
                    Type {
                        kind: TypeKind::Primitive(rust),
                        once: false,
                        region: None,
                        ..
                    } => Err(rust),
                    _ => Ok(id),
                };
                let signature = |term: &Term, kind: Option<bool>| {
                    (
                        Vec::from_iter(
                            term.params
                                .iter()
                                .map(|param| (in_rust(param.ty), param.borrowed)),
                        ),
                        in_rust(term.result),
                        term.flags.multi,
                        kind,
                        kind.is_none() && term.flags.partial,
                    )
                };
                if signature(first_term, first_kind) != signature(term, kind) {
                    let error = Diagnostic::error(
                        Code::RustName,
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
