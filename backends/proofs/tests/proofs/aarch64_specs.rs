//! The spec of each A64 instruction against running it. A new row of a table is tried by itself; a
//! new form needs a line here.

use isle_rows::Rows;
use isle_test_kit::Dice;

use crate::machine::{Sample, Target};

/// The operands are in registers 1 to 3 of both files, and the third is also in register 0, which
/// takes the result. The upper half of each vector register has the operand before. x4 points at the
/// word of memory, and x5 at the byte that is 128.
const AARCH64: Target = Target {
    set: "aarch64",
    architecture: "aarch64",
    preamble: ".arch armv8.2-a+crypto+dotprod",
    prologue: "mov x9, x0; ldp x1, x2, [x9]; ldp x3, x4, [x9, 16]; msr nzcv, x4; mov x0, x3
        fmov d1, x1; fmov d2, x2; fmov d3, x3; ins v1.d[1], x3; ins v2.d[1], x1; ins v3.d[1], x2
        mov v0.16b, v3.16b; add x4, x9, 32; add x5, x9, 208",
    epilogue: "mrs x4, nzcv; str x4, [x9, 64]; str x0, [x9, 40]; str q0, [x9, 48]; ret",
    harness: "
        (decl given_flags (u64) Unit) (extern constructor given_flags)
        (spec (given_flags word) (updates flags) (provide (= (next flags) (flags_from! (extract 31 28 word)))))
        (decl partial saw_flags (u64) Unit) (extern constructor saw_flags)
        (spec (saw_flags word) (match (= flags (flags_from! (extract 31 28 word)))))
        (decl pair (Reg Reg) Reg) (extern constructor pair)
        (spec (pair high low) (provide (sets! result (concat (:bits high) (:bits low)))))
        (decl partial saw_vector (Reg u64 u64) Unit) (extern constructor saw_vector)
        (spec (saw_vector reg low high) (match (= (vector! reg) (concat high low))))
        (decl immediate (u64) FloatImm) (extern constructor immediate) (spec (immediate bits) (provide (= result bits)))
        (decl signed (u64) Imm12) (extern constructor signed) (spec (signed bits) (provide (= result bits)))
        (decl any_flags () Flags) (extern constructor any_flags) (spec (any_flags))
        (decl partial word (u64) Reg) (extern constructor word)
        (spec (word bits) (match (holding! (int2bv 64 0) bits)) (provide (sets! result #b0)))
        (decl now (Cond) Condition) (extern constructor now) (spec (now cond) (provide (= result cond)))
        (decl partial reads (Element Amode u64) Amode) (extern constructor reads)
        (spec (reads element mode loaded)
          (match (= (address! element mode) (zero_ext 64 (conv_to 8 loaded)))
                 (holding! (address! element mode) (bvadd (replicate (conv_to 8 loaded) 8) #x0706050403020100)))
          (provide (= result mode)))",
};

const CONDITIONS: [&str; 14] = [
    "Eq", "Ne", "Hs", "Lo", "Mi", "Pl", "Vs", "Vc", "Hi", "Ls", "Ge", "Lt", "Gt", "Le",
];
const SIGNS: [(&str, &str); 2] = [("u", "(Sign.Unsigned)"), ("s", "(Sign.Signed)")];

/// Pairs of assembly and the bindings that do and check the same. In these, `A`, `B` and `C` are the
/// operands, `XA` and `XB` are the same as `Exact`, and `VA` to `VC` are the vector registers.
struct Forms<'a> {
    rows: &'a Rows,
    made: Vec<(String, String)>,
}

impl<'a> Forms<'a> {
    /// The mnemonic and the ISLE term of each row.
    fn table(&self, name: &'a str) -> impl Iterator<Item = (&'a str, String)> + use<'a> {
        let table = self.rows.tables.iter().find(|table| table.name == name);
        let rows = table.unwrap().rows.iter();
        rows.map(move |row| (&*row.mnemonic, format!("({name}.{})", row.name)))
    }

    fn table_at(
        &self,
        name: &'a str,
        bits: u32,
    ) -> impl Iterator<Item = (&'a str, String)> + use<'a> {
        self.table(name).filter(move |row| exists(row.0, bits))
    }
}

macro_rules! form {
    ($forms:ident, $shape:ident, $assembly:literal, $isle:literal) => {
        $forms
            .made
            .push((format!($assembly), $shape(format!($isle))))
    };
}

fn int(call: String) -> String {
    format!("(_ Unit (saw ({call}) {{0}}))")
}

fn vector(call: String) -> String {
    format!("(_ Unit (saw_vector ({call}) {{1}} {{2}}))")
}

fn flags(call: String) -> String {
    format!("(_ Flags ({call}))")
}

fn int_and_flags(call: String) -> String {
    int(format!("match ({call}) ((WithFlags d _) d)"))
}

fn effect(call: String) -> String {
    format!("(_ Unit ({call}))")
}

fn goes(test: String) -> String {
    format!("(_ Unit (branch ({test}) (successor 0) (successor 1))) (_ Unit (saw_branch {{0}}))")
}

/// The letters of an integer register and a float register, and the `Size`.
fn names(bits: u32) -> (char, char, String) {
    let (r, f) = if bits == 32 { ('w', 's') } else { ('x', 'd') };
    (r, f, format!("(Size.S{bits})"))
}

#[rustfmt::skip]
fn arithmetic(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let (r, _, size) = names(bits);
    let (amount, small) = (dice.pick(&[0, 1, bits - 1, bits / 2, 5]), dice.below(5));
    let imm = (i64::from(dice.below(4096)) << dice.pick(&[0, 12])) * dice.pick(&[1, -1]);
    let shift = dice.pick(&["Lsl", "Lsr", "Asr"]);
    let extend = dice.pick(&["Uxtb", "Uxth", "Uxtw", "Uxtx", "Sxtb", "Sxth", "Sxtw"]);
    let index = if extend == "Uxtx" { r } else { 'w' };
    for (name, op) in all.table("ArithOp") {
        for (text, source) in [
            (format!("{imm}"), format!("(signed {imm})")),
            (format!("{r}2, {shift} {amount}"), format!("(ArithSource.Shifted B (Shift.{shift}) {amount})")),
            (format!("{index}2, {extend} {small}"), format!("(ArithSource.Extended B (Extend.{extend}) {small})")),
        ] {
            form!(all, int, "{name} {r}0, {r}1, {text}", "arith {op} {size} A {source}");
            form!(all, int_and_flags, "{name}s {r}0, {r}1, {text}", "arith_flags {op} {size} XA {source}");
            form!(all, flags, "{name}s {r}zr, {r}1, {text}", "compare {op} {size} XA {source}");
        }
    }
    for (name, op) in [("adc", "Add"), ("sbc", "Sub")] {
        form!(all, int, "{name} x0, x1, x2", "with_carry (ArithOp.{op}) A B (any_flags)");
    }
    form!(all, flags, "sbcs xzr, x1, x2", "compare_with_borrow A B (any_flags)");
    form!(all, int, "neg {r}0, {r}1, {shift} {amount}", "negate {size} A (Shift.{shift}) {amount}");
    for (name, op) in all.table("MulOp") {
        let (s, sign) = dice.pick(&SIGNS);
        form!(all, int, "{name} {r}0, {r}1, {r}2, {r}3", "multiply {op} {size} A B C");
        form!(all, int, "{s}{name}l x0, w1, w2, x3", "multiply_long {op} {sign} A B C");
    }
    for (s, sign) in SIGNS {
        form!(all, int, "{s}div {r}0, {r}1, {r}2", "divide {sign} {size} XA XB");
        form!(all, int, "{s}mulh x0, x1, x2", "multiply_high {sign} XA XB");
    }
}

#[rustfmt::skip]
fn bits_and_shifts(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let (r, _, size) = names(bits);
    let (amount, other) = (dice.pick(&[0, 1, bits - 1, bits / 2, 5]), dice.below(bits));
    let turn = dice.pick(&["Lsl", "Lsr", "Asr", "Ror"]);
    let ones = 1 + dice.below((bits - other).min(bits - 1));
    let mask = ((1u64 << ones) - 1) << other;
    for (text, source, rows) in [
        (format!("{mask}"), format!("(run_of_ones {size} {other} {ones})"), 3),
        (format!("{r}2, {turn} {amount}"), format!("(LogicSource.Shifted B (Shift.{turn}) {amount})"), 6),
    ] {
        for (name, op) in all.table("LogicOp").take(rows) {
            form!(all, int, "{name} {r}0, {r}1, {text}", "logic {op} {size} A {source}");
        }
        form!(all, int_and_flags, "ands {r}0, {r}1, {text}", "ands {size} A {source}");
        form!(all, flags, "tst {r}1, {text}", "tst {size} A {source}");
    }
    for (immr, imms) in [(amount, other), (other, amount)] {
        for (s, sign) in SIGNS {
            form!(all, int, "{s}bfm {r}0, {r}1, {immr}, {imms}", "field_move {sign} {size} A {immr} {imms}");
        }
        form!(all, int, "bfm {r}0, {r}1, {immr}, {imms}", "bfm {size} C A {immr} {imms}");
    }
    form!(all, int, "extr {r}0, {r}1, {r}2, {amount}", "extr {size} XA XB {amount}");
    form!(all, int, "lsl {r}0, {r}1, {r}2", "shift_left_by {size} A B");
    for (name, op) in all.table("RightShift") {
        form!(all, int, "{name} {r}0, {r}1, {r}2", "shift_right_by {op} {size} XA B");
    }
    for (name, op) in all.table("ReverseOp") {
        form!(all, int, "{name} {r}0, {r}1", "reverse {op} {size} A");
    }
    for (name, op) in all.table("CountOp") {
        form!(all, int, "{name} {r}0, {r}1", "count_leading {op} {size} XA");
    }
    let (suffix, element, data) = dice.pick(&[('b', 'B', 'w'), ('h', 'H', 'w'), ('w', 'S', 'w'), ('x', 'D', 'x')]);
    for (name, op) in all.table("CrcOp") {
        form!(all, int, "{name}{suffix} w0, w1, {data}2", "crc_step {op} (Element.{element}) A B");
    }
    let (name, kept) = dice.pick(&[("uxtb", 8), ("uxth", 16), ("mov", 32)]);
    form!(all, int, "{name} w0, w1", "zero_extend {kept} A");
}

#[rustfmt::skip]
fn conditions(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let (r, f, size) = names(bits);
    let (nzcv, cond, small, bit) = (dice.below(16), dice.pick(&CONDITIONS), 1 + dice.below(31), dice.below(64));
    let now = format!("(now (Cond.{cond}))");
    for (name, op) in all.table("SelectOp") {
        form!(all, int, "{name} {r}0, {r}1, {r}2, {cond}", "cond_select {op} {size} {now} A B");
    }
    for cond in CONDITIONS {
        form!(all, int, "cset w0, {cond}", "cset (now (Cond.{cond}))");
    }
    form!(all, flags, "ccmp {r}1, {r}2, {nzcv}, {cond}", "ccmp {size} XA XB {nzcv} {now}");
    form!(all, flags, "ccmp {r}1, {small}, {nzcv}, {cond}", "ccmp_imm {size} XA {small} {nzcv} {now}");
    form!(all, flags, "ccmn {r}1, {small}, {nzcv}, {cond}", "ccmp_imm {size} XA -{small} {nzcv} {now}");
    form!(all, flags, "fcmp {f}1, {f}2", "float_compare {size} A B");
    form!(all, flags, "fcmp {f}1, 0.0", "float_compare_zero {size} A");
    form!(all, flags, "fccmp {f}1, {f}2, {nzcv}, {cond}", "fccmp {size} A B {nzcv} {now}");
    form!(all, vector, "fcsel {f}0, {f}1, {f}2, {cond}", "fcsel {size} {now} A B");
    form!(all, goes, "mov x0, 1; b.{cond} 1f; mov x0, 2; 1:", "if_flags {now}");
    form!(all, goes, "mov x0, 2; b.{cond} 1f; mov x0, 1; 1:", "if_flags (opposite {now})");
    form!(all, goes, "mov x0, 1; cbnz {r}1, 1f; mov x0, 2; 1:", "if_nonzero {size} XA");
    form!(all, goes, "mov x0, 1; tbz x1, {bit}, 1f; mov x0, 2; 1:", "negated (if_bit A {bit})");
}

#[rustfmt::skip]
fn memory(all: &mut Forms, _: u32, dice: &mut Dice) {
    let offset = i64::from(dice.below(25)) - 12;
    let (unsigned, signed) = (offset.unsigned_abs() | 7 << 32, offset as u32);
    for (log2, (f, suffix, r)) in [('B', "b", 'w'), ('H', "h", 'w'), ('S', "", 'w'), ('D', "", 'x')].into_iter().enumerate() {
        let element = format!("(Element.{f})");
        let (setup, text, mode) = match dice.below(4) {
            0 => (String::new(), format!("{offset}"), format!("Offset (reg 128) {offset}")),
            1 => (format!("mov x6, {offset}"), format!("x6, lsl {log2}"), format!("Indexed (reg 128) (reg {offset}) (Extend.Uxtx) true")),
            2 => (format!("ldr x6, ={unsigned}"), "w6, uxtw".into(), format!("Indexed (reg 128) (reg {unsigned}) (Extend.Uxtw) false")),
            _ => (format!("mov w6, {signed}"), format!("w6, sxtw {log2}"), format!("Indexed (reg 128) (reg {signed}) (Extend.Sxtw) true")),
        };
        let from = format!("{element} (reads {element} (Amode.{mode})");
        form!(all, int, "{setup}; ldr{suffix} {r}0, [x5, {text}]", "ldr {from} {{0}})");
        form!(all, vector, "{setup}; ldr {f}0, [x5, {text}]", "ldr_float {from} {{1}})");
        if let Some(suffix) = ['b', 'h', 'w'].get(log2) {
            form!(all, int, "{setup}; ldrs{suffix} x0, [x5, {text}]", "ldr_signed {from} {{0}})");
        }
        form!(all, effect, "str{suffix} {r}1, [x4]", "str {element} A (Amode.Offset (reg 0) 0)");
        form!(all, effect, "str {f}1, [x4]", "str_float {element} A (Amode.Offset (reg 0) 0)");
    }
}

#[rustfmt::skip]
fn floats(all: &mut Forms, bits: u32, _: &mut Dice) {
    let ((r, f, size), (_, other, _)) = (names(bits), names(96 - bits));
    for (name, op) in all.table("FloatUnaryOp") {
        form!(all, vector, "{name} {f}0, {f}1", "float_unary {op} {size} A");
    }
    for (name, op) in all.table("FloatBinaryOp") {
        form!(all, vector, "{name} {f}0, {f}1, {f}2", "float_binary {op} {size} A B");
    }
    for (name, op) in all.table("FloatMulOp") {
        form!(all, vector, "{name} {f}0, {f}1, {f}2, {f}3", "float_multiply {op} {size} A B C");
    }
    let other_bits = 96 - bits;
    form!(all, vector, "fcvt {other}0, {f}1", "fcvt (Size.S{other_bits}) A");
    for (s, sign) in SIGNS {
        for (r, _, int_size) in [32, 64].map(names) {
            form!(all, int, "fcvtz{s} {r}0, {f}1", "float_to_int {sign} {int_size} {size} A");
            form!(all, vector, "{s}cvtf {f}0, {r}1", "int_to_float {sign} {int_size} {size} XA");
        }
    }
    let number = if bits == 32 { (-1.5f32).to_bits().into() } else { (-1.5f64).to_bits() };
    form!(all, vector, "fmov {f}0, -1.5", "fmov_imm {size} (immediate {number})");
    form!(all, vector, "movi d0, 0", "movi_zero");
    form!(all, vector, "fmov {f}0, {r}1", "move_to_float {size} A");
    form!(all, int, "fmov {r}0, {f}1", "move_to_int {size} A");
}

/// The letter of a lane, its `Element`, and the lanes of a whole register.
fn lanes(bits: u32) -> (char, String, String) {
    let letter = ['B', 'H', 'S', 'D'][bits.ilog2() as usize - 3];
    (
        letter,
        format!("(Element.{letter})"),
        format!("{}{letter}", 128 / bits),
    )
}

/// Whether the instruction has lanes of this width.
fn exists(name: &str, bits: u32) -> bool {
    match name {
        "not" | "cnt" | "rbit" | "pmul" | "rev16" => bits == 8,
        "rev32" => bits < 32,
        "sqrdmulh" => bits == 16 || bits == 32,
        "mul" | "mla" | "mls" | "urhadd" | "smax" | "umax" | "smin" | "umin" | "umaxp"
        | "rev64" | "addv" | "uminv" => bits < 64,
        _ => true,
    }
}

#[rustfmt::skip]
fn vectors(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let ((_, lane, t), amount) = (lanes(bits), 1 + dice.below(bits - 1));
    for (name, op) in all.table("VectorLogicOp") {
        form!(all, vector, "{name} v0.16b, v1.16b, v2.16b", "vector_logic {op} VA VB");
    }
    for (name, op) in all.table("BlendOp") {
        form!(all, vector, "{name} v0.16b, v1.16b, v2.16b", "blend {op} VC VA VB");
    }
    for (name, op) in all.table_at("VectorUnaryOp", bits) {
        form!(all, vector, "{name} v0.{t}, v1.{t}", "vector_unary {op} {lane} VA");
    }
    for (name, op) in all.table("ZeroTestOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}, 0", "compare_lanes_with_zero {op} {lane} VA");
    }
    for (name, op) in all.table_at("VectorOp", bits) {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "vector_binary {op} {lane} VA VB");
    }
    for (name, op) in all.table_at("VectorMulOp", bits) {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "vector_multiply {op} {lane} VC VA VB");
    }
    for (name, op) in all.table("VectorShiftOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}, {amount}", "vector_shift {op} {lane} VA {amount}");
    }
    form!(all, vector, "sli v0.{t}, v1.{t}, {amount}", "sli {lane} VC VA {amount}");
}

#[rustfmt::skip]
fn float_vectors(all: &mut Forms, bits: u32, _: &mut Dice) {
    let ((_, _, t), (_, _, size)) = (lanes(bits), names(bits));
    for (name, op) in all.table("VectorFloatUnaryOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}", "vector_float_unary {op} {size} VA");
    }
    for (name, op) in all.table("VectorFloatOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "vector_float {op} {size} VA VB");
    }
    for (name, op) in all.table("VectorFloatMulOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "vector_float_multiply {op} {size} VC VA VB");
    }
    form!(all, vector, "fcvtl v0.2d, v1.2s", "resize_floats (ResizeOp.Fcvtl) VA");
    form!(all, vector, "fcvtn v0.2s, v1.2d", "resize_floats (ResizeOp.Fcvtn) VA");
}

#[rustfmt::skip]
fn widening(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let ((letter, lane, t), (_, _, long)) = (lanes(bits), lanes(2 * bits));
    let low = format!("{}{letter}", 64 / bits);
    let (high, two, half) = dice.pick(&[(false, "", &low), (true, "2", &t)]);
    for (s, sign) in SIGNS {
        let how = format!("{sign} {lane} {high}");
        for (name, op) in all.table("LongOp") {
            form!(all, vector, "{s}{name}{two} v0.{long}, v1.{half}, v2.{half}", "vector_long {op} {how} VA VB");
        }
        form!(all, vector, "{s}xtl{two} v0.{long}, v1.{half}", "extend_lanes {how} VA");
        form!(all, vector, "{s}addw{two} v0.{long}, v1.{long}, v2.{half}", "add_wide {how} VA VB");
        form!(all, vector, "{s}mlal{two} v0.{long}, v1.{half}, v2.{half}", "mlal {how} VC VA VB");
        form!(all, vector, "{s}addlp v0.{long}, v1.{t}", "addlp {sign} {lane} VA");
    }
    for (name, op) in all.table("NarrowOp") {
        form!(all, vector, "{name} v0.{low}, v1.{long}", "narrow_low {op} {lane} VA");
        form!(all, vector, "{name}2 v0.{t}, v1.{long}", "narrow_high {op} {lane} VC VA");
    }
    form!(all, vector, "sdot v0.4s, v1.16b, v2.16b", "sdot VC VA VB");
    form!(all, vector, "pmull v0.8h, v1.8b, v2.8b", "pmull (PolynomialOp.Pmull8) VA VB");
    form!(all, vector, "pmull v0.1q, v1.1d, v2.1d", "pmull (PolynomialOp.Pmull64) VA VB");
    form!(all, vector, "pmull2 v0.1q, v1.2d, v2.2d", "pmull (PolynomialOp.Pmull2) VA VB");
}

#[rustfmt::skip]
fn between_lanes(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let ((e, lane, t), (r, f, size)) = (lanes(bits), names(bits.max(32)));
    let (index, from, start) = (dice.below(128 / bits), dice.below(128 / bits), dice.below(16));
    form!(all, int, "umov {r}0, v1.{e}[{index}]", "umov {lane} VA {index}");
    if bits < 64 {
        form!(all, int, "smov x0, v1.{e}[{index}]", "smov {lane} VA {index}");
    }
    form!(all, vector, "fmov {f}0, {r}1", "move_to_vector {size} A");
    form!(all, vector, "dup {e}0, v1.{e}[{index}]", "isolate_lane {lane} VA {index}");
    form!(all, vector, "dup v0.{t}, {r}1", "dup {lane} A");
    form!(all, vector, "dup v0.{t}, v1.{e}[{index}]", "dup_lane {lane} VA {index}");
    form!(all, vector, "ins v0.{e}[{index}], {r}1", "ins {lane} VC {index} A");
    form!(all, vector, "ins v0.{e}[{index}], v1.{e}[{from}]", "ins_lane {lane} VC {index} VA {from}");
    for (name, op) in all.table_at("PairOp", bits) {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "pairwise {op} {lane} VA VB");
    }
    for (name, op) in all.table_at("AcrossOp", bits) {
        form!(all, vector, "{name} {e}0, v1.{t}", "across {op} {lane} true VA");
        form!(all, vector, "{name} b0, v1.8b", "across {op} (Element.B) false VA");
    }
    for (name, op) in all.table("PermuteOp") {
        form!(all, vector, "{name} v0.{t}, v1.{t}, v2.{t}", "permute {op} {lane} VA VB");
    }
    for (name, op) in all.table_at("MirrorOp", bits) {
        form!(all, vector, "{name} v0.{t}, v1.{t}", "mirror {op} {lane} VA");
    }
    form!(all, vector, "ext v0.16b, v1.16b, v2.16b, {start}", "ext VA VB {start}");
    form!(all, vector, "tbl v0.16b, {{v1.16b}}, v3.16b", "tbl VA VC");
    form!(all, vector, "tbl v0.16b, {{v1.16b, v2.16b}}, v3.16b", "tbl_of_two VA VB VC");
}

/// The instructions whose address is a register, here that of the word of memory.
#[rustfmt::skip]
fn at_a_register(all: &mut Forms, bits: u32, dice: &mut Dice) {
    let ((e, lane, t), (r, ..)) = (lanes(bits), names(bits.max(32)));
    let (suffix, index) = (["b", "h", "", ""][bits.ilog2() as usize - 3], dice.below(128 / bits));
    let word = "(word {m})";
    form!(all, vector, "ld1r {{v0.{t}}}, [x4]", "ld1r {lane} {word}");
    form!(all, vector, "ld1 {{v0.{e}}}[{index}], [x4]", "ld1 {lane} VC {index} {word}");
    form!(all, effect, "st1 {{v1.{e}}}[{index}], [x4]", "st1 {lane} VA {index} {word}");
    form!(all, int, "ldar{suffix} {r}0, [x4]", "ldar {lane} {word}");
    form!(all, effect, "stlr{suffix} {r}1, [x4]", "stlr {lane} A {word}");
    for (name, op) in all.table("UpdateOp") {
        form!(all, int, "{name}{suffix} {r}1, {r}0, [x4]", "update {op} {lane} {word} A");
    }
    for (register, expected) in [(2, "B"), (3, "C")] {
        form!(all, int, "mov x0, x{register}; casal{suffix} {r}0, {r}1, [x4]", "casal {lane} {word} {expected} A");
    }
}

/// Spells out the operands, whose short names stand alone.
fn with_operands(bindings: &str) -> String {
    let words = bindings.split_inclusive([' ', ')']).map(|word| {
        let (name, end) = word.split_at(word.len() - 1);
        let operand = match name {
            "A" => "{a}",
            "B" => "{b}",
            "C" => "{c}",
            "XA" => "(Exact {a})",
            "XB" => "(Exact {b})",
            "VA" => "(pair {c} {a})",
            "VB" => "(pair {a} {b})",
            "VC" => "(pair {b} {c})",
            other => other,
        };
        format!("{operand}{end}")
    });
    words.collect()
}

/// Three words whose lanes are all drawn as single operands are.
fn lanes_of(draw: fn(&mut Dice, u32) -> [u64; 3], dice: &mut Dice, bits: u32) -> [u64; 3] {
    (0..64).step_by(bits as usize).fold([0; 3], |words, lsb| {
        let lanes = draw(dice, bits);
        [0, 1, 2].map(|n| words[n] | (lanes[n] & u64::MAX >> (64 - bits)) << lsb)
    })
}

#[test]
fn each_instruction_agrees_with_the_machine() {
    type Group = fn(&mut Forms, u32, &mut Dice);
    type Draw = fn(&mut Dice, u32) -> [u64; 3];
    let int_lanes: Draw = |dice, bits| lanes_of(Dice::operands, dice, bits);
    let float_lanes: Draw = |dice, bits| lanes_of(Dice::floats, dice, bits);
    let groups: [(Group, Draw, &[u32], usize); 10] = [
        (arithmetic, Dice::operands, &[32, 64], 10),
        (bits_and_shifts, Dice::operands, &[32, 64], 10),
        (conditions, Dice::operands, &[32, 64], 10),
        (memory, Dice::operands, &[64], 12),
        (floats, Dice::floats, &[32, 64], 16),
        (vectors, int_lanes, &[8, 16, 32, 64], 3),
        (float_vectors, float_lanes, &[32, 64], 4),
        (widening, int_lanes, &[8, 16, 32], 3),
        (between_lanes, int_lanes, &[8, 16, 32, 64], 2),
        (at_a_register, Dice::operands, &[8, 16, 32, 64], 3),
    ];
    let rows = Rows::load(&isle_test_kit::repository().join("backends/aarch64/rows")).unwrap();
    let mut dice = Dice::default();
    let mut samples = vec![Sample {
        inputs: [0; 5],
        assembly: "clz x0, x1".into(),
        isle: with_operands(&int("count_leading (CountOp.Clz) (Size.S32) XA".into())),
    }];
    for (group, draw, widths, rounds) in groups {
        for bits in widths.repeat(rounds) {
            let mut forms = Forms {
                rows: &rows,
                made: Vec::new(),
            };
            group(&mut forms, bits, &mut dice);
            for (assembly, bindings) in forms.made {
                let [a, b, c] = draw(&mut dice, bits);
                samples.push(Sample {
                    inputs: [a, b, c, u64::from(dice.below(16)) << 28, c],
                    assembly: assembly.to_lowercase(),
                    isle: with_operands(&bindings),
                });
            }
        }
    }
    AARCH64.check(&samples);
}
