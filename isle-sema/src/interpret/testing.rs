//! Runs `(test ...)` forms, and the expression of `islec eval`, with stubs for the host.

use isle_syntax::{Code, Diagnostic, Sources};

use super::stubs::Stubs;
use super::trace::{Trace, Watch};
use super::{DEFAULT_FUEL, Fault, Interpreter, Machine, Value};
use crate::{Pattern, RuleId, Test};

/// How many calls an explanation covers.
const MAX_EXPLAINED_CALLS: usize = 500;

/// How many outermost calls `via` looks at.
const MAX_VIA_CALLS: usize = 100_000;

/// How many calls the report of a failed test lists.
const MAX_REPORTED_CALLS: usize = 8;

/// How to run a test or an expression.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How many rules and alternatives the run may try.
    pub fuel: u64,
    /// Also say why each call chose its rule.
    pub explain: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            fuel: DEFAULT_FUEL,
            explain: false,
        }
    }
}

/// An outcome, and how it came about if [`Settings::explain`] asked for that.
pub struct Evaluation<T> {
    /// The result, or what went wrong.
    pub outcome: Result<T, Box<Diagnostic>>,
    /// Which rule each call chose, and why. Empty unless asked for.
    pub explanation: String,
}

type Failed = Box<Diagnostic>;

impl Interpreter<'_> {
    /// Evaluates a test's expression, and gives each result as ISLE text.
    pub fn evaluate(
        &self,
        sources: &Sources,
        test: &Test,
        settings: Settings,
    ) -> Evaluation<Vec<String>> {
        self.with_stubs(&mut Stubs::new(self.program), test, settings, |machine| {
            let watch = if settings.explain {
                Watch::Everything
            } else {
                Watch::Nothing
            };
            let (results, trace) = machine.watch(test, watch, MAX_EXPLAINED_CALLS);
            let print = |value| machine.heap.print(self.program, value);
            Evaluation {
                outcome: results.map(|results| results.into_iter().map(print).collect()),
                explanation: machine.explain(sources, &trace),
            }
        })
    }

    /// Runs a test. Only one that fails is explained.
    pub fn test(&self, sources: &Sources, test: &Test, settings: Settings) -> Evaluation<()> {
        self.with_stubs(&mut Stubs::new(self.program), test, settings, |machine| {
            let outcome = machine.check(sources, test);
            let mut explanation = String::new();
            if settings.explain && outcome.is_err() {
                let (_, trace) = machine.watch(test, Watch::Everything, MAX_EXPLAINED_CALLS);
                explanation = machine.explain(sources, &trace);
            }
            Evaluation {
                outcome,
                explanation,
            }
        })
    }

    fn with_stubs<'m, T>(
        &'m self,
        stubs: &'m mut Stubs<'_>,
        test: &Test,
        settings: Settings,
        run: impl FnOnce(&mut Machine<'m>) -> Evaluation<T>,
    ) -> Evaluation<T> {
        match stubs.fill(self, test, settings.fuel) {
            Ok(heap) => {
                let mut machine = Machine::new(self, stubs, heap);
                machine.fuel = settings.fuel;
                run(&mut machine)
            }
            Err(diagnostic) => Evaluation {
                outcome: Err(diagnostic),
                explanation: String::new(),
            },
        }
    }
}

impl<'p> Machine<'p> {
    pub(super) fn report(&self, fault: &Fault) -> Failed {
        Box::new(fault.diagnostic(self.program, &self.heap))
    }

    /// Evaluates a test's expression, and records some of its calls.
    fn watch(
        &mut self,
        test: &Test,
        watch: Watch,
        limit: usize,
    ) -> (Result<Vec<Value>, Failed>, Trace) {
        self.trace = Trace::new(watch, limit);
        let results = self.evaluate(test.vars.len(), &test.expr);
        let results = results.map_err(|fault| self.report(&fault));
        (results, std::mem::take(&mut self.trace))
    }

    fn check(&mut self, sources: &Sources, test: &'p Test) -> Result<(), Failed> {
        let in_test = |diagnostic: Failed| {
            let label = format!("while running the test `{}`", test.name);
            Box::new(diagnostic.label(test.expr.span, label))
        };
        let failed = || Diagnostic::error(Code::TestFailed, format!("test `{}` failed", test.name));
        let (results, trace) = self.watch(test, Watch::Written, MAX_REPORTED_CALLS);
        let results = results.map_err(in_test)?;
        if let Some(diagnostic) = self
            .compare(sources, test, &results, failed())
            .map_err(in_test)?
        {
            return Err(self.with_fired(sources, diagnostic, &trace));
        }

        let Some((name, span)) = &test.via else {
            return Ok(());
        };
        let is_named = |&rule: &RuleId| {
            let rule_name = self.program.rules[rule].name.as_ref();
            rule_name.is_some_and(|(rule_name, _)| rule_name == name)
        };
        let mut seen = trace;
        for rule in self
            .program
            .rules
            .ids()
            .filter(is_named)
            .collect::<Vec<_>>()
        {
            let watch = Watch::Outermost(self.program.rules[rule].term);
            let (_, trace) = self.watch(test, watch, MAX_VIA_CALLS);
            if trace.calls.iter().any(|call| call.fired.contains(&rule)) {
                return Ok(());
            }
            if !trace.calls.is_empty() {
                seen = trace;
            }
        }
        let diagnostic = failed().label(*span, "the result is right, but this rule was not chosen");
        Err(self.with_fired(sources, diagnostic, &seen))
    }

    /// Completes `failed` with what differs, if no result is as expected.
    fn compare(
        &mut self,
        sources: &Sources,
        test: &'p Test,
        results: &[Value],
        failed: Diagnostic,
    ) -> Result<Option<Diagnostic>, Failed> {
        let mut place = (test.expr.span, String::new());
        let expected = match &test.expected {
            Some(pattern) if test.never => {
                return self.find_forbidden(test, pattern, results, failed);
            }
            None if results.is_empty() => return Ok(None),
            None => "(fails)".to_string(),
            Some(pattern) => {
                for &value in results {
                    match self.try_pattern(test.vars.len(), pattern, value) {
                        Ok(None) => return Ok(None),
                        Ok(Some(mismatch)) if results.len() == 1 => {
                            place = (mismatch.span, self.describe(sources, &mismatch));
                        }
                        Ok(Some(_)) => {}
                        Err(fault) => return Err(self.report(&fault)),
                    }
                }
                let words: Vec<_> = sources.text(pattern.span).split_whitespace().collect();
                words.join(" ")
            }
        };
        let actual = self.list(results);
        let both = format!("expected: {expected}\n  actual: {actual}");
        Ok(Some(failed.label(place.0, place.1).note(both)))
    }

    /// Completes `failed` with the first result that matches the pattern of a `never`.
    fn find_forbidden(
        &mut self,
        test: &'p Test,
        pattern: &'p Pattern,
        results: &[Value],
        failed: Diagnostic,
    ) -> Result<Option<Diagnostic>, Failed> {
        for &value in results {
            let mismatch = self.try_pattern(test.vars.len(), pattern, value);
            if mismatch.map_err(|fault| self.report(&fault))?.is_none() {
                let label = format!("this matches the result {}", self.list(&[value]));
                let all = format!("results: {}", self.list(results));
                return Ok(Some(failed.label(pattern.span, label).note(all)));
            }
        }
        Ok(None)
    }

    fn with_fired(&self, sources: &Sources, mut diagnostic: Diagnostic, trace: &Trace) -> Failed {
        for traced in trace.calls.iter().take(MAX_REPORTED_CALLS) {
            let names = traced.fired.iter().map(|&id| self.name_rule(sources, id));
            let mut fired = names.collect::<Vec<_>>().join(", ");
            if fired.is_empty() {
                fired = "no rule".into();
            }
            let call = &traced.call;
            let call = self.heap.brief_call(self.program, call.term, &call.args);
            diagnostic = diagnostic.note(format!("`{call}` fired {fired}"));
        }
        Box::new(diagnostic)
    }
}
