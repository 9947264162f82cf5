//! Decides the claims of one rule, and so its verdict.

use std::rc::Rc;
use std::time::{Duration, Instant};

use isle_sema::RuleId;
use isle_syntax::{Diagnostic, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Cache;
use super::counterexample;
use super::explore::{Case, Claim, Duty, Explorer, Fact, Subject};
use super::logic::{FALSE, Op, Term, Terms, smt};
use super::solver::{Answer, Solver};
use super::spec::{Gap, GapKind, Spec};

/// After each of this many time-outs in one rule, its other queries get less time.
const PATIENCE: [u32; 3] = [1, 5, 20];
const MAX_TIME_OUTS: usize = 6;
/// The time for a first attempt at a query.
const BRIEF: Duration = Duration::from_secs(1);
const CASES_AT_ONCE: usize = 64;
const MAX_TERMS_IN_CASES: usize = 400_000;

#[derive(Clone)]
pub struct Reason {
    pub message: String,
    pub span: Span,
}

#[derive(Clone)]
pub enum Verdict {
    Proved,
    Unspecified(Reason),
    Unknown(Reason),
    Refuted(Box<Diagnostic>),
}

impl Verdict {
    pub const NAMES: [&str; 4] = ["proved", "unspecified", "unknown", "refuted"];

    /// An index of [`Self::NAMES`]. A rule's verdict is the gravest of its claims'.
    pub fn gravity(&self) -> usize {
        match self {
            Verdict::Proved => 0,
            Verdict::Unspecified(_) => 1,
            Verdict::Unknown(_) => 2,
            Verdict::Refuted(_) => 3,
        }
    }

    pub fn worsen(&mut self, other: Verdict) {
        if other.gravity() > self.gravity() {
            *self = other;
        }
    }
}

pub struct Finding {
    pub verdict: Verdict,
    /// A time-out is the reason for the verdict.
    pub timed_out: bool,
    /// The rules of helpers that were expanded on some possible path, and how those paths fared.
    pub helpers: FxHashMap<RuleId, Verdict>,
}

struct Prover<'p, 'a> {
    terms: Terms,
    solver: &'p mut Solver<'a>,
    cache: &'p Cache,
    time_outs: usize,
    /// Some claim may rest on minor facts, so they too must be free of contradiction.
    needed_minor_facts: bool,
    /// The variables and unknown functions of each formula.
    links: FxHashMap<Term, Rc<[Op]>>,
}

pub fn prove(
    subject: &Subject,
    sources: &Sources,
    id: RuleId,
    spec: &Spec,
    solver: &mut Solver<'_>,
    cache: &Cache,
) -> Finding {
    // Few proofs need all that could be known of the earlier rules, and finding it is slow.
    let brief = Explorer::explore(subject, id, spec, false);
    let cut_short = brief.cut_short;
    let finding = decide(subject, sources, id, brief, solver, cache);
    if cut_short && finding.verdict.gravity() > 0 && !finding.timed_out {
        return decide(
            subject,
            sources,
            id,
            Explorer::explore(subject, id, spec, true),
            solver,
            cache,
        );
    }
    finding
}

fn decide(
    subject: &Subject,
    sources: &Sources,
    id: RuleId,
    explored: Explorer<'_>,
    solver: &mut Solver<'_>,
    cache: &Cache,
) -> Finding {
    let Explorer {
        terms,
        claims,
        cases,
        misfit,
        ..
    } = explored;
    let mut prover = Prover {
        terms,
        solver,
        cache,
        time_outs: 0,
        needed_minor_facts: false,
        links: FxHashMap::default(),
    };
    let mut finding = Finding {
        verdict: Verdict::Proved,
        timed_out: false,
        helpers: FxHashMap::default(),
    };
    let span = subject.program.rules[id].pattern_span;
    let (mut undecided, mut first_trouble) = (0, None);
    for claim in &claims {
        let is_settled = matches!(finding.verdict, Verdict::Refuted(_));
        let answer = if is_settled {
            Answer::Failed(String::new())
        } else {
            prover.can_break(claim)
        };
        let verdict = match (answer, &claim.duty) {
            (Answer::Impossible, _) => continue,
            (_, Duty::Avoid(gap)) => verdict_of(gap),
            (Answer::Possible, _) => match prover.example(claim) {
                Ok(example) if !prover.breaks_clause(claim, &example) => Verdict::Unknown(Reason {
                    message: "no values were found for the unknowns of a `with` or `conv_to` that must be proved".to_owned(),
                    span,
                }),
                Ok(example) => {
                    let case = claim.case.map(|case| &cases[case]);
                    let found = counterexample::Found {
                        subject,
                        sources,
                        rule: id,
                        claim,
                        case,
                        example,
                    };
                    Verdict::Refuted(Box::new(found.describe(&mut prover.terms)))
                }
                Err(trouble) => Verdict::Unknown(Reason {
                    message: describe(&trouble),
                    span,
                }),
            },
            (trouble, _) => {
                undecided += 1;
                Verdict::Unknown(Reason {
                    message: first_trouble.get_or_insert(describe(&trouble)).clone(),
                    span,
                })
            }
        };
        let (helpers, passed_on) = match &verdict {
            Verdict::Unspecified(_) => (&claim.enclosing, verdict.clone()),
            _ => (
                &claim.path.helpers,
                Verdict::Unknown(Reason {
                    message: "it is used in a case of this rule that is not proved".to_owned(),
                    span,
                }),
            ),
        };
        for &helper in helpers {
            finding
                .helpers
                .entry(helper)
                .or_insert(Verdict::Proved)
                .worsen(passed_on.clone());
        }
        finding.verdict.worsen(verdict);
    }
    if let Verdict::Unknown(reason) = &mut finding.verdict
        && first_trouble.as_ref() == Some(&reason.message)
    {
        finding.timed_out = true;
        reason.message += &format!(", in {undecided} of {} cases", claims.len());
    }
    prover.rule_out_contradiction(&cases, misfit, span, &mut finding);
    finding
}

fn verdict_of(gap: &Gap) -> Verdict {
    let reason = Reason {
        message: gap.message.clone(),
        span: gap.span,
    };
    if gap.kind == GapKind::Unspecified {
        Verdict::Unspecified(reason)
    } else {
        Verdict::Unknown(reason)
    }
}

fn describe(trouble: &Answer) -> String {
    match trouble {
        Answer::TimedOut(limit) => format!("the solver timed out after {limit:?}"),
        Answer::Failed(why) => format!("the solver failed: {why}"),
        _ => "the solver contradicted itself".to_owned(),
    }
}

fn formulas(facts: &[Fact]) -> Vec<Term> {
    facts.iter().map(|fact| fact.term).collect()
}

impl Prover<'_, '_> {
    fn ask(&mut self, formulas: &[Term], limit: Duration) -> Answer {
        let script = smt::script(&self.terms, formulas);
        self.cache
            .answer(&script.text, limit, || self.solver.check(&script, limit))
    }

    fn links(&mut self, formula: Term) -> Rc<[Op]> {
        let terms = &self.terms;
        let find = || {
            let ops = terms
                .parts(&[formula])
                .into_iter()
                .map(|part| terms.node(part).op);
            ops.filter(|op| matches!(op, Op::Var(_) | Op::Apply(_)))
                .collect()
        };
        self.links.entry(formula).or_insert_with(find).clone()
    }

    /// The seed, with the formulas that share variables with it, which are taken from `others`.
    fn connected(&mut self, seed: Term, others: &mut Vec<Term>) -> Vec<Term> {
        let (mut found, mut reached, mut visited) = (vec![seed], FxHashSet::default(), 0);
        while visited < found.len() {
            reached.extend(self.links(found[visited]).iter().copied());
            found.extend(others.extract_if(.., |&mut other| {
                self.links(other).iter().any(|link| reached.contains(link))
            }));
            visited += 1;
        }
        found
    }

    /// Asks about independent groups one by one, since many paths have a group in common.
    fn can_hold(&mut self, facts: &[Fact]) -> Answer {
        let (mut rest, mut overall) = (formulas(facts), Answer::Possible);
        while let Some(seed) = rest.pop() {
            let group = self.connected(seed, &mut rest);
            match self.ask(&group, self.solver.limit) {
                Answer::Possible => {}
                Answer::Impossible => return Answer::Impossible,
                trouble => overall = trouble,
            }
        }
        overall
    }

    /// Tries first with only the facts that bear on the goal. Many paths then ask the same thing.
    fn can_break(&mut self, claim: &Claim<'_>) -> Answer {
        let facts = &claim.path.facts;
        if claim.goal == FALSE {
            self.needed_minor_facts = true;
            return self.can_hold(facts);
        }
        let broken = self.terms.not(claim.goal);
        let major = self.connected(
            broken,
            &mut facts
                .iter()
                .filter(|fact| !fact.minor)
                .map(|fact| fact.term)
                .collect(),
        );
        let mut answer = self.ask_patiently(&major);
        self.needed_minor_facts |= answer != Answer::Impossible;
        if answer == Answer::Possible {
            let all = self.connected(broken, &mut formulas(facts));
            if all.len() > major.len() {
                answer = self.ask_patiently(&all);
            }
        }
        if answer == Answer::Impossible || self.can_hold(facts) == Answer::Impossible {
            Answer::Impossible
        } else {
            answer
        }
    }

    /// Tries easier forms of a query that is not answered at once.
    fn ask_patiently(&mut self, formulas: &[Term]) -> Answer {
        if self.time_outs == MAX_TIME_OUTS {
            return Answer::TimedOut(Duration::ZERO);
        }
        let limit = self.solver.limit / PATIENCE[self.time_outs.min(PATIENCE.len() - 1)];
        let (script, cache) = (smt::script(&self.terms, formulas), self.cache);
        let answer = cache.answer(&script.text, limit, || {
            let whole = self.terms.all(formulas);
            let vague = self.terms.with_xors_cancelled(whole);
            let vague = self.terms.without_products(vague);
            let brief = limit.min(BRIEF);
            if vague == FALSE
                || vague != whole && self.ask(&[vague], limit / 3) == Answer::Impossible
            {
                return Answer::Impossible;
            }
            if self.terms.count_variables(whole).is_empty() {
                return self.solver.check(&script, limit);
            }
            match self.solver.check(&script, brief) {
                Answer::TimedOut(_) => self
                    .ask_by_cases(whole, limit)
                    .unwrap_or_else(|| self.solver.check(&script, limit)),
                answer => answer,
            }
        });
        self.time_outs += usize::from(matches!(answer, Answer::TimedOut(_)));
        answer
    }

    fn ask_by_cases(&mut self, formula: Term, limit: Duration) -> Option<Answer> {
        let (start, known) = (Instant::now(), self.terms.len());
        let mut terms = self.terms.clone();
        for cases in terms
            .cases_by_shift_count(formula, known + MAX_TERMS_IN_CASES)?
            .chunks(CASES_AT_ONCE)
        {
            let any = terms.any(cases);
            match self.solver.check(
                &smt::script(&terms, &[any]),
                limit.saturating_sub(start.elapsed()),
            ) {
                Answer::Impossible => {}
                Answer::TimedOut(_) => return Some(Answer::TimedOut(limit)),
                answer => return Some(answer),
            }
        }
        Some(Answer::Impossible)
    }

    fn example(&mut self, claim: &Claim<'_>) -> Result<Vec<(Term, Option<u128>)>, Answer> {
        let mut formulas = formulas(&claim.path.facts);
        formulas.push(self.terms.not(claim.goal));
        let script = smt::script(&self.terms, &formulas);
        let values = self.solver.example(&script)?;
        Ok(script.unknowns.into_iter().zip(values).collect())
    }

    /// Whether, in the example, no values of the clause's unknowns would meet it.
    fn breaks_clause(&mut self, claim: &Claim<'_>, example: &[(Term, Option<u128>)]) -> bool {
        let Some((clause, unknowns)) = &claim.clause else {
            return true;
        };
        let mut formulas = vec![*clause];
        for &(term, value) in example.iter().filter(|(term, _)| !unknowns.contains(term)) {
            formulas.extend(value.map(|value| self.terms.is(term, value)));
        }
        self.ask(&formulas, self.solver.limit) == Answer::Impossible
    }

    /// Anything follows from assumptions that cannot hold. So some input must reach the end of the
    /// rule, of each helper's rule that is to count, and of each case where a spec may forbid it.
    fn rule_out_contradiction(
        &mut self,
        cases: &[Case<'_>],
        misfit: Option<Gap>,
        span: Span,
        finding: &mut Finding,
    ) {
        let contradiction = |gap: Option<&Gap>, what: &str| {
            let why = gap.map_or(String::new(), |gap| format!(": {}", gap.message));
            Verdict::Unknown(Reason {
                message: format!("{what}{why}"),
                span: gap.map_or(span, |gap| gap.span),
            })
        };
        let (mut applies, mut trouble) = (false, None);
        for case in cases {
            let is_suspect = case.ends.iter().any(|end| end.constrained);
            let mut is_reached = false;
            for end in &case.ends {
                let has_new_helper = end
                    .helpers
                    .iter()
                    .any(|helper| !finding.helpers.contains_key(helper));
                if applies && (is_reached || !is_suspect) && !has_new_helper {
                    continue;
                }
                let used: Vec<Fact> = end
                    .facts
                    .iter()
                    .copied()
                    .filter(|fact| self.needed_minor_facts || !fact.minor)
                    .collect();
                match self.can_hold(&used) {
                    Answer::Impossible => {}
                    Answer::Possible => {
                        (applies, is_reached) = (true, true);
                        for &helper in &end.helpers {
                            finding.helpers.entry(helper).or_insert(Verdict::Proved);
                        }
                    }
                    other => trouble = Some(other),
                }
            }
            if is_suspect
                && !is_reached
                && finding.verdict.gravity() == 0
                && self.can_hold(&case.facts) != Answer::Impossible
            {
                finding.verdict = match &trouble {
                    Some(trouble) => contradiction(None, &describe(trouble)),
                    None => contradiction(
                        None,
                        "the left side can match, but the right side's specs contradict it",
                    ),
                };
            }
        }
        if !applies && finding.verdict.gravity() == 0 {
            finding.verdict = match &trouble {
                Some(trouble) => contradiction(None, &describe(trouble)),
                None => contradiction(
                    misfit.as_ref().filter(|_| cases.is_empty()),
                    "its assumptions contradict each other at every width, so it never applies",
                ),
            };
        }
    }
}
