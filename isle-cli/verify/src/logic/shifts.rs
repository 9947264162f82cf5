//! Splits a formula by the counts of its shifts. With constant counts the shifts are only wiring,
//! where a solver would otherwise have to search through barrel shifters.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{Bindings, FALSE, Op, Sort, Term, Terms};

/// Counts below 2 to this power are tried one by one.
const COUNT_BITS: u32 = 7;
const MAX_CASE_BITS: u32 = 13;

impl Terms {
    /// The variables that counts are made of, and how many of their low bits are used.
    pub fn count_variables(&self, formula: Term) -> BTreeMap<Term, u32> {
        let shifts = self
            .parts(&[formula])
            .into_iter()
            .map(|part| self.node(part));
        let counts: Vec<Term> = shifts
            .filter(|node| matches!(node.op, Op::Shl | Op::Lshr | Op::Ashr))
            .map(|node| node.args[1])
            .collect();
        let mut used = BTreeMap::new();
        let mut note = |term: Term, limit: u32| {
            if let (Op::Var(_), Sort::Bits(width)) = (self.node(term).op, self.sort(term)) {
                let bits = used.entry(term).or_default();
                *bits = width.min(limit).max(*bits);
            }
        };
        counts.iter().for_each(|&count| note(count, u32::MAX));
        for part in self.parts(&counts) {
            let node = self.node(part);
            let limit = if let Op::Extract(low) = node.op {
                low + self.width(part)
            } else {
                u32::MAX
            };
            node.args().iter().for_each(|&arg| note(arg, limit));
        }
        used
    }

    /// Formulas of which one can hold just if this one can. None if there are no counts, or too many to
    /// make by the deadline.
    pub fn cases_by_shift_count(
        &mut self,
        formula: Term,
        max_terms: usize,
        deadline: Instant,
    ) -> Option<Vec<Term>> {
        let used = self.count_variables(formula);
        if !(1..=MAX_CASE_BITS).contains(&used.values().map(|&bits| bits.min(COUNT_BITS)).sum()) {
            return None;
        }
        let (mut cases, mut rest) = (vec![formula], Vec::new());
        for (variable, bits) in used {
            let (width, tried) = (self.width(variable), bits.min(COUNT_BITS));
            if bits > tried {
                let excess = self.extract(variable, tried, bits - tried);
                let is_small = self.is(excess, 0);
                let (is_large, so_far) = (self.not(is_small), self.any(&cases));
                rest.push(self.and(is_large, so_far));
            }
            let above = (width > bits).then(|| self.fresh(Sort::Bits(width - bits)));
            for case in std::mem::take(&mut cases) {
                for value in 0..1 << tried {
                    if self.len() > max_terms || Instant::now() > deadline {
                        return None;
                    }
                    let low = self.bits(bits, value);

                    let bindings = Bindings::from_iter([(
                        variable,
                        above.map_or(low, |above| self.concat(above, low)),
                    )]);
                    cases.push(self.substitute(case, &bindings, &mut Bindings::default()));
                }
            }
            cases.sort_unstable();
            cases.dedup();
            cases.retain(|&case| case != FALSE);
        }
        cases.extend(rest);
        Some(cases)
    }
}
