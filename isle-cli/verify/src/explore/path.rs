//! One way through a rule, and what is known on it.

use isle_sema::RuleId;

use crate::logic::{Bindings, FALSE, Op, Sort, TRUE, Term, Terms};
use crate::spec::Value;

#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub term: Term,
    /// It only says that an earlier rule failed, in a way that few proofs need.
    pub minor: bool,
}

#[derive(Clone, Default)]
pub struct Path<'s> {
    /// Everything assumed, in order.
    pub history: Vec<Term>,
    /// The assumptions that define a variable.
    pub bindings: Bindings,
    /// The other assumptions, free of bound variables.
    pub facts: Vec<Fact>,
    /// By index, the value that each state has now.
    pub states: Vec<Value<'s>>,
    /// States, each with a condition under which a call modified it.
    pub modified: Vec<(usize, Term)>,
    /// Variables that a later spec may define: states, and results of which nothing was said.
    pub blanks: Vec<Term>,
    /// The rules of helpers that fired.
    pub helpers: Vec<RuleId>,
    /// A constructor's result had several possible widths, and this path tries one.
    pub guessed: bool,
    /// A constructor's spec did more than define its result.
    pub constrained: bool,
}

impl<'s> Path<'s> {
    pub fn resolve(&self, term: Term, terms: &mut Terms) -> Term {
        terms.substitute(term, &self.bindings, &mut Bindings::default())
    }

    pub fn mark_blank(&mut self, value: &Value<'s>) {
        value.map(&mut |term| {
            if !self.bindings.contains_key(&term) {
                self.blanks.push(term);
            }
            term
        });
    }

    /// What has been assumed since `earlier` of the variables that are `given`.
    pub fn learnt_since(
        &self,
        earlier: &Path<'s>,
        given: impl Fn(Term) -> bool,
        terms: &mut Terms,
    ) -> Term {
        let is_input = |variable: &Term| given(*variable) && !earlier.blanks.contains(variable);
        let added = self.history[earlier.history.len()..].iter().copied();
        let on_inputs: Vec<Term> = added
            .filter(|&fact| terms.variables_of(fact).iter().all(is_input))
            .collect();
        terms.all(&on_inputs)
    }

    /// None if the path has plainly become impossible.
    pub fn assume(self, term: Term, terms: &mut Terms) -> Option<Path<'s>> {
        self.assume_fact(Fact { term, minor: false }, terms)
    }

    pub fn assume_fact(mut self, fact: Fact, terms: &mut Terms) -> Option<Path<'s>> {
        let (mut pending, mut substituted) = (vec![(fact, true)], Bindings::default());
        while let Some((fact, is_new)) = pending.pop() {
            let term = terms.substitute(fact.term, &self.bindings, &mut substituted);
            let node = terms.node(term);
            let negated = (node.op == Op::Not).then(|| terms.node(node.args()[0]));
            let parts = match (node.op, negated) {
                _ if term == TRUE => continue,
                _ if term == FALSE => return None,
                (Op::And, _) => Some([node.args()[0], node.args()[1]]),
                (_, Some(inner)) if inner.op == Op::Or => {
                    Some([0, 1].map(|side| terms.not(inner.args()[side])))
                }
                _ => None,
            };
            if let Some(parts) = parts {
                pending.extend(
                    parts
                        .iter()
                        .rev()
                        .map(|&term| (Fact { term, ..fact }, is_new)),
                );
                continue;
            }
            if is_new {
                self.history.push(term);
            }
            let horizon = terms.horizon();
            if let Some((variable, value)) = definition(term, terms) {
                // Later terms may name new variables for its other bits, so say what those are.
                if value >= horizon {
                    self.history.push(terms.equal(variable, value));
                }
                self.bindings.insert(variable, value);
                substituted.clear();
                let affected = self
                    .facts
                    .extract_if(.., |fact| terms.may_mention(fact.term, variable));
                pending.extend(affected.map(|fact| (fact, false)));
                continue;
            }
            let opposite = terms.not(term);
            if self.facts.iter().any(|known| known.term == opposite) {
                return None;
            }
            match self.facts.iter_mut().find(|known| known.term == term) {
                Some(known) => known.minor &= fact.minor,
                None => self.facts.push(Fact { term, ..fact }),
            }
        }
        Some(self)
    }
}

/// The variable that a formula gives a value to. Of two, the newer is defined by the older.
fn definition(term: Term, terms: &mut Terms) -> Option<(Term, Term)> {
    let node = terms.node(term);
    let (a, b) = match (node.op, node.args()) {
        (Op::Var(_), _) => return Some((term, TRUE)),
        (Op::Not, &[inner]) if terms.is_variable(inner) => return Some((inner, FALSE)),
        (Op::Eq, &[a, b]) => (a, b),
        _ => return None,
    };
    // A lone variable takes the other side as it is written, so that later terms can match it.
    let is_lone = terms.is_unknown(a) || terms.is_unknown(b);
    let ways = if is_lone {
        vec![(a, b), (b, a)]
    } else {
        terms.isolate(a, b)
    };
    let candidate = |(side, value): (Term, Term)| {
        let (variable, low) = match terms.node(side).op {
            Op::Extract(low) => (terms.node(side).args()[0], Some(low)),
            _ => (side, None),
        };
        let is_cyclic =
            || terms.may_mention(value, variable) && terms.variables_of(value).contains(&variable);
        (terms.is_variable(variable) && !is_cyclic()).then_some((variable, low, value))
    };
    let candidates = ways.into_iter().filter_map(candidate);
    let (variable, low, mut value) =
        candidates.max_by_key(|&(variable, low, _)| (low.is_none(), variable))?;
    // Where only some bits are given, new variables stand for the others.
    if let Some(low) = low {
        let above = terms.width(variable) - low - terms.width(value);
        if low > 0 {
            let below = terms.fresh(Sort::Bits(low));
            value = terms.concat(value, below);
        }
        if above > 0 {
            let above = terms.fresh(Sort::Bits(above));
            value = terms.concat(above, value);
        }
    }
    Some((variable, value))
}
