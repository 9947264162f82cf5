//! What rules and specs mean to the verifier. Each rule's name says which verdict it must get.

use crate::run::{Run, verify};

fn check(text: &str) -> Run {
    let run = verify(text, &[]);
    run.matches_names();
    run
}

/// Values of any width, as Cranelift models them.
const VALUES: &str = "
    (type Value (primitive Value)) (model Value (type (bv)))
    (type Type (primitive Type)) (model Type (type (struct (bits Int))))
    (extern const $I8 Type) (model I8 (const (struct (bits 8))))
    (form binary ((args (named Type) (bv 8) (bv 8)) (ret (bv 8))) ((args (named Type) (bv 64) (bv 64)) (ret (bv 64))))
    (decl add (Type Value Value) Value) (extern extractor add add) (extern constructor add make_add)
    (spec (add ty x y) (provide (= result (bvadd x y)) (= (:bits ty) (widthof result))))
    (instantiate add binary) (commutative add 1 2)
    (decl sub (Type Value Value) Value) (extern extractor sub sub) (extern constructor sub make_sub)
    (spec (sub ty x y) (provide (= result (bvsub x y)) (= (:bits ty) (widthof result))))
    (decl lit (Type u64) Value) (extern extractor lit lit) (extern constructor lit make_lit)
    (spec (lit ty k) (provide (= result (conv_to (:bits ty) k))))
    (instantiate lit ((args (named Type) (bv 64)) (ret (bv 8))) ((args (named Type) (bv 64)) (ret (bv 64))))
    (decl multi simplify (Value) Value)
    (spec (simplify x) (provide (= result x)))";

#[test]
fn every_instantiated_width_counts() {
    let run = check(&format!(
        "{VALUES}
        (rule proved_cancel (simplify (comm (add _ (sub _ x y) y))) x)
        (rule refuted_swapped (simplify (sub ty x y)) (sub ty y x))
        (rule refuted_at_64_only (simplify (add ty x (add _ y y))) (add ty x (add ty (add ty y y) (lit ty 256))))
        (rule proved_at_8 (simplify (add $I8 x y)) (add $I8 (add $I8 x y) (lit $I8 256)))
        (rule refuted_ill_typed_at_64 (simplify (add ty x y)) (add ty (add ty x y) (lit $I8 0)))"
    ));
    assert_eq!(
        (run.code, &run.summary[..]),
        (1, "2 proved, 3 refuted, 0 unknown, 0 unspecified")
    );
}

#[test]
fn a_macro_means_its_spec_if_it_has_one() {
    check(&format!(
        "{VALUES}
        (decl raw (Value) Value) (extern extractor raw raw)
        (decl negated (Value) Value) (extractor (negated x) (raw x))
        (spec (negated x) (provide (= result (bvneg x))))
        (decl twice (Value) Value) (extractor (twice x) (add _ x x))
        (rule proved_by_spec (simplify (negated (negated x))) x)
        (rule proved_by_expansion (simplify (sub _ (twice x) x)) x)
        (rule refuted_one_alternative (simplify (sub _ (or (twice x) (negated x)) x)) x)
        (rule unspecified_extractor (simplify (raw x)) x)"
    ));
}

#[test]
fn earlier_rules_are_known_to_have_failed_only_where_a_spec_says_when() {
    check(
        "(use std)
        (decl low (u8) u8) (extern extractor low low)
        (spec (low x) (match (bvult result #x10)) (provide (= x result)))
        (decl maybe_low (u8) u8) (extern extractor maybe_low maybe_low)
        (spec (maybe_low x) (provide (= x result) (bvult result #x10)))
        (decl pure partial low_by_rule (u8) u8) (rule (low_by_rule (low x)) x)
        (macro (is_low x) (bvult x #x10))
        (decl f (u8) bool) (spec (f x) (provide (= result (is_low! x))))
        (rule proved_first 1 (f (low _)) true) (rule proved_rest (f _) false)
        (decl g (u8) bool) (spec (g x) (provide (= result (is_low! x))))
        (rule proved_maybe 1 (g (maybe_low _)) true) (rule refuted_after_maybe (g _) false)
        (decl h (u8) bool) (spec (h x) (provide (= result (is_low! x))))
        (rule proved_guard 1 (h x) (if-let _ (low_by_rule x)) true) (rule proved_after_helper (h _) false)
        (decl i (u8) bool) (spec (i x) (provide (= result (bvult x #x02))))
        (rule proved_specific (i (or 0 1)) true) (rule proved_general (i _) false)
        (decl j (u8) bool) (spec (j x) (provide (= result (is_low! x))))
        (rule proved_part 1 (j (low x)) (when (u8_ne x 3)) true) (rule refuted_at_3 (j _) false)
        (decl multi k (u8) bool) (spec (k x) (provide (= result (is_low! x))))
        (rule proved_multi (k (low _)) true) (rule refuted_multi_has_no_order (k _) false)",
    );
}

#[test]
fn equal_models_need_not_be_equal_values() {
    check(
        "(type Type (primitive Type)) (model Type (type (struct (bits Int))))
        (extern const $I32 Type) (model I32 (const (struct (bits 32))))
        (extern const $F32 Type) (model F32 (const (struct (bits 32))))
        (decl f (Type) bool) (spec (f ty) (provide (= result (= (:bits ty) 32))))
        (rule proved_int 1 (f $I32) true) (rule refuted_by_float (f _) false)
        (decl g (Type) bool) (spec (g ty) (provide (= result (= (:bits ty) 32))))
        (rule proved_trusted 1 (g $I32) true) (rule proved_after_trusted (g _) false)
        (attr rule proved_trusted (veri priority))
        (type Value (primitive Value)) (model Value (type (bv 8)))
        (decl h (Value Value) bool) (spec (h x y) (provide (= result (= x y))))
        (rule proved_same 1 (h x x) true) (rule refuted_different_nodes (h _ _) false)
        (decl i (u8 u8) bool) (spec (i x y) (provide (= result (= x y))))
        (rule proved_same_number 1 (i x x) true) (rule proved_different_numbers (i _ _) false)",
    );
}

#[test]
fn contradictions_prove_nothing() {
    let run = check(
        "(use std)
        (decl multi f (u8) u8) (spec (f x) (provide (= result x)))
        (rule unknown_guards (f x) (when (u8_lt x 3)) (when (u8_gt x 9)) 0)
        (decl never (u8) u8) (extern constructor never never)
        (spec (never x) (provide (bvult result x) (bvugt result x)))
        (rule unknown_callee (f x) (never x))
        (decl picky (u8) u8) (extern constructor picky picky)
        (spec (picky x) (provide (= result #x00) (= x result)))
        (rule unknown_callee_chooses_its_input (f x) (picky x))
        (decl g (u8) u8) (spec (g x) (require false) (provide false))
        (rule unknown_root (g x) x)
        (type V (primitive V)) (model V (type (bv)))
        (decl narrow (V) V) (extern constructor narrow narrow)
        (spec (narrow x) (provide (= result x) (=> (= (widthof x) 16) (bvult (bvor result (bvnot x)) x))))
        (decl h (V) V) (spec (h x) (provide (= result x)))
        (rule unknown_at_one_width (h x) (narrow x))",
    );
    assert!(
        run.verdicts
            .iter()
            .all(|verdict| verdict.reason.contains("contradict")),
        "{}",
        run.stderr
    );
    assert_eq!(run.code, 1);
}

#[test]
fn a_provide_may_define_only_what_an_extern_has_left_open() {
    check(
        "(use std)
        (type Reg (primitive Reg)) (model Reg (type (bv 8)))
        (decl new () Reg) (extern constructor new new) (spec (new))
        (decl set (Reg u8) u8) (extern constructor set set) (spec (set reg x) (provide (= reg x) (= result x)))
        (decl pure is_zero (Reg) bool) (extern constructor is_zero is_zero) (spec (is_zero reg) (provide (= result (= reg #x00))))
        (decl wrapped () Reg) (spec (wrapped)) (rule proved_wrapper (wrapped) (new))
        (decl multi hold (u8) Reg) (spec (hold x) (provide (= result x)))
        (rule proved_new (hold x) (let ((r Reg (new)) (_ u8 (set r x))) r))
        (rule unknown_set_twice (hold x) (let ((r Reg (new)) (_ u8 (set r x)) (_ u8 (set r 0))) r))
        (rule unknown_tested_first (hold x) (let ((r Reg (new))) (match (is_zero r) (true (let ((_ u8 (set r x))) r)) (false (let ((_ u8 (set r x))) r)))))
        (rule unknown_from_rules (hold x) (let ((r Reg (wrapped)) (_ u8 (set r x))) r))
        (type Pair (struct u8 u8))
        (decl below (u8) Pair) (extern extractor infallible below below) (spec (below b) (provide (bvult b (:0 result))))
        (decl first (Pair) u8) (spec (first p) (provide (not (= (:0 p) #x00))))
        (rule unknown_extractor_chooses_its_input (first (below b)) b)
        (decl pure is_small (u8) bool) (extern constructor is_small is_small) (spec (is_small x) (provide (bvult x #x04)))
        (decl partial clamp (u8) u8) (spec (clamp x) (provide (bvult result #x04)))
        (rule proved_if_true 1 (clamp x) (when (is_small x)) x) (rule refuted_if_false (clamp x) x)",
    );
}

#[test]
fn lanes_and_lists_of_widths() {
    let run = check(
        "(type V (primitive V)) (model V (type (bv (8 128))))
        (form shapes ((args (bv 16) (bv 16)) (ret (bv 16))) ((args (bv 8 x 2) (bv 8 x 2)) (ret (bv 8 x 2))))
        (decl add (V V) V) (extern extractor add add) (extern constructor add make_add) (instantiate add shapes)
        (spec (add a b) (provide (= result (lanemap ((a a) (b b)) (bvadd a b)))))
        (decl double (V) V) (extern constructor double double)
        (spec (double a) (provide (= (lanesof result) (lanesof a)) (= result (bvadd a a))))
        (decl pure is_scalar (V) bool) (extern constructor is_scalar is_scalar)
        (spec (is_scalar a) (provide (= result (= (lanesof a) 1))))
        (decl pure has_zero (V) bool) (extern constructor has_zero has_zero)
        (spec (has_zero a) (provide (= result (any_lanes ((a a)) (= a (int2bv (widthof a) 0))))))
        (decl multi simplify (V) V) (spec (simplify x) (provide (= result x)))
        (rule proved_swap (simplify (add a b)) (add b a))
        (rule refuted_carry_between_lanes (simplify (add a a)) (double a))
        (rule proved_scalar (simplify (add a a)) (when (is_scalar a)) (double a))
        (rule refuted_one_zero_lane (simplify (add a b)) (when (has_zero b)) a)
        (rule proved_listed (simplify x) x)",
    );
    assert_eq!(run.of("proved_swap").reason, "at 16, 8 x 2 bits");
    assert_eq!(run.of("proved_scalar").reason, "at 16 bits");
    assert_eq!(run.of("proved_listed").reason, "at 8, 128 bits");
}

#[test]
fn a_requirement_is_proved_from_what_came_before_it() {
    let run = check(
        "(use std)
        (decl pure inverse (u8) u8) (extern constructor inverse inverse)
        (spec (inverse x) (require (= (extract 0 0 x) #b1)) (provide (= (bvmul x result) #x01)))
        (decl multi f (u8) u8) (spec (f x) (provide true))
        (rule proved_odd (f x) (inverse (u8_or x 1)))
        (rule refuted_any (f x) (inverse x))",
    );
    assert!(run.stderr.contains("does not meet what `inverse` requires"));
}

#[test]
fn a_call_that_is_not_made_cannot_fail() {
    check(
        "(use std)
        (decl partial f (u8) u8) (spec (f x) (provide (bvult result #xff)))
        (rule refuted_unused (f x) (let ((a u8 (u8_checked_add x 1)) (_ u8 (u8_not a))) x))
        (decl partial g (u8) u8) (spec (g x) (provide (bvult result #xff)))
        (rule proved_used (g x) (let ((a u8 (u8_checked_add x 1))) (u8_wrapping_sub a 1)))
        (decl partial h (u8) u8) (spec (h x) (match (= x #x01)) (provide true))
        (rule refuted_outside_match (h x) x)",
    );
}

#[test]
fn helpers_are_expanded_and_share_their_callers_fate() {
    let run = check(
        "(use std)
        (decl clamp (u8) u8)
        (rule proved_high 1 (clamp x) (when (u8_gt x 9)) 9) (rule proved_low (clamp x) x)
        (decl f (u8) u8) (spec (f x) (provide (bvule result #x09)))
        (rule proved_caller (f x) (clamp x))
        (decl leaky (u8) u8)
        (rule unknown_culprit 1 (leaky 77) 10) (rule proved_innocent (leaky _) 0)
        (decl g (u8) u8) (spec (g x) (provide (bvule result #x09)))
        (rule refuted_caller (g x) (leaky x))
        (decl alone (u8) u8) (rule unspecified_alone (alone x) x)
        (decl rec down (u8) u8)
        (rule 1 (down 0) 0) (rule (down x) (down (u8_wrapping_sub x 1)))
        (decl multi h (u8) u8) (spec (h x) (provide (= result #x00)))
        (rule unknown_unbounded (h x) (down x)) (rule proved_bounded (h _) (down 40))
        (decl rec sum (u8 u8) u8) (spec (sum a b) (provide (= result (bvadd a b))))
        (rule proved_base 1 (sum a 0) a) (rule proved_by_induction (sum a b) (sum (u8_wrapping_add a 1) (u8_wrapping_sub b 1)))
        (decl vague (u8) u8) (spec (vague x) (provide true)) (attr vague (veri chain)) (rule (vague _) 0)
        (rule proved_by_chaining (h x) (vague x))",
    );
    assert!(run.stderr.contains("by way of `unknown_culprit`"));
}

#[test]
fn enums_structs_integers_and_match() {
    check(
        "(use std)
        (type Shape (enum Dot (Line (length u8)) (Box (width u8) (height u8))))
        (type Pair (struct (low u8) (high u8)))
        (macro (area shape) (match shape ((Shape.Box w h) (bvmul w h)) ((Line length) #x00) ((Dot) #x00)))
        (decl multi area (Shape) u8) (spec (area shape) (provide (= result (area! shape))))
        (rule proved_match (area shape) (match shape ((Shape.Box w h) (u8_wrapping_mul h w)) (_ 0)))
        (rule refuted_arm (area shape) (match shape ((Shape.Box w h) (u8_wrapping_mul h w)) ((Shape.Line n) n) (_ 0)))
        (decl multi square (u8) Shape) (spec (square n) (provide (?Box result) (Box? result) (= result (Shape.Box n n))))
        (rule proved_built (square n) (Shape.Box n n)) (rule refuted_field (square n) (Shape.Box n 1))
        (decl multi flip (Pair) Pair) (spec (flip p) (provide (= result (struct (high (:low p)) (low (:high p))))))
        (rule proved_struct (flip (Pair a b)) (Pair b a)) (rule refuted_struct (flip p) p)
        (type N (primitive N)) (model N (type Int))
        (decl after (N) N) (extern constructor after after) (spec (after n) (provide (> result n)))
        (decl multi grow (N) N) (spec (grow n) (provide (>= result (+ n 2))))
        (rule proved_integers (grow n) (after (after n))) (rule refuted_integers (grow n) (after n))
        (region ast) (type E (region ast) (enum (Neg (e E)) (Zero))) (model E (type (bv 8)))
        (spec (E.Neg e) (provide (= result (bvneg e))))
        (decl multi s (E) E) (spec (s e) (provide (= result e)))
        (rule proved_tree (s (E.Neg (E.Neg e))) e) (rule refuted_tree (s (E.Neg e)) e) (rule unspecified_variant (s e @ (E.Zero)) e)",
    );
}

#[test]
fn what_a_spec_leaves_open_can_be_anything() {
    let run = check(
        "(decl widen (u8) u16) (extern constructor widen widen) (spec (widen x) (provide (= result (conv_to 16 x))))
        (decl low (u8) u16) (spec (low x) (provide (= (extract 7 0 result) x))) (rule proved_low_bits (low x) (widen x))
        (decl all (u8) u16) (spec (all x) (provide (= result (zero_ext 16 x)))) (rule refuted_high_bits (all x) (widen x))
        (decl top (u16) u8) (extern constructor top top) (spec (top x) (provide (with (rest) (= (concat result rest) x))))
        (decl byte (u16) u8) (spec (byte x) (provide (= result (extract 15 8 x)))) (rule proved_with (byte x) (top x))
        (decl pick (u8) u8) (extern constructor pick pick) (spec (pick x) (provide (= result (switch x (#x00 #x05) (#x01 #x05)))))
        (decl five (u8) u8) (spec (five x) (provide (= result #x05)))
        (rule proved_case 1 (five x @ (or 0 1)) (pick x)) (rule refuted_no_case (five x) (pick x))
        (decl odd (u8) u8) (extern constructor odd odd) (spec (odd x) (provide (= result (fp.rem x x))))
        (decl multi any (u8) u8) (spec (any x) (provide true)) (rule unknown_operator (any x) (odd x))
        (decl typo (u8) u8) (spec (typo x) (provide (= result #x0000))) (rule unknown_ill_typed (typo x) x)
        (macro (forever x) (forever! x)) (decl loops (u8) u8) (spec (loops x) (provide (forever! x))) (rule unknown_macro (loops x) x)
        (decl hash (u8) u8) (extern constructor hash hash) (spec (hash x) (provide (= result (uninterpreted h 8 x))))
        (decl multi same (u8 u8) u8) (spec (same x y) (require (bvule x y) (bvule y x)) (provide (= result (uninterpreted h 8 x))))
        (rule proved_function (same _ y) (hash y)) (rule refuted_function (same _ _) (hash 0))",
    );
    assert!(
        run.of("unknown_operator")
            .reason
            .contains("no operator `fp.rem`")
    );
}

#[test]
fn states() {
    check(
        "(state trapped (type Bool) (default (not trapped)))
        (decl risky (u8) u8) (extern constructor risky risky)
        (spec (risky x) (modifies trapped fails) (provide (= fails (= x #x00)) (=> fails trapped)))
        (decl multi safe (u8) u8) (spec (safe x) (provide (not trapped)))
        (rule proved_default (safe x) x) (rule proved_condition (safe _) (risky 1)) (rule refuted_modified (safe x) (risky x))
        (state count (type (bv 8)))
        (decl tick (u8) u8) (extern constructor tick tick)
        (spec (tick x) (updates count) (provide (= (next count) (bvadd count #x01))))
        (decl partial twice (u8) u8) (spec (twice x) (updates count) (provide (= (next count) (bvadd count #x02))))
        (rule proved_in_sequence (twice 0) (tick (tick 0))) (rule refuted_once (twice 1) (tick 1))
        (decl still (u8) u8) (spec (still x) (provide true)) (rule refuted_undeclared_update (still x) (tick x))
        (decl peek () bool) (extern constructor peek peek) (spec (peek) (provide (= result trapped)))
        (decl foresee (u8) bool) (spec (foresee x) (provide (= result (= x #x00))))
        (rule unknown_read_before_modified (foresee x) (let ((old bool (peek)) (_ u8 (risky x))) old))
        (decl denial (u8) u8) (extern constructor denial denial) (spec (denial x) (provide (not trapped)))
        (rule unknown_extern_denies_a_trap (safe x) (denial (risky x)))",
    );
}

#[test]
fn calls_are_proved_in_the_order_that_they_run() {
    let run = check(
        "(use std)
        (decl pure quot (u8) u8) (extern constructor quot quot)
        (spec (quot x) (require (not (= x #x00))) (provide (bvult result #x10)))
        (decl emit (u8) u8) (extern constructor emit emit) (spec (emit x) (require (not (= x #x00))))
        (decl partial f (u8 u8) u8) (spec (f way x) (provide true))
        (rule refuted_guarded_too_late (f 0 x) (let ((q u8 (u8_checked_div 9 x)) (r u8 (quot x))) (u8_or r q)))
        (rule proved_guarded_in_time (f 1 x) (let ((r u8 (quot x)) (q u8 (u8_checked_div 9 x))) (u8_or q r)))
        (rule refuted_effect_comes_first (f 2 x) (let ((q u8 (u8_checked_div 9 x)) (_ u8 (emit x))) q))
        (decl zero (u8) u8) (spec (zero x) (provide (= result #x00)))
        (rule proved_equal_calls_are_one (zero _) (u8_wrapping_sub (quot 1) (quot 1)))
        (state s (type (bv 8)))
        (decl pure get () u8) (extern constructor get get) (spec (get) (provide (= result s)))
        (decl set (u8) u8) (extern constructor set set) (spec (set v) (updates s) (provide (= (next s) v)))
        (decl swap (u8) u8) (spec (swap v) (updates s) (provide (= result s) (= (next s) v)))
        (rule unknown_pure_read (swap v) (let ((old u8 (get)) (_ u8 (set v))) old))",
    );
    assert!(run.of("unknown_pure_read").reason.contains("at any time"));
}

#[test]
fn no_width_is_passed_over() {
    check(
        "(type V (primitive V)) (model V (type (bv)))
        (decl zero () V) (extern constructor zero zero) (spec (zero) (provide (= result (int2bv (widthof result) 0))))
        (decl add (V V) V) (extern constructor add add) (spec (add a b) (provide (= result (bvadd a b))))
        (decl low8 (V) V) (extern constructor low8 low8) (spec (low8 a) (provide (= result (extract 7 0 a))))
        (decl multi copy (bool V) V) (spec (copy c v) (provide (= result v)))
        (instantiate copy ((args Bool (bv 32)) (ret (bv 32))))
        (rule proved_after_a_guess (copy _ v) (add v (zero)))
        (rule unknown_arm_after_a_guess (copy c v) (let ((s V (add v (zero)))) (match c (true s) (false (low8 s)))))
        (type Ty (enum A B)) (decl ty_of (V) Ty) (extern constructor ty_of ty_of) (spec (ty_of v) (provide true))
        (decl sized (Ty) V) (extern constructor sized sized)
        (spec (sized t) (provide (= result (zero_ext (match t ((A) 8) ((B) 16)) #x00))))
        (decl multi byte (V) V) (spec (byte v) (provide (= result #x00)))
        (rule refuted_width_from_a_call (byte v) (sized (ty_of v)))
        (rule unknown_width_from_a_call_after_a_guess (byte _) (sized (ty_of (zero))))
        (decl picky (V) V) (extern constructor picky picky)
        (spec (picky a) (provide (= result a) (= a (int2bv (widthof a) 0))))
        (decl clear (V) V) (spec (clear v) (provide (= result (int2bv (widthof v) 0))))
        (rule unknown_callee_chooses_its_input (clear v) (picky v))
        (decl to_64 (V) V) (spec (to_64 v) (provide (= result v))) (rule proved_at_usual_widths (to_64 v) v)
        (decl wide (V) V) (spec (wide v) (provide (= result v))) (instantiate wide ((args (bv 128)) (ret (bv 128))))
        (rule proved_by_the_callees_rules (wide v) (to_64 v))
        (decl id (V) V) (spec (id a) (require (not (= a #x00))) (provide (= result a)))
        (instantiate id ((args (bv 8)) (ret (bv 8))) ((args (bv 32)) (ret (bv 32))))
        (rule unknown_ill_typed_at_a_listed_width (id a) (low8 a))
        (type Imm (primitive u16)) (model Imm (type (bv 12)))
        (decl multi nothing () Imm) (spec (nothing) (provide (= result #x000)))
        (rule proved_literal (nothing) 0) (rule unknown_literal_beyond_model (nothing) 4096)
        (decl is_zero (Imm) bool) (spec (is_zero x) (provide (= result (= x #x000))))
        (rule unknown_pattern_beyond_model 1 (is_zero 4096) true) (rule refuted_zero_is_left (is_zero _) false)",
    );
}

#[test]
fn all_that_a_caller_assumes_is_proved_of_the_callee() {
    check(
        "(decl multi small (u8) u8) (spec (small x) (match (bvult x #x10)) (provide (= result x)))
        (rule refuted_outside_match (small x) x)
        (state trapped (type Bool) (default (not trapped)))
        (decl trap (u8) u8) (extern constructor trap trap) (spec (trap x) (modifies trapped) (provide trapped))
        (decl silent (u8) u8) (spec (silent x) (provide true)) (rule refuted_unsaid (silent x) (trap x))
        (decl frank (u8) u8) (spec (frank x) (modifies trapped) (provide trapped)) (rule proved_said (frank x) (trap x))
        (decl entry (u8) u8) (spec (entry x) (provide true)) (rule proved_entry (entry x) (trap (silent (frank x))))
        (decl chained (u8) u8) (spec (chained x) (provide (= result x))) (attr chained (veri chain))
        (rule refuted_own_spec (chained _) 0)
        (decl pair (u8 u8) u8) (spec (pair x) (provide (= result x))) (rule unknown_by_arity (pair _ _) 0)
        (decl user (u8) u8) (spec (user x) (provide true)) (rule unknown_user (user x) (pair x x))",
    );
    let run = verify("(decl f (u8) u8) (rule (f x) x) (attr f (veri chian))", &[]);
    assert!(run.code == 1 && run.stderr.contains("found `chian`"));
}

#[test]
fn a_goal_holds_if_some_values_of_its_unknowns_meet_it() {
    check(
        "(use std)
        (decl multi widen (u8) u16) (spec (widen x) (provide (= result (conv_to 16 x))))
        (rule proved_any_top (widen x) (u16_or (u8_as_u16 x) 0x300))
        (rule refuted_wrong_bottom (widen x) (u16_or (u8_as_u16 x) 1))
        (decl multi even (u8) u8) (spec (even x) (provide (with (t) (= result (bvmul t #x06)))))
        (rule proved_by_search (even x) (u8_wrapping_add x x))
        (rule refuted_odd (even x) (u8_or x 1))",
    );
}

#[test]
fn ranges_negations_and_conditionals_have_their_meaning() {
    check(
        "(use std) (decl odd () i8) (extern extractor odd)
        (decl partial clamp (i8) i8)
        (spec (clamp x) (provide (= result (if (bvslt x #x00) #x00 x))))
        (rule proved_negative 9 (clamp (range -128 -100)) 0)
        (rule refuted_too_wide 8 (clamp (range -1 1)) 0)
        (rule proved_by_negation 7 (clamp x @ (not (or (range -128 -1) (range 50 127)))) x)
        (rule proved_by_priority 6 (clamp (not (range 50 127))) 0)
        (rule proved_conditional 5 (clamp x @ (range 50 60)) (if (i8_lt x 0) 0 x))
        (rule refuted_conditional 4 (clamp x @ (range 61 70)) (if (i8_lt x 65) 0 x))
        (rule unspecified_extractor 3 (clamp x @ (not (odd))) x)",
    );
}

#[test]
fn strings_and_floats_are_distinct_constants_and_lists_are_unknown() {
    check(
        r#"(use std)
        (decl name (bool) str) (rule (name true) "yes") (rule (name false) "no")
        (decl multi same (bool) bool) (spec (same b) (provide (= result b)))
        (rule proved_strings (same b) (match (name b) ("yes" true) (_ false)))
        (rule refuted_strings (same b) (match (name b) ("no" true) (_ false)))
        (rule unknown_lists (same b) (match (list b b) ((list x ..) x) (_ false)))
        (rule unknown_cuts (same b) (match (list b b) ((list .. x ..) x) (_ false)))
        (decl multi fold (f32) f32) (spec (fold x) (provide (= result x)))
        (rule proved_constant (fold 2.0) (f32_add 0.5 1.5))
        (rule refuted_zero (fold -0.0) 0.0)
        (rule proved_negation (fold x) (f32_neg (f32_neg x)))
        (rule refuted_sum (fold x) (f32_add x 0.0))"#,
    );
}

#[test]
fn a_later_rule_knows_that_a_number_is_no_power_of_two() {
    verify(
        "(use std)
        (decl odd_one (u64) u64) (extern constructor odd_one odd_one)
        (spec (odd_one x) (require (not (= x #x0000000000000008))) (provide (= result x)))
        (decl same (u64) u64) (spec (same x) (provide (= result x)))
        (rule proved_power 1 (same x @ (u64_power_of_two _)) x)
        (rule proved_other (same x) (odd_one x))",
        &[],
    )
    .matches_names();
}
