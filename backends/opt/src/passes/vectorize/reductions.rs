//! Finds the parameters of a loop that only accumulate, such as sums and maxima of integers.
//!
//! `if x > 0 { total += x } else { total -= y }` has the terms `select(x > 0, x, 0)` and, negated,
//! `select(x > 0, 0, y)`. They can be taken in any order, and so in lanes.

use crate::analysis::turn::Turn;
use isle_ir::{Node, Opcode, Type, Value};

const MAX_TERMS: usize = 64;

pub(super) struct Reduction {
    /// The position among the header's parameters.
    pub param: usize,
    pub op: Opcode,
    pub terms: Vec<Term>,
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
    /// else that it needs, the terms included, depends on the parameter.
    pub fn of(turn: &mut Turn, param: usize) -> Option<Self> {
        turn.code.nodes[param].ty.is_int().then_some(())?;
        let mut depends = vec![false; turn.code.nodes.len()];
        for value in turn.values() {
            let mut operands = turn.code[value].operands().iter();
            depends[value.index()] =
                value.index() == param || operands.any(|operand| depends[operand.index()]);
        }
        let next = turn.next[param];
        let mut search = Search {
            turn,
            depends,
            op: None,
            known: Vec::new(),
        };
        let terms = search.terms(next)?;
        let op = search.op?;
        Some(Self { param, op, terms })
    }
}

struct Search<'a> {
    turn: &'a mut Turn,
    depends: Vec<bool>,
    op: Option<Opcode>,
    known: Vec<(Value, Vec<Term>)>,
}

impl Search<'_> {
    /// What has been accumulated on the way from the parameter to `value`.
    fn terms(&mut self, value: Value) -> Option<Vec<Term>> {
        if let Some((_, terms)) = self.known.iter().find(|known| known.0 == value) {
            return Some(terms.clone());
        }
        let node = self.turn.code[value];
        let depends = |value: Value| self.depends[value.index()];
        let terms = match (node.op, node.operands()) {
            _ if !depends(value) => return None,
            (Opcode::Param, _) => Vec::new(),
            (Opcode::Select, &[condition, x, y]) if !depends(condition) => {
                self.either(condition, [x, y], value)?
            }
            (Opcode::Isub, &[x, y]) if !depends(y) => self.extend(Opcode::Iadd, x, y, true)?,
            (op, &[x, y]) if !depends(y) => self.extend(op, x, y, false)?,
            (op, &[x, y]) if !depends(x) => self.extend(op, y, x, false)?,
            _ => return None,
        };
        self.known.push((value, terms.clone()));
        (terms.len() <= MAX_TERMS).then_some(terms)
    }

    fn extend(&mut self, op: Opcode, total: Value, value: Value, is_negated: bool) -> Option<Vec<Term>> {
        identity(op, self.turn.code[value].ty)?;
        (*self.op.get_or_insert(op) == op).then_some(())?;
        let mut terms = self.terms(total)?;
        terms.push(Term { value, is_negated });
        Some(terms)
    }

    fn either(&mut self, condition: Value, arms: [Value; 2], select: Value) -> Option<Vec<Term>> {
        let arms = [self.terms(arms[0])?, self.terms(arms[1])?];
        let shared = (arms[0].iter().zip(&arms[1])).take_while(|(x, y)| x == y).count();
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
