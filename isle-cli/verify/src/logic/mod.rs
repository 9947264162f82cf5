//! Formulas over booleans, integers and bit vectors. Knows nothing of ISLE.
//!
//! Equal formulas are one [`Term`], and each is simplified as it is made. That prunes impossible
//! paths without a solver, and settles most goals whose two sides compute the same thing.

mod derived;
mod equations;
mod float;
mod fold;
mod integers;
mod polynomials;
mod rewrite;
mod sample;
mod shifts;
pub mod smt;
mod sums;
#[cfg(test)]
mod tests;
mod wide;

pub use equations::Reading;
pub use float::{FloatOp, Format, Rounding};
pub use sample::{Example, Picker};

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Bits(u32),
    /// One of this many variants.
    Tag(u32),
}

/// Each means what it does in SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An `Int` is held in two's complement. No constant is wider than 128 bits.
    Const(u128),
    Var(u32),
    /// An unknown function of one bit vector, by number.
    Apply(u32),
    Not,
    And,
    Or,
    Ite,
    Eq,
    IntAdd,
    IntSub,
    IntMul,
    IntLe,
    IntToBits,
    BitsToInt,
    BitNot,
    BitAnd,
    BitOr,
    BitXor,
    Add,
    Sub,
    Mul,
    Udiv,
    Urem,
    Sdiv,
    Srem,
    Shl,
    Lshr,
    Ashr,
    Ult,
    Slt,
    /// From this bit up, as many as the sort has.
    Extract(u32),
    Concat,
    SignExtend,
    /// On the bits of floats; see [`float`].
    Float(FloatOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub sort: Sort,
    arity: u8,
    args: [Term; 3],
}

impl Node {
    fn new(op: Op, sort: Sort, given: &[Term]) -> Node {
        let mut args = [FALSE; 3];
        args[..given.len()].copy_from_slice(given);
        Node {
            op,
            sort,
            arity: given.len() as u8,
            args,
        }
    }

    pub fn args(&self) -> &[Term] {
        &self.args[..self.arity as usize]
    }
}

/// Values for variables. A value may mention other variables that have values, but not in a cycle.
pub type Bindings = FxHashMap<Term, Term>;

#[derive(Clone)]
pub struct Terms {
    nodes: Vec<Node>,
    /// For each node, a bit for each variable in it, by its number modulo 128.
    variables: Vec<u128>,
    /// What each node that was asked for simplified to.
    made: FxHashMap<Node, Term>,
    functions: FxHashMap<(String, u32, u32), u32>,
    strings: FxHashMap<isle_sema::Literal, u32>,
    next_variable: u32,
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms {
            nodes: Vec::new(),
            variables: Vec::new(),
            made: FxHashMap::default(),
            functions: FxHashMap::default(),
            strings: FxHashMap::default(),
            next_variable: 0,
        };
        terms.constant(Sort::Bool, 0);
        terms.constant(Sort::Bool, 1);
        terms
    }
}

pub fn ones(width: u32) -> u128 {
    u128::MAX >> 128u32.saturating_sub(width)
}

impl Terms {
    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.0 as usize]
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.nodes[term.0 as usize].sort
    }

    pub fn width(&self, term: Term) -> u32 {
        match self.sort(term) {
            Sort::Bits(width) => width,
            other => unreachable!("a {other:?} has no width"),
        }
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        match self.nodes[term.0 as usize].op {
            Op::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_variable(&self, term: Term) -> bool {
        matches!(self.nodes[term.0 as usize].op, Op::Var(_))
    }

    /// Every term made from now on is at least this.
    pub fn horizon(&self) -> Term {
        Term(self.nodes.len() as u32)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn fresh(&mut self, sort: Sort) -> Term {
        if sort == Sort::Tag(1) {
            return self.constant(sort, 0);
        }
        self.next_variable += 1;
        self.push(Node::new(Op::Var(self.next_variable), sort, &[]))
    }

    pub fn constant(&mut self, sort: Sort, value: u128) -> Term {
        match sort {
            Sort::Bits(width) if width > 128 => {
                let low = self.bits(128, value);
                self.zero_extend(low, width)
            }
            Sort::Bits(width) => self.make(Op::Const(value & ones(width)), sort, &[]),
            _ => self.make(Op::Const(value), sort, &[]),
        }
    }

    pub fn bits(&mut self, width: u32, value: u128) -> Term {
        self.constant(Sort::Bits(width), value)
    }

    /// A number that stands for this string literal, and for no other. 0 is left for the empty list.
    pub fn string(&mut self, literal: isle_sema::Literal) -> Term {
        // The empty string has the number of the empty list, so that `is_empty` is right of both.
        let next = match literal {
            isle_sema::Literal::Str("") => 0,
            _ => self.strings.len() as u32 + 1,
        };
        let number = *self.strings.entry(literal).or_insert(next);
        self.bits(32, number.into())
    }

    pub fn apply(&mut self, name: &str, argument: Term, width: u32) -> Term {
        let (key, next) = (
            (name.to_owned(), self.width(argument), width),
            self.functions.len(),
        );
        let function = *self.functions.entry(key).or_insert(next as u32);
        self.make(Op::Apply(function), Sort::Bits(width), &[argument])
    }

    /// The caller has checked the sorts.
    pub fn make(&mut self, op: Op, sort: Sort, args: &[Term]) -> Term {
        let mut node = Node::new(op, sort, args);
        let commutes = matches!(
            op,
            Op::And
                | Op::Or
                | Op::Eq
                | Op::BitAnd
                | Op::BitOr
                | Op::BitXor
                | Op::Add
                | Op::Mul
                | Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma)
        );
        if commutes {
            node.args[..2].sort_by_key(|&arg| (self.value(arg).is_some(), arg));
        }
        if let Some(&known) = self.made.get(&node) {
            return known;
        }
        let term = match self.fold(&node) {
            Some(value) => self.constant(sort, value),
            None => self.rewrite(&node).unwrap_or_else(|| self.push(node)),
        };
        self.made.insert(node, term);
        term
    }

    fn push(&mut self, node: Node) -> Term {
        let variables = match node.op {
            Op::Var(number) => 1 << (number % 128),
            _ => node
                .args()
                .iter()
                .fold(0, |all, arg| all | self.variables[arg.0 as usize]),
        };
        self.nodes.push(node);
        self.variables.push(variables);
        Term(self.nodes.len() as u32 - 1)
    }

    /// Whether the term may have the variable in it. A quick test that is never wrongly false.
    pub fn may_mention(&self, term: Term, variable: Term) -> bool {
        self.variables[term.0 as usize] & self.variables[variable.0 as usize] != 0
    }

    pub fn mentions(&self, term: Term, variable: Term) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![term]);
        while let Some(part) = pending.pop() {
            if part == variable {
                return true;
            }
            if part > variable && self.may_mention(part, variable) && seen.insert(part) {
                pending.extend(self.nodes[part.0 as usize].args());
            }
        }
        false
    }

    /// The term with each bound variable replaced. `done` may be shared by calls with equal bindings.
    pub fn substitute(&mut self, term: Term, bindings: &Bindings, done: &mut Bindings) -> Term {
        let mut node = self.node(term);
        match node.op {
            Op::Const(_) => return term,
            Op::Var(_) => {
                return bindings
                    .get(&term)
                    .map_or(term, |&value| self.substitute(value, bindings, done));
            }
            _ => {}
        }
        if let Some(&known) = done.get(&term) {
            return known;
        }
        let before = node.args;
        for arg in &mut node.args[..node.arity as usize] {
            *arg = self.substitute(*arg, bindings, done);
        }
        let after = if node.args == before {
            term
        } else {
            self.make(node.op, node.sort, node.args())
        };
        done.insert(term, after);
        after
    }

    /// Everything that these are made of, each once, and each after its arguments.
    pub fn parts(&self, roots: &[Term]) -> Vec<Term> {
        let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, expanded)) = stack.pop() {
            if expanded {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                stack.extend(
                    self.nodes[term.0 as usize]
                        .args()
                        .iter()
                        .rev()
                        .map(|&arg| (arg, false)),
                );
            }
        }
        order
    }

    pub fn variables_of(&self, term: Term) -> Vec<Term> {
        let mut parts = self.parts(&[term]);
        parts.retain(|&part| self.is_variable(part));
        parts
    }

    /// An integer in the term that is not computed from other integers.
    pub fn integer_unknown(&self, term: Term) -> Option<Term> {
        self.parts(&[term]).into_iter().find(|&part| {
            self.sort(part) == Sort::Int && matches!(self.node(part).op, Op::Var(_) | Op::BitsToInt)
        })
    }

    /// Roughly how hard a solver will find the formulas.
    pub fn cost(&self, formulas: &[Term]) -> u64 {
        let cost = |part: Term| match (self.node(part).op, self.sort(part)) {
            (
                Op::Mul | Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem | Op::Float(_),
                Sort::Bits(width),
            ) => width * width,
            (Op::Shl | Op::Lshr | Op::Ashr, Sort::Bits(width)) => width * 6,
            (_, Sort::Bits(width)) => width,
            _ => 1,
        };
        self.parts(formulas)
            .into_iter()
            .map(|part| u64::from(cost(part)))
            .sum()
    }

    /// A variable of the term that has few enough values to try them all, and how many.
    pub fn finite_variable(&self, term: Term) -> Option<(Term, u32)> {
        self.variables_of(term)
            .into_iter()
            .find_map(|variable| match self.sort(variable) {
                Sort::Bool => Some((variable, 2)),
                Sort::Tag(count) => Some((variable, count)),
                _ => None,
            })
    }
}
