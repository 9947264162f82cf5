//! The wording of what the analysis finds.

use isle_syntax::{Code, Diagnostic, Span};

use super::RuleIndex;
use super::search::Rules;
use super::witness::{Witness, list};
use crate::{Origin, Term};

/// After this many errors in one term, its analysis stops.
const MAX_ERRORS: usize = 20;

/// Only this many warnings in one term come with an example, which takes a search of its own.
const MAX_EXAMPLES: usize = 50;

/// Lists of rules and of conditions are cut to this many.
const MAX_LISTED: usize = 8;

const GAVE_UP: &str = "the analysis ran out of budget before it could tell whether";

pub struct Reporter<'a> {
    rules: &'a Rules<'a>,
    term: &'a Term,
    diagnostics: &'a mut Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'a> Reporter<'a> {
    pub fn new(rules: &'a Rules<'a>, diagnostics: &'a mut Vec<Diagnostic>) -> Reporter<'a> {
        let term = &rules.program.terms[rules.term];
        Reporter {
            rules,
            term,
            diagnostics,
            errors: 0,
            warnings: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.errors >= MAX_ERRORS
    }

    fn push(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.is_error() {
            self.errors += 1;
            if self.errors == MAX_ERRORS {
                diagnostic = diagnostic.note(format!(
                    "after {MAX_ERRORS} errors, the other rules here were not compared"
                ));
            }
        } else {
            self.warnings += 1;
        }
        self.diagnostics.push(diagnostic);
    }

    fn is_match(&self) -> bool {
        matches!(self.term.origin, Origin::Match { .. })
    }

    fn noun(&self) -> &'static str {
        if self.is_match() { "arm" } else { "rule" }
    }

    /// "this rule of `f`"
    fn this(&self) -> String {
        if self.is_match() {
            "this arm".into()
        } else {
            format!("this rule of `{}`", self.term.name)
        }
    }

    fn place(&self, rule: RuleIndex) -> Span {
        self.rules.get(rule).pattern_span
    }

    fn input(&self, example: &Option<Witness>) -> String {
        match example {
            None => "some input".into(),
            Some(example) if self.is_match() => {
                format!("`{}`", example.args[example.args.len() - 1])
            }
            Some(example) => format!("`{}`", list(&self.term.name, example.args.clone())),
        }
    }

    pub fn overlap(
        &mut self,
        rule: RuleIndex,
        rival: RuleIndex,
        are_same: bool,
        example: Option<Witness>,
    ) {
        let written = self.rules.get(rule);
        let message = format!(
            "rules of `{}` overlap: both match {}",
            self.term.name,
            self.input(&example)
        );
        let diagnostic = Diagnostic::error(Code::Overlap, message)
            .label(self.place(rule), "this rule")
            .label(self.place(rival), "and this one");
        let why = if are_same {
            "they match exactly the same inputs"
        } else {
            "neither is more specific"
        };
        let mut diagnostic = with_conditions(diagnostic, &example).note(format!(
            "both have priority {}, and {why}",
            written.priority
        ));
        if !are_same {
            diagnostic = diagnostic.note("a third rule that makes the tests of both would settle it, as would different priorities");
        }
        let raised = written.priority.checked_add(1).unwrap_or(i64::MAX - 1);
        let title = format!("give this rule priority {raised}");
        let start = Span {
            end: written.pattern_span.start,
            ..written.pattern_span
        };
        self.push(match written.priority_span {
            Some(span) => diagnostic.fix(title, span, raised.to_string()),
            None => diagnostic.fix(title, start, format!("{raised} ")),
        });
    }

    /// This rule makes every test of one with a higher priority.
    pub fn shadowed(
        &mut self,
        rule: RuleIndex,
        hider: RuleIndex,
        example: impl FnOnce() -> Option<Witness>,
    ) {
        let (message, label) = if self.is_match() {
            (
                "an earlier arm matches whatever it does",
                "this arm comes first".into(),
            )
        } else {
            (
                "a rule of higher priority matches whatever it does",
                format!(
                    "hidden by this rule, of priority {}",
                    self.rules.get(hider).priority
                ),
            )
        };
        let message = format!("{} can never fire: {message}", self.this());
        let diagnostic = Diagnostic::error(Code::ShadowedRule, message)
            .at(self.place(rule))
            .label(self.place(hider), label);
        let advice = if self.is_match() {
            "if it is meant as a special case, put it first".into()
        } else {
            format!(
                "if it is meant as a special case, give it a priority above {}",
                self.rules.get(hider).priority
            )
        };
        let diagnostic = self.with_lost_input(diagnostic, example()).note(advice);
        self.push(self.with_removal(diagnostic, rule));
    }

    /// Rules hide this one by covering a type, alone or together.
    pub fn hidden(
        &mut self,
        rule: RuleIndex,
        hiders: &[RuleIndex],
        example: impl FnOnce() -> Option<Witness>,
    ) {
        let (others, label) = match (self.is_match(), hiders.len()) {
            (true, 1) => ("an earlier arm matches", "takes all its inputs"),
            (false, 1) => ("a rule that beats it matches", "takes all its inputs"),
            (true, _) => ("earlier arms together match", "takes some of its inputs"),
            (false, _) => (
                "rules that beat it together match",
                "takes some of its inputs",
            ),
        };
        let message = format!("{} can never fire: {others} whatever it does", self.this());
        let diagnostic = Diagnostic::warning(Code::HiddenRule, message).at(self.place(rule));
        let mut diagnostic = self.with_rules(diagnostic, hiders, label);
        if self.warnings < MAX_EXAMPLES {
            diagnostic = self.with_lost_input(diagnostic, example());
        }
        self.push(self.with_removal(diagnostic, rule));
    }

    /// `costs` are those of the rule and of the rival's cover, without the operands that they share.
    pub fn never_cheapest(
        &mut self,
        rule: RuleIndex,
        rival: RuleIndex,
        costs: [u64; 2],
        example: impl FnOnce() -> Option<Witness>,
    ) {
        let label = match costs {
            [own, least] if least < own => {
                format!("a cover that starts here costs at most {least}, against {own}")
            }
            _ => "a cover that starts here costs no more, and wins the tie".to_owned(),
        };
        let message = format!("{} can never be the cheapest", self.this());
        let mut diagnostic = Diagnostic::warning(Code::NeverCheapest, message)
            .at(self.place(rule))
            .label(self.place(rival), label);
        if self.warnings < MAX_EXAMPLES {
            diagnostic = self.with_lost_input(diagnostic, example());
        }
        self.push(self.with_removal(diagnostic, rule));
    }

    pub fn matches_nothing(&mut self, rule: RuleIndex) {
        let message = format!(
            "{} can never fire: its tests contradict each other",
            self.this()
        );
        let diagnostic = Diagnostic::warning(Code::HiddenRule, message)
            .at(self.place(rule))
            .note("a variable that is written twice stands for equal values");
        self.push(self.with_removal(diagnostic, rule));
    }

    pub fn duplicate(&mut self, rule: RuleIndex, originals: &[RuleIndex]) {
        let message = format!("{} only repeats the results of another", self.this());
        let diagnostic = Diagnostic::warning(Code::DuplicateRule, message).at(self.place(rule));
        let diagnostic = self
            .with_rules(
                diagnostic,
                originals,
                "has the same tests and the same right side",
            )
            .note("a `multi` term gives a limited number of results, and each repeat uses one up");
        self.push(self.with_removal(diagnostic, rule));
    }

    pub fn needless_priority(&mut self, rule: RuleIndex) {
        let written = self.rules.get(rule);
        let span = written.priority_span.unwrap_or(written.pattern_span);
        let diagnostic = Diagnostic::warning(
            Code::NeedlessPriority,
            format!("priority {} changes nothing", written.priority),
        )
        .at(span)
        .note("without it, this rule would win and lose against the same rules");
        self.push(diagnostic.fix("remove it", span, ""));
    }

    pub fn priority_undecided(&mut self, rule: RuleIndex) {
        let message = format!("{GAVE_UP} {} needs its priority", self.this());
        self.push(Diagnostic::warning(Code::AnalysisBudget, message).at(self.place(rule)));
    }

    pub fn gap(&mut self, example: Option<Witness>) {
        let (name, span, input) = (&self.term.name, self.term.span, self.input(&example));
        let verb = if self.term.flags.cheapest {
            "covers"
        } else {
            "matches"
        };
        self.push(if self.is_match() {
            let diagnostic = Diagnostic::error(
                Code::NonExhaustiveMatch,
                format!("this `match` has no arm for {input}"),
            )
            .at(span);
            with_conditions(diagnostic, &example)
                .note("help: add an arm for it, or a last arm `(_ ...)`")
        } else {
            let diagnostic =
                Diagnostic::warning(Code::Gap, format!("no rule of `{name}` {verb} {input}"))
                    .label(span, "not `partial`, so that call panics");
            with_conditions(diagnostic, &example).fix(
                format!("add a rule for it, or declare `{name}` partial"),
                Span {
                    end: span.start,
                    ..span
                },
                "partial ",
            )
        });
    }

    pub fn order_undecided(
        &mut self,
        rule: RuleIndex,
        peer: Option<RuleIndex>,
        is_about_lists: bool,
    ) {
        let what = if is_about_lists {
            "could not rule out a long list"
        } else {
            "ran out of budget"
        };
        let message = format!(
            "the analysis {what} while comparing {} with others of its priority",
            self.this()
        );
        let diagnostic = Diagnostic::error(Code::Undecided, message)
            .at(self.place(rule))
            .note("without that, it is not known which rule should fire")
            .note("help: give the rules that can match one input different priorities");
        self.push(self.with_rules(
            diagnostic,
            peer.as_slice(),
            "it was being compared with this one",
        ));
    }

    pub fn hiding_undecided(&mut self, rule: RuleIndex) {
        let message = format!("{GAVE_UP} {} can fire", self.this());
        let note = format!(
            "this {} and those tried after it may be hidden; which one fires is not in doubt",
            self.noun()
        );
        self.push(
            Diagnostic::warning(Code::AnalysisBudget, message)
                .at(self.place(rule))
                .note(note),
        );
    }

    pub fn gaps_undecided(&mut self) {
        let diagnostic = if self.is_match() {
            Diagnostic::error(
                Code::Undecided,
                format!("{GAVE_UP} this `match` is exhaustive"),
            )
            .note("help: add a last arm `(_ ...)`")
        } else {
            Diagnostic::warning(
                Code::AnalysisBudget,
                format!("{GAVE_UP} `{}` has a gap", self.term.name),
            )
        };
        self.push(diagnostic.at(self.term.span));
    }

    fn with_rules(
        &self,
        mut diagnostic: Diagnostic,
        rules: &[RuleIndex],
        label: &str,
    ) -> Diagnostic {
        for &rule in rules.iter().take(MAX_LISTED) {
            diagnostic = diagnostic.label(self.place(rule), label);
        }
        match rules.len().saturating_sub(MAX_LISTED) {
            0 => diagnostic,
            more => diagnostic.note(format!("and so do {more} more")),
        }
    }

    fn with_lost_input(&self, diagnostic: Diagnostic, example: Option<Witness>) -> Diagnostic {
        let note = format!(
            "it matches {}, for example, but loses it",
            self.input(&example)
        );
        with_conditions(diagnostic.note(note), &example)
    }

    fn with_removal(&self, diagnostic: Diagnostic, rule: RuleIndex) -> Diagnostic {
        diagnostic.fix(
            format!("remove the {}", self.noun()),
            self.rules.get(rule).span,
            "",
        )
    }
}

fn with_conditions(mut diagnostic: Diagnostic, example: &Option<Witness>) -> Diagnostic {
    let Some(example) = example else {
        return diagnostic.note("the search for an example ran out of budget");
    };
    for condition in example.conditions.iter().take(MAX_LISTED) {
        diagnostic = diagnostic.note(format!("where {condition}"));
    }
    if let more @ 1.. = example.conditions.len().saturating_sub(MAX_LISTED) {
        diagnostic = diagnostic.note(format!("and {more} more conditions"));
    }
    if !example.is_smallest {
        diagnostic =
            diagnostic.note("there may be a smaller example: the search for one ran out of budget");
    }
    diagnostic
}
