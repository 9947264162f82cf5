//! Proves many rules, on all cores, and gives each helper's rule the verdict of the proofs that use it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use isle_sema::RuleId;
use isle_syntax::Sources;
use isle_syntax::parallel::with_deep_stack;
use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::prove::{Finding, prove};
use crate::solver::{Program, Solver};
use crate::subject::Subject;
use crate::verdict::{Reason, Verdict};

/// How to prove rules.
pub struct Settings<'a> {
    /// The SMT solver to run.
    pub solver: &'a Program,
    /// Its earlier answers.
    pub cache: &'a Cache,
    /// For exploring one rule, and for each query.
    pub timeout: Duration,
    /// How many rules are proved at a time.
    pub jobs: usize,
}

/// What is known of one rule.
pub struct Outcome {
    /// The rule.
    pub rule: RuleId,
    /// Whether it is proved, and if not, why.
    pub verdict: Verdict,
    /// The widths at which it is proved, such as `32` or `8/64`, if it has any to choose from.
    pub widths: Vec<String>,
}

/// `starting` is called before each proof. Only rules whose terms have specs get one.
pub fn verify(
    subject: &Subject,
    sources: &Sources,
    rules: &[RuleId],
    settings: &Settings<'_>,
    starting: &(dyn Fn(RuleId) + Sync),
) -> Vec<Outcome> {
    let (mut verdicts, mut widths) = (
        FxHashMap::<RuleId, Verdict>::default(),
        FxHashMap::default(),
    );
    for (id, finding) in prove_all(subject, sources, rules, settings, starting) {
        widths.insert(id, finding.widths);
        for (rule, verdict) in finding.helpers.into_iter().chain([(id, finding.verdict)]) {
            verdicts
                .entry(rule)
                .or_insert(Verdict::Proved)
                .worsen(verdict.excused(subject.excuse(id)));
        }
    }
    let outcome = |&id: &RuleId| {
        let rule = &subject.program.rules[id];
        let verdict = verdicts.remove(&id).unwrap_or_else(|| {
            let message = "its term has no spec, and no proof makes use of this rule";
            Verdict::Unspecified(Reason::new(message, rule.pattern_span))
        });
        let widths = widths.remove(&id).into_iter().flatten();
        let text = |shapes: Vec<_>| {
            shapes
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("/")
        };
        Outcome {
            rule: id,
            verdict: verdict.excused(subject.excuse(id)),
            widths: widths.map(text).collect(),
        }
    };
    rules.iter().map(outcome).collect()
}

/// In source order.
fn prove_all(
    subject: &Subject,
    sources: &Sources,
    rules: &[RuleId],
    settings: &Settings<'_>,
    starting: &(dyn Fn(RuleId) + Sync),
) -> Vec<(RuleId, Finding)> {
    let roots: Vec<RuleId> = rules
        .iter()
        .copied()
        .filter(|&rule| subject.has_spec(rule))
        .collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut solver, mut findings) =
            (Solver::new(settings.solver, settings.timeout), Vec::new());
        while let Some(&id) = roots.get(next.fetch_add(1, Ordering::Relaxed)) {
            starting(id);
            findings.push((id, prove(subject, sources, id, &mut solver, settings.cache)));
        }
        findings
    };
    let mut findings: Vec<_> = thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| with_deep_stack(work));
        let workers: Vec<_> = (0..settings.jobs.min(roots.len())).map(spawn).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .flat_map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    findings.sort_by_key(|&(id, _)| id);
    findings
}
