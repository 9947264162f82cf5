//! The rule set to be proved, and what the proofs of all its rules share.

use std::sync::OnceLock;

use isle_sema::clauses::{Clauses, lower_term};
use isle_sema::{
    Checked, ExprKind, Param, PatternKind, Program, Rule, RuleId, Table, TermId, TypeId, TypeKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::costs::costing_clauses;
use crate::logic::{FALSE, Terms};
use crate::macros::{self, terms_used};
use crate::spec::{Attributes, Evaluator, Model, Spec, Specs, Value};

/// A checked program with its specifications: all that proofs read.
pub struct Subject {
    /// With the macros that are trusted turned into extractors.
    pub program: Program,
    pub(crate) specs: Specs,
    /// Of the rules that match, one with the lowest rank fires.
    pub(crate) ranks: Table<RuleId, u32>,
    /// Signatures with these tags are left out.
    pub(crate) excluded_tags: Vec<String>,
    /// None for a term that is past one of the compiler's limits.
    clauses: Table<TermId, OnceLock<Option<Clauses>>>,
    pub(crate) costings: FxHashMap<TermId, Clauses>,
    /// Types whose constants are not all known to have different models.
    with_doubtful_constants: FxHashSet<TypeId>,
    /// Types that have an enum for a model, and a constant of their own for each variant.
    enumerated: FxHashSet<TypeId>,
    /// Types whose `==` may come to the host's `==` on a float.
    with_host_floats: FxHashSet<TypeId>,
    /// For each term, those whose rules call it.
    callers: FxHashMap<TermId, FxHashSet<TermId>>,
    /// The terms whose rules may come to a call that `updates` a state.
    updaters: FxHashSet<TermId>,
    /// The terms with a guard or a cost that may come to a call that updates or modifies a state.
    with_changing_guards: FxHashSet<TermId>,
    states: Vec<StateUses>,
}

/// The terms whose rules may come to a spec that speaks of one state.
struct StateUses {
    /// That spec names the state, and does not always modify it.
    readers: FxHashSet<TermId>,
    /// That spec does more with the state than raise it, as a flag.
    observers: FxHashSet<TermId>,
    /// That spec is a constructor's, and modifies the state.
    writers: FxHashSet<TermId>,
    /// Some spec modifies the state, whether or not a rule comes to it.
    is_modified: bool,
}

impl Subject {
    /// The rules must have been checked with `mark_macros`, and have no errors.
    pub fn new(checked: Checked, specs: Specs, excluded_tags: Vec<String>) -> Subject {
        let (ranks, mut program) = (checked.ranks(), checked.program);
        let mut callers = FxHashMap::<TermId, FxHashSet<TermId>>::default();
        let mut rules = std::mem::take(&mut program.rules);
        for id in rules.ids() {
            let rule = &mut rules[id];
            macros::fold_trusted(&program, &specs, rule);
            rule.walk_exprs(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind {
                    callers.entry(callee).or_default().insert(rule.term);
                }
            });
        }
        program.rules = rules;
        for (id, term) in program.terms.iter() {
            for &step in term.rewrite().iter().flat_map(|rewrite| &rewrite.steps) {
                callers.entry(step).or_default().insert(id);
            }
        }

        let mut users = callers.clone();
        for (_, rule) in program.rules.iter() {
            rule.walk_patterns(&mut |pattern| {
                if let PatternKind::Extract(used, _) | PatternKind::Variant(used, _) = pattern.kind
                {
                    users.entry(used).or_default().insert(rule.term);
                }
            });
        }
        let updaters = terms_reaching(&specs, &callers, |spec| !spec.updates.is_empty());
        let uses_of = |state| StateUses {
            readers: terms_reaching(&specs, &users, |spec| {
                spec.states.contains(&state) && !spec.modifies.contains(&(state, None))
            }),
            observers: terms_reaching(&specs, &users, |spec| spec.observed.contains(&state)),
            writers: terms_reaching(&specs, &callers, |spec| spec.is_modifier_of(state)),
            is_modified: specs.terms.values().any(|spec| spec.is_modifier_of(state)),
        };
        let states = (0..specs.states.len()).map(uses_of).collect();
        Subject {
            clauses: program.terms.map(|_| OnceLock::new()),
            with_doubtful_constants: doubtful_constants(&program, &specs),
            enumerated: enumerated_types(&program, &specs),
            with_host_floats: types_with_host_floats(&program),
            with_changing_guards: terms_with_changing_guards(&program, &specs, &callers),
            callers,
            updaters,
            states,
            costings: costing_clauses(&program),
            program,
            specs,
            ranks,
            excluded_tags,
        }
    }

    /// The compiler's own tests and calls for the term's rules.
    pub(crate) fn clauses(&self, term: TermId) -> Option<&Clauses> {
        let lower = || {
            let mut errors = Vec::new();
            let clauses = lower_term(&self.program, term, None, &mut errors);
            errors.is_empty().then_some(clauses)
        };
        self.clauses[term].get_or_init(lower).as_ref()
    }

    pub(crate) fn is_called(&self, term: TermId) -> bool {
        self.callers.contains_key(&term)
    }

    /// Whether the rule may depend on a state that some rule of its term changes.
    pub(crate) fn may_be_disturbed(&self, rule: &Rule) -> bool {
        let is_disturbed = |(state, uses): (usize, &StateUses)| {
            let observes = |term: &TermId| {
                let spec = self.specs.terms.get(term);
                uses.observers.contains(term)
                    || spec.is_some_and(|spec| spec.observed.contains(&state))
            };
            uses.writers.contains(&rule.term)
                && terms_used(&self.program, rule).iter().any(observes)
        };
        self.updaters.contains(&rule.term) || self.states.iter().enumerate().any(is_disturbed)
    }

    pub(crate) fn is_modified(&self, state: usize) -> bool {
        self.states[state].is_modified
    }

    pub(crate) fn may_read(&self, term: TermId, state: usize) -> bool {
        self.states[state].readers.contains(&term)
    }

    /// Whether `==` on the type may compare a float as a number, and not by its bits as ISLE does.
    /// `is_in_extern` is for a field of an extern type.
    pub(crate) fn compares_floats_by_value(&self, id: TypeId, is_in_extern: bool) -> bool {
        self.with_host_floats.contains(&id) || is_in_extern && holds_only_floats(&self.program, id)
    }

    /// Whether a call may give the result of an earlier one whose arguments were equal only as floats.
    pub(crate) fn may_confuse_floats(&self, id: TermId) -> bool {
        let term = &self.program.terms[id];
        let is_interned =
            term.variant().is_some() && self.program.types[term.result].region.is_some();
        let has_floats = |param: &Param| self.compares_floats_by_value(param.ty, false);
        (is_interned || term.flags.cheapest) && term.params.iter().any(has_floats)
    }

    /// Whether values that differ have different models. IR nodes that are modelled by their values do not.
    pub(crate) fn is_identified(&self, id: TypeId) -> bool {
        let is_borrowed = matches!(self.specs.models[id], Model::Enum(own, _) if own != id);
        self.is_exact(id) && (!is_borrowed || self.enumerated.contains(&id))
    }

    /// Whether the model of a `bool`, an integer or a float is the one that it has by default.
    pub(crate) fn has_own_model(&self, id: TypeId) -> bool {
        let ty = &self.program.types[id];
        match (&self.specs.models[id], ty.int_type()) {
            (Model::Bits(shape), Some(int)) => shape.width == int.bits && self.is_exact(id),
            (_, Some(_)) => false,
            (_, None) => self.is_exact(id),
        }
    }

    /// Whether it matters that a `cheapest` term may give an earlier result and run no rule. It does
    /// not to a caller that relies on a spec which names no updated state: the term's own proofs
    /// show that the spec holds from any state, and that each state is left as it was.
    pub(crate) fn may_reuse_stale_result(&self, term: TermId, is_expanded: bool) -> bool {
        let is_updated = |&state: &usize| self.specs.states[state].sequential;
        let mut updated = (0..self.states.len()).filter(is_updated);
        let rules_use_one =
            self.updaters.contains(&term) || updated.any(|state| self.may_read(term, state));
        let hides_them =
            |spec: &Spec| spec.updates.is_empty() && !spec.states.iter().any(is_updated);
        rules_use_one && (is_expanded || !self.specs.terms.get(&term).is_some_and(hides_them))
    }

    pub(crate) fn has_changing_guard(&self, term: TermId) -> bool {
        self.with_changing_guards.contains(&term)
    }

    /// Whether the rule's term has a spec, so that the rule is proved by itself.
    pub fn has_spec(&self, rule: RuleId) -> bool {
        self.specs.has(self.program.rules[rule].term)
    }

    pub(crate) fn attributes(&self, rule: RuleId) -> Option<&Attributes> {
        let (name, _) = self.program.rules[rule].name.as_ref()?;
        self.specs.rule_attributes.get(name)
    }

    pub(crate) fn excuse(&self, rule: RuleId) -> Option<&str> {
        let of_term = self
            .specs
            .term_attributes
            .get(&self.program.rules[rule].term);
        let mut attributes = self.attributes(rule).into_iter().chain(of_term);
        attributes.find_map(|attributes| attributes.excuse.as_deref())
    }

    /// Whether the model is the value itself, as it is for a `bool`, an integer or a plain enum.
    fn is_exact(&self, id: TypeId) -> bool {
        let ty = &self.program.types[id];
        // A register's number may be a `u32`, and its model the bits that the register holds.
        let is_number = matches!(ty.kind, TypeKind::Int(_)) || !self.specs.declared.contains(&id);
        match (&self.specs.models[id], ty.int_type()) {
            _ if self.specs.remodelled.contains(&id) => false,
            (Model::Bits(_) | Model::Int, Some(_)) if !is_number => false,
            (Model::Bits(shape), Some(int)) => shape.width >= int.bits,
            (Model::Int, Some(_)) => true,
            (Model::Bits(shape), None) => {
                matches!(ty.kind, TypeKind::Float(float) if shape.width == float.bits_type().bits)
            }
            (Model::Opaque, None) => matches!(ty.kind, TypeKind::Str),
            (Model::Enum(own, variants), _) => {
                variants.iter().all(Vec::is_empty)
                    && (*own == id || !self.with_doubtful_constants.contains(&id))
            }
            (model, _) => matches!((model, &ty.kind), (Model::Bool, TypeKind::Bool)),
        }
    }

    /// Whether every model is that of a real value, since the type is made of exact ones alone.
    pub(crate) fn is_transparent(&self, id: TypeId) -> bool {
        self.shows(id, &self.specs.models[id])
    }

    /// Whether the rules cannot see into the type's values, and its model only describes them.
    pub(crate) fn is_hosts_own(&self, id: TypeId) -> bool {
        let has_fields = self.program.types[id].is_data() && !self.specs.remodelled.contains(&id);
        !has_fields && !self.program.types[id].is_sequence() && !self.is_transparent(id)
    }

    fn shows(&self, id: TypeId, model: &Model) -> bool {
        let ty = &self.program.types[id];
        let fields = ty
            .variants()
            .iter()
            .flat_map(|&variant| &self.program.terms[variant].params);
        let models: Vec<&Model> = match model {
            Model::Opaque => return false,
            _ if !ty.is_data() || self.specs.remodelled.contains(&id) => return self.is_exact(id),
            Model::Struct(fields) => fields.iter().map(|(_, model)| model).collect(),
            Model::Enum(_, variants) => variants.iter().flatten().collect(),
            _ => return false,
        };
        fields
            .zip(models)
            .all(|(field, model)| self.shows(field.ty, model))
    }

    /// Whether there is a sign that different values of the type have one model.
    pub(crate) fn is_lossy(&self, id: TypeId) -> bool {
        let is_narrowed = self.program.types[id].int_type().is_some();
        !self.is_exact(id) && (is_narrowed || self.with_doubtful_constants.contains(&id))
    }

    /// How a message names a rule.
    pub fn title(&self, id: RuleId) -> String {
        let rule = &self.program.rules[id];
        match &rule.name {
            Some((name, _)) => format!("rule `{name}`"),
            None => format!("this rule of `{}`", self.program.terms[rule.term].name),
        }
    }
}

/// The terms whose rules use, directly or through other rules, a term with such a spec.
fn terms_reaching(
    specs: &Specs,
    users: &FxHashMap<TermId, FxHashSet<TermId>>,
    is_sought: impl Fn(&Spec) -> bool,
) -> FxHashSet<TermId> {
    let sought = specs.terms.iter().filter(|(_, spec)| is_sought(spec));
    let mut pending: Vec<TermId> = sought.map(|(&id, _)| id).collect();
    let mut found = FxHashSet::default();
    while let Some(used) = pending.pop() {
        let direct = users.get(&used).into_iter().flatten();
        pending.extend(direct.filter(|&&user| found.insert(user)));
    }
    found
}

fn terms_with_changing_guards(
    program: &Program,
    specs: &Specs,
    callers: &FxHashMap<TermId, FxHashSet<TermId>>,
) -> FxHashSet<TermId> {
    let changes = |spec: &Spec| !spec.updates.is_empty() || !spec.modifies.is_empty();
    let (changers, mut found) = (
        terms_reaching(specs, callers, changes),
        FxHashSet::default(),
    );
    for (_, rule) in program.rules.iter() {
        let guards = rule.guards.iter().map(|guard| &guard.expr);
        let costs = rule.costing.iter().flat_map(|costing| {
            let args = costing.operands.iter().flat_map(|operand| &operand.args);
            args.chain([&costing.own])
        });
        for expr in guards.chain(costs) {
            expr.walk(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind
                    && (changers.contains(&callee) || specs.terms.get(&callee).is_some_and(changes))
                {
                    found.insert(rule.term);
                }
            });
        }
    }
    found
}

/// Whether it is a float, or a list of floats at any depth.
fn holds_only_floats(program: &Program, id: TypeId) -> bool {
    matches!(
        program.types[program.innermost(id)].kind,
        TypeKind::Float(_)
    )
}

fn types_with_host_floats(program: &Program) -> FxHashSet<TypeId> {
    let (mut pending, mut holders) = (Vec::new(), FxHashMap::<TypeId, Vec<TypeId>>::default());
    for (id, ty) in program.types.iter() {
        if let TypeKind::Primitive(rust) = &ty.kind {
            let mut words = rust.split(|c: char| !c.is_alphanumeric() && c != '_');
            pending.extend(
                words
                    .any(|word| word == "f32" || word == "f64")
                    .then_some(id),
            );
        }
        let variants = ty.variants().iter();
        for field in variants.flat_map(|&variant| &program.terms[variant].params) {
            holders.entry(field.ty).or_default().push(id);
            let is_hosts = ty.is_data() && ty.external && holds_only_floats(program, field.ty);
            pending.extend(is_hosts.then_some(id));
        }
    }
    let mut found = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(holders.get(&id).into_iter().flatten());
        }
    }
    found
}

fn enumerated_types(program: &Program, specs: &Specs) -> FxHashSet<TypeId> {
    let mut counts = FxHashMap::<TypeId, usize>::default();
    for &constant in specs.constants.keys() {
        *counts.entry(program.constants[constant].ty).or_default() += 1;
    }
    counts.retain(|&ty, count| matches!(&specs.models[ty], Model::Enum(_, variants) if variants.len() == *count));
    counts.into_keys().collect()
}

fn doubtful_constants(program: &Program, specs: &Specs) -> FxHashSet<TypeId> {
    let (mut terms, mut doubtful) = (Terms::default(), FxHashSet::default());
    let mut seen = FxHashMap::<TypeId, Vec<Value<'_>>>::default();
    for (id, constant) in program.constants.iter() {
        let model = specs
            .constants
            .get(&id)
            .filter(|_| !doubtful.contains(&constant.ty));
        let value =
            model.and_then(|model| Evaluator::constant(program, specs, &mut terms, model).ok());
        let others = seen.entry(constant.ty).or_default();
        let is_new = |value: &Value<'_>| {
            others.iter().all(|other| {
                other.differs_in_shape(value, &terms)
                    || other.equal(value, &mut terms) == Some(FALSE)
            })
        };
        match value.filter(is_new) {
            Some(value) => others.push(value),
            None => drop(doubtful.insert(constant.ty)),
        }
    }
    doubtful
}
