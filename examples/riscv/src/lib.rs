//! A RISC-V instruction selector. The rules are in `rules/select.isle`, and `docs/costs.md` explains them.

pub mod assembly;
pub mod glue;
pub mod interpreter;
pub mod ir;

/// The cheapest instructions for a function, and the position of the one that gives its result.
pub fn select(function: &ir::Function, has_bitmanip: bool) -> (Vec<glue::Inst>, usize) {
    let mut selector = glue::Selector {
        nodes: &function.nodes,
        has_bitmanip,
        ..Default::default()
    };
    let result = glue::constructor_reg(&mut selector, function.result());
    (selector.code, result)
}
