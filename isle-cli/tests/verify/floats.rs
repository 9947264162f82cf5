//! The floating-point operators of specs.

use crate::run::verify;

const OPERATIONS: &str = "
    (type F (primitive F)) (model F (type (bv 32)))
    (model ONE (const #x3f800000)) (extern const $ONE F)
    (model ZERO (const (fp.+zero 32))) (extern const $ZERO F)
    (model MINUS_ZERO (const (fp.-zero 32))) (extern const $MINUS_ZERO F)
    (decl multi exactly (F) F) (spec (exactly x) (provide (= result x)))
    (decl multi up_to_nan (F) F)
    (spec (up_to_nan x) (provide (if (fp.isNaN x) (fp.isNaN result) (= result x))))";

/// Declares each as a pattern and a constructor.
fn terms(meanings: &[(&str, &str, &str)]) -> String {
    let declare = |(name, params, meaning): &(&str, &str, &str)| {
        let types = "F ".repeat(params.split_whitespace().count());
        format!(
            "(decl {name} ({types}) F) (extern extractor {name} is_{name}) (extern constructor {name} {name})
             (spec ({name} {params}) (provide (= result {meaning})))\n"
        )
    };
    meanings.iter().map(declare).collect()
}

#[test]
fn no_proof_rests_on_what_the_standard_leaves_open() {
    let terms = terms(&[
        ("add", "a b", "(fp.add a b)"),
        ("sub", "a b", "(fp.sub a b)"),
        ("mul", "a b", "(fp.mul a b)"),
        ("min", "a b", "(fp.min a b)"),
        ("neg", "a", "(fp.neg a)"),
        ("floor", "a", "(fp.floor a)"),
        ("nan", "", "(fp.NaN 32)"),
        ("via_double", "a", "(to_fp_from_fp 32 (to_fp_from_fp 64 a))"),
        ("to_int", "a", "(fp.to_sbv 32 a)"),
        ("to_int_by_64", "a", "(extract 31 0 (fp.to_sbv 64 a))"),
    ]);
    let rules = "
        (rule proved_same (exactly (add x y)) (add x y))
        (rule proved_swap (up_to_nan (add x y)) (add y x))
        (rule refuted_swapped_payloads (exactly (add x y)) (add y x))
        (rule proved_times_one (up_to_nan (mul x $ONE)) x)
        (rule refuted_signalling_nan (exactly (mul x $ONE)) x)
        (rule proved_plus_minus_zero (up_to_nan (add x $MINUS_ZERO)) x)
        (rule refuted_plus_zero (up_to_nan (add x $ZERO)) x)
        (rule proved_subtraction (up_to_nan (add x (neg y))) (sub x y))
        (rule refuted_sign_of_nan (exactly (add x (neg y))) (sub x y))
        (rule proved_two_signs (up_to_nan (mul (neg x) (neg y))) (mul x y))
        (rule refuted_order_of_zeros (up_to_nan (min x y)) (min y x))
        (rule proved_floor_twice (up_to_nan (floor (floor x))) (floor x))
        (rule proved_round_trip (up_to_nan (via_double x)) x)
        (rule refuted_quieted (exactly (via_double x)) x)
        (rule proved_some_nan (up_to_nan (nan)) (nan))
        (rule refuted_another_nan (exactly (nan)) (nan))
        (rule refuted_out_of_range (exactly (to_int x)) (to_int_by_64 x))";
    for solver in ["z3", "cvc5"] {
        let text = format!("{OPERATIONS}{terms}{rules}");
        verify(&text, &["--solver", solver, "--timeout", "120"]).matches_names();
    }
}
