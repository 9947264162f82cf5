//! Counts the ways in which a pattern can match.

use crate::{ExprKind, Pattern, PatternKind, Program, Rule};

/// The most ways in which the pattern inside a `not` may match.
pub const MAX_NEGATED_WAYS: usize = 4096;

/// The number of ways to match, counting both orders of a commutative term as `swap`.
pub fn ways(pattern: &Pattern, swap: usize) -> usize {
    let inner = pattern.children().iter().map(|child| ways(child, swap));
    match pattern.kind {
        PatternKind::Or(_) => inner.fold(0, usize::saturating_add),
        PatternKind::Swap(..) => swap,
        PatternKind::Not(_) => 1,
        _ => inner.fold(1, usize::saturating_mul),
    }
}

/// Whether a rule's `or`s have more combinations than `limit`, and far more than alternatives.
pub(super) fn multiplies(rule: &Rule, limit: usize) -> bool {
    let mut alternatives = 0;
    rule.walk_patterns(&mut |pattern| {
        if let PatternKind::Or(parts) = &pattern.kind {
            alternatives += parts.len();
        }
    });
    let patterns = rule
        .args
        .iter()
        .chain(rule.guards.iter().map(|guard| &guard.pattern));
    let combinations = patterns
        .map(|pattern| ways(pattern, 1))
        .fold(1, usize::saturating_mul);
    limit == 0 || combinations > limit.max(2 * alternatives)
}

/// Whether a rule names one `multi` term twice. Its results then depend on which calls are shared.
pub(super) fn repeats_a_multi_call(program: &Program, rule: &Rule) -> bool {
    let mut terms = Vec::new();
    rule.walk_patterns(&mut |pattern| {
        if let PatternKind::Extract(term, _) = pattern.kind {
            terms.push(term);
        }
    });
    rule.walk_exprs(&mut |expr| {
        if let ExprKind::Call(term, _) = expr.kind {
            terms.push(term);
        }
    });
    terms.retain(|&term| program.terms[term].flags.multi && program.terms[term].cut().is_none());
    terms.sort_unstable();
    terms.windows(2).any(|pair| pair[0] == pair[1])
}
