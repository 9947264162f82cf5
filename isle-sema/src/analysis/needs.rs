//! What a rule must mention before another can help to cover it.
//!
//! Rules only demand that tests pass, never that they fail. So if a test can fail without making
//! any other pass, and a rule does not mention it, that rule has inputs for which it fails, and a
//! clause with the test is no help in covering it. Such tests are the clause's *needs*: a case of
//! an open-ended type, a fallible call, a call whose result no rule wants to be otherwise.
//!
//! The library's comparisons are no such tests, since one passes where another fails; nor is a
//! literal of a type that rules compare, or anything that a rule with a `not` names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::domain::Domains;
use super::library;
use crate::clauses::{Case, Clause, Clauses, Condition, Place, PlaceId};
use crate::{Constructor, ExprKind, PatternKind, Rule, TermId, TypeId};

/// A type with no more cases than this is never open-ended: equalities can use them all up.
const FEW_CASES: usize = 255;

/// Rules that compare must be tried against each other pair by pair. In a term with more
/// comparisons than this they count as needs after all, so a hidden rule may go unreported.
const MAX_COMPARISONS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    Call(TermId),
    Case(Case),
}

pub struct Needs<'a> {
    clauses: &'a Clauses,
    domains: &'a Domains<'a>,
    /// The terms whose results can help some rule whatever they are.
    contested: FxHashSet<TermId>,
    most_cases_named: usize,
    /// The types of the operands of the library's comparisons.
    compared: FxHashSet<TypeId>,
    /// Sorted: the tests whose failure can make a `not` pass.
    negated: Vec<Need>,
}

impl<'a> Needs<'a> {
    pub fn new(term: TermId, clauses: &'a Clauses, domains: &'a Domains<'a>) -> Needs<'a> {
        let mut needs = Needs {
            clauses,
            domains,
            contested: FxHashSet::default(),
            most_cases_named: clauses.all_steps().count().max(FEW_CASES),
            compared: FxHashSet::default(),
            negated: Vec::new(),
        };
        if clauses.choices.values().any(|choice| choice.negated) {
            let program = domains.program;
            let rules = program.terms[term]
                .rules
                .iter()
                .map(|&rule| &program.rules[rule]);
            needs.negated = offers(rules.filter(|rule| has_negation(rule)));
        }
        let comparisons = clauses.places.values().filter_map(|info| match info.place {
            Place::Extract { term, .. } | Place::Call { term, .. } => {
                library::understood(domains.program, term).map(|_| &domains.program.terms[term])
            }
            _ => None,
        });
        if comparisons.clone().count() <= MAX_COMPARISONS {
            needs.compared.extend(comparisons.flat_map(|term| {
                term.params
                    .iter()
                    .map(|param| param.ty)
                    .chain([term.result])
            }));
        }
        let mut wanted = FxHashMap::default();
        let mut passed_on = Vec::new();
        let alternatives = clauses
            .choices
            .values()
            .flat_map(|choice| &choice.alternatives);
        passed_on.extend(alternatives.flat_map(|alternative| &alternative.outputs));
        for step in clauses.all_steps() {
            match step.condition {
                Condition::Equals(other) => passed_on.extend([step.place, other]),
                Condition::Is(case) if !needs.is_open(clauses.places[step.place].ty) => {
                    let term = needs.source(step.place).map(|(term, _)| term);
                    needs
                        .contested
                        .extend(term.filter(|&term| *wanted.entry(term).or_insert(case) != case));
                }
                Condition::Is(_) | Condition::Yields => {}
            }
        }
        for info in clauses.places.values() {
            if let Place::Extract { .. }
            | Place::Call { instance: 0, .. }
            | Place::Orders { .. }
            | Place::Cuts { .. } = info.place
            {
                passed_on.extend(info.place.inputs());
            }
        }
        for place in passed_on {
            let term = needs.source(place).map(|(term, _)| term);
            needs.contested.extend(term);
        }
        needs
    }

    fn is_open(&self, ty: TypeId) -> bool {
        !self.compared.contains(&ty)
            && self
                .domains
                .case_count(ty)
                .is_none_or(|count| count > self.most_cases_named)
    }

    /// The term and the arguments of the call that a place is, or is an output of.
    fn source(&self, place: PlaceId) -> Option<(TermId, &'a [PlaceId])> {
        match &self.clauses.places[place].place {
            Place::Call { term, args, .. } => Some((*term, args)),
            Place::Extract { term, input, .. } => Some((*term, std::slice::from_ref(input))),
            &Place::Output { of, .. } => self.source(of),
            _ => None,
        }
    }

    /// Sorted.
    pub fn of(&self, clause: &Clause) -> Vec<Need> {
        let mut needs = Vec::new();
        for step in &clause.steps {
            let ty = self.clauses.places[step.place].ty;
            let source = self.source(step.place);
            let call = match step.condition {
                Condition::Is(case) if self.is_open(ty) || matches!(case, Case::Const(_)) => {
                    needs.push(Need::Case(case));
                    None
                }
                Condition::Is(_) if self.domains.case_count(ty) > Some(1) => {
                    source.filter(|(term, _)| !self.contested.contains(term))
                }
                Condition::Yields => source,
                Condition::Is(_) | Condition::Equals(_) => None,
            };
            let program = self.domains.program;
            let is_opaque = |term: TermId| {
                program.terms[term].variant().is_none()
                    && program.terms[term].cut().is_none()
                    && !matches!(program.terms[term].constructor, Some(Constructor::List(_)))
                    && (self.compared.is_empty() || library::understood(program, term).is_none())
            };
            if let Some((term, args)) = call.filter(|&(term, _)| is_opaque(term)) {
                needs.push(Need::Call(term));
                needs.extend(args.iter().filter_map(|&arg| self.rare_argument(arg)));
            }
        }
        needs.retain(|need| self.negated.binary_search(need).is_err());
        sorted(needs)
    }

    /// A call on a value that a rule does not mention is not a call that it makes.
    fn rare_argument(&self, place: PlaceId) -> Option<Need> {
        let info = &self.clauses.places[place];
        let case = match info.place {
            Place::Literal(_, literal) => Case::Literal(literal),
            Place::Const(constant) => Case::Const(constant),
            _ => return None,
        };
        self.is_open(info.ty).then_some(Need::Case(case))
    }
}

fn has_negation(rule: &Rule) -> bool {
    let mut found = false;
    rule.walk_patterns(&mut |pattern| found |= matches!(pattern.kind, PatternKind::Not(_)));
    found
}

/// Every need that the left side of one of the rules may meet, sorted.
pub fn offers<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<Need> {
    let mut offers = Vec::new();
    for rule in rules {
        rule.walk_patterns(&mut |pattern| match pattern.kind {
            PatternKind::Literal(literal) => offers.push(Need::Case(Case::Literal(literal))),
            PatternKind::Const(constant) => offers.push(Need::Case(Case::Const(constant))),
            PatternKind::Variant(variant, _) => offers.push(Need::Case(Case::Variant(variant))),
            PatternKind::Extract(term, _) => offers.push(Need::Call(term)),
            _ => {}
        });
        for guard in &rule.guards {
            guard.expr.walk(&mut |expr| match expr.kind {
                ExprKind::Literal(literal) => offers.push(Need::Case(Case::Literal(literal))),
                ExprKind::Const(constant) => offers.push(Need::Case(Case::Const(constant))),
                ExprKind::Call(term, _) => {
                    offers.extend([Need::Call(term), Need::Case(Case::Variant(term))])
                }
                _ => {}
            });
        }
    }
    sorted(offers)
}

pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
