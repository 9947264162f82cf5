//! The example in `examples/planner`.

use crate::host::prints;
use isle_test_kit::Folder;

fn read(name: &str) -> String {
    std::fs::read_to_string(
        isle_test_kit::repository()
            .join("examples/planner")
            .join(name),
    )
    .unwrap()
}

#[test]
fn its_tests_pass() {
    let folder = Folder::with(&[("planner.isle", &read("planner.isle"))]);
    folder.output(&["test", "planner.isle", "--deny-warnings"]);
}

#[test]
fn compiled_it_pushes_a_filter_into_a_union() {
    let query = r#"(decl query () Plan)
        (rule (query) (Plan.Filter (list (Expr.Not (Expr.Not (Expr.Column "a" "ok"))))
                                   (Plan.Union (list (Plan.Empty) (Plan.Scan "a")))))"#;
    let host = r#"fn main() {
        let arena = g::QueryArena::new();
        let query = g::constructor_query(&mut &arena);
        println!("{:?}", g::constructor_optimize(&mut &arena, query));
    }"#;
    assert_eq!(
        prints(&(read("planner.isle") + query), host),
        r#"Filter { tests: [Column { table: "a", name: "ok" }], input: Scan { table: "a" } }"#
    );
}
