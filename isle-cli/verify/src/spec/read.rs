//! From the top-level specification forms to [`Specs`].

use isle_sema::{Constructor, Extractor, Program, Symbol, TermId, TypeId};
use isle_syntax::{Code, Diagnostic, Items, Sexp, Sources, Span};
use rustc_hash::FxHashMap;

use super::expr::{self, Kind};
use super::model::Resolver;
use super::operators::Operator;
use super::{
    Attributes, Expr, Gap, GapKind, Model, Read, Signature, Size, Spec, Specs, State, distinct,
    exactly, fault, library, malformed, name,
};

/// Each kind comes after those that it names.
const FORMS: [&str; 7] = [
    "state",
    "form",
    "macro",
    "model",
    "instantiate",
    "attr",
    "spec",
];

struct Reader<'a> {
    program: &'a Program,
    specs: Specs,
    declared: FxHashMap<TypeId, Model>,
    forms: FxHashMap<&'a str, Vec<Signature>>,
    seen: FxHashMap<(&'static str, &'a str), Span>,
}

pub fn read(sources: &Sources, program: &Program) -> Specs {
    let mut reader = Reader {
        program,
        specs: Specs::default(),
        declared: FxHashMap::default(),
        forms: FxHashMap::default(),
        seen: FxHashMap::default(),
    };
    let calls = sources.ids().flat_map(|file| sources.forms(file));
    let mut forms: Vec<_> = calls
        .filter_map(|form| {
            let (head, items) = form.call()?;
            Some((
                FORMS.iter().position(|&word| word == head.text())?,
                form,
                items,
            ))
        })
        .collect();
    if forms.is_empty() {
        return reader.specs;
    }
    for (id, term) in program.terms.iter() {
        if let Some(variant) = term.variant() {
            reader
                .specs
                .variants
                .entry(variant.name.clone())
                .or_default()
                .push(id);
        }
    }
    forms.sort_by_key(|&(kind, ..)| kind);
    for (kind, form, items) in forms {
        if let Err(fault) = reader.form(FORMS[kind], form, items.clone()) {
            reader.discard(FORMS[kind], items, *fault);
        }
    }
    reader.add_library();
    reader.resolve_models();
    reader.specs
}

/// The one item of `(word item)`.
fn clause<'a>(form: Sexp<'a>, word: &str) -> Read<Sexp<'a>> {
    let item = form.after(word).and_then(Items::exactly);
    item.map(|[item]| item)
        .ok_or_else(|| malformed(form, &format!("`({word} ...)`")))
}

/// What a form is about, given its first item.
fn key(first: Sexp<'_>) -> Sexp<'_> {
    first.call().map_or(first, |(head, _)| head)
}

fn signature(form: Sexp<'_>) -> Read<Signature> {
    let expected = "`((args type...) (ret type))`";
    let [args, result] = exactly(form, form.items(), expected)?;
    let args = args
        .after("args")
        .ok_or_else(|| malformed(form, expected))?;
    let models = args.chain([clause(result, "ret")?]).map(Model::read);
    Ok(Signature {
        models: models.collect::<Read<_>>()?,
        tags: Vec::new(),
        listed: Some(form.span()),
        ill_typed: None,
    })
}

fn attribute(attributes: &mut Attributes, item: Sexp<'_>) -> Read<()> {
    match item.call().map(|(word, rest)| (word.text(), rest)) {
        Some(("veri", _)) => match clause(item, "veri")?.text() {
            "chain" => attributes.chain = true,
            "priority" => attributes.priority = true,
            other => {
                return Err(malformed(
                    item,
                    &format!("`chain` or `priority`, found `{other}`"),
                ));
            }
        },
        Some(("tag", _)) => attributes.tags.push(name(clause(item, "tag")?)?),
        Some(("excuse", words)) if words.peek().is_some() => {
            let words: Vec<&str> = words.map(Sexp::text).collect();
            attributes.excuse = Some(words.join(" ").trim_matches('"').to_owned());
        }
        _ => {
            return Err(malformed(
                item,
                "`(veri ...)`, `(tag name)` or `(excuse reason...)`",
            ));
        }
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn form(&mut self, word: &'static str, form: Sexp<'a>, mut items: Items<'a>) -> Read<()> {
        let first = items
            .next()
            .ok_or_else(|| malformed(form, &format!("something after `{word}`")))?;
        let key = key(first);
        // A constant may be written with or without its `$`, and a type may have its name.
        let subject = match items.peek().and_then(|body| body.after("const")) {
            Some(_) if word == "model" => ("const", key.text().trim_start_matches('$')),
            _ => (word, key.text()),
        };
        if !matches!(word, "instantiate" | "attr")
            && let Some(earlier) = self.seen.insert(subject, key.span())
        {
            let error = fault(
                key.span(),
                format!("there is already a `{word}` for `{key}`"),
            );
            return Err(Box::new(error.label(earlier, "the first is here")));
        }
        match word {
            "state" if first.text() == "result" => {
                let message =
                    "a state cannot be named `result`, which is the value made or matched";
                return Err(fault(first.span(), message.to_owned()));
            }
            "state" => {
                let model = Model::read(clause(items.next().unwrap_or(form), "type")?)?;
                let default = items
                    .next()
                    .map(|default| Expr::read(clause(default, "default")?));
                self.specs.states.push(State {
                    name: name(first)?,
                    model,
                    default: default
                        .transpose()?
                        .filter(|default| !matches!(default.kind, Kind::Bool(true))),
                    sequential: false,
                });
            }
            "form" => {
                let signatures = items.map(signature).collect::<Read<_>>()?;
                self.forms.insert(first.text(), signatures);
            }
            "macro" => {
                let [body] = exactly(form, items, "`(macro (name parameter...) body)`")?;
                distinct(first.items().skip(1))?;
                let params = first.items().skip(1).map(name).collect::<Read<_>>()?;
                self.specs
                    .macros
                    .insert(name(key)?, (params, Expr::read(body)?));
            }
            "model" => {
                let [body] = exactly(form, items, "`(model Name (type ...))`")?;
                self.model(first, body)?;
            }
            "instantiate" => self.instantiate(first, items)?,
            "attr" => self.attributes(first, items)?,
            _ => {
                let term = self.term(key);
                let mut spec = self.spec(first, items)?;
                if let Some(term) = term {
                    self.check_arity(term, spec.params.len(), first.span())?;
                    self.read_as_predicate(term, &mut spec);
                    self.specs.terms.insert(term, spec);
                }
            }
        }
        Ok(())
    }

    /// Reports a faulty form, and sees that no proof goes on as if it had not been written.
    fn discard(&mut self, word: &str, mut items: Items<'_>, fault: Diagnostic) {
        let (program, specs) = (self.program, &mut self.specs);
        if let Some(key) = items.next().map(key) {
            match (word, program.term_names.get(key.text())) {
                ("spec" | "instantiate", Some(&term)) => {
                    let message = format!("the `{word}` of `{key}` is faulty");
                    let span = fault.span().unwrap_or(key.span());
                    specs
                        .faulty
                        .insert(term, Gap::new(GapKind::Faulty, span, message));
                }
                ("macro", _) => drop(specs.macros.remove(key.text())),
                ("form", _) => drop(self.forms.remove(key.text())),
                ("state", _) => specs.states.retain(|state| state.name != key.text()),
                ("model", _) => {
                    let ty = program.type_names.get(key.text());
                    self.declared.extend(ty.map(|&ty| (ty, Model::Opaque)));
                    if let Some(constant) = program.constant_names.get(&constant_name(key)) {
                        specs.constants.remove(constant);
                    }
                }
                _ => {}
            }
        }
        specs.diagnostics.push(fault);
    }

    /// Notes what a name stands for. One file of specs may serve several rule sets, so a name that
    /// stands for nothing has a lint of its own.
    fn mention(&mut self, what: &str, key: Sexp<'_>, symbol: Option<Symbol>) {
        match symbol {
            Some(symbol) => self.specs.mentions.push((key.span(), symbol)),
            None => {
                let message = format!("this is ignored: there is no {what} `{key}`");
                let warning = Diagnostic::warning(Code::UnusedSpec, message).at(key.span());
                self.specs.diagnostics.push(warning);
            }
        }
    }

    fn term(&mut self, key: Sexp<'_>) -> Option<TermId> {
        let term = self.program.term_names.get(key.text()).copied();
        self.mention("term", key, term.map(Symbol::Term));
        term
    }

    fn check_arity(&self, term: TermId, given: usize, span: Span) -> Read<()> {
        let term = &self.program.terms[term];
        match term.params.len() {
            declared if declared == given => Ok(()),
            declared => Err(fault(
                span,
                format!("`{}` has {declared} parameters, not {given}", term.name),
            )),
        }
    }

    fn model(&mut self, key: Sexp<'_>, body: Sexp<'_>) -> Read<()> {
        if body.after("const").is_some() {
            let constant = self
                .program
                .constant_names
                .get(&constant_name(key))
                .copied();
            self.mention("constant", key, constant.map(Symbol::Const));
            let value = Expr::read(clause(body, "const")?)?;
            self.specs.constants.extend(constant.zip(Some(value)));
        } else {
            let ty = self.program.type_names.get(key.text()).copied();
            self.mention("type", key, ty.map(Symbol::Type));
            let model = Model::read(clause(body, "type")?)?;
            self.declared.extend(ty.zip(Some(model)));
        }
        Ok(())
    }

    fn instantiate(&mut self, key: Sexp<'_>, items: Items<'_>) -> Read<()> {
        let (term, mut signatures, mut tags) = (self.term(key), Vec::new(), Vec::new());
        for item in items {
            match item.atom() {
                Some(form) => {
                    let missing = || fault(item.span(), format!("there is no form `{form}`"));
                    signatures.extend_from_slice(self.forms.get(form).ok_or_else(missing)?);
                }
                None if item.after("tag").is_some() => tags.push(name(clause(item, "tag")?)?),
                None => signatures.push(signature(item)?),
            }
        }
        let Some(term) = term else { return Ok(()) };
        if signatures.is_empty() {
            return Err(malformed(key, "a signature after this"));
        }
        for signature in &mut signatures {
            self.check_arity(term, signature.models.len() - 1, key.span())?;
            signature.tags.clone_from(&tags);
        }
        self.specs
            .signatures
            .entry(term)
            .or_default()
            .extend(signatures);
        Ok(())
    }

    fn attributes(&mut self, first: Sexp<'_>, mut items: Items<'_>) -> Read<()> {
        let attributes = match (first.text(), items.peek().and_then(Sexp::atom)) {
            ("rule", Some(rule)) => return self.rule_attributes(rule, items),
            (term, _) => match self.program.term_names.get(term) {
                Some(&term) => {
                    self.specs.mentions.push((first.span(), Symbol::Term(term)));
                    self.specs.term_attributes.entry(term).or_default()
                }
                None => return Ok(()),
            },
        };
        items.try_for_each(|item| attribute(attributes, item))
    }

    /// The first item is the rule's name.
    fn rule_attributes(&mut self, rule: &str, items: Items<'_>) -> Read<()> {
        let names = self.program.rules.iter().flat_map(|(_, rule)| &rule.name);
        let mut namesakes = names.filter(|(name, _)| name == rule);
        let all = &mut self.specs.rule_attributes;
        let attributes = all.entry(rule.to_owned()).or_default();
        for item in items.skip(1) {
            attribute(attributes, item)?;
            if attributes.priority && namesakes.nth(1).is_some() {
                attributes.priority = false;
                let message = format!("several rules are named `{rule}`, so this is ignored");
                return Err(fault(item.span(), message));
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
        found.ok_or_else(|| fault(key.span(), format!("there is no state `{key}`")))
    }

    fn spec(&mut self, head: Sexp<'_>, clauses: Items<'_>) -> Read<Spec> {
        let (_, params) = head
            .call()
            .ok_or_else(|| malformed(head, "`(term parameter...)`"))?;
        let modifies = clauses.clone().filter_map(|form| form.after("modifies"));
        distinct(modifies.clone().filter_map(|mut items| items.next()))?;
        let conditions: Vec<_> = modifies.filter_map(|mut items| items.nth(1)).collect();
        let locals = || params.clone().chain(conditions.iter().copied());
        distinct(locals())?;
        if let Some(param) = locals().find(|param| param.text() == "result") {
            let message =
                "a parameter cannot be named `result`, which is the value made or matched";
            return Err(fault(param.span(), message.to_owned()));
        }
        if let Some(other) = conditions.iter().find(|&&name| self.state(name).is_ok()) {
            let message =
                format!("this names a condition, so `{other}` needs a `modifies` of its own");
            return Err(fault(other.span(), message));
        }
        let mut spec = Spec {
            span: head.span(),
            params: params.map(name).collect::<Read<_>>()?,
            requires: Vec::new(),
            provides: Vec::new(),
            matches: None,
            modifies: Vec::new(),
            updates: Vec::new(),
            states: Vec::new(),
            observed: Vec::new(),
            ill_typed: None,
        };
        for form in clauses {
            match form.call().map(|(word, items)| (word.text(), items)) {
                Some(("provide", items)) => spec.provides.extend(expr::list(items)?),
                Some(("match", items)) => spec
                    .matches
                    .get_or_insert_default()
                    .extend(expr::list(items)?),
                Some(("require", items)) => spec.requires.extend(expr::list(items)?),
                Some(("modifies", mut items)) => {
                    let state = self.state(items.next().unwrap_or(form))?;
                    spec.modifies
                        .push((state, items.next().map(name).transpose()?));
                    if items.next().is_some() {
                        return Err(malformed(form, "`(modifies state [condition])`"));
                    }
                }
                Some(("updates", items)) => {
                    for item in items {
                        let state = self.state(item)?;
                        self.specs.states[state].sequential = true;
                        spec.updates.push(state);
                    }
                }
                _ => {
                    let expected = "`provide`, `require`, `match`, `modifies` or `updates`";
                    return Err(malformed(form, expected));
                }
            }
        }
        // Other clauses may need the sizes that these fix.
        spec.provides
            .sort_by_key(|clause| clause.size_equation().is_none());
        Ok(spec)
    }

    /// Cranelift writes `(spec (u64_gt x y) (provide (bvugt x y)))` for an extern that gives a `bool`.
    /// Such clauses are what a true result means, and say nothing of a false one.
    fn read_as_predicate(&self, term: TermId, spec: &mut Spec) {
        let term = &self.program.terms[term];
        let is_predicate = term.result == TypeId::BOOL
            && term.flags.pure
            && term.extern_constructor().is_some()
            && term.extractor.is_none();
        if is_predicate && !spec.clauses().any(|clause| clause.names("result")) {
            for clause in &mut spec.provides {
                let result = Expr {
                    kind: Kind::Var("result".to_owned()),
                    span: clause.span,
                };
                clause.kind = Kind::Call(Operator::Implies, vec![result, clause.clone()]);
            }
        }
    }

    fn add_library(&mut self) {
        for (id, term) in self.program.terms.iter() {
            let ((Some(Constructor::Std(function)), _) | (_, Some(Extractor::Std(function)))) =
                (&term.constructor, &term.extractor)
            else {
                continue;
            };
            let sources = Sources::parse(&[("std", library::spec_text(*function))]);
            let mut forms = sources.ids().flat_map(|file| sources.forms(file));
            let mut items = forms.next().expect("the text has a form").items();
            let head = items.nth(1).expect("the form is a spec");
            let mut spec = self
                .spec(head, items)
                .expect("the library's specs are well formed");
            // That text is in no file, so diagnostics point at the `(use std)`.
            spec.span = term.span;
            let clauses = spec.matches.iter_mut().flatten().chain(&mut spec.provides);
            clauses.for_each(|clause| clause.relocate(term.span));
            self.specs.terms.entry(id).or_insert(spec);
        }
    }

    /// The fields `f` for which some spec says `(= (:f parameter) (widthof ...))`, or the like.
    fn size_fields(&self) -> FxHashMap<(TypeId, String), Size> {
        let mut sizes = FxHashMap::default();
        for (&id, spec) in &self.specs.terms {
            let term = &self.program.terms[id];
            let types = term
                .params
                .iter()
                .map(|param| param.ty)
                .chain([term.result]);
            for (name, ty) in spec.names().zip(types) {
                for equation in spec.provides.iter().filter_map(Expr::size_equation) {
                    if let Kind::Field(field, of) = &equation.value.kind
                        && of.is_variable(name)
                    {
                        sizes.insert((ty, field.clone()), equation.size);
                    }
                }
            }
        }
        sizes
    }

    fn resolve_models(&mut self) {
        let (program, sizes) = (self.program, self.size_fields());
        let mut resolver = Resolver {
            program,
            declared: &self.declared,
            sizes: &sizes,
            resolved: FxHashMap::default(),
            names: Vec::new(),
        };
        let specs = &mut self.specs;
        specs.models = program.types.ids().map(|ty| resolver.of_type(ty)).collect();
        specs.declared = self.declared.keys().copied().collect();
        specs.remodelled = self
            .declared
            .keys()
            .copied()
            .filter(|&ty| program.types[ty].is_data())
            .collect();
        for state in &mut specs.states {
            state.model = resolver.resolve(&state.model);
        }
        for model in self
            .forms
            .values()
            .flatten()
            .flat_map(|signature| &signature.models)
        {
            resolver.resolve(model);
        }
        for &id in specs.terms.keys() {
            let models = vec![Model::Auto; program.terms[id].params.len() + 1];
            let implied = Signature {
                models,
                tags: Vec::new(),
                listed: None,
                ill_typed: None,
            };
            specs.signatures.entry(id).or_insert(vec![implied]);
        }
        for (&id, signatures) in &mut specs.signatures {
            let term = &program.terms[id];
            for signature in signatures {
                let types = term
                    .params
                    .iter()
                    .map(|param| param.ty)
                    .chain([term.result]);
                for (model, ty) in signature.models.iter_mut().zip(types) {
                    let own = &specs.models[ty];
                    *model = if matches!(model, Model::Auto) {
                        own.clone()
                    } else {
                        resolver.resolve(model)
                    };
                    if let (false, Some(span)) = (model.refines(own), signature.listed) {
                        let (term, ty) = (&term.name, &program.types[ty].name);
                        let message =
                            format!("a signature of `{term}` disagrees with the model of `{ty}`");
                        specs.diagnostics.push(*fault(span, message.clone()));
                        specs
                            .faulty
                            .insert(id, Gap::new(GapKind::Faulty, span, message));
                    }
                }
            }
        }
        for (name, span, ty) in resolver.names {
            match ty {
                Some(ty) => specs.mentions.push((span, Symbol::Type(ty))),
                None => specs
                    .diagnostics
                    .push(*fault(span, format!("there is no type `{name}`"))),
            }
        }
    }
}

fn constant_name(key: Sexp<'_>) -> String {
    format!("${}", key.text().trim_start_matches('$'))
}
