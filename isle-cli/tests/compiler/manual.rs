//! The examples in the manual work.

use std::fs;

use crate::host::{run_built, rustc};
use isle_test_kit::Folder;

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(isle_test_kit::repository().join("docs").join(page)).unwrap();
    let found: Vec<_> = text
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn the_rules_in_the_manual_pass_their_tests() {
    for rules in ["tutorial.md", "language.md", "costs.md"]
        .into_iter()
        .flat_map(|page| blocks(page, "lisp"))
    {
        let folder = Folder::with(&[("g.isle", &rules)]);
        folder.output(&["g.isle", "--deny-warnings"]);
        assert!(
            !rules.contains("(test") || folder.output(&["test", "g.isle"]).ends_with(" 0 failed\n")
        );
    }
}

#[test]
fn the_tutorials_host_runs() {
    let host = blocks("tutorial.md", "rust")
        .pop()
        .unwrap()
        .replace("env!(\"OUT_DIR\")", "\".\"");
    let folder = Folder::with(&[
        ("lower.isle", &blocks("tutorial.md", "lisp")[1]),
        ("main.rs", &host),
    ]);
    folder.output(&["lower.isle", "-o", "lower.rs"]);
    assert_eq!(rustc(&folder, &["--edition=2024"]).stderr, "");
    assert_eq!(run_built(&folder), "li r1, 5");
}
