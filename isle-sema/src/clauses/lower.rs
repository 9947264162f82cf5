//! Turns the left sides of a term's rules into clauses.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use isle_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{
    Case, Choice, Clause, Clauses, Condition, Place, PlaceId, PlaceInfo, Step, Yield,
    compare_places, ways,
};
use crate::{
    Cut, Expr, ExprKind, Guard, Id, Literal, Pattern, PatternKind, Program, Rule, RuleId, Table,
    TermId, TypeId, VarId,
};

/// The most ways in which the `or`s of one rule can be combined.
pub const MAX_ALTERNATIVES: usize = 4096;

/// The most patterns in all those combinations together.
const MAX_EXPANDED_PATTERNS: usize = 1 << 18;

/// A rule with more commutative terms than this loops over their orders. With fewer, each order
/// gets a clause, whose tests other rules can share.
const MAX_UNROLLED_SWAPS: usize = 2;

/// A rule whose `or`s have more combinations than this makes each one step.
const MAX_UNROLLED_ALTERNATIVES: usize = 32;

/// The places in the source of an earlier test and a later one.
pub(super) type Conflict = (Span, Span);

/// The steps of one way to match an `or`, and the places of all variables after it.
pub(super) type Way = (Vec<Step>, Vec<Option<PlaceId>>);

pub(super) struct Lowering<'a> {
    pub program: &'a Program,
    pub term: TermId,
    pub places: Table<PlaceId, PlaceInfo>,
    pub choices: BTreeMap<PlaceId, Choice>,
    unroll_limit: usize,
    ids: FxHashMap<Place, PlaceId>,
    /// For each place, the last path that named it.
    named_by: Table<PlaceId, u32>,
    path_number: u32,
    /// What an alternative computes is gone when the choice has been made.
    in_choice: bool,
    /// Tells apart the loops of different rules, and of different paths through one.
    loops: u32,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub path: Path,
}

/// One way through the choices of a rule.
#[derive(Default)]
pub(super) struct Path {
    pub vars: Vec<Option<PlaceId>>,
    steps: Vec<(Step, Span)>,
    /// Two tests that ask for different cases of one place.
    pub conflict: Option<Conflict>,
    /// No host could satisfy them.
    pub impossible: bool,
    /// The alternative to take at each choice met so far, and how many it has.
    choices: Vec<(usize, usize)>,
    choices_met: usize,
    /// The instance of each loop met so far, and the number of choices before it.
    loops: Vec<(u32, usize)>,
    loops_met: usize,
    unroll_swaps: bool,
    unroll_alternatives: bool,
    pub repeats_a_multi_call: bool,
    patterns_seen: usize,
}

/// The clauses of a term of a program that has no errors.
pub fn lower_term(
    program: &Program,
    term: TermId,
    unroll_limit: Option<usize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Clauses {
    let mut lowering = Lowering {
        program,
        term,
        places: Table::default(),
        choices: BTreeMap::new(),
        unroll_limit: unroll_limit.unwrap_or(MAX_UNROLLED_ALTERNATIVES),
        ids: FxHashMap::default(),
        named_by: Table::default(),
        path_number: 0,
        in_choice: false,
        loops: 0,
        diagnostics,
        path: Path::default(),
    };
    for (position, param) in program.terms[term].params.iter().enumerate() {
        lowering.place(Place::Arg(position as u32), param.ty, Yield::One);
    }
    let mut clauses = Vec::with_capacity(program.terms[term].rules.len());
    for &rule in &program.terms[term].rules {
        lowering.rule(rule, &mut clauses);
    }
    Clauses {
        places: lowering.places,
        clauses,
        choices: lowering.choices,
    }
}

impl Lowering<'_> {
    pub fn intern(&mut self, place: Place, ty: TypeId, yields: Yield) -> PlaceId {
        if let Some(&id) = self.ids.get(&place) {
            return id;
        }
        let reordered =
            place.is_backtracking() || place.inputs().any(|input| self.places[input].reordered);
        let id = self.places.push(PlaceInfo {
            place: place.clone(),
            ty,
            yields,
            reordered,
        });
        self.named_by.push(0);
        self.ids.insert(place, id);
        id
    }

    pub fn place(&mut self, place: Place, ty: TypeId, yields: Yield) -> PlaceId {
        let id = self.intern(place, ty, yields);
        if !self.in_choice {
            self.named_by[id] = self.path_number;
        }
        id
    }

    /// Whether the left side being lowered has this place.
    pub fn is_on_left(&self, place: PlaceId) -> bool {
        match self.places[place].place {
            Place::Arg(_) => true,
            Place::Literal(..) | Place::Const(_) => false,
            _ => self.named_by[place] == self.path_number,
        }
    }

    pub fn call_yield(&self, term: TermId) -> Yield {
        match self.program.terms[term].flags {
            flags if flags.multi => Yield::Many,
            flags if flags.partial => Yield::Optional,
            _ => Yield::One,
        }
    }

    /// Walks the rule once for each combination of its choices, the last choice changing fastest.
    fn rule(&mut self, id: RuleId, clauses: &mut Vec<Clause>) {
        let rule = &self.program.rules[id];
        let mut swaps = 0;
        self.path.unroll_alternatives = true;
        if rule.distinct_by.is_some()
            || matches!(
                self.program.terms[self.term].origin,
                crate::Origin::Match { .. }
            )
        {
            rule.walk_patterns(&mut |pattern| {
                swaps += usize::from(matches!(pattern.kind, PatternKind::Swap(..)))
            });
            self.path.unroll_alternatives = !ways::multiplies(rule, self.unroll_limit);
            self.path.repeats_a_multi_call =
                !self.path.unroll_alternatives && ways::repeats_a_multi_call(self.program, rule);
        }
        (self.path.unroll_swaps, self.path.patterns_seen) = (swaps <= MAX_UNROLLED_SWAPS, 0);
        self.path.choices.clear();
        self.path.loops.clear();
        let (mut conflict, mut can_match) = (None, false);
        for walked in 1.. {
            self.walk(rule);
            conflict = conflict.or(self.path.conflict);
            can_match |= self.path.conflict.is_none();
            if !self.path.impossible {
                clauses.push(self.clause(id));
            }
            if !self.next_path() {
                break;
            }
            if walked == MAX_ALTERNATIVES || self.path.patterns_seen > MAX_EXPANDED_PATTERNS {
                let message = format!(
                    "the `or`s of this rule combine in more ways than the limit of {MAX_ALTERNATIVES}, or of {MAX_EXPANDED_PATTERNS} patterns in all"
                );
                let error = Diagnostic::error(Code::Limit, message)
                    .at(rule.pattern_span)
                    .note("move an `or` into a helper term, and call that in a guard");
                return self.diagnostics.push(error);
            }
        }
        if let (true, Some((earlier, later))) = (!can_match, conflict) {
            let error = Diagnostic::error(
                Code::Contradiction,
                "this rule can never match: it asks one value to be two different things",
            )
            .label(later, "it cannot be this")
            .label(earlier, "if it is this");
            let error = match rule.span.contains(earlier) || rule.span.contains(later) {
                true => error,
                false => error.label(rule.pattern_span, "this rule uses the macro"),
            };
            self.diagnostics.push(error);
        }
    }

    fn walk(&mut self, rule: &Rule) {
        self.path_number += 1;
        let path = &mut self.path;
        path.vars.clear();
        path.vars.resize(rule.vars.len(), None);
        path.steps.clear();
        path.impossible = false;
        (path.conflict, path.choices_met, path.loops_met) = (None, 0, 0);
        for (position, pattern) in rule.args.iter().enumerate() {
            self.pattern(pattern, PlaceId::from_index(position));
        }
        for Guard { pattern, expr, .. } in &rule.guards {
            let value = self.guard_expr(expr);
            self.pattern(pattern, value);
        }
    }

    /// Walks an `or` in each way by itself, and leaves the path as it was. Gives the ways that do
    /// not contradict the path, the places of the path that they read, and a conflict if all have one.
    pub fn each_way(
        &mut self,
        or: &Pattern,
        place: PlaceId,
    ) -> (Vec<Way>, Box<[PlaceId]>, Option<Conflict>) {
        let inner = Path {
            vars: self.path.vars.clone(),
            steps: self.path.steps.clone(),
            unroll_swaps: true,
            unroll_alternatives: true,
            ..Path::default()
        };
        let outer = std::mem::replace(&mut self.path, inner);
        let mut inputs = vec![place];
        or.walk(&mut |pattern| {
            if let PatternKind::Equal(var) | PatternKind::On(var, _) = pattern.kind {
                inputs.extend(outer.vars[var.index()]);
            }
        });
        let (mut ways, mut conflict, mut can_match) = (Vec::new(), None, false);
        let was_in_choice = std::mem::replace(&mut self.in_choice, true);
        loop {
            self.pattern(or, place);
            let steps = self
                .path
                .steps
                .drain(outer.steps.len()..)
                .map(|(step, _)| step)
                .collect();
            let vars = std::mem::replace(&mut self.path.vars, outer.vars.clone());
            can_match |= self.path.conflict.is_none();
            conflict = conflict.or(self.path.conflict.take());
            if !std::mem::take(&mut self.path.impossible) {
                ways.push((steps, vars));
            }
            (self.path.choices_met, self.path.loops_met) = (0, 0);
            if !self.next_path() {
                break;
            }
        }
        self.in_choice = was_in_choice;
        self.path = Path {
            patterns_seen: outer.patterns_seen + self.path.patterns_seen,
            ..outer
        };
        (ways, inputs.into(), conflict.filter(|_| !can_match))
    }

    fn next_path(&mut self) -> bool {
        let path = &mut self.path;
        while let Some((taken, count)) = path.choices.pop() {
            if taken + 1 < count {
                path.loops
                    .retain(|&(_, choices_before)| choices_before <= path.choices.len());
                path.choices.push((taken + 1, count));
                return true;
            }
        }
        false
    }

    fn choose(&mut self, count: usize) -> usize {
        let path = &mut self.path;
        if path.choices_met == path.choices.len() {
            path.choices.push((0, count));
        }
        path.choices_met += 1;
        path.choices[path.choices_met - 1].0
    }

    /// Clauses share a loop just when they part ways inside it.
    pub fn loop_instance(&mut self) -> u32 {
        let path = &mut self.path;
        if path.loops_met == path.loops.len() {
            self.loops += 1;
            path.loops.push((self.loops, path.choices_met));
        }
        path.loops_met += 1;
        path.loops[path.loops_met - 1].0
    }

    /// A `not` that searches the results of a `multi` call has a loop of its own. The trie may put it
    /// inside another loop over that call, and the two must not be taken for one.
    fn extractor_instance(&mut self, term: TermId, input: PlaceId) -> u32 {
        if !self.in_choice || !self.program.terms[term].flags.multi {
            return 0;
        }
        let mut earlier = self.path.steps.iter();
        let made = earlier.find_map(|(step, _)| match self.places[step.place].place {
            Place::Extract {
                term: made,
                input: given,
                instance,
            } if (made, given) == (term, input) => Some(instance),
            _ => None,
        });
        made.unwrap_or_else(|| self.loop_instance())
    }

    fn clause(&mut self, rule: RuleId) -> Clause {
        let steps: Vec<Step> = self.path.steps.iter().map(|&(step, _)| step).collect();
        let fact = |step: &Step| match step.condition {
            Condition::Is(case) if !self.places[step.place].reordered => Some((step.place, case)),
            _ => None,
        };
        let mut facts: Vec<_> = steps.iter().filter_map(fact).collect();
        facts.sort_unstable_by_key(|&(place, _)| place);
        let bound = self.path.vars.iter().enumerate();
        let bindings = bound
            .filter_map(|(var, place)| Some((VarId::from_index(var), (*place)?)))
            .collect();
        Clause {
            rule,
            steps,
            facts,
            bindings,
            action: self.action(&self.program.rules[rule]),
        }
    }

    pub fn require(&mut self, place: PlaceId, condition: Condition, span: Span) {
        let mut earlier_steps = self
            .path
            .steps
            .iter()
            .filter(|(earlier, _)| earlier.place == place);
        let related = earlier_steps.find(|(earlier, _)| {
            earlier.condition == condition
                || matches!(
                    (earlier.condition, condition),
                    (Condition::Is(_), Condition::Is(_))
                )
        });
        let Some(&(earlier, earlier_span)) = related else {
            return self.path.steps.push((Step { place, condition }, span));
        };
        let (Condition::Is(first), Condition::Is(second), true) =
            (earlier.condition, condition, earlier.condition != condition)
        else {
            return;
        };
        self.path.conflict = self.path.conflict.or(Some((earlier_span, span)));
        // The host may give a named constant any value, so such a path stays, with a comparison.
        let ty = self.places[place].ty;
        let value = match (first, second) {
            (_, Case::Const(constant)) => self.intern(Place::Const(constant), ty, Yield::One),
            (Case::Const(_), Case::Literal(literal)) => self.literal(ty, literal),
            _ => return self.path.impossible = true,
        };
        self.require_equal(place, value, span);
    }

    fn require_equal(&mut self, a: PlaceId, b: PlaceId, span: Span) {
        match compare_places(&self.places, a, b) {
            Ordering::Less => self.require(b, Condition::Equals(a), span),
            Ordering::Greater => self.require(a, Condition::Equals(b), span),
            Ordering::Equal => {}
        }
    }

    pub fn var(&self, var: VarId) -> PlaceId {
        self.path.vars[var.index()].expect("the checker saw it bound")
    }

    fn pattern(&mut self, pattern: &Pattern, place: PlaceId) {
        self.path.patterns_seen += 1;
        let Pattern { ty, span, .. } = *pattern;
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Bind(var) => self.path.vars[var.index()] = Some(place),
            PatternKind::Equal(var) => self.require_equal(place, self.var(*var), span),
            PatternKind::Literal(literal) => {
                self.require(place, Condition::Is(Case::Literal(*literal)), span)
            }
            // Such a constant may be any of the variants or booleans, so it is no case beside them.
            PatternKind::Const(constant) if self.program.types[ty].compares_constants() => {
                let value = self.place(Place::Const(*constant), ty, Yield::One);
                self.require_equal(place, value, span);
            }
            PatternKind::Const(constant) => {
                self.require(place, Condition::Is(Case::Const(*constant)), span)
            }
            PatternKind::Variant(variant, fields) => {
                if !self.program.is_struct(*variant) {
                    self.require(place, Condition::Is(Case::Variant(*variant)), span);
                }
                self.parts(fields, |index| Place::Field {
                    of: place,
                    variant: *variant,
                    index,
                });
            }
            PatternKind::Extract(term, outputs) => {
                let yields = match &self.program.terms[*term] {
                    term if term.flags.multi => Yield::Many,
                    term if term.extractor_is_total() => Yield::One,
                    _ => Yield::Optional,
                };
                let call = match self.program.terms[*term].cut() {
                    Some(Cut::Anywhere) => Place::Cuts {
                        of: place,
                        instance: self.loop_instance(),
                    },
                    _ => Place::Extract {
                        term: *term,
                        input: place,
                        instance: self.extractor_instance(*term, place),
                    },
                };
                let call = self.place(call, ty, yields);
                if yields != Yield::One {
                    self.require(call, Condition::Yields, span);
                }
                self.parts(outputs, |index| Place::Output { of: call, index });
            }
            PatternKind::And(parts) => parts.iter().for_each(|part| self.pattern(part, place)),
            PatternKind::Or(_)
                if !self.path.unroll_alternatives && self.can_be_one_step(pattern) =>
            {
                self.choice(pattern, place)
            }
            PatternKind::Or(alternatives) => {
                let chosen = self.choose(alternatives.len());
                self.pattern(&alternatives[chosen], place);
            }
            PatternKind::Not(inner) => self.negation(pattern, inner, place),
            PatternKind::Swap(a, b) => self.swap(*a, *b, span),
            PatternKind::On(var, inner) => self.pattern(inner, self.var(*var)),
        }
    }

    fn parts(&mut self, parts: &[Pattern], place_of: impl Fn(u32) -> Place) {
        for (index, part) in parts
            .iter()
            .enumerate()
            .filter(|(_, part)| !matches!(part.kind, PatternKind::Wildcard))
        {
            let place = self.place(place_of(index as u32), part.ty, Yield::One);
            self.pattern(part, place);
        }
    }

    fn swap(&mut self, first: VarId, second: VarId, span: Span) {
        if self.path.unroll_swaps {
            if self.choose(2) == 1 {
                self.path.vars.swap(first.index(), second.index());
            }
            return;
        }
        let (a, b, instance) = (self.var(first), self.var(second), self.loop_instance());
        let ty = self.places[a].ty;
        let orders = self.place(Place::Orders { a, b, instance }, ty, Yield::Many);
        self.require(orders, Condition::Yields, span);
        for (index, var) in [(0, first), (1, second)] {
            self.path.vars[var.index()] =
                Some(self.place(Place::Output { of: orders, index }, ty, Yield::One));
        }
    }

    pub fn literal(&mut self, ty: TypeId, literal: Literal) -> PlaceId {
        self.intern(Place::Literal(ty, literal), ty, Yield::One)
    }

    fn guard_expr(&mut self, expr: &Expr) -> PlaceId {
        self.path.patterns_seen += 1;
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(expr.ty, *literal),
            ExprKind::Const(constant) => self.intern(Place::Const(*constant), expr.ty, Yield::One),
            ExprKind::Var(var) => self.var(*var),
            ExprKind::Let(bindings, body) => {
                for (var, value) in bindings {
                    self.path.vars[var.index()] = Some(self.guard_expr(value));
                }
                self.guard_expr(body)
            }
            ExprKind::Call(term, args) => {
                self.refuse_moves_in_guard(*term, args);
                let args = args.iter().map(|arg| self.guard_expr(arg)).collect();
                let yields = self.call_yield(*term);
                let call = self.place(
                    Place::Call {
                        term: *term,
                        args,
                        instance: 0,
                    },
                    expr.ty,
                    yields,
                );
                if yields == Yield::One {
                    return call;
                }
                self.require(call, Condition::Yields, expr.span);
                self.place(Place::Output { of: call, index: 0 }, expr.ty, Yield::One)
            }
        }
    }
}
