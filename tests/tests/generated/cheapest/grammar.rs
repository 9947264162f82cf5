//! Random tree grammars and graphs, and the least cost of a cover, found by trying them all.

use std::collections::HashMap;

use fastrand::Rng;

pub const TERMS: usize = 3;

const PRELUDE: &str = "
    (use std)
    (allow never-cheapest hidden-rule)
    (type Node (primitive u32))
    (type Op (enum (Leaf u32) (Not Node) (Add Node Node) (Sub Node Node)))
    (commutative Op.Add 0 1 always)
    (decl def (Op) Node)
    (extern extractor infallible def def)
    (convert Op Node def)
    (decl pure weight (Node) u32)
    (extern constructor weight weight)
    ;; A rule's number, its cost, its node, and the results of its operands.
    (decl emit (u32 u32 Node u32 u32 u32) u32)
    (extern constructor emit emit)
    (decl start (u32 Node) u32)
    (extern constructor start start)
";

pub const OPS: [&str; 4] = ["Op.Leaf", "Op.Not", "Op.Add", "Op.Sub"];
const COMMUTATIVE: usize = 2;

/// A position in `OPS`, and a leaf's value or the earlier nodes that are its children.
pub type Node = (usize, Vec<u32>);

/// The host's cost of a node, for rules whose cost is not a constant.
pub fn weight(node: u32) -> u32 {
    node * 7 % 4
}

#[derive(Clone)]
enum Shape {
    /// Binds the next variable, if it is true.
    Any(bool),
    Leaf(Option<u32>),
    Inner(usize, Vec<Shape>),
    /// The shape, or a `Not` of it.
    MaybeNot(Box<Shape>),
}

#[derive(Clone)]
pub struct Rule {
    pub term: usize,
    pub priority: i32,
    shape: Shape,
    /// None for the node's weight.
    cost: Option<u32>,
    needs_light_node: bool,
    /// Each term, and its variable. Variable 0 is the whole node.
    operands: Vec<(usize, usize)>,
    has_effect_first: bool,
}

/// One way in which a rule matches: its own cost, and the terms and nodes of its operands.
#[derive(PartialEq)]
pub struct Match {
    pub cost: u32,
    pub operands: Vec<(usize, u32)>,
}

fn shape(rng: &mut Rng, depth: u32, variables: &mut usize) -> Shape {
    match rng.u32(0..10) {
        0..=1 if depth > 0 => Shape::Leaf(rng.bool().then(|| rng.u32(0..2))),
        2 if depth > 0 => Shape::MaybeNot(Box::new(shape(rng, depth + 1, variables))),
        choice if depth == 0 || depth < 3 && choice == 3 => {
            let op = rng.usize(1..OPS.len());
            Shape::Inner(
                op,
                (0..op.min(2))
                    .map(|_| shape(rng, depth + 1, variables))
                    .collect(),
            )
        }
        _ => {
            let binds = *variables < 3 && rng.u32(0..8) > 0;
            *variables += usize::from(binds);
            Shape::Any(binds)
        }
    }
}

pub fn random_grammar(rng: &mut Rng) -> Vec<Rule> {
    let rule = |position: usize| {
        let mut variables = 0;
        let kind = if position < TERMS { 0 } else { rng.u32(0..8) };
        let shape = match kind {
            0 => Shape::Leaf((rng.u32(0..4) == 0).then_some(0)),
            1 | 2 => Shape::Any(false),
            _ => shape(rng, 0, &mut variables),
        };
        let used = if matches!(shape, Shape::Any(_)) {
            0..=0
        } else {
            1..=variables
        };
        Rule {
            term: if position < TERMS {
                position
            } else {
                rng.usize(0..TERMS)
            },
            priority: rng.i32(0..6) / 4,
            shape,
            cost: match rng.u32(0..24) {
                0 => Some(u32::MAX - 1),
                1..=4 => None,
                _ => Some(rng.u32(0..4)),
            },
            needs_light_node: rng.u32(0..8) == 0,
            operands: used
                .map(|variable| (rng.usize(0..TERMS), variable))
                .collect(),
            has_effect_first: rng.u32(0..6) == 0,
        }
    };
    (0..24).map(rule).collect()
}

/// The last node is the root. A long graph is mostly one chain, and a short one shares nodes.
pub fn random_graph(rng: &mut Rng, length: u32) -> Vec<Node> {
    let node = |id: u32| {
        let op = if id < 2 || length < 20 && rng.u32(0..5) == 0 {
            0
        } else {
            rng.usize(1..OPS.len())
        };
        let other = if length < 20 { id.max(1) } else { 2 };
        match op {
            0 => (op, vec![rng.u32(0..3)]),
            1 => (op, vec![id - 1]),
            _ if rng.bool() => (op, vec![id - 1, rng.u32(0..other)]),
            _ => (op, vec![rng.u32(0..other), id - 1]),
        }
    };
    (0..length).map(node).collect()
}

impl Shape {
    fn text(&self, variables: &mut usize) -> String {
        match self {
            Shape::Any(false) => "_".into(),
            Shape::Any(true) => {
                *variables += 1;
                format!("v{variables}")
            }
            Shape::Leaf(value) => format!(
                "(Op.Leaf {})",
                value.map_or("_".into(), |value| value.to_string())
            ),
            Shape::Inner(op, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| part.text(variables)).collect();
                format!("({} {})", OPS[*op], parts.join(" "))
            }
            Shape::MaybeNot(inner) => format!("(or {0} (Op.Not {0}))", inner.text(variables)),
        }
    }

    /// The nodes of the variables, for each way to match.
    fn bindings(&self, graph: &[Node], id: u32) -> Vec<Vec<u32>> {
        let (op, children) = &graph[id as usize];
        match self {
            Shape::Any(binds) => vec![Vec::from_iter(binds.then_some(id))],
            Shape::Leaf(value) if *op == 0 && value.is_none_or(|value| value == children[0]) => {
                vec![vec![]]
            }
            Shape::MaybeNot(inner) => {
                let wrapped = Shape::Inner(1, vec![(**inner).clone()]);
                [inner.bindings(graph, id), wrapped.bindings(graph, id)].concat()
            }
            Shape::Inner(wanted, parts) if wanted == op => {
                let swapped = (*op == COMMUTATIVE).then(|| vec![children[1], children[0]]);
                let orders = [children.clone()].into_iter().chain(swapped);
                let in_order = |order: Vec<u32>| {
                    parts
                        .iter()
                        .zip(order)
                        .fold(vec![vec![]], |ways, (part, child)| {
                            let more = part.bindings(graph, child);
                            ways.iter()
                                .flat_map(|way: &Vec<u32>| {
                                    more.iter().map(|rest| [&way[..], rest].concat())
                                })
                                .collect()
                        })
                };
                orders.flat_map(in_order).collect()
            }
            _ => vec![],
        }
    }
}

impl Rule {
    fn text(&self, number: usize) -> String {
        let cost = self
            .cost
            .map_or("(weight v0)".into(), |cost| cost.to_string());
        let guard = if self.needs_light_node {
            "(when (u32_lt (weight v0) 2))"
        } else {
            ""
        };
        let calls = self
            .operands
            .iter()
            .map(|(term, variable)| format!("(t{term} v{variable})"));
        let calls: Vec<_> = calls.chain(std::iter::repeat("0".into())).take(3).collect();
        let mut right = format!("(emit {number} {cost} v0 {})", calls.join(" "));
        if self.has_effect_first {
            right = format!("(let ((_ u32 (start {number} v0))) {right})");
        }
        let Rule { term, priority, .. } = self;
        format!(
            "(rule {priority} (cost {cost}) (t{term} v0 @ {}) {guard} {right})\n",
            self.shape.text(&mut 0)
        )
    }

    pub fn matches(&self, graph: &[Node], node: u32) -> Vec<Match> {
        let ways = self.shape.bindings(graph, node).into_iter();
        ways.filter(|_| !self.needs_light_node || weight(node) < 2)
            .map(|bound| {
                let nodes = [&[node], &bound[..]].concat();
                Match {
                    cost: self.cost.unwrap_or(weight(node)),
                    operands: self
                        .operands
                        .iter()
                        .map(|&(term, variable)| (term, nodes[variable]))
                        .collect(),
                }
            })
            .collect()
    }

    /// Whether it calls a term on its own node.
    pub fn is_chain(&self) -> bool {
        matches!(self.shape, Shape::Any(_))
    }
}

/// The declarations and the rules, in an order that `rng` chooses.
pub fn program(grammar: &[Rule], rng: &mut Rng) -> String {
    let terms = (0..TERMS).map(|term| format!("(decl cheapest partial t{term} (Node) u32)\n"));
    let rules = grammar
        .iter()
        .enumerate()
        .map(|(number, rule)| rule.text(number));
    let mut forms: Vec<String> = terms.chain(rules).collect();
    rng.shuffle(&mut forms);
    PRELUDE.to_owned() + &forms.concat()
}

pub struct BruteForce<'a> {
    pub grammar: &'a [Rule],
    pub graph: &'a [Node],
    pub known: HashMap<(usize, u32, usize), Option<u32>>,
}

impl BruteForce<'_> {
    pub fn least(&mut self, term: usize, node: u32) -> Option<u32> {
        self.least_within(term, node, TERMS)
    }

    /// The least over all covers that stay on this node for at most `steps` rules. More than one for
    /// each term would repeat a term, which cannot be cheaper.
    fn least_within(&mut self, term: usize, node: u32, steps: usize) -> Option<u32> {
        if let Some(&cost) = self.known.get(&(term, node, steps)) {
            return cost;
        }
        let (graph, rules) = (self.graph, self.grammar.iter());
        let matches = rules
            .filter(|rule| rule.term == term && steps > 0)
            .flat_map(|rule| rule.matches(graph, node));
        let costs = matches.filter_map(|found| {
            found
                .operands
                .iter()
                .try_fold(found.cost, |sum, &(term, operand)| {
                    let steps = if operand == node { steps - 1 } else { TERMS };
                    Some(sum.saturating_add(self.least_within(term, operand, steps)?))
                })
        });
        let least = costs.min();
        self.known.insert((term, node, steps), least);
        least
    }
}
