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
fn its_tests_pass_and_its_page_is_true() {
    let folder = Folder::with(&[("planner.isle", &read("planner.isle"))]);
    folder.output(&["test", "planner.isle", "--deny-warnings"]);
    let page = read("README.md");
    let sessions: Vec<&str> = page
        .split("```")
        .filter_map(|piece| piece.strip_prefix("console\n$ islec "))
        .collect();
    assert_eq!(sessions.len(), 2);
    for session in sessions {
        let (command, output) = session.split_once("'\n").unwrap();
        let (words, expression) = command.split_once(" '").unwrap();
        let args: Vec<&str> = words.split(' ').chain([expression]).collect();
        assert_eq!(folder.output(&args), output);
    }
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
