//! The analysis against brute force. `PROPTEST_CASES=20000` makes it a long run.

mod generate;
mod oracle;

use std::collections::BTreeSet;

use isle_sema::Options;
use isle_syntax::{Code, Diagnostic, Sources, Span};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::generate::{Generator, Sample};
use crate::oracle::{Demand, LeftSide, Tree, World};

/// What the checker says of a sample.
struct Verdicts {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    ranks: Option<Vec<u32>>,
}

impl Verdicts {
    /// None if a rule makes two tests of one place that contradict each other, which is refused
    /// before the analysis; or if it cannot decide about two segments of a list.
    fn of(text: &str) -> Option<Verdicts> {
        let sources = Sources::parse(&[("sample.isle", text)]);
        // An `or` is lowered in one of two ways, and the analysis must work with both.
        let unroll_limit = text.len().is_multiple_of(2).then_some(0);
        let checked = isle_sema::check(
            &sources,
            &Options {
                unroll_limit,
                ..Options::default()
            },
        );
        let mut errors = checked
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error());
        if errors
            .clone()
            .any(|error| error.code == Code::Contradiction)
        {
            return None;
        }
        let is_undecided =
            |found: &Diagnostic| matches!(found.code, Code::Undecided | Code::AnalysisBudget);
        if text.contains("..") && checked.diagnostics.iter().any(is_undecided) {
            return None;
        }
        let ranks = errors.clone().next().is_none().then(|| {
            checked.matchers[checked.program.term_names["f"]]
                .ranks
                .clone()
        });
        let unexpected = errors.find(|error| {
            ![Code::Overlap, Code::ShadowedRule, Code::NonExhaustiveMatch].contains(&error.code)
        });
        assert_eq!(unexpected, None, "{text}");
        Some(Verdicts {
            sources,
            ranks,
            diagnostics: checked.diagnostics,
        })
    }

    fn with_code(&self, code: Code) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(move |diagnostic| diagnostic.code == code)
    }

    fn rule_at(&self, span: Span) -> usize {
        self.sources.file(span.file).line(span.start) - 2
    }

    fn rules_named(&self, diagnostic: &Diagnostic) -> Vec<usize> {
        diagnostic
            .labels
            .iter()
            .map(|label| self.rule_at(label.span))
            .collect()
    }

    fn rules_with(&self, code: Code) -> BTreeSet<usize> {
        self.with_code(code)
            .map(|diagnostic| self.rules_named(diagnostic)[0])
            .collect()
    }
}

/// What is so, world by world.
struct Truth<'a> {
    sample: &'a Sample,
    worlds: Vec<World>,
    /// For each rule, the worlds in which it matches.
    matching: Vec<BTreeSet<usize>>,
    /// Inputs cannot say which of two rules with the same ones makes more tests, so this is the
    /// checker's word on each such pair alone.
    tie_breaks: BTreeSet<(usize, usize)>,
}

impl Truth<'_> {
    fn of(sample: &Sample) -> Truth<'_> {
        let mut truth = Truth {
            sample,
            worlds: sample.worlds(),
            matching: Vec::new(),
            tie_breaks: BTreeSet::new(),
        };
        truth.matching = sample
            .rules
            .iter()
            .map(|rule| truth.satisfying(&rule.left_side()))
            .collect();
        let pairs = truth
            .rules()
            .flat_map(|a| truth.rules().map(move |b| (a, b)));
        let is_tie = |&(a, b): &(usize, usize)| {
            a != b
                && truth.priority(a) == truth.priority(b)
                && truth.matching[a] == truth.matching[b]
        };
        truth.tie_breaks = pairs
            .filter(is_tie)
            .filter(|&(a, b)| comes_first(sample, a, b))
            .collect();
        truth
    }

    fn satisfying(&self, left: &LeftSide) -> BTreeSet<usize> {
        (0..self.worlds.len())
            .filter(|&world| self.worlds[world].matches(left))
            .collect()
    }

    fn rules(&self) -> std::ops::Range<usize> {
        0..self.matching.len()
    }

    fn priority(&self, rule: usize) -> i64 {
        self.sample.rules[rule].priority
    }

    fn beats(&self, a: usize, b: usize) -> bool {
        let (own, other) = (&self.matching[a], &self.matching[b]);
        self.priority(a) > self.priority(b)
            || self.tie_breaks.contains(&(a, b))
            || self.priority(a) == self.priority(b)
                && own.len() < other.len()
                && own.is_subset(other)
    }

    fn without(
        &self,
        mut worlds: BTreeSet<usize>,
        rules: impl IntoIterator<Item = usize>,
    ) -> BTreeSet<usize> {
        rules
            .into_iter()
            .for_each(|rule| worlds.retain(|world| !self.matching[rule].contains(world)));
        worlds
    }

    fn ambiguous(&self, a: usize, b: usize) -> BTreeSet<usize> {
        if self.beats(a, b) || self.beats(b, a) {
            return BTreeSet::new();
        }
        let winners = self
            .rules()
            .filter(|&rule| self.beats(rule, a) && self.beats(rule, b));
        self.without(&self.matching[a] & &self.matching[b], winners)
    }

    fn winning(&self, rule: usize) -> BTreeSet<usize> {
        self.without(
            self.matching[rule].clone(),
            self.rules().filter(|&other| self.beats(other, rule)),
        )
    }

    /// The worlds that no rule matches, and that have only declared variants.
    fn gaps(&self) -> BTreeSet<usize> {
        let is_declared = |&world: &usize| {
            !self.worlds[world]
                .call
                .any(&|part| part.head.starts_with("Undeclared"))
        };
        self.without(
            (0..self.worlds.len()).filter(is_declared).collect(),
            self.rules(),
        )
    }

    /// The example must describe some world, and only `wanted` ones.
    fn check_example(&self, diagnostic: &Diagnostic, input: Tree, wanted: &BTreeSet<usize>) {
        if diagnostic
            .notes
            .iter()
            .any(|note| note.contains("more conditions"))
        {
            return;
        }
        let conditions = diagnostic
            .notes
            .iter()
            .filter_map(|note| note.strip_prefix("where "));
        let example = LeftSide {
            pattern: input,
            demands: conditions.flat_map(demands).collect(),
        };
        let described = self.satisfying(&example);
        assert!(
            !described.is_empty() && described.is_subset(wanted),
            "{diagnostic:#?}"
        );
        if self.sample.host.is_none() {
            let least = wanted
                .iter()
                .map(|&world| self.worlds[world].call.size())
                .min();
            let sizes = described
                .iter()
                .map(|&world| self.worlds[world].call.size());
            assert_eq!(sizes.min(), least, "not a smallest: {diagnostic:#?}");
        }
    }
}

fn quoted(text: &str) -> impl Iterator<Item = Tree> {
    text.split('`').skip(1).step_by(2).map(Tree::parse)
}

fn last_quoted(text: &str) -> Tree {
    quoted(text).last().unwrap()
}

fn demands(condition: &str) -> Vec<Demand> {
    let mut trees = quoted(condition);
    let subject = trees.next().unwrap();
    match condition.split('`').nth(2).unwrap().trim() {
        "gives" | "matches" => vec![Demand::Matches(subject, trees.next().unwrap())],
        "fails" => vec![Demand::DoesNotMatch(subject, Tree::parse("_"))],
        _ => trees
            .map(|pattern| Demand::DoesNotMatch(subject.clone(), pattern))
            .collect(),
    }
}

fn check_overlaps(truth: &Truth, verdicts: &Verdicts) {
    let overlapping = truth
        .rules()
        .filter(|&rule| (0..rule).any(|rival| !truth.ambiguous(rule, rival).is_empty()));
    assert_eq!(verdicts.rules_with(Code::Overlap), overlapping.collect());
    for overlap in verdicts.with_code(Code::Overlap) {
        let pair = verdicts.rules_named(overlap);
        truth.check_example(
            overlap,
            last_quoted(&overlap.message),
            &truth.ambiguous(pair[0], pair[1]),
        );
    }
}

fn check_hidden_rules(truth: &Truth, verdicts: &Verdicts) {
    let hidden = truth.rules().filter(|&rule| truth.winning(rule).is_empty());
    assert_eq!(
        &verdicts.rules_with(Code::ShadowedRule) | &verdicts.rules_with(Code::HiddenRule),
        hidden.collect()
    );
    for named in verdicts
        .with_code(Code::ShadowedRule)
        .map(|error| verdicts.rules_named(error))
    {
        assert!(named.len() == 2 && truth.priority(named[0]) < truth.priority(named[1]));
    }
    for complaint in verdicts
        .with_code(Code::ShadowedRule)
        .chain(verdicts.with_code(Code::HiddenRule))
    {
        let named = verdicts.rules_named(complaint);
        let (inputs, hiders) = (&truth.matching[named[0]], &named[1..]);
        assert!(hiders.iter().all(|&hider| truth.beats(hider, named[0])));
        assert!(
            truth
                .without(inputs.clone(), hiders.iter().copied())
                .is_empty()
        );
        match complaint
            .notes
            .iter()
            .find(|note| note.starts_with("it matches"))
        {
            Some(note) => truth.check_example(complaint, last_quoted(note), inputs),
            None => assert!(inputs.is_empty()),
        }
    }
}

fn check_gap(truth: &Truth, verdicts: &Verdicts) {
    let (gaps, reported) = (truth.gaps(), verdicts.with_code(Code::Gap).next());
    let uses_constant = truth
        .sample
        .rules
        .iter()
        .any(|rule| rule.text().contains('$'));
    if truth.sample.host.is_none() && !uses_constant {
        assert_eq!(reported.is_some(), !gaps.is_empty());
    }
    match reported.map(|gap| (gap, last_quoted(&gap.message))) {
        // A constant may have any value, so a smaller input is not sure to be a gap.
        Some((_, input)) if uses_constant => {
            assert!(
                truth
                    .satisfying(&LeftSide {
                        pattern: input,
                        demands: Vec::new()
                    })
                    .is_subset(&gaps)
            );
        }
        Some((gap, input)) => truth.check_example(gap, input, &gaps),
        None => {}
    }
}

/// Wherever several rules match, exactly one has the lowest rank, and it beats the others.
fn check_ranks(truth: &Truth, ranks: &[u32]) {
    for world in 0..truth.worlds.len() {
        let mut matching: Vec<usize> = truth
            .rules()
            .filter(|&rule| truth.matching[rule].contains(&world))
            .collect();
        matching.sort_by_key(|&rule| ranks[rule]);
        for &loser in matching.iter().skip(1) {
            assert!(ranks[matching[0]] < ranks[loser] && truth.beats(matching[0], loser));
        }
    }
}

fn samples(max_params: usize) -> impl Strategy<Value = Sample> {
    prop::collection::vec(any::<u8>(), 300)
        .prop_map(move |choices| Generator::new(choices).sample(max_params))
}

fn with_rules(sample: &Sample, rules: impl IntoIterator<Item = usize>) -> Sample {
    Sample {
        rules: rules
            .into_iter()
            .map(|rule| sample.rules[rule].clone())
            .collect(),
        ..sample.clone()
    }
}

fn comes_first(sample: &Sample, a: usize, b: usize) -> bool {
    let ranks =
        Verdicts::of(&with_rules(sample, [a, b]).text()).and_then(|verdicts| verdicts.ranks);
    ranks.is_some_and(|ranks| ranks[0] < ranks[1])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        max_shrink_iters: 500,
        ..ProptestConfig::default()
    })]

    #[test]
    fn verdicts_examples_and_ranks_are_right(sample in samples(4)) {
        let verdicts = Verdicts::of(&sample.text()).ok_or(TestCaseError::reject("contradiction"))?;
        let truth = Truth::of(&sample);
        check_overlaps(&truth, &verdicts);
        check_hidden_rules(&truth, &verdicts);
        check_gap(&truth, &verdicts);
        if let Some(ranks) = &verdicts.ranks {
            check_ranks(&truth, ranks);
        }
    }

    #[test]
    fn a_match_is_refused_just_if_it_has_a_gap(mut sample in samples(1)) {
        sample.rules.iter_mut().for_each(|rule| rule.guards.clear());
        let arms: String = sample.rules.iter().map(|rule| format!("({} 0)", rule.args[0])).collect();
        let text = format!("{} (decl f ({}) u8) (rule (f x) (match x {arms}))", sample.prelude(), sample.params[0]);
        let verdicts = Verdicts::of(&text).ok_or(TestCaseError::reject("contradiction"))?;
        let (truth, refusal) = (Truth::of(&sample), verdicts.with_code(Code::NonExhaustiveMatch).next());
        assert_eq!(refusal.is_some(), !truth.gaps().is_empty());
        if let Some(refusal) = refusal {
            truth.check_example(refusal, Tree::list("f", vec![last_quoted(&refusal.message)]), &truth.gaps());
        }
    }

    #[test]
    fn shuffling_rules_changes_nothing(sample in samples(4), keys in any::<[u8; 6]>()) {
        let mut order: Vec<usize> = (0..sample.rules.len()).collect();
        order.sort_by_key(|&rule| keys[rule]);
        let written = Verdicts::of(&sample.text()).ok_or(TestCaseError::reject("contradiction"))?;
        let shuffled = Verdicts::of(&with_rules(&sample, order.clone()).text()).ok_or(TestCaseError::reject("undecided"))?;
        for code in [Code::ShadowedRule, Code::HiddenRule] {
            assert_eq!(written.rules_with(code), shuffled.rules_with(code).iter().map(|&rule| order[rule]).collect());
        }
        for code in [Code::Overlap, Code::Gap] {
            assert_eq!(written.with_code(code).next().is_some(), shuffled.with_code(code).next().is_some());
        }
        assert_eq!(written.ranks.map(|ranks| order.iter().map(|&rule| ranks[rule]).collect()), shuffled.ranks);
    }

    #[test]
    fn specificity_is_a_strict_partial_order(mut sample in samples(3)) {
        sample.rules.truncate(4);
        sample.rules.iter_mut().for_each(|rule| rule.priority = 0);
        Verdicts::of(&sample.text()).ok_or(TestCaseError::reject("contradiction"))?;
        let truth = Truth::of(&sample);
        let below: Vec<BTreeSet<usize>> =
            truth.rules().map(|a| truth.rules().filter(|&b| comes_first(&sample, a, b)).collect()).collect();
        for a in truth.rules() {
            assert!(!below[a].contains(&a));
            assert!(below[a].iter().all(|&b| below[b].is_subset(&below[a])));
            let wider = truth.rules().filter(|&b| !truth.matching[a].is_empty() && truth.beats(a, b));
            assert_eq!(below[a], wider.collect());
        }
    }
}
