//! The demonstration input.

use simplifier::{AstArena, Expr, ExprData::*};

/// `((x + 5) - 5) + (y * 2) * 4`
pub fn expression<'ast>(arena: &'ast AstArena<'ast>) -> Expr<'ast> {
    let var = |index| arena.intern(Var { index });
    let int = |value| arena.intern(Const { value });
    let add = |a, b| arena.intern(Add { a, b });
    let sub = |a, b| arena.intern(Sub { a, b });
    let mul = |a, b| arena.intern(Mul { a, b });
    add(
        sub(add(var(0), int(5)), int(5)),
        mul(mul(var(1), int(2)), int(4)),
    )
}
