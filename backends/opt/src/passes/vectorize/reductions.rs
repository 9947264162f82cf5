//! Finds the parameters of a loop that only accumulate, such as sums and maxima of integers.
//!
//! `if x > 0 { total += x } else { total -= y }` has the terms `select(x > 0, x, 0)` and, negated,
//! `select(x > 0, 0, y)`. They can be taken in any order, and so in lanes.

use super::ranges::Ranges;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use isle_ir::{Node, Opcode, Type, Value};

const MAX_TERMS: usize = 64;

pub(super) struct Reduction {
    /// The position among the header's parameters.
    pub param: usize,
    /// What a turn's terms are combined with: the parameter, or its low bits extended again. That is
    /// how WebAssembly keeps a total of 8 or 16 bits.
    pub start: Value,
    pub op: Opcode,
    pub terms: Vec<Term>,
    /// For `if x < 0 { total = k }`, the fixed value `k`. The terms are then the conditions, as masks,
    /// and the operation is `bor`.
    pub outcome: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term {
    pub value: Value,
    /// Only in a sum.
    pub is_negated: bool,
}

/// The operand that leaves any other unchanged, if the operation is associative and commutative.
pub(super) fn identity(op: Opcode, ty: Type) -> Option<u64> {
    use Opcode::*;
    match op {
        Iadd | Bor | Bxor | Umax => Some(0),
        Imul => Some(1),
        Band | Umin => Some(ty.mask()),
        Smax => Some(ty.sign_bit()),
        Smin => Some(ty.sign_bit() - 1),
        _ => None,
    }
}

impl Reduction {
    /// Adds nodes to the turn for terms that are conditional. The caller must make sure that nothing
    /// else that it needs, the terms included, depends on the parameter, and ask [`Self::is_sound`].
    pub fn of(turn: &mut Turn, induction: &Induction, param: usize) -> Option<Self> {
        turn.code.nodes[param].ty.is_int().then_some(())?;
        let (whole, next) = (Value(param as u32), turn.next[param]);
        let mut depends = vec![false; turn.code.nodes.len()];
        for value in turn.values() {
            let mut operands = turn.code[value].operands().iter();
            depends[value.index()] =
                value == whole || operands.any(|operand| depends[operand.index()]);
        }
        let narrowed = turn.values().find(|&value| narrows(turn, value, whole));
        [whole].into_iter().chain(narrowed).find_map(|start| {
            let mut search = Search {
                turn,
                induction,
                depends: &depends,
                op: None,
                outcome: None,
                known: vec![(start, Vec::new())],
            };
            Some(Self {
                param,
                start,
                terms: search.terms(next)?,
                op: search.op?,
                outcome: search.outcome,
            })
        })
    }

    /// Whether a total of terms that all fit some lane fits it too.
    pub fn keeps_range(&self) -> bool {
        !matches!(self.op, Opcode::Iadd | Opcode::Imul)
    }

    /// Narrowing the total in each turn must change nothing after the first.
    pub fn is_sound(&self, ranges: &Ranges) -> bool {
        let fits = |term: &Term| ranges[term.value].is_within(ranges[self.start]);
        self.start.index() == self.param
            || self.keeps_range() && self.outcome.is_none() && self.terms.iter().all(fits)
    }
}

/// Whether `value` is the low bits of `param`, extended to its type again.
fn narrows(turn: &Turn, value: Value, param: Value) -> bool {
    let node = &turn.code[value];
    match (node.op, node.operands()) {
        (Opcode::Band, &[x, mask]) => {
            x == param && matches!(turn.code[mask].as_constant(), Some(0xff | 0xffff))
        }
        (Opcode::Sextend, &[x]) => {
            turn.code[x].op == Opcode::Ireduce && turn.code[x].operand(0) == param
        }
        _ => false,
    }
}

struct Search<'a> {
    turn: &'a mut Turn,
    induction: &'a Induction,
    depends: &'a [bool],
    op: Option<Opcode>,
    outcome: Option<Value>,
    known: Vec<(Value, Vec<Term>)>,
}

impl Search<'_> {
    /// What has been accumulated on the way from the start to `value`.
    fn terms(&mut self, value: Value) -> Option<Vec<Term>> {
        if let Some((_, terms)) = self.known.iter().find(|known| known.0 == value) {
            return Some(terms.clone());
        }
        let node = self.turn.code[value];
        let depends = |value: Value| self.depends[value.index()];
        let terms = match (node.op, node.operands()) {
            _ if !depends(value) => return None,
            (Opcode::Select, &[condition, x, y]) if !depends(condition) => {
                match depends(x) == depends(y) {
                    true => self.either(condition, [x, y], value)?,
                    false => self.set_once(condition, [x, y], value)?,
                }
            }
            (Opcode::Isub, &[x, y]) if !depends(y) => self.extend(Opcode::Iadd, x, y, true)?,
            (op, &[x, y]) if !depends(y) => self.extend(op, x, y, false)?,
            (op, &[x, y]) if !depends(x) => self.extend(op, y, x, false)?,
            _ => return None,
        };
        self.known.push((value, terms.clone()));
        (terms.len() <= MAX_TERMS).then_some(terms)
    }

    /// All steps must be of one kind.
    fn agree(&mut self, op: Opcode, outcome: Option<Value>) -> Option<()> {
        if self.op.is_none() {
            (self.op, self.outcome) = (Some(op), outcome);
        }
        (self.op == Some(op) && self.outcome == outcome).then_some(())
    }

    fn extend(
        &mut self,
        op: Opcode,
        total: Value,
        value: Value,
        is_negated: bool,
    ) -> Option<Vec<Term>> {
        identity(op, self.turn.code[value].ty)?;
        self.agree(op, None)?;
        let mut terms = self.terms(total)?;
        terms.push(Term { value, is_negated });
        Some(terms)
    }

    fn set_once(
        &mut self,
        condition: Value,
        [x, y]: [Value; 2],
        select: Value,
    ) -> Option<Vec<Term>> {
        let keeps_if_true = self.depends[x.index()];
        let (total, outcome) = if keeps_if_true { (x, y) } else { (y, x) };
        (self.induction.step(outcome)? == 0).then_some(())?;
        self.agree(Opcode::Bor, Some(outcome))?;
        let mut terms = self.terms(total)?;
        let (ty, origin) = (self.turn.code[select].ty, self.turn.origin(select));
        let mut value = (self.turn).push(Node::new(Opcode::Bmask, ty, &[condition]), origin);
        if keeps_if_true {
            value = self
                .turn
                .push(Node::new(Opcode::Bnot, ty, &[value]), origin);
        }
        terms.push(Term {
            value,
            is_negated: false,
        });
        Some(terms)
    }

    fn either(&mut self, condition: Value, arms: [Value; 2], select: Value) -> Option<Vec<Term>> {
        let arms = [self.terms(arms[0])?, self.terms(arms[1])?];
        let shared = (arms[0].iter().zip(&arms[1]))
            .take_while(|(x, y)| x == y)
            .count();
        let (ty, origin) = (self.turn.code[select].ty, self.turn.origin(select));
        let nothing = (self.turn).push(Node::constant(ty, identity(self.op?, ty)?), origin);
        let mut terms = arms[0][..shared].to_vec();
        for (arm, own) in arms.iter().enumerate() {
            for &term in &own[shared..] {
                let mut operands = [condition, nothing, nothing];
                operands[1 + arm] = term.value;
                let value = (self.turn).push(Node::new(Opcode::Select, ty, &operands), origin);
                terms.push(Term { value, ..term });
            }
        }
        Some(terms)
    }
}
