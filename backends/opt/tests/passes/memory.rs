use crate::*;

const DECLARATIONS: &str = r#"
    region0 = 0 "heap"
    region1 = 1 "globals"
    fn0 = %g()"#;

/// The loop depth of a load with these flags, in a loop that also does `other`.
fn depth_of_load(flags: &str, other: &str) -> u32 {
    let function = optimized(&format!(
        "function %f(i64, i64) -> i64 {{ {DECLARATIONS}
        block0(v0: i64, v1: i64):
            jump block1(v1)
        block1(v2: i64):
            trapz v2, user1
            v3 = load.i64 {flags} v0+56
            v4 = iadd v3, v2
            {other}
            brif v4, block1(v4), block2
        block2:
            return v2
        }}"
    ));
    depths(&function, Opcode::Load)[0]
}

#[test]
fn a_load_that_can_move_leaves_a_loop_that_cannot_change_it() {
    for (flags, other) in [
        ("notrap readonly can_move", "store v2, v4"),
        ("notrap readonly can_move", "call fn0()"),
        ("notrap can_move", ""),
        ("notrap can_move region1", "store region0 v2, v4"),
    ] {
        assert_eq!(depth_of_load(flags, other), 0, "{flags}; {other}");
    }
}

#[test]
fn only_slow_arithmetic_leaves_a_loop_that_calls() {
    for (other, expected) in [("", [0, 0]), ("call fn0()", [1, 0])] {
        let function = optimized(&format!(
            "function %f(i64, i64) {{ {DECLARATIONS}
            block0(v0: i64, v1: i64):
                jump block1
            block1:
                v2 = isub v0, v1
                v3 = imul v0, v1
                store v2, v3
                {other}
                jump block1
            }}"
        ));
        assert_eq!(
            [Opcode::Isub, Opcode::Imul].map(|op| depths(&function, op)[0]),
            expected
        );
    }
}

#[test]
fn any_other_load_stays_below_its_checks() {
    for (flags, other) in [
        ("notrap readonly", ""),
        ("readonly can_move", ""),
        ("notrap region1", ""),
        ("notrap can_move region1", "store region1 v2, v4"),
        ("notrap can_move region1", "store v2, v4"),
        ("notrap can_move region1", "call fn0()"),
        ("notrap can_move", "store region0 v2, v4"),
    ] {
        assert_eq!(depth_of_load(flags, other), 1, "{flags}; {other}");
    }
}

/// How many loads are left where `first` and a load in `region` have `between` on one path.
fn loads_left(first: &str, between: &str, region: &str) -> usize {
    let function = optimized(&format!(
        "function %f(i64, i64) -> i64 {{ {DECLARATIONS}
        block0(v0: i64, v1: i64):
            {first}
            brif v1, block1, block2
        block1:
            {between}
            jump block2
        block2:
            v3 = load.i64 {region} v0
            return v3
        }}"
    ));
    count(&function, Opcode::Load)
}

#[test]
fn only_writes_that_may_reach_a_region_part_its_accesses() {
    for (between, region, reloads) in [
        ("store region0 v1, v1", "region1", 0),
        ("store region1 v1, v1", "region1", 1),
        ("store v1, v1", "region1", 1),
        ("call fn0()", "region1", 1),
        ("store region0 v1, v1", "", 1),
        ("trapz v0, user1", "", 0),
    ] {
        let (load, store) = (
            format!("v2 = load.i64 {region} v0"),
            format!("store {region} v1, v0"),
        );
        assert_eq!(loads_left(&load, between, region), 1 + reloads, "{between}");
        assert_eq!(loads_left(&store, between, region), reloads, "{between}");
    }
}

#[test]
fn a_spectre_guard_is_never_folded() {
    for (condition, x, y) in [
        ("v10", "v0", "v1"),
        ("v11", "v0", "v1"),
        ("v11", "v11", "v10"),
        ("v12", "v0", "v0"),
        ("v12", "v11", "v10"),
        ("v12", "v0", "v1"),
    ] {
        let function = optimized(&format!(
            "function %f(i64, i64) -> i64 {{
            block0(v0: i64, v1: i64):
                v10 = iconst.i64 0
                v11 = iconst.i64 1
                v12 = icmp ult v0, v1
                trapz v12, heap_oob
                v2 = select_spectre_guard {condition}, {x}, {y}
                v3 = load.i64 v2
                return v3
            }}"
        ));
        let address = function[values(&function, Opcode::Load)[0]].operand(0);
        assert_eq!(
            function[address].op,
            Opcode::SelectSpectreGuard,
            "{function}"
        );
        assert_eq!(function.blocks.len(), 1);
    }
}

#[test]
fn a_load_stays_below_the_guard_of_its_address() {
    let function = optimized(
        "function %f(i64, i64) -> i64 {
        block0(v0: i64, v1: i64):
            v10 = iconst.i64 0
            jump block1(v1)
        block1(v2: i64):
            v3 = select_spectre_guard v2, v0, v10
            v4 = load.i64 notrap readonly can_move v3
            brif v4, block1(v4), block2
        block2:
            return v2
        }",
    );
    assert_eq!(depths(&function, Opcode::Load), [1]);
}
