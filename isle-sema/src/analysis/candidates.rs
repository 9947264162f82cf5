//! An index that finds the few rules worth comparing with a given one, so that a term with many
//! rules does not cost a search for each pair.
//!
//! It is a trie with one path for each clause. The path lists the clause's facts, and a lookup
//! leaves it at the first fact that contradicts its own.
//!
//! For finding the rules that may *cover* others, the path starts with the clause's needs.

use rustc_hash::FxHashMap;

use super::RuleIndex;
use super::budget::Budget;
use super::needs::{Need, sorted};
use crate::clauses::{Case, Clause, PlaceId};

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
