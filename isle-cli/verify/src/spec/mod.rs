//! Reads the specification forms of a rule set, and gives their expressions a meaning.

mod evaluate;
mod expr;
mod floats;
mod library;
mod model;
mod operators;
mod value;

pub use evaluate::{Comparison, Evaluator, Gap, GapKind, Scope};
pub use expr::Expr;
pub use model::Model;
pub use value::Value;

use isle_sema::{ConstId, Constructor, Extractor, Program, Table, TermId, TypeId};
use isle_syntax::ast::DefinitionKind;
use isle_syntax::{Diagnostic, Items, Sexp, Sources, Span, read_definitions};
use rustc_hash::{FxHashMap, FxHashSet};

/// The widest bit vector.
const MAX_WIDTH: u32 = 1024;

type Read<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Debug)]
pub struct Spec {
    pub span: Span,
    pub params: Vec<String>,
    pub requires: Vec<Expr>,
    /// For each of `requires`, whether it names a parameter.
    pub requires_params: Vec<bool>,
    pub provides: Vec<Expr>,
    /// None if the spec does not say when the term fails.
    pub matches: Option<Vec<Expr>>,
    /// States by index, each with the name of the condition under which it is modified.
    pub modifies: Vec<(usize, Option<String>)>,
    pub updates: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// The arguments, then the result.
    pub models: Vec<Model>,
    pub tags: Vec<String>,
}

pub struct State {
    pub name: String,
    pub model: Model,
    pub default: Option<Expr>,
    /// Some spec `updates` it, so it has a value before and after each call.
    pub sequential: bool,
}

#[derive(Default)]
pub struct Attributes {
    pub chain: bool,
    pub priority: bool,
    pub tags: Vec<String>,
}

#[derive(Default)]
pub struct Specs {
    pub terms: FxHashMap<TermId, Spec>,
    /// Terms whose spec has the wrong parameters. They must not pass for helpers.
    pub misspecified: FxHashSet<TermId>,
    pub models: Table<TypeId, Model>,
    /// Enums and structs whose model is not their own shape.
    pub remodelled: FxHashSet<TypeId>,
    pub constants: FxHashMap<ConstId, Expr>,
    pub signatures: FxHashMap<TermId, Vec<Signature>>,
    pub states: Vec<State>,
    pub term_attributes: FxHashMap<TermId, Attributes>,
    pub rule_attributes: FxHashMap<String, Attributes>,
    macros: FxHashMap<String, (Vec<String>, Expr)>,
}

fn malformed(form: Sexp<'_>, expected: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("bad-spec", format!("expected {expected}")).at(form.span()))
}

fn fault(form: Sexp<'_>, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("bad-spec", message).at(form.span()))
}

fn name(form: Sexp<'_>) -> Read<String> {
    form.atom()
        .map(str::to_owned)
        .ok_or_else(|| malformed(form, "a name"))
}

fn exactly<'a, const N: usize>(
    form: Sexp<'a>,
    items: Items<'a>,
    expected: &str,
) -> Read<[Sexp<'a>; N]> {
    items.exactly().ok_or_else(|| malformed(form, expected))
}

fn pairs<'a, T>(
    items: impl Iterator<Item = Sexp<'a>>,
    expected: &str,
    mut read: impl FnMut(Sexp<'a>, Sexp<'a>) -> Read<T>,
) -> Read<Vec<T>> {
    items
        .map(|item| exactly(item, item.items(), expected).and_then(|[key, value]| read(key, value)))
        .collect()
}

/// The one item of `(word item)`.
fn clause<'a>(form: Sexp<'a>, word: &str) -> Read<Sexp<'a>> {
    let item = form.after(word).and_then(Items::exactly);
    item.map(|[item]| item)
        .ok_or_else(|| malformed(form, &format!("`({word} ...)`")))
}

fn mentions(form: Sexp<'_>, names: &[String]) -> bool {
    match form.call() {
        Some((_, mut items)) => items.any(|item| mentions(item, names)),
        None => {
            names.iter().any(|name| name == form.text())
                || form.items().any(|item| mentions(item, names))
        }
    }
}

pub fn forms(sources: &Sources) -> Vec<Sexp<'_>> {
    let definitions = sources
        .ids()
        .flat_map(|id| read_definitions(sources, id).definitions);
    let form = |kind| {
        if let DefinitionKind::Specification(form) = kind {
            Some(form)
        } else {
            None
        }
    };
    definitions
        .filter_map(|definition| form(definition.kind))
        .collect()
}

/// The name of the term that a `spec` form is for.
pub fn subject(form: Sexp<'_>) -> Option<&str> {
    Some(form.after("spec")?.next()?.call()?.0.text())
}

struct Reader<'a> {
    program: &'a Program,
    specs: Specs,
    declared: FxHashMap<TypeId, Model>,
    forms: FxHashMap<&'a str, Vec<Signature>>,
    seen: FxHashMap<(&'static str, &'a str), Span>,
    diagnostics: Vec<Diagnostic>,
}

impl Specs {
    pub fn read(forms: &[Sexp<'_>], program: &Program) -> (Specs, Vec<Diagnostic>) {
        let mut reader = Reader {
            program,
            specs: Specs::default(),
            declared: FxHashMap::default(),
            forms: FxHashMap::default(),
            seen: FxHashMap::default(),
            diagnostics: Vec::new(),
        };
        // Each kind comes after those that it names.
        for word in [
            "state",
            "form",
            "macro",
            "model",
            "instantiate",
            "attr",
            "spec",
        ] {
            for &form in forms {
                if let Some(Err(error)) =
                    form.after(word).map(|items| reader.form(word, form, items))
                {
                    reader.diagnostics.push(*error);
                }
            }
        }
        reader.add_library();
        let Reader {
            mut specs,
            declared,
            mut diagnostics,
            ..
        } = reader;
        let mut resolver = model::Resolver {
            program,
            declared: &declared,
            resolved: FxHashMap::default(),
            errors: &mut diagnostics,
        };
        specs.models = program.types.ids().map(|ty| resolver.of_type(ty)).collect();
        let in_signatures = specs
            .signatures
            .values_mut()
            .flatten()
            .flat_map(|signature| &mut signature.models);
        for model in in_signatures.chain(specs.states.iter_mut().map(|state| &mut state.model)) {
            *model = resolver.resolve(model);
        }
        specs.remodelled = declared
            .into_keys()
            .filter(|&ty| program.types[ty].is_data())
            .collect();
        (specs, isle_sema::in_source_order(diagnostics))
    }

    /// The spec that a call of the term is taken to obey, unless its rules stand in for it.
    pub fn of_constructor(&self, program: &Program, term: TermId) -> Option<&Spec> {
        let chained = self
            .term_attributes
            .get(&term)
            .is_some_and(|attributes| attributes.chain);
        self.terms
            .get(&term)
            .filter(|_| !chained || program.terms[term].rules.is_empty())
    }
}

impl<'a> Reader<'a> {
    fn form(&mut self, word: &'static str, form: Sexp<'a>, mut items: Items<'a>) -> Read<()> {
        let first = items
            .next()
            .ok_or_else(|| malformed(form, &format!("something after `{word}`")))?;
        let key = first.call().map_or(first, |(head, _)| head);
        if !matches!(word, "instantiate" | "attr")
            && let Some(earlier) = self.seen.insert((word, key.text()), key.span())
        {
            let error = fault(key, format!("there is already a `{word}` for `{key}`"));
            return Err(Box::new(error.label(earlier, "the first is here")));
        }
        match word {
            "state" => {
                let model = Model::read(clause(items.next().unwrap_or(form), "type")?)?;
                let default = items
                    .next()
                    .map(|default| Expr::read(clause(default, "default")?))
                    .transpose()?;
                self.specs.states.push(State {
                    name: name(first)?,
                    model,
                    default,
                    sequential: false,
                });
            }
            "form" => drop(
                self.forms
                    .insert(first.text(), items.map(signature).collect::<Read<_>>()?),
            ),
            "macro" => {
                let [body] = exactly(form, items, "`(macro (name parameter...) body)`")?;
                let params = first.items().skip(1).map(name).collect::<Read<_>>()?;
                self.specs
                    .macros
                    .insert(name(key)?, (params, Expr::read(body)?));
            }
            "model" => self.model(
                first,
                exactly::<1>(form, items, "`(model Name (type ...))`")?[0],
            )?,
            "instantiate" => self.instantiate(first, items)?,
            "attr" => self.attributes(first, items)?,
            _ => {
                let spec = self.spec(first, items)?;
                match self.program.term_names.get(key.text()) {
                    Some(&term) if self.program.terms[term].params.len() != spec.params.len() => {
                        let declared = self.program.terms[term].params.len();
                        let why = format!(
                            "`{key}` has {declared} parameters, not {}",
                            spec.params.len()
                        );
                        self.specs.misspecified.insert(term);
                        self.ignore(first, why);
                    }
                    Some(&term) => drop(self.specs.terms.insert(term, spec)),
                    None => self.warn_unknown("term", key),
                }
            }
        }
        Ok(())
    }

    /// Only a warning, since one file of specs may serve several rule sets.
    fn ignore(&mut self, form: Sexp<'_>, why: String) {
        self.diagnostics.push(
            Diagnostic::warning("unused-spec", format!("this is ignored: {why}")).at(form.span()),
        );
    }

    fn warn_unknown(&mut self, what: &str, key: Sexp<'_>) {
        self.ignore(key, format!("there is no {what} `{key}`"));
    }

    fn model(&mut self, key: Sexp<'_>, body: Sexp<'_>) -> Read<()> {
        if body.after("const").is_some() {
            let value = Expr::read(clause(body, "const")?)?;
            match self
                .program
                .constant_names
                .get(&format!("${}", key.text().trim_start_matches('$')))
            {
                Some(&constant) => drop(self.specs.constants.insert(constant, value)),
                None => self.warn_unknown("constant", key),
            }
        } else {
            let model = Model::read(clause(body, "type")?)?;
            match self.program.type_names.get(key.text()) {
                Some(&ty) => drop(self.declared.insert(ty, model)),
                None => self.warn_unknown("type", key),
            }
        }
        Ok(())
    }

    fn instantiate(&mut self, key: Sexp<'_>, items: Items<'_>) -> Read<()> {
        let (mut signatures, mut tags) = (Vec::new(), Vec::new());
        for item in items {
            match item.atom() {
                Some(form) => signatures.extend_from_slice(
                    self.forms
                        .get(form)
                        .ok_or_else(|| fault(item, format!("there is no form `{form}`")))?,
                ),
                None if item.after("tag").is_some() => tags.push(name(clause(item, "tag")?)?),
                None => signatures.push(signature(item)?),
            }
        }
        let Some(&term) = self.program.term_names.get(key.text()) else {
            self.warn_unknown("term", key);
            return Ok(());
        };
        let declared = self.program.terms[term].params.len();
        if signatures
            .iter()
            .any(|signature| signature.models.len() != declared + 1)
        {
            self.ignore(
                key,
                format!("each signature of `{key}` must have {declared} arguments"),
            );
            return Ok(());
        }
        signatures
            .iter_mut()
            .for_each(|signature| signature.tags.clone_from(&tags));
        self.specs
            .signatures
            .entry(term)
            .or_default()
            .extend(signatures);
        Ok(())
    }

    fn attributes(&mut self, first: Sexp<'_>, mut items: Items<'_>) -> Read<()> {
        let attributes = match (first.text(), items.peek().and_then(Sexp::atom)) {
            ("rule", Some(rule)) => {
                items.next();
                self.specs
                    .rule_attributes
                    .entry(rule.to_owned())
                    .or_default()
            }
            (term, _) => match self.program.term_names.get(term) {
                Some(&term) => self.specs.term_attributes.entry(term).or_default(),
                None => return Ok(()),
            },
        };
        for item in items {
            match clause(item, "veri").map(Sexp::text) {
                Ok("chain") => attributes.chain = true,
                Ok("priority") => attributes.priority = true,
                Ok(other) => {
                    return Err(fault(
                        item,
                        format!("expected `chain` or `priority`, found `{other}`"),
                    ));
                }
                Err(_) => attributes.tags.push(name(clause(item, "tag")?)?),
            }
        }
        Ok(())
    }

    fn state(&self, key: Sexp<'_>) -> Read<usize> {
        let found = self
            .specs
            .states
            .iter()
            .position(|state| state.name == key.text());
        found.ok_or_else(|| fault(key, format!("there is no state `{key}`")))
    }

    fn spec(&mut self, head: Sexp<'_>, clauses: Items<'_>) -> Read<Spec> {
        let (_, params) = head
            .call()
            .ok_or_else(|| malformed(head, "`(term parameter...)`"))?;
        let mut spec = Spec {
            span: head.span(),
            params: params.map(name).collect::<Read<_>>()?,
            requires: Vec::new(),
            requires_params: Vec::new(),
            provides: Vec::new(),
            matches: None,
            modifies: Vec::new(),
            updates: Vec::new(),
        };
        for form in clauses {
            match form.call().map(|(word, items)| (word.text(), items)) {
                Some(("provide", items)) => spec.provides.extend(expr::list(items)?),
                Some(("match", items)) => spec
                    .matches
                    .get_or_insert_default()
                    .extend(expr::list(items)?),
                Some(("require", items)) => {
                    spec.requires_params
                        .extend(items.clone().map(|item| mentions(item, &spec.params)));
                    spec.requires.extend(expr::list(items)?);
                }
                Some(("modifies", mut items)) => {
                    let state = self.state(items.next().unwrap_or(form))?;
                    spec.modifies
                        .push((state, items.next().map(name).transpose()?));
                }
                Some(("updates", items)) => {
                    for item in items {
                        let state = self.state(item)?;
                        self.specs.states[state].sequential = true;
                        spec.updates.push(state);
                    }
                }
                _ => {
                    return Err(malformed(
                        form,
                        "`provide`, `require`, `match`, `modifies` or `updates`",
                    ));
                }
            }
        }
        Ok(spec)
    }

    fn add_library(&mut self) {
        for (id, term) in self.program.terms.iter() {
            let ((Some(Constructor::Std(function)), _) | (_, Some(Extractor::Std(function)))) =
                (&term.constructor, &term.extractor)
            else {
                continue;
            };
            let sources = Sources::parse(&[("std", library::spec_text(*function))]);
            let mut items = forms(&sources)[0].items();
            let head = items.nth(1).expect("the text is a spec");
            let mut spec = self
                .spec(head, items)
                .expect("the library's specs are well formed");
            // That text is in no file, so diagnostics point at the `(use std)`.
            spec.span = term.span;
            spec.matches
                .iter_mut()
                .flatten()
                .chain(&mut spec.provides)
                .for_each(|clause| clause.relocate(term.span));
            self.specs.terms.entry(id).or_insert(spec);
        }
    }
}

fn signature(form: Sexp<'_>) -> Read<Signature> {
    let expected = "`((args type...) (ret type))`";
    let [args, result] = exactly(form, form.items(), expected)?;
    let args = args
        .after("args")
        .ok_or_else(|| malformed(form, expected))?;
    let models = args
        .chain([clause(result, "ret")?])
        .map(Model::read)
        .collect::<Read<_>>()?;
    Ok(Signature {
        models,
        tags: Vec::new(),
    })
}
