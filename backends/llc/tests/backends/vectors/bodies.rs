//! Bodies of loops: those that must be vectorised, and near misses that must not.

use super::loops::Body;
use isle_llc::ir::Type::{self, *};

type Row = (&'static str, [i64; 3], Option<Type>, &'static str);

#[rustfmt::skip]
const VECTORIZED: &[Row] = &[
    ("add_bytes", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $z = iadd $x, $y; istore8 $z, $out"),
    ("add_words", [8, 8, 8], None, "$x = load.i64 $a; $y = load.i64 $b; $z = iadd $x, $y; store $z, $out"),
    ("copy", [2, 2, 2], None, "$x = load.i16 $a; store $x, $out"),
    ("fill", [4, 4, 4], None, "istore32 $k, $out"),
    ("count_up", [2, 2, 2], None, "$x = imul_imm $i, 3; $y = iadd $x, $k; istore16 $y, $out"),
    ("reverse", [-4, 4, 4], None, "$x = load.i32 $a; $y = load.i32 $b; $z = isub $x, $y; store $z, $out"),
    ("reverse_and_widen", [1, 1, -2], None, "$x = sload8.i32 $a; istore16 $x, $out"),
    ("neighbours", [2, 2, 2], None, "$x = load.i16 $a; $y = load.i16 $a+2; $z = isub $y, $x; store $z, $out"),
    ("two_stores", [4, 4, 4], None, "$x = load.i32 $a; $y = load.i32 $out; store $y, $a; store $x, $out"),
    ("store_then_load", [1, 1, 1], Some(I8), "istore8 $i, $out; $x = load.i8 $a; $next = bxor $total, $x"),
    ("fixed_load", [4, 0, 4], None, "$x = load.i32 $a; $y = load.i32 $b; $z = bxor $x, $y; store $z, $out"),
    ("hash", [4, 4, 4], None, "$x = load.i32 $a; $s = ushr_imm $x, 16; $y = bxor $x, $s; $z = imul_imm $y, 0x45d9f3b
        $r = rotl $z, $k; store $r, $out"),
    ("widen", [2, 1, 4], None, "$x = uload16.i32 $a; $y = sload8.i32 $b; $z = iadd $x, $y; store $z, $out"),
    ("widen_far", [1, 8, 8], None, "$x = sload8.i64 $a; $y = load.i64 $b; $z = iadd $x, $y; store $z, $out"),
    ("narrow", [4, 4, 2], None, "$x = load.i32 $a; $y = ushr_imm $x, 5; istore16 $y, $out"),
    ("average", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $s = iadd $x, $y; $t = iadd_imm $s, 1
        $z = ushr_imm $t, 1; istore8 $z, $out"),
    ("saturate_up", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $s = iadd $x, $y; $m = iconst.i32 255
        $z = umin $s, $m; istore8 $z, $out"),
    ("saturate_down", [2, 2, 2], None, "$x = uload16.i32 $a; $y = uload16.i32 $b; $s = isub $x, $y; $m = iconst.i32 0
        $z = smax $s, $m; istore16 $z, $out"),
        ("saturate_by_select", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $d = isub $x, $y; $c = icmp ugt $d, $x
        $zero = iconst.i32 0; $z = select $c, $zero, $d; istore8 $z, $out"),
    ("saturate_signed", [2, 2, 2], None, "$x = sload16.i32 $a; $y = sload16.i32 $b; $s = iadd $x, $y
        $m = iconst.i32 32767; $n = iconst.i32 -32768; $t = smin $s, $m; $z = smax $t, $n; istore16 $z, $out"),
    ("clamp_short_of_saturation", [1, 1, 1], None, "$x = sload8.i32 $a; $y = sload8.i32 $b; $s = isub $x, $y
        $m = iconst.i32 127; $z = smin $s, $m; istore8 $z, $out"),
    ("high_product", [2, 2, 2], None, "$x = sload16.i32 $a; $y = sload16.i32 $b; $p = imul $x, $y; $z = sshr_imm $p, 16
        istore16 $z, $out"),
        ("blend", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $p = imul $x, $y; $z = udiv_imm $p, 255; istore8 $z, $out"),
    ("divide", [4, 1, 4], None, "$x = load.i32 $a; $y = uload8.i32 $b; $p = udiv_imm $x, 10; $q = udiv_imm $y, 9
        $z = iadd $p, $q; store $z, $out"),
    ("odd_numbers", [2, 2, 2], None, "$x = ishl_imm $i, 2; $y = bor_imm $x, 3; $w = bxor_imm $x, -2; $v = bor_imm $x, 4; $s = imul $y, $w
        $z = iadd $s, $v; istore16 $z, $out"),
    ("lower_case", [1, 1, 1], None, "$x = uload8.i32 $a; $d = iadd_imm $x, -65; $e = band_imm $d, 255
        $c = icmp_imm ult $e, 26; $l = bor_imm $x, 32; $z = select $c, $l, $x; istore8 $z, $out"),
    ("diamond", [4, 4, 4], None, "$x = load.i32 $a; $y = load.i32 $b; $c = band_imm $x, 1; brif $c, @odd, @even
        @odd:; $s = iadd $x, $y; jump @join($s); @even:; $t = bxor $x, $y; jump @join($t); @join($z: i32):; store $z, $out"),
    ("nested_branches", [2, 2, 2], None, "$x = sload16.i32 $a; $low = iconst.i32 -9000; $high = iconst.i32 700
        $c = icmp slt $x, $low; brif $c, @join($low), @above; @above:; $d = icmp sgt $x, $high
        brif $d, @join($high), @inside; @inside:; $y = ineg $x; jump @join($y); @join($z: i32):; istore16 $z, $out"),
    ("saxpy", [4, 4, 4], None, "$m = load.i32 $a; $n = load.i32 $b; $x = fcvt_from_sint.f32 $m; $y = fcvt_from_sint.f32 $n
        $f = fcvt_from_sint.f32 $k; $p = fmul $x, $f; $z = fadd $p, $y; store $z, $out"),
    ("float_choice", [8, 8, 8], None, "$x = load.f64 $a; $y = load.f64 $b; $c = fcmp lt $x, $y; $n = fneg $y
        $z = select $c, $x, $n; store $z, $out"),
        ("promote", [4, 4, 8], None, "$m = load.i32 $a; $x = fcvt_from_sint.f32 $m; $z = fpromote.f64 $x; store $z, $out"),
    ("demote", [4, 2, 4], None, "$m = load.i32 $a; $n = load.i16 $b; $x = fcvt_from_uint.f64 $m; $y = fcvt_from_sint.f64 $n
        $s = fadd $x, $y; $t = fmul $s, $s; $u = fsub $t, $x; $p = fmul $u, $y; $z = fdemote.f32 $p; store $z, $out"),
    ("scale_samples", [2, 2, 4], None, "$m = load.i16 $a; $x = fcvt_from_sint.f32 $m; $f = f32const 0x1.8p3; $p = fmul $x, $f
        $z = fcvt_to_sint_sat.i32 $p; store $z, $out"),
    ("zeros_at_both_ends", [1, 1, 1], None, "$x = load.i8 $a; $l = clz $x; $t = ctz $x; $z = isub $l, $t; store $z, $out"),
    ("swap_bytes", [4, 4, 4], None, "$x = load.i32 $a; $y = bswap $x; store $y, $out"),
    ("sum", [4, 4, 4], Some(I32), "$x = load.i32 $a; $next = iadd $total, $x"),
    ("sum_bytes", [1, 1, 1], Some(I64), "$x = uload8.i64 $a; $next = iadd $x, $total"),
    ("subtract_shorts", [2, 2, 2], Some(I32), "$x = sload16.i32 $a; $next = isub $total, $x"),
    ("dot_product", [2, 2, 2], Some(I32), "$x = sload16.i32 $a; $y = sload16.i32 $b; $p = imul $x, $y; $next = iadd $total, $p"),
    ("distance", [1, 1, 1], Some(I32), "$x = uload8.i32 $a; $y = uload8.i32 $b; $d = isub $x, $y; $e = iabs $d
        $next = iadd $total, $e"),
        ("distance_by_signs", [2, 2, 2], Some(I64), "$x = sload16.i32 $a; $y = sload16.i32 $b; $d = isub $x, $y; $s = sshr_imm $d, 31
        $f = bxor $s, $d; $e = isub $f, $s; $w = uextend.i64 $e; $next = iadd $total, $w"),
    ("count", [1, 1, 1], Some(I32), "$x = uload8.i32 $a; $c = icmp_imm ugt $x, 99; $one = uextend.i32 $c; $next = iadd $total, $one"),
    ("count_by_branch", [2, 2, 2], Some(I64), "$x = load.i16 $a; $c = icmp_imm slt $x, 0; brif $c, @yes, @join($total)
        @yes:; $more = iadd_imm $total, 1; jump @join($more); @join($next: i64):"),
    ("maximum_by_branch", [2, 2, 2], Some(I16), "$x = load.i16 $a; $c = icmp sgt $x, $total; brif $c, @yes, @join($total)
        @yes:; jump @join($x); @join($next: i16):"),
    ("minimum", [1, 1, 1], Some(I8), "$x = load.i8 $a; $y = load.i8 $b; $z = bor $x, $y; $next = umin $total, $z"),
        ("maximum_of_bytes", [1, 1, 1], Some(I32), "$x = uload8.i32 $a; $y = uload8.i32 $b; $z = band $x, $y; $next = smax $total, $z"),
    ("any_small", [2, 2, 2], Some(I32), "$x = load.i16 $a; $c = icmp_imm ult $x, 300; $one = iconst.i32 1; $next = select $c, $one, $total"),
    ("all_nonzero", [1, 1, 1], Some(I8), "$x = load.i8 $a; $zero = iconst.i8 0; $next = select $x, $total, $zero"),
    ("product", [2, 2, 2], Some(I16), "$x = load.i16 $a; $y = bor_imm $x, 1; $next = imul $total, $y"),
        ("differences", [4, 4, 4], Some(I32), "$next = load.i32 $a; $d = isub $next, $total; store $d, $out"),
    ("differences_in_place", [1, 1, 1], Some(I32), "$next = sload8.i32 $a; $d = isub $next, $total; istore8 $d, $a"),
    ("float_differences", [8, 8, 8], Some(F64), "$next = load.f64 $a; $c = fcmp lt $next, $total; $z = select $c, $next, $total
        store $z, $out"),
    ("xor_and_store", [8, 8, 8], Some(I64), "$x = load.i64 $a; $y = bnot $x; store $y, $out; $next = bxor $total, $x"),
];

#[rustfmt::skip]
const NEAR_MISSES: &[Row] = &[
    ("recurrence", [4, 4, 4], None, "$x = load.i32 $out; $y = load.i32 $a; $z = iadd $x, $y; store $z, $out+4"),
    ("overlapping_stores", [4, 4, 4], None, "$x = load.i32 $a; store $x, $out; $y = bnot $x; store $y, $out+2"),
    ("every_other", [8, 4, 4], None, "$x = load.i32 $a; store $x, $out"),
    ("overlapping_loads", [2, 4, 4], None, "$x = load.i32 $a; store $x, $out"),
    ("store_to_one_place", [4, 4, 0], None, "$x = load.i32 $a; store $x, $out"),
    ("unlike_copies", [8, 8, 8], None, "$x = load.i32 $a; $y = load.i32 $a+4; store $y, $out; store $x, $out+4"),
    ("one_counter_for_two", [8, 8, 8], None, "istore32 $i, $out; istore32 $i, $out+4"),
    ("lookup", [1, 0, 1], None, "$x = uload8.i64 $a; $p = iadd $b, $x; $y = load.i8 $p; store $y, $out"),
    ("division", [1, 1, 1], None, "$x = uload8.i32 $a; $y = uload8.i32 $b; $z = udiv $x, $y; istore8 $z, $out"),
    ("trap_on_data", [1, 1, 1], None, "$x = load.i8 $a; trapz $x, user2; store $x, $out"),
    ("conditional_store", [4, 4, 4], None, "$x = load.i32 $a; $c = icmp_imm slt $x, 0; brif $c, @yes, @join
        @yes:; store $x, $out; jump @join; @join:"),
    ("running_sum", [4, 4, 4], Some(I32), "$x = load.i32 $a; $next = iadd $total, $x; store $next, $out"),
    ("polynomial", [4, 4, 4], Some(I32), "$x = load.i32 $a; $m = imul_imm $total, 31; $next = iadd $m, $x"),
    ("alternating_sum", [4, 4, 4], Some(I32), "$x = load.i32 $a; $next = isub $x, $total"),
    ("mixed_operations", [4, 4, 4], Some(I32), "$x = load.i32 $a; $y = load.i32 $b; $s = iadd $total, $x; $next = bxor $s, $y"),
    ("sum_while_small", [2, 2, 2], Some(I32), "$x = uload16.i32 $a; $s = iadd $total, $x; $c = icmp_imm ult $total, 900000
        $next = select $c, $s, $total"),
    ("sum_that_restarts", [2, 2, 2], Some(I32), "$x = uload16.i32 $a; $s = iadd $total, $x; $c = band_imm $x, 15
        $next = select $c, $s, $x"),
        ("last_small", [2, 2, 2], Some(I16), "$x = load.i16 $a; $c = icmp_imm ult $x, 3000; $next = select $c, $x, $total"),
    ("two_outcomes", [1, 1, 1], Some(I32), "$x = load.i8 $a; $y = load.i8 $b; $one = iconst.i32 1; $two = iconst.i32 2
        $c = icmp_imm ult $x, 9; $d = icmp_imm ult $y, 9; $t = select $c, $one, $total; $next = select $d, $two, $t"),
    ("sum_cut_short", [1, 1, 1], Some(I32), "$x = uload8.i32 $a; $t = band_imm $total, 255; $next = iadd $t, $x"),
    ("maximum_cut_short", [2, 2, 2], Some(I32), "$x = uload16.i32 $a; $t = band_imm $total, 255; $next = umax $t, $x"),
        ("previous_for_a_load", [8, 8, 8], Some(I32), "$x = load.i32 $a; $next = load.i32 $a+12; store $x, $out; store $total, $out+4"),
    ("float_sum", [8, 8, 8], Some(F64), "$x = load.i64 $a; $y = fcvt_from_sint.f64 $x; $next = fadd $total, $y"),
];

fn all(rows: &[Row]) -> Vec<Body> {
    let body = |&(name, strides, total, code): &Row| Body {
        name: name.into(),
        strides,
        total,
        code: code.into(),
    };
    rows.iter().map(body).collect()
}

pub fn vectorized() -> Vec<Body> {
    all(VECTORIZED)
}

pub fn near_misses() -> Vec<Body> {
    all(NEAR_MISSES)
}

pub fn named(name: &str) -> Body {
    vectorized()
        .into_iter()
        .find(|body| body.name == name)
        .unwrap()
}
