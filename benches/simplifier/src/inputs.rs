//! Expressions to simplify.

use simplifier::ExprData::*;
use simplifier::{AstArena, Expr};

/// Makes random trees from a seed, rich in the constants and repeats that the rules look for.
pub struct Trees<'ast> {
    arena: &'ast AstArena<'ast>,
    state: u64,
    /// Every node made so far.
    pub nodes: Vec<Expr<'ast>>,
}

impl<'ast> Trees<'ast> {
    pub fn new(arena: &'ast AstArena<'ast>, seed: u64) -> Trees<'ast> {
        Trees {
            arena,
            state: seed,
            nodes: Vec::new(),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    pub fn tree(&mut self, leaves: usize) -> Expr<'ast> {
        let data = match self.below(12) {
            0..5 if leaves == 1 => Const {
                value: [0, 1, 2, 3, 8, 1000, 1 << 40, u64::MAX][self.below(8)],
            },
            5..11 if leaves == 1 => Var {
                index: self.below(4) as u32,
            },
            0 | 11 => Neg {
                a: self.tree(leaves),
            },
            1 => Shl {
                a: self.tree(leaves),
                by: [0, 1, 3, 40][self.below(4)],
            },
            operator => {
                let left = 1 + self.below(leaves - 1);
                let (a, b) = (self.tree(left), self.tree(leaves - left));
                match operator {
                    2..5 => Add { a, b },
                    5 => Sub { a, b },
                    6 | 7 => Mul { a, b },
                    8 => And { a, b },
                    _ => Xor { a, b },
                }
            }
        };
        let node = self.arena.intern(data);
        self.nodes.push(node);
        node
    }
}

/// `((x + 1) + 1) + ...`, which simplifies to `x + length`.
pub fn chain<'ast>(arena: &'ast AstArena<'ast>, length: usize) -> Expr<'ast> {
    let (x, b) = (
        arena.intern(Var { index: 0 }),
        arena.intern(Const { value: 1 }),
    );
    (0..length).fold(x, |a, _| arena.intern(Add { a, b }))
}

/// `base` squared `levels` times over, which as a tree has more than `2^levels` nodes.
pub fn squares<'ast>(arena: &'ast AstArena<'ast>, base: Expr<'ast>, levels: usize) -> Expr<'ast> {
    (0..levels).fold(base, |a, _| arena.intern(Mul { a, b: a }))
}
