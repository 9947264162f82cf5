//! Puts values into a broken claim, and says what they show.

use isle_sema::RuleId;
use isle_syntax::{Code, Diagnostic, Sources};
use rustc_hash::FxHashSet;

use crate::explore::{Claim, Duty};
use crate::logic::{Bindings, Example, FALSE, Op, Term, Terms};
use crate::spec::Value;
use crate::subject::Subject;

const MAX_COMPARISONS: usize = 3;
const MAX_HELPERS: usize = 8;

pub struct Counterexample<'f, 's> {
    subject: &'s Subject,
    claim: &'f Claim<'s>,
    terms: &'f mut Terms,
    /// A variable that does not matter is given zero when it is met.
    variables: Bindings,
    calls: Bindings,
}

impl<'f, 's> Counterexample<'f, 's> {
    pub fn new(
        subject: &'s Subject,
        claim: &'f Claim<'s>,
        example: &Example,
        terms: &'f mut Terms,
    ) -> Self {
        let (mut variables, mut calls) = (Bindings::default(), Bindings::default());
        for &(unknown, value) in example {
            let is_call = matches!(terms.node(unknown).op, Op::Apply(_));
            let table = if is_call { &mut calls } else { &mut variables };
            table.insert(unknown, terms.constant(terms.sort(unknown), value));
        }
        Counterexample {
            subject,
            claim,
            terms,
            variables,
            calls,
        }
    }

    fn term(&mut self, term: Term) -> Term {
        let term = self.claim.path.resolve(term, self.terms);
        for variable in self.terms.variables_of(term) {
            let zero = self.terms.constant(self.terms.sort(variable), 0);
            self.variables.entry(variable).or_insert(zero);
        }
        self.terms
            .substitute(term, &self.variables, &mut self.calls.clone())
    }

    fn show(&mut self, value: &Value<'s>) -> String {
        value
            .map(&mut |term| self.term(term))
            .show(&self.subject.program, self.terms)
    }

    /// A line for each name.
    pub fn list(&mut self, names: &[(&str, Value<'s>)]) -> String {
        names
            .iter()
            .map(|(name, value)| format!("\n  {name} = {}", self.show(value)))
            .collect()
    }

    /// `variables` are those of the rule's left side.
    pub fn refutation(
        &mut self,
        id: RuleId,
        variables: &[(&str, Value<'s>)],
        sources: &Sources,
    ) -> Diagnostic {
        let (subject, claim) = (self.subject, self.claim);
        let (program, rule) = (&subject.program, &subject.program.rules[id]);
        let error = |what: String| {
            Diagnostic::error(Code::Refuted, format!("{} {what}", subject.title(id)))
                .at(rule.pattern_span)
        };
        let mut diagnostic = match &claim.duty {
            Duty::Promise(clause) => error(format!(
                "breaks the spec of `{}`",
                program.terms[rule.term].name
            ))
            .label(*clause, "this does not hold"),
            Duty::Precondition { term, clause, call } => error(format!(
                "does not meet what `{}` requires",
                program.terms[*term].name
            ))
            .label(*call, "in this call")
            .label(*clause, "this does not hold"),
            Duty::Unchanged(state) => error(format!(
                "changes `{}`, which its spec does not say",
                subject.specs.states[*state].name
            )),
            Duty::WellTyped(gap) | Duty::Avoid(gap) | Duty::Sized(gap) => {
                error("has an ill-typed right side".to_owned()).label(gap.span, gap.message.clone())
            }
        };
        let mut text = format!("counterexample:{}", self.list(variables));
        if variables.is_empty() {
            text += " the left side binds no variable";
        }
        if !claim.locals.is_empty() {
            text += &format!("\nin the spec:{}", self.list(&claim.locals));
        }
        let comparisons = claim.condition.comparisons.iter().rev();
        let unequal: Vec<_> = comparisons
            .filter(|comparison| self.term(comparison.holds) == FALSE)
            .collect();
        for comparison in unequal.iter().take(MAX_COMPARISONS) {
            text += "\nthe two sides of an `=` differ:";
            for (span, value) in &comparison.sides {
                let source: Vec<&str> = sources.text(*span).split_whitespace().collect();
                text += &format!("\n  {} is {}", source.join(" "), self.show(value));
            }
        }
        diagnostic = diagnostic.note(text);

        let names = claim
            .path
            .helpers
            .iter()
            .filter_map(|&id| program.rules[id].name.as_ref());
        let mut seen = FxHashSet::default();
        let mut helpers: Vec<String> = names
            .filter(|(name, _)| seen.insert(name))
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        if helpers.len() > MAX_HELPERS {
            helpers.splice(MAX_HELPERS.., ["...".to_owned()]);
        }
        if !helpers.is_empty() {
            diagnostic = diagnostic.note(format!("by way of {}", helpers.join(", ")));
        }
        diagnostic
    }
}
