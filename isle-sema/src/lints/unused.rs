//! Terms and variables that nothing uses.

use isle_syntax::{Code, Diagnostic, Span};

use super::recursion::owner;
use crate::{Expr, ExprKind, Extractor, Origin, Pattern, PatternKind, Program, TermId};

/// A term's own rules do not count as uses. Macros are gone by now, so they are never reported.
pub fn terms(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    let mut is_used = program
        .terms
        .map(|term| matches!(term.extractor, Some(Extractor::Macro(_))));
    for rule in program.rules.values() {
        let user = owner(program, rule.term);
        rule.walk_patterns(&mut |pattern| {
            matched(pattern)
                .into_iter()
                .for_each(|term| is_used[term] = true)
        });
        rule.walk_exprs(&mut |expr| {
            called(expr)
                .into_iter()
                .for_each(|term| is_used[term] |= term != user)
        });
    }
    for rewrite in program.terms.values().filter_map(|term| term.rewrite()) {
        rewrite.steps.iter().for_each(|&step| is_used[step] = true);
    }
    for test in &program.tests {
        test.expr.walk(&mut |expr| {
            called(expr)
                .into_iter()
                .for_each(|term| is_used[term] = true)
        });
        if let Some(expected) = &test.expected {
            expected.walk(&mut |pattern| {
                matched(pattern)
                    .into_iter()
                    .for_each(|term| is_used[term] = true)
            });
        }
    }
    for (id, term) in program.terms.iter() {
        if matches!(term.origin, Origin::Declared) && !is_used[id] {
            let diagnostic = Diagnostic::warning(
                Code::UnusedTerm,
                format!("no rule or test uses `{}`", term.name),
            )
            .at(term.span);
            diagnostics.push(if term.rules.is_empty() {
                diagnostic
            } else {
                diagnostic.note("the host may still call it")
            });
        }
    }
}

fn matched(pattern: &Pattern) -> Option<TermId> {
    match pattern.kind {
        PatternKind::Extract(term, _) => Some(term),
        _ => None,
    }
}

fn called(expr: &Expr) -> Option<TermId> {
    match expr.kind {
        ExprKind::Call(term, _) => Some(term),
        _ => None,
    }
}

pub fn variables(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    for rule in program.rules.values() {
        // An arm shares its table of variables with the rule around it, and is passed some of them.
        let is_arm = matches!(program.terms[rule.term].origin, Origin::Match { .. });
        let args = &rule.args[if is_arm { rule.args.len() - 1 } else { 0 }..];
        let mut is_used = rule.vars.map(|_| true);
        let mut bind =
            |var| is_used[var] = !rule.vars[var].written || rule.vars[var].name.starts_with('_');
        for pattern in args
            .iter()
            .chain(rule.guards.iter().map(|guard| &guard.pattern))
        {
            pattern.walk(&mut |pattern| {
                if let PatternKind::Bind(var) = pattern.kind {
                    bind(var);
                }
            });
        }
        rule.walk_exprs(&mut |expr| {
            if let ExprKind::Let(bindings, _) = &expr.kind {
                bindings.iter().for_each(|&(var, _)| bind(var));
            }
        });
        rule.walk_patterns(&mut |pattern| {
            if let PatternKind::Equal(var) = pattern.kind {
                is_used[var] = true;
            }
        });
        rule.walk_exprs(&mut |expr| {
            if let ExprKind::Var(var) = expr.kind {
                is_used[var] = true;
            }
        });
        for (_, var) in rule.vars.iter().filter(|&(id, _)| !is_used[id]) {
            let start = Span {
                end: var.span.start,
                ..var.span
            };
            diagnostics.push(
                Diagnostic::warning(
                    Code::UnusedVariable,
                    format!("`{}` is never used", var.name),
                )
                .at(var.span)
                .fix(
                    format!("if that is meant, call it `_{}`", var.name),
                    start,
                    "_",
                ),
            );
        }
    }
}
