//! One way through a rule, and what is known on it.

use isle_sema::{RuleId, TermId};
use isle_syntax::Span;
use rustc_hash::FxHashSet;

use crate::logic::{Bindings, FALSE, Reading, TRUE, Term, Terms};
use crate::spec::{Known, Shape, Value};

#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub term: Term,
    /// The clause or pattern that says so.
    pub span: Span,
    /// It only says that an earlier rule failed, in a way that few proofs need.
    pub minor: bool,
}

impl Fact {
    pub fn new(term: Term, span: Span) -> Fact {
        Fact {
            term,
            span,
            minor: false,
        }
    }
}

/// The variables whose values an assumption chooses, rather than describes.
#[derive(Clone, Copy)]
pub struct Freedom {
    /// Those from this one on: the outputs of the call in hand.
    pub outputs: Option<Term>,
    pub blanks: bool,
}

impl Freedom {
    pub const NONE: Freedom = Freedom {
        outputs: None,
        blanks: false,
    };

    pub fn covers(self, variable: Term, blanks: &[Term]) -> bool {
        self.outputs.is_some_and(|first| variable >= first)
            || self.blanks && blanks.contains(&variable)
    }
}

#[derive(Clone, Default)]
pub struct Path<'s> {
    /// Everything assumed, in order.
    pub history: Vec<Term>,
    /// The assumptions that define a variable.
    pub known: Known,
    /// The other assumptions, free of bound variables.
    pub facts: Vec<Fact>,
    /// Variables that a later call may define, as an instruction defines its destination register.
    /// One stops being blank as soon as a test looks at it.
    pub blanks: Vec<Term>,
    /// The other new variables that calls with blanks have constrained, such as the temporaries of an
    /// instruction's spec. They may have to change with a blank, but no later call may choose them.
    pub dependants: Vec<Term>,
    /// By index, the value that each state has now.
    pub states: Vec<Value<'s>>,
    /// States, each with a condition under which a call modified it.
    pub modified: Vec<(usize, Term)>,
    /// The states that no later call may modify, since something has used their values.
    pub read: Vec<usize>,
    /// The states that a constructor has modified, and whether it was the first call to do so.
    pub written: Vec<(usize, bool)>,
    /// The rules of helpers that fired.
    pub helpers: Vec<RuleId>,
    /// For each call that could give a result of several widths: its number, and the one taken.
    pub choices: Vec<(u32, usize)>,
    /// The widths that this case of the rule is reported under.
    pub widths: Vec<Shape>,
    /// Sizes in the outputs of extractors whose specs never name those outputs.
    pub unsaid: Vec<Term>,
    /// Results whose widths come from a spec alone, since their calls have no arguments.
    pub dictated: Vec<(Term, TermId)>,
    pub calls: u32,
}

impl<'s> Path<'s> {
    pub fn resolve(&self, term: Term, terms: &mut Terms) -> Term {
        terms.substitute(term, &self.known.bindings, &mut Bindings::default())
    }

    /// As much as a claim needs.
    pub fn summary(&self) -> Path<'s> {
        Path {
            known: self.known.clone(),
            facts: self.facts.clone(),
            helpers: self.helpers.clone(),
            choices: self.choices.clone(),
            widths: self.widths.clone(),
            ..Path::default()
        }
    }

    /// The same knowledge, with a history that starts here.
    pub fn restarted(&self) -> Path<'s> {
        Path {
            history: Vec::new(),
            states: self.states.clone(),
            modified: self.modified.clone(),
            read: self.read.clone(),
            written: self.written.clone(),
            calls: self.calls,
            ..self.summary()
        }
    }

    /// No later call may choose the variables of this term.
    pub fn freeze(&mut self, term: Term, terms: &Terms) {
        if !self.blanks.is_empty() || !self.dependants.is_empty() {
            let variables = FxHashSet::from_iter(terms.variables_of(term));
            self.blanks.retain(|blank| !variables.contains(blank));
            self.dependants
                .retain(|variable| !variables.contains(variable));
        }
    }

    pub fn freeze_all(&mut self) {
        self.blanks.clear();
        self.dependants.clear();
    }

    /// If the path plainly becomes impossible, the error has the places of the assumptions that clash.
    pub fn assume(
        &mut self,
        fact: Fact,
        freedom: Freedom,
        terms: &mut Terms,
    ) -> Result<(), Vec<Span>> {
        let (mut pending, mut substituted) = (vec![(fact, true)], Bindings::default());
        let clash = |others: &[Span]| [&[fact.span], others].concat();
        while let Some((fact, is_new)) = pending.pop() {
            let term = match terms.substitute(fact.term, &self.known.bindings, &mut substituted) {
                TRUE => continue,
                FALSE => return Err(clash(&[fact.span])),
                term => term,
            };
            let (horizon, is_free) = (terms.horizon(), |variable| {
                freedom.covers(variable, &self.blanks)
            });
            match terms.read(term, &is_free) {
                Reading::Both([first, second]) => {
                    pending.extend([second, first].map(|term| (Fact { term, ..fact }, is_new)));
                    continue;
                }
                Reading::Defines(variable, value) => {
                    // A blank that gives another its value has been used, and cannot be defined later.
                    if !is_free(variable) || self.blanks.contains(&variable) {
                        self.freeze(term, terms);
                    }
                    self.blanks.retain(|&blank| blank != variable);
                    self.history.extend(is_new.then_some(term));
                    // Later terms may name new variables for its other bits, so say what those are.
                    if value >= horizon {
                        self.history.push(terms.equal(variable, value));
                    }
                    self.known.bindings.insert(variable, value);
                    substituted.clear();
                    let affected = self
                        .facts
                        .extract_if(.., |fact| terms.may_mention(fact.term, variable));
                    pending.extend(affected.map(|fact| (fact, false)));
                    continue;
                }
                Reading::Other => {}
            }
            if is_new {
                self.history.push(term);
                if !freedom.blanks {
                    self.freeze(term, terms);
                }
            }
            let opposite = terms.not(term);
            if let Some(known) = self.facts.iter().find(|known| known.term == opposite) {
                return Err(clash(&[fact.span, known.span]));
            }
            match self.facts.iter_mut().find(|known| known.term == term) {
                Some(known) => known.minor &= fact.minor,
                None => self.facts.push(Fact { term, ..fact }),
            }
        }
        Ok(())
    }
}
