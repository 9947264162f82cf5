//! Decides the claims of one rule, and so its verdict.

use std::collections::BTreeSet;
use std::time::Instant;

use isle_sema::RuleId;
use isle_syntax::{Sources, Span};
use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::counterexample::Counterexample;
use crate::explore::{Claim, Duty, Exploration, Fact, Path, explore};
use crate::logic::{Example, FALSE, Term};
use crate::query::Oracle;
use crate::solver::{Answer, Solver};
use crate::spec::Shape;
use crate::subject::Subject;
use crate::verdict::{Reason, Verdict};

/// The most assumptions among which to look for those that contradict each other.
const MAX_SUSPECTS: usize = 24;

pub struct Finding {
    pub verdict: Verdict,
    /// The widths at which the rule applies and is proved, if it has several.
    pub widths: BTreeSet<Vec<Shape>>,
    /// The rules of helpers that were expanded on some possible path, and how those paths fared.
    pub helpers: FxHashMap<RuleId, Verdict>,
}

struct Prover<'p, 'a, 's> {
    subject: &'s Subject,
    sources: &'p Sources,
    rule: RuleId,
    span: Span,
    oracle: Oracle<'p, 'a>,
    finding: Finding,
    /// The widths of the cases that are not proved. An empty list stands for all.
    unproved: BTreeSet<Vec<Shape>>,
    /// Some claim may rest on minor facts, so they too must be free of contradiction.
    needed_minor_facts: bool,
    timed_out: bool,
}

pub fn prove(
    subject: &Subject,
    sources: &Sources,
    rule: RuleId,
    solver: &mut Solver<'_>,
    cache: &Cache,
) -> Finding {
    // Few proofs need all that could be known of the earlier rules, and finding it is slow.
    let mut is_thorough = false;
    loop {
        let mut explored = explore(subject, rule, is_thorough, Instant::now() + solver.limit);
        let mut prover = Prover {
            subject,
            sources,
            rule,
            span: subject.program.rules[rule].pattern_span,
            oracle: Oracle::new(std::mem::take(&mut explored.terms), solver, cache),
            finding: Finding {
                verdict: Verdict::Proved,
                widths: BTreeSet::new(),
                helpers: FxHashMap::default(),
            },
            unproved: BTreeSet::new(),
            needed_minor_facts: false,
            timed_out: false,
        };
        prover.decide(&explored);
        let could_do_better = explored.cut_short && !explored.is_exhausted && !prover.timed_out;
        if is_thorough || !could_do_better || prover.finding.verdict.is_proved() {
            return prover.finding;
        }
        is_thorough = true;
    }
}

fn formulas<'f>(facts: impl IntoIterator<Item = &'f Fact>) -> Vec<Term> {
    facts.into_iter().map(|fact| fact.term).collect()
}

impl<'s> Prover<'_, '_, 's> {
    fn decide(&mut self, explored: &Exploration<'s>) {
        if explored.is_exhausted {
            let message = "the rule has too many cases to explore in time; give specs to the helpers that it calls";
            self.finding.verdict = Verdict::Unknown(Reason::new(message, self.span));
            let verdict = self.inherited();
            self.finding.helpers.extend(
                explored
                    .helpers
                    .iter()
                    .map(|&helper| (helper, verdict.clone())),
            );
            return;
        }
        // The narrowest and easiest first, so that they are decided before any time-out.
        let mut claims: Vec<&Claim<'s>> = explored.claims.iter().collect();
        let terms = &self.oracle.terms;
        claims.sort_by_cached_key(|claim| {
            let cost = terms.cost(&[&formulas(&claim.path.facts)[..], &[claim.goal]].concat());
            (
                !matches!(claim.duty, Duty::Sized(_)),
                claim.path.widths.clone(),
                cost,
            )
        });
        let mut lacks_a_width = None;
        for claim in claims {
            let verdict = match (&self.finding.verdict, &claim.duty, &lacks_a_width) {
                (Verdict::Refuted(_), ..) => self.inherited(),
                (_, Duty::WellTyped(_), Some(verdict)) => Verdict::clone(verdict),
                _ => self.check(claim, explored),
            };
            if verdict.is_proved() {
                continue;
            }
            if let Duty::Sized(_) = claim.duty {
                lacks_a_width.get_or_insert(verdict.clone());
            }
            let (helpers, passed_on) = match &verdict {
                Verdict::Unspecified(_) => (&claim.enclosing, verdict.clone()),
                _ => (&claim.path.helpers, self.inherited()),
            };
            for &helper in helpers {
                self.finding
                    .helpers
                    .entry(helper)
                    .or_insert(Verdict::Proved)
                    .worsen(passed_on.clone());
            }
            self.unproved.insert(claim.path.widths.clone());
            self.finding.verdict.worsen(verdict);
        }
        self.rule_out_contradiction(explored);
    }

    /// The verdict of a helper's rule on a path that is not proved.
    fn inherited(&self) -> Verdict {
        Verdict::Unknown(Reason::new(
            "it is used in a case of this rule that is not proved",
            self.span,
        ))
    }

    fn trouble(&mut self, answer: &Answer) -> Verdict {
        self.timed_out |= matches!(answer, Answer::TimedOut(_));
        let message = match answer {
            Answer::TimedOut(_) => "the solver timed out".to_owned(),
            Answer::Failed(why) => format!("the solver failed: {why}"),
            Answer::Possible | Answer::Impossible => "the solver contradicted itself".to_owned(),
        };
        Verdict::Unknown(Reason::new(message, self.span))
    }

    fn check(&mut self, claim: &Claim<'s>, explored: &Exploration<'s>) -> Verdict {
        let example = match (self.can_break(claim), &claim.duty) {
            (Answer::Impossible, _) => return Verdict::Proved,
            (_, Duty::Avoid(gap) | Duty::Sized(gap)) if claim.locals.is_empty() => {
                return Verdict::of_gap(gap, None);
            }
            // Another choice of width might have failed only on paths that no input takes.
            (_, Duty::WellTyped(gap)) if !claim.path.choices.is_empty() => {
                return Verdict::of_gap(gap, None);
            }
            (Answer::Possible, _) => self.example(claim),
            (trouble, _) => Err(trouble),
        };
        let case = claim.case.map_or(&[][..], |case| &explored.cases[case]);
        let mut found = match example {
            Ok(example) => {
                Counterexample::new(self.subject, claim, &example, &mut self.oracle.terms)
            }
            Err(trouble) => return self.trouble(&trouble),
        };
        match &claim.duty {
            Duty::Avoid(gap) | Duty::Sized(gap) => Verdict::of_gap(
                gap,
                Some(format!("for example:{}", found.list(&claim.locals))),
            ),
            _ => Verdict::Refuted(Box::new(found.refutation(self.rule, case, self.sources))),
        }
    }

    /// Tries first with only the facts that bear on the goal. Many paths then ask the same thing.
    fn can_break(&mut self, claim: &Claim<'s>) -> Answer {
        let (facts, oracle) = (&claim.path.facts, &mut self.oracle);
        let mut answer = Answer::Possible;
        if claim.goal != FALSE {
            let broken = oracle.terms.not(claim.goal);
            let major = oracle.connected(
                broken,
                &mut formulas(facts.iter().filter(|fact| !fact.minor)),
            );
            answer = oracle.ask(&major);
            if answer == Answer::Impossible {
                return answer;
            }
            if answer == Answer::Possible {
                let all = oracle.connected(broken, &mut formulas(facts));
                answer = oracle.ask(&all);
            }
        }
        self.needed_minor_facts = true;
        if answer == Answer::Impossible || oracle.can_hold(formulas(facts)) == Answer::Impossible {
            return Answer::Impossible;
        }
        if answer != Answer::Possible || claim.condition.unknowns.is_empty() {
            return answer;
        }
        // The guesses at the unknowns were not enough, so the solver must search for their values.
        let broken = oracle.terms.not(claim.condition.holds);
        let all = oracle.connected(broken, &mut formulas(facts));
        oracle.ask_for_all(&all, &claim.condition.unknowns)
    }

    fn example(&mut self, claim: &Claim<'s>) -> Result<Example, Answer> {
        let (mut facts, unknowns) = (formulas(&claim.path.facts), &claim.condition.unknowns);
        let broken = self.oracle.terms.not(claim.condition.holds);
        let group = self.oracle.connected(broken, &mut facts);
        let values = if unknowns.is_empty() {
            self.oracle.example(group)
        } else {
            self.oracle.example_for_all(&group, unknowns)
        };
        Ok([values?, self.oracle.example(facts)?].concat())
    }

    /// Anything follows from assumptions that cannot hold. So some input must reach the end of the
    /// rule, at each width and through each helper's rule that is to count as proved.
    fn rule_out_contradiction(&mut self, explored: &Exploration<'s>) {
        let (mut applies, mut trouble) = (false, None);
        for end in &explored.ends {
            let finding = &self.finding;
            let is_unproved =
                self.unproved.contains(&end.widths) || self.unproved.contains(&Vec::new());
            let has_new_width =
                !(is_unproved || end.widths.is_empty() || finding.widths.contains(&end.widths));
            let has_new_helper = end
                .helpers
                .iter()
                .any(|helper| !finding.helpers.contains_key(helper));
            if (applies || !finding.verdict.is_proved()) && !has_new_width && !has_new_helper {
                continue;
            }
            let used = end
                .facts
                .iter()
                .filter(|fact| self.needed_minor_facts || !fact.minor);
            match self.oracle.can_hold(formulas(used)) {
                Answer::Impossible => {}
                Answer::Possible => {
                    applies = true;
                    self.finding
                        .widths
                        .extend(has_new_width.then(|| end.widths.clone()));
                    for &helper in &end.helpers {
                        self.finding
                            .helpers
                            .entry(helper)
                            .or_insert(Verdict::Proved);
                    }
                }
                other => trouble = Some(other),
            }
        }
        if applies || !self.finding.verdict.is_proved() {
            return;
        }
        let spans = match (trouble, explored.ends.first(), &explored.contradiction) {
            (Some(trouble), ..) => return self.finding.verdict = self.trouble(&trouble),
            (_, Some(end), _) => self.clashing(end),
            (.., Some((_, spans))) => spans.clone(),
            _ => Vec::new(),
        };
        let reason = |message| {
            let span = spans.first().copied().unwrap_or(self.span);
            let related: BTreeSet<Span> = spans
                .iter()
                .copied()
                .filter(|&other| other != span)
                .collect();
            Reason {
                related: related.into_iter().collect(),
                ..Reason::new(message, span)
            }
        };
        self.finding.verdict = if explored.has_open_widths && explored.cases.is_empty() {
            Verdict::Unspecified(reason(
                "it matches at none of the widths that the specs cover",
            ))
        } else {
            Verdict::Unknown(reason(
                "its assumptions contradict each other, so it never applies",
            ))
        };
    }

    /// The places of some facts of an impossible path that cannot hold together, but can without any one.
    fn clashing(&mut self, path: &Path<'s>) -> Vec<Span> {
        let mut suspects = path.facts.clone();
        for position in (0..suspects.len()).rev().take(MAX_SUSPECTS) {
            let fact = suspects.remove(position);
            if self.oracle.can_hold(formulas(&suspects)) != Answer::Impossible {
                suspects.insert(position, fact);
            }
        }
        suspects
            .iter()
            .rev()
            .take(MAX_SUSPECTS)
            .map(|fact| fact.span)
            .collect()
    }
}
