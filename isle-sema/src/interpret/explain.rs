//! Says why each call of a run chose the rule that it did.
//!
//! The run only records its calls. Afterwards every rule is tried on each call's arguments, so
//! asking for an explanation cannot change the result.
//!
//! ```text
//! (size (Shape.Box 2 2)) => 4
//!   failed   empty (a.isle:4): `0` does not match 2
//!   fired    square (a.isle:5)
//!   beaten   box (a.isle:6): it is less specific
//! ```

use std::fmt::Write;

use isle_syntax::{Sources, Span};

use super::frame::{Frame, Task};
use super::trace::{Trace, TracedCall};
use super::{Failure, Fault, Machine, Mismatch, Value};
use crate::{Origin, RuleId};

/// Deeper calls are indented no further.
const MAX_INDENT: usize = 24;

/// The fuel for trying a rule that the run itself never reached.
const PROBE_FUEL: u64 = 10_000;

const MAX_QUOTE: usize = 80;

const MAX_RESULTS_SHOWN: usize = 20;

/// How many rules about other variants are listed one by one.
const MAX_OTHER_VARIANTS: usize = 4;

enum Verdict {
    Fired,
    Failed(Mismatch),
    /// It matches, but so does this better rule.
    Beaten(RuleId),
    Unknown(Fault),
}

impl Verdict {
    /// The value, if the rule's very first test was that it is some other variant.
    fn other_variant(&self) -> Option<Value> {
        match self {
            Verdict::Failed(Mismatch {
                failure: Failure::Variant(value),
                progress: 0,
                ..
            }) => Some(*value),
            _ => None,
        }
    }
}

impl Machine<'_> {
    pub(super) fn explain(&mut self, sources: &Sources, trace: &Trace) -> String {
        let mut text = String::new();
        for traced in &trace.calls {
            let indent = "  ".repeat(traced.depth.min(MAX_INDENT));
            let _ = writeln!(text, "{indent}{}", self.heading(traced));
            let lines = if self.program.terms[traced.call.term].flags.cheapest {
                self.explain_costs(sources, traced)
            } else {
                let verdicts = self.verdicts(traced);
                self.lines(sources, verdicts)
            };
            for line in lines {
                let _ = writeln!(text, "{indent}  {line}");
            }
        }
        if trace.omitted > 0 {
            let _ = writeln!(text, "... and {} more calls", trace.omitted);
        }
        text
    }

    /// The call and its results.
    fn heading(&self, traced: &TracedCall) -> String {
        let TracedCall { call, results, .. } = traced;
        let term = &self.program.terms[call.term];
        let shown = match term.origin {
            Origin::Match { .. } if term.maps.is_none() => {
                format!(
                    "(match {} ...)",
                    self.heap
                        .brief(self.program, call.args[call.args.len() - 1])
                )
            }
            _ => self.heap.brief_call(self.program, call.term, &call.args),
        };
        match results {
            Some(results) => format!("{shown} => {}", self.list(results)),
            None => format!("{shown} did not finish"),
        }
    }

    /// Results for a message.
    pub(super) fn list(&self, results: &[Value]) -> String {
        let shown = results.iter().take(MAX_RESULTS_SHOWN);
        let mut shown: Vec<_> = shown.map(|&v| self.heap.brief(self.program, v)).collect();
        if results.is_empty() {
            shown.push("(fails)".into());
        } else if results.len() > shown.len() {
            shown.push(format!("and {} more", results.len() - shown.len()));
        }
        shown.join(", ")
    }

    /// The rules that fired, would have won had they matched, or matched and lost.
    fn verdicts(&mut self, traced: &TracedCall) -> Vec<(RuleId, Verdict)> {
        let (program, interpreter, fuel) = (self.program, self.interpreter, self.fuel);
        let term = &program.terms[traced.call.term];
        if term.maps.is_some() {
            return Vec::new();
        }
        let winner = traced.fired.first().copied().filter(|_| !term.flags.multi);
        let standing = |rule: RuleId| (program.rules[rule].priority, !interpreter.ranks[rule]);
        let mut verdicts = Vec::new();
        for only in interpreter.order[traced.call.term].chunks(1) {
            let rule = only[0];
            let lost_to = winner.filter(|&winner| standing(rule) <= standing(winner));
            if traced.fired.contains(&rule) {
                verdicts.push((rule, Verdict::Fired));
                continue;
            } else if lost_to.is_some() && matches!(term.origin, Origin::Match { .. }) {
                break;
            } else if lost_to.is_some() || traced.results.is_none() {
                self.fuel = fuel.min(PROBE_FUEL);
            }
            let outcome = self.probe(Frame::of_rules(Task::Probe, only, traced.call.args.clone()));
            self.fuel = fuel;
            let verdict = match (outcome, lost_to) {
                (Ok(None), Some(winner)) => Verdict::Beaten(winner),
                (Ok(Some(mismatch)), None) => Verdict::Failed(mismatch),
                (Err(fault), _) => Verdict::Unknown(fault),
                (Ok(_), _) => continue,
            };
            verdicts.push((rule, verdict));
        }
        verdicts
    }

    /// A line for each verdict; but just one for many rules that are about another variant.
    fn lines(&self, sources: &Sources, mut verdicts: Vec<(RuleId, Verdict)>) -> Vec<String> {
        let mut lines = Vec::new();
        let subject = verdicts
            .iter()
            .find_map(|(_, verdict)| verdict.other_variant());
        let is_off_topic = |verdict: &Verdict| verdict.other_variant() == subject;
        let count = verdicts
            .iter()
            .filter(|(_, verdict)| is_off_topic(verdict))
            .count();
        if let Some(data) = subject.and_then(|value| self.heap.data(value))
            && count > MAX_OTHER_VARIANTS
        {
            let variant = &self.program.terms[data.variant].name;
            lines.push(format!("failed   {count} rules: the first test of each is for a variant other than {variant}"));
            verdicts.retain(|(_, verdict)| !is_off_topic(verdict));
        }
        let priority = |rule: RuleId| self.program.rules[rule].priority;
        for (rule, verdict) in verdicts {
            let name = self.name_rule(sources, rule);
            lines.push(match verdict {
                Verdict::Fired => format!("fired    {name}"),
                Verdict::Failed(mismatch) => {
                    format!("failed   {name}: {}", self.describe(sources, &mismatch))
                }
                Verdict::Beaten(winner) if priority(rule) < priority(winner) => {
                    let (low, high) = (priority(rule), priority(winner));
                    format!("beaten   {name}: its priority {low} is below {high}")
                }
                Verdict::Beaten(_) => format!("beaten   {name}: it is less specific"),
                Verdict::Unknown(fault) => {
                    let reason = fault.diagnostic(self.program, &self.heap).message;
                    format!("unknown  {name}: {reason}")
                }
            });
        }
        lines
    }

    /// Its name if it has one, and its place.
    pub(super) fn name_rule(&self, sources: &Sources, id: RuleId) -> String {
        let rule = &self.program.rules[id];
        let file = sources.file(rule.span.file);
        let place = format!("{}:{}", file.name(), file.line(rule.span.start));
        match (&rule.name, &self.program.terms[rule.term].origin) {
            (_, Origin::Match { .. }) => {
                format!("arm `{}` ({place})", quote(sources, rule.pattern_span))
            }
            (Some((name, _)), _) => format!("{name} ({place})"),
            (None, _) => format!("the rule at {place}"),
        }
    }

    pub(super) fn describe(&self, sources: &Sources, mismatch: &Mismatch) -> String {
        let test = quote(sources, mismatch.span);
        let show = |value: &Value| self.heap.brief(self.program, *value);
        match &mismatch.failure {
            Failure::Pattern(found) | Failure::Variant(found) => {
                format!("`{test}` does not match {}", show(found))
            }
            Failure::Unequal(bound, found) => {
                format!("`{test}` is {}, not {}", show(bound), show(found))
            }
            Failure::Call(call) => {
                let call = self.heap.brief_call(self.program, call.term, &call.args);
                format!("{call} fails")
            }
        }
    }
}

/// Source text on one line, cut short if it is long.
fn quote(sources: &Sources, span: Span) -> String {
    let words: Vec<_> = sources.text(span).split_whitespace().collect();
    let text = words.join(" ");
    match text.char_indices().nth(MAX_QUOTE) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text,
    }
}
