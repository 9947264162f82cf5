//! Checks the names and the types in specs.
//!
//! Names are checked in every branch. Types are checked by evaluating each clause on unknown values,
//! so there is one definition of what is well typed: the one that proofs use.

use isle_sema::{Program, Symbol, TermId};
use isle_syntax::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::expr::{Kind, VariantName};
use super::{
    Evaluator, Expr, Gap, GapKind, Known, Model, Outcome, Scope, Signature, Spec, Specs, Value,
    fault,
};
use crate::logic::{Sort, Terms};

/// The most variants of enums to try in checking one clause.
const MAX_TRIES: usize = 32;

pub fn check(specs: &mut Specs, program: &Program) {
    let mut names = Names {
        specs,
        program,
        scope: Vec::new(),
        faults: Vec::new(),
        mentions: Vec::new(),
    };
    for spec in specs.terms.values() {
        let conditions = spec.modifies.iter().filter_map(|(_, name)| name.as_deref());
        names.within(spec.names().chain(conditions), spec.clauses());
    }
    for (params, body) in specs.macros.values() {
        names.within(params.iter().map(String::as_str), [body]);
    }
    let defaults = specs
        .states
        .iter()
        .filter_map(|state| state.default.as_ref());
    names.within([], specs.constants.values().chain(defaults));
    let Names {
        mut faults,
        mentions,
        ..
    } = names;

    // A file of macros that is left out of the set would otherwise be missed at each use.
    let mut reported = FxHashSet::default();
    faults.sort_by_key(Diagnostic::span);
    faults.retain(|fault| reported.insert(fault.message.clone()));

    faults.extend(specs.refuse_tangled_states());

    let mut findings = Vec::new();
    for (&id, spec) in specs
        .terms
        .iter()
        .filter(|(id, _)| !specs.faulty.contains_key(id))
    {
        let signatures = specs.signatures[&id].iter();
        let gaps: Vec<_> = signatures
            .map(|signature| specs.check_signature(program, spec, signature))
            .collect();
        let mut places = FxHashSet::default();
        for gap in gaps.iter().flatten().filter(|gap| places.insert(gap.span)) {
            let warning = fault(gap.span, gap.message.clone());
            let is_in_macro = !spec.clauses().any(|clause| clause.span.contains(gap.span));
            faults.push(if is_in_macro {
                warning.label(spec.span, "in this spec")
            } else {
                *warning
            });
        }
        let states = specs.states_named(spec.clauses().collect());
        findings.push((id, gaps, specs.observed(spec, &states), states));
    }
    for (&constant, model) in &specs.constants {
        let (mut terms, constant) = (Terms::default(), &program.constants[constant]);
        if let Ok(value) = Evaluator::constant(program, specs, &mut terms, model)
            && !value.fits(&specs.models[constant.ty], &terms)
        {
            let message = format!(
                "this does not fit the model of `{}`",
                program.types[constant.ty].name
            );
            faults.push(*fault(model.span, message));
        }
    }
    for (id, gaps, observed, states) in findings {
        let spec = specs.terms.get_mut(&id).expect("it was just read");
        spec.ill_typed = gaps[0].clone().filter(|_| gaps.iter().all(Option::is_some));
        (spec.states, spec.observed) = (states, observed);
        for (signature, gap) in specs.signatures.entry(id).or_default().iter_mut().zip(gaps) {
            signature.ill_typed = gap;
        }
    }
    specs.diagnostics.extend(faults);
    specs.mentions.extend(mentions);
}

impl Specs {
    /// A state that is modified has one value for a whole rule. A default that names another state, or
    /// a test of a state that the same call modifies, would need to say at which time it is meant.
    fn refuse_tangled_states(&mut self) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        for index in 0..self.states.len() {
            let named = self.states_named(self.states[index].default.iter().collect());
            if let Some(&other) = named.iter().find(|&&other| other != index)
                && let Some(default) = self.states[index].default.take()
            {
                let [own, other] = [index, other].map(|state| &self.states[state].name);
                let message =
                    format!("the default of `{own}` cannot name another state, `{other}`");
                faults.push(*fault(default.span, message));
            }
        }
        for (&id, spec) in &self.terms {
            for test in spec.matches.iter().flatten().chain(&spec.requires) {
                let mut named = self.states_named(vec![test]).into_iter();
                if let Some(state) = named.find(|&state| spec.is_modifier_of(state)) {
                    let message = format!(
                        "this spec modifies `{}`, so only its `provide` can name it; say `updates` to test it first",
                        self.states[state].name
                    );
                    faults.push(*fault(test.span, message.clone()));
                    let gap = Gap::new(GapKind::Faulty, test.span, message);
                    self.faulty.insert(id, gap);
                }
            }
        }
        faults
    }

    /// A spec must be well typed at one choice, at least, of the widths that a signature leaves open.
    fn check_signature(
        &self,
        program: &Program,
        spec: &Spec,
        signature: &Signature,
    ) -> Option<Gap> {
        let mut worst: Option<Gap> = None;
        for shapes in Model::instances(&signature.models, &Value::UNUSUAL_SHAPES)? {
            let mut terms = Terms::default();
            let values = Value::instance(&signature.models, &shapes, &mut terms);
            let gap = self.typing(program, spec, &values, &mut terms).err()?;
            if gap.kind != GapKind::Mismatch {
                return Some(gap);
            }
            worst = Some(gap);
        }
        worst
    }

    /// Whether each clause has a meaning for these values of the parameters and the result. Where
    /// widths depend on an enum, one variant that fits is enough.
    pub(crate) fn typing<'s>(
        &'s self,
        program: &'s Program,
        spec: &'s Spec,
        values: &[Value<'s>],
        terms: &mut Terms,
    ) -> Outcome<()> {
        let states: Vec<_> = self
            .states
            .iter()
            .map(|state| Value::any(&state.model, terms))
            .collect();
        let mut scope = Scope::before(spec.names().zip(values.iter().cloned()), &states, false);
        for name in spec.modifies.iter().filter_map(|(_, name)| name.as_deref()) {
            scope
                .locals
                .push((name, Value::Scalar(terms.fresh(Sort::Bool))));
        }
        'clauses: for clause in spec.clauses() {
            let (mut pending, mut misfit) = (vec![Known::default()], None);
            for _ in 0..MAX_TRIES {
                let Some(known) = pending.pop() else {
                    return misfit.map_or(Ok(()), Err);
                };
                let Err(gap) =
                    Evaluator::new(program, self, terms, &scope, &known).condition(clause)
                else {
                    continue 'clauses;
                };
                match gap.kind {
                    GapKind::Faulty | GapKind::NeedsType => return Err(gap),
                    GapKind::Mismatch => misfit = Some(gap),
                    GapKind::NeedsConstant(term) => {
                        let Some((variable, count)) = terms.finite_variable(term) else {
                            continue 'clauses;
                        };
                        for value in (0..count.min(MAX_TRIES as u32 + 1)).rev() {
                            let (mut known, sort) = (known.clone(), terms.sort(variable));
                            known
                                .bindings
                                .insert(variable, terms.constant(sort, value.into()));
                            pending.push(known);
                        }
                    }
                    GapKind::Unspecified | GapKind::Unsupported => continue 'clauses,
                }
            }
        }
        Ok(())
    }

    /// The states that the spec names or modifies, other than as flags that it only raises. Raising a
    /// flag commutes with raising it again, and any other use of a state depends on the order of calls.
    fn observed(&self, spec: &Spec, named: &[usize]) -> Vec<usize> {
        let only_raises = |&(state, ref condition): &(usize, Option<String>)| {
            let name = &self.states[state].name;
            let mut mentions = spec
                .clauses()
                .filter(|&clause| self.states_named(vec![clause]).contains(&state));
            named.contains(&state)
                && !spec.params.contains(name)
                && mentions.all(|clause| {
                    clause
                        .conclusion(condition.as_deref())
                        .is_some_and(|flag| flag.is_variable(name))
                })
        };
        let raised = spec.modifies.iter().filter(|own| only_raises(own));
        let raised: Vec<usize> = raised.map(|&(state, _)| state).collect();
        let is_used = |state: &usize| named.contains(state) || spec.is_modifier_of(*state);
        (0..self.states.len())
            .filter(|state| is_used(state) && !raised.contains(state))
            .collect()
    }

    pub(crate) fn states_named<'a>(&'a self, mut pending: Vec<&'a Expr>) -> Vec<usize> {
        let (mut found, mut expanded) = (Vec::new(), FxHashSet::default());
        while let Some(expr) = pending.pop().filter(|_| !self.states.is_empty()) {
            match &expr.kind {
                Kind::Var(name) | Kind::Next(name) => {
                    let state = self.states.iter().position(|state| state.name == *name);
                    found.extend(state.filter(|state| !found.contains(state)));
                }
                Kind::Macro(name, _) if expanded.insert(name) => {
                    pending.extend(self.macros.get(name).map(|(_, body)| body));
                }
                _ => {}
            }
            pending.extend(expr.children());
        }
        found.sort_unstable();
        found
    }
}

struct Names<'a> {
    specs: &'a Specs,
    program: &'a Program,
    scope: Vec<&'a str>,
    faults: Vec<Diagnostic>,
    mentions: Vec<(Span, Symbol)>,
}

impl<'a> Names<'a> {
    fn within(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) {
        let outer = self.scope.len();
        self.scope.extend(names);
        exprs.into_iter().for_each(|expr| self.check(expr));
        self.scope.truncate(outer);
    }

    fn check(&mut self, expr: &'a Expr) {
        let is_state = |name: &String| self.specs.states.iter().any(|state| state.name == *name);
        let message = match &expr.kind {
            Kind::Var(name) if !self.scope.contains(&&name[..]) && !is_state(name) => {
                Some(format!("`{name}` is not in scope here"))
            }
            Kind::Next(name) if !is_state(name) => Some(format!("there is no state `{name}`")),
            Kind::Macro(name, args) => self
                .specs
                .macro_body(name, args.len(), expr.span)
                .err()
                .map(|gap| gap.message),
            Kind::Unsupported(name) => Some(format!("there is no operator `{name}`")),
            _ => None,
        };
        self.faults
            .extend(message.map(|message| *fault(expr.span, message)));
        match &expr.kind {
            Kind::Variant(name, _) | Kind::IsVariant(name, _) => self.variant(name),
            Kind::As(_, model) => model.walk(&mut |part| {
                if let Model::Named(name, span) = part {
                    match self.program.type_names.get(name) {
                        Some(&ty) => self.mentions.push((*span, Symbol::Type(ty))),
                        None => self
                            .faults
                            .push(*fault(*span, format!("there is no type `{name}`"))),
                    }
                }
            }),
            Kind::Let(bindings, body) | Kind::Lanes(_, bindings, body) => {
                let outer = self.scope.len();
                for (name, value) in bindings {
                    self.check(value);
                    self.scope.push(name);
                }
                self.check(body);
                return self.scope.truncate(outer);
            }
            Kind::With(names, body) => {
                return self.within(names.iter().map(String::as_str), [&**body]);
            }
            Kind::Match(subject, arms) => {
                for arm in arms {
                    arm.variant.iter().for_each(|name| self.variant(name));
                    self.within(arm.fields.iter().map(String::as_str), [&arm.body]);
                }
                return self.check(subject);
            }
            _ => {}
        }
        expr.children()
            .into_iter()
            .for_each(|child| self.check(child));
    }

    /// A name without its type is left to the evaluator if several enums have such a variant.
    fn variant(&mut self, name: &VariantName) {
        let (program, span) = (self.program, name.span);
        let found: Vec<TermId> = if name.text.contains('.') {
            Vec::from_iter(program.term_names.get(&name.text).copied())
        } else {
            self.specs
                .variants
                .get(&name.text)
                .cloned()
                .unwrap_or_default()
        };
        match found[..] {
            [] => self
                .faults
                .push(*fault(span, format!("there is no variant `{}`", name.text))),
            [only] => self.mentions.push((span, Symbol::Term(only))),
            _ => {}
        }
    }
}
