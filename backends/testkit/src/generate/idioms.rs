//! Shapes that backends select one instruction for, and their near misses. Random trees alone
//! would almost never spell them.

use super::{ALL, Body, Callee, I8, I64, INTS, Program, Type, Val, inputs};
use fastrand::Rng;

/// Prefix notation. `x`, `y` and `z` are operands, the same at each mention. Constants: a number;
/// `k`, any; `n` and `m`, shift counts; `-n`, the width less `n`; `low`, a mask of low bits; `bit`,
/// a power of two; `top`, the width less one. `u` and `s` widen an operand from a narrower type, the
/// same at each mention. `?` is a condition, `cmp` any comparison, and `slt` that one.
#[rustfmt::skip]
const IDIOMS: &[&str] = &[
    "iadd z imul x y", "iadd imul x y z", "isub z imul x y", "ineg imul x y", "imul ineg x y",
    "imul u x u y", "imul s x s y", "imul u x s y", "imul u x k", "imul s x k", "iadd z imul u x u y", "isub z imul s x s y",
    "imul x bit", "imul x iadd bit 1", "imul x isub bit 1", "imul x 3", "imul x 5", "imul x 9",
    "iadd x ishl y n", "isub x ishl y n", "iadd x ushr y n", "isub x sshr y n", "ineg ishl x n",
    "iadd x u y", "isub x s y", "iadd x ishl u y 2", "isub x ishl s y 3", "iadd x ishl s y n",
    "iadd iadd x y k", "iadd iadd x ishl y 2 k", "iadd iadd x k ishl y 3", "iadd ishl x 1 k",
    "iadd iadd x k k", "isub iadd x k k", "iadd isub k x k", "imul imul x k k", "isub 0 x",
    "band band x k k", "bor bor x k k", "bxor bxor x k k", "iadd x ineg y", "isub x ineg y",
    "band x bnot y", "bor bnot x y", "bxor x bnot y", "bnot bxor x y", "bnot ishl x n",
    "band x bnot ishl y n", "bor x bnot ushr y n", "bxor x rotr y n", "band x sshr y n",
    "band x bnot ishl x 1", "band x bnot ushr x 1", "bnot bnot x", "ineg ineg x", "iadd bnot x 1",
    "band ushr x n low", "band sshr x n low", "ishl band x low n", "ushr band x k n",
    "ushr ishl x n m", "sshr ishl x n m", "ushr ishl x n n", "sshr ishl x n n", "ishl ushr x n n",
    "ishl ishl x n m", "ushr ushr x n m", "sshr sshr x n m", "ishl u x n", "ishl s x n",
    "ushr u x n", "sshr s x n", "band u x k", "band x 255", "band x 65535", "band x 4294967295",
    "bor ishl x n ushr y -n", "bor ishl x n ushr x -n", "bxor ushr y -n ishl x n",
    "bor ishl x n ushr y m", "bor ishl x y ushr x ineg y", "bor ishl x z ushr y ineg z",
    "band x isub x 1", "band x iadd x -1", "band x ineg x", "bxor x isub x 1", "bxor x iadd x -1",
    "band x isub ishl 1 y 1", "band x iadd ishl 1 y -1", "band ushr x y 1", "bor x ishl 1 y",
    "bxor x ishl 1 y", "band x bnot ishl 1 y", "ishl x band y top", "ushr x top", "sshr x top",
    "bxor x x", "isub x x", "band x x", "bor x x", "band x bnot x", "bor x bnot x", "iadd x x",
    "iadd x 0", "isub x 0", "imul x 0", "imul x 1", "imul x -1", "band x 0", "band x -1",
    "bor x 0", "bor x -1", "bxor x 0", "bxor x -1", "ishl x 0", "rotl x 0", "isub iadd x y y",
    "udiv x 1", "sdiv x 1", "urem x 1", "srem x 1", "srem x -1", "udiv x bit", "urem x bit",
    "sdiv x bit", "srem x bit", "sdiv x -8", "udiv x 7", "sdiv x 7", "sdiv x -3",
    "select ? x x", "select ? x 0", "select ? 0 x", "select ? 1 0", "select ? 0 1", "select ? -1 0",
    "select ? 0 -1", "select ? x iadd y 1", "select ? iadd y 1 x", "select ? x bnot y",
    "select ? bnot y x", "select ? x ineg y", "select ? ineg y x", "select ? x 1", "select ? -1 x",
    "select cmp x y x y", "select cmp x y y x", "select cmp x 0 x ineg x", "select cmp x x y z",
    "select cmp x ineg y y z", "select cmp u x u y x z", "select cmp s x k y z",
    "select cmp isub x y 0 y z", "select cmp bxor x y 0 y z", "select band x ishl 1 y y z",
    "bor band x z band y bnot z", "bitselect k x y", "umin x x", "smax x k",
    "iadd isub x y y", "isub x iadd x y", "isub x isub x y", "isub isub x y x", "isub k iadd x k",
    "iabs ineg x", "iabs iabs x", "imul ineg x ineg y", "smax x ineg x", "bnot ineg x",
    "band x bor x y", "bor x band x y", "band x band x y", "bor x bor x y", "bxor y bxor x y",
    "band bnot x bnot y", "bor bnot x bnot y", "bxor bnot x bnot y", "bxor x bnot x",
    "bor band x y bnot y", "bor band x -16 31", "bor band x y bxor x y", "bitrev bitrev x",
    "band band x 85 y", "u band x 65535", "s s x", "bnot iadd x -1", "bitselect z x x",
    "rotl rotr x y y", "rotr rotl x y y", "rotl rotl x n m", "sshr ishl x -8 -8",
    "sshr ishl x -16 -16", "sshr ishl x 32 32", "bor ushr x y ishl x isub 64 y",
    "bor ishl x y ushr x isub 33 y", "select x select x y 3 z", "select x y select x 3 z",
    "select eq x y x y", "select ne x y x y", "select slt x y x y", "select sgt x y x y",
    "select ult x y x y", "select ugt x y x y", "select slt x 0 ineg x x", "select ult x 1 y z",
    "select ugt x 0 y z", "select ult x 0 y z", "select ugt x -1 y z", "select sgt x -1 y z",
    "select cmp s x s y x z", "select cmp s x 0 y z", "select eq u x 7 y z", "select ult u x u y x z",
];

/// What the names of one idiom stand for.
struct Bindings {
    operands: [Val; 3],
    counts: [u64; 2],
    narrow: Type,
}

/// A function for each idiom at each integer type, which returns the idiom's value. Their constants
/// depend on the seed.
pub fn idiom_programs(seed: u64) -> Vec<Program> {
    let mut rng = Rng::with_seed(seed);
    let cases = IDIOMS
        .iter()
        .flat_map(|idiom| ALL[..4].iter().map(move |&ty| (idiom, ty)));
    let program = |(index, (idiom, ty)): (usize, (&&str, Type))| {
        let entry = Callee::entry(format!("idiom{seed}_{index}"));
        let mut body = Body::new(rng.fork(), &entry, "", &[]);
        let operands = [0, 1, 2].map(|param| body.resize(body.scope[param], ty, false));
        let value = body.apply(idiom, ty, operands);
        let signed = body.one_in(4);
        let result = body.resize(value, I64, signed);
        Program {
            text: body.finish(&[result]),
            entry: entry.name,
            inputs: inputs(&mut rng, 12),
        }
    };
    cases.enumerate().map(program).collect()
}

impl Body<'_> {
    pub(super) fn idiom(&mut self, ty: Type, depth: u32) -> Val {
        let (idiom, operands) = (
            self.pick(IDIOMS),
            [depth, 0, 0].map(|depth| self.expression(ty, depth)),
        );
        self.apply(idiom, ty, operands)
    }

    fn apply(&mut self, idiom: &str, ty: Type, operands: [Val; 3]) -> Val {
        let counts = [(); 2].map(|()| self.rng.u64(..u64::from(ty.bits())));
        let bindings = Bindings {
            operands,
            counts,
            narrow: self.pick(&INTS[..4]),
        };
        self.spell(&mut idiom.split(' '), ty, &bindings)
    }

    fn spell<'w>(
        &mut self,
        words: &mut impl Iterator<Item = &'w str>,
        ty: Type,
        bound: &Bindings,
    ) -> Val {
        let word = words.next().expect("an idiom is a whole expression");
        let mut next = |body: &mut Self| body.spell(words, ty, bound);
        let width = u64::from(ty.bits());
        let constant = match word {
            "x" => return bound.operands[0],
            "y" => return bound.operands[1],
            "z" => return bound.operands[2],
            "k" => return self.edge_constant(ty),
            "?" => return self.condition(0),
            "n" => bound.counts[0],
            "m" => bound.counts[1],
            "-n" => width - bound.counts[0],
            "top" => width - 1,
            "low" => u64::MAX >> (63 - self.rng.u64(..width)),
            "bit" => 1 << self.rng.u64(..width),
            "u" | "s" => {
                let wide = next(self);
                let narrow = self.resize(wide, bound.narrow, false);
                return self.resize(narrow, ty, word == "s");
            }
            "cmp" => {
                let (x, y) = (next(self), next(self));
                return self.compare(x, y);
            }
            "eq" | "ne" | "slt" | "sgt" | "ult" | "ugt" => {
                let (x, y) = (next(self), next(self));
                return self.define(I8, format_args!("icmp {word} {x}, {y}"));
            }
            "bnot" | "ineg" | "iabs" | "bitrev" => {
                let x = next(self);
                return self.op(word, &[x]);
            }
            "select" | "bitselect" => {
                let (condition, x, y) = (next(self), next(self), next(self));
                return self.define(ty, format_args!("{word} {condition}, {x}, {y}"));
            }
            _ => match word.parse::<i64>() {
                Ok(number) => number as u64,
                Err(_) => {
                    let operands = [next(self), next(self)];
                    return self.op(word, &operands);
                }
            },
        };
        self.constant(ty, constant)
    }
}
