//! Rules of `cheapest` terms that can never win.
//!
//! A rule's pattern is a small tree whose leaves are its operands. If other rules cover that tree for
//! less, using no operand that the rule does not pay for itself, they do so on every input that it
//! matches. With `Add` at cost 1 and `Shl` at cost 1, a rule for `(Add (Shl a k) b)` at cost 3 is
//! useless. Only rules with constant costs count, and the others must have no guards.

use super::coverage::binds_whole;
use super::queries::Queries;
use super::report::Reporter;
use super::search::Goal;
use crate::cheapest::Costing;
use crate::{ExprKind, Id, Literal, Pattern, PatternKind, Program, Rule, RuleId, TermId, VarId};

/// How many rules may be tried against the pattern of one rule.
const MAX_TRIES: usize = 10_000;

/// `ranks` decide ties.
pub(super) fn check(queries: &Queries, ranks: &[u32], reporter: &mut Reporter) {
    let program = queries.rules.program;
    let rules = &program.terms[queries.rules.term].rules;
    for (position, &id) in rules.iter().enumerate() {
        let rule = &program.rules[id];
        let Some((cost, costing)) = constant_cost(rule) else {
            continue;
        };
        let mut tiler = Tiler {
            program,
            victim: id,
            path: Vec::new(),
            tries_left: MAX_TRIES,
        };
        let (nodes, unpaid) = (
            Vec::from_iter(&rule.args),
            vec![true; costing.operands.len()],
        );
        let winner = rules.iter().enumerate().find_map(|(rival, &other)| {
            let cover = tiler.with_rule(other, &nodes, unpaid.clone())?;
            // A rival that calls a term on the same node may lose a tie, by leading round in a circle.
            let wins_tie = ranks[rival] < ranks[position] && !cover.is_chained;
            (cover.cost < cost || cover.cost == cost && wins_tie).then_some((rival, cover.cost))
        });
        if let Some((rival, least)) = winner {
            let alone = Goal {
                all_of: &[position],
                none_of: &[],
            };
            reporter.never_cheapest(position, rival, [cost, least], || {
                queries.example(alone, &queries.domains)
            });
        }
    }
}

fn constant_cost(rule: &Rule) -> Option<(u64, &Costing)> {
    let costing = rule.costing.as_deref()?;
    match costing.own.kind {
        ExprKind::Literal(Literal::Int(cost)) => Some((cost.bits() as u64, costing)),
        _ => None,
    }
}

struct Cover {
    /// Without the victim's operands.
    cost: u64,
    /// Which of those operands it has not used.
    unpaid: Vec<bool>,
    is_chained: bool,
}

/// Covers parts of the victim's pattern, which are called nodes here.
struct Tiler<'p> {
    program: &'p Program,
    victim: RuleId,
    /// The goals that are being covered.
    path: Vec<(TermId, Vec<&'p Pattern>)>,
    tries_left: usize,
}

fn are_same(a: &[&Pattern], b: &[&Pattern]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| std::ptr::eq(*a, *b))
}

fn variable(expr: &crate::Expr) -> Option<VarId> {
    match expr.kind {
        ExprKind::Var(var) => Some(var),
        _ => None,
    }
}

impl<'p> Tiler<'p> {
    fn with_rule(&mut self, id: RuleId, nodes: &[&'p Pattern], unpaid: Vec<bool>) -> Option<Cover> {
        self.tries_left = self.tries_left.checked_sub(1)?;
        let rule = &self.program.rules[id];
        let (cost, costing) =
            constant_cost(rule).filter(|_| id != self.victim && rule.guards.is_empty())?;
        let mut bound = vec![None; rule.vars.len()];
        let mut pairs = rule.args.iter().zip(nodes);
        pairs
            .all(|(pattern, node)| always_matches(pattern, node, &mut bound))
            .then_some(())?;
        self.path.push((rule.term, nodes.to_vec()));
        let start = Cover {
            cost,
            unpaid,
            is_chained: false,
        };
        let cover = costing.operands.iter().try_fold(start, |cover, operand| {
            let args = operand.args.iter().map(|arg| bound[variable(arg)?.index()]);
            let args: Vec<_> = args.collect::<Option<_>>()?;
            let inner = self.with_term(operand.term, operand.is_list, &args, cover.unpaid)?;
            Some(Cover {
                cost: cover.cost + inner.cost,
                unpaid: inner.unpaid,
                is_chained: cover.is_chained
                    || args
                        .iter()
                        .any(|arg| nodes.iter().any(|node| std::ptr::eq(*arg, *node))),
            })
        });
        self.path.pop();
        cover
    }

    fn with_term(
        &mut self,
        term: TermId,
        is_list: bool,
        nodes: &[&'p Pattern],
        mut unpaid: Vec<bool>,
    ) -> Option<Cover> {
        let operands = &self.program.rules[self.victim].costing.as_ref()?.operands;
        let paid = operands
            .iter()
            .zip(&unpaid)
            .position(|(operand, &is_unpaid)| {
                let mut pairs = operand.args.iter().zip(nodes);
                is_unpaid
                    && (operand.term, operand.is_list) == (term, is_list)
                    && pairs
                        .all(|(arg, node)| variable(arg).is_some_and(|var| binds_whole(node, var)))
            });
        if let Some(position) = paid {
            unpaid[position] = false;
            return Some(Cover {
                cost: 0,
                unpaid,
                is_chained: false,
            });
        }
        if is_list
            || self
                .path
                .iter()
                .any(|(open, on)| *open == term && are_same(on, nodes))
        {
            return None;
        }
        let rules = self.program.terms[term].rules.iter();
        let covers = rules.filter_map(|&rule| self.with_rule(rule, nodes, unpaid.clone()));
        covers.min_by_key(|cover| cover.cost)
    }
}

/// Whether a pattern matches every value that `node` does. Notes the node of each of its variables.
fn always_matches<'p>(
    pattern: &Pattern,
    node: &'p Pattern,
    bound: &mut [Option<&'p Pattern>],
) -> bool {
    match &pattern.kind {
        // The written order is one of those that a commutative term tries.
        PatternKind::Wildcard | PatternKind::Swap(..) => true,
        PatternKind::Bind(var) => {
            bound[var.index()] = Some(node);
            true
        }
        PatternKind::And(parts) => parts.iter().all(|part| always_matches(part, node, bound)),
        PatternKind::Or(parts) => parts.iter().any(|part| always_matches(part, node, bound)),
        PatternKind::On(var, inner) => {
            bound[var.index()].is_some_and(|node| always_matches(inner, node, bound))
        }
        _ => makes_test(node, pattern, bound),
    }
}

fn makes_test<'p>(node: &'p Pattern, test: &Pattern, bound: &mut [Option<&'p Pattern>]) -> bool {
    match (&node.kind, &test.kind) {
        (PatternKind::And(parts), _) => parts.iter().any(|part| makes_test(part, test, bound)),
        (PatternKind::Literal(a), PatternKind::Literal(b)) => a == b,
        (PatternKind::Const(a), PatternKind::Const(b)) => a == b,
        (PatternKind::Variant(a, nodes), PatternKind::Variant(b, parts))
        | (PatternKind::Extract(a, nodes), PatternKind::Extract(b, parts)) => {
            a == b
                && parts
                    .iter()
                    .zip(nodes)
                    .all(|(part, node)| always_matches(part, node, bound))
        }
        _ => false,
    }
}
