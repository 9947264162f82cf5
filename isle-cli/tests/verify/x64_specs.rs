//! The spec of each x86-64 instruction against running it.

use crate::machine::{Sample, Target};
use crate::samples::Dice;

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
        (decl at (u64) Amode) (extern constructor at at) (spec (at bits) (provide (holding! result bits)))",
};

const CONDITIONS: [&str; 16] = [
    "O", "No", "B", "Ae", "E", "Ne", "Be", "A", "S", "Ns", "P", "Np", "L", "Ge", "Le", "G",
];

/// Pairs of assembly and an `MInst`, which writes `d` (rax), `e` (rdx) or `f` (xmm0).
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
    for op in ["Add", "Sub", "And", "Or", "Xor", "Cmp", "Test"] {
        match op {
            "Cmp" | "Test" => form!(
                "{op} {a}, {rmi}",
                "Compare (AluOp.{op}) {size} {{a}} (RegMemImm.{rmi_isle})"
            ),
            _ => form!(
                "{op} {a}, {rmi}",
                "Alu (AluOp.{op}) {size} d {{a}} (RegMemImm.{rmi_isle})"
            ),
        }
        form!(
            "{op} {memory}, {ri}",
            "AluMem (AluOp.{op}) {size} (at {{m}}) {ri_isle}"
        );
    }
    for op in ["Shl", "Shr", "Sar", "Rol", "Ror"] {
        form!(
            "{op} {a}, cl",
            "Shift (ShiftOp.{op}) {size} d {{a}} (RegImm.Reg {{b}})"
        );
        form!(
            "{op} {a}, {count}",
            "Shift (ShiftOp.{op}) {size} d {{a}} (RegImm.Imm {count})"
        );
    }
    form!("neg {a}", "Unary (UnaryOp.Neg) {size} d {{a}}");
    form!("not {a}", "Unary (UnaryOp.Not) {size} d {{a}}");
    form!("mov {memory}, {ri}", "Store {size} (at {{m}}) {ri_isle}");
    form!("sbb {a}, {a}", "CarryMask {size} d");
    let sum = if bits == 64 { "rax" } else { "eax" };
    form!("crc32 {sum}, {rm}", "Crc32c {size} d {{a}} {rm_isle}");
    let (zero_extend, sign_extend) = [
        ("movzx", "movsx"),
        ("movzx", "movsx"),
        ("mov", "movsxd"),
        ("mov", "mov"),
    ][index];
    form!(
        "{zero_extend} {sum}, {rm}",
        "Extend false {size} (Size.S32) d {rm_isle}"
    );
    form!(
        "{sign_extend} rax, {rm}",
        "Extend true {size} (Size.S64) d {rm_isle}"
    );
    let fill = ["cbw", "cwd", "cdq", "cqo"][index];
    for (signed, prefix) in [(false, ""), (true, "i")] {
        form!(
            "{prefix}mul {rm}",
            "MulWide {signed} {size} d e {{a}} {rm_isle}"
        );
        form!(
            "{prefix}div {c}",
            "Div {signed} {size} d e {{a}} {{c}} {{b}} $INT_OVF"
        );
    }
    if bits <= 16 {
        form!(
            "movsx eax, {rm}",
            "Extend true {size} (Size.S32) d {rm_isle}"
        );
    }
    if bits >= 16 {
        form!("{fill}", "SignFill {size} e {{a}}");
        form!(
            "{fill}; idiv {c}",
            "Div true {size} d e {{a}} (x64_sign_fill {size} {{a}}) {{b}} $INT_OVF"
        );
        form!(
            "xor edx, edx; div {c}",
            "Div false {size} d e {{a}} (reg 0) {{b}} $INT_OVF"
        );
        form!("imul {a}, {rm}", "Mul {size} d {{a}} {rm_isle}");
        form!("imul {a}, {rm}, {imm}", "MulImm {size} d {rm_isle} {imm}");
        form!("bt {a}, {c}", "BitTest {size} {{a}} (RegImm.Reg {{b}})");
        form!(
            "bt {a}, {count}",
            "BitTest {size} {{a}} (RegImm.Imm {count})"
        );
    }
    if bits >= 32 {
        let (shift, scalar, mov) = (
            dice.below(4),
            ["s", "d"][index - 2],
            ["movd", "movq"][index - 2],
        );
        let scale = 1 << shift;
        form!(
            "lea {a}, [rax+rcx*{scale}+{imm}]",
            "Lea {size} d (Amode.Sum (Base.Reg {{a}}) (Index.Scaled {{b}} {shift}) {imm})"
        );
        form!("bswap {a}", "Unary (UnaryOp.Bswap) {size} d {{a}}");
        form!("rorx {a}, {rm}, {count}", "Rorx {size} d {rm_isle} {count}");
        for op in [
            "Bsf", "Bsr", "Tzcnt", "Lzcnt", "Popcnt", "Blsi", "Blsr", "Blsmsk",
        ] {
            form!("{op} {a}, {rm}", "Bits (BitOp.{op}) {size} d {rm_isle}");
        }
        for op in ["Andn", "Pdep", "Pext"] {
            form!(
                "{op} {a}, {a}, {rm}",
                "Vex (VexOp.{op}) {size} d {{a}} {rm_isle}"
            );
        }
        for op in ["Shlx", "Shrx", "Sarx", "Bzhi"] {
            form!(
                "{op} {a}, {rm}, {a}",
                "Vex (VexOp.{op}) {size} d {{a}} {rm_isle}"
            );
        }
        for cc in CONDITIONS {
            form!("set{cc} al", "Set (CC.{cc}) d");
        }
        let (cc, other) = (dice.pick(&CONDITIONS), dice.pick(&CONDITIONS));
        form!(
            "cmov{cc} {a}, {rm}",
            "Cmov (CC.{cc}) {size} d {{a}} {rm_isle}"
        );
        form!(
            "mov eax, 1; j{cc} 1f; mov eax, 2; 1:",
            "Branch (CC.{cc}) (successor 0) (successor 1)"
        );
        form!(
            "mov eax, 1; j{cc} 1f; j{other} 1f; mov eax, 2; 1:",
            "BranchEither (CC.{cc}) (CC.{other}) (successor 0) (successor 1)"
        );
        form!(
            "movs{scalar} xmm0, {memory}",
            "FloatLoad {size} f (at {{m}})"
        );
        form!(
            "movs{scalar} {memory}, xmm0",
            "FloatStore {size} (at {{m}}) {{a}}"
        );
        form!("{mov} xmm0, {c}", "ToFloatReg {size} f {{b}}");
        form!("{mov} {a}, xmm1", "ToIntReg {size} d {{b}}");
        for (name, op) in [
            ("andp", "And"),
            ("andnp", "AndNot"),
            ("orp", "Or"),
            ("xorp", "Xor"),
        ] {
            form!(
                "{name}{scalar} xmm0, xmm1",
                "Float (FloatOp.{op}) {size} false f {{a}} (RegMem.Reg {{b}})"
            );
        }
    }
    if bits == 64 {
        let wide = dice.number(64);
        form!("xor eax, eax", "Zero d");
        form!("mov rax, {wide}", "Imm d {wide}");
        form!("xorps xmm0, xmm0", "FloatZero f");
        form!("pclmulqdq xmm0, xmm1, 0", "Clmul false f {{a}} {{b}}");
        form!(
            "pclmulqdq xmm0, xmm1, 0; psrldq xmm0, 8",
            "Clmul true f {{a}} {{b}}"
        );
        if has_gfni() {
            form!("gf2p8affineqb xmm0, xmm1, 0", "Gf2p8affine f {{a}} {{b}}");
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
        "FloatCompare {size} {{a}} {rm_isle}"
    );
    for op in ["Add", "Sub", "Mul", "Div", "Min", "Max"] {
        form!(
            "{op}s{s} xmm0, {rm}",
            "Float (FloatOp.{op}) {size} false f {{a}} {rm_isle}"
        );
        form!(
            "v{op}s{s} xmm0, xmm2, {rm}",
            "Float (FloatOp.{op}) {size} true f {{c}} {rm_isle}"
        );
    }
    form!(
        "sqrts{s} xmm0, xmm0",
        "FloatUnary (FloatUnaryOp.Sqrt) {size} f {{a}}"
    );
    form!(
        "cvts{s}2s{other} xmm0, xmm0",
        "FloatUnary (FloatUnaryOp.Convert) {size} f {{a}}"
    );
    for (mode, op) in ["Nearest", "Floor", "Ceil", "Trunc"]
        .into_iter()
        .enumerate()
    {
        form!(
            "rounds{s} xmm0, xmm0, {mode}",
            "FloatUnary (FloatUnaryOp.{op}) {size} f {{a}}"
        );
    }
    for op in ["Madd", "Msub", "Nmadd", "Nmsub"] {
        form!(
            "vf{op}213s{s} xmm0, xmm2, {rm}",
            "Fma (FmaOp.{op}) {size} f {{a}} {{c}} {rm_isle}"
        );
    }
    for (op, merge) in [("Min", "or"), ("Max", "and")] {
        form!(
            "ucomis{s} xmm0, xmm1; jne 1f; jp 2f; {merge}ps xmm0, xmm1; jmp 3f; \
             2: adds{s} xmm0, xmm1; jmp 3f; 1: {op}s{s} xmm0, xmm1; 3:",
            "FloatExtreme (FloatOp.{op}) {size} f {{a}} {{b}}"
        );
    }
    for (int, a) in [("(Size.S32)", "eax"), ("(Size.S64)", "rax")] {
        form!("cvtsi2s{s} xmm0, {a}", "IntToFloat {int} {size} f {{a}}");
        form!("cvtts{s}2si {a}, xmm1", "FloatToInt {size} {int} d {{b}}");
    }
    forms
}

fn has_gfni() -> bool {
    std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|features| features.contains(" gfni"))
}

fn sample(assembly: String, inst: &str, [a, b, c]: [u64; 3], dice: &mut Dice) -> Sample {
    let flags = u64::from(dice.below(1 << 12) & 0b1000_1100_0101);
    let mut seen = String::new();
    for (index, name) in ["d", "e", "f"]
        .into_iter()
        .enumerate()
        .filter(|(_, name)| inst.split(' ').any(|word| word == *name))
    {
        seen += &format!(" (_ Unit (saw {name} {{{index}}}))");
    }
    if inst.starts_with("Branch") {
        seen += " (_ Unit (saw_branch {0}))";
    }
    let isle = format!(
        "(d Reg (new_int_reg)) (e Reg (new_int_reg)) (f Reg (new_float_reg)) (_ Unit (emit (MInst.{inst}))){seen}"
    );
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
        "Unary (UnaryOp.Not) (Size.S64) d (reg 0)",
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
    X64.check(&samples);
}
