//! The spec of each A64 instruction against running it.

use crate::machine::{Sample, Target};
use crate::samples::Dice;

/// The operands are in registers 1 to 3 of both files, and the third is also in register 0, which
/// takes the result. x4 points at the word of memory, and x5 at the byte that is 128.
const AARCH64: Target = Target {
    set: "aarch64",
    architecture: "aarch64",
    preamble: ".arch armv8-a+crc+crypto",
    prologue: "mov x9, x0; ldp x1, x2, [x9]; ldp x3, x4, [x9, 16]; msr nzcv, x4; mov x0, x3; fmov d0, x3; fmov d1, x1; fmov d2, x2; fmov d3, x3; add x4, x9, 32; add x5, x9, 208",
    epilogue: "mrs x4, nzcv; str x4, [x9, 64]; str x0, [x9, 40]; str d0, [x9, 48]; ret",
    harness: "
        (decl given_flags (u64) Unit) (extern constructor given_flags given_flags)
        (spec (given_flags word) (updates flags) (provide (= (next flags) (flags_from! (extract 31 28 word)))))
        (decl partial saw_flags (u64) Unit) (extern constructor saw_flags saw_flags)
        (spec (saw_flags word) (match (= flags (flags_from! (extract 31 28 word)))))
        (decl immediate (u64) FloatImm) (extern constructor immediate immediate) (spec (immediate bits) (provide (= result bits)))
        (decl any_flags () Flags) (extern constructor any_flags any_flags) (spec (any_flags))
        (decl partial reads (Access Amode u64) Amode) (extern constructor reads reads)
        (spec (reads access mode loaded)
          (match (= (address! access mode) (zero_ext 64 (conv_to 8 loaded)))
                 (holding! (address! access mode) (bvadd (replicate (conv_to 8 loaded) 8) #x0706050403020100)))
          (provide (= result mode)))",
};

const CONDITIONS: [&str; 14] = [
    "Eq", "Ne", "Hs", "Lo", "Mi", "Pl", "Vs", "Vc", "Hi", "Ls", "Ge", "Lt", "Gt", "Le",
];

/// Pairs of assembly and the bindings that do and check the same.
fn forms(bits: u32, dice: &mut Dice) -> Vec<(String, String)> {
    let (r, f, size) = if bits == 32 {
        ("w", "s", "(Size.S32)")
    } else {
        ("x", "d", "(Size.S64)")
    };
    let mut forms = Vec::new();
    macro_rules! form {
        ($shape:ident, $assembly:literal, $isle:literal) => {
            forms.push((format!($assembly), $shape(format!($isle))))
        };
    }
    let gives = |call: String| format!("(_ Unit (saw {call} {{0}}))");
    let gives_float = |call: String| format!("(_ Unit (saw {call} {{1}}))");
    let int = |op: String| gives(format!("(int_op (Op.{op}) {{a}} {{b}} {{c}})"));
    let float = |op: String| gives_float(format!("(float_op (Op.{op}) {{a}} {{b}} {{c}})"));
    let flags = |op: String| format!("(_ Flags (flags_op (Op.{op}) $ZR {{a}} {{b}}))");
    let both = |op: String| {
        format!(
            "(d Reg (new_int_reg)) (_ Flags (flags_op (Op.{op}) d {{a}} {{b}})) (_ Unit (saw d {{0}}))"
        )
    };
    let goes = |test: String| {
        format!("(_ Unit (branch {test} (successor 0) (successor 1))) (_ Unit (saw_branch {{0}}))")
    };
    let effect = |call: String| format!("(_ Unit {call})");

    let (amount, other, small) = (
        dice.pick(&[0, 1, bits - 1, bits / 2, 5]),
        dice.below(bits),
        dice.below(5),
    );
    let (imm, nzcv, cond) = (
        dice.below(4096) << dice.pick(&[0, 12]),
        dice.below(16),
        dice.pick(&CONDITIONS),
    );
    let (shift, turn) = (
        dice.pick(&["Lsl", "Lsr", "Asr"]),
        dice.pick(&["Lsl", "Lsr", "Asr", "Ror"]),
    );
    let extend = dice.pick(&["Uxtb", "Uxth", "Uxtw", "Uxtx", "Sxtb", "Sxth", "Sxtw"]);
    let index = if extend == "Uxtx" { r } else { "w" };
    for (op, shape, register_shape) in [
        ("Add", &int as &dyn Fn(_) -> _, &int as &dyn Fn(_) -> _),
        ("Sub", &int, &int),
        ("Adds", &flags, &both),
        ("Subs", &flags, &both),
    ] {
        form!(
            shape,
            "{op} {r}0, {r}1, {imm}",
            "ArithImm (ArithOp.{op}) {size} (small {imm})"
        );
        form!(
            register_shape,
            "{op} {r}0, {r}1, {r}2, {shift} {amount}",
            "ArithShifted (ArithOp.{op}) {size} (Shift.{shift}) {amount}"
        );
        form!(
            shape,
            "{op} {r}0, {r}1, {index}2, {extend} {small}",
            "ArithExtended (ArithOp.{op}) {size} (Extend.{extend}) {small}"
        );
    }
    let ones = 1 + dice.below((bits - other).min(bits - 1));
    let mask = ((1u64 << ones) - 1) << other;
    for (op, inverse, shape) in [
        ("And", "bic", &int as &dyn Fn(_) -> _),
        ("Orr", "orn", &int),
        ("Eor", "eon", &int),
        ("Ands", "bics", &flags),
    ] {
        form!(
            shape,
            "{op} {r}0, {r}1, {mask}",
            "LogicImm (LogicOp.{op}) {size} (run_of_ones {size} {other} {ones})"
        );
        form!(
            shape,
            "{op} {r}0, {r}1, {r}2, {turn} {amount}",
            "LogicShifted (LogicOp.{op}) false {size} (Shift.{turn}) {amount}"
        );
        form!(
            shape,
            "{inverse} {r}0, {r}1, {r}2, {turn} {amount}",
            "LogicShifted (LogicOp.{op}) true {size} (Shift.{turn}) {amount}"
        );
    }
    for (immr, imms) in [(amount, other), (other, amount)] {
        form!(
            int,
            "ubfm {r}0, {r}1, {immr}, {imms}",
            "Field (FieldOp.Ubfm) {size} {immr} {imms}"
        );
        form!(
            int,
            "sbfm {r}0, {r}1, {immr}, {imms}",
            "Field (FieldOp.Sbfm) {size} {immr} {imms}"
        );
        form!(
            gives,
            "bfm {r}0, {r}1, {immr}, {imms}",
            "(update_op (Op.Field (FieldOp.Bfm) {size} {immr} {imms}) {{c}} {{a}} $UNUSED)"
        );
    }
    form!(
        int,
        "extr {r}0, {r}1, {r}2, {amount}",
        "Extr {size} {amount}"
    );
    for op in ["Lsl", "Lsr", "Asr", "Ror"] {
        form!(int, "{op} {r}0, {r}1, {r}2", "ShiftBy (Shift.{op}) {size}");
    }
    for op in ["Rbit", "Rev16", "Rev", "Clz", "Cls"] {
        form!(int, "{op} {r}0, {r}1", "Unary (UnaryOp.{op}) {size}");
    }
    for (letter, sign) in [("u", "(Sign.Unsigned)"), ("s", "(Sign.Signed)")] {
        form!(int, "{letter}div {r}0, {r}1, {r}2", "Div {sign} {size}");
        form!(int, "{letter}mulh x0, x1, x2", "MulHigh {sign}");
        let op = dice.pick(&["Madd", "Msub"]);
        form!(
            int,
            "{op} {r}0, {r}1, {r}2, {r}3",
            "Mul (MulOp.{op}) {size}"
        );
        form!(
            int,
            "{letter}{op}l x0, w1, w2, x3",
            "MulLong (MulOp.{op}) {sign}"
        );
    }
    let (suffix, data_bits, data) = dice.pick(&[
        ("b", 8, "w"),
        ("h", 16, "w"),
        ("w", 32, "w"),
        ("x", 64, "x"),
    ]);
    form!(
        int,
        "crc32{suffix} w0, w1, {data}2",
        "Crc32 false {data_bits}"
    );
    form!(
        int,
        "crc32c{suffix} w0, w1, {data}2",
        "Crc32 true {data_bits}"
    );
    for (op, cond) in ["Csel", "Csinc", "Csinv", "Csneg"]
        .into_iter()
        .cycle()
        .zip(CONDITIONS)
    {
        form!(
            int,
            "{op} {r}0, {r}1, {r}2, {cond}",
            "Select (SelectOp.{op}) {size} (Cond.{cond})"
        );
    }
    form!(
        flags,
        "ccmp {r}1, {r}2, {nzcv}, {cond}",
        "Ccmp {size} {nzcv} (Cond.{cond})"
    );
    form!(
        flags,
        "ccmp {r}1, {small}, {nzcv}, {cond}",
        "CcmpImm (ArithOp.Subs) {size} {small} {nzcv} (Cond.{cond})"
    );
    form!(
        flags,
        "ccmn {r}1, {small}, {nzcv}, {cond}",
        "CcmpImm (ArithOp.Adds) {size} {small} {nzcv} (Cond.{cond})"
    );
    let (name, kept) = dice.pick(&[("uxtb", 8), ("uxth", 16), ("mov", 32)]);
    form!(gives, "{name} w0, w1", "(zero_extend {kept} {{a}})");

    form!(flags, "fcmp {f}1, {f}2", "Fcmp {size}");
    form!(flags, "fcmp {f}1, 0.0", "FcmpZero {size}");
    form!(
        flags,
        "fccmp {f}1, {f}2, {nzcv}, {cond}",
        "Fccmp {size} {nzcv} (Cond.{cond})"
    );
    form!(
        float,
        "fcsel {f}0, {f}1, {f}2, {cond}",
        "Fcsel {size} (Cond.{cond})"
    );
    form!(float, "fmov {f}0, {r}1", "MoveToFloat {size}");
    form!(int, "fmov {r}0, {f}1", "MoveToInt {size}");
    form!(float, "movi d0, 0", "FloatZero");
    let number = if bits == 32 {
        (-1.5f32).to_bits().into()
    } else {
        (-1.5f64).to_bits()
    };
    form!(
        float,
        "fmov {f}0, -1.5",
        "FloatImm {size} (immediate {number})"
    );
    for op in ["Fmov", "Fabs", "Fneg"] {
        form!(
            float,
            "{op} {f}0, {f}1",
            "FloatUnary (FloatUnaryOp.{op}) {size}"
        );
    }
    for op in ["And", "Bic", "Orr", "Eor"] {
        form!(float, "{op} v0.8b, v1.8b, v2.8b", "Vector (VectorOp.{op})");
    }
    form!(float, "not v0.8b, v1.8b", "Vector (VectorOp.Not)");
    form!(float, "cnt v0.8b, v1.8b", "Vector (VectorOp.Cnt)");
    form!(float, "addv b0, v1.8b", "Vector (VectorOp.Addv)");
    form!(
        float,
        "pmull v0.8h, v1.8b, v2.8b",
        "Vector (VectorOp.Pmull8)"
    );
    form!(
        float,
        "pmull v0.1q, v1.1d, v2.1d",
        "Vector (VectorOp.Pmull64)"
    );
    form!(
        gives,
        "pmull v0.1q, v1.1d, v2.1d; mov x0, v0.d[1]",
        "(pmull_high {{a}} {{b}})"
    );
    form!(
        gives_float,
        "bsl v0.8b, v1.8b, v2.8b",
        "(bsl {{c}} {{a}} {{b}})"
    );

    form!(
        goes,
        "mov x0, 1; b.{cond} 1f; mov x0, 2; 1:",
        "(if_flags (holds (Cond.{cond}) (any_flags)))"
    );
    form!(
        goes,
        "mov x0, 2; b.{cond} 1f; mov x0, 1; 1:",
        "(if_flags (opposite (holds (Cond.{cond}) (any_flags))))"
    );
    form!(
        goes,
        "mov x0, 1; cbnz {r}1, 1f; mov x0, 2; 1:",
        "(if_nonzero {size} (Exact {{a}}))"
    );
    form!(
        goes,
        "mov x0, 1; tbz x1, {other}, 1f; mov x0, 2; 1:",
        "(negated (if_bit {{a}} {other}))"
    );

    let offset = i64::from(dice.below(25)) - 12;
    let (unsigned, signed) = (offset.unsigned_abs() | 7 << 32, offset as u32);
    for (access, load, log2) in [
        ("Ldrb", "ldrb w0", 0),
        ("Ldrh", "ldrh w0", 1),
        ("Ldrw", "ldr w0", 2),
        ("Ldrx", "ldr x0", 3),
        ("Ldrsb", "ldrsb x0", 0),
        ("Ldrsh", "ldrsh x0", 1),
        ("Ldrsw", "ldrsw x0", 2),
        ("Ldrs", "ldr s0", 2),
        ("Ldrd", "ldr d0", 3),
    ] {
        let result = if matches!(access, "Ldrs" | "Ldrd") {
            "{1}"
        } else {
            "{0}"
        };
        let loads = |mode: String| {
            format!(
                "(_ Unit (saw (ldr (Access.{access}) (reads (Access.{access}) (Amode.{mode}) {result})) {result}))"
            )
        };
        match dice.below(4) {
            0 => form!(loads, "{load}, [x5, {offset}]", "Offset (reg 128) {offset}"),
            1 => form!(
                loads,
                "mov x6, {offset}; {load}, [x5, x6, lsl {log2}]",
                "Indexed (reg 128) (reg {offset}) (Extend.Uxtx) true"
            ),
            2 => form!(
                loads,
                "ldr x6, ={unsigned}; {load}, [x5, w6, uxtw]",
                "Indexed (reg 128) (reg {unsigned}) (Extend.Uxtw) false"
            ),
            _ => form!(
                loads,
                "mov w6, {signed}; {load}, [x5, w6, sxtw {log2}]",
                "Indexed (reg 128) (reg {signed}) (Extend.Sxtw) true"
            ),
        }
    }
    for (access, store) in [
        ("Strb", "strb w1"),
        ("Strh", "strh w1"),
        ("Strw", "str w1"),
        ("Strx", "str x1"),
        ("Strs", "str s1"),
        ("Strd", "str d1"),
    ] {
        form!(
            effect,
            "{store}, [x4]",
            "(str (Access.{access}) {{a}} (Amode.Offset (reg 0) 0))"
        );
    }
    forms
}

/// As `forms`, for the instructions that compute with floats.
fn float_forms(bits: u32) -> Vec<(String, String)> {
    let (f, other, other_size) = if bits == 32 {
        ("s", "d", 64)
    } else {
        ("d", "s", 32)
    };
    let (size, top) = (format!("(Size.S{bits})"), bits - 1);
    let mut forms = Vec::new();
    macro_rules! form {
        ($shape:ident, $assembly:literal, $isle:literal) => {
            forms.push((format!($assembly), $shape(format!($isle))))
        };
    }
    let gives_float = |call: String| format!("(_ Unit (saw {call} {{1}}))");
    let float = |op: String| gives_float(format!("(float_op (Op.{op}) {{a}} {{b}} {{c}})"));
    let int = |op: String| format!("(_ Unit (saw (int_op (Op.{op}) {{a}} {{b}} {{c}}) {{0}}))");

    for op in ["Fsqrt", "Frintn", "Frintp", "Frintm", "Frintz"] {
        form!(
            float,
            "{op} {f}0, {f}1",
            "FloatUnary (FloatUnaryOp.{op}) {size}"
        );
    }
    form!(
        float,
        "fcvt {other}0, {f}1",
        "FloatUnary (FloatUnaryOp.Fcvt) (Size.S{other_size})"
    );
    for op in ["Fadd", "Fsub", "Fmul", "Fnmul", "Fdiv", "Fmin", "Fmax"] {
        form!(
            float,
            "{op} {f}0, {f}1, {f}2",
            "FloatBinary (FloatBinaryOp.{op}) {size}"
        );
    }
    for op in ["Fmadd", "Fmsub", "Fnmadd", "Fnmsub"] {
        form!(
            float,
            "{op} {f}0, {f}1, {f}2, {f}3",
            "FloatMul (FloatMulOp.{op}) {size}"
        );
    }
    for (letter, sign) in [("u", "(Sign.Unsigned)"), ("s", "(Sign.Signed)")] {
        for (r, int_size) in [("w", "(Size.S32)"), ("x", "(Size.S64)")] {
            form!(
                int,
                "fcvtz{letter} {r}0, {f}1",
                "FloatToInt {sign} {int_size} {size}"
            );
            form!(
                float,
                "{letter}cvtf {f}0, {r}1",
                "IntToFloat {sign} {int_size} {size}"
            );
        }
    }
    let lanes = if bits == 32 { "v0.2s, v1.2s" } else { "d0, d1" };
    form!(float, "ushr {lanes}, {top}", "SignToBottom {size}");
    form!(
        gives_float,
        "sli {lanes}, {top}",
        "(bottom_to_sign {size} {{c}} {{a}})"
    );
    forms
}

#[test]
fn each_instruction_agrees_with_the_machine() {
    let mut dice = Dice::default();
    let wrong = "(_ Unit (saw (int_op (Op.Unary (UnaryOp.Clz) (Size.S32)) {a} {b} {c}) {0}))";
    let mut samples = vec![Sample {
        inputs: [0; 5],
        assembly: "clz x0, x1".into(),
        isle: wrong.into(),
    }];
    let mut add = |(assembly, isle): (String, String), [a, b, c]: [u64; 3], flags: u32| {
        samples.push(Sample {
            inputs: [a, b, c, u64::from(flags) << 28, c],
            assembly: assembly.to_lowercase(),
            isle,
        })
    };
    for bits in [32, 64].repeat(12) {
        for form in forms(bits, &mut dice) {
            add(form, dice.operands(bits), dice.below(16));
        }
    }
    for bits in [32, 64].repeat(20) {
        for form in float_forms(bits) {
            add(form, dice.floats(bits), dice.below(16));
        }
    }
    AARCH64.check(&samples);
}
