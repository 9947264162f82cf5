//! Float operations in SMT-LIB.

use super::{FloatOp, Format};

/// The function that makes a float of this width, such as `to_fp`.
fn maker(name: &str, width: u32) -> String {
    let format = Format::of(width);
    format!(
        "(_ {name} {} {})",
        format.exponent_bits(),
        format.fraction_bits + 1
    )
}

/// A formula that gives the constant `result` the bits of the operation's result. SMT-LIB has no
/// function from a float to its bits, since it has only one NaN.
pub fn definition(op: FloatOp, from: u32, operands: &[&str], to: u32, result: &str) -> String {
    let read = maker("to_fp", to);
    let function = match op {
        FloatOp::Add => "fp.add RNE",
        FloatOp::Mul => "fp.mul RNE",
        FloatOp::Div => "fp.div RNE",
        FloatOp::Fma => "fp.fma RNE",
        FloatOp::Sqrt => "fp.sqrt RNE",
        FloatOp::FromFloat | FloatOp::FromSigned => &format!("{read} RNE"),
        FloatOp::FromUnsigned => &format!("{} RNE", maker("to_fp_unsigned", to)),
    };
    let operand = |name: &&str| match op {
        FloatOp::FromSigned | FloatOp::FromUnsigned => format!(" {name}"),
        _ => format!(" ({} {name})", maker("to_fp", from)),
    };
    let operands: String = operands.iter().map(operand).collect();
    let nan = Format::of(to).quiet_nan();
    format!(
        "(let ((r ({function}{operands}))) \
         (ite (fp.isNaN r) (= {result} (_ bv{nan} {to})) (= ({read} {result}) r)))"
    )
}
