//! The global states that specs speak of.
//!
//! A state that some spec `updates` has a value before and after each call. Any other has one value
//! for the whole of a rule, such as whether it traps. The calls that `modify` it say what that value
//! is, and if none does, it has its default.

use super::call::{Call, Role};
use super::path::Freedom;
use super::{Condition, Duty, Explorer, Fact, Path};
use crate::logic::{FALSE, Sort, TRUE, Term};
use crate::spec::{Expr, Gap, GapKind, Scope, Spec, Value};

impl<'s> Explorer<'s> {
    pub(super) fn is_modified(&mut self, path: &Path<'s>, state: usize) -> Term {
        let conditions = path.modified.iter().filter(|(own, _)| *own == state);
        conditions.fold(FALSE, |any, &(_, condition)| self.terms.or(any, condition))
    }

    /// The names that the spec can use before the call, on each path where it may be made.
    pub(super) fn scope_of(
        &mut self,
        call: &Call<'_, 's>,
        follows_rules: bool,
        mut path: Path<'s>,
    ) -> Vec<(Path<'s>, Scope<'s>)> {
        let (spec, term) = (call.spec, &self.program.terms[call.id]);
        let names: Vec<&str> = spec.names().collect();
        let inputs = call
            .divide(&names)
            .0
            .iter()
            .copied()
            .zip(call.inputs.iter().cloned());
        let mut scope = Scope::before(inputs, &path.states, self.is_timeless);
        if follows_rules {
            return vec![(path, scope)];
        }
        let gap = |message: String| Gap::new(GapKind::Unsupported, call.site.span, message);
        if !spec.updates.is_empty() && (self.is_timeless || call.role == Role::Extractor) {
            let message = format!(
                "`{}` may be called at any time, or never, so it cannot update a state",
                term.name
            );
            self.stop(&path, gap(message));
            return Vec::new();
        }
        let is_out_of_order = |&&(state, _): &&(usize, _)| {
            let overwrites = match call.role {
                Role::Constructor => {
                    spec.observed.contains(&state)
                        && path.written.iter().any(|&(own, _)| own == state)
                }
                // Nothing checks that what a pattern says agrees with what was said before.
                Role::Extractor => path.modified.iter().any(|&(own, _)| own == state),
            };
            self.specs.states[state].sequential || path.read.contains(&state) || overwrites
        };
        if let Some(&(state, _)) = spec.modifies.iter().find(is_out_of_order) {
            let state = &self.specs.states[state].name;
            let message = format!(
                "`{}` modifies `{state}`, whose value depends on the order of calls; say `updates`",
                term.name
            );
            self.stop(&path, gap(message));
            return Vec::new();
        }
        // The proofs of the callee's rules also rely on the states that only its own callees name.
        for (index, state) in self.specs.states.iter().enumerate() {
            if call.role == Role::Constructor
                && !state.sequential
                && state.default.is_some()
                && self.subject.may_read(call.id, index)
            {
                self.claim_default(call, &path, index);
                path.read
                    .extend((!spec.is_modifier_of(index)).then_some(index));
            }
        }
        let mut defaults = Vec::new();
        for &index in spec
            .states
            .iter()
            .filter(|&&index| !spec.is_modifier_of(index))
        {
            let state = &self.specs.states[index];
            // A failure is kept as a formula alone, which forgets that the state was read.
            if !state.sequential && self.negation.is_some() && self.subject.is_modified(index) {
                self.may_fail(&path, TRUE);
            }
            match &state.default {
                _ if state.sequential => {}
                // The callee's rules are proved from the default, and speak only of what they do.
                Some(default) if call.role == Role::Constructor && !term.rules.is_empty() => {
                    self.claim_default(call, &path, index);
                    let own = Value::any(&state.model, &mut self.terms);
                    scope.states[index] = [own.clone(), own];
                    defaults.push(default);
                }
                _ => {
                    path.read.push(index);
                    for leaf in path.states[index].leaves() {
                        let leaf = path.resolve(leaf, &mut self.terms);
                        path.freeze(leaf, &self.terms);
                    }
                }
            }
        }
        let paths = self.assume_clauses(path, defaults, &scope.of_states());
        paths
            .into_iter()
            .map(|path| (path, scope.clone()))
            .collect()
    }

    /// Claims that no call before this one has modified the state.
    fn claim_default(&mut self, call: &Call<'_, 's>, path: &Path<'s>, state: usize) {
        let modified = self.is_modified(path, state);
        let untouched = Condition::plain(self.terms.not(modified));
        let message = format!(
            "`{}` is proved for the default of `{}`, which an earlier call may have modified",
            self.program.terms[call.id].name, self.specs.states[state].name
        );
        let gap = Gap::new(GapKind::Unsupported, call.site.span, message);
        self.claim(Duty::Avoid(gap), path, untouched, &[]);
    }

    /// The path's blanks, and the states that this call is the first to modify.
    pub(super) fn blanks_for(&mut self, call: &Call<'_, 's>, path: &Path<'s>) -> Vec<Term> {
        let mut blanks = path.blanks.clone();
        for &(state, _) in &call.spec.modifies {
            if call.role == Role::Constructor
                && path.modified.iter().all(|&(other, _)| other != state)
            {
                blanks.extend(self.free_variables(path, state));
            }
        }
        blanks
    }

    /// Those of a state that are blank, or of which nothing is assumed, even by the root's `require`.
    fn free_variables(&self, path: &Path<'s>, state: usize) -> Vec<Term> {
        let is_free = |variable: &Term| {
            let mut assumed = path.history.iter();
            path.blanks.contains(variable)
                || !assumed.any(|&formula| self.terms.mentions(formula, *variable))
        };
        let leaves = path.states[state].leaves().into_iter();
        let variables = leaves.flat_map(|leaf| self.terms.variables_of(leaf));
        variables.filter(is_free).collect()
    }

    pub(super) fn change_states(
        &mut self,
        call: &Call<'_, 's>,
        path: &mut Path<'s>,
        scope: &mut Scope<'s>,
    ) {
        if !call.spec.modifies.is_empty() {
            path.blanks = self.blanks_for(call, path);
        }
        for (state, name) in &call.spec.modifies {
            if call.role == Role::Constructor {
                let is_first = path.modified.iter().all(|(other, _)| other != state);
                path.written.push((*state, is_first));
                // Only a flag that is raised can be modified again.
                path.read
                    .extend(call.spec.observed.contains(state).then_some(*state));
            }
            let condition = if name.is_some() {
                self.terms.fresh(Sort::Bool)
            } else {
                TRUE
            };
            scope
                .locals
                .extend(name.as_deref().map(|name| (name, Value::Scalar(condition))));
            path.modified.push((*state, condition));
        }
        for &state in &call.spec.updates {
            path.states[state] = Value::any(&self.specs.states[state].model, &mut self.terms);
            scope.states[state][1] = path.states[state].clone();
        }
    }

    /// The state's default, if the rule being proved starts from it.
    fn initial_default(&self, index: usize) -> Option<&'s Expr> {
        let (state, spec) = (&self.specs.states[index], &self.specs.terms[&self.root]);
        // A term that modifies a state may be called beside others that do.
        let is_shared = self.subject.is_called(self.root) && spec.is_modifier_of(index);
        let default = state.default.as_ref();
        default.filter(|_| !state.sequential && !is_shared)
    }

    /// For a callee's `require`, assumes the default of each state that it names and no call has yet modified.
    pub(super) fn with_defaults_so_far(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        scope: &Scope<'s>,
    ) -> Vec<Path<'s>> {
        let is_untouched = |&&index: &&usize| {
            !call.spec.is_modifier_of(index) && path.modified.iter().all(|&(own, _)| own != index)
        };
        let untouched = call.spec.states.iter().filter(is_untouched);
        let defaults: Vec<_> = untouched
            .filter_map(|&index| self.initial_default(index))
            .collect();
        self.assume_clauses(path.clone(), defaults, &scope.of_states())
    }

    /// At the end of a rule, assumes the default of each state that no call has modified.
    pub(super) fn with_defaults(&mut self, path: Path<'s>, scope: &Scope<'s>) -> Vec<Path<'s>> {
        let (mut paths, scope) = (vec![path], &scope.of_states());
        for (index, state) in self.specs.states.iter().enumerate() {
            let Some(default) = self.initial_default(index) else {
                continue;
            };
            for path in std::mem::take(&mut paths) {
                let modified = self.is_modified(&path, index);
                for (path, outcome) in self.evaluate(path, default, scope) {
                    let holds = match outcome {
                        Ok(default) => self.terms.or(modified, default.holds),
                        Err(gap) => {
                            self.stop(&path, gap);
                            continue;
                        }
                    };
                    let freedom = Freedom {
                        outputs: Some(self.terms.horizon()),
                        blanks: true,
                    };
                    if path.written.contains(&(index, true)) {
                        let holds = path.resolve(holds, &mut self.terms);
                        let condition =
                            self.can_be_met(&path, &[&[holds]], freedom, &path.blanks, true);
                        let message = format!(
                            "the default of `{}` contradicts what the calls say of it",
                            state.name
                        );
                        let gap = Gap::new(GapKind::Unsupported, default.span, message);
                        self.claim(Duty::Avoid(gap), &path, condition, &[]);
                    }
                    paths.extend(self.assume_fact(path, Fact::new(holds, default.span), freedom));
                }
            }
        }
        paths
    }

    /// Claims that the rule has changed no state that its spec leaves alone.
    pub(super) fn keeps_other_states(
        &mut self,
        path: &Path<'s>,
        spec: &Spec,
        is_called: bool,
        scope: &Scope<'s>,
    ) {
        for (index, [before, after]) in scope.states.iter().enumerate() {
            if spec.updates.contains(&index) {
                continue;
            }
            let mut unchanged = before.equal(after, &mut self.terms).unwrap_or(FALSE);
            // Only a caller relies on the default, and Cranelift's entry terms leave this unsaid.
            if is_called && !spec.is_modifier_of(index) {
                let modified = self.is_modified(path, index);
                unchanged = self.terms.ite(modified, FALSE, unchanged);
            }
            self.claim(
                Duty::Unchanged(index),
                path,
                Condition::plain(unchanged),
                &scope.locals,
            );
        }
    }
}
