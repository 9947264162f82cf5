//! Rules that never finish: the lint `rule-loop`.
//!
//! It makes small inputs from the left side of each rule of a step or of a recursive term, and runs
//! the interpreter on them for a moment, with no host. A run that comes back to an earlier tree or
//! call proves a loop, whatever the guards and priorities. A run that only grows is reported if its
//! rule plainly matches its own result. The search has a budget, so it can miss a loop.

mod samples;

use std::collections::BTreeSet;

use isle_syntax::{Code, Diagnostic};

use self::samples::{Sampler, VARIETIES};
use super::recursion::owner;
use crate::interpret::{Heap, Interpreter, Machine, NoHost, Unfinished, Value};
use crate::{
    Checked, Expr, ExprKind, Pattern, PatternKind, Program, Rewrite, Rule, RuleId, TermId,
};

/// How many rules all runs together may try, and how many one run may.
const TOTAL_FUEL: u64 = 200_000;
const RUN_FUEL: u64 = 4_000;

/// One term's rules, and how they are applied again and again.
struct Subject<'p> {
    term: TermId,
    /// None for a term that calls itself.
    rewrite: Option<&'p Rewrite>,
    /// All the terms that are on a cycle of calls, in order.
    recursive: &'p [TermId],
}

/// An input that `rule` may match, such that `next`, if given, may match the result.
struct Trial<'p> {
    subject: &'p Subject<'p>,
    rule: RuleId,
    next: Option<RuleId>,
    variety: usize,
}

pub(crate) fn check(
    checked: &Checked,
    rewrites: &[Rewrite],
    recursive: &[TermId],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let program = &checked.program;
    let steps = rewrites.iter().flat_map(|rewrite| {
        rewrite.steps.iter().map(move |&term| Subject {
            term,
            rewrite: Some(rewrite),
            recursive,
        })
    });
    // The host may stop a `multi` term after a few results, so one need not end. A `cheapest`
    // term never chooses a cycle.
    let callers = recursive
        .iter()
        .copied()
        .filter(|&term| !program.terms[term].flags.multi && !program.terms[term].flags.cheapest);
    let subjects: Vec<Subject<'_>> = steps
        .chain(callers.map(|term| Subject {
            term,
            rewrite: None,
            recursive,
        }))
        .collect();
    if subjects.is_empty() {
        return;
    }

    let (interpreter, sampler, mut host) =
        (Interpreter::new(checked), Sampler::new(program), NoHost);
    let mut machine = Machine::new(&interpreter, &mut host, Heap::default());
    machine.fuel = RUN_FUEL;
    let (mut fuel, mut blamed) = (TOTAL_FUEL, BTreeSet::new());
    for trial in trials(program, &subjects) {
        let Some(rest) = fuel.checked_sub(1) else {
            break;
        };
        fuel = rest;
        let Trial {
            subject: &Subject { term, rewrite, .. },
            rule,
            next,
            variety,
        } = trial;
        if blamed.contains(&rule) {
            continue;
        }
        let Some(args) = sampler.arguments(&mut machine.heap, rule, next, variety) else {
            continue;
        };
        let unfinished = match rewrite {
            Some(rewrite) => machine.try_rewrite(rewrite, args[0]),
            None => machine.try_call(term, &args),
        };
        fuel = fuel.saturating_sub(machine.spent());
        let Some(Unfinished { mut rules, repeats }) = unfinished else {
            continue;
        };
        rules.retain(|&rule| owner(program, program.rules[rule].term) == program.rules[rule].term);
        // Any other loop that this input leads to is found from a rule of its own.
        if rules.contains(&rule)
            && (repeats || matches_own_result(program, &program.rules[rule], trial.subject))
        {
            if !repeats {
                rules = vec![rule];
            }
            blamed.extend(rules.iter().copied());
            diagnostics.push(report(
                program,
                &machine.heap,
                trial.subject,
                &rules,
                &args,
                repeats,
            ));
        }
    }
}

/// Each rule alone, in a few varieties, and then each pair of rules of a step.
fn trials<'p>(
    program: &'p Program,
    subjects: &'p [Subject<'p>],
) -> impl Iterator<Item = Trial<'p>> {
    let rules = move |subject: &'p Subject<'p>| {
        let all = program.terms[subject.term].rules.iter().copied();
        all.filter(move |&rule| can_loop_unaided(program, &program.rules[rule], subject))
    };
    let candidates: Vec<(&Subject<'_>, RuleId)> = subjects
        .iter()
        .flat_map(|subject| rules(subject).map(move |rule| (subject, rule)))
        .collect();
    let alone = candidates.clone();
    let alone = (0..VARIETIES).flat_map(move |variety| {
        alone.clone().into_iter().map(move |(subject, rule)| Trial {
            subject,
            rule,
            next: None,
            variety,
        })
    });
    let of_steps = candidates
        .into_iter()
        .filter(|(subject, _)| subject.rewrite.is_some());
    let pairs = of_steps.flat_map(move |(subject, rule)| {
        let followers = program.terms[subject.term].rules.iter();
        followers.map(move |&next| Trial {
            subject,
            rule,
            next: Some(next),
            variety: 0,
        })
    });
    alone.chain(pairs)
}

/// False if the rule needs the host in order to match, or if its right side leads to no more rules.
fn can_loop_unaided(program: &Program, rule: &Rule, subject: &Subject<'_>) -> bool {
    let (mut needs_host, mut goes_on) = (false, false);
    rule.walk_patterns(&mut |pattern| {
        needs_host |= matches!(pattern.kind, PatternKind::Extract(term, _) if program.terms[term].extern_extractor().is_some());
    });
    rule.body.walk(&mut |expr| {
        if let ExprKind::Call(term, _) = expr.kind {
            goes_on |= subject.rewrite.is_some()
                || subject
                    .recursive
                    .binary_search(&owner(program, term))
                    .is_ok();
        }
    });
    goes_on && !needs_host
}

fn runs_rules(program: &Program, expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |expr| {
        found |= matches!(expr.kind, ExprKind::Call(term, _) if program.terms[term].runs_rules());
    });
    found
}

/// Whether a rule matches what it gives for every input, and nothing could stop it later: it counts
/// nothing, and no rule that may beat it has a guard that could measure the tree.
fn matches_own_result(program: &Program, rule: &Rule, subject: &Subject<'_>) -> bool {
    let results = match (&rule.body.kind, subject.rewrite) {
        (_, Some(_)) => std::slice::from_ref(&rule.body),
        (ExprKind::Call(term, args), None) if *term == rule.term => args,
        _ => return false,
    };
    let mut computes = false;
    for result in results {
        result.walk(&mut |expr| {
            computes |= matches!(expr.kind, ExprKind::Call(term, _) if program.terms[term].variant().is_none());
        });
    }
    let rules = program.terms[rule.term]
        .rules
        .iter()
        .map(|&other| &program.rules[other]);
    let mut guards = rules
        .filter(|other| other.priority >= rule.priority)
        .flat_map(|other| &other.guards);
    let can_be_stopped = guards.any(|guard| runs_rules(program, &guard.expr));
    rule.guards.is_empty() && !computes && !can_be_stopped && all_match(&rule.args, results)
}

fn all_match(patterns: &[Pattern], exprs: &[Expr]) -> bool {
    patterns
        .iter()
        .zip(exprs)
        .all(|(pattern, expr)| match (&pattern.kind, &expr.kind) {
            (PatternKind::Variant(wanted, fields), ExprKind::Call(built, args)) => {
                wanted == built && all_match(fields, args)
            }
            (PatternKind::Literal(wanted), ExprKind::Literal(found)) => wanted == found,
            (PatternKind::And(parts), _) => parts
                .chunks(1)
                .all(|part| all_match(part, std::slice::from_ref(expr))),
            (PatternKind::Wildcard | PatternKind::Bind(_), _) => true,
            _ => false,
        })
}

fn report(
    program: &Program,
    heap: &Heap,
    subject: &Subject<'_>,
    rules: &[RuleId],
    args: &[Value],
    repeats: bool,
) -> Diagnostic {
    let names = program.name_rules(rules);
    let message = match (rules, subject.rewrite) {
        ([_], Some(_)) => format!("{names} matches its own result for ever"),
        ([_], None) => format!("{names} calls itself for ever"),
        (_, Some(_)) => format!("{names} undo each other for ever"),
        (_, None) => format!("{names} call each other for ever"),
    };
    let example = match subject.rewrite {
        Some(_) => format!("rewriting `{}`", heap.brief(program, args[0])),
        None => format!("`{}`", heap.brief_call(program, subject.term, args)),
    };
    let fate = if repeats {
        "comes back to where it has been"
    } else {
        "grows without end"
    };
    let spans = rules.iter().map(|&rule| program.rules[rule].pattern_span);
    let warning =
        Diagnostic::warning(Code::RuleLoop, message).note(format!("for example, {example} {fate}"));
    spans.fold(warning, Diagnostic::at)
}
