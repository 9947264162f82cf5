//! Terms on a cycle of calls that are not declared `rec`.

use isle_syntax::{Code, Diagnostic, Span};

use crate::{ExprKind, Origin, Program, Table, TermId};

type Calls = Table<TermId, Vec<(TermId, Span)>>;

/// Gives all the declared terms that are on a cycle, `rec` or not.
pub fn check(program: &Program, diagnostics: &mut Vec<Diagnostic>) -> Vec<TermId> {
    let calls = calls(program);
    let component = components(&calls);
    // The term of a `match` is on the cycle with its owner, but its calls count as the owner's.
    let mut culprits: Table<TermId, Option<(TermId, Span)>> = calls.map(|_| None);
    for (caller, callees) in calls.iter() {
        let mut back = callees
            .iter()
            .filter(|&&(callee, _)| component[callee] == component[caller]);
        if let Some(&call) = back.find(|&&(callee, _)| owner(program, callee) == callee) {
            culprits[owner(program, caller)].get_or_insert(call);
        }
    }
    for (id, term) in program
        .terms
        .iter()
        .filter(|(_, term)| !term.flags.rec && !term.flags.cheapest)
    {
        let Some((callee, span)) = culprits[id] else {
            continue;
        };
        let (name, start) = (
            &term.name,
            Span {
                end: term.span.start,
                ..term.span
            },
        );
        let how = if callee == id {
            "it calls itself here".into()
        } else {
            format!(
                "it calls `{}`, which leads back to it",
                program.terms[callee].name
            )
        };
        diagnostics.push(
            Diagnostic::warning(
                Code::MissingRec,
                format!("`{name}` is recursive, but is not declared `rec`"),
            )
            .at(term.span)
            .label(span, how)
            .fix(
                "if the recursion is meant and always ends, add `rec`",
                start,
                "rec ",
            ),
        );
    }
    let terms = program.terms.ids();
    terms.filter(|&term| culprits[term].is_some()).collect()
}

/// The declared term whose rules hold this `match` or `rewrite`, or the term itself.
pub fn owner(program: &Program, mut term: TermId) -> TermId {
    while let Origin::Match {
        owner: Some(outer), ..
    }
    | Origin::Rewrite { owner: Some(outer) } = program.terms[term].origin
    {
        term = outer;
    }
    term
}

fn calls(program: &Program) -> Calls {
    program.terms.map(|term| {
        let steps = term
            .rewrite()
            .into_iter()
            .flat_map(|rewrite| &rewrite.steps);
        let mut calls: Vec<_> = steps.map(|&step| (step, term.span)).collect();
        for &rule in &term.rules {
            program.rules[rule].walk_exprs(&mut |expr| match expr.kind {
                ExprKind::Call(callee, _) if program.terms[callee].runs_rules() => {
                    calls.push((callee, expr.span))
                }
                _ => {}
            });
        }
        calls
    })
}

/// Names each term's strongly connected component by one of its members. This is the path-based
/// algorithm, with a stack of its own, since a chain of calls may be as long as the program.
fn components(calls: &Calls) -> Table<TermId, Option<TermId>> {
    let mut component = calls.map(|_| None);
    let mut position: Table<TermId, Option<usize>> = calls.map(|_| None);
    // The visited terms without a component, and the positions there at which one may start.
    let (mut open, mut starts) = (Vec::new(), Vec::new());
    let mut path = Vec::new();
    for root in calls.ids() {
        let mut next = Some(root);
        loop {
            match next.map(|term| (term, position[term])) {
                Some((term, None)) => {
                    position[term] = Some(open.len());
                    starts.push(open.len());
                    open.push(term);
                    path.push((term, calls[term].iter()));
                }
                Some((term, Some(at))) if component[term].is_none() => {
                    starts.truncate(starts.partition_point(|&start| start <= at));
                }
                _ => {}
            }
            let Some((term, callees)) = path.last_mut() else {
                break;
            };
            let term = *term;
            next = callees.next().map(|&(callee, _)| callee);
            if next.is_none() {
                path.pop();
                if let Some(start) = starts.pop_if(|start| Some(*start) == position[term]) {
                    open.drain(start..)
                        .for_each(|member| component[member] = Some(term));
                }
            }
        }
    }
    component
}

#[cfg(test)]
mod tests {
    use isle_syntax::FileId;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TERMS: usize = 8;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn components_are_the_terms_that_reach_each_other(
            edges in prop::collection::vec((0..TERMS, 0..TERMS), 0..16),
        ) {
            let span = Span { file: FileId(0), start: 0, end: 0 };
            let mut calls: Calls = (0..TERMS).map(|_| Vec::new()).collect();
            let mut reaches: [u32; TERMS] = std::array::from_fn(|term| 1 << term);
            for &(from, to) in &edges {
                calls[TermId(from as u32)].push((TermId(to as u32), span));
            }
            for &(from, to) in edges.iter().cycle().take(TERMS * edges.len()) {
                reaches[from] |= reaches[to];
            }
            let component = components(&calls);
            for (a, b) in (0..TERMS * TERMS).map(|pair| (pair / TERMS, pair % TERMS)) {
                let together = component[TermId(a as u32)] == component[TermId(b as u32)];
                prop_assert_eq!(together, reaches[a] == reaches[b]);
            }
        }
    }
}
