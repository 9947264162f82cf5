//! Which rule fires: overlap, specificity, hidden rules and gaps.
//!
//! A rule stands for the set of inputs that it matches. One rule *beats* another if it has a higher
//! priority, or the same priority and a strict subset of the other's inputs. (Of two rules with the
//! same inputs, like `(f (Only x))` and `(f _)`, one that makes more tests beats the other.) Then
//!
//! - two rules *overlap* if neither beats the other, and some input matches both, but no rule that
//!   beats both;
//! - a rule is *hidden* if each of its inputs matches a rule that beats it;
//! - a term has a *gap* if some input matches no rule.
//!
//! Without overlaps, one of the rules that match an input beats all the others, so it is enough to
//! try rules in any order that respects "beats". All three are goals for one search, in `search`.
//! It is exact on variants, structs, literals, equalities and comparisons with literals, and knows
//! nothing of other calls but that they are functions. Differently named constants count as
//! different.

mod bounds;
mod budget;
mod candidates;
mod completion;
mod coverage;
mod domain;
mod dominance;
mod duplicates;
mod exclusion;
mod lengths;
mod library;
mod matcher;
mod needs;
mod priorities;
mod queries;
mod ranking;
mod report;
mod run;
mod search;
mod store;
mod subsumption;
mod witness;
mod world;

use isle_syntax::Diagnostic;

pub use self::coverage::check_cheapest_gaps;
use self::domain::{Domains, Host};
pub use self::priorities::check_priorities;
use self::queries::Queries;
use self::report::Reporter;
use self::search::Goal;
use crate::clauses::Clauses;
use crate::{Origin, Program, TermId};

/// A position among the rules of one term.
type RuleIndex = usize;

/// Checks the rules of a term, and gives each a rank. Lower ranks must be tried first; rules of one
/// rank may be tried in any order. The ranks mean nothing if an error is reported.
pub fn rank_rules(
    program: &Program,
    term: TermId,
    clauses: &Clauses,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<u32> {
    let queries = Queries::new(program, term, clauses);
    let mut reporter = Reporter::new(&queries.rules, diagnostics);
    if program.terms[term].flags.multi {
        duplicates::check(&queries, &mut reporter);
        return vec![0; queries.rules.count()];
    }
    let ranks = ranking::rank(&queries, &mut reporter);
    let term = &program.terms[term];
    if term.flags.cheapest {
        let ranks = ranking::without_ties(&queries, &ranks);
        dominance::check(&queries, &ranks, &mut reporter);
        return ranks;
    }
    // A total term is trusted unless its types prove a gap; a `match` must prove that it has none.
    let host = match term.origin {
        Origin::Match {
            must_be_exhaustive: true,
            ..
        } => Host::AsDeclared,
        Origin::Declared if !term.flags.partial => Host::Obliging,
        _ => return ranks,
    };
    check_gaps(&queries, host, &mut reporter);
    ranks
}

fn check_gaps(queries: &Queries, host: Host, reporter: &mut Reporter) {
    let program = queries.rules.program;
    if queries
        .clauses
        .clauses
        .iter()
        .any(|clause| clause.steps.is_empty())
    {
        return;
    }
    let domains = Domains::new(program, host);
    let rules: Vec<RuleIndex> = (0..queries.rules.count()).collect();
    let goal = Goal {
        all_of: &[],
        none_of: &rules,
    };
    match queries.cover(goal, &domains, &queries.budget()) {
        Ok(Some(_)) => {}
        Ok(None) => reporter.gap(queries.example(goal, &domains)),
        Err(_) => reporter.gaps_undecided(),
    }
}
