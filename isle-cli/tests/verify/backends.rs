//! The proofs of our own rules, and that they notice faults.

use std::fs;
use std::path::{Path, PathBuf};

use isle_codegen::Manifest;

use crate::run::{Run, Verdict, verify_with};

/// The files of a rule set with its specs: `simplify`, `swar`, `x64` or `aarch64`.
pub fn files(set: &str) -> Vec<PathBuf> {
    let manifest = Manifest::load(&isle_corpus::repository().join("backends/isle.toml"))
        .unwrap_or_else(|_| panic!("the manifest is not valid"));
    manifest
        .sets
        .into_iter()
        .find(|listed| listed.name == set)
        .unwrap()
        .files
}

/// The text, with each run of white space as one space.
fn squeezed(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let code = text.lines().map(|line| line.split(';').next().unwrap());
    code.flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Verifies one rule of a copy of the set, in which `wrong` stands for `right`.
fn with_fault(set: &str, rule: &str, right: &str, wrong: &str) -> Run {
    let (faulty, rest): (Vec<_>, Vec<_>) = files(set)
        .into_iter()
        .partition(|path| squeezed(path).contains(right));
    assert_eq!(faulty.len(), 1, "`{right}` must be in one file of {set}");
    verify_with(
        &rest,
        &squeezed(&faulty[0]).replace(right, wrong),
        &["--rule", rule, "--timeout", "120"],
    )
}

fn refutes(set: &str, rule: &str, right: &str, wrong: &str) {
    let run = with_fault(set, rule, right, wrong);
    assert_eq!(
        (run.code, &run.of(rule).word[..]),
        (1, "refuted"),
        "{wrong}: {}",
        run.stderr
    );
    assert!(run.stderr.contains("counterexample"));
}

#[test]
fn an_unmasked_shift_count_is_refuted() {
    refutes(
        "x64",
        "shift_right",
        "(RegImm.Reg (masked_count ty count))",
        "(RegImm.Reg count)",
    );
    refutes(
        "aarch64",
        "ishl",
        "(shift_left_by ty x (count_reg ty count))",
        "(shift_left_by ty x count)",
    );
}

#[test]
fn the_wrong_extension_of_a_divisor_is_refuted() {
    refutes(
        "x64",
        "udiv_narrow",
        "(x64_quotient false (Size.S32) (zext x) (x64_imm 0) (zext y)",
        "(x64_quotient false (Size.S32) (zext x) (x64_imm 0) (sext y)",
    );
    refutes(
        "aarch64",
        "udiv",
        "(iconst _ (u64_nonzero _))) (exact sign y))",
        "(iconst _ (u64_nonzero _))) (exact (Sign.Signed) y))",
    );
}

#[test]
fn a_32_bit_shift_folded_into_an_address_is_refuted() {
    refutes(
        "x64",
        "amode_plain",
        "(rule amode_unindexed",
        "(rule folded 9 (amode_of_sum (iadd _ base (uextend _ (scaled index shift))) offset)
           (amode_of_base base (Index.Scaled (zext index) (u64_as_u8 shift)) offset))
         (rule amode_unindexed",
    );
    refutes(
        "aarch64",
        "amode_indexed",
        "(rule index_extended",
        "(rule folded 9 (index access (uextend _ (ishl $I32 x (iconst _ k))))
           (when (u32_eq (shift_count $I32 k) (access_log2 access)))
           (Index x (Extend.Uxtw) true))
         (rule index_extended",
    );
}

#[test]
fn a_funnel_shift_by_zero_is_refuted() {
    refutes(
        "aarch64",
        "funnel_shift",
        "(u32_eq (shift_count ty a) (bits_above ty (shift_count ty b)))",
        "(u64_eq (u64_wrapping_add a b) (u32_as_u64 (ty_bits ty)))",
    );
}

#[test]
fn the_other_shipped_faults_in_values_are_refuted() {
    refutes(
        "x64",
        "leading_zeros_narrow",
        "(RegMem.Reg (zext x))",
        "(RegMem.Reg x)",
    );
    refutes(
        "x64",
        "sub",
        "(u32_eq (ty_bits ty) (size_bits size))",
        "(u32_le (ty_bits ty) (size_bits size))",
    );
    refutes(
        "aarch64",
        "sdiv_narrow",
        "(outside (Sign.Signed) ty (Size.S32) q)",
        "(outside (Sign.Signed) $I32 (Size.S32) q)",
    );
    refutes(
        "simplify",
        "shl_shl",
        "(u32_wrapping_add (shift_count ty a) (shift_count ty b))",
        "(shift_count ty (u64_wrapping_add a b))",
    );
}

/// The generated constructors of the IR have no specs. A helper's rule may be used by slow rules only.
fn may_be_unspecified(verdict: &Verdict) -> bool {
    verdict.file.ends_with("ir/isle/construct.isle")
        || verdict.reason.contains("no proof makes use")
}

#[test]
fn faults_in_float_rules_are_refuted() {
    refutes(
        "aarch64",
        "fmsub",
        "(float_multiply (FloatMulOp.Fmsub) ty",
        "(float_multiply (FloatMulOp.Fnmsub) ty",
    );
    refutes(
        "aarch64",
        "fcvt_to_uint",
        "(holds (Cond.Ls) (float_compare",
        "(holds (Cond.Mi) (float_compare",
    );
    refutes(
        "x64",
        "float_sub",
        "(float_binary (FloatOp.Sub) ty x y)",
        "(float_commuting (FloatOp.Sub) ty x y)",
    );
    refutes(
        "x64",
        "float_min",
        "(x64_float_extreme (FloatOp.Min) (exact_size ty) x y)",
        "(x64_float (FloatOp.Min) (exact_size ty) x (put_in_reg y))",
    );
    refutes(
        "x64",
        "from_unsigned_64",
        "whole (RegMemImm.Imm 1))",
        "whole (RegMemImm.Imm 0))",
    );
    refutes(
        "simplify",
        "expand_ceil",
        "(fcopysign ty (fadd ty near (one_if ty (FloatCC.Lt) near x)) x)",
        "(fadd ty near (one_if ty (FloatCC.Lt) near x))",
    );
}

/// The time limit is for a busy machine; these queries take a second or two at most.
fn proves_the_quick_rules(set: &str) {
    let run = verify_with(
        &files(set),
        "",
        &[
            "--exclude-tag",
            "slow",
            "--timeout",
            "60",
            "--allow-unknown",
        ],
    );
    let is_fine = |verdict: &&Verdict| {
        verdict.word == "proved" || verdict.word == "unspecified" && may_be_unspecified(verdict)
    };
    let others: Vec<String> = run
        .verdicts
        .iter()
        .filter(|verdict| !is_fine(verdict))
        .map(|verdict| format!("{} {}: {}", verdict.word, verdict.rule, verdict.reason))
        .collect();
    assert!(
        run.code == 0 && others.is_empty(),
        "{others:#?}\n{}",
        run.stderr
    );
    eprintln!("{set}: {}", run.summary);
}

#[test]
fn the_simplifier_is_right() {
    proves_the_quick_rules("simplify");
}

#[test]
fn the_swar_rules_are_right() {
    proves_the_quick_rules("swar");
}

#[test]
fn the_x64_rules_are_right() {
    proves_the_quick_rules("x64");
}

#[test]
fn the_aarch64_rules_are_right() {
    proves_the_quick_rules("aarch64");
}
