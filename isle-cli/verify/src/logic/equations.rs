//! Solves equations for their variables.
//!
//! An assumption such as `v = x + 1` is best used by replacing `v`. So is a goal that need hold only
//! for some value of `v`: what is left after the replacement says when there is one.

use std::collections::BTreeMap;

use super::{Bindings, FALSE, Op, Sort, TRUE, Term, Terms};

/// After this many guesses in all, each unknown gets only its first.
const MAX_GUESSES: usize = 200;

/// What a formula comes to.
pub enum Reading {
    /// It holds just if both of these do.
    Both([Term; 2]),
    /// It gives the variable this value, which may have new variables for the bits left open.
    Defines(Term, Term),
    Other,
}

impl Terms {
    /// Solves for a `free` variable if it can, and otherwise for the newest.
    pub fn read(&mut self, formula: Term, free: &dyn Fn(Term) -> bool) -> Reading {
        let node = self.node(formula);
        let [a, b, _] = node.args;
        match node.op {
            Op::Var(_) => Reading::Defines(formula, TRUE),
            Op::And => Reading::Both([a, b]),
            Op::Not if self.is_variable(a) => Reading::Defines(a, FALSE),
            Op::Not if self.node(a).op == Op::Or => {
                let [x, y, _] = self.node(a).args;
                Reading::Both([self.not(x), self.not(y)])
            }
            Op::Eq => {
                let solved = self.solve(a, b, free);
                let mut sides = [a, b];
                sides.sort_by_key(|&side| self.newest_free_piece(side, free));
                let [whole, joined] = sides;
                if solved.is_none_or(|(variable, ..)| !free(variable))
                    && let Some(halves) = self.split(joined, whole, free)
                    && !halves.contains(&formula)
                {
                    return Reading::Both(halves);
                }
                solved.map_or(Reading::Other, |(variable, low, value)| {
                    Reading::Defines(variable, self.placed(variable, low, value))
                })
            }
            _ => Reading::Other,
        }
    }

    /// A variable, and the value that `a = b` gives to its bits from some position up.
    fn solve(
        &mut self,
        a: Term,
        b: Term,
        free: &dyn Fn(Term) -> bool,
    ) -> Option<(Term, u32, Term)> {
        // A lone variable takes the other side as it is written, so that later terms can match it.
        let ways = if self.is_unknown(a) || self.is_unknown(b) {
            vec![(a, b), (b, a)]
        } else {
            self.isolate(a, b)
        };
        let candidate = |(side, value): (Term, Term)| {
            let (variable, low) = match self.node(side).op {
                Op::Extract(low) => (self.node(side).args[0], low),
                _ => (side, 0),
            };
            (self.is_variable(variable) && !self.mentions(value, variable))
                .then_some((variable, low, value))
        };
        let is_whole = |variable, value| self.sort(variable) == self.sort(value);
        ways.into_iter()
            .filter_map(candidate)
            .max_by_key(|&(variable, _, value)| {
                (free(variable), is_whole(variable, value), variable)
            })
    }

    /// A value as wide as the variable, with new variables below and above the bits given.
    fn placed(&mut self, variable: Term, low: u32, mut value: Term) -> Term {
        if self.sort(variable) == self.sort(value) {
            return value;
        }
        let above = self.width(variable) - low - self.width(value);
        if low > 0 {
            let below = self.fresh(Sort::Bits(low));
            value = self.concat(value, below);
        }
        if above > 0 {
            let above = self.fresh(Sort::Bits(above));
            value = self.concat(above, value);
        }
        value
    }

    /// `joined = whole` as two equations, if that lays bare a free variable of `joined`.
    fn split(
        &mut self,
        joined: Term,
        whole: Term,
        free: &dyn Fn(Term) -> bool,
    ) -> Option<[Term; 2]> {
        let node = self.node(joined);
        let low = match node.op {
            Op::Concat => node.args[1],
            Op::SignExtend => node.args[0],
            _ => return None,
        };
        self.newest_free_piece(joined, free)?;
        let (at, width) = (self.width(low), self.width(joined));
        Some([(0, at), (at, width - at)].map(|(from, bits)| {
            let [a, b] = [joined, whole].map(|side| self.extract(side, from, bits));
            self.equal(a, b)
        }))
    }

    fn newest_free_piece(&self, term: Term, free: &dyn Fn(Term) -> bool) -> Option<Term> {
        let node = self.node(term);
        match node.op {
            Op::Var(_) => free(term).then_some(term),
            Op::Concat | Op::SignExtend => node
                .args()
                .iter()
                .filter_map(|&piece| self.newest_free_piece(piece, free))
                .max(),
            _ => None,
        }
    }

    /// Replaces the `free` variables that the formulas define. For any values of the others, the
    /// results can be made true just if the formulas can. New variables must count as free.
    pub fn eliminate(&mut self, formulas: &[Term], free: &dyn Fn(Term) -> bool) -> Vec<Term> {
        let mut pending: Vec<Term> = formulas.iter().rev().copied().collect();
        let (mut bindings, mut substituted) = (Bindings::default(), Bindings::default());
        let mut rest: Vec<Term> = Vec::new();
        while let Some(formula) = pending.pop() {
            match self.substitute(formula, &bindings, &mut substituted) {
                TRUE => {}
                FALSE => return vec![FALSE],
                formula => match self.read(formula, free) {
                    Reading::Both([first, second]) => pending.extend([second, first]),
                    Reading::Defines(variable, value) if free(variable) => {
                        bindings.insert(variable, value);
                        substituted.clear();
                        pending.extend(rest.extract_if(.., |old| self.may_mention(*old, variable)));
                    }
                    _ => rest.push(formula),
                },
            }
        }
        rest
    }

    /// The formula with a new variable for each use of an unknown function on a `free` variable.
    /// Equal arguments must still give equal results.
    pub fn without_calls_on(&mut self, mut formula: Term, free: &dyn Fn(Term) -> bool) -> Term {
        let mut calls = self.parts(&[formula]);
        calls.retain(|&part| matches!(self.node(part).op, Op::Apply(_)));
        let mut replaced = Bindings::default();
        for &call in &calls {
            if !self.variables_of(call).into_iter().any(free) {
                continue;
            }
            let node = self.node(call);
            replaced.insert(call, self.fresh(node.sort));
            for &other in calls.iter().filter(|other| !replaced.contains_key(other)) {
                if self.node(other).op == node.op {
                    let same_argument = self.equal(node.args[0], self.node(other).args[0]);
                    let same_result = self.equal(call, other);
                    let agree = self.implies(same_argument, same_result);
                    formula = self.and(formula, agree);
                }
            }
        }
        self.substitute(formula, &Bindings::default(), &mut replaced)
    }

    /// A formula without the unknowns that holds only if some values of them meet all the formulas.
    pub fn with_guesses(&mut self, formulas: &[Term], unknowns: &[Term]) -> Term {
        let (horizon, mut left) = (self.horizon(), MAX_GUESSES);
        let whole = self.all(formulas);
        self.guessed(
            whole,
            &|variable| variable >= horizon || unknowns.contains(&variable),
            &mut left,
        )
    }

    fn guessed(&mut self, formula: Term, free: &dyn Fn(Term) -> bool, left: &mut usize) -> Term {
        let rest = self.eliminate(&[formula], free);
        let whole = self.all(&rest);
        let guesses = self.guesses(whole, free);
        let is_finite = |unknown: Term| matches!(self.sort(unknown), Sort::Bool | Sort::Tag(_));
        // Its value may decide which equations hold.
        let selector = guesses
            .iter()
            .find(|&(&unknown, values)| values.is_empty() && is_finite(unknown));
        let mut bindings = Bindings::default();
        for (&unknown, values) in guesses.iter().filter(|_| selector.is_none()) {
            if let [value] = values[..] {
                let value = self.substitute(value, &bindings, &mut Bindings::default());
                bindings.extend((!self.mentions(value, unknown)).then_some((unknown, value)));
            }
        }
        if !bindings.is_empty() {
            let rest = self.substitute(whole, &bindings, &mut Bindings::default());
            return self.guessed(rest, free, left);
        }
        let Some((&unknown, values)) =
            selector.or(guesses.iter().max_by_key(|(_, values)| values.len()))
        else {
            return whole;
        };
        let (sort, mut values, mut any) = (self.sort(unknown), values.clone(), FALSE);
        let plain = match sort {
            _ if !values.is_empty() => Vec::new(),
            Sort::Bool => vec![1, 0],
            Sort::Tag(count) => (0..count.into()).collect(),
            Sort::Int | Sort::Bits(_) => vec![0, u128::MAX],
        };
        values.extend(plain.into_iter().map(|value| self.constant(sort, value)));
        for (tried, value) in values.into_iter().enumerate() {
            if tried == 0 || any != TRUE && *left > 0 {
                *left = left.saturating_sub(1);
                let bindings = Bindings::from_iter([(unknown, value)]);
                let case = self.substitute(whole, &bindings, &mut Bindings::default());
                let case = self.guessed(case, free, left);
                any = self.or(any, case);
            }
        }
        any
    }

    /// For each free variable, what the formula equates it with anywhere.
    fn guesses(&mut self, formula: Term, free: &dyn Fn(Term) -> bool) -> BTreeMap<Term, Vec<Term>> {
        let mut guesses = BTreeMap::<Term, Vec<Term>>::new();
        for part in self.parts(&[formula]) {
            let node = self.node(part);
            if self.is_variable(part) && free(part) {
                guesses.entry(part).or_default();
            } else if node.op == Op::Eq
                && let Some((variable, 0, value)) = self.solve(node.args[0], node.args[1], free)
                && free(variable)
            {
                let guess = match self.sort(variable) {
                    Sort::Bits(width) => self.zero_extend(value, width),
                    _ => value,
                };
                let known = guesses.entry(variable).or_default();
                known.extend((!known.contains(&guess)).then_some(guess));
            }
        }
        guesses
    }
}
