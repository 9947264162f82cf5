//! Decides which rule beats which.

use isle_syntax::Diagnostic;

use crate::clauses::Clauses;
use crate::{Program, TermId};

pub(crate) fn rank_rules(
    program: &Program,
    term: TermId,
    _: &Clauses,
    _: &mut Vec<Diagnostic>,
) -> Vec<u32> {
    let rules = &program.terms[term].rules;
    let mut priorities: Vec<i64> = rules
        .iter()
        .map(|&rule| program.rules[rule].priority)
        .collect();
    priorities.sort();
    rules
        .iter()
        .map(|&rule| {
            (priorities.len()
                - priorities.partition_point(|&other| other <= program.rules[rule].priority))
                as u32
        })
        .collect()
}
