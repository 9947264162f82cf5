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
use super::{Failure, Machine, Mismatch, Value};
use crate::{Origin, RuleId};

/// Deeper calls are indented no further.
const MAX_INDENT: usize = 24;

/// The fuel for trying a rule that the run itself never reached.
const PROBE_FUEL: u64 = 10_000;

const MAX_QUOTE: usize = 80;

const MAX_RESULTS_SHOWN: usize = 20;

impl Machine<'_> {
    pub(super) fn explain(&mut self, sources: &Sources, trace: &Trace) -> String {
        let mut text = String::new();
        for traced in &trace.calls {
            let indent = "  ".repeat(traced.depth.min(MAX_INDENT));
            let _ = writeln!(text, "{indent}{}", self.heading(traced));
            for line in self.verdicts(sources, traced) {
                let _ = writeln!(text, "{indent}  {line}");
            }
        }
        if trace.omitted > 0 {
            let _ = writeln!(text, "... and {} more calls", trace.omitted);
        }
        text
    }

    /// The call and its results.
    pub(super) fn heading(&self, traced: &TracedCall) -> String {
        let TracedCall { call, results, .. } = traced;
        let shown = match self.program.terms[call.term].origin {
            Origin::Match { .. } => {
                format!(
                    "(match {} ...)",
                    self.heap.brief(self.program, call.args[call.args.len() - 1])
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

    /// One line for each rule that fired, would have won had it matched, or matched and lost.
    fn verdicts(&mut self, sources: &Sources, traced: &TracedCall) -> Vec<String> {
        let (program, interpreter) = (self.program, self.interpreter);
        let is_multi = program.terms[traced.call.term].flags.multi;
        let winner = traced.fired.first().copied().filter(|_| !is_multi);
        let standing = |rule: RuleId| (program.rules[rule].priority, !interpreter.ranks[rule]);
        let fuel = self.fuel;
        let mut lines = Vec::new();
        for only in interpreter.order[traced.call.term].chunks(1) {
            let (rule, name) = (only[0], self.name_rule(sources, only[0]));
            if traced.fired.contains(&rule) {
                lines.push(format!("fired    {name}"));
                continue;
            }
            let lost_to = winner.filter(|&winner| standing(rule) <= standing(winner));
            if lost_to.is_some() || traced.results.is_none() {
                self.fuel = fuel.min(PROBE_FUEL);
            }
            let outcome = self.probe(Frame::of_rules(Task::Probe, only, traced.call.args.clone()));
            self.fuel = fuel;
            lines.push(match (outcome, lost_to) {
                (Ok(None), Some(winner)) => {
                    format!("beaten   {name}: {}", self.reason(rule, winner))
                }
                (Ok(Some(mismatch)), None) => {
                    format!("failed   {name}: {}", self.describe(sources, &mismatch))
                }
                (Ok(None), None) => format!("matches  {name}"),
                (Ok(Some(_)), Some(_)) => continue,
                (Err(fault), _) => {
                    let reason = fault.diagnostic(program, &self.heap).message;
                    format!("unknown  {name}: {reason}")
                }
            });
        }
        lines
    }

    fn reason(&self, loser: RuleId, winner: RuleId) -> String {
        let [loser, winner] = [loser, winner].map(|rule| &self.program.rules[rule]);
        if let Origin::Match { .. } = self.program.terms[loser.term].origin {
            "it comes later".into()
        } else if loser.priority < winner.priority {
            let (low, high) = (loser.priority, winner.priority);
            format!("its priority {low} is below {high}")
        } else {
            "it has the same priority, and is less specific".into()
        }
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
            Failure::Pattern(found) => format!("`{test}` does not match {}", show(found)),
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
pub(super) fn quote(sources: &Sources, span: Span) -> String {
    let words: Vec<_> = sources.text(span).split_whitespace().collect();
    let text = words.join(" ");
    match text.char_indices().nth(MAX_QUOTE) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text,
    }
}
