//! The calls that a `cheapest` term makes in order to cost its rules.
//!
//! Wherever a left side matches, the selector computes the rule's own cost and costs each operand,
//! whether or not the other operands have a cover. So each of those must meet its `require` from
//! what the left side alone shows.

use isle_sema::cheapest::{Costing, Operand};
use isle_sema::clauses::{Clauses, lower_term};
use isle_sema::{Expr, ExprKind, Program, Rule, TermId};
use rustc_hash::FxHashMap;

/// For each `cheapest` term, clauses that have a rule's left side, and one such call as their right.
pub fn costing_clauses(program: &Program) -> FxHashMap<TermId, Clauses> {
    let (mut all, mut scratch) = (FxHashMap::default(), None);
    for (id, term) in program.terms.iter().filter(|(_, term)| term.flags.cheapest) {
        let scratch = scratch.get_or_insert_with(|| program.clone());
        let mut originals = FxHashMap::default();
        scratch.terms[id].rules.clear();
        for &original in &term.rules {
            let rule = &program.rules[original];
            for body in rule.costing.iter().flat_map(|own| calls(program, own)) {
                let copy = scratch.rules.push(Rule {
                    body,
                    ..rule.clone()
                });
                scratch.terms[id].rules.push(copy);
                originals.insert(copy, original);
            }
        }
        // The term's own clauses have the same left sides, and report any limit that those pass.
        let mut clauses = lower_term(scratch, id, None, &mut Vec::new());
        for clause in &mut clauses.clauses {
            clause.rule = originals[&clause.rule];
        }
        all.insert(id, clauses);
    }
    all
}

fn calls(program: &Program, costing: &Costing) -> Vec<Expr> {
    let call = |operand: &Operand| match operand.is_list {
        // A `map` of operands is proved only if their term has no `require`.
        true => operand.args[0].clone(),
        false => Expr {
            kind: ExprKind::Call(operand.term, operand.args.clone()),
            ty: program.terms[operand.term].result,
            span: operand.span,
        },
    };
    let operands = costing.operands.iter().map(call);
    std::iter::once(costing.own.clone())
        .chain(operands)
        // Even a variable may stand for a call that has yet to be made.
        .filter(|expr| !matches!(expr.kind, ExprKind::Literal(_) | ExprKind::Const(_)))
        .collect()
}
