//! The proofs of our own rules, and that they notice faults.

use std::fs;
use std::path::Path;

use isle_verify::{Selection, Verdict};

use crate::prove::{files, prove};

/// The text, with each run of white space as one space.
fn squeezed(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let code = text.lines().map(|line| line.split(';').next().unwrap());
    code.flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The rule must be refuted in a copy of the set, in which `wrong` stands for `right`.
fn refutes(set: &str, rule: &str, right: &str, wrong: &str) {
    let (faulty, rest): (Vec<_>, Vec<_>) = files(set)
        .into_iter()
        .partition(|path| squeezed(path).contains(right));
    assert_eq!(faulty.len(), 1, "`{right}` must be in one file of {set}");
    let selection = Selection {
        rules: vec![rule.into()],
        ..Selection::default()
    };
    let text = squeezed(&faulty[0]).replace(right, wrong);
    let proofs = prove(&rest, &text, &selection, &[]);
    let proof = proofs.iter().find(|proof| proof.rule == rule).unwrap();
    assert_eq!(proof.verdict.word(), "refuted", "{wrong}: {}", proof.reason);
    assert!(
        proofs
            .iter()
            .any(|proof| proof.reason.contains("counterexample"))
    );
}

#[test]
fn an_unmasked_shift_count_is_refuted() {
    refutes(
        "x64",
        "shift_right",
        "(x64_shift op size x (masked_count ty count))",
        "(x64_shift op size x (RegImm.Reg count))",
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
        "udiv",
        "(zext x) (x64_zero) (zext y)",
        "(zext x) (x64_zero) (sext y)",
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
        "folded",
        "(rule amode_unindexed",
        "(rule folded 9 (amode_of_sum (iadd _ base (uextend _ (scaled index @ (value_type $I32) 2))) offset)
           (amode_of_base base (Index.Scaled (x64_movzx (Size.S32) (put_in_reg index)) 2) offset))
         (rule amode_unindexed",
    );
    refutes(
        "aarch64",
        "amode_indexed",
        "(rule index_extended",
        "(rule folded 9 (index element (uextend _ (ishl $I32 x (iconst _ k))))
           (when (u32_eq (shift_count $I32 k) (log2_bytes element)))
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

#[test]
fn faults_in_division_by_a_reciprocal_are_refuted() {
    for wrong in [
        "(unsigned_scale ty x (signed_reciprocal ty d))",
        "(signed_scale ty x (unsigned_reciprocal ty d))",
        "(unsigned_scale ty (ineg ty x) (unsigned_reciprocal ty d))",
    ] {
        let right = "(unsigned_scale ty x (unsigned_reciprocal ty d))";
        refutes("simplify", "unsigned_quotient_by_reciprocal", right, wrong);
    }
}

/// An excuse lets a rule go unproved, but samples still find its faults.
#[test]
fn faults_in_excused_rules_are_refuted() {
    refutes(
        "simplify",
        "unsigned_scale_65",
        "(count_const (u32_wrapping_sub shift 1))",
        "(count_const shift)",
    );
    refutes(
        "simplify",
        "product_lane_sums_four",
        "(lane_product x y n 3)",
        "(lane_product x y n 2)",
    );
    refutes(
        "simplify",
        "expand_pext",
        "(pack ty (band ty x mask) mask",
        "(pack ty x mask",
    );
    refutes(
        "swar",
        "moved_by_pext",
        "(u64_trailing_zeros to)))",
        "(u64_trailing_zeros from)))",
    );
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
        "(x64_float_extreme false (exact_size ty) x y)",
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

/// `left_out` names the rules of helpers that only slow rules call.
fn proves_the_quick_rules(set: &str, left_out: &str) {
    let proofs = prove(&files(set), "", &Selection::default(), &["slow"]);
    let mut unused = Vec::new();
    for proof in proofs.iter().filter(|proof| !proof.verdict.is_proved()) {
        let is_unused = !proof.has_spec && matches!(proof.verdict, Verdict::Unspecified(_));
        assert!(is_unused, "{}: {}", proof.rule, proof.reason);
        unused.push(&*proof.rule);
    }
    assert_eq!(unused.join(" "), left_out);
    eprintln!("{set}: {} proved", proofs.len() - unused.len());
}

#[test]
fn the_simplifier_is_right() {
    proves_the_quick_rules("simplify", "pack_done pack_round unpack_done unpack_round");
}

#[test]
fn the_rules_for_wide_types_are_right() {
    proves_the_quick_rules("wide", "");
}

#[test]
fn the_swar_rules_are_right() {
    proves_the_quick_rules("swar", "");
}

#[test]
fn the_x64_rules_are_right() {
    proves_the_quick_rules(
        "x64",
        "carryless_mul carryless_mul_high map_bytes operand_stays_in_vector operand_moves_to_vector \
         vector_of_one vector_of_two halves_in_mantissas",
    );
}

#[test]
fn the_aarch64_rules_are_right() {
    proves_the_quick_rules("aarch64", "swapped blanked");
}
