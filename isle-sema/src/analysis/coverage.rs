//! Gaps in `cheapest` terms.
//!
//! A rule that matches an input may still not cover it, because one of its operands has no cover. So
//! before the search for a gap, each rule gets a guard for each operand that is in doubt: the operand
//! must have the shape of some rule of its term. With `(rule (imm (Const _)) ...)` as the only rule of
//! a partial `imm`,
//!
//! ```text
//! (rule (reg (Add a b)) (addi (reg a) (imm b)))
//! ```
//!
//! is searched as if it had the guard `(if-let (Const _) b)`. A shape leaves out guards and
//! equalities, so it may admit too much. A gap may be missed for that, but none is made up.

use isle_syntax::{Code, Diagnostic};

use super::domain::Host;
use super::queries::Queries;
use super::report::Reporter;
use crate::cheapest::Operand;
use crate::clauses::lower_term;
use crate::{ExprKind, Guard, Pattern, PatternKind, Program, Rule, TermId, VarId};

/// How many rules the shapes of one operand may be taken from. Beyond that, anything is admitted.
const MAX_SHAPES: usize = 256;

pub fn check_cheapest_gaps(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    let cheapest = || program.terms.iter().filter(|(_, term)| term.flags.cheapest);
    if cheapest().next().is_none() || cheapest().any(|(_, term)| term.incomplete) {
        return;
    }
    let mut guarded = program.clone();
    for (id, _) in cheapest().filter(|(_, term)| !term.flags.partial && !term.rules.is_empty()) {
        guarded.terms[id].rules.retain(|&rule| {
            let mut shapes = Shapes {
                program,
                path: vec![id],
                budget: MAX_SHAPES,
            };
            let guards = shapes.guards(&program.rules[rule]);
            guards
                .map(|guards| guarded.rules[rule].guards.extend(guards))
                .is_some()
        });
        // A rule that its new guards contradict has no clauses, and rightly covers nothing.
        let mut faults = Vec::new();
        let clauses = lower_term(&guarded, id, None, &mut faults);
        if faults.iter().all(|fault| fault.code == Code::Contradiction) {
            let queries = Queries::new(&guarded, id, &clauses);
            super::check_gaps(
                &queries,
                Host::AsDeclared,
                &mut Reporter::new(&queries.rules, diagnostics),
            );
        }
    }
}

/// The variables that a pattern binds to its whole value.
pub(super) fn binds_whole(pattern: &Pattern, var: VarId) -> bool {
    match &pattern.kind {
        PatternKind::Bind(bound) => *bound == var,
        PatternKind::And(parts) => parts.iter().any(|part| binds_whole(part, var)),
        _ => false,
    }
}

fn operands(rule: &Rule) -> impl Iterator<Item = (&Operand, VarId)> {
    let all = rule.costing.iter().flat_map(|costing| &costing.operands);
    all.filter_map(|operand| match &operand.args[..] {
        [arg] if !operand.is_list => match arg.kind {
            ExprKind::Var(var) => Some((operand, var)),
            _ => None,
        },
        _ => None,
    })
}

/// The terms that a rule calls on its own one argument.
fn chained_terms(rule: &Rule) -> impl Iterator<Item = TermId> {
    let on_argument =
        operands(rule).filter(|(_, var)| matches!(&rule.args[..], [arg] if binds_whole(arg, *var)));
    on_argument.map(|(operand, _)| operand.term)
}

struct Shapes<'p> {
    program: &'p Program,
    /// The terms that are waiting for the node in hand. A rule that calls one of them on it is no help.
    path: Vec<TermId>,
    budget: usize,
}

impl Shapes<'_> {
    /// None if an operand never has a cover.
    fn guards(&mut self, rule: &Rule) -> Option<Vec<Guard>> {
        let mut guards = Vec::new();
        for (operand, var) in operands(rule) {
            let is_chained = matches!(&rule.args[..], [arg] if binds_whole(arg, var));
            self.path = Vec::from_iter(is_chained.then_some(rule.term));
            // A total term answers for its own gaps, unless it counts on this one to fill them.
            if self.program.terms[operand.term].flags.partial
                || is_chained && self.leads_to(operand.term, rule.term)
            {
                let expr = operand.args[0].clone();
                guards.push(Guard {
                    span: expr.span,
                    pattern: self.of_term(operand.term)?,
                    expr,
                });
            }
        }
        Some(guards)
    }

    fn leads_to(&self, from: TermId, to: TermId) -> bool {
        let (mut reached, mut next) = (vec![from], 0);
        while let Some(&term) = reached.get(next) {
            for &rule in &self.program.terms[term].rules {
                for callee in chained_terms(&self.program.rules[rule]) {
                    reached.extend((!reached.contains(&callee)).then_some(callee));
                }
            }
            next += 1;
        }
        reached.contains(&to)
    }

    fn of_term(&mut self, id: TermId) -> Option<Pattern> {
        let term = &self.program.terms[id];
        let pattern = |kind| Pattern {
            kind,
            ty: term.params[0].ty,
            span: term.span,
        };
        if self.path.contains(&id) {
            return None;
        }
        let Some(budget) = self.budget.checked_sub(term.rules.len()) else {
            return Some(pattern(PatternKind::Wildcard));
        };
        self.budget = budget;
        self.path.push(id);
        let alternatives = term.rules.iter().filter_map(|&rule| {
            let rule = &self.program.rules[rule];
            let callees = chained_terms(rule).map(|callee| self.of_term(callee));
            let parts: Option<Vec<_>> = [Some(shape(&rule.args[0]))]
                .into_iter()
                .chain(callees)
                .collect();
            Some(pattern(PatternKind::And(parts?)))
        });
        let alternatives: Vec<_> = alternatives.collect();
        self.path.pop();
        (!alternatives.is_empty()).then(|| pattern(PatternKind::Or(alternatives)))
    }
}

/// A pattern without variables that matches all that this one does.
fn shape(pattern: &Pattern) -> Pattern {
    let all = |parts: &[Pattern]| parts.iter().map(shape).collect();
    let kind = match &pattern.kind {
        PatternKind::Literal(_) | PatternKind::Const(_) => pattern.kind.clone(),
        PatternKind::Variant(term, parts) => PatternKind::Variant(*term, all(parts)),
        PatternKind::Extract(term, parts) => PatternKind::Extract(*term, all(parts)),
        PatternKind::And(parts) => PatternKind::And(all(parts)),
        PatternKind::Or(parts) => PatternKind::Or(all(parts)),
        _ => PatternKind::Wildcard,
    };
    Pattern { kind, ..*pattern }
}
