//! An index that finds the few rules worth comparing with a given one, so that a term with many
//! rules does not cost a search for each pair.
//!
//! It is a trie with one path for each clause. The path lists the clause's facts, and a lookup
//! leaves it at the first fact that contradicts its own.
//!
//! For finding the rules that may *cover* others, the path starts with the clause's needs: the
//! fallible calls, and the cases of open-ended types, that it tests. An input is free to fail any
//! such test that the covered rules do not mention, so a clause that needs one covers nothing.

use rustc_hash::FxHashMap;

use super::RuleIndex;
use super::budget::Budget;
use super::domain::Domains;
use crate::clauses::{Case, Clause, Clauses, Condition, Place, PlaceId};
use crate::{ExprKind, PatternKind, Rule, TermId};

/// A type with no more cases than this is never open-ended: equalities can use them all up.
const FEW_CASES: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    Success(TermId),
    Case(Case),
}

/// The needs of a clause, sorted.
pub fn needs(clause: &Clause, clauses: &Clauses, domains: &Domains) -> Vec<Need> {
    let needs = clause.steps.iter().filter_map(|step| {
        let info = &clauses.places[step.place];
        match (step.condition, &info.place) {
            (Condition::Yields, &(Place::Extract { term, .. } | Place::Call { term, .. })) => {
                Some(Need::Success(term))
            }
            (Condition::Is(case), _) => {
                let is_open = matches!(case, Case::Const(_))
                    || domains
                        .case_count(info.ty)
                        .is_none_or(|count| count > clauses.clauses.len().max(FEW_CASES));
                is_open.then_some(Need::Case(case))
            }
            _ => None,
        }
    });
    sorted(needs.collect())
}

/// Every need that the left side of one of the rules may meet, sorted.
pub fn offers<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<Need> {
    let mut offers = Vec::new();
    for rule in rules {
        rule.walk_patterns(&mut |pattern| match pattern.kind {
            PatternKind::Literal(literal) => offers.push(Need::Case(Case::Literal(literal))),
            PatternKind::Const(constant) => offers.push(Need::Case(Case::Const(constant))),
            PatternKind::Variant(variant, _) => offers.push(Need::Case(Case::Variant(variant))),
            PatternKind::Extract(term, _) => offers.push(Need::Success(term)),
            _ => {}
        });
        for guard in &rule.guards {
            guard.expr.walk(&mut |expr| match expr.kind {
                ExprKind::Literal(literal) => offers.push(Need::Case(Case::Literal(literal))),
                ExprKind::Const(constant) => offers.push(Need::Case(Case::Const(constant))),
                ExprKind::Call(term, _) => {
                    offers.extend([Need::Success(term), Need::Case(Case::Variant(term))])
                }
                _ => {}
            });
        }
    }
    sorted(offers)
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Edge {
    /// Leads to a node whose edges are all `Need`s.
    Needs,
    Need(Need),
    /// Leads to a node whose edges are all `Case`s.
    Place(PlaceId),
    Case(Case),
    Rule(RuleIndex),
}

type NodeIndex = u32;

const ROOT: NodeIndex = 0;

#[derive(Debug)]
struct Node {
    incoming: Edge,
    newest_child: Option<NodeIndex>,
    older_sibling: Option<NodeIndex>,
}

#[derive(Debug, Default)]
pub struct Candidates {
    nodes: Vec<Node>,
    edges: FxHashMap<(NodeIndex, Edge), NodeIndex>,
}

impl Candidates {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn insert(&mut self, rule: RuleIndex, needs: &[Need], clause: &Clause) {
        if self.is_empty() {
            self.nodes.push(Node {
                incoming: Edge::Needs,
                newest_child: None,
                older_sibling: None,
            });
        }
        let needs = needs
            .iter()
            .flat_map(|&need| [Edge::Needs, Edge::Need(need)]);
        let facts = clause
            .facts
            .iter()
            .flat_map(|&(place, case)| [Edge::Place(place), Edge::Case(case)]);
        let mut node = ROOT;
        for incoming in needs.chain(facts).chain([Edge::Rule(rule)]) {
            node = *self.edges.entry((node, incoming)).or_insert_with(|| {
                let child = self.nodes.len() as NodeIndex;
                let older_sibling = self.nodes[node as usize].newest_child.replace(child);
                self.nodes.push(Node {
                    incoming,
                    newest_child: None,
                    older_sibling,
                });
                child
            });
        }
    }

    fn children(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let newest = self.nodes[node as usize].newest_child;
        std::iter::successors(newest, |&child| self.nodes[child as usize].older_sibling)
    }

    /// The rules, in order, with a clause that does not contradict one of `clauses`, and whose
    /// needs are among `offers` if those are given.
    pub fn find(
        &self,
        clauses: &[Clause],
        offers: Option<&[Need]>,
        budget: &Budget,
    ) -> Vec<RuleIndex> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        let mut pending = Vec::new();
        for clause in clauses {
            pending.push(ROOT);
            while let Some(node) = pending.pop() {
                for child in self.children(node).take_while(|_| budget.spend(1)) {
                    let follow = |edge| self.edges.get(&(child, edge)).copied();
                    match (self.nodes[child as usize].incoming, offers) {
                        (Edge::Rule(rule), _) => found.push(rule),
                        (Edge::Needs, Some(offers)) => {
                            pending
                                .extend(offers.iter().filter_map(|&need| follow(Edge::Need(need))));
                        }
                        (Edge::Place(place), _) => {
                            match clause.facts.binary_search_by_key(&place, |fact| fact.0) {
                                Ok(at) => pending.extend(follow(Edge::Case(clause.facts[at].1))),
                                Err(_) => pending.extend(self.children(child)),
                            }
                        }
                        _ => pending.extend(self.children(child)),
                    }
                }
            }
        }
        sorted(found)
    }
}
