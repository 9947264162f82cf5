//! Puts the solver's values into a broken claim, and says what they show.

use isle_sema::RuleId;
use isle_syntax::{Diagnostic, Sources};

use super::explore::{Case, Claim, Duty, Subject};
use super::logic::{Bindings, FALSE, Op, Term, Terms};
use super::spec::Value;

const MAX_COMPARISONS: usize = 3;
const MAX_HELPERS: usize = 8;

pub struct Found<'f, 's> {
    pub subject: &'s Subject,
    pub sources: &'f Sources,
    pub rule: RuleId,
    pub claim: &'f Claim<'s>,
    pub case: Option<&'f Case<'s>>,
    pub example: Vec<(Term, Option<u128>)>,
}

impl<'s> Found<'_, 's> {
    pub fn describe(&self, terms: &mut Terms) -> Diagnostic {
        let (program, claim) = (&self.subject.program, self.claim);
        let rule = &program.rules[self.rule];
        let (message, culprit) = match &claim.duty {
            Duty::Promise(clause) => (
                format!("breaks the spec of `{}`", program.terms[rule.term].name),
                Some((*clause, "this does not hold")),
            ),
            Duty::Precondition { term, call, .. } => (
                format!(
                    "does not meet what `{}` requires",
                    program.terms[*term].name
                ),
                Some((*call, "in this call")),
            ),
            Duty::Unchanged(state) => (
                format!(
                    "changes `{}`, which its spec does not say",
                    self.subject.specs.states[*state].name
                ),
                None,
            ),
            Duty::Avoid(_) => unreachable!("a gap is no counterexample"),
        };
        let mut diagnostic = Diagnostic::error(
            "refuted",
            format!("{} {message}", super::title(program, self.rule)),
        )
        .at(rule.pattern_span);
        if let Some((span, label)) = culprit {
            diagnostic = diagnostic.label(span, label);
        }
        if let Duty::Precondition { clause, .. } = &claim.duty {
            diagnostic = diagnostic.label(*clause, "this does not hold");
        }

        let mut model = Valuation::new(self, terms);
        let variables = self
            .case
            .into_iter()
            .flat_map(|case| rule.vars.values().zip(&case.variables));
        let written = variables
            .filter(|(variable, _)| variable.written)
            .filter_map(|(variable, value)| Some((&variable.name[..], value.as_ref()?)));
        let inputs: Vec<String> = written
            .map(|(name, value)| format!("\n  {name} = {}", model.show(value)))
            .collect();
        let mut text = format!("counterexample:{}\nin the spec:", inputs.concat());
        for (name, value) in &claim.locals {
            text += &format!("\n  {name} = {}", model.show(value));
        }
        let unequal: Vec<_> = claim
            .comparisons
            .iter()
            .filter(|comparison| model.term(comparison.holds) == FALSE)
            .collect();
        for comparison in unequal.iter().rev().take(MAX_COMPARISONS) {
            text += "\nthe two sides of an `=` differ:";
            for (span, value) in &comparison.sides {
                let source: Vec<&str> = self.sources.text(*span).split_whitespace().collect();
                text += &format!("\n  {} is {}", source.join(" "), model.show(value));
            }
        }
        diagnostic = diagnostic.note(text);

        let mut helpers: Vec<String> = claim
            .path
            .helpers
            .iter()
            .filter_map(|&id| Some(format!("`{}`", program.rules[id].name.as_ref()?.0)))
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        helpers.retain(|name| seen.insert(name.clone()));
        if !helpers.is_empty() {
            let more = if helpers.len() > MAX_HELPERS {
                ", ..."
            } else {
                ""
            };
            helpers.truncate(MAX_HELPERS);
            diagnostic = diagnostic.note(format!("by way of {}{more}", helpers.join(", ")));
        }
        diagnostic
    }
}

/// Gives every variable a value: the solver's, or zero for one that does not matter.
struct Valuation<'v, 'f, 's> {
    found: &'v Found<'f, 's>,
    terms: &'v mut Terms,
    values: Bindings,
}

impl<'v, 'f, 's> Valuation<'v, 'f, 's> {
    fn new(found: &'v Found<'f, 's>, terms: &'v mut Terms) -> Self {
        let known = found.example.iter().map(|&(unknown, value)| {
            (
                unknown,
                value.map_or(unknown, |value| terms.constant(terms.sort(unknown), value)),
            )
        });
        Valuation {
            found,
            values: known.collect(),
            terms,
        }
    }

    fn term(&mut self, term: Term) -> Term {
        let term = self.found.claim.path.resolve(term, self.terms);
        for variable in self.terms.variables_of(term) {
            let sort = self.terms.sort(variable);
            let zero = self.terms.constant(sort, 0);
            self.values.entry(variable).or_insert(zero);
        }
        let (mut variables, mut calls) = (Bindings::default(), Bindings::default());
        for (&unknown, &value) in self
            .values
            .iter()
            .filter(|(unknown, value)| unknown != value)
        {
            let table = if matches!(self.terms.node(unknown).op, Op::Apply(_)) {
                &mut calls
            } else {
                &mut variables
            };
            table.insert(unknown, value);
        }
        self.terms.substitute(term, &variables, &mut calls)
    }

    fn show(&mut self, value: &Value<'s>) -> String {
        value
            .map(&mut |term| self.term(term))
            .show(&self.found.subject.program, self.terms)
    }
}
