//! The spec of each x86-64 instruction against running it.

use std::sync::LazyLock;

use isle_rows::Rows;
use isle_test_kit::Dice;

use crate::machine::{Sample, Target};

/// The operands are in rax, rcx and rdx, and in xmm0 to xmm2. rsi points at the word of memory.
const X64: Target = Target {
    set: "x64",
    architecture: "x86_64",
    preamble: ".intel_syntax noprefix\n.section .note.GNU-stack",
    prologue: "mov rax, [rdi]; mov rcx, [rdi+8]; mov rdx, [rdi+16]; movq xmm0, rax; movq xmm1, rcx; movq xmm2, rdx; lea rsi, [rdi+32]; push [rdi+24]; popfq",
    epilogue: "pushfq; pop [rdi+64]; mov [rdi+40], rax; mov [rdi+48], rdx; movq [rdi+56], xmm0; ret",
    harness: "
        (macro (flags_in word) (struct (carry (bit! 0 word)) (parity (bit! 2 word)) (zero (bit! 6 word)) (sign (bit! 7 word)) (overflow (bit! 11 word))))
        (decl given_flags (u64) Unit) (extern constructor given_flags given_flags)
        (spec (given_flags word) (updates flags) (provide (= (next flags) (flags_in! word))))
        (decl partial saw_flags (u64) Unit) (extern constructor saw_flags saw_flags) (spec (saw_flags word) (match (= flags (flags_in! word))))
        (decl vector (u64 u64) Reg) (extern constructor vector vector) (spec (vector low high) (provide (fills! result (concat high low))))
        (decl partial saw_high (Reg u64) Unit) (extern constructor saw_high saw_high) (spec (saw_high reg bits) (match (= (held_high! reg) bits)))
        (decl at (u64) Amode) (extern constructor at at) (spec (at bits) (provide (holding! result bits)))",
};

const CONDITIONS: [&str; 16] = [
    "O", "No", "B", "Ae", "E", "Ne", "Be", "A", "S", "Ns", "P", "Np", "L", "Ge", "Le", "G",
];

/// Pairs of assembly and a binding of a `let`, which names its result `d` (rax), `e` (rdx) or `f` (xmm0).
fn forms(bits: u32, dice: &mut Dice) -> Vec<(String, String)> {
    let index = bits.ilog2() as usize - 3;
    let [a, c, pointer] = [
        ["al", "ax", "eax", "rax"],
        ["cl", "cx", "ecx", "rcx"],
        ["byte", "word", "dword", "qword"],
    ]
    .map(|names| names[index]);
    let (size, memory) = (format!("(Size.S{bits})"), format!("{pointer} ptr [rsi]"));
    let imm = (dice.number(bits.min(32)) as i32) << (32 - bits.min(32)) >> (32 - bits.min(32));
    let (imm_text, count) = (imm.to_string(), dice.below(70));
    let (in_reg, in_memory) = (
        (c, "Reg {b}".to_owned()),
        (&memory[..], "Mem (at {m})".to_owned()),
    );
    let immediate = (&imm_text[..], format!("Imm {imm}"));
    let (rm, rm_isle) = dice.pick(&[&in_reg, &in_memory]);
    let (ri, ri_isle) = dice.pick(&[&in_reg, &immediate]);
    let (rmi, rmi_isle) = dice.pick(&[&in_reg, &in_memory, &immediate]);
    let (rm_isle, ri_isle) = (format!("(RegMem.{rm_isle})"), format!("(RegImm.{ri_isle})"));
    let mut forms = Vec::new();
    macro_rules! form {
        ($assembly:literal, $isle:literal) => {
            forms.push((format!($assembly), format!($isle)))
        };
    }
    for op in rows("AluOp") {
        form!(
            "{op} {a}, {rmi}",
            "d (x64_alu (AluOp.{op}) {size} {{a}} (RegMemImm.{rmi_isle}))"
        );
        form!(
            "{op} {memory}, {ri}",
            "_ (x64_alu_memory (AluOp.{op}) {size} (at {{m}}) {ri_isle})"
        );
    }
    form!(
        "cmp {a}, {rmi}",
        "_ (x64_cmp {size} {{a}} (RegMemImm.{rmi_isle}))"
    );
    form!(
        "cmp {memory}, {ri}",
        "_ (x64_cmp_memory {size} (at {{m}}) {ri_isle})"
    );
    form!("test {rm}, {ri}", "_ (x64_test {size} {rm_isle} {ri_isle})");
    for op in rows("CarryOp") {
        form!(
            "{op} {a}, {rmi}",
            "d (x64_with_carry (CarryOp.{op}) {size} {{a}} (RegMemImm.{rmi_isle}))"
        );
    }
    for op in rows("ExchangeOp") {
        form!(
            "{op} {memory}, {a}",
            "d (x64_exchange (ExchangeOp.{op}) {size} (at {{m}}) {{a}})"
        );
    }
    let d = ["dl", "dx", "edx", "rdx"][index];
    form!(
        "lock cmpxchg {memory}, {d}",
        "d (x64_cmpxchg {size} (at {{m}}) {{a}} {{c}})"
    );
    form!(
        "lock xor {memory}, {ri}",
        "_ (x64_lock_alu (AluOp.Xor) {size} (at {{m}}) {ri_isle})"
    );
    for op in rows("ShiftOp") {
        form!(
            "{op} {a}, cl",
            "d (x64_shift (ShiftOp.{op}) {size} {{a}} (RegImm.Reg {{b}}))"
        );
        form!(
            "{op} {a}, {count}",
            "d (x64_shift (ShiftOp.{op}) {size} {{a}} (RegImm.Imm {count}))"
        );
    }
    for op in rows("UnaryOp") {
        form!("{op} {a}", "d (x64_unary (UnaryOp.{op}) {size} {{a}})");
        form!(
            "{op} {memory}",
            "_ (x64_unary_memory (UnaryOp.{op}) {size} (at {{m}}))"
        );
    }
    form!(
        "mov {memory}, {ri}",
        "_ (x64_store {size} (at {{m}}) {ri_isle})"
    );
    form!("sbb {a}, {a}", "d (x64_carry_mask {size})");
    let sum = if bits == 64 { "rax" } else { "eax" };
    form!("crc32 {sum}, {rm}", "d (x64_crc32c {size} {{a}} {rm_isle})");
    let zero_extend = if bits < 32 { "movzx" } else { "mov" };
    form!(
        "{zero_extend} {sum}, {rm}",
        "d (x64_movzx {size} {rm_isle})"
    );
    if bits < 64 {
        form!("movsx rax, {rm}", "d (x64_movsx {size} {rm_isle})");
    }
    let fill = ["cbw", "cwd", "cdq", "cqo"][index];
    for (mul, div) in [("Mul", "Div"), ("Imul", "Idiv")] {
        if bits == 8 {
            form!(
                "{mul} {rm}",
                "d (x64_mul_byte (MulOp.{mul}) {{a}} {rm_isle})"
            );
            form!(
                "{div} {c}",
                "d (x64_divide_byte (DivOp.{div}) {{a}} {{b}} $INT_OVF)"
            );
        } else {
            form!(
                "{mul} {rm}",
                "both (x64_mul_wide (MulOp.{mul}) {size} {{a}} {rm_isle})"
            );
            form!(
                "{div} {c}",
                "both (x64_divide (DivOp.{div}) {size} {{a}} {{c}} {{b}} $INT_OVF)"
            );
        }
    }
    if bits <= 16 {
        form!("movsx eax, {rm}", "d (x64_movsx32 {size} {rm_isle})");
    }
    if bits >= 16 {
        form!("{fill}", "e (x64_sign_fill {size} {{a}})");
        form!(
            "{fill}; idiv {c}",
            "both (x64_divide (DivOp.Idiv) {size} {{a}} (x64_sign_fill {size} {{a}}) {{b}} $INT_OVF)"
        );
        form!(
            "xor edx, edx; div {c}",
            "both (x64_divide (DivOp.Div) {size} {{a}} (reg 0) {{b}} $INT_OVF)"
        );
        form!("imul {a}, {rm}", "d (x64_imul {size} {{a}} {rm_isle})");
    }
    if bits >= 32 {
        form!(
            "imul {a}, {rm}, {imm}",
            "d (x64_imul_imm {size} {rm_isle} {imm})"
        );
        form!("bt {a}, {c}", "_ (x64_bt {size} {{a}} (RegImm.Reg {{b}}))");
        form!(
            "bt {a}, {count}",
            "_ (x64_bt {size} {{a}} (RegImm.Imm {count}))"
        );
        let (shift, scalar, mov) = (
            dice.below(4),
            ["s", "d"][index - 2],
            ["movd", "movq"][index - 2],
        );
        let scale = 1 << shift;
        form!(
            "lea {a}, [rax+rcx*{scale}+{imm}]",
            "d (x64_lea {size} (Amode.Sum (Base.Reg {{a}}) (Index.Scaled {{b}} {shift}) {imm}))"
        );
        form!("bswap {a}", "d (x64_bswap {size} {{a}})");
        form!(
            "rorx {a}, {rm}, {count}",
            "d (x64_rorx {size} {rm_isle} {count})"
        );
        for op in rows("CountOp") {
            form!(
                "{op} {a}, {rm}",
                "d (x64_count (CountOp.{op}) {size} {rm_isle})"
            );
        }
        for op in rows("LowestBitOp") {
            form!(
                "{op} {a}, {rm}",
                "d (x64_lowest_bit (LowestBitOp.{op}) {size} {rm_isle})"
            );
        }
        for op in rows("MaskOp") {
            form!(
                "{op} {a}, {a}, {rm}",
                "d (x64_mask (MaskOp.{op}) {size} {{a}} {rm_isle})"
            );
        }
        for op in rows("ByCountOp") {
            form!(
                "{op} {a}, {rm}, {a}",
                "d (x64_by_count (ByCountOp.{op}) {size} {rm_isle} {{a}})"
            );
        }
        for cc in CONDITIONS {
            form!("set{cc} al", "d (x64_set (CC.{cc}))");
        }
        let (cc, other) = (dice.pick(&CONDITIONS), dice.pick(&CONDITIONS));
        form!(
            "cmov{cc} {a}, {rm}",
            "d (x64_cmov (CC.{cc}) {size} {{a}} {rm_isle})"
        );
        form!(
            "mov eax, 1; j{cc} 1f; mov eax, 2; 1:",
            "_ (x64_branch (CC.{cc}) (successor 0) (successor 1))"
        );
        form!(
            "mov eax, 1; j{cc} 1f; j{other} 1f; mov eax, 2; 1:",
            "_ (x64_branch_either (CC.{cc}) (CC.{other}) (successor 0) (successor 1))"
        );
        form!(
            "movs{scalar} xmm0, {memory}",
            "f (x64_float_load {size} (at {{m}}))"
        );
        form!(
            "movs{scalar} {memory}, xmm0",
            "_ (x64_float_store {size} (at {{m}}) {{a}})"
        );
        form!("{mov} xmm0, {c}", "f (x64_to_float_reg {size} {{b}})");
        form!("{mov} {a}, xmm1", "d (x64_to_int_reg {size} {{b}})");
        for op in rows("FloatBitsOp") {
            form!(
                "{op}ps xmm0, xmm1",
                "f (x64_float_bits (FloatBitsOp.{op}) {{a}} {{b}})"
            );
        }
    }
    if bits == 64 {
        let wide = dice.number(64);
        form!("xor eax, eax", "d (x64_zero)");
        form!("mov rax, {wide}", "d (x64_mov_imm {wide})");
        form!("xorps xmm0, xmm0", "f (x64_float_zero)");
        form!("pclmulqdq xmm0, xmm1, 0", "f (x64_clmul false {{a}} {{b}})");
        form!(
            "pclmulqdq xmm0, xmm1, 0; psrldq xmm0, 8",
            "f (x64_clmul true {{a}} {{b}})"
        );
        if host_has("gfni") {
            form!(
                "gf2p8affineqb xmm0, xmm1, 0",
                "f (x64_gf2p8affine {{a}} {{b}})"
            );
        }
    }
    forms
}

/// As `forms`, for the instructions that compute with floats.
fn float_forms(bits: u32, dice: &mut Dice) -> Vec<(String, String)> {
    let (s, other, pointer) = if bits == 32 {
        ("s", "d", "dword")
    } else {
        ("d", "s", "qword")
    };
    let (size, memory) = (format!("(Size.S{bits})"), format!("{pointer} ptr [rsi]"));
    let (rm, rm_isle) = dice.pick(&[
        ("xmm1", "(RegMem.Reg {b})"),
        (&memory, "(RegMem.Mem (at {m}))"),
    ]);
    let mut forms = Vec::new();
    macro_rules! form {
        ($assembly:literal, $isle:literal) => {
            forms.push((format!($assembly), format!($isle)))
        };
    }
    form!(
        "ucomis{s} xmm0, {rm}",
        "_ (x64_ucomis {size} {{a}} {rm_isle})"
    );
    for op in rows("FloatOp") {
        form!(
            "{op}s{s} xmm0, {rm}",
            "f (x64_float (FloatOp.{op}) {size} {{a}} {rm_isle})"
        );
        form!(
            "v{op}s{s} xmm0, xmm2, {rm}",
            "f (x64_float (FloatOp.{op}) {size} {{c}} {rm_isle})"
        );
    }
    form!(
        "sqrts{s} xmm0, xmm0",
        "f (x64_float_unary (FloatUnaryOp.Sqrt) {size} {{a}})"
    );
    form!(
        "cvts{s}2s{other} xmm0, xmm0",
        "f (x64_float_unary (FloatUnaryOp.Convert) {size} {{a}})"
    );
    for (mode, op) in ["Nearest", "Floor", "Ceil", "Trunc"]
        .into_iter()
        .enumerate()
    {
        form!(
            "rounds{s} xmm0, xmm0, {mode}",
            "f (x64_round (Rounding.{op}) {size} {{a}})"
        );
    }
    for op in rows("FmaOp") {
        form!(
            "vf{op}213s{s} xmm0, xmm2, {rm}",
            "f (x64_fma (FmaOp.{op}) {size} {{a}} {{c}} {rm_isle})"
        );
    }
    for (op, merge, is_max) in [("Min", "or", false), ("Max", "and", true)] {
        form!(
            "ucomis{s} xmm0, xmm1; jne 1f; jp 2f; {merge}ps xmm0, xmm1; jmp 3f; \
             2: adds{s} xmm0, xmm1; jmp 3f; 1: {op}s{s} xmm0, xmm1; 3:",
            "f (x64_float_extreme {is_max} {size} {{a}} {{b}})"
        );
    }
    for (int, a) in [("(Size.S32)", "eax"), ("(Size.S64)", "rax")] {
        form!(
            "cvtsi2s{s} xmm0, {a}",
            "f (x64_int_to_float {int} {size} {{a}})"
        );
        form!(
            "cvtts{s}2si {a}, xmm1",
            "d (x64_float_to_int {size} {int} {{b}})"
        );
    }
    forms
}

/// Feature names as Linux gives them, with no underscores.
fn host_has(feature: &str) -> bool {
    static FEATURES: LazyLock<String> = LazyLock::new(|| {
        std::fs::read_to_string("/proc/cpuinfo")
            .unwrap_or_default()
            .replace('_', "")
    });
    FEATURES
        .split_whitespace()
        .any(|name| name.eq_ignore_ascii_case(feature))
}

/// The rows of a table that this machine can run. So a new row is checked with no edit here.
fn rows(table: &str) -> impl Iterator<Item = &'static str> {
    static ROWS: LazyLock<Rows> = LazyLock::new(|| {
        Rows::load(&isle_test_kit::repository().join("backends/x64/rows")).unwrap()
    });
    let table = ROWS.tables.iter().find(|each| each.name == table).unwrap();
    let is_lacking = |feature: &String| feature.starts_with("Avx512") && !host_has(feature);
    let usable = table
        .rows
        .iter()
        .filter(move |row| !row.needs.iter().any(is_lacking));
    usable.map(|row| row.name.as_str())
}

/// As `forms`, on the vectors `x`, `y` and `z`, which are in xmm0 to xmm2. `v` names xmm0 as a result.
fn vector_forms(dice: &mut Dice) -> Vec<(String, String)> {
    let (imm, count) = (dice.below(256), dice.below(70));
    let mut forms = Vec::new();
    macro_rules! form {
        ($assembly:literal, $isle:literal) => {
            forms.push((format!($assembly), format!($isle)))
        };
    }
    for op in rows("Packed") {
        form!("v{op} xmm0, xmm0, xmm1", "v (x64_packed (Packed.{op}) x y)");
    }
    for op in rows("PackedImm") {
        let imm = match op {
            "Cmpps" | "Cmppd" => imm % 8,
            "Insertps" => imm & 0xf0,
            "Palignr" => imm % 40,
            _ => imm,
        };
        form!(
            "{op} xmm0, xmm1, {imm}",
            "v (x64_packed_imm (PackedImm.{op}) x y {imm})"
        );
    }
    for op in rows("LaneShift") {
        let isle = format!("x64_shift_lanes (LaneShift.{op}) x");
        form!(
            "v{op} xmm0, xmm0, {count}",
            "v ({isle} (RegImm.Imm {count}))"
        );
        form!("v{op} xmm0, xmm0, xmm1", "v ({isle} y)");
    }
    for op in rows("ByteShift") {
        let count = count % 20;
        form!(
            "{op} xmm0, {count}",
            "v (x64_shift_bytes (ByteShift.{op}) x {count})"
        );
    }
    for op in rows("PackedUnary") {
        form!(
            "v{op} xmm0, xmm1",
            "v (x64_packed_unary (PackedUnary.{op}) (VecLen.Xmm) y)"
        );
    }
    for op in rows("ToDoubles") {
        form!(
            "{op} xmm0, xmm1",
            "v (x64_to_doubles (ToDoubles.{op}) (VecLen.Xmm) y)"
        );
    }
    for op in rows("Permute") {
        form!(
            "{op} xmm0, xmm1, {imm}",
            "v (x64_permute (Permute.{op}) y {imm})"
        );
    }
    for op in rows("BroadcastOp") {
        form!(
            "{op} xmm0, xmm1",
            "v (x64_broadcast (BroadcastOp.{op}) (VecLen.Xmm) y)"
        );
    }
    for op in rows("Blend") {
        form!(
            "{op} xmm0, xmm0, xmm1, xmm2",
            "v (x64_blend (Blend.{op}) x y z)"
        );
    }
    for op in rows("SignsOp") {
        form!("{op} eax, xmm1", "d (x64_signs (SignsOp.{op}) y)");
    }
    for (insert, extract) in rows("InsertOp").zip(rows("ExtractOp")) {
        let (a, c) = if insert == "Pinsrq" {
            ("rax", "rcx")
        } else {
            ("eax", "ecx")
        };
        form!(
            "{insert} xmm0, {c}, {imm}",
            "v (x64_insert (InsertOp.{insert}) x {{b}} {imm})"
        );
        form!(
            "{extract} {a}, xmm1, {imm}",
            "d (x64_extract (ExtractOp.{extract}) y {imm})"
        );
    }
    for (s, size) in [("s", "(Size.S32)"), ("d", "(Size.S64)")] {
        for op in rows("FloatOp") {
            form!(
                "{op}p{s} xmm0, xmm1",
                "v (x64_packed_float (FloatOp.{op}) {size} x y)"
            );
        }
        for op in rows("FmaOp") {
            form!(
                "vf{op}213p{s} xmm0, xmm1, xmm2",
                "v (x64_packed_fma (FmaOp.{op}) {size} x y z)"
            );
        }
        for (mode, name) in ["Nearest", "Floor", "Ceil", "Trunc"]
            .into_iter()
            .enumerate()
        {
            form!(
                "roundp{s} xmm0, xmm1, {mode}",
                "v (x64_packed_round (Rounding.{name}) {size} y)"
            );
        }
    }
    form!("ptest xmm0, xmm1", "_ (x64_ptest x y)");
    form!("movd xmm0, ecx", "v (x64_to_vector (Size.S32) {{b}})");
    form!(
        "pcmpeqd xmm0, xmm0",
        "v (x64_vector_fill (VecLen.Xmm) true)"
    );
    form!("pclmulqdq xmm0, xmm1, 0", "v (x64_clmul_lanes false x y)");
    form!("pclmulqdq xmm0, xmm1, 17", "v (x64_clmul_lanes true x y)");
    if host_has("gfni") {
        form!("gf2p8affineqb xmm0, xmm1, 0", "v (x64_map_bytes x y)");
    }
    if host_has("avx512vbmi") {
        form!(
            "vpternlogd xmm0, xmm1, xmm2, {imm}",
            "v (x64_ternary_logic x y z {imm})"
        );
        form!("vpermi2b xmm0, xmm1, xmm2", "v (x64_permute_two x y z)");
    }
    forms.extend(length_forms(imm));
    forms
}

/// As `vector_forms`, for the instructions that cross blocks. A 256-bit operand is `x` and `y` joined,
/// and each half of a 256-bit result is a sample of its own.
fn length_forms(imm: u32) -> Vec<(String, String)> {
    const JOIN: &str = "vinserti128 ymm3, ymm0, xmm1, 1";
    const JOINED: &str = "(x64_join (VecLen.Ymm) x y)";
    let mut forms = Vec::new();
    let mut long = vec![
        (
            format!("{JOIN}; vpermq ymm0, ymm3, {imm}"),
            format!("(x64_permute_quarters {JOINED} {imm})"),
        ),
        (
            format!("{JOIN}; vpackuswb ymm0, ymm3, ymm3"),
            format!("(x64_packed (Packed.Packuswb) {JOINED} {JOINED})"),
        ),
        (
            format!("{JOIN}; vshufps ymm0, ymm3, ymm3, {imm}"),
            format!("(x64_packed_imm (PackedImm.Shufps) {JOINED} {JOINED} {imm})"),
        ),
        (
            "vcvtdq2pd ymm0, xmm1".into(),
            "(x64_to_doubles (ToDoubles.Cvtdq2pd) (VecLen.Ymm) y)".into(),
        ),
    ];
    let sizes = [("b", 8), ("w", 16), ("d", 32), ("q", 64)];
    for (index, (narrow, from)) in sizes.into_iter().enumerate() {
        for (wide, to) in &sizes[index + 1..] {
            for (sign, signed) in [("z", false), ("s", true)] {
                let name = format!("vpmov{sign}x{narrow}{wide}");
                let isle = format!("x64_extend {signed} (Size.S{from}) (Size.S{to})");
                forms.push((
                    format!("{name} xmm0, xmm1"),
                    format!("v ({isle} (VecLen.Xmm) y)"),
                ));
                long.push((
                    format!("{name} ymm0, xmm1"),
                    format!("({isle} (VecLen.Ymm) y)"),
                ));
            }
            if host_has("avx512bw") {
                let isle = format!("v (x64_truncate (Size.S{to}) (Size.S{from}) y)");
                forms.push((format!("vpmov{wide}{narrow} xmm0, xmm1"), isle));
            }
        }
    }
    for (assembly, isle) in long {
        forms.push((
            assembly.clone(),
            format!("v (low_part (VecLen.Xmm) {isle})"),
        ));
        forms.push((
            assembly + "; vextracti128 xmm0, ymm0, 1",
            format!("v (x64_upper_half {isle})"),
        ));
    }
    for op in rows("SignsOp") {
        forms.push((
            format!("{JOIN}; v{op} eax, ymm3"),
            format!("d (x64_signs (SignsOp.{op}) {JOINED})"),
        ));
    }
    forms
}

/// Gives a form of `vector_forms` three vectors whose lanes are edge cases of `bits` bits.
fn vector_sample(assembly: &str, binding: &str, bits: u32, dice: &mut Dice) -> Sample {
    let (mut loads, mut vectors) = (String::new(), String::new());
    for (number, name) in ["x", "y", "z"].into_iter().enumerate() {
        let mut lane = |index| (dice.number(bits) & u64::MAX >> (64 - bits)) << (index * bits);
        let [low, high]: [u64; 2] = [(); 2].map(|()| (0..64 / bits).map(&mut lane).sum());
        loads += &format!(
            "mov r8, {low}; movq xmm{number}, r8; mov r8, {high}; pinsrq xmm{number}, r8, 1; "
        );
        vectors += &format!("({name} (vector {low} {high})) ");
    }
    let assembly = format!("{loads}{assembly}; pextrq rdx, xmm0, 1");
    let mut sample = sample(assembly, binding, dice.operands(64), dice);
    sample.isle.insert_str(0, &vectors);
    sample
}

fn sample(assembly: String, binding: &str, [a, b, c]: [u64; 3], dice: &mut Dice) -> Sample {
    let flags = u64::from(dice.below(1 << 12) & 0b1000_1100_0101);
    let seen = match binding.split_once(' ').unwrap() {
        ("d", _) => "(_ Unit (saw d {0}))",
        ("e", _) => "(_ Unit (saw e {1}))",
        ("f", _) => "(_ Unit (saw f {2}))",
        ("v", _) => "(_ Unit (saw v {2})) (_ Unit (saw_high v {1}))",
        ("both", _) => "(_ Unit (saw (low_half both) {0})) (_ Unit (saw (high_half both) {1}))",
        (_, call) if call.starts_with("(x64_branch") => "(_ Unit (saw_branch {0}))",
        _ => "",
    };
    let isle = format!("({binding}) {seen}");
    Sample {
        inputs: [a, b, c, flags, b],
        assembly,
        isle,
    }
}

#[test]
fn each_instruction_agrees_with_the_machine() {
    let mut dice = Dice::default();
    let mut samples = vec![sample(
        "not eax".into(),
        "d (x64_unary (UnaryOp.Not) (Size.S64) (reg 0))",
        [0; 3],
        &mut dice,
    )];
    for bits in [8, 16, 32, 64].repeat(12) {
        for (assembly, inst) in forms(bits, &mut dice) {
            samples.push(sample(assembly, &inst, dice.operands(bits), &mut dice));
        }
    }
    for bits in [32, 64].repeat(20) {
        for (assembly, inst) in float_forms(bits, &mut dice) {
            samples.push(sample(assembly, &inst, dice.floats(bits), &mut dice));
        }
    }
    for bits in [8, 16, 32, 64].repeat(2) {
        for (assembly, binding) in vector_forms(&mut dice) {
            samples.push(vector_sample(&assembly, &binding, bits, &mut dice));
        }
    }
    X64.check(&samples);
}
