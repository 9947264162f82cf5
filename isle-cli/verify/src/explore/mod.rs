//! Runs one rule on symbolic inputs, and lists what must hold for it to be right.
//!
//! Each width, each alternative of a pattern, and each rule of a helper that has no spec starts a
//! [`Path`] of its own. A path gathers assumptions: the root's `require`, the `match` and `provide`
//! of each callee, and the failure of the rules that would be tried first. It yields a [`Claim`] at
//! each callee's `require`, and at its end for the root's `provide`.

mod call;
mod left;
mod path;
mod right;
mod schedule;

pub use path::{Fact, Path};

use isle_sema::{ExprKind, Program, Rule, RuleId, Table, TermId, TypeId, TypeKind};
use isle_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::call::Condition;
use super::logic::{Bindings, FALSE, TRUE, Term, Terms};
use super::spec::{Comparison, Evaluator, Expr, Gap, GapKind, Model, Scope, Spec, Specs, Value};

const MAX_STEPS: usize = 2_000_000;
const BRIEF_NEGATION_STEPS: usize = 60;
const MAX_TERMS: usize = 8_000_000;
const MAX_CLAIMS: usize = 100_000;

/// The rule set, and what the proofs of all its rules share.
pub struct Subject {
    pub program: Program,
    pub specs: Specs,
    /// Of the rules that match, one with the lowest rank fires.
    pub ranks: Table<RuleId, u32>,
    /// Signatures with these tags are left out.
    pub excluded_tags: Vec<String>,
    /// Types of which two constants have one model, so that the model is known to lose something.
    lossy: FxHashSet<TypeId>,
    /// The terms that some rule calls.
    called: FxHashSet<TermId>,
}

impl Subject {
    pub fn new(
        program: Program,
        specs: Specs,
        ranks: Table<RuleId, u32>,
        excluded_tags: Vec<String>,
    ) -> Subject {
        let (mut terms, mut lossy) = (Terms::default(), FxHashSet::default());
        let mut seen: FxHashMap<TypeId, Vec<Value<'_>>> = FxHashMap::default();
        for (&constant, model) in &specs.constants {
            let value = Evaluator::new(
                &program,
                &specs,
                &mut terms,
                &Scope::default(),
                &Bindings::default(),
            )
            .constant(model);
            let (Ok(value), ty) = (value, program.constants[constant].ty) else {
                continue;
            };
            let others = seen.entry(ty).or_default();
            if others
                .iter()
                .any(|other| other.equal(&value, &mut terms) == Some(TRUE))
            {
                lossy.insert(ty);
            }
            others.push(value);
        }
        let mut called = FxHashSet::default();
        for rule in program.rules.values() {
            rule.walk_exprs(&mut |expr| {
                if let ExprKind::Call(term, _) = expr.kind {
                    called.insert(term);
                }
            });
        }
        Subject {
            called,
            program,
            specs,
            ranks,
            excluded_tags,
            lossy,
        }
    }

    /// Whether values with equal models are equal.
    fn is_exact(&self, id: TypeId) -> bool {
        let ty = &self.program.types[id];
        match (&ty.kind, &self.specs.models[id]) {
            _ if self.lossy.contains(&id) || self.specs.remodelled.contains(&id) => false,
            (_, Model::Enum(_, variants)) => variants.iter().all(Vec::is_empty),
            (kind, _) => matches!(kind, TypeKind::Bool) || ty.int_type().is_some(),
        }
    }
}

#[derive(Clone)]
pub enum Duty {
    /// The root's `provide` or `match`.
    Promise(Span),
    /// A callee's `require`, and the call.
    Precondition {
        term: TermId,
        clause: Span,
        call: Span,
    },
    /// The state with this index, which the root's spec neither updates nor modifies.
    Unchanged(usize),
    /// Nothing more can be said on this path, so it must be impossible.
    Avoid(Gap),
}

/// `goal` must hold wherever `path` is possible.
pub struct Claim<'s> {
    pub duty: Duty,
    pub path: Path<'s>,
    pub goal: Term,
    /// If the goal is just one way to meet the clause: the clause, and its unknowns.
    pub clause: Option<(Term, Vec<Term>)>,
    /// The index of its [`Case`], once the left side has matched.
    pub case: Option<usize>,
    /// The rules of the helpers that were being expanded.
    pub enclosing: Vec<RuleId>,
    /// The names that the clause could use.
    pub locals: Vec<(&'s str, Value<'s>)>,
    pub comparisons: Vec<Comparison<'s>>,
}

/// One way for the left side to match.
pub struct Case<'s> {
    pub facts: Vec<Fact>,
    pub variables: Variables<'s>,
    pub ends: Vec<End>,
}

/// What is known when the right side has given a value.
pub struct End {
    pub facts: Vec<Fact>,
    pub helpers: Vec<RuleId>,
    pub constrained: bool,
}

pub type Variables<'s> = Vec<Option<Value<'s>>>;

pub struct Explorer<'s> {
    subject: &'s Subject,
    program: &'s Program,
    specs: &'s Specs,
    pub terms: Terms,
    pub claims: Vec<Claim<'s>>,
    pub cases: Vec<Case<'s>>,
    /// The last reason why widths did not fit the left side.
    pub misfit: Option<Gap>,
    case: Option<usize>,
    /// The rules of the helpers being expanded.
    stack: Vec<RuleId>,
    /// Those of their terms for which more than one rule can fire, or that are still being matched.
    undecided: Vec<TermId>,
    steps: usize,
    /// The most steps to spend on finding how one earlier rule can fail.
    negation_steps: usize,
    /// That was too few, so less was assumed than could have been.
    pub cut_short: bool,
    /// Set while finding how an earlier rule can fail.
    negation: Option<left::Negation>,
    /// In a negation, the paths on which a call has failed.
    failures: Vec<Path<'s>>,
    /// The paths of this case on which a guess at a width came to nothing.
    dead_ends: Vec<(Path<'s>, Gap)>,
    /// The call in hand is pure, or inside a pure one.
    is_timeless: bool,
}

impl<'s> Explorer<'s> {
    pub fn explore(
        subject: &'s Subject,
        id: RuleId,
        spec: &'s Spec,
        thorough: bool,
    ) -> Explorer<'s> {
        let mut this = Explorer {
            subject,
            program: &subject.program,
            specs: &subject.specs,
            terms: Terms::default(),
            claims: Vec::new(),
            cases: Vec::new(),
            misfit: None,
            case: None,
            stack: Vec::new(),
            undecided: Vec::new(),
            steps: 0,
            negation_steps: if thorough {
                MAX_STEPS
            } else {
                BRIEF_NEGATION_STEPS
            },
            cut_short: false,
            negation: None,
            failures: Vec::new(),
            dead_ends: Vec::new(),
            is_timeless: false,
        };
        let rule = &subject.program.rules[id];
        let mut start = Path::default();
        for state in &subject.specs.states {
            let value = Value::fresh(&state.model, &mut || 64, &mut this.terms);
            if !state.sequential {
                start.mark_blank(&value);
            }
            start.states.push(value);
        }
        for signature in this.signatures(rule.term) {
            let params = &signature[..signature.len() - 1];
            match this.instances(params, spec.span) {
                Ok(instances) => instances
                    .into_iter()
                    .for_each(|args| this.run(id, spec, start.clone(), &args, &signature)),
                Err(gap) => this.give_up(start.clone(), gap),
            }
        }
        if this.is_exhausted() {
            let message = "the rule has too many cases; give specs to the helpers that it calls";
            start.helpers = this
                .claims
                .iter()
                .flat_map(|claim| claim.path.helpers.iter().copied())
                .collect();
            start.helpers.extend(
                this.cases
                    .iter()
                    .flat_map(|case| &case.ends)
                    .flat_map(|end| &end.helpers),
            );
            this.claims.truncate(MAX_CLAIMS / 100);
            this.give_up(
                start,
                Gap::new(GapKind::Unsupported, rule.pattern_span, message),
            );
        }
        this
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Counts a step, and says whether to go on.
    fn proceed(&mut self) -> bool {
        self.steps += 1;
        if self.terms.len() > MAX_TERMS || self.claims.len() + self.cases.len() > MAX_CLAIMS {
            self.steps = MAX_STEPS + 1;
        }
        if let Some(negation) = &mut self.negation
            && self.steps > negation.last_step.min(MAX_STEPS)
        {
            (negation.doubtful, self.cut_short) = (true, true);
            return false;
        }
        !self.is_exhausted()
    }

    fn run(
        &mut self,
        id: RuleId,
        spec: &'s Spec,
        start: Path<'s>,
        args: &[Value<'s>],
        signature: &[&Model],
    ) {
        let rule = &self.program.rules[id];
        let params = spec.params.iter().map(String::as_str);
        let scope = Scope::before(params.zip(args.iter().cloned()), &start.states, false);
        let is_open = signature.iter().any(|model| model.open_widths() > 0);
        let admitted = self.assume_all(
            start,
            spec.requires.iter(),
            &scope,
            &mut |this, path, gap| this.inapplicable(path, gap, is_open),
        );
        for path in admitted {
            for (path, variables) in self.fires(id, path, args) {
                let case = self.cases.len();
                self.case = Some(case);
                self.cases.push(Case {
                    facts: path.facts.clone(),
                    variables: variables.clone(),
                    ends: Vec::new(),
                });
                let (matched, horizon, mut survivors) =
                    (path.clone(), self.terms.horizon(), Vec::new());
                for (path, value) in self.expression(&rule.body, path, &variables) {
                    if value.fits(signature[args.len()], &self.terms) {
                        survivors.extend(self.finish(rule, spec, path, scope.clone(), value));
                    } else {
                        let message = format!(
                            "this is a `{}`, which the signature does not allow",
                            value.type_name(self.program, &self.terms)
                        );
                        self.dead_end(path, Gap::new(GapKind::Mismatch, rule.body.span, message));
                    }
                }
                self.excuse_dead_ends(&matched, horizon, &survivors);
                self.cases[case]
                    .ends
                    .extend(survivors.into_iter().map(|path| End {
                        facts: path.facts,
                        helpers: path.helpers,
                        constrained: path.constrained,
                    }));
                self.case = None;
            }
        }
    }

    /// A guess was to blame for a dead end only if another guess took the same values through the
    /// same rules to the end. The survivors that kept to its path the longest are asked. What they
    /// assume of later values is left out, since a dead end there has nearer survivors of its own.
    fn excuse_dead_ends(&mut self, matched: &Path<'s>, horizon: Term, survivors: &[Path<'s>]) {
        for (path, gap) in std::mem::take(&mut self.dead_ends) {
            let known: FxHashSet<Term> = self.terms.parts(&path.history).into_iter().collect();
            let is_shared = |variable| variable < horizon || known.contains(&variable);
            let closeness = |other: &Path<'s>| {
                let pairs = other.history.iter().zip(&path.history);
                pairs.take_while(|(theirs, own)| theirs == own).count()
            };
            let alike = survivors
                .iter()
                .filter(|other| other.helpers.starts_with(&path.helpers));
            let closest = alike.clone().map(closeness).max();
            let covers: Vec<Term> = alike
                .filter(|other| Some(closeness(other)) == closest)
                .map(|other| other.learnt_since(matched, is_shared, &mut self.terms))
                .collect();
            let covered = Condition::plain(self.terms.any(&covers));
            self.claim(Duty::Avoid(gap), &path, covered, &Scope::default());
        }
    }

    /// Gives the paths on which the spec has a meaning.
    fn finish(
        &mut self,
        rule: &'s Rule,
        spec: &'s Spec,
        path: Path<'s>,
        mut scope: Scope<'s>,
        result: Value<'s>,
    ) -> Vec<Path<'s>> {
        let flags = self.program.terms[rule.term].flags;
        scope.locals.push(("result", result));
        scope
            .states
            .iter_mut()
            .zip(&path.states)
            .for_each(|([_, after], now)| *after = now.clone());
        for (state, name) in &spec.modifies {
            let modified = self.is_modified(&path, *state);
            scope
                .locals
                .extend(name.as_deref().map(|name| (name, Value::Scalar(modified))));
        }
        let promised = spec
            .matches
            .iter()
            .flatten()
            .filter(|_| flags.partial || flags.multi)
            .chain(&spec.provides);
        let mut finished = Vec::new();
        for path in self.with_defaults(path, &scope) {
            let mut is_sound = true;
            for clause in promised.clone() {
                is_sound &= self.demand(&path, clause, &scope, Duty::Promise(clause.span));
            }
            for (index, [before, after]) in scope
                .states
                .iter()
                .enumerate()
                .filter(|(index, _)| !spec.updates.contains(index))
            {
                let mut unchanged = before.equal(after, &mut self.terms).unwrap_or(FALSE);
                // Only a caller relies on the default, and Cranelift's entry terms leave this unsaid.
                if self.subject.called.contains(&rule.term)
                    && spec.modifies.iter().all(|modified| modified.0 != index)
                {
                    let modified = self.is_modified(&path, index);
                    unchanged = self.terms.ite(modified, FALSE, unchanged);
                }
                self.claim(
                    Duty::Unchanged(index),
                    &path,
                    Condition::plain(unchanged),
                    &scope,
                );
            }
            finished.extend(is_sound.then_some(path));
        }
        finished
    }

    fn is_modified(&mut self, path: &Path<'s>, state: usize) -> Term {
        let conditions = path
            .modified
            .iter()
            .filter(|(own, _)| *own == state)
            .map(|&(_, condition)| condition);
        self.terms.any(&conditions.collect::<Vec<_>>())
    }

    /// Assumes the default of each state that no call has modified.
    fn with_defaults(&mut self, path: Path<'s>, scope: &Scope<'s>) -> Vec<Path<'s>> {
        let mut paths = vec![path];
        for (index, state) in self.specs.states.iter().enumerate() {
            let Some(default) = state.default.as_ref().filter(|_| !state.sequential) else {
                continue;
            };
            for path in std::mem::take(&mut paths) {
                let modified = self.is_modified(&path, index);
                for (path, holds) in self.evaluate(path, default, scope) {
                    match holds.map(|default| self.terms.or(modified, default.holds)) {
                        Ok(holds) => paths.extend(path.assume(holds, &mut self.terms)),
                        Err(gap) => self.give_up(path, gap),
                    }
                }
            }
        }
        paths
    }

    fn claim(&mut self, duty: Duty, path: &Path<'s>, condition: Condition<'s>, scope: &Scope<'s>) {
        let Condition {
            holds,
            comparisons,
            unknowns,
        } = condition;
        let holds = path.resolve(holds, &mut self.terms);
        let goal = self.with_witnesses(holds, &unknowns);
        if goal != TRUE && !path.facts.iter().any(|fact| fact.term == goal) {
            let path = Path {
                history: Vec::new(),
                ..path.clone()
            };
            self.claims.push(Claim {
                duty,
                path,
                goal,
                clause: (!unknowns.is_empty()).then_some((holds, unknowns)),
                case: self.case,
                enclosing: self.stack.clone(),
                locals: scope.locals.clone(),
                comparisons,
            });
        }
    }

    /// Gives the unknowns the values that the formula itself defines for them. Any choice is sound.
    fn with_witnesses(&mut self, formula: Term, unknowns: &[Term]) -> Term {
        let assumed = unknowns
            .first()
            .and_then(|_| Path::default().assume(formula, &mut self.terms));
        let Some(Path { mut bindings, .. }) = assumed else {
            return formula;
        };
        bindings.retain(|variable, _| unknowns.contains(variable));
        self.terms
            .substitute(formula, &bindings, &mut Bindings::default())
    }

    /// Claims the clause. False if it has no meaning on this path.
    fn demand(&mut self, path: &Path<'s>, clause: &'s Expr, scope: &Scope<'s>, duty: Duty) -> bool {
        let mut has_meaning = false;
        for (path, outcome) in self.evaluate(path.clone(), clause, scope) {
            has_meaning |= outcome.is_ok();
            match outcome {
                Ok(condition) => self.claim(duty.clone(), &path, condition, scope),
                Err(gap) => self.dead_end(path, gap),
            }
        }
        has_meaning
    }

    fn give_up(&mut self, path: Path<'s>, gap: Gap) {
        match &mut self.negation {
            Some(negation) => negation.doubtful = true,
            None => self.claim(
                Duty::Avoid(gap),
                &path,
                Condition::plain(FALSE),
                &Scope::default(),
            ),
        }
    }

    /// Types that disagree on a right side are a fault, unless a guess at a width is to blame.
    fn dead_end(&mut self, path: Path<'s>, gap: Gap) {
        match self.case {
            _ if gap.kind != GapKind::Mismatch || !path.guessed || self.negation.is_some() => {
                self.give_up(path, gap)
            }
            Some(_) => self.dead_ends.push((path, gap)),
            None if path.helpers.is_empty() => self.misfit = Some(gap),
            None => self.give_up(path, gap),
        }
    }

    /// Types that disagree on a left side mean that the rule does not apply at these widths.
    fn inapplicable(&mut self, path: Path<'s>, gap: Gap, has_open_widths: bool) {
        if gap.kind == GapKind::Mismatch && has_open_widths && self.negation.is_none() {
            self.misfit = Some(gap);
        } else {
            self.give_up(path, gap);
        }
    }
}
