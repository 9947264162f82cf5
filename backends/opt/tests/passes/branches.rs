use crate::*;

/// `condition` makes `v20` from the comparisons `v10` to `v12`, or their extensions `v13` to `v15`.
fn branch_on(condition: &str, result: &str) -> String {
    format!(
        "function %f(i32, i32, i32) -> i32 {{
        block0(v0: i32, v1: i32, v2: i32):
            v10 = icmp_imm eq v0, 1
            v11 = icmp_imm ult v1, 2
            v12 = icmp sgt v2, v0
            v13 = uextend.i32 v10
            v14 = uextend.i32 v11
            v15 = uextend.i32 v12
            {condition}
            brif v20, block1(v1), block2
        block2:
            v30 = iadd_imm {result}, 100
            jump block1(v30)
        block1(v40: i32):
            return v40
        }}"
    )
}

fn check(condition: &str, result: &str, branches: usize) {
    let text = branch_on(condition, result);
    let function = optimized(&text);
    assert_eq!(count(&function, Opcode::Brif), branches, "{function}");
    let calls = (0..27).map(|n| vec![n % 3, n / 3 % 3, n / 9]);
    assert_same_results(&parse(&text), &function, calls);
}

#[test]
fn each_comparison_gets_its_own_branch() {
    for outer in ["bor", "band"] {
        check(&format!("v20 = {outer} v10, v11"), "v2", 2);
        check(&format!("v20 = {outer} v13, v14"), "v2", 2);
        for inner in ["bor", "band"] {
            check(
                &format!("v19 = {inner} v13, v14\nv20 = {outer} v15, v19"),
                "v2",
                3,
            );
        }
    }
}

#[test]
fn a_condition_that_is_needed_as_a_value_stays_whole() {
    check("v20 = bor v13, v14", "v20", 1);
    check("v20 = band v13, v2", "v2", 1);
}

#[test]
fn a_target_that_chains_comparisons_keeps_one_branch() {
    let mut support = everything();
    support.chains_comparisons = true;
    let function = optimized_for(
        support,
        OPTIONS,
        &parse(&branch_on("v20 = bor v10, v11", "v2")),
    );
    assert_eq!(count(&function, Opcode::Brif), 1);
}
