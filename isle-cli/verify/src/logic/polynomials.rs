//! Compares bit vectors as polynomials over GF(2). Two circuits of xors that differ in the order of
//! their gates, as CRCs and carry-less products do, have one polynomial and defeat a SAT solver.

use std::rc::Rc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Bindings, FALSE, Op, Sort, TRUE, Term, Terms};

/// The most products of two monomials to form, and the most monomials that may be left over.
const MAX_WORK: usize = 1_500_000;
const MAX_DIFFERENCE: usize = 4096;
/// An operation whose bits grow past this is left whole.
const MAX_PRODUCT: usize = 4096;

/// The sorted numbers of its monomials.
type Polynomial = Rc<[u32]>;
/// One bit of a term that is not looked into.
type Atom = (Term, u32);

#[derive(Default)]
struct Algebra {
    monomials: Vec<Rc<[Atom]>>,
    numbers: FxHashMap<Rc<[Atom]>, u32>,
    /// The lowest bit first. A boolean has one.
    bits: FxHashMap<Term, Rc<[Polynomial]>>,
    work: usize,
}

/// Drops equal neighbours in pairs.
fn cancelled(mut monomials: Vec<u32>) -> Polynomial {
    monomials.sort();
    monomials
        .chunk_by(u32::eq)
        .filter(|equal| equal.len() % 2 == 1)
        .map(|equal| equal[0])
        .collect()
}

fn sum(a: &Polynomial, b: &Polynomial) -> Polynomial {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => cancelled([&a[..], &b[..]].concat()),
    }
}

impl Algebra {
    fn monomial(&mut self, atoms: &[Atom]) -> u32 {
        self.numbers.get(atoms).copied().unwrap_or_else(|| {
            let number = self.monomials.len() as u32;
            self.monomials.push(atoms.into());
            self.numbers.insert(atoms.into(), number);
            number
        })
    }

    fn constant(&mut self, is_one: bool) -> Polynomial {
        is_one.then(|| self.monomial(&[])).into_iter().collect()
    }

    fn product(&mut self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        if a.len() * b.len() > MAX_PRODUCT || self.work > MAX_WORK {
            return None;
        }
        self.work += a.len() * b.len();
        let mut all = Vec::with_capacity(a.len() * b.len());
        for (&x, &y) in a.iter().flat_map(|x| b.iter().map(move |y| (x, y))) {
            let mut atoms = [
                &self.monomials[x as usize][..],
                &self.monomials[y as usize][..],
            ]
            .concat();
            atoms.sort_unstable();
            atoms.dedup();
            all.push(self.monomial(&atoms));
        }
        Some(cancelled(all))
    }

    /// a + b, or a - b. Gives up early, since carries double the size at each bit.
    fn add(
        &mut self,
        a: &[Polynomial],
        b: &[Polynomial],
        subtracts: bool,
    ) -> Option<Vec<Polynomial>> {
        let (flip, mut carry) = (self.constant(subtracts), self.constant(false));
        let bit = |(a, b)| {
            let (result, a) = (sum(&sum(a, b), &carry), sum(a, &flip));
            carry = sum(&self.product(&a, b)?, &self.product(&sum(&a, b), &carry)?);
            (carry.len() <= 16).then_some(result)
        };
        a.iter().zip(b).map(bit).collect()
    }

    fn of_operation(&mut self, terms: &Terms, term: Term, width: usize) -> Option<Vec<Polynomial>> {
        let node = terms.node(term);
        let args: Vec<Rc<[Polynomial]>> = node
            .args()
            .iter()
            .map(|arg| self.bits.get(arg).cloned())
            .collect::<Option<_>>()?;
        let one = self.constant(true);
        let mut bitwise = |combine: &dyn Fn(&mut Algebra, usize) -> Option<Polynomial>| {
            (0..width).map(|bit| combine(self, bit)).collect()
        };
        match (node.op, &args[..]) {
            (Op::Const(value), _) => {
                bitwise(&|this, bit| Some(this.constant(value >> bit & 1 == 1)))
            }
            (Op::BitNot | Op::Not, [a]) => bitwise(&|_, bit| Some(sum(&a[bit], &one))),
            (Op::BitXor, [a, b]) => bitwise(&|_, bit| Some(sum(&a[bit], &b[bit]))),
            (Op::BitAnd, [a, b]) => bitwise(&|this, bit| this.product(&a[bit], &b[bit])),
            (Op::BitOr, [a, b]) => bitwise(&|this, bit| {
                Some(sum(
                    &sum(&a[bit], &b[bit]),
                    &this.product(&a[bit], &b[bit])?,
                ))
            }),
            (Op::Eq, [a, b]) if a.len() == 1 => Some(vec![sum(&sum(&a[0], &b[0]), &one)]),
            (Op::Ite, [c, a, b]) => bitwise(&|this, bit| {
                Some(sum(&b[bit], &this.product(&c[0], &sum(&a[bit], &b[bit]))?))
            }),
            (Op::Extract(low), [a]) => Some(a[low as usize..][..width].to_vec()),
            (Op::Concat, [high, low]) => Some([&low[..], &high[..]].concat()),
            (Op::SignExtend, [a]) => bitwise(&|_, bit| Some(a[bit.min(a.len() - 1)].clone())),
            (Op::Add | Op::Sub, [a, b]) => self.add(a, b, node.op == Op::Sub),
            _ => None,
        }
    }

    fn learn(&mut self, terms: &Terms, term: Term) {
        let width = match terms.sort(term) {
            Sort::Bits(width) => width,
            Sort::Bool => 1,
            Sort::Int | Sort::Tag(_) => return,
        };
        let bits = self.of_operation(terms, term, width as usize);
        let bits = bits.unwrap_or_else(|| {
            (0..width)
                .map(|bit| Rc::from([self.monomial(&[(term, bit)])]))
                .collect()
        });
        self.bits.insert(term, bits.into());
    }

    /// The condition that the polynomial is 1.
    fn to_term(&self, polynomial: &Polynomial, terms: &mut Terms) -> Term {
        polynomial.iter().fold(FALSE, |parity, &monomial| {
            let product =
                self.monomials[monomial as usize]
                    .iter()
                    .fold(TRUE, |all, &(term, bit)| {
                        let is_set = if terms.sort(term) == Sort::Bool {
                            term
                        } else {
                            let bit = terms.extract(term, bit, 1);
                            terms.is(bit, 1)
                        };
                        terms.and(all, is_set)
                    });
            let same = terms.equal(parity, product);
            terms.not(same)
        })
    }
}

impl Terms {
    /// An equivalent formula, whose equations have lost what their sides share as polynomials.
    /// Those that are left at the deadline stay as they are.
    pub fn with_xors_cancelled(&mut self, formula: Term, deadline: Instant) -> Term {
        let (parts, mut algebra, mut simpler) = (
            self.parts(&[formula]),
            Algebra::default(),
            Bindings::default(),
        );
        if !parts.iter().any(|&part| self.node(part).op == Op::BitXor) {
            return formula;
        }
        for part in parts.into_iter().take_while(|_| Instant::now() < deadline) {
            algebra.learn(self, part);
            let node = self.node(part);
            let (Op::Eq, Sort::Bits(2..)) = (node.op, self.sort(node.args[0])) else {
                continue;
            };
            let sides = algebra.bits[&node.args[0]]
                .iter()
                .zip(&algebra.bits[&node.args[1]][..]);
            let (shared, difference): (Vec<usize>, Vec<Polynomial>) =
                sides.map(|(a, b)| (a.len() + b.len(), sum(a, b))).unzip();
            let left: usize = difference.iter().map(|bit| bit.len()).sum();
            if left <= MAX_DIFFERENCE && left < shared.iter().sum() {
                let differs: Vec<Term> = difference
                    .iter()
                    .map(|bit| algebra.to_term(bit, self))
                    .collect();
                let any = self.any(&differs);
                simpler.insert(part, self.not(any));
            }
        }
        self.substitute(formula, &Bindings::default(), &mut simpler)
    }
}
