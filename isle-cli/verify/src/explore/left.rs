//! Matches left sides: the paths on which one matches, and the condition under which it fails.

use isle_sema::{Guard, Pattern, PatternKind, RuleId, TermId};

use super::call::{Call, Role};
use super::{Explorer, Fact, Path, Variables};
use crate::logic::{FALSE, TRUE, Term};
use crate::spec::{Gap, GapKind, Value};

/// After this many alternatives of an earlier rule, nothing is assumed of the others.
const MAX_NEGATED_ALTERNATIVES: u32 = 64;

pub struct Negation {
    /// The rule has `(veri priority)`, so its tests are taken to be modelled exactly.
    pub trusted: bool,
    /// Something could not be followed, so the step in hand may fail on any input.
    pub doubtful: bool,
    pub last_step: usize,
    alternatives: u32,
    /// Some step was not followed, so the condition may hold of inputs that match.
    is_loose: bool,
}

#[derive(Clone)]
enum Task<'s> {
    Match(&'s Pattern, Value<'s>),
    Guard(&'s Guard),
}

/// A left side that is partly matched.
#[derive(Clone)]
struct Attempt<'s> {
    path: Path<'s>,
    variables: Variables<'s>,
    /// The next is last.
    tasks: Vec<Task<'s>>,
}

enum Step<'s> {
    /// The rule fails only if all of these do.
    Alternatives(Vec<Attempt<'s>>),
    /// Each input goes on as one of these, or is among the explorer's `failures`.
    Cases(Vec<Attempt<'s>>),
}

impl<'s> Explorer<'s> {
    fn attempt(&self, id: RuleId, path: Path<'s>, args: &[Value<'s>]) -> Attempt<'s> {
        let rule = &self.program.rules[id];
        let patterns = rule
            .args
            .iter()
            .zip(args)
            .map(|(pattern, arg)| Task::Match(pattern, arg.clone()));
        let tasks = patterns
            .chain(rule.guards.iter().map(Task::Guard))
            .rev()
            .collect();
        Attempt {
            path,
            variables: vec![None; rule.vars.len()],
            tasks,
        }
    }

    /// The paths on which the rule matches and no rule before it does.
    pub(super) fn fires(
        &mut self,
        id: RuleId,
        path: Path<'s>,
        args: &[Value<'s>],
    ) -> Vec<(Path<'s>, Variables<'s>)> {
        let outer_failures = self.failures.len();
        let (mut pending, mut matched) = (vec![self.attempt(id, path, args)], Vec::new());
        while let Some(mut attempt) = pending.pop().filter(|_| self.proceed()) {
            let Some(task) = attempt.tasks.pop() else {
                matched.extend(
                    self.after_earlier_rules(id, attempt.path, args)
                        .map(|path| (path, attempt.variables)),
                );
                continue;
            };
            let (Step::Alternatives(next) | Step::Cases(next)) = self.step(task, attempt);
            pending.extend(next.into_iter().rev());
            self.failures.truncate(outer_failures);
        }
        matched
    }

    fn after_earlier_rules(
        &mut self,
        id: RuleId,
        mut path: Path<'s>,
        args: &[Value<'s>],
    ) -> Option<Path<'s>> {
        let ranks = &self.subject.ranks;
        for &earlier in &self.program.terms[self.program.rules[id].term].rules {
            if ranks[earlier] < ranks[id] {
                let horizon = self.terms.horizon();
                let term = self.failure(earlier, &path, args);
                let minor = self
                    .terms
                    .variables_of(term)
                    .iter()
                    .any(|&variable| variable >= horizon);
                path = path.assume_fact(Fact { term, minor }, &mut self.terms)?;
            }
        }
        Some(path)
    }

    /// In a negation, notes that a call fails where none of its term's rules match.
    pub(super) fn note_unmatched(&mut self, term: TermId, path: &Path<'s>, args: &[Value<'s>]) {
        let rules = self.program.terms[term].rules.iter();
        let failures: Vec<Term> = rules.map(|&rule| self.failure(rule, path, args)).collect();
        let unmatched = self.terms.all(&failures);
        self.failures
            .extend(path.clone().assume(unmatched, &mut self.terms));
    }

    /// Something that holds whenever the rule does not match. Its new variables are the outputs of
    /// the calls that succeeded on the way.
    fn failure(&mut self, id: RuleId, path: &Path<'s>, args: &[Value<'s>]) -> Term {
        let name = self.program.rules[id].name.as_ref();
        let attributes = name.and_then(|(name, _)| self.specs.rule_attributes.get(name));
        let trusted = attributes.is_some_and(|attributes| attributes.priority);
        self.failure_from(path, trusted, |this, start| this.attempt(id, start, args))
            .0
    }

    fn is_exact_test(&self, pattern: &Pattern) -> bool {
        let is_shown = !self.specs.remodelled.contains(&pattern.ty);
        match pattern.kind {
            PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Literal(_) => true,
            PatternKind::And(_) | PatternKind::Or(_) | PatternKind::Not(_) => true,
            PatternKind::Variant(..) => is_shown,
            PatternKind::Equal(_) => self.subject.is_exact(pattern.ty),
            PatternKind::Extract(term, ref parts) => {
                parts.is_empty()
                    && !self.subject.lossy.contains(&pattern.ty)
                    && matches!(self.program.terms[term].origin, isle_sema::Origin::Std)
            }
            _ => false,
        }
    }

    /// The condition under which an attempt fails, and whether it is loose.
    fn failure_from(
        &mut self,
        path: &Path<'s>,
        trusted: bool,
        attempt: impl FnOnce(&Self, Path<'s>) -> Attempt<'s>,
    ) -> (Term, bool) {
        let last_step = self
            .negation
            .as_ref()
            .map_or(self.steps + self.negation_steps, |outer| outer.last_step);
        let outer = self.negation.replace(Negation {
            trusted,
            last_step,
            doubtful: false,
            alternatives: 0,
            is_loose: false,
        });
        let outer_failures = std::mem::take(&mut self.failures);
        let start = Path {
            bindings: path.bindings.clone(),
            facts: path.facts.clone(),
            states: path.states.clone(),
            ..Path::default()
        };
        let failure = self.failure_of(attempt(self, start));
        let inner = std::mem::replace(&mut self.negation, outer);
        self.failures = outer_failures;
        (failure, inner.is_some_and(|inner| inner.is_loose))
    }

    fn failure_of(&mut self, mut attempt: Attempt<'s>) -> Term {
        let Some(task) = attempt.tasks.pop() else {
            return FALSE;
        };
        let known = attempt.path.history.len();
        let step = self.step(task, attempt);
        let (failed, goes_on) = (std::mem::take(&mut self.failures), self.proceed());
        let negation = self.negation.as_mut().expect("a negation is under way");
        negation.alternatives += if let Step::Alternatives(next) = &step {
            next.len() as u32
        } else {
            0
        };
        let too_many = matches!(step, Step::Alternatives(_))
            && negation.alternatives > MAX_NEGATED_ALTERNATIVES;
        if std::mem::take(&mut negation.doubtful) || too_many || !goes_on {
            negation.is_loose = true;
            return TRUE;
        }
        match step {
            Step::Alternatives(next) => {
                let failures: Vec<Term> = next
                    .into_iter()
                    .map(|attempt| self.failure_of(attempt))
                    .collect();
                self.terms.all(&failures)
            }
            Step::Cases(next) => {
                let ways: Vec<Term> = failed
                    .iter()
                    .map(|path| self.terms.all(&path.history[known..]))
                    .collect();
                let mut failure = self.terms.any(&ways);
                for attempt in next {
                    if failure != TRUE {
                        let reached = self.terms.all(&attempt.path.history[known..]);
                        let later = self.failure_of(attempt);
                        let way = self.terms.and(reached, later);
                        failure = self.terms.or(failure, way);
                    }
                }
                failure
            }
        }
    }

    fn step(&mut self, task: Task<'s>, attempt: Attempt<'s>) -> Step<'s> {
        let Attempt {
            path,
            mut variables,
            mut tasks,
        } = attempt;
        let (pattern, value) = match task {
            Task::Match(pattern, value) => (pattern, value),
            Task::Guard(guard) => {
                let results = self
                    .expression(&guard.expr, path, &variables)
                    .into_iter()
                    .map(|(path, value)| (path, vec![value]));
                return descend(
                    results.collect(),
                    std::slice::from_ref(&guard.pattern),
                    &variables,
                    &tasks,
                );
            }
        };
        let variable = |id: isle_sema::VarId| {
            variables[id.0 as usize]
                .clone()
                .expect("the checker binds variables first")
        };
        let paths = match &pattern.kind {
            PatternKind::Wildcard => Some(path),
            PatternKind::Bind(id) => {
                variables[id.0 as usize] = Some(value);
                Some(path)
            }
            PatternKind::Equal(id) => self.test_equal(
                path,
                &value,
                Ok(variable(*id)),
                pattern,
                self.subject.is_exact(pattern.ty),
            ),
            PatternKind::Literal(literal) => {
                let literal = self.literal(*literal, pattern.ty, Some(&value), pattern.span);
                self.test_equal(path, &value, literal, pattern, true)
            }
            PatternKind::Const(constant) => {
                let constant = self.constant(*constant, pattern.span);
                self.test_equal(
                    path,
                    &value,
                    constant,
                    pattern,
                    !self.subject.lossy.contains(&pattern.ty),
                )
            }
            PatternKind::Variant(term, parts) | PatternKind::Extract(term, parts) => {
                return descend(
                    self.extract(*term, pattern, value, path),
                    parts,
                    &variables,
                    &tasks,
                );
            }
            PatternKind::And(parts) => {
                tasks.extend(
                    parts
                        .iter()
                        .rev()
                        .map(|part| Task::Match(part, value.clone())),
                );
                Some(path)
            }
            PatternKind::Not(inner) => {
                let tasks = vec![Task::Match(inner, value)];
                let (fails, is_loose) = self.failure_from(&path, false, |_, path| Attempt {
                    path,
                    variables: variables.clone(),
                    tasks,
                });
                let mut exact = !is_loose;
                inner.walk(&mut |part| exact &= self.is_exact_test(part));
                if exact {
                    self.test(path, fails, true)
                } else {
                    let message = "a `not` is followed only through literals, ranges, variants and equalities";
                    self.give_up(path, Gap::new(GapKind::Unsupported, pattern.span, message));
                    None
                }
            }
            PatternKind::On(id, inner) => {
                tasks.push(Task::Match(inner, variable(*id)));
                Some(path)
            }
            PatternKind::Or(parts) => {
                let alternative = |part| {
                    let tasks = tasks
                        .iter()
                        .cloned()
                        .chain([Task::Match(part, value.clone())])
                        .collect();
                    Attempt {
                        path: path.clone(),
                        variables: variables.clone(),
                        tasks,
                    }
                };
                return Step::Alternatives(parts.iter().map(alternative).collect());
            }
            PatternKind::Swap(a, b) => {
                let written = Attempt {
                    path,
                    variables,
                    tasks,
                };
                let mut swapped = written.clone();
                swapped.variables.swap(a.0 as usize, b.0 as usize);
                return Step::Alternatives(vec![written, swapped]);
            }
        };
        Step::Cases(
            paths
                .map(|path| Attempt {
                    path,
                    variables,
                    tasks,
                })
                .into_iter()
                .collect(),
        )
    }

    fn test_equal(
        &mut self,
        path: Path<'s>,
        value: &Value<'s>,
        other: Result<Value<'s>, Gap>,
        pattern: &Pattern,
        exact: bool,
    ) -> Option<Path<'s>> {
        match other.map(|other| value.equal(&other, &mut self.terms)) {
            Ok(Some(holds)) => return self.test(path, holds, exact),
            Ok(None) => {
                let gap = Gap::new(
                    GapKind::Mismatch,
                    pattern.span,
                    "this differs in type from the value that it must equal",
                );
                self.inapplicable(path, gap, self.specs.models[pattern.ty].open_widths() > 0);
            }
            Err(gap) => self.give_up(path, gap),
        }
        None
    }

    fn extract(
        &mut self,
        id: TermId,
        pattern: &Pattern,
        value: Value<'s>,
        path: Path<'s>,
    ) -> Vec<(Path<'s>, Vec<Value<'s>>)> {
        let term = &self.program.terms[id];
        let own_shape = term
            .variant()
            .filter(|_| !self.specs.remodelled.contains(&term.result));
        match (own_shape, &value, self.specs.terms.get(&id)) {
            (Some(_), Value::Struct(_), _) => {
                let fields = self
                    .field_names(term.result)
                    .map(|name| value.field(name).cloned());
                if let Some(fields) = fields.collect() {
                    return vec![(path, fields)];
                }
            }
            (Some(variant), &Value::Enum(_, tag, _), _) => {
                let (holds, fields) = (
                    self.terms.is(tag, variant.index.into()),
                    value.variant_fields(variant.index),
                );
                return self
                    .test(path, holds, true)
                    .map(|path| (path, fields.to_vec()))
                    .into_iter()
                    .collect();
            }
            (None, _, Some(spec)) => {
                return self.call(
                    &Call {
                        term: id,
                        spec,
                        role: Role::Extractor,
                        span: pattern.span,
                        inputs: &[value],
                    },
                    path,
                );
            }
            _ => {}
        }
        self.give_up(path, self.unspecified(id, pattern.span));
        Vec::new()
    }
}

/// Goes on to match `parts` against each list of values.
fn descend<'s>(
    found: Vec<(Path<'s>, Vec<Value<'s>>)>,
    parts: &'s [Pattern],
    variables: &Variables<'s>,
    tasks: &[Task<'s>],
) -> Step<'s> {
    let attempt = |(path, values): (Path<'s>, Vec<Value<'s>>)| {
        let added = parts
            .iter()
            .zip(values)
            .rev()
            .map(|(part, value)| Task::Match(part, value));
        Attempt {
            path,
            variables: variables.clone(),
            tasks: tasks.iter().cloned().chain(added).collect(),
        }
    };
    Step::Cases(found.into_iter().map(attempt).collect())
}
