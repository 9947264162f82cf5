//! The specifications of `(use std)`, as text in the specification language.

use isle_sema::stdlib::{StdFunction, StdOp, StdType};
use isle_sema::{FloatType, IntType};

pub fn spec_text(function: StdFunction) -> String {
    let (condition, value) = match function.ty {
        StdType::Bool => (None, boolean(function.op).to_owned()),
        StdType::Int(int) => integer(function.op, int),
        StdType::Float(ty) => (None, float(function.op, ty)),
    };
    let signature = function.signature();
    // The formulas call the input `a`. An extractor's input is its `result`.
    let (params, input, output) = match signature.params.len() {
        0 => ("", "result", "result"),
        _ if signature.extractor => ("output", "result", "output"),
        1 => ("input", "input", "result"),
        _ => ("input b", "input", "result"),
    };
    let condition = condition.unwrap_or("true".to_owned());
    let provided = match (function.op, function.ty) {
        // The logarithm is left free, so that the prover can try each one.
        (StdOp::PowerOfTwo, StdType::Int(IntType { bits, .. })) => format!(
            "(with (log) (and (= output (zero_ext 32 (as log (bv {})))) (= result (bvshl (int2bv {bits} 1) (zero_ext {bits} log)))))",
            bits.ilog2()
        ),
        _ => format!("(= {output} (let ((a {input})) {value}))"),
    };
    format!(
        "(spec ({} {params}) (match (let ((a {input})) {condition})) (provide {provided}))",
        function.name()
    )
}

fn boolean(op: StdOp) -> &'static str {
    match op {
        StdOp::And => "(and a b)",
        StdOp::Or => "(or a b)",
        StdOp::Not => "(not a)",
        StdOp::Eq => "(= a b)",
        _ => "(not (= a b))",
    }
}

fn hex(value: u128, bits: u32) -> String {
    format!(
        "#x{:01$x}",
        value & u128::MAX >> (128 - bits),
        bits as usize / 4
    )
}

fn float(op: StdOp, ty: FloatType) -> String {
    use StdOp::*;
    let bits = ty.bits_type().bits;
    let constant =
        |ty: FloatType, value: f64| hex(ty.round(value).bits.into(), ty.bits_type().bits);
    let with_one_nan = |ty: FloatType, value: String| {
        format!(
            "(let ((r {value})) (if (fp.isNaN r) {} r))",
            constant(ty, f64::NAN)
        )
    };
    match op {
        Add | Sub | Mul | Div => with_one_nan(ty, format!("(fp.{} a b)", op.name())),
        Eq | Ne | Lt | Le | Gt | Ge => format!("(fp.{} a b)", op.name()),
        Neg => "(fp.neg a)".to_owned(),
        Abs => format!("(bvand a {})", hex(u128::MAX >> (129 - bits), bits)),
        IsNan => "(fp.isNaN a)".to_owned(),
        IsFinite => "(not (or (fp.isNaN a) (fp.isInfinite a)))".to_owned(),
        AsFloat(to) => with_one_nan(to, format!("(to_fp_from_fp {} a)", to.bits_type().bits)),
        As(to) => {
            let beyond = 2f64.powi((to.bits - u32::from(to.signed)) as i32);
            let (low, sign) = if to.signed {
                (-beyond, 's')
            } else {
                (0.0, 'u')
            };
            let [zero, least, greatest] =
                [0, to.least().bits(), to.greatest().bits()].map(|value| hex(value, to.bits));
            format!(
                "(if (fp.isNaN a) {zero} (if (fp.le a {}) {least} (if (fp.ge a {}) {greatest} (fp.to_{sign}bv {} a))))",
                constant(ty, low),
                constant(ty, beyond),
                to.bits
            )
        }
        _ => "a".to_owned(),
    }
}

/// When the operation succeeds, and what it gives.
fn integer(op: StdOp, int: IntType) -> (Option<String>, String) {
    use StdOp::*;
    let bits = int.bits;
    let (sign, extend, shift_right) = if int.signed {
        ("s", "sign_ext", "bvashr")
    } else {
        ("u", "zero_ext", "bvlshr")
    };
    let zero = format!("(int2bv {bits} 0)");
    let count = format!(
        "(conv_to {bits} (zero_ext 128 (bvand b (int2bv 32 {}))))",
        bits - 1
    );
    let as_u32 = |value: &str| format!("(conv_to 32 (zero_ext 128 {value}))");
    let positive = format!("(bv{sign}gt a {zero})");
    let power_of_two = format!("(and {positive} (= (bvand a (bvsub a (int2bv {bits} 1))) {zero}))");
    let exact = |name: &str, left: &str, right: &str| {
        let wide = |value: &str| format!("({extend} {} {value})", 2 * bits);
        let value = format!("({name} {left} {right})");
        (
            Some(format!(
                "(= {} ({name} {} {}))",
                wide(&value),
                wide(left),
                wide(right)
            )),
            value,
        )
    };
    let converted = |to: IntType| format!("(conv_to {} ({extend} 128 a))", to.bits);
    let total = match op {
        And | Or | Xor => format!("(bv{} a b)", op.name()),
        Not => "(bvnot a)".to_owned(),
        Eq | Ne => boolean(op).to_owned(),
        Lt | Le | Gt | Ge => format!("(bv{sign}{} a b)", op.name()),
        Min => format!("(if (bv{sign}lt a b) a b)"),
        Max => format!("(if (bv{sign}gt a b) a b)"),
        WrappingAdd => "(bvadd a b)".to_owned(),
        WrappingSub => "(bvsub a b)".to_owned(),
        WrappingMul => "(bvmul a b)".to_owned(),
        WrappingNeg => "(bvneg a)".to_owned(),
        WrappingShl => format!("(bvshl a {count})"),
        WrappingShr => format!("({shift_right} a {count})"),
        RotateLeft => format!("(rotl a {count})"),
        RotateRight => format!("(rotr a {count})"),
        SwapBytes => {
            let bytes = (0..bits)
                .step_by(8)
                .map(|low| format!(" (extract {} {low} a)", low + 7));
            format!("(concat{})", bytes.collect::<String>())
        }
        ReverseBits => "(rev a)".to_owned(),
        IsPowerOfTwo => power_of_two,
        CountOnes => as_u32("(popcnt a)"),
        LeadingZeros => as_u32("(clz a)"),
        TrailingZeros => as_u32("(clz (rev a))"),
        As(to) => converted(to),
        AsFloat(to) => format!(
            "(to_fp{} {} a)",
            if int.signed { "" } else { "_unsigned" },
            to.bits_type().bits
        ),
        Add | Sub | Mul | Div | Neg | Abs | IsNan | IsFinite | ToBits | FromBits => {
            unreachable!("these are operations on floats")
        }
        CheckedAdd => return exact("bvadd", "a", "b"),
        CheckedSub => return exact("bvsub", "a", "b"),
        CheckedMul => return exact("bvmul", "a", "b"),
        CheckedNeg => return exact("bvsub", &zero, "a"),
        CheckedDiv | CheckedRem => {
            let overflows = format!(
                "(and {} (= a (rev (int2bv {bits} 1))) (= b (bvnot {zero})))",
                int.signed
            );
            let name = if op == CheckedDiv { "div" } else { "rem" };
            return (
                Some(format!("(not (or (= b {zero}) {overflows}))")),
                format!("(bv{sign}{name} a b)"),
            );
        }
        CheckedShl | CheckedShr => {
            let wrapping = if op == CheckedShl {
                WrappingShl
            } else {
                WrappingShr
            };
            return (
                Some(format!("(bvult b (int2bv 32 {bits}))")),
                integer(wrapping, int).1,
            );
        }
        CheckedIlog2 => {
            return (
                Some(positive),
                as_u32(&format!("(bvsub (int2bv {bits} {}) (clz a))", bits - 1)),
            );
        }
        Range(low, high) => {
            let [low, high] = [low, high].map(|end| hex(end.bits(), bits));
            return (
                Some(format!("(and (bv{sign}le {low} a) (bv{sign}le a {high}))")),
                "a".to_owned(),
            );
        }
        Nonzero => return (Some(format!("(not (= a {zero}))")), "a".to_owned()),
        PowerOfTwo => return (Some(power_of_two), String::new()),
        TryInto(to) | Fits(to) => {
            let back = if to.signed { "sign_ext" } else { "zero_ext" };
            let wide = bits.max(to.bits) + 1;
            return (
                Some(format!(
                    "(= ({extend} {wide} a) ({back} {wide} {}))",
                    converted(to)
                )),
                converted(to),
            );
        }
    };
    (None, total)
}
