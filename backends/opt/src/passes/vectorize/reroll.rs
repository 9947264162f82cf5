//! Sees through a loop that has been unrolled, whose turn does the same to several elements.
//!
//! ```text
//! out[i] = a[i] + a[i + 1]; out[i + 1] = a[i + 1] + a[i + 2]; i += 2
//! ```
//!
//! Each value gets a *pattern*, which says how it is computed, and a *position*, which says at which
//! element. `a[i]` and `a[i + 1]` have one pattern, at positions 0 and 1, and so have the two sums.
//! If every result comes once at each position, vectors need only follow the first.

use super::plan::{Plan, Source};
use super::reductions::Term;
use crate::analysis::induction::Linear;
use isle_ir::{Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

const MAX_SUM_NODES: usize = 24;

/// The number of a pattern, and the position, unless the value is the same at all.
type Place = (usize, Option<i64>);

#[derive(PartialEq, Eq, Hash)]
enum Pattern {
    Input(Value),
    /// A counter or an address: its terms, and what of its constant is less than one element.
    Sum(Type, Vec<(Value, i64)>, i64),
    /// A node without its operands, and their places as seen from its own.
    Node(Node, Vec<Place>),
}

struct Patterns {
    numbers: FxHashMap<Pattern, usize>,
    places: Vec<Option<Place>>,
    copies: i64,
}

/// Drops all but the first copy of each result. It fails unless all the copies are there.
pub(super) fn keep_first_copy(plan: &mut Plan) -> Option<()> {
    let mut patterns = Patterns {
        numbers: FxHashMap::default(),
        places: vec![None; plan.turn.code.nodes.len()],
        copies: plan.copies,
    };
    patterns.place_all(plan);
    if !plan.delays.is_empty() {
        patterns.place_delays(plan)?;
    }
    plan.stores = patterns.firsts(&plan.stores)?;
    plan.needed_loads = patterns.firsts(&plan.needed_loads)?;
    for index in 0..plan.reductions.len() {
        let reduction = &plan.reductions[index];
        let mut terms = patterns.first_terms(&reduction.terms);
        if terms.is_none() {
            terms = patterns.first_terms(&opened(plan, reduction.op, &reduction.terms)?);
        }
        plan.reductions[index].terms = terms?;
    }
    Some(())
}

/// Replaces a term such as `x + y`, in a sum, by its two parts: compilers regroup unrolled sums.
fn opened(plan: &Plan, op: Opcode, terms: &[Term]) -> Option<Vec<Term>> {
    let (mut pending, mut opened) = (terms.to_vec(), Vec::new());
    while let Some(term) = pending.pop() {
        let node = &plan.turn.code[term.value];
        if node.op == op && plan.source(term.value) == Source::Operation {
            pending.extend(node.operands().iter().map(|&value| Term { value, ..term }));
        } else {
            opened.push(term);
        }
        (opened.len() <= plan.turn.code.nodes.len()).then_some(())?;
    }
    Some(opened)
}

impl Patterns {
    fn place_all(&mut self, plan: &Plan) {
        for value in plan.turn.values() {
            self.places[value.index()] = self.place(plan, value);
        }
    }

    /// A delayed parameter lies a whole turn before its next value. Its source becomes the value that
    /// lies one element after it.
    fn place_delays(&mut self, plan: &mut Plan) -> Option<()> {
        for _ in 0..plan.delays.len() {
            for delay in &plan.delays {
                let earlier = |(pattern, position): Place| {
                    Some((pattern, Some(position?.checked_sub(self.copies)?)))
                };
                self.places[delay.param.index()] =
                    self.places[delay.source.index()].and_then(earlier);
            }
        }
        self.place_all(plan);
        let params: Vec<Value> = plan.delays.iter().map(|delay| delay.param).collect();
        for delay in &mut plan.delays {
            let (pattern, position) = self.places[delay.param.index()]?;
            let alike = plan.turn.values().filter_map(|value| {
                let (own_pattern, own) = self.places[value.index()]?;
                (own_pattern == pattern && value != delay.param)
                    .then_some((value, own?.checked_sub(position?)?))
            });
            let alike: Vec<(Value, i64)> = alike.collect();
            // In the first turn a parameter may hold anything, so nothing else may stand for it.
            let is_alone = alike
                .iter()
                .all(|&(value, ahead)| ahead > 0 || ahead < 0 && params.contains(&value));
            let at = |ahead: i64| Some(alike.iter().find(|other| other.1 == ahead)?.0);
            (is_alone && (1..=self.copies).all(|ahead| at(ahead).is_some())).then_some(())?;
            delay.source = at(1)?;
        }
        Some(())
    }

    fn number(&mut self, pattern: Pattern) -> usize {
        let count = self.numbers.len();
        *self.numbers.entry(pattern).or_insert(count)
    }

    fn place(&mut self, plan: &Plan, value: Value) -> Option<Place> {
        let mut node = plan.turn.code[value];
        match plan.induction.linear(value) {
            Some(sum) if node.ty.is_int() => return self.place_of_sum(sum, node.ty),
            Some(_) => return Some((self.number(Pattern::Input(value)), None)),
            None if node.op == Opcode::Param => return self.places[value.index()],
            None => {}
        }
        if node.op == Opcode::Iadd
            && let Some(addends) = self.addends(plan, value)
        {
            return self.place_of_node(node, addends);
        }
        let is_access = !node.op.effects().is_pure();
        let data = &node.operands()[..node.operands().len() - usize::from(is_access)];
        let operands = data.iter().map(|operand| self.places[operand.index()]);
        let mut operands: Vec<Place> = operands.collect::<Option<_>>()?;
        if is_access {
            operands.push(self.place_of_sum(plan.access(value).address.as_ref()?, Type::I64)?);
            node.set_offset(0);
        }
        self.place_of_node(node, operands)
    }

    /// The places of what a sum adds up, however it is grouped. Counters and constants count as one.
    fn addends(&mut self, plan: &Plan, sum: Value) -> Option<Vec<Place>> {
        let ty = plan.turn.code[sum].ty;
        let (mut pending, mut places, mut linear) = (vec![sum], Vec::new(), Linear::default());
        for _ in 0..MAX_SUM_NODES {
            let Some(value) = pending.pop() else {
                places.push(self.place_of_sum(&linear, ty)?);
                return Some(places);
            };
            let node = &plan.turn.code[value];
            match plan.induction.linear(value) {
                Some(addend) => linear = linear.plus(addend, 1, ty),
                None if node.op == Opcode::Iadd => pending.extend(node.operands()),
                None => places.push(self.places[value.index()]?),
            }
        }
        None
    }

    fn place_of_node(&mut self, mut node: Node, mut operands: Vec<Place>) -> Option<Place> {
        let position = operands.iter().filter_map(|place| place.1).min();
        for (_, own) in &mut operands {
            if let (Some(own), Some(position)) = (own, position) {
                *own = own.checked_sub(position)?;
            }
        }
        if node.op.is_commutative() {
            operands.sort();
        }
        node.operands_mut().fill(Value(0));
        Some((self.number(Pattern::Node(node, operands)), position))
    }

    fn place_of_sum(&mut self, sum: &Linear, ty: Type) -> Option<Place> {
        let stride = (sum.step % self.copies == 0).then_some(sum.step / self.copies)?;
        let (position, rest) = match stride {
            0 => (None, sum.constant),
            _ => (
                Some(sum.constant.checked_div_euclid(stride)?),
                sum.constant.rem_euclid(stride),
            ),
        };
        Some((
            self.number(Pattern::Sum(ty, sum.terms.clone(), rest)),
            position,
        ))
    }

    /// Of values that come in complete sets of copies, the first of each set.
    fn firsts(&self, values: &[Value]) -> Option<Vec<Value>> {
        let placed = values.iter().map(|&value| {
            let (pattern, position) = self.places[value.index()]?;
            Some((pattern, position?, value))
        });
        let mut placed: Vec<_> = placed.collect::<Option<_>>()?;
        placed.sort();
        let first_of = |set: &[(usize, i64, Value)]| {
            let mut pairs = set.windows(2);
            let is_run =
                pairs.all(|pair| pair[0].0 == pair[1].0 && pair[1].1.abs_diff(pair[0].1) == 1);
            (is_run && set.len() == self.copies as usize).then_some(set[0].2)
        };
        placed.chunks(self.copies as usize).map(first_of).collect()
    }

    fn first_terms(&self, terms: &[Term]) -> Option<Vec<Term>> {
        let mut firsts = Vec::new();
        for is_negated in [false, true] {
            let alike = terms.iter().filter(|term| term.is_negated == is_negated);
            let values = self.firsts(&alike.map(|term| term.value).collect::<Vec<_>>())?;
            firsts.extend(values.into_iter().map(|value| Term { value, is_negated }));
        }
        Some(firsts)
    }
}
